"""A list as a witness: after the write it came afresh from the server, and only the run's record is different."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from iris.equivalence import folded, is_telling
from iris.mapper.elements import MappedElement
from iris.matching import records, rows
from iris.outcomes.pages import follow_ups
from iris.page.traffic import Aftermath
from iris.wire.classifier import may_write
from iris.wire.fields import answer_fields

Row = frozenset[str]


def _row(element: MappedElement) -> Row:
    """Without times and amounts, which may change by themselves."""
    cells = records.record_of(element).cells
    return frozenset(folded(cell.text) for cell in cells if rows.KIND[cell.text] is not rows.Kind.MEASURE)


def _listed(like: MappedElement, elements: Sequence[MappedElement]) -> list[MappedElement]:
    kind = records.list_of(like)
    return list({records.place_of(e): e for e in elements if e.record and records.list_of(e) == kind}.values())


def _was_fetched(after: Aftermath, texts: Row) -> bool:
    """A page may redraw its list from memory. A new document cannot, nor one that was sent these texts."""
    reads = (read for write in after.messages if may_write(write) for read in follow_ups(write, [after]))
    return bool(after.documents) or any(folded(text) in texts for read in reads for _, text in answer_fields(read))


def changed_alone(
    picked: MappedElement,
    before: Sequence[MappedElement],
    now: Sequence[MappedElement],
    after: Aftermath,
    values: Iterable[str],
) -> bool:
    """Whether the record has gone, or now shows one of the values. Any other change may be a complaint."""
    others = [_row(e) for e in _listed(picked, before) if records.place_of(e) != records.place_of(picked)]
    own, listed, theirs = _row(picked), _listed(picked, now), Row().union(*others)
    shown = set(map(_row, listed))
    # A longer list has lost its search, and may have the record on another page.
    if not (others and own - theirs) or len(listed) > len(others) + 1 or not shown.issuperset(others):
        return False
    if same := [row - own for row in shown if row & (own - theirs)]:
        changed = any(folded(value) in row for row in same for value in values)
    else:  # A row that has only lost its controls still counts in its list.
        was, length = (records.record_of(each).list_length for each in (picked, listed[0]))
        changed = length - len(listed) <= max(was - len(others) - 1, 0)
    return changed and _was_fetched(after, frozenset(filter(is_telling, theirs - own)))
