import json
import sqlite3
from urllib.request import Request

from shared import enter, sets
from trial import HTTP, Job

MODELS = ["churn", "churn-weekly", "demand", "demand-by-store", "fraud", "pricing", "routing", "spam"]
EXPERIMENTS = ["Baseline", "Baseline tuned", "Dropout", "Dropout sweep", "Small batches", "Warm start"]


def seed(app):
    for kind, names in [("registered-models", MODELS), ("experiments", EXPERIMENTS)]:
        for name in names:
            HTTP.open(
                Request(
                    f"{app.url}/api/2.0/mlflow/{kind}/create",
                    json.dumps({"name": name}).encode(),
                    {"Content-Type": "application/json"},
                )
            )


def log_in(page, app):
    """There are no accounts. This closes the two panels that greet a first visit."""
    page.goto(app.url + "/#/models")
    page.get_by_role("button", name="Try it now").click()
    page.get_by_role("dialog").wait_for(state="hidden")
    page.get_by_role("button", name="Close", exact=True).last.click()


def experiments(app):
    return sorted(
        name
        for (name,) in sqlite3.connect(app.data / "db.sqlite").execute(
            "select name from experiments where lifecycle_stage = 'active'"
        )
    )


def models(app):
    db = sqlite3.connect(app.data / "db.sqlite")
    tags = "select key, value from registered_model_tags where name = ?"
    return {
        name: {"text": text or "", "tags": dict(db.execute(tags, [name]))}
        for name, text in db.execute("select name, description from registered_models")
    }


def create(page, v):
    page.get_by_test_id("create-experiment-button").click()
    dialog = page.get_by_role("dialog")
    enter(dialog.get_by_role("textbox").first, v["name"])
    with page.expect_response("**/experiments/create"):
        dialog.get_by_role("button", name="Create", exact=True).click()
    dialog.wait_for(state="hidden")


def describe(page, v):
    enter(page.get_by_placeholder("Search registered models"), v["name"])
    with page.expect_response(
        lambda response: "registered-models/search" in response.url and v["name"] in response.url
    ):
        page.keyboard.press("Enter")
    page.get_by_role("link", name=v["name"], exact=True).click()
    page.get_by_role("button", name="Edit", exact=True).click()
    enter(page.locator("textarea:visible"), v["text"])
    with page.expect_response("**/registered-models/update"):
        page.get_by_role("button", name="Save", exact=True).click()


def tag(page, v):
    page.get_by_role("link", name=v["name"], exact=True).click()
    page.get_by_role("button", name="Tags").click()
    enter(page.get_by_placeholder("Name", exact=True), v["key"])
    enter(page.get_by_placeholder("Value", exact=True), v["value"])
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("cell", name=v["value"], exact=True).wait_for()


JOBS = [
    Job(
        "create_experiment",
        "/#/experiments",
        create,
        experiments,
        lambda held, v: sorted([*held, v["name"]]),
        [{"name": name} for name in ("Longer training", "Fewer features", "New tokenizer", "Holiday data")],
        impossible={"name": "Warm start"},
    ),
    Job(
        "search_and_describe",
        "/#/models",
        describe,
        models,
        lambda held, v: held | {v["name"]: held[v["name"]] | {"text": v["text"]}},
        sets(
            "name text",
            ("spam", "Sorts incoming mail."),
            ("fraud", "Flags odd payments."),
            ("churn", "Finds who may leave."),
            ("demand", "Forecasts next week."),
        ),
        impossible={"name": "store", "text": "Ranks the branches."},
    ),
    Job(
        "tag_model",
        "/#/models",
        tag,
        models,
        lambda held, v: (
            held | {v["name"]: held[v["name"]] | {"tags": held[v["name"]]["tags"] | {v["key"]: v["value"]}}}
        ),
        sets(
            "name key value",
            ("routing", "team", "logistics"),
            ("pricing", "review", "quarterly"),
            ("demand", "region", "north"),
            ("churn", "source", "billing"),
        ),
        impossible={"name": "weekly", "key": "owner", "value": "sales"},
    ),
]
