"""Whether each step has what its action needs, found out before anything runs.

No message repeats an `action_value`: once filled, any of them may hold a secret.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from iris.errors import UsageError
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson, BrowserLessonStep
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.parameters import NAME, names_in
from iris.lessons.url_patterns import pattern_problem
from iris.text import quoted

MAX_WAIT_S = 3_600

_NAME_AN_ELEMENT = "give `element_name` (with `element_role` if you know it) or `element_selector`"
_POINTING = {Action.CLICK, Action.DOUBLE_CLICK, Action.RIGHT_CLICK, Action.HOVER, Action.DRAG}
_NEED_TARGET = {*_POINTING, Action.TYPE, Action.FORM_INPUT, Action.UPLOAD, Action.DOWNLOAD}
_NEED_VALUE = {
    Action.TYPE,
    Action.FORM_INPUT,
    Action.NAVIGATE,
    Action.KEY,
    Action.UPLOAD,
    Action.DIALOG,
    Action.TAB,
    Action.RESIZE,
}
_NEED_EITHER = {Action.WAIT, Action.SCROLL}
_ABOUT_AN_ELEMENT = {"equals", "visible", "checked", "unchecked", "enabled", "disabled"}
_COMPARING = {"contains", "equals", "url", "title"}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _is_offset(text: str) -> bool:
    return text.count(",") == 1 and all(math.isfinite(_number(part)) for part in text.split(","))


def _like(pattern: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(pattern, text, re.DOTALL)


# What `action_value` must be, in words and as a test.
_VALUES: dict[Action, tuple[str, Callable[[str], object]]] = {
    Action.TYPE: ('the text to type ("" clears the field)', lambda _: True),
    Action.FORM_INPUT: ('an option\'s label, "true" or "false", an ISO date or a number', lambda _: True),
    Action.NAVIGATE: ("a URL", str.strip),
    Action.KEY: ('a key such as "Enter" or "Control+a"', bool),
    Action.SCROLL: ('a number of pixels, such as "600" or "-200"', lambda text: math.isfinite(_number(text))),
    Action.WAIT: (f'seconds from 0 to {MAX_WAIT_S}, such as "1.5"', lambda text: 0 <= _number(text) <= MAX_WAIT_S),
    Action.DRAG: ('an offset in pixels, such as "120,0"', _is_offset),
    Action.UPLOAD: ("file paths, one a line", str.strip),
    Action.DIALOG: ('"accept", "dismiss" or "accept:TEXT"', _like(r"accept|dismiss|accept:.*")),
    Action.TAB: (
        '"new", "new:URL", "close", "latest", a position from 1, or part of a title or URL',
        _like(r"(?!0+$)\s*\S.*"),
    ),
    Action.RESIZE: ('a size such as "1280x800"', _like(r"[1-9][0-9]{0,4}x[1-9][0-9]{0,4}")),
    Action.EXTRACT: (
        '"text", "value", "table", "url", "title" or "@attribute"',
        _like(r"text|value|table|url|title|@\S+"),
    ),
}


def check_lesson(lesson: BrowserLesson) -> None:
    """Raise UsageError for the first thing that would keep the lesson from running."""
    check_version(lesson.format_version, f"Lesson {quoted(lesson.name)}")
    if problem := lesson_problem(lesson):
        raise UsageError(f"Lesson {quoted(lesson.name)}: {problem}.", reason="bad_lesson")


def check_step(step: BrowserLessonStep, number: int) -> None:
    """`number` counts from 1. A value with a placeholder in it passes; check the step again once it is filled."""
    if problem := _step_problem(step):
        raise UsageError(f"Step {number} ({step.action_type.value}): {problem}.", reason="bad_lesson")


def check_version(version: object, subject: str) -> None:
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise UsageError(
            f"{subject} has `format_version` {version}, which is newer than the {FORMAT_VERSION} that this Iris reads. "
            "Upgrade Iris: pip install --upgrade empirica-iris",
            reason="newer_format",
        )


def lesson_problem(lesson: BrowserLesson) -> str | None:
    if not lesson.name.strip():
        return "`name` is empty"
    if lesson.format_version != FORMAT_VERSION:
        return f"`format_version` must be {FORMAT_VERSION}"
    if lesson.url_pattern and (problem := pattern_problem(lesson.url_pattern)):
        return f"`url_pattern` {problem}"
    for name in lesson.parameters:
        if not re.fullmatch(NAME, name):
            return f"`parameters`: {quoted(name)} cannot be a name; use letters, digits and underscores"
    for number, step in enumerate(lesson.ordered_steps(), 1):
        if problem := _step_problem(step):
            return f"step {number} ({step.action_type.value}): {problem}"
    return None


def _step_problem(step: BrowserLessonStep) -> str | None:
    action, value = step.action_type, step.action_value
    if action in _NEED_TARGET and not step.has_target and not (step.point and action in _POINTING):
        return f"it names no element; {_NAME_AN_ELEMENT}"
    if step.point and not all(map(math.isfinite, step.point)):
        return "`point` must be two numbers"
    if action in _VALUES:
        wanted, accepts = _VALUES[action]
        if value is None and action in _NEED_VALUE:
            return f"`action_value` is missing; it must be {wanted}"
        if not value and action in _NEED_EITHER and not step.has_target:
            return f"it needs an element, or an `action_value` that is {wanted}"
        if value is not None and (value or action in _NEED_VALUE) and not names_in(value) and not accepts(value):
            return f"`action_value` must be {wanted}"
    for field, owner in (("to", Action.DRAG), ("condition", Action.ASSERT)):
        if getattr(step, field) is not None and action is not owner:
            return f"`{field}` belongs to {owner.value} steps only"
    special = {Action.DRAG: _drag_problem, Action.EXTRACT: _extract_problem, Action.ASSERT: _assert_problem}.get(action)
    return special(step) if special else None


def _drag_problem(step: BrowserLessonStep) -> str | None:
    to = step.to
    if to and not (to.element_role or to.element_name or to.element_selector or to.element_ref):
        return f"`to` names no element; {_NAME_AN_ELEMENT}"
    if bool(to) == bool(step.action_value):
        return 'it needs either `to` or an `action_value` such as "120,0", and not both'
    return None


def _extract_problem(step: BrowserLessonStep) -> str | None:
    if not step.output or not re.fullmatch(NAME, step.output):
        return "`output` must name the result, in letters, digits and underscores"
    if not step.has_target and re.fullmatch(r"value|@.+", step.action_value or ""):
        return f"it names no element; {_NAME_AN_ELEMENT}"
    return None


def _assert_problem(step: BrowserLessonStep) -> str | None:
    condition = step.asserted_condition
    if condition in _COMPARING and (step.action_value is None or (condition != "equals" and not step.action_value)):
        return f'`action_value` is missing; "{condition}" needs the text to look for'
    if not step.has_target and (condition in _ABOUT_AN_ELEMENT or (condition == "absent" and not step.action_value)):
        return f'"{condition}" needs an element; {_NAME_AN_ELEMENT}'
    return None
