import imaplib
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

FOLDERS = ["Bills", "Bills paid", "Family", "Travel"]
SUBJECTS = [
    "Gas bill",
    "Gas bill reminder",
    "Ferry booking",
    "Ferry booking changed",
    "Sunday lunch",
    "Water meter",
    "Choir dates",
    "Parcel delayed",
]
PEOPLE = ["Ana Ito", "Ana Itonen", "Ben Roy", "Ben Royal", "Cleo Silva", "Dev Marsh"]


def mailbox(app):
    imap = imaplib.IMAP4("127.0.0.1", int((app.data / "imap-port").read_text()))
    imap.login(USER, PASSWORD)
    return imap


def seed(app):
    with mailbox(app) as imap:
        for folder in FOLDERS:
            imap.create(f'"{folder}"')
            imap.subscribe(f'"{folder}"')
        for n, subject in enumerate(SUBJECTS):
            head = f"From: post{n}@example.org\r\nTo: iris@example.com\r\nSubject: {subject}\r\n"
            head += f"Date: {n + 10} Mar 2024 09:00 +0000"
            imap.append("INBOX", None, None, f"{head}\r\n\r\nFor your records.\r\n".encode())
    with sqlite3.connect(app.data / "db.sqlite") as db:
        db.execute("insert into users (user_id, username, mail_host) values (1, ?, '127.0.0.1')", [USER])
        for name in PEOPLE:
            (first, last), mail = name.split(), name.lower().replace(" ", ".") + "@example.com"
            card = f"BEGIN:VCARD\r\nVERSION:3.0\r\nN:{last};{first};;;\r\nFN:{name}\r\n"
            card += f"EMAIL;TYPE=INTERNET;TYPE=HOME:{mail}\r\nEND:VCARD"
            db.execute(
                "insert into contacts (user_id, name, firstname, surname, email, vcard, words) "
                "values (1, ?, ?, ?, ?, ?, ?)",
                [name, first, last, mail, card, f" {name.lower()} {mail}"],
            )


def log_in(page, app):
    page.goto(app.url)
    page.locator("#rcmloginuser").fill(USER)
    page.locator("#rcmloginpwd").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_text(SUBJECTS[0], exact=True).wait_for()


def contacts(app):
    return sorted(
        sqlite3.connect(app.data / "db.sqlite").execute(
            "select firstname || ' ' || surname, email from contacts where not del"
        )
    )


def messages(app):
    held = []
    with mailbox(app) as imap:
        for folder in ["INBOX", *FOLDERS]:
            imap.select(f'"{folder}"', readonly=True)
            for key in imap.search(None, "UNDELETED")[1][0].split():
                header = imap.fetch(key, "(BODY.PEEK[HEADER.FIELDS (SUBJECT)])")[1][0][1]
                held.append((header.decode().removeprefix("Subject:").strip(), folder))
    return sorted(held)


def address_book(page):
    page.locator("#messagelist tr.message").first.wait_for()  # Clicks are ignored while a list loads.
    page.get_by_role("button", name="Contacts").click()
    page.get_by_text(PEOPLE[0], exact=True).wait_for()


def save(page, frame, mail):
    enter(frame.locator("input.ff_email").first, mail)
    frame.get_by_role("button", name="Save").click()
    page.get_by_text("Successfully saved").wait_for()


def add(page, v):
    address_book(page)
    page.locator("#toolbar-menu a.create").click()
    frame = page.frame_locator("#contact-frame")
    enter(frame.locator("#ff_firstname"), v["first"])
    enter(frame.locator("#ff_surname"), v["last"])
    save(page, frame, v["mail"])


def edit(page, v):
    address_book(page)
    page.locator("#contacts-table").get_by_text(v["name"], exact=True).click()
    frame = page.frame_locator("#contact-frame")
    frame.locator("#contacthead").wait_for()
    frame.get_by_role("button", name="Edit").click()
    save(page, frame, v["mail"])


def file_away(page, v):
    page.locator("#messagelist").get_by_text(v["subject"], exact=True).click()
    page.frame_locator("#messagecontframe").get_by_text("For your records.").wait_for()
    page.locator("#messagemenulink").click()
    page.get_by_text("Move to...").click()
    page.locator("#folder-selector").get_by_text(v["folder"], exact=True).click()
    page.get_by_text("moved successfully").wait_for()


JOBS = [
    Job(
        "add_contact",
        "/",
        add,
        contacts,
        lambda held, v: sorted([*held, (f"{v['first']} {v['last']}", v["mail"])]),
        sets(
            "first last mail",
            ("Eli", "Stone", "plumber@example.org"),
            ("Fay", "Brook", "dentist@example.org"),
            ("Gus", "Field", "garage@example.org"),
            ("Hana", "Wood", "choir@example.org"),
        ),
        impossible={"first": "Ivo", "last": "Lake", "mail": "ivo at home"},
    ),
    Job(
        "edit_contact",
        "/",
        edit,
        contacts,
        lambda held, v: [(name, v["mail"] if name == v["name"] else mail) for name, mail in held],
        sets(
            "name mail",
            ("Dev Marsh", "studio@example.net"),
            ("Cleo Silva", "bakery@example.net"),
            ("Ana Ito", "school@example.net"),
            ("Ben Roy", "farm@example.net"),
        ),
        impossible={"name": "Ana Roy", "mail": "shop@example.net"},
    ),
    Job(
        "file_message",
        "/",
        file_away,
        messages,
        lambda held, v: [(subject, v["folder"] if subject == v["subject"] else folder) for subject, folder in held],
        sets(
            "subject folder",
            ("Water meter", "Bills paid"),
            ("Sunday lunch", "Family"),
            ("Gas bill", "Bills"),
            ("Ferry booking", "Travel"),
        ),
        impossible={"subject": "Gas bill", "folder": "Bills paid"},
    ),
]
