"""Call a tool in a shell session, and print its reply."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from iris.cli.common import printable
from iris.errors import UsageError
from iris.shell.client import Message, Session
from iris.shell.sessions import DEFAULT, project_dir


def add_session_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", metavar="NAME", help=f"which browser and gate of this project ({DEFAULT})")
    parser.add_argument("--json", action="store_true", help="print the reply as JSON")


def session_of(args: argparse.Namespace) -> Session:
    return Session(project_dir(), DEFAULT if args.session is None else args.session)


def browser_options(args: argparse.Namespace) -> Message:
    """The flags that were given for the session's browser. The server is in another folder, so paths are whole."""
    options = {name: getattr(args, name, None) for name in ("headed", "timeout_ms", "cdp_url", "idle_timeout_s")}
    options |= {name: whole_path(getattr(args, name)) for name in ("state", "profile") if getattr(args, name, None)}
    if sum(bool(options.get(name)) for name in ("state", "profile", "cdp_url")) > 1:
        raise UsageError("Give only one of --state, --profile and --cdp-url.", reason="bad_argument")
    return {name: value for name, value in options.items() if value is not None and value is not False}


def whole_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def call(
    args: argparse.Namespace, tool: str, arguments: Message, *, start_with: Message | None = None, **more: Any
) -> Message:
    session = session_of(args)
    request = {
        "verb": f"iris {args.command}",
        "tool": tool,
        "arguments": {name: value for name, value in arguments.items() if value is not None},
        "facts": args.json,
        "environment": dict(os.environ),  # Only the server knows which variables iris.toml names as secrets.
        **more,
    }
    try:
        return session.request(request, start_with=start_with, ask=_ask if sys.stdin and sys.stdin.isatty() else None)
    finally:
        for notice in session.notices:
            print(printable(f"iris: {notice}"), file=sys.stderr)


def _ask(question: str) -> bool:
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def save_picture(reply: Message, path: Path) -> Message:
    if reply.get("png"):
        import base64

        from iris.files import write_atomically

        write_atomically(path, base64.b64decode(reply["png"]))
        reply["text"] += f"\nSaved {path}"
        reply["facts"]["path"] = str(path)
    return reply


def show(args: argparse.Namespace, reply: Message) -> int:
    """Print it, and give the exit code."""
    if args.json:
        failure = {} if reply["ok"] else {"reason": reply["reason"], "message": reply["text"]}
        print(json.dumps({**reply["facts"], "ok": reply["ok"], "text": reply["text"], **failure}))
    if not (args.json and reply["ok"]):
        print(printable(reply["text"]), file=sys.stdout if reply["ok"] else sys.stderr, flush=True)
    return int(reply["code"])
