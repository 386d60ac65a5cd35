"""Turning pages until a record shows is a search for it. Another record is on another page."""

from __future__ import annotations

from iris.inference.events import Event
from iris.lessons.browser_schema import BrowserLessonStep, DropTarget
from iris.mapper.elements import MappedElement
from iris.matching import records


def _headings(element: MappedElement) -> set[str]:
    return {cell.heading for cell in records.record_of(element).cells if not cell.heading.startswith("#")} or {""}


def _turns_pages(event: Event, step: BrowserLessonStep, record: Event) -> bool:
    """A press outside the list, after which the same list has only other records."""
    seen, control = record.target, event.element
    if (
        not (event.clicks and seen and control and event.view)
        or step.follows
        or (event.aftermath and event.aftermath.writes)
    ):
        return False
    before, kind = seen.before(event.serial), records.list_of(seen.element)
    titles = seen.view.lists.get(kind, {}).keys()
    if not (before and len(before.titles) > 1 and before.titles.isdisjoint(titles)) or records.list_of(control) == kind:
        return False
    old = next(element for element in event.view.elements if element.record and records.list_of(element) == kind)
    if _headings(old).isdisjoint(_headings(seen.element)) or (event.target and event.target.evidence.twins > 1):
        return False  # Another list has taken its place, or the control belongs to a record.
    # A tab or a filter shows other records too, but is no step along the list.
    return (
        control.role in ("link", "button")
        and control.bounds.y >= min(e.bounds.y for e in event.view.elements if records.list_of(e) == kind)
        and not control.name.isdecimal()
    )


def fold_page_turns(done: list[tuple[Event, BrowserLessonStep]], event: Event, step: BrowserLessonStep) -> None:
    """Take the page turns that led to a record off the end of `done`."""
    while step.follows and done and _turns_pages(*done[-1], event):
        turn, pressed = done[-1]
        control = DropTarget(element_role=pressed.element_role, element_name=pressed.element_name)
        if step.pager not in (None, control):
            return
        done.pop()
        turn.note("turns_pages", "the list had only other records after it")
        step.pager = control
