"""Show an Iris failure as the tester needs it: their own line, Iris's words, and the report's path."""

from __future__ import annotations

import copy
import traceback
from types import FrameType, TracebackType

import pytest

from iris.errors import IrisError
from iris.text import printable

_MACHINERY = ("iris", "pytest_empirica_iris", "contextlib")
_RUNNERS = ("_pytest", "pluggy", "pytest_playwright")
_NO_PAGE = "Iris's fixtures need the `page` of pytest-playwright. Install it: pip install 'empirica-iris[pytest]'"


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _users_frames(error: BaseException) -> TracebackType | None:
    kept = None
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _package(frame) not in _MACHINERY + _RUNNERS:
            kept = TracebackType(kept, frame, -1, line)
    return kept


def _message_alone(item: pytest.Item, message: str, report: pytest.TestReport) -> None:
    try:
        pytest.fail(message, pytrace=False)
    except pytest.fail.Exception:
        report.longrepr = pytest.ExceptionInfo.from_current().getrepr(style="value", chain=False)


def present(item: pytest.Item, error: BaseException, report: pytest.TestReport, path: str | None) -> None:
    if isinstance(error, pytest.FixtureLookupError) and error.argname == "page":
        if "iris_browser" in getattr(item, "fixturenames", ()):
            _message_alone(item, _NO_PAGE, report)
    elif not isinstance(error, IrisError) or item.config.getoption("fulltrace", False):
        if path:
            report.sections.append(("Iris", f"Report of the latest replay: {path}"))
    else:
        message = "\n".join(map(printable, str(error).split("\n"))) + (f"\nReport: {path}" if path else "")
        if frames := _users_frames(error):
            shown = copy.copy(error)  # Without its cause, and leaving the original to --pdb.
            shown.args = (message,)
            report.longrepr = item.repr_failure(pytest.ExceptionInfo.from_exception(shown.with_traceback(frames)))
        else:
            _message_alone(item, message, report)
