"""Move the cursor into the steps of an `if`, a loop or a `call`, and bring their outputs back out."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from iris.errors import Refusal
from iris.lessons.browser_schema import MAX_TURNS
from iris.lessons.calls import outputs_of
from iris.lessons.steps import Call, Command, ForEach, If, Repeat, navigation_to
from iris.lessons.tree import in_order, walk_steps
from iris.lessons.values import as_list
from iris.runtime.cursor import Cursor, Position
from iris.runtime.scope import Scope

MAX_OUTPUT_BYTES = 50_000_000


@dataclass
class _Loop:
    collected: dict[str, list[Any]]
    items: list[Any] | None = None
    latest: dict[str, Any] = field(default_factory=dict)
    """What the last turn of a `repeat` read, which its condition and its next turn may use."""


class Flow:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._loops: dict[str, _Loop] = {}
        self._output_bytes = 0

    def scope_of(self, position: Position) -> Scope:
        loop = self._loops.get(position.path)
        return position.scope.for_turn(position.template, loop.latest) if loop and loop.latest else position.scope

    def is_decided(self, position: Position) -> bool:
        """A `for_each` has no more to ask once it has its items."""
        return position.path in self._loops and self._loops[position.path].items is not None

    def go_on(self, position: Position, command: Command | None, holds: object) -> Any:
        """Move the cursor from a step that is done. Gives what a step with steps inside it has come to."""
        template, scope = position.template, position.scope
        if isinstance(command, If):
            steps, label = (template.steps, "") if holds else (template.else_steps, ".else")
            self._cursor.enter(in_order(steps), scope, label)
        elif isinstance(command, Call):
            self._call(position, command)
        elif isinstance(command, ForEach | Repeat) or self.is_decided(position):
            return self._turn(position, command, holds)
        else:
            self._cursor.advance()
        return holds

    def _call(self, position: Position, command: Call) -> None:
        inner = position.scope.for_call(position.template, command.params)
        start = [navigation_to(inner.lesson.start_url)] if inner.lesson.start_url else []

        def give_back() -> None:
            for name, value in inner.outputs.items():
                position.scope.set_output(name, value)

        self._cursor.enter([*start, *inner.lesson.ordered_steps()], inner, first=1 - len(start), on_end=give_back)

    def _turn(self, position: Position, command: Command | None, holds: object) -> int:
        template, scope, turn = position.template, position.scope, position.turn
        if position.path not in self._loops:
            names = outputs_of((step for _, step in walk_steps(template.steps)), scope.called)
            items = _items(command) if isinstance(command, ForEach) else None
            self._loops[position.path] = _Loop({name: [] for name in names}, items)
        loop = self._loops[position.path]
        scope.outputs |= loop.collected  # A run that fails midway still gives what it has read.
        if not (holds if loop.items is None else turn < len(loop.items)):
            for name, values in self._loops.pop(position.path).collected.items():
                scope.set_output(name, values)
            self._cursor.advance()
            return turn
        if isinstance(command, Repeat) and turn >= command.max_times:
            raise Refusal(
                "too_many_turns", f"its condition still holds after {turn} turns. If that is right, raise `max_times`"
            )
        if self._output_bytes > MAX_OUTPUT_BYTES:
            raise Refusal("too_large", f"the outputs of this run's loops have passed {MAX_OUTPUT_BYTES // 10**6} MB")
        inner = scope.for_turn(
            template, loop.latest if loop.items is None else {template.as_ or "item": loop.items[turn]}
        )

        def collect() -> None:
            self._output_bytes += len(json.dumps(inner.outputs))
            for name, values in loop.collected.items():
                values.append(inner.outputs.get(name))
            loop.latest |= {name: inner.values[name] for name in inner.outputs if loop.items is None}

        self._cursor.enter(in_order(template.steps), inner, f"[{turn + 1}]", then="again", on_end=collect)
        return turn + 1


def _items(command: ForEach) -> list[Any]:
    items = as_list(command.items)
    if items is None:
        raise Refusal("bad_value", "its `items` is not a list")
    if len(items) > MAX_TURNS:
        raise Refusal("too_many_turns", f"it has {len(items):,} items, and a loop takes {MAX_TURNS:,} at most")
    return items
