"""Read fields again before the press that writes, as a page may rework one when it is left or when a lookup ends."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from iris.equivalence import dates, numbers, same_value
from iris.errors import Refusal
from iris.page.tab import Document, DocumentGone, Tab
from iris.text import quoted


@dataclass(frozen=True)
class EnteredField:
    tab: Tab
    document: Document
    ref: str
    label: str
    value: str
    parameter: str | None
    secret: bool
    kept: bool = False
    """It still held its value at this point of the recording, so any change is wrong."""


def _is_changed(field: EnteredField, shown: str, *, left: bool) -> bool:
    """A page may rightly turn a code into a name as its field is left. It may not turn a number into another."""
    comparable = (numbers(field.value) and numbers(shown)) or (dates(field.value) and dates(shown))
    return bool(comparable or (field.kept and not left)) and not same_value(shown, field.value)


async def read_entered(fields: Sequence[EnteredField]) -> dict[EnteredField, str]:
    """What those that are still on the page hold now."""
    found: dict[EnteredField, str] = {}
    for document in dict.fromkeys(field.document for field in fields):
        own = [field for field in fields if field.document is document and field.tab.holds(document)]
        with contextlib.suppress(DocumentGone):
            shown = await own[0].tab.call(document, "fieldValues", [field.ref for field in own]) if own else []
            found |= {field: text for field, text in zip(own, shown, strict=True) if text is not None}
    return found


async def check_entered(fields: Sequence[EnteredField], *, left: bool = False) -> None:
    """`left` is for after the press has taken the focus from the last of them."""
    for field, text in (await read_entered(fields)).items():
        if _is_changed(field, text, left=left):
            now = "another value" if field.secret else f"{quoted(text)} in place of {quoted(field.value)}"
            raise Refusal("wrong_data", f"the page has given {field.label} {now}")
