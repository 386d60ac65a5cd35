"""What scripts rely on: the exit codes, pytest's options, and the dashboard on an older store."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

import pytest

from fixtures.counting_app.app import CountingApp
from iris.cli import main
from tests.release import stored

IRIS = [sys.executable, "-m", "iris"]
ROUTES = "/runs /traces /heals /denials /evaluations /rules /traces/{trace_id} /traces/{trace_id}/report"


def test_success_failure_and_bad_usage_keep_their_exit_codes(capsys):
    Path("broken.json").write_text("{")
    assert main(["lessons", "check", str(stored.restore("first_order.json"))]) == 0
    assert main(["lessons", "check", "broken.json"]) == 1
    assert subprocess.run([*IRIS, "run", "--no-such-flag"], capture_output=True).returncode == 2
    capsys.readouterr()
    code = main(["run", "no_such_lesson", "--json"])
    failure = json.loads(capsys.readouterr().out)
    assert (code, failure["ok"], failure["reason"]) == (2, False, "lesson_not_found")
    assert "no_such_lesson" in failure["message"]


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX pipe")
def test_a_reader_that_left_is_exit_code_141():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        assert subprocess.run([*IRIS, "lessons", "schema"], stdout=output).returncode == 141


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_is_exit_code_130():
    asked = threading.Event()

    class BlankSite(CountingApp):
        def respond(self, *_):
            asked.set()
            return 200, {}, ""

    with BlankSite().running() as app:
        lesson = {"name": "idle", "start_url": app.origin, "steps": [{"action_type": "wait", "action_value": "60"}]}
        Path("idle.json").write_text(json.dumps(lesson))
        # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with subprocess.Popen([*IRIS, "run", "idle.json"]) as run:
            signal.signal(signal.SIGINT, before)
            assert asked.wait(60)
            run.send_signal(signal.SIGINT)
            assert run.wait(50) == 130


def test_pytest_keeps_its_options_fixtures_and_marker(pytester):
    pytester.makeini("[pytest]\niris_lessons = .\niris_heal = update\niris_collect = false")
    pytester.makepyfile(
        "import pytest\n@pytest.mark.iris_record('a')\ndef test_all(iris_browser, replay_lesson, iris_login): ..."
    )
    options = ["--iris-lessons=.", "--iris-heal=off", "--iris-heal=update", "--iris-heal=report", "--iris-collect"]
    result = pytester.runpytest_subprocess("--setup-plan", "--strict-markers", "--strict-config", *options)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*test_all*fixtures used:*iris_browser*iris_login*replay_lesson*"])


def test_the_dashboard_keeps_its_routes_and_shows_the_released_store():
    stored.restore("traces.sql")
    trace_id = stored.load("failed_result.json")["trace_id"]
    words = [*IRIS, "dashboard", "--port", "0", "--no-open"]
    pages = {}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as dashboard:
        try:
            origin = re.search(r"http://[\d.:]+", dashboard.stdout.readline())[0]
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            for route in ROUTES.split():
                with fetch(origin + route.format(trace_id=trace_id)) as reply:
                    pages[route] = reply.read().decode()
        finally:
            dashboard.terminate()
    for route in ("/runs", "/traces", "/heals", "/traces/{trace_id}", "/traces/{trace_id}/report"):
        assert "changed_order" in pages[route], route
    assert "navigate" in pages["/denials"]
    assert stored.load("result.json")["trace_id"] in pages["/evaluations"]
    assert "Receipts are numbered" in pages["/rules"]
