"""An operator's errands in the dashboard: done in Chromium, and held against what the stores and the site have."""

import contextlib
import html
import re
import shlex
import sqlite3
import time

import pytest

from iris import IrisError
from iris.bulk import run_rows
from iris.bulk.records import Exposure, Job, NewRow, Outcome
from iris.bulk.store import open_store
from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson
from iris.settings import load_settings
from iris.traces import schema
from iris.traces.records import Span, Trace, iso
from tests.evaluation.test_dashboard import MARKUP, get, rows
from tests.support.axe import serious_findings

FORM = "<form method=post action=/order><label>Name <input name=name></label><button>Order</button></form>"


def click(name, **more):
    return {"action_type": "click", "element_role": "button", "element_name": name, **more}


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def table(dashboard, path):
    """The cells' texts, without a browser."""
    status, body = get(dashboard.url, path)
    assert status == 200
    found = (re.findall("<td.*?</td>", row, re.S) for row in re.findall("<tr>.*?</tr>", body, re.S))
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in found if row]


def stored_run(store, name, ago_s, steps=(), **metadata):
    run = Trace(
        agent_name=name, framework="iris", metadata={"status": "ok", **metadata}, timestamp=iso(time.time() - ago_s)
    )
    marks = ({"iris.path": path, "iris.status": status} for path, status in steps)
    store.finish(run, [Span(name="click", start_time=run.timestamp, attributes=mark) for mark in marks])


def test_a_jobs_rows_lead_to_their_reports_and_its_commands_settle_them(page, web, dashboard, site, tmp_path):
    site.routes["/order"] = lambda request: (500, {}, "Broken") if "Bob" in request.body else (204, {}, "")
    typing = {"action_type": "type", "element_name": "Name", "action_value": "{{name}}"}
    web.lessons.save(BrowserLesson(name="order", start_url=site.page(FORM), steps=[typing, click("Order")]))
    (tmp_path / "my orders.csv").write_text("name\nAnn\nBob\n")
    result = run_rows("order", "my orders.csv")
    assert (result.done, result.unconfirmed, result.failed) == (0, 1, 1)

    page.goto(dashboard.url + "jobs")
    listed = " ".join(page.inner_text("tbody tr").split())
    assert listed.startswith("my orders.results.csv order") and listed.endswith("needs a look 0 of 2 done – 1 – 1")
    follow(page, "my orders.results.csv")
    assert serious_findings(page) == []
    commands = page.locator(".command").all_inner_texts()
    follow(page, "Report")
    with contextlib.closing(sqlite3.connect(load_settings().state_dir / "jobs.db")) as jobs:
        [(trace_id,)] = jobs.execute("SELECT json_extract(outcome, '$.trace_id') FROM iris_rows WHERE state = 'failed'")
    assert trace_id in page.url and page.inner_text(".title .badge") == "Failed"

    assert [main(shlex.split(command)[1:]) for command in commands if "--mark-done" in command] == [0, 0]
    page.go_back()
    assert page.inner_text(".empty") == "No row needs a look." and page.inner_text("dd") == "2 of 2"
    assert len(site.writes) == 2


def test_a_killed_job_is_not_running_and_shows_the_row_that_may_have_written(dashboard):
    job = Job(name="/data/out.csv", id="j1", lesson="order")
    with open_store(load_settings()) as jobs:
        cells = {"name": MARKUP, "pin": "4711"}
        jobs.begin(job, [NewRow(key=str(n), number=n, cells=cells, params={}) for n in range(1, 16)])
        for n in range(1, 15):
            jobs.claim(job, str(n), "c")
        for n in range(1, 13):
            jobs.finish(job, str(n), "c", "failed", Exposure.NONE, Outcome(reason="not_found", secret_params=["pin"]))
        jobs.intend(job, "13", "c")
        with jobs.driving(job.name):
            assert table(dashboard, "/jobs")[0][3:] == ["running", "0 of 15 done", "–", "12", "–", "–"]
    assert table(dashboard, "/jobs")[0][3:] == ["stopped", "0 of 15 done", "1", "12", "–", "–"]

    unknown, failed, *_ = table(dashboard, "/jobs/j1")
    assert unknown[0] == "13" and MARKUP in unknown[1] and "--retry 13 --resume" in unknown[4]
    assert failed[4].endswith("--resume") and "--retry" not in failed[4]
    body = get(dashboard.url, "/jobs/j1")[1]
    assert "2 more" in body and "4711" not in body and "<img" not in body
    assert len(table(dashboard, "/jobs/j1?status=failed")) == 12
    assert get(dashboard.url, "/jobs/other")[0] == 404


def test_lessons_denials_heals_and_claims_tell_what_really_ran(new_browser, dashboard, site, tmp_path):
    (tmp_path / "iris.toml").write_text('[policy]\ndeny_elements = ["Erase*"]\n')
    browser, url = new_browser(), site.page("<button>Apply…</button><button>Erase all</button>")
    browser.lessons.save(
        BrowserLesson(
            name="apply", start_url=url, steps=[click("Apply"), {"action_type": "assert", "action_value": "Apply"}]
        )
    )
    browser.lessons.save(BrowserLesson(name="erase", start_url=url, steps=[click("Erase all")]))
    browser.replay("apply")
    for refused in (lambda: browser.replay("erase"), lambda: browser.evaluate("document.title = 'x'")):
        with pytest.raises(IrisError, match="policy"):
            refused()
    closed = browser.sentinel.postflight(know=0.5, uncertainty=0.1).calibration
    assert (closed.claimed, closed.measured, closed.steps) == (0.9, 0.8, 5)
    with pytest.raises(IrisError, match="rule 2"):
        browser.navigate(url)

    page = browser.page.context.new_page()
    page.goto(dashboard.url + "denials")
    gate, script, policy = (" ".join(row.split()) for row in page.locator("tbody tr").all_inner_texts())
    assert f'Gate rule 2 navigate "{url}" The transaction had been closed.' in gate
    assert f"Policy evaluate {url}" in script and "rules for elements" in script
    assert 'Policy click button "Erase all"' in policy and "deny_elements" in policy

    filters = ("by=gate", "by=policy", "agent=ERA", "reason=transaction+closed", "until=2001-01-01")
    assert [len(table(dashboard, f"/denials?{each}")) for each in filters] == [1, 2, 1, 1, 0]
    assert [row[1] for row in table(dashboard, "/")] == ["erase"]

    follow(page, "Assessments")
    assert rows(page)[0][:4] == [site.origin.removeprefix("http://"), "0.90", "0.80", "4 of 5"]
    assert serious_findings(page) == []

    assert [row[:4] for row in table(dashboard, "/lessons")] == [["apply", "2", "1", "100%"], ["erase", "1", "1", "0%"]]
    follow(page, "Lessons")
    follow(page, "erase")
    assert rows(page)[0][:2] == ["1", 'click button "Erase all"'] and serious_findings(page) == []
    with page.expect_navigation():
        page.locator("a time").click()
    assert dashboard.history.store.latest_run("erase").trace_id in page.inner_text("footer")

    assert [row[:3] for row in table(dashboard, "/heals")] == [["apply", "1", "1 of 1"]]
    assert browser.sentinel.preflight("Again", know=0.8, uncertainty=0.1).calibration.measured == 0.8
    browser.replay("apply", heal="update")
    assert table(dashboard, "/heals") == []


def test_a_heal_is_fixed_only_by_a_real_run_that_reached_its_step(dashboard):
    store = dashboard.history.store
    heals = [{"step": 2, "path": path, "before": "a", "after": "b"} for path in ("1", "2[1].1", "2[2].1")]
    stored_run(store, "loop", 50, heals=heals)
    stored_run(store, "click", 50, heals=heals, loose=True)
    stored_run(store, "loop", 40, [("1", "skipped"), ("2", "done")])
    stored_run(store, "loop", 30, [("1", "done"), ("2[1].1", "done")], dry_run=True)
    assert sorted(row[1:3] for row in table(dashboard, "/heals")) == [["1", "1 of 2"], ["2.1", "1 of 2"]]
    stored_run(store, "loop", 20, [("1", "skipped"), ("2[1].1", "done")])
    assert [row[1] for row in table(dashboard, "/heals")] == ["1"]


def test_filters_ignore_case_agree_with_their_columns_and_survive_back(page, dashboard, evaluator):
    store = dashboard.history.store
    stored_run(store, "Überweisung", 3, status="failed", reason="not_found")
    stored_run(store, "Überweisung", 2, unconfirmed=["2"])
    stored_run(store, "Überweisung 2", 1, status="failed", reason="covered")
    for name, scores in (("mixed", (0.65, 1)), ("good", (0.949,))):
        trace_id = evaluator.log_trace(name, framework="LangChain")
        for score in scores:
            dashboard.history.save_evaluation({"id": f"{name}{score}", "passed": True}, trace_id, "all", score)
    assert [(row[1], row[7]) for row in table(dashboard, "/traces?min_score=0.95&framework=langchain")] == [
        ("good", "0.95")
    ]
    assert [row[1] for row in table(dashboard, "/traces?min_score=0.7&max_score=0.9")] == []
    assert [row[4] for row in table(dashboard, "/runs?status=OK&reason=UNCONFIRMED")] == ["unconfirmed"]

    page.goto(dashboard.url + "runs")
    page.get_by_label("Lesson").fill("üBERWEISUNG")
    follow(page, "Filter", "button")
    page.get_by_label("Reason").fill("Not Found")
    page.get_by_label("Status").select_option("failed")
    follow(page, "Filter", "button")
    assert [row[4] for row in rows(page)] == ["not_found"]
    page.go_back()
    assert [page.get_by_label(name).input_value() for name in ("Lesson", "Reason", "Status")] == ["üBERWEISUNG", "", ""]
    assert [row[4] for row in rows(page)] == ["unconfirmed", "not_found"]


def test_rules_with_one_definition_keep_their_own_counts(dashboard, evaluator):
    definition = {"name": "no_pii", "type": "min_length", "config": {"min_length": 5}}
    evaluator.deploy_rule("first", "custom", definition)
    evaluator.evaluate_output("no", "custom")
    evaluator.deploy_rule("second", "custom", definition)
    evaluator.evaluate_output("long enough", "custom")
    evaluator.evaluate_output("no", "custom", custom_rules=[definition])
    counts = {row[0]: row[-1] for row in table(dashboard, "/rules")}
    assert [counts[name] for name in ("first", "second", "no_pii")] == ["1 of 2", "0 of 1", "–"]


def test_a_released_store_shows_its_lessons_and_policy_refusals(dashboard, monkeypatch):
    store = dashboard.history.store
    runs = {
        "order": {"verification": {"ok": False}, "reason": "policy_denied", "message": "The policy forbids it."},
        "click": {"verification": None},
        "type": {"reason": "killed"},
    }
    with monkeypatch.context() as released:
        released.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:2])
        released.setattr(schema, "VERSION", 2)
        for name, metadata in runs.items():
            body = Trace(trace_id=name, agent_name=name, framework="iris", metadata=metadata).model_dump_json()
            store._write(
                "INSERT INTO traces VALUES ('local', ?1, ?1, 'iris', ?2, ?2, 1, 0, 'failed', ?3)",
                (name, time.time(), body),
            )
        store._write("INSERT INTO verdicts VALUES ('local', 1, 'type', 1, 3, 'type', NULL, '')", ())
        store.close()
    assert [row[0] for row in table(dashboard, "/lessons")] == ["order"]
    assert [(row[1], row[4]) for row in table(dashboard, "/denials")] == [("Policy", "The policy forbids it.")]


def test_heals_are_listed_under_the_called_lesson_with_each_change_apart(new_browser, dashboard, site):
    browser, url = new_browser(), site.page("", "/")
    browser.lessons.save(BrowserLesson(name="inner", start_url=url, steps=[click("Apply")]))
    browser.lessons.save(BrowserLesson(name="outer", steps=[{"action_type": "call", "lesson": "inner"}]))
    for name in ("Apply…", "Apply…", "Apply!"):
        site.page(f"<button>{name}</button>", "/")
        browser.replay("outer")
    listed = [(row[0].split()[0][:5], *row[1:3], row[4]) for row in table(dashboard, "/heals")]
    assert listed == [("inner", "1", "2 of 3", 'button "Apply…"'), ("inner", "1", "1 of 3", 'button "Apply!"')]
