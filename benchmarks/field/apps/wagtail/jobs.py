import re
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = HOME = "/admin/"


def log_in(page, app):
    page.goto(app.url + HOME)
    page.locator("#id_username").fill(USER)
    page.locator("#id_password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Pages").wait_for()


def articles(app):
    rows = sqlite3.connect(app.data / "db.sqlite3").execute(
        "select title, summary, body, live from home_article join wagtailcore_page on id = page_ptr_id"
    )
    return {
        title: {"summary": summary, "body": re.sub("<[^>]+>", "", body), "live": bool(live)}
        for title, summary, body, live in rows
    }


def explore(page):
    page.get_by_role("button", name="Pages", exact=True).click()
    page.get_by_role("dialog").get_by_role("link", name="Home", exact=True).click()
    page.locator("#listing-results").wait_for()


def publish(page):
    page.locator("footer").get_by_role("button", name="More actions").click()
    page.get_by_role("button", name="Publish", exact=True).click()
    page.locator(".messages .success").get_by_text("published").wait_for()


def create(page, v):
    explore(page)
    page.get_by_role("link", name="Add child page").first.click()
    page.locator(".public-DraftEditor-content").wait_for()
    enter(page.locator("#id_title"), v["title"])
    enter(page.locator("#id_summary"), v["summary"])
    page.locator(".public-DraftEditor-content").click()
    page.keyboard.type(v["body"], delay=30)
    # The editor hands its text to the form a moment after the last key.
    page.wait_for_function("text => document.querySelector('#id_body').value.includes(text)", arg=v["body"])
    publish(page)


def edit(page, v):
    enter(page.locator("#menu-search-q"), v["title"])
    page.keyboard.press("Enter")
    page.wait_for_url("**/search/**")
    page.get_by_role("link", name=v["title"], exact=True).click()
    page.locator(".public-DraftEditor-content").wait_for()
    enter(page.locator("#id_summary"), v["summary"])
    publish(page)


def unpublish(page, v):
    explore(page)
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=v["title"], exact=True))
    row.hover()
    row.get_by_role("button", name="More options").click()
    row.get_by_role("link", name="Unpublish").click()
    page.get_by_role("button", name="Yes, unpublish it").click()
    page.locator(".messages .success").wait_for()


JOBS = [
    Job(
        "publish_article",
        HOME,
        create,
        articles,
        lambda held, v: held | {v["title"]: {"summary": v["summary"], "body": v["body"], "live": True}},
        sets(
            "title summary body",
            ("Lost property", "What we keep.", "Items stay for a month."),
            ("Volunteering", "Lend us a hand.", "Guides are trained in spring."),
            ("Getting here", "By bus or on foot.", "The stop is by the gate."),
            ("Room hire", "For talks and parties.", "The hall seats ninety."),
        ),
    ),
    Job(
        "search_and_edit",
        HOME,
        edit,
        articles,
        lambda held, v: held | {v["title"]: held[v["title"]] | {"summary": v["summary"]}},
        sets(
            "title summary",
            ("Cafe", "Soup from noon."),
            ("Cloakroom", "Lockers take a coin."),
            ("Tickets", "Children go free."),
            ("Opening hours", "Ten to five daily."),
        ),
        impossible={"title": "Winter", "summary": "Closed in January."},
    ),
    Job(
        "unpublish",
        HOME,
        unpublish,
        articles,
        lambda held, v: held | {v["title"]: held[v["title"]] | {"live": False}},
        [{"title": title} for title in ("Book sale", "Easter trail", "Summer fair", "Night tour")],
        impossible={"title": "Summer"},
    ),
]
