"""One command's side of a session: find or start the server, send a request, and wait for the reply.

Each message is a line of JSON. The server says that it has the request, may ask questions, and then replies.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from iris import __version__
from iris.errors import IrisError, UsageError
from iris.shell.sessions import DEFAULT, SessionFiles

Message = dict[str, Any]
_START_S = 60
_CLOSE_S = 20
_POLL_S = 0.02


def crash_notice(note: Message) -> str:
    said = f" Its log ended: {note['last_words']}" if note.get("last_words") else ""
    return f'Session "{note["session"]}" had crashed or been killed, and is cleared. Its page and gate are gone.{said}'


class Session:
    def __init__(self, project: Path, name: str, files: SessionFiles | None = None) -> None:
        self.project, self.name, self.files = project, name, files or SessionFiles.of(project, name)
        self.notices: list[str] = []
        self._flag = "" if name == DEFAULT else f" --session {name}"

    def request(
        self,
        request: Message,
        *,
        start_with: Message | None = None,
        ask: Callable[[str], bool] | None = None,
        patience_s: float = _START_S,
    ) -> Message:
        """With `start_with`, the browser's options, a session that is not open is started."""
        request = {**request, "version": __version__, "options": start_with or {}, "can_ask": ask is not None}
        with self._connect(start_with, patience_s) as connection, connection.makefile("rb") as lines:
            try:
                connection.sendall(json.dumps(request).encode() + b"\n")
                for line in lines:
                    connection.settimeout(None)  # It is alive, and a run may take any time.
                    message: Message = json.loads(line)
                    if "question" in message and ask:
                        answer = {"token": message["token"], "yes": ask(message["question"])}
                        with contextlib.suppress(ConnectionError):  # It came too late, and the reply says so.
                            connection.sendall(json.dumps(answer).encode() + b"\n")
                    elif "ok" in message:
                        return message
            except TimeoutError:
                raise self._silent() from None
            except (ConnectionError, ValueError):
                pass
        note = self._await_end(2)
        said = crash_notice(note) if note else f'Session "{self.name}" ended.'
        raise IrisError(
            f"{said} This command was under way, so look on the site before you repeat it.", reason="killed"
        )

    def close(self) -> bool:
        """Whether there was a session. One that does not end by itself is killed, which ends its Chromium too."""
        try:
            self.request({"command": "close"}, patience_s=_CLOSE_S)
        except IrisError as error:
            if error.reason == "no_session":
                return False
        else:
            if self._await_end(_CLOSE_S) is not None:
                return True
        if self.files.clear_if_dead() is None and (pid := self.files.read().get("pid")):  # It holds the lock still.
            import signal

            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            self._await_end(_CLOSE_S)
        return True

    def _await_end(self, seconds: float) -> Message | None:
        deadline = time.monotonic() + seconds
        while (note := self.files.clear_if_dead()) is None and time.monotonic() < deadline:
            time.sleep(_POLL_S)
        return note

    def _silent(self) -> IrisError:
        return IrisError(f'Session "{self.name}" does not answer. End it with `iris close{self._flag}`.', reason="busy")

    def _connect(self, start_with: Message | None, patience_s: float) -> socket.socket:
        deadline = time.monotonic() + patience_s
        while time.monotonic() < deadline:
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(patience_s)
            try:
                connection.connect(str(self.files.socket))
                return connection
            except (FileNotFoundError, ConnectionError, BlockingIOError):
                connection.close()
            if (left := self.files.clear_if_dead()) is None:  # It is starting or ending.
                time.sleep(_POLL_S)
                continue
            self.notices += [crash_notice(left)] if left else []
            if start_with is None:
                gone = f'No session "{self.name}" is open in {self.project}; one ends after an idle hour.'
                way_out = f"Start with `iris open URL --know N --uncertainty N{self._flag}`."
                raise UsageError(f"{self.notices.pop() if left else gone} {way_out}", reason="no_session")
            self._start(start_with)
        raise self._silent()

    def _start(self, options: Message) -> None:
        """The server inherits the lock and a socket that listens already, so a request simply waits for it."""
        import subprocess

        files = self.files
        if (lock := files.lock()) is None:
            return
        # It starts outside the project, whose files must not shadow modules, with this process's search path.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        note = {"project": str(self.project), "session": self.name, "options": options}
        try:
            with socket.socket(socket.AF_UNIX) as listener, files.log.open("wb") as log:
                files.socket.unlink(missing_ok=True)
                listener.bind(str(files.socket))
                files.socket.chmod(0o600)
                listener.listen()
                files.note.write_text(json.dumps(note))
                inherited = (lock, listener.fileno())
                subprocess.Popen(
                    [sys.executable, "-m", "iris.shell", str(files.note), *map(str, inherited)],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=files.note.parent,
                    env=environment,
                    pass_fds=inherited,
                    start_new_session=True,
                )
        except OSError as error:
            files.remove(lock)
            message = f"A session cannot be started in {files.note.parent}: {error.strerror}. Set XDG_RUNTIME_DIR."
            raise IrisError(message, reason="cannot_listen") from None
        finally:
            os.close(lock)
