"""Time for deadlines, which stands still while a person is being asked."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator


class Clock:
    def __init__(self) -> None:
        self.holds = 0
        """How many times it has been stopped."""
        self._holding = 0
        self._held_at = 0.0
        self._lost = 0.0

    @property
    def held(self) -> bool:
        return self._holding > 0

    def now_ms(self) -> float:
        return ((self._held_at if self._holding else time.monotonic()) - self._lost) * 1000

    @contextlib.contextmanager
    def hold(self) -> Iterator[None]:
        self.holds += 1
        if not self._holding:
            self._held_at = time.monotonic()
        self._holding += 1
        try:
            yield
        finally:
            self._holding -= 1
            if not self._holding:
                self._lost += time.monotonic() - self._held_at


class Deadline:
    def __init__(self, clock: Clock, timeout_ms: float, spent_ms: float = 0) -> None:
        self.timeout_ms, self._clock, self._start_ms = timeout_ms, clock, clock.now_ms() - spent_ms

    @property
    def spent_ms(self) -> float:
        return self._clock.now_ms() - self._start_ms

    @property
    def left_ms(self) -> float:
        return self.timeout_ms - self.spent_ms

    def renewed(self) -> Deadline:
        return Deadline(self._clock, self.timeout_ms)

    def extend_to(self, timeout_ms: float) -> None:
        self.timeout_ms = max(self.timeout_ms, timeout_ms)

    def restart(self) -> None:
        self._start_ms = self._clock.now_ms()
