"""Walk a tree of steps. The cursor is plain state, so a run that stopped goes on from exactly where it was.

A path names a step: "3" at the top, "3.2" inside it, and "3[5].2" in the fifth turn of a loop.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iris.lessons.browser_schema import BrowserLessonStep
from iris.runtime.scope import Scope


@dataclass(frozen=True)
class Position:
    path: str
    template: BrowserLessonStep
    scope: Scope
    turn: int = 0
    """How many times the steps inside it have run."""


@dataclass
class _Level:
    steps: Sequence[BrowserLessonStep]
    prefix: str
    scope: Scope
    loops: bool = False
    at: int = 0
    turn: int = 0

    def position(self, at: int) -> Position:
        return Position(f"{self.prefix}{at + 1}", self.steps[at], self.scope, self.turn if at == self.at else 0)


class Cursor:
    def __init__(self, steps: Sequence[BrowserLessonStep], scope: Scope) -> None:
        self._levels = [_Level(steps, "", scope)]

    @property
    def current(self) -> Position | None:
        level = self._levels[-1]
        return level.position(level.at) if level.at < len(level.steps) else None

    def advance(self) -> None:
        level = self._levels[-1]
        level.at, level.turn = level.at + 1, 0
        self._leave_finished()

    def enter(self, steps: Sequence[BrowserLessonStep], scope: Scope, *, branch: str = "", loops: bool = False) -> None:
        """Go into the current step. After a loop's steps the cursor is on it again, a turn later."""
        level = self._levels[-1]
        path = level.position(level.at).path + (f"[{level.turn + 1}]" if loops else "")
        self._levels.append(_Level(steps, f"{path}.{branch}." if branch else f"{path}.", scope, loops))
        self._leave_finished()

    def _leave_finished(self) -> None:
        if len(self._levels) > 1 and self.current is None:
            if self._levels.pop().loops:
                self._levels[-1].turn += 1
            else:
                self.advance()

    def following(self) -> Iterator[Position]:
        """The steps after the current one, at its own level."""
        level = self._levels[-1]
        return map(level.position, range(level.at + 1, len(level.steps)))

    def remaining(self) -> Iterator[Position]:
        """The current step, and those after it at each level."""
        for level in reversed(self._levels):
            yield from map(level.position, range(level.at + (level is not self._levels[-1]), len(level.steps)))
