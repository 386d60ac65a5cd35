import re
import sqlite3

from shared import enter, sets
from trial import Job

READY = HOME = "/dashboard"


def log_in(page, app):
    pass


def studies(app):
    rows = sqlite3.connect(app.data / "studies.db").execute(
        "select study_name, lower(direction), count(trial_id) from studies"
        " left join study_directions using (study_id) left join trials using (study_id) group by study_id"
    )
    return {name: tuple(rest) for name, *rest in rows}


def card(page, name):
    return page.locator(".MuiCard-root").filter(has=page.get_by_text(re.compile(rf"^\d+\. {re.escape(name)}$")))


def enter_name(page, name):
    enter(page.get_by_label("Study name"), name)
    page.wait_for_timeout(800)  # The dialog takes the name half a second after the last key, and shows no sign of it.


def create(page, v):
    page.get_by_role("button", name="Create").click()
    enter_name(page, v["name"])
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").click()
    page.get_by_role("option", name=v["direction"]).click()
    dialog.get_by_role("button", name="Create").click()
    card(page, v["name"]).wait_for()


def rename(page, v):
    enter(page.get_by_placeholder("Search study"), v["name"])
    card(page, v["name"]).get_by_role("button", name="rename study").click()
    enter_name(page, v["new"])
    page.get_by_role("dialog").get_by_role("button", name="Rename").click()
    page.get_by_text("Success to").wait_for()


def delete(page, v):
    card(page, v["name"]).get_by_role("button", name="delete study").click()
    page.get_by_role("dialog").get_by_role("button", name="Yes").click()
    page.get_by_text("Success to delete").wait_for()


JOBS = [
    Job(
        "create_study",
        HOME,
        create,
        studies,
        lambda held, v: held | {v["name"]: (v["direction"].lower(), 0)},
        sets(
            "name direction",
            ("osprey", "Minimize"),
            ("magpie", "Maximize"),
            ("plover", "Minimize"),
            ("curlew", "Maximize"),
        ),
        impossible={"name": "goldfinch", "direction": "Maximize"},
    ),
    Job(
        "search_and_rename",
        HOME,
        rename,
        studies,
        lambda held, v: {v["new"] if name == v["name"] else name: rest for name, rest in held.items()},
        sets(
            "name new",
            ("stock-winter", "reorder-levels"),
            ("pricing", "discounts"),
            ("routing", "van-tours"),
            ("staffing-night", "late-shifts"),
        ),
        impossible={"name": "staffing-day", "new": "early-shifts"},
    ),
    Job(
        "delete_study",
        HOME,
        delete,
        studies,
        lambda held, v: {name: rest for name, rest in held.items() if name != v["name"]},
        sets("name", ("wren-rerun",), ("swift",), ("finch",), ("heron-2024",)),
        impossible={"name": "swallow"},
    ),
]
