"""One run that a person helps past its failures, and the lesson that comes of it. It has no face of its own.

The run only ever goes on from where it stopped. A step that may have written is done again only when they say so.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from iris.batch.plan import pinned_fields
from iris.batch.results import RunResult, StepResult
from iris.errors import ReplayError, UsageError
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.difference import difference
from iris.lessons.files import write_lesson
from iris.lessons.parameters import literal, resolve_values, secret_names
from iris.lessons.steps import answers_dialog, spec_of
from iris.lessons.tree import walk
from iris.mapper.elements import MappedElement
from iris.panel.by_hand import ByHand, overlap, same_outcome, writes_of
from iris.panel.picker import Picked, Picker
from iris.panel.readings import needs_selector, target_for
from iris.recorder import History
from iris.runtime import receipts
from iris.runtime.options import Options
from iris.runtime.setup import LessonSource, with_setup
from iris.sync_api import Browser, run_on, session_of

WAYS = {
    "retry": "Try again",
    "landed": "It worked: go on",
    "repeat": "It did not work: do it again",
    "optional": "Make it optional",
    "remove": "Remove the step",
}
_HOPELESS = ("browser_closed", "tab_closed", "tab_crashed", "cancelled")
_Edit = Callable[[BrowserLesson], BrowserLesson]


class Repair:
    def __init__(
        self,
        browser: Browser,
        source: str,
        params: Mapping[str, str],
        *,
        setup: LessonSource | None = None,
        edits: bool = True,
    ) -> None:
        """Without `edits`, only the run is helped, and the lesson's steps stay as they are."""
        self._browser, self._session, self._source, self._params = browser, session_of(browser), source, params
        self.original, self.file = browser.lessons.resolve(source), browser.lessons.locate(source)
        own = with_setup(browser.lessons, self.original, source, params, setup)[1]
        values = resolve_values(self.original, own, self._session.settings)
        self._values = {name: value for name, value in values.items() if isinstance(value, str)}
        self._history = History(self._session.workspace, self._session.masker)
        self._session.observers.append(self._history)
        self.picker = Picker(self._session.workspace)
        self._may_edit, self._edits = edits, list[_Edit]()
        self.result: RunResult
        self.error: ReplayError | None = None
        self.by_hand: ByHand | None = None
        self.helped = self.done_by_hand = False

    def start(self, options: Options, *, update: bool = False) -> None:
        self._go(self._session.replay(self._source, self._params, options, update=update))

    def _go(self, work: Coroutine[Any, Any, RunResult]) -> None:
        run_on(self._browser, self.picker.unmark())
        try:
            self.result, self.error = run_on(self._browser, work), None
        except ReplayError as error:
            if error.lesson:  # The set-up lesson is repaired by a run of its own.
                raise
            self.result, self.error, self.helped = error.result, error, True
        assert self._session.latest_run
        self._run = self._session.latest_run
        self.mark()

    def mark(self) -> None:
        run_on(self._browser, self.picker.mark(self.candidates))

    @property
    def shown_values(self) -> dict[str, str]:
        secrets = secret_names(self.original, self._session.settings.secrets)
        return {name: self._session.masker.text(value) for name, value in self._values.items() if name not in secrets}

    @property
    def failed(self) -> StepResult | None:
        """The step that the run can go on from."""
        step = self.result.failed_step if self.error else None
        return step if step and step.reason not in _HOPELESS and self._run.next_path else None

    @property
    def _template(self) -> BrowserLessonStep:
        assert self._run.failed
        return self._run.failed.template

    @property
    def may_have_written(self) -> bool:
        step = self.failed
        return bool(step and ((step.acted and not receipts.repeatable(step)) or self._is_past))

    @property
    def may_have_sent(self) -> bool:
        """Whether anything of the run may have been stored. A person can work in the page whenever it stands still."""
        sent = self._session.workspace.activity.requests
        started_ms = self._run.started_ms
        wrote = any(request.writes and not request.blocked and request.started_ms >= started_ms for request in sent)
        return wrote or self.done_by_hand or self.may_have_written

    @property
    def _is_past(self) -> bool:
        """Later steps ran before the failure showed."""
        return bool(self._run.failed and self._run.failed.observed)

    @property
    def may_choose(self) -> bool:
        return bool(self.failed and self._template.has_target and not (self.may_have_written or self._template.fields))

    @property
    def candidates(self) -> list[MappedElement]:
        near = [each.element for each in self.failed.candidates] if self.failed and self.may_choose else []
        controls = [element for element in near if element.interactive and spec_of(self._template).operates]
        return (controls or near)[:9]

    @property
    def rest(self) -> list[tuple[str, BrowserLessonStep]]:
        """The failed step and those after it at its level. None where an edit would have to hold for other turns."""
        path = self.failed.path if self.failed else ""
        steps = dict(walk(self.original))
        if not self._may_edit or path not in steps or path != self._run.next_path:
            return []
        level = [pair for pair in steps.items() if pair[0].rpartition(".")[0] == path.rpartition(".")[0]]
        return level[[at for at, _ in level].index(path) :]

    def ways(self) -> list[str]:
        """The keys of `WAYS` that apply."""
        if not self.failed:
            return []
        if self.may_have_written:
            return ["landed"] if self._is_past else ["landed", "repeat"]
        absent = self.failed.reason == "not_found" and self._template.has_target
        return ["retry", *(["optional"] * absent + ["remove"] if self.rest else [])]

    def take(self, way: str) -> None:
        assert self.failed
        path, reason = self.failed.path, self.failed.reason
        if way == "optional":
            self._pass_over(1, None, lambda lesson: editing.change_step(lesson, path, optional=True))
        elif way == "remove":
            self._pass_over(1, None, lambda lesson: editing.remove_step(lesson, path))
        else:
            if way == "landed" and reason == "verification_failed" and self.failed.status == "failed" and self.rest:
                self._edits.append(lambda lesson: editing.change_step(lesson, path, expect=None))
            self._go(self._session.resume(self.result, landed={"landed": True, "repeat": False}.get(way)))

    def choose(self, choice: MappedElement | Picked) -> None:
        assert self.failed
        template, path = self._template, self.failed.path
        # What is read has other words each time, so they must not become its name.
        unnamed = spec_of(template).reads and not template.element_name
        target: dict[str, Any] = {}
        if isinstance(choice, Picked):
            kind = "table" if template.action_value == "table" else "value" if unnamed else "control"
            choice, seen = run_on(self._browser, self.picker.element(choice, kind))
            if unnamed:
                target, _ = run_on(
                    self._browser, target_for(self._session.workspace, choice, seen, self._values.values())
                )
        if unnamed and self.rest:
            names = {value.casefold(): f"{{{{{name}}}}}" for name, value in self.shown_values.items()}
            target = {field: names.get(text.casefold(), text) for field, text in target.items()}
            blank = dict.fromkeys(("element_role", "element_name", "element_context", "element_selector"))
            fields = blank | (target or {"element_selector": choice.selector})
            self._edits.append(lambda lesson: editing.change_step(lesson, path, **fields))
        elif self.rest and not (template.evidence or pinned_fields(template)):
            run_on(self._browser, self.picker.unmark())
            if run_on(self._browser, needs_selector(self._session.workspace, choice)):
                selector = literal(choice.selector)
                for at in self._run.paths_on_target():
                    self._edits.append(functools.partial(_with_selector, path=at, selector=selector))
        self._go(self._session.resume(self.result, choice))

    def begin_by_hand(self) -> None:
        run_on(self._browser, self.picker.unmark())
        recording = run_on(self._browser, self._session.start_recording(self.original.name))
        self.done_by_hand = True
        self.by_hand = ByHand(recording, self._history, self.original, self._values)

    def by_hand_so_far(self) -> tuple[BrowserLesson, int, int]:
        """The new steps, how many of `rest` they must replace, and how many they likely do."""
        assert self.by_hand and self.failed
        rest = [step for _, step in self.rest]
        least, likely = overlap(self.by_hand.part(rest).steps, rest)
        least, likely = max(least, self.may_have_written), max(likely, self.failed.reason != "covered")
        return self.by_hand.part(rest[:likely]), least, max(least, likely)

    def end_by_hand(self, count: int | None = None) -> None:
        """Go on, with what was done in place of the first `count` steps of `rest`."""
        assert self.by_hand and self.failed
        part, *_ = self.by_hand_so_far()
        if not part.steps:
            raise UsageError("Nothing has been done in the page yet.", reason="nothing_recorded")
        run_on(self._browser, self.by_hand.recording.stop())
        _, least, likely = self.by_hand_so_far()
        count = max(least, likely if count is None else count)
        paths, old = [path for path, _ in self.rest[:count]], [step for _, step in self.rest[:count]]
        part, self.by_hand = self.by_hand.part(old), None
        if not count and self.failed.reason == "covered" and len(part.steps) == 1 and not writes_of(part.steps):
            part.steps[0].optional = part.steps[0].has_target  # What was in the way may not be there another day.
        keep = self.may_have_written and self.failed.reason == "verification_failed"
        edit = functools.partial(_spliced, part=part, at=self.failed.path, paths=paths, keep=keep)
        wrote = self.may_have_written or writes_of([*part.steps, *old])
        self._pass_over(count, same_outcome(part.steps, old) if wrote else None, edit)

    def _pass_over(self, count: int, confirmed: bool | None, edit: _Edit) -> None:
        edit(self.original)  # It refuses what would break a later step.
        self._edits.append(edit)
        while 0 < count < len(self.rest) and answers_dialog(self.rest[count][1]):
            count += 1
        self._run.pass_over(count, confirmed)
        self._go(self._session.run(self._run))

    def lesson(self) -> BrowserLesson:
        lesson = self._run.healed_lesson(checked=True) or self.original
        for edit in reversed(self._edits):  # From the end, so that each path still means its step.
            lesson = edit(lesson)
        return lesson

    def changes(self) -> list[str]:
        return difference(self.original, self.lesson()) if self.helped or self.result.heals else []

    def save(self) -> None:
        if self._browser.lessons.resolve(self._source) != self.original:
            other = write_lesson(self.lesson(), self.file.with_suffix(".fixed.json"))
            raise UsageError(f"{self.file} was changed meanwhile, so the repair is in {other}.", reason="file_exists")
        write_lesson(self.lesson(), self.file)


def _with_selector(lesson: BrowserLesson, path: str, selector: str) -> BrowserLesson:
    return editing.change_step(lesson, path, element_selector=selector)


def _spliced(lesson: BrowserLesson, part: BrowserLesson, at: str, paths: list[str], keep: bool) -> BrowserLesson:
    """To `keep` is for a first step that did act: the new ones then finish its job."""
    lesson = lesson.model_copy(deep=True)
    lesson.parameters |= {name: each for name, each in part.parameters.items() if name not in lesson.parameters}
    lesson.gaps += (gap.model_copy(update={"after_step": receipts.number(at)}) for gap in part.gaps)
    if not paths:
        return editing.insert_step(lesson, part.steps, before=at)
    lesson = editing.insert_step(lesson, part.steps, after=paths[-1])
    return editing.remove_step(editing.change_step(lesson, at, expect=None), *paths[keep:])
