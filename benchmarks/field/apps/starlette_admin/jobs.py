import contextlib
import sqlite3

from shared import enter, sets
from trial import Job

READY = HOME = "/admin/"


def query(app, sql):
    with contextlib.closing(sqlite3.connect(app.data / "office.db")) as db:
        return db.execute(sql).fetchall()


def log_in(page, app):
    """There are no accounts."""
    page.goto(app.url + HOME)


def claims(app):
    return query(
        app,
        """select title, e.name, kind, amount, spent, note
        from claim c join employee e on e.id = c.employee_id order by c.id""",
    )


def employees(app):
    return query(app, "select name, phone, office from employee order by id")


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def follow(control):
    with control.page.expect_navigation():
        control.click()


def create_claim(page, v):
    follow(page.get_by_role("link", name="Claims").first)
    follow(page.get_by_role("link", name="New Claim"))
    enter(page.get_by_label("Title"), v["title"])
    page.locator("#employee + .select2").click()
    page.locator(".select2-search__field").click()
    page.keyboard.type(v["employee"])
    page.locator(".select2-results .loading-results").wait_for(state="detached")
    page.get_by_role("option", name=v["employee"], exact=True).click()
    page.get_by_label("Kind").select_option(label=v["kind"])
    enter(page.get_by_label("Amount"), v["amount"])
    enter(page.locator("#spent + input"), v["spent"][0])
    page.keyboard.press("Tab")
    enter(page.get_by_label("Note"), v["note"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/claim/list*")


def move_employee(page, v):
    follow(page.get_by_role("link", name="Employees").first)
    enter(page.get_by_role("searchbox"), v["name"])
    follow(page.get_by_role("button", name="Search", exact=True))
    follow(row(page, v["name"]).get_by_role("link", name="Edit"))
    enter(page.get_by_role("textbox", name="Phone"), v["phone"])
    enter(page.get_by_role("textbox", name="Office"), v["office"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/employee/list*")


def delete_claim(page, v):
    follow(page.get_by_role("link", name="Claims").first)
    row(page, v["title"]).get_by_role("checkbox").check()
    page.get_by_role("button", name="With selected").click()
    page.locator(".dropdown-menu.show").get_by_text("Delete").click()
    follow(page.get_by_role("button", name="Yes, delete"))


JOBS = [
    Job(
        "create_claim",
        HOME,
        create_claim,
        claims,
        lambda held, v: [*held, (v["title"], v["employee"], v["kind"], float(v["amount"]), v["spent"][1], v["note"])],
        sets(
            "title employee kind amount spent note",
            ("Client dinner", "Ann Bergman", "Meals", "86.45", ("February 19, 2024", "2024-02-19"), "Four guests."),
            ("Night in York", "Omar Said", "Lodging", "112.75", ("June 27, 2024", "2024-06-27"), "Late meeting."),
            ("Ferry ticket", "Tom Reed", "Travel", "38.25", ("November 8, 2023", "2023-11-08"), "Site visit."),
            ("Flip charts", "Jo Parker", "Supplies", "24.99", ("January 14, 2025", "2025-01-14"), "For a workshop."),
        ),
        impossible={
            "title": "Breakfast",
            "employee": "Jo Parkes",
            "kind": "Meals",
            "amount": "9.65",
            "spent": ("September 3, 2024", "2024-09-03"),
            "note": "Early start.",
        },
    ),
    Job(
        "search_and_move_employee",
        HOME,
        move_employee,
        employees,
        lambda held, v: [(v["name"], v["phone"], v["office"]) if each[0] == v["name"] else each for each in held],
        sets(
            "name phone office",
            ("Li Marshall", "555 0191", "Bristol"),
            ("Ann Berg", "555 0182", "Glasgow"),
            ("Eva Lund", "555 0173", "Cardiff"),
            ("Tom Reeder", "555 0168", "Belfast"),
        ),
        impossible={"name": "Tom Reid", "phone": "555 0159", "office": "Norwich"},
    ),
    Job(
        "delete_claim",
        HOME,
        delete_claim,
        claims,
        lambda held, v: [each for each in held if each[0] != v["title"]],
        sets("title", ("Toner refill",), ("Team lunch",), ("Airport taxi",), ("Trade fair hotel",)),
        impossible={"title": "Team dinner"},
    ),
]
