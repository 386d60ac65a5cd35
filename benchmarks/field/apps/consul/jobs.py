import base64
import json
import urllib.request

from shared import sets
from trial import HTTP, Job

READY = "/v1/catalog/service/storefront"
HOME = "/ui/dc1/services"
SETTINGS = [
    "greeting",
    "greeting-weekend",
    "opening-hours",
    "opening-hours-summer",
    "footer",
    "footer-print",
    "support-line",
    "support-line-night",
]
RULES = [
    ("archive", "mailer"),
    ("billing", "archive"),
    ("billing-export", "archive"),
    ("billing", "mailer"),
    ("payroll", "archive"),
    ("payroll", "calendar"),
    ("payroll-reports", "calendar"),
    ("intranet", "canteen"),
]


def api(app, path, body=None, method=None):
    return json.load(HTTP.open(urllib.request.Request(f"{app.url}/v1/{path}", body, method=method)))


def seed(app):
    for key in SETTINGS:
        api(app, f"kv/website/{key}", b"To be decided", "PUT")
    api(app, "kv/printers/default", b"Second floor", "PUT")
    for source, destination in RULES:
        rule = {"SourceName": source, "DestinationName": destination, "SourceType": "consul", "Action": "allow"}
        api(app, "connect/intentions", json.dumps(rule).encode(), "POST")


def log_in(page, app):
    pass


def rules(app):
    return {
        (r["SourceName"], r["DestinationName"]): (r["Action"], r["Description"]) for r in api(app, "connect/intentions")
    }


def settings(app):
    return {each["Key"]: base64.b64decode(each["Value"] or "").decode() for each in api(app, "kv/?recurse")}


def create(page, v):
    page.get_by_role("link", name="Intentions").click()
    page.wait_for_url("**/intentions")
    page.get_by_role("link", name="Create").click()
    for box, service in enumerate([v["source"], v["destination"]]):
        page.locator(".ember-power-select-trigger").nth(box).click()
        page.get_by_role("option", name=service, exact=True).click()
        page.get_by_role("listbox").wait_for(state="hidden")
    page.get_by_role("radio", name=v["action"]).click()
    page.get_by_label("Description").click()
    page.keyboard.type(v["description"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your intention has been added").wait_for()


def edit(page, v):
    page.get_by_role("link", name="Key/Value").click()
    page.get_by_role("link", name="website").click()
    page.get_by_role("heading", name="website").wait_for()
    page.get_by_role("searchbox").click()
    page.keyboard.type(v["key"])
    page.get_by_role("link", name=v["key"], exact=True).click()
    page.locator(".CodeMirror-line").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["text"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your key has been saved").wait_for()


def delete(page, v):
    page.get_by_role("link", name="Intentions").click()
    page.wait_for_url("**/intentions")
    page.get_by_role("searchbox").click()
    page.keyboard.type(v["source"])
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=v["source"], exact=True))
    row = row.filter(has=page.get_by_role("cell", name=v["destination"], exact=True))
    row.get_by_role("button", name="More").click()
    row.get_by_role("menuitem", name="Delete").click()
    row.locator("button.type-delete").click()
    page.get_by_text("Your intention was deleted").wait_for()


JOBS = [
    Job(
        "create_intention",
        HOME,
        create,
        rules,
        lambda held, v: held | {(v["source"], v["destination"]): (v["action"].lower(), v["description"])},
        sets(
            "source destination action description",
            ("canteen", "payroll", "Deny", "Meals are paid in cash"),
            ("storefront", "mailer", "Allow", "Sends order receipts"),
            ("calendar", "billing", "Deny", "No reason to see invoices"),
            ("mailer", "billing-export", "Allow", "Attaches the monthly file"),
        ),
        impossible={"source": "intranet", "destination": "canteen", "action": "Deny", "description": "Menu has moved"},
    ),
    Job(
        "search_and_edit_key",
        HOME,
        edit,
        settings,
        lambda held, v: held | {f"website/{v['key']}": v["text"]},
        sets(
            "key text",
            ("footer-print", "Printed on recycled paper"),
            ("greeting", "Good to see you"),
            ("opening-hours", "Weekdays from nine to five"),
            ("support-line-night", "Ring the porter on 4410"),
        ),
        impossible={"key": "greeting-holiday", "text": "Back in January"},
    ),
    Job(
        "delete_intention",
        HOME,
        delete,
        rules,
        lambda held, v: {pair: rule for pair, rule in held.items() if pair != (v["source"], v["destination"])},
        sets(
            "source destination",
            ("archive", "mailer"),
            ("payroll", "calendar"),
            ("billing", "archive"),
            ("payroll-reports", "calendar"),
        ),
        impossible={"source": "billing", "destination": "canteen"},
    ),
]
