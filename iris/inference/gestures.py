"""Turn what `js/src/capture/gestures.js` reports into events: one for each thing that a person would say they did."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

from iris.capture.entries import FilePaths, Gesture
from iris.equivalence import squeezed
from iris.inference.copies import marks_around
from iris.inference.events import Edit, Event, Timeline
from iris.inference.views import PageView, RecordedTarget, Views, view_of
from iris.inference.widgets import WidgetUses
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import Offset
from iris.mapper.elements import MappedElement
from iris.matching import dom
from iris.matching.contexts import SEPARATOR
from iris.matching.roles import BOXES
from iris.port import Json

_LONGEST_TEXT = 100
_HOLDERS = ("listbox", "menu", "tree")
_COPYING = re.compile(r"(Control|Meta)\+([acx]|Insert)", re.IGNORECASE)


@dataclass
class _Scene:
    """A gesture's view, and the elements of its own document."""

    view: PageView
    own: list[MappedElement]

    def pick(self, target: Json) -> MappedElement | None:
        """The control at or around an element, or else the element as plain text."""
        at = target["own"] if target["own"] >= 0 else target["control"]
        if at < 0:
            return None
        hit = self.own[at]
        around = [e for e in self.own if e.interactive and f"{hit.path}/".startswith(f"{e.path}/")]
        # A listener on a whole list serves each of its records.
        around = [e for e in around if e.role != "clickable" or dom.in_row(e.path) or not dom.in_row(hit.path)]
        if around and (around[-1].role not in _HOLDERS or not hit.name):
            return around[-1]
        if hit.interactive or hit.role != "text":
            return hit
        # Its whole text may take in an open menu, or half the page.
        name = target["run"] or hit.name
        context = "" if name in hit.context.split(SEPARATOR)[:1] else hit.context
        return hit.model_copy(update={"name": name if len(name) < _LONGEST_TEXT else "", "context": context})


class Gestures:
    def __init__(self, log: Timeline, views: Views) -> None:
        self._log, self._views, self._widgets = log, views, WidgetUses(log)
        self._copy: Event | None = None
        self._selection: Event | None = None
        self._chooser: Event | None = None
        """The click that last opened a file dialog."""
        self._uploads: dict[tuple[str, int], Event] = {}

    def _target(self, element: MappedElement | None, scene: _Scene) -> RecordedTarget | None:
        return self._views.target(element, scene.view, self._log.serial) if element else None

    def file_dialog(self) -> None:
        if (last := self._log.acting) and not last.uploads:
            self._chooser, last.gap, last.idle = last, "file_picker", False

    def file_paths(self, found: FilePaths) -> None:
        if event := self._uploads.get((found.document, found.first)):
            event.value = "\n".join(found.paths)

    def _chosen(self, gesture: Gesture) -> None:
        if (event := self._chooser) is None or event.uploads:
            return
        if gesture.report["record"] == "chooser":
            event.gap = ""  # Whatever is chosen will be heard of.
        elif event.clicks:
            event.becomes_upload(gesture.report["names"])
            self._uploads[gesture.document, gesture.report["first"]] = event
        else:
            event.gap = "file_picker"

    def take(self, gesture: Gesture) -> None:
        message, snapshot, last = gesture.report, gesture.snapshot, self._log.last
        kind = message["record"]
        scene = _Scene(view_of(snapshot), list(snapshot.elements[: snapshot.own])) if snapshot else None
        if kind == "widget":
            at = message["targets"][0]["own"] if scene else -1
            self._widgets.take(
                gesture.document, message, self._target(scene.own[at], scene) if scene and at >= 0 else None
            )
        elif kind in ("chooser", "chosen"):
            self._chosen(gesture)
        elif kind == "gap":
            self._log.add(Event(Action.WAIT, None, gesture.tab, gesture.url, gap=message["gap"], lost=True))
        elif kind in ("copy", "select"):
            self._note(gesture, scene)
        elif kind == "formatted" and self._selection and self._selection.edit:
            self._selection.idle, self._selection.edit.formatted = False, True
        elif kind == "pasted" and last:
            self._paste(last, message)
        elif scene and kind != "drag":
            self._step(gesture, scene)
            if kind == "upload" and (last := self._log.last) and last.uploads:
                self._uploads[gesture.document, message["first"]] = last
        elif last and last.node and last.node[0] == gesture.document:
            self._amend(last, message, scene)

    def _note(self, gesture: Gesture, scene: _Scene | None) -> None:
        """Text was copied or selected. That is a step only once something is done with it."""
        message, event = gesture.report, Event(Action.EXTRACT, None, gesture.tab, gesture.url, idle=True)
        if scene:
            target = message["targets"][0]
            event.node = gesture.document, target["node"]
            own = message["record"] == "copy" and target["own"] >= 0
            element = scene.own[target["own"]] if own else scene.pick(target)
            event.target = self._target(element, scene)
        if message["record"] == "select":
            at_end = message["place"] == "end"
            event.action, event.value = (Action.APPEND, "") if at_end else (Action.SELECT_TEXT, message["text"] or None)
            event.edit, event.idle, self._selection = Edit("selection"), not at_end, event
            if message["place"] == "unknown" or not event.target:
                event.gap, event.lost = "formatting", True
        else:
            event.output, self._copy = message["text"], event
            before, after = message.get("before", ""), message.get("after", "")
            if (part := bool(before.strip() or after.strip())) and event.target:
                event.between = marks_around(before, message["text"], after)
            if not event.target or (part and not event.between):
                event.gap, event.lost = "copied_unseen", True
        self._log.add(event)

    def _paste(self, last: Event, message: Json) -> None:
        copy, text = self._copy, message["text"]
        if not message["field"] or last.action is not Action.TYPE:
            last.gap = last.gap or ("" if copy or not text else "pasted_outside")
            return
        if copy and text.strip() and squeezed(copy.output or "") == squeezed(text):
            copy.idle = False
            copy.pasted_into.add(last.node)
            earlier = itertools.dropwhile(lambda event: event is not copy, reversed(self._log.events))
            for event in itertools.takewhile(lambda event: _selects(event, copy), itertools.islice(earlier, 1, None)):
                event.idle = True

    def _step(self, gesture: Gesture, scene: _Scene) -> None:
        log, message, last = self._log, gesture.report, self._log.last
        kind, (target, *aside) = message["record"], message["targets"]
        element, node = scene.pick(target), (gesture.document, target["node"])
        if kind == "upload" and message["opened"] and last and last.action is Action.CLICK:
            log.credit(gesture.effects)
            return last.becomes_upload(message["names"])
        if message.get("blank") and element and (message["blank"] == "page" or not element.interactive):
            element = scene.own[target["own"]] if target["own"] >= 0 else element

        def event(action: Action, value: str | None, on: MappedElement | None) -> Event:
            return Event(action, value, gesture.tab, gesture.url, self._target(on, scene), view=scene.view, node=node)

        hovers, scroller = aside[: message["hovers"]], aside[message["hovers"] :]
        for pixels in message["scrolls"]:
            log.add(event(Action.SCROLL, str(pixels), scene.pick(scroller[0]) if scroller else None))
        for hovered in filter(None, map(scene.pick, hovers)):
            if hovered != element:
                log.add(event(Action.HOVER, None, hovered))
        self._views.add(log.serial, scene.view)
        step = event(
            *_action(message, element), element if kind != "key" or (element and element.interactive) else None
        )
        if kind == "press":
            _describe_press(step, message, element)
        elif kind == "key":
            step.idle = message.get("tentative", False)
        elif kind == "type":
            step.edit = Edit("text", message["rich"], message["before"], message["replaces"])
        if element is None and kind != "key":
            step.gap, step.lost = "unknown_target", True
        step.box, step.afresh = message.get("box", False), message.get("taken", False)
        step.at_ms, step.aftermath = gesture.at_ms, gesture.effects
        log.add(step)

    def _amend(self, last: Event, message: Json, scene: _Scene | None) -> None:
        kind = message["record"]
        if kind == "text" and last.action is Action.TYPE:
            if edit := last.edit:
                edit.replaces |= not message["value"]
            if edit and edit.rich:
                edit.formats = frozenset(message["formats"])
                if last.value is None and not message["pasted"]:
                    edit.formats_at_first = edit.formats
                edit.formats_at_first |= frozenset(message["had"])
            last.value, last.secret = message["value"], last.secret or message["secret"]
        elif kind == "replaces" and last.edit:
            last.edit.replaces = True
        elif kind == "stirred":
            last.idle = False
        elif kind == "newline" and last.action is Action.KEY and message["rich"]:
            last.edit = Edit("line_break")
        elif kind == "newline" and last.action is Action.KEY:
            self._log.retract()
        elif kind == "spoilt":
            last.gap, last.idle = message["gap"], False
        elif kind == "copied" and last.action is not Action.TYPE:
            last.output, self._copy = message["text"], last
            if last.action is not Action.CLICK:
                self._copy = self._log.add(Event(Action.WAIT, None, last.tab, output=last.output, idle=True))
                self._copy.gap, self._copy.lost = "copied_unseen", True
        elif last.action is not Action.CLICK:
            return
        elif kind == "selecting":
            self._log.retract()
        elif kind == "tick":
            last.becomes_tick(message["checked"])
        elif kind == "unclicked":
            last.unclicked = True
        elif kind == "held":
            last.hold_ms = message["ms"]
        elif kind == "stroke":
            last.action, last.value = Action.DRAW, " ".join(f"{dx:g},{dy:g}" for dx, dy in message["through"])
        elif kind == "twice":
            last.action = Action.DOUBLE_CLICK
        elif kind == "drag":
            onto = scene and _drop_place(scene, message["targets"][0])
            last.action, last.idle = Action.DRAG, False
            last.drop = self._target(onto, scene) if scene and onto else None
            last.value = None if onto else f"{message['dx']},{message['dy']}"
            last.gap, last.blank = "modified_drag" if last.modifiers else last.gap, False


def _describe_press(event: Event, message: Json, element: MappedElement | None) -> None:
    event.modifiers = tuple(message.get("modifiers", ()))
    spot = message.get("offset") or (message.get("drawn") if element and element.tag == "svg" else None)
    event.offset = Offset(**spot) if spot else None
    event.blank = bool(message.get("blank") and element and not element.interactive)
    # A canvas answers without a trace in the document.
    event.idle = not event.offset and bool(message.get("right") or not (element and element.interactive))
    if message.get("middle"):
        event.idle, event.gap, event.lost = not event.offset, "mouse_button", True


def _selects(event: Event, copy: Event) -> bool:
    """Whether an event did no more than select and copy the text."""
    if copy.action is not Action.EXTRACT:
        return False
    if event.action is Action.KEY:
        return bool(_COPYING.fullmatch(event.value or ""))
    pressed = event.action in (Action.CLICK, Action.DOUBLE_CLICK, Action.RIGHT_CLICK)
    return pressed and event.node == copy.node


def _action(message: Json, element: MappedElement | None) -> tuple[Action, str | None]:
    kind = message["record"]
    if kind == "upload":
        return Action.UPLOAD, "\n".join(message["names"])
    if kind != "press":
        return {"type": Action.TYPE, "choose": Action.FORM_INPUT, "key": Action.KEY}[kind], message.get("value")
    if message.get("right") or message.get("twice"):
        return Action.RIGHT_CLICK if message.get("right") else Action.DOUBLE_CLICK, None
    if element and element.role in BOXES and element.tag != "input":
        return Action.FORM_INPUT, "false" if element.checked else "true"
    return Action.CLICK, None


def _drop_place(scene: _Scene, target: Json) -> MappedElement | None:
    if target["own"] < 0:
        return None
    hit = scene.own[target["own"]]
    around = [e for e in scene.own if f"{hit.path}/".startswith(f"{e.path}/") and e.role != "text" and e.name]
    if hit.role == "text" and "id" in hit.attributes:  # Its text is whatever has been dropped on it so far.
        return hit.model_copy(update={"name": ""})
    return around[-1] if around else hit if 0 < len(hit.name) < _LONGEST_TEXT else None
