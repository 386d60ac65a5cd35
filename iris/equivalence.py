"""Whether two texts are the same value, as a page, a request and a person may each spell it."""

from __future__ import annotations

import datetime
import re
import unicodedata
from decimal import Decimal

from iris.cell_values import NumberText

_INVISIBLE = re.compile("[\u200b\ufeff]")
_AMOUNT = re.compile(
    r"(\(?)\s*([-+−]?)\s*[^\w\s()+−-]{0,2}\s*([-−]?)([\d.,'’ ]*\d)[.,]?\s*(?:[^\w\s()]|[A-Za-z]{1,3})?\s*\)?"
)
_NOTATIONS = {".": re.compile(r"(\d*|\d{1,3}(?:[,'’ ]\d{2,3})*[,'’ ]\d{3})(?:\.(\d+))?"),
              ",": re.compile(r"(\d*|\d{1,3}(?:[.'’ ]\d{3})+)(?:,(\d+))?")}  # fmt: skip
_DATE = re.compile(r"(\d{1,4})[-./ 年]+(\d\d?)[-./ 月]+(\d{1,4})日?(?:[T ,]+(\d\d?:\d\d).*)?")


def squeezed(text: str) -> str:
    """Without what is not drawn, and with single spaces."""
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFC", text))).split())


def folded(text: str) -> str:
    return squeezed(text).casefold()


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def is_telling(value: str) -> bool:
    """Whether meeting the value again is more than chance. A quantity of 2 has nothing to do with page 2."""
    value = value.strip()
    return len(value) >= (3 if value.isascii() else 2) and value not in ("true", "false")


def numbers(text: str) -> set[Decimal]:
    """Each number that the text may be: "1.250" has two readings, "1,250.00" one and "twelve" none."""
    if isinstance(text, NumberText):
        return {text.value}
    if len(text) > 40 or not (found := _AMOUNT.fullmatch(squeezed(text))):
        return set()
    sign = "-" if found[1] or found[2] in ("-", "−") or found[3] else ""
    readings = (reading for notation in _NOTATIONS.values() if (reading := notation.fullmatch(found[4])))
    return {Decimal(f"{sign}{re.sub(r'[^0-9]', '', each[1]) or 0}.{each[2] or 0}") for each in readings}


def dates(text: str) -> dict[str, datetime.date]:
    """Each day that a text of three numbers may be, by the order of its parts: "ymd", "dmy" or "mdy"."""
    found, readings = _DATE.fullmatch(squeezed(text)) if len(text) < 40 else None, {}
    for order in () if not found else ("ymd",) if len(found[1]) == 4 else ("dmy", "mdy"):
        parts = dict(zip(order, found.groups() if found else (), strict=False))
        try:
            year = int(parts["y"]) + 2000 * (len(parts["y"]) == 2)
            readings[order] = datetime.date(year, int(parts["m"]), int(parts["d"]))
        except ValueError:
            continue
    return {order: day for order, day in readings.items() if day.year >= 1000}


def same_value(one: str, other: str) -> bool:
    """Numbers are compared as numbers, dates as dates, and other texts by their letters and digits."""
    if folded(one) == folded(other):
        return True
    if (first := dates(one)) and (second := dates(other)):
        # Two texts that both leave the order open are taken to have the same one.
        orders = first.keys() & second.keys()
        return any(first[o] == second[o] for o in orders) if orders else bool({*first.values()} & {*second.values()})
    if (amounts := numbers(one)) and (others := numbers(other)):
        return bool(amounts & others)
    return bool(letters(one)) and letters(one) == letters(other)
