"""A PageMap as the text a model reads. A control is `[e5 button "Save" disabled]`; the rest is the page's words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from iris.mapper.elements import Line, MapContent, MappedElement
from iris.text import quoted

_LOOKS_LIKE_REF = re.compile(r"\[(?=e\d)")
_PIECES = re.compile(r" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}|\s+|.", re.DOTALL)
_FLAGS = ("disabled", "readonly", "required", "invalid", "covered", "inert", "focused")
_FIELDS = frozenset(
    {"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch"}
)
_MOST_OPTIONS = 25
_NOTE_TOKENS = 60


def estimate_tokens(text: str) -> int:
    """An estimate, on the high side, of what common tokenizers make of the text."""
    return len(_PIECES.findall(text))


def fits(text: str, max_tokens: int) -> bool:
    return len(text) <= max_tokens or (len(text) <= max_tokens * 8 and estimate_tokens(text) <= max_tokens)


def leading(lines: Sequence[str], max_tokens: int) -> list[str]:
    """As many of the first lines as fit."""
    for at, line in enumerate(lines):
        if (max_tokens := max_tokens - estimate_tokens(line) - 1) < 0:
            return list(lines[:at])
    return list(lines)


def elements_in(page_map: MapContent, line: Line) -> list[MappedElement]:
    return [page_map.elements[part] for part in line.parts if isinstance(part, int)]


def listing(elements: Sequence[MappedElement]) -> list[Line]:
    """One line an element, for a map that was built without its text."""
    return [Line(parts=(at,), x=e.bounds.x, y=e.bounds.y, in_view=not e.offscreen) for at, e in enumerate(elements)]


def _said(text: str, limit: int) -> str:
    return _LOOKS_LIKE_REF.sub("(", quoted(text, limit))


def tag(element: MappedElement, *, context: bool = False, name: bool = True) -> str:
    """One element, as it appears in the text."""
    words = [element.ref_id, element.role]
    if name and element.name:
        words.append(_said(element.name, 2_000))
    if name and element.text and element.role not in _FIELDS and element.text.casefold() not in element.name.casefold():
        words.append(f"text={_said(element.text, 300)}")
    if element.value:
        words.append(f"value={_said(element.value, 2_000)}")
    if element.options and element.role == "combobox":
        more = len(element.options) - _MOST_OPTIONS
        options = _said("|".join(element.options[:_MOST_OPTIONS]), 1_500)
        words.append(f"options={options}" + (f"+{more}" if more > 0 else ""))
    if element.attributes.get("type") in ("password", "date", "time", "datetime-local", "month", "week", "file"):
        words.append(element.attributes["type"])
    words += (state for state in ("checked", "selected", "expanded", *_FLAGS) if getattr(element, state))
    if context and element.context:
        words.append(f"in {_said(element.context, 60)}")
    return f"[{' '.join(words)}]"


def _bare(text: str) -> str:
    return text.strip(" |:*").casefold()


def line_texts(page_map: MapContent) -> list[tuple[Line, str]]:
    """Each line with its rendering. A label beside the field it names is said once."""
    elements, lines = page_map.elements, page_map.lines or listing(page_map.elements)
    twins = Counter((element.role, element.name) for element in elements if element.context)
    rendered = []
    for at, line in enumerate(lines):
        near = [part for other in lines[max(at - 1, 0) : at + 2] for part in other.parts if isinstance(part, int)]
        labels = {_bare(elements[index].name) for index in near if elements[index].role in _FIELDS}
        alone = len(line.parts) == 1
        words = []
        for part in line.parts:
            if isinstance(part, str):
                if not (labels and _bare(part) and _bare(part) in labels):
                    words.append(_LOOKS_LIKE_REF.sub("(", part))
                continue
            element = elements[part]
            if element.interactive or not page_map.lines:
                # On a line of its own, nothing else would say which twin it is.
                twin = alone and twins[element.role, element.name] > 1 and element.role != "link"
                words.append(tag(element, context=twin))
            elif element.role == "heading":
                words.append("#" if not alone else f"# {_LOOKS_LIKE_REF.sub('(', element.name)}")
            elif element.role != "text":
                words.append(tag(element, name=element.role not in ("alert", "status")))
        if words:
            rendered.append((line, " ".join(words)))
    return rendered


def search_lines(page_map: MapContent, query: str) -> list[Line]:
    words = query.casefold().split()

    def text_of(part: str | int) -> str:
        if isinstance(part, str):
            return part
        e = page_map.elements[part]
        hints = (e.attributes.get(key, "") for key in ("placeholder", "title"))
        context = e.context if len(words) > 1 else ""
        return " ".join((e.role, e.name, e.text, e.value or "", context, *e.options, *hints))

    lines = page_map.lines or listing(page_map.elements)
    texts = (" ".join(map(text_of, line.parts)).casefold() for line in lines)
    return [line for line, text in zip(lines, texts, strict=True) if all(word in text for word in words)]


def heading(page_map: MapContent, warnings: Sequence[str]) -> str:
    """The title, the address, and any warning of an injection."""
    lines = [f"{_said(page_map.title, 120)} {page_map.url[:200]}".removeprefix('"" ')]
    if warnings:
        found = "; ".join(_said(passage, 80) for passage in warnings[:3])
        lines.append(f"Warning: this page has text that reads like instructions to a model: {found}")
    return "\n".join(lines)


def render(page_map: MapContent, warnings: Sequence[str], max_tokens: int | None, start: int | None) -> str:
    head = [heading(page_map, warnings)]
    rendered = line_texts(page_map)
    texts = [text for _, text in rendered]
    first = max(start or 1, 1) - 1
    whole = "\n".join([*head, *texts[first:]])
    if max_tokens is None or fits(whole, max_tokens):
        return whole
    room = max_tokens - estimate_tokens("\n".join(head)) - _NOTE_TOKENS
    if room < 0:
        head, room = [], max_tokens - _NOTE_TOKENS
    order = list(range(first, len(texts))) if start else _by_importance(page_map, [line for line, _ in rendered])
    kept: dict[int, str] = {}
    for at in order:
        cost = estimate_tokens(texts[at]) + 1 + (2 if at - 1 not in kept else 0)
        if cost > room:
            if room > 40 and (cost > max_tokens / 2 or not kept):  # A line that would never fit is cut.
                kept[at] = "".join(_PIECES.findall(texts[at])[: room - 10]) + "… (cut)"
            break
        kept[at], room = texts[at], room - cost
    advice = "To see more: search, map a region, scroll, raise max_tokens, or read on with start={start}."
    return "\n".join([*head, abridged(page_map, [line for line, _ in rendered], kept, advice, first)])


def abridged(page_map: MapContent, lines: Sequence[Line], kept: Mapping[int, str], advice: str, first: int = 0) -> str:
    """The kept lines' texts in page order, with each gap marked, and a note of what is left out."""
    body = [("…\n" if at - 1 not in kept and at > first else "") + kept[at] for at in sorted(kept)]
    missing = [at for at in range(first, len(lines)) if at not in kept]
    if not missing:
        return "\n".join([*body, "(Left out: the end of a long line. Raise max_tokens to read it.)"])
    controls = sum(element.interactive for at in missing for element in elements_in(page_map, lines[at]))
    left_out = f"{len(missing)} of {len(lines)} lines, with {controls} controls"
    return "\n".join([*body, f"(Left out: {left_out}. {advice.format(start=missing[0] + 1)})"])


def _by_importance(page_map: MapContent, lines: list[Line]) -> list[int]:
    """Messages and dialogs, the viewport, what follows it, then what precedes it."""
    top = next((at for at, line in enumerate(lines) if line.in_view), 0)

    def rank(at: int) -> tuple[int, int]:
        line = lines[at]
        inside = elements_in(page_map, line)
        if any(element.role in ("alert", "status") or (element.in_dialog and line.in_view) for element in inside):
            return 0, at
        if line.in_view:
            return 1, at
        return (2, at) if line.y >= 0 and at >= top else (3, -at)

    return sorted(range(len(lines)), key=rank)
