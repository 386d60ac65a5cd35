"""The plain values a PageMap is made of."""

from __future__ import annotations

import math

from pydantic import Field

from iris.frozen import Frozen
from iris.text import quoted


class Bounds(Frozen):
    """A box in the top viewport's CSS pixels."""

    x: float
    y: float
    width: float
    height: float

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height

    def overlaps(self, other: Bounds) -> bool:
        apart_x = self.x >= other.x + other.width or other.x >= self.x + self.width
        return not (apart_x or self.y >= other.y + other.height or other.y >= self.y + self.height)

    def distance_to(self, x: float, y: float) -> float:
        return math.hypot(max(self.x - x, 0, x - self.x - self.width), max(self.y - y, 0, y - self.y - self.height))


class Viewport(Frozen):
    width: int
    height: int
    scroll_x: float = 0
    scroll_y: float = 0


class MappedElement(Frozen):
    """One control, heading, message or named region."""

    ref_id: str
    role: str
    """An ARIA role; `clickable` for a control that has none; `text` for plain text that a step asked for."""
    name: str
    bounds: Bounds
    selector: str = ""
    context: str = ""
    """The text of the row, card or dialog that tells twins apart, without the element's own name."""
    sections: tuple[str, ...] = ()
    """Names of the dialogs, groups, landmarks, headings and frames around it, innermost first."""
    value: str | None = None
    options: tuple[str, ...] = ()
    """The labels of a native drop-down."""
    checked: bool | None = None
    selected: bool | None = None
    expanded: bool | None = None
    disabled: bool = False
    readonly: bool = False
    required: bool = False
    invalid: bool = False
    focused: bool = False
    covered: bool = False
    inert: bool = False
    offscreen: bool = False
    in_dialog: bool = False
    interactive: bool = True
    name_inferred: bool = False
    """The page gives it no accessible name, so `name` comes from the text or hints around it."""
    tag: str = ""
    attributes: dict[str, str] = Field(default_factory=dict)
    """Those of id, name, class, type, href, src, placeholder, title, alt, aria-label and test ids that it has."""
    text: str = ""
    """Its visible text or label, where that differs from `name`."""
    path: str = ""
    """Its place in the tree, such as `/html[1]/body[1]/div[2]/a[1]`."""
    nearby_text: str = ""
    frame: str = ""
    """The URL of the frame it is in; empty in the top document."""
    record: str = Field("", repr=False, exclude=True)
    """For the matcher: the cells and columns of the row or card that it belongs to."""

    def __hash__(self) -> int:
        return hash(self.ref_id)

    def describe(self) -> str:
        """How a person would point at it: `button "Remove" in "Blue mug"`."""
        name = f" {quoted(self.name)}" if self.name else ""
        return f"{self.role}{name}" + (f" in {quoted(self.context, 60)}" if self.context else "")


class Line(Frozen):
    """One line of the page in reading order: text, and indexes into the map's elements."""

    parts: tuple[str | int, ...]
    x: float = 0
    y: float = 0
    in_view: bool = True


class MapContent(Frozen):
    """What a PageMap holds, and all that rendering or comparing one needs."""

    url: str
    viewport: Viewport
    elements: list[MappedElement]
    title: str = ""
    lines: list[Line] = Field(default_factory=list, repr=False)
    hidden_text: str = Field("", repr=False, exclude=True)
    fingerprint: str = Field("", repr=False)
