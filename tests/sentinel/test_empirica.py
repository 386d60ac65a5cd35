"""What only Empirica's ledger has. Each test has an instance of its own in the one shared project."""

import contextlib
import importlib.util
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile

import pytest

from iris.errors import IrisError
from iris.sentinel.gate import Sentinel
from iris.settings import load_settings
from tests.support.empirica import isolate

pytestmark = pytest.mark.slow

SURE = {"know": 0.9, "uncertainty": 0.1}


def copy_database(empirica, settings):
    copy = settings.project_dir / ".empirica/sessions/sessions.db"
    copy.parent.mkdir(parents=True)
    with (
        contextlib.closing(sqlite3.connect(empirica.database)) as old,
        contextlib.closing(sqlite3.connect(copy)) as new,
    ):
        old.backup(new)
    return copy


def test_command_works_the_gate_with_no_instance_named_and_a_go_ahead_leaves_it_alone(empirica, monkeypatch):
    isolate(monkeypatch, empirica.variables(None))
    agent, person = Sentinel(load_settings()), Sentinel(load_settings())
    empirica.submit(None, "preflight", 0.9, 0.1, sure_of_project=False)
    opened = agent.verdict("click")
    assert agent.claim() == (opened.transaction_id, 0.9)
    assert opened.rule == 3
    home = {path: path.stat().st_mtime_ns for path in empirica.home.rglob("*")}

    with person.go_ahead("Add Maria") as go_ahead:
        verdict = person.verdict("click")
        assert verdict.reason == "go_ahead"
        checked = person.check(know=0.3, uncertainty=0.55, context={"url": "/users/add"})
        assert person._ledger.state().checked_know == 0.3
        assert (checked.ledger, checked.decision, person.verdict("click").rule) == ("empirica", "investigate", 5)
        assert agent.verdict("click") == opened
        go_ahead.record(False)

    assert agent.verdict("click") == opened
    assert home == {path: path.stat().st_mtime_ns for path in empirica.home.rglob("*")}
    assert not list(empirica.root.glob(".empirica/*iris-run-*"))
    with contextlib.closing(sqlite3.connect(empirica.database)) as database:
        query = "SELECT reasoning FROM reflexes WHERE transaction_id = ? ORDER BY id"
        first, second, third = (text for (text,) in database.execute(query, [verdict.transaction_id]))
    assert first.endswith("[iris go-ahead] Add Maria")
    assert (second, third) == ('Page context: {"url":"/users/add"}', "0 of 1 runs succeeded")

    empirica.submit(None, "postflight", 0.9, 0.1, sure_of_project=False)
    assert agent.verdict("click").rule == 2


def test_script_opens_only_its_instance_and_when_killed_leaves_no_gate_open(empirica, monkeypatch, start_script):
    isolate(monkeypatch, empirica.variables("bystander"))
    bystander = Sentinel(load_settings())
    isolate(monkeypatch, empirica.variables("doomed"))
    same_instance = Sentinel(load_settings())
    script = start_script('sentinel.preflight("job", know=0.9, uncertainty=0.1)')
    assert (same_instance.verdict("click").rule, bystander.verdict("click").rule) == (3, 1)
    script.kill()
    script.wait()
    assert same_instance.verdict("click").rule == Sentinel(load_settings()).verdict("click").rule == 2


def test_scripts_with_no_instance_keep_apart_and_a_killed_go_ahead_leaves_nothing(empirica, monkeypatch, start_script):
    isolate(monkeypatch, empirica.variables(None))
    killed = start_script('held = sentinel.go_ahead("job"); held.__enter__()')
    killed.kill()
    killed.wait()
    [left] = empirica.root.glob(".empirica/active_transaction_iris-run-*")
    first, second = Sentinel(load_settings()), Sentinel(load_settings())
    assert not first.verdict("click").allowed
    assert first.preflight("job", **SURE).gate_open
    assert not second.verdict("click").allowed
    assert not left.exists()
    first.close()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_instance_is_the_one_that_empirica_chooses(settings):
    code = """
import fcntl, os, subprocess, sys, termios
if len(sys.argv) == 2:
    fcntl.ioctl(os.openpty()[1], termios.TIOCSCTTY, 0)
    sys.exit(subprocess.call([sys.executable, "-c", sys.argv[1]], start_new_session=True))
from empirica.utils.session_resolver import get_instance_id
from iris.sentinel.empirica.state import current_instance
for name in ("UNRELATED", "WINDOWID", "TERM_SESSION_ID", "TMUX_PANE", "CLAUDE_INSTANCE_ID", "EMPIRICA_INSTANCE_ID"):
    os.environ[name] = f"%7:{name}-0123456789"
    print(current_instance(), get_instance_id())
"""
    printed = subprocess.check_output([sys.executable, "-c", code, code], start_new_session=True, text=True)
    ours, theirs = zip(*map(str.split, printed.splitlines()), strict=True)
    assert ours == theirs
    assert len(set(ours)) == 6
    assert ours[0].startswith("term_")


def test_gate_follows_the_instance_when_its_transaction_file_lags_or_its_session_is_shared(
    empirica, settings, monkeypatch
):
    monkeypatch.setenv("EMPIRICA_INSTANCE_ID", "me")
    database = sqlite3.connect(copy_database(empirica, settings), isolation_level=None)
    sentinel = Sentinel(settings)

    def store(phase, transaction, instance=None):
        database.execute(
            "INSERT INTO reflexes (session_id, phase, timestamp, know, uncertainty, transaction_id, reflex_data)"
            " VALUES ('s', ?, 0, 0.1, 0.9, ?, ?)",
            [phase, transaction, json.dumps({"decision": "proceed"})],
        )
        if instance:
            pointer = settings.project_dir / f".empirica/active_transaction_{instance}.json"
            pointer.write_text(json.dumps({"transaction_id": transaction, "session_id": "s"}))
        verdict = sentinel.verdict("click")
        return verdict.rule, verdict.transaction_id

    assert store("PREFLIGHT", "first", "me") == (4, "first")
    assert store("PREFLIGHT", "theirs", "other") == store("CHECK", "theirs") == (4, "first")
    assert store("POSTFLIGHT", None) == store("CHECK", "first") == (2, "first")
    assert store("PREFLIGHT", "second") == (4, "second")
    assert store("CHECK", None) == (6, "second")
    database.close()


def test_database_that_appears_takes_over_for_good(empirica, settings, monkeypatch):
    monkeypatch.setenv("EMPIRICA_INSTANCE_ID", "latecomer")
    sentinel = Sentinel(settings)
    assert sentinel.preflight("job", **SURE).ledger == "embedded"
    copy = copy_database(empirica, settings)
    assert (sentinel.verdict("click").rule, sentinel.ledger) == (1, "empirica")
    copy.unlink()
    assert (sentinel.verdict("click").reason, sentinel.ledger) == ("ledger_unreadable", "empirica")
    with pytest.raises(IrisError, match="no such file"), sentinel.go_ahead("job"):
        pass


def test_named_database_that_is_missing_is_no_reason_to_use_the_embedded_ledger(settings, monkeypatch):
    monkeypatch.setenv("EMPIRICA_SESSION_DB", str(settings.project_dir / "gone.db"))
    with pytest.raises(IrisError, match=r"gone\.db cannot be read.*EMPIRICA_SESSION_DB"):
        Sentinel(settings).preflight("job", **SURE)


def test_corrupt_transaction_file_denies_with_its_path(empirica, settings, monkeypatch):
    monkeypatch.setenv("EMPIRICA_INSTANCE_ID", "a:1")
    copy_database(empirica, settings)
    (settings.project_dir / ".empirica/active_transaction_a_1.json").write_text("[]")
    verdict = Sentinel(settings).verdict("click")
    assert not verdict.allowed
    assert "active_transaction_a_1.json cannot be read" in verdict.message


def test_without_the_extra_the_command_on_path_is_used_else_the_error_says_what_to_install(
    empirica, settings, monkeypatch, tmp_path
):
    copy_database(empirica, settings)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IrisError, match=r"pip install .empirica-iris\[empirica\]") as caught:
        Sentinel(settings).preflight("job", **SURE)
    assert caught.value.reason == "empirica_missing"

    command = tmp_path / "empirica"
    command.write_text('#!/bin/sh\necho \'{"ok": false, "error": "disk full"}\'\n')
    os.chmod(command, 0o755)
    with pytest.raises(IrisError, match="`empirica session-create` failed: disk full"):
        Sentinel(settings).preflight("job", **SURE)


@pytest.mark.skipif(not os.access("/usr/src", os.W_OK), reason="needs a folder that Empirica takes for the system's")
@pytest.mark.parametrize("instance", [None, "container"])
def test_a_project_in_a_container_s_usual_folder_needs_no_git(empirica, tmp_path, monkeypatch, instance):
    empirica.submit("maker", "preflight", 0.5, 0.5)
    with tempfile.TemporaryDirectory(dir="/usr/src") as root:
        shutil.copytree(
            empirica.root / ".empirica", f"{root}/.empirica", ignore=shutil.ignore_patterns("*.json", "iris")
        )
        variables = {"HOME": str(tmp_path), "IRIS_PROJECT_DIR": root, "PATH": ""}
        isolate(monkeypatch, {**empirica.variables(instance), **variables})
        with contextlib.closing(Sentinel(load_settings())) as sentinel:
            assert sentinel.preflight("job", know=0.9, uncertainty=0.1).gate_open
            assert not sentinel.postflight(know=0.9, uncertainty=0.1).gate_open
