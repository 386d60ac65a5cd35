"""Iris: a browser runtime for agents. The right element or a refusal; every change through a gate; replay, no model.

Importing this does nothing: each name is loaded when it is first used.
"""

from __future__ import annotations

import importlib

__version__ = "0.2.0"

TYPE_CHECKING = False  # `typing` itself takes milliseconds to import.
if TYPE_CHECKING:
    from iris import async_api as async_api
    from iris.batch.plan import BatchPlan, LessonMatch
    from iris.batch.results import RunResult, StepResult
    from iris.batch.target import Target
    from iris.bulk import run_rows
    from iris.errors import GateDenied, IrisError, ReplayError, UsageError
    from iris.mapper.page_map import MappedElement, PageMap
    from iris.policy.rules import Approval
    from iris.sync_api import Browser, attach, connect, launch, replay

_HOMES = {
    **dict.fromkeys(("BatchPlan", "LessonMatch"), "batch.plan"),
    **dict.fromkeys(("RunResult", "StepResult"), "batch.results"),
    "Target": "batch.target",
    **dict.fromkeys(("GateDenied", "IrisError", "ReplayError", "UsageError"), "errors"),
    **dict.fromkeys(("MappedElement", "PageMap"), "mapper.page_map"),
    "Approval": "policy.rules",
    "run_rows": "bulk",
    **dict.fromkeys(("Browser", "attach", "connect", "launch", "replay"), "sync_api"),
}

__all__ = [
    "Approval", "BatchPlan", "Browser", "GateDenied", "IrisError", "LessonMatch", "MappedElement", "PageMap",
    "ReplayError", "RunResult", "StepResult", "Target", "UsageError", "attach", "connect", "launch", "replay",
    "run_rows",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name == "async_api":
        return importlib.import_module("iris.async_api")
    if name not in _HOMES:
        raise AttributeError(f"module 'iris' has no attribute {name!r}")
    return getattr(importlib.import_module(f"iris.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "async_api"]
