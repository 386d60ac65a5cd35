import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = HOME = "/admin/"


def log_in(page, app):
    page.goto(app.url + HOME)
    page.get_by_label("Username").fill(USER)
    page.locator("#id_password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Projects").first.wait_for()


def table(query):
    return lambda app: {name: tuple(rest) for name, *rest in sqlite3.connect(app.data / "office.db").execute(query)}


customers = table("select name, city, phone from office_customer")
projects = table(
    "select p.name, c.name, stage, due from office_project p join office_customer c on c.id = p.customer_id"
)


def add_project(page, v):
    page.get_by_role("link", name="Add project").or_(page.get_by_title("Add project")).first.click()
    enter(page.locator("#id_name"), v["name"])
    page.locator(".field-customer .select2-selection").click()
    page.keyboard.type(v["customer"])
    page.locator(".select2-results").get_by_role("option", name=v["customer"], exact=True).click()
    page.locator("#id_stage").select_option(label=v["stage"])
    enter(page.locator("#id_due"), v["due"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was added successfully").wait_for()


def change_phone(page, v):
    enter(page.locator("#searchbar"), v["name"])
    page.keyboard.press("Enter")
    page.wait_for_url("**q=**")
    page.get_by_role("link", name=v["name"], exact=True).click()
    enter(page.get_by_label("Phone"), v["phone"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was changed successfully").wait_for()


def tick_and_delete(page, v):
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=v["name"], exact=True))
    row.get_by_role("checkbox").click()
    page.locator("select[name=action]").select_option(label="Delete selected projects")
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Yes, I").click()
    page.get_by_text("Successfully deleted 1 project").wait_for()


JOBS = [
    Job(
        "add_project",
        "/admin/office/project/",
        add_project,
        projects,
        lambda held, v: held | {v["name"]: (v["customer"], v["stage"].lower(), v["due"])},
        sets(
            "name customer stage due",
            ("Osprey", "Rowan Legal", "Offered", "2026-02-19"),
            ("Magpie", "Holm Travel", "Planned", "2026-06-27"),
            ("Plover", "Birch Print", "Running", "2026-11-08"),
            ("Curlew", "Alder Foods North", "Paused", "2027-01-14"),
        ),
        impossible={"name": "Goldfinch", "customer": "Alder Foods", "stage": "Offered", "due": "2026-09-03"},
    ),
    Job(
        "search_and_change_phone",
        "/admin/office/customer/",
        change_phone,
        customers,
        lambda held, v: held | {v["name"]: (held[v["name"]][0], v["phone"])},
        sets(
            "name phone",
            ("Rowan Legal Aid", "555 0191"),
            ("Alder Foods", "555 0182"),
            ("Birch Print", "555 0173"),
            ("Holm Travel Group", "555 0168"),
        ),
        impossible={"name": "Silver Birch", "phone": "555 0159"},
    ),
    Job(
        "tick_and_delete",
        "/admin/office/project/",
        tick_and_delete,
        projects,
        lambda held, v: {name: rest for name, rest in held.items() if name != v["name"]},
        sets("name", ("Wren review",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
