import base64
import json
import urllib.request

from shared import sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/v1/"
HOME = "/v1/admin/"
RECORDS = "buckets/office/collections/{}/records"
EQUIPMENT = {
    "type": "object",
    "required": ["name", "kind"],
    "properties": {
        "name": {"type": "string", "title": "Name"},
        "kind": {"type": "string", "title": "Kind", "enum": ["Camera", "Laptop", "Laptop dock", "Phone", "Screen"]},
        "room": {"type": "string", "title": "Room", "maxLength": 20},
        "bought": {"type": "string", "title": "Bought", "format": "date"},
    },
}
CONTACTS = {
    "type": "object",
    "properties": {"name": {"type": "string", "title": "Name"}, "phone": {"type": "string", "title": "Phone"}},
}


def api(app, path, data=None, method=None):
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Content-Type": "application/json"} | ({} if "accounts" in path else {"Authorization": f"Basic {login}"})
    body = data and json.dumps({"data": data}).encode()
    return json.load(HTTP.open(urllib.request.Request(f"{app.url}/v1/{path}", body, headers, method=method)))["data"]


def seed(app):
    api(app, f"accounts/{USER}", {"password": PASSWORD}, "PUT")
    api(app, "buckets", {"id": "office"})
    api(
        app,
        "buckets/office/collections",
        {"id": "equipment", "schema": EQUIPMENT, "displayFields": ["name", "kind", "room"]},
    )
    api(app, "buckets/office/collections", {"id": "contacts", "schema": CONTACTS, "displayFields": ["name", "phone"]})
    for name in ["Heron", "Heron II", "Finch", "Goldfinch", "Swift", "Swift spare", "Wren", "Wren mini"]:
        api(app, RECORDS.format("equipment"), {"name": name, "kind": "Laptop", "room": "Store", "bought": "2022-05-16"})
    for n, name in enumerate(
        ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]
    ):
        api(app, RECORDS.format("contacts"), {"name": name, "phone": f"555 01{n}4"})


def log_in(page, app):
    page.goto(app.url + HOME)
    page.get_by_text("Kinto Account Auth").click()
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="equipment").wait_for()


def records(collection, *fields):
    return lambda app: sorted(
        tuple(each.get(field) for field in fields) for each in api(app, RECORDS.format(collection))
    )


def enter(page, label, text):
    page.get_by_role("textbox", name=label).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def create(page, v):
    page.get_by_role("link", name="equipment", exact=True).click()
    page.get_by_role("link", name="Create record").first.click()
    enter(page, "Name*", v["name"])
    page.get_by_label("Kind").select_option(label=v["kind"])
    enter(page, "Room", v["room"])
    page.get_by_label("Bought").fill(v["bought"])
    page.get_by_role("button", name="Create record").click()
    page.get_by_text("Record created").wait_for()


def change_phone(page, v):
    page.get_by_role("link", name="contacts", exact=True).click()
    enter(page, "Quicksearch", v["name"])
    row(page, v["name"]).get_by_title("Edit record", exact=True).click()
    enter(page, "Phone", v["phone"])
    page.get_by_role("button", name="Update record").click()
    page.get_by_text("updated").wait_for()


def delete(page, v):
    page.get_by_role("link", name="equipment", exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    row(page, v["name"]).get_by_title("Delete record").click()
    page.get_by_text("Record deleted").wait_for()


FIELDS = ["name", "kind", "room", "bought"]
JOBS = [
    Job(
        "create_equipment",
        HOME,
        create,
        records("equipment", *FIELDS),
        lambda held, v: sorted([*held, tuple(v[field] for field in FIELDS)]),
        sets(
            "name kind room bought",
            ("Osprey", "Camera", "Studio", "2024-02-19"),
            ("Magpie", "Screen", "Boardroom", "2024-06-27"),
            ("Plover", "Laptop", "Reception", "2023-11-08"),
            ("Curlew", "Laptop dock", "Post room", "2025-01-14"),
        ),
        impossible={
            "name": "Dunlin",
            "kind": "Phone",
            "room": "The cupboard under the back stairs",
            "bought": "2024-09-03",
        },
    ),
    Job(
        "search_and_change_phone",
        HOME,
        change_phone,
        records("contacts", "name", "phone"),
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
        records("equipment", *FIELDS),
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("Wren mini",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
