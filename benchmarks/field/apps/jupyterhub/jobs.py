import contextlib
import json
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/hub/login"
HOME = "/hub/home"
HOURS = {"1 Hour": 1, "1 Day": 24, "1 Week": 168}


def query(app, sql):
    with contextlib.closing(sqlite3.connect(app.data / "jupyterhub.sqlite")) as db:
        return db.execute(sql).fetchall()


def log_in(page, app):
    page.goto(app.url + READY)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Admin").wait_for()


def tokens(app):
    """The tokens that were asked for. Pages get tokens of their own, which belong to a login session."""
    rows = query(
        app,
        """select note, round(24 * (julianday(expires_at) - julianday(created))), scopes
        from api_tokens where session_id is null order by id""",
    )
    return [(note, hours, json.loads(scopes)) for note, hours, scopes in rows]


def users(app):
    return sorted(query(app, "select name, admin from users"))


def members(app):
    return sorted(
        query(
            app,
            """select g.name, u.name from user_group_map m
            join groups g on g.id = m.group_id join users u on u.id = m.user_id""",
        )
    )


def request_token(page, v):
    page.get_by_role("link", name="Token", exact=True).click()
    page.wait_for_url("**/token", wait_until="networkidle")
    enter(page.get_by_role("textbox", name="Note"), v["note"])
    page.get_by_label("Token expires in").select_option(label=v["expiry"])
    enter(page.get_by_role("textbox", name="Permissions"), v["permission"])
    page.get_by_role("button", name="Request new API token").click()
    page.get_by_text("Your new API Token").wait_for()


def rename_user(page, v):
    page.get_by_role("link", name="Admin", exact=True).click()
    with page.expect_response(lambda response: f"name_filter={v['name']}" in response.url):
        enter(page.get_by_placeholder("Search Users"), v["name"])
    row = page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["name"], exact=True))
    row.get_by_role("button", name="Edit User").click()
    enter(page.get_by_placeholder("updated username"), v["new_name"])
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Manage Groups").wait_for()


def add_to_group(page, v):
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("button", name="Manage Groups").click()
    page.get_by_role("link", name=v["group"], exact=True).click()
    enter(page.get_by_placeholder("Add by username"), v["user"])
    page.get_by_role("button", name="Add user").click()
    page.get_by_text(v["user"], exact=True).wait_for()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name="Apply").click()


JOBS = [
    Job(
        "request_token",
        HOME,
        request_token,
        tokens,
        lambda held, v: [*held, (v["note"], HOURS[v["expiry"]], [v["permission"]])],
        sets(
            "note expiry permission",
            ("Staff list export", "1 Hour", "list:users"),
            ("Course roster check", "1 Week", "read:groups"),
            ("Usage figures", "1 Day", "read:metrics"),
            ("Version report", "1 Hour", "read:hub"),
        ),
        impossible={"note": "Billing summary", "expiry": "1 Day", "permission": "read:invoices"},
    ),
    Job(
        "search_and_rename_user",
        HOME,
        rename_user,
        users,
        lambda held, v: sorted((v["new_name"] if name == v["name"] else name, admin) for name, admin in held),
        sets(
            "name new_name",
            ("li.marshall", "li.chen"),
            ("omar.said", "omar.haddad"),
            ("eva.lund", "eva.novak"),
            ("jo.parker", "jo.whitfield"),
        ),
        impossible={"name": "jo.park", "new_name": "tom.reed"},  # That name is taken.
    ),
    Job(
        "add_user_to_group",
        HOME,
        add_to_group,
        members,
        lambda held, v: sorted([*held, (v["group"], v["user"])]),
        sets(
            "group user",
            ("sales", "ann.bergman"),
            ("research", "ann.berg"),
            ("finance", "tom.reed"),
            ("research-guests", "omar.saidi"),
        ),
        impossible={"group": "support", "user": "ann.burg"},
    ),
]
