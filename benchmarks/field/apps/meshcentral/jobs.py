import json
import re
import subprocess

from shared import sets
from trial import PASSWORD, USER, Job

KINDS = {1: "Intel® AMT only, no agent", 2: "Manage using a software agent"}


def control(app, *words):
    """The server's own command-line client."""
    client = ["node", app.env / "node_modules/meshcentral/meshctrl.js", *words, "--url", app.url.replace("http", "ws")]
    return subprocess.run(
        [*client, "--loginuser", USER, "--loginpass", PASSWORD], check=True, capture_output=True, text=True, timeout=60
    ).stdout


def log_in(page, app):
    page.goto(app.url)
    page.locator("#username").fill(USER)
    page.locator("#password").fill(PASSWORD)
    page.locator("#loginButton").click()
    page.locator("#LeftMenuMyUsers").wait_for()


def seed(app):
    for name in ["anna", "annabel", "carl", "carla", "dan", "daniel", "mia", "miah"]:
        control(app, "adduser", "--user", name, "--pass", PASSWORD, "--email", f"{name}@example.com")
    for name in ["Accounts", "Accounts payable", "Helpdesk", "Helpdesk nights", "Sales"]:
        control(app, "addusergroup", "--name", name)


def device_groups(app):
    return sorted(
        (g["name"], KINDS[g["mtype"]], g["desc"]) for g in json.loads(control(app, "listdevicegroups", "--json"))
    )


def users(app):
    return {user["name"]: user.get("realname") for user in json.loads(control(app, "listusers", "--json"))}


def members(app):
    groups = json.loads(control(app, "listusergroups", "--json")).values()
    return sorted((group["name"], user["name"]) for group in groups for user in group["links"].values())


def confirm(page):
    page.locator("#dialog").get_by_role("button", name="OK").click()
    page.locator("#dialog").wait_for(state="hidden")


def create(page, v):
    page.locator("#LeftMenuMyAccount").click()
    page.get_by_role("link", name="New", exact=True).click()
    page.locator("#dp2meshname").click()
    page.keyboard.type(v["name"])
    page.locator("#dp2meshtype").select_option(label=v["kind"])
    page.locator("#dp2meshdesc").click()
    page.keyboard.type(v["description"])
    confirm(page)
    page.locator("#p2meshes").get_by_text(v["name"], exact=True).wait_for()


def open_user(page, name):
    """The click is on the name, as the rest of the line is a link that writes mail."""
    page.locator("#p3users").get_by_text(re.compile(f"^{name},")).click(position={"x": 8, "y": 8})


def name_user(page, v):
    page.locator("#LeftMenuMyUsers").click()
    page.get_by_role("searchbox", name="Filter").click()
    page.keyboard.type(v["user"])
    open_user(page, v["user"])
    page.locator("#p30html [onclick*=RealName]").last.click()
    page.locator("#dialog").get_by_role("textbox").click()
    page.keyboard.type(v["real_name"])
    confirm(page)
    page.locator("#p30html").get_by_text(v["real_name"]).wait_for()


def join(page, v):
    page.locator("#LeftMenuMyUsers").click()
    open_user(page, v["user"])
    page.get_by_role("link", name="Add User Group").click()
    page.locator("#dialog").get_by_role("combobox").select_option(label=v["group"])
    confirm(page)
    page.locator("#p30").get_by_text(v["group"], exact=True).wait_for()


JOBS = [
    Job(
        "create_device_group",
        "/",
        create,
        device_groups,
        lambda held, v: sorted([*held, (v["name"], v["kind"], v["description"])]),
        sets(
            "name kind description",
            ("Loan laptops", KINDS[2], "Kept at reception"),
            ("Tills", KINDS[1], "On the shop floor"),
            ("Training room", KINDS[2], "Twelve desktops"),
            ("Warehouse", KINDS[1], "By the loading bay"),
        ),
    ),
    Job(
        "filter_and_name_user",
        "/",
        name_user,
        users,
        lambda held, v: held | {v["user"]: v["real_name"]},
        sets(
            "user real_name",
            ("miah", "Rashid Miah"),
            ("carl", "Carl Westin"),
            ("anna", "Anna Kowal"),
            ("daniel", "Daniel Obi"),
        ),
        impossible={"user": "ann", "real_name": "Ann Tully"},
    ),
    Job(
        "add_user_to_group",
        "/",
        join,
        members,
        lambda held, v: sorted([*held, (v["group"], v["user"])]),
        sets(
            "user group",
            ("annabel", "Helpdesk nights"),
            ("mia", "Sales"),
            ("dan", "Helpdesk"),
            ("carla", "Accounts payable"),
        ),
        impossible={"user": "carl", "group": "Marketing"},
    ),
]
