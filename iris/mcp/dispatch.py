"""Find a tool's handler, and turn whatever goes wrong in a call into an error that a model can read."""

from __future__ import annotations

import importlib
import logging

from iris.errors import IrisError
from iris.mcp.catalog import Tool
from iris.mcp.clients import Handler
from iris.mcp.replies import Reply, failure

_log = logging.getLogger(__name__)


def handler_of(tool: Tool) -> Handler:
    module, _, function = tool.home.rpartition(".")
    return getattr(importlib.import_module(f"iris.mcp.{module}"), function)  # type: ignore[no-any-return]


def failed(name: str, error: Exception) -> Reply:
    if isinstance(error, IrisError):
        return failure(error)
    _log.error("%s failed", name, exc_info=error)
    message = f"Iris met an unexpected {type(error).__name__}. Look at the page before repeating an action."
    return failure(IrisError(message, reason="internal_error"))
