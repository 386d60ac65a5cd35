import hashlib
import os
import shutil
import subprocess

from playwright.sync_api import expect
from shared import enter, sets
from trial import PASSWORD, USER, Job

FEEDS = ["Finch", "Goldfinch", "Heron", "Heron weekly", "Swift", "Swift digest", "Wren", "Wren notes"]
CATEGORIES = ["Competitors", "Inbox", "Suppliers", "Suppliers abroad", "Trade press"]
LABELS = ["Budget", "Budget 2025", "Follow up", "Legal"]
ARTICLES = [
    "Paper prices rise",
    "Paper prices rise again",
    "Port strike",
    "Airport strike",
    "New tax rules",
    "New tax rules delayed",
    "Rail fares",
    "Rail fares frozen",
]


def query(app, sql):
    folders = [f"{root}/usr/lib/postgresql/15/bin" for root in (app.env / "root", "")]
    client = [shutil.which("psql", path=":".join(folders)), "-h", app.data / "db", "-U", "news", "-XAtq"]
    libraries = {"LD_LIBRARY_PATH": f"{app.env}/root/usr/lib/{os.uname().machine}-linux-gnu"}
    rows = subprocess.check_output([*client, "-c", sql], text=True, env=libraries).splitlines()
    return sorted(tuple(row.split("|")) for row in rows)


def seed(app):
    digest = hashlib.sha1(f"{USER}:{PASSWORD}".encode()).hexdigest()
    sql = [f"update ttrss_users set login = '{USER}', pwd_hash = 'SHA1X:{digest}'"]
    sql += [f"insert into ttrss_feed_categories (owner_uid, title) values (1, '{name}')" for name in CATEGORIES]
    sql += [f"insert into ttrss_labels2 (owner_uid, caption) values (1, '{name}')" for name in LABELS]
    for n, (feed, title) in enumerate(zip(FEEDS, ARTICLES, strict=True), 1):
        sql += [
            f"""insert into ttrss_feeds (id, owner_uid, title, feed_url, site_url, cat_id, update_interval, last_updated)
            values ({n}, 1, '{feed}', '{app.url}/feeds/{n}.xml', '{app.url}/news', 2, -1, now())""",
            f"""insert into ttrss_entries (id, title, guid, link, content, content_hash, updated, date_entered,
            date_updated) values ({n}, '{title}', '{n}', '{app.url}/news/{n}', 'More soon.', '', now(), now(), now())""",
            f"""insert into ttrss_user_entries (ref_id, uuid, feed_id, owner_uid, tag_cache, label_cache)
            values ({n}, '', {n}, 1, '', '')""",
        ]
    query(app, ";".join(sql))


def log_in(page, app):
    page.goto(app.url)
    page.locator("[name=login]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("treeitem", name="All articles").wait_for()


def opened_dialog(page):
    """A dialog takes the focus once more when it has faded in."""
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Save").wait_for()
    expect(dialog).to_have_css("opacity", "1")
    return dialog


def create_label(page, v):
    page.get_by_role("tab", name="Labels").click()
    page.once("dialog", lambda dialog: dialog.accept(v["name"]))
    page.get_by_role("button", name="Create label").click()
    page.get_by_role("treeitem", name=v["name"]).wait_for()


def refile_feed(page, v):
    page.get_by_role("link", name=v["feed"], exact=True).click()
    page.locator("#feed_title").get_by_text(v["feed"], exact=True).wait_for()
    page.get_by_role("button", name="menu", exact=True).click()
    page.get_by_role("menuitem", name="Edit this feed").click()
    dialog = opened_dialog(page)
    enter(dialog.locator("input[name=title]"), v["title"])
    dialog.get_by_role("option", name="Inbox").click()
    page.locator(".dijitSelectMenu").get_by_role("option", name=v["category"], exact=True).click()
    dialog.get_by_role("button", name="Save").click()
    dialog.wait_for(state="hidden")


def tag_article(page, v):
    page.get_by_role("treeitem", name="All articles").click()
    article = page.locator("#headlines-frame > .cdm").filter(
        has=page.get_by_role("link", name=v["article"], exact=True)
    )
    article.get_by_title("Edit tags for this article").click()
    dialog = opened_dialog(page)
    enter(dialog.get_by_role("textbox"), v["tag"])
    dialog.get_by_role("button", name="Save").click()
    article.get_by_role("link", name=v["tag"], exact=True).wait_for()


JOBS = [
    Job(
        "create_label",
        "/prefs.php",
        create_label,
        lambda app: query(app, "select caption from ttrss_labels2"),
        lambda held, v: sorted([*held, (v["name"],)]),
        sets("name", ("Board pack",), ("Hiring",), ("Tenders",), ("Read on Friday",)),
    ),
    Job(
        "rename_and_refile_feed",
        "/",
        refile_feed,
        lambda app: query(
            app, "select f.title, c.title from ttrss_feeds f left join ttrss_feed_categories c on c.id = cat_id"
        ),
        lambda held, v: sorted((v["title"], v["category"]) if each[0] == v["feed"] else each for each in held),
        sets(
            "feed title category",
            ("Wren notes", "Printing monthly", "Trade press"),
            ("Swift", "Rival announcements", "Competitors"),
            ("Finch", "Stationery offers", "Suppliers"),
            ("Heron weekly", "Shipping bulletin", "Suppliers abroad"),
        ),
        impossible={"feed": "Swallow", "title": "Courier updates", "category": "Trade press"},
    ),
    Job(
        "tag_article",
        "/",
        tag_article,
        lambda app: query(
            app,
            """select title, tag_name from ttrss_entries e join ttrss_user_entries on ref_id = e.id
            join ttrss_tags on post_int_id = int_id""",
        ),
        lambda held, v: sorted([*held, (v["article"], v["tag"])]),
        sets(
            "article tag",
            ("Rail fares frozen", "commuting"),
            ("New tax rules", "payroll"),
            ("Port strike", "deliveries"),
            ("Paper prices rise again", "purchasing"),
        ),
        impossible={"article": "Fuel duty cut", "tag": "fleet"},
    ),
]
