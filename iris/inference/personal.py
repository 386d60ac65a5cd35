"""A lesson is shared and committed, so it keeps no identity or bank number."""

from __future__ import annotations

from collections.abc import Collection

from iris.lessons.browser_schema import BrowserLesson
from iris.masking import each_text
from iris.screening.personal_data import find_personal_data

_NUMBERS = ("iban", "ssn", "passport", "medical_record", "credit_card")


def is_personal_number(label: str, text: str) -> bool:
    """Its form shows that, or its form and its field's label."""
    found = find_personal_data(f"{label}: {text}") if len(text) < 60 else ()
    return any(each.kind in _NUMBERS and each.end - each.start > len(text) / 2 for each in found)


def without_numbers(lesson: BrowserLesson, numbers: Collection[str]) -> BrowserLesson:
    def cleaned(text: str) -> str:
        for number in numbers:
            text = text.replace(number, "")
        return text

    return BrowserLesson.model_validate(each_text(lesson.model_dump(), cleaned)) if numbers else lesson
