"""Press a key, on an element or wherever the focus is."""

from __future__ import annotations

from iris.actions.binding import on_target
from iris.actions.context import Bound, StepContext
from iris.actions.guarding import guarded, next_task
from iris.errors import NotYet, OutcomeUnknown
from iris.lessons.steps import Key
from iris.page.survey import BARE


async def key(step: StepContext, command: Key) -> None:
    async def attempt(bound: Bound) -> None:
        async with guarded(step, bound, "key", "beginKey") as guard:
            await guard.input.press(command.chord)
            report = await guard.finish("finish")
        if guard.landed or (report and report.get("began")):
            if report and report.get("stopped") and "+" in command.chord[1:]:
                raise OutcomeUnknown("focus_lost", f"part of the key was stopped, because {report['stopped']}")
            return
        if stopped := (report or {}).get("stopped") or guard.stopped_elsewhere:
            guard.input.withdraw()
            raise NotYet("focus_lost", f"the key was stopped, because {stopped}")
        raise OutcomeUnknown("outcome_unknown", "the key was sent, but was not seen to arrive")

    if step.has_target:
        await on_target(step, attempt)
        return
    survey = await step.workspace.survey(BARE)
    focused = [element for element in survey.page_map.elements if element.focused]
    step.bind(Bound(survey, focused[-1]) if focused else None)
    await (await step.authorize(step.bound)).press(command.chord)
    await next_task(survey.tab)
