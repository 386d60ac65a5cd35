"""One recording, from its start page to its lesson."""

from __future__ import annotations

import contextlib
from typing import Any

from iris.actions.context import StepContext
from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserLesson, Gap
from iris.lessons.steps import ACTIONS
from iris.masking import Masker
from iris.page.activity import Aftermath
from iris.page.workspace import Workspace
from iris.recorder.event_log import EventLog
from iris.recorder.gestures import tidied
from iris.recorder.history import StepNotes
from iris.recorder.injection import Injection
from iris.recorder.lesson import lesson_from
from iris.recorder.notices import read_notices

# Playwright does not wait for what its last click set off.
_LAST_EFFECTS_MS = 150


class Recording:
    """What `browser.record(name)` gives."""

    def __init__(self, name: str, workspace: Workspace, masker: Masker, observers: list[Any]) -> None:
        self.name = name
        self._workspace, self._masker, self._observers = workspace, masker, observers
        self._log = EventLog()
        self._notes = StepNotes(workspace, self._log)
        self._injection = Injection(workspace, masker, self._log, self._by_iris)
        self._start_url, self._first_page = workspace.url, workspace.page
        self._unprompted = Aftermath()
        self._step: StepContext | None = None
        self._notices_before: frozenset[str] = frozenset()
        self._lesson: BrowserLesson | None = None

    @property
    def lesson(self) -> BrowserLesson:
        """The lesson so far, and once the recording has ended, the one that was saved."""
        return self._lesson or lesson_from(
            self.name,
            tidied(list(self._log.events)),
            self._masker,
            start_url=self._start_url,
            first_page=self._first_page,
            earlier=self._unprompted.writes,
        )

    @property
    def gaps(self) -> list[Gap]:
        """What was done that the lesson does not repeat. It does not run until each is mended or accepted."""
        return self.lesson.gaps

    def _by_iris(self) -> bool:
        return self._step is not None and not self._step.ended

    async def start(self) -> None:
        if any(isinstance(observer, Recording) for observer in self._observers):
            raise UsageError("This browser is recording already. End that recording first.", reason="already_recording")
        workspace = self._workspace
        await workspace.port.pause(1)
        self._start_url = (await workspace.arrive()).url
        self._observers.append(self)
        try:
            await self._injection.start()
        except BaseException:
            await self.abandon()
            raise
        self._unprompted = workspace.activity.begin_step()

    async def attend(self, ms: float) -> None:
        """Wait while a person works, following them into new tabs and frames."""
        await self._workspace.port.pause(ms)
        await self._injection.catch_up()

    async def stop(self) -> BrowserLesson:
        """End the recording. A browser that has gone meanwhile costs only the last step's consequences."""
        try:
            with contextlib.suppress(IrisError):
                await self._await_last_effects()
            await self._hear()
        finally:
            await self.abandon()
        self._lesson = self.lesson
        return self._lesson

    async def abandon(self) -> None:
        if self in self._observers:
            self._observers.remove(self)
            await self._injection.end()

    async def _await_last_effects(self) -> None:
        workspace = self._workspace
        await self._injection.catch_up()  # A page's answer comes after all the events that it sent before.
        last = self._log.acting
        if last and last.aftermath and ACTIONS[last.action].presses:
            await workspace.port.pause(_LAST_EFFECTS_MS)
            await self._injection.catch_up()
            writes = last.aftermath.writes
            await workspace.wait_until(lambda: all(w.answered for w in writes), workspace.settings.timeout_ms)
            await workspace.wait_until(lambda: all(w.finished or w.blocked for w in writes), _LAST_EFFECTS_MS)
            await workspace.arrive()

    async def _hear(self) -> frozenset[str]:
        """Read the messages of the current tab, and of the one last acted on."""
        acting, heard = self._log.acting, frozenset[str]()
        for tab in self._workspace.tabs:
            current = tab.page is self._workspace.page
            wanted = (current or (acting and acting.page is tab.page)) and not self._injection.blocked(tab)
            if wanted and (read := await read_notices(tab, plain=True)):
                self._log.hear(tab.page, *read)
                heard = frozenset(notice.text for notice in read[1]) if current else heard
        return heard

    async def before_step(self, step: StepContext) -> None:
        # Asking the page also lets the last of Playwright's events arrive, before Iris's own are ignored.
        await self._injection.rest()
        self._notices_before = await self._hear()
        self._step = step
        self._notes.before()

    async def after_step(self, step: StepContext, output: Any) -> None:
        event = self._notes.after(step, output)
        if step.began:
            event.notices_before |= self._notices_before
        await self._injection.catch_up(look=False)
