import json
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

HOSTS = "/zabbix.php?action=host.list&filter_rst=1"
GROUPS = ["Printers", "Printers annex", "Tills", "Tills spare"]
NAMES = ["heron", "heron-2", "finch", "goldfinch", "swift", "swift-spare", "wren", "wren-mini"]


def token(app):
    return (app.data / "token").read_text() if (app.data / "token").exists() else None


def api(app, method, params):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params, "auth": token(app)}
    request = urllib.request.Request(
        f"{app.url}/api_jsonrpc.php", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    answer = json.load(HTTP.open(request))
    assert "result" in answer, answer
    return answer["result"]


def seed(app):
    (app.data / "token").write_text(api(app, "user.login", {"username": "Admin", "password": "zabbix"}))
    api(app, "authentication.update", {"passwd_check_rules": 0})
    api(
        app,
        "user.create",
        {"username": USER, "passwd": PASSWORD, "roleid": 3, "autologout": "0", "usrgrps": [{"usrgrpid": 7}]},
    )
    groups = api(app, "hostgroup.create", [{"name": name} for name in GROUPS])["groupids"]
    api(app, "host.create", [{"host": name, "groups": [{"groupid": groups[n % 4]}]} for n, name in enumerate(NAMES)])


def log_in(page, app):
    page.goto(app.url)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("heading", name="Global view").wait_for()


def hosts(app):
    found = api(app, "host.get", {"selectGroups": ["name"], "selectTags": ["tag", "value"]})
    return sorted(
        (
            each["host"],
            [group["name"] for group in each["groups"]],
            each["description"],
            each["status"],
            {tag["tag"]: tag["value"] for tag in each["tags"]},
        )
        for each in found
    )


def create(page, v):
    page.get_by_role("button", name="Create host").click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_role("textbox", name="Host name"), v["name"])
    enter(dialog.get_by_role("textbox", name="Groups."), v["group"])
    page.locator(f'.multiselect-suggest li[data-label="{v["group"]}"]').first.click()
    enter(dialog.get_by_label("Description").first, v["description"])
    dialog.get_by_role("tab", name="Tags").click()
    add_tag(dialog, v)
    dialog.locator(".overlay-dialogue-footer").get_by_role("button", name="Add").click()
    page.get_by_text("Host added").wait_for()


def add_tag(dialog, v):
    enter(dialog.get_by_role("textbox", name="tag", exact=True), v["tag"])
    enter(dialog.get_by_role("textbox", name="value", exact=True), v["value"])


def describe(page, v):
    enter(page.get_by_role("textbox", name="Name", exact=True), v["name"])
    with page.expect_navigation():
        page.get_by_role("button", name="Apply").click()
    page.get_by_role("link", name=v["name"], exact=True).click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_label("Description").first, v["description"])
    dialog.get_by_role("button", name="Update").click()
    page.get_by_text("Host updated").wait_for()


def disable(page, v):
    page.get_by_role("row").filter(has=page.get_by_role("link", name=v["name"], exact=True)).get_by_role(
        "checkbox"
    ).click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disable", exact=True).click()
    page.get_by_text("Host disabled").wait_for()


KEYS = "name group description tag value"
JOBS = [
    Job(
        "create_host",
        HOSTS,
        create,
        hosts,
        lambda held, v: sorted([*held, (v["name"], [v["group"]], v["description"], "0", {v["tag"]: v["value"]})]),
        sets(
            KEYS,
            ("osprey", "Tills spare", "Kept under the counter", "floor", "Ground"),
            ("magpie", "Printers", "Colour, prints both sides", "room", "Studio"),
            ("plover", "Tills", "Next to the side door", "shop", "Leeds"),
            ("curlew", "Printers annex", "For parcel labels", "supplier", "Northgate"),
        ),
        impossible=sets(KEYS, ("goldfinch", "Tills", "Bought second hand", "lease", "Ended"))[0],
    ),
    Job(
        "search_and_describe_host",
        HOSTS,
        describe,
        hosts,
        lambda held, v: [(*each[:2], v["description"], *each[3:]) if each[0] == v["name"] else each for each in held],
        sets(
            "name description",
            ("wren-mini", "On loan to the depot"),
            ("swift", "New fan fitted in May"),
            ("finch", "Moved to reception"),
            ("heron-2", "Warranty ends in June"),
        ),
        impossible={"name": "swallow", "description": "Waiting for a part"},
    ),
    Job(
        "disable_host",
        HOSTS,
        disable,
        hosts,
        lambda held, v: [(*each[:3], "1", each[4]) if each[0] == v["name"] else each for each in held],
        sets("name", ("swift-spare",), ("heron",), ("wren",), ("goldfinch",)),
        impossible={"name": "heron-3"},
    ),
]
