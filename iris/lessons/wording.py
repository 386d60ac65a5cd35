"""A step in one line of words. It hides nothing, so give it the steps of a masked lesson."""

from __future__ import annotations

from collections.abc import Iterator

from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, DropTarget, When
from iris.lessons.steps import spec_of
from iris.lessons.tree import walk
from iris.lessons.values import as_text
from iris.text import printable, quoted


def describe_target(target: BrowserLessonStep | DropTarget) -> str:
    words = [printable(target.element_role or ""), quoted(target.element_name) if target.element_name else ""]
    if not target.element_name and (address := target.element_selector or target.element_ref):
        words.append(f"at {quoted(address)}")
    if target.element_context:
        words.append(f"in {quoted(target.element_context)}")
    return " ".join(filter(None, words))


def describe_step(step: BrowserLessonStep) -> str:
    words = [step.action_type.value, describe_target(step)]
    words += [f"picked by {key.value}" for key in step.follows if key.by == "pick"]
    if step.point:
        words.append(f"at ({step.point[0]:g}, {step.point[1]:g})")
    if step.offset and step.offset.size:
        words.append(f"at +({step.offset.x:g}, {step.offset.y:g})")
    if step.modifiers:
        words.append(f"holding {'+'.join(step.modifiers)}")
    if asserts := "condition" in spec_of(step).own_fields:
        words.append(step.asserted_condition)
    if step.action_value is not None:
        plain = asserts or not words[1]
        words.append(("" if plain else "with ") + quoted(step.action_value, 120))
    if step.to:
        words.append(f"onto {describe_target(step.to)}")
    if step.subject is not None:
        words.insert(1, quoted(step.subject))
    if step.when:
        words.append(("while " if "max_times" in spec_of(step).own_fields else "") + describe_when(step.when))
    if step.items is not None:
        words.append(f"{step.as_ or 'item'} in {quoted(as_text(step.items))}")
    if step.lesson:
        given = ", ".join(f"{name}={quoted(as_text(value))}" for name, value in (step.params or {}).items())
        words.append(f"{step.lesson}({given})")
    words += ["(optional)"] * step.optional
    if step.output:
        words.append(f"as {step.output}")
    return printable(" ".join(filter(None, words)))


def describe_when(when: When) -> str:
    return describe_step(when.as_step()).partition(" ")[2]


def describe_outcome(step: BrowserLessonStep) -> str:
    if not step.expect:
        return ""
    parts = [f"{write.method} {write.url}" for write in step.expect.writes]
    if step.expect.url:
        parts.append(f"leads to {step.expect.url}")
    if step.expect.message:
        parts.append(f"shows {quoted(step.expect.message)}")
    return printable(", ".join(parts))


def outline(lesson: BrowserLesson) -> Iterator[tuple[str, BrowserLessonStep, str | None]]:
    """Each step of the tree with its path, and for the first of a handler or the proof, when that runs."""
    headings = {f"handler{at}.1": f"Whenever {describe_when(h.when)}:" for at, h in enumerate(lesson.handlers, 1)}
    headings["proof.1"] = "Proof, for a write in doubt:"
    for path, step in walk(lesson):
        yield path, step, headings.get(path)
