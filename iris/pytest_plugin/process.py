"""What one pytest process shares: its options, its go-ahead and its logins. Registered as a plugin at first use."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, get_args

import pytest

from iris.batch.results import RunResult
from iris.browser import opening
from iris.browser.chromium import find_chromium
from iris.browser.drivers import SyncDriver
from iris.browser.options import ContextOptions
from iris.errors import IrisError, UsageError
from iris.pytest_plugin import failures, recording
from iris.pytest_plugin.collection import Collection
from iris.pytest_plugin.logins import Logins
from iris.pytest_plugin.trace_groups import TraceGroups
from iris.pytest_plugin.watching import WatchedSession, merged
from iris.runtime.options import Heal
from iris.runtime.session import LessonSource, Params
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.settings import Settings, find_project_dir, load_settings
from iris.sync_api import Browser

_SESSION = pytest.StashKey[WatchedSession]()
_BROWSER = pytest.StashKey[Browser]()


class Process:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._go_ahead: SharedGoAhead | None = None
        self._project_dir = _project_dir(config)
        self.logins = Logins()

    def settings(self, base_url: str | None = None) -> Settings:
        """Read anew for each test, so that a fixture can set an `IRIS_*` variable."""
        config, folder = self._config, None
        if given := config.getoption("iris_lessons"):
            folder = config.invocation_params.dir / os.path.expanduser(given)
        elif given := config.getini("iris_lessons"):
            folder = (config.inipath.parent if config.inipath else config.rootpath) / os.path.expanduser(given)
        project_dir = os.environ.get("IRIS_PROJECT_DIR") or self._project_dir
        return load_settings(project_dir=project_dir, lessons_dir=folder and os.path.abspath(folder), base_url=base_url)

    def _heal(self) -> Heal:
        mode: Heal = self._config.getoption("iris_heal") or self._config.getini("iris_heal").strip().lower()
        if mode not in get_args(Heal):
            raise UsageError(f"`iris_heal` must be off, report or update, not {mode!r}.", reason="bad_setting")
        return mode

    def collect_lessons(self) -> None:
        try:
            self._config.pluginmanager.register(Collection(self.settings()), "empirica_iris_collection")
        except IrisError as error:
            raise pytest.UsageError(str(error)) from None

    def launch_options(self) -> dict[str, Any]:
        settings = self.settings()
        sandbox = {} if settings.sandbox is None else {"chromium_sandbox": settings.sandbox}
        return {"executable_path": find_chromium(settings.chromium), **sandbox}

    def context_options(self, devices: dict[str, Any]) -> dict[str, Any]:
        return ContextOptions(self.settings()).for_playwright(devices)

    @contextlib.contextmanager
    def attach(self, page: Any, request: pytest.FixtureRequest) -> Iterator[Browser]:
        context_browser = getattr(getattr(page, "context", None), "browser", None)
        if context_browser and context_browser.browser_type.name != "chromium":
            pytest.skip(f"Iris drives only Chromium, not {context_browser.browser_type.name}")
        settings, driver, heal = self.settings(_base_url(request)), SyncDriver(), self._heal()
        port = opening.attach(driver, page)
        driver.run(port.follow(ContextOptions(settings)))
        self._go_ahead = self._go_ahead or SharedGoAhead(settings, "Run the tests")
        with contextlib.closing(self._go_ahead.sentinel()) as sentinel:
            session = WatchedSession(port, settings, sentinel, heal, request.node.user_properties, TraceGroups(page))
            with Browser(session, driver) as browser:
                request.node.stash[_SESSION], request.node.stash[_BROWSER] = session, browser
                yield browser

    def replayer(self, browser: Browser) -> Callable[..., RunResult]:
        def replay_lesson(lesson: LessonSource, /, params: Params = None, **more_params: Any) -> RunResult:
            __tracebackhide__ = True
            return browser.replay(lesson, merged(params, more_params))

        return replay_lesson

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        __tracebackhide__ = True
        marker, body = pyfuncitem.get_closest_marker("iris_record"), pyfuncitem.obj
        if marker is None:
            return (yield)
        pyfuncitem.obj = functools.partial(recording.run, pyfuncitem, marker, pyfuncitem.stash[_BROWSER], body)
        try:
            return (yield)
        finally:
            pyfuncitem.obj = body

    # First, so that it sees the outcome that xfail and other plugins have settled on.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        session = item.stash.get(_SESSION, None)
        if report.failed and call.excinfo:
            path = session.report_on(item.stash[_BROWSER], call.excinfo.value) if session else None
            failures.present(item, call.excinfo.value, report, path)
        if session is None:
            return report
        session.outcomes.add(report.outcome)
        if report.when == "teardown":
            del item.stash[_SESSION], item.stash[_BROWSER]
            session.traces.close()  # A report on a failed teardown opens it again.
            try:
                session.conclude()
            except IrisError as error:
                report.outcome, report.longrepr = "failed", f"The heals were not saved. {error}"
            report.user_properties += [note for note in item.user_properties if note not in report.user_properties]
            if self._go_ahead and (report.failed or "failed" in session.outcomes or "skipped" not in session.outcomes):
                self._go_ahead.record(not report.failed and session.outcomes == {"passed"})
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self._go_ahead:
            self._go_ahead.close()


def _project_dir(config: pytest.Config) -> Path:
    """The one the `iris` command would use here, else the one of pytest's root."""
    here, root = config.invocation_params.dir, config.rootpath
    for folder in map(find_project_dir, (here, root)):
        if (folder / "iris.toml").is_file() or (folder / ".empirica").is_dir():
            return folder
    return root if root in here.parents else here


def _base_url(request: pytest.FixtureRequest) -> str | None:
    """The one that `page.goto` uses."""
    marker = request.node.get_closest_marker("browser_context_args")
    arguments = dict(marker.kwargs) if marker else {}
    if "browser_context_args" in request.fixturenames:
        arguments = {**request.getfixturevalue("browser_context_args"), **arguments}
    url = arguments.get("base_url")
    if not url:
        with contextlib.suppress(pytest.FixtureLookupError):
            url = request.getfixturevalue("base_url")
    return str(url) if url else None
