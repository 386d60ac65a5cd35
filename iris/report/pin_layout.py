"""Give each pin a place near its element where it hides no other pin.

A picture scales and its pins do not, so the places are worked out for the least width of each of three sizes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from iris.mapper.elements import Bounds


class Size(NamedTuple):
    """In CSS pixels. The container queries of style.css have the same figures."""

    name: str
    picture: int
    pin: int


SIZES = (Size("s", 260, 16), Size("m", 440, 20), Size("l", 700, 20))
_GAP = 2
# Along its own row before any other, since a pin at another height reads as another row's.
_MOVES = sorted(((x, y) for x in range(-12, 13) for y in range(-4, 5)), key=lambda m: abs(m[0] - 0.3) + 4 * abs(m[1]))


def places(pins: Sequence[tuple[str, Bounds]], view: Bounds, size: Size) -> list[tuple[float, float] | None]:
    """Each label's centre, in per cent of the picture, or None where there is no room. Earlier ones choose first."""
    scale = size.picture / view.width
    width, height = size.picture, view.height * scale
    taken: list[tuple[float, float, float]] = []
    found: list[tuple[float, float] | None] = []
    for label, box in pins:
        half = max(size.pin, size.pin * (0.42 * len(label) + 0.5)) / 2
        # At the right end of its first line: inside a long field or row, and across the edge of what its label fills.
        inset = half if box.width * scale > 8 * half and box.width > 5 * box.height else -half / 2
        home_x = min(max((box.x + box.width - view.x) * scale - inset, half), width - half)
        home_y = min(max((box.y + min(box.height / 2, 12) - view.y) * scale, size.pin / 2), height - size.pin / 2)
        found.append(None)
        for across, down in _MOVES:
            x, y = home_x + across * (size.pin + _GAP), home_y + down * (size.pin + _GAP)
            inside = half <= x <= width - half and size.pin / 2 <= y <= height - size.pin / 2
            if inside and not any(abs(x - a) < half + b + 1 and abs(y - c) < size.pin + 1 for a, b, c in taken):
                taken.append((x, half, y))
                found[-1] = 100 * x / width, 100 * y / height
                break
    return found
