"""A drag from one item of a list to another: the first takes the second's place, and the order is read back."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from iris.actions.context import Bound, StepContext
from iris.actions.widgets.parts import part_of
from iris.errors import Refusal
from iris.page.tab import DocumentGone
from iris.text import quoted


@dataclass(frozen=True)
class Move:
    before: list[str]
    start: int
    goal: int
    offset: tuple[float, float] | None
    """None if the goal has to be scrolled to."""
    handle: Bound | None


async def plan(source: Bound, goal: Bound) -> Move | None:
    """None unless the two are in fellow items of one list."""
    if source.frame.document is not goal.frame.document:
        return None
    request = {"ref": source.element.ref_id, "goal": goal.element.ref_id}
    if not (found := await source.tab.call(source.frame.document, "widgetList", request)):
        return None
    handle = None if found["handle"] is None else await part_of(source.survey, source.frame, found["handle"])
    return Move(found["captions"], found["from"], found["to"], found["offset"] and tuple(found["offset"]), handle)


async def verify(step: StepContext, source: Bound, move: Move) -> None:
    item, deadline = move.before[move.start], step.deadline.renewed()
    with contextlib.suppress(DocumentGone):
        while not source.tab.loading.leaving:
            order = await source.tab.call(source.frame.document, "widgetOrder")
            # An item may also be dropped into its fellow, as a file into a folder.
            if order is None or item not in order or order.index(item) == move.goal:
                return
            if order == move.before and step.aftermath.writes:
                return
            if deadline.left_ms <= 0:
                place = f"in place {order.index(item) + 1}, not {move.goal + 1}"
                raise Refusal("no_effect", f"after the drag {quoted(item)} is {place}")
            await source.tab.call(source.frame.document, "nextChange", {"timeoutMs": 100})
