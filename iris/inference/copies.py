"""Text that was copied from a page and pasted is read afresh on replay. Text from outside stays a parameter."""

from __future__ import annotations

import re
from collections.abc import Sequence

from iris.equivalence import squeezed
from iris.inference.events import Event
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.conditions import text_between
from iris.lessons.parameters import literal
from iris.matching import dom


def marks_around(before: str, text: str, after: str) -> tuple[str, str] | None:
    """The nearest words on each side, by which the text is found again. Numbers are left out, as they change."""
    opening = re.split(r"\d", re.sub(r"\s+", " ", before))[-1]
    closing = re.split(r"\d", re.sub(r"\s+", " ", after))[0]
    marks = " ".join(opening.split()[-2:]), " ".join(closing.split()[:2])
    return marks if text_between(before + text + after, *marks) == squeezed(text) else None


def reading(step: BrowserLessonStep, event: Event) -> None:
    """What is read has another text each time, so it is known by its place, unless it is a field."""
    element = event.target.element if event.target else None
    if element and not (element.interactive and element.role in ("textbox", "searchbox", "combobox", "spinbutton")):
        step.element_role = step.element_name = step.element_bounds = step.evidence = None
        step.element_selector = literal(element.selector)
        step.element_context = step.element_context if step.follows or dom.in_row(element.path) else None


def with_pastes(value: str, copies: Sequence[tuple[str, str]]) -> str | None:
    """A typed value with a placeholder for each (text, name) that was pasted into it. None if none is in it."""
    patterns = {r"\s+".join(map(re.escape, text.split())): name for text, name in copies}
    if not any(re.search(pattern, value) for pattern in patterns):
        return None
    parts = re.split(f"({'|'.join(patterns)})", value)
    names = {squeezed(text): name for text, name in copies}
    return "".join(f"{{{{{names[squeezed(part)]}}}}}" if at % 2 else literal(part) for at, part in enumerate(parts))
