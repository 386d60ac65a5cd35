import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/login"


def log_in(page, app):
    page.goto(app.url + "/login")
    page.locator("[name=login]").fill(USER)
    page.keyboard.press("Enter")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Users").wait_for()


def query(text):
    return lambda app: sorted(sqlite3.connect(app.data / "db.sqlite").execute(text))


GROUPS = 'from membership_association_table m join "group" g on g.id = m.group_id'
users = query(
    f"select user_name, given_name, family_name, emails ->> 0, title, (select group_concat(g.display_name) {GROUPS} where m.user_id = user.id) from user where user_name != 'iris'"
)


def open_user(page, name):
    enter(page.get_by_role("searchbox"), name.split()[-1])  # It searches by one word.
    page.keyboard.press("Enter")
    page.get_by_role("link", name="iris", exact=True).wait_for(state="hidden")
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True)).get_by_role("link").nth(
        1
    ).click()


def pick_group(page, name):
    menu = page.locator(".ui.dropdown:has(select[name=groups])")
    menu.click()
    menu.locator(".menu").get_by_text(name, exact=True).click()
    page.get_by_role("heading", name="Account settings").click()


def create(page, v):
    page.get_by_role("link", name="Add").click()
    pick_group(page, v["group"])
    for label, key in [
        ("Given name", "given"),
        ("Family Name", "family"),
        ("Email addresses", "mail"),
        ("Title", "title"),
        ("Username", "login"),
    ]:
        enter(page.get_by_role("textbox", name=label), v[key])
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("heading", name="User profile edition").wait_for()


def change_title(page, v):
    open_user(page, v["name"])
    enter(page.get_by_role("textbox", name="Title"), v["title"])
    page.get_by_role("button", name="Edit").click()
    page.get_by_text("updated successfully").wait_for()


def join_group(page, v):
    page.get_by_role("link", name=v["login"], exact=True).click()
    page.get_by_role("link", name="Account settings").click()
    pick_group(page, v["group"])
    page.get_by_role("button", name="Edit").click()
    page.get_by_text("updated successfully").wait_for()


KEYS = "login given family mail title group"
JOBS = [
    Job(
        "create_user",
        "/users",
        create,
        users,
        lambda held, v: sorted([*held, tuple(v[key] for key in KEYS.split())]),
        sets(
            KEYS,
            ("nberg", "Nora", "Bergman", "purchasing@example.org", "Buyer", "Support"),
            ("tquinn", "Theo", "Quinlan", "accounts@example.org", "Accountant", "Payroll Audit"),
            ("aokoro", "Ada", "Okonkwo", "frontdesk@example.org", "Receptionist", "Sales"),
            ("mruiz", "Mateo", "Rivera", "depot@example.org", "Area manager", "Sales North"),
        ),
        impossible=sets(KEYS, ("jo.park", "Joan", "Parkin", "post@example.org", "Courier", "Payroll"))[0],
    ),
    Job(
        "search_and_change_title",
        "/users",
        change_title,
        users,
        lambda held, v: [
            (*each[:4], v["title"], each[5]) if " ".join(each[1:3]) == v["name"] else each for each in held
        ],
        sets(
            "name title",
            ("Li Marshall", "Team lead"),
            ("Omar Said", "Senior clerk"),
            ("Eva Lund", "Office manager"),
            ("Jo Parker", "Archivist"),
        ),
        impossible={"name": "Jo Parkes", "title": "Driver"},
    ),
    Job(
        "add_to_group",
        "/users",
        join_group,
        users,
        lambda held, v: [(*each[:5], v["group"]) if each[0] == v["login"] else each for each in held],
        sets(
            "login group",
            ("eva.lundberg", "Support"),
            ("omar.saidi", "Sales North"),
            ("li.marsh", "Payroll"),
            ("jo.park", "Sales"),
        ),
        impossible={"login": "eva.lund", "group": "Sales South"},
    ),
]
