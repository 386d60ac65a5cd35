"""The parts that the dashboard's pages are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from iris.markup import Html, el, page
from iris.text import clipped

_SECTIONS = {
    "/": "Overview",
    "/runs": "Runs",
    "/traces": "Traces",
    "/denials": "Denials",
    "/heals": "Heals",
    "/evaluations": "Evaluations",
    "/rules": "Rules",
}


def link(text: object, path: str, /, **query: object) -> Html:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return el("a", text, href=f"{path}?{given}" if given else path)


def table(name: str, headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> Html:
    """A heading that starts with # is a column of numbers."""
    kinds = ["number" if heading.startswith("#") else "" for heading in headings]
    body = [el("tr", [el(f"td.{kind}", cell) for cell, kind in zip(row, kinds, strict=True)]) for row in rows]
    if not body:
        return el("p.empty", empty)
    head = [el(f"th.{kind}", text.lstrip("#"), scope="col") for text, kind in zip(headings, kinds, strict=True)]
    grid = el("table", el("thead", el("tr", head)), el("tbody", body))
    return el("div.table", grid, role="region", aria_label=name, tabindex=0)


def badge(text: str) -> Html:
    tone = {"ok": "good", "passed": "good", "failed": "bad", "denied": "bad", "error": "bad"}.get(text, "plain")
    return el(f"span.badge.{tone}", text)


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
