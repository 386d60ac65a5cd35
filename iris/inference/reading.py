"""Read a capture's entries, in order, as events."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from iris.capture import entries as entry
from iris.capture.entries import Capture
from iris.inference.events import Event, Timeline
from iris.inference.gestures import Gestures
from iris.inference.views import Views, view_of
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import Offset
from iris.lessons.steps import answers_dialog
from iris.page.traffic import Aftermath

_SCRIPT_MS = 3_000
_POINTED = (Action.CLICK, Action.DOUBLE_CLICK, Action.RIGHT_CLICK)
_WAY_BACK = re.compile(
    r"\b(back|return|cancel|close|previous|left|history|zurück|retour|volver|voltar)\b|[←‹«]|返回|戻る", re.IGNORECASE
)


@dataclass
class Reading:
    events: list[Event] = field(default_factory=list)
    start_url: str = ""
    first_tab: int = 0
    unprompted: Aftermath = field(default_factory=Aftermath)
    """What the start page did before the first event."""
    openers: dict[int, int | None] = field(default_factory=dict)
    closed: set[int] = field(default_factory=set)


class _Reader:
    def __init__(self) -> None:
        self._log, self._views = Timeline(), Views()
        self._gestures = Gestures(self._log, self._views)
        self._navigation: Event | None = None
        self.reading = Reading(self._log.events)

    def take(self, found: entry.Entry) -> None:
        log, reading, acting = self._log, self.reading, self._log.acting
        if isinstance(found, entry.Start | entry.OwnStep) and not reading.first_tab:
            reading.start_url, reading.first_tab = found.url, found.tab
        match found:
            case entry.Start(effects=effects) if effects and not log.events:
                reading.unprompted = effects
            case entry.Gesture():
                self._gestures.take(found)
            case entry.OwnStep():
                self._own_step(found)
            case entry.Navigation() if found.in_history and _pressed_way_back(acting, found):
                log.credit(found.effects)
            case entry.Navigation():
                value = found.to if found.action is Action.NAVIGATE else None
                event = Event(found.action, value, found.tab, found.url, at_ms=found.at_ms, aftermath=found.effects)
                self._navigation = log.add(event)
            case entry.PageNavigated() if log.last and log.last is self._navigation:
                log.retract()
            case entry.TabRequested() if acting and acting.modifiers:
                acting.opens_tab = found.to
            case entry.TabOpened():
                reading.openers[found.tab] = found.opener
            case entry.TabClosed():
                reading.closed.add(found.tab)
            case entry.DialogAnswered() if acting:
                acting.idle, acting.at_ms = False, found.at_ms  # The page waited till now.
                log.add(Event(Action.DIALOG, found.answer, found.tab, found.url, prompt=found.message))
            case entry.FileDialog():
                self._gestures.file_dialog()
            case entry.FilePaths():
                self._gestures.file_paths(found)

    def _own_step(self, done: entry.OwnStep) -> None:
        log, step = self._log, done.step
        event = Event(step.action_type, done.value, done.tab, done.url, point=step.point, given=step)
        event.parameter, event.secret, event.at_ms, event.aftermath = (
            done.parameter,
            done.secret,
            done.at_ms,
            done.effects,
        )
        event.prompt, event.output = (done.output or "", None) if answers_dialog(step) else ("", done.output)
        if done.snapshot and (element := done.target):
            event.view = view = view_of(done.snapshot)
            self._views.add(log.serial, view)
            event.target = self._views.target(element, view, log.serial)
            event.drop = self._views.target(done.drop, view, log.serial) if done.drop else None
            if step.point and element.tag == "canvas" and step.action_type in _POINTED:
                box, (x, y) = element.bounds, step.point
                event.point, event.offset = None, Offset(x=x - box.x, y=y - box.y, size=(box.width, box.height))
                event.given = step.model_copy(update={"element_ref": element.ref_id, "point": None})
        if done.was_checked is not None:
            event.becomes_tick(not done.was_checked)
        log.add(event)
        # A step that failed is written down only when it is said to have landed, which may be after others.
        if done.effects and (later := [e for e in log.events if e.given and e.aftermath and e.at_ms > event.at_ms]):
            event.serial = later[0].serial
            log.events.insert(log.events.index(later[0]), log.events.pop())


def _pressed_way_back(last: Event | None, move: entry.Navigation) -> bool:
    """Chromium does not say who asked for a move to another document in history, so the last click is judged."""
    if not (last and last.element and last.aftermath) or last.aftermath.navigation or last.tab != move.tab:
        return False
    words = f"{last.element.name} {last.element.attributes.get('href', '')}"
    return last.clicks and move.at_ms - last.at_ms < _SCRIPT_MS and bool(_WAY_BACK.search(words))


def read(capture: Capture) -> Reading:
    reader = _Reader()
    for _, found in capture.kept():
        reader.take(found)
    return reader.reading
