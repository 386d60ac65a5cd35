"""Press a key, on an element or wherever the focus is, and edit text without replacing it."""

from __future__ import annotations

from iris.actions.binding import on_target
from iris.actions.context import Bound, StepContext, expect
from iris.actions.entered import check_entered
from iris.actions.guarding import guarded, next_task
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.lessons.steps import Enter, Key, SelectText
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

    await check_entered(step.entered)
    if step.has_target:
        await on_target(step, attempt)
        return
    survey = await step.workspace.survey(BARE)
    focused = [element for element in survey.page_map.elements if element.focused]
    step.bind(Bound(survey, focused[-1]) if focused else None)
    await (await step.authorize(step.bound)).press(command.chord)
    await next_task(survey.tab)


async def select_text(step: StepContext, command: SelectText) -> None:
    async def attempt(bound: Bound) -> None:
        async with guarded(step, bound, "text", "beginKey") as guard:
            reply = await guard.input.perform(bound.tab.call(bound.frame.document, "select", {"text": command.text}))
            if "problem" in reply:
                guard.input.withdraw()
            expect(reply)

    await on_target(step, attempt)


async def append(step: StepContext, command: Enter) -> None:
    """Unlike typing, this is not harmless to repeat."""

    async def attempt(bound: Bound) -> None:
        async with guarded(step, bound, "text", "beginKey") as guard:
            expect(await bound.tab.call(bound.frame.document, "select", {"text": None}))
            if not command.text:
                return
            await guard.input.insert(command.text)
            report = await guard.finish("endText", waitMs=50)
        if report and report.get("stopped") and not report.get("began"):
            guard.input.withdraw()
            raise NotYet("focus_lost", f"typing was stopped, because {report['stopped']}")
        if report and not _letters(report.get("value", "")).endswith(_letters(command.text)):
            raise Refusal("text_lost", "after typing it does not end in the text")

    await on_target(step, attempt)


async def by_label(step: StepContext, command: Enter) -> Enter:
    """For a step that goes `by_value`, the same choice by its label."""

    async def attempt(bound: Bound) -> Enter:
        found = await bound.call("labelOfValue", value=command.text) if bound.element.tag == "select" else {}
        return Enter(found.get("label", command.text))

    return await on_target(step, attempt) if step.filled.by_value else command


def _letters(text: str) -> str:
    """An editor may change spaces and quotation marks."""
    return "".join(filter(str.isalnum, text))
