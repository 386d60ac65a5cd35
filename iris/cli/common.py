"""Flags and prompts that several commands share."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

from iris.errors import UsageError

if TYPE_CHECKING:
    from iris.policy.rules import Approval


def add_browser_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("browser")
    group.add_argument("--headed", action="store_true", help="show the browser's window")
    group.add_argument("--state", metavar="FILE", help="start with a saved login")
    group.add_argument("--profile", metavar="DIR", help="keep cookies and storage in this folder")
    group.add_argument("--timeout-ms", type=int, metavar="MS", help="how long a step waits for its target (5000)")


def launch_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "headless": False if args.headed else None,
        "storage_state": args.state,
        "profile": args.profile,
        "timeout_ms": args.timeout_ms,
        "approve": ask_in_terminal if sys.stdin and sys.stdin.isatty() else None,
    }


def ask_in_terminal(question: Approval, meanwhile: Callable[[], object] | None = None) -> bool:
    """`meanwhile` keeps the page's requests moving while a person does a task on it."""
    print(f"{printable(str(question))} [y/N] ", end="", file=sys.stderr, flush=True)
    if meanwhile is None or question.task is None:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    typed: list[bytes] = []
    # Not through sys.stdin, whose lock a thread that is still reading would hold at exit.
    reader = threading.Thread(target=lambda: typed.append(os.read(sys.stdin.fileno(), 1024)), daemon=True)
    reader.start()
    while reader.is_alive():
        meanwhile()
    return b"".join(typed).strip().lower() in (b"y", b"yes")


@contextlib.contextmanager
def orderly_interrupts() -> Iterator[None]:
    """Raise Ctrl-C between two of sync Playwright's messages. Inside one, it prints a traceback and loses the reply."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C waits for nothing.
        greenlet, asyncio = sys.modules.get("greenlet"), sys.modules.get("asyncio")
        loop = getattr(asyncio, "_get_running_loop", lambda: None)()
        asking = frame is not None and frame.f_code is ask_in_terminal.__code__
        if loop is None or greenlet is None or greenlet.getcurrent().parent is None or asking:
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(signal.default_int_handler, number, None)

    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def printable(text: str) -> str:
    """Page text must not be able to drive the terminal, or turn the rest of a line around."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)


def parse_params(pairs: list[str]) -> dict[str, str]:
    params = {}
    for at, pair in enumerate(pairs, 1):
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            # It is not echoed, as it may be a password.
            raise UsageError(
                f"--param number {at} is not NAME=VALUE, as in --param username=maria.", reason="bad_argument"
            )
        params[name.strip()] = value
    return params


def address(text: str) -> str:
    """A URL, from what a person types: a URL, a file's path, or a bare host."""
    if "://" not in text and os.path.isfile(path := os.path.expanduser(text)):
        return Path(path).absolute().as_uri()
    if re.fullmatch(r"[^:/?#]+\.html?|\.\.?[/\\].*", text):
        raise UsageError(f"There is no file {text}. Give a file's path, or a whole URL.", reason="bad_url")
    if re.match(r"\d+(\.\d+){3}(:\d+)?(/|$)", text):
        return f"http://{text}"
    return f"https://{text}" if re.match(r"(?i)[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?([/?#]|$)", text) else text
