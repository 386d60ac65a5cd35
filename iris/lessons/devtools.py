"""Turn a Chrome DevTools Recorder export (the JSON of @puppeteer/replay) into a lesson.

The Recorder notes raw input; a lesson keeps what the person meant. A password in the recording stays out of the lesson.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import SplitResult, quote, quote_plus, unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, Expectation, Modifier, Offset, Parameter
from iris.lessons.devtools_selectors import Described, describe
from iris.lessons.files import read_json
from iris.lessons.parameters import lift_passwords, literal
from iris.lessons.validation import check_lesson
from iris.model_errors import problems
from iris.text import quoted
from iris.url_tokens import without_visit_state

_MODIFIERS: tuple[Modifier, ...] = ("Control", "Alt", "Meta", "Shift")
_SILENT_KEYS = {"CapsLock", "AltGraph", "Dead", "Process", "Unidentified"}
# Keys whose whole effect is in the value of the `change` that follows.
_EDITING = re.compile(r"(\w+\+)*(Backspace|Delete|Home|End|ArrowLeft|ArrowRight)|(Control|Meta)\+(Shift\+)?[acvxyzZ]")
_CHARACTER = re.compile(r"(Shift\+|Alt\+|Control\+Alt\+)?(.|Space)")
_BUTTONS = {"primary": Action.CLICK, "secondary": Action.RIGHT_CLICK, "back": Action.BACK, "forward": Action.FORWARD}
_TOGGLES = {"checkbox", "radio", "switch"}
# The roles under which a drop-down may come. For one, the Recorder notes the option's value.
_CHOSEN = {"", "combobox", "listbox", "popupbutton"}
_FAKE_PATH = "C:\\fakepath\\"
_GENERATED = re.compile(r"\d+|[0-9a-f-]{16,}", re.IGNORECASE)
# Narrower than this, a site is likely to show another layout than in Iris's default window.
_DESKTOP_WIDTH = 992
_SHORTEST_TO_FOLLOW = 3


class _Event(BaseModel):
    model_config = ConfigDict(defer_build=True)

    url: str = ""


class _Step(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    type: str
    target: str = "main"
    frame: list[int] = []
    selectors: list[str | list[str]] = []
    timeout: int | None = Field(None, gt=0)
    asserted_events: list[_Event] = Field([], alias="assertedEvents")
    url: str = ""
    value: str = ""
    key: str = ""
    button: str = "primary"
    width: int = 0
    height: int = 0
    y: float = 0
    offset_x: float | None = Field(None, alias="offsetX")
    offset_y: float | None = Field(None, alias="offsetY")
    duration: float = 0
    count: int = 1
    operator: Literal[">=", "==", "<="] = ">="
    visible: bool = True
    properties: dict[str, Any] = {}
    attributes: dict[str, Any] = {}


def import_recording(source: str | os.PathLike[str] | Mapping[str, Any], name: str | None = None) -> BrowserLesson:
    """The lesson is not saved. Checks that Iris cannot express are listed in its `metadata["not_imported"]`."""
    data = source if isinstance(source, Mapping) else read_json(source)
    where = "The recording" if isinstance(source, Mapping) else str(source)
    if not isinstance(data, Mapping) or not isinstance(data.get("steps"), list):
        raise _refused(where, "it has no list of `steps`. In the Recorder panel, choose Export, then JSON")
    title = str(data.get("title") or ("" if isinstance(source, Mapping) else Path(source).stem))
    importer = _Importer(BrowserLesson(name=name or _slug(title) or "recording", description=title))
    timeout = data.get("timeout")
    importer.timeout_ms = round(timeout) if isinstance(timeout, int | float) and 1 <= timeout < 1e9 else None
    for number, raw in enumerate(data["steps"], 1):
        try:
            importer.take(_Step.model_validate(raw), number)
        except ValidationError as error:
            first = problems(error)[0]
            field = f"`{first.path[0]}`" if first.path else "it"
            hint = ". Is this an Iris lesson already?" if isinstance(raw, dict) and "action_type" in raw else ""
            problem = "is missing" if first.kind == "missing" else "is not as the Recorder writes it"
            raise _refused(where, f"step {number}: {field} {problem}{hint}") from None
        except _Unsupported as error:
            raise _refused(where, f"step {number}: {error}. Change or remove it in the Recorder") from None
    lesson = importer.finish()
    if not lesson.steps and not lesson.start_url:
        raise _refused(where, "it has nothing to replay")
    check_lesson(lesson)
    return lesson


class _Unsupported(Exception):
    pass


class _Importer:
    def __init__(self, lesson: BrowserLesson) -> None:
        self.lesson = lesson
        self.done: list[tuple[BrowserLessonStep, Described | None]] = []
        self.held: set[str] = set()
        self.clicks_since: dict[str, list[BrowserLessonStep]] = {}
        """For each modifier that has not been released, the clicks since it went down."""
        self.timeout_ms: int | None = None
        self.tabbed = False
        """The focus has been moved by a key, to an element that the recording does not name."""
        self.focus: Described | None = None
        self.edited: Described | None = None
        self.scrolled: dict[str, float] = {}
        self.tabs: list[set[str]] = [{"main"}]  # the addresses that each tab has had
        self.tab: set[str] | None = self.tabs[0]

    def take(self, raw: _Step, number: int) -> None:
        if raw.type != "keyUp":
            self._switch_tab(raw.target)
        if raw.type in ("click", "doubleClick", "hover"):
            self._point(raw)
        elif raw.type == "change":
            self._change(raw)
        elif raw.type in ("keyDown", "keyUp"):
            self._key(raw)
        elif raw.type == "navigate":
            self._navigate(raw)
        elif raw.type == "scroll":
            self._scroll(raw)
        elif raw.type == "setViewport":
            if self.done or self.lesson.start_url or raw.width < _DESKTOP_WIDTH:
                self._add(Action.RESIZE, raw, action_value=f"{raw.width}x{raw.height}")
        elif raw.type == "close":
            self._add(Action.TAB, raw, action_value="close")
            self.tabs, self.tab = [tab for tab in self.tabs if tab is not self.tab], None
        elif raw.type == "waitForElement":
            self._wait(raw, number)
        elif raw.type in ("waitForExpression", "emulateNetworkConditions"):
            self._leave_out(number, raw.type)
        else:
            raise _Unsupported(f"Iris has no action for {quoted(raw.type)}")
        for event in raw.asserted_events:
            self._arrive(raw, event.url)

    def finish(self) -> BrowserLesson:
        """Turn typed values into parameters, now that each field's last value is known."""
        lesson = self.lesson
        known: dict[str, str] = {}
        secrets: dict[str, str] = {}
        passwords = {
            step.action_value for step, at in self.done if step.action_type is Action.TYPE and at and at.secret
        }
        for order, (step, element) in enumerate(self.done):
            step.order, value = order, step.action_value
            _follow(step, known, secrets)
            if element and value and step.action_type in (Action.TYPE, Action.UPLOAD):
                secret = value in passwords
                name = secrets.get(value) or self._parameter(element.label, value, secret)
                (secrets if secret else known)[value] = name
                step.action_value = f"{{{{{name}}}}}"
            lesson.steps.append(step)
        return lift_passwords(lesson)

    def _parameter(self, label: str, value: str, secret: bool) -> str:
        parameter = Parameter(secret=True) if secret else Parameter(default=value)
        base = name = _slug(label) or ("password" if secret else "value")
        number = 1
        while name in self.lesson.parameters and (secret or self.lesson.parameters[name] != parameter):
            number += 1
            name = f"{base}_{number}"
        self.lesson.parameters[name] = parameter
        return name

    def _add(self, action: Action, raw: _Step, element: Described | None = None, **fields: Any) -> None:
        if element:
            is_value = action in (Action.TYPE, Action.UPLOAD) or element.same_element(self.edited)
            name = element.name or ("" if is_value else element.text)
            if not (element.role or name or element.css):
                raise _Unsupported("it has no ARIA, text or CSS selector")
            target = {"role": element.role, "name": name, "context": element.context, "selector": element.css}
            fields["element_frame"] = _frame_of(raw)
            fields.update({f"element_{key}": literal(text) for key, text in target.items() if text})
        self.done.append(
            (BrowserLessonStep(action_type=action, timeout_ms=raw.timeout or self.timeout_ms, **fields), element)
        )

    def _last(self, action: Action, element: Described | None = None) -> BrowserLessonStep | None:
        """The latest step, if it is this action on this element and led nowhere."""
        if not self.done:
            return None
        step, at = self.done[-1]
        same = element is None or element.same_element(at)
        return step if step.action_type is action and same and not step.expect else None

    def _switch_tab(self, target: str) -> None:
        if self.tab is not None and target in self.tab:
            return
        position = next((place for place, tab in enumerate(self.tabs, 1) if target in tab), None)
        if position is None:
            self.tabs.append({target})
        self.tab = self.tabs[position - 1 if position else -1]
        step = BrowserLessonStep(action_type=Action.TAB, action_value=str(position or "latest"))
        # The target may as well be a frame of another site.
        step.element_frame, step.timeout_ms = None if target == "main" else _document(target), self.timeout_ms
        self.done.append((step, None))

    def _point(self, raw: _Step) -> None:
        element = describe(raw.selectors)
        action = {"doubleClick": Action.DOUBLE_CLICK, "hover": Action.HOVER}.get(raw.type) or _BUTTONS.get(raw.button)
        if action is None:
            raise _Unsupported("Iris cannot click with the middle button")
        self.held = set()
        for _ in range(2):
            if action is Action.DOUBLE_CLICK and self._last(Action.CLICK, element):
                self.done.pop()
        if action in (Action.BACK, Action.FORWARD, Action.HOVER):
            return self._add(action, raw, element if action is Action.HOVER else None)
        offset = None if raw.offset_x is None or raw.offset_y is None else Offset(x=raw.offset_x, y=raw.offset_y)
        key = self._last(Action.KEY)
        if offset and min(offset.x, offset.y) < 0 and key and key.action_value in ("Enter", "Space"):
            return None  # The click that the key made, which has no position.
        self._add(action, raw, element, offset=offset, hold_ms=min(round(max(raw.duration, 0)), 60_000) or None)
        for clicks in self.clicks_since.values():
            clicks.append(self.done[-1][0])
        self.focus, self.tabbed = element, False
        return None

    def _change(self, raw: _Step) -> None:
        element = describe(raw.selectors)
        self.held.clear()
        # The click before it, on the box or on its label, has turned it.
        if element.role in _TOGGLES or (raw.value == "on" and not element.role and self._last(Action.CLICK)):
            if not self._last(Action.CLICK, element) and element.role:
                self._add(Action.FORM_INPUT, raw, element, action_value=str(raw.value not in ("false", "")).lower())
            return
        # Getting into the field, and the earlier states of its text, are all part of typing into it.
        while any(self._last(action, element) for action in (Action.CLICK, Action.DOUBLE_CLICK, Action.TYPE)) or (
            (key := self._last(Action.KEY)) and self._edits(key.action_value or "", element, raw.value)
        ):
            self.done.pop()
        if raw.value.startswith(_FAKE_PATH):
            self._add(Action.UPLOAD, raw, element, action_value=raw.value.removeprefix(_FAKE_PATH))
        else:
            self._add(Action.TYPE, raw, element, action_value=raw.value, by_value=element.role in _CHOSEN or None)
        self.focus = self.edited = element
        self.tabbed = False

    def _edits(self, chord: str, field: Described, value: str) -> bool:
        """Whether a key before a change went into the field, and was not the page's shortcut for opening it."""
        if not _CHARACTER.fullmatch(chord):
            return bool(_EDITING.fullmatch(chord))
        character = " " if chord.endswith("Space") else chord[-1]
        in_field = field.secret or self.tabbed or field.same_element(self.focus)
        return in_field or self._typed(character, value)

    def _typed(self, character: str, value: str) -> bool:
        """A field that took the focus by itself: of a run of characters, only the first can have opened it."""
        before = self.done[-2][0] if len(self.done) > 1 else None
        follows = before and before.action_type is Action.KEY and _CHARACTER.fullmatch(before.action_value or "")
        return bool(follows) or value.lower().startswith(character.lower())

    def _key(self, raw: _Step) -> None:
        key = {" ": "Space", "\r": "Enter", "\n": "Enter"}.get(raw.key, raw.key)
        if not key:
            raise _Unsupported("`key` is missing")
        if (modifier := key.removesuffix("Left").removesuffix("Right")) in _MODIFIERS:
            # Switching windows leaves a key down for good. Only a release shows that it was held for the clicks since.
            clicks = self.clicks_since.pop(modifier, [])
            for click in clicks if raw.type == "keyUp" else ():
                click.modifiers = [each for each in _MODIFIERS if each == modifier or each in (click.modifiers or ())]
            if raw.type == "keyDown":
                self.clicks_since[modifier] = []
            (self.held.add if raw.type == "keyDown" else self.held.discard)(modifier)
        elif raw.type == "keyDown" and key not in _SILENT_KEYS:
            chord = "+".join([*(modifier for modifier in _MODIFIERS if modifier in self.held), key])
            if _CHARACTER.fullmatch(chord) and self.focus and self.focus.secret:
                return
            self._add(Action.KEY, raw, action_value=chord)
            self.tabbed |= key == "Tab"

    def _navigate(self, raw: _Step) -> None:
        url = _split(raw.url)
        if not raw.url:
            raise _Unsupported("`url` is missing")
        if url.scheme in ("chrome", "about", "edge"):
            return
        self.scrolled.clear()
        if not self.lesson.start_url and all(step.action_type is Action.RESIZE for step, _ in self.done):
            self.lesson.start_url, self.lesson.domain = literal(without_visit_state(raw.url)), url.hostname
            return
        start = _split(self.lesson.start_url or "")
        # On the lesson's own site the address is kept relative, so that it follows `base_url`.
        own = url[:2] == start[:2] and url.path.startswith("/") and not url.path.startswith("//")
        self._add(
            Action.NAVIGATE, raw, action_value=literal(url._replace(scheme="", netloc="").geturl() if own else raw.url)
        )

    def _scroll(self, raw: _Step) -> None:
        element = describe(raw.selectors) if raw.selectors else None
        place = f"{raw.target} {raw.frame} {element}"
        # The Recorder notes where scrolling ended; a lesson says how far to go.
        distance, self.scrolled[place] = round(raw.y - self.scrolled.get(place, 0)), raw.y
        if distance and (element or not raw.frame):
            self._add(Action.SCROLL, raw, element, action_value=str(distance))

    def _wait(self, raw: _Step, number: int) -> None:
        element = describe(raw.selectors)
        gone = raw.count == 0 and raw.operator != ">="
        plain = not raw.attributes and (gone or (raw.count == 1 and raw.operator != "<="))
        checks = [_assertion(key, value) for key, value in raw.properties.items()]
        if not plain or None in checks or (checks and (gone or not raw.visible)):
            self._leave_out(number, "waitForElement on a count, an attribute or a property")
        elif gone == raw.visible:
            self._add(Action.ASSERT, raw, element, condition="absent")
        elif not checks:
            self._add(Action.WAIT, raw, element)
        else:
            for check in filter(None, checks):
                self._add(Action.ASSERT, raw, element, **check)

    def _arrive(self, raw: _Step, url: str) -> None:
        self.scrolled.clear()
        self.focus = None
        if self.tab is not None and "main" not in self.tab:
            self.tab.add(url)
        parts = _split(url)
        if self.done and raw.type != "navigate" and not raw.frame and parts.scheme in ("http", "https"):
            path = "/".join("*" if _GENERATED.fullmatch(part) else part for part in parts.path.split("/"))
            self.done[-1][0].expect = Expectation(url=literal(path or "/"))

    def _leave_out(self, number: int, what: str) -> None:
        self.lesson.metadata.setdefault("not_imported", []).append(f"step {number}: {what}")


def _document(url: str) -> str:
    """Without the query and the login, where tokens are."""
    parts = _split(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def _frame_of(raw: _Step) -> str | None:
    if raw.target != "main":  # Its indexes count from that tab or frame.
        return None if raw.frame else _document(raw.target)
    return "/".join(map(str, raw.frame)) or "top"


def _assertion(key: str, value: Any) -> dict[str, str] | None:
    if key in ("innerText", "textContent", "value") and isinstance(value, str):
        return {"condition": "equals", "action_value": literal(value)}
    states = {"checked": ("unchecked", "checked"), "disabled": ("enabled", "disabled")}
    return {"condition": states[key][value]} if key in states and isinstance(value, bool) else None


def _follow(step: BrowserLessonStep, known: Mapping[str, str], secrets: Mapping[str, str]) -> None:
    """Where an earlier typed value comes up again, use its parameter."""
    names = {value: f"{{{{{name}}}}}" for value, name in known.items() if len(value) >= _SHORTEST_TO_FOLLOW}
    hidden = {value: f"{{{{{name}}}}}" for value, name in secrets.items()}
    if step.element_name and step.element_selector and any(value.startswith(step.element_name) for value in secrets):
        step.element_name = None  # a text selector that quotes the field's content
    for field in ("element_name", "element_context"):
        if placeholder := names.get(getattr(step, field)):
            setattr(step, field, placeholder)
            step.element_selector = None  # it leads to the recorded row, whatever the parameter says
    if step.action_type is Action.ASSERT and step.action_value:
        step.action_value = {**names, **hidden}.get(step.action_value, step.action_value)
    if step.action_type is Action.NAVIGATE and step.action_value:
        for value, placeholder in hidden.items():
            spellings = "|".join(map(re.escape, {value, quote(value, safe=""), quote_plus(value)}))
            step.action_value = re.sub(f"(?<==)(?:{spellings})(?![^&#])", placeholder, step.action_value)
    if step.expect and step.expect.url:
        parts = step.expect.url.split("/")
        step.expect.url = "/".join("*" if unquote(part) in hidden else names.get(unquote(part), part) for part in parts)


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        raise _Unsupported("its URL is not valid") from None


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.lower())[:40].strip("_")


def _refused(where: str, problem: str) -> UsageError:
    end = "" if problem.endswith("?") else "."
    return UsageError(f"{where} cannot be imported: {problem}{end}", reason="bad_recording")
