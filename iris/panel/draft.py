"""A recording as the person has amended it. The lesson is made anew from the capture, so amendments are kept apart."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from iris.capture.entries import Gesture, Navigation, Start, Undone
from iris.errors import IrisError, UsageError
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.parameters import whole_name
from iris.lessons.steps import navigation_to
from iris.masking import Masker
from iris.page.workspace import Workspace
from iris.recorder import Recording


@dataclass
class Setting:
    """What the person wants of one recorded parameter."""

    name: str
    kind: str = "parameter"
    """Or "secret", or "fixed"."""


def picked_by(step: BrowserLessonStep) -> str | None:
    """The parameter that makes the step's pick, if it is one."""
    return next((whole_name(key.value) for key in step.follows if key.by == "pick"), None)


def _key(at: int, step: BrowserLessonStep) -> tuple[object, ...]:
    return at, step.action_type, step.element_role, step.element_name


class Draft:
    def __init__(self, recording: Recording, workspace: Workspace, masker: Masker) -> None:
        self._recording, self._workspace, self._masker = recording, workspace, masker
        self.settings: dict[str, Setting] = {}
        """By the name that the recorder gave."""
        self._optional: dict[tuple[object, ...], bool] = {}
        self._picks: dict[tuple[object, ...], str] = {}
        """The clicks that the person has made picks, each with its parameter."""
        self._accepted: set[str] = set()
        self._taken_up: set[str] = set()
        self._paused: tuple[BrowserLesson, int, str] | None = None

    @property
    def paused(self) -> bool:
        return self._paused is not None

    @property
    def recorded(self) -> BrowserLesson:
        return self._paused[0] if self._paused else self._recording.lesson

    def with_picks(self, lesson: BrowserLesson) -> BrowserLesson:
        for at, step in enumerate(lesson.steps):
            if name := self._picks.get(_key(at, step)):
                with contextlib.suppress(UsageError):
                    lesson = editing.make_parameter(lesson, at + 1, name)
        return lesson

    def amended(self, recorded: BrowserLesson) -> BrowserLesson:
        lesson = (recorded := self.with_picks(recorded)).model_copy(deep=True)
        for at, step in enumerate(lesson.steps):
            step.optional = self._optional.get(_key(at, step), step.optional)
        for number, gap in reversed(list(enumerate(lesson.gaps, 1))):
            gap.accepted = str(gap) in self._accepted
            if str(gap) in self._taken_up:
                lesson = editing.answer_gap(lesson, number, True)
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

    def set_pick(self, at: int, picks: bool) -> None:
        lesson = self.with_picks(self.recorded)
        for step in lesson.steps[at : at + 1]:
            if name := picked_by(step):
                self.set_kind(name, "parameter" if picks else "fixed")
            elif picks:
                self._picks[_key(at, step)] = f"choice_{at + 1}"

    def set_optional(self, at: int, optional: bool) -> None:
        for step in self.recorded.steps[at : at + 1]:
            self._optional[_key(at, step)] = optional

    def accept_gap(self, gap: str, accepted: bool) -> None:
        (self._accepted.add if accepted else self._accepted.discard)(gap)

    def take_up(self, gap: str) -> None:
        """Answer "yes" to what a gap offers."""
        self._taken_up.add(gap)

    def _undo_from(self, first: int) -> None:
        self._recording.capture.add(Undone(first=first))

    async def undo(self) -> None:
        """Take back the last step or gap. The page stays as it is."""
        capture, paused = self._recording.capture, self._paused
        self._drop_paused()

        def size() -> int:
            lesson = self._recording.lesson
            proof = self._recording.proof
            return len(lesson.steps) + len(lesson.gaps) + (len(proof.steps) if proof else 0)

        before = size()
        for at, entry in reversed(capture.kept()):
            if not before or size() < before or isinstance(entry, Start):
                break
            if entry.effects or entry.snapshot or not isinstance(entry, Gesture) or entry.report["record"] == "gap":
                self._undo_from(at)
        lesson = self._recording.lesson
        self._optional = {key: on for key, on in self._optional.items() if key[0] in range(len(lesson.steps))}
        self._paused = paused and (lesson, len(capture.entries), paused[2])
        await self._start_afresh()

    async def pause(self) -> None:
        self._paused = self._recording.lesson, len(self._recording.capture.entries), self._workspace.url
        await self._start_afresh()

    async def resume(self) -> None:
        """A page that was reached meanwhile is opened by its address."""
        workspace, capture = self._workspace, self._recording.capture
        left_at = self._paused[2] if self._paused else workspace.url
        self._drop_paused()
        if workspace.url != left_at:
            if not self._recording.lesson.steps:  # It is the start page.
                self._undo_from(next(at for at, entry in capture.kept() if isinstance(entry, Start)) + 1)
            tab, opens = capture.tab_of(workspace.page), navigation_to(workspace.url).action_type
            capture.add(
                Navigation(
                    tab=tab, url=left_at, effects=workspace.activity.begin_step(), action=opens, to=workspace.url
                )
            )
        await self._start_afresh()

    async def finish(self) -> BrowserLesson:
        self._drop_paused()
        for name, parameter in self._recording.lesson.parameters.items():
            if parameter.default and self.settings.get(name, Setting(name)).kind == "secret":
                self._masker.add(parameter.default)  # The recorder then keeps it out of everything.
        return self.amended(await self._recording.stop())

    def _drop_paused(self) -> None:
        if self._paused:
            self._undo_from(self._paused[1])
            self._paused = None

    async def _start_afresh(self) -> None:
        """Further typing is a step of its own, and no amendment of one that is gone."""
        for tab in self._workspace.tabs:
            for document in list(tab.documents.values()):
                with contextlib.suppress(IrisError):
                    await tab.evaluate(document, "irisRecorder.forget()")
