"""Draw the page: its screenshot under its map, or with no screenshot a sketch from the receipts.

Boxes are SVG, so they scale with the picture. Pins are HTML, so they stay readable on a phone.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from iris.batch.results import Scene
from iris.mapper.elements import Bounds, MappedElement
from iris.markup import Content, Html, el, join
from iris.text import clipped

Kind = Literal["target", "rival", "healed", "done"]
_LEGEND: dict[Kind, str] = {"target": "Target", "rival": "Candidate", "healed": "Healed", "done": "Step done"}
_MARGIN = 24


class Mark(NamedTuple):
    label: str
    kind: Kind
    element: MappedElement


def pin(mark: Mark) -> Html:
    return el(f"span.pin.{mark.kind}", mark.label)


def in_scene(scene: Scene | None, element: MappedElement) -> MappedElement | None:
    """The element where the picture has it: it may have moved since its receipt was written."""
    return next((seen for seen in scene.elements if seen.ref_id == element.ref_id), None) if scene else None


def _box(kind: str, box: Bounds, *content: Content, grow: float = 0) -> Html:
    width, height = box.width + 2 * grow, box.height + 2 * grow
    return el(f"rect.{kind}", content, x=box.x - grow, y=box.y - grow, width=width, height=height, rx=2 + grow)


def _view_box(view: Bounds) -> str:
    return f"{view.x:.0f} {view.y:.0f} {view.width:.0f} {view.height:.0f}"


def _pins(marks: Sequence[Mark], view: Bounds) -> Html:
    """At the top right, where they hide no label. What lies outside the view is at the edge, with an arrow."""
    places: dict[tuple[int, int], list[Html]] = {}
    for mark in marks:
        box = mark.element.bounds
        right, top = (box.x + box.width - view.x) / view.width * 100, (box.y - view.y) / view.height * 100
        arrow = ""
        if not box.overlaps(view) and box.width and box.height:
            arrow = "↓" if top >= 100 else "←" if right <= 0 else "↑" if box.y + box.height <= view.y else "→"
        place = round(min(max(right, 3), 97) * 2), round(min(max(top, 4), 96) * 2)
        places.setdefault(place, []).append(pin(mark._replace(label=mark.label + arrow)))
    return join(
        el(f"span.pins.{'far' if x > 160 else ''}", pins, style=f"left:{x / 2}%;top:{y / 2}%", aria_hidden="true")
        for (x, y), pins in places.items()
    )


def _canvas(view: Bounds, marks: Sequence[Mark], *layers: Content) -> Html:
    described = "; ".join(f"{mark.label}: {mark.element.describe()}" for mark in marks[:12])
    boxes = (_box(f"mark.{m.kind}", m.element.bounds, el("title", m.element.describe()), grow=3) for m in marks)
    label = f"The page. {described}" if marks else "The page"
    return el(
        "div.canvas",
        el("svg", layers, boxes, viewBox=_view_box(view), role="img", aria_label=label),
        _pins(marks, view),
    )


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


def sketch(url: str, marks: Sequence[Mark]) -> Html:
    boxes = [mark.element.bounds for mark in marks]
    left, top = min(box.x for box in boxes) - _MARGIN, min(box.y for box in boxes) - _MARGIN
    width = max(box.x + box.width for box in boxes) + _MARGIN - left
    height = max(box.y + box.height for box in boxes) + _MARGIN - top
    # Neither magnified nor taller than it is wide.
    wide, high = max(width, 640, height), max(height, 96)
    view = Bounds(x=left - (wide - width) / 2, y=top - (high - height) / 2, width=wide, height=high)
    names = (_name(element) for element in {mark.element.ref_id: mark.element for mark in marks}.values())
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
