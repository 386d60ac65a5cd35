"""Replace the text of a rich-text or code editor, and read it back exactly.

The text goes in whole, so that no key sets off an indent or a closing bracket. An editor that reworks inserted text
even so is handed it as a paste.
"""

from __future__ import annotations

from iris.actions.widgets.handle import View, Widget
from iris.errors import Refusal
from iris.page.keys import SHORTCUT, for_character
from iris.text import quoted

_DRAWING_MS = 400


def _same(view: View, text: str) -> bool:
    wanted = text.replace("\u00a0", " ")
    if view["fed"]:  # Drawn lines do not show what space ends them, nor whether an indent is a tab.
        return _drawn(view["text"]) == _drawn(wanted)
    return bool(view["text"] == wanted)


def _drawn(text: str) -> list[str]:
    return [line.rstrip() for line in text.expandtabs(4).rstrip().split("\n")]


async def _copy(widget: Widget) -> str | None:
    """The editor's own account of its text, which takes in the lines that it does not draw."""
    await widget.keys(widget.field, f"{SHORTCUT}+a")
    await widget.call("nextFrame")
    text: str | None = await widget.change("widgetExchange", type="copy")
    await widget.keys(widget.field, "ArrowRight")
    return text


async def read(widget: Widget) -> str:
    view = await widget.until("editor", lambda _: True, _DRAWING_MS)
    text = await _copy(widget) if view["fed"] or not view["whole"] else view["text"]
    if text is None and not view["whole"]:
        raise Refusal("incomplete", "it draws only a part of its text")
    return str(view["text"] if text is None else text)


async def _put(widget: Widget, text: str, *, paste: bool) -> None:
    async with widget.keyboard(widget.field, length=len(text)) as (given, _):
        await widget.call("nextFrame")  # An editor puts its own cursor back when it gets the focus.
        await given.press(f"{SHORTCUT}+a")
        await widget.call("nextFrame")
        if not text or paste:
            await given.press("Backspace")
            await widget.call("nextFrame")
        if text and paste:
            if await given.perform(widget.call("widgetExchange", type="paste", text=text)) is None:
                await given.insert(text)
        elif text:
            await given.insert(text)
        if text:
            await given.key_event(for_character(text[-1] if text[-1].isprintable() else " ").event(False))


async def write(widget: Widget, text: str) -> None:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for paste in (False, True):
        await _put(widget, text, paste=paste)
        await widget.call("nextFrame")
        view = await widget.until("editor", lambda now: _same(now, text) or not now["whole"], _DRAWING_MS)
        if view["gone"]:
            return
        shown = view["text"]
        if text and (view["fed"] or not view["whole"]) and (copied := await _copy(widget)):
            shown = copied
            if copied == text:
                return
        elif _same(view, text):
            return
    now = f"{len(shown)} characters of {len(text)}"
    now = now if widget.step.secret else f"{quoted(shown)} instead of {quoted(text)}"
    raise Refusal("text_cut" if shown and text.startswith(shown) else "text_lost", f"after typing it holds {now}")
