"""Each tool's arguments: checked with an error that names the way out, and described in few tokens."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema, field_validator, model_validator

from iris.batch.target import parse_steps
from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLessonStep, Condition
from iris.lessons.steps import ACTIONS
from iris.lessons.tree import MAX_DEPTH, depth, walk_steps
from iris.mapper.elements import Bounds
from iris.mcp.replies import MAX_TOKENS
from iris.model_errors import Problem, problems
from iris.text import quoted, similar

A = TypeVar("A", bound="Arguments")

_MOST_STEPS = 500
_UNLISTED = ("title", "minimum", "maximum", "maxLength", "additionalProperties")
_TEXT = {"type": "string"}
_STEP: dict[str, Any] = {
    "type": "object",
    "properties": {
        "action_type": {"type": "string", "enum": [action.value for action in ACTIONS]},
        **dict.fromkeys(("element_ref", "element_role", "element_name"), _TEXT),
        "element_context": {"type": "string", "description": "Text of its row, card or dialog"},
        "element_selector": _TEXT,
        "point": {"type": "array", "items": {"type": "number"}, "description": "[x, y]"},
        "action_value": _TEXT,
        "to": {"type": "string", "description": "drag: a ref or name"},
        "output": {"type": "string", "description": "extract: a name"},
        "fields": {"type": "string", "description": "extract every match: JSON {key: {element_*, action_value}}"},
        "next": {"type": "string", "description": "extract all pages: Next's ref or name"},
        "condition": {"type": "string", "enum": list(get_args(Condition))},
        "subject": _TEXT,
        "timeout_ms": {"type": "integer"},
    },
    "required": ["action_type"],
}
_NESTED = {"to", "next", "fields", "when", "steps", "else_steps", "params"}
"""They may come as JSON text, which is how the schema offers them."""
_FLOW = {
    "optional": {"type": "boolean"},
    "when": {"type": "string", "description": "if, repeat: an assert as JSON"},
    "steps": {"type": "string", "description": "JSON"},
    "else_steps": _TEXT,
    "items": {"type": "string", "description": "for_each: {{list}}; gives {{item.key}}"},
    "lesson": _TEXT,
    "params": {"type": "string", "description": "call: JSON"},
}
_TREE = {**_STEP, "properties": {**_STEP["properties"], **_FLOW}}
_STEP_SPELLINGS = {
    "then": "steps",
    "else": "else_steps",
    "action": "action_type",
    **{part: f"element_{part}" for part in ("ref", "role", "name", "context", "selector")},
    "ref_id": "element_ref",
    **dict.fromkeys(("value", "text", "url", "key"), "action_value"),
}

Budget = Annotated[int, Field(ge=50, le=1_000_000)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
# Some clients refuse an object that lists no properties, so it is offered as text. An object is taken too.
Params = Annotated[dict[str, Any] | None, WithJsonSchema({"type": "string", "description": "A JSON object"})]
Output = Annotated[Any, WithJsonSchema({"type": "string", "description": "What the script returned"})]


def _is_filler(name: str, value: Any) -> bool:
    """A client in strict mode sends every argument, and empty values for those that it does not mean."""
    if isinstance(value, dict) and name in ("to", "when", "next"):
        return all(_is_filler(*pair) or pair[0] == "condition" for pair in value.items())
    if isinstance(value, str | list | dict):
        return not value and name != "action_value" and (name != "items" or value == "")
    return value is None or (not value and name in ("start", "last", "max_tokens", "timeout_ms", "max_times"))


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    spellings: ClassVar[dict[str, str]] = {}
    """Other names that callers reach for."""

    @classmethod
    def parse(cls: type[A], tool: str, given: Mapping[str, Any]) -> A:
        values = {cls.spellings.get(name, name): value for name, value in given.items() if not _is_filler(name, value)}
        if values.get("know") == values.get("uncertainty") == 0 and "phase" not in values:
            del values["know"], values["uncertainty"]
        for name in values.keys() & {"steps", "params", "change", "region", "allow_writes", "answers"}:
            if isinstance(values[name], str):  # Some clients send what is nested as JSON text.
                with contextlib.suppress(ValueError, RecursionError):
                    values[name] = json.loads(values[name])
        for name in values.keys() & {"action", "format", "phase", "what"}:
            if isinstance(values[name], str):
                word = values[name].strip().lower()
                values[name] = "javascript" if word in ("js", "script", "evaluate") else word
        try:
            return cls.model_validate(values if cls.model_fields else {k: v for k, v in values.items() if k != "note"})
        except ValidationError as error:
            wrong = "; ".join(map(cls._problem, problems(error)[:3]))
            takes = ", ".join(cls.model_fields) or "no arguments"
            raise UsageError(f"{wrong}. {tool} takes {takes}. Nothing was done.", reason="bad_argument") from None

    @classmethod
    def _problem(cls, problem: Problem) -> str:
        if problem.kind != "extra_forbidden":
            return str(problem)
        near = similar(problem.field, cls.model_fields)
        return f"There is no argument `{problem.field}`" + (f" (did you mean `{near[0]}`?)" if near else "")

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        properties = {name: _bare(field) for name, field in schema["properties"].items()}
        properties = properties or {"note": {"type": "string", "description": "Unused"}}
        required = {"required": schema["required"]} if "required" in schema else {}
        return {"type": "object", "properties": properties, **required}


def _bare(schema: dict[str, Any]) -> dict[str, Any]:
    """Without titles and limits, and without `null`, which only says that it may be left out."""
    kinds = [kind for kind in schema.pop("anyOf", ()) if kind.get("type") != "null"]
    schema |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds} if kinds else {}
    return {key: value for key, value in schema.items() if key not in _UNLISTED and (key != "default" or value)}


class Map(Arguments):
    spellings: ClassVar = {"ref": "region"}

    format: Literal["text", "svg", "diff"] = "text"
    region: Annotated[
        str | Bounds | None,
        WithJsonSchema({"type": "string", "description": "A ref, or x,y,width,height"}),
    ] = None
    max_tokens: Budget = MAX_TOKENS
    start: int | None = Field(None, ge=1, description="First line")
    links: bool = False

    @model_validator(mode="before")
    @classmethod
    def _flags(cls, values: dict[str, Any]) -> dict[str, Any]:
        asked = [word for word in ("svg", "diff") if values.pop(word, False)]
        return {**values, "format": asked[0]} if asked else values

    @field_validator("region", mode="before")
    @classmethod
    def _box(cls, value: Any) -> Any:
        sides = value.split(",") if isinstance(value, str) and "," in value else value
        try:
            if isinstance(sides, list):
                sides = dict(zip(("x", "y", "width", "height"), sides, strict=True))
            return sides if isinstance(sides, str) else Bounds.model_validate(sides)
        except ValueError:
            raise ValueError('it must be a ref such as "e5", or a box such as "0,0,600,400"') from None


class Preview(Map):
    url: str | None = Field(None, description="Preview it, logged out. Any preflight will do")


class Find(Arguments):
    spellings: ClassVar = {"text": "query", "name": "query", "element_name": "query", "element_role": "role"}

    query: str = Field("", max_length=1_000)
    role: str | None = None
    links: bool = False
    max_tokens: Budget = 1_500

    @model_validator(mode="after")
    def _something(self) -> Find:
        if not (self.query.strip() or self.role):
            raise ValueError("Give `query`, the words to look for, or a `role`")
        return self


class Match(Arguments):
    spellings: ClassVar = {"name": "lesson", "lesson_name": "lesson"}

    lesson: str
    params: Params = None


class Compile(Arguments):
    spellings: ClassVar = Match.spellings

    lesson: str | None = Field(None, description="Default: last matched")
    params: Params = None


class Plan(Arguments):
    """What `iris_execute` takes with or without a browser."""

    spellings: ClassVar = {**Match.spellings, "plan_id": "plan"}

    lesson: str | None = None
    params: Params = None
    plan: str | None = None

    @field_validator("plan", mode="before")
    @classmethod
    def _its_id(cls, value: Any) -> Any:
        """Of a whole reply that is passed back, only the id counts."""
        named = re.search(r"plan-[0-9a-f]{8}", str(value)[:2_000])
        if named is None and not isinstance(value, str):
            raise ValueError("it must be the id that iris_compile gave; to run steps of your own, use iris_act")
        return named[0] if named else value

    @model_validator(mode="after")
    def _one_job(self) -> Plan:
        jobs = [name for name in ("lesson", "plan", "resume") if name in type(self).model_fields]
        if sum(bool(getattr(self, name)) for name in jobs) != 1:
            raise ValueError(f"Give one of `{'`, `'.join(jobs)}`")
        return self


class Execute(Plan):
    base_url: str | None = None
    fresh: bool = Field(False, description="First drop tabs and cookies")
    dry_run: bool = Field(False, description="Stop at the first write, unsent")
    allow_writes: list[str] = Field(default_factory=list, description="dry_run: URL globs")
    heal: Literal["report", "update", "off"] = Field("report", description="update: keep heals and the choice")
    resume: bool = Field(False, description="Go on where steps stopped")
    choice: str | None = Field(None, description="resume: the ref to use")
    landed: bool | None = Field(None, description="resume: did the unknown step take effect")
    know: Share | None = None
    uncertainty: Share | None = None

    @field_validator("resume", mode="before")
    @classmethod
    def _a_run(cls, value: Any) -> Any:
        return bool(isinstance(value, str) and re.fullmatch(r"[0-9a-f]{32}", value)) or value

    @model_validator(mode="after")
    def _together(self) -> Execute:
        if (self.know is None) != (self.uncertainty is None):
            raise ValueError("Give both `know` and `uncertainty`, or neither")
        if not self.resume and (self.choice or self.landed):
            raise ValueError("`choice` and `landed` go with resume=true")
        if self.resume and (self.params or self.dry_run):
            raise ValueError("A resumed run keeps the `params` and `dry_run` that it began with")
        if self.fresh and not self.lesson:
            raise ValueError("`fresh` goes with `lesson`")
        return self


class Steps(Arguments):
    spellings: ClassVar = {"actions": "steps"}

    steps: Annotated[list[Any], WithJsonSchema({"type": "array", "items": _STEP})]
    params: Params = None

    @field_validator("steps", mode="before")
    @classmethod
    def _steps(cls, value: Any) -> list[BrowserLessonStep]:
        listed = [value] if isinstance(value, dict) else value
        if not isinstance(listed, list) or not listed or not all(isinstance(step, dict) for step in listed):
            raise ValueError('it must be a list of steps such as {"action_type":"click","element_ref":"e5"}')
        if len(listed) > _MOST_STEPS:
            raise ValueError(f"one call takes at most {_MOST_STEPS} steps")
        steps = parse_steps([_spelled_out(step, str(number)) for number, step in enumerate(listed, 1)])
        if len(list(walk_steps(steps))) > _MOST_STEPS:
            raise ValueError(f"one call takes at most {_MOST_STEPS} steps")
        return sorted(steps, key=lambda step: step.order) if all("order" in step for step in listed) else steps


class Act(Steps):
    steps: Annotated[list[Any], WithJsonSchema({"type": "array", "items": _TREE})] = Field(default_factory=list)
    script: str | None = Field(None, description="Instead of steps: JavaScript")
    max_tokens: Budget | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Act:
        if bool(self.steps) == bool(self.script):
            raise ValueError("Give `steps`, or else `script`")
        return self


def _spelled_out(given: dict[str, Any], number: str) -> dict[str, Any]:
    step = {
        name: value
        for name, value in given.items()
        if not _is_filler(name, value) or (name in ("value", "text") and value is not None)
    }
    target = step.pop("target", None)
    if isinstance(target, dict):
        step |= target
    elif isinstance(target, list):
        step["point"] = target
    elif target is not None:
        step["element_ref" if re.fullmatch(r"e\d+", str(target)) else "element_name"] = target
    if isinstance(step.get("point"), dict):
        step |= step.pop("point")
    if "x" in step and "y" in step:
        step["point"] = step.pop("x"), step.pop("y")
    for spelling, name in _STEP_SPELLINGS.items():
        if spelling in step and name not in step:
            step[name] = step.pop(spelling)
    for nested in step.keys() & _NESTED:
        if isinstance(step[nested], str) and step[nested].startswith(("{", "[")):
            with contextlib.suppress(ValueError, RecursionError):
                step[nested] = json.loads(step[nested])
    for other in ("to", "next"):
        if isinstance(step.get(other), str):
            step[other] = {"element_ref" if re.fullmatch(r"e\d+", step[other]) else "element_name": step[other]}
    if isinstance(step.get("action_value"), list):
        step["action_value"] = "\n".join(map(str, step["action_value"]))
    if step.get("point") == [0, 0] and any(name.startswith("element_") for name in step):
        del step["point"]
    # A client that fills in everything has no empty value to send for an enum.
    if "timeout_ms" in given and str(step.get("action_type")).lower() != "assert":
        step.pop("condition", None)
    if str(step.get("action_type")).lower() == "extract":
        step.setdefault("output", f"step_{number.replace('.', '_')}")
    if isinstance(step.get("when"), dict):
        step["when"] = _spelled_out({"action_type": "assert", **step["when"]}, number)
    for branch, label in (("steps", ""), ("else_steps", ".else")):
        if isinstance(step.get(branch), list) and depth(number) <= MAX_DEPTH:
            step[branch] = [
                _spelled_out(inner, f"{number}{label}.{at}") if isinstance(inner, dict) else inner
                for at, inner in enumerate(step[branch], 1)
            ]
    if unknown := sorted(step.keys() - {"as", *BrowserLessonStep.model_fields}):
        fields = ", ".join(_TREE["properties"])
        raise ValueError(f"step {number} has no field {quoted(unknown[0], 40)}; a step has {fields}")
    return step


class Record(Arguments):
    spellings: ClassVar = {"lesson": "name", "lesson_name": "name"}

    action: Literal["save", "start", "stop", "discard", "edit"] = "save"
    name: str | None = None
    description: str = ""
    last: int | None = Field(None, ge=1, description="save: how many steps")
    overwrite: bool = False
    params: Annotated[
        dict[str, str] | None,
        WithJsonSchema({"type": "string", "description": "Name parameters: JSON {name: value used}"}),
    ] = None
    answers: list[Literal["yes", "no"]] = Field(default_factory=list, description="To its questions, in order")
    step: str | None = Field(None, description="edit: its number or path")
    change: Annotated[
        dict[str, Any] | str | None,
        WithJsonSchema({"type": "string", "description": 'edit: JSON of new fields, or "remove"'}),
    ] = None

    @field_validator("answers", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        listed = value if isinstance(value, list) else [value]
        return [("yes" if each else "no") if isinstance(each, bool) else str(each).strip().lower() for each in listed]


class Assess(Arguments):
    phase: Literal["preflight", "check", "postflight"]
    know: Share
    uncertainty: Share
    intent: str = ""


class Read(Arguments):
    spellings: ClassVar = {
        **dict.fromkeys(("kind", "type", "action", "mode"), "what"),
        **dict.fromkeys(("javascript", "js", "code", "expression"), "script"),
    }

    what: Literal["text", "console", "network", "tabs", "screenshot", "javascript"] = "text"
    script: str | None = None
    query: str = Field("", description="Only lines with these")
    marks: bool = Field(False, description="screenshot: show refs")
    full_page: bool = False
    max_tokens: Budget = MAX_TOKENS
    start: int = Field(0, ge=0, description="Where to go on from")

    @model_validator(mode="before")
    @classmethod
    def _scripted(cls, values: dict[str, Any]) -> dict[str, Any]:
        values = {"what": "javascript", **values} if values.get("script") else values
        if bool(values.get("script")) != (values.get("what") == "javascript"):
            raise ValueError('`script` and what="javascript" go together')
        return values


class Lessons(Arguments):
    spellings: ClassVar = {**Record.spellings, "search": "query", "domain": "query"}

    action: Literal["list", "search", "show"] | None = None
    query: str | None = None
    url: str | None = None
    name: str | None = None

    @model_validator(mode="after")
    def _enough(self) -> Lessons:
        if self.action == "show" and not self.name:
            raise ValueError("`show` needs the lesson's `name`")
        if self.action == "search" and not (self.query or self.url or self.name):
            raise ValueError("`search` needs a `query` or a `url`")
        return self


class PhaseTwo(Arguments):
    spellings: ClassVar = dict.fromkeys(("output", "js_result", "map_result", "data"), "result")

    result: Output = None


class TwoPhaseMap(Map, PhaseTwo):
    spellings: ClassVar = {**Map.spellings, **PhaseTwo.spellings}


class MapResult(TwoPhaseMap):
    result: Output
