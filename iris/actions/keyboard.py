"""Press a key, on an element or wherever the focus is."""

from __future__ import annotations

from iris.actions.binding import on_target
from iris.actions.context import Act, Bound
from iris.actions.guarding import guarded, next_task, send_input
from iris.errors import NotYet, OutcomeUnknown
from iris.matching.choice import Choice
from iris.page.keys import events_for
from iris.page.survey import Focus
from iris.page.tab import Tab

KEYBOARD = "Input.dispatchKeyEvent"


async def press(tab: Tab, chord: str) -> None:
    for event in events_for(chord):
        await send_input(tab, KEYBOARD, event)


async def key(act: Act) -> None:
    async def attempt(bound: Bound) -> None:
        async with guarded(act, bound, "key", "beginKey") as guard:
            act.acted = True
            await press(bound.tab, act.value)
            report = await guard.finish("finish")
        if guard.landed or (report and report.get("began")):
            if report and report.get("stopped") and "+" in act.value[1:]:
                raise OutcomeUnknown("focus_lost", f"part of the key was stopped, because {report['stopped']}")
            return
        if stopped := (report or {}).get("stopped") or guard.stopped_elsewhere:
            act.acted = False
            raise NotYet("focus_lost", f"the key was stopped, because {stopped}")
        raise OutcomeUnknown("outcome_unknown", "the key was sent, but was not seen to arrive")

    if act.step.has_target or act.chosen_ref:
        await on_target(act, attempt)
        return
    survey = await act.workspace.survey(Focus(brief=True, listeners=()))
    focused = [element for element in survey.page_map.elements if element.focused]
    if focused:
        act.bound, act.choice = Bound(survey, focused[-1]), Choice(element=focused[-1])
    await act.clear(focused[-1] if focused else None)
    act.acted = True
    await press(survey.tab, act.value)
    await next_task(survey.tab)
