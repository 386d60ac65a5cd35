"""What the release wrote opens whole, and still does its job. The order desk is the judge of what ran."""

import csv
import json
from pathlib import Path

import pytest

import iris
from fixtures.counting_app.app import PASSWORD, CountingApp
from iris.cli import main
from iris.evaluation import Evaluator
from iris.lessons.storage import LessonStore
from iris.report import write_report
from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.release import stored


@pytest.fixture
def app():
    """The order desk, which still knows the session of the saved login."""
    with CountingApp().running() as running:
        running.sessions.add(stored.load("login.json")["cookies"][0]["value"])
        yield running


def lost(old, model):
    return stored.lost(old, model.model_dump(mode="json"))


@pytest.mark.parametrize("file", ["first_order.json", "first_order_2.json"])
def test_a_recorded_lesson_loads_whole_and_replays_unchanged(app, file):
    path = stored.restore(file, folder=".empirica/iris-lessons").replace(".empirica/iris-lessons/first_order.json")
    assert lost(stored.load(file), LessonStore().load("first_order")) == []

    params = {"password": PASSWORD, "reference": "N-1"}
    with pytest.raises(iris.UsageError, match="needs a value for user, customer, quantity") as refusal:
        iris.replay("first_order", params, base_url=app.origin)
    params |= {name: LessonStore().load("first_order").parameters[name].default for name in refusal.value.candidates}
    result = iris.replay("first_order", params, base_url=app.origin, heal="off")

    assert (app.logins, app.writes) == (1, {"N-1": 1})
    assert app.orders["N-1"] == {"reference": "N-1", "customer": "María Öz", "quantity": "2", "receipt": "R-1"}
    assert (result.ok, result.outputs) == (True, {"receipt": "R-1"})
    assert path.read_text(encoding="utf-8") == stored.text(file)


def test_a_login_of_version_2_gives_its_cookies_and_both_storages(app):
    app.sessions = {stored.load("login_2.json")["cookies"][0]["value"]}
    login = stored.restore("login_2.json", app.origin)
    with iris.launch(storage_state=login) as browser, browser.transaction("Look", know=0.9, uncertainty=0.1):
        browser.navigate(f"{app.origin}/orders/new")
        found = browser.page.evaluate("[location.pathname, localStorage.desk, sessionStorage.till]")
    assert found == ["/orders/new", "north", "4"]


def test_a_plan_loads_whole_and_executes_under_a_saved_login(app):
    plan = iris.BatchPlan.model_validate_json(stored.text("plan.json", app.origin))
    assert lost(stored.load("plan.json", app.origin), plan) == []

    login = stored.restore("login.json", app.origin)
    with iris.launch(storage_state=login) as browser, browser.transaction("Order", know=0.9, uncertainty=0.1):
        browser.navigate(f"{app.origin}/orders/new")
        assert browser.page.evaluate("localStorage.desk") == "north"
        assert browser.verify(browser.execute(plan)).ok

    assert (app.logins, app.writes) == (0, {"B-200": 1})
    assert app.orders["B-200"] == {"reference": "B-200", "customer": "Tom", "quantity": "3", "receipt": "R-1"}


def test_results_load_whole():
    good, bad = (iris.RunResult.model_validate_json(stored.text(f)) for f in ("result.json", "failed_result.json"))

    assert lost(stored.load("result.json"), good) == lost(stored.load("failed_result.json"), bad) == []
    assert (good.failed_step, [(write.method, write.status) for write in good.writes]) == (None, [("POST", 303)])
    assert (bad.failed_step.step, bad.failed_step.reason) == (2, "not_found")
    assert [(heal.step, heal.after) for heal in bad.heals] == [(1, 'button "Place order"')]


@pytest.mark.parametrize("file", ["traces.sql", "traces_3.sql"])
def test_a_trace_store_reads_whole(file):
    path = stored.restore(file)
    old = {
        table: stored.rows(path, f"SELECT * FROM {table}")
        for table in ("traces", "spans", "verdicts", "evaluations", "rules")
    }
    assert all(old.values())

    with TraceStore.from_settings(load_settings()) as store:
        for trace in old["traces"]:
            trace_id = trace["trace_id"]
            body = {key: value for key, value in json.loads(trace["body"]).items() if key != "created_at"}
            assert lost(body, store.get_trace(trace_id)) == []
            spans = [json.loads(span["body"]) for span in old["spans"] if span["trace_id"] == trace_id]
            assert stored.lost(spans, [span.model_dump(mode="json") for span in store.get_spans(trace_id)]) == []
            assert [(v.call, v.allowed, v.rule, v.reason) for v in store.get_verdicts(trace_id)] == [
                (v["call"], v["allowed"], v["rule"], v["reason"]) for v in old["verdicts"] if v["trace_id"] == trace_id
            ]
        assert store.latest_run("place_order").trace_id in {trace["trace_id"] for trace in old["traces"]}
    with Evaluator() as evaluator:
        assert [rule.id for rule in evaluator.list_rules()] == [rule["id"] for rule in old["rules"]]
        assert not evaluator.evaluate_output("No receipt", "custom").passed
        assert evaluator.evaluate_output("R-7", "custom").passed
        assert (evaluator.get_traces().total, evaluator.get_traces(min_score=0.9).total) == (3, 1)


def test_a_stored_run_gives_its_report():
    stored.restore("traces.sql")
    with TraceStore.from_settings(load_settings()) as store:
        path = write_report(store, stored.load("failed_result.json")["trace_id"], "run.html")

    report = Path(path).read_text(encoding="utf-8")
    for part in ("changed_order", "Receipt", "Place order…", "POST", "422", "data:image/png;base64,"):
        assert part in report


def test_a_ledger_keeps_its_rows_takes_new_ones_and_opens_no_gate():
    path = stored.restore("ledger.sql")
    old = stored.rows(path, "SELECT * FROM assessments ORDER BY id")
    assert old[-1]["note"] == "Left open"

    with iris.launch() as browser:
        browser.page.set_content("<button onclick='document.title += 1'>Save</button>")
        with pytest.raises(iris.GateDenied) as denied:
            browser.click(iris.Target("button", "Save"))
        assert denied.value.rule == 1
        browser.sentinel.preflight(intent="Save", know=0.4, uncertainty=0.6)
        check = browser.sentinel.check(know=0.9, uncertainty=0.1)
        browser.click(iris.Target("button", "Save"))
        browser.sentinel.postflight(know=0.9, uncertainty=0.1)
        assert browser.page.title() == "1"

    assert (check.phase, check.know, check.uncertainty, check.decision) == ("check", 0.9, 0.1, "proceed")
    assert all((check.transaction_id, check.ledger, check.gate_open, check.recorded, check.next_step))
    now = stored.rows(path, "SELECT * FROM assessments ORDER BY id")
    assert stored.lost(old, now[: len(old)]) == []
    assert [row["phase"] for row in now[len(old) :]] == ["preflight", "check", "postflight"]


def test_a_half_done_job_resumes_and_runs_only_the_row_that_never_began(app, capsys):
    """Row 2 was done, row 3 failed after its write, row 4 was cut off in its write, and row 5 was not reached."""
    for name in ("jobs.sql", "place_order.json", "orders.csv", "results.csv", "login.json"):
        stored.restore(name, app.origin)
    words = "run place_order.json --data orders.csv --out results.csv --job orders --state login.json --resume --json"

    code = main([*words.split(), "--base-url", app.origin])

    assert app.writes == {"C-4": 1}
    assert (code, json.loads(capsys.readouterr().out)["to_settle"]) == (1, [3, 4])
    with open("results.csv", encoding="utf-8-sig", newline="") as file:
        *rows, new = [(r["Customer"], r["status"], r["receipt"], r["reason"]) for r in csv.DictReader(file)]
    assert new[::2] == ("Ann", "R-1")
    assert rows == [
        ("María Öz", "done", "R-3", ""),
        ("Lee, Tom", "failed", "", "not_found"),
        ("Ines", "unknown", "", "worker_lost"),
    ]
