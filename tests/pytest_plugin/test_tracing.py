"""The docs' CI command: groups in Playwright's trace, and browsers that Iris does not drive."""

import json
import re
import shlex
import shutil
import zipfile

import pytest

from tests.support import docs

pytestmark = pytest.mark.slow

TESTS = """
from iris import Target

def test_fails(iris_browser, replay_lesson):
    iris_browser.navigate("/users/new")
    iris_browser.click(Target("textbox", "Username"))
    replay_lesson("log_in", username="admin")
    replay_lesson("remove_user")
"""


def scenario(project):
    project.lesson("log_in", tags=["no-test"])
    project.lesson("remove_user", tags=["no-test"])
    project.lesson("add_user", parameters={"username": {"default": "ann"}})
    project.pytester.makepyfile(test_it=TESTS)
    # An installation has a copy of the entry module, which may be older than this checkout.
    shutil.copy(docs.ROOT / "iris/pytest_plugin/entry.py", project.path / "pytest_empirica_iris.py")
    [command] = re.findall(r"run: pytest (.*)", docs.blocks("docs/pytest.md", "yaml")[0])
    project.run(*shlex.split(command), "--browser=chromium", "--browser=firefox")


def test_tests_that_use_iris_skip_a_browser_that_is_not_installed(ran):
    ran.result.assert_outcomes(passed=1, failed=1, skipped=2)
    assert "only Chromium, not firefox" in ran.problem("test_fails[firefox]")
    assert ran.posts("/users") == ["name=ann"]


def test_each_step_is_a_named_group_in_the_trace(ran):
    [file] = (ran.path / "test-results").rglob("trace.zip")
    with zipfile.ZipFile(file) as trace:
        events = [json.loads(line) for line in trace.read("trace.trace").splitlines()]
    groups = {event["callId"]: event for event in events if event.get("method") == "tracingGroup"}
    named = [(groups.get(group.get("parentId"), {}).get("title"), group["title"]) for group in groups.values()]
    assert named[1] == (None, 'Iris: click textbox "Username"')
    assert ('Iris: replay "log_in"', '2. type textbox "Password"') in named
    assert named[-1] == ('Iris: replay "remove_user"', '1. click button "Remove"')
    assert groups.keys() <= {event["callId"] for event in events if event["type"] == "after"}
    assert ran.password not in str(named)
    assert list((ran.path / ".empirica/iris/reports").glob("*.html"))
