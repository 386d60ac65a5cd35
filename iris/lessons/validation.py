"""Whether each step has what its action needs, found out before anything runs.

No message repeats an `action_value`: once filled, any of them may hold a secret.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator

from iris.errors import UsageError
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserActionType, BrowserLesson, BrowserLessonStep
from iris.lessons.conditions import number_in
from iris.lessons.parameters import NAME, names_in
from iris.lessons.steps import ACTIONS, Assert, Command, Extract, spec_of
from iris.lessons.tree import MAX_DEPTH, depth, in_order, walk
from iris.lessons.url_patterns import pattern_problem
from iris.text import quoted

_NAME_AN_ELEMENT = "give `element_name` (with `element_role` if you know it) or `element_selector`"
_ABOUT_AN_ELEMENT = {"equals", "visible", "checked", "unchecked", "enabled", "disabled"}
_NUMERIC = {"count", "greater", "less"}
_OF_A_VALUE = {"contains", "equals", "absent", "matches", *_NUMERIC}
_COMPARING = {"contains", "equals", "url", "title", "matches", *_NUMERIC}
_REQUIRED = ("when", "items", "lesson")
_MOST_PROBLEMS = 50
_OWN_FIELDS = {field for spec in ACTIONS.values() for field in spec.own_fields}


def check_lesson(lesson: BrowserLesson) -> None:
    """Raise UsageError for the first thing that would keep the lesson from running."""
    check_version(lesson.format_version, f"Lesson {quoted(lesson.name)}")
    if problem := lesson_problem(lesson):
        raise UsageError(f"Lesson {quoted(lesson.name)}: {problem}.", reason="bad_lesson")


def parse_step(step: BrowserLessonStep, path: int | str) -> Command:
    """The command of a step whose placeholders are filled."""
    if isinstance(parsed := _parsed(step), str):
        raise UsageError(f"Step {path} ({step.action_type.value}): {parsed}.", reason="bad_lesson")
    return parsed


def check_step(step: BrowserLessonStep, path: int | str) -> None:
    """A value with a placeholder in it passes."""
    if problem := _step_problem(step):
        raise UsageError(f"Step {path} ({step.action_type.value}): {problem}.", reason="bad_lesson")


def check_version(version: object, subject: str) -> None:
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise UsageError(
            f"{subject} has `format_version` {version}, which is newer than the {FORMAT_VERSION} that this Iris reads. "
            "Upgrade Iris: pip install --upgrade empirica-iris",
            reason="newer_format",
        )


def lesson_problem(lesson: BrowserLesson) -> str | None:
    """Every problem, one a line."""
    found = list(itertools.islice(_problems(lesson), _MOST_PROBLEMS + 1))
    more = "\n  and more" * (len(found) > _MOST_PROBLEMS)
    return (
        (
            found[0]
            if len(found) == 1
            else "\n  ".join([f"it has {len(found)} problems:", *found[:_MOST_PROBLEMS]]) + more
        )
        if found
        else None
    )


def _problems(lesson: BrowserLesson) -> Iterator[str]:
    if not lesson.name.strip():
        yield "`name` is empty"
    if not 1 <= lesson.format_version <= FORMAT_VERSION:
        yield f"`format_version` must be from 1 to {FORMAT_VERSION}"
    if lesson.url_pattern and (problem := pattern_problem(lesson.url_pattern)):
        yield f"`url_pattern` {problem}"
    for name in lesson.parameters:
        if not re.fullmatch(NAME, name):
            yield f"`parameters`: {quoted(name)} cannot be a name; use letters, digits and underscores"
    ids: dict[str, str] = {}
    for path, step in walk(lesson):
        problem = f"steps go {MAX_DEPTH} deep at most" if depth(path) > MAX_DEPTH else _step_problem(step)
        if step.id and ids.setdefault(step.id, path) != path:
            problem = problem or f"step {ids[step.id]} has the same `id`"
        if step.lesson == lesson.name:
            problem = problem or "it calls its own lesson, which is a cycle"
        if problem:
            yield f"step {path} ({step.action_type.value}): {problem}"
    if lesson.proof and in_order(lesson.proof)[-1].action_type is not BrowserActionType.ASSERT:
        yield "`proof` must end in an `assert` step, which says what shows that the job was done"
    elif lesson.proof and in_order(lesson.proof)[-1].optional:
        yield "the last step of `proof` cannot be `optional`"
    if lesson.setup == lesson.name:
        yield "`setup` names the lesson itself"
    for number, handler in enumerate(lesson.handlers, 1):
        if problem := _step_problem(handler.when.as_step()):
            yield f"handler{number}: `when`: {problem}"


def _step_problem(step: BrowserLessonStep) -> str | None:
    parsed = _parsed(step, pending=bool(names_in(step.action_value)))
    return parsed if isinstance(parsed, str) else None


def _parsed(step: BrowserLessonStep, *, pending: bool = False) -> Command | str:
    """The command, or what is wrong. A `pending` value is still to be filled, so it cannot be wrong yet."""
    if problem := _missing(step):
        return problem
    spec = spec_of(step)
    try:
        command = spec.parse(step.action_value or "", step)
    except ValueError:
        if not pending:
            return f"`action_value` must be {spec.help}"
        return Command()
    if isinstance(command, Extract):
        return _extract_problem(step, command) or command
    return (isinstance(command, Assert) and _assert_problem(step, command)) or command


def _missing(step: BrowserLessonStep) -> str | None:
    spec, value = spec_of(step), step.action_value
    if not step.has_target and ("element" in spec.needs or ("element or point" in spec.needs and not step.point)):
        return f"it names no element; {_NAME_AN_ELEMENT}"
    if step.point and not all(map(math.isfinite, step.point)):
        return "`point` must be two numbers"
    if value is None and "value" in spec.needs:
        return f"`action_value` is missing; it must be {spec.help}"
    if not value and "element or value" in spec.needs and not step.has_target:
        return f"it needs an element, or an `action_value` that is {spec.help}"
    for field in sorted(_OWN_FIELDS.difference(spec.own_fields)):
        if getattr(step, field) is not None:
            owners = " and ".join(action.value for action, other in ACTIONS.items() if field in other.own_fields)
            return f"`{field.rstrip('_')}` belongs to {owners} steps only"
    for field in (field for field in _REQUIRED if field in spec.own_fields and getattr(step, field) is None):
        return f"`{field}` is missing"
    if step.when and (problem := _step_problem(step.when.as_step())):
        return f"`when`: {problem}"
    if step.as_ is not None and not re.fullmatch(r"\w{1,60}", step.as_):
        return "`as` must be a name, in letters, digits and underscores"
    if spec.has_steps and (step.has_target or step.action_value or step.output):
        return "it takes no element, value or output of its own" + (
            "; a condition goes under `when`" * ("when" in spec.own_fields)
        )
    if step.optional and not step.has_target:
        return "only a step with an element can be `optional`"
    if (to := step.to) and not (to.element_role or to.element_name or to.element_selector or to.element_ref):
        return f"`to` names no element; {_NAME_AN_ELEMENT}"
    if "to" in spec.own_fields and bool(to) == bool(value):
        return 'it needs either `to` or an `action_value` such as "120,0", and not both'
    return None


def _extract_problem(step: BrowserLessonStep, command: Extract) -> str | None:
    if not step.output or not re.fullmatch(NAME, step.output):
        return "`output` must name the result, in letters, digits and underscores"
    if not step.has_target and re.fullmatch(r"value|@.+", command.what):
        return f"it names no element; {_NAME_AN_ELEMENT}"
    if step.fields and not (step.element_role or step.element_name or step.element_selector):
        return "`fields` needs a target that fits every item; give `element_role` or `element_selector`"
    if step.fields and command.what != "text":
        return "with `fields`, each field has its own `action_value`, and the step has none"
    if step.next and not (step.fields or command.what == "table"):
        return '`next` joins the pages of a list, so it needs `fields` or the `action_value` "table"'
    if step.next and not step.next.model_dump(exclude_none=True, exclude={"element_context"}):
        return f"`next` names no element; {_NAME_AN_ELEMENT}"
    return None


def _assert_problem(step: BrowserLessonStep, command: Assert) -> str | None:
    condition = command.condition
    if condition in _COMPARING and (step.action_value is None or (condition != "equals" and not command.wanted)):
        return f'`action_value` is missing; "{condition}" needs the text to look for'
    if not names_in(command.wanted):
        if condition == "matches" and (problem := pattern_problem(command.wanted)):
            return f"`action_value` {problem}"
        if condition in _NUMERIC and number_in(command.wanted) is None:
            return f'`action_value` must be a number for "{condition}"'
    if command.subject is not None:
        fits = condition in _OF_A_VALUE and step.action_value is not None and not step.has_target
        return (
            None
            if fits
            else f"`subject` takes no element, an `action_value`, and one of {', '.join(sorted(_OF_A_VALUE))}"
        )
    if not step.has_target and condition in _NUMERIC:
        return f'"{condition}" needs a `subject` or an element; {_NAME_AN_ELEMENT}'
    if not step.has_target and (condition in _ABOUT_AN_ELEMENT or (condition == "absent" and not command.wanted)):
        return f'"{condition}" needs an element; {_NAME_AN_ELEMENT}'
    return None
