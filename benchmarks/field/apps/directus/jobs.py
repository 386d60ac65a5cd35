import json
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/server/ping"
HOME = "/admin/content"
EMAIL = f"{USER}@example.com"
KINDS = ["Camera", "Laptop", "Laptop dock", "Phone", "Screen"]
EQUIPMENT = ["Heron", "Heron II", "Finch", "Goldfinch", "Swift", "Swift spare", "Wren", "Wren mini"]
PEOPLE = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]


def api(app, path, data=None, method=None, token="only-for-a-test-instance"):
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    request = urllib.request.Request(f"{app.url}/{path}", data and json.dumps(data).encode(), headers, method=method)
    return json.load(HTTP.open(request))["data"]


def field(name, kind="string", interface="input", unique=False, **meta):
    return {"field": name, "type": kind, "schema": {"is_unique": unique}, "meta": {"interface": interface} | meta}


def collection(app, name, *fields):
    key = field("id", "integer", hidden=True) | {"schema": {"is_primary_key": True, "has_auto_increment": True}}
    meta = {"display_template": "{{name}}"}
    api(app, "collections", {"collection": name, "schema": {}, "meta": meta, "fields": [key, *fields]})


def seed(app):
    token = api(app, "auth/login", {"email": EMAIL, "password": PASSWORD}, token=None)["access_token"]
    api(app, "users/me", {"token": "only-for-a-test-instance"}, "PATCH", token)
    collection(app, "contacts", field("name", required=True), field("phone"))
    collection(
        app,
        "equipment",
        field("name", unique=True, required=True),
        field("kind", interface="select-dropdown", options={"choices": [{"text": k, "value": k} for k in KINDS]}),
        field("holder", "integer", "select-dropdown-m2o", special=["m2o"], display="related-values"),
    )
    api(app, "relations", {"collection": "equipment", "field": "holder", "related_collection": "contacts"})
    api(app, "items/contacts", [{"name": name, "phone": f"555 01{n}4"} for n, name in enumerate(PEOPLE)])
    api(app, "items/equipment", [{"name": name, "kind": "Laptop", "holder": 3} for name in EQUIPMENT])


def log_in(page, app):
    page.goto(f"{app.url}/admin/login")
    page.get_by_placeholder("Email").fill(EMAIL)
    page.get_by_placeholder("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()
    page.get_by_role("navigation").get_by_role("link", name="Equipment").wait_for()


def equipment(app):
    return sorted((e["name"], e["kind"], e["holder"]["name"]) for e in api(app, "items/equipment?fields=*,holder.name"))


def form_field(page, label):
    return page.get_by_role("main").locator(".field").filter(has_text=label).locator(".v-input")


def open_collection(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name, exact=True).wait_for()


def search(within, text):
    enter(within.get_by_role("search"), text)
    within.locator("tbody tr").filter(has_not_text=text).first.wait_for(state="detached")


def save(page, name):
    page.get_by_role("button", name="check", exact=True).click()
    page.get_by_role("heading", name=name, exact=True).wait_for()


def create(page, v):
    open_collection(page, "Equipment")
    page.get_by_role("link", name="add", exact=True).click()
    enter(form_field(page, "Name"), v["name"])
    form_field(page, "Kind").click()
    page.locator("#menu-outlet").get_by_text(v["kind"], exact=True).click()
    form_field(page, "Holder").click()
    drawer = page.locator(".v-drawer")
    search(drawer, v["holder"])
    drawer.get_by_text(v["holder"], exact=True).click()
    drawer.get_by_role("button", name="check", exact=True).click()
    drawer.wait_for(state="hidden")
    save(page, "Equipment")


def change_phone(page, v):
    open_collection(page, "Contacts")
    search(page, v["name"])
    page.get_by_role("cell", name=v["name"], exact=True).click()
    enter(form_field(page, "Phone"), v["phone"])
    save(page, "Contacts")


def delete(page, v):
    open_collection(page, "Equipment")
    row = page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["name"], exact=True))
    row.get_by_role("checkbox").click()
    page.get_by_role("button", name="delete", exact=True).click()
    page.get_by_role("button", name="Delete", exact=True).click()
    row.wait_for(state="detached")


JOBS = [
    Job(
        "create_equipment",
        HOME,
        create,
        equipment,
        lambda held, v: sorted([*held, (v["name"], v["kind"], v["holder"])]),
        sets(
            "name kind holder",
            ("Osprey", "Camera", "Li Marsh"),
            ("Magpie", "Screen", "Omar Saidi"),
            ("Plover", "Laptop", "Jo Park"),
            ("Curlew", "Laptop dock", "Eva Lundberg"),
        ),
        impossible={"name": "Goldfinch", "kind": "Phone", "holder": "Eva Lund"},
    ),
    Job(
        "search_and_change_phone",
        HOME,
        change_phone,
        lambda app: sorted((each["name"], each["phone"]) for each in api(app, "items/contacts")),
        lambda held, v: [(name, v["phone"] if name == v["name"] else phone) for name, phone in held],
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
        "delete_equipment",
        HOME,
        delete,
        equipment,
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("Wren mini",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
