"""Click, hover and scroll."""

from __future__ import annotations

import contextlib
from typing import Any

from iris.actions.binding import on_target, retry
from iris.actions.context import Act, Bound, expect
from iris.actions.guarding import guarded, next_task, prepare, send_input
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.matching.choice import Choice
from iris.page.survey import Focus
from iris.page.tab import DocumentGone, Tab

MOUSE = "Input.dispatchMouseEvent"
_BUTTONS = {"left": 1, "right": 2}


def mouse(kind: str, x: float, y: float, button: str = "none", count: int = 0, modifiers: int = 0) -> dict[str, Any]:
    held = 0 if kind == "mouseReleased" else _BUTTONS.get(button, 0)
    event = {"type": kind, "x": x, "y": y, "button": button, "buttons": held, "clickCount": count}
    return {**event, "modifiers": modifiers, "force": 0.5 if held else 0}


def _gesture(act: Act) -> tuple[str, int]:
    action = act.step.action_type
    return "right" if action is Action.RIGHT_CLICK else "left", 2 if action is Action.DOUBLE_CLICK else 1


async def click(act: Act) -> None:
    if act.step.has_target or act.chosen_ref:
        await on_target(act, lambda bound: click_on(act, bound))
        return
    tab, x, y = await at_point(act)
    button, times = _gesture(act)
    act.acted = True
    await tab.send(MOUSE, mouse("mouseMoved", x, y))
    for count in range(1, times + 1):
        await send_input(tab, MOUSE, mouse("mousePressed", x, y, button, count))
        await send_input(tab, MOUSE, mouse("mouseReleased", x, y, button, count))
    await next_task(tab)


async def at_point(act: Act) -> tuple[Tab, float, float]:
    """Clear a step that names a point, as a step on whatever element is there."""
    assert act.step.point
    x, y = act.step.point

    async def look() -> Tab:
        survey = await act.workspace.survey(Focus(brief=True))
        viewport = survey.page_map.viewport
        if not (0 <= x < viewport.width and 0 <= y < viewport.height):
            raise Refusal("bad_value", f"the point is outside the {viewport.width}x{viewport.height} window")
        for frame in survey.frames:
            local_x, local_y = frame.transform.invert(x, y)
            ref = await survey.tab.call(frame.document, "refAt", {"x": local_x, "y": local_y})
            if element := survey.page_map.find_by_ref(ref):
                act.bound, act.choice = Bound(survey, element), Choice(element=element)
                await act.clear(element)
        await act.clear()
        return survey.tab

    return await retry(act, look), x, y


async def click_on(act: Act, bound: Bound, *, modifiers: int = 0, **request: Any) -> dict[str, Any]:
    """Click the element for real, and give the page's report. NotYet means that the page saw no press."""
    tab = bound.tab
    button, times = _gesture(act)
    framed = len(bound.survey.frames) > 1
    if framed:
        # Input finds its frame by the last picture drawn, so let one be drawn with the pointer in place.
        first = await prepare(bound, "aim", **request)
        if "x" in first:
            await tab.send(MOUSE, mouse("mouseMoved", first["x"], first["y"]))
        bound = Bound(bound.survey, bound.element)
    acted_before = act.acted
    async with guarded(act, bound, "pointer", "aim", single=times == 1, **request) as guard:
        if guard.ready.get("already"):
            guard.taken_down = True
            return guard.ready
        x, y = guard.ready["x"], guard.ready["y"]
        starts = tab.loading.starts
        # A move is answered only with the next frame, but the press that follows flushes it.
        await tab.channel.post(MOUSE, mouse("mouseMoved", x, y))
        act.acted = True
        for count in range(1, times + 1):
            press = mouse("mousePressed", x, y, button, count, modifiers)
            may_move = guard.ready["blurs"] and count == 1
            await (send_input(tab, MOUSE, press) if may_move or framed else tab.channel.post(MOUSE, press))
            if may_move and not tab.loading.leaving:
                with contextlib.suppress(DocumentGone):
                    point = await tab.call(bound.frame.document, "follow", guard.ready.get("local") or {"x": x, "y": y})
                    x, y = bound.frame.transform.apply(point["x"], point["y"])
            await send_input(tab, MOUSE, mouse("mouseReleased", x, y, button, count, modifiers))
            if tab.loading.starts != starts:  # A second press would land on the next page.
                break
        report = await guard.finish("finish")
    if report is None:
        if not guard.landed:
            raise OutcomeUnknown("outcome_unknown", "the page went away as the click was sent")
        return {}
    stopped = report.get("stopped") or guard.stopped_elsewhere
    if not report.get("began"):
        if not stopped and not bound.frame.parent:
            raise OutcomeUnknown("outcome_unknown", "the click was sent, but was not seen to arrive")
        act.acted = acted_before
        raise NotYet("intercepted", f"the click was stopped, because {stopped or 'it did not reach the frame'}")
    if not report["clicks"] and report["needsClick"]:
        why = (
            f"the click was stopped, because {stopped}" if stopped else "the page changed before the click was complete"
        )
        raise OutcomeUnknown("interrupted", f"the button went down on it, but {why}")
    return report


async def hover(act: Act) -> None:
    if not (act.step.has_target or act.chosen_ref):
        tab, x, y = await at_point(act)
        act.acted = True
        await tab.send(MOUSE, mouse("mouseMoved", x, y))
        return

    async def attempt(bound: Bound) -> None:
        ready = await prepare(bound, "aim", hover=True)
        act.acted = True
        await send_input(bound.tab, MOUSE, mouse("mouseMoved", ready["x"], ready["y"]))
        local = ready.get("local") or ready
        with contextlib.suppress(DocumentGone):
            request = {"ref": bound.element.ref_id, "x": local["x"], "y": local["y"]}
            expect(await bound.tab.call(bound.frame.document, "stillUnder", request))

    await on_target(act, attempt)


async def scroll(act: Act) -> None:
    pixels = float(act.value) if act.value else None
    if act.step.has_target or act.chosen_ref:
        await on_target(act, lambda bound: bound.call("scroll", pixels=pixels))
    else:
        tab = await act.workspace.arrive()
        await act.clear()
        await tab.call(await tab.document(), "scroll", {"pixels": pixels})
    act.acted = True
