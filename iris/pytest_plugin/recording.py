"""The `iris_record` marker: record a test's body if its lesson is missing, else replay the lesson in its place."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable
from typing import Any, cast

import pytest

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import secret_names, secret_variable
from iris.pytest_plugin.assertions import closing_assertions
from iris.pytest_plugin.collection import NOT_A_TEST
from iris.pytest_plugin.watching import WatchedSession, merged, shown_path
from iris.runtime.session import Params
from iris.sync_api import Browser, session_of
from iris.text import quoted

# Jenkins sets the second, and Azure Pipelines the third.
_CI_VARIABLES = ("CI", "JENKINS_URL", "TF_BUILD")


def _read_marker(lesson: str | None = None, /, params: Params = None, **more: Any) -> tuple[str | None, dict[str, Any]]:
    return lesson, merged(params, more)


def _lesson_name(item: pytest.Function, given: str | None) -> str:
    """Each case of a parametrized test has a lesson of its own: another's would replay the wrong data."""
    if given is not None and not isinstance(given, str):
        raise UsageError(
            f"`iris_record` takes a lesson's name, not a {type(given).__name__}.", reason="bad_lesson_name"
        )
    if given is None:
        # Tests in other files and classes may have the same name.
        owners = [item.path.stem, *([item.cls.__name__] if item.cls else []), item.originalname]
        given = ".".join(owner.removeprefix("test_") for owner in owners)
    case = item.callspec.id if hasattr(item, "callspec") else ""
    case = re.sub(r"(^|-)chromium(?=-|$)", "", case, count=1).lstrip("-")
    # Escaped, not dropped, so that no two cases share a file.
    return f"{given}-" + re.sub(r"[^\w-]", lambda found: f"%{ord(found[0]):02X}", case) if case else given


def run(item: pytest.Function, marker: pytest.Mark, browser: Browser, body: Callable[..., Any], /, **args: Any) -> None:
    __tracebackhide__ = True
    if len(marker.args) > 2:
        raise UsageError("`iris_record` takes a lesson's name, and parameters by keyword.", reason="bad_argument")
    given, params = _read_marker(*marker.args, **marker.kwargs)
    name = _lesson_name(item, given)
    file = browser.lessons.path(name)
    check, left_out = closing_assertions(body)
    if left_out:
        message = (
            f"A replay of {quoted(name)} does not run this assertion. Move it to the end of the test and let it use "
            "only fixtures, constants and locators, or add an `assert` step to the lesson."
        )
        for line in left_out:
            warnings.warn_explicit(message, pytest.PytestWarning, str(item.path), line)
    if os.path.lexists(file):
        browser.replay(name, params)
        check(args)
        return
    if any(os.environ.get(variable, "").strip().lower() not in ("", "0", "false") for variable in _CI_VARIABLES):
        raise UsageError(
            f"The lesson {quoted(name)} is missing, and CI does not record. Run this test on your own machine, "
            f"then commit {shown_path(file)}.",
            reason="lesson_not_found",
        )
    with browser.record(name):
        body(**args)
    lesson = browser.lessons.load(name)
    lesson.tags.append(NOT_A_TEST)  # Its test is this one, whose fixtures it may need.
    browser.lessons.save(lesson)
    cast(WatchedSession, session_of(browser)).note("iris_recorded", _about(lesson, file, params))


def _about(lesson: BrowserLesson, file: os.PathLike[str], params: dict[str, Any]) -> str:
    variables = (secret_variable(name, lesson) for name in sorted(secret_names(lesson) - params.keys()))
    unset = [v for v in variables if not os.environ.get(v)]
    needs = f". To replay it, set {', '.join(unset)}" if unset else ""
    return f"{shown_path(os.fspath(file))}, {len(lesson.steps)} steps{needs}"
