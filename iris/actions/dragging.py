"""Drag an element onto another or by an offset, for pages that follow the mouse and for native drag and drop."""

from __future__ import annotations

from iris.actions.binding import focus_for, locate, on_target
from iris.actions.context import Bound, StepContext
from iris.actions.guarding import guarded, next_task, prepare
from iris.actions.input import Input, Point
from iris.actions.pointer import at_point
from iris.actions.widgets import ordering
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.steps import Drag
from iris.page.tab import Tab

_STRIDES = 5


async def drag(step: StepContext, command: Drag) -> None:
    async def find_goal() -> None:
        if command.goal:
            try:
                step.bind_drop(await locate(step, command.goal))
            except NotYet as miss:
                raise NotYet(miss.reason, f"where to drop it: {miss}", miss.candidates) from None
            await step.authorize(step.drop)

    async def attempt(bound: Bound) -> None:
        await find_goal()
        if command.goal and step.drop and step.drop.survey is not bound.survey:
            # Plain text is on a map only while it is asked for.
            await step.workspace.survey(focus_for(step.filled, command.goal, thorough=True))
        if step.drop:
            await prepare(step.drop.touched, "aim", hover=True)
        move = await ordering.plan(bound, step.drop) if step.drop else None
        if move and move.handle:
            bound = move.handle
        async with guarded(step, bound.touched, "press", "aim") as guard:
            await guard.input.approach(guard.point)
            await guard.input.down(guard.point, "left", 1)
            report = await bound.tab.call(bound.frame.document, "disarm")
            if report.get("stopped"):
                # Guard the release too, or it would complete a click on the wrong element.
                await bound.tab.call(bound.frame.document, "arm", {**guard.order, "kind": "pointer"})
                await guard.input.up(guard.point, "left", 1)
                guard.input.withdraw()
                raise NotYet("intercepted", f"the press was stopped, because {report['stopped']}")
        if move and move.offset:
            await _carry(guard.input, bound.tab, guard.point, None, move.offset, paced=bound)
        else:
            await _carry(guard.input, bound.tab, guard.point, step.drop, command.offset)
        if move:
            await ordering.verify(step, bound, move)

    if step.has_target:
        await on_target(step, attempt)
        return
    tab, given, point = await at_point(step)
    await find_goal()
    await given.approach(point)
    await given.down(point, "left", 1)
    await _carry(given, tab, point, step.drop, command.offset)


async def _carry(
    given: Input, tab: Tab, start: Point, drop: Bound | None, offset: Point, paced: Bound | None = None
) -> None:
    """`paced` is an item of a list, which makes room for it step by step and must be given the time."""
    tab.drag = None
    await tab.send("Input.setInterceptDrags", {"enabled": True})
    entered = False

    async def move(point: Point) -> None:
        nonlocal entered
        if tab.drag is None:
            await given.move(point, "left")
        if tab.drag is not None:
            if not entered:
                await given.drag_event("dragEnter", point, tab.drag)
            entered = True
            await given.drag_event("dragOver", point, tab.drag)
        if paced:
            await tab.call(paced.frame.document, "widgetRest")

    try:
        if drop:
            # The drag must begin before any scrolling towards the goal.
            for nudge in (4, 8):
                await move((start[0] + nudge, start[1]))
            ready = await prepare(drop.touched, "aimDrop")
            end = ready["x"], ready["y"]
        else:
            end = start[0] + offset[0], start[1] + offset[1]
            for nudge in (3, 6, 10) if paced else ():
                await move((start[0] + nudge, start[1]))
        for stride in range(1, _STRIDES + 1):
            await move(
                (start[0] + (end[0] - start[0]) * stride / _STRIDES, start[1] + (end[1] - start[1]) * stride / _STRIDES)
            )
        await move(end)
        if drop:
            await drop.touched.call("read", what="identity")
    except Refusal as refusal:
        if tab.drag is not None:
            await given.drag_event("dragCancel", start, tab.drag)
        else:
            await move(start)
            await given.press("Escape")
        await given.up(start, "left", 0)
        raise OutcomeUnknown(
            "interrupted", f"the drag was called off, because of where it was to end: {refusal}"
        ) from None
    else:
        if tab.drag is not None:
            await given.drag_event("drop", end, tab.drag)
        else:
            await given.up(end, "left", 1)
    finally:
        await tab.channel.post("Input.setInterceptDrags", {"enabled": False})
    await next_task(tab)
