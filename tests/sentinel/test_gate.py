import contextlib
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import PureWindowsPath

import pytest

from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserActionType
from iris.sentinel.gate import Sentinel
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.sqlite import file_uri

SURE = {"know": 0.9, "uncertainty": 0.1}
UNSURE = {"know": 0.3, "uncertainty": 0.7}


def rows(settings, columns):
    with contextlib.closing(sqlite3.connect(settings.state_dir / "ledger.db")) as database:
        return database.execute(f"SELECT {columns} FROM assessments ORDER BY id").fetchall()


def test_only_observing_calls_pass_a_closed_gate(settings):
    sentinel = Sentinel(settings)
    observing = ["map", "stale", "find", "match", "compile", "verify", "read", "console", "network"]
    calls = [*BrowserActionType, *observing, "execute", "record", "evaluate", "teleport", "", None]
    passed = [call for call in calls if sentinel.verdict(call).allowed]
    flow = ["if", "for_each", "repeat", "call"]  # The steps inside each pass the gate themselves.
    assert set(passed) == {"wait", "screenshot", "extract", "assert", "pdf", "hand_over", *flow, *observing}
    assert not (settings.project_dir / ".empirica").exists()


@pytest.mark.parametrize(("know", "uncertainty", "ready"), [(0.7, 0.35, True), (0.69, 0, False), (1, 0.36, False)])
def test_thresholds_are_inclusive(settings, know, uncertainty, ready):
    sentinel = Sentinel(settings)
    assert sentinel.preflight("job", know=know, uncertainty=uncertainty).gate_open is ready
    assert sentinel.check(know=know, uncertainty=uncertainty).decision == ("proceed" if ready else "investigate")


def test_latest_check_outranks_a_confident_preflight_and_ends_with_its_transaction(settings):
    sentinel = Sentinel(settings)
    sentinel.preflight("job", **SURE)
    sentinel.check(**SURE)
    sentinel.check(**UNSURE)
    assert sentinel.verdict("click").rule == 5
    sentinel.check(**SURE)
    sentinel.preflight("next job", **UNSURE)
    assert sentinel.verdict("click").rule == 4


def test_check_outside_a_transaction_opens_nothing_and_says_so(settings):
    sentinel = Sentinel(settings)
    assert "Not recorded" in sentinel.check(**SURE).next_step
    sentinel.preflight("job", **SURE)
    sentinel.postflight(**SURE)
    late = sentinel.check(**SURE)
    assert (late.recorded, late.gate_open, sentinel.verdict("click").rule) == (False, False, 2)


@pytest.mark.parametrize(
    "bad", [-0.1, 7, 10**400, float("nan"), float("inf"), True, "0.9", None], ids=lambda v: f"{v!r:.9}"
)
def test_bad_vector_is_refused_by_name(settings, bad):
    sentinel = Sentinel(settings)
    with pytest.raises(UsageError, match="`know` must be a number from 0 to 1"):
        sentinel.preflight("job", know=bad, uncertainty=0)
    with pytest.raises(UsageError, match="`uncertainty`"):
        sentinel.check(know=1, uncertainty=bad)
    assert sentinel.verdict("click").rule == 1


def test_check_keeps_its_context_and_cuts_a_huge_one_to_valid_json(settings):
    sentinel = Sentinel(settings)
    sentinel.preflight("'; DROP TABLE assessments; \0 \ud800", **SURE)
    sentinel.check(**SURE, context={"url": "/a", "writes": ["POST /a"]})
    sentinel.check(**SURE, context={"url": "/a", "names": ["é" * 900] * 900})
    small, huge = (text for (text,) in rows(settings, "context")[1:])
    assert json.loads(small) == {"url": "/a", "writes": ["POST /a"]}
    assert json.loads(huge)["url"] == "/a"
    assert len(huge) <= 50_000


def test_one_script_never_opens_the_gate_of_another_alive_or_killed(settings, start_script):
    before = Sentinel(settings)
    script = start_script('sentinel.preflight("job", know=1, uncertainty=0)')
    assert before.verdict("click").rule == Sentinel(settings).verdict("click").rule == 1
    script.kill()
    script.wait()
    assert Sentinel(settings).verdict("click").rule == 1


def test_closed_sentinel_denies(settings):
    sentinel = Sentinel(settings)
    sentinel.preflight("job", **SURE)
    sentinel.close()
    assert sentinel.verdict("click").rule == 2


def test_many_threads_start_one_ledger_and_keep_their_own_gates(settings):
    def work(number):
        sentinel = Sentinel(settings)
        sentinel.preflight("job", **(SURE if number % 2 else UNSURE))
        return sentinel.verdict("click").rule

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(16))) == [4, 3] * 8


def test_go_ahead_is_marked_measured_and_leaves_the_earlier_transaction_alone(settings):
    sentinel = Sentinel(settings)
    sentinel.preflight("the agent's job", **UNSURE)
    with pytest.raises(KeyError), sentinel.go_ahead("a person's job") as go_ahead:
        assert sentinel.verdict("click").reason == "go_ahead"
        go_ahead.record(True)
        raise KeyError("hunter2")
    assert sentinel.verdict("click").rule == 4
    assert rows(settings, "phase, go_ahead, know, note")[1:] == [
        ("preflight", 1, 1.0, "a person's job"),
        ("postflight", 1, 0.5, "1 of 2 runs succeeded; stopped by KeyError"),
    ]


def test_shared_go_ahead_submits_once_and_ends_for_all(settings):
    shared = SharedGoAhead(settings, "a test run")
    shared.open()
    first, second = shared.sentinel(), shared.sentinel()
    first.close()
    assert (first.verdict("click").allowed, second.verdict("click").allowed) == (False, True)
    for ok in (True, True, True, False):
        shared.record(ok)
    shared.close()
    shared.close()
    assert second.verdict("click").rule == 2
    assert rows(settings, "phase, know") == [("preflight", 1.0), ("postflight", 0.75)]


def test_what_one_test_submits_concerns_no_other(settings):
    shared = SharedGoAhead(settings, "a test run")
    tests = [shared.sentinel() for _ in range(4)]
    tests[0].preflight("mine", **UNSURE)
    tests[1].check(**UNSURE)
    tests[2].postflight(**SURE)
    assert [sentinel.verdict("click").rule for sentinel in tests] == [4, 5, 2, 3]


@pytest.mark.parametrize("file", ["iris/ledger.db", "sessions/sessions.db"])
def test_ledger_that_turns_corrupt_denies_with_its_path(settings, file):
    sentinel = Sentinel(settings)
    assert sentinel.preflight("job", **SURE).gate_open
    ledger = settings.project_dir / ".empirica" / file
    ledger.parent.mkdir(exist_ok=True)
    ledger.write_text("not a database " * 100)
    verdict = sentinel.verdict("click")
    assert (verdict.allowed, verdict.rule, verdict.reason) == (False, None, "ledger_unreadable")
    assert str(ledger) in verdict.message
    assert sentinel.verdict("map").allowed
    for call in (sentinel.describe, lambda: sentinel.preflight("job", **SURE), sentinel.go_ahead("job").__enter__):
        with pytest.raises(IrisError, match="not a database") as caught:
            call()
        assert caught.value.reason == "ledger_unreadable"
    lenient = Sentinel(settings.model_copy(update={"on_error": "allow"}))
    with lenient.go_ahead("job"):
        assert lenient.verdict("click").allowed


def test_newer_ledger_is_refused(settings):
    sentinel = Sentinel(settings)
    sentinel.preflight("job", **SURE)
    with contextlib.closing(sqlite3.connect(settings.state_dir / "ledger.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "Upgrade Iris" in sentinel.verdict("click").message
    with pytest.raises(IrisError, match="format 99"):
        sentinel.preflight("job", **SURE)


def test_the_embedded_ledger_forgets_whole_transactions_after_retention_days(settings):
    sentinel = Sentinel(settings.model_copy(update={"retention_days": 7}))
    for intent in ("old", "long"):
        sentinel.preflight(intent, **SURE)
        sentinel.postflight(**SURE)
    with contextlib.closing(sqlite3.connect(settings.state_dir / "ledger.db", isolation_level=None)) as ledger:
        ledger.execute("UPDATE assessments SET at = at - 8 * 86400 WHERE id < 4")
        assert sentinel.preflight("new", **SURE).gate_open
        assert ledger.execute("SELECT note FROM assessments").fetchall() == [("long",), ("",), ("new",)]


@pytest.mark.skipif(os.name == "nt", reason="there, //folder/file names no local file")
def test_sqlite_opens_the_uri_of_a_unc_path(tmp_path):
    path = PureWindowsPath(f"/{tmp_path}/a #1.db")
    assert path.drive.startswith("\\\\")
    sqlite3.connect(f"{file_uri(path)}?mode=rwc", uri=True).close()
    assert (tmp_path / "a #1.db").exists()
