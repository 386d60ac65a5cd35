"""Click, hover and scroll."""

from __future__ import annotations

import contextlib
from typing import Any

from iris.actions.binding import on_target, retry
from iris.actions.context import Bound, StepContext, expect
from iris.actions.guarding import guarded, next_task, prepare
from iris.actions.input import Input, Point
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.steps import Click, Command, Scroll
from iris.page.survey import Focus
from iris.page.tab import DocumentGone, Tab

_PLAIN = Click()


async def click(step: StepContext, command: Click) -> None:
    if step.has_target:
        await on_target(step, lambda bound: click_on(step, bound, command))
        return
    tab, given, point = await at_point(step)
    await given.approach(point)
    for count in range(1, command.times + 1):
        await given.down(point, command.button, count)
        await given.up(point, command.button, count)
    await next_task(tab)


async def at_point(step: StepContext) -> tuple[Tab, Input, Point]:
    """Authorise a step that names a point, as a step on whatever element is there."""
    assert step.filled.point
    x, y = step.filled.point

    async def look() -> tuple[Tab, Input, Point]:
        survey = await step.workspace.survey(Focus(brief=True))
        viewport = survey.page_map.viewport
        if not (0 <= x < viewport.width and 0 <= y < viewport.height):
            raise Refusal("bad_value", f"the point is outside the {viewport.width}x{viewport.height} window")
        for frame in survey.frames:
            local_x, local_y = frame.transform.invert(x, y)
            ref = await survey.tab.call(frame.document, "refAt", {"x": local_x, "y": local_y})
            if element := survey.page_map.find_by_ref(ref):
                step.bind(Bound(survey, element))
                await step.authorize(step.bound)
        return survey.tab, await step.authorize(), (x, y)

    return await retry(step, look)


async def click_on(
    step: StepContext, bound: Bound, how: Click = _PLAIN, *, modifiers: int = 0, **request: Any
) -> dict[str, Any]:
    """Click the element for real, and give the page's report. NotYet means that the page saw no press."""
    tab = bound.tab
    button, times = how.button, how.times
    framed = len(bound.survey.frames) > 1
    if framed:
        # Input finds its frame by the last picture drawn, so let one be drawn with the pointer in place.
        first = await prepare(bound, "aim", **request)
        if "x" in first:
            await (await step.authorize(bound)).approach((first["x"], first["y"]))
        bound = bound.touched
    async with guarded(step, bound, "pointer", "aim", single=times == 1, **request) as guard:
        if guard.ready.get("already"):
            guard.taken_down = True
            return guard.ready
        x, y = guard.point
        starts = tab.loading.starts
        # A move is answered only with the next frame, but the press that follows flushes it.
        await guard.input.approach((x, y), wait=False)
        for count in range(1, times + 1):
            may_move = guard.ready["blurs"] and count == 1
            await guard.input.down((x, y), button, count, modifiers, wait=may_move or framed)
            if may_move and not tab.loading.leaving:
                with contextlib.suppress(DocumentGone):
                    point = await tab.call(bound.frame.document, "follow", guard.ready.get("local") or {"x": x, "y": y})
                    x, y = bound.frame.transform.apply(point["x"], point["y"])
            await guard.input.up((x, y), button, count, modifiers)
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
        guard.input.withdraw()
        raise NotYet("intercepted", f"the click was stopped, because {stopped or 'it did not reach the frame'}")
    if not report["clicks"] and report["needsClick"]:
        why = (
            f"the click was stopped, because {stopped}" if stopped else "the page changed before the click was complete"
        )
        raise OutcomeUnknown("interrupted", f"the button went down on it, but {why}")
    return report


async def hover(step: StepContext, _: Command) -> None:
    if not step.has_target:
        _tab, given, point = await at_point(step)
        await given.move(point)
        return

    async def attempt(bound: Bound) -> None:
        ready = await prepare(bound, "aim", hover=True)
        await (await step.authorize(bound)).move((ready["x"], ready["y"]))
        local = ready.get("local") or ready
        with contextlib.suppress(DocumentGone):
            request = {"ref": bound.element.ref_id, "x": local["x"], "y": local["y"]}
            expect(await bound.tab.call(bound.frame.document, "stillUnder", request))

    await on_target(step, attempt)


async def scroll(step: StepContext, command: Scroll) -> None:
    async def attempt(bound: Bound) -> None:
        given = await step.authorize(bound)
        try:
            await given.perform(bound.call("scroll", pixels=command.pixels))
        except NotYet:
            given.withdraw()
            raise

    if step.has_target:
        await on_target(step, attempt)
    else:
        tab = await step.workspace.arrive()
        document = await tab.document()
        await (await step.authorize()).perform(tab.call(document, "scroll", {"pixels": command.pixels}))
