"""Lay a lesson's JSON out for a review: a line for what a step does, one for what follows, one for its evidence."""

from __future__ import annotations

import json
from typing import Any

_LESSON_FIRST = ("format_version", "name", "description", "start_url", "parameters", "gaps", "handlers", "steps")
_STEP_FIRST = ("action_type", "element_role", "element_name", "element_context", "action_value")
_EVIDENCE = ("order", "on_start_page", "element_ref", "element_bounds", "follows", "evidence")
_TREES = ("steps", "else_steps", "handlers")
_ONE_A_LINE = ("parameters", "gaps")


def laid_out(data: dict[str, Any]) -> str:
    lines = (_member(key, data[key], "  ") for key in _ordered(data, _LESSON_FIRST))
    return "{\n  " + ",\n  ".join(lines) + "\n}\n"


def _ordered(data: dict[str, Any], first: tuple[str, ...]) -> list[str]:
    return sorted(data, key=lambda key: first.index(key) if key in first else len(first))


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _member(key: str, value: Any, indent: str) -> str:
    inner = indent + "  "
    if not value or key not in (*_TREES, *_ONE_A_LINE):
        return f"{_compact(key)}: {_compact(value)}"
    if isinstance(value, dict):
        items, marks = [_compact({name: item})[1:-1] for name, item in value.items()], "{}"
    else:
        items, marks = [_step(item, inner) if key in _TREES else _compact(item) for item in value], "[]"
    return f"{_compact(key)}: {marks[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{marks[1]}"


def _step(step: dict[str, Any], indent: str) -> str:
    # A recorded selector is one more piece of evidence, unless it is all that names the element.
    evidence = (*_EVIDENCE, *(["element_selector"] if "evidence" in step and "element_name" in step else []))
    keys = _ordered(step, _STEP_FIRST)
    does = [key for key in keys if key not in (*evidence, "expect", *_TREES)]
    noted = [key for key in keys if key in evidence]
    groups = [does, ["expect"], noted] if "evidence" in step else [does + noted, ["expect"]]
    lines = (
        ", ".join(_member(key, step[key], indent + " ") for key in group if key in step)
        for group in (*groups, *([key] for key in _TREES))
    )
    return "{" + f",\n{indent} ".join(filter(None, lines)) + "}"
