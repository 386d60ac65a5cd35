"""Make a document's elements and lines from its last extraction and what `js/src/map/patch.js` says has changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from iris.frozen import Frozen
from iris.mapper.elements import Bounds, Line, MapContent, MappedElement

T = TypeVar("T")


class Run(NamedTuple):
    """Neighbours that come from one place, and have moved alike."""

    first: int
    """An index into the last extraction, or -1 for the next of the new ones."""
    length: int
    x_tenths: int
    y_tenths: int
    shift: int
    """What to add to a line's indexes."""

    def moved(self, x: float, y: float) -> dict[str, float]:
        return {"x": round(x * 10 + self.x_tenths) / 10, "y": round(y * 10 + self.y_tenths) / 10}


class Patch(Frozen):
    elements: list[Run]
    lines: list[Run]

    def applied(self, last: MapContent, new: MapContent) -> dict[str, Any]:
        return {
            "elements": _joined(self.elements, last.elements, new.elements, _moved_element),
            "lines": _joined(self.lines, last.lines, new.lines, _moved_line),
        }


def _joined(runs: Sequence[Run], old: Sequence[T], new: Sequence[T], move: Callable[[T, Run], T]) -> list[T]:
    joined: list[T] = []
    fresh = iter(new)
    for run in runs:
        part = islice(fresh, run.length) if run.first < 0 else old[run.first : run.first + run.length]
        joined += (move(each, run) for each in part) if run.x_tenths or run.y_tenths or run.shift else part
    return joined


def _moved_element(element: MappedElement, run: Run) -> MappedElement:
    box = element.bounds
    return element.model_copy(update={"bounds": Bounds(**run.moved(box.x, box.y), width=box.width, height=box.height)})


def _moved_line(line: Line, run: Run) -> Line:
    parts = (
        tuple(part if isinstance(part, str) else part + run.shift for part in line.parts) if run.shift else line.parts
    )
    return Line(parts=parts, in_view=line.in_view, **run.moved(line.x, line.y))
