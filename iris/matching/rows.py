"""A recorded row: what identifies it, and whether it is still there after some of its cells have changed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum

from iris.mapper.elements import MappedElement
from iris.matching import dom, roles, vocabulary
from iris.matching.contexts import Fit, cells, fit
from iris.matching.text import FOLDED, WORD_SET, Memo

_CLOCK_OR_DATE = re.compile(r"\d:\d\d|\d{1,4}([./-])\d\d?\1\d|\d+[年月]")
_AMOUNT = re.compile(r"[-+]?[$€£¥₹] ?[\d.,]+|[-+]?[\d.,]+ ?(?:[%$€£¥₹]|[kmg]b|eur|usd|gbp)|\d+[.,]\d\d?")
_COUNT = re.compile(r"\d{1,3} [^\W\d_]{3,}")
_LETTERS = re.compile(r"[^\W\d_]+")
_CODE = re.compile(r"\S+@\S+|\d{3}|#\d")
_LABELLED_CODE = re.compile(r"\S+@\S+|#\d+|[^\W\d]+[- ]?#?\d{3,}")
_STATE_WORDS = vocabulary.STATUSES | vocabulary.ACTIONS | {"change", "view"}
_RELATIVE = frozenset(("ago", "now", "today", "yesterday", "tomorrow"))


class Kind(Enum):
    IDENTITY = "identity"
    STATE = "state"
    MEASURE = "measure"


def _kind(cell: str) -> Kind:
    text = FOLDED[cell]
    letters = frozenset(_LETTERS.findall(text))
    digits = dom.is_counted(text)
    if not digits and (letters <= _STATE_WORDS or not letters):
        return Kind.STATE
    dated = _CLOCK_OR_DATE.search(text) or letters & _RELATIVE or (digits and any(len(word) > 2 for word in letters))
    counted = cell.islower() and _COUNT.fullmatch(text)
    if counted or _AMOUNT.fullmatch(text) or (dated and letters <= vocabulary.TIME_WORDS):
        return Kind.MEASURE
    return Kind.IDENTITY


KIND: Memo[Kind] = Memo(_kind)
_CELLS: Memo[tuple[str, ...]] = Memo(lambda context: tuple(FOLDED[cell] for cell in cells(context)))


def _acts_on_row(element: MappedElement) -> bool:
    if element.role in roles.ITEMS or not dom.in_row(element.path):
        return False
    if FOLDED[element.context] == FOLDED[element.name]:  # The item holds nothing else.
        return False
    # With only a size and a date beside it, a file's link is itself what names the row.
    names_row = element.role in ("link", "clickable") and not WORD_SET[element.name] & vocabulary.ACTIONS
    return not names_row or any(KIND[cell] is Kind.IDENTITY for cell in cells(element.context))


def _is_shortcut(twin: MappedElement, element: MappedElement) -> bool:
    """A link to the same address from another part of the page, as in the message that follows a save."""
    here, there = (dom.DESTINATION[e.attributes.get("href", "")] for e in (element, twin))
    return here is not None and here == there and dom.SHAPE[twin.path] != dom.SHAPE[element.path]


def identifying(element: MappedElement, twins: Sequence[MappedElement]) -> str | None:
    """The least text that picks out the element's row or section, if it needs any."""
    rivals = [twin for twin in twins if not twin.inert or element.inert]
    if not twins and not _acts_on_row(element):
        return None
    if twins and all(_is_shortcut(twin, element) for twin in twins):
        return None

    def unique(wanted: str) -> bool:
        own = fit(wanted, element)
        return all(fit(wanted, rival) < own for rival in rivals)

    # A widget's box may take in what it holds, which is another thing each time.
    drawn = roles.is_field(element) and element.tag not in ("input", "select", "textarea")
    row = [cell for cell in cells(element.context) if not (drawn and cell in f"{element.text}\n{element.value or ''}")]
    if drawn and not row and not twins:
        return None
    first = next((i for i, cell in enumerate(row) if KIND[cell] is Kind.IDENTITY), 0)
    # A leading row number is only a position, so the cell after it is kept too.
    end = first + (2 if row and row[first].rstrip(".").isdigit() else 1)
    spans = [row[first:stop] for stop in range(min(end, len(row)), len(row) + 1)] if row else []
    # Joined without the separator they are one cell, so none of them is later taken for a mere status.
    for wanted in (*map(" ".join, (*spans, row)), *element.sections):
        if wanted and unique(wanted):
            return wanted
    return element.context or None


def holds(wanted: str, recorded: str, element: MappedElement, *, literal: bool = False) -> Fit:
    """Like `fit`, but part of a cell counts only if the rest of that cell was there when recording."""
    found = fit(wanted, element, literal=literal)
    if found is Fit.PART_OF_CELL:
        sought, known = WORD_SET[wanted], WORD_SET[recorded] | vocabulary.STATUSES | vocabulary.TIME_WORDS
        around = (WORD_SET[cell] - sought for cell in cells(element.context) if WORD_SET[cell] & sought)
        if recorded and not any(all(word in known or word.isdigit() for word in rest) for rest in around):
            return Fit.NONE
    elif Fit.NONE < found <= Fit.SECTION and element.context and FOLDED[wanted] in _CELLS[recorded]:
        # It titled the element's own card. As an outer section it may be just the heading above another card.
        return found if FOLDED[element.sections[0]] == FOLDED[wanted] else Fit.NONE
    elif found is Fit.CELL and not literal and _namesake(FOLDED[wanted], _CELLS[recorded], _CELLS[element.context]):
        return Fit.NONE
    return found


def other_person(key: str, recorded: str, element: MappedElement) -> bool:
    return _other_surname(FOLDED[key], _CELLS[recorded], _CELLS[element.context])


def _other_surname(key: str, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """A first name and a surname may each have a column."""
    names = (key, *(name for row in (old, new) if key in row for name in row[row.index(key) + 1 :][:1]))
    return len(set(names)) == 3 and all(name.isalpha() and KIND[name] is Kind.IDENTITY for name in names)


def _namesake(key: str, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """Whether a row has the recorded key in another column, or beside another address or code."""
    if key not in old or len(old) != len(new) or set(old) == set(new):
        return False
    if new[old.index(key)] != key:
        return True
    if _other_surname(key, old, new):
        return True
    return not _CODE.search(key) and any(
        was not in new
        and KIND[was] is Kind.IDENTITY
        and _LABELLED_CODE.fullmatch(was)
        and _LABELLED_CODE.fullmatch(now)
        for was, now in zip(old, new, strict=True)
    )


def changed_rows(wanted: str, peers: Sequence[MappedElement], recorded_count: int) -> frozenset[str]:
    """The contexts among `peers` that are the recorded row with other cells changed."""
    old = _CELLS[wanted]
    keys = [cell for cell in old if KIND[cell] is Kind.IDENTITY]
    if not keys:
        return frozenset()
    rows = {peer.context: _CELLS[peer.context] for peer in peers if peer.context}
    column = old.index(keys[0])
    leading = Counter(row[column] for row in rows.values() if len(row) > column)
    # Only where each row has its own key can the key alone vouch for a row.
    keyed = max(leading.values(), default=0) <= 1 and len(rows) >= min(recorded_count, 2)
    complete = keyed and len(rows) >= recorded_count
    counts = Counter(cell for row in rows.values() for cell in set(row))

    def same_row(row: tuple[str, ...]) -> bool:
        lost = [cell for cell in old if cell not in row]
        if keys[0] in lost:
            return False
        if not keyed and len(keys) < 2 and (counts[keys[0]] > 1 or len(rows) < recorded_count):
            return False
        if len(row) == len(old) and row[column] != keys[0] and set(row) != set(old):
            return False  # the key is mentioned in another column, as someone's manager or a reference
        others = [cell for cell in lost if KIND[cell] is Kind.IDENTITY]
        if not others:
            return True
        if not complete or len(row) != len(old) or keys[0].rstrip(".").isdigit() or any(map(_CODE.search, others)):
            return False
        # What changed must be a quantity or one of a column's few values, unless a code or an address still agrees.
        vouched = any(_CODE.search(cell) for cell in keys if cell in row)
        replaced = [(cell, row[old.index(cell)]) for cell in others]
        return vouched or all(was.isdigit() or counts[was] > 0 or counts[now] > 1 for was, now in replaced)

    return frozenset(context for context, row in rows.items() if same_row(row))
