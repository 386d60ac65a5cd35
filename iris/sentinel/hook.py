"""The gate as the Claude Code hook sees it.

An installed plugin may be older or newer than this package, so `denial` keeps its signature. This file and all that it
imports use only the standard library, and run on Python 3.9, the `python3` of macOS.
"""

from __future__ import annotations

import os
from pathlib import Path

from iris.sentinel.classification import browser_tool, is_praxic_chrome_tool


def denial(tool_name: str, tool_input: object, start: Path) -> str | None:
    """Why a call to one of Claude's browsers is denied, or None. Raises IrisError when the state cannot be read."""
    tool = browser_tool(tool_name) if tool_name.startswith("mcp__") else tool_name
    if tool is None or not is_praxic_chrome_tool(tool, tool_input):
        return None
    # Imported late, to keep a noetic call cheap.
    from iris.files import find_project_dir
    from iris.sentinel.embedded import EmbeddedLedger
    from iris.sentinel.empirica.state import InstanceReader, current_instance, find_project
    from iris.sentinel.publication import find_server
    from iris.sentinel.rules import judge

    chosen = os.environ.get("IRIS_PROJECT_DIR")
    project_dir = start / Path(chosen).expanduser() if chosen else find_project_dir(start)
    state_dir = project_dir / ".empirica" / "iris"
    transaction, aside = None, ""
    if project := find_project(project_dir):
        transaction = InstanceReader(project, current_instance()).read().transaction
    elif server := find_server(state_dir):
        transaction = EmbeddedLedger(state_dir, server).state()
    else:
        aside = f" No Iris MCP server is running for {project_dir}: if iris_assess is missing, reconnect it with /mcp."
    verdict = judge(transaction, tool[:80])
    return None if verdict.allowed else verdict.message + aside
