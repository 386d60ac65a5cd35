import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/login/"


def log_in(page, app):
    page.goto(app.url + "/login/")
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="All Tickets").wait_for()


def tickets(app):
    return sorted(
        sqlite3.connect(app.data / "db.sqlite3").execute(
            """select t.title, description, q.title, submitter_email, coalesce(username, ''), status,
            (select coalesce(group_concat(comment, ''), '') from helpdesk_followup where ticket_id = t.id and new_status = 3)
            from helpdesk_ticket t join helpdesk_queue q on q.id = queue_id left join auth_user u on u.id = assigned_to_id"""
        )
    )


def create(page, v):
    page.get_by_role("link", name="New Ticket").click()
    page.get_by_role("combobox", name="Queue").select_option(label=v["queue"])
    enter(page.get_by_role("textbox", name="Summary of the problem"), v["title"])
    enter(page.get_by_role("textbox", name="Description of your issue"), v["text"])
    enter(page.get_by_role("textbox", name="Submitter E-Mail"), v["mail"])
    page.get_by_role("button", name="Submit Ticket").click()
    page.get_by_role("heading", name=v["title"]).wait_for()


def find(page, title):
    page.get_by_text("Showing ").wait_for()  # The list remembers its last search.
    enter(page.get_by_role("searchbox"), title)
    page.get_by_text("Showing 1 to 1 of").wait_for()
    page.get_by_role("link", name=title).click()


def assign(page, v):
    find(page, v["title"])
    page.get_by_role("combobox").select_option(label=v["owner"])
    with page.expect_navigation():
        page.get_by_role("button", name="Save ticket assignment").click()


def resolve(page, v):
    find(page, v["title"])
    page.get_by_role("tab", name="Respond").click()
    enter(page.locator("[name=comment]"), v["text"])
    page.get_by_role("tabpanel").locator("label", has_text="Resolved").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()


KEYS = "title text queue mail"
JOBS = [
    Job(
        "create_ticket",
        "/tickets/",
        create,
        tickets,
        lambda held, v: sorted([*held, (*(v[key] for key in KEYS.split()), "", 1, "")]),
        sets(
            KEYS,
            ("Screen flickers", "Since the update", "Hardware", "front@example.org"),
            ("Invoice sent twice", "Order of last week", "Billing", "accounts@example.org"),
            ("No signal in the depot", "Both routers are dark", "Network", "depot@example.org"),
            ("Keyboard", "Sticks", "Hardware", "post@example.org"),
        ),
        impossible=sets(KEYS, ("Door", "Squeaks", "Building", "hall@example.org"))[0],
    ),
    Job(
        "search_and_assign",
        "/tickets/",
        assign,
        tickets,
        lambda held, v: [(*each[:4], v["owner"], *each[5:]) if each[0] == v["title"] else each for each in held],
        sets(
            "title owner",
            ("Printer 7 jams", "west"),
            ("Printer 31 jams", "south"),
            ("Printer 3 jams", "north"),
            ("Printer 38 jams", "north2"),
        ),
        impossible={"title": "Printer 77 jams", "owner": "west"},
    ),
    Job(
        "search_and_resolve",
        "/tickets/",
        resolve,
        tickets,
        lambda held, v: [(*each[:5], 3, v["text"]) if each[0] == v["title"] else each for each in held],
        sets(
            "title text",
            ("Printer 8 jams", "Cleaned the rollers"),
            ("Printer 33 jams", "Changed the tray"),
            ("Printer 4 jams", "Paper"),
            ("Printer 29 jams", "Sent back to the vendor"),
        ),
        impossible={"title": "Printer 90 jams", "text": "Replaced"},
    ),
]
