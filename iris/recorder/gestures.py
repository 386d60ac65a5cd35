"""Turn what `js/src/capture/gestures.js` reports into events: one for each thing that a person would say they did."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import Offset
from iris.mapper.elements import MappedElement
from iris.mapper.extraction import Extraction
from iris.masking import Masker
from iris.matching.contexts import SEPARATOR
from iris.page.survey import Survey
from iris.page.tab import Document, Tab
from iris.port import Json
from iris.recorder.copies import marks_around, squeezed
from iris.recorder.editors import keeping_formats
from iris.recorder.event_log import Edit, Event, EventLog, Sighting
from iris.recorder.widgets import WidgetUses, folded

_LONGEST_TEXT = 100
_HOLDERS = ("listbox", "menu", "tree")
_TEXT_FIELDS = ("textbox", "searchbox", "spinbutton", "combobox")
BOXES = ("checkbox", "switch", "menuitemcheckbox")
_COPYING = re.compile(r"(Control|Meta)\+([acx]|Insert)", re.IGNORECASE)
_SAME_SPOT_PX = 8
_TABBING = ("Tab", "Shift+Tab")


@dataclass
class _Scene:
    """One document as an event found it, among the other frames of its tab as they were last mapped."""

    own: list[MappedElement]
    elements: list[MappedElement]
    raw: Extraction

    def pick(self, target: Json) -> MappedElement | None:
        """The control at or around an element, or else the element as plain text."""
        at = target["own"] if target["own"] >= 0 else target["control"]
        if at < 0:
            return None
        hit = self.own[at]
        around = [e for e in self.own if e.interactive and f"{hit.path}/".startswith(f"{e.path}/")]
        if around and (around[-1].role not in _HOLDERS or not hit.name):
            return around[-1]
        if hit.interactive or hit.role != "text":
            return hit
        # Its whole text may take in an open menu, or half the page.
        name = target["run"] or hit.name
        context = "" if name in hit.context.split(SEPARATOR)[:1] else hit.context
        return hit.model_copy(update={"name": name if len(name) < _LONGEST_TEXT else "", "context": context})


def _scene(page: Json, document: Document, survey: Survey | None) -> _Scene:
    raw = Extraction.model_validate(page)
    own, others = raw.elements, []
    frame = next((frame for frame in survey.frames if frame.document is document), None) if survey else None
    if survey and frame:
        mapped = survey.page_map.elements
        others = [element for element in mapped if survey.frame_of(element) is not frame]
        if frame.parent:
            # The sections around a frame show as what its mapped elements have beyond their own.
            inner = {element.path: element.sections for element in own}
            known = (e for e in mapped if survey.frame_of(e) is frame and e.path in inner)
            around = next((e.sections[len(inner[e.path]) :] for e in known), ())
            placed = ({"bounds": frame.transform.box(e.bounds), "sections": (*e.sections, *around)} for e in own)
            own = [element.model_copy(update=place) for element, place in zip(own, placed, strict=True)]
    return _Scene(own, [*own, *others], raw)


class Gestures:
    def __init__(self, log: EventLog, masker: Masker, begin: Callable[[Event], Event]) -> None:
        """`begin` adds an event to the log, and makes it the cause of whatever follows."""
        self._log, self._masker, self._begin = log, masker, begin
        self._widgets = WidgetUses(log)
        self._copy: Event | None = None
        self._selection: Event | None = None

    def take(self, tab: Tab, document: Document, message: Json, survey: Survey | None) -> None:
        kind, last = message["record"], self._log.last
        scene = _scene(message["page"], document, survey) if "page" in message else None
        if scene and document.frame_id != tab.frame_id:
            framed = [element.model_copy(update={"frame": scene.raw.url}) for element in scene.own]
            scene = _Scene(framed, [*framed, *scene.elements[len(framed) :]], scene.raw)
        if kind == "widget":
            at = message["targets"][0]["own"] if scene else -1
            holder = self._log.sight(scene.own[at], scene.elements) if scene and at >= 0 else None
            self._widgets.take(document.unique_id, message, holder)
        elif kind == "gap":
            self._log.add(Event(Action.WAIT, None, tab.page, tab.url, gap=message["gap"], lost=True))
        elif kind in ("copy", "select"):
            self._note(tab, document, message, scene)
        elif kind == "formatted" and self._selection and self._selection.edit:
            self._selection.idle, self._selection.edit.formatted = False, True
        elif kind == "pasted" and last:
            self._paste(last, message)
        elif scene and kind != "drag":
            self._step(tab, document, message, scene)
        elif last and last.node and last.node[0] == document.unique_id:
            self._amend(last, message, scene)

    def _note(self, tab: Tab, document: Document, message: Json, scene: _Scene | None) -> None:
        """Text was copied or selected. That is a step only once something is done with it."""
        event = Event(Action.EXTRACT, None, tab.page, tab.url, idle=True)
        if scene:
            target = message["targets"][0]
            event.node = document.unique_id, target["node"]
            own = message["record"] == "copy" and target["own"] >= 0
            element = scene.own[target["own"]] if own else scene.pick(target)
            event.target = self._log.sight(element, scene.elements) if element else None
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

    def _step(self, tab: Tab, document: Document, message: Json, scene: _Scene) -> None:
        log, kind, last = self._log, message["record"], self._log.last
        top = tab.documents.get(tab.frame_id, document).unique_id
        if last and last.secret and last.value:
            self._masker.add(last.value)
        target, *aside = message["targets"]
        element, node = scene.pick(target), (document.unique_id, target["node"])
        if kind == "upload" and message["opened"] and last and last.action is Action.CLICK:
            return last.becomes_upload(message["names"])
        if message.get("blank") and element and (message["blank"] == "page" or not element.interactive):
            element = scene.own[target["own"]] if target["own"] >= 0 else element

        def sight(seen: MappedElement | None) -> Sighting | None:
            return log.sight(seen, scene.elements) if seen else None

        def event(action: Action, value: str | None, seen: Sighting | None) -> Event:
            return Event(action, value, tab.page, tab.url, seen, node=node, document=top)

        hovers, scroller = aside[: message["hovers"]], aside[message["hovers"] :]
        for pixels in message["scrolls"]:
            log.add(event(Action.SCROLL, str(pixels), sight(scene.pick(scroller[0])) if scroller else None))
        for hover in hovers:
            if (seen := sight(scene.pick(hover))) and seen.element != element:
                log.add(event(Action.HOVER, None, seen))
        log.see(top, scene.elements)
        action, value = _action(message, element)
        step = event(action, value, sight(element if kind != "key" or (element and element.interactive) else None))
        if kind == "press":
            _describe_press(step, message, element)
        elif kind == "key":
            step.idle = message.get("tentative", False)
        elif "before" in message:
            step.edit = Edit("text", message["before"])
        if element is None and kind != "key":
            step.gap, step.lost = "unknown_target", True
        step.box, step.afresh = message.get("box", False), message.get("taken", False)
        self._begin(step)

    def _amend(self, last: Event, message: Json, scene: _Scene | None) -> None:
        kind = message["record"]
        if kind == "text" and last.action is Action.TYPE:
            if edit := last.edit:
                edit.formats = frozenset(message["formats"])
                if last.value is None and not message["pasted"]:
                    edit.formats_at_first = edit.formats
                edit.formats_at_first |= frozenset(message["had"])
            last.value, last.secret = message["value"], last.secret or message["secret"]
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
                self._copy = self._log.add(Event(Action.WAIT, None, last.page, output=last.output, idle=True))
                self._copy.gap, self._copy.lost = "copied_unseen", True
        elif last.action is not Action.CLICK:
            return
        elif kind == "selecting":
            self._log.retract()
        elif kind == "tick":
            last.becomes_tick(message["checked"])
        elif kind == "held":
            last.hold_ms = message["ms"]
        elif kind == "stroke":
            last.action, last.value = Action.DRAW, " ".join(f"{dx:g},{dy:g}" for dx, dy in message["through"])
        elif kind == "twice":
            last.action = Action.DOUBLE_CLICK
        elif kind == "drag":
            onto = scene and _drop_place(scene, message["targets"][0])
            last.action, last.idle = Action.DRAG, False
            last.drop = self._log.sight(onto, scene.elements) if scene and onto else None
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


def tidied(events: Sequence[Event]) -> list[Event]:
    """Without the gestures that changed nothing, or that the next step takes in. Iris's own steps all stay."""
    kept: list[Event] = []
    for event in keeping_formats(list(_meant(list(folded(events))))):
        while kept and kept[-1].node and not kept[-1].had_effect and _takes_in(event, kept[-1]):
            earlier = kept.pop()
            if earlier.node == event.node and earlier.target and event.target:
                target = replace(event.target, since=min(earlier.target.since, event.target.since))
                event = replace(event, target=target, secret=event.secret or earlier.secret)
        last = kept[-1] if kept else None
        if last and last.box and event.box and last.node != event.node:  # A code, with one box for each digit.
            kept[-1] = replace(event, value=f"{last.value}{event.value}", target=last.target, secret=last.secret)
        elif last and event.action is Action.TYPE is last.action and _again(event, last):
            kept[-1] = replace(
                event, target=last.target, gap=event.gap or last.gap
            )  # Typing that set off a search or an autosave.
        else:
            kept.append(event)
    return kept


def _meant(events: Sequence[Event]) -> Iterator[Event]:
    for event in events:
        untyped = event.action is Action.TYPE and event.value is None
        if not untyped and not (event.idle and not event.had_effect):
            yield event


def _again(event: Event, earlier: Event) -> bool:
    return event.node is not None and event.node == earlier.node and not event.afresh


def _takes_in(event: Event, earlier: Event) -> bool:
    field = earlier.target.element if earlier.target else None
    if earlier.action is Action.KEY:
        # Every step with a target brings the focus there itself.
        return earlier.value in _TABBING and event.target is not None and not (field and field.expanded)
    if field is None or event.target is None or earlier.pasted_into or earlier.gap:
        return False
    if earlier.action is Action.CLICK and event.action is Action.TYPE and _is_surface(field, event.target.element):
        return earlier.document == event.document and event.target.since <= earlier.serial
    same = earlier.node == event.node if event.node else event.target.element.path == field.path
    if not same or earlier.document != event.document:
        return False
    if earlier.action in (Action.CLICK, Action.DOUBLE_CLICK) and field.role in _TEXT_FIELDS and not field.readonly:
        return event.action in (Action.TYPE, Action.DOUBLE_CLICK) or event.action is earlier.action
    if earlier.action is Action.FORM_INPUT and field.checked is None:
        return event.action is Action.FORM_INPUT
    one, other = earlier.offset, event.offset
    apart = one and other and math.hypot(one.x - other.x, one.y - other.y) > _SAME_SPOT_PX
    return earlier.action is Action.CLICK and event.action is Action.DOUBLE_CLICK and not apart


def _is_surface(clicked: MappedElement, field: MappedElement) -> bool:
    """An editor draws its text in one element, and hands the keys to an unnamed field that hides beside it."""
    beside = field.path.startswith(clicked.path.rpartition("/")[0] + "/") and field.frame == clicked.frame
    return clicked.role in ("clickable", "text") and field.tag == "textarea" and not field.name and beside
