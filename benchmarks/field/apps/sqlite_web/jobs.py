import sqlite3

from shared import enter, sets
from trial import PASSWORD, Job

READY = "/login/"


def log_in(page, app):
    page.goto(app.url + "/")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="suppliers").first.wait_for()


def table(query):
    return lambda app: {name: tuple(rest) for name, *rest in sqlite3.connect(app.data / "office.db").execute(query)}


stock = table("select item, shelf, quantity from stock")
suppliers = table("select name, city, phone from suppliers")


def open_tab(page, name, tab):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.get_by_role("link", name=tab, exact=True).click()


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def insert(page, v):
    open_tab(page, "stock", "Insert")
    for column in ("item", "shelf", "quantity"):
        enter(page.get_by_label(column, exact=True), v[column])
    page.get_by_role("button", name="Insert").click()
    page.get_by_text("Successfully inserted").wait_for()


def change_phone(page, v):
    open_tab(page, "suppliers", "Content")
    row(page, v["name"]).get_by_role("link", name="Edit").click()
    page.locator("[name=chk_phone]").check()
    enter(page.get_by_label("phone", exact=True), v["phone"])
    page.get_by_role("button", name="Update").click()
    page.get_by_text("Successfully updated").wait_for()


def delete(page, v):
    open_tab(page, "stock", "Content")
    row(page, v["item"]).get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_text("Successfully deleted").wait_for()


JOBS = [
    Job(
        "insert_stock",
        "/",
        insert,
        stock,
        lambda held, v: held | {v["item"]: (v["shelf"], int(v["quantity"]))},
        sets(
            "item shelf quantity",
            ("Hole punch", "B4", "12"),
            ("Envelopes", "C2", "250"),
            ("Marker pen", "D7", "36"),
            ("Packing tape", "B9", "18"),
        ),
        impossible={"item": "Desk lamp", "shelf": "C5", "quantity": "14"},
    ),
    Job(
        "change_phone",
        "/",
        change_phone,
        suppliers,
        lambda held, v: held | {v["name"]: (held[v["name"]][0], v["phone"])},
        sets(
            "name phone",
            ("Wren Supplies", "555 0191"),
            ("Swift", "555 0182"),
            ("Finch", "555 0173"),
            ("Heron & Sons", "555 0168"),
        ),
        impossible={"name": "Swallow", "phone": "555 0159"},
    ),
    Job(
        "delete_stock",
        "/",
        delete,
        stock,
        lambda held, v: {item: rest for item, rest in held.items() if item != v["item"]},
        sets("item", ("Notebook lined",), ("Ring binder",), ("Lamp",), ("Stapler refill",)),
        impossible={"item": "Binder"},
    ),
]
