"""Whether the owner of a transaction or a run is still alive, and who this process descends from.

A lease is a locked file. The system drops the lock however its holder ends, and unlike a process id a lock
cannot come to mean somebody else. Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import contextlib
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int, *, probe: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if probe else msvcrt.LK_LOCK, 1)

else:
    import fcntl

    def _lock(descriptor: int, *, probe: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB if probe else fcntl.LOCK_EX)


def new_token() -> str:
    return f"{os.getpid()}-{os.urandom(6).hex()}"


class Lease:
    """Held from now until `release`, garbage collection or the end of this process."""

    def __init__(self, folder: Path, token: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{token}.lock"
        while True:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
            _lock(descriptor, probe=False)
            if path.exists():
                break
            os.close(descriptor)  # Swept by another process in the instant before it was locked.
        self.release = weakref.finalize(self, _release, descriptor, path, os.getpid())
        self.release.atexit = False  # A go-ahead may still be closed by another exit handler.
        if sys.platform != "win32":
            # A forked child would otherwise keep the lock after its parent is killed.
            os.register_at_fork(after_in_child=self.release)


def _release(descriptor: int, path: Path, pid: int) -> None:
    os.close(descriptor)
    if pid == os.getpid():
        with contextlib.suppress(OSError):
            path.unlink()


def sweep(folder: Path, tidy_up: Callable[[Path], None] | None = None) -> None:
    """Remove the leases of holders that have ended, each after `tidy_up` has dealt with what it left."""
    for path in folder.glob("*.lock"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            _lock(file.fileno(), probe=True)
            if tidy_up:
                tidy_up(path)
            path.unlink()


def is_held(folder: Path, token: str) -> bool:
    try:
        descriptor = os.open(f"{folder}{os.sep}{token}.lock", os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        _lock(descriptor, probe=True)
    except (BlockingIOError, PermissionError):
        return True
    finally:
        os.close(descriptor)
    return False


def lineage(pid: int) -> Iterator[tuple[int, str | None]]:
    """A process and its ancestors short of init, nearest first, each with its terminal ("pts/2")."""
    for _ in range(20):
        found = _parent_and_terminal(pid) if pid > 1 and sys.platform != "win32" else None
        if found is None:
            return
        yield pid, found[1]
        pid = found[0]


def _parent_and_terminal(pid: int) -> tuple[int, str | None] | None:
    with contextlib.suppress(OSError, ValueError, IndexError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        parent, device = int(fields[1]), int(fields[4])
        if not device:
            return parent, None
        if 136 <= os.major(device) <= 143:  # Linux's pseudo-terminals
            return parent, f"pts/{(os.major(device) - 136) * 256 + os.minor(device)}"
    import subprocess

    try:
        command = ["ps", "-o", "ppid=", "-o", "tty=", "-p", str(pid)]
        above, terminal = subprocess.run(command, capture_output=True, text=True, timeout=2).stdout.split()
        return int(above), terminal if terminal.strip("?-") else None
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
