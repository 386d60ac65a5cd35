"""A dialog blocks the page, so its step is authorised before the one that opens it, and then only sees that it came."""

from __future__ import annotations

from iris.actions.context import StepContext
from iris.actions.guarding import next_task
from iris.errors import Refusal
from iris.lessons.conditions import contains
from iris.lessons.steps import AnswerDialog
from iris.page.dialogs import PlannedAnswer


async def plan(step: StepContext, command: AnswerDialog) -> PlannedAnswer:
    given, text = await step.authorize(), command.text if command.accept else None
    return PlannedAnswer(lambda message: contains(message, command.message), lambda: given.answer(text))


async def answer(step: StepContext, _: AnswerDialog) -> str:
    workspace, dialogs = step.workspace, step.run.dialogs
    planned = dialogs.planned.get(step.path)
    if planned is None:
        raise Refusal("no_dialog", "a dialog step must directly follow the step that opens the dialog")
    late = not step.sent
    await workspace.wait_until(lambda: step.sent or dialogs.unexpected, step.deadline.timeout_ms)
    dialogs.check()
    if planned.message is None:
        raise Refusal("no_dialog", "no dialog opened")
    if late:
        await next_task(await workspace.tab())
        await workspace.arrive()
    return planned.message
