"""Click, draw, hover and scroll."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from iris.actions.binding import on_target, retry
from iris.actions.context import Bound, StepContext, expect
from iris.actions.entered import check_entered
from iris.actions.guarding import Guard, guarded, next_task, prepare
from iris.actions.input import Input, Point
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.steps import Click, Command, Draw, Scroll
from iris.page.survey import Focus
from iris.page.tab import DocumentGone, Tab
from iris.port import Json

_PLAIN = Click()


async def click(step: StepContext, command: Click) -> None:
    if step.has_target:
        await on_target(step, lambda bound: click_on(step, bound, command))
        return
    tab, given, point = await at_point(step)
    await given.approach(point)
    async with given.holding(step.filled.modifiers or ()) as held:
        for count in range(1, command.times + 1):
            await given.down(point, command.button, count, held)
            await _hold(step)
            await given.up(point, command.button, count, held)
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


async def _hold(step: StepContext) -> None:
    if step.filled.hold_ms:
        await step.workspace.port.pause(step.filled.hold_ms)


@contextlib.asynccontextmanager
async def _following_links(step: StepContext, tab: Tab) -> AsyncIterator[None]:
    """With a key held, a link opens in a tab that the page knows nothing of."""
    if not step.filled.modifiers:
        yield
        return
    workspace, known = step.workspace, set(step.workspace.pages)

    def asked(event: Json) -> None:
        if event["disposition"] in ("newTab", "newWindow") and event["url"] not in step.aftermath.tabs:
            step.aftermath.tabs.append(event["url"])

    tab.channel.on("Page.frameRequestedNavigation", asked)
    try:
        with workspace.port.adopting(tab.page):
            yield
            if step.aftermath.tabs:
                await workspace.wait_until(lambda: set(workspace.pages) - known, workspace.settings.load_timeout_ms)
    finally:
        tab.channel.off("Page.frameRequestedNavigation", asked)


def _offset(step: StepContext) -> Json:
    return {"offset": step.filled.offset.model_dump()} if step.filled.offset else {}


async def _check_left_field(step: StepContext, guard: Guard, button: str) -> None:
    """The press has taken the focus from a field. If that changed a value, let go elsewhere, so that no click comes."""
    try:
        await check_entered(() if guard.bound.tab.loading.leaving else step.entered, left=True)
    except Refusal:
        await guard.input.up((-1, -1), button, 1)
        if not step.aftermath.writes:
            guard.input.withdraw()
        raise


async def click_on(
    step: StepContext, bound: Bound, how: Click = _PLAIN, *, modifiers: int = 0, **request: Any
) -> dict[str, Any]:
    """Click the element for real, and give the page's report. NotYet means that the page saw no press."""
    recorded, classes = step.filled.evidence, set(bound.element.attributes.get("class", "").split())
    turns = recorded and (recorded.turns_on or recorded.turns_off)
    if recorded and turns and classes.issuperset(recorded.turns_on) and classes.isdisjoint(recorded.turns_off):
        return {"already": True}
    tab = bound.tab
    button, times = how.button, how.times
    framed = len(bound.survey.frames) > 1
    request |= _offset(step) | ({} if step.filled.ticks is None else {"ticks": step.filled.ticks})
    if bound.element.role == "clickable" and not step.filled.evidence:  # A recording may have meant the blank part.
        request["words"] = bound.element.name
    await check_entered(step.entered)
    if framed:
        # Input finds its frame by the last picture drawn, so let one be drawn with the pointer in place.
        first = await prepare(bound, "aim", **request)
        if "x" in first:
            await (await step.authorize(bound)).approach((first["x"], first["y"]))
        bound = bound.touched
    async with (
        _following_links(step, tab),
        guarded(step, bound, "pointer", "aim", single=times == 1, **request) as guard,
    ):
        if guard.ready.get("already"):
            guard.taken_down = True
            return guard.ready
        x, y = guard.point
        starts = tab.loading.starts
        # A move is answered only with the next frame, but the press that follows flushes it.
        await guard.input.approach((x, y), wait=False)
        async with guard.input.holding(step.filled.modifiers or ()) as held:
            for count in range(1, times + 1):
                may_move = guard.ready["blurs"] and count == 1
                await guard.input.down((x, y), button, count, modifiers | held, wait=may_move or framed)
                await _hold(step)
                if may_move:
                    x, y = await guard.release_point(held=bool(step.filled.hold_ms))
                    await _check_left_field(step, guard, button)
                await guard.input.up((x, y), button, count, modifiers | held)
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
    if not report["clicks"] and stopped and guard.ready.get("repeatable") and "checked" in report:
        guard.input.withdraw()
        raise NotYet("stale", "it moved as it was pressed")
    if not report["clicks"] and report["needsClick"] and not step.filled.on_press:
        why = (
            f"the click was stopped, because {stopped}" if stopped else "the page changed before the click was complete"
        )
        raise OutcomeUnknown("interrupted", f"the button went down on it, but {why}")
    return report


async def draw(step: StepContext, command: Draw) -> None:
    async def attempt(bound: Bound) -> None:
        async with guarded(step, bound, "press", "aim", **_offset(step)) as guard:
            given, point = guard.input, guard.point
            start, (wider, taller) = guard.ready.get("local") or guard.ready, guard.ready.get("scale", (1, 1))
            await given.approach(point)
            async with given.holding(step.filled.modifiers or ()) as held:
                await given.down(point, "left", 1, held)
                stopped = (await bound.tab.call(bound.frame.document, "stoppedBecause"))["stopped"]
                for across, down in () if stopped else command.through:
                    point = bound.frame.transform.apply(start["x"] + across * wider, start["y"] + down * taller)
                    await given.move(point, "left", held)
                await given.up(point, "left", 1, held)
            await guard.finish("finish")
        if stopped:
            given.withdraw()
            raise NotYet("intercepted", f"the press was stopped, because {stopped}")

    await on_target(step, attempt)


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
