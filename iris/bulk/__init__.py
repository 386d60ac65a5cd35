"""Run a lesson for every row of a file, at most once each. Each name is loaded when it is first used."""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from iris.bulk.input.table import read_rows
    from iris.bulk.jobs import answer_rows, run_rows
    from iris.bulk.records import JobResult

_HOMES = {"JobResult": "records", "answer_rows": "jobs", "read_rows": "input.table", "run_rows": "jobs"}

__all__ = ["JobResult", "answer_rows", "read_rows", "run_rows"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'iris.bulk' has no attribute {name!r}")
    return getattr(importlib.import_module(f"iris.bulk.{_HOMES[name]}"), name)
