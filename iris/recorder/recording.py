"""One recording, from its start page to its lesson."""

from __future__ import annotations

import contextlib
import copy
from typing import Any

from iris.actions.context import StepContext
from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserLesson, Gap
from iris.lessons.steps import ACTIONS
from iris.masking import Masker
from iris.outcomes.lingering import await_background_work, await_unsent
from iris.outcomes.payloads import is_chatter, is_telling, only_reads, places_of
from iris.page.traffic import Aftermath, Request
from iris.page.workspace import Workspace
from iris.recorder.event_log import EventLog
from iris.recorder.gestures import tidied
from iris.recorder.history import StepNotes
from iris.recorder.injection import Injection
from iris.recorder.lesson import lesson_from

# Playwright does not wait for what its last click set off.
_LAST_EFFECTS_MS = 150
_SOCKET_ANSWER_MS = 1_500


def _may_be_the_write(request: Request) -> bool:
    return not (only_reads(request) or is_chatter(request) or request.polling)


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
        self._lesson: BrowserLesson | None = None

    @property
    def lesson(self) -> BrowserLesson:
        """The lesson so far, and once the recording has ended, the one that was saved."""
        return self._lesson or lesson_from(
            self.name,
            tidied(list(self._log.events)),
            # Half a password, as it is being typed, must not become a secret of its own.
            copy.deepcopy(self._masker) if self in self._observers else self._masker,
            start_url=self._start_url,
            first_page=self._first_page,
            earlier=self._unprompted.messages,
        )

    @property
    def gaps(self) -> list[Gap]:
        """What was done that the lesson does not repeat. It does not run until each is mended or accepted."""
        return self.lesson.gaps

    @property
    def log(self) -> EventLog:
        """For Iris's own panel, and not public."""
        return self._log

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
        if not (last and last.aftermath and ACTIONS[last.action].operates):
            return
        after, timeout_ms = last.aftermath, workspace.settings.timeout_ms
        await workspace.port.pause(_LAST_EFFECTS_MS)
        await self._injection.catch_up()
        if ACTIONS[last.action].types or not any(map(_may_be_the_write, after.messages)):
            await await_unsent(workspace, after, self._unsent()[-1:], timeout_ms)
        writes = [request for request in after.messages if _may_be_the_write(request) and not request.on_load]
        await workspace.wait_until(lambda: all(write.last_hop.answered for write in writes), timeout_ms)
        await workspace.wait_until(lambda: not after.socket_sent or after.socket_received, _SOCKET_ANSWER_MS)
        await await_background_work(workspace, after)
        if writes and not after.documents:  # The page has yet to show its answer.
            answered_ms = max(each.answered_ms for each in (*writes, *after.socket_received[:1]))
            await workspace.wait_until(lambda: after.changed_ms >= answered_ms, _LAST_EFFECTS_MS)
            await workspace.wait_until(lambda: all(write.last_hop.finished for write in writes), _LAST_EFFECTS_MS)
            await workspace.wait_until(lambda: not any(write.last_hop.being_read for write in writes), timeout_ms)
        await (await workspace.arrive()).read_arrival()
        await self._injection.catch_up(look=False)

    def _unsent(self) -> list[str]:
        """What has been typed since the page last sent anything of the kind."""
        unsent: list[str] = []
        for event in self._log.events:
            unsent += [event.value] if event.value and ACTIONS[event.action].fills and is_telling(event.value) else []
            sent = event.aftermath.messages if event.aftermath else ()
            unsent = [text for text in unsent if not any(places_of(request, text) for request in sent)]
        return unsent

    async def _flush(self) -> None:
        for tab in self._workspace.tabs:
            if tab.page is self._workspace.page and not self._injection.blocked(tab):
                for document in list(tab.documents.values()):
                    with contextlib.suppress(IrisError):
                        await tab.call(document, "structure")

    async def before_step(self, step: StepContext) -> None:
        # Asking the page also lets the last of Playwright's events arrive, before Iris's own are ignored.
        await self._injection.rest()
        await self._flush()
        self._step = step
        await self._notes.before(step)

    async def after_step(self, step: StepContext, output: Any) -> None:
        self._notes.after(step, output)
        await self._injection.catch_up(look=False)
