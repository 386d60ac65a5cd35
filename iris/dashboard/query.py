"""A page's query string, checked as it is read."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl

from iris.dashboard.components import link
from iris.errors import UsageError
from iris.evaluation.history import DAY_S
from iris.markup import Html, el
from iris.traces.records import epoch, iso

PAGE_SIZE = 50
_PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days", "365": "A year"}


class Query:
    def __init__(self, text: str) -> None:
        self.values = dict(parse_qsl(text))

    def text(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        if (value := self.text(name).lower() or default) not in choices:
            raise _bad(name, f"one of {', '.join(filter(None, choices))}")
        return value

    def date(self, name: str) -> str | None:
        try:
            epoch(self.text(name) or "1970-01-01")
        except ValueError:
            raise _bad(name, "a date like 2026-01-31") from None
        return self.text(name) or None

    def number(self, name: str, least: float, most: float) -> float | None:
        try:
            if not self.text(name) or least <= float(self.text(name)) <= most:
                return float(self.text(name)) if self.text(name) else None
        except ValueError:
            pass
        raise _bad(name, f"a number from {least:,} to {most:,}")

    @property
    def offset(self) -> int:
        return (int(self.number("page", 1, 10**9) or 1) - 1) * PAGE_SIZE


def _bad(name: str, wanted: str) -> UsageError:
    return UsageError(f"`{name}` must be {wanted}.", reason="bad_argument")


class Period(NamedTuple):
    """The hours or days that a page looks back on, and the links that choose others."""

    starts: list[int]
    width_s: int
    choices: Html

    def over_time(self, values: Iterable[float | None]) -> list[tuple[str, float | None]]:
        labels = (iso(at)[:10] if self.width_s == DAY_S else iso(at)[5:16].replace("T", " ") for at in self.starts)
        return list(zip(labels, values, strict=True))


def period(query: Query, path: str) -> Period:
    days = query.choice("days", _PERIODS, "30")
    choices = [
        el("strong", name, aria_current="true") if key == days else link(name, path, days=key)
        for key, name in _PERIODS.items()
    ]
    width_s, count = (3600, 24) if days == "1" else (DAY_S, int(days))
    last = int(time.time() // width_s)
    starts = [bucket * width_s for bucket in range(last - count + 1, last + 1)]
    return Period(starts, width_s, el("nav.choices", choices, aria_label="Period"))


def pager(query: Query, path: str, total: int) -> Html:
    def to(text: str, page: int) -> Html:
        return link(text, path, **{**query.values, "page": page})

    first, page = query.offset, query.offset // PAGE_SIZE + 1
    if not total:
        return Html("")
    shown = f"{first + 1:,}–{min(first + PAGE_SIZE, total):,} of {total:,}" if first < total else f"{total:,} in all"
    earlier = to("Previous", min(page - 1, (total - 1) // PAGE_SIZE + 1)) if page > 1 else None
    later = to("Next", page + 1) if first + PAGE_SIZE < total else None
    return el("nav.choices", el("span", shown), earlier, later, aria_label="Pages")
