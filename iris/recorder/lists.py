"""Remember which records each list showed before each of the last events, to tell what a search did to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from iris.mapper.elements import MappedElement
from iris.matching import records, roles

_KEPT_EVENTS = 30


@dataclass(frozen=True)
class Showing:
    """A target's list, and the page around it, just before one event."""

    serial: int
    titles: frozenset[int]
    """A hash of each record's title."""
    had_name: bool
    """Whether anything on the page had the target's role and name."""


@dataclass(frozen=True)
class Listing:
    """What is known of the list that a target is in."""

    history: tuple[Showing, ...] = ()
    """Oldest first. The last is as the target's own event found it."""
    others: tuple[MappedElement, ...] = ()
    """The same control in the other records that it shows now."""
    names_vary: bool = False
    """Whether that control has been seen with a name of its own in each of several records."""
    fields: frozenset[str] = frozenset()
    """What the fields on the page hold now."""

    def before(self, serial: int) -> Showing | None:
        return next((showing for showing in self.history if showing.serial == serial), None)


@dataclass(frozen=True)
class _Page:
    serial: int
    lists: dict[tuple[str, ...], dict[int, int]]
    """For each list, the title of each record and the name of its control, as hashes."""
    names: frozenset[int]


class ListHistory:
    def __init__(self) -> None:
        self._pages: deque[_Page] = deque(maxlen=_KEPT_EVENTS)

    def see(self, serial: int, elements: Sequence[MappedElement]) -> None:
        lists: dict[tuple[str, ...], dict[int, int]] = {}
        for element in elements:
            if element.record:
                title = hash(records.record_of(element).title)
                lists.setdefault(records.list_of(element), {}).setdefault(title, hash(element.name))
        if self._pages and self._pages[-1].serial == serial:
            self._pages.pop()
        self._pages.append(_Page(serial, lists, frozenset(hash((e.role, e.name)) for e in elements)))

    def of(self, element: MappedElement, elements: Sequence[MappedElement]) -> Listing:
        kind, place, name = records.list_of(element), records.place_of(element), hash((element.role, element.name))
        shown = [page.lists.get(kind, {}) for page in self._pages]
        history = (
            Showing(page.serial, frozenset(rows), name in page.names)
            for page, rows in zip(self._pages, shown, strict=True)
        )
        alike = (e for e in elements if e.role == element.role and e.record and records.list_of(e) == kind)
        others = {at: e for e in alike if (at := records.place_of(e)) != place and not e.inert}
        return Listing(
            tuple(history),
            tuple(list(others.values())[:50]) if element.record else (),
            any(len(set(rows.values())) == len(rows) > 2 for rows in shown),
            frozenset(e.value for e in elements if e.value and roles.is_field(e)),
        )
