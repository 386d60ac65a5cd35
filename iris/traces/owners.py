"""Which process each unfinished run belongs to, so that a killed run does not stay "running"."""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path

from iris.processes import Lease, new_token, sweep

KILLED = {"status": "failed", "reason": "killed", "message": "The process ended in the middle of the run."}
# A run begins a moment before its first save takes the lease, and clocks get set.
_SLACK_S = 86_400


class Owners:
    def __init__(self, database: Path, tenant: str) -> None:
        self._folder = database.with_name(f"{database.name}-owners") / f"{zlib.crc32(ascii(tenant).encode()):08x}"
        self._held: tuple[int, str, Lease] | None = None

    def own_token(self) -> str | None:
        """Names this process for as long as it lives. None where the folder cannot be written."""
        if self._held is None or self._held[0] != os.getpid():
            self._held, token = None, new_token()
            with contextlib.suppress(OSError):
                self._held = os.getpid(), token, Lease(self._folder, token)
        return self._held[1] if self._held else None

    def bury(self, end_runs: Callable[[str, float], None]) -> None:
        """Calls `end_runs` with each dead owner's token, and a time before any of its runs."""
        sweep(self._folder, lambda lease: end_runs(lease.stem, lease.stat().st_mtime - _SLACK_S))

    def release(self) -> None:
        held, self._held = self._held, None
        if held:
            held[2].release()
