"""One thing that a person would say they did. Rules refine events until each is a step, or is left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from iris.inference.views import PageView, RecordedTarget
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, Issued, Modifier, Offset, TextPlace
from iris.mapper.elements import MappedElement
from iris.page.traffic import Aftermath
from iris.port import Json


@dataclass
class Edit:
    """An event's part in what was done to a text."""

    kind: Literal["text", "append", "line_break", "selection"]
    rich: bool = True
    before: str = ""
    """What the field held when the typing began."""
    replaces: bool = False
    """All of that was selected or deleted at some point."""
    formats: frozenset[str] = frozenset()
    """The kinds of formatting that it held when the typing ended."""
    formats_at_first: frozenset[str] = frozenset()
    formatted: bool = False
    """The selection was given a format."""
    place: TextPlace | None = None
    spacing: tuple[str, str] = ("", "")
    """The spaces and line breaks that were typed on each side of an addition."""


@dataclass(eq=False)
class WidgetUse:
    """One use of a widget, which its gestures share."""

    document: str
    holder: RecordedTarget | None = None
    node: tuple[str, int] | None = None
    found: Json | None = None
    """The `kind` of widget and the `value` that came of it, if one has."""
    until: int = -1
    """The serial of the last gesture that was part of giving it that value."""


def _box_under(seen: RecordedTarget) -> MappedElement | None:
    """A drawing that is on no map has no like in other rows. The box that it lies on has, and can be set through it."""
    drawn, (parent, _, _) = seen.element, seen.element.path.rpartition("/")
    boxes = (e for e in seen.view.elements if e.checked is not None and e.path.rpartition("/")[0] == parent)
    found = [e for e in boxes if e.bounds.overlaps(drawn.bounds) and not e.covered]
    return found[0] if len(found) == 1 and not drawn.interactive else None


@dataclass(eq=False)
class Event:
    action: Action
    value: str | None = None
    tab: int = 0
    url: str = ""
    """Where it was done."""
    target: RecordedTarget | None = None
    drop: RecordedTarget | None = None
    view: PageView | None = None
    point: tuple[float, float] | None = None
    offset: Offset | None = None
    modifiers: tuple[Modifier, ...] = ()
    hold_ms: int | None = None
    ticks: bool | None = None
    blank: bool = False
    """A press on the empty space of the page, or of a large part of it."""
    unclicked: bool = False
    """The page had replaced or covered the target before the button came up."""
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
    shows_value: bool = False
    """Its target's name became what was chosen next."""
    box: bool = False
    """The field takes one character."""
    afresh: bool = False
    """The page had emptied the field since it was last typed in."""
    gap: str = ""
    """What about it cannot be replayed, as a key of `iris.inference.gaps.DESCRIPTIONS`."""
    lost: bool = False
    """It makes no step, only its gap."""
    widget: WidgetUse | None = None
    meant: Json | None = None
    """What the gestures on a widget came to, for an event that stands for them all."""
    issued: Issued | None = None
    """Where the site gave out its `output`."""
    serial: int = 0
    at_ms: float = 0.0
    aftermath: Aftermath | None = None
    decisions: list[tuple[str, str]] = field(default_factory=list)
    """Each rule that applied to it, with its evidence. A changed copy of the event shares the list."""

    def note(self, rule: str, evidence: str) -> None:
        self.decisions += [(rule, evidence)] * ((rule, evidence) not in self.decisions)

    @property
    def element(self) -> MappedElement | None:
        return self.target.element if self.target else None

    @property
    def document(self) -> str:
        return self.view.document if self.view else ""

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
        if self.target and (box := _box_under(self.target)):
            self.target = replace(self.target, element=box)
        if self.target and self.target.element.checked is None:
            self.ticks = checked
        else:
            self.action, self.value = Action.FORM_INPUT, str(checked).lower()

    @property
    def had_effect(self) -> bool:
        after = self.aftermath
        return bool(after and (after.navigation or after.writes or after.tabs or after.downloads))


class Timeline:
    """The events so far, in order."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.widget: WidgetUse | None = None
        """The one in use, to which new events belong."""
        self.serial = 0
        """Of the next event."""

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
        event.widget, event.serial = self.widget, self.serial
        self.serial += 1
        self.events.append(event)
        return event

    def credit(self, effects: Aftermath | None) -> None:
        """These effects turn out to be those of the latest event that touched the page."""
        if effects and (last := self.acting) and last.aftermath:
            last.aftermath = effects.after(last.aftermath)

    def retract(self) -> None:
        self.credit(self.events.pop().aftermath)
