"""Read the number that the site gave out for this run's record."""

from __future__ import annotations

from iris.actions.context import StepContext
from iris.errors import Refusal
from iris.lessons.browser_schema import Issued
from iris.lessons.conditions import text_between
from iris.outcomes.pages import news
from iris.wire.fields import answer_fields


async def issued_number(step: StepContext, where: Issued) -> str:
    def found() -> set[str]:
        if where.between:
            texts = (text_between(line.text, *where.between) for line in news([step.aftermath]) if line.kind != "row")
            return {text for text in texts if text and " " not in text}
        answers = (write.last_hop for write in step.aftermath.writes)
        return {text for answer in answers for place, text in answer_fields(answer) if place == where.answer}

    await step.workspace.wait_until(found, step.deadline.timeout_ms)
    if len(numbers := found()) != 1:
        raise Refusal("verification_failed", f"the site gave out {len(numbers)} numbers for `{step.filled.output}`")
    return numbers.pop()
