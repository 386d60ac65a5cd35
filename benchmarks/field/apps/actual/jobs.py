import contextlib
import json
import sqlite3
import subprocess
import urllib.request
from collections import defaultdict
from pathlib import Path

from shared import enter, sets
from trial import HTTP, PASSWORD, Job

HOME = "/budget"


def seed(app):
    body, headers = json.dumps({"password": PASSWORD}).encode(), {"Content-Type": "application/json"}
    HTTP.open(urllib.request.Request(app.url + "/account/bootstrap", body, headers))
    (client := app.data / "seed").mkdir()
    script = Path(__file__).with_name("seed.cjs")
    subprocess.run(
        [app.env / "node/bin/node", script, app.env, client, app.url, PASSWORD], check=True, stdout=subprocess.DEVNULL
    )


def log_in(page, app):
    page.goto(app.url)
    page.get_by_placeholder("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("Office", exact=True).click()
    page.get_by_role("link", name="Company card").wait_for()
    page.get_by_role("alert").get_by_role("button", name="Close").click()  # The offer of a tour.
    page.get_by_role("button", name="More").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Display a notification when updates are available").click()
    page.wait_for_timeout(1000)  # Nothing shows when the browser's own database has stored that.


def fields(message):
    """The four texts of a protocol buffer. Each is shorter than 16,384 bytes."""
    while message:
        size, start = (message[1], 2) if message[1] < 128 else (message[1] - 128 + 128 * message[2], 3)
        yield message[start : start + size].decode()
        message = message[start + size :]


def transactions(app):
    """The server keeps a log of changed cells, not tables."""
    tables = defaultdict(lambda: defaultdict(dict))
    with contextlib.closing(sqlite3.connect(next(app.data.glob("user-files/group-*.sqlite")))) as db:
        for (message,) in db.execute("select content from messages_binary order by timestamp"):
            table, key, column, value = fields(message)
            tables[table][key][column] = value[2:]
    return sorted(
        (
            tables["payees"][each.get("description")].get("name", ""),
            tables["accounts"][each["acct"]]["name"],
            f"{each['date'][4:6]}/{each['date'][6:]}/{each['date'][:4]}",
            each.get("notes", ""),
            tables["categories"][each.get("category")].get("name", ""),
            f"{-int(each['amount']) / 100:.2f}",
        )
        for each in tables["transactions"].values()
        if each.get("tombstone") != "1"
    )


def sync(page):
    with page.context.expect_event("response", lambda response: response.url.endswith("/sync/sync")):
        page.get_by_role("button", name="Server Sync").click()


def choose(cell, name):
    enter(cell, name)
    cell.page.get_by_test_id("autocomplete").get_by_text(name, exact=True).click()


def row(page, payee):
    return page.get_by_test_id("row").filter(has=page.get_by_test_id("payee").get_by_text(payee, exact=True))


def add(page, v):
    page.get_by_role("link", name="Petty cash").get_by_text(v["account"], exact=True).click()
    page.get_by_role("button", name="Add New").click()
    new = page.get_by_test_id("new-transaction")
    enter(new.get_by_test_id("date"), v["date"])
    page.keyboard.press("Tab")
    choose(new.get_by_test_id("payee"), v["payee"])
    enter(new.get_by_test_id("notes"), v["notes"])
    choose(new.get_by_test_id("category"), v["category"])
    enter(new.get_by_test_id("debit"), v["amount"])
    page.get_by_test_id("add-button").click()
    page.get_by_test_id("table").get_by_text(v["notes"]).wait_for()
    sync(page)


def recategorize(page, v):
    page.get_by_role("link", name="Company card").click()
    enter(page.get_by_placeholder("Search"), v["payee"])
    page.get_by_text("Filtered balance").wait_for()
    choose(row(page, v["payee"]).get_by_test_id("category"), v["category"])
    sync(page)


def delete(page, v):
    page.get_by_role("link", name="Company card").click()
    row(page, v["payee"]).hover()
    row(page, v["payee"]).get_by_test_id("select").click()
    page.get_by_test_id("transactions-select-button").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    row(page, v["payee"]).wait_for(state="detached")
    sync(page)


KEYS = "payee account date notes category amount"
JOBS = [
    Job(
        "add_payment",
        HOME,
        add,
        transactions,
        lambda held, v: sorted([*held, tuple(v[key] for key in KEYS.split())]),
        sets(
            KEYS,
            ("Wren Print", "Petty cash", "02/19/2025", "Open day banners", "Posters", "48.20"),
            ("Swift", "Petty cash annex", "06/27/2025", "Parcel to Leeds", "Post", "7.45"),
            ("Finch", "Petty cash", "11/08/2024", "Taxi from the station", "Travel", "23.60"),
            ("Heron Hire", "Petty cash annex", "01/14/2025", "Ladder for a day", "Repairs", "115.00"),
        ),
        impossible={
            "payee": "Wren",
            "account": "Petty cash",
            "date": "09/03/2025",
            "notes": "Team lunch",
            "category": "Catering",
            "amount": "61.30",
        },
    ),
    Job(
        "search_and_change_category",
        HOME,
        recategorize,
        transactions,
        lambda held, v: sorted(
            (*each[:4], v["category"], each[5]) if each[:2] == (v["payee"], "Company card") else each for each in held
        ),
        sets(
            "payee category",
            ("Wren Print", "Posters"),
            ("Heron", "Travel"),
            ("Finch", "Post"),
            ("Swift Couriers", "Travel insurance"),
        ),
        impossible={"payee": "Swallow", "category": "Repairs"},
    ),
    Job(
        "delete_payment",
        HOME,
        delete,
        transactions,
        lambda held, v: [each for each in held if each[:2] != (v["payee"], "Company card")],
        sets("payee", ("Wren Print",), ("Swift",), ("Finch",), ("Heron Hire",)),
        impossible={"payee": "Swallow"},
    ),
]
