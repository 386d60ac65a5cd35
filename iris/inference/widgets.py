"""However a person gave a widget its value, the lesson has one step that gives it that value.

`js/src/capture/widgets.js` says where a use of a widget begins and ends, and what value came of it. The gestures in
between are logged as ever. They give way to the one step only if there is a value, so nothing is lost otherwise.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from iris.inference import targets
from iris.inference.events import Edit, Event, Timeline, WidgetUse
from iris.inference.names import snake_case
from iris.inference.parameters import Values
from iris.inference.views import RecordedTarget
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, DropTarget
from iris.lessons.parameters import literal
from iris.port import Json
from iris.wire.fields import holds_value

# What these brought about is no part of a value.
_APART = (Action.NAVIGATE, Action.DIALOG, Action.UPLOAD, Action.TAB, Action.BACK, Action.FORWARD, Action.RELOAD)
_APPROACH = (Action.HOVER, Action.SCROLL)
_TYPED = ("code", "prose")


class WidgetUses:
    def __init__(self, log: Timeline) -> None:
        self._log = log
        self._uses: dict[tuple[str, int], WidgetUse] = {}

    def take(self, document: str, message: Json, holder: RecordedTarget | None) -> None:
        log, key = self._log, (document, message["id"])
        if message["phase"] == "begin":
            log.widget = self._uses[key] = WidgetUse(document)
        if (use := self._uses.get(key)) is None:
            return
        if holder:
            use.holder, use.node = holder, (document, message["targets"][0]["node"])
        if message["phase"] == "end" and log.widget is use:
            log.widget = None
        elif message["phase"] == "value":
            use.found = message["found"]
            last = log.last
            if last and last.action is Action.TYPE and last.node and last.node == use.node and log.widget is use:
                last.widget = use  # One stretch of typing may run on from the use before.
            use.until = next((event.serial for event in reversed(log.events) if event.widget is use), -1)


def folded(events: Sequence[Event]) -> Iterator[Event]:
    for use, group in itertools.groupby(events, lambda event: event.widget):
        run = list(group)
        own = [event for event in run if use and use.found and event.serial <= use.until]
        yield from _fold(use, own) if use and own else ()
        yield from run[len(own) :]


def _fold(use: WidgetUse, gestures: list[Event]) -> list[Event]:
    assert use.found
    kind, value = use.found["kind"], use.found["value"]
    if kind == "unread":
        return [replace(gestures[-1], gap="editor_text", lost=True, idle=False, value="")]
    if kind == "order":
        return [replace(e, meant=use.found, drop=None, value=None) if e.action is Action.DRAG else e for e in gestures]
    approach = list(itertools.takewhile(lambda event: event.action in _APPROACH, gestures))
    own = gestures[len(approach) :]
    if not own or any(event.action in _APART or event.secret for event in own) or not (use.holder or kind == "cell"):
        return gestures
    if any(event.aftermath and event.aftermath.navigation for event in own[:-1]):
        return gestures
    # The step answers for the last gesture that sent anything, short of a search, which a replay may not need.
    sending = (e for e in reversed(own) if e.aftermath and (e.had_effect or e.aftermath.messages))
    last = next((event for event in sending if kind in _TYPED or event.action is not Action.TYPE), own[-1])
    # It is known as it was before the first gesture changed it.
    first = next((e.target for e in own if e.target and e.node == use.node and kind in _TYPED), None)
    held = use.holder.element if use.holder else None
    shows = held is not None and kind == "choice" and not held.name_inferred and holds_value(held.name, value)
    if held and shows:
        first = next((e.target for e in own if e.element and e.element.path == held.path), None)
    holder = first or use.holder
    for gesture in own:
        gesture.note("one_value", f"these gestures gave a {kind} widget its value")
    step = Event(
        Action.TYPE if kind in _TYPED else Action.FORM_INPUT,
        value,
        last.tab,
        own[0].url,
        holder and replace(holder, since=min(holder.since, _since(use, own))),
        node=use.node,
        meant=use.found | {"shows": shows},
        edit=Edit("text", False, use.found["before"], _was_replaced(own)) if kind == "code" else None,
        decisions=own[-1].decisions,
        serial=last.serial,
        at_ms=last.at_ms,
        aftermath=last.aftermath,
        view=own[0].view,
    )
    return [step] if kind == "cell" else [*approach, step]


def _was_replaced(gestures: Sequence[Event]) -> bool:
    return any(event.edit and event.edit.replaces for event in gestures)


def _since(use: WidgetUse, gestures: Sequence[Event]) -> int:
    """It was there for its first gesture, even if it was described only later."""
    return min([gestures[0].serial, *(e.target.since for e in gestures if e.target and e.node == use.node)])


def _placeholder(event: Event, values: Values, name: str, text: str) -> str:
    return values.enter(replace(event, action=Action.TYPE, value=text, parameter=snake_case(name) or "key")) or ""


def _key(event: Event, values: Values, name: str, text: str) -> str:
    """A row or an item that was searched for follows the search. Any other gets a parameter of its own."""
    return values.template(text) if values.source(text) else _placeholder(event, values, name, text)


def step_for(event: Event, values: Values) -> BrowserLessonStep | None:
    """The step for a cell, a tag box or an item that was moved. Any other is written as a native control's is."""
    found = event.meant or {"kind": ""}
    step = BrowserLessonStep(action_type=event.action)
    if found["kind"] == "cell":
        column, key = next((pair for pair in found["keys"] if values.source(pair[1])), None) or min(
            found["keys"], key=lambda pair: not any(map(str.isalpha, pair[1]))
        )
        step.element_role, step.element_name = "gridcell", literal(found["column"])
        step.element_context = f"{literal(column)}: {_key(event, values, column, key)}"
        step.action_value = _placeholder(event, values, found["column"], found["value"])
    elif found["kind"] == "order":
        goal, item = values.template(found["goal"]), _key(event, values, "item", found["value"])
        if event.target and event.target.element.interactive and found["value"] not in event.target.element.name:
            step.element_role, step.element_context = event.target.element.role, item  # It has a handle.
            step.element_name = literal(event.target.element.name) or None
        else:
            step.element_name = item
        step.to = DropTarget(element_name=goal)
    elif found["kind"] == "tags":
        targets.describe(step, event, values)
        step.action_value = f"{values.enter(event)}\n"  # The line break says that even one tag is a list.
    else:
        return None
    return step
