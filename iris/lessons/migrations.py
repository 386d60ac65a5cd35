"""A lesson of an earlier format, with what that format left unsaid written out."""

from __future__ import annotations

from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson
from iris.lessons.parameters import may_default, recorded_mark
from iris.lessons.tree import every_step


def upgraded(lesson: BrowserLesson) -> BrowserLesson:
    if lesson.format_version >= FORMAT_VERSION:
        return lesson
    copy = lesson.model_copy(deep=True, update={"format_version": FORMAT_VERSION})
    copy.no_contracts = lesson.lacks_contracts and any(step.evidence for step in every_step(lesson))
    for name, parameter in copy.parameters.items():
        if parameter.default and not may_default(lesson, name):
            parameter.recorded = recorded_mark(parameter.default)
    return copy
