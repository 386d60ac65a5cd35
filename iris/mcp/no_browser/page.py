"""The page in a client's own browser: the scripts that read it, and their output made into a PageMap."""

from __future__ import annotations

import json
import re
from collections import Counter
from functools import cache
from typing import Any, Literal

from pydantic import Field, FiniteFloat, ValidationError

from iris.errors import UsageError
from iris.frozen import Frozen
from iris.mapper.bundle import _folder
from iris.mapper.elements import Bounds, Line, MappedElement, Viewport
from iris.mapper.page_map import PageMap
from iris.masking import Masker
from iris.model_errors import problems

_MOST_CHARS = 5_000_000
_TAG_ROLES = {
    "a": "link", "button": "button", "summary": "button", "select": "combobox", "textarea": "textbox",
    "input": "textbox", **dict.fromkeys(("h1", "h2", "h3", "h4"), "heading"),
}  # fmt: skip
_TYPE_ROLES = {
    **dict.fromkeys(("submit", "button", "reset", "image", "file"), "button"),
    "checkbox": "checkbox", "radio": "radio", "search": "searchbox", "number": "spinbutton", "range": "slider",
    "multiple": "listbox", "editor": "textbox",
}  # fmt: skip
COUNTABLE = {*_TAG_ROLES.values(), *_TYPE_ROLES.values()}
"""The roles of which a map has every element."""


class _Item(Frozen):
    tag: str
    role: str = ""
    type: str = ""
    name: str
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    css: str
    field: str = ""
    hint: str = ""
    value: str | None = None
    options: tuple[str, ...] = ()
    checked: bool | None = None
    disabled: bool = False
    row: str = ""
    passive: bool = False
    nested: str = ""
    """For a control in or around another: a path that begins with that of the one around it."""
    submit: tuple[str, str] = ("", "")
    """The name and the text of the button that Enter presses in it."""


class _Output(Frozen):
    iris: Literal[1]
    url: str
    title: str
    size: tuple[int, int]
    digest: str
    parts: list[str | Literal[0] | _Item] = Field(repr=False)


@cache
def _function(name: str) -> str:
    """One function of `standalone.js` as an expression, without comments or indentation."""
    source = (_folder() / "standalone.js").read_text(encoding="utf-8")
    found = re.search(rf"^export function {name}\(\) (\{{.*?^\}})", source, re.DOTALL | re.MULTILINE)
    assert found is not None
    code = re.sub(r"/\*\*.*?\*/ ?", "", found[1])
    return "(() => " + " ".join(line.strip() for line in code.splitlines() if line.strip()) + ")()"


def stale_script() -> str:
    return _function("digest")


def map_script() -> str:
    facts = "iris: 1, url: location.href, title: document.title, size: [innerWidth, innerHeight]"
    return f"JSON.stringify({{{facts}, digest: {_function('digest')}, parts: {_function('outline')}}})"


def _bad(why: str) -> UsageError:
    return UsageError(
        f"`result` is not what the script returned: {why}. Run the script again, and pass its output whole.",
        reason="bad_result",
    )


def read_digest(result: object) -> str:
    if found := re.search(r"iris-\d+", str(result)[:5_000]):
        return found[0]
    raise _bad('it has no text like "iris-123"')


def _decoded(result: object) -> _Output:
    # A browser tool may quote the script's string once more.
    for _ in range(2):
        if isinstance(result, str):
            if len(result) > _MOST_CHARS:
                raise _bad(f"it is longer than {_MOST_CHARS:,} characters")
            try:
                result = json.loads(result.strip().lstrip("\ufeff"))
            except (ValueError, RecursionError):
                raise _bad("it is not JSON, or it was cut short") from None
    if isinstance(result, dict) and isinstance(result.get("iris"), int) and result["iris"] > 1:
        raise _bad("it comes from the script of a newer Iris")
    try:
        return _Output.model_validate(result)
    except ValidationError as error:
        where = problems(error)[0].path[:2]
        raise _bad(f"`{'.'.join(map(str, where))}` is missing or wrong" if where else "it is no object") from None


def _element(item: _Item, viewport: Viewport) -> dict[str, Any]:
    typed = _TYPE_ROLES.get(item.type.lower()) if item.tag in ("input", "select") or item.type == "editor" else None
    role = item.role.partition(" ")[0] or typed or _TAG_ROLES.get(item.tag, "status" if item.passive else "clickable")
    x, y, width, height = item.box
    own_id = re.search(r"(?:^| )#([\w-]+)$", item.css)
    attributes = {"id": own_id and own_id[1], "name": item.field, "placeholder": item.hint, "type": item.type}
    attributes["submit_name"], attributes["submit_text"] = item.submit
    return {
        "role": re.sub(r"[^a-z-]", "", role.lower())[:30] or "clickable",
        "name": item.name,
        "bounds": Bounds(x=x, y=y, width=width, height=height),
        "selector": item.css,
        "context": " ".join(item.row.replace(item.name, " ", 1).split()),
        "value": item.value,
        "options": item.options,
        "checked": item.checked,
        "disabled": item.disabled,
        "offscreen": y + height <= 0 or y >= viewport.height or x + width <= 0 or x >= viewport.width,
        "interactive": not item.passive,
        "tag": item.tag,
        "path": item.nested,
        "attributes": {name: value for name, value in attributes.items() if value},
    }


def read_map(result: object, earlier: PageMap | None = None, next_ref: int = 1) -> PageMap:
    """An element keeps its ref of the earlier map if its place and meaning are the same."""
    from iris.page.redaction import masked_url

    output = _decoded(result)
    viewport, url = Viewport(width=output.size[0], height=output.size[1]), masked_url(output.url, Masker())
    same_page = earlier.elements if earlier and earlier.url == url else []
    meanings = Counter((e.selector, e.role, e.name, e.context) for e in same_page)
    refs = {key: e.ref_id for e in same_page if meanings[key := (e.selector, e.role, e.name, e.context)] == 1}
    elements: list[MappedElement] = []
    lines: list[Line] = []
    parts: list[str | int] = []
    for part in (*output.parts, 0):
        if isinstance(part, _Item):
            fields = _element(part, viewport)
            ref = refs.pop((fields["selector"], fields["role"], fields["name"], fields["context"]), None)
            if ref is None:
                ref, next_ref = f"e{next_ref}", next_ref + 1
            parts.append(len(elements))
            elements.append(MappedElement(ref_id=ref, **fields))
        elif isinstance(part, str):
            parts += [words] if (words := " ".join(part.split())) else []
        elif parts:
            near = elements[-1] if elements else None  # Text comes without a position, to keep the output short.
            place = {"x": near.bounds.x, "y": near.bounds.y, "in_view": not near.offscreen} if near else {}
            lines.append(Line.model_validate({"parts": tuple(parts), **place}))
            parts = []
    return PageMap(
        url=url, title=output.title, viewport=viewport, elements=elements, lines=lines, fingerprint=output.digest
    )
