"""A session's process, from its start to its end. A client starts it, and hands it the lock and the socket."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import signal
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iris.errors import IrisError, UsageError
from iris.mcp import hints
from iris.mcp.flags import Config
from iris.mcp.startup import starting
from iris.shell.sessions import SessionFiles

if TYPE_CHECKING:
    from iris.settings import Settings

_REFUSAL_S = 5


async def _serve(files: SessionFiles, note: dict[str, Any], listener: socket.socket) -> None:
    options, stop = note["options"], asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    def read_settings() -> Settings:
        from iris.settings import load_settings

        given = {name: options.get(name) for name in ("timeout_ms", "base_url")}
        return load_settings(project_dir=note["project"], headless=False if options.get("headed") else None, **given)

    hints.choose("shell", note["session"])
    config = Config(shell_session=note["session"], **{key: options.get(key) for key in ("state", "profile", "cdp_url")})
    async with starting(read_settings, config, "iris.shell.server") as (settings, browsers):
        from iris.shell.server import Server

        server = Server(settings, config, browsers, options, stop)
    await server.serve(listener)


def _refuse(listener: socket.socket, error: IrisError) -> None:
    """Tell the command that started the session why there is none."""
    code = 2 if isinstance(error, UsageError) else 1
    reply = {"ok": False, "code": code, "reason": error.reason, "text": f"{error.reason}: {error}", "facts": {}}
    listener.settimeout(_REFUSAL_S)
    with contextlib.suppress(OSError), listener.accept()[0] as connection, connection.makefile("rb") as lines:
        lines.readline()
        connection.sendall(json.dumps(reply).encode() + b"\n")


def main() -> None:
    files, lock, listener = SessionFiles(Path(sys.argv[1])), int(sys.argv[2]), socket.socket(fileno=int(sys.argv[3]))
    for descriptor in (lock, listener.fileno()):
        os.set_inheritable(descriptor, False)  # Or Chromium would keep a dead session looking alive.
    note = files.read()
    files.note.write_text(json.dumps({**note, "pid": os.getpid()}))
    os.chdir(note["project"])
    logging.basicConfig(level=logging.WARNING, format="iris: %(message)s")
    try:
        asyncio.run(_serve(files, note, listener))
    except IrisError as error:
        _refuse(listener, error)
    files.remove(lock)


if __name__ == "__main__":
    main()
