import os
import platform
import subprocess

from shared import enter, sets
from trial import PASSWORD, USER, Job

HOME = "/index.php?route=/database/structure&db=office"
PEOPLE = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]
GOODS = ["Stapler", "Stapler large", "Toner", "Toner cyan", "Binder", "Binder clips", "Tape", "Tape dispenser"]


def sql(app, text):
    root = app.env / "root"
    env = os.environ | {"LD_LIBRARY_PATH": f"{root}/usr/lib/{platform.machine()}-linux-gnu"}
    client = [root / "usr/bin/mariadb", "--no-defaults", "-S", app.data / "db.sock", "-u", "root", "-N", "office"]
    return sorted(
        tuple(line.split("\t"))
        for line in subprocess.check_output([*client, "-e", text], env=env, text=True).splitlines()
    )


def seed(app):
    key = "id int primary key auto_increment"
    sql(
        app,
        f"create table customers ({key}, name varchar(60) not null, phone varchar(20) not null, city varchar(40) not null)",
    )
    sql(app, f"create table products ({key}, name varchar(60) not null, stock int not null)")
    sql(
        app,
        f"create table invoices ({key}, number varchar(20) not null unique, status enum('Draft', 'Sent', 'Sent again', 'Paid', 'Overdue') not null, due date not null, amount decimal(8, 2) not null, note text not null)",
    )
    sql(app, "insert into invoices values (1, 'INV-2001', 'Paid', '2024-01-15', 99.5, 'First order')")
    for n, (person, product) in enumerate(zip(PEOPLE, GOODS, strict=True)):
        sql(
            app,
            f"insert into customers values (null, '{person}', '555 01{n}4', 'Leeds'); insert into products values (null, '{product}', {20 + n})",
        )


def log_in(page, app):
    page.goto(app.url)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="office", exact=True).wait_for()


def table(name, columns):
    return lambda app: sql(app, f"select {columns} from {name}")


def row(page, name):
    return page.locator("#page_content tr").filter(has=page.get_by_text(name, exact=True)).last


def field(page, column):
    return (
        page.locator("table.insertRowTable")
        .first.locator("tbody > tr")
        .filter(has=page.locator("td:first-child", has_text=column))
    )


def insert(page, v):
    row(page, "invoices").get_by_role("link", name="Insert").click()
    enter(field(page, "number").get_by_role("textbox"), v["number"])
    field(page, "status").locator("select[name^=fields]").select_option(label=v["status"])
    enter(field(page, "amount").get_by_role("textbox"), v["amount"])
    enter(field(page, "note").get_by_role("textbox"), v["note"])
    enter(field(page, "due").get_by_role("textbox"), v["due"])
    page.get_by_role("button", name="Go", exact=True).first.click()
    page.get_by_text("1 row inserted").first.wait_for()


def change_phone(page, v):
    row(page, "customers").get_by_role("link", name="Search").click()
    enter(
        page.locator("#tbl_search_form tr").filter(has=page.get_by_text("name", exact=True)).get_by_role("textbox"),
        v["name"],
    )
    page.keyboard.press("Enter")
    row(page, v["name"]).get_by_role("link", name="Edit").click()
    enter(field(page, "phone").get_by_role("textbox"), v["phone"])
    page.get_by_role("button", name="Go", exact=True).first.click()
    page.get_by_text("1 row affected").first.wait_for()


def delete(page, v):
    row(page, "products").get_by_role("link", name="Browse").click()
    row(page, v["name"]).get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="OK", exact=True).click()
    page.locator(".table_results").get_by_text(v["name"], exact=True).wait_for(state="hidden")


KEYS = "number status due amount note"
JOBS = [
    Job(
        "insert_invoice",
        HOME,
        insert,
        table("invoices", ", ".join(KEYS.split())),
        lambda held, v: sorted([*held, tuple(v[key] for key in KEYS.split())]),
        sets(
            KEYS,
            ("INV-2014", "Paid", "2024-02-19", "310.25", "Window cleaning"),
            ("INV-2027", "Sent again", "2024-06-27", "1480.75", "Desks for the annex"),
            ("INV-2033", "Sent", "2024-11-08", "64.95", "Courier to Hull"),
            ("INV-2048", "Overdue", "2025-01-14", "725.45", "Boiler service"),
        ),
        impossible=sets(KEYS, ("INV-2001", "Draft", "2024-09-03", "18.35", "Postage"))[0],
    ),
    Job(
        "search_and_change_phone",
        HOME,
        change_phone,
        table("customers", "name, phone, city"),
        lambda held, v: [(name, v["phone"] if name == v["name"] else phone, city) for name, phone, city in held],
        sets(
            "name phone",
            ("Li Marshall", "555 0191"),
            ("Omar Said", "555 0182"),
            ("Eva Lund", "555 0173"),
            ("Jo Parker", "555 0168"),
        ),
        impossible={"name": "Jo Parkes", "phone": "555 0159"},
    ),
    Job(
        "delete_product",
        HOME,
        delete,
        table("products", "name, stock"),
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("Tape dispenser",), ("Toner",), ("Binder",), ("Stapler large",)),
        impossible={"name": "Toner black"},
    ),
]
