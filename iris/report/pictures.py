"""Draw the page: its screenshot under its map, or with no screenshot a sketch from the receipts.

Boxes are SVG, so they scale with the picture. Pins are HTML, so they stay readable on a phone.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from iris.batch.results import Scene
from iris.mapper.elements import Bounds, MappedElement
from iris.markup import Content, Html, el, join
from iris.report.pin_layout import SIZES, places
from iris.text import clipped

Kind = Literal["target", "rival", "healed", "done"]
_LEGEND: dict[Kind, str] = {"target": "Target", "rival": "Candidate", "healed": "Healed", "done": "Step done"}
_MARGIN = 24
_MOST_PINS = 60


class Mark(NamedTuple):
    label: str
    kind: Kind
    element: MappedElement


def pin(mark: Mark) -> Html:
    return el(f"span.pin.{mark.kind}", mark.label)


def in_scene(scene: Scene | None, element: MappedElement) -> MappedElement | None:
    """The element where the picture has it: it may have moved since its receipt was written."""
    if scene is None:
        return None
    # A ref ends when its element is drawn anew or changes, and a text that a step read has one only then.
    same = [e for e in scene.elements if e.ref_id == element.ref_id]
    same = same or [e for e in scene.elements if e.path and _identity(e) == _identity(element)]
    return same[0] if same else None


def _identity(element: MappedElement) -> tuple[str, ...]:
    return element.frame, element.path, element.role, element.name, element.context


def _box(kind: str, box: Bounds, *content: Content, grow: float = 0) -> Html:
    width, height = box.width + 2 * grow, box.height + 2 * grow
    return el(f"rect.{kind}", content, x=box.x - grow, y=box.y - grow, width=width, height=height, rx=2 + grow)


def _view_box(view: Bounds) -> str:
    return f"{view.x:.0f} {view.y:.0f} {view.width:.0f} {view.height:.0f}"


def _pins(marks: Sequence[Mark], view: Bounds) -> Html:
    """Suspects choose their places first, and then the latest steps. A loop marks an element once."""
    unique = {(mark.label, mark.element.ref_id): mark for mark in marks}.values()
    suspects = [mark for mark in unique if mark.kind in ("target", "rival")]
    ranked = [*suspects, *(mark for mark in reversed(unique) if mark not in suspects)][:_MOST_PINS]
    layouts = {size.name: places([(m.label, m.element.bounds) for m in ranked], view, size) for size in SIZES}
    pins = {}
    for at, mark in enumerate(ranked):
        spots = ((name, layout[at]) for name, layout in layouts.items())
        style = ";".join(f"--{n}x:{s[0]:.2f}%;--{n}y:{s[1]:.2f}%" if s else f"--{n}d:none" for n, s in spots)
        pins[mark] = el(f"span.pin.{mark.kind}", mark.label, style=style)
    return el("div.pins", (pins[mark] for mark in unique if mark in pins), aria_hidden="true")


def _out_of_view(marks: Sequence[Mark], view: Bounds) -> Html | None:
    """Beside the picture, since on it they would lie on something else. An arrow points past its edge."""

    def pointing(mark: Mark) -> Html:
        box, arrow = mark.element.bounds, ""
        if not box.overlaps(view) and box.width and box.height:
            above, below = box.y + box.height <= view.y, box.y >= view.y + view.height
            arrow = "↓" if below else "↑" if above else "←" if box.x < view.x else "→"
        return pin(mark._replace(label=mark.label + arrow))

    return el("div.pins.away", "Out of view", map(pointing, marks)) if marks else None


def _in_view_and_not(marks: Sequence[Mark]) -> tuple[list[Mark], list[Mark]]:
    return [mark for mark in marks if not mark.element.offscreen], [mark for mark in marks if mark.element.offscreen]


def _canvas(view: Bounds, every: Sequence[Mark], *layers: Content) -> Html:
    marks, away = _in_view_and_not(every)
    described = "; ".join(f"{mark.label}: {mark.element.describe()}" for mark in marks[:12])
    boxes = (_box(f"mark.{m.kind}", m.element.bounds, el("title", m.element.describe()), grow=3) for m in marks)
    label = f"The page. {described}" if marks else "The page"
    drawn = el("svg", layers, boxes, viewBox=_view_box(view), role="img", aria_label=label)
    return join(el("div.canvas", drawn, _pins(marks, view)), _out_of_view(away, view))


def _legend(marks: Sequence[Mark]) -> Html:
    kinds = {mark.kind for mark in marks}
    return join(el("span.key", el(f"i.{kind}"), name) for kind, name in _LEGEND.items() if kind in kinds)


def _name(element: MappedElement) -> Html:
    box = element.bounds
    text = clipped(element.name or element.role, max(int(box.width / 6.5), 2))
    return el("text", text, x=box.x + 5, y=box.y + min(box.height / 2, 16) + 4)


def _window(url: str, canvas: Html, *caption: Content) -> Html:
    return el("figure.window", el("div.address", clipped(url, 300)), canvas, el("figcaption", caption))


def photograph(scene: Scene, marks: Sequence[Mark]) -> Html:
    view = Bounds(x=0, y=0, width=scene.viewport.width, height=scene.viewport.height)
    mapped = sorted(scene.elements, key=lambda element: -element.bounds.width * element.bounds.height)
    overlay = el(
        "g.map",
        (
            _box("control" if e.interactive else "region", e.bounds, el("title", f"{e.ref_id} {e.describe()}"))
            for e in mapped
        ),
    )
    if not scene.screenshot:
        names = (_name(element) for element in mapped if element.interactive)
        return _window(scene.url, _canvas(view, marks, overlay, names), _legend(marks))
    source = Html(f"data:image/png;base64,{scene.screenshot}")  # Checked when it was read.
    image = el("image", id="shot", href=source, width=view.width, height=view.height, preserveAspectRatio="none")
    switch = el("label.switch", el("input", type="checkbox", id="map", checked=""), f"Show the map ({len(mapped)})")
    enlarge = el("label.key.enlarge", el("input", type="checkbox", id="large"), "Enlarge")
    return _window(scene.url, _canvas(view, marks, image, overlay), _legend(marks), switch, enlarge)


def _as_seen(mark: Mark) -> Mark:
    return mark._replace(element=mark.element.model_copy(update={"offscreen": False}))


def sketch(url: str, marks: Sequence[Mark]) -> Html:
    # A step that was done had scrolled to its element, wherever that was when it was found.
    marks = [m if m.kind in ("target", "rival") else _as_seen(m) for m in marks]
    seen, _ = _in_view_and_not(marks)
    boxes = [mark.element.bounds for mark in seen or marks[:1]]
    left, top = min(box.x for box in boxes) - _MARGIN, min(box.y for box in boxes) - _MARGIN
    width = max(box.x + box.width for box in boxes) + _MARGIN - left
    height = max(box.y + box.height for box in boxes) + _MARGIN - top
    # Neither magnified nor taller than it is wide.
    wide, high = max(width, 640, height), max(height, 96)
    view = Bounds(x=left - (wide - width) / 2, y=top - (high - height) / 2, width=wide, height=high)
    names = (_name(element) for element in {mark.element.ref_id: mark.element for mark in seen}.values())
    return _window(url, _canvas(view, marks, names), _legend(marks), el("span.switch", "Sketched from the receipts"))


def close_up(scene: Scene | None, mark: Mark) -> Html | None:
    """The part of the screenshot around an element, if it is on it."""
    seen = in_scene(scene, mark.element)
    if not (scene and scene.screenshot and seen):
        return None
    box, page = seen.bounds, scene.viewport
    width, height = min(max(box.width + 80, 480), page.width), min(max(box.height + 40, 96), 240, page.height)
    x, y = box.center
    left, top = min(max(x - width / 2, 0), page.width - width), min(max(y - height / 2, 0), page.height - height)
    view = _view_box(Bounds(x=left, y=top, width=width, height=height))
    layers = el("use", href="#shot"), _box(f"mark.{mark.kind}", box, grow=3)
    return el("svg.close-up", layers, viewBox=view, aria_hidden="true")
