#!/usr/bin/env python3
"""PreToolUse hook: Iris's gate for Claude's browser tools.

Denies with a reason, prints nothing to let a call pass, and on any failure lets it pass with a warning.
The rules are the installed Iris's own. This file only finds them, as Claude Code copies a plugin away from its
repository and Iris may live in another environment. Nothing here is looked up in the project being worked on.
"""

from __future__ import annotations

import json
import os
import re
import sys
import types
from collections.abc import Iterator
from pathlib import Path

BROWSER_TOOL = re.compile(r"mcp__(.*[_-])?claude[ _-]*(((in|for)[ _-]*)?chrome|browser|preview)__", re.IGNORECASE)


def packages(project: Path) -> Iterator[Path]:
    """Where the `iris` package may be, best first."""
    plugins = Path(__file__).resolve().parent.parent.parent
    if plugins.name == "plugins" and (plugins.parent / "pyproject.toml").is_file():
        yield plugins.parent / "iris"
    try:
        # Left by `iris mcp` each time it starts.
        noted = Path(os.fsdecode((Path.home() / ".cache" / "empirica-iris" / "package").read_bytes()))
        if noted.is_absolute():
            yield noted
    except (OSError, RuntimeError):
        pass
    # An empty or relative entry in PYTHONPATH or PATH names the project.
    for entry in map(Path, sys.path):
        if entry.is_absolute() and entry.resolve() not in (project.resolve(), Path.cwd()):
            yield entry / "iris"
    for folder in map(Path, os.get_exec_path()):
        for command in (folder / "iris", folder / "iris.exe"):
            if folder.is_absolute() and os.path.isfile(command):
                yield from installed_with(command.resolve())


def installed_with(command: Path) -> Iterator[Path]:
    """The package behind a console script, found without running it."""
    prefix = command.parent.parent
    for site in (*prefix.glob("lib/python3*/*-packages"), prefix / "Lib" / "site-packages"):
        yield site / "iris"
        for editable in site.glob("*empirica_iris*.pth"):
            yield from (site / line / "iris" for line in editable.read_text(encoding="utf-8").splitlines())


def main() -> None:
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig"))
        if not BROWSER_TOOL.match(event["tool_name"]):
            return
        start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".").absolute()
        found = next((path for path in packages(start) if os.path.isfile(path / "sentinel" / "hook.py")), None)
        if found is None:
            raise LookupError("Iris is not installed. Install `empirica-iris[mcp]` so that `iris` is on PATH.")
        # A bare stand-in for the package, so that its `__init__` and dependencies are not loaded.
        sys.modules["iris"] = types.ModuleType("iris")
        sys.modules["iris"].__path__ = [str(found)]
        from iris.sentinel.hook import denial

        reason = denial(event["tool_name"], event.get("tool_input"), start)
    except Exception as error:
        cause = str(error) if hasattr(error, "reason") or type(error) is LookupError else repr(error)[:300]
        warning = f"Warning: the Iris gate let this browser call through unchecked. {cause}"
        print(warning, file=sys.stderr)
        # Claude Code shows `systemMessage` to the user. With no decision, its own permission prompt still applies.
        print(json.dumps({"systemMessage": warning}))
        return
    if reason:
        output = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": output}))


if __name__ == "__main__":
    main()
