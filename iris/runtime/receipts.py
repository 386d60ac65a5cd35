"""Write a step's receipt, and the words of a refusal: what was wanted, what was found, what ran, what to do."""

from __future__ import annotations

from collections.abc import Sequence

from iris.actions.context import Act
from iris.batch.results import Dialog, Effects, Heal, StepResult, StepStatus, Write
from iris.errors import IrisError, Refusal
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.masking import MASK, Masker
from iris.matching import describe_wanted
from iris.matching.choice import Candidate
from iris.page.redaction import masked, masked_body, masked_url
from iris.text import quoted

_ADVICE = {
    "ambiguous": "Add `element_context` to choose one.",
    "not_found": "Check the page, or resume with one of the candidates.",
    "covered": "Iris clicks nothing it was not taught: add a step that clears the way.",
    "drift": "Allow healing, or update the lesson.",
    "dialog": 'To accept it, follow the step with a `dialog` step (in Python, pass dialog="accept").',
}
_TYPING = (Action.TYPE, Action.FORM_INPUT)


def wanted_by(step: BrowserLessonStep, masker: Masker) -> str:
    if step.has_target:
        return masker.text(describe_wanted(step))
    if step.point:
        return f"the point {step.point[0]:g}, {step.point[1]:g}"
    return quoted(masked_url(step.action_value, masker), 200) if step.action_value else ""


def _effects(act: Act) -> Effects:
    after, masker = act.aftermath, act.masker
    writes = tuple(
        Write(
            method=w.method,
            url=masked_url(w.url, masker),
            status=w.status,
            blocked=w.blocked,
            body=masked_body(w.body, masker),
        )
        for w in after.writes
    )
    return Effects(
        navigation=after.navigation and masked_url(after.navigation, masker),
        dialogs=tuple(Dialog(type=kind, message=text[:500], accepted=yes) for kind, text, yes in after.dialogs),
        tabs=tuple(masked_url(url, masker) for url in after.tabs),
        downloads=tuple(after.downloads),
        writes=writes,
        blocked=tuple(masked_url(request.url, masker) for request in after.blocked if not request.writes),
    )


def _as_named(element: MappedElement, step: BrowserLessonStep) -> str:
    """With its context only if the step gave one, since anything more would read as a change."""
    return (element if step.element_context else element.model_copy(update={"context": ""})).describe()


def receipt(act: Act, status: StepStatus, error: IrisError | None = None) -> StepResult:
    choice, action = act.choice, act.step.action_type
    element = choice.element if choice else None
    wanted = wanted_by(act.step, act.masker)
    # Until the field has been seen, it cannot be known that the text is no password.
    hidden = act.secret or (action is Action.TYPE and status != "done")
    value = act.step.action_value
    healed = element is not None and choice is not None and (choice.healed or act.chosen_ref is not None)
    result = StepResult(
        step=act.number,
        action_type=action,
        status=status,
        wanted=wanted,
        value=value and (MASK if hidden else value if action in _TYPING else masked_url(value, act.masker)),
        element=element,
        strategy=choice.strategy if choice else None,
        confidence=choice.confidence if choice and choice.strategy else None,
        evidence=choice.evidence if choice else (),
        heal=Heal(step=act.number, before=wanted, after=_as_named(element, act.step)) if element and healed else None,
        verdict=act.verdict,
        acted=act.acted,
        started_at=act.started_at,
        duration_ms=round((act.ended_ms or act.workspace.clock.now_ms()) - act.started_ms, 2),
        url=masked_url(act.url, act.masker),
        effects=_effects(act),
        output=act.output,
        reason=error.reason if error else None,
        message=str(error) if error else "",
        candidates=tuple(c for c in error.candidates if isinstance(c, Candidate)) if error else (),
    )
    return masked(result, act.masker)


def not_run(number: int, template: BrowserLessonStep, masker: Masker) -> StepResult:
    wanted = wanted_by(template, masker) if template.action_type is not Action.DIALOG else ""
    return StepResult(step=number, action_type=template.action_type, status="not_run", wanted=wanted)


def _what_ran(done: int) -> str:
    return "No step ran" if not done else "Step 1 ran" if done == 1 else f"Steps 1-{done} ran"


def refusal_text(lesson: str | None, failed: StepResult, steps: Sequence[StepResult], error: IrisError) -> str:
    """`lesson` is None for a single action."""
    doing = f"{failed.action_type.value.replace('_', ' ')} {failed.wanted}".strip()
    subject = f"Opening the start page {failed.wanted}" if failed.step == 0 else f"Step {failed.step}"
    head = f"Could not {doing}" if lesson is None else f"{subject} of {quoted(lesson)}"
    if lesson is not None and failed.step:
        head += f" ({doing})"
    verdict = "" if lesson is None else " is ambiguous" if error.reason == "ambiguous" else " failed"
    stop = "." if isinstance(error, Refusal) or failed.message.endswith(".") else ""
    lines = [f"{head}{verdict}: {failed.message.rstrip('.')}{stop}"]
    for candidate in failed.candidates:
        why = f"  ({candidate.why})" if candidate.why and error.reason != "ambiguous" else ""
        lines.append(f"  {candidate.element.ref_id}  {candidate.element.describe()}{why}")
    if failed.status == "unknown":
        itself = "may have landed: its outcome is unknown, and it was not repeated"
    else:
        itself = "reached the page" if failed.acted else "did nothing"
    advice = _ADVICE.get(error.reason, "") if failed.candidates or error.reason != "not_found" else ""
    if error.reason == "ambiguous" and '" in "' in failed.wanted:
        advice = "Narrow `element_context`, or resume with one of the candidates."
    if lesson is None:
        ending = f"The action {itself}. {advice.replace('`element_context`', 'a context to the target')}"
    elif failed.step == 0:
        ending = "No step ran."
    else:
        done = sum(step.status == "done" for step in steps)
        ending = f"{_what_ran(done)}; step {failed.step} {itself}. {advice}"
    return "\n".join([*lines, ending.strip()])
