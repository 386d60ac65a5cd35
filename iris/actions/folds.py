"""A press that opened a part of the page while recording shuts it when the site has remembered it as open."""

from __future__ import annotations

from iris.actions.binding import decide, on_target
from iris.actions.context import StepContext
from iris.actions.pointer import click_on
from iris.actions.waiting import has_settled, own_writes
from iris.lessons.steps import Click
from iris.page.survey import Survey


async def was_shut_by(press: StepContext, step: StepContext) -> bool:
    """Whether the step's target was there until a plain click, which sent nothing and only took controls away."""
    after, now = press.aftermath, step.workspace.latest
    if not (press.command == Click() and press.bound and now and step.has_target) or step.chosen_ref:
        return False
    if after.navigation or after.documents or after.dialogs or own_writes(after.writes, press.url):
        return False
    if not _controls(now) < _controls(press.bound.survey):
        return False
    before = await decide(step.workspace, press.bound.survey, step.filled, step.pinned)
    return before.element is not None and not before.healed and await has_settled(step)


def _controls(survey: Survey) -> set[str]:
    return {element.path for element in survey.page_map.elements if element.role not in ("text", "clickable")}


async def open_again(press: StepContext, step: StepContext) -> None:
    side = step.beside(press.filled, quietly=step.began, template=press.template)
    await step.run.side_steps.admit(side)
    await on_target(side, lambda bound: click_on(side, bound))
    await step.run.side_steps.conclude(step, side)
    side.end()
