"""The `iris` command.

Each command is a module here with `add_arguments(parser)` and `run(args) -> int`. Only the chosen one is imported.
Exit codes: 0 success, 1 a failed run, 2 bad usage, 130 interrupted, 141 the output's reader left.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import json
import os
import sys
from collections.abc import Sequence

from iris import __version__
from iris.cli.common import orderly_interrupts, printable
from iris.errors import IrisError, UsageError
from iris.remedies import COMMAND_LINE

_COMMANDS = {
    "demo": "See Iris work on a small bundled site",
    "install": "Get a Chromium for Iris to drive",
    "doctor": "Check the browser, the ledger, the stores and the settings",
    "map": "Show what is on a page",
    "record": "Record a lesson by doing the job in a browser",
    "run": "Replay a lesson, once or for every row of a file",
    "fix": "Run a lesson to the step that fails, and repair it there",
    "lessons": "List, show, edit, check, import and export lessons",
    "secrets": "Keep a lesson's passwords in the system's keychain",
    "report": "Write the HTML report of a run",
    "dashboard": "Browse runs, denials, heals and scores",
    "mcp": "Serve Iris to MCP clients",
    "worker": "Run rows for `iris run --engine temporal`",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")  # A page's text may not fit the terminal's encoding.
    try:
        return _run(words)
    except IrisError as error:
        error.reword(COMMAND_LINE)
        if "--json" in words:
            print(json.dumps({"ok": False, "reason": error.reason, "message": str(error)}))
        print(printable(f"iris: {error}"), file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("iris: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="iris",
        description="A browser runtime for agents: the right element or a refusal, every change through a gate.",
        epilog="Start with `iris demo`. `iris COMMAND --help` says more.",
    )
    parser.add_argument("--version", action="version", version=f"iris {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary + ".", formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            importlib.import_module(f"iris.cli.{name}").add_arguments(command)
    try:
        args = parser.parse_args(words)
    except SystemExit as stop:
        if stop.code and "--json" in words:
            print(
                json.dumps({"ok": False, "reason": "bad_argument", "message": "The arguments are wrong; see --help."})
            )
        raise
    if words[:1] != [args.command]:
        parser.print_help()
        return 2
    # The others have an event loop or a Ctrl-C of their own.
    plain = args.command in ("demo", "doctor", "map", "run", "fix") and not getattr(args, "data", None)
    with orderly_interrupts() if plain else contextlib.nullcontext():
        return int(importlib.import_module(f"iris.cli.{args.command}").run(args))
