"""The page as each gesture found it, and how its lists changed from one gesture to the next."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from iris.capture.entries import Snapshot
from iris.lessons.browser_schema import Evidence
from iris.mapper.elements import MappedElement
from iris.matching import context_of, dom, evidence_of, records, roles

_MENUS = frozenset(("nav", "header", "footer", "aside", "menu"))
_KEPT_VIEWS = 30
_MOST_NEIGHBOURS = 50


class PageView:
    """One snapshot, with what has been worked out of it. A panel infers the lesson again after each gesture."""

    def __init__(self, elements: Sequence[MappedElement], document: str) -> None:
        self.elements, self.document = elements, document
        self._described: dict[MappedElement, tuple[str | None, Evidence]] = {}

    @cached_property
    def meanings(self) -> frozenset[tuple[str, ...]]:
        return frozenset(meaning(element, in_row) for element in self.elements for in_row in (False, True))

    @cached_property
    def names(self) -> frozenset[tuple[str, str]]:
        return frozenset((element.role, element.name) for element in self.elements)

    @cached_property
    def lists(self) -> dict[tuple[str, ...], dict[str, str]]:
        """For each list, the title of each record and the name of its control."""
        lists: dict[tuple[str, ...], dict[str, str]] = {}
        for element in self.elements:
            if element.record:
                lists.setdefault(records.list_of(element), {}).setdefault(
                    records.record_of(element).title, element.name
                )
        return lists

    @cached_property
    def values(self) -> frozenset[str]:
        """What the fields hold."""
        return frozenset(element.value for element in self.elements if element.value and roles.is_field(element))

    def describe(self, element: MappedElement) -> tuple[str | None, Evidence]:
        if element not in self._described:
            self._described[element] = context_of(element, self.elements), evidence_of(element, self.elements)
        return self._described[element]

    def at(self, element: MappedElement) -> MappedElement | None:
        """What stands in the place of an element of another view."""
        return next((e for e in self.elements if e.path == element.path and e.frame == element.frame), None)


_views: weakref.WeakKeyDictionary[Snapshot, PageView] = weakref.WeakKeyDictionary()


def view_of(snapshot: Snapshot) -> PageView:
    if snapshot not in _views:
        _views[snapshot] = PageView(snapshot.elements, snapshot.document)
    return _views[snapshot]


def meaning(element: MappedElement, in_row: bool) -> tuple[str, ...]:
    return element.role, element.name, element.frame, *dom.SHAPE[element.path], *([element.context] if in_row else [])


def _in_record(element: MappedElement) -> str:
    return element.path.removeprefix(records.place_of(element)[1])


@dataclass(frozen=True)
class ListState:
    """A target's list, and the page around it, just before one event."""

    serial: int
    titles: frozenset[str]
    had_name: bool
    """Whether anything on the page had the target's role and name."""


@dataclass(frozen=True, eq=False)
class RecordedTarget:
    """A step's element, with what the rest of the page said about it."""

    element: MappedElement
    view: PageView
    since: int
    """The serial of the first event from which it has been on the page."""
    earlier: tuple[tuple[int, PageView], ...] = ()
    """The last views with their events' serials, oldest first and its own last."""

    @property
    def context(self) -> str | None:
        """What stands around an entry of a menu, or a field of a form that a table lays out, is no record."""
        element, record = self.element, records.record_of(self.element)
        entry = self.in_menu and record.cells == (record.own,)
        headless = record.list_length > 1 and all(cell.column.startswith("#") for cell in record.cells)
        field = headless and roles.is_field(element) and element.checked is None and bool(element.name)
        return None if (entry or field) and not self.evidence.twins else self.view.describe(element)[0]

    @property
    def evidence(self) -> Evidence:
        return self.view.describe(self.element)[1]

    @cached_property
    def history(self) -> list[ListState]:
        kind, name = records.list_of(self.element), (self.element.role, self.element.name)
        return [ListState(at, frozenset(view.lists.get(kind, ())), name in view.names) for at, view in self.earlier]

    def before(self, serial: int) -> ListState | None:
        return next((state for state in self.history if state.serial == serial), None)

    @cached_property
    def others(self) -> list[MappedElement]:
        """The same control in the other records of its list."""
        element = self.element
        kind, place = records.list_of(element), records.place_of(element)
        found: dict[tuple[str, str], list[MappedElement]] = {}
        for e in self.view.elements if element.record else ():
            if e.role == element.role and e.record and not e.inert and records.list_of(e) == kind:
                found.setdefault(records.place_of(e), []).append(e)
        found.pop(place, None)

        # A record may have several that are built alike, such as Edit and Delete.
        def likeness(other: MappedElement) -> tuple[bool, bool]:
            return other.name == element.name, _in_record(other) == _in_record(element)

        others = (max(alike, key=likeness) for alike in found.values())
        return list(itertools.islice((e for e in others if not records.same_destination(e, element)), _MOST_NEIGHBOURS))

    @property
    def in_menu(self) -> bool:
        element, shape = self.element, dom.SHAPE[self.element.path]
        if element.role == "option" or "tr" in shape:
            return False
        around = shape[: -records.record_of(element).depth or None]
        return element.role in roles.ITEMS or "navigation" in element.sections or not _MENUS.isdisjoint(around)

    @cached_property
    def names_vary(self) -> bool:
        """Whether that control has been seen with a name of its own in each of several records."""
        shown = (view.lists.get(records.list_of(self.element), {}) for _, view in self.earlier)
        same = any(other.name == self.element.name for other in self.others)
        return not same and any(len(set(rows.values())) == len(rows) > 2 for rows in shown)


class Views:
    """The views so far, each with the serial of the event that it came before."""

    def __init__(self) -> None:
        self._seen: list[tuple[int, PageView]] = []

    def add(self, serial: int, view: PageView) -> None:
        self._seen.append((serial, view))

    def target(self, element: MappedElement, view: PageView, serial: int) -> RecordedTarget:
        sought, since = meaning(element, bool(view.describe(element)[0])), serial
        for at, earlier in reversed(self._seen):
            if earlier.document != self._seen[-1][1].document or sought not in earlier.meanings:
                break
            since = at
        return RecordedTarget(element, view, since, tuple(dict(self._seen[-_KEPT_VIEWS:]).items()))
