"""A workbook's number or date, written as the recording shows that its field wants them."""

from __future__ import annotations

import re

from iris.actions.widgets import date_text
from iris.cell_values import DateText, NumberText
from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import whole_name
from iris.lessons.steps import spec_of
from iris.lessons.tree import every_step
from iris.text import quoted

_DECIMAL_COMMA = re.compile(r"\D*(?:[\d ]+,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3})+,\d+)\D*")


def in_field_format(lesson: BrowserLesson, name: str, value: object) -> object:
    """With nothing to go by it stays as it is, and reading the field back shows whether the page took it so."""
    if not isinstance(value, NumberText | DateText) or name not in lesson.parameters:
        return value
    typing = [s for s in every_step(lesson) if spec_of(s).types and s.evidence and whole_name(s.action_value) == name]
    sample = lesson.parameters[name].default or ""
    if not (typing and typing[0].evidence):
        return value
    if isinstance(value, NumberText):
        return NumberText(value.replace(".", ","), value.value) if _DECIMAL_COMMA.fullmatch(sample) else value
    placeholder = typing[0].evidence.attributes.get("placeholder", "")
    if date_text.is_unclear(placeholder, sample):
        raise UsageError(
            f"`{name}` is a date, and the recorded {quoted(sample)} does not show which number is the day. "
            "Record a day after the 12th, or make the column text, written as the site wants it. Nothing ran.",
            reason="bad_parameter",
            candidates=[name],
        )
    return date_text.written(date_text.moments_in(value)[0], placeholder, sample)
