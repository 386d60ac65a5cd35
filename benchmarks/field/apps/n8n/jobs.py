import contextlib
import http.cookiejar
import json
import sqlite3
import time
import urllib.request

from shared import enter, sets
from trial import PASSWORD, USER, Job

HOME = "/home/workflows"
READY = "/rest/settings"
EMAIL, SECRET = f"{USER}@example.com", PASSWORD.capitalize()  # It wants a capital letter.
WORKFLOWS = ["Finch", "Goldfinch", "Heron", "Heron weekly", "Swift", "Swift digest", "Wren", "Wren notes"]
OLD = ["Invoices", "Invoices 2022", "Leave", "Leave requests", "Orders", "Back orders", "Rota", "Rota draft"]
TAGS = ["Accounts", "Sales", "Sales abroad", "Support"]


def query(sql):
    def read(app):
        with contextlib.closing(sqlite3.connect(app.data / ".n8n/database.sqlite")) as db:
            return sorted(db.execute(sql))

    return read


def seed(app):
    cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)

    def post(path, **data):
        headers = {"Content-Type": "application/json", "browser-id": "seed"}
        client.open(urllib.request.Request(f"{app.url}/rest/{path}", json.dumps(data).encode(), headers))

    for _ in range(120):  # It answers every path before it is ready.
        with contextlib.suppress(OSError, ValueError):
            json.load(client.open(app.url + READY))
            break
        time.sleep(0.5)
    post("owner/setup", email=EMAIL, firstName="Iris", lastName="Tester", password=SECRET)
    for name in TAGS:
        post("tags", name=name)
    trigger = {"name": "Start", "type": "n8n-nodes-base.manualTrigger", "typeVersion": 1, "position": [400, 300]}
    for name in WORKFLOWS + OLD:
        post("workflows", name=name, active=False, nodes=[trigger | {"parameters": {}}], connections={})


def log_in(page, app):
    page.goto(app.url + "/signin")
    page.locator("[name=email]").fill(EMAIL)
    page.locator("[name=password]").fill(SECRET)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_placeholder("Search workflows").wait_for()


def find(page, name):
    enter(page.get_by_placeholder("Search workflows"), name)
    return page.locator("[data-test-id=resources-list-item]").filter(has=page.get_by_text(name, exact=True))


def duplicate(page, v):
    find(page, "Heron weekly").locator("[data-test-id=workflow-card-actions]").click()
    page.get_by_role("menuitem", name="Duplicate").click()
    enter(page.get_by_placeholder("Enter workflow name"), v["name"])
    page.get_by_role("dialog").get_by_role("combobox").first.click()
    page.get_by_role("option", name=v["tag"], exact=True).click()
    page.get_by_text("Duplicate Workflow", exact=True).click()
    page.get_by_role("button", name="Duplicate", exact=True).click()
    page.get_by_placeholder("Enter workflow name").wait_for(state="hidden")


def rename(page, v):
    find(page, v["workflow"]).get_by_text(v["workflow"], exact=True).click()
    page.locator("[data-test-id=canvas-node]").wait_for()
    enter(page.locator("[data-test-id=workflow-name-input]"), v["name"])
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.keyboard.press("Enter")


def delete(page, v):
    find(page, v["workflow"]).locator("[data-test-id=workflow-card-actions]").click()
    page.get_by_role("menuitem", name="Delete").click()
    page.get_by_role("button", name="Yes, delete").click()
    page.get_by_text("Workflow deleted").wait_for()


names = query("select name from workflow_entity")
JOBS = [
    Job(
        "duplicate_with_tag",
        HOME,
        duplicate,
        query("""select w.name, coalesce(t.name, '') from workflow_entity w
            left join workflows_tags on workflowId = w.id left join tag_entity t on t.id = tagId"""),
        lambda held, v: sorted([*held, (v["name"], v["tag"])]),
        sets(
            "name tag", ("Osprey", "Accounts"), ("Magpie", "Support"), ("Plover", "Sales"), ("Curlew", "Sales abroad")
        ),
    ),
    Job(
        "search_and_rename",
        HOME,
        rename,
        names,
        lambda held, v: sorted((v["name"],) if each == (v["workflow"],) else each for each in held),
        sets(
            "workflow name",
            ("Wren notes", "Meeting minutes"),
            ("Swift", "Morning post"),
            ("Finch", "Stock count"),
            ("Heron", "Month end"),
        ),
        impossible={"workflow": "Swallow", "name": "Petty cash"},
    ),
    Job(
        "search_and_delete",
        HOME,
        delete,
        names,
        lambda held, v: [each for each in held if each != (v["workflow"],)],
        sets("workflow", ("Rota draft",), ("Leave",), ("Orders",), ("Invoices 2022",)),
        impossible={"workflow": "Expenses"},
    ),
]
