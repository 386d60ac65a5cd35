import json
import os
import sqlite3
import urllib.request
from http.cookiejar import CookieJar

from trial import PASSWORD, USER, Job

os.environ["IRIS_SECRET_NEW_PASSWORD"] = PASSWORD  # A lesson keeps no password.
READY = "/health"
CLIENTS = ["Ito", "Itonen", "Roy", "Royal", "Silva", "Silvan", "Okada", "Okadani"]


def seed(app):
    http, headers = (
        urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())),
        {"Content-Type": "application/json"},
    )

    def api(path, body=None):
        return json.load(
            http.open(urllib.request.Request(f"{app.url}/api/v1/{path}", body and json.dumps(body).encode(), headers))
        )

    headers["Authorization"] = (
        "Bearer " + api("security/login", {"username": USER, "password": PASSWORD, "provider": "db"})["access_token"]
    )
    headers["X-CSRFToken"] = api("security/csrf_token/")["result"]
    for client in CLIENTS:
        api("dashboard/", {"dashboard_title": f"Sales {client}"})
        api("annotation_layer/", {"name": f"Campaigns {client}", "descr": "Dates of campaigns"})


def log_in(page, app):
    page.goto(app.url + "/login/")
    page.locator("#username").fill(USER)
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/welcome/**")


def query(app, sql):
    return sqlite3.connect(app.data / "superset.db").execute(sql).fetchall()


def users(app):
    return {
        name: tuple(rest)
        for name, *rest in query(
            app,
            """select username, first_name, last_name, email, active, group_concat(r.name) from ab_user u
        left join ab_user_role l on l.user_id = u.id left join ab_role r on r.id = l.role_id group by u.id""",
        )
    }


def dashboards(app):
    return dict(query(app, "select dashboard_title, nullif(slug, '') from dashboards"))


def layers(app):
    return dict(query(app, "select name, descr from annotation_layer"))


def search(page, name):
    page.get_by_placeholder("Type a value").first.click()
    page.keyboard.type(name)
    with page.expect_response(lambda response: "/api/v1/" in response.url and name.split()[-1] in response.url):
        page.keyboard.press("Enter")
    row = page.get_by_role("row").filter(has=page.get_by_text(name, exact=True))
    row.hover()
    return row


def add_user(page, v):
    page.get_by_role("button", name="plus User").click()
    form = page.get_by_role("dialog")
    for field, text in [
        ("first_name", v["first"]),
        ("last_name", v["last"]),
        ("username", v["username"]),
        ("email", v["email"]),
    ]:
        form.locator(f"input[name={field}]").click()
        page.keyboard.type(text)
    form.get_by_role("checkbox").click()
    form.locator(".ant-select").first.click()
    page.locator(".ant-select-item-option").get_by_text(v["role"], exact=True).click()
    form.locator(".ant-modal-title").click()
    for field in ("password", "confirmPassword"):
        form.locator(f"input[name={field}]").click()
        page.keyboard.type(PASSWORD)
    form.get_by_role("button", name="Save").click()
    form.wait_for(state="hidden")


def set_slug(page, v):
    search(page, v["title"]).get_by_role("button", name="edit").click()
    form = page.get_by_role("dialog")
    form.get_by_placeholder("A readable URL").click()
    page.keyboard.type(v["slug"])
    form.get_by_role("button", name="Save").click()
    form.wait_for(state="hidden")


def delete_layer(page, v):
    search(page, v["name"]).get_by_role("button", name="delete").click()
    form = page.get_by_role("dialog")
    form.get_by_role("textbox").click()
    page.keyboard.type("DELETE")
    form.get_by_role("button", name="Delete").click()
    page.get_by_text("Deleted:").wait_for()


JOBS = [
    Job(
        "add_user",
        "/users/",
        add_user,
        users,
        lambda held, v: held | {v["username"]: (v["first"], v["last"], v["email"], 1, v["role"])},
        [
            {"first": a, "last": b, "username": c, "email": f"{a}.{b}@example.com".lower(), "role": d}
            for a, b, c, d in [
                ("Dara", "Wu", "dwu", "Gamma"),
                ("Eli", "Fox", "efox", "Alpha"),
                ("Fay", "Ng", "fng", "Gamma"),
                ("Gus", "Orr", "gorr", "sql_lab"),
            ]
        ],
        impossible={
            "first": "Dan",
            "last": "Wulf",
            "username": "dwu",
            "email": "dan.wulf@example.com",
            "role": "Gamma",
        },
    ),
    Job(
        "search_and_set_slug",
        "/dashboard/list/",
        set_slug,
        dashboards,
        lambda held, v: held | {v["title"]: v["slug"]},
        [
            {"title": f"Sales {a}", "slug": b}
            for a, b in [("Okada", "east"), ("Silvan", "north"), ("Ito", "south"), ("Royal", "west")]
        ],
        impossible={"title": "Sales Roy", "slug": "east"},
    ),
    Job(
        "search_and_delete",
        "/annotationlayer/list/",
        delete_layer,
        layers,
        lambda held, v: {k: d for k, d in held.items() if k != v["name"]},
        [{"name": f"Campaigns {a}"} for a in ("Okadani", "Roy", "Ito", "Silvan")],
        impossible={"name": "Campaigns Ito"},
    ),
]
