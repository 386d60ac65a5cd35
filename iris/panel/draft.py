"""A recording as the person has amended it. The lesson is made anew from the log, so amendments are kept apart."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from iris.errors import IrisError, UsageError
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.steps import navigation_to
from iris.masking import Masker
from iris.page.workspace import Workspace
from iris.recorder import Recording
from iris.recorder.event_log import Event


@dataclass
class Setting:
    """What the person wants of one recorded parameter."""

    name: str
    kind: str = "parameter"
    """Or "secret", or "fixed"."""


def _key(at: int, step: BrowserLessonStep) -> tuple[object, ...]:
    return at, step.action_type, step.element_role, step.element_name


class Draft:
    def __init__(self, recording: Recording, workspace: Workspace, masker: Masker) -> None:
        self._recording, self._workspace, self._masker = recording, workspace, masker
        self.settings: dict[str, Setting] = {}
        """By the name that the recorder gave."""
        self._optional: dict[tuple[object, ...], bool] = {}
        self._accepted: set[str] = set()
        self._paused: tuple[BrowserLesson, set[Event], str] | None = None

    @property
    def paused(self) -> bool:
        return self._paused is not None

    @property
    def recorded(self) -> BrowserLesson:
        return self._paused[0] if self._paused else self._recording.lesson

    def amended(self, recorded: BrowserLesson) -> BrowserLesson:
        lesson = recorded.model_copy(deep=True)
        for at, step in enumerate(lesson.steps):
            step.optional = self._optional.get(_key(at, step), step.optional)
        for gap in lesson.gaps:
            gap.accepted = str(gap) in self._accepted
        settings = {name: setting for name, setting in self.settings.items() if name in recorded.parameters}
        for name, setting in settings.items():
            with contextlib.suppress(UsageError):  # What was recorded since may stand in its way.
                if setting.kind != "parameter":
                    lesson = (editing.make_secret if setting.kind == "secret" else editing.make_fixed)(lesson, name)
        for name, setting in settings.items():
            with contextlib.suppress(UsageError):
                if setting.name != name and {name, setting.name} <= lesson.parameters.keys():
                    # The recorder has given that name to a later field.
                    lesson = editing.rename_parameter(lesson, setting.name, f"{setting.name}_{len(lesson.parameters)}")
                lesson = editing.rename_parameter(lesson, name, setting.name)
        return lesson

    def rename(self, name: str, new: str) -> None:
        setting, lesson = self.settings.setdefault(name, Setting(name)), self.amended(self.recorded)
        editing.rename_parameter(lesson, setting.name, new)  # It refuses a name that is bad or taken.
        setting.name = new

    def set_kind(self, name: str, kind: str) -> None:
        self.settings.setdefault(name, Setting(name)).kind = kind

    def set_optional(self, at: int, optional: bool) -> None:
        for step in self.recorded.steps[at : at + 1]:
            self._optional[_key(at, step)] = optional

    def accept_gap(self, gap: str, accepted: bool) -> None:
        (self._accepted.add if accepted else self._accepted.discard)(gap)

    async def undo(self) -> None:
        """Take back the last step or gap. The page stays as it is."""
        events, paused = self._recording.log.events, self._paused
        self._drop_paused()

        def size() -> int:
            lesson = self._recording.lesson
            return len(lesson.steps) + len(lesson.gaps)

        before = size()
        while before and events and size() >= before:
            events.pop()
        lesson = self._recording.lesson
        self._optional = {key: on for key, on in self._optional.items() if key[0] in range(len(lesson.steps))}
        self._paused = paused and (lesson, set(events), paused[2])
        await self._start_afresh()

    async def pause(self) -> None:
        self._paused = self._recording.lesson, set(self._recording.log.events), self._workspace.url
        await self._start_afresh()

    async def resume(self) -> None:
        """A page that was reached meanwhile is opened by its address."""
        workspace = self._workspace
        left_at = self._paused[2] if self._paused else workspace.url
        self._drop_paused()
        if workspace.url != left_at:
            opens = navigation_to(workspace.url).action_type
            if not self._recording.lesson.steps:
                self._recording.log.events.clear()  # It is the start page.
            event = Event(opens, workspace.url, workspace.page, left_at, aftermath=workspace.activity.begin_step())
            self._recording.log.add(event)
        await self._start_afresh()

    async def finish(self) -> BrowserLesson:
        self._drop_paused()
        for name, parameter in self._recording.lesson.parameters.items():
            if parameter.default and self.settings.get(name, Setting(name)).kind == "secret":
                self._masker.add(parameter.default)  # The recorder then keeps it out of everything.
        return self.amended(await self._recording.stop())

    def _drop_paused(self) -> None:
        if self._paused:
            events, kept, self._paused = self._recording.log.events, self._paused[1], None
            for event in [event for event in events if event not in kept]:
                if event.secret and event.value:
                    self._masker.add(event.value)
                events.remove(event)

    async def _start_afresh(self) -> None:
        """Further typing is a step of its own, and no amendment of one that is gone."""
        for tab in self._workspace.tabs:
            for document in list(tab.documents.values()):
                with contextlib.suppress(IrisError):
                    await tab.evaluate(document, "irisRecorder.forget()")
