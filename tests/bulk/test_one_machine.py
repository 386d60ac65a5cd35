"""The real command, with real deaths."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from fixtures.counting_app.app import PASSWORD
from iris.bulk import run_rows
from iris.cli import main
from tests.bulk.desk import APP, PATIENCE_S, arguments, family, kill, lesson, orders, results, started, statuses, until
from tests.support.docs import blocks

pytestmark = pytest.mark.slow


def test_a_job_runs_each_row_once_and_guards_against_running_it_again(app, capsys):
    orders(4)
    assert main(arguments(app, "--workers", 2)) == 0
    assert capsys.readouterr().out == "4 rows: 4 done. Results: out.csv\n"
    assert [(row["Reference"], row["status"], row["receipt"]) for row in results()] == [
        (reference, "done", order["receipt"]) for reference, order in sorted(app.orders.items())
    ]
    assert app.logins <= 2
    data = Path("rows.csv").read_text()
    for text, more, cause in (
        (data, [], "Pass --resume"),
        (data, ["--resume", "--base-url", f"{app.origin}/other"], "Resume with the same"),
        (data, ["--resume", "--out", "other.csv"], "add --job"),
        (data, ["--retry", "2"], "Row 2 is done"),
        (data.replace("Customer 3", "Costumer 3"), ["--resume"], "what was row 3 has run"),
    ):
        Path("rows.csv").write_text(text)
        assert main(arguments(app, *more)) == 2
        assert cause in capsys.readouterr().err
    Path("rows.csv").write_text(data.replace("002,", "new,Added,1\n002,"))
    assert main(arguments(app, "--resume")) == 0
    assert app.writes == Counter(["new", "002", "003", "004", "005"])


def test_no_row_is_written_twice_whatever_is_killed(app, capsys):
    orders(5)
    with started(arguments(app)) as driver:
        # The driver, its worker, Playwright's driver, and then Chromium.
        victims = {"002": slice(1, 2), "003": slice(3, None), "005": slice(None)}
        app.on_write = lambda reference: kill(family(driver.pid)[victims.get(reference, slice(0))])
        assert driver.wait(PATIENCE_S) == -signal.SIGKILL
    assert "skipped" not in statuses(), "a file from before a crash must not say that written rows never ran"
    app.on_write = lambda _: None
    assert main(arguments(app, "--resume")) == 1
    assert statuses() == ["unknown", "unknown", "done", "unknown", "done"]
    assert "To settle: rows 2, 3, 5 may have written" in capsys.readouterr().out
    assert app.writes == Counter(["002", "003", "004", "005", "006"])
    del app.writes["005"]
    assert main(arguments(app, "--mark-done", "2-3", "--retry", "5", "--resume")) == 0
    assert statuses() == ["done"] * 5 and set(app.writes.values()) == {1} and len(app.writes) == 5


def test_a_row_killed_after_typing_runs_again_and_its_secret_is_kept_nowhere(site):
    typed = "oninput=\"fetch('/typed')\""
    site.page(f"<form method=post action=/save><input aria-label=Password name=p {typed}><button>Go</button>", "/")

    def on_typed(_request):
        del site.routes["/typed"]
        worker = next(p for p in family(os.getpid()) if "iris.bulk.child" in " ".join(p.cmdline()))
        kill([worker])
        return ""

    site.routes["/typed"] = on_typed
    Path("rows.csv").write_text("password\nhunter22\n")
    job = lesson("/", ("type", "Password", "{{password}}"), ("wait", None, "1"), ("click", "Go", None))
    result = run_rows(job, "rows.csv", base_url=site.origin, harmless=["/typed"], timeout_ms=60_000)
    assert result.ok and site.writes == [("POST", "/save", "p=hunter22")]
    assert [path for _, path, _ in site.requests].count("/") == 2
    holders = [path.name for path in Path().rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()]
    assert holders == ["rows.csv"]


def test_ctrl_c_finishes_the_row_that_is_writing_and_a_second_run_is_kept_out(app, capsys):
    orders(3)
    writing, go_on = threading.Event(), threading.Event()
    app.on_write = lambda _: writing.set() or go_on.wait(PATIENCE_S)
    with started(arguments(app), stderr=subprocess.PIPE, preexec_fn=_hear_ctrl_c) as driver:
        until(writing.is_set)
        assert main(arguments(app, "--resume")) == 2
        assert "running in another process" in capsys.readouterr().err
        driver.send_signal(signal.SIGINT)
        assert any(line.startswith("Stopping") for line in driver.stderr)
        go_on.set()
        assert driver.wait(PATIENCE_S) == 130
    assert (statuses(), app.writes) == (["done", "skipped", "skipped"], {"002": 1})


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell has its background jobs ignore it.


def test_repeated_failures_stop_the_job(site):
    Path("rows.csv").write_text("name\nAnn\nBo\nCy\n")
    job = lesson(site.page("Moved"), ("type", "Name", "{{name}}", {"timeout_ms": 1}))
    result = run_rows(job, "rows.csv", out="out.csv", max_failures=2, timeout_ms=60_000)
    assert (result.ok, result.to_settle, statuses()) == (False, (), ["failed", "failed", "skipped"])
    assert "2 rows failed one after another" in result.stopped and Path(results()[0]["report"]).is_file()


def test_a_callback_answers_the_policy_s_questions(site):
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["/save"]')
    Path("rows.csv").write_text("name\nAnn\nBo\n")
    page = site.page("<form method=post action=/save><input aria-label=Name name=n><button>Go</button>")
    job = lesson(page, ("type", "Name", "{{name}}"), ("click", "Go", None))
    result = run_rows(job, "rows.csv", approve=lambda question: question.body == "n=Bo", timeout_ms=60_000)
    assert (result.unconfirmed, result.skipped, result.to_settle, site.writes) == (
        1,
        1,
        (),
        [("POST", "/save", "n=Bo")],
    )


@pytest.mark.parametrize("script", blocks("docs/bulk.md", "python"))
def test_the_example_runs_as_a_plain_script(app, script):
    Path("example.py").write_text(script.replace("http://127.0.0.1:8000", app.origin))
    Path("fixtures").symlink_to(APP.parent)
    environment = {**os.environ, "IRIS_SECRET_PASSWORD": PASSWORD, "IRIS_TIMEOUT_MS": "60000"}
    run = subprocess.run([sys.executable, "example.py"], env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "3 of 3 done\n", "")
    assert app.orders["00417"]["customer"] == "María Öz"
