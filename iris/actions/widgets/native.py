"""The browser's own drop-downs, lists, dates and ranges."""

from __future__ import annotations

from iris.actions import pointer
from iris.actions.context import Bound, StepContext
from iris.actions.guarding import guarded
from iris.actions.widgets.parts import Part
from iris.errors import NotYet, Refusal
from iris.mapper.elements import MappedElement
from iris.page.keys import MODIFIERS, SHORTCUT
from iris.text import quoted

_PICKED_TYPES = frozenset({"date", "time", "datetime-local", "month", "week", "range", "color"})


def is_native(element: MappedElement) -> bool:
    return element.tag == "select" or (
        element.tag == "input" and element.attributes.get("type", "").lower() in _PICKED_TYPES
    )


async def _authorize_option(step: StepContext, select: Bound, label: str) -> None:
    option = select.element.model_copy(update={"role": "option", "name": label, "text": "", "tag": "option"})
    await step.authorize(Part(select.survey, option, home=select.frame))


async def set_value(step: StepContext, bound: Bound, value: str) -> None:
    if bound.element.role != "listbox":
        return await pick(step, bound, value)
    for label in (await bound.call("optionLabels", values=value.splitlines()))["labels"]:
        await _authorize_option(step, bound, label)
    for at, label in enumerate(value.splitlines() or [""]):
        again = bound.touched if at else bound
        await pointer.click_on(step, again, option=label, modifiers=MODIFIERS[SHORTCUT] if at else 0)
    if bound.tab.loading.leaving or not bound.tab.holds(bound.frame.document):
        return None
    request = {"ref": bound.element.ref_id, "labels": value.splitlines()}
    if strays := await bound.tab.call(bound.frame.document, "strayOptions", request):
        raise Refusal("no_effect", f"it also has {quoted(strays[0])} selected")
    return None


async def pick(step: StepContext, bound: Bound, value: str) -> None:
    async with guarded(step, bound, "text", "beginChoice", value=value) as guard:
        if guard.ready.get("already"):
            guard.taken_down = True
            return
        if "option" in guard.ready:  # By its label, even where the step named it by its value.
            await _authorize_option(step, bound, guard.ready["option"])
        for key in await bound.tab.call(bound.frame.document, "stageChoice"):
            await guard.input.press(key)
        report = await guard.finish("endChoice")
    if report and report.get("stopped"):
        guard.input.withdraw()
        raise NotYet("focus_lost", f"the choice was stopped, because {report['stopped']}")
    if report and not report.get("holds", True):
        raise Refusal("no_effect", f"it did not keep the value {quoted(value)}")
