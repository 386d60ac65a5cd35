"""A lesson as a tool's listing: its arguments, its outputs, and what it may change. Reads only lessons."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson, BrowserLessonStep, Parameter
from iris.lessons.calls import outputs_of, secrets_passed_on
from iris.lessons.steps import spec_of
from iris.lessons.tree import every_step
from iris.lessons.values import root_of
from iris.mcp.replies import defused
from iris.settings import Settings
from iris.text import clipped, did_you_mean, printable, quoted, similar

Schema = dict[str, Any]
PREFIX = "lesson_"
# Model providers take no longer name for a tool or an argument, and no other characters.
_LONGEST_NAME = 64
_PLAIN = re.compile(r"[A-Za-z0-9_-]+")


def wire_name(name: str) -> str:
    """The name itself if clients take it. Any other gets a digest, so that no two become one."""
    if _PLAIN.fullmatch(name) and len(name) <= _LONGEST_NAME and name != "session":  # That is HTTP's own argument.
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return f"{'_'.join(_PLAIN.findall(name))[: _LONGEST_NAME - 7]}_{digest}"


@dataclass(frozen=True)
class LessonTool:
    lesson: BrowserLesson
    called: Mapping[str, BrowserLesson]
    listing: dict[str, Any]
    """The fields of an MCP tool."""

    def params_from(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A call never falls back on what was typed while recording, even if it gives nothing at all."""
        schema, tool = self.listing["input_schema"], self.listing["name"]
        known, required = schema["properties"], schema["required"]
        takes = f"{tool} takes {', '.join(known) or 'no arguments'}. Nothing was done."
        for name in given.keys() - known.keys():
            message = f"There is no argument {quoted(name, 64)}. {did_you_mean(similar(name, known))}".rstrip()
            raise UsageError(f"{message} {takes}", reason="unknown_parameter")
        if missing := [name for name in required if given.get(name) is None]:
            raise UsageError(f"Give {', '.join(missing)}. {takes}", reason="missing_parameter")
        names = {wire_name(name): name for name in parameters.parameter_names(self.lesson)}
        # A client in strict mode sends "" for what it does not mean.
        return {names[name]: value for name, value in given.items() if name in required or value not in (None, "")}


def lesson_tool(lesson: BrowserLesson, called: Mapping[str, BrowserLesson], settings: Settings) -> LessonTool:
    safe, writes = parameters.masked(lesson), any(map(_may_change, (lesson, *called.values())))
    place = f" on {lesson.domain}" if lesson.domain else ""
    about = safe.description or f"Do the recorded job {quoted(lesson.name)}{place}."
    outputs = {name: _output(name, (lesson, *called.values())) for name in outputs_of(every_step(lesson), called)}
    results: Schema = {
        "confirmed": {"type": "boolean", "description": "If false, it may have been stored: do not repeat it"},
        "message": {"type": "string"},
        "outputs": {"type": "object", "properties": outputs},
    }
    listing = {
        "name": wire_name(PREFIX + lesson.name),
        "description": defused(printable(clipped(about, 1_000))),
        "input_schema": _inputs(safe, called, settings),
        "output_schema": {"type": "object", "properties": results, "required": list(results)},
        "annotations": {
            "read_only_hint": not writes,
            "destructive_hint": writes,  # A recording does not show whether a write adds or destroys.
            "idempotent_hint": not writes,
            "open_world_hint": True,
        },
    }
    return LessonTool(lesson, called, listing)


def _may_change(lesson: BrowserLesson) -> bool:
    """Only a recording shows that a press sends nothing."""

    def may(step: BrowserLessonStep) -> bool:
        spec, recorded = spec_of(step), bool(step.evidence or step.expect) and not lesson.lacks_contracts
        by_hand = step.action_type is BrowserActionType.HAND_OVER
        return (
            bool(step.expect and step.expect.writes) or spec.saves_file or by_hand or (spec.operates and not recorded)
        )

    return any(map(may, every_step(lesson)))


def _inputs(lesson: BrowserLesson, called: Mapping[str, BrowserLesson], settings: Settings) -> Schema:
    secrets = parameters.secret_names(lesson, settings.secrets) | secrets_passed_on(lesson, called)
    provided = outputs_of((step for step in every_step(lesson) if step.lesson), called)
    properties, required = {}, []
    for name in parameters.parameter_names(lesson):
        declared = lesson.parameters.get(name, Parameter())
        if name in secrets and _is_the_operators(name, lesson, settings):
            continue
        if name not in lesson.parameters and root_of(name, provided) in provided:
            continue
        secret = {"type": "string", "description": "A secret"}
        properties[wire_name(name)] = secret if name in secrets else _input(name, declared, lesson)
        if not (parameters.may_default(lesson, name) or declared.skip_if_empty or declared.same_as):
            required.append(wire_name(name))
    return {"type": "object", "properties": properties, "required": required}


def _is_the_operators(name: str, lesson: BrowserLesson, settings: Settings) -> bool:
    source = parameters.secret_source(name, lesson)
    return source in settings.secrets or bool(parameters.secret_value(source, settings))


def _input(name: str, declared: Parameter, lesson: BrowserLesson) -> Schema:
    steps = every_step(lesson)
    field = next((step for step in steps if parameters.whole_name(step.action_value) == name), None)
    kind = field.evidence.attributes.get("type") if field and field.evidence else None
    keyed = (used for step in steps for used in parameters.placeholders(step) if used != name)
    schema: Schema = {"type": "string"}
    if any(isinstance(step.items, str) and parameters.whole_name(step.items) == name for step in steps):
        schema = {"type": "array", "items": {}}
    elif keys := sorted({used[len(name) + 1 :] for used in keyed if root_of(used, lesson.parameters) == name}):
        schema = {"type": "object", "properties": {key.partition(".")[0]: {} for key in keys}}
    elif field and field.element_role in ("checkbox", "switch"):
        schema = {"type": "boolean"}
    elif kind == "number":
        schema = {"type": "number"}
    elif kind == "date":
        schema["format"] = "date"
    elif declared.options:  # The site's list may have grown since, so it is not the only choice.
        schema = {"anyOf": [{"type": "string", "enum": list(dict.fromkeys(declared.options))}, schema]}
    label = quoted(field.element_name, 60) if field and field.element_name else ""
    notes = [declared.description or (label and f"The field {label}")]
    if declared.same_as:
        notes.append(f"Default: as {wire_name(declared.same_as)}")
    elif declared.default:
        notes.append(f"{'Default' if parameters.may_default(lesson, name) else 'Like'}: {quoted(declared.default, 60)}")
    description = ". ".join(note.rstrip(".") for note in notes if note)
    return schema | ({"description": defused(printable(description))} if description else {})


def _output(name: str, lessons: tuple[BrowserLesson, ...]) -> Schema:
    """A client rejects a result that does not fit, so a shape is given only where it is certain."""
    steps = [step for lesson in lessons for step in every_step(lesson)]
    setters = [step for step in steps if step.output == name]
    loops = (step for step in steps if step.action_type in (BrowserActionType.FOR_EACH, BrowserActionType.REPEAT))
    looped = [step for loop in loops for step in every_step(BrowserLesson(name="loop", steps=loop.steps or []))]
    if len(setters) != 1 or any(step.lesson for step in looped):
        return {}
    step = setters[0]
    if any(each.output == name for each in looped):
        return {"type": "array"}
    if step.fields:
        return {"type": "array", "items": {"type": "object", "properties": {key: {} for key in step.fields}}}
    if step.action_type is not BrowserActionType.EXTRACT:
        return {}
    return {"type": "array", "description": "Rows"} if step.action_value == "table" else {"type": "string"}
