"""Describe a healed step anew, for writing back into its lesson."""

from __future__ import annotations

from collections.abc import Mapping

from iris.actions.context import StepContext
from iris.inference.parameters import without_secrets
from iris.inference.targets import has_stable_selector
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.parameters import literal
from iris.lessons.tree import every_step
from iris.matching import context_of, dom, evidence_of


def with_steps(lesson: BrowserLesson, revised: Mapping[int, BrowserLessonStep]) -> BrowserLesson | None:
    """A copy with the steps that have these identities replaced. None if that changes nothing."""
    copy = lesson.model_copy(deep=True)
    for old, new in zip(every_step(lesson), every_step(copy), strict=True):
        if (now := revised.get(id(old), old)) is not old:
            new.__dict__.update(now.__dict__)
    return None if copy == lesson else copy


def redescribed(done: StepContext) -> BrowserLessonStep | None:
    """The step with its target as it now is. None unless it was healed, or its element was chosen by the caller."""
    if not (done.bound and done.bound.choice and (done.bound.healed or done.chosen_ref)):
        return None
    element, elements, masker = done.bound.element, done.bound.survey.page_map.elements, done.run.masker
    step = done.template.model_copy(deep=True)
    evidence = without_secrets(evidence_of(element, elements), masker)
    step.element_role, step.element_ref = element.role, None
    if "name" not in done.pinned and not any(key.name for key in step.follows):
        step.element_name = literal(masker.text(element.name)) or None
    # This run's row is no part of a step whose name is data, or of a hand-written one that named none.
    if not done.pinned and (step.element_context or step.evidence or evidence.twins):
        step.element_context = literal(masker.text(context_of(element, elements) or "")) or None
    twins = (e for e in elements if (e.role, e.name) == (element.role, element.name))
    if done.chosen_ref and evidence.twins and not (done.pinned or dom.in_row(element.path)):
        # Only its place sets it apart, and a person has said which place.
        evidence.placed = all(twin.context == element.context for twin in twins)
        step.element_context = None if evidence.placed and step.evidence else step.element_context
    if step.element_selector and "{{" not in step.element_selector:
        keep = has_stable_selector(element) or not (element.name or element.interactive)
        step.element_selector = literal(masker.text(element.selector)) if keep else None
    if step.element_bounds:
        step.element_bounds = element.bounds
    if step.evidence and step.follows:  # The recorded value still goes with the recorded row.
        step.evidence = evidence.model_copy(update={"context": step.evidence.context, "twins": step.evidence.twins})
    elif step.evidence:
        step.evidence = evidence
    return step
