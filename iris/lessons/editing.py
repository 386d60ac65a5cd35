"""Edit a lesson. Each function gives a checked copy, and leaves the original and its file alone.

A step is named by its path, as `iris lessons show` or a receipt gives it, or by its `id`. What depends on an edited
step is kept true: its dialog, the gaps after it, and the contracts that name a parameter that it entered.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, Expectation, Parameter, RecordKey
from iris.lessons.files import step_from
from iris.lessons.migrations import upgrade
from iris.lessons.steps import answers_dialog, opened_by, spec_of
from iris.lessons.tree import every_step, in_order, walk
from iris.lessons.validation import check_lesson
from iris.lessons.values import root_of
from iris.text import did_you_mean, quoted, similar

__all__ = [
    "change_step",
    "insert_step",
    "make_fixed",
    "make_parameter",
    "make_secret",
    "move_step",
    "remove_step",
    "rename_parameter",
]

StepName = str | int
NewStep = BrowserLessonStep | Mapping[str, Any]
_Steps = list[BrowserLessonStep]

_NAMING = ("element_role", "element_name", "element_context", "element_selector")
# These describe the element that was recorded, and would outvote a new name.
_RECORDED = ("element_selector", "element_ref", "element_bounds", "evidence", "follows")
_NOT_TEMPLATES = ("name", "description", "evidence", "gaps", "metadata", "parameters", "setup", "tags", "url_pattern")


def find_step(lesson: BrowserLesson, step: StepName) -> tuple[str, BrowserLessonStep]:
    """The step and its path. A receipt's path may name a loop's turn, or the step that a handler ran for."""
    steps = dict(walk(lesson))
    path = re.sub(r"^.*\.(?=handler\d)|\[\d+\]", "", str(step).strip())
    path = path if path in steps else next((at for at, each in steps.items() if each.id == str(step)), path)
    if path in steps:
        return path, steps[path]
    if caller := next((at for at, each in steps.items() if each.lesson and path.startswith(f"{at}.")), None):
        way_out = f"It is in the lesson {quoted(steps[caller].lesson or '')}, which step {caller} calls: edit that one."
    else:
        near = similar(str(step), (each.id for each in steps.values() if each.id))
        way_out = did_you_mean(near) or f"It has: {', '.join(list(steps)[:40]) or 'none'}."
    raise UsageError(f"Lesson {quoted(lesson.name)} has no step {quoted(str(step))}. {way_out}", reason="bad_argument")


def remove_step(lesson: BrowserLesson, *steps: StepName) -> BrowserLesson:
    """Without these steps, the steps inside them and the answers to their dialogs."""
    copy = _copy(lesson)
    for step in [find_step(copy, name)[1] for name in steps]:
        if any(step is each for each in every_step(copy)):
            _take(copy, step)
    return _finished(lesson, copy)


def insert_step(
    lesson: BrowserLesson,
    step: NewStep | Sequence[NewStep],
    *,
    before: StepName | None = None,
    after: StepName | None = None,
    into: StepName | None = None,
) -> BrowserLesson:
    """With one more step, or several. By default it goes last; `into` is "3", "3.else", "handler1" or "proof"."""
    copy = _copy(lesson)
    given = step if isinstance(step, Sequence) and not isinstance(step, str) else [step]
    new = [each.model_copy(deep=True) if isinstance(each, BrowserLessonStep) else step_from(each) for each in given]
    _put(copy, new, *_place(copy, before, after, into))
    return _finished(lesson, copy)


def move_step(
    lesson: BrowserLesson,
    step: StepName,
    *,
    before: StepName | None = None,
    after: StepName | None = None,
    into: StepName | None = None,
) -> BrowserLesson:
    """The place is named as the lesson is before the move."""
    copy = _copy(lesson)
    path, moved = find_step(copy, step)
    steps, at = _place(copy, before, after, into)
    if any(steps is inner for inner in _lists_in([moved])):
        raise UsageError(f"Step {path} cannot be moved into itself.", reason="bad_argument")
    following = steps[at:]
    taken = _take(copy, moved)
    _put(copy, taken, steps, len(steps) - sum(any(each is kept for kept in steps) for each in following))
    return _finished(lesson, copy)


def change_step(lesson: BrowserLesson, step: StepName, /, **fields: Any) -> BrowserLesson:
    """With these fields of the step set; None takes one away. A new target replaces what was recorded of the old."""
    copy = _copy(lesson)
    old = find_step(copy, step)[1]
    data = old.model_dump(exclude_defaults=True)
    if any(name in fields and fields[name] != data.get(name) for name in _NAMING):
        stays = () if old.evidence and data.get("element_name") else ("element_selector",)
        data = {name: value for name, value in data.items() if name not in _RECORDED or name in stays}
    data |= {name.rstrip("_"): value for name, value in fields.items()}
    known = old.model_dump().keys()
    old.__dict__.update(step_from({n: v for n, v in data.items() if v is not None or n not in known}).__dict__)
    return _finished(lesson, copy)


def rename_parameter(lesson: BrowserLesson, old: str, new: str) -> BrowserLesson:
    """Everywhere that this lesson names it. A secret stays one, and is read from the new name's variable."""
    _check_parameter(lesson, old)
    if new != old:
        _check_new_name(lesson, new)
    copy = _copy(lesson)
    if old in parameters.secret_names(lesson):
        copy.parameters.setdefault(old, Parameter(secret=True))
    _rewrite(copy, old, lambda rest, *_: f"{{{{{new}{rest}}}}}")
    copy.parameters = {new if name == old else name: each for name, each in copy.parameters.items()}
    for parameter in copy.parameters.values():
        parameter.same_as = new if parameter.same_as == old else parameter.same_as

    def renamed(name: str) -> str:
        return new + name[len(old) :] if root_of(name, (old,)) == old else name

    for expect in _contracts(copy):
        for write in expect.writes:
            write.carries = {renamed(name): places for name, places in write.carries.items()}
            write.names = [*map(renamed, write.names)]
        if expect.page:
            expect.page.lists = [*map(renamed, expect.page.lists)]
            expect.page.unlists = [*map(renamed, expect.page.unlists)]
        if expect.page and expect.page.read:
            expect.page.read.of = [*map(renamed, expect.page.read.of)]
        expect.holds, expect.shown = [*map(renamed, expect.holds)], [*map(renamed, expect.shown)]
    check_lesson(copy)
    return copy


def make_secret(lesson: BrowserLesson, name: str) -> BrowserLesson:
    """The parameter's recorded value leaves the lesson, with whatever else was noted that holds it."""
    _check_parameter(lesson, name)
    copy = _copy(lesson)
    parameter = copy.parameters.setdefault(name, Parameter())
    value, parameter.default, parameter.same_as, parameter.secret = parameter.default, None, None, True
    for other in [other for other, each in copy.parameters.items() if each.same_as == name]:
        copy = make_secret(copy, other)
    for step in every_step(copy) if value else ():
        if value and step.evidence:
            step.evidence = step.evidence.model_validate(_without(step.evidence.model_dump(), value))
        for key in step.follows:
            key.recorded = None if name in parameters.names_in(key.value) else key.recorded
    return copy


def make_fixed(lesson: BrowserLesson, name: str, value: str | None = None) -> BrowserLesson:
    """With the value, by default the recorded one, written in the parameter's place."""
    _check_parameter(lesson, name)
    if name in parameters.secret_names(lesson):
        raise UsageError(f"{quoted(name)} is a secret, and a lesson holds no secret's value.", reason="bad_argument")
    text = _default(lesson, name) if value is None else value
    if text is None:
        raise UsageError(f"{quoted(name)} has no default. Give the value to put in its place.", reason="bad_argument")

    def written(rest: str, model: BaseModel, field: str) -> str:
        if rest:
            raise UsageError(f"{quoted(name)} is read by key, so it has no one value.", reason="bad_argument")
        whole = getattr(model, field)
        opens = isinstance(model, BrowserLessonStep) and opened_by(model.action_type, model.action_value)
        address = opens.url if opens and field == "action_value" else whole if field.endswith("url") else None
        if address and parameters.pieces(address)[0] != ("", name):
            return quote(text, safe="")
        return parameters.css_escape(text) if field == "element_selector" else parameters.literal(text)

    copy = _copy(lesson)
    for step in every_step(copy):  # The step still has the recorded pick's name and row.
        step.follows = [
            key
            for key in step.follows
            if not (key.by == "pick" and key.recorded == text and name in parameters.names_in(key.value))
        ]
    _rewrite(copy, name, written)
    copy.parameters.pop(name, None)
    return _finished(lesson, copy)


def make_parameter(lesson: BrowserLesson, step: StepName, name: str) -> BrowserLesson:
    """With a click taken for a pick among its like, which the parameter `name` makes by its text."""
    copy = _copy(lesson)
    path, found = find_step(copy, step)
    if not may_become_a_pick(found):
        way_out = "To name a row or a value by a parameter, `change` its context or its value to {{NAME}}."
        raise UsageError(f"Step {path} is no recorded click on a name of its own. {way_out}", reason="bad_argument")
    _check_new_name(lesson, name)
    text = parameters.fill(found, {}).element_name
    found.follows = [RecordKey(value=f"{{{{{name}}}}}", by="pick", recorded=text, column=".", name="*")]
    found.element_selector, copy.parameters[name] = None, Parameter(default=text, picked=True)
    return _finished(lesson, copy)


def may_become_a_pick(step: BrowserLessonStep) -> bool:
    named = step.element_name and not (step.follows or parameters.names_in(step.element_name))
    return bool(named and step.evidence and not step.evidence.twins and step.action_type.value.endswith("click"))


def set_default(lesson: BrowserLesson, name: str, value: str | None = None) -> BrowserLesson:
    """A run that gives no value for the parameter takes this one, by default the recorded one."""
    _check_parameter(lesson, name)
    if name in parameters.secret_names(lesson):
        raise UsageError(f"{quoted(name)} is a secret, and a lesson holds no secret's value.", reason="bad_argument")
    if (text := _default(lesson, name) if value is None else value) is None:
        raise UsageError(f"{quoted(name)} has no recorded value. Give the default.", reason="bad_argument")
    copy = upgrade(_copy(lesson))
    parameter = copy.parameters.setdefault(name, Parameter())
    parameter.default, parameter.recorded, parameter.same_as = text, None, None
    return copy


def set_setup(lesson: BrowserLesson, name: str | None) -> BrowserLesson:
    """With this lesson to log in before it, or with none."""
    check_lesson(copy := lesson.model_copy(update={"setup": name}, deep=True))
    return copy


def answer_gap(lesson: BrowserLesson, number: int, yes: bool) -> BrowserLesson:
    """Answer the question of a gap, counted from 1. One that offers nothing stays open after "no"."""
    if not 1 <= number <= len(lesson.gaps):
        raise UsageError(f"Lesson {quoted(lesson.name)} has no gap {number}.", reason="bad_argument")
    copy = _copy(lesson)
    gap = copy.gaps[number - 1]
    if gap.offer and yes:
        copy.gaps.remove(gap)
        copy.steps[gap.after_step].follows = [gap.offer]
        copy.parameters |= {name: Parameter() for name in parameters.names_in(gap.offer.value)}
    gap.accepted = yes or gap.offer is not None
    return copy


def _default(lesson: BrowserLesson, name: str) -> str | None:
    parameter = lesson.parameters.get(name, Parameter())
    return lesson.parameters.get(parameter.same_as or "", parameter).default


def _without(data: Any, value: str) -> Any:
    if isinstance(data, dict):
        return {key: item if key in ("tag", "path", "type") else _without(item, value) for key, item in data.items()}
    if isinstance(data, list):
        return [_without(item, value) for item in data]
    spellings = (value.casefold(), quote(value).casefold())
    return "" if isinstance(data, str) and any(each in data.casefold() for each in spellings) else data


def _copy(lesson: BrowserLesson) -> BrowserLesson:
    """With every list of steps as it runs."""
    copy = lesson.model_copy(deep=True)
    for steps in _lists(copy):
        steps[:] = in_order(steps)
    return copy


def _lists_in(steps: _Steps) -> Iterator[_Steps]:
    yield steps
    for step in steps:
        for inner in (step.steps, step.else_steps):
            yield from () if inner is None else _lists_in(inner)


def _lists(lesson: BrowserLesson) -> Iterator[_Steps]:
    for steps in (lesson.steps, lesson.proof, *(handler.steps for handler in lesson.handlers)):
        yield from _lists_in(steps)


def _span(lesson: BrowserLesson, step: BrowserLessonStep) -> tuple[_Steps, int, int]:
    """The list that holds the step, and where it and the answers to its dialogs stand there."""
    steps, at = next((steps, at) for steps in _lists(lesson) for at, each in enumerate(steps) if each is step)
    end = at + 1
    while end < len(steps) and answers_dialog(steps[end]) and not answers_dialog(step):
        end += 1
    return steps, at, end


def _place(
    lesson: BrowserLesson, before: StepName | None, after: StepName | None, into: StepName | None
) -> tuple[_Steps, int]:
    if sum(place is not None for place in (before, after, into)) > 1:
        raise UsageError("Give one of `before`, `after` and `into`.", reason="bad_argument")
    if (beside := after if before is None else before) is not None:
        steps, at, end = _span(lesson, find_step(lesson, beside)[1])
        return steps, end if before is None else at
    if into is None:
        return lesson.steps, len(lesson.steps)
    if into == "proof":
        return lesson.proof, len(lesson.proof)
    if handler := next((each for at, each in enumerate(lesson.handlers, 1) if into == f"handler{at}"), None):
        return handler.steps, len(handler.steps)
    path, outer = find_step(lesson, str(into).removesuffix(".else"))
    field = "else_steps" if str(into).endswith(".else") else "steps"
    if field not in spec_of(outer).own_fields:
        raise UsageError(f"Step {path} ({outer.action_type.value}) holds no `{field}`.", reason="bad_argument")
    if getattr(outer, field) is None:
        setattr(outer, field, [])
    return getattr(outer, field), len(getattr(outer, field))


def _take(lesson: BrowserLesson, step: BrowserLessonStep) -> _Steps:
    steps, at, end = _span(lesson, step)
    taken = steps[at:end]
    del steps[at:end]
    for gap in lesson.gaps if steps is lesson.steps else ():
        gap.after_step -= max(0, min(gap.after_step, end) - at)
    return taken


def _put(lesson: BrowserLesson, new: _Steps, steps: _Steps, at: int) -> None:
    for step in new:
        # Ties run as listed, so no other step is numbered anew, and the file's diff stays small.
        step.order = steps[max(at - 1, 0)].order if steps else 0
    # The start page is checked before the first step, and these may be what brings the later targets.
    moves_on = any(spec.presses or spec.leaves_page or spec.has_steps for spec in map(spec_of, new))
    for step in (*new, *(steps[at:] if moves_on else ())):
        step.on_start_page = step.on_start_page and False
    steps[at:at] = new
    for gap in lesson.gaps if steps is lesson.steps else ():
        gap.after_step += len(new) * (gap.after_step > at)


def _check_parameter(lesson: BrowserLesson, name: str) -> None:
    names = parameters.parameter_names(lesson)
    if name not in names:
        hint = did_you_mean(similar(name, names)) or f"It takes: {', '.join(names) or 'none'}."
        message = f"Lesson {quoted(lesson.name)} has no parameter {quoted(name)}. {hint}"
        raise UsageError(message, reason="unknown_parameter")
    if name in _set_by_steps(lesson):
        raise UsageError(f"{quoted(name)} is also set by a step. Change that step first.", reason="bad_argument")


def _check_new_name(lesson: BrowserLesson, new: str) -> None:
    if not re.fullmatch(parameters.NAME, new):
        raise UsageError(f"{quoted(new)} cannot be a name; use letters, digits and underscores.", reason="bad_argument")
    used = {name.partition(".")[0] for step in every_step(lesson) for name in parameters.placeholders(step)}
    if new in {*parameters.parameter_names(lesson), *_set_by_steps(lesson), *used}:
        raise UsageError(f"Lesson {quoted(lesson.name)} uses {quoted(new)} already.", reason="bad_argument")


def _set_by_steps(lesson: BrowserLesson) -> set[str]:
    steps = every_step(lesson)
    loops = {step.as_ or "item" for step in steps if step.items is not None}
    return loops.union(step.output for step in steps if step.output)


def _contracts(lesson: BrowserLesson) -> list[Expectation]:
    return [step.expect for step in every_step(lesson) if step.expect]


def _rewrite(model: BaseModel, name: str, replacement: Callable[[str, BaseModel, str], str]) -> None:
    """Replace each placeholder of a parameter. `replacement` gets the keys after its name, the model and the field."""

    def rewritten(value: Any, field: str) -> Any:
        if isinstance(value, BaseModel):
            _rewrite(value, name, replacement)
        elif isinstance(value, list):
            return [rewritten(item, field) for item in value]
        elif isinstance(value, dict):
            return {key: rewritten(item, field) for key, item in value.items()}
        elif isinstance(value, str) and any(root_of(each, (name,)) == name for each in parameters.names_in(value)):
            return "".join(parameters.literal(plain) + piece(each, field) for plain, each in parameters.pieces(value))
        return value

    def piece(found: str | None, field: str) -> str:
        if found and root_of(found, (name,)) == name:
            return replacement(found[len(name) :], model, field)
        return f"{{{{{found}}}}}" if found else ""

    for field, value in model:
        if field not in _NOT_TEMPLATES:
            model.__dict__[field] = rewritten(value, field)


def _entered(lesson: BrowserLesson) -> set[str]:
    steps = (step for step in every_step(lesson) if spec_of(step).enters_data or answers_dialog(step))
    return {name for step in steps for name in parameters.names_in(step.action_value)}


def _needed(lesson: BrowserLesson) -> set[str]:
    """The parameters that something other than a contract names."""
    bare = lesson.model_copy(deep=True)
    bare.parameters = {}
    for step in every_step(bare):
        step.expect = None
    return {root_of(name, lesson.parameters) for name in parameters.parameter_names(bare)}


def _finished(old: BrowserLesson, new: BrowserLesson) -> BrowserLesson:
    check_lesson(new)
    was, needed = _needed(old), _needed(new)
    if lost := sorted({name.partition(".")[0] for name in needed - was} & _set_by_steps(old)):
        message = f"A step would use {quoted(lost[0])} before any step has set it. Edit that step first."
        raise UsageError(message, reason="bad_lesson")
    unsent, unused = _entered(old) - _entered(new), was - needed
    for expect in _contracts(new):
        for write in expect.writes:
            write.carries = {name: places for name, places in write.carries.items() if name not in unsent}
        if expect.page:
            expect.page.lists = [name for name in expect.page.lists if name not in unsent]
            expect.page.unlists = [name for name in expect.page.unlists if name not in unsent | unused]
        if expect.page and expect.page.read and (unsent | unused).intersection(expect.page.read.of):
            expect.page.read = None
        expect.holds = [name for name in expect.holds if name not in unsent]
        if unused.intersection(parameters.names_in(expect.message)):
            expect.message = None
        for name in unused:
            _rewrite(expect, name, lambda *_: "*")
    new.parameters = {name: parameter for name, parameter in new.parameters.items() if name not in unused}
    for name, parameter in new.parameters.items():
        if parameter.same_as in unused:
            parameter.default, parameter.same_as = _default(old, name), None
    return new
