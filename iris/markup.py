"""Build HTML in which every plain string is text. Only `Html` passes unescaped."""

from __future__ import annotations

import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias

# Control characters, lone surrogates, and the overrides with which a page could reverse the text after its own.
_UNSHOWN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


class Html(str):
    """Markup that is safe as it stands."""


Content: TypeAlias = object
"""Text, `Html`, a number, None, or any nesting of iterables of them."""


def join(*content: Content) -> Html:
    parts: list[str] = []
    for part in content:
        if isinstance(part, str):
            parts.append(part if isinstance(part, Html) else escape(_UNSHOWN.sub("\ufffd", part)))
        elif part is not None:
            parts.append(join(*part) if isinstance(part, Iterable) else join(str(part)))
    return Html("".join(parts))


def _attribute(value: object) -> Html:
    return join("" if value is True else round(value, 1) if isinstance(value, float) else value)


def el(opening: str, /, *content: Content, **attributes: object) -> Html:
    """`opening` is a tag and its classes, as in "p.note". Attribute names have `_` for `-`; None and False omit one."""
    name, *classes = opening.split(".")
    pairs = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{_attribute(value)}"'
        for key, value in pairs.items()
        if value is not None and value is not False
    )
    end = "" if name in ("meta", "input", "link") else f"{join(content)}</{name}>"
    return Html(f"<{name}{written}>{end}")


def page(title: str, head: Content, *body: Content) -> Html:
    viewport = el("meta", name="viewport", content="width=device-width, initial-scale=1")
    icon = el("link", rel="icon", href="data:,")
    first = el("head", el("meta", charset="utf-8"), head, viewport, icon, el("title", f"{title} · Iris"))
    return Html(f"<!doctype html>\n{el('html', first, el('body', body), lang='en')}\n")


def facts(rows: Iterable[tuple[str, Content]], kind: str = "facts") -> Html:
    """A list of terms, without those that have no value."""
    shown = ((term, join(value)) for term, value in rows)
    return el(f"dl.{kind}", (el("div", el("dt", term), el("dd", value)) for term, value in shown if value))


def lines(items: Iterable[Content]) -> Html:
    return join(el("div", item) for item in items)


def duration(ms: float | None) -> str:
    if ms is None:
        return "–"
    if ms < 999.5:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.1f} s" if ms < 120_000 else f"{ms // 60_000:.0f} min {ms % 60_000 // 1000:.0f} s"
