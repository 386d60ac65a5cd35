import http.client
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

from iris.batch.results import StepResult
from iris.cli import main
from iris.traces.records import Span, Trace, iso
from iris.traces.store import TraceStore
from tests.support.axe import serious_findings

MARKUP = '"><img src=x onerror="document.title=1"></pre>'
PATHS = ["/usage", "/", "/usage?days=1", "/runs", "/traces", "/denials", "/heals", "/evaluations", "/rules", "/lessons"]


@pytest.fixture
def filled(dashboard, evaluator):
    """Three runs of which the last fails, 55 plain traces, one full of markup, and another tenant's."""
    store, now = dashboard.history.store, time.time()
    for n, status in enumerate(["ok", "ok", "failed"]):
        heals = [{"step": 1, "before": 'button "Save"', "after": f"button {n} {MARKUP}"}] * (n < 2)
        metadata = {"status": status, "lesson": "checkout", "url": "http://shop.example/", "heals": heals}
        run = Trace(agent_name="checkout", framework="iris", output="{}", metadata=metadata, timestamp=iso(now - 9 + n))
        receipt = StepResult(step=1, action_type="click", status="done", wanted='button "Save"').model_dump_json()
        attributes = {"iris.step": 1, "iris.status": "done", "iris.receipt": receipt}
        store.finish(run, [Span(name="click", start_time=run.timestamp, status_code="OK", attributes=attributes)])
    store.save_verdict("click", False, 4, f"No CHECK yet {MARKUP}", run.trace_id)
    for n in range(55):
        evaluator.log_trace("support", cost_usd=0.1, latency_ms=n, timestamp=iso(now - 3 * 86400))
    spans = [{"name": MARKUP, "start_time": iso(now), "attributes": {MARKUP: MARKUP}}]
    marked = evaluator.log_trace(MARKUP, framework=MARKUP, input=MARKUP, output=MARKUP, spans=spans)
    rule = {"name": MARKUP, "type": "excludes_keywords", "config": {"keywords": [MARKUP]}}
    evaluator.deploy_rule(MARKUP, "safety", rule, description=MARKUP)
    evaluator.evaluate_output(MARKUP, "safety", trace_id=marked)
    with TraceStore(store.path, tenant="other") as other:
        theirs = Trace(agent_name="stranger", framework="iris", cost_usd=9, metadata={"heals": [{"step": 1}]})
        other.finish(theirs)
        other.save_verdict("stranger", False, 1, "stranger")
    return {"run": run.trace_id, "marked": marked, "theirs": theirs.trace_id}


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def rows(page):
    return [row.split("\t") for row in page.locator("tbody tr:visible").all_inner_texts()]


def test_every_page_is_accessible_and_shows_markup_as_text(page, dashboard, filled):
    for path in [*PATHS[1:], f"/traces/{filled['marked']}", f"/traces/{filled['run']}", "/nowhere"]:
        page.goto(dashboard.url + path[1:])
        assert (page.locator("img").count(), "stranger" in page.content()) == (0, False), path
        assert serious_findings(page) == [], path


def test_the_dark_theme_is_accessible_and_fits_a_phone(page, dashboard, filled):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 375, "height": 700})
    for path in ("", "runs"):
        page.goto(dashboard.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert serious_findings(page) == []


def test_a_user_filters_pages_and_follows_a_denial_to_its_run(page, dashboard, filled):
    def follow(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()

    page.goto(dashboard.url)
    follow("link", "Usage")
    totals = dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))
    assert [totals[name] for name in ("Traces", "Failed", "Agent cost", "Gate denials")] == ["59", "1.7%", "$5.50", "1"]
    assert page.get_by_role("img").count() == 3

    follow("link", "Traces")
    page.get_by_label("Agent").fill("support")
    page.get_by_label("Order").select_option("Slowest")
    follow("button", "Filter")
    follow("link", "Next")
    assert [row[5] for row in rows(page)] == ["4 ms", "3 ms", "2 ms", "1 ms", "0 ms"]

    follow("link", "Runs")
    page.get_by_label("Status").select_option("failed")
    follow("button", "Filter")
    assert [(row[1], row[3]) for row in rows(page)] == [("checkout", "failed")]

    follow("link", "Heals")
    heals = [["checkout", "1", "1 of 3", 'button "Save"', f"button {turn} {MARKUP}"] for turn in (1, 0)]
    assert [row[:5] for row in rows(page)] == heals

    follow("link", "Denials")
    follow("link", "checkout")
    assert page.url.endswith(filled["run"])
    follow("link", "Open the run report")
    assert "checkout" in page.locator("h1").inner_text()


def test_an_empty_project_has_every_page_and_gains_no_files(dashboard, tmp_path):
    assert {get(dashboard.url, path)[0] for path in (*PATHS, "/jobs", "/assessments")} == {200}
    assert not (tmp_path / ".empirica").exists()


def test_other_host_names_and_other_tenants_are_refused(dashboard, filled):
    assert dashboard.server_address[0] == "127.0.0.1"
    assert get(dashboard.url, "/", Host="localhost.site.example")[0] == 403
    assert [get(dashboard.url, f"/traces/{filled['theirs']}{end}")[0] for end in ("", "/report")] == [404, 404]


@pytest.mark.parametrize("query", ["since=soon", "min_score=nan", "page=0", "sort=rowid"])
def test_a_bad_filter_is_explained(dashboard, query):
    status, body = get(dashboard.url, f"/traces?{query}")
    assert status == 400 and f"`{query.partition('=')[0]}` must be" in body


def test_the_command_serves_and_a_taken_port_is_a_usage_error(capsys):
    command = [sys.executable, "-m", "iris", "dashboard", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert "Nothing is stored yet" in get(url, "/usage")[1]
            assert main(["dashboard", "--port", str(urlsplit(url).port)]) == 2
        finally:
            process.terminate()
    assert "Choose another with --port" in capsys.readouterr().err
