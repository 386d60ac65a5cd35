"""Edit a cell of a data grid: open its editor, set that, commit it, and read the cell again by its row and column."""

from __future__ import annotations

import contextlib

from iris.actions.text_entry import holds
from iris.actions.widgets import choices, native, rows
from iris.actions.widgets.handle import View, Widget
from iris.errors import NotYet, Refusal
from iris.text import quoted

_CLICK_MS = 30
_OPENING_MS = 500


def _editing(view: View) -> bool:
    return view["editor"] is not None


async def _open(widget: Widget, view: View) -> View:
    """Grids open an editor on a click, on a double click or on a key."""
    for way in (1, 2, "F2", "Enter"):
        if _editing(view):
            break
        if view["gone"]:
            raise NotYet("changed", "its row was redrawn")
        if isinstance(way, int):
            try:
                await widget.press(view["field"], times=way)
            except NotYet:  # An editor that was slow to answer the first click may lie over the cell.
                if not _editing(await widget.look("cell")):
                    raise
        else:
            with contextlib.suppress(NotYet):
                await widget.keys(view["field"], way)
        view = await widget.until("cell", _editing, _CLICK_MS if way == 1 else _OPENING_MS)
    if not _editing(view):
        raise Refusal("not_editable", "it opens no editor on a click, a double click, F2 or Enter")
    return view


async def _again(widget: Widget) -> View | None:
    """The cell as it is now. None once it has left the view, as its row may when the grid is sorted by it."""
    element = widget.bound.element
    found = await widget.call("widgetRow", context=element.context, column=element.name, keep=True)
    if len(found["cells"]) == 1:
        await widget.inner(found["cells"][0])
        if not (view := await widget.look("cell", wait=True))["gone"]:
            return view
        return await _again(widget)
    return None


async def edit(widget: Widget, value: str) -> None:
    view = await widget.look("cell")
    if view["text"] == value:
        return
    always_open = _editing(view)
    view = await _open(widget, view)
    editor = view["editor"]
    if view["kind"] in ("select", "picked"):
        await native.pick(widget.step, await widget.part(editor), value)
    elif view["kind"] == "popup":
        await choices.choose(await widget.inner(editor), value)
    elif view["kind"] == "box":
        if value not in ("true", "false"):
            raise Refusal("bad_value", f'it takes "true" or "false", not {quoted(value)}')
        if view["text"] != value:
            await widget.press(editor)
    else:
        await widget.write(editor, value)
        typed = await widget.until("cell", lambda now: holds(now["typed"], value) or not _editing(now), _OPENING_MS)
        if _editing(typed) and not holds(typed["typed"], value):
            await widget.keys(typed["editor"], "Escape")
            raise Refusal("text_lost", f"its editor took {quoted(typed['typed'])} instead of {quoted(value)}")
    now = await _again(widget)
    if always_open:
        await widget.change("widgetBlur")
    elif now and _editing(now):
        with contextlib.suppress(NotYet):
            await widget.confirm(now["editor"])
    deadline = widget.deadline()
    while now := await _again(widget):
        closed = always_open or not _editing(now) or now["kind"] == "box"
        if closed and holds(now["text"], value):
            return
        if deadline.left_ms <= 0:
            what = f"it shows {quoted(now['text'])} instead of {quoted(value)}" if closed else "its editor stays open"
            raise Refusal("no_effect", f"after the edit {what}")
        if not closed and deadline.spent_ms > _OPENING_MS:
            await widget.change("widgetBlur")
    # A grid that is sorted or filtered by this column has moved the row, or dropped it.
    if moved := await rows.find(widget.step, widget.bound.survey, widget.step.filled, afresh=True):
        shown = (await (await Widget.take(widget.step, moved)).look("cell"))["text"]
        if not holds(shown, value):
            raise Refusal("no_effect", f"after the edit it shows {quoted(shown)} instead of {quoted(value)}")
