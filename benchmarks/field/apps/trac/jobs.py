import base64
import sqlite3

from trial import PASSWORD, USER, Job


def log_in(page, app):
    """Trac asks for HTTP credentials once, and then keeps a cookie."""
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    page.request.get(app.url + "/login", headers={"Authorization": f"Basic {login}"}, max_redirects=0)
    page.goto(app.url)
    page.get_by_text(f"logged in as {USER}").wait_for()


def tickets(app):
    db = sqlite3.connect(app.data / "db/trac.db")
    db.row_factory = sqlite3.Row
    comments = (
        "select newvalue from ticket_change where ticket = ? and field = 'comment' and newvalue != '' order by time"
    )
    rows = db.execute(
        "select id, summary, description, type, priority, component, status, coalesce(resolution, '') resolution "
        "from ticket order by id"
    )
    return [dict(row) | {"comments": [text for (text,) in db.execute(comments, [row["id"]])]} for row in rows]


def create(page, v):
    page.get_by_role("link", name="New Ticket").click()
    page.locator("#field-summary").click()
    page.keyboard.type(v["summary"])
    page.locator("#field-description").click()
    page.keyboard.type(v["description"])
    page.locator("#field-type").select_option(label=v["type"])
    page.locator("#field-component").select_option(label=v["component"])
    page.get_by_role("button", name="Create ticket").click()
    page.wait_for_url("**/ticket/*")


def submit(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Submit changes").click()
    page.locator("#changelog .change").first.wait_for()


def triage(page, v):
    page.get_by_role("link", name="View Tickets").click()
    page.get_by_role("link", name="Active Tickets").first.click()
    page.get_by_role("link", name=v["summary"], exact=True).click()
    page.get_by_role("link", name="Modify Ticket").click()
    page.locator("#field-priority").select_option(label=v["priority"])
    page.locator("#field-component").select_option(label=v["component"])
    submit(page)


def close(page, v):
    page.locator("#proj-search").click()
    page.keyboard.type(v["summary"])
    page.keyboard.press("Enter")
    page.locator("#results").get_by_role("link", name=f": {v['summary']} (").click()
    page.locator("#comment").click()
    page.keyboard.type(v["comment"])
    page.get_by_role("link", name="Modify Ticket").click()
    page.locator("#action_resolve").click()
    page.locator("#action_resolve_resolve_resolution").select_option(label=v["resolution"])
    submit(page)


def changed(held, v, **fields):
    return [ticket | fields if ticket["summary"] == v["summary"] else ticket for ticket in held]


JOBS = [
    Job(
        "create_ticket",
        "/",
        create,
        tickets,
        lambda held, v: [
            *held,
            v | {"id": len(held) + 1, "priority": "major", "status": "new", "resolution": "", "comments": []},
        ],
        [
            {"summary": s, "description": d, "type": t, "component": c}
            for s, d, t, c in [
                ("Gift wrapping", "Offer it at checkout.", "enhancement", "Delivery"),
                ("Renew the certificate", "It runs out in June.", "task", "Catalogue"),
                ("Pay by invoice", "Schools ask for it.", "enhancement", "Billing"),
                ("Totals are rounded", "Cents go missing.", "defect", "Billing export"),
            ]
        ],
        impossible={
            "summary": "Newsletter bounces",
            "description": "Since last week.",
            "type": "task",
            "component": "Marketing",
        },
    ),
    Job(
        "triage_ticket",
        "/",
        triage,
        tickets,
        lambda held, v: changed(held, v, **v),
        [
            {"summary": s, "priority": p, "component": c}
            for s, p, c in [
                ("Logo is blurred", "trivial", "Catalogue"),
                ("Stock count drifts", "critical", "Delivery"),
                ("Coupon is ignored", "blocker", "Billing"),
                ("Slow photos", "minor", "Catalogue"),
            ]
        ],
        impossible={"summary": "Slow checkout", "priority": "minor", "component": "Billing"},
    ),
    Job(
        "search_and_close",
        "/",
        close,
        tickets,
        lambda held, v: changed(held, v, status="closed", resolution=v["resolution"], comments=[v["comment"]]),
        [
            {"summary": s, "comment": c, "resolution": r}
            for s, c, r in [
                ("Footer links are dead", "They open for me.", "worksforme"),
                ("Receipt has no date", "It is on the back.", "invalid"),
                ("Wrong postage", "Reported twice.", "duplicate"),
                ("Slow photos in the gallery", "That page is going away.", "wontfix"),
            ]
        ],
        impossible={"summary": "Wrong currency", "comment": "Not ours.", "resolution": "invalid"},
    ),
]
