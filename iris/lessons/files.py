"""One lesson file: reading it as people write it, and writing it so that no crash can damage it."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from iris.errors import UsageError
from iris.files import write_atomically
from iris.lessons import browser_schema as schema
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserActionType, BrowserLesson
from iris.lessons.layout import laid_out
from iris.lessons.migrations import upgrade, with_new_gaps
from iris.lessons.tree import MAX_DEPTH
from iris.lessons.validation import check_lesson, check_version, lesson_problem
from iris.mapper.elements import Bounds
from iris.model_errors import problems
from iris.text import did_you_mean, quoted, similar

MAX_FILE_BYTES = 5_000_000

_TEXT_KEYS = ("action_value", "element_name", "element_context")
_MODEL_UNDER: dict[str, type[BaseModel]] = {
    "steps": schema.BrowserLessonStep,
    "else_steps": schema.BrowserLessonStep,
    "proof": schema.BrowserLessonStep,
    "when": schema.When,
    "handlers": schema.Handler,
    "parameters": schema.Parameter,
    "to": schema.DropTarget,
    "next": schema.DropTarget,
    "fields": schema.ListField,
    "evidence": schema.Evidence,
    "expect": schema.Expectation,
    "writes": schema.ExpectedWrite,
    "element_bounds": Bounds,
    "gaps": schema.Gap,
    "offset": schema.Offset,
}
_VERSION_1 = {
    "lesson": "format_version name description domain url_pattern start_url parameters steps tags metadata",
    "step": "order action_type element_role element_name element_context element_selector element_ref element_bounds "
    "action_value point to output condition timeout_ms description on_start_page evidence expect",
    "evidence": "tag attributes text context sections path nearby_text frame name_inferred twins",
    "expect": "url message writes",
    "write": "method url status",
    "parameter": "default secret description",
}
# What other tools call Iris's keys and actions.
_ELSEWHERE = {
    "url": "action_value", "text": "action_value", "type": "action_type", "action": "action_type", "title": "name",
    "target": "element_name", "label": "element_name", "params": "parameters", "version": "format_version",
    "fill": "type", "goto": "navigate", "open": "navigate", "press": "key", "select": "form_input",
    "check": "form_input", "sleep": "wait",
}  # fmt: skip


def read_lesson(path: str | os.PathLike[str]) -> BrowserLesson:
    data = read_json(path)
    if not isinstance(data, dict):
        raise _broken(path, 'it must be a JSON object, like {"name": "...", "steps": [...]}')
    version = data.get("format_version")
    check_version(float(version) if isinstance(version, str) and version.isdecimal() else version, str(path))
    if "title" in data and "name" not in data and "steps" in data:
        raise _broken(path, "`name` is missing. If this is a Chrome DevTools recording, use `iris lessons import`")
    _tidy(data)
    try:
        lesson = BrowserLesson.model_validate(data)
    except ValidationError as error:
        raise _broken(path, _explain(error)) from None
    if problem := lesson_problem(lesson):
        raise _broken(path, problem)
    for name, parameter in lesson.parameters.items():
        if parameter.secret and parameter.default is not None:
            raise _broken(path, f"the secret {quoted(name)} has a `default`. Remove it, and give the value at run time")
    return with_new_gaps(lesson)


def step_from(data: Any) -> schema.BrowserLessonStep:
    """One step, as a file would have it."""
    try:
        return schema.BrowserLessonStep.model_validate(data)
    except ValidationError as error:
        raise _broken("That is no step", _explain(error, schema.BrowserLessonStep)) from None


def write_lesson(lesson: BrowserLesson, path: str | os.PathLike[str]) -> Path:
    """Replace the file in one step. A reader, or the disk after a crash, has the old lesson or the new one."""
    check_lesson(lesson)
    try:
        content = laid_out(to_data(upgrade(lesson))).encode()
    except (PydanticSerializationError, ValueError):
        raise UsageError(
            f"Lesson {quoted(lesson.name)} holds something that JSON cannot. Check its `metadata`.",
            reason="bad_lesson",
        ) from None
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(f"Lesson {quoted(lesson.name)}")
    write_atomically(Path(path), content)
    return Path(path)


def to_data(lesson: BrowserLesson) -> dict[str, Any]:
    """The lesson as its file has it."""
    parameters = {name: parameter.model_copy() for name, parameter in lesson.parameters.items()}
    data = upgrade(lesson.model_copy(update={"parameters": parameters})).model_dump(mode="json", exclude_defaults=True)
    for parameter in data.get("parameters", {}).values():
        if parameter.get("secret"):
            parameter.pop("default", None)
    # A step without `order` is read as following the one before it, so it is all or none.
    if any(step.order for step in lesson.steps):
        data["steps"] = [{"order": 0, **step} for step in data["steps"]]
    return data


def stable_json(lesson: BrowserLesson) -> str:
    """A text for telling whether a lesson has changed. A field that a later Iris adds leaves it as it was."""

    def kept(model: BaseModel, kind: str) -> dict[str, Any]:
        keys = {*_VERSION_1[kind].split(), *model.model_dump(exclude_defaults=True)}
        return {key: value for key, value in model.model_dump(mode="json").items() if key in keys}

    steps = []
    for step in lesson.steps:
        steps.append(kept(step, "step") | {"evidence": step.evidence and kept(step.evidence, "evidence")})
        if step.expect:
            writes = [kept(write, "write") for write in step.expect.writes]
            steps[-1]["expect"] = kept(step.expect, "expect") | {"writes": writes}
    parameters = {name: kept(parameter, "parameter") for name, parameter in lesson.parameters.items()}
    return to_json(kept(lesson, "lesson") | {"parameters": parameters, "steps": steps}).decode()


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a lesson file, as Iris writes it."""
    described = BrowserLesson.model_json_schema()
    described["properties"]["$schema"] = {"type": "string"}
    described["properties"]["format_version"]["enum"] = list(range(1, FORMAT_VERSION + 1))
    described["properties"]["metadata"] = {"type": "object"}  # pydantic's versions spell this differently
    scalar = {"default": None, "type": ["string", "number", "boolean", "null"]}
    described["$defs"]["BrowserLessonStep"]["properties"]["action_value"] = scalar
    described["$defs"]["Parameter"]["properties"]["default"] = scalar
    for model in (described, *described["$defs"].values()):
        for field in model.get("properties", {}).values():
            field.pop("title", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **described, "title": "Iris lesson"}


def read_json(path: str | os.PathLike[str]) -> Any:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise _broken(path, "it is not a file")
        if status.st_size > MAX_FILE_BYTES:
            raise _too_large(str(path))
        with open(path, "rb") as file:
            content = file.read()
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}. Check the path.", reason="lesson_not_found") from None
    except (OSError, ValueError) as error:
        raise _broken(path, f"it cannot be read ({getattr(error, 'strerror', error)})") from None
    try:
        text = content.decode(json.detect_encoding(content))
        if not text.strip():
            raise _broken(path, "it is empty")
        return json.loads(text, object_pairs_hook=_object, parse_float=_Written)
    except UnicodeDecodeError:
        raise _broken(path, "it is not UTF-8 or UTF-16 text. Save it as UTF-8") from None
    except json.JSONDecodeError as error:
        loose = error.doc[error.pos : error.pos + 1] in ("/", "#", "`", "]", "}")
        cause = "JSON has no comments, code fences or trailing commas" if loose else error.msg
        raise _broken(path, f"it is not valid JSON at line {error.lineno}, column {error.colno} ({cause})") from None
    except _Repeated as error:
        raise _broken(path, f"the key {quoted(str(error))} stands twice in one object. Remove one") from None
    except (RecursionError, ValueError):
        raise _broken(path, "it is nested too deeply, or has a number that is too long") from None


class _Repeated(Exception):
    pass


class _Written(float):
    """A number that remembers its spelling, so that 19.90 is typed as 19.90."""

    def __init__(self, text: str) -> None:
        self.text = text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise _Repeated(key)
        found[key] = value
    return found


def _tidy_steps(steps: Any, depth: int = 0, *, numbered: bool = True) -> None:
    order = 0
    for step in steps if isinstance(steps, list) and depth <= MAX_DEPTH else ():
        if isinstance(step, dict):
            order = step.setdefault("order", order) if numbered else 0
            step.update({key: step[key].text for key in _TEXT_KEYS if isinstance(step.get(key), _Written)})
            _tidy_steps([step.get("when")], depth + 1, numbered=False)
            for key in ("steps", "else_steps"):
                _tidy_steps(step.get(key), depth + 1)


def _tidy(data: dict[str, Any]) -> None:
    """Turn the short cuts of hand-written files into the format."""
    data.pop("$schema", None)
    _tidy_steps(data.get("steps"))
    _tidy_steps(data.get("proof"))
    for handler in data["handlers"] if isinstance(data.get("handlers"), list) else ():
        _tidy_steps([handler], numbered=False)
    parameters = data.get("parameters")
    if isinstance(parameters, list) and all(isinstance(name, str) for name in parameters):
        parameters = data["parameters"] = dict.fromkeys(parameters)
    if not isinstance(parameters, dict):
        return
    for name, given in parameters.items():
        parameter = parameters[name] = given if isinstance(given, dict) else {"default": given}
        if isinstance(parameter.get("default"), _Written):
            parameter["default"] = parameter["default"].text


def _explain(error: ValidationError, root: type[BaseModel] = BrowserLesson) -> str:
    first, where = problems(error)[0], ""
    parents = first.path[:1] if first.path[:1] == ("parameters",) else first.path[:-1]
    if first.path[:1] == ("steps",) and len(first.path) > 1:
        where, first = f"step {int(first.path[1]) + 1}: ", first._replace(path=first.path[2:])
    if first.kind == "extra_forbidden":
        model = next((_MODEL_UNDER[key] for key in reversed(parents) if key in _MODEL_UNDER), root)
        return f"{where}unknown key {quoted(first.field)}. {_suggest(str(first.path[-1]), model.model_fields)}"
    if first.kind == "missing":
        return f"{where}`{first.field}` is missing"
    if first.field == "action_type":
        given = first.value
        shown = f" {quoted(given)}" if isinstance(given, str) and given.replace("_", "").isalpha() else ""
        return f"{where}`action_type`{shown} is unknown. {_suggest(str(given), [a.value for a in BrowserActionType])}"
    return f"{where}{f'`{first.field}`' if first.path else 'it'} {first.message.removeprefix('Input ')}"


def _suggest(word: str, choices: Iterable[str]) -> str:
    word, known = word.lower(), list(choices)
    near = [choice for choice in known if choice == _ELSEWHERE.get(word)]
    near += [choice for choice in known if choice.endswith(f"_{word}")] + similar(word, known)
    return did_you_mean(near[:1]) or f"Use one of: {', '.join(known)}"


def _broken(path: object, problem: str) -> UsageError:
    return UsageError(f"{path}: {problem}{'' if problem.endswith('?') else '.'}", reason="bad_lesson")


def _too_large(subject: str) -> UsageError:
    return UsageError(
        f"{subject} is too large: the limit for a lesson is {MAX_FILE_BYTES // 1_000_000} MB. Split it into several.",
        reason="lesson_too_large",
    )
