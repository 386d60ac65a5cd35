"""What a placeholder stands for: a value, a key of one, or a date.

An exported script carries these very functions, so they use only the standard library and each other.
"""

from __future__ import annotations

import contextlib
import datetime
import json
import re
from collections.abc import Container, Mapping
from typing import Any

DATE = r"today(?: ?[+-] ?\d{1,5})?(?:\|[^{}\n]{1,60}?)?"
_DATE = re.compile(r"today(?: ?([+-]) ?(\d+))?(?:\|(.+))?")


def root_of(name: str, known: Container[str]) -> str:
    """The name of the value that a placeholder reads, as `card` is for `card.url`."""
    roots = (name[: found.start()] for found in re.finditer(r"\.|$", name))
    return name if name in known else next((root for root in roots if root in known), name)


def is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def look_up(name: str, values: Mapping[str, Any]) -> Any:
    """Raises KeyError if there is no such value."""
    root = root_of(name, values)
    if root not in values and (date := _DATE.fullmatch(name)):
        day = datetime.date.today() + datetime.timedelta(days=int(f"{date[1] or ''}{date[2] or 0}"))
        return day.strftime(date[3]) if date[3] else day.isoformat()
    value, rest = values[root], name[len(root) + 1 :]
    if rest and isinstance(value, str):  # From a cell or the command line.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    while rest:
        if isinstance(value, list):
            at = rest.partition(".")[0]
            value = {at: value[int(at)]} if at.isdecimal() and int(at) < len(value) else {}
        if not isinstance(value, Mapping):
            raise KeyError(name)
        key = root_of(rest, value)
        value, rest = value[key], rest[len(key) + 1 :]
    return value


def has(name: str, values: Mapping[str, Any]) -> bool:
    try:
        look_up(name, values)
    except KeyError:
        return False
    return True


def as_text(value: Any) -> str:
    """Values are JSON. One that is not text is entered as it is written there, and null as nothing."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any] | None:
    """A list that was given as text is JSON, or one item a line. None if it is no list."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    elif isinstance(value, str):
        value = [line for line in value.splitlines() if line.strip()]
    return value if isinstance(value, list) else None
