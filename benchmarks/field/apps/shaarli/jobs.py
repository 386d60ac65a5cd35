import base64
import hmac
import json
import re
import time
from urllib.request import Request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/login"
LINKS = {
    "Rye bread": "baking",
    "Rye bread rolls": "baking-tips",
    "Lentil soup": "cooking",
    "Bike repair": "cycling",
    "Bike repair videos": "cycling video",
    "Night trains": "travel",
    "Night trains map": "travel-maps",
    "Pruning pears": "garden",
    "Tax return guide": "money",
    "Knots": "sailing video",
}


def api(app, path, body=None):
    def pack(raw):
        return base64.urlsafe_b64encode(raw).rstrip(b"=")

    claim = b".".join(
        pack(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "HS512"}, {"iat": int(time.time()) - 5})
    )
    token = claim + b"." + pack(hmac.digest(b"iris-test-key", claim, "sha512"))
    headers = {"Authorization": f"Bearer {token.decode()}", "Content-Type": "application/json"}
    return json.load(HTTP.open(Request(f"{app.url}/api/v1/{path}", body and json.dumps(body).encode(), headers)))


def seed(app):
    for n, (title, tags) in enumerate(LINKS.items()):
        api(
            app,
            "links",
            {
                "url": f"https://example.org/{n}",
                "title": title,
                "description": "To read.",
                "tags": tags.split(),
                "private": False,
            },
        )


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("#login-form [name=login]").fill(USER)
    page.locator("#login-form [name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Tools").wait_for()


def links(app):
    return {
        link["title"]: {"text": link["description"], "tags": sorted(link["tags"])}
        for link in api(app, "links?limit=all")
    }


def add(page, v):
    page.get_by_role("link", name="Shaare").first.click()
    page.get_by_role("button", name="Add link", exact=True).click()
    enter(page.locator("#lf_title"), v["title"])
    enter(page.locator("#lf_description"), v["text"])
    enter(page.locator("#lf_tags"), v["tag"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator(".linklist-item").get_by_text(v["title"], exact=True).wait_for()


def edit(page, v):
    enter(page.locator("#search-linklist [name=searchterm]"), v["title"])
    page.keyboard.press("Enter")
    page.wait_for_url("**searchterm=**")
    item = page.locator(".linklist-item").filter(has=page.get_by_text(v["title"], exact=True))
    item.locator("a[title=Edit]:visible").first.click()
    enter(page.locator("#lf_description"), v["text"])
    page.get_by_role("button", name="Apply Changes").click()
    item.get_by_text(v["text"]).wait_for()


def rename_tag(page, v):
    page.get_by_role("link", name="Tools").click()
    page.get_by_role("link", name="Manage tags").click()
    enter(page.locator("[name=fromtag]"), v["old"])
    page.get_by_role("listitem").or_(page.get_by_role("option")).filter(has_text=re.compile(f"^{v['old']}$")).click()
    enter(page.locator("[name=totag]"), v["new"])
    page.get_by_role("button", name="Rename tag").click()
    page.get_by_text("The tag was renamed").wait_for()


def renamed(held, v):
    return {
        title: link | {"tags": sorted(v["new"] if tag == v["old"] else tag for tag in link["tags"])}
        for title, link in held.items()
    }


JOBS = [
    Job(
        "add_note",
        "/",
        add,
        links,
        lambda held, v: held | {v["title"]: {"text": v["text"], "tags": [v["tag"]]}},
        sets(
            "title text tag",
            ("Paint colours", "The hall is pale green.", "house"),
            ("Tyre sizes", "Both take 32 mm.", "workshop"),
            ("Books to borrow", "Start with the atlas.", "library"),
            ("Gift ideas", "A good bread knife.", "birthdays"),
        ),
    ),
    Job(
        "search_and_edit",
        "/",
        edit,
        links,
        lambda held, v: held | {v["title"]: held[v["title"]] | {"text": v["text"]}},
        sets(
            "title text",
            ("Knots", "Learn the bowline first."),
            ("Lentil soup", "Needs more lemon."),
            ("Rye bread", "Rest it overnight."),
            ("Night trains", "Book in January."),
        ),
        impossible={"title": "Bike", "text": "Buy a chain tool."},
    ),
    Job(
        "rename_tag",
        "/",
        rename_tag,
        links,
        renamed,
        sets("old new", ("money", "finance"), ("garden", "orchard"), ("baking", "oven"), ("travel", "holidays")),
        impossible={"old": "cook", "new": "kitchen"},
    ),
]
