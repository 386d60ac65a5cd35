"""How a caller names an element, and the lesson step that says the same."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserActionType, BrowserLessonStep, DropTarget
from iris.lessons.parameters import literal
from iris.mapper.elements import MappedElement
from iris.text import quoted


@dataclass(frozen=True)
class Target:
    """An element as a person would describe it. With no role, it is found by its visible text."""

    role: str | None = None
    name: str | None = None
    context: str | None = None
    selector: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not all(
            part is None or isinstance(part, str) for part in (self.role, self.name, self.context, self.selector)
        ):
            raise UsageError("A Target's role, name, context and selector must be text.", reason="bad_target")
        if not (self.role or self.name or self.selector):
            raise UsageError(
                'A Target needs a role, a name or a selector: Target("button", "Save").', reason="bad_target"
            )


AnyTarget = Target | MappedElement | str
PointOrTarget = AnyTarget | tuple[float, float]
Fields = Mapping[str, Target | tuple[Target, str] | str | Mapping[str, Any]]
"""By name: an element inside each match, that and what to read of it, what to read of the match, or a lesson's form."""


def fields_of(target: PointOrTarget | None) -> dict[str, Any]:
    if target is None:
        return {}
    if isinstance(target, Target):
        parts = {"role": target.role, "name": target.name, "context": target.context, "selector": target.selector}
        return {f"element_{part}": literal(text) for part, text in parts.items() if text}
    if isinstance(target, MappedElement):
        return {"element_ref": target.ref_id}
    if isinstance(target, str) and re.fullmatch(r"e\d+", target):
        return {"element_ref": target}
    if isinstance(target, tuple) and len(target) == 2 and all(isinstance(part, int | float) for part in target):
        return {"point": target}
    given = quoted(target) if isinstance(target, str) else f"A {type(target).__name__}"
    raise UsageError(
        f'{given} is not a target. Pass Target("button", "Save"), Target(selector="#save"), an element of a map, '
        'or its ref such as "e5".',
        reason="bad_target",
    )


def step_for(
    action: BrowserActionType, target: PointOrTarget | None = None, value: object = None, **more: Any
) -> BrowserLessonStep:
    """A step whose texts are literal: braces in them are not parameters."""
    text = None if value is None else str(value).lower() if isinstance(value, bool) else literal(str(value))
    return BrowserLessonStep(action_type=action, action_value=text, **fields_of(target), **more)


def answering(step: BrowserLessonStep, dialog: str | None) -> list[BrowserLessonStep]:
    return [step] if dialog is None else [step, step_for(BrowserActionType.DIALOG, None, dialog)]


def drag_step(source: PointOrTarget, to: PointOrTarget) -> BrowserLessonStep:
    fields = fields_of(to)
    if "point" in fields:
        return step_for(BrowserActionType.DRAG, source, "{},{}".format(*fields["point"]))
    return step_for(BrowserActionType.DRAG, source, to=DropTarget(**fields))


def extract_step(
    target: AnyTarget | None, what: str, output: str, fields: Fields | None, following: AnyTarget | None
) -> BrowserLessonStep:
    def field_of(given: object) -> object:
        where, read = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
        if isinstance(where, str) and read is None:
            return {"action_value": where}
        return {**fields_of(where), "action_value": read} if isinstance(where, Target) else given

    step = step_for(BrowserActionType.EXTRACT, target, what, output=output).model_dump(exclude_defaults=True)
    step["fields"] = {name: field_of(each) for name, each in fields.items()} if isinstance(fields, Mapping) else fields
    step["next"] = following if isinstance(following, Mapping) else fields_of(following) or None
    return parse_steps([step])[0]


def wait_step(until: AnyTarget | float) -> BrowserLessonStep:
    if isinstance(until, int | float):
        return step_for(BrowserActionType.WAIT, None, until)
    return step_for(BrowserActionType.WAIT, until)


def parse_steps(steps: Sequence[BrowserLessonStep | Mapping[str, Any]]) -> list[BrowserLessonStep]:
    if isinstance(steps, str | Mapping) or not steps:
        raise UsageError("`steps` must be a list of at least one step.", reason="bad_lesson")
    parsed = []
    for number, step in enumerate(steps, 1):
        try:
            parsed.append(BrowserLessonStep.model_validate(step))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise UsageError(f"Step {number}: `{where}`: {first['msg']}.", reason="bad_lesson") from None
    return parsed
