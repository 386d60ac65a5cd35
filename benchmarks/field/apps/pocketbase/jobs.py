import json
import sqlite3
from urllib.request import Request

from shared import enter, sets
from trial import HTTP, PASSWORD, Job

READY = HOME = "/_/"
ROOMS = ["Lab 1", "Lab 12", "Library", "Library annex", "Workshop"]
DEVICES = [
    "Projector",
    "Projector screen",
    "Scanner",
    "Scanner cable",
    "Microscope",
    "Microscope lamp",
    "Laminator",
    "Tripod",
    "Kettle",
    "Kettle descaler",
    "Label printer",
    "Printer",
    "Fax machine",
    "Pager",
]


def seed(app):
    headers = {"Content-Type": "application/json"}

    def post(path, **body):
        return json.load(HTTP.open(Request(f"{app.url}/api/collections{path}", json.dumps(body).encode(), headers)))

    headers["Authorization"] = post("/_superusers/auth-with-password", identity="iris@example.com", password=PASSWORD)[
        "token"
    ]
    name = {"name": "name", "type": "text", "required": True, "presentable": True}
    rooms = post("", name="rooms", fields=[name])["id"]
    post(
        "",
        name="equipment",
        indexes=["create unique index one_name on equipment (name)"],
        fields=[
            name,
            {"name": "price", "type": "number", "min": 0},
            {
                "name": "state",
                "type": "select",
                "maxSelect": 1,
                "values": ["new", "in use", "in repair", "lent out", "retired"],
            },
            {"name": "room", "type": "relation", "maxSelect": 1, "collectionId": rooms},
        ],
    )
    keys = [post("/rooms/records", name=room)["id"] for room in ROOMS]
    for n, device in enumerate(DEVICES):
        post("/equipment/records", name=device, price=40 + 15 * n, state="in use", room=keys[n % 5])


def log_in(page, app):
    page.goto(app.url + HOME)
    page.get_by_label("Email").fill("iris@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="equipment").wait_for()


def equipment(app):
    rows = sqlite3.connect(app.data / "store/data.db").execute(
        "select e.name, price, state, r.name from equipment e left join rooms r on r.id = room"
    )
    return {name: {"price": str(price), "state": state, "room": room} for name, price, state, room in rows}


def price_and_state(page, v):
    enter(page.get_by_role("spinbutton", name="price"), v["price"])
    page.locator(".record-panel .select .selected-container").click()
    page.get_by_role("menuitem", name=v["state"], exact=True).click()


def create(page, v):
    page.get_by_role("link", name="equipment").click()
    page.get_by_role("button", name="New record").first.click()
    enter(page.get_by_role("textbox", name="name"), v["name"])
    price_and_state(page, v)
    page.get_by_role("button", name="Open picker").click()
    page.locator(".picker-list").get_by_text(v["room"], exact=True).click()
    page.get_by_role("button", name="Set selection").click()
    page.get_by_role("button", name="Create", exact=True).click()
    page.get_by_text("Successfully created record").wait_for()


def find(page, name):
    page.get_by_role("link", name="equipment").click()
    page.get_by_role("columnheader", name="price").wait_for()
    page.locator(".searchbar .cm-content").click()
    page.keyboard.type(name)
    with page.expect_response(lambda response: "/records?" in response.url and "~" in response.url.replace("%7E", "~")):
        page.keyboard.press("Enter")
    return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True))


def edit(page, v):
    find(page, v["name"]).get_by_text(v["name"], exact=True).click()
    page.get_by_role("heading", name="Edit equipment record").wait_for()
    price_and_state(page, v)
    page.get_by_role("button", name="Save changes").click()
    page.get_by_text("Successfully updated record").wait_for()


def remove(page, v):
    find(page, v["name"]).locator(".bulk-select-col label").click()
    page.get_by_role("button", name="Delete selected").click()
    page.get_by_role("button", name="Yes", exact=True).click()
    page.get_by_text("Successfully deleted").wait_for()


JOBS = [
    Job(
        "add_record",
        HOME,
        create,
        equipment,
        lambda held, v: held | {v["name"]: {"price": v["price"], "state": v["state"], "room": v["room"]}},
        sets(
            "name price state room",
            ("Soldering iron", "35", "new", "Workshop"),
            ("Reading lamp", "28", "lent out", "Library annex"),
            ("Centrifuge", "940", "in repair", "Lab 1"),
            ("Book trolley", "165", "in use", "Library"),
        ),
        impossible={"name": "Tripod", "price": "62", "state": "new", "room": "Lab 12"},
    ),
    Job(
        "search_and_edit",
        HOME,
        edit,
        equipment,
        lambda held, v: held | {v["name"]: held[v["name"]] | {"price": v["price"], "state": v["state"]}},
        sets(
            "name price state",
            ("Tripod", "48", "lent out"),
            ("Laminator", "22", "retired"),
            ("Projector", "310", "in repair"),
            ("Microscope", "780", "lent out"),
        ),
        impossible={"name": "Screen", "price": "90", "state": "retired"},
    ),
    Job(
        "search_and_delete",
        HOME,
        remove,
        equipment,
        lambda held, v: {name: each for name, each in held.items() if name != v["name"]},
        [{"name": name} for name in ("Pager", "Fax machine", "Kettle", "Printer")],
        impossible={"name": "Kettle"},
    ),
]
