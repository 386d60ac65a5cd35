"""An addition to a text is an addition, and never the whole text, which belongs to the recorded record."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from iris.inference.events import Edit, Event
from iris.lessons.browser_schema import TextPlace

_WORDS_BEFORE = 4


def _shared(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 (these are texts, not paths)


def _change(before: str, value: str) -> tuple[int, int]:
    """How much of the start and of the end has stayed. A word that is changed is changed whole."""
    start = _shared(before, value)
    end = _shared(before[start:][::-1], value[start:][::-1])

    def cuts(text: str, at: int) -> bool:
        return 0 < at < len(text) and text[at - 1].isalnum() and text[at].isalnum()

    while cuts(before, start) or cuts(value, start):
        start -= 1
    while cuts(before, len(before) - end) or cuts(value, len(value) - end):
        end -= 1
    return start, end


def _place(before: str, start: int, end: int) -> TextPlace | None:
    head, old = before[:start], before[start : len(before) - end]
    if old.strip():
        return TextPlace(replacing=old.strip())
    if not before[start:].strip():
        return None
    if not head or before[start] == "\n" or head.endswith("\n"):
        return TextPlace(line=head.removesuffix("\n").count("\n") + bool(head))
    return TextPlace(
        after="".join(re.findall(r"\S+\s*", head.rpartition("\n")[2])[-_WORDS_BEFORE:]).strip() or head[-20:]
    )


def edit_in_a_text(event: Event) -> Event:
    edit, value = event.edit, event.value
    if not (event.types and edit and value and edit.kind == "text") or edit.rich or edit.replaces or event.secret:
        return event
    before, (start, end) = edit.before, _change(edit.before, value)
    old, added = before[start : len(before) - end], value[start : len(value) - end]
    kept = (before[:start] + before[len(before) - end :]).strip()
    lines = event.element is None or event.element.tag != "input"
    # A line is a value, of which a person may retype a part. Only words that are set beside it add to it.
    if (
        not re.search(r"\w", kept)
        or before == value
        or (not lines and (old or not re.search(r"^[\s,;]|[\s,;]$", added)))
    ):
        return event
    if "\n" in old.strip() or not added.strip():
        event.note("edit_in_a_text", "the text was changed in several places, or only cut")
        return replace(event, gap="edited_text")
    place = _place(before, start, end)
    left, right = added[: len(added) - len(added.lstrip())], added[len(added.rstrip()) :]
    if place and place.line and before[:start].endswith("\n"):  # A new line is the end of the one above, and a break.
        left, right = "\n" + left, right.removesuffix("\n")
    elif place and place.after and before[:start][-1:].isspace():
        left, right = " " + left, right.removesuffix(" ")
    elif place and place.replacing:
        left = right = ""
    event.note("edit_in_a_text", f"{len(kept)} characters of what the field held have stayed")
    return replace(
        event, value=added.strip(), edit=Edit("append", False, place=place, spacing=(left, right)), afresh=True
    )
