"""Which steps can do without a page."""

from __future__ import annotations

from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson, BrowserLessonStep
from iris.lessons.steps import spec_of, uploads
from iris.settings import Policy

_FOR_THE_PAGE = (BrowserActionType.SCREENSHOT, BrowserActionType.HAND_OVER, BrowserActionType.COPY)


def asserted_text(step: BrowserLessonStep) -> str | None:
    """What an `assert` wants the page to show."""
    is_assert = step.action_type is BrowserActionType.ASSERT
    return (step.action_value or step.element_name or "") if is_assert else None


def needs_the_page(lesson: BrowserLesson, policy: Policy) -> str:
    """Why, if that shows before any row has run."""
    if policy.confirm_elements or (policy.deny_elements and any(_names_data(step) for step in lesson.steps)):
        return "the policy has rules for elements, which only a page has"
    for position, step in enumerate(lesson.ordered_steps(), 1):
        spec, kind = spec_of(step), step.action_type.value
        if spec.has_steps or spec.saves_file or uploads(step) or step.action_type in _FOR_THE_PAGE or step.next:
            return f"step {position} (`{kind}`) needs the page"
        if step.optional and step.expect and step.expect.writes:
            return f"step {position} writes for some rows only"
        plain = step.subject is None and step.asserted_condition in ("contains", "equals", "visible")
        if asserted_text(step) is not None and not plain:
            return f"step {position} asserts what only the page shows"
    return ""


def _names_data(step: BrowserLessonStep) -> bool:
    return bool(step.follows or parameters.names_in(step.element_name) or parameters.names_in(step.element_context))
