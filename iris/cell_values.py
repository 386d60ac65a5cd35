"""Text from a workbook that still knows the number or the date it shows.

Such a value is text to everything that does not ask. A step that does can enter `value` in its field's own format.
"""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Self

V = TypeVar("V")


class _CellText(str, Generic[V]):
    value: V

    def __new__(cls, text: str, value: V) -> Self:
        made = super().__new__(cls, text)
        made.value = value
        return made

    def __str__(self) -> str:
        """Making a parameter text must not lose its value."""
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return str.__str__(self), self.value


class NumberText(_CellText[Decimal]):
    """Digits with a decimal point, such as "1234.50". A code ("00123") or a text with a unit ("5%") is never one."""


class DateText(_CellText[datetime.date]):
    """An ISO date. `value` is a `datetime` if the cell has a time of day."""


def dump_values(values: Mapping[str, str]) -> str:
    """JSON from which `load_values` gives each value back as what it was."""

    def dumped(text: str) -> object:
        if isinstance(text, NumberText):
            return {"text": text, "number": str(text.value)}
        return {"text": text, "date": text.value.isoformat()} if isinstance(text, DateText) else text

    return json.dumps({name: dumped(text) for name, text in values.items()})


def load_values(dump: str) -> dict[str, str]:
    def loaded(item: str | dict[str, str]) -> str:
        if isinstance(item, str):
            return item
        if "number" in item:
            return NumberText(item["text"], Decimal(item["number"]))
        kind = datetime.datetime if "T" in item["date"] else datetime.date
        return DateText(item["text"], kind.fromisoformat(item["date"]))

    return {name: loaded(item) for name, item in json.loads(dump).items()}
