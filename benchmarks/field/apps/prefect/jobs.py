import json
import urllib.request

from trial import HTTP, Job

READY = "/api/health"
CLIENTS = ["ito", "itonen", "roy", "royal", "silva", "silvan", "okada", "okadani"]


def api(app, path, body):
    request = urllib.request.Request(
        f"{app.url}/api/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    return json.load(HTTP.open(request))


def seed(app):
    flow = api(app, "flows/", {"name": "export-invoices"})["id"]
    schema = {
        "type": "object",
        "title": "Parameters",
        "properties": {"month": {"type": "string", "title": "month", "position": 0}},
    }
    for number, client in enumerate(CLIENTS):
        api(app, "variables/", {"name": f"quota_{client}", "value": 100 + number, "tags": ["billing"]})
        api(app, "deployments/", {"name": f"nightly-{client}", "flow_id": flow, "parameter_openapi_schema": schema})


def log_in(page, app):
    pass


def variables(app):
    pages = (api(app, "variables/filter", {"offset": offset}) for offset in (0, 200))
    return {v["name"]: (v["value"], sorted(v["tags"])) for page in pages for v in page}


def runs(app):
    names = {d["id"]: d["name"] for d in api(app, "deployments/filter", {})}
    return sorted(
        (names[r["deployment_id"]], r["name"], r["parameters"].get("month")) for r in api(app, "flow_runs/filter", {})
    )


def search(page, placeholder, text):
    page.get_by_placeholder(placeholder).click()
    with page.expect_response(
        lambda response: text in (response.request.post_data or "") and "count" not in response.url
    ):
        page.keyboard.type(text)


def add_variable(page, v):
    page.locator(".page-heading").get_by_role("button").click()
    form = page.get_by_role("dialog")
    form.get_by_role("textbox").first.click()
    page.keyboard.type(v["name"])
    form.locator("textarea").click()
    page.keyboard.type(v["value"])
    form.locator(".p-label").filter(has_text="Tags").get_by_role("button").click()
    page.keyboard.type(v["tag"], delay=250)  # The first key opens the list, and moves the focus to its box.
    page.get_by_role("option", name=v["tag"], exact=True).click()
    form.get_by_text("New variable").click()
    form.get_by_role("button", name="Create").click()
    page.get_by_text("Variable created").first.wait_for()


def change_variable(page, v):
    search(page, "Search variables", v["name"])
    page.get_by_role("row").filter(has=page.get_by_text(v["name"], exact=True)).get_by_role("button").last.click()
    page.get_by_role("button", name="Edit").click()
    form = page.get_by_role("dialog")
    form.locator("textarea").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["value"])
    form.get_by_role("button", name="Save").click()
    page.get_by_text("Variable updated").first.wait_for()


def custom_run(page, v):
    search(page, "Search deployments", v["deployment"])
    page.get_by_role("link", name=v["deployment"], exact=True).click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_text("Custom run").click()
    page.locator(".p-label").filter(has_text="Run name").get_by_role("textbox").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["run"])
    page.locator(".schema-form-property textarea").click()
    page.keyboard.type(v["month"])
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("View run").first.wait_for()


JOBS = [
    Job(
        "add_variable",
        "/variables",
        add_variable,
        variables,
        lambda held, v: held | {v["name"]: (int(v["value"]), [v["tag"]])},
        [
            {"name": a, "value": b, "tag": c}
            for a, b, c in [
                ("batch_size", "500", "etl"),
                ("retry_limit", "12", "network"),
                ("keep_days", "90", "storage"),
                ("max_workers", "16", "compute"),
            ]
        ],
        impossible={"name": "quota_ito", "value": "77", "tag": "finance"},
    ),
    Job(
        "search_and_change",
        "/variables",
        change_variable,
        variables,
        lambda held, v: held | {v["name"]: (int(v["value"]), held[v["name"]][1])},
        [
            {"name": f"quota_{a}", "value": b}
            for a, b in [("okada", "250"), ("silvan", "320"), ("ito", "475"), ("royal", "610")]
        ],
        impossible={"name": "quota_okadan", "value": "830"},
    ),
    Job(
        "custom_run",
        "/deployments",
        custom_run,
        runs,
        lambda held, v: sorted([*held, (v["deployment"], v["run"], v["month"])]),
        [
            {"deployment": f"nightly-{a}", "run": b, "month": c}
            for a, b, c in [
                ("okadani", "first-backfill", "January"),
                ("roy", "audit-redo", "April"),
                ("ito", "late-export", "June"),
                ("silvan", "year-end", "December"),
            ]
        ],
        impossible={"deployment": "nightly-zoe", "run": "lost-batch", "month": "August"},
    ),
]
