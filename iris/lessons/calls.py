"""Find the lessons that a lesson calls, and refuse a call that could not run."""

from __future__ import annotations

from collections.abc import Callable

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import parameter_names
from iris.lessons.tree import walk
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
