"""Which failed runs a proof can settle. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from iris.batch.results import StepResult
from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.steps import answers_dialog, spec_of
from iris.urls import same_site

# A gateway that gave up says nothing of what the server behind it did.
_NO_ANSWER = (None, 502, 504)


def leaves_doubt(steps: Sequence[StepResult], reason: str) -> bool:
    """Whether the last write may have been stored. If the site said no, the record that a proof finds is another's."""
    writes = [write for step in steps for write in step.effects.writes if same_site(write.url, step.url)]
    lost = any(write.status in _NO_ANSWER and not write.blocked for write in writes[-1:])
    return reason != "wrong_data" and (lost or any(step.status == "unknown" for step in steps))


def _may_write(step: BrowserLessonStep, lesson: BrowserLesson) -> bool:
    if step.needs_a_write:
        return True
    recorded = step.evidence is not None and not lesson.lacks_contracts
    spec = spec_of(step)
    return spec.has_steps or (spec.praxic and spec.operates and not recorded and not answers_dialog(step))


def proof_can_tell(lesson: BrowserLesson, ahead: Sequence[BrowserLessonStep], error: IrisError | None) -> bool:
    """A proof sees that a record is there. It sees neither a second copy, nor that the steps `ahead` never ran."""
    if error and error.reason in ("sent_twice", "policy_denied"):
        return False
    return not any(_may_write(step, lesson) for step in ahead)
