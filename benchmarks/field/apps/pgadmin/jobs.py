import json
import re
import sqlite3
import subprocess

from shared import sets
from trial import Job

READY = "/misc/ping"
HOME = "/browser/"


def sql(app, text):
    psql = [app.env / "postgres/bin/psql", "-XAtq", "-h", app.data / "db", "-U", "iris", "postgres", "-c", text]
    return subprocess.run(psql, check=True, capture_output=True, text=True).stdout


def seed(app):
    with sqlite3.connect(app.data / "pgadmin/pgadmin4.db") as db:  # Every visit begins with the tree closed.
        db.execute(
            "insert into user_preferences (pid, uid, value) select id, 1, '-1' "
            "from preferences where name = 'browser_tree_state_save_interval'"
        )
    for role in [
        "auditor",
        "auditor_external",
        "buyer",
        "buyer_junior",
        "clerk",
        "clerk_night",
        "courier",
        "courier_bike",
        "guest",
        "guest_wifi",
        "intern",
        "intern_summer",
    ]:
        sql(app, f"create role {role} login")
    sql(app, "create database stock owner courier")


def log_in(page, app):
    page.goto(app.url + HOME)
    open_server(page)


def roles(app):
    fields = "json_build_array(rolconnlimit, shobj_description(oid, 'pg_authid'))"
    return json.loads(sql(app, f"select json_object_agg(rolname, {fields}) from pg_roles where rolname !~ '^pg_'"))


def databases(app):
    fields = "json_build_array(datdba::regrole, shobj_description(oid, 'pg_database'))"
    return json.loads(sql(app, f"select json_object_agg(datname, {fields}) from pg_database"))


def node(page, name):
    return page.locator(".file-name").get_by_text(name, exact=True)


def open_server(page):
    """The only server of a group opens with it."""
    node(page, "Servers").dblclick()
    node(page, "Databases").wait_for()


def opened(page):
    """The form, once it has put the cursor in its first field."""
    page.locator(".dock-fbox input:focus").wait_for()
    return page.locator(".dock-fbox")


def enter(page, field, text):
    field.click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator(".dock-fbox .dock-panel").wait_for(state="detached")


def create(page, v):
    open_server(page)
    node(page, "Databases").click(button="right")
    page.get_by_role("menuitem", name="Create").hover()
    page.get_by_role("menuitem", name="Database...").click()
    form = opened(page)
    enter(page, form.get_by_role("textbox", name="Database", exact=True), v["name"])
    form.get_by_role("combobox").first.click()
    page.keyboard.type(v["owner"])
    page.get_by_role("option", name=v["owner"], exact=True).click()
    enter(page, form.get_by_role("textbox", name="Comment"), v["comment"])
    save(page)


def limit(page, v):
    open_server(page)
    node(page, "Login/Group Roles").dblclick()
    node(page, v["role"]).click(button="right")
    page.get_by_role("menuitem", name="Properties").click()
    form = opened(page)
    enter(page, form.get_by_role("textbox", name="Comments"), v["comment"])
    form.get_by_role("tab", name="Definition").click()
    enter(page, form.get_by_label("Connection limit"), v["limit"])
    save(page)


def drop(page, v):
    open_server(page)
    node(page, "Login/Group Roles").dblclick()
    node(page, v["role"]).click(button="right")
    page.get_by_role("menuitem", name=re.compile("^Drop")).click()
    page.locator(".MuiDialog-root button", has_text="Drop").click()
    node(page, v["role"]).wait_for(state="detached")


JOBS = [
    Job(
        "create_database",
        HOME,
        create,
        databases,
        lambda held, v: held | {v["name"]: [v["owner"], v["comment"]]},
        sets(
            "name owner comment",
            ("tenders", "buyer_junior", "Offers from suppliers"),
            ("receipts", "auditor", "Scans for the yearly check"),
            ("visitors", "clerk", "The front desk's book"),
            ("shifts", "clerk_night", "Who works when"),
        ),
        impossible={"name": "stock", "owner": "buyer", "comment": "What is on the shelves"},
    ),
    Job(
        "limit_role",
        HOME,
        limit,
        roles,
        lambda held, v: held | {v["role"]: [int(v["limit"]), v["comment"]]},
        sets(
            "role comment limit",
            ("auditor_external", "Here until April", "3"),
            ("buyer", "Shared by purchasing", "12"),
            ("clerk", "Used at the counters", "25"),
            ("buyer_junior", "Reads the price lists", "7"),
        ),
        impossible={"role": "buyer_senior", "comment": "Signs the orders", "limit": "4"},
    ),
    Job(
        "delete_role",
        HOME,
        drop,
        roles,
        lambda held, v: {name: role for name, role in held.items() if name != v["role"]},
        sets("role", ("courier_bike",), ("guest",), ("intern",), ("guest_wifi",)),
        impossible={"role": "courier"},  # It owns a database.
    ),
]
