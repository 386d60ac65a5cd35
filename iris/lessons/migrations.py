"""A lesson of an earlier format, with what that format left unsaid written out."""

from __future__ import annotations

from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson, Gap
from iris.lessons.parameters import may_default, recorded_mark
from iris.lessons.tree import every_step


def with_new_gaps(lesson: BrowserLesson) -> BrowserLesson:
    """Format 2 took a search's only hit on trust, even where it showed nothing of what was searched for."""
    for at, step in enumerate(lesson.ordered_steps() if lesson.format_version == 2 else ()):
        if any(key.by == "only_hit" and not key.column for key in step.follows):
            said, asked = "the search's one hit does not show what was searched for", "Does it find only exact matches?"
            lesson.gaps.append(Gap(kind="unseen_key", description=said, question=asked, after_step=at))
            break
    return lesson


def upgrade(lesson: BrowserLesson) -> BrowserLesson:
    """In place, so that a lesson which is saved equals the one that is loaded."""
    if lesson.format_version < FORMAT_VERSION:
        for name, parameter in lesson.parameters.items():
            if parameter.default and not may_default(lesson, name):
                parameter.recorded = recorded_mark(parameter.default)
        lesson.no_contracts = lesson.lacks_contracts and any(step.evidence for step in every_step(lesson))
        lesson.format_version = FORMAT_VERSION
    return lesson
