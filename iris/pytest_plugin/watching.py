"""A session that applies `--iris-heal` to all that a test does, and keeps what the test's report needs."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from iris.batch.results import RunResult, distinct_heals
from iris.errors import IrisError, ReplayError, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import write_lesson
from iris.lessons.tree import without_turns
from iris.port import Port
from iris.pytest_plugin.trace_groups import TraceGroups
from iris.remedies import PYTEST
from iris.report import write_report
from iris.runtime.options import Heal, Options
from iris.runtime.runner import Run
from iris.runtime.session import LessonSource, Params, Session
from iris.sentinel.gate import Sentinel
from iris.settings import Settings
from iris.sync_api import Browser, run_on
from iris.text import printable, quoted


def merged(params: Params, more_params: Mapping[str, Any]) -> dict[str, Any]:
    if params is not None and not isinstance(params, Mapping):
        raise UsageError(f"`params` must be a mapping, not a {type(params).__name__}.", reason="bad_parameter")
    return {**(params or {}), **more_params}


def shown_path(path: str | Path) -> str:
    """Relative to the working folder if it is inside it."""
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else str(path)


class WatchedSession(Session):
    def __init__(
        self,
        port: Port,
        settings: Settings,
        sentinel: Sentinel,
        heal: Heal,
        properties: list[tuple[str, object]],
        groups: TraceGroups,
    ) -> None:
        super().__init__(port, settings, sentinel=sentinel)
        self.outcomes: set[str] = set()
        """Of the test's set-up, call and teardown."""
        self._heal, self._properties, self._groups = heal, properties, groups
        self._latest: RunResult | None = None
        self._replaying: Path | None = None
        self._files: dict[Run, Path] = {}
        self._rewrites: dict[Path, tuple[BrowserLesson, Run]] = {}

    def note(self, name: str, text: str) -> None:
        """A property of the test, for the summary and JUnit XML."""
        if (note := (name, printable(text))) not in self._properties:
            self._properties.append(note)

    async def replay(
        self, source: LessonSource, params: Params, options: Options, *, update: bool = False
    ) -> RunResult:
        if isinstance(source, str | os.PathLike) and not update:
            self._replaying = self.lessons.locate(source).absolute()
        try:
            return await super().replay(source, params, options, update=update)
        except IrisError as error:
            if isinstance(source, str | os.PathLike) and error.remedies:
                error.reword(PYTEST, shown_path(self.lessons.locate(source).absolute()))
            raise
        finally:
            self._replaying = None

    async def run(self, run: Run, *args: Any, **kwargs: Any) -> RunResult:
        if self._heal == "off":
            run.options = replace(run.options, heal=False)
        if self._heal == "update" and self._replaying and run.options.setup is not False:
            self._files[run] = self._replaying
        whole = run.options.whole
        run.options = replace(run.options, around_step=functools.partial(self._groups.step, numbered=whole))
        try:
            with self._groups.group(f"Iris: replay {quoted(run.lesson.name)}") if whole else contextlib.nullcontext():
                result = await super().run(run, *args, **kwargs)
        except ReplayError as error:
            self._keep(run, error.result)
            raise
        self._keep(run, result)
        if run in self._files and not result.dry_run:
            file = self._files[run]
            healed = {self.lessons.store_of(name, file).path(name): each for name, each in run.healed_calls().items()}
            # The test is the check: nothing is written unless it passes.
            for path, lesson in {**healed, file: run.healed_lesson(checked=True)}.items():
                if lesson:
                    self._rewrites[path.absolute()] = lesson, run
        return result

    def _keep(self, run: Run, result: RunResult) -> None:
        if run.options.whole:
            self._latest = result
            if result.ok and not (result.confirmed or result.dry_run):
                paths = dict.fromkeys(map(without_turns, result.unconfirmed))
                self.note("iris_unconfirmed", f"step {', '.join(paths)} of {quoted(result.lesson)}")
        heals = distinct_heals([step for step in result.steps if step.status == "done"])
        for heal in heals:
            where = f"step {heal.path} of {quoted(result.lesson)}" if run.options.whole else result.lesson
            self.note("iris_heal", f"{where}: {heal.before} is now {heal.after}")
        if heals:
            self._write_report(result)

    def _write_report(self, result: RunResult) -> str | None:
        path: str | Path | None = result.report
        with contextlib.suppress(IrisError):  # The test's outcome matters more than its report.
            file = self.settings.state_dir / "reports" / f"{result.trace_id}.html"
            path = path or write_report(self.traces, result.trace_id, file)
            self.note("iris_report", str(path))
        return str(path) if path else None

    def report_on(self, browser: Browser, error: BaseException) -> str | None:
        """The report of the run that failed the test, or else of the test's latest replay."""
        result = (
            error.result if isinstance(error, ReplayError) else None if isinstance(error, IrisError) else self._latest
        )
        if not isinstance(result, RunResult):
            return None
        if not result.ok and not result.report:  # A single action gets none until it fails a test.
            with contextlib.suppress(IrisError):
                result = result.model_copy(update={"report": run_on(browser, self.report(result))})
        return self._write_report(result)

    def conclude(self) -> None:
        """Rewrite the lessons that healed, if the test passed."""
        if self.outcomes == {"passed"}:
            for file, (lesson, run) in self._rewrites.items():
                self.note("iris_updated", shown_path(write_lesson(lesson, file)))
                run.journal.heals_saved()
