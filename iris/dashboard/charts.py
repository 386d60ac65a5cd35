"""Small SVG charts over time. Each comes with its numbers as a table, for those who cannot see it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from iris.dashboard.components import table
from iris.markup import Html, el

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 372, 10, 130


def chart(
    title: str, points: Sequence[tuple[str, float | None]], written: Callable[[float], str], *, is_share: bool = False
) -> Html:
    """Bars for amounts, and a line for a share from 0 to 1. None is a period with no data."""
    known = [(index, label, value) for index, (label, value) in enumerate(points) if value is not None]
    if not known:
        return el("figure", el("figcaption", title), el("p.quiet", "Nothing in this period."))
    top = 1 if is_share else _round_up(max(value for _, _, value in known))
    step = (_RIGHT - _LEFT) / len(points)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)

    def x(index: float) -> float:
        return round(_LEFT + step * index, 1)

    parts = [
        el("text", points[0][0], x=_LEFT, y=_BOTTOM + 16),
        el("text", points[-1][0], x=_RIGHT, y=_BOTTOM + 16, text_anchor="end"),
    ]
    for level in (0, top / 2, top):
        parts.append(el("line", x1=_LEFT, x2=_RIGHT, y1=y(level), y2=y(level)))
        parts.append(el("text", written(level), x=_LEFT - 6, y=y(level) + 4, text_anchor="end"))
    if is_share:
        parts.append(el("polyline", points=" ".join(f"{x(index + 0.5)},{y(value)}" for index, _, value in known)))
    for index, label, value in known:
        tip = el("title", f"{label}: {written(value)}")
        if is_share:
            parts.append(el("circle", tip, cx=x(index + 0.5), cy=y(value), r=2.5))
        else:
            size = {"width": round(step * 0.8, 1), "height": round(_BOTTOM - y(value), 1)}
            parts.append(el("rect", tip, x=x(index + 0.1), y=y(value), **size))
    described = f"{title}, from {points[0][0]} to {points[-1][0]}; the latest is {written(known[-1][2])}"
    numbers = table(title, ["Period", f"#{title}"], [(label, written(value)) for _, label, value in known], "")
    return el(
        "figure",
        el("figcaption", title),
        el("svg", parts, viewBox="0 0 376 150", role="img", aria_label=described),
        el("details", el("summary", "Numbers"), numbers),
    )


def _round_up(value: float) -> float:
    """To an even first digit, so that the middle line is a round number too."""
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1
    return max(1, math.ceil(value / unit / 2)) * 2 * unit


# The small ones stand beside their numbers, so they need no words of their own.


def progress(parts: Mapping[str, int], total: int) -> Html:
    """`parts` by tone. One row in thousands still shows."""
    widths = {tone: max(100 * count / total, 1.5) for tone, count in parts.items() if count}
    scale, left, bars = 100 / max(sum(widths.values()), 100), 0.0, []
    for tone, width in widths.items():
        bars.append(el(f"rect.{tone}", x=left, width=width * scale, height=4))
        left += width * scale
    return el("svg.progress", bars, viewBox="0 0 100 4", preserveAspectRatio="none", aria_hidden="true")


def spark(shares: Sequence[float | None]) -> Html:
    """For each period with runs, a bar whose red top is the share that failed."""
    step, bars = 120 / len(shares), []
    for index, share in enumerate(shares):
        place = {"x": index * step, "width": step - 1}
        if share is None:
            bars.append(el("rect.none", y=22, height=2, **place))
        else:
            failed = 0 if share == 1 else max(24 * (1 - share), 2)
            bars += [el("rect.good", y=failed, height=24 - failed, **place), el("rect.bad", height=failed, **place)]
    return el("svg.spark", bars, viewBox="0 0 120 24", aria_hidden="true")


def gap(claimed: float, measured: float) -> Html:
    start, end = 6 + 148 * claimed, 6 + 148 * measured
    lines = el("line", x1=6, x2=154, y1=7, y2=7), el("line.between", x1=start, x2=end, y1=7, y2=7)
    dots = el("circle.claimed", cx=start, cy=7, r=5), el("circle", cx=end, cy=7, r=3.5)
    return el("svg.gap", lines, dots, viewBox="0 0 160 14", aria_hidden="true")
