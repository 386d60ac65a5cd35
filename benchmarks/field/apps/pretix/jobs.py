import contextlib
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/control/login"
HOME = "/control/event/office/fair/"


def query(app, sql):
    with contextlib.closing(sqlite3.connect(app.data / "db.sqlite3")) as db:
        return sorted(db.execute(sql))


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("[name=email]").fill(f"{USER}@example.com")
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("heading", name="Dashboard").wait_for()


def vouchers(app):
    return query(
        app,
        """select code, json_extract(name, '$.en'), date(valid_until), price_mode, printf('%.2f', value), max_usages
        from pretixbase_voucher left join pretixbase_item on item_id = pretixbase_item.id""",
    )


def prices(app):
    return dict(query(app, "select json_extract(name, '$.en'), printf('%.2f', default_price) from pretixbase_item"))


def orders(app):
    rows = query(
        app,
        """select email, status, (select group_concat(date(payment_date)) from pretixbase_orderpayment where order_id = o.id)
        from pretixbase_order o""",
    )
    return {email: (status, paid) for email, status, paid in rows}


def open_section(page, name):
    page.locator(".sidebar").get_by_role("link", name=name).first.click()


def create_voucher(page, v):
    open_section(page, "Vouchers")
    page.get_by_role("link", name="Create a new voucher").click()
    enter(page.get_by_label("Voucher code"), v["code"])
    enter(page.get_by_role("textbox", name="Date"), v["until"])
    page.get_by_role("combobox", name="Product").click()
    page.keyboard.type(v["product"])
    page.get_by_role("option", name=v["product"], exact=True).click()
    page.get_by_role("combobox", name="Price effect").select_option(label=v["effect"])
    enter(page.get_by_role("textbox", name="Voucher value"), v["value"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The new voucher has been created").wait_for()


def change_price(page, v):
    open_section(page, "Products")
    page.get_by_role("link", name=v["product"], exact=True).click()
    page.get_by_role("tab", name="Price").click()
    enter(page.get_by_label("Default price"), v["price"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your changes have been saved").wait_for()


def mark_paid(page, v):
    open_section(page, "Orders")
    enter(page.get_by_role("textbox", name="Search for…"), v["email"])
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**query=*")
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["email"], exact=True)).get_by_role(
        "link"
    ).click()
    page.get_by_role("link", name="Mark as paid").click()
    enter(page.get_by_label("Payment date"), v["date"])
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Create payment").click()
    page.get_by_text("The payment has been created successfully").wait_for()


EFFECTS = {
    "Set product price to": "set",
    "Subtract from product price": "subtract",
    "Reduce product price by (%)": "percent",
}
JOBS = [
    Job(
        "create_voucher",
        HOME,
        create_voucher,
        vouchers,
        lambda held, v: sorted([*held, (v["code"], v["product"], v["until"], EFFECTS[v["effect"]], v["value"], 1)]),
        sets(
            "code until product effect value",
            ("PRESSPASS", "2034-02-19", "Wren class junior", "Set product price to", "4.00"),
            ("MEMBERS", "2034-06-27", "Heron walk", "Subtract from product price", "7.50"),
            ("SCHOOLS", "2033-11-08", "Finch tour", "Reduce product price by (%)", "35.00"),
            ("NEIGHBOURS", "2035-01-14", "Swift talk online", "Set product price to", "12.00"),
        ),
        impossible={
            "code": "MEMBERS",
            "until": "2034-09-03",
            "product": "Wren class",
            "effect": "Set product price to",
            "value": "9.00",
        },
    ),
    Job(
        "change_price",
        HOME,
        change_price,
        prices,
        lambda held, v: held | {v["product"]: v["price"]},
        sets(
            "product price",
            ("Wren class junior", "11.50"),
            ("Swift talk", "24.00"),
            ("Finch tour", "17.25"),
            ("Heron walk II", "31.00"),
        ),
        impossible={"product": "Swift talk online", "price": "on request"},
    ),
    Job(
        "search_and_mark_paid",
        HOME,
        mark_paid,
        orders,
        lambda held, v: held | {v["email"]: ("p", v["date"])},
        sets(
            "email date",
            ("li.marshall@example.com", "2025-02-19"),
            ("omar.said@example.com", "2025-06-27"),
            ("eva.lund@example.com", "2025-11-08"),
            ("jo.parker@example.com", "2025-01-14"),
        ),
        impossible={"email": "jo.parkes@example.com", "date": "2025-09-03"},
    ),
]
