import sqlite3

from trial import PASSWORD, Job

READY = "/index.php?title=Special:UserLogin"
HOME = "/index.php?title=Main_Page"


def log_in(page, app):
    page.goto(app.url + READY)
    page.get_by_label("Username").fill("Iris")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Log out").wait_for()


def pages(app):
    """Title: the text, and the summary of the last edit."""
    rows = sqlite3.connect(app.data / "wiki.sqlite").execute(
        "select page_title, cast(old_text as text), cast(comment_text as text) from page join slots on slot_revision_id = page_latest "
        "join content on content_id = slot_content_id join text on 'tt:' || old_id = cast(content_address as text) "
        "left join revision_comment_temp on revcomment_rev = page_latest left join comment on comment_id = revcomment_comment_id "
        "where page_namespace = 0"
    )
    return {title.replace("_", " "): (text, summary) for title, text, summary in rows}


def texts(app):
    return {title: text for title, (text, _) in pages(app).items()}


def search(page, title):
    page.get_by_placeholder("Search Handbook").click()
    page.keyboard.type(title)
    page.locator(".suggestions").wait_for()


def save(page, v, button):
    page.get_by_label("Summary:").click()
    page.keyboard.type(v["summary"])
    page.get_by_role("button", name=button).click()
    page.locator("body.action-view").wait_for()


def create(page, v):
    search(page, v["title"])
    page.keyboard.press("Enter")
    page.locator(".mw-search-createlink").get_by_role("link", name=v["title"]).click()
    page.locator(".wikiEditor-ui-toolbar").wait_for()
    page.locator("#wpTextbox1").click()
    page.keyboard.type(v["text"])
    save(page, v, "Save page")


def append(page, v):
    search(page, v["title"])
    page.locator(".suggestions").get_by_title(v["title"], exact=True).click()
    page.get_by_role("heading", name=v["title"], exact=True).wait_for()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.locator(".wikiEditor-ui-toolbar").wait_for()
    page.locator("#wpTextbox1").click()
    page.keyboard.press("Control+End")
    page.keyboard.type(v["line"])
    save(page, v, "Save changes")


def move(page, v):
    search(page, v["title"])
    page.keyboard.press("Enter")
    page.get_by_role("heading", name=v["title"], exact=True).wait_for()
    page.locator("#p-cactions").hover()
    page.get_by_role("link", name="Move", exact=True).click()
    page.locator("#wpNewTitleMain input[role=combobox]").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["new"])
    page.get_by_label("Reason:").click()
    page.keyboard.type(v["reason"])
    page.get_by_label("Leave a redirect behind").click()
    page.get_by_role("button", name="Move page").click()
    page.get_by_role("heading", name="Move succeeded").wait_for()


JOBS = [
    Job(
        "create_page",
        HOME,
        create,
        pages,
        lambda held, v: held | {v["title"]: (v["text"], v["summary"])},
        [
            {"title": t, "text": x, "summary": s}
            for t, x, s in [
                ("Remote work", "Two days a week.", "first draft"),
                ("Sick leave", "Call before nine.", "agreed on Monday"),
                ("Visitor badges", "Ask at the front desk.", "from the old binder"),
                ("Bicycle shed", "The code changes monthly.", "asked by facilities"),
            ]
        ],
        impossible={"title": "Canteen", "text": "Closed on Fridays.", "summary": "a second page"},
    ),
    Job(
        "search_and_append",
        HOME,
        append,
        pages,
        lambda held, v: held | {v["title"]: (f"{held[v['title']][0]}\n{v['line']}", v["summary"])},
        [
            {"title": t, "line": x, "summary": s}
            for t, x, s in [
                ("Ben Roy", "Moved to room 12.", "new room"),
                ("Cleo Silva", "Now leads purchasing.", "new role"),
                ("Ana Ito", "On leave until May.", "absence"),
                ("Travel policy", "Trains come before planes.", "board decision"),
            ]
        ],
        impossible={"title": "Zoe Ito", "line": "Joined in June.", "summary": "newcomer"},
    ),
    Job(
        "rename_page",
        HOME,
        move,
        texts,
        lambda held, v: {v["new"] if title == v["title"] else title: text for title, text in held.items()},
        [
            {"title": t, "new": n, "reason": r}
            for t, n, r in [
                ("Telex rules", "Old messaging", "outdated"),
                ("Onboarding", "First week", "plainer"),
                ("Parking", "Car park", "house style"),
                ("Fire drill", "Evacuation", "wider scope"),
            ]
        ],
        impossible={"title": "Fax numbers", "new": "Expense claims", "reason": "taken already"},
    ),
]
