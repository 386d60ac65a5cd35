"""A press that opened a part of the page while recording may leave it shut.

The site may have remembered it as open, or may have drawn its list again just after the press.
"""

from __future__ import annotations

from iris.actions.binding import decide, on_target
from iris.actions.context import StepContext
from iris.actions.pointer import click_on
from iris.actions.waiting import QUIET_MS, has_settled, own_writes
from iris.lessons.steps import Click
from iris.page.survey import Survey


async def was_shut_by(press: StepContext, step: StepContext) -> bool:
    """Whether a plain click that sent nothing has taken the step's target away, or has left its own fold shut."""
    after, now = press.aftermath, step.workspace.latest
    if not (press.command == Click() and press.bound and now and step.has_target) or step.chosen_ref:
        return False
    if after.navigation or after.documents or after.dialogs or own_writes(after.writes, press.url):
        return False
    pressed = press.bound.element
    if pressed.expanded is False and _controls(now) == _controls(press.bound.survey):
        still_shut = any(each.path == pressed.path and each.expanded is False for each in now.page_map.elements)
        return still_shut and step.deadline.spent_ms >= QUIET_MS and await has_settled(step)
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
