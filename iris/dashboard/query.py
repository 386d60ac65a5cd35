"""A page's query string, checked as it is read."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import parse_qsl

from iris.dashboard.components import link
from iris.errors import UsageError
from iris.markup import Html, el
from iris.traces.records import epoch

PAGE_SIZE = 50


class Query:
    def __init__(self, text: str) -> None:
        self.values = dict(parse_qsl(text))

    def text(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        if (value := self.text(name) or default) not in choices:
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
