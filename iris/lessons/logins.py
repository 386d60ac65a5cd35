"""A login at the start of a recording, as a lesson of its own that the rest names as its `setup`."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass

from iris.errors import UsageError
from iris.lessons import editing, parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.steps import Navigate, answers_dialog, opened_by, spec_of
from iris.lessons.storage import LessonStore


@dataclass(frozen=True)
class Login:
    steps: int
    """How many of the lesson's first steps it takes."""
    then_at: str
    """The page on which the job goes on."""
    url_pattern: str | None


def _enters_secret(step: BrowserLessonStep, lesson: BrowserLesson) -> bool:
    entered = (lesson.parameters.get(name) for name in parameters.names_in(step.action_value))
    return spec_of(step).enters_data and any(each and each.secret and not each.new for each in entered)


def login_length(lesson: BrowserLesson) -> int:
    """Up to the press that sends a password, and any one-time code straight after it. 0 if it does not begin so."""
    end, open_form, typed = 0, False, 0
    for at, step in enumerate(lesson.steps):
        spec, secret = spec_of(step), _enters_secret(step, lesson)
        typed += spec.types and not secret
        if secret:
            open_form = True
        elif open_form and spec.presses and not spec.enters_data:
            end, open_form = at + 1, False
        elif not open_form and (end or step.follows):
            break
        if typed > 2:  # A name, and perhaps an organisation. More is a job that asks for a password to confirm it.
            break
    return end + (0 < end < len(lesson.steps) and answers_dialog(lesson.steps[end]))


def split_login(lesson: BrowserLesson, login: Login, name: str) -> tuple[BrowserLesson, BrowserLesson]:
    """The lesson that logs in, and the job."""
    first = lesson.model_copy(update={"name": name, "proof": [], "setup": None})
    first.gaps = [gap for gap in lesson.gaps if gap.after_step < login.steps]
    first = editing.remove_step(first, *range(login.steps + 1, len(lesson.steps) + 1))
    for each in (each for each, parameter in first.parameters.items() if parameter.default):
        first = editing.set_default(first, each)  # The same person logs in for every row.
    opens = opened_by(lesson.steps[login.steps].action_type, lesson.steps[login.steps].action_value)
    job = lesson.model_copy(update={"setup": name, "start_url": login.then_at, "url_pattern": login.url_pattern})
    job.gaps = [gap for gap in lesson.gaps if gap.after_step >= login.steps]
    arrival = lesson.steps[login.steps - 1].expect
    job.start_data = arrival.refresh.on_load if arrival and arrival.refresh and type(opens) is not Navigate else []
    job = editing.remove_step(job, *range(1, login.steps + 1))
    for old in list(job.parameters):  # It was numbered only because the login had a field of that name.
        if (new := re.sub(r"_2$", "", old)) != old and new in first.parameters:
            with contextlib.suppress(UsageError):
                job = editing.rename_parameter(job, old, new)
    return first, job


def name_for_login(store: LessonStore, lesson: BrowserLesson, login: Login) -> str:
    """That of a stored lesson which logs in alike, or else one that is free."""
    mine = split_login(lesson, login, f"{lesson.name}_log_in")[0]

    def same(other: BrowserLesson) -> bool:
        facts = ((each.start_url, {n: p.default for n, p in each.parameters.items()}) for each in (mine, other))
        return next(facts) == next(facts)

    taken = set(store.list_lessons()) | store.problems().keys()
    names = ("log_in", mine.name, *(f"{mine.name}_{number}" for number in range(2, len(taken) + 3)))
    free = (name for name in names if name != lesson.name and name not in store.problems())
    return next(name for name in free if name not in taken or same(store.load(name)))
