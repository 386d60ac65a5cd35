"""Give a form control a value, in the way its kind asks for. Plain fields, boxes and selects take the shortest way."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from iris.actions import keyboard, pointer
from iris.actions.binding import focus_for, locate, on_target, retry
from iris.actions.context import Bound, StepContext
from iris.actions.text_entry import type_into
from iris.actions.widgets import choices, date_text, native
from iris.actions.widgets.handle import Widget
from iris.actions.widgets.parts import Part
from iris.actions.widgets.registry import driver_for
from iris.errors import NotYet, Refusal
from iris.lessons.steps import Click, Enter
from iris.mapper.elements import MappedElement
from iris.page.survey import Focus
from iris.page.tab import DocumentGone
from iris.text import quoted

_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "1", "checked"), True),
    **dict.fromkeys(("false", "no", "off", "0", "unchecked"), False),
}


async def click_or_choose(step: StepContext, command: Click) -> None:
    """A click; but an option of a closed drop-down cannot be pointed at, and is chosen instead."""

    async def attempt(bound: Bound) -> None:
        element = bound.element
        if element.tag != "option" or element.bounds.width:
            await pointer.click_on(step, bound)
            return
        lists = (e for e in bound.survey.page_map.elements if e.tag == "select" and e.frame == element.frame)
        select = next(e for e in lists if element.path.startswith(f"{e.path}/"))
        await native.pick(step, Bound(bound.survey, select, reused=bound.reused), element.name)

    await (on_target(step, attempt) if step.has_target else pointer.click(step, command))


async def type_or_choose(step: StepContext, command: Enter) -> None:
    command = await keyboard.by_label(step, command)

    async def attempt(bound: Bound) -> None:
        if native.is_native(bound.element):
            await native.set_value(step, bound, command.text)
        elif bound.element.role == "group" or isinstance(bound, Part) or await type_into(step, bound, command.text):
            await _drive(step, bound, command.text)

    await on_target(step, attempt)


async def form_input(step: StepContext, command: Enter) -> None:
    value = (await keyboard.by_label(step, command)).text

    async def attempt(bound: Bound) -> None:
        element = bound.element
        if element.checked is not None:
            await _tick(step, bound, value)
        elif native.is_native(element) and element.role != "slider":
            await native.set_value(step, bound, value)
        elif not _is_plain(element, value) or await type_into(step, bound, value, unless_it_suggests=True):
            await _drive(step, bound, value)

    await on_target(step, attempt)


def _is_plain(element: MappedElement, value: str) -> bool:
    """Whether the map shows a field that only needs typing."""
    typed = element.role in ("textbox", "searchbox", "spinbutton", "combobox") and element.tag in ("input", "textarea")
    special = element.tag == "input" and ("\n" in value or date_text.is_iso(value))
    return typed and element.expanded is None and not element.readonly and not special


async def _drive(step: StepContext, bound: Bound, value: str) -> None:
    element = bound.element
    if element.tag == "input" and element.expanded is None and element.role != "slider" and not isinstance(bound, Part):
        # Its markup says nothing of a pop-up. Whether any script listens to it does.
        await step.workspace.survey(replace(focus_for(step.filled), listeners=Focus().listeners))
        bound = bound.touched
    widget = await Widget.take(step, bound)
    if widget.pattern == "native":
        await native.set_value(step, widget.bound, value)
    elif driver := driver_for(widget, value):
        await driver(widget, value)
    else:
        await type_into(step, widget.bound, value)
        await choices.accept_suggestion(widget, value)


async def _tick(step: StepContext, bound: Bound, value: str) -> None:
    wanted = _TRUTH.get(value.strip().lower())
    if wanted is None:
        raise Refusal("bad_value", f'it takes "true" or "false", not {quoted(value)}')
    if bound.element.role == "radio" and not wanted:
        if (await bound.call("read", what="text"))["checked"]:
            raise Refusal("bad_value", "a radio button is cleared by choosing another one")
        return
    report = await pointer.click_on(step, bound, unless=wanted)
    if report.get("checked", wanted) == wanted:
        return

    # Some boxes show their new state only once a server has agreed, and change their name with it.
    async def turned() -> None:
        with contextlib.suppress(DocumentGone):
            if (await bound.touched.call("pressedState")).get("checked") == wanted:
                return
        again = await locate(step, step.filled)
        if (await again.call("read", what="text")).get("checked") != wanted:
            raise NotYet("no_effect", f"it was clicked, but is still {'un' if wanted else ''}checked")

    try:
        await retry(step, turned)
    except NotYet as miss:
        raise Refusal(miss.reason, str(miss)) from None
