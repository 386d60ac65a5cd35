"""Before a lesson is saved, bind each step on the map that it was made on, and each record step with a neighbour's key.

What a replay would refuse is mended if the map shows how, and is a gap otherwise.
"""

from __future__ import annotations

from collections.abc import Mapping

from iris.batch.matching import choose
from iris.batch.plan import pinned_fields
from iris.inference.events import Event
from iris.inference.views import RecordedTarget
from iris.lessons.browser_schema import BrowserLessonStep, RecordKey
from iris.lessons.parameters import fill, whole_name
from iris.mapper.elements import MappedElement
from iris.matching import keys, records
from iris.matching.choice import Choice

_NEIGHBOURS = 3


def _bind(step: BrowserLessonStep, seen: RecordedTarget, values: Mapping[str, str]) -> Choice:
    # A press on plain text is known by its own run of text, so the target stands in for the element in its place.
    own = seen.element
    elements = [own if (e.path, e.frame) == (own.path, own.frame) else e for e in seen.view.elements]
    return choose(fill(step, values), elements, pinned=pinned_fields(step))


def _is_it(found: MappedElement | None, element: MappedElement) -> bool:
    same = found is not None and (found.path, found.frame) == (element.path, element.frame)
    return same or (found is not None and records.same_destination(found, element))


def _neighbours_key(step: BrowserLessonStep, other: MappedElement) -> str | None:
    key = step.follows[0]
    cells = [cell for cell in keys.own_cells(key, other) if cell.column == key.column]
    return records.without_icons(cells[0].text) if cells and key.part is None else None


def _is_same_control(key: RecordKey, element: MappedElement, other: MappedElement) -> bool:
    """Not one that is only built alike: a choice of another group, or a link in another column."""
    own = records.record_of(other).own
    if key.group and other.attributes.get("name") != key.group:
        return False
    if key.name_column and key.column != records.OWN_NAME:
        return own is not None and own.column == key.name_column
    return bool(key.name) or other.name == element.name


def rehearse(step: BrowserLessonStep, event: Event, values: Mapping[str, str]) -> str:
    """The kind of gap that the step has, if any."""
    if (seen := event.target) is None or step.evidence is None or event.given:
        return ""
    if any(key.by == "unknown" for key in step.follows):
        return "unknown_record"
    choice = _bind(step, seen, values)
    if not _is_it(choice.element, seen.element) and not step.follows and not step.evidence.placed:
        step.evidence.placed = True
        if step.evidence.placed and not _is_it((choice := _bind(step, seen, values)).element, seen.element):
            step.evidence.placed = False
        else:
            event.note("known_by_its_place", "nothing else told it from its twins in rehearsal")
    hidden = [each for each in choice.candidates if each.element.offscreen or each.element.covered]
    if not _is_it(choice.element, seen.element) and not (choice.reason == "ambiguous" and hidden):
        event.note("rehearsal", choice.detail or "another element was chosen")
        return "not_found_again"
    name = (
        whole_name(step.follows[0].value) if len(step.follows) == 1 and step.follows[0].by in ("text", "pick") else None
    )
    same = [other for other in seen.others if name and _is_same_control(step.follows[0], seen.element, other)]
    tried = [(other, text) for other in same[:_NEIGHBOURS] if name and (text := _neighbours_key(step, other))]
    bound = [_bind(step, seen, {**values, name or "": text}) for _, text in tried]
    if tried and all(choice.reason == "not_found" for choice in bound):
        event.note("rehearsal", f"with the key of a neighbouring record, {bound[0].detail}")
        return "other_records"
    return ""
