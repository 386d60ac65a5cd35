"""One recording, from its start page to its lesson."""

from __future__ import annotations

import contextlib
import copy
import os
from typing import Any

from iris.actions.context import StepContext
from iris.actions.waiting import await_last_effects
from iris.capture.entries import Capture, Start
from iris.capture.files import write_capture
from iris.capture.injection import Injection
from iris.capture.own_steps import OwnSteps
from iris.equivalence import is_telling
from iris.errors import IrisError, UsageError
from iris.inference.lesson import infer
from iris.inference.proofs import ShownProof
from iris.inference.reading import read
from iris.lessons.browser_schema import BrowserLesson, Gap
from iris.lessons.logins import Login
from iris.lessons.steps import ACTIONS
from iris.masking import Masker
from iris.page.workspace import Workspace
from iris.wire.classifier import Occasion, carries


class Recording:
    """What `browser.record(name)` gives."""

    def __init__(
        self,
        name: str,
        workspace: Workspace,
        masker: Masker,
        observers: list[Any],
        file: str | os.PathLike[str] | None = None,
    ) -> None:
        """The capture is written to `file` when the recording ends, however it ends."""
        self.name, self._file = name, file
        self._workspace, self._masker, self._observers = workspace, masker, observers
        self.capture = Capture()
        """For Iris's own panel, and not public."""
        self.known: dict[str, str] = {}
        """The names of the values that a lesson under repair has already."""
        self.proof: ShownProof | None = None
        self.login: Login | None = None
        self._own_steps = OwnSteps(workspace, self.capture)
        self._injection = Injection(workspace, masker, self.capture, self._by_iris)
        self._step: StepContext | None = None
        self._lesson: BrowserLesson | None = None

    @property
    def lesson(self) -> BrowserLesson:
        """The lesson so far, and once the recording has ended, the one that was saved."""
        return self._lesson or self.infer()

    def infer(self) -> BrowserLesson:
        """It also brings `proof` and `login` up to date."""
        going = self in self._observers
        if going:
            self.capture.note_closed_tabs()
        # Half a password, as it is being typed, must not become a secret of its own.
        found = infer(self.name, self.capture, copy.deepcopy(self._masker) if going else self._masker, self.known)
        self.proof, self.login = found.proof, found.login
        return found.lesson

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
        url, tab = (await workspace.arrive()).url, self.capture.tab_of(workspace.page)
        self.capture.add(Start(tab=tab, url=url, effects=workspace.activity.begin_step()))
        workspace.activity.keeps_reads = True
        self._observers.append(self)
        try:
            await self._injection.start()
        except BaseException:
            await self.abandon()
            raise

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
            self._workspace.activity.keeps_reads = False
            self.capture.note_closed_tabs()
            await self._injection.end()
            if self._file:
                self.infer()  # That finds the secrets which only a field's label shows.
                write_capture(self._file, self.name, self.capture, self._masker)

    async def _await_last_effects(self) -> None:
        await self._injection.catch_up()  # A page's answer comes after all the events that it sent before.
        events = read(self.capture).events
        last = next((event for event in reversed(events) if event.aftermath), None)
        if not (last and ACTIONS[last.action].operates):
            return
        unsent: list[str] = []
        for event in events:
            unsent += [event.value] if event.value and ACTIONS[event.action].fills and is_telling(event.value) else []
            sent = event.aftermath.messages if event.aftermath and event is not last else ()
            unsent = [text for text in unsent if not any(carries(request, [text]) for request in sent)]
        occasion = Occasion(last.url, ACTIONS[last.action].presses, unsent)
        await await_last_effects(self._workspace, self._workspace.activity.aftermath, occasion, unsent[-1:])
        await self._injection.catch_up()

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
        await self._own_steps.before(step)

    async def after_step(self, step: StepContext, output: Any) -> None:
        self._own_steps.after(step, output)
        await self._injection.catch_up(look=False)
