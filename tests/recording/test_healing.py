"""A recorded lesson on a page that has changed since."""

import difflib
import subprocess
import sys

import pytest

from iris import ReplayError
from iris.browser.chromium import find_chromium
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.script import export_script
from tests.support.docs import blocks

PAGE = """<h1>Team</h1><form method=post action=/invite><label>Email <input name=email id=email></label>
<label>Role <select name=role id=role><option>Guest<option>Admin</select></label>
<label><input type=checkbox name=notify>Notify</label>{}</form>"""
SEND = "<button id=send-invite>Send invite</button>"
TWO = "<button name=to value=staff>Invite staff</button><button name=to value=guests>Invite guests</button>"


@pytest.fixture
def file(web, site):
    site.routes["/invite"] = (303, {"Location": "/sent"}, "")
    site.page("<p role=status>The invitation was sent.</p>", "/sent")
    web.page.goto(site.page(PAGE.format(SEND), "/team"))
    with web.record("invite"):
        web.page.fill("#email", "ann@example.com")
        web.page.select_option("#role", "Admin")
        web.page.get_by_label("Notify").check()
        web.page.click("button")
    site.requests.clear()
    return web.lessons.path("invite")


def test_a_heal_is_reported_and_saved_only_on_request_after_a_verified_run(new_browser, site, file):
    web, recorded = new_browser(timeout_ms=1_500), file.read_text()
    site.page(PAGE.format("<a href=# id=send-invite onclick='forms[0].submit()'>Send invite</a>"), "/team")
    with pytest.raises(ReplayError, match="healing is off"):
        web.replay("invite", heal="off")
    assert site.writes == []

    (heal,) = web.replay("invite").heals
    assert (heal.step, heal.before, heal.after) == (4, 'button "Send invite"', 'link "Send invite"')
    redirect, site.routes["/invite"] = site.routes["/invite"], (500, {}, "Server error")
    with pytest.raises(ReplayError, match="answered 500"):
        web.replay("invite", heal="update")
    assert file.read_text() == recorded

    site.routes["/invite"] = redirect
    web.replay("invite", {"email": "bob@example.com"}, heal="update")
    changed = [line for line in difflib.ndiff(recorded.splitlines(), file.read_text().splitlines()) if line[0] == "+"]
    assert 0 < len(changed) <= 8
    assert "bob@" not in file.read_text()
    assert web.replay("invite", heal="off").heals == []


def test_after_abstaining_the_caller_chooses_and_no_step_is_repeated(new_browser, site, file):
    web = new_browser(timeout_ms=1_000)
    site.page(PAGE.format(TWO), "/team")
    with pytest.raises(ReplayError) as failure:
        web.replay("invite", heal="update")
    error = failure.value
    assert site.writes == []
    (guests,) = (candidate for candidate in error.candidates if candidate.element.name == "Invite guests")
    web.page.fill("#email", "kept@example.com")

    assert web.resume(error.result, guests).ok
    assert [body for _, _, body in site.writes] == ["email=kept%40example.com&role=Admin&notify=on&to=guests"]
    assert web.lessons.load("invite").steps[3].element_name == "Invite guests"


def test_a_choice_in_a_called_lesson_is_kept_there_and_only_after_a_confirmed_run(new_browser, site, file):
    web = new_browser(timeout_ms=1_000)
    site.page(PAGE.format(TWO), "/team")
    call = {"action_type": "call", "lesson": "invite"}
    again = {"action_type": "navigate", "action_value": site.page("<form method=post><button>Go</button></form>")}
    for steps, name in (
        ([call, again, {"action_type": "click", "element_name": "Go"}], "Send invite"),
        ([call], "Invite guests"),
    ):
        web.lessons.save(BrowserLesson(name="outer", steps=steps))
        with pytest.raises(ReplayError) as failure:
            web.replay("outer", heal="update")
        guests = next(each for each in failure.value.candidates if each.element.name == "Invite guests")
        assert web.resume(failure.value.result, guests).confirmed is (len(steps) == 1)
        assert web.lessons.load("invite").steps[3].element_name == name


def test_the_exported_script_of_a_recorded_lesson_runs(web, site, file, tmp_path, monkeypatch):
    (script := tmp_path / "invite.py").write_text(export_script(web.lessons.load("invite")))
    monkeypatch.setenv("IRIS_CHROMIUM", str(find_chromium(None)))
    subprocess.run([sys.executable, script, "--email", "cy@example.com"], check=True, timeout=120)
    assert [body for _, _, body in site.writes] == ["email=cy%40example.com&role=Admin&notify=on"]


@pytest.mark.parametrize("page", ["docs/recording.md", "docs/outcomes.md"])
def test_the_example_in_the_docs_runs(site, file, page):
    example = blocks(page, "python")[0]
    exec(example, {"url": f"{site.origin}/team"})
    assert [body.partition("%40")[0] for _, _, body in site.writes] == ["email=ann", "email=bob"]
