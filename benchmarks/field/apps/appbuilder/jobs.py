import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/login/"


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("#username").fill(USER)
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()
    page.get_by_role("link", name="Employees").wait_for()


def table(query):
    return lambda app: {name: tuple(rest) for name, *rest in sqlite3.connect(app.data / "office.db").execute(query)}


employees = table("select e.name, d.name, started, phone from employee e join department d on d.id = department_id")
rooms = table("select name, seats from room")


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def add_employee(page, v):
    page.locator("a[href*='/add']").click()
    enter(page.locator("#name"), v["name"])
    page.locator(".select2-selection").click()
    page.locator(".select2-results").get_by_role("option", name=v["department"], exact=True).click()
    enter(page.locator("#phone"), v["phone"])
    enter(page.locator("input[name=started]"), v["started"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Added Row").wait_for()


def change_phone(page, v):
    page.get_by_text("Search", exact=True).first.click()
    page.get_by_role("button", name="Add Filter").click()
    page.locator("#filter_form .dropdown-menu").get_by_text("Name", exact=True).click()
    enter(page.get_by_placeholder("Name"), v["name"])
    page.locator("#filter_form").get_by_role("button", name="Search").click()
    page.wait_for_url("**_flt_**")
    row(page, v["name"]).locator("a[href*='/edit/']").click()
    enter(page.locator("#phone"), v["phone"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Changed Row").wait_for()


def tick_and_delete(page, v):
    row(page, v["name"]).get_by_role("checkbox").click()
    page.get_by_role("button", name="Actions").click()
    page.locator(".dropdown-menu").get_by_role("link", name="Delete").click()
    with page.expect_navigation():
        page.locator("#modal-confirm").get_by_text("OK", exact=True).click()
    page.get_by_text("Record Count").wait_for()


JOBS = [
    Job(
        "add_employee",
        "/employees/list/",
        add_employee,
        employees,
        lambda held, v: held | {v["name"]: (v["department"], v["started"], v["phone"])},
        sets(
            "name department phone started",
            ("Dara Wu", "Finance", "555 0211", "2024-02-19"),
            ("Nils Fox", "Legal", "555 0222", "2024-06-27"),
            ("Fay Okoro", "Sales", "555 0233", "2023-11-08"),
            ("Gus Orr", "Sales support", "555 0246", "2025-01-14"),
        ),
        impossible={"name": "Jo Park", "department": "Presales", "phone": "555 0257", "started": "2024-09-03"},
    ),
    Job(
        "filter_and_change_phone",
        "/employees/list/",
        change_phone,
        employees,
        lambda held, v: held | {v["name"]: (*held[v["name"]][:2], v["phone"])},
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
        "tick_and_delete",
        "/rooms/list/",
        tick_and_delete,
        rooms,
        lambda held, v: {name: rest for name, rest in held.items() if name != v["name"]},
        sets("name", ("Wren booth",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
