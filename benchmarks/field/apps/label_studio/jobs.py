import json
import sqlite3
import urllib.parse
import urllib.request
from http.cookiejar import CookieJar

from trial import PASSWORD, Job

READY, EMAIL = "/health/", "iris@example.com"
CUSTOMERS = ["Ana Ito", "Ana Itonen", "Ben Roy", "Ben Royal", "Cleo Silva", "Cleo Silvan", "Dev Okada", "Dev Okadani"]
CONFIG = """<View><Text name="review" value="$review"/><Choices name="mood" toName="review">
<Choice value="Positive"/><Choice value="Negative"/><Choice value="Neutral"/></Choices></View>"""


def seed(app):
    jar = CookieJar()
    http = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar))

    def token():
        return next(cookie.value for cookie in jar if cookie.name == "csrftoken")

    def api(path, body):
        headers = {"Content-Type": "application/json", "X-CSRFToken": token()}
        return json.load(http.open(urllib.request.Request(f"{app.url}/api/{path}", json.dumps(body).encode(), headers)))

    http.open(app.url + "/user/signup/")
    form = {
        "email": EMAIL,
        "password": PASSWORD,
        "how_find_us": "Other",
        "elaborate": "Test",
        "csrfmiddlewaretoken": token(),
    }
    http.open(app.url + "/user/signup/", urllib.parse.urlencode(form).encode())
    for title in ["Reviews", *(f"Tickets {name.split()[1]}" for name in CUSTOMERS[:6])]:
        api("projects/", {"title": title, "label_config": CONFIG})
    api(
        "projects/1/import",
        [{"customer": name, "review": f"Order {700 + number} came today."} for number, name in enumerate(CUSTOMERS)],
    )
    by_customer = {"filter": "filter:tasks:data.customer", "operator": "contains", "type": "Unknown", "value": "a"}
    api(
        "dm/views/",
        {
            "project": 1,
            "data": {
                "title": "By customer",
                "type": "list",
                "target": "tasks",
                "filters": {"conjunction": "and", "items": [by_customer]},
            },
        },
    )


def log_in(page, app):
    page.goto(app.url + "/user/login/")
    page.locator("#email").fill(EMAIL)
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda url: "login" not in url)


def query(app, sql):
    return sqlite3.connect(app.data / "label_studio.sqlite3").execute(sql).fetchall()


def projects(app):
    return {
        title: (text or "", "<Labels" in config)
        for title, text, config in query(app, "select title, description, label_config from project where not is_draft")
    }


def labels(app):
    return sorted(
        query(
            app,
            """select t.data ->> 'customer', a.result ->> '$[0].value.choices[0]' from task_completion a join task t on t.id = a.task_id""",
        )
    )


def create_project(page, v):
    page.get_by_role("button", name="Create new project").click()
    page.locator("#project_name").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["title"])
    page.locator("#project_description").click()
    page.keyboard.type(v["description"])
    page.get_by_text("Labeling Setup").click()
    page.get_by_text("Natural Language Processing").click()
    page.get_by_text("Named Entity Recognition", exact=True).click()
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/data*")


def label_task(page, v):
    page.get_by_role("button", name="Filters", exact=True).click()
    page.get_by_role("textbox").click()
    page.keyboard.press("Control+a")
    with page.expect_response(lambda response: "/api/tasks?" in response.url):
        page.keyboard.type(v["customer"])
    page.get_by_role("button", name="Filters", exact=True).click()
    page.get_by_text(v["customer"], exact=True).click()
    page.get_by_role("checkbox", name=v["mood"]).click()
    with page.expect_response(lambda response: "/annotations" in response.url and response.request.method == "POST"):
        page.get_by_role("button", name="Submit").click()


def delete_project(page, v):
    page.get_by_text(v["title"], exact=True).click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Danger Zone").click()
    page.get_by_role("button", name="Delete Project").click()
    page.get_by_role("textbox").click()
    page.keyboard.type("delete")
    page.get_by_role("button", name="Delete Project").last.click()
    page.wait_for_url(lambda url: "settings" not in url)


JOBS = [
    Job(
        "create_project",
        "/projects/",
        create_project,
        projects,
        lambda held, v: held | {v["title"]: (v["description"], True)},
        [
            {"title": a, "description": b}
            for a, b in [
                ("Contract parties", "Names in leases"),
                ("Press mentions", "Firms in the news"),
                ("Clinic letters", "Drugs and doses"),
                ("Travel claims", "Places and dates"),
            ]
        ],
        impossible={"title": "AB", "description": "Too short a name"},
    ),
    Job(
        "filter_and_label",
        "/projects/1/data",
        label_task,
        labels,
        lambda held, v: sorted([*held, (v["customer"], v["mood"])]),
        [
            {"customer": a, "mood": b}
            for a, b in [
                ("Dev Okada", "Neutral"),
                ("Cleo Silvan", "Positive"),
                ("Ana Ito", "Negative"),
                ("Ben Royal", "Neutral"),
            ]
        ],
        impossible={"customer": "Dev Okadan", "mood": "Positive"},
    ),
    Job(
        "delete_project",
        "/projects/",
        delete_project,
        projects,
        lambda held, v: {k: p for k, p in held.items() if k != v["title"]},
        [{"title": f"Tickets {a}"} for a in ("Silvan", "Roy", "Ito", "Royal")],
        impossible={"title": "Tickets Ito"},
    ),
]
