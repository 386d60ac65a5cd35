"""Walk a tree of steps. The cursor is plain state, so a run that stopped goes on from exactly where it was.

A path names a step: "3" at the top, "3.2" inside it, and "3[5].2" in the fifth turn of a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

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
    then: Literal["next", "again", "same"] = "next"
    """What follows: the step after the one around them, that one a turn later, or that one as it was."""
    first: int = 1
    on_end: Callable[[], None] | None = None
    at: int = 0
    turn: int = 0

    def position(self, at: int) -> Position:
        return Position(
            f"{self.prefix}{at + self.first}", self.steps[at], self.scope, self.turn if at == self.at else 0
        )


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

    def enter(self, steps: Sequence[BrowserLessonStep], scope: Scope, label: str = "", **how: Any) -> None:
        """Go into the current step. `label` follows its path, as "[5]" or ".else" does; `how` is as in `_Level`."""
        level = self._levels[-1]
        self._levels.append(_Level(steps, f"{level.position(level.at).path}{label}.", scope, **how))
        self._leave_finished()

    def _leave_finished(self) -> None:
        if len(self._levels) > 1 and self.current is None:
            ended = self._levels.pop()
            if ended.on_end:
                ended.on_end()
            if ended.then == "next":
                self.advance()
            elif ended.then == "again":
                self._levels[-1].turn += 1

    def following(self) -> Iterator[Position]:
        """The steps after the current one, at its own level."""
        level = self._levels[-1]
        return map(level.position, range(level.at + 1, len(level.steps)))

    def remaining(self) -> Iterator[Position]:
        """The current step, and those after it at each level."""
        begun = False
        for level in reversed(self._levels):
            yield from map(level.position, range(level.at + begun, len(level.steps)))
            begun = level.then != "same"
