"""The code that both engines run a row with, in a real Chromium."""

import asyncio
import contextlib
import itertools
import os
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from iris.bulk.attempt import Ticket
from iris.bulk.records import Exposure, Instructions, Job, NewRow
from iris.bulk.runner import RowRunner
from iris.bulk.store import open_store
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.settings import Policy, load_settings
from tests.bulk.desk import PATIENCE_S, lesson, until

FORM = "<form method=post action=/save><label>Name <input name=name {}></label><button>Save</button></form>"
TYPE, SAVE = ("type", "Name", "{{name}}"), ("click", "Save", None)
FAIL = ("click", "No such button", None, {"timeout_ms": 1})


class Bench:
    def __init__(self, store, runner, loop):
        self.store, self._runner, self._loop, self._ids = store, runner, loop, itertools.count()

    def start(self, job, names=("Ann",), **options):
        name = str(next(self._ids))
        self.job, self._instructions = (
            Job(name=name, id=name, run=name, lesson="job"),
            Instructions(lesson=job, **options),
        )
        rows = [NewRow(key=n, number=at, cells={}, params={"name": n}) for at, n in enumerate(names, 2)]
        self.store.begin(self.job, rows, self._instructions)
        return self.submit()

    def submit(self):
        async def work():
            for key in self.store.pending(self.job, 9):
                await self._runner.run(Ticket(self.job, key, "claim"), self._instructions)
            return list(self.store.rows(self.job))

        return asyncio.run_coroutine_threadsafe(work(), self._loop)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).result(PATIENCE_S)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    settings = load_settings(project_dir=tmp_path_factory.mktemp("rows"), timeout_ms=60_000)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    with open_store(settings) as store, contextlib.closing(SharedGoAhead(settings, "Test")) as go_ahead:
        runner = RowRunner(store, settings, go_ahead)
        yield Bench(store, runner, loop)
        asyncio.run_coroutine_threadsafe(runner.close(), loop).result(PATIENCE_S)
    loop.call_soon_threadsafe(loop.stop)


def test_rows_share_nothing_but_the_login(bench, site):
    page = site.page("""<label>Name <input oninput="keep(this.value)"></label>
        <label>Seen <input id=seen></label><script>
        const keep = v => { localStorage.x = sessionStorage.x = window.name = v; document.cookie = 'x=' + v }
        seen.value = [localStorage.x, sessionStorage.x, window.name, document.cookie, history.length].join('|')
        onpagehide = () => keep('late')</script>""")
    state = {"cookies": [{"name": "login", "value": "1", "url": site.origin}], "origins": []}
    job = lesson(page, ("extract", "Seen", "value", {"output": "seen"}), TYPE)
    rows = bench.run(job, ["Ann", "Bo", "Cy"], storage_state=state)
    assert [row.outcome.outputs for row in rows] == [{"seen": "|||login=1|2"}] * 3


def test_a_login_in_session_storage_reaches_each_row(bench, site):
    log_in = site.page('<label>Code <input oninput="sessionStorage.code = this.value"></label>')
    page = site.page(FORM.format("id=seen") + "<script>seen.value = sessionStorage.code</script>")
    job = lesson(page, ("extract", "Name", "value", {"output": "seen"}), TYPE)
    rows = bench.run(job, ["Ann", "Bo"], setup=lesson(log_in, ("type", "Code", "7")))
    assert [(row.outcome.outputs, row.exposure) for row in rows] == [({"seen": "7"}, Exposure.NONE)] * 2


def test_a_row_that_sent_nothing_may_run_again_even_after_a_click(bench, site):
    (row,) = bench.run(lesson(site.page(FORM.format("pattern=[0-9]+")), TYPE, SAVE, FAIL))
    assert (row.state, row.exposure, site.writes) == ("failed", Exposure.NONE, [])
    assert row.outcome.report.endswith(".html")


@pytest.mark.parametrize(
    ("html", "steps", "exposure"),
    [
        (FORM.format(""), [TYPE, SAVE], Exposure.WRITES),
        (FORM.format("oninput=\"fetch('/save', {method: 'PUT'})\""), [TYPE], Exposure.WRITES),
        (FORM.format("oninput=\"new Image().src = '/save?name=' + this.value\""), [TYPE], Exposure.READS),
        ("<a href=/save>Save</a>", [SAVE], Exposure.READS),
        ("", [("navigate", None, "/save?name={{name}}")], Exposure.READS),
    ],
)
def test_intent_is_stored_before_anything_that_may_write_arrives(bench, site, html, steps, exposure):
    stored = []
    site.routes["/save"] = lambda _: stored.append(bench.store.row(bench.job, 2).exposure) or "Saved"
    site.routes["/wait"] = lambda _: until(lambda: stored) and "Arrived"
    job = lesson(site.page(html), *steps, ("navigate", None, "/wait"), FAIL, parameters={"name": {}})
    (row,) = bench.run(job, harmless=("/wait",))
    assert set(stored) == {Exposure.WRITES}, row.outcome.message
    assert (row.state, row.exposure) == ("failed", exposure)


def test_typing_beside_an_open_socket_may_write(bench, site):
    script = (
        "<script>new WebSocket(location.href.replace('http', 'ws')).onclose = () => document.body.append('Up')</script>"
    )
    (row,) = bench.run(lesson(site.page(FORM.format("") + script), ("assert", None, "Up"), TYPE, FAIL))
    assert row.exposure is Exposure.WRITES


def test_a_worker_that_has_lost_its_claim_writes_nothing(bench, site):
    site.routes["/form"] = lambda _: bench.store.abandon_all(bench.job) or FORM.format("")
    (row,) = bench.run(lesson(f"{site.origin}/form", TYPE, SAVE))
    assert (row.state, site.writes) == ("pending", [])


def test_a_lapsed_login_is_made_again_for_a_row_that_has_not_written(bench, site):
    site.page("<label>Code <input></label>", "/login")
    visits = itertools.count()
    site.routes["/form"] = lambda _: FORM.format("") if next(visits) else (303, {"Location": "/login"}, "")
    job = lesson(f"{site.origin}/form", ("assert", None, "/form", {"condition": "url", "timeout_ms": 300}), TYPE, SAVE)
    (row,) = bench.run(job, setup=lesson(f"{site.origin}/login", ("type", "Code", "1")))
    assert (row.state, site.writes) == ("unconfirmed", [("POST", "/save", "name=Ann")])
    assert [path for _, path, _ in site.requests].count("/login") == 3


def test_a_failed_login_stops_the_job_at_once(bench, site):
    rows = bench.run(lesson(site.page(""), TYPE), ["Ann", "Bo"], setup=lesson(site.page("", "/login"), FAIL))
    assert [row.state for row in rows] == ["pending", "pending"]
    assert bench.store.stopped(bench.job).startswith("The set-up lesson failed. Step 1")
    assert [path for _, path, _ in site.requests].count("/login") == 1


def test_the_policy_holds_for_rows(bench, site):
    bench.run(lesson(site.page(FORM.format("")), TYPE))  # It leaves a context that was made ready with no policy.
    (row,) = bench.run(lesson(site.page(FORM.format("")), TYPE, SAVE), policy=Policy(read_only=True))
    assert (row.state, row.outcome.reason, row.exposure, site.writes) == ("failed", "policy_denied", Exposure.NONE, [])


@pytest.mark.parametrize("policy", [Policy(confirm_writes=("/save",)), Policy(confirm_elements=("Save",))])
def test_a_row_waits_for_approval_without_its_page(bench, site, policy):
    (row,) = bench.run(lesson(site.page(FORM.format("")), TYPE, SAVE), policy=policy)
    assert (row.state, site.writes) == ("waiting", []) and 'button "Save"' in row.question.approval.element
    bench.store.answer(bench.job, row, approve=True)
    (row,) = bench.submit().result(PATIENCE_S)
    assert (row.state, len(site.writes)) == ("unconfirmed", 1)


def test_a_row_that_has_written_waits_with_its_page_open(bench, site):
    site.page("<form method=post action=/pay><button>Pay</button></form>", "/save")
    job = lesson(site.page(FORM.format("")), TYPE, SAVE, ("click", "Pay", None))
    running = bench.start(job, policy=Policy(confirm_writes=("/pay",)), approval_wait_s=PATIENCE_S)
    (row,) = until(lambda: bench.store.asking(bench.job))
    assert row.state == "running" and bench.store.answer(bench.job, row, approve=True)
    assert running.result(PATIENCE_S)[0].state == "unconfirmed"
    assert [path for _, path, _ in site.writes] == ["/save", "/pay"]


def test_rows_keep_to_the_rate_of_their_origin(bench, site):
    began, arrivals = time.monotonic(), []
    site.routes["/form"] = lambda _: arrivals.append(time.monotonic() - began) or FORM.format("")
    bench.run(lesson(f"{site.origin}/form", TYPE), ["Ann", "Bo"], rates={site.origin: 40, "*": 0.01})
    assert arrivals[1] >= 1.49


@pytest.mark.parametrize("value", ["hunter22", "731"])
def test_a_value_typed_into_a_password_field_is_found_to_be_secret(bench, site, value):
    (row,) = bench.run(lesson(site.page(FORM.format("type=password")), TYPE), [value])
    assert (row.outcome.secret_params, row.outcome.entered) == (("name",), {})


def test_a_write_that_nothing_confirms_is_unconfirmed_and_says_what_the_site_answered(bench, site):
    site.routes["/save"] = "<p>Tageslimit erreicht.</p>"
    (row,) = bench.run(lesson(site.page(FORM.format("")), TYPE, SAVE))
    assert (row.state, row.outcome.entered) == ("unconfirmed", {"name": "Ann"})
    assert "Tageslimit erreicht." in row.outcome.message


def busy_at_first(site, path, status=429, headers=None):
    """The route turns its first request away. Gives the times at which requests came."""
    arrivals = []

    def route(_request):
        arrivals.append(time.monotonic())
        return "Saved" if arrivals[1:] else (status, {"Retry-After": 1} if headers is None else headers, "Busy")

    site.routes[path] = route
    return arrivals


@pytest.mark.parametrize("status", [429, 503])
def test_a_row_that_was_turned_away_runs_again_after_the_wait(bench, site, status):
    arrivals = busy_at_first(site, "/save", status)
    site.page(FORM.format(""), "/new")
    job = lesson(site.page("<a href=/new>New</a>"), ("click", "New", None), TYPE, SAVE)
    (row,) = bench.run(job)
    assert (row.state, len(arrivals)) == ("unconfirmed", 2) and arrivals[1] - arrivals[0] >= 1


@pytest.mark.parametrize("method", ["get", "post"])
def test_a_row_that_was_turned_away_after_a_write_is_not_run_again(bench, site, method):
    site.page("<form method=post action=/pay><button>Pay</button></form>", "/save")
    arrivals = busy_at_first(site, "/pay", headers={"Retry-After": 600})
    page = site.page(FORM.format("").replace("post", method))
    (row,) = bench.run(lesson(page, TYPE, SAVE, ("click", "Pay", None)))
    assert (row.state, row.exposure, len(arrivals)) == ("failed", Exposure.WRITES, 1)
    assert bench.store.held_for(bench.job) > 300


def test_the_job_is_held_by_the_answer_itself_and_not_only_by_the_row_s_failure(bench, site):
    busy_at_first(site, "/form", headers={"Retry-After": formatdate(time.time() + 7_200, usegmt=True)})
    bench.run(lesson(site.page("<iframe src=/form></iframe>"), ("wait", None, "0.5"), parameters={"name": {}}))
    assert round(bench.store.held_for(bench.job), -3) == 7_000


def test_a_503_that_names_no_wait_may_have_been_stored(bench, site):
    arrivals = busy_at_first(site, "/save", 503, {})
    (row,) = bench.run(lesson(site.page(FORM.format("")), TYPE, SAVE))
    assert (row.state, row.exposure, len(arrivals)) == ("failed", Exposure.WRITES, 1)


def test_a_wait_of_hours_stops_the_job_and_puts_the_row_back(bench, site):
    busy_at_first(site, "/save", headers={"Retry-After": 7_200})
    rows = bench.run(lesson(site.page(FORM.format("")), TYPE, SAVE), ["Ann", "Bo"])
    assert [(row.state, row.exposure) for row in rows] == [("pending", Exposure.NONE)] * 2
    assert "pause of 2.0 hours" in bench.store.stopped(bench.job) and len(site.writes) == 1


def test_one_row_s_password_is_in_nothing_that_another_row_leaves(bench, site):
    site.routes["/form"] = lambda _: (
        FORM.format("type=password") if not site.writes else "<button>No first-word</button>"
    )
    job = lesson(f"{site.origin}/form", TYPE, SAVE)
    job.steps[0].timeout_ms = 1_000
    _, row = bench.run(job, ["first-word", "second-word"], column_values={"name": "first-word\0second-word"})
    report = Path(row.outcome.report)
    assert "No ••••" in report.read_text(encoding="utf-8") and "first-word" not in row.outcome.message
    files = [report, *(report.parents[1] / name for name in ("traces.db", "traces.db-wal"))]
    assert not any(b"first-word" in file.read_bytes() for file in files)
    assert os.name != "posix" or {file.stat().st_mode & 0o077 for file in files} == {0}
