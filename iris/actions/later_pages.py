"""Look for a step's record on the later pages of its list, by the control that the recording turned them with."""

from __future__ import annotations

from iris.actions.binding import decide, focus_for, retry
from iris.actions.context import Bound, StepContext
from iris.actions.pointer import click_on
from iris.actions.waiting import has_settled
from iris.errors import NotYet
from iris.lessons.steps import click_step

_MOST_PAGES = 200


async def turn_to_record(step: StepContext) -> None:
    """It ends on the first page that has the record, or else on the last, where the step itself then refuses."""
    assert step.filled.pager
    workspace, control = step.workspace, click_step(**step.filled.pager.model_dump())
    seen: set[int] = set()

    async def next_control() -> Bound | None:
        survey = await workspace.survey(focus_for(step.filled, control, thorough=True))
        if (await decide(workspace, survey, step.filled, step.pinned)).reason != "not_found":
            return None
        rows = hash(tuple(element.record for element in survey.page_map.elements))
        if rows in seen or not await has_settled(step):
            raise NotYet("not_found", "its record is on no page of the list")
        choice = await decide(workspace, survey, control, frozenset({"name"}))
        found = choice.element or next(
            (each.element for each in choice.candidates if choice.reason == "ambiguous"), None
        )
        seen.add(rows)
        return Bound(survey, found) if found and not found.disabled else None

    while len(seen) < _MOST_PAGES and (bound := await retry(step, next_control)):
        side = step.beside(control, quietly=False)
        side.bind(bound)
        await step.run.side_steps.admit(side)
        await side.authorize(bound)
        await click_on(side, bound)
        await step.run.side_steps.conclude(step, side)
        side.end()
