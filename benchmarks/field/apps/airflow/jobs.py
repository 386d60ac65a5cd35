import json
import sqlite3
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/api/v2/version"
VARIABLES = [
    "report_title",
    "report_title_short",
    "sales_region",
    "sales_region_old",
    "mail_footer",
    "mail_footer_long",
    "export_folder",
    "export_folder_test",
]
POOLS = ["billing", "billing_night", "imports", "imports_bulk", "reports", "reports_weekly"]


def seed(app):
    def post(path, data, **headers):
        return json.load(
            HTTP.open(
                urllib.request.Request(
                    app.url + path, json.dumps(data).encode(), {"Content-Type": "application/json"} | headers
                )
            )
        )

    login = "Bearer " + post("/auth/token", {"username": USER, "password": PASSWORD})["access_token"]
    for key in VARIABLES:
        post(
            "/api/v2/variables",
            {"key": key, "value": "To be decided", "description": "Used at night"},
            Authorization=login,
        )
    for name in POOLS:
        post("/api/v2/pools", {"name": name, "slots": 4}, Authorization=login)
    post("/api/v2/connections", {"connection_id": "archive", "conn_type": "generic"}, Authorization=login)


def log_in(page, app):
    page.goto(app.url)
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Welcome").wait_for()


def query(text):
    return lambda app: sorted(sqlite3.connect(app.data / "airflow.db").execute(text))


def open_list(page, name):
    page.get_by_role("button", name="Admin").click()
    page.get_by_role("menuitem", name=name).click()


def add_connection(page, v):
    open_list(page, "Connections")
    page.get_by_role("button", name="Add Connection").click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_label("Connection ID"), v["name"])
    dialog.get_by_role("combobox").click()
    page.get_by_role("option", name=v["kind"], exact=True).click()
    enter(dialog.get_by_role("textbox", name="Description"), v["description"])
    enter(dialog.get_by_role("textbox", name="Host"), v["host"])
    enter(dialog.get_by_role("spinbutton", name="Port"), v["port"])
    dialog.get_by_role("button", name="Save").click()
    dialog.wait_for(state="hidden")


def change_variable(page, v):
    open_list(page, "Variables")
    enter(page.get_by_placeholder("Search Keys"), v["key"])
    page.wait_for_url("**pattern=" + v["key"] + "*")
    page.get_by_role("row").filter(has=page.get_by_text(v["key"], exact=True)).get_by_role(
        "button", name="Edit Variable"
    ).click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_label("Value"), v["value"])
    dialog.get_by_role("button", name="Save").click()
    dialog.wait_for(state="hidden")


def delete_pool(page, v):
    open_list(page, "Pools")
    card = (
        page.locator("div")
        .filter(has=page.get_by_text(f"{v['name']} (4 Slots)", exact=True))
        .filter(has=page.get_by_role("button"))
        .last
    )
    card.get_by_role("button", name="Delete Pool").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()


KEYS = "name kind description host port"
JOBS = [
    Job(
        "add_connection",
        "/",
        add_connection,
        query("select conn_id, conn_type, description, host, port from connection"),
        lambda held, v: sorted([*held, (v["name"], v["kind"].lower(), v["description"], v["host"], int(v["port"]))]),
        sets(
            KEYS,
            ("warehouse", "Generic", "Stock figures", "stock.example.org", "5433"),
            ("newsletter", "Email", "Monthly mailing", "post.example.org", "2525"),
            ("ledger", "Generic", "Closing balances", "books.example.org", "1521"),
            ("reminders", "Email", "Overdue notices", "relay.example.org", "587"),
        ),
        impossible=sets(KEYS, ("archive", "Generic", "Old papers", "vault.example.org", "8021"))[0],
    ),
    Job(
        "search_and_change_variable",
        "/",
        change_variable,
        query("select key, val, description from variable"),
        lambda held, v: [(key, v["value"] if key == v["key"] else value, note) for key, value, note in held],
        sets(
            "key value",
            ("export_folder_test", "Trial runs"),
            ("sales_region", "North East"),
            ("report_title", "Weekly takings"),
            ("mail_footer_long", "Kind regards from Accounts"),
        ),
        impossible={"key": "sales_target", "value": "Forty a week"},
    ),
    Job(
        "delete_pool",
        "/",
        delete_pool,
        query("select pool, slots from slot_pool"),
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("reports_weekly",), ("imports",), ("billing",), ("imports_bulk",)),
        impossible={"name": "billing_day"},
    ),
]
