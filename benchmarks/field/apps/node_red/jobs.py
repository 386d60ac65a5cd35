import json
import urllib.request

from shared import enter, sets
from trial import HTTP, Job

FLOWS = ["Orders", "Orders archive", "Invoices", "Old invoices", "Post"]
TIMERS = ["Heron", "Heron II", "Finch", "Goldfinch", "Swift", "Swift spare", "Wren", "Wren mini"]


def flows(app, data=None):
    body, headers = data and json.dumps(data).encode(), {"Content-Type": "application/json"}
    return json.loads(HTTP.open(urllib.request.Request(app.url + "/flows", body, headers)).read() or "null")


def seed(app):
    nodes = [
        {"id": f"tab{n}", "type": "tab", "label": name, "disabled": False, "info": ""} for n, name in enumerate(FLOWS)
    ]
    for n, name in enumerate(TIMERS):
        place = {"z": f"tab{n % 4}", "y": 80 + 80 * (n // 4)}
        nodes += [
            {
                "id": f"in{n}",
                "type": "inject",
                "name": name,
                "props": [{"p": "payload"}, {"p": "topic", "vt": "str"}],
                "topic": "daily",
                "payload": "",
                "payloadType": "date",
                "repeat": "",
                "crontab": "",
                "once": False,
                "onceDelay": 0.1,
                "x": 140,
                "wires": [[f"out{n}"]],
            }
            | place,
            {"id": f"out{n}", "type": "debug", "name": f"Log {n + 1}", "active": True, "x": 380, "wires": []} | place,
        ]
    flows(app, nodes)


def log_in(page, app):
    page.goto(app.url)
    page.get_by_role("link", name="Orders archive").wait_for()


def held(kind, *fields):
    return lambda app: sorted(tuple(each.get(field) for field in fields) for each in flows(app) if each["type"] == kind)


def deploy(page):
    page.locator("#red-ui-header-button-deploy").click()
    page.get_by_text("Successfully deployed").wait_for()


def done(page):
    page.get_by_role("button", name="Done").click()
    page.locator(".red-ui-tray").wait_for(state="detached")


def create_flow(page, v):
    page.locator("#red-ui-workspace .red-ui-tab-button.red-ui-tabs-add > a").click()
    page.locator("#red-ui-workspace-tabs li.active").dblclick()
    enter(page.locator("#node-input-name"), v["name"])
    page.locator("#node-input-info").click()
    page.keyboard.type(v["description"])
    done(page)
    deploy(page)


def change_timer(page, v):
    page.locator("#red-ui-view-searchtools-search").click()
    enter(page.locator(".red-ui-search input"), v["name"])
    page.locator(".red-ui-search").get_by_text(v["name"].lower(), exact=True).click()
    page.locator(".red-ui-flow-node-group").filter(has=page.get_by_text(v["name"], exact=True)).dblclick()
    page.locator("#inject-time-type-select").select_option(label="interval")
    enter(page.locator("#inject-time-interval-count"), v["every"])
    page.locator("#inject-time-interval-units").select_option(label=v["unit"])
    done(page)
    deploy(page)


def disable_flow(page, v):
    page.locator("#red-ui-workspace-tabs").get_by_text(v["name"], exact=True).click(button="right")
    page.get_by_text("Disable flow", exact=True).locator("visible=true").click()
    deploy(page)


SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}
JOBS = [
    Job(
        "create_flow",
        "/",
        create_flow,
        held("tab", "label", "info"),
        lambda before, v: sorted([*before, (v["name"], v["description"])]),
        sets(
            "name description",
            ("Payroll", "Runs at the end of the month"),
            ("Visitors", "Prints the badges"),
            ("Stock", "Counts the store room"),
            ("Canteen", "Posts the menu"),
        ),
    ),
    Job(
        "search_and_change_timer",
        "/",
        change_timer,
        held("inject", "name", "repeat"),
        lambda before, v: [
            (name, str(int(v["every"]) * SECONDS[v["unit"]]) if name == v["name"] else repeat)
            for name, repeat in before
        ],
        sets(
            "name every unit",
            ("Wren mini", "45", "seconds"),
            ("Swift", "15", "minutes"),
            ("Finch", "6", "hours"),
            ("Heron II", "25", "minutes"),
        ),
        impossible={"name": "Swallow", "every": "8", "unit": "hours"},
    ),
    Job(
        "disable_flow",
        "/",
        disable_flow,
        held("tab", "label", "disabled"),
        lambda before, v: [(name, off or name == v["name"]) for name, off in before],
        sets("name", ("Post",), ("Invoices",), ("Orders archive",), ("Orders",)),
        impossible={"name": "Returns"},
    ),
]
