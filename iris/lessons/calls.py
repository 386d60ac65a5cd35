"""Find the lessons that a lesson calls, and refuse a call that could not run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.parameters import parameter_names, placeholders, secret_names
from iris.lessons.steps import opened_by
from iris.lessons.tree import every_step, in_order, walk
from iris.lessons.values import root_of
from iris.text import quoted

MAX_CALL_DEPTH = 10


def called_by(lesson: BrowserLesson, load: Callable[[str], BrowserLesson]) -> dict[str, BrowserLesson]:
    """By name, every lesson that it calls, directly or not."""
    found: dict[str, BrowserLesson] = {}

    def visit(caller: BrowserLesson, chain: tuple[str, ...]) -> None:
        for path, step in walk(caller):
            if not (name := step.lesson):
                continue
            place = f"Lesson {quoted(caller.name)}: step {path} calls {quoted(name)}"
            if name in chain:
                circle = " > ".join((*chain[chain.index(name) :], name))
                raise UsageError(f"{place}, which is a cycle ({circle}). Use `repeat` to loop.", reason="bad_lesson")
            if len(chain) > MAX_CALL_DEPTH:
                raise UsageError(f"{place}, and calls go {MAX_CALL_DEPTH} deep at most.", reason="bad_lesson")
            new = name not in found
            try:
                found[name] = found.get(name) or load(name)
            except UsageError as error:
                raise UsageError(f"{place}. {error.detail}", reason=error.reason, remedies=error.remedies) from None
            takes = parameter_names(found[name])
            if unknown := [given for given in step.params or () if given not in takes]:
                message = (
                    f"{place}, which has no parameter {quoted(unknown[0])}. It takes: {', '.join(takes) or 'none'}."
                )
                raise UsageError(message, reason="unknown_parameter")
            if new:
                visit(found[name], (*chain, name))

    visit(lesson, (lesson.name,))
    return found


def outputs_of(steps: Iterable[BrowserLessonStep], called: Mapping[str, BrowserLesson]) -> list[str]:
    """The names that these steps may set, themselves or by what they call."""
    names = (
        outputs_of(every_step(called[step.lesson]), called) if step.lesson and step.lesson in called else [step.output]
        for step in steps
    )
    return list(dict.fromkeys(name for some in names for name in some if name))


def secrets_passed_on(lesson: BrowserLesson, called: Mapping[str, BrowserLesson]) -> set[str]:
    """Its parameters that a lesson which it calls takes as secrets."""
    names: set[str] = set()
    for step in every_step(lesson):
        if inner := called.get(step.lesson or ""):
            secret = secret_names(inner) | secrets_passed_on(inner, called) if step.params else ()
            given = {name: value for name, value in (step.params or {}).items() if name in secret}
            names |= placeholders(step.model_copy(update={"params": given}))
    return {root_of(name, lesson.parameters) for name in names}.intersection(parameter_names(lesson))


def first_address(lesson: BrowserLesson, called: Mapping[str, BrowserLesson]) -> str | None:
    """What it opens before anything else, if it does: its start page, a first step's, or that of a first call."""
    steps = lesson.ordered_steps()
    while steps and steps[0].items is not None:
        steps = in_order(steps[0].steps)
    if lesson.start_url or not steps:
        return lesson.start_url
    if inner := called.get(steps[0].lesson or ""):
        return first_address(inner, called)
    opened = opened_by(steps[0].action_type, steps[0].action_value)
    return opened.url if opened else None
