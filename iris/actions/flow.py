"""Judge a `when`, or whether an optional step's target is there, once the page has settled."""

from __future__ import annotations

from dataclasses import replace

from iris.actions.binding import await_change
from iris.actions.context import StepContext
from iris.actions.observing import check
from iris.actions.waiting import has_settled
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import When
from iris.lessons.steps import Assert, Command
from iris.lessons.validation import parse_step
from iris.page.clock import Deadline

_FALSE = ("not_found", "assertion_failed", "drift", "unsettled")


async def go_in(step: StepContext, command: Command) -> None:
    """Nothing on the page bears on it."""


async def judge_when(step: StepContext, _: Command) -> bool:
    assert step.template.when and step.filled.when
    return await holds_when_settled(step, step.template.when, step.filled.when)


async def holds_now(step: StepContext, template: When, filled: When) -> bool:
    """A look-alike is not the target, and an ambiguous target is a refusal."""
    asked, run = filled.as_step(), replace(step.run, may_heal=False, interrupt=None)
    command = parse_step(asked, step.path)
    assert isinstance(command, Assert)
    while True:
        probe = StepContext(run, step.path, template.as_step(), asked, Deadline(step.workspace.clock, 0))
        try:
            await check(probe, command)
        except NotYet as miss:
            if miss.reason in _FALSE:
                return False
            if miss.reason == "ambiguous" or step.deadline.left_ms <= 0:
                raise Refusal(miss.reason, miss.detail, miss.candidates) from None
        else:
            return True


async def holds_when_settled(step: StepContext, template: When, filled: When) -> bool:
    """What is seen needs no waiting. What is not seen may only be late."""
    if filled.subject is not None:
        return await holds_now(step, template, filled)
    condition = filled.as_step().asserted_condition
    while True:
        settled = await has_settled(step)
        holds = await holds_now(step, template, filled)
        if settled or (holds and condition in ("visible", "contains")):
            return holds
        step.run.check_cancelled()
        await await_change(step.workspace, 100)
