"""Whether an element sits in the row, card or section that a step names."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from iris.mapper.elements import MappedElement
from iris.matching import dom
from iris.matching.text import FOLDED, LITERAL, TOKENS, Memo

SEPARATOR = " | "


class Fit(IntEnum):
    NONE = 0
    PART_OF_SECTION = 1
    SECTION = 2
    PART_OF_CELL = 3
    CELL = 4


def cells(context: str) -> list[str]:
    return [cell.strip() for cell in context.split(SEPARATOR) if cell.strip()]


def _layout(context: str) -> tuple[tuple[str, ...], frozenset[int]]:
    tokens: list[str] = []
    edges = {0}
    for cell in context.split("|"):
        tokens += (token for token in TOKENS[cell] if token != ":")
        edges.add(len(tokens))
    return tuple(tokens), frozenset(edges)


_LAYOUT: Memo[tuple[tuple[str, ...], frozenset[int]]] = Memo(_layout)
_SPACELESS: Memo[str] = Memo(lambda text: LITERAL[text].replace("|", "").replace(" ", ""))


def _within(wanted: str, text: str, literal: bool) -> Fit:
    sought = _LAYOUT[wanted][0]
    # The substring test spares most rows from being split into tokens.
    if not sought or sought[-1] not in FOLDED[text] or (literal and _SPACELESS[wanted] not in _SPACELESS[text]):
        return Fit.NONE
    tokens, edges = _LAYOUT[text]
    best = Fit.NONE
    for start, token in enumerate(tokens):
        end = start + len(sought)
        if token == sought[0] and tokens[start:end] == sought:
            if start in edges and end in edges:
                return Fit.CELL
            best = Fit.PART_OF_CELL
    return best


def fit(wanted: str, element: MappedElement, *, literal: bool = False) -> Fit:
    """How well `wanted` is found around the element, as whole tokens in order."""
    if in_row := _within(wanted, element.context, literal):
        return in_row
    found = Fit.NONE
    for section in element.sections:
        if within := _within(wanted, section, literal):
            found = max(found, Fit.SECTION if within is Fit.CELL else Fit.PART_OF_SECTION)
    return found


def possibly_in(wanted: str, elements: Sequence[MappedElement]) -> list[MappedElement]:
    """A quick cut of thousands of twins down to those whose surroundings have the letters of `wanted` at all."""
    probe = max(_LAYOUT[wanted][0], key=lambda token: (dom.is_counted(token), len(token)), default="")
    has_probe: Memo[bool] = Memo(lambda text: probe in FOLDED[text])
    return [e for e in elements if probe in FOLDED[e.context] or (e.sections and has_probe[" ".join(e.sections)])]


def mentions(text: str, wanted: str) -> bool:
    return bool(_within(wanted, text, False))


def named_elsewhere(wanted: str, element: MappedElement, elements: Sequence[MappedElement]) -> bool:
    """Whether another row of the element's list is `wanted` in full: Ann has no such button, and Ann Lee has."""
    return fit(wanted, element) is Fit.PART_OF_CELL and any(
        other.context
        and (FOLDED[other.name] == FOLDED[wanted] or _within(wanted, other.context, False) is Fit.CELL)
        and not other.inert
        and (bool(other.path) or not mentions(other.context, element.name))
        and dom.in_sibling_rows(element.path, other.path)
        for other in elements
    )
