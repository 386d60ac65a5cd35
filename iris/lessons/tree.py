"""A lesson is a tree of steps. One walk serves validation, parameters, secrets, export and reports."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep

MAX_DEPTH = 16


def in_order(steps: Sequence[BrowserLessonStep] | None) -> list[BrowserLessonStep]:
    return sorted(steps or (), key=lambda step: step.order)


def walk_steps(steps: Sequence[BrowserLessonStep] | None, prefix: str = "") -> Iterator[tuple[str, BrowserLessonStep]]:
    """Each step with its path, before the steps inside it. It ends one level past `MAX_DEPTH`."""
    for number, step in enumerate(in_order(steps), 1):
        yield f"{prefix}{number}", step
        if (step.steps or step.else_steps) and depth(f"{prefix}{number}") <= MAX_DEPTH:
            yield from walk_steps(step.steps, f"{prefix}{number}.")
            yield from walk_steps(step.else_steps, f"{prefix}{number}.else.")


def walk(lesson: BrowserLesson) -> Iterator[tuple[str, BrowserLessonStep]]:
    yield from walk_steps(lesson.steps)
    for number, handler in enumerate(lesson.handlers, 1):
        yield from walk_steps(handler.steps, f"handler{number}.")
    yield from walk_steps(lesson.proof, "proof.")


def every_step(lesson: BrowserLesson) -> list[BrowserLessonStep]:
    return [step for _, step in walk(lesson)]


def depth(path: str) -> int:
    return path.count(".") - path.count(".else.") + 1


def without_turns(path: str) -> str:
    """What the receipts of one step have in common, whatever the turn."""
    return re.sub(r"\[\d+]", "", path)
