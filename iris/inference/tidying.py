"""Leave out the gestures that changed nothing, or that the next one takes in. Iris's own steps all stay.

Each rule of `TAKEN_IN` says whether a gesture makes the one before it needless.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from iris.inference.editors import keeping_formats
from iris.inference.events import Event
from iris.inference.texts import edit_in_a_text
from iris.inference.views import meaning
from iris.inference.widgets import folded
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.wire.classifier import carries

_TEXT_FIELDS = ("textbox", "searchbox", "spinbutton", "combobox")
_SAME_SPOT_PX = 8


def _on_one_element(event: Event, earlier: Event) -> bool:
    if not (event.element and earlier.element) or earlier.document != event.document:
        return False
    return earlier.node == event.node if event.node else event.element.path == earlier.element.path


def tab_to_a_target(event: Event, earlier: Event) -> bool:
    """Every step with a target brings the focus there itself."""
    expanded = earlier.element and earlier.element.expanded
    return earlier.key in ("Tab", "Shift+Tab") and event.target is not None and not expanded


def click_before_typing(event: Event, earlier: Event) -> bool:
    """Typing gives its field the focus."""
    field, pressed = earlier.element, earlier.action in (Action.CLICK, Action.DOUBLE_CLICK)
    if not (pressed and field and _on_one_element(event, earlier)) or field.role not in _TEXT_FIELDS or field.readonly:
        return False
    return event.types or event.action in (Action.DOUBLE_CLICK, earlier.action)


def click_on_an_editor(event: Event, earlier: Event) -> bool:
    """An editor draws its text in one element, and hands the keys to an unnamed field that hides beside it."""
    clicked, field = earlier.element, event.element
    if (
        not (earlier.clicks and event.types and clicked and field and event.target)
        or earlier.document != event.document
    ):
        return False
    beside = field.path.startswith(clicked.path.rpartition("/")[0] + "/") and field.frame == clicked.frame
    hidden = field.tag == "textarea" and not field.name and event.target.since <= earlier.serial
    return clicked.role in ("clickable", "text") and hidden and beside


def chosen_again(event: Event, earlier: Event) -> bool:
    """Only the last value of a list or a picker counts."""
    both = earlier.action is event.action is Action.FORM_INPUT
    return both and _on_one_element(event, earlier) and earlier.element is not None and earlier.element.checked is None


def first_of_a_double_click(event: Event, earlier: Event) -> bool:
    """A double click begins with a click."""
    one, other = earlier.offset, event.offset
    apart = one and other and math.hypot(one.x - other.x, one.y - other.y) > _SAME_SPOT_PX
    return earlier.clicks and event.action is Action.DOUBLE_CLICK and _on_one_element(event, earlier) and not apart


TAKEN_IN: tuple[Callable[[Event, Event], bool], ...] = (
    tab_to_a_target,
    click_before_typing,
    click_on_an_editor,
    chosen_again,
    first_of_a_double_click,
)


def _closes_a_list(click: Event, before: Event | None, event: Event) -> bool:
    """A list of several choices stays open until a click elsewhere, and may take its value only then."""
    if not (click.clicks and before and before.element and click.view and event.view) or before.node == click.node:
        return False
    entry = meaning(before.element, False)
    return not before.types and entry in click.view.meanings and entry not in event.view.meanings


def _must_stay(earlier: Event, before: Event | None, event: Event) -> bool:
    """It led somewhere, closed a list, or left a field and set off a lookup that the person waited for."""
    if _closes_a_list(earlier, before, event):
        earlier.note("closes_a_list", "what the step before it chose from went with it")
        return True
    after = earlier.aftermath
    if after is None or earlier.pasted_into or earlier.gap:
        return after is not None or bool(earlier.gap)
    # An autosave may rewrite the address while a field is being entered.
    led_on = after.navigation and (after.documents or not event.types)
    if led_on or after.tabs or after.downloads or (after.writes and earlier.action is Action.FORM_INPUT):
        return True
    if not (before and before.types and before.value) or (before.node == earlier.node and not earlier.key):
        return False
    lookups = [
        r for r in after.messages if r.fetches_data and r.answered and (earlier.key or carries(r, [before.value]))
    ]
    filled = bool(earlier.view and event.view and event.view.values - earlier.view.values)
    if lookups and (earlier.key or filled or after.changed_ms >= lookups[0].answered_ms):
        earlier.note("sets_off_a_lookup", f"{lookups[0].method} {lookups[0].url.partition('?')[0]} followed")
        return True
    return False


def _meant(events: Sequence[Event]) -> Iterator[Event]:
    for event in events:
        if event.types and event.value is None:
            event.note("nothing_typed", "the field's text stayed as it was")
        elif event.idle and not event.had_effect:
            event.note("no_answer", "it is no control, and the page did nothing")
        else:
            yield event


def _taking_in(event: Event, earlier: Event) -> Event:
    if event.aftermath and earlier.aftermath and (earlier.aftermath.messages or earlier.aftermath.shown):
        event = replace(
            event, aftermath=replace(event.aftermath.after(earlier.aftermath), began_ms=event.aftermath.began_ms)
        )
    if earlier.node == event.node and earlier.target and event.target:
        # The element is known as it was before the first gesture changed it.
        target = replace(event.target, since=min(earlier.target.since, event.target.since))
        event = replace(event, target=target, secret=event.secret or earlier.secret)
    return event


def tidied(events: Sequence[Event]) -> list[Event]:
    kept: list[Event] = []
    for event in keeping_formats(list(_meant(list(folded(events))))):
        while kept and kept[-1].node and (rule := next((rule for rule in TAKEN_IN if rule(event, kept[-1])), None)):
            if _must_stay(kept[-1], kept[-2] if len(kept) > 1 else None, event):
                break
            kept[-1].note(rule.__name__, (rule.__doc__ or "").rstrip("."))
            event = _taking_in(event, kept.pop())
        last = kept[-1] if kept else None
        if last and last.box and event.box and last.node != event.node:
            event.note("code_in_boxes", "each box takes one character")
            kept[-1] = replace(event, value=f"{last.value}{event.value}", target=last.target, secret=last.secret)
        elif last and event.types and last.types and event.node and event.node == last.node and not event.afresh:
            event.note("typing_goes_on", "the same field was typed in just before")
            edit = last.edit and event.edit and replace(last.edit, replaces=last.edit.replaces or event.edit.replaces)
            kept[-1] = replace(
                event,
                target=last.target,
                gap=event.gap or last.gap,
                edit=edit if edit and not edit.rich else event.edit,
            )
        else:
            kept.append(event)
    return [edit_in_a_text(event) for event in kept]
