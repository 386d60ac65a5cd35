"""The steps with which a person showed where to check that the job worked become the lesson's proof."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from iris.inference.events import Event
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson, BrowserLessonStep
from iris.lessons.editing import make_fixed, remove_step

BEGINS_PROOF = "begins-proof"
"""The `id` of the step with which Iris opens the start page again."""


@dataclass(frozen=True)
class ShownProof:
    steps: list[BrowserLessonStep]
    lacks: str
    """Why they are no proof yet."""


def first_of_proof(events: Sequence[Event], done: Sequence[tuple[Event, BrowserLessonStep]]) -> int | None:
    begun = next((event.serial for event in events if event.given and event.given.id == BEGINS_PROOF), None)
    return None if begun is None else next((at for at, pair in enumerate(done) if pair[0].serial >= begun), len(done))


def _names(steps: Sequence[BrowserLessonStep]) -> set[str]:
    bare = (step.model_copy(update={"expect": None}) for step in steps)
    return {name for step in bare for name in parameters.placeholders(step)} | {s.output for s in steps if s.output}


def _lacks(lesson: BrowserLesson, at: int) -> str:
    job, shown = lesson.steps[:at], lesson.steps[at:]
    if any(step.needs_a_write for step in shown):
        return "One of these steps saves something, and a proof only looks. Undo it."
    if any(gap.after_step >= at for gap in lesson.gaps):
        return "Iris cannot repeat one of these steps. Undo it, and find the record another way."
    if not (shown and shown[-1].action_type is BrowserActionType.ASSERT):
        return "Find what you saved. Then press Check, and click what shows that it worked."
    given = _names(job) - parameters.secret_names(lesson)
    if given and not given & _names(shown):
        return "This would hold for any run. Undo it, and check something that shows a value that you entered."
    return ""


def split_proof(lesson: BrowserLesson, at: int) -> tuple[BrowserLesson, ShownProof]:
    """The lesson gets the steps from `at` on as its proof, or loses them."""
    own = {*_names(lesson.steps[:at]), *parameters.names_in(lesson.start_url)}
    for name, parameter in lesson.parameters.items():  # No run has a value for what only the proof enters.
        if name not in own and parameter.default is not None and not parameter.same_as:
            lesson = make_fixed(lesson, name)
    shown = ShownProof(lesson.steps[at:], _lacks(lesson, at))
    if shown.lacks:
        lesson.gaps = [gap for gap in lesson.gaps if gap.after_step < at]
        return remove_step(lesson, *range(at + 1, len(lesson.steps) + 1)), shown
    proof = [step.model_copy(update={"order": 0, "id": None}) for step in shown.steps]
    return lesson.model_copy(update={"steps": lesson.steps[:at], "proof": proof}), shown
