import sqlite3

from shared import sets
from trial import PASSWORD, USER, Job

HOME = f"/?sqlite=&username={USER}&db=shop.db"


def log_in(page, app):
    page.goto(app.url + HOME)
    page.locator("[name='auth[password]']").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Create table").first.wait_for()


def query(app, text):
    return sqlite3.connect(app.data / "site/shop.db").execute(text).fetchall()


def tables(app):
    """Name: the columns, each with its type."""
    names = query(app, "select name from sqlite_master where type = 'table' and name not like 'sqlite%'")
    return {name: query(app, f"select name, lower(type) from pragma_table_info('{name}')") for (name,) in names}


def products(app):
    return {
        name: (f"{price:.2f}", shelf) for name, price, shelf in query(app, "select name, price, shelf from products")
    }


def vouchers(app):
    return [code for (code,) in query(app, "select code from vouchers order by id")]


def enter(page, name, text):
    page.locator(f"[name='{name}']").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def browse(page, table):
    page.locator("#tables li").filter(has_text=table).get_by_role("link", name="select").click()


def row(page, text):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=text, exact=True))


def create(page, v):
    page.locator("#menu").get_by_role("link", name="Create table").click()
    enter(page, "name", v["table"])
    enter(page, "fields[1][field]", v["column"])
    page.locator("[name='fields[1][type]']").select_option(label=v["type"])
    page.get_by_role("button", name="Save").last.click()
    page.get_by_text("Table has been created").wait_for()


def reprice(page, v):
    browse(page, "products")
    page.get_by_role("link", name="Search").click()
    page.locator("[name='where[0][col]']").select_option(label="name")
    page.locator("[name='where[0][op]']").select_option(label="LIKE %%")
    enter(page, "where[0][val]", v["name"])
    with page.expect_navigation():
        page.get_by_role("button", name="Select").click()
    row(page, v["name"]).get_by_role("link", name="edit").click()
    enter(page, "fields[price]", v["price"])
    enter(page, "fields[shelf]", v["shelf"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Item has been updated").wait_for()


def delete(page, v):
    browse(page, "vouchers")
    row(page, v["code"]).get_by_role("checkbox").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    page.get_by_text("1 item has been affected").wait_for()


JOBS = [
    Job(
        "create_table",
        HOME,
        create,
        tables,
        lambda held, v: held | {v["table"]: [(v["column"], v["type"])]},
        sets(
            "table column type",
            ("postage", "fee", "numeric"),
            ("complaints", "wording", "text"),
            ("parcels", "weight", "real"),
            ("logos", "picture", "blob"),
        ),
        impossible={"table": "suppliers", "column": "country", "type": "text"},
    ),
    Job(
        "search_and_reprice",
        HOME,
        reprice,
        products,
        lambda held, v: held | {v["name"]: (v["price"], v["shelf"])},
        sets(
            "name price shelf",
            ("Notebook", "2.45", "B2"),
            ("Desk lamp", "34.95", "D7"),
            ("Stapler", "8.25", "C3"),
            ("Ring binder wide", "4.15", "E6"),
        ),
        impossible={"name": "Notebook lined", "price": "0.00", "shelf": "B4"},
    ),
    Job(
        "delete_voucher",
        HOME,
        delete,
        vouchers,
        lambda held, v: [code for code in held if code != v["code"]],
        sets("code", ("FAIRTRADE",), ("WELCOME",), ("SCHOOL",), ("SPRING-STAFF",)),
        impossible={"code": "AUTUMN"},
    ),
]
