"""Write a step's receipt, and the words of a refusal: what was wanted, what was found, what ran, what to do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from iris.actions.context import StepContext
from iris.batch.results import Dialog, Effects, Heal, StepResult, Write
from iris.errors import IrisError, Refusal
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.steps import ACTIONS, Navigate, answers_dialog, opened_by
from iris.lessons.wording import describe_step
from iris.masking import MASK, Masker
from iris.matching import describe_wanted
from iris.matching.choice import Candidate
from iris.page.redaction import masked, masked_body, masked_url
from iris.page.traffic import Aftermath
from iris.reasons import GROUPS
from iris.remedies import Remedy
from iris.text import counted, quoted

_REMEDIES = {"covered": "clear_the_way", "drift": "allow_healing", "dialog": "accept_dialog"}
# The other reasons say their own way out, as the gate's and the policy's do.
_BY_GROUP = {
    kind: {reason for group in GROUPS.values() if set(like) & set(group.split()) for reason in group.split()}
    for kind, like in {
        "repair": ("not_found", "changed", "disabled", "no_effect"),
        "check_data": ("no_option", "verification_failed"),
    }.items()
}


def wanted_by(step: BrowserLessonStep, masker: Masker, value: str | None = None) -> str:
    if step.items is not None:
        return step.as_ or "item"
    if step.when or step.subject is not None:
        return masker.text(describe_step(step).partition(" ")[2])
    if step.lesson:
        return quoted(step.lesson)
    if step.has_target:
        return masker.text(describe_wanted(step))
    if step.point:
        return f"the point {step.point[0]:g}, {step.point[1]:g}"
    value = value or step.action_value
    return quoted(masked_url(value, masker), 200) if value else ""


def number(path: str) -> int:
    return int(re.split(r"\D", path, maxsplit=1)[0])


def _effects(after: Aftermath, masker: Masker) -> Effects:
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


def receipt(step: StepContext, error: IrisError | None, **facts: Any) -> StepResult:
    masker, value, heal = step.run.masker, step.value, None
    element, choice = (step.bound.element, step.bound.choice) if step.bound else (None, None)
    wanted = wanted_by(step.filled, masker, value)
    if element and choice and (choice.healed or step.chosen_ref):
        # With its context only if the step gave one, since anything more would read as a change.
        named = element if step.filled.element_context else element.model_copy(update={"context": ""})
        heal = Heal(step=number(step.path), path=step.path, before=wanted, after=named.describe())
    # Until the field has been seen, it cannot be known that the text is no password.
    hidden = step.secret or (step.spec.types and facts["status"] != "done")
    result = StepResult(
        step=number(step.path),
        path=step.path,
        action_type=step.filled.action_type,
        wanted=wanted,
        value=value and (MASK if hidden else value if step.spec.enters_data else masked_url(value, masker)),
        element=element,
        strategy=choice.strategy if choice else None,
        confidence=choice.confidence if choice and choice.strategy else None,
        evidence=choice.evidence if choice else (),
        heal=heal,
        acted=step.sent,
        url=masked_url(step.url, masker),
        effects=_effects(step.aftermath, masker),
        reason=error.reason if error else None,
        message=str(error) if error else "",
        candidates=tuple(c for c in error.candidates if isinstance(c, Candidate)) if error else (),
        **facts,
    )
    return masked(result, masker)


def brought_up(receipt: StepResult, after: Aftermath, masker: Masker) -> StepResult:
    """With the effects that came after it was written, and without the secrets that were learnt since."""
    effects = _effects(after, masker)
    return masked(receipt if effects == receipt.effects else receipt.model_copy(update={"effects": effects}), masker)


def not_run(path: str, template: BrowserLessonStep, masker: Masker) -> StepResult:
    wanted = "" if answers_dialog(template) else wanted_by(template, masker)
    return StepResult(step=number(path), path=path, action_type=template.action_type, status="not_run", wanted=wanted)


def repeatable(receipt: StepResult) -> bool:
    """Typing replaces, and an address can be opened again."""
    return ACTIONS[receipt.action_type].types or type(opened_by(receipt.action_type, receipt.value)) is Navigate


def _what_ran(done: int) -> str:
    return "No step ran" if not done else "Step 1 ran" if done == 1 else f"Steps 1-{done} ran"


def _remedy(failed: StepResult, template: BrowserLessonStep, single: bool) -> str | None:
    if failed.reason == "ambiguous":
        return "narrow_context" if template.element_context else "add_target_context" if single else "add_context"
    if failed.reason == "not_found" and failed.candidates:
        return "choose_candidate"
    if failed.reason == "not_found" and template.follows and not single:
        return "check_data"
    if failed.reason in _REMEDIES or single or not failed.step:
        return _REMEDIES.get(failed.reason or "")
    if failed.status == "unknown":
        return "check_outcome"
    return next((kind for kind, some in _BY_GROUP.items() if failed.reason in some), None)


def refusal(
    lesson: str | None, failed: StepResult, template: BrowserLessonStep, steps: Sequence[StepResult], error: IrisError
) -> tuple[str, list[Remedy]]:
    """`lesson` is None for a single action. The text is still to be masked."""
    doing = f"{failed.action_type.value.replace('_', ' ')} {failed.wanted}".strip()
    subject = f"Opening the start page {failed.wanted}" if failed.step == 0 else f"Step {failed.path}"
    head = f"Could not {doing}" if lesson is None else f"{subject} of {quoted(lesson)}"
    if lesson is not None and failed.step:
        head += f" ({doing})"
    verdict = "" if lesson is None else " is ambiguous" if error.reason == "ambiguous" else " failed"
    stop = "." if isinstance(error, Refusal) or error.detail.endswith(".") else ""
    lines = [f"{head}{verdict}: {error.detail.rstrip('.')}{stop}"]
    for candidate in failed.candidates:
        why = f"  ({candidate.why})" if candidate.why and error.reason != "ambiguous" else ""
        lines.append(f"  {candidate.element.ref_id}  {candidate.element.describe()}{why}")
    if failed.status == "unknown":
        itself = "may have landed: its outcome is unknown, and it was not repeated"
    else:
        itself = "reached the page" if failed.acted else "did nothing"
    if lesson is None:
        lines.append(f"The action {itself}.")
    else:
        done = next((at for at, step in enumerate(steps) if step.path == failed.path), len(steps))
        if later := [step for step in steps[done + 1 :] if step.status == "done"]:
            itself += f", and the run went on to step {later[-1].path} before that showed"
        ran = sum(step.status == "done" for step in steps[:done])
        flat = all(step.path.isdecimal() for step in steps[: done + 1])
        lines.append(
            f"{_what_ran(done) if flat else counted(ran, 'step') + ' ran'}; step {failed.path} {itself}."
            if failed.step
            else "No step ran."
        )
    kind = _remedy(failed, template, lesson is None)
    own = error.remedies and kind in _BY_GROUP
    place = re.sub(r"\[\d+\]", "", failed.path)
    return "\n".join(lines), [*error.remedies, *([Remedy(kind, place)] if kind and not own else [])]
