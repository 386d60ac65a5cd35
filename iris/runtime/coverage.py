"""Wait for the start page to come up to the thresholds, before anything on it is changed."""

from __future__ import annotations

from collections.abc import Sequence

from iris.actions.binding import decide, focus_for, is_live_ref, retry
from iris.actions.context import StepContext
from iris.batch.plan import due_at_start, measure, pinned_fields
from iris.errors import NotYet
from iris.lessons.browser_schema import BrowserLessonStep
from iris.runtime.scope import Scope


class Uncovered(NotYet):
    def __init__(self, at: int, reason: str, detail: str, candidates: Sequence[object]) -> None:
        super().__init__(reason, detail, candidates)
        self.at = at
        """The index of the step whose target is most to blame."""


async def await_coverage(first: StepContext, templates: Sequence[BrowserLessonStep], scope: Scope) -> None:
    due = [at for at in due_at_start(templates) if not is_live_ref(templates[at]) and scope.can_fill(templates[at])]
    due = [at for at in due if not scope.skips(templates[at])]
    if due in ([], [0]):  # Binding the first step is the same test.
        return
    steps = {at: scope.fill(templates[at]) for at in due}
    workspace, settings = first.workspace, first.workspace.settings

    async def attempt() -> None:
        first.run.check_cancelled()
        survey = await workspace.survey(focus_for(*steps.values()))
        choices = {
            at: await decide(workspace, survey, step, pinned_fields(templates[at])) for at, step in steps.items()
        }
        coverage, confidence = measure(choices.values())
        if coverage >= settings.min_coverage and confidence >= settings.min_confidence:
            return
        at, worst = min(choices.items(), key=lambda pair: pair[1].confidence if pair[1].element else -1)
        detail = worst.detail or f"its match has a confidence of only {confidence:.2f}"
        found = f"{coverage:.0%} of the first targets are on this page, and {settings.min_coverage:.0%} must be"
        raise Uncovered(at, worst.reason or "not_executable", f"{detail}. {found}", worst.candidates)

    await retry(first, attempt)
