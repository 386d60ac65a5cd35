import os
import re
import subprocess

from trial import PASSWORD, USER, Job

READY = "/wp-login.php"


def log_in(page, app):
    page.goto(app.url + READY + "?redirect_to=/wp-admin/edit.php")
    page.wait_for_timeout(500)  # The page moves the focus once it has loaded.
    page.locator("#user_login").fill(USER)
    page.locator("#user_pass").fill(PASSWORD)
    page.get_by_role("button", name="Log In").click()
    page.locator("#wpadminbar").wait_for()


def query(app, sql):
    root = app.env / "root/usr"
    out = subprocess.check_output(
        [root / "bin/mariadb", "--no-defaults", "-S", app.data / "db.sock", "-NB", "wp", "-e", sql],
        text=True,
        env={"LD_LIBRARY_PATH": f"{root}/lib/{os.uname().machine}-linux-gnu"},
    )
    return [line.split("\t") for line in out.splitlines()]


def posts(app):
    terms = (
        "(select coalesce(group_concat(name order by name), '') from wp_term_relationships join wp_term_taxonomy using (term_taxonomy_id) "
        "join wp_terms using (term_id) where object_id = ID and taxonomy = '{}')"
    ).format
    rows = query(
        app,
        f"select post_title, post_status, post_content, {terms('category')}, {terms('post_tag')} from wp_posts "
        "where post_type = 'post' and post_status != 'auto-draft'",
    )
    return sorted(
        (title, status, re.sub(r"<.*?>|\\n", "", text), category, tags) for title, status, text, category, tags in rows
    )


def roles(app):
    rows = query(
        app,
        "select user_login, meta_value from wp_users join wp_usermeta on user_id = ID and meta_key = 'wp_capabilities'",
    )
    return {login: re.findall(r'"(\w+)"', value) for login, value in rows}


def publish(page, v):
    page.locator(".page-title-action").click()
    page.get_by_role("textbox", name="Add title").click()
    page.keyboard.type(v["title"])
    page.get_by_role("button", name="Add default block").click()
    page.keyboard.type(v["text"])
    page.get_by_role("button", name="Publish", exact=True).click()
    page.locator(".editor-post-publish-panel").get_by_role("button", name="Publish", exact=True).click()
    page.get_by_text("is now live").wait_for()


def quick_edit(page, v):
    page.get_by_role("searchbox").click()
    page.keyboard.type(v["title"])
    page.get_by_role("button", name="Search Posts").click()
    page.get_by_text("Search results for").wait_for()
    page.get_by_role("link", name=f"“{v['title']}” (Edit)").hover()
    page.get_by_role("button", name=f"Quick edit “{v['title']}” inline").click()
    editor = page.locator("#the-list .inline-editor")
    editor.get_by_label(v["category"], exact=True).click()
    editor.locator("textarea.tax_input_post_tag").click()
    page.keyboard.type(v["tag"])
    editor.get_by_role("button", name="Update").click()
    page.locator("#the-list .column-tags").get_by_role("link", name=v["tag"]).wait_for()


def change_role(page, v):
    page.get_by_role("searchbox").click()
    page.keyboard.type(v["login"])
    page.keyboard.press("Enter")
    page.get_by_text("Search results for").wait_for()
    page.get_by_role("checkbox", name=f"Select {v['login']}", exact=True).click()
    page.locator("#new_role").select_option(label=v["role"])
    page.locator("#changeit").click()
    page.get_by_text("Changed roles.").wait_for()


JOBS = [
    Job(
        "publish_post",
        "/wp-admin/edit.php",
        publish,
        posts,
        lambda held, v: sorted([*held, (v["title"], "publish", v["text"], "Uncategorized", "")]),
        [
            {"title": t, "text": x}
            for t, x in [
                ("Closed on Monday", "We are taking stock."),
                ("Spring sale", "Ten per cent off all desks."),
                ("Delivery times", "Orders now ship in two days."),
                ("Open day", "Come and see the workshop."),
            ]
        ],
    ),
    Job(
        "search_and_quick_edit",
        "/wp-admin/edit.php",
        quick_edit,
        posts,
        lambda held, v: [
            (*post[:3], f"{v['category']},Uncategorized", v["tag"]) if post[0] == v["title"] else post for post in held
        ],
        [
            {"title": t, "category": c, "tag": g}
            for t, c, g in [
                ("Price list", "Press", "money"),
                ("Summer party", "Events", "staff"),
                ("Welcome Ana Ito", "Jobs", "people"),
                ("Opening hours", "News", "shop"),
            ]
        ],
        impossible={"title": "Winter party", "category": "Events", "tag": "snow"},
    ),
    Job(
        "change_role",
        "/wp-admin/users.php",
        change_role,
        roles,
        lambda held, v: held | {v["login"]: [v["role"].lower()]},
        [
            {"login": n, "role": r}
            for n, r in [
                ("ana.roy", "Author"),
                ("ben.silva", "Editor"),
                ("ana.ito", "Contributor"),
                ("ben.roy", "Author"),
            ]
        ],
        impossible={"login": "zoe.ito", "role": "Editor"},
    ),
]
