import json
import urllib.parse
import urllib.request

from trial import HTTP, Job

PEOPLE = [
    "Ana Ito",
    "Ana Itonen",
    "Ben Roy",
    "Ben Royal",
    "Cleo Silva",
    "Cleo Silvan",
    "Dev Okada",
    "Dev Okadani",
    "Eva Lind",
    "Eva Lindqvist",
]


def seed(app):
    for number, name in enumerate(PEOPLE):
        body = {
            "title": name,
            "tags": ["Contact", ["Customer", "Supplier", "Partner"][number % 3]],
            "text": f"Met at stand {number + 1}.",
        }
        HTTP.open(
            urllib.request.Request(
                f"{app.url}/recipes/default/tiddlers/{urllib.parse.quote(name)}",
                json.dumps(body).encode(),
                {"X-Requested-With": "TiddlyWiki"},
                method="PUT",
            )
        )


def log_in(page, app):
    pass


def tiddlers(app):
    """Every tiddler but the drafts, which the editor stores as it goes."""
    found = json.load(HTTP.open(f"{app.url}/recipes/default/tiddlers.json?exclude=bag"))
    return {
        t["title"]: {"tags": t.get("tags", ""), "text": t.get("text", ""), "phone": t.get("phone")}
        for t in found
        if "draft.of" not in t
    }


def synced(page):
    page.locator(".tc-tiddler-edit-frame").wait_for(state="detached")
    page.locator("body:not(.tc-dirty)").wait_for()


def find_and_edit(page, title):
    page.get_by_role("searchbox").click()
    page.keyboard.type(title)
    page.locator(".tc-search-drop-down").get_by_role("link", name=title, exact=True).first.click()
    page.locator(f'[data-tiddler-title="{title}"]').get_by_role("button", name="Edit this tiddler").click()


def add_note(page, v):
    page.get_by_role("button", name="new tiddler").click()
    page.locator("input.tc-titlebar").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["title"])
    page.get_by_placeholder("tag name").click()
    page.locator(".tc-block-dropdown").get_by_text(v["tag"], exact=True).click()
    page.frame_locator(".tc-tiddler-edit-frame iframe").locator("textarea").click(position={"x": 600, "y": 20})
    page.keyboard.type(v["text"])
    page.get_by_role("button", name="Confirm changes").click()
    synced(page)


def add_phone(page, v):
    find_and_edit(page, v["title"])
    page.get_by_placeholder("field name").click()
    page.keyboard.type("phone")
    page.get_by_placeholder("field value").click()
    page.keyboard.type(v["phone"])
    page.locator(".tc-edit-field-add").get_by_role("button", name="add", exact=True).click()
    page.get_by_role("button", name="Confirm changes").click()
    synced(page)


def remove(page, v):
    find_and_edit(page, v["title"])
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this tiddler").click()
    synced(page)


JOBS = [
    Job(
        "add_note",
        "/",
        add_note,
        tiddlers,
        lambda held, v: held | {v["title"]: {"tags": v["tag"], "text": v["text"], "phone": None}},
        [
            {"title": a, "tag": b, "text": c}
            for a, b, c in [
                ("Spring fair", "Partner", "Book the stand by March."),
                ("Price review", "Supplier", "Paper is up four percent."),
                ("Renewal call", "Customer", "Wants a two-year term."),
                ("Joint webinar", "Partner", "Slides are due on Friday."),
            ]
        ],
    ),
    Job(
        "search_and_add_field",
        "/",
        add_phone,
        tiddlers,
        lambda held, v: held | {v["title"]: held[v["title"]] | {"phone": v["phone"]}},
        [
            {"title": a, "phone": b}
            for a, b in [
                ("Dev Okada", "555-0101"),
                ("Ben Roy", "555-0142"),
                ("Ana Ito", "555-0177"),
                ("Cleo Silvan", "555-0190"),
            ]
        ],
        impossible={"title": "Eva Lin", "phone": "555-0163"},
    ),
    Job(
        "search_and_delete",
        "/",
        remove,
        tiddlers,
        lambda held, v: {k: t for k, t in held.items() if k != v["title"]},
        [{"title": a} for a in ("Dev Okadani", "Cleo Silva", "Eva Lind", "Ben Royal")],
        impossible={"title": "Eva Lind"},
    ),
]
