"""Iris's own steps, captured as they are done, so that they can become a lesson afterwards."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from iris.actions.context import StepContext
from iris.capture.entries import Capture, OwnStep, Snapshot, TabClosed, TabOpened
from iris.capture.own_steps import OwnSteps
from iris.errors import UsageError
from iris.inference.lesson import lesson_from
from iris.lessons.browser_schema import BrowserLesson
from iris.masking import Masker
from iris.matching import records
from iris.page.workspace import Workspace

MAX_STEPS = 500
_WHOLE_MAPS = 30


class History:
    """An observer that remembers a session's last 500 steps."""

    def __init__(self, workspace: Workspace, masker: Masker) -> None:
        self._workspace, self._masker = workspace, masker
        self.clear()

    def __len__(self) -> int:
        return len(self._places())

    def _places(self) -> list[int]:
        return [at for at, entry in enumerate(self._capture.entries) if isinstance(entry, OwnStep)]

    def clear(self) -> None:
        self._capture = Capture()
        self._own_steps = OwnSteps(self._workspace, self._capture)

    async def before_step(self, step: StepContext) -> None:
        await self._own_steps.before(step)

    async def after_step(self, step: StepContext, output: Any) -> None:
        self._own_steps.after(step, output)
        entries, places = self._capture.entries, self._places()
        if len(places) > _WHOLE_MAPS:
            recent = [entry for at in places[-_WHOLE_MAPS - 1 :] if isinstance(entry := entries[at], OwnStep)]
            entries[places[-_WHOLE_MAPS - 1]] = _thinned(recent[0], recent)
        if len(places) > MAX_STEPS:
            del entries[places[0]]

    def capture(self, last: int = MAX_STEPS) -> Capture:
        self._capture.note_closed_tabs()
        first, entries = (self._places()[-last:] or [0])[0], self._capture.entries
        return Capture([e for at, e in enumerate(entries) if at >= first or isinstance(e, TabOpened | TabClosed)])

    async def lesson(self, name: str, last: int | None = None) -> BrowserLesson:
        """A lesson of the remembered steps, or of the `last` so many. The caller saves it."""
        if last is not None and last < 1:
            raise UsageError("`last` must be a number of steps, from 1.", reason="bad_argument")
        if not len(self):
            raise UsageError("No step has been done yet, so there is nothing to save.", reason="nothing_recorded")
        return lesson_from(name, self.capture(last or MAX_STEPS), self._masker)


def _thinned(step: OwnStep, recent: list[OwnStep]) -> OwnStep:
    """A long session must stay small, so an old map keeps only the twins and the lists of the targets near it."""
    if step.snapshot is None:
        return step
    targets = [each.target for each in recent if each.target]
    names, lists = {target.name for target in targets}, {records.list_of(target) for target in targets if target.record}
    kept = [e for e in step.snapshot.elements if e.name in names or e.value or records.list_of(e) in lists]
    return replace(step, snapshot=Snapshot(kept, len(kept), step.snapshot.document))
