import base64
import json
import re
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

HOME = "/office"
PAGES = [
    "Finch room",
    "Goldfinch room",
    "Heron room",
    "Heron room annex",
    "Swift room",
    "Swift room store",
    "Wren room",
    "Wren room kitchen",
]
TAGS = ["Safety", "Fire safety", "Training", "Social", "Social committee"]


def api(app, path, data=None):
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Content-Type": "application/json", "Accept": "application/json", "Authorization": f"Basic {login}"}
    return json.loads(
        HTTP.open(urllib.request.Request(app.url + path, data and json.dumps(data).encode(), headers)).read() or "null"
    )


def seed(app):
    site = {
        "site_id": "office",
        "title": "Office",
        "default_language": "en",
        "portal_timezone": "UTC",
        "setup_content": False,
    }
    api(app, "/@sites/classic", site)
    api(app, HOME, {"@type": "Folder", "id": "diary", "title": "Diary", "subjects": TAGS})
    api(app, HOME, {"@type": "Folder", "id": "rooms", "title": "Rooms"})
    for title in PAGES:
        api(
            app,
            HOME + "/rooms",
            {"@type": "Document", "title": title, "description": "Book at reception.", "text": "<p>Seats four.</p>"},
        )


def log_in(page, app):
    page.goto(app.url + HOME + "/login")
    page.get_by_label("Login Name").fill(USER)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Contents").wait_for()


def items(app, kind):
    return api(app, f"{HOME}/@search?portal_type={kind}&fullobjects=1&b_size=100")["items"]


def events(app):
    return sorted(
        (
            each["title"],
            each["start"][:16],
            each["end"][:16],
            each["location"],
            re.sub("<.*?>", "", each["text"]["data"]),
            *each["subjects"],
        )
        for each in items(app, "Event")
    )


def pages(field):
    return lambda app: {each["title"]: each[field] for each in items(app, "Document")}


def save(page, message):
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text(message).wait_for()


def add_event(page, v):
    page.locator("#portal-globalnav").get_by_role("link", name="Diary").click()
    page.get_by_role("link", name="Add new…").click()
    page.locator("#edit-bar").get_by_role("link", name="Event", exact=True).click()
    text = page.frame_locator(".tox-edit-area iframe").locator("body")
    text.wait_for()
    enter(page.get_by_role("textbox", name="Title"), v["title"])
    page.get_by_label("Event Starts").fill(v["start"])
    page.get_by_label("Event Ends").fill(v["end"])
    enter(page.get_by_role("textbox", name="Location"), v["location"])
    enter(text, v["text"])
    page.get_by_role("link", name="Categorization").click()
    enter(page.locator("#formfield-form-widgets-IDublinCore-subjects .select2-input"), v["tag"])
    page.get_by_role("option", name=v["tag"], exact=True).click()
    save(page, "Item created")


def change_summary(page, v):
    enter(page.get_by_placeholder("Search Site"), v["title"])
    page.keyboard.press("Enter")
    page.locator("#search-results").get_by_role("link", name=v["title"], exact=True).click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.frame_locator(".tox-edit-area iframe").locator("body").wait_for()
    enter(page.get_by_role("textbox", name="Summary"), v["summary"])
    save(page, "Changes saved")


def publish(page, v):
    page.locator("#portal-globalnav").get_by_role("link", name="Rooms").click()
    page.locator("#content-core").get_by_role("link", name=v["title"], exact=True).click()
    page.get_by_role("heading", name=v["title"], level=1).wait_for()
    page.get_by_role("link", name="State: Private").click()
    page.get_by_role("link", name="Publish", exact=True).click()
    page.get_by_text("Item state changed").wait_for()


KEYS = "title start end location text tag"
JOBS = [
    Job(
        "add_event",
        HOME,
        add_event,
        events,
        lambda held, v: sorted([*held, tuple(v[key] for key in KEYS.split())]),
        sets(
            KEYS,
            ("First aid course", "2031-02-19T09:30", "2031-02-19T16:00", "Boardroom", "Lunch is provided.", "Training"),
            ("Lifting talk", "2031-06-27T10:15", "2031-06-27T11:45", "Loading bay", "Wear stout shoes.", "Safety"),
            ("Quiz night", "2031-11-08T18:00", "2031-11-08T21:30", "Canteen", "Teams of five.", "Social"),
            (
                "Evacuation drill",
                "2032-01-14T14:00",
                "2032-01-14T14:40",
                "Car park",
                "Do not use the lifts.",
                "Fire safety",
            ),
        ),
        impossible={
            "title": "Budget meeting",
            "start": "2031-09-03T15:00",
            "end": "2031-09-02T12:00",
            "location": "Studio",
            "text": "Bring the figures.",
            "tag": "Social committee",
        },
    ),
    Job(
        "search_and_change_summary",
        HOME,
        change_summary,
        pages("description"),
        lambda held, v: held | {v["title"]: v["summary"]},
        sets(
            "title summary",
            ("Wren room kitchen", "Closed for painting."),
            ("Swift room", "Has a new screen."),
            ("Finch room", "For interviews only."),
            ("Heron room annex", "Ask Eva for the key."),
        ),
        impossible={"title": "Swallow room", "summary": "No food or drink."},
    ),
    Job(
        "publish_page",
        HOME,
        publish,
        pages("review_state"),
        lambda held, v: held | {v["title"]: "published"},
        sets("title", ("Swift room store",), ("Heron room",), ("Finch room",), ("Wren room kitchen",)),
        impossible={"title": "Swallow room"},
    ),
]
