"""What each action is: its parsed form, its traits, its handler and its help, in one table.

Whatever needs to know something about an action reads `ACTIONS`, and nothing else takes an `action_value` apart.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, Condition

MAX_WAIT_S = 3_600
_NEW_TAB = "new:"


@dataclass(frozen=True)
class Command:
    """What a step does, without the element that it does it to."""

    def as_value(self) -> str | None:
        """The `action_value` that says the same, for a command that is resolved before it runs."""
        return None


@dataclass(frozen=True)
class Click(Command):
    button: Literal["left", "right"] = "left"
    times: int = 1


@dataclass(frozen=True)
class Scroll(Command):
    pixels: float | None


@dataclass(frozen=True)
class Drag(Command):
    goal: BrowserLessonStep | None
    offset: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Draw(Command):
    through: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class SelectText(Command):
    text: str


@dataclass(frozen=True)
class Enter(Command):
    text: str


@dataclass(frozen=True)
class Key(Command):
    chord: str


@dataclass(frozen=True)
class Navigate(Command):
    url: str

    def as_value(self) -> str:
        return self.url


@dataclass(frozen=True)
class OpenTab(Navigate):
    def as_value(self) -> str:
        return _NEW_TAB + self.url if self.url else "new"


@dataclass(frozen=True)
class CloseTab(Command):
    pass


@dataclass(frozen=True)
class SwitchTab(Command):
    which: str


@dataclass(frozen=True)
class Traverse(Command):
    by: int


@dataclass(frozen=True)
class Resize(Command):
    width: int
    height: int


@dataclass(frozen=True)
class Upload(Command):
    paths: tuple[str, ...]

    def as_value(self) -> str:
        return "\n".join(self.paths)


@dataclass(frozen=True)
class Save(Command):
    path: str
    download: bool

    def as_value(self) -> str | None:
        return self.path or None


@dataclass(frozen=True)
class Wait(Command):
    seconds: float


@dataclass(frozen=True)
class HandOver(Command):
    task: str


@dataclass(frozen=True)
class Extract(Command):
    what: str


@dataclass(frozen=True)
class Assert(Command):
    condition: Condition
    wanted: str
    subject: str | None = None


@dataclass(frozen=True)
class If(Command):
    pass


@dataclass(frozen=True)
class Repeat(Command):
    max_times: int


@dataclass(frozen=True)
class ForEach(Command):
    items: Any
    name: str


@dataclass(frozen=True)
class Call(Command):
    lesson: str
    params: dict[str, Any]


@dataclass(frozen=True)
class AnswerDialog(Command):
    accept: bool
    text: str
    message: str


def _number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not (math.isfinite(number := float(text)) and low <= number <= high):
        raise ValueError
    return number


def _like(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text, re.DOTALL):
        raise ValueError
    return text


def _filled(text: str) -> str:
    return _like(r"\s*\S.*", text)


def _enter(value: str, _: BrowserLessonStep) -> Enter:
    return Enter(value)


def _drag(value: str, step: BrowserLessonStep) -> Drag:
    if step.to:
        return Drag(BrowserLessonStep(action_type=Action.HOVER, **step.to.model_dump()))
    across, down = map(_number, value.split(","))
    return Drag(None, (across, down))


def _draw(value: str, _: BrowserLessonStep) -> Draw:
    pairs = (pair.split(",") for pair in _filled(value).split())
    return Draw(tuple((_number(across), _number(down)) for across, down in pairs))


def _tab(value: str, _: BrowserLessonStep) -> Command:
    if value == "new" or value.startswith(_NEW_TAB):
        return OpenTab(value[len(_NEW_TAB) :])
    return CloseTab() if value == "close" else SwitchTab(_like(r"(?!0+$)\s*\S.*", value))


def _dialog(value: str, step: BrowserLessonStep) -> AnswerDialog:
    word, _, text = _like(r"accept|dismiss|accept:.*", value).partition(":")
    return AnswerDialog(word == "accept", text, step.element_name or "")


@dataclass(frozen=True)
class ActionSpec:
    handler: str
    """A function of `iris.actions`, which is imported only when a step runs."""
    parse: Callable[[str, BrowserLessonStep], Command]
    """From the `action_value`, or "", and the step. Raises ValueError if the value is not what `help` says."""
    help: str = ""
    """What `action_value` must be."""
    needs: tuple[Literal["element", "element or point", "value", "element or value"], ...] = ()
    own_fields: tuple[str, ...] = ()
    """Fields that only some actions may have."""
    praxic: bool = True
    presses: bool = False
    """It is how a person submits, so a write that follows it is its doing."""
    enters_data: bool = False
    leaves_page: bool = False
    patient: bool = False
    """It waits for its element, or wants it gone, so the element's absence says nothing about the page."""
    reads: bool = False
    """It takes the page as it finds it, so an old view would give a wrong answer."""
    has_steps: bool = False
    """It only decides which other steps run."""
    saves_file: bool = False

    @property
    def operates(self) -> bool:
        """Whether it works its element, as opposed to pointing at it or reading it."""
        return self.presses or self.enters_data

    @property
    def fills(self) -> bool:
        """Whether its value is free text for a field."""
        return self.parse is _enter

    @property
    def types(self) -> bool:
        return self.enters_data and not self.presses


def _flow(handler: str, parse: Callable[[str, BrowserLessonStep], Command], *fields: str) -> ActionSpec:
    traits = {"praxic": False, "patient": True, "reads": "when" in fields, "has_steps": True}
    return ActionSpec(handler, parse, "", (), fields, **traits)


_POINTED: tuple[Literal["element or point"]] = ("element or point",)
# fmt: off
ACTIONS: dict[Action, ActionSpec] = {
    Action.CLICK: ActionSpec("form_controls.click_or_choose", lambda *_: Click(), needs=_POINTED, presses=True),
    Action.DOUBLE_CLICK: ActionSpec("pointer.click", lambda *_: Click(times=2), needs=_POINTED, presses=True),
    Action.RIGHT_CLICK: ActionSpec("pointer.click", lambda *_: Click("right"), needs=_POINTED, presses=True),
    Action.HOVER: ActionSpec("pointer.hover", lambda *_: Command(), needs=_POINTED),
    Action.SCROLL: ActionSpec(
        "pointer.scroll", lambda value, _: Scroll(_number(value) if value else None),
        'a number of pixels, such as "600" or "-200"', ("element or value",),
    ),
    Action.DRAG: ActionSpec(
        "dragging.drag", _drag, 'an offset in pixels, such as "120,0"', _POINTED, ("to",), presses=True
    ),
    Action.TYPE: ActionSpec(
        "form_controls.type_or_choose", _enter,
        'the text to type ("" clears the field)', ("element", "value"), enters_data=True,
    ),
    Action.FORM_INPUT: ActionSpec(
        "form_controls.form_input", _enter,
        'an option\'s label, "true" or "false", an ISO date or a number', ("element", "value"),
        presses=True, enters_data=True,
    ),
    Action.KEY: ActionSpec(
        "keyboard.key", lambda value, _: Key(_like(".+", value)),
        'a key such as "Enter" or "Control+a"', ("value",), presses=True,
    ),
    Action.UPLOAD: ActionSpec(
        "files.upload", lambda value, _: Upload(tuple(filter(str.strip, _filled(value).splitlines()))),
        "file paths, one a line", ("element", "value"), presses=True, enters_data=True,
    ),
    Action.DOWNLOAD: ActionSpec(
        "pdfs.download", lambda value, _: Save(value, download=True), "a file name", ("element",),
        presses=True, saves_file=True,
    ),
    Action.DIALOG: ActionSpec(
        "dialogs.answer", _dialog, '"accept", "dismiss" or "accept:TEXT"', ("value",), presses=True
    ),
    Action.NAVIGATE: ActionSpec(
        "navigation.navigate", lambda value, _: Navigate(_filled(value)), "a URL", ("value",), leaves_page=True
    ),
    Action.BACK: ActionSpec("navigation.traverse", lambda *_: Traverse(-1), leaves_page=True),
    Action.FORWARD: ActionSpec("navigation.traverse", lambda *_: Traverse(1), leaves_page=True),
    Action.RELOAD: ActionSpec("navigation.reload", lambda *_: Command()),
    Action.TAB: ActionSpec(
        "navigation.tab", _tab, '"new", "new:URL", "close", "latest", a position from 1, or part of a title or URL',
        ("value",), leaves_page=True,
    ),
    Action.RESIZE: ActionSpec(
        "navigation.resize",
        lambda value, _: Resize(*map(int, _like(r"[1-9][0-9]{0,4}x[1-9][0-9]{0,4}", value).split("x"))),
        'a size such as "1280x800"', ("value",),
    ),
    Action.SCREENSHOT: ActionSpec(
        "files.screenshot", lambda value, _: Save(value, download=False), "a file name", praxic=False, saves_file=True
    ),
    Action.PDF: ActionSpec(
        "pdfs.print_page", lambda value, _: Save(value, download=True), "a file name", praxic=False, saves_file=True
    ),
    Action.HAND_OVER: ActionSpec(
        "handover.hand_over", lambda value, _: HandOver(_filled(value)),
        'what the person is to do, such as "Solve the captcha"', ("value",), praxic=False, patient=True,
    ),
    Action.WAIT: ActionSpec(
        "observing.wait", lambda value, _: Wait(_number(value or "0", 0, MAX_WAIT_S)),
        f'seconds from 0 to {MAX_WAIT_S}, such as "1.5"', ("element or value",), praxic=False, patient=True,
    ),
    Action.EXTRACT: ActionSpec(
        "extracting.extract", lambda value, _: Extract(_like(r"text|value|table|url|title|@\S+", value or "text")),
        '"text", "value", "table", "url", "title" or "@attribute"', own_fields=("fields", "next"),
        praxic=False, reads=True,
    ),
    Action.ASSERT: ActionSpec(
        "observing.check", lambda value, step: Assert(step.asserted_condition, value, step.subject),
        "the text to look for", own_fields=("condition", "subject"), praxic=False, patient=True, reads=True,
    ),
    # The runner goes into these. Their handlers only ask the page what it must.
    Action.IF: _flow("flow.judge_when", lambda *_: If(), "when", "steps", "else_steps"),
    Action.REPEAT: _flow("flow.judge_when", lambda _, s: Repeat(s.max_times or 1_000), "when", "steps", "max_times"),
    Action.FOR_EACH: _flow("flow.go_in", lambda _, s: ForEach(s.items, s.as_ or "item"), "items", "as_", "steps"),
    Action.CALL: _flow("flow.go_in", lambda _, s: Call(s.lesson or "", s.params or {}), "lesson", "params"),
    Action.APPEND: ActionSpec(
        "text_edits.append", _enter, "the text to add", ("element", "value"), ("place",), enters_data=True
    ),
    Action.SELECT_TEXT: ActionSpec(
        "keyboard.select_text", lambda value, _: SelectText(value), "the text to select", ("element",)
    ),
    Action.COPY: ActionSpec("clipboard.copy", lambda *_: Command(), needs=("element",), presses=True),
    Action.DRAW: ActionSpec(
        "pointer.draw", _draw, 'offsets from the start, such as "40,0 40,25"', ("element", "value"), presses=True
    ),
}
# fmt: on


def spec_of(step: BrowserLessonStep) -> ActionSpec:
    return ACTIONS[step.action_type]


def answers_dialog(step: BrowserLessonStep) -> bool:
    return step.action_type is Action.DIALOG


def is_plain_click(step: BrowserLessonStep) -> bool:
    return step.action_type is Action.CLICK and not (step.action_value or step.point)


def uploads(step: BrowserLessonStep) -> bool:
    return step.action_type is Action.UPLOAD


def click_step(**target: Any) -> BrowserLessonStep:
    return BrowserLessonStep(action_type=Action.CLICK, **target)


def scroll_step() -> BrowserLessonStep:
    return BrowserLessonStep(action_type=Action.SCROLL)


def navigation_to(url: str) -> BrowserLessonStep:
    return BrowserLessonStep(action_type=Action.NAVIGATE, action_value=url)


def opened_by(action: Action, value: str | None) -> Navigate | None:
    """The address that a step opens, which may still have placeholders in it."""
    if not value or action not in (Action.NAVIGATE, Action.TAB):
        return None
    if action is Action.NAVIGATE:
        return Navigate(value)
    return OpenTab(value[len(_NEW_TAB) :]) if value.startswith(_NEW_TAB) else None


def with_address(action: Action, value: str | None, change: Callable[[str], str]) -> str | None:
    """The value with its address changed. None if the step opens no address."""
    opened = opened_by(action, value)
    return type(opened)(change(opened.url)).as_value() if opened else None
