import re
import sqlite3

from trial import PASSWORD, USER, Job

READY = "/login"
ISSUES = "/projects/office/issues"


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("#username").fill(USER)
    page.locator("#password").fill(PASSWORD)
    page.locator("#login-submit").click()
    page.get_by_role("link", name="Sign out").wait_for()


def issues(app):
    db = sqlite3.connect(app.data / "db.sqlite", timeout=20)
    db.row_factory = sqlite3.Row
    rows = db.execute(
        "select subject, t.name tracker, s.name status, p.name priority, firstname || ' ' || lastname assignee, due_date due, "
        "coalesce(i.description, '') description, (select group_concat(notes) from journals where journalized_id = i.id and notes != '') notes "
        "from issues i join trackers t on t.id = tracker_id join issue_statuses s on s.id = status_id "
        "join enumerations p on p.id = priority_id left join users u on u.id = assigned_to_id order by i.id"
    )
    return [dict(row) for row in rows]


def changed(*keys):
    return lambda held, v: [
        row | {key: v[key] for key in keys} if row["subject"] == v["subject"] else row for row in held
    ]


def create(page, v):
    page.get_by_role("link", name="New issue").click()
    with page.expect_response("**/issues/new.js"):
        page.get_by_label("Tracker").select_option(label=v["tracker"])
    page.locator("#ajax-indicator").wait_for(state="hidden")
    page.get_by_label("Subject").click()
    page.keyboard.type(v["subject"])
    page.get_by_label("Description").click()
    page.keyboard.type(v["description"])
    page.get_by_label("Assignee").select_option(label=v["assignee"])
    page.get_by_label("Due date").fill(v["due"])
    page.get_by_role("button", name="Create", exact=True).click()
    page.locator("#flash_notice").wait_for()


def resolve(page, v):
    page.locator("#q").click()
    page.keyboard.type(v["subject"])
    page.keyboard.press("Enter")
    page.locator("#search-results").get_by_role("link", name=ending(v["subject"])).click()
    page.get_by_role("link", name="Edit", exact=True).first.click()
    with page.expect_response("**/edit.js"):
        page.get_by_label("Status").select_option(label=v["status"])
    page.locator("#ajax-indicator").wait_for(state="hidden")
    page.locator("#issue_notes").click()
    page.keyboard.type(v["notes"])
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("Successful update").wait_for()


def ending(subject):
    return re.compile(f": {subject}$")


def assign(page, v):
    page.get_by_role("row").filter(has=page.get_by_role("link", name=v["subject"], exact=True)).get_by_title(
        "Actions"
    ).click()
    menu = page.locator("#context-menu")
    menu.get_by_role("link", name="Assignee").hover()
    with page.expect_navigation():
        menu.get_by_role("link", name=v["assignee"], exact=True).click()


JOBS = [
    Job(
        "create_issue",
        ISSUES,
        create,
        issues,
        lambda held, v: [*held, v | {"status": "New", "priority": "Normal", "notes": None}],
        [
            {"tracker": t, "subject": s, "description": d, "assignee": a, "due": due}
            for t, s, d, a, due in [
                ("Support", "Fix the blinds", "Room 4 is too bright.", "Ben Roy", "2031-02-03"),
                ("Feature", "Standing desks", "Three people have asked.", "Cleo Silva", "2031-04-15"),
                ("Support", "Heating is off", "The second floor is cold.", "Ana Ito", "2031-11-20"),
                ("Feature", "Guest network", "Visitors need a connection.", "Ana Itonen", "2032-01-09"),
            ]
        ],
        impossible={
            "tracker": "Support",
            "subject": "Water the plants",
            "description": "Due before it starts.",
            "assignee": "Ben Roy",
            "due": "2001-01-05",
        },
    ),
    Job(
        "search_and_comment",
        ISSUES,
        resolve,
        issues,
        changed("status", "notes"),
        [
            {"subject": s, "status": t, "notes": n}
            for s, t, n in [
                ("Archive invoices", "Resolved", "Boxed and sent."),
                ("Renew insurance", "In Progress", "Waiting for a quote."),
                ("Replace door lock", "Resolved", "The locksmith came."),
                ("Badge for Ito", "Feedback", "Please send a photo."),
            ]
        ],
        impossible={"subject": "Badge for Silva", "status": "Resolved", "notes": "Printed."},
    ),
    Job(
        "assign_from_menu",
        ISSUES,
        assign,
        issues,
        changed("assignee"),
        [
            {"subject": s, "assignee": a}
            for s, a in [
                ("Update phone list", "Ben Roy"),
                ("Book summer party", "Cleo Silva"),
                ("Printer jam", "Ana Ito"),
                ("Order toner", "Ana Itonen"),
            ]
        ],
        impossible={"subject": "Order paper", "assignee": "Ben Roy"},
    ),
]
