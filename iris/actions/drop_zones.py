"""Give files to what is no file field: click it for a chooser, and failing that drop them on it."""

from __future__ import annotations

from iris.actions.context import Bound, StepContext, expect
from iris.actions.guarding import next_task, prepare
from iris.actions.pointer import click_on
from iris.actions.stand_ins import stand_in
from iris.errors import NotYet, OutcomeUnknown, Refusal

_CHOOSER_MS = 500
_COPY = 1
_COMMANDS = ("button", "link", "menuitem")


async def choose_or_drop(step: StepContext, bound: Bound, files: tuple[str, ...]) -> bool:
    """True if the files were dropped. Otherwise the tab has a chooser, if one opened in time."""
    tab, workspace = bound.tab, step.workspace
    async with stand_in(bound, "picker"):
        await click_on(step, bound)
        # The chooser comes first: a button may lie inside a zone that takes files for something else.
        if await workspace.wait_until(lambda: tab.chooser, _CHOOSER_MS):
            return False
        # A button may be slow to open one, as when it asks the server first.
        if bound.element.role in _COMMANDS and await workspace.wait_until(
            lambda: tab.chooser, step.deadline.left_ms / 2
        ):
            return False
        if not tab.loading.leaving and tab.holds(bound.frame.document) and await _drop(step, bound.touched, files):
            return True
        await workspace.wait_until(lambda: tab.chooser, step.deadline.left_ms)
    return False


async def _drop(step: StepContext, bound: Bound, files: tuple[str, ...]) -> bool:
    data = {"items": [], "files": list(files), "dragOperationsMask": _COPY}
    async with stand_in(bound, "drop") as page:
        try:
            ready = await prepare(bound, "aim")
            local = ready.get("local") or ready
            request = {"ref": bound.element.ref_id, "x": local["x"], "y": local["y"]}
            expect(await bound.tab.call(bound.frame.document, "stillUnder", request))
        except NotYet:  # It has been clicked, so the step cannot start again.
            return False
        given, point = await step.authorize(bound), (ready["x"], ready["y"])
        for kind in ("dragEnter", "dragOver"):
            await given.drag_event(kind, point, data)
        await next_task(bound.tab)
        await given.drag_event("dragOver", point, data)  # Onto the layer that many zones show for a drag.
        welcome = await page("welcome")
        # A page that takes drops anywhere does not take them for this button.
        if bound.tab.chooser or not welcome or (welcome == "anywhere" and bound.element.role in _COMMANDS):
            await given.drag_event("dragOver", (-1, -1), data)
            await given.drag_event("dragCancel", point, data)
            return False
        await given.drag_event("drop", point, data)
        outcome = await page("outcome")
    if outcome is None:
        raise OutcomeUnknown("outcome_unknown", "the page went away as the files were dropped")
    if outcome == "moved":
        raise Refusal("intercepted", "the drop was stopped, because the page moved under it")
    await next_task(bound.tab)
    return bool(outcome == "taken")
