"""One go-ahead for a whole process, since an Empirica submission takes seconds."""

from __future__ import annotations

import threading

from iris.sentinel.gate import Sentinel
from iris.sentinel.go_ahead import GoAhead
from iris.sentinel.ledger import Ledger
from iris.settings import Settings

__all__ = ["SharedGoAhead"]


class SharedGoAhead:
    """The go-ahead of a pytest run or a bulk job. Opening it again, or closing it again, does nothing."""

    def __init__(self, settings: Settings, intent: str) -> None:
        self._settings = settings
        self._intent = intent
        self._lock = threading.Lock()
        self._current: tuple[Ledger, GoAhead] | None = None

    def open(self) -> None:
        self._opened()

    def _opened(self) -> Ledger:
        with self._lock:
            if self._current is None:
                ledger = Ledger(self._settings, "go_ahead")
                go_ahead = GoAhead(ledger)
                go_ahead._open(self._intent, self._settings)
                self._current = ledger, go_ahead
            return self._current[0]

    def sentinel(self) -> Sentinel:
        """A sentinel for one test or row. What it submits concerns itself alone. Opens the go-ahead if need be."""
        return Sentinel._following(self._settings, self._opened(), self._intent)

    def record(self, ok: bool) -> None:
        """Count one test or row."""
        if current := self._current:
            current[1].record(ok)

    def close(self) -> None:
        with self._lock:
            current, self._current = self._current, None
        if current:
            current[1]._close()
