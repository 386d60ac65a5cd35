"""Build HTML in which a plain string is always text. Only `Html` passes through unescaped."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

_VOID = ("input", "meta", "link")
_SECTIONS = {
    "/": "Overview",
    "/runs": "Runs",
    "/traces": "Traces",
    "/denials": "Denials",
    "/heals": "Heals",
    "/evaluations": "Evaluations",
    "/rules": "Rules",
}


class Html(str):
    pass


def join(*children: object) -> Html:
    def text(child: object) -> str:
        if isinstance(child, list | tuple):
            return join(*child)
        return child if isinstance(child, Html) else "" if child is None else html.escape(str(child))

    return Html("".join(map(text, children)))


def tag(element: str, /, *children: object, **attributes: object) -> Html:
    """`class_` is class, and `aria_label` is aria-label. None and False leave an attribute out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape("" if value is True else str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    return Html(f"<{element}{written}>" + ("" if element in _VOID else f"{join(*children)}</{element}>"))


def link(text: object, path: str, /, **query: object) -> Html:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return tag("a", text, href=f"{path}?{given}" if given else path)


def table(name: str, headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> Html:
    """A heading that starts with # is a column of numbers."""
    kinds = ["number" if heading.startswith("#") else None for heading in headings]
    body = [tag("tr", [tag("td", cell, class_=kind) for cell, kind in zip(row, kinds, strict=True)]) for row in rows]
    if not body:
        return tag("p", empty, class_="empty")
    head = [tag("th", text.lstrip("#"), scope="col", class_=kind) for text, kind in zip(headings, kinds, strict=True)]
    grid = tag("table", tag("thead", tag("tr", head)), tag("tbody", body))
    return tag("div", grid, class_="table", role="region", aria_label=name, tabindex=0)


def badge(text: str) -> Html:
    tone = {"ok": "good", "passed": "good", "failed": "bad", "denied": "bad", "error": "bad"}.get(text, "plain")
    return tag("span", text, class_=f"badge {tone}")


def when(timestamp: str) -> Html:
    return tag("time", timestamp[:19].replace("T", " "), datetime=timestamp)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "–"
    return f"${amount:,.2f}" if amount >= 1 or not amount else "<$0.0001" if amount < 0.0001 else f"${amount:.4f}"


def duration(ms: float | None) -> str:
    return "–" if ms is None else f"{ms:,.0f} ms" if ms < 1000 else f"{ms / 1000:,.1f} s"


def clipped(text: object, most: int = 90) -> str:
    whole = "" if text is None else str(text)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def document(title: str, section: str, tenant: str, *content: object) -> Html:
    links = [tag("a", name, href=path, aria_current=path == section and "page") for path, name in _SECTIONS.items()]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · Iris"),
        tag("link", rel="stylesheet", href="/style.css"),
        tag("link", rel="icon", href="data:,"),
    )
    note = tag("span", f"Tenant {tenant} · times in UTC", class_="quiet")
    header = tag("header", tag("strong", "Iris"), tag("nav", links, aria_label="Sections"), note)
    body = tag("body", header, tag("main", tag("h1", title), *content))
    return Html("<!doctype html>" + tag("html", head, body, lang="en"))


def tiles(pairs: Iterable[tuple[str, object]]) -> Html:
    return tag("dl", [tag("div", tag("dt", name), tag("dd", value)) for name, value in pairs], class_="tiles")
