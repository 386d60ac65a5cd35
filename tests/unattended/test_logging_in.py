"""Set-up lessons for single runs, a login that is split off a recording, and the keychain."""

import io

import pytest

import iris
from iris import Target
from iris.cli import main
from iris.lessons.logins import login_length, name_for_login, split_login
from tests.cli.command import iris as command
from tests.support.docs import blocks
from tests.unattended.shop import ADD, PASSWORD, step

DONE = step("assert", value="It was added")


def test_a_lesson_logs_in_once_and_again_when_shut_out_and_never_as_the_one_it_adds(web, shop):
    shop.lock()
    shop.lesson(step("assert", "Search"), *ADD, DONE, setup="log_in")
    assert [web.replay("add", {"name": name}).confirmed for name in ("Ann", "Bob")] == [True, True]
    assert shop.logins == ["clerk"]
    shop.logins.append("someone else")
    assert web.replay("add", {"name": "Cy"}).confirmed
    assert (shop.logins[2:], shop.stored) == (["clerk"], ["Ann", "Bob", "Cy"])


def test_a_failed_login_runs_nothing_else_and_names_its_own_lesson(shop, monkeypatch, capsys):
    shop.lock()
    shop.lesson()
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "Wrong-Guess-11")
    assert main(["run", "add", "--setup", "log_in", "--param", "name=Ann"]) == 1
    assert "The set-up lesson failed" in capsys.readouterr().err and shop.stored == []
    monkeypatch.delenv("IRIS_SECRET_PASSWORD")
    with pytest.raises(iris.UsageError, match="iris secrets set password"):
        iris.replay("add", {"name": "Ann"}, setup="log_in")


def test_a_login_at_the_start_of_a_recording_becomes_its_set_up_lesson(new_browser, shop):
    shop.locked, web = True, new_browser()
    web.navigate(f"{shop.site.origin}/login")
    with web.record("add") as recording:
        web.type(Target("textbox", "Name"), "clerk")
        web.type(Target("textbox", "Password"), PASSWORD)
        web.click(Target("button", "Log in"))
        web.type(Target("textbox", "Name"), "Maria")
        web.click(Target("button", "Add"))
    first, job = split_login(recording.lesson, recording.login, "log_in")
    assert (list(job.parameters), job.start_url, login_length(job)) == (["name"], f"{shop.site.origin}/", 0)
    web.lessons.save(first), web.lessons.save(job)
    assert name_for_login(web.lessons, recording.lesson, recording.login) == "log_in"
    assert new_browser().replay("add", {"name": "Ann"}).confirmed
    assert (shop.logins, shop.stored) == (["clerk", "clerk"], ["Maria", "Ann"])


def test_the_documented_commands_keep_a_secret_for_this_project_alone(shop, monkeypatch, tmp_path):
    shop.lock()
    shop.lesson(*ADD, DONE, name="add_user")
    monkeypatch.delenv("IRIS_SECRET_PASSWORD")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyrings.alt.file.PlaintextKeyring")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    assert command("secrets").stdout == "password: not set\n"
    store, *others = (line.split()[1:] for line in blocks("docs/logging-in.md", "sh")[0].splitlines())
    assert PASSWORD not in command(*store, typed=f"{PASSWORD}\n").stdout
    assert [command(*words).returncode for words in others] == [0, 0] and shop.stored == ["Tom"]
    assert command("secrets").stdout == "password: in the keychain\n"
    (other := tmp_path / "other").mkdir(), (other / "iris.toml").write_text("[secrets.password]")
    assert command("secrets", cwd=other).stdout == "password: not set\n"
    assert "Deleted" in command("secrets", "delete", "password").stdout


def test_a_keychain_that_keeps_nothing_is_not_said_to_have_stored(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("x"))
    assert main(["secrets", "set", "password"]) == main(["secrets", "set", f"password={PASSWORD}"]) == 2
    said = capsys.readouterr().err
    assert "no keychain" in said and PASSWORD not in said
