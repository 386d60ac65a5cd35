"""The raw log that every source of a recording writes to: what was done, to what, and what followed.

It holds secrets in the clear, and so never leaves memory. It keeps no map, only what each step needs of one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, Evidence, Modifier, Offset
from iris.mapper.elements import MappedElement
from iris.matching import context_of, evidence_of
from iris.matching.contexts import cells
from iris.page.traffic import Aftermath
from iris.port import Json, PagePort
from iris.recorder.lists import ListHistory, Listing


@dataclass(frozen=True)
class Sighting:
    """A step's target, with what the rest of the page said about it."""

    element: MappedElement
    context: str | None
    evidence: Evidence
    own_cells: frozenset[str]
    """The cells of its row that no twin's row has."""
    since: int
    """The serial of the first event from which it has been on the page."""
    listing: Listing = field(default_factory=Listing)


@dataclass
class Edit:
    """An event's part in what was done in a rich editor."""

    kind: Literal["text", "append", "line_break", "selection"]
    before: str = ""
    """What the editor held when the typing began."""
    formats: frozenset[str] = frozenset()
    """The kinds of formatting that it held when the typing ended."""
    formats_at_first: frozenset[str] = frozenset()
    formatted: bool = False
    """The selection was given a format."""


@dataclass(eq=False)
class WidgetUse:
    """One use of a widget, which its gestures share."""

    document: str
    holder: Sighting | None = None
    node: tuple[str, int] | None = None
    found: Json | None = None
    """The `kind` of widget and the `value` that came of it, if one has."""
    until: int = -1
    """The serial of the last gesture that was part of giving it that value."""


@dataclass(eq=False)
class Event:
    action: Action
    value: str | None = None
    page: PagePort | None = None
    url: str = ""
    """Where it was done."""
    target: Sighting | None = None
    drop: Sighting | None = None
    point: tuple[float, float] | None = None
    offset: Offset | None = None
    modifiers: tuple[Modifier, ...] = ()
    hold_ms: int | None = None
    ticks: bool | None = None
    blank: bool = False
    """A press on the empty space of the page, or of a large part of it."""
    opens_tab: str = ""
    """The address of a link that it opened in the background."""
    edit: Edit | None = None
    between: tuple[str, str] | None = None
    pasted_into: set[tuple[str, int] | None] = field(default_factory=set)
    """The fields into which the text that it copied, its `output`, was pasted."""
    given: BrowserLessonStep | None = None
    """The step as its caller wrote it, with values filled in, if Iris did it."""
    parameter: str | None = None
    """The caller's own name for the value."""
    secret: bool = False
    prompt: str = ""
    """What a dialog said."""
    output: str | None = None
    """What an EXTRACT read."""
    node: tuple[str, int] | None = None
    """The document and the node, for telling that two of a page's events are about one element."""
    idle: bool = False
    """A press on something that is no control, which the page has not been seen to answer."""
    box: bool = False
    """The field takes one character."""
    afresh: bool = False
    """The page had emptied the field since it was last typed in."""
    gap: str = ""
    """What about it cannot be replayed, as a key of `iris.recorder.gaps.DESCRIPTIONS`."""
    lost: bool = False
    """It makes no step, only its gap."""
    target_left: bool = False
    """Its target was gone by the next event."""
    widget: WidgetUse | None = None
    meant: Json | None = None
    """What the gestures on a widget came to, for an event that stands for them all."""
    serial: int = 0
    at_ms: float = 0.0
    aftermath: Aftermath | None = None
    document: str = ""

    @property
    def uploads(self) -> bool:
        return self.action is Action.UPLOAD

    @property
    def clicks(self) -> bool:
        return self.action is Action.CLICK

    @property
    def types(self) -> bool:
        return self.action is Action.TYPE

    @property
    def hovers(self) -> bool:
        return self.action is Action.HOVER

    @property
    def key(self) -> str | None:
        return self.value if self.action is Action.KEY else None

    def becomes_upload(self, names: Sequence[str]) -> None:
        self.action, self.value, self.idle, self.gap = Action.UPLOAD, "\n".join(names), False, ""

    def becomes_tick(self, checked: bool) -> None:
        """A press that turned a box. What only stands for the box cannot take a value, so it stays a click."""
        self.idle = False
        if self.target and self.target.element.checked is None:
            self.ticks = checked
        else:
            self.action, self.value = Action.FORM_INPUT, str(checked).lower()

    @property
    def had_effect(self) -> bool:
        after = self.aftermath
        return bool(after and (after.navigation or after.writes or after.tabs or after.downloads))


class EventLog:
    def __init__(self, limit: int | None = None) -> None:
        self.events: deque[Event] = deque(maxlen=limit)
        self.widget: WidgetUse | None = None
        """The one in use, to which new events belong."""
        self._serial = 0
        self._document = ""
        self._present: dict[int, int] = {}
        self._lists = ListHistory()

    @property
    def last(self) -> Event | None:
        return self.events[-1] if self.events else None

    @property
    def acting(self) -> Event | None:
        """The latest event that touched the page, to which whatever follows belongs."""
        return next((event for event in reversed(self.events) if event.aftermath), None)

    def add(self, event: Event) -> Event:
        if self.widget and (event.given or (event.node and event.node[0] != self.widget.document)):
            self.widget = None
        event.widget = self.widget
        event.serial, self._serial = self._serial, self._serial + 1
        self.events.append(event)
        return event

    def move_last(self, after: Event | None) -> None:
        """The last event turns out to have been done earlier, right after that one."""
        event = self.events.pop()
        event.serial = after.serial if after else 0
        self.events.insert(self.events.index(after) + 1 if after in self.events and after else 0, event)

    def retract(self) -> None:
        """Take back the last event. What follows it is then the consequence of the one before."""
        taken, before = self.events.pop().aftermath, self.acting
        if not (taken and before and before.aftermath):
            return
        taken.absorb(before.aftermath)
        before.aftermath = taken

    def see(self, document: str, elements: Sequence[MappedElement]) -> None:
        """Note what is in a top document just before the next event."""
        known = self._present if document == self._document else {}
        self._document = document
        self._lists.see(self._serial, elements)
        keys = (_meaning(element, in_row) for element in elements for in_row in (False, True))
        self._present = {key: known.get(key, self._serial) for key in keys}
        if (last := self.acting) and last.target and known:
            last.target_left = _meaning(last.target.element, False) not in self._present

    def sight(self, element: MappedElement, elements: Sequence[MappedElement]) -> Sighting:
        twins = (e for e in elements if e.role == element.role and e.name == element.name and e is not element)
        shared = {cell for twin in twins if twin.ref_id != element.ref_id for cell in cells(twin.context)}
        context = context_of(element, elements)
        return Sighting(
            element=element.model_copy(update={"options": (), "value": None}),
            context=context,
            evidence=evidence_of(element, elements),
            own_cells=frozenset(cells(element.context)) - shared,
            since=self._present.get(_meaning(element, bool(context)), self._serial),
            listing=self._lists.of(element, elements),
        )


def _meaning(element: MappedElement, in_row: bool) -> int:
    return hash((element.role, element.name, element.context if in_row else None, element.frame))
