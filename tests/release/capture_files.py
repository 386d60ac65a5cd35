"""Have the release write the files in fixtures/release. With RELEASE a checkout of it, from this checkout's root:

PYTHONPATH=RELEASE:. python -P -m tests.release.capture_files [NAME=NEW_NAME...]

With names, only those files are kept.
"""

import contextlib
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
from pathlib import Path

import iris
from fixtures.counting_app.app import PASSWORD, USER, CountingApp
from iris import Target
from iris.evaluation import Evaluator
from tests.release.stored import FOLDER, ORIGIN, PROJECT


def dump(name):
    with contextlib.closing(sqlite3.connect(f".empirica/iris/{name}.db")) as database:
        pragmas = ("application_id", "user_version", "journal_mode")
        head = [f"PRAGMA {pragma} = {database.execute(f'PRAGMA {pragma}').fetchone()[0]};" for pragma in pragmas]
        return "\n".join([*head, *database.iterdump()])


def browse(app, files):
    with iris.launch(viewport=(320, 200), timeout_ms=1500) as browser:
        browser.sentinel.preflight("Take orders", know=0.4, uncertainty=0.6)
        with contextlib.suppress(iris.GateDenied):
            browser.navigate(f"{app.origin}/login")
        browser.sentinel.check(know=0.9, uncertainty=0.1)
        with browser.record("first_order"):
            browser.page.goto(f"{app.origin}/login")
            browser.type(Target("textbox", "User"), USER)
            browser.type(Target("textbox", "Password"), PASSWORD)
            browser.click(Target("button", "Log in"))
            for label, value in {"Reference": "A-100", "Customer": "María Öz", "Quantity": "2"}.items():
                browser.type(Target("textbox", label), value)
            browser.click(Target("button", "Place order"))
            browser.extract(Target("textbox", "Receipt"), "value", output="receipt")
        files["first_order.json"] = browser.lessons.path("first_order").read_text(encoding="utf-8")
        browser.page.evaluate("localStorage.desk = 'north'; sessionStorage.till = '4'")
        files["login.json"] = browser.save_state("login.json").read_text(encoding="utf-8")
        browser.sentinel.postflight(know=0.9, uncertainty=0.1)

        browser.sentinel.preflight("Left open", know=0.9, uncertainty=0.1)
        browser.navigate(f"{app.origin}/orders/new")
        params = {"reference": "B-200", "customer": "Tom", "quantity": "3"}
        files["plan.json"] = browser.compile(
            browser.match(FOLDER / "place_order.json", params=params)
        ).model_dump_json()
        files["ledger.sql"] = dump("ledger")

    # A store of its own, so that it holds only a denial, a good run, one that healed and failed, and an evaluation.
    for file in Path(".empirica/iris").glob("traces.db*"):
        shutil.rmtree(file) if file.is_dir() else file.unlink()
    with iris.launch(viewport=(320, 200), timeout_ms=1500, storage_state="login.json", base_url=app.origin) as browser:
        with contextlib.suppress(iris.GateDenied):
            browser.navigate("/orders/new")
        with browser.transaction("Order", know=0.9, uncertainty=0.1):
            result = browser.replay(FOLDER / "place_order.json", params)
            files["result.json"] = result.model_dump_json()
            changed = browser.lessons.resolve(FOLDER / "place_order.json")
            changed.name, changed.steps = "changed_order", changed.steps[3:]
            changed.steps[0].element_name = "Place order…"
            try:
                browser.replay(changed)
            except iris.ReplayError as error:
                files["failed_result.json"] = error.result.model_dump_json()
    with Evaluator() as evaluator:
        rule = {"name": "is_a_receipt", "type": "regex_match", "config": {"pattern": r"^R-\d+$"}}
        evaluator.deploy_rule("Receipts are numbered", "custom", rule)
        evaluator.evaluate_run(result, "custom", name="receipt")
    files["traces.sql"] = dump("traces")


def half_a_job(app, files):
    """The job as a power cut would leave it, just after the site has stored the third row."""

    def snapshot(reference):
        if reference == "C-3":
            files["jobs.sql"] = dump("jobs")
            files["results.csv"] = Path("results.csv").read_text(encoding="utf-8")

    app.on_write = snapshot
    iris.run_rows(
        FOLDER / "place_order.json", FOLDER / "orders.csv", out="results.csv", job="orders",
        storage_state="login.json", base_url=app.origin, timeout_ms=1500,
    )  # fmt: skip


def main():
    files = {}
    with tempfile.TemporaryDirectory() as project, CountingApp().running() as app:
        os.chdir(project)
        browse(app, files)
        half_a_job(app, files)
    names = dict(pair.split("=") for pair in sys.argv[1:]) or {name: name for name in files}
    for name, content in ((new, files[old]) for old, new in names.items()):
        for real, stand_in in {app.origin: ORIGIN, project: PROJECT, f'"{socket.gethostname()}:': '"machine:'}.items():
            content = content.replace(real, stand_in)
        (FOLDER / name).write_text(content.rstrip("\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
