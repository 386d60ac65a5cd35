"""The parts that the dashboard's pages are made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from iris.markup import Html, el, join, page
from iris.text import clipped

_SECTIONS = {
    "/": "Overview",
    "/jobs": "Jobs",
    "/lessons": "Lessons",
    "/runs": "Runs",
    "/traces": "Traces",
    "/denials": "Denials",
    "/heals": "Heals",
    "/assessments": "Assessments",
    "/evaluations": "Evaluations",
    "/usage": "Usage",
    "/rules": "Rules",
}
# Else Back brings up what was typed last, over a list that was not filtered by it.
FILTER_FORM = {"role": "search", "autocomplete": "off"}
_TONES = {
    **dict.fromkeys(("ok", "passed", "done"), "good"),
    **dict.fromkeys(("failed", "denied", "error", "unreadable"), "bad"),
    **dict.fromkeys(("unconfirmed", "stopped", "needs a look", "overconfident"), "warn"),
}


class Page(NamedTuple):
    title: str
    section: str
    content: object


def link(text: object, path: str, /, **query: object) -> Html:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return el("a", text, href=f"{path}?{given}" if given else path)


def lesson_link(name: str) -> Html:
    return link(brief(name, 60), f"/lessons/{quote(name, safe='', errors='replace')}")


def sentence(text: str) -> Html:
    """Iris's own words, in which backticks set off code."""
    parts = re.split(r"`([^`\n]{1,80})`", text[:1].upper() + text[1:])
    return join(el("code", part) if at % 2 else part for at, part in enumerate(parts))


def table(name: str, headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> Html:
    """A heading that starts with # is a column of numbers."""
    kinds = ["number" if heading.startswith("#") else "" for heading in headings]
    body = [el("tr", [el(f"td.{kind}", cell) for cell, kind in zip(row, kinds, strict=True)]) for row in rows]
    if not body:
        return el("p.empty", empty)
    head = [el(f"th.{kind}", text.lstrip("#"), scope="col") for text, kind in zip(headings, kinds, strict=True)]
    grid = el("table", el("thead", el("tr", head)), el("tbody", body))
    return el("div.table", grid, role="region", aria_label=name, tabindex=0)


def select(label: str, name: str, options: Mapping[str, str], chosen: str) -> Html:
    choices = [el("option", text, value=value, selected=value == chosen) for value, text in options.items()]
    return el("label", label, el("select", choices, name=name))


def badge(text: str) -> Html:
    return el(f"span.badge.{_TONES.get(text, 'plain')}", text)


def when(timestamp: str) -> Html:
    return el("time", timestamp[:19].replace("T", " "), datetime=timestamp)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "–"
    return f"${amount:,.2f}" if amount >= 1 or not amount else "<$0.0001" if amount < 0.0001 else f"${amount:.4f}"


def brief(value: object, most: int = 90) -> str:
    return clipped("" if value is None else str(value), most)


def document(title: str, section: str, tenant: str, *content: object) -> Html:
    links = [el("a", name, href=path, aria_current=path == section and "page") for path, name in _SECTIONS.items()]
    note = el("span.quiet", f"Tenant {tenant} · times in UTC")
    header = el("header", el("strong", "Iris"), el("nav", links, aria_label="Sections"), note)
    style = el("link", rel="stylesheet", href="/style.css")
    return page(title, style, header, el("main", el("h1", title), content))


def tiles(pairs: Iterable[tuple[str, object]]) -> Html:
    return el("dl.tiles", [el("div", el("dt", name), el("dd", value)) for name, value in pairs])
