import json
import re
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/v3/version"
PEOPLE = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker"]
GROUPS = ["Tutors", "Tutors evening", "Trainees", "Trainees 2023"]
PROJECTS = ["Branch", "Branch office", "Campus", "Campus west", "Depot", "Depot draft"]


def token(app):
    return (app.data / "token").read_text() if (app.data / "token").exists() else None


def api(app, path, data=None):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token(app)}"}
    return json.loads(
        HTTP.open(urllib.request.Request(f"{app.url}/v3/{path}", data and json.dumps(data).encode(), headers)).read()
        or "null"
    )


def seed(app):
    (app.data / "token").write_text(
        api(app, "access/users/authenticate", {"username": USER, "password": PASSWORD})["access_token"]
    )
    for name in PEOPLE:
        login = name.lower().replace(" ", "_")
        api(
            app,
            "access/users",
            {"username": login, "full_name": name, "email": f"{login}@example.com", "password": PASSWORD},
        )
    for name in GROUPS:
        api(app, "access/groups", {"name": name.replace(" ", "_")})
    for name in PROJECTS:
        project = api(app, "projects", {"name": name})
        api(app, f"projects/{project['project_id']}/close", b"")  # An open project cannot be deleted.


def log_in(page, app):
    page.goto(app.url)
    page.locator("[formcontrolname=username]").fill(USER)
    page.locator("[formcontrolname=password]").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_text(PROJECTS[0], exact=True).wait_for()


def users(app):
    return sorted(
        (
            each["username"],
            each["full_name"],
            each["email"],
            [group["name"] for group in api(app, f"access/users/{each['user_id']}/groups")],
        )
        for each in api(app, "access/users")
    )


def projects(app):
    return sorted(each["name"] for each in api(app, "projects"))


def create_group(page, v):
    page.get_by_role("button", name="Add group").click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_role("textbox", name="group name"), v["name"])
    enter(dialog.get_by_role("combobox", name="Users"), v["member"])
    page.get_by_role("option", name=re.compile(rf"^\s*{v['member']}\b")).click()
    with page.expect_response("**/members/*"):
        dialog.get_by_role("button", name="Add group").click()


def change_mail(page, v):
    enter(page.get_by_role("textbox", name="Search by username"), v["name"])
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["name"], exact=True)).get_by_role("link").click()
    enter(page.get_by_role("textbox", name="Email", exact=True), v["mail"])
    page.get_by_role("button", name="Edit").click()
    page.get_by_text("updated").wait_for()


def delete_project(page, v):
    link = page.get_by_role("link", name=v["name"], exact=True)
    page.get_by_role("row").filter(has=link).locator("mat-checkbox").click()
    page.get_by_role("button").filter(has_text="delete").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Yes").click()


SITE = "/static/web-ui/controller/1"
JOBS = [
    Job(
        "create_group",
        f"{SITE}/management/groups",
        create_group,
        users,
        lambda held, v: [(*each[:3], [v["name"]]) if each[0] == v["member"] else each for each in held],
        sets(
            "name member",
            ("Examiners", "eva_lundberg"),
            ("Mentors", "omar_said"),
            ("Visitors", "jo_park"),
            ("Technicians", "omar_saidi"),
        ),
        impossible={"name": "Tutors", "member": "eva_lund"},
    ),
    Job(
        "search_and_change_mail",
        f"{SITE}/management/users",
        change_mail,
        users,
        lambda held, v: [(*each[:2], v["mail"], each[3]) if each[1] == v["name"] else each for each in held],
        sets(
            "name mail",
            ("Eva Lundberg", "studio@example.net"),
            ("Omar Said", "bakery@example.net"),
            ("Jo Park", "school@example.net"),
            ("Omar Saidi", "farm@example.net"),
        ),
        impossible={"name": "Jo Parkes", "mail": "shop@example.net"},
    ),
    Job(
        "delete_project",
        f"{SITE}/projects",
        delete_project,
        projects,
        lambda held, v: [name for name in held if name != v["name"]],
        sets("name", ("Depot draft",), ("Campus",), ("Branch",), ("Campus west",)),
        impossible={"name": "Campus east"},
    ),
]
