"""Write a verified run's heals back into its lesson, touching nothing else."""

from __future__ import annotations

from iris.actions.context import Act, Bound
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.parameters import literal
from iris.matching import context_of, evidence_of
from iris.recorder.parameters import without_secrets
from iris.recorder.targets import has_stable_selector
from iris.runtime.runner import Run


def healed_lesson(run: Run) -> BrowserLesson | None:
    """None if no step was healed."""
    lesson = run.lesson.model_copy(deep=True)
    for number, step in enumerate(lesson.ordered_steps(), 1):
        act = run.acts.get(number)
        if act and act.bound and act.choice and (act.choice.healed or act.chosen_ref):
            _describe_anew(step, act, act.bound)
    return None if lesson == run.lesson else lesson


def _describe_anew(step: BrowserLessonStep, act: Act, bound: Bound) -> None:
    element, elements, masker = bound.element, bound.survey.page_map.elements, act.masker
    evidence = without_secrets(evidence_of(element, elements), masker)
    step.element_role, step.element_ref = element.role, None
    if "name" not in act.pinned:
        step.element_name = literal(masker.text(element.name)) or None
    # This run's row is no part of a step whose name is data, or of a hand-written one that named none.
    if not act.pinned and (step.element_context or step.evidence or evidence.twins):
        step.element_context = literal(masker.text(context_of(element, elements) or "")) or None
    if step.element_selector and "{{" not in step.element_selector:
        keep = has_stable_selector(element) or not (element.name or element.interactive)
        step.element_selector = literal(masker.text(element.selector)) if keep else None
    if step.element_bounds:
        step.element_bounds = element.bounds
    if step.evidence:
        step.evidence = evidence
