"""Pydantic's complaints as plain values, which each reader puts into a sentence of its own."""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic import ValidationError

_PLAIN = {
    "extra_forbidden": "there is no such key",
    "missing": "it is missing",
    "model_type": "should be a JSON object",
}


class Problem(NamedTuple):
    path: tuple[str | int, ...]
    kind: str
    """Pydantic's error type, such as `missing`, or `extra_forbidden` for an unknown key."""
    message: str
    value: Any
    """What was given. It may be a secret."""

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))[:120]

    def __str__(self) -> str:
        return f"`{self.field}`: {self.message}" if self.path else self.message


def problems(error: ValidationError, *under: str) -> list[Problem]:
    """Every problem, the most telling first. `under` is put before each path."""
    found = [
        Problem(
            (*under, *e["loc"]), e["type"], _PLAIN.get(e["type"], e["msg"].removeprefix("Value error, ")), e["input"]
        )
        for e in error.errors(include_url=False)
    ]
    # A misspelt key also shows as a missing one; the misspelling says more.
    parent = found[0].path[:-1]
    return sorted(found, key=lambda problem: not (problem.kind == "extra_forbidden" and problem.path[:-1] == parent))
