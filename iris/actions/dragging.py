"""Drag an element onto another or by an offset, for pages that follow the mouse and for native drag and drop."""

from __future__ import annotations

from iris.actions.binding import locate, on_target
from iris.actions.context import Act, Bound
from iris.actions.guarding import guarded, next_task, prepare, send_input
from iris.actions.keyboard import press
from iris.actions.pointer import MOUSE, at_point, mouse
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.browser_schema import BrowserActionType, BrowserLessonStep
from iris.page.tab import Tab

Point = tuple[float, float]
_STRIDES = 5


async def drag(act: Act) -> None:
    to = act.step.to
    goal = BrowserLessonStep(action_type=BrowserActionType.HOVER, **to.model_dump()) if to else None

    async def find_goal() -> None:
        if goal:
            try:
                act.drop, _ = await locate(act, goal)
            except NotYet as miss:
                raise NotYet(miss.reason, f"where to drop it: {miss}", miss.candidates) from None
            await act.clear(act.drop.element)

    async def attempt(bound: Bound) -> None:
        await find_goal()
        if act.drop:
            await prepare(act.drop, "aim", hover=True)
        async with guarded(act, Bound(bound.survey, bound.element), "press", "aim") as guard:
            start = guard.ready["x"], guard.ready["y"]
            await bound.tab.send(MOUSE, mouse("mouseMoved", *start))
            act.acted = True
            await bound.tab.send(MOUSE, mouse("mousePressed", *start, "left", 1))
            report = await bound.tab.call(bound.frame.document, "disarm")
            if report.get("stopped"):
                # Guard the release too, or it would complete a click on the wrong element.
                await bound.tab.call(bound.frame.document, "arm", {**guard.order, "kind": "pointer"})
                await bound.tab.send(MOUSE, mouse("mouseReleased", *start, "left", 1))
                act.acted = False
                raise NotYet("intercepted", f"the press was stopped, because {report['stopped']}")
        await _carry(act, bound.tab, start)

    if act.step.has_target or act.chosen_ref:
        await on_target(act, attempt)
        return
    tab, x, y = await at_point(act)
    await find_goal()
    act.acted = True
    await tab.send(MOUSE, mouse("mouseMoved", x, y))
    await tab.send(MOUSE, mouse("mousePressed", x, y, "left", 1))
    await _carry(act, tab, (x, y))


async def _carry(act: Act, tab: Tab, start: Point) -> None:
    tab.drag = None
    await tab.send("Input.setInterceptDrags", {"enabled": True})
    entered = False

    async def native(kind: str, point: Point) -> None:
        await send_input(tab, "Input.dispatchDragEvent", {"type": kind, "x": point[0], "y": point[1], "data": tab.drag})

    async def move(point: Point) -> None:
        nonlocal entered
        if tab.drag is None:
            await tab.send(MOUSE, mouse("mouseMoved", *point, "left"))
        if tab.drag is not None:
            if not entered:
                await native("dragEnter", point)
            entered = True
            await native("dragOver", point)

    try:
        if act.drop:
            # The drag must begin before any scrolling towards the goal.
            for nudge in (4, 8):
                await move((start[0] + nudge, start[1]))
            ready = await prepare(Bound(act.drop.survey, act.drop.element), "aimDrop")
            end = ready["x"], ready["y"]
        else:
            across, down = map(float, act.value.split(","))
            end = start[0] + across, start[1] + down
        for stride in range(1, _STRIDES + 1):
            await move(
                (start[0] + (end[0] - start[0]) * stride / _STRIDES, start[1] + (end[1] - start[1]) * stride / _STRIDES)
            )
        await move(end)
        if act.drop:
            await Bound(act.drop.survey, act.drop.element).call("read", what="identity")
    except Refusal as refusal:
        if tab.drag is not None:
            await native("dragCancel", start)
        else:
            await move(start)
            await press(tab, "Escape")
        await tab.send(MOUSE, mouse("mouseReleased", *start, "left"))
        raise OutcomeUnknown(
            "interrupted", f"the drag was called off, because of where it was to end: {refusal}"
        ) from None
    else:
        if tab.drag is not None:
            await native("drop", end)
        else:
            await send_input(tab, MOUSE, mouse("mouseReleased", *end, "left", 1))
    finally:
        await tab.channel.post("Input.setInterceptDrags", {"enabled": False})
    await next_task(tab)
