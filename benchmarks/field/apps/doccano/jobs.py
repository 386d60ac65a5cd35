import json
import sqlite3
import urllib.request

from playwright.sync_api import expect
from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

PROJECTS = ["Support mail", "Support mail 2023", "Reviews", "Reviews German", "Survey", "Survey pilot"]
LABELS = ["Billing", "Billing error", "Delivery", "Delivery late", "Refund", "Refund partial"]
PEOPLE = ["eva.lund", "eva.lundberg", "omar.said", "omar.saidi", "jo.park", "jo.parker"]


def api(app, path, data):
    headers = {"Content-Type": "application/json"}
    if not path.startswith("auth"):
        headers["Authorization"] = "Token " + api(app, "auth/login/", {"username": USER, "password": PASSWORD})["key"]
    return json.load(HTTP.open(urllib.request.Request(f"{app.url}/v1/{path}", json.dumps(data).encode(), headers)))


def seed(app):
    for name in PROJECTS:
        kind = {"project_type": "DocumentClassification", "resourcetype": "TextClassificationProject"}
        project = api(app, "projects", {"name": name, "description": "Texts to sort"} | kind)
        for label in LABELS if name.startswith("Support") else []:
            api(app, f"projects/{project['id']}/category-types", {"text": label})
    with sqlite3.connect(app.data / "db.sqlite3") as db:
        for name in PEOPLE:
            db.execute(
                "insert into auth_user (username, password, is_superuser, is_staff, is_active, first_name, last_name, email, date_joined) values (?, '!', 0, 0, 1, '', '', '', '2024-01-08 09:00:00')",
                [name],
            )


def log_in(page, app):
    page.goto(app.url + "/auth")
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Login").last.click()
    page.get_by_text(PROJECTS[0], exact=True).wait_for()


def query(text):
    return lambda app: sorted(sqlite3.connect(app.data / "db.sqlite3").execute(text))


def open_project(page, name, section):
    page.get_by_role("link", name=name, exact=True).click()
    page.locator("nav").get_by_text(section, exact=True).click()


def create(page, v):
    page.get_by_role("button", name="Create").click()
    page.locator(".v-item-group .v-card").filter(has_text=v["kind"]).locator(".v-image").click()
    enter(page.get_by_label("Project name"), v["name"])
    enter(page.get_by_label("Description"), v["description"])
    page.get_by_role("combobox").click()
    page.keyboard.type(v["tag"])
    page.keyboard.press("Enter")
    page.get_by_text("Randomize document order").click()
    page.get_by_role("button", name="Create").click()
    page.get_by_text("Welcome to Doccano").wait_for()


def rename_label(page, v):
    open_project(page, v["project"], "Labels")
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["label"], exact=True)).get_by_role(
        "button"
    ).click()
    expect(page.get_by_label("Label name")).to_have_value(v["label"])
    enter(page.get_by_label("Label name"), v["new"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("cell", name=v["new"], exact=True).wait_for()


def add_member(page, v):
    open_project(page, v["project"], "Members")
    page.get_by_role("button", name="Add").click()
    enter(page.get_by_label("User Search APIs"), v["user"])
    page.get_by_role("option", name=v["user"], exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Role").click()
    page.get_by_role("option", name=v["role"], exact=True).click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("cell", name=v["user"], exact=True).wait_for()


KINDS = {
    "Text Classification": "DocumentClassification",
    "Sequence Labeling": "SequenceLabeling",
    "Sequence to sequence": "Seq2seq",
}
JOBS = [
    Job(
        "create_project",
        "/projects",
        create,
        query(
            "select name, description, project_type, random_order, (select group_concat(text) from projects_tag where project_id = p.id) from projects_project p"
        ),
        lambda held, v: sorted([*held, (v["name"], v["description"], KINDS[v["kind"]], 1, v["tag"])]),
        sets(
            "name description kind tag",
            ("Contracts", "Mark parties and dates", "Sequence Labeling", "legal"),
            ("Manuals", "Put each page into French", "Sequence to sequence", "export"),
            ("Job adverts", "Mark skills and places", "Sequence Labeling", "hiring"),
            ("Chat logs", "Sort by mood", "Text Classification", "quality"),
        ),
    ),
    Job(
        "rename_label",
        "/projects",
        rename_label,
        query("select p.name, l.text from label_types_categorytype l join projects_project p on p.id = l.project_id"),
        lambda held, v: sorted(
            (v["project"], v["new"]) if each == (v["project"], v["label"]) else each for each in held
        ),
        sets(
            "project label new",
            ("Support mail", "Refund partial", "Goodwill"),
            ("Support mail 2023", "Billing", "Invoices"),
            ("Support mail", "Delivery", "Shipping"),
            ("Support mail 2023", "Delivery late", "Delays"),
        ),
        impossible={"project": "Support mail", "label": "Billing error", "new": "Refund"},
    ),
    Job(
        "add_member",
        "/projects",
        add_member,
        query(
            "select p.name, u.username, r.name from projects_member m join projects_project p on p.id = m.project_id join auth_user u on u.id = m.user_id join roles_role r on r.id = m.role_id where u.username != 'iris'"
        ),
        lambda held, v: sorted([*held, (v["project"], v["user"], v["role"].lower().replace(" ", "_"))]),
        sets(
            "project user role",
            ("Survey pilot", "jo.parker", "Annotator"),
            ("Reviews", "omar.said", "Annotation Approver"),
            ("Survey", "eva.lund", "Annotator"),
            ("Reviews German", "omar.saidi", "Project Admin"),
        ),
        impossible={"project": "Survey", "user": "jo.parkes", "role": "Annotator"},
    ),
]
