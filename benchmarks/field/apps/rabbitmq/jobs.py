import base64
import json
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

HOSTS = ["billing", "billing-test", "shop", "shop-test"]
PEOPLE = ["eva.lund", "eva.lundberg", "omar.said", "omar.saidi", "jo.park", "jo.parker", "li.marsh", "li.marshall"]
QUEUES = ["orders", "orders-retry", "invoices", "invoices-old", "mail", "mail-bounces", "reports", "reports-weekly"]


def api(app, path, data=None):
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Content-Type": "application/json", "Authorization": f"Basic {login}"}
    body = data and json.dumps(data).encode()
    answer = HTTP.open(urllib.request.Request(f"{app.url}/api/{path}", body, headers, method="PUT" if data else "GET"))
    return json.loads(answer.read() or "null")


def seed(app):
    for host in HOSTS:
        api(app, f"vhosts/{host}", {"description": ""})
        api(app, f"permissions/{host}/{USER}", {"configure": ".*", "write": ".*", "read": ".*"})
    for name in PEOPLE:
        api(app, f"users/{name}", {"password": PASSWORD, "tags": "management"})
        for host in HOSTS:
            api(app, f"permissions/{host}/{name}", {"configure": "own", "write": "own", "read": "own"})
    for name in QUEUES:
        api(app, f"queues/shop/{name}", {"durable": True})


def log_in(page, app):
    page.goto(app.url)
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Queues", exact=True).wait_for()


def queues(app):
    return sorted(
        (each["vhost"], each["name"], each["durable"], each["arguments"].get("x-dead-letter-exchange"))
        for each in api(app, "queues")
    )


def permissions(app):
    return {
        (each["user"], each["vhost"]): (each["configure"], each["write"], each["read"])
        for each in api(app, "permissions")
    }


def section(page, title):
    """Open a folding section, unless the console remembers it as open."""
    heading = page.get_by_role("heading", name=title, exact=True)
    heading.wait_for()
    content = heading.locator("xpath=following-sibling::div[1]")
    if not content.is_visible():
        heading.click()
    return content


def add_queue(page, v):
    page.get_by_role("link", name="Queues", exact=True).click()
    form = section(page, "Add a new queue")
    form.locator("[name=vhost]").select_option(label=v["host"])
    enter(form.locator("[name=name]"), v["name"])
    form.locator("[name=durable]").select_option(label=v["durability"])
    form.get_by_text("Dead letter exchange", exact=True).click()
    enter(form.locator("input[name=arguments_1_mfvalue]"), v["dead_letters"])
    form.get_by_role("button", name="Add queue").click()
    page.get_by_role("link", name=v["name"], exact=True).wait_for()


def change_permission(page, v):
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name=v["user"], exact=True).click()
    form = page.locator("form[action='#/permissions']").filter(has=page.get_by_role("button", name="Set permission"))
    form.locator("[name=vhost]").select_option(label=v["host"])
    for right in ("configure", "write", "read"):
        enter(form.locator(f"[name={right}]"), v[right])
    form.get_by_role("button", name="Set permission").click()
    page.locator("table.list").get_by_text(v["read"], exact=True).wait_for()


def delete_queue(page, v):
    page.get_by_role("link", name="Queues", exact=True).click()
    page.get_by_role("link", name=v["name"], exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    section(page, "Delete").get_by_role("button", name="Delete Queue").click()
    page.get_by_role("heading", name="Add a new queue").wait_for()


JOBS = [
    Job(
        "add_queue",
        "/",
        add_queue,
        queues,
        lambda held, v: sorted([*held, (v["host"], v["name"], v["durability"] == "Durable", v["dead_letters"])]),
        sets(
            "host name durability dead_letters",
            ("billing", "refunds", "Durable", "failed"),
            ("shop-test", "returns", "Transient", "parked"),
            ("shop", "deliveries", "Durable", "undelivered"),
            ("billing-test", "reminders", "Transient", "expired"),
        ),
        impossible={"host": "billing", "name": "amq.payments", "durability": "Durable", "dead_letters": "rejected"},
    ),
    Job(
        "change_permission",
        "/",
        change_permission,
        permissions,
        lambda held, v: held | {(v["user"], v["host"]): (v["configure"], v["write"], v["read"])},
        sets(
            "user host configure write read",
            ("li.marshall", "billing", "drafts", "refunds", "invoices"),
            ("omar.said", "shop-test", "scratch", "returns", "orders"),
            ("eva.lund", "shop", "sandbox", "deliveries", "reports"),
            ("jo.parker", "billing-test", "trials", "reminders", "mail"),
        ),
        impossible={"user": "jo.parkes", "host": "shop", "configure": "notes", "write": "labels", "read": "stock"},
    ),
    Job(
        "delete_queue",
        "/",
        delete_queue,
        queues,
        lambda held, v: [each for each in held if each[1] != v["name"]],
        sets("name", ("reports-weekly",), ("orders",), ("mail",), ("invoices-old",)),
        impossible={"name": "order"},
    ),
]
