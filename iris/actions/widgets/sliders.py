"""Bring a slider to a number with its keys, learning from the first presses how far each one goes."""

from __future__ import annotations

import math

from iris.actions.widgets.handle import Widget
from iris.errors import Refusal
from iris.text import quoted

_KEYS = (("PageUp", "PageDown"), ("ArrowRight", "ArrowLeft"), ("ArrowUp", "ArrowDown"))
_MOST_KEYS = 2_000
_FEW_KEYS = 12
_MOVING_MS = 300


async def _press(widget: Widget, key: str, times: int, now: float) -> float:
    await widget.keys(widget.field, *[key] * times)
    return float((await widget.until("slider", lambda view: view["now"] != now, _MOVING_MS))["now"])


async def _bring(widget: Widget, now: float, wanted: float) -> float:
    """Where it ends up. One arrow first, since a page key is worth its overshoot only on a long way."""
    pages, *arrows = _KEYS
    for pair in arrows:
        before, now = now, await _press(widget, pair[now > wanted], 1, now)
        if now != before:
            break
    else:
        return now
    stride = abs(now - before)
    if (now > before) != (wanted > before):  # It runs from right to left.
        pair = pair[1], pair[0]
    for keys in (pages, pair) if abs(wanted - now) > stride * _FEW_KEYS else (pair,):
        size, visited = stride if keys is pair else 0.0, {now}
        while (times := round(abs(wanted - now) / size) if size else 1) and times <= _MOST_KEYS:
            before, now = now, await _press(widget, keys[now > wanted], times, now)
            size = abs(now - before) / times
            if now in visited:
                break
            visited.add(now)
    return now


async def slide(widget: Widget, value: str) -> None:
    try:
        wanted = float(value)
    except ValueError:
        wanted = math.nan
    if not math.isfinite(wanted):
        raise Refusal("bad_value", f"it takes a number, not {quoted(value)}")
    view = await widget.look("slider")
    start, least, most = view["now"], view["least"], view["most"]
    if start is None:
        raise Refusal("no_effect", "it does not say what its value is")
    if (least is not None and wanted < least) or (most is not None and wanted > most):
        raise Refusal("bad_value", f"{wanted:g} is outside its range")
    if math.isclose(start, wanted):
        return
    now = await _bring(widget, start, wanted)
    if math.isclose((await widget.look("slider", wait=True))["now"], wanted, abs_tol=1e-9):
        return
    if now != start:
        await _bring(widget, now, start)
    raise Refusal("no_effect", f"its keys do not bring it to {wanted:g}")
