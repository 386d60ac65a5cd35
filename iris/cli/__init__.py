"""The `iris` command.

Each command, or family of verbs, is a module here with `add_arguments(parser)` and `run(args) -> int`. Only the chosen
one is imported.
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
from types import ModuleType
from typing import Any

from iris import __version__
from iris.cli.common import orderly_interrupts, printable
from iris.errors import IrisError, UsageError
from iris.remedies import COMMAND_LINE

_COMMANDS = {
    "demo": "See Iris work on a small bundled site",
    "install": "Get a Chromium for Iris to drive, or the skill for a coding agent",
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
_SESSION_VERBS = {
    "open": "Open the gate and a page, in a browser that outlives the command",
    "find": "Show the lines of the page that hold these words",
    "read": "Read the page's text, its console, its requests or the tabs, or take a screenshot",
    "assess": "Open or close the gate",
    "act": "Do several steps, of any kind",
    "eval": "Run a script that may change the page",
    "save": "Keep the steps that were done as a lesson",
    "discard": "Forget the steps that were done, so that a lesson starts here",
    "resume": "Go on with the run that stopped",
    "sessions": "List the open sessions",
    "close": "End a session, with its browser and gate",
}
_STEP_VERBS = {
    "click": "Click an element",
    "type": "Replace the text of a field",
    "set": "Set a drop-down, a box, a date or a slider: an option's label, true or false, an ISO date, a number",
    "key": "Press a key, such as Enter or Control+a",
    "hover": "Move the pointer over an element",
    "scroll": "Scroll by pixels, or bring an element into view",
    "drag": "Drag an element onto another, or by DX,DY pixels",
    "upload": "Give files to a file field",
    "download": "Click an element, and save the file that comes",
    "goto": "Open an address",
    "back": "Go back",
    "forward": "Go forward",
    "reload": "Load the page again",
    "tab": "Change tabs: new, new:URL, close, latest, a position, or part of a title",
    "wait": "Wait for an element, or for seconds",
    "extract": "Read text, value, table, url, title or @attribute, as an output of the lesson",
    "expect": "Check that the page or an element has this text, as a step of the lesson",
}
_VERBS = _SESSION_VERBS | _STEP_VERBS
_EPILOG = f"""\
a browser in the shell:
  {" ".join(_SESSION_VERBS)}
  {" ".join(_STEP_VERBS)}

Start with `iris demo`. `iris COMMAND --help` says more."""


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
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"iris {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    summaries, chosen = _COMMANDS | _VERBS, None
    # A verb is run hundreds of times in a job, so it builds no other command's parser.
    for name in words[:1] if words[:1] and words[0] in summaries else summaries:
        listed: dict[str, Any] = {"help": summaries[name]} if name in _COMMANDS else {}
        command = commands.add_parser(
            name, description=summaries[name] + ".", formatter_class=argparse.RawDescriptionHelpFormatter, **listed
        )
        if words[:1] == [name]:
            _module(name).add_arguments(chosen := command)
    try:
        args = _parse_verb(chosen, words) if chosen and words[0] in _VERBS else parser.parse_args(words)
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
        return int(_module(args.command).run(args))


def _module(name: str) -> ModuleType:
    family = "session_verbs" if name in _SESSION_VERBS else "step_verbs" if name in _STEP_VERBS else name
    return importlib.import_module(f"iris.cli.{family}")


def _parse_verb(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Flags may stand between a verb's words. Whatever follows `--` is a word, which argparse forgets when they do."""
    cut = words.index("--") if "--" in words and words[0] in _STEP_VERBS else len(words)
    args = parser.parse_intermixed_args(words[1:cut], argparse.Namespace(command=words[0]))
    if words[cut + 1 :]:
        args.words = [*args.words, *words[cut + 1 :]]
    return args
