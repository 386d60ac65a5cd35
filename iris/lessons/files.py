"""One lesson file: reading it as people write it, and writing it so that no crash can damage it."""

from __future__ import annotations

import contextlib
import difflib
import json
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError

from iris.errors import UsageError
from iris.lessons import browser_schema as schema
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserActionType, BrowserLesson
from iris.lessons.validation import check_lesson, check_version, lesson_problem
from iris.mapper.elements import Bounds
from iris.text import quoted

MAX_FILE_BYTES = 5_000_000

_TEXT_KEYS = ("action_value", "element_name", "element_context")
_MODEL_UNDER: dict[str, type[BaseModel]] = {
    "steps": schema.BrowserLessonStep,
    "parameters": schema.Parameter,
    "to": schema.DropTarget,
    "evidence": schema.Evidence,
    "expect": schema.Expectation,
    "writes": schema.ExpectedWrite,
    "element_bounds": Bounds,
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
    return lesson


def write_lesson(lesson: BrowserLesson, path: str | os.PathLike[str]) -> Path:
    """Replace the file in one step. A reader, or the disk after a crash, has the old lesson or the new one."""
    check_lesson(lesson)
    try:
        content = (json.dumps(to_data(lesson), indent=2, ensure_ascii=False) + "\n").encode()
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
    data = {"format_version": lesson.format_version, **lesson.model_dump(mode="json", exclude_defaults=True)}
    for parameter in data.get("parameters", {}).values():
        if parameter.get("secret"):
            parameter.pop("default", None)
    # A step without `order` is read as following the one before it, so it is all or none.
    if any(step.order for step in lesson.steps):
        data["steps"] = [{"order": 0, **step} for step in data["steps"]]
    return data


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a lesson file, as Iris writes it."""
    described = BrowserLesson.model_json_schema()
    described["properties"]["$schema"] = {"type": "string"}
    described["properties"]["format_version"]["const"] = FORMAT_VERSION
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


def write_atomically(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path))  # a link stays a link
    temporary = target.with_name(f".iris-{os.urandom(8).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(temporary, "xb") as file:
            with contextlib.suppress(OSError):  # a file that its author made private stays private
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, target)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written: {error.strerror}. Nothing was changed. Check its folder, or choose another.",
            reason="write_failed",
        ) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
    with contextlib.suppress(OSError):  # Windows cannot open a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while another process is reading the target.
    for _ in range(50 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)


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


def _tidy(data: dict[str, Any]) -> None:
    """Turn the short cuts of hand-written files into the format."""
    data.pop("$schema", None)
    order = 0
    for step in data["steps"] if isinstance(data.get("steps"), list) else ():
        if isinstance(step, dict):
            order = step.setdefault("order", order)
            step.update({key: step[key].text for key in _TEXT_KEYS if isinstance(step.get(key), _Written)})
    parameters = data.get("parameters")
    if isinstance(parameters, list) and all(isinstance(name, str) for name in parameters):
        parameters = data["parameters"] = dict.fromkeys(parameters)
    if not isinstance(parameters, dict):
        return
    for name, given in parameters.items():
        parameter = parameters[name] = given if isinstance(given, dict) else {"default": given}
        if isinstance(parameter.get("default"), _Written):
            parameter["default"] = parameter["default"].text


def _explain(error: ValidationError) -> str:
    errors = error.errors(include_url=False)
    # A misspelt key also shows as a missing one; the misspelling says more.
    first = next(
        (e for e in errors if e["type"] == "extra_forbidden" and e["loc"][:-1] == errors[0]["loc"][:-1]), errors[0]
    )
    location, where = first["loc"], ""
    if location[:1] == ("steps",) and len(location) > 1:
        where, location = f"step {int(location[1]) + 1}: ", location[2:]
    field = ".".join(map(str, location))[:120]
    if first["type"] == "extra_forbidden":
        parents = first["loc"][:1] if first["loc"][0] == "parameters" else first["loc"][:-1]
        model = next((_MODEL_UNDER[key] for key in reversed(parents) if key in _MODEL_UNDER), BrowserLesson)
        return f"{where}unknown key {quoted(field)}. {_suggest(str(location[-1]), model.model_fields)}"
    if first["type"] == "missing":
        return f"{where}`{field}` is missing"
    if field == "action_type":
        given = first["input"]
        shown = f" {quoted(given)}" if isinstance(given, str) and given.replace("_", "").isalpha() else ""
        return f"{where}`action_type`{shown} is unknown. {_suggest(str(given), [a.value for a in BrowserActionType])}"
    message = "should be a JSON object" if first["type"] == "model_type" else first["msg"].removeprefix("Input ")
    return f"{where}{f'`{field}`' if field else 'it'} {message}"


def _suggest(word: str, choices: Iterable[str]) -> str:
    word, known = word[:100].lower(), list(choices)
    near = [choice for choice in known if choice == _ELSEWHERE.get(word)]
    near += [choice for choice in known if choice.endswith(f"_{word}")] + difflib.get_close_matches(word, known, n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Use one of: {', '.join(known)}"


def _broken(path: object, problem: str) -> UsageError:
    return UsageError(f"{path}: {problem}{'' if problem.endswith('?') else '.'}", reason="bad_lesson")


def _too_large(subject: str) -> UsageError:
    return UsageError(
        f"{subject} is too large: the limit for a lesson is {MAX_FILE_BYTES // 1_000_000} MB. Split it into several.",
        reason="lesson_too_large",
    )
