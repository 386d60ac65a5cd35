"""Iris's own steps, noted as they are done, so that they can become a lesson afterwards."""

from __future__ import annotations

import contextlib
import weakref
from dataclasses import dataclass
from typing import Any

from iris.actions.context import StepContext
from iris.errors import IrisError, UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, Offset
from iris.lessons.steps import Click, CloseTab, OpenTab, Save, SwitchTab, answers_dialog
from iris.masking import Masker
from iris.page.survey import Survey
from iris.page.workspace import Workspace
from iris.port import PagePort
from iris.recorder.event_log import Event, EventLog
from iris.recorder.gestures import BOXES
from iris.recorder.lesson import lesson_from

MAX_STEPS = 500


@dataclass(frozen=True)
class _Start:
    """How things stood as a step was let at the page."""

    page: PagePort
    previous: Event | None
    checked: bool | None


class StepNotes:
    """Writes each step that Iris has done into a log. It reads only the maps that the steps took anyway."""

    def __init__(self, workspace: Workspace, log: EventLog) -> None:
        self._workspace, self._log = workspace, log
        self._starts: weakref.WeakKeyDictionary[StepContext, _Start] = weakref.WeakKeyDictionary()

    async def before(self, step: StepContext) -> None:
        checked, bound = None, step.bound
        plain = step.command == Click() and step.filled.ticks is None
        if plain and bound and (bound.element.role in BOXES or bound.element.tag == "label"):
            with contextlib.suppress(IrisError):
                checked = (await bound.touched.call("ticked")).get("checked")
        self._starts[step] = _Start(self._workspace.page, self._log.last, checked)

    def after(self, done: StepContext, output: Any) -> Event:
        log, step = self._log, done.filled
        start = self._starts.pop(done, None)
        pieces = parameters.pieces(done.template.action_value or "")
        whole = len(pieces) == 2 and not (pieces[0][0] or pieces[1][0])
        event = Event(
            step.action_type,
            done.value,
            start.page
            if start and not isinstance(done.command, OpenTab | CloseTab | SwitchTab)
            else self._workspace.page,
            done.url,
            point=step.point,
            given=step,
            parameter=pieces[0][1] if whole else None,
            secret=done.secret,
            at_ms=self._workspace.clock.now_ms(),
            aftermath=done.aftermath if done.began else None,
        )
        if isinstance(done.command, Save) and "{{" not in (done.template.action_value or ""):
            event.value = done.template.action_value  # not yet resolved against this machine's folders
        if isinstance(output, str):
            event.prompt, event.output = (output, None) if answers_dialog(step) else ("", output)
        if bound := done.bound:
            self._look(bound.survey, event)
            elements = bound.survey.page_map.elements
            event.target = log.sight(bound.element, elements)
            event.drop = log.sight(done.drop.element, done.drop.survey.page_map.elements) if done.drop else None
            if step.point and bound.element.tag == "canvas" and isinstance(done.command, Click):
                box, (x, y) = bound.element.bounds, step.point
                event.point, event.offset = None, Offset(x=x - box.x, y=y - box.y, size=(box.width, box.height))
                event.given = step.model_copy(update={"element_ref": bound.element.ref_id, "point": None})
        if start and start.checked is not None:
            event.becomes_tick(not start.checked)
        log.add(event)
        if start and len(log.events) > 1 and log.events[-2] is not start.previous and log.events[-2].given:
            log.move_last(start.previous)  # It failed, and after other steps was said to have landed.
        return event

    def _look(self, survey: Survey, event: Event) -> None:
        elements, event.document = survey.page_map.elements, survey.frames[0].document.unique_id
        self._log.see(event.document, elements)


class History:
    """An observer that remembers a session's last 500 steps."""

    def __init__(self, workspace: Workspace, masker: Masker) -> None:
        self._workspace, self._masker = workspace, masker
        self.clear()

    def __len__(self) -> int:
        return len(self._log.events)

    @property
    def events(self) -> list[Event]:
        return list(self._log.events)

    def clear(self) -> None:
        self._log = EventLog(MAX_STEPS)
        self._notes = StepNotes(self._workspace, self._log)

    async def before_step(self, step: StepContext) -> None:
        await self._notes.before(step)

    async def after_step(self, step: StepContext, output: Any) -> None:
        self._notes.after(step, output)

    async def lesson(self, name: str, last: int | None = None) -> BrowserLesson:
        """A lesson of the remembered steps, or of the `last` so many. The caller saves it."""
        if last is not None and last < 1:
            raise UsageError("`last` must be a number of steps, from 1.", reason="bad_argument")
        events = list(self._log.events)[-(last or MAX_STEPS) :]
        if not events:
            raise UsageError("No step has been done yet, so there is nothing to save.", reason="nothing_recorded")
        return lesson_from(name, events, self._masker, start_url=events[0].url, first_page=events[0].page)
