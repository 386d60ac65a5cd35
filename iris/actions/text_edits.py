"""Add to a text at a given place. The field's own text is read, so whatever this record holds stays."""

from __future__ import annotations

from iris.actions import keyboard
from iris.actions.binding import on_target
from iris.actions.context import Bound, StepContext
from iris.actions.text_entry import type_into
from iris.actions.widgets import editors
from iris.actions.widgets.handle import Widget
from iris.errors import Refusal
from iris.lessons.browser_schema import TextPlace
from iris.lessons.steps import Enter
from iris.text import quoted


def edited(text: str, place: TextPlace, addition: str) -> str:
    if place.line is not None:
        if place.line > len(lines := text.split("\n")):
            raise Refusal("not_found", f"its text has no line {place.line}")
        at = len("\n".join(lines[: place.line]))
        return text[:at] + addition + text[at:]
    if not (mark := place.replacing or place.after):
        return text + addition
    if (times := text.count(mark)) != 1:
        raise Refusal("ambiguous" if times else "not_found", f"its text has {quoted(mark)} {times} times")
    return text.replace(mark, addition if place.replacing else mark + addition)


async def append(step: StepContext, command: Enter) -> None:
    if (place := step.filled.place) is None:
        return await keyboard.append(step, command)
    wanted: list[str] = []  # Worked out once, so that a second attempt adds nothing twice.

    async def attempt(bound: Bound) -> None:
        widget = await Widget.take(step, bound)
        if widget.pattern == "editor":
            wanted[:] = wanted or [edited(await editors.read(widget), place, command.text)]
            return await editors.write(widget, wanted[0])
        (text,) = await bound.tab.call(bound.frame.document, "fieldValues", [bound.element.ref_id])
        if text is None:
            raise Refusal("not_editable", "it does not take text")
        wanted[:] = wanted or [edited(text, place, command.text)]
        await type_into(step, widget.bound, wanted[0])

    await on_target(step, attempt)
