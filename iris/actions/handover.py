"""Hand over to a person, for what only a person may do, and go on once it is done. Iris itself sends no input."""

from __future__ import annotations

import contextlib

from iris.actions.binding import locate, retry
from iris.actions.context import StepContext
from iris.actions.guarding import next_task
from iris.errors import NotYet, Refusal
from iris.lessons.steps import HandOver
from iris.page.clock import Deadline
from iris.remedies import Remedy
from iris.text import quoted


async def _look(step: StepContext) -> None:
    """A look-alike, or a button that the task has yet to enable or uncover, is no sign that it is done."""
    bound = await locate(step, step.filled)
    if bound.healed:
        raise NotYet("not_found", f"only {bound.element.describe()} is there")
    element = bound.element
    if (await bound.call("read", what="text"))["disabled"] or element.covered or element.inert:
        raise NotYet("disabled", f"{element.describe()} cannot be used yet")
    step.bind(bound)


async def hand_over(step: StepContext, command: HandOver) -> None:
    workspace, task = step.workspace, quoted(command.task, 200)
    if step.has_target:
        with contextlib.suppress(NotYet):
            return await retry(step, lambda: _look(step), Deadline(workspace.clock, 0))
    step.begin()  # What the person sets off is not the doing of the step before.
    answer = await step.run.ask_person(command.task)
    if answer is None:
        raise Refusal(
            "needs_person", f"{task} needs a person, and nobody is there to ask", remedies=[Remedy("be_there")]
        )
    if not answer:
        raise Refusal("needs_person", f"{task} needs a person, and nobody said that it was done")
    workspace.latest = None
    await next_task(await workspace.arrive())
    if step.has_target:
        try:
            await retry(step, lambda: _look(step), step.deadline.renewed())
        except NotYet as miss:
            detail = f"a person said that {task} was done, but {miss}"
            raise Refusal(miss.reason, detail, miss.candidates) from None
