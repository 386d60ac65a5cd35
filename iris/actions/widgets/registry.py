"""Which driver sets a widget. The page names its pattern: see `patternOf` in `js/src/widgets/calls.js`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from iris.actions.widgets import cells, choices, date_text, dates, editors, sliders
from iris.actions.widgets.handle import Widget

Driver = Callable[[Widget, str], Awaitable[None]]
"""Sets the value and reads it back. Raises a Refusal unless the widget then holds it."""

_DRIVERS: dict[str, Driver] = {
    "slider": sliders.slide,
    "segments": dates.set_segments,
    "cell": cells.edit,
    "editor": editors.write,
    "list": choices.choose,
    "popup": choices.choose,
}


def driver_for(widget: Widget, value: str) -> Driver | None:
    """None for a text field that only needs typing."""
    if widget.pattern in ("popup", "text") and date_text.is_iso(value):
        return dates.set_date
    if widget.pattern == "text" and "\n" in value:
        return choices.choose
    return _DRIVERS.get(widget.pattern)
