"""One run under `-n 2` and CI, with collected lessons and `--iris-heal=update`, and pytest-playwright loaded first."""

import json
import re

TESTS = """
import pytest

def test_passes(replay_lesson):
    replay_lesson("passes")

def test_calls(replay_lesson):
    replay_lesson("calls")

def test_fails_later(replay_lesson):
    replay_lesson("fails_later")
    assert False

@pytest.fixture
def bad_teardown():
    yield
    raise RuntimeError

def test_fails_in_teardown(bad_teardown, replay_lesson):
    replay_lesson("fails_in_teardown")

@pytest.mark.iris_record("never_recorded")
def test_not_recorded(page):
    page.goto("/never")
"""


def scenario(project):
    project.setenv("CI", "true")
    project.lessons = project.path / ".empirica" / "iris-lessons"
    for name in ("passes", "part", "fails_later", "fails_in_teardown"):
        project.lesson(name, "export", tags=["no-test"])
    steps = [{"action_type": "call", "lesson": "part"}, {"action_type": "assert", "action_value": "Exported"}]
    project.lesson("calls", "export", tags=["no-test"], steps=steps)
    project.lesson("add_user", parameters={"username": "standard"})
    (project.lessons / "add_user.csv").write_bytes("\ufeffUser Name;note\r\nann;a\r\n\r\n007;b\r\n;c\r\n".encode())
    project.lesson("log_in", tags=["no-test"], parameters={"username": "admin"})
    project.lesson("account", metadata={"login": "log_in"})
    project.lesson("remove_user")
    (project.lessons / "broken.json").write_text("{")
    project.pytester.makepyfile(test_site=TESTS)
    project.run("-n", "2", "--iris-collect", "--iris-heal=update", plugins=("playwright", "xdist", "empirica_iris"))


def test_a_lesson_is_a_test_for_each_row_beside_it(ran):
    for case in ("1-ann", "2-007", "3"):
        assert ran.problem(f"add_user[chromium-{case}]") is None
    assert sorted(ran.posts("/users")) == ["name=007", "name=ann", "name=standard"]


def test_a_collected_lesson_can_ask_for_a_login(ran):
    assert ran.problem("account") is None


def test_a_failing_or_broken_lesson_fails_alone_with_no_traceback(ran):
    assert ran.problem("remove_user").startswith('Step 1 of "remove_user"')
    assert "Report: " in ran.problem("remove_user")
    assert "not valid JSON" in ran.problem("broken") and ".py" not in ran.problem("broken")
    ran.result.assert_outcomes(passed=7, failed=4, errors=1)


def test_update_rewrites_a_lesson_only_after_a_passing_test(ran):
    names = {f.stem: json.loads(f.read_text("utf-8"))["steps"][0]["element_name"] for f in ran.lessons.glob("[pf]*")}
    assert names == {"passes": "Export…", "part": "Export…", "fails_later": "Export", "fails_in_teardown": "Export"}


def test_workers_heals_and_updates_reach_the_summary_and_junit(ran):
    assert ran.properties("test_passes", "iris_updated") == [".empirica/iris-lessons/passes.json"]
    assert ran.output.count("  healed: step 1 of") == 3
    updated = set(re.findall(r"  updated: .*/(\w+)\.json", ran.output))
    assert updated == {"passes", "part", "log_in", "add_user"}  # The last two have learnt their contracts.


def test_under_ci_a_missing_lesson_fails_and_nothing_is_recorded(ran):
    assert "CI does not record" in ran.problem("test_not_recorded")
    assert not (ran.lessons / "never_recorded.json").exists()
    assert not any(path == "/never" for _, path, _ in ran.site.requests)
