"""`skip_if_empty`: which steps a run leaves out, for whoever runs, checks or hands out a lesson."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.parameters import fill_json, names_in
from iris.lessons.steps import spec_of
from iris.lessons.values import as_text, root_of


def may_be_left_out(name: str, lesson: BrowserLesson) -> bool:
    declared = lesson.parameters.get(root_of(name, lesson.parameters))
    return bool(declared and declared.skip_if_empty)


def is_left_out(name: str, lesson: BrowserLesson, values: Mapping[str, Any]) -> bool:
    return may_be_left_out(name, lesson) and not as_text(fill_json(f"{{{{{name}}}}}", values)).strip()


def entered_by(step: BrowserLessonStep) -> list[str]:
    return names_in(step.action_value) if spec_of(step).enters_data else []


def is_skipped(step: BrowserLessonStep, lesson: BrowserLesson, values: Mapping[str, Any]) -> bool:
    return any(is_left_out(name, lesson, values) for name in entered_by(step))
