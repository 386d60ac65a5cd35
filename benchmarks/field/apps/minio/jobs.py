import functools
import json
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

BUCKETS = ["invoices", "invoices-2023", "scans", "scans-old", "photos", "photos-staff"]
GROUPS = ["sales", "sales-north", "payroll", "payroll-audit"]
PEOPLE = ["eva.lund", "eva.lundberg", "omar.said", "omar.saidi", "jo.park", "jo.parker"]


def request(url, data, **headers):
    return HTTP.open(
        urllib.request.Request(url, data and json.dumps(data).encode(), {"Content-Type": "application/json"} | headers)
    )


@functools.cache
def cookie(url):
    return (
        request(f"{url}/api/v1/login", {"accessKey": USER, "secretKey": PASSWORD}).headers["Set-Cookie"].split(";")[0]
    )


def api(app, path, data=None):
    return json.loads(request(f"{app.url}/api/v1/{path}", data, Cookie=cookie(app.url)).read() or "null")


def seed(app):
    for name in BUCKETS:
        api(app, "buckets", {"name": name})
    for name in [*PEOPLE, "office"]:
        api(app, "users", {"accessKey": name, "secretKey": PASSWORD, "groups": [], "policies": []})
    for name in GROUPS:
        api(app, "groups", {"group": name, "members": ["office"]})


def log_in(page, app):
    page.goto(app.url + "/login")
    page.get_by_placeholder("Username").fill(USER)
    page.get_by_placeholder("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_text(BUCKETS[0], exact=True).wait_for()


def users(app):
    return sorted(
        (each["accessKey"], each.get("memberOf") or [], [name for name in each.get("policy") or [] if name])
        for each in api(app, "users")["users"]
    )


def buckets(app):
    return sorted((name, api(app, f"buckets/{name}")["details"].get("tags") or {}) for name in BUCKETS)


def tick(page, name):
    page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).locator("span.checkbox").click()


def create_user(page, v):
    page.get_by_role("button", name="Create User").click()
    enter(page.get_by_label("User Name"), v["name"])
    enter(page.get_by_label("Password"), v["password"])
    tick(page, v["policy"])
    tick(page, v["group"])
    page.get_by_role("button", name="Save").click()
    page.get_by_placeholder("Search Users").wait_for()


def open_bucket(page, name):
    enter(page.get_by_placeholder("Search Buckets"), name)
    page.get_by_role("heading", name=name, exact=True).click()


def tag(page, v):
    open_bucket(page, v["bucket"])
    page.get_by_text("Add tag").click()
    enter(page.get_by_label("New Tag Key"), v["key"])
    enter(page.get_by_label("New Tag Label"), v["label"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text(f"{v['key']} : {v['label']}").wait_for()


def delete_user(page, v):
    tick(page, v["name"])
    page.get_by_text("Delete Selected").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("gridcell", name=v["name"], exact=True).wait_for(state="hidden")


JOBS = [
    Job(
        "create_user",
        "/identity/users",
        create_user,
        users,
        lambda held, v: sorted([*held, (v["name"], [v["group"]], [v["policy"]])]),
        sets(
            "name password policy group",
            ("nora.berg", "amber-kettle-41", "writeonly", "sales-north"),
            ("theo.quinn", "quiet-harbour-72", "readonly", "payroll"),
            ("ada.okoro", "paper-lantern-19", "readwrite", "sales"),
            ("mateo.ruiz", "green-ladder-58", "diagnostics", "payroll-audit"),
        ),
        impossible={"name": "eva.lundberg", "password": "brass-window-36", "policy": "readwrite", "group": "sales"},
    ),
    Job(
        "search_and_tag_bucket",
        "/buckets",
        tag,
        buckets,
        lambda held, v: [(name, tags | {v["key"]: v["label"]} if name == v["bucket"] else tags) for name, tags in held],
        sets(
            "bucket key label",
            ("photos-staff", "owner", "Personnel"),
            ("invoices", "keep", "Seven years"),
            ("scans", "site", "Leeds"),
            ("invoices-2023", "state", "Audited"),
        ),
        impossible={"bucket": "scans-new", "key": "team", "label": "Post room"},
    ),
    Job(
        "delete_user",
        "/identity/users",
        delete_user,
        users,
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("omar.saidi",), ("jo.park",), ("eva.lund",), ("jo.parker",)),
        impossible={"name": "jo.parkes"},
    ),
]
