import datetime
import json
import time
import urllib.request

from shared import enter, sets
from trial import HTTP, Job

READY = "/v1/status/leader"
HOME = "/ui/jobs"
SECRET = "11111111-2222-4333-8444-555555555555"  # Only for a test instance.
MINUTES = {"10 minutes": 10, "8 hours": 480, "24 hours": 1440}
SYSTEMS = ["billing", "billing-test", "intranet", "intranet-old", "payroll", "payroll-reports", "shop", "shop-test"]
POLICIES = ["auditors", "auditors-external", "finance", "finance-read", "support"]
TOKENS = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]


def api(app, path, data=None):
    body = data and json.dumps(data).encode()
    headers = {} if "bootstrap" in path else {"X-Nomad-Token": SECRET}
    request = urllib.request.Request(f"{app.url}/v1/{path}", body, headers, method="PUT" if data else "GET")
    return json.loads(HTTP.open(request).read() or "null")


def seed(app):
    api(app, "acl/bootstrap", {"BootstrapSecret": SECRET})
    for name in POLICIES:
        api(app, f"acl/policy/{name}", {"Name": name, "Rules": 'namespace "default" { policy = "read" }'})
    for name in TOKENS:
        api(app, "acl/token", {"Name": name, "Type": "client", "Policies": ["support"]})
    for _ in range(40):  # The key that encrypts variables is made in the background.
        if any(key["State"] == "active" for key in api(app, "operator/keyring/keys")):
            break
        time.sleep(0.25)
    for name in SYSTEMS:
        api(app, f"var/{name}", {"Items": {"contact": "Front desk"}})


def log_in(page, app):
    page.goto(app.url + "/ui/settings/tokens")
    page.get_by_role("button", name="Sign Out").click()  # A visitor starts with the anonymous token.
    page.locator("#token-input").fill(SECRET)
    page.get_by_role("button", name="Sign in with secret").click()
    page.get_by_text("Bootstrap Token").first.wait_for()


def lifetime(token):
    """In minutes."""
    if not token.get("ExpirationTime"):
        return 0
    start, end = (datetime.datetime.fromisoformat(token[key][:19]) for key in ("CreateTime", "ExpirationTime"))
    return round((end - start).total_seconds() / 60)


def tokens(app):
    return sorted((each["Name"], lifetime(each), each["Policies"] or []) for each in api(app, "acl/tokens"))


def variables(app):
    return {each["Path"]: api(app, f"var/{each['Path']}")["Items"] for each in api(app, "vars")}


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def open_tokens(page):
    page.get_by_role("link", name="Administration").click()
    page.get_by_role("link", name="Tokens", exact=True).click()


def create_token(page, v):
    open_tokens(page)
    page.get_by_role("link", name="Create Token").click()
    enter(page.get_by_role("textbox", name="Token Name"), v["name"])
    page.get_by_text(v["expiry"], exact=True).click()
    row(page, v["policy"]).get_by_role("checkbox").check()
    page.get_by_role("button", name="Save Token").click()
    page.get_by_text("Token Saved").wait_for()


def change_variable(page, v):
    page.get_by_role("link", name="Variables").click()
    page.get_by_role("link", name=v["path"], exact=True).click()
    page.get_by_role("link", name="Edit").click()
    enter(page.get_by_role("textbox", name="Value").first, v["contact"])
    enter(page.get_by_role("textbox", name="Key").nth(1), v["key"])
    enter(page.get_by_role("textbox", name="Value").nth(1), v["value"])
    page.get_by_role("button", name="Save Variable").click()
    page.get_by_text("successfully saved").wait_for()


def delete_token(page, v):
    open_tokens(page)
    row(page, v["name"]).get_by_role("button", name="Delete").click()
    page.get_by_text("successfully deleted").wait_for()


JOBS = [
    Job(
        "create_token",
        HOME,
        create_token,
        tokens,
        lambda held, v: sorted([*held, (v["name"], MINUTES[v["expiry"]], [v["policy"]])]),
        sets(
            "name expiry policy",
            ("Nina Holt", "24 hours", "auditors-external"),
            ("Paul Vance", "8 hours", "finance"),
            ("Rita Osei", "24 hours", "auditors"),
            ("Sam Doyle", "10 minutes", "finance-read"),
        ),
        impossible={"name": "Una Frost", "expiry": "8 hours", "policy": "marketing"},
    ),
    Job(
        "change_variable",
        HOME,
        change_variable,
        variables,
        lambda held, v: held | {v["path"]: {"contact": v["contact"], v["key"]: v["value"]}},
        sets(
            "path contact key value",
            ("intranet-old", "Ann Berg", "retires", "Next spring"),
            ("payroll", "Tom Reed", "cutoff", "Last Friday"),
            ("billing", "Ida Moss", "currency", "Euro"),
            ("shop-test", "Ben Cole", "banner", "Not for customers"),
        ),
        impossible={"path": "payrolls", "contact": "Kay Dunn", "key": "region", "value": "North"},
    ),
    Job(
        "delete_token",
        HOME,
        delete_token,
        tokens,
        lambda held, v: [each for each in held if each[0] != v["name"]],
        sets("name", ("Li Marshall",), ("Omar Said",), ("Eva Lund",), ("Jo Parker",)),
        impossible={"name": "Jo Parkes"},
    ),
]
