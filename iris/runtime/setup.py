"""The set-up lesson of a single run: the one that logs in before another."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from iris.batch.results import RunResult
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import column_names
from iris.lessons.storage import LessonStore

LessonSource = str | os.PathLike[str] | BrowserLesson


@dataclass(frozen=True)
class SetUp:
    source: LessonSource
    lesson: BrowserLesson
    params: dict[str, Any]


def named_setup(lessons: LessonStore, lesson: BrowserLesson, source: object) -> str | None:
    """The file of the one that the lesson names. It is looked for as a called lesson is."""
    return lesson.setup and str(lessons.store_of(lesson.setup, source).path(lesson.setup))


def with_setup(
    lessons: LessonStore,
    lesson: BrowserLesson,
    source: object,
    params: Mapping[str, Any] | None,
    chosen: LessonSource | None = None,
) -> tuple[SetUp | None, dict[str, Any]]:
    """Also the lesson's own values. A name that both take is the lesson's: a new user is not who logs in."""
    given = dict(params or {})
    if not (named := chosen or named_setup(lessons, lesson, source)):
        return None, given
    first = lessons.resolve(named)
    theirs = set(column_names(first)).difference(column_names(lesson))
    own = {name: value for name, value in given.items() if name not in theirs}
    return SetUp(named, first, {name: given[name] for name in theirs & given.keys()}), own


def was_shut_out(result: RunResult) -> bool:
    """Whether a run met the login page before any of its input reached a page, so that it can start again."""
    return result.reason == "signed_out" and not any(step.acted and step.element for step in result.steps)
