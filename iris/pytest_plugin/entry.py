"""The pytest entry point, installed as the top-level module `pytest_empirica_iris`.

Every pytest run in the environment loads this, so it imports `iris` only for a test or an option that needs it.
Another package of that name then breaks only those.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from iris.batch.results import RunResult
    from iris.pytest_plugin.process import Process
    from iris.sync_api import Browser

_TITLES = {
    "iris_heal": "healed",
    "iris_updated": "updated",
    "iris_recorded": "recorded",
    "iris_unconfirmed": "not confirmed",
    "iris_report": "report",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("iris", "Iris")
    lessons = "where lessons are looked up (default: `lessons_dir` in iris.toml, else .empirica/iris-lessons)"
    heal = "when a page has changed: fail, pass and list the heals (the default), or also rewrite the lesson"
    collect = "run each lesson file as a test, once for each row of the .csv, .tsv, .jsonl or .xlsx beside it"
    group.addoption("--iris-lessons", metavar="DIR", help=lessons)
    group.addoption("--iris-heal", choices=("off", "report", "update"), help=heal)
    group.addoption("--iris-collect", action="store_true", help=collect)
    parser.addini("iris_lessons", lessons)
    parser.addini("iris_heal", heal, default="report")
    parser.addini("iris_collect", collect, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "iris_record(lesson=None, params=None, **more_params): record the test's Playwright code if the lesson is "
        "missing, else replay the lesson in its place",
    )
    config.pluginmanager.register(_Summary(), "empirica_iris_summary")
    if config.getoption("iris_collect") or config.getini("iris_collect"):
        _process(config).collect_lessons()


def pytest_itemcollected(item: pytest.Item) -> None:
    names = getattr(item, "fixturenames", None)
    if names is not None and "iris_browser" not in names and item.get_closest_marker("iris_record"):
        names.append("iris_browser")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Before any fixture, since pytest-playwright would launch a browser that may not be installed."""
    if "iris_browser" in getattr(item, "fixturenames", ()):
        name = getattr(getattr(item, "callspec", None), "params", {}).get("browser_name")
        if name in ("firefox", "webkit"):
            pytest.skip(f"Iris drives only Chromium, not {name}")


def _process(config: pytest.Config) -> Process:
    process: Process | None = config.pluginmanager.get_plugin("empirica_iris_process")
    if process is None:
        try:
            module = importlib.import_module("iris.pytest_plugin.process")
        except ModuleNotFoundError as error:
            if error.name not in ("iris", "iris.pytest_plugin"):
                raise
            found = getattr(sys.modules.get("iris"), "__file__", None)
            raise pytest.UsageError(
                f"`import iris` gives {found or 'nothing'}, not empirica-iris. "
                "Rename that module, or install empirica-iris in an environment of its own."
            ) from None
        process = module.Process(config)
        config.pluginmanager.register(process, "empirica_iris_process")
    return process


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
    """Overriding a fixture of pytest-playwright's would depend on which plugin loads first, and lose to a user's."""
    outcome = yield
    if fixturedef.argname == "browser_type" and outcome.excinfo is None:
        browser_type = outcome.get_result()
        if getattr(browser_type, "name", None) == "chromium" and type(browser_type).__module__.startswith(
            "playwright.sync_api"
        ):
            for method in ("launch", "launch_persistent_context"):
                launch = getattr(type(browser_type), method).__get__(browser_type)
                setattr(browser_type, method, functools.partial(_launch, request.session, launch))
    elif fixturedef.argname == "new_context" and outcome.excinfo is None and "iris_browser" in request.fixturenames:
        outcome.force_result(_with_browser_options(outcome.get_result(), fixturedef, request))


def _with_browser_options(new_context: Callable[..., Any], fixturedef: Any, request: pytest.FixtureRequest) -> Any:
    """Add `[browser]` from iris.toml. What the test's own `browser_context_args` say comes first."""

    def opened(**given: Any) -> Any:
        __tracebackhide__ = True
        marker = request.node.get_closest_marker("browser_context_args")
        own = {*request.getfixturevalue("browser_context_args"), *(marker.kwargs if marker else ())}
        options: dict[str, Any] = {}
        with contextlib.suppress(pytest.UsageError):  # `iris_browser` says why Iris cannot be imported.
            options = _process(request.config).context_options(request.getfixturevalue("playwright").devices)
        return new_context(**{**{name: value for name, value in options.items() if name not in own}, **given})

    fixturedef.cached_result = (opened, *fixturedef.cached_result[1:])  # It is from here that pytest hands it out.
    return opened


def _launch(session: pytest.Session, launch: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Start Iris's Chromium. A run with no Iris test keeps Playwright's own, unless that is missing."""
    __tracebackhide__ = True
    if options.get("executable_path") or options.get("channel"):
        return launch(*args, **options)
    uses_iris = any("iris_browser" in getattr(item, "fixturenames", ()) for item in session.items)
    if not (uses_iris or os.environ.get("IRIS_CHROMIUM")):
        try:
            return launch(*args, **options)
        except Exception as error:
            if "Executable doesn't exist" not in str(error):
                raise
    with contextlib.suppress(pytest.UsageError):  # Each test that needs Iris says why it cannot be imported.
        options = {**_process(session.config).launch_options(), **{k: v for k, v in options.items() if v is not None}}
    return launch(*args, **options)


@pytest.fixture(scope="session")
def _iris_process(pytestconfig: pytest.Config) -> Process:
    try:
        return _process(pytestconfig)
    except pytest.UsageError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture
def iris_browser(_iris_process: Process, page: Any, request: pytest.FixtureRequest) -> Iterator[Browser]:
    """Iris's whole API, attached to `page`, with the gate open for the test."""
    with _iris_process.attach(page, request) as browser:
        yield browser


@pytest.fixture
def replay_lesson(_iris_process: Process, iris_browser: Browser) -> Callable[..., RunResult]:
    """`replay_lesson(lesson, params=None, **more_params)` replays on `page`, and returns the result."""
    return _iris_process.replayer(iris_browser)


@pytest.fixture
def iris_login(_iris_process: Process, iris_browser: Browser) -> Callable[..., None]:
    """`iris_login(lesson, params=None, **more_params)` replays a login once, and gives later tests its state."""
    return functools.partial(_iris_process.logins.log_in, iris_browser)


class _Summary:
    """Reads only reports, which is all that reaches the main process under xdist."""

    def __init__(self) -> None:
        self._notes: dict[str, list[str]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            notes = [(name, value) for title in _TITLES for name, value in report.user_properties if name == title]
            if any(name != "iris_report" for name, _ in notes):
                self._notes[report.nodeid] = [f"  {_TITLES[name]}: {value}" for name, value in notes]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._notes:
            terminalreporter.section("Iris", yellow=True)
        for test, notes in self._notes.items():
            terminalreporter.line("\n".join([test, *notes]))
        kinds = {note.split()[0] for notes in self._notes.values() for note in notes}
        if "healed:" in kinds and "updated:" not in kinds:
            terminalreporter.line("With --iris-heal=update, a passing test saves its heals in the lesson.")
