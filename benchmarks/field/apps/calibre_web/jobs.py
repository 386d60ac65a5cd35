import re
import sqlite3

from shared import sets
from trial import PASSWORD, USER, Job

READY = "/login"
LANGUAGES = {"en": "English", "de": "Deutsch", "it": "Italiano", "fi": "Suomi", "nl": "Nederlands"}


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("#username").fill(USER)
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.locator("#logout").wait_for()


def users(app):
    rows = sqlite3.connect(app.data / "app.db").execute("select name, email, locale from user")
    return {name: (email, LANGUAGES[locale]) for name, email, locale in rows}


def books(app):
    """Title: the publisher and the description, without its markup."""
    rows = sqlite3.connect(app.data / "library/metadata.db").execute(
        "select title, p.name, coalesce(c.text, '') from books b left join books_publishers_link l on l.book = b.id "
        "left join publishers p on p.id = l.publisher left join comments c on c.book = b.id"
    )
    return {title: (publisher, re.sub("<.*?>", "", text).strip()) for title, publisher, text in rows}


def shelved(app):
    db = sqlite3.connect(app.data / "app.db")
    db.execute("attach ? as library", [str(app.data / "library/metadata.db")])
    return sorted(
        db.execute(
            "select title, s.name from book_shelf_link l join shelf s on s.id = l.shelf "
            "join library.books b on b.id = book_id"
        )
    )


def add_user(page, v):
    page.locator("#top_admin").click()
    page.get_by_role("link", name="Add New User").click()
    for field in ["name", "email", "password"]:
        page.locator(f"#{field}").click()
        page.keyboard.type(v[field])
    page.get_by_label("Language", exact=True).select_option(label=v["language"])
    page.locator("#user_submit").click()
    page.locator("#flash_success").wait_for()


def open_book(page, title):
    page.locator(".meta").get_by_role("link", name=title, exact=True).first.click()
    return page.locator("#bookDetailsModal")


def describe(page, v):
    page.get_by_placeholder("Search Library").click()
    page.keyboard.type(v["title"])
    with page.expect_navigation():
        page.keyboard.press("Enter")
    open_book(page, v["title"]).get_by_role("button", name="Edit Metadata").click()
    text = page.frame_locator("iframe.tox-edit-area__iframe").locator("body#tinymce[contenteditable=true]")
    text.wait_for()
    page.locator("#publisher").click()
    page.keyboard.type(v["publisher"])
    text.click()
    page.keyboard.type(v["description"])
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()


def shelve(page, v):
    book = open_book(page, v["title"])
    book.get_by_role("button", name="Add to shelf").click()
    book.locator("#add-to-shelves").get_by_text(v["shelf"], exact=True).click()
    book.locator("#remove-from-shelves").get_by_text(v["shelf"]).wait_for()


JOBS = [
    Job(
        "add_user",
        "/",
        add_user,
        users,
        lambda held, v: held | {v["name"]: (v["email"], v["language"])},
        sets(
            "name email password language",
            ("Lotte", "l.brandt@example.org", "Made-up-41a", "Deutsch"),
            ("Marco", "m.riva@example.org", "Made-up-52b", "Italiano"),
            ("Aino", "a.salo@example.org", "Made-up-63c", "Suomi"),
            ("Femke", "f.visser@example.org", "Made-up-74d", "Nederlands"),
        ),
        impossible={"name": "Marco", "email": "m.conti@example.org", "password": "Made-up-85e", "language": "Deutsch"},
    ),
    Job(
        "search_and_describe",
        "/",
        describe,
        books,
        lambda held, v: held | {v["title"]: (v["publisher"], v["description"])},
        sets(
            "title publisher description",
            ("Office Plants", "Fernhill", "What survives a dark corridor."),
            ("Hiring Well", "Anchor House", "From the advert to the first day."),
            ("Plain Bookkeeping", "Tally Press", "Double entry for beginners."),
            ("Better Meetings Online", "Northgate", "Shorter calls with fewer people."),
        ),
        impossible={"title": "Better Minutes", "publisher": "Northgate", "description": "Notes that people read."},
    ),
    Job(
        "add_to_shelf",
        "/",
        shelve,
        shelved,
        lambda held, v: sorted([*held, (v["title"], v["shelf"])]),
        sets(
            "title shelf",
            ("Clear Letters", "New staff abroad"),
            ("Fair Contracts", "Book club"),
            ("Better Meetings", "New staff"),
            ("Office Plants in Winter", "Reception"),
        ),
        impossible={"title": "Hiring Well", "shelf": "Managers"},
    ),
]
