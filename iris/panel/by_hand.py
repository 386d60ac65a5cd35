"""Record the part of a failed run that a person does by hand, as steps that fit into its lesson."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from iris.capture.entries import OwnStep
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, ExpectedWrite
from iris.lessons.parameters import names_in, placeholders
from iris.recorder import History, Recording

Steps = Sequence[BrowserLessonStep]
_OUTCOME: dict[str, Any] = {
    "url": True,
    "message": True,
    "page": {"texts", "style"},
    "writes": {"__all__": {"method", "url", "operation", "status", "led_to", "answer", "report"}},
}


def writes_of(steps: Steps) -> list[ExpectedWrite]:
    return [write for step in steps if step.expect for write in step.expect.writes]


def _endpoints(step: BrowserLessonStep) -> set[tuple[object, ...]]:
    return {(write.method, write.url, write.operation) for write in writes_of([step])}


def overlap(new: Steps, old: Steps) -> tuple[int, int]:
    """How many old steps the new ones must replace, so that no write is repeated, and how many they likely do."""
    least = likely = 0
    for step in new:
        for at, other in enumerate(old[likely:], likely + 1):
            named = step.element_name and (step.element_name or "").casefold() == (other.element_name or "").casefold()
            enters = set(names_in(step.action_value)) & set(names_in(other.action_value))
            if named or enters or _endpoints(step) & _endpoints(other):
                least, likely = at if _endpoints(step) else least, at
                break
        else:
            if any(write.carries for write in writes_of([step])):  # The lesson's data has been sent, to a new address.
                sends = (at for at, other in enumerate(old[likely:], likely + 1) if _endpoints(other))
                least = likely = next(sends, likely)
    return least, likely


def same_outcome(new: Steps, old: Steps) -> bool:
    """Whether the writes were answered, and the page went on, exactly as in the lesson's own contracts."""

    def outcomes(steps: Steps) -> list[object]:
        contracts = (step.expect for step in steps if step.expect and step.expect.writes)
        return [each.model_dump(include=_OUTCOME) for each in contracts]

    learnt = [write.answer is not None for write in writes_of(new)]
    return any(learnt) and all(learnt) and outcomes(new) == outcomes(old)


class ByHand:
    def __init__(
        self, recording: Recording, history: History, lesson: BrowserLesson, values: Mapping[str, str]
    ) -> None:
        """The run's own steps go first, so that the recorder knows which texts are its data."""
        self.recording, self._lesson, self._values = recording, lesson, values
        recording.capture.entries[:0] = history.capture().entries
        recording.known = {value: name for name, value in reversed(list(values.items()))}
        earlier = recording.lesson
        self._earlier, self._literals = len(earlier.steps), earlier.parameters.keys() - values.keys()

    def part(self, replaced: Steps) -> BrowserLesson:
        """The new steps so far and their parameters, by the lesson's own names where they are the same."""
        return self.fitted(self.recording.lesson, replaced)

    def fitted(self, recorded: BrowserLesson, replaced: Steps) -> BrowserLesson:
        theirs = {name for step in replaced for name in placeholders(step.model_copy(update={"expect": None}))}
        own = (entry.parameter for entry in self.recording.capture.entries if isinstance(entry, OwnStep))
        given = {
            *own,
            *(name for name, each in recorded.parameters.items() if each.default in (None, self._values.get(name))),
        }
        for name, parameter in list(recorded.parameters.items()):
            same = next((own for own in sorted(theirs) if self._values.get(own) == parameter.default), None)
            if parameter.picked and name not in self._values and name in recorded.parameters:
                # A repair adds no parameter for a pick: it follows the run's own value, or stays as it was made.
                rename = same and same not in recorded.parameters
                recorded = (
                    editing.rename_parameter(recorded, name, same)
                    if same and rename
                    else editing.make_fixed(recorded, name)
                )
            elif name in self._literals and not parameter.secret and name in recorded.parameters:
                recorded = editing.make_fixed(recorded, name)
            elif name in self._values and name not in given | theirs:  # Another field with the same label.
                recorded = editing.rename_parameter(recorded, name, f"{name}_{len(self._values) + 1}")
        steps = [step.model_copy(deep=True) for step in recorded.steps[self._earlier :]]
        for step in steps:
            for name in sorted(theirs & self._values.keys() - recorded.parameters.keys()):
                _follow(step, name, self._values[name])
        used = {name for step in steps for name in placeholders(step)}
        declared = {name: each for name, each in recorded.parameters.items() if name in used - self._values.keys()}
        declared |= {name: each for name, each in self._lesson.parameters.items() if name in used}
        gaps = [gap for gap in recorded.gaps if gap.after_step >= self._earlier]
        return BrowserLesson(name=recorded.name, steps=steps, parameters=declared, gaps=gaps)


def _follow(step: BrowserLessonStep, name: str, value: str) -> None:
    """The old step picked its row by a value that was never typed, so the recorder could not know it for data."""
    pattern = re.compile(rf"(?<![\w@.{{-]){re.escape(value)}(?![\w@}}-]|\.\w)", re.IGNORECASE)
    row = step.evidence.context if step.evidence else step.element_context
    if value and pattern.search(step.element_name or ""):
        step.element_name, step.element_context = pattern.sub(f"{{{{{name}}}}}", step.element_name or ""), None
    elif value and pattern.search(row or ""):
        step.element_context = f"{{{{{name}}}}}"
    else:
        return
    step.element_selector = None
