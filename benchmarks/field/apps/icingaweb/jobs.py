import configparser
import os
import shutil
import subprocess
from datetime import UTC, datetime

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/img/favicon.png"
USERS = ["finch", "goldfinch", "heron", "heron2", "swift", "swifte", "wren", "wrenn"]
GROUPS = ["Accounts", "Night shift", "Sales", "Sales abroad", "Support"]


def query(app, sql):
    folders = [f"{root}/usr/lib/postgresql/15/bin" for root in (app.env / "root", "")]
    client = [shutil.which("psql", path=":".join(folders)), "-h", app.data / "db", "-U", "icinga", "-XAtq"]
    libraries = {"LD_LIBRARY_PATH": f"{app.env}/root/usr/lib/{os.uname().machine}-linux-gnu"}
    rows = subprocess.check_output([*client, "-c", sql], text=True, env=libraries).splitlines()
    return sorted(tuple(row.split("|")) for row in rows)


def seed(app):
    sql = [f"insert into icingaweb_user values ('{name}', 1, '', now())" for name in USERS]
    sql += [f"insert into icingaweb_group (name, ctime) values ('{name}', now())" for name in GROUPS]
    columns = "icingaweb_user_preference (username, section, name, value)"
    sql += [f"insert into {columns} values ('{USER}', 'icingaweb', 'timezone', 'UTC')"]
    query(app, ";".join(sql))


def log_in(page, app):
    page.goto(app.url + "/authentication/login")
    page.get_by_placeholder("Username").fill(USER)
    page.get_by_placeholder("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Dashboard").first.wait_for()


def announcements(app):
    (held := configparser.ConfigParser(interpolation=None)).read(app.data / "etc/announcements.ini")

    def day(text):
        return datetime.fromtimestamp(int(text.strip('"')), UTC).isoformat()[:16]

    return sorted((held[n]["message"].strip('"'), day(held[n]["start"]), day(held[n]["end"])) for n in held.sections())


def announce(page, v):
    page.get_by_role("link", name="Create a new announcement").click()
    enter(page.get_by_role("textbox", name="Message"), v["message"])
    for key in ["start", "end"]:
        page.get_by_role("textbox", name=key).fill(v[key])
    page.get_by_role("button", name="Create", exact=True).click()
    page.get_by_text("Announcement created").wait_for()


def add_member(page, v):
    page.get_by_role("link", name="List groups of user group backends").click()
    page.locator("#col1").get_by_text(v["group"], exact=True).click()
    page.get_by_role("link", name="Add New Member").click()
    page.get_by_role("listbox", name="Backend Users").select_option(label=v["user"])
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_text("added successfully").wait_for()


def remove_user(page, v):
    enter(page.locator("#col1").get_by_placeholder("Search..."), v["user"])
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{v['user']}*")
    page.get_by_role("link", name=f"Remove user {v['user']}", exact=True).click()
    page.get_by_role("button", name="Yes").click()
    page.get_by_text("has been removed").wait_for()


MEMBERS = "select name, username from icingaweb_group_membership join icingaweb_group on id = group_id"
JOBS = [
    Job(
        "create_announcement",
        "/announcements",
        announce,
        announcements,
        lambda held, v: sorted([*held, (v["message"], v["start"], v["end"])]),
        sets(
            "message start end",
            ("The lift is being serviced", "2041-02-19T08:00", "2041-02-20T17:00"),
            ("Phones move to the new exchange", "2041-06-27T09:30", "2041-06-28T12:00"),
            ("Fire drill in the east wing", "2041-11-08T10:15", "2041-11-09T11:45"),
            ("The car park is closed", "2042-01-14T06:00", "2042-01-17T20:30"),
        ),
    ),
    Job(
        "add_group_member",
        "/user/list",
        add_member,
        lambda app: query(app, MEMBERS),
        lambda held, v: sorted([*held, (v["group"], v["user"])]),
        sets(
            "group user", ("Accounts", "wren"), ("Support", "goldfinch"), ("Sales", "heron"), ("Sales abroad", "swifte")
        ),
        impossible={"group": "Night shift", "user": "swallow"},
    ),
    Job(
        "search_and_remove_user",
        "/user/list",
        remove_user,
        lambda app: query(app, "select name from icingaweb_user"),
        lambda held, v: [each for each in held if each != (v["user"],)],
        sets("user", ("wrenn",), ("swift",), ("finch",), ("heron2",)),
        impossible={"user": "swallow"},
    ),
]
