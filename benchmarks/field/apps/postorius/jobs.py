import base64
import json
import urllib.parse
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = HOME = "/postorius/lists/"
LISTS = ["finch", "goldfinch", "sales", "sales-abroad", "staff", "support"]
STAFF = ["eva.lund", "eva.lundberg", "omar.said", "omar.saidi", "jo.park", "jo.parker", "li.marsh", "ali.marsh"]


def api(app, path, **data):
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    url = f"http://127.0.0.1:{(app.data / 'core-port').read_text().strip()}/3.1/{path}"
    body = urllib.parse.urlencode(data).encode() or None
    return json.loads(HTTP.open(urllib.request.Request(url, body, {"Authorization": f"Basic {login}"})).read() or "{}")


def seed(app):
    for host in ["example.com", "example.org", "lists.example.com"]:
        api(app, "domains", mail_host=host)
    for name in LISTS:
        api(app, "lists", fqdn_listname=f"{name}@example.com")
        api(app, "members", list_id=f"{name}.example.com", subscriber=f"{USER}@example.com", role="owner")
    agreed = dict.fromkeys(["pre_verified", "pre_confirmed", "pre_approved"], True)
    for name in STAFF:
        api(app, "members", list_id="staff.example.com", subscriber=f"{name}@example.com", **agreed)


def log_in(page, app):
    page.goto(app.url + "/accounts/login/")
    page.locator("[name=login]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{HOME}*")


def lists(app):
    return sorted((each["fqdn_listname"], each["description"]) for each in api(app, "lists")["entries"])


def members(app):
    found = api(app, "members")["entries"]
    return sorted((each["list_id"], each["email"]) for each in found if each["role"] == "member")


def open_list(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def create(page, v):
    page.get_by_role("link", name="Create New List").click()
    enter(page.get_by_label("List Name"), v["name"])
    page.get_by_label("Mail Host").select_option(label=v["host"])
    enter(page.get_by_label("Description"), v["description"])
    page.get_by_role("button", name="Create list").click()
    page.get_by_text("List created").wait_for()


def describe(page, v):
    open_list(page, v["list"])
    page.get_by_role("link", name="Settings", exact=True).click()
    enter(page.locator("#id_description"), v["description"])
    page.get_by_role("button", name="Save changes").click()
    page.get_by_text("The settings have been updated").wait_for()


def unsubscribe(page, v):
    open_list(page, "Staff")
    page.get_by_role("button", name="Users").click()
    page.get_by_role("link", name="Members").first.click()
    enter(page.locator("[name=q]"), v["address"])
    page.keyboard.press("Enter")
    page.wait_for_url("**q=*")
    page.get_by_role("checkbox", name=v["address"], exact=True).click()
    page.get_by_role("button", name="Remove Selected").click()
    page.get_by_text("have been unsubscribed").wait_for()


JOBS = [
    Job(
        "create_list",
        HOME,
        create,
        lists,
        lambda held, v: sorted([*held, (f"{v['name']}@{v['host']}", v["description"])]),
        sets(
            "name host description",
            ("osprey", "example.com", "The move to the new building"),
            ("magpie", "example.org", "Lost and found"),
            ("plover", "example.com", "Lunchtime walks"),
            ("curlew", "lists.example.com", "Notices for the night shift"),
        ),
        impossible={"name": "finch", "host": "example.com", "description": "A second list of this name"},
    ),
    Job(
        "change_description",
        HOME,
        describe,
        lists,
        lambda held, v: [
            (name, v["description"] if name == f"{v['list'].lower()}@example.com" else text) for name, text in held
        ],
        sets(
            "list description",
            ("Support", "Questions from customers"),
            ("Sales", "Orders and quotes"),
            ("Finch", "The spring campaign"),
            ("Sales-abroad", "Exports and customs"),
        ),
        impossible={"list": "Swallow", "description": "No such list"},
    ),
    Job(
        "search_and_unsubscribe",
        HOME,
        unsubscribe,
        members,
        lambda held, v: [each for each in held if each[1] != v["address"]],
        sets("address", *[(f"{name}@example.com",) for name in ["jo.parker", "omar.said", "li.marsh", "eva.lund"]]),
        impossible={"address": "jo.parkes@example.com"},
    ),
]
