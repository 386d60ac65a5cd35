"""Where a session's files are, and whether its server is alive. Every command imports this, so it imports little.

The server holds a lock on the session's note for as long as it lives. A note that is not locked is what a crash left.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import stat
import sys
from pathlib import Path
from typing import Any

from iris.errors import IrisError, UsageError
from iris.files import find_project_dir

DEFAULT = "default"
IDLE_S = 3_600
_LONGEST_SOCKET_PATH = 103  # On macOS; Linux has four bytes more.


def folder() -> Path:
    """Not in the project, whose path may be too long for a socket, and whose files others may be able to read."""
    if sys.platform == "win32":
        message = "Shell sessions need the Unix sockets of Linux or macOS. On Windows, use WSL or `iris mcp`."
        raise UsageError(message, reason="cannot_listen")
    bases = (os.environ.get(name, "") for name in ("XDG_RUNTIME_DIR", "TMPDIR"))
    fitting = (base for base in bases if os.path.isabs(base) and len(os.fsencode(base)) < _LONGEST_SOCKET_PATH - 40)
    path = Path(next(filter(os.path.isdir, fitting), "/tmp"), f"iris-{os.getuid()}")
    try:
        with contextlib.suppress(FileExistsError):
            path.mkdir(mode=0o700)
        status = path.lstat()
    except OSError as error:
        problem = f"cannot be made: {error.strerror}"
    else:
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return path
        problem = "is not a folder of yours alone"
    message = f"{path}, which is for the sessions' sockets, {problem}. Remove it, or set XDG_RUNTIME_DIR to another."
    raise IrisError(message, reason="cannot_listen")


def project_dir() -> Path:
    chosen = os.environ.get("IRIS_PROJECT_DIR")
    path = (Path(chosen).expanduser() if chosen else find_project_dir()).resolve()
    if not path.is_dir():
        raise UsageError(f"IRIS_PROJECT_DIR names {path}, which is not a folder.", reason="bad_setting")
    return path


class SessionFiles:
    def __init__(self, note: Path) -> None:
        self.note, self.socket, self.log = note, note.with_suffix(".sock"), note.with_suffix(".log")

    @classmethod
    def of(cls, project: Path, name: str) -> SessionFiles:
        if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}", name):
            message = "A session's name has up to 64 letters, digits, dots, hyphens and underscores, as in `shop-2`."
            raise UsageError(message, reason="bad_argument")
        key = hashlib.sha256(os.fsencode(f"{project}\0{name}")).hexdigest()[:16]
        return cls(folder() / f"{key}.json")

    def read(self) -> dict[str, Any]:
        """Empty if no server has been started."""
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(self.note.read_bytes()))
        return {}

    def lock(self) -> int | None:
        """The note's descriptor, unless a server or another command has it."""
        import fcntl

        descriptor = os.open(self.note, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if self.is_ours(descriptor):  # Its last holder may have removed it meanwhile.
                return descriptor
        os.close(descriptor)
        return None

    def is_ours(self, descriptor: int) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return os.path.samestat(os.fstat(descriptor), self.note.stat())
        return False

    def remove(self, descriptor: int) -> None:
        """For the holder of the lock."""
        if self.is_ours(descriptor):
            for path in (self.socket, self.log, self.note):
                path.unlink(missing_ok=True)

    def clear_if_dead(self) -> dict[str, Any] | None:
        """None while a server lives. Otherwise the files go, and this is the note of one that crashed, or empty."""
        if (descriptor := self.lock()) is None:
            return None
        try:
            if note := self.read():
                with contextlib.suppress(OSError, IndexError):
                    note["last_words"] = self.log.read_text(errors="replace").strip().splitlines()[-1][:200]
            self.remove(descriptor)
        finally:
            os.close(descriptor)
        return note


def every_session() -> list[SessionFiles]:
    return [SessionFiles(note) for note in sorted(folder().glob("*.json"))]
