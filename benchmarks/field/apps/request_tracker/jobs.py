import re
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job


def log_in(page, app):
    page.goto(app.url)
    page.locator("[name=user]").fill(USER)
    page.locator("[name=pass]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Printer jam", exact=True).wait_for()


PRIORITIES = {"Low": 0, "Medium": 50, "High": 100}


def tickets(app):
    """Subject, queue, owner, priority, status, and the messages on the ticket."""
    db = sqlite3.connect(app.data / "db.sqlite")
    said = "select a.Content from Attachments a join Transactions x on x.id = a.TransactionId where x.ObjectType = 'RT::Ticket' and x.ObjectId = ? and x.Type in ('Create', 'Comment', 'Correspond') and a.Content != '' order by a.id"
    return sorted(
        (*rest, [re.sub("<.*?>", "", text).replace("&nbsp;", " ").strip() for (text,) in db.execute(said, [key])])
        for key, *rest in db.execute(
            "select t.id, Subject, q.Name, u.Name, Priority, Status from Tickets t join Queues q on q.id = t.Queue join Users u on u.id = t.Owner"
        ).fetchall()
    )


def pick(page, name, text):
    menu = page.locator(f".bootstrap-select:has(select[name={name}]):visible")
    menu.locator("button.dropdown-toggle").click()
    menu.locator(".dropdown-menu a").get_by_text(text, exact=True).click()


def write(page, text):
    page.frame_locator("iframe.cke_wysiwyg_frame").locator("body").click()
    page.keyboard.type(text)


def create(page, v):
    page.get_by_role("button", name="Create new ticket").click()
    with page.expect_navigation():  # The form is loaded again for the queue.
        pick(page, "Queue", v["queue"])
    enter(page.locator("[name=Subject]"), v["subject"])
    write(page, v["text"])
    pick(page, "Owner", v["owner"])
    page.get_by_role("button", name="Create", exact=True).first.click()
    page.get_by_text("created in queue").wait_for()


def assign(page, v):
    enter(page.get_by_role("searchbox"), v["subject"])
    page.keyboard.press("Enter")
    page.wait_for_url("**/Search/Simple.html*")
    page.get_by_role("link", name=v["subject"], exact=True).click()
    page.locator("#page-menu").get_by_role("link", name="Basics").click()
    page.wait_for_url("**/Modify.html*")
    pick(page, "Owner", v["owner"])
    pick(page, "Priority", v["priority"])
    page.get_by_role("button", name="Save Changes").click()
    page.get_by_text("Owner changed").wait_for()


def resolve(page, v):
    page.get_by_role("link", name=v["subject"], exact=True).click()
    page.wait_for_url("**/Display.html*")
    page.locator("#page-menu").get_by_role("link", name="Actions").hover()
    page.locator("#page-menu").get_by_role("link", name="Resolve").click()
    write(page, v["comment"])
    page.get_by_role("button", name="Update Ticket").click()
    page.get_by_text("Comments added").first.wait_for()


JOBS = [
    Job(
        "create_ticket",
        "/",
        create,
        tickets,
        lambda held, v: sorted([*held, (v["subject"], v["queue"], v["owner"], 0, "new", [v["text"]])]),
        sets(
            "subject queue owner text",
            ("Broken blind", "Facilities North", "omar.saidi", "The cord has snapped."),
            ("Missing payslip", "Payroll", "eva.lund", "Nothing came for March."),
            ("Cold radiator", "Facilities North", "omar.said", "It has been off since Monday."),
            ("Wrong tax code", "Payroll", "eva.lundberg", "The letter gives another one."),
        ),
        impossible={
            "subject": "Leaking tap",
            "queue": "Facilities South",
            "owner": "eva.lund",
            "text": "It drips all day.",
        },
    ),
    Job(
        "search_and_assign",
        "/",
        assign,
        tickets,
        lambda held, v: [
            (*each[:2], v["owner"], PRIORITIES[v["priority"]], *each[4:]) if each[0] == v["subject"] else each
            for each in held
        ],
        sets(
            "subject owner priority",
            ("Printer jam again", "omar.saidi", "High"),
            ("Door badge", "eva.lund", "Medium"),
            ("Desk lamp", "omar.said", "High"),
            ("Parking permit renewal", "eva.lundberg", "Medium"),
        ),
        impossible={"subject": "Door handle", "owner": "omar.said", "priority": "High"},
    ),
    Job(
        "resolve_with_comment",
        "/",
        resolve,
        tickets,
        lambda held, v: [
            (*each[:4], "resolved", [*each[5], v["comment"]]) if each[0] == v["subject"] else each for each in held
        ],
        sets(
            "subject comment",
            ("Desk lamp flickers", "Changed the bulb."),
            ("Door badge lost", "A new one is at reception."),
            ("Printer jam", "Cleared the rear tray."),
            ("Parking permit", "Sent by internal post."),
        ),
        impossible={"subject": "Printer toner", "comment": "Ordered two more."},
    ),
]
