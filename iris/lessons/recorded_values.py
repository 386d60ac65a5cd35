"""What a run takes from its recording, or from another lesson, instead of from its caller."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, RecordKey
from iris.lessons.parameters import names_in, placeholders, secret_names, secret_variable
from iris.lessons.steps import spec_of
from iris.lessons.tree import every_step
from iris.lessons.values import as_text
from iris.text import quoted


def defaults_used(lesson: BrowserLesson, values: Mapping[str, Any], supplied: Collection[str]) -> dict[str, str]:
    """The parameters that a step uses and that took their default. `supplied` are the given ones and the secrets."""
    used = set(names_in(lesson.start_url)).union(*map(placeholders, every_step(lesson)))
    return {
        name: parameter.default
        for name, parameter in lesson.parameters.items()
        if name in used and name not in supplied and parameter.default and values.get(name) == parameter.default
    }


def defaults_line(defaults: Mapping[str, str]) -> str:
    return "Recorded defaults used: " + ", ".join(f"{name}={quoted(value, 40)}" for name, value in defaults.items())


def fixed_values(lesson: BrowserLesson, *by: str) -> Iterator[tuple[str, RecordKey, BrowserLessonStep]]:
    """Each parameter that leads to a step's target in one of these ways."""
    for step in every_step(lesson):
        yield from ((name, key, step) for key in step.follows if key.by in by for name in names_in(key.value))


def check_followable(lesson: BrowserLesson, values: Mapping[str, Any]) -> None:
    """Refuse a value for which a step could only act on the recorded record."""
    for name, key, step in fixed_values(lesson, "unknown"):
        if name in values and as_text(values[name]).casefold() != (key.recorded or "").casefold():
            target = quoted(step.element_context or step.element_name or "", 60)
            raise UsageError(
                f"Lesson {quoted(lesson.name)} picked {target} after `{name}` was {quoted(key.recorded or '', 60)}, "
                "and the recording does not show what to pick for another value. Nothing ran. Record it with a search "
                "that names one record, or give that step an `element_context` of its own and delete its `follows`.",
                reason="bad_parameter",
                candidates=[name],
            )


def check_rows_of_format_1(lesson: BrowserLesson, values: Mapping[str, Any]) -> None:
    """That format did not follow a short value to its row, so the step would act on the recorded record."""
    for step in every_step(lesson) if lesson.lacks_contracts else ():
        fixed = step.evidence and step.element_context and not (step.follows or names_in(step.element_context))
        cells = (
            step.evidence.context.split(" | ") if step.evidence and fixed and not names_in(step.element_name) else ()
        )
        for name, old in ((name, parameter.default) for name, parameter in lesson.parameters.items()):
            if old and old in cells and as_text(values.get(name, old)) != old and not spec_of(step).enters_data:
                raise UsageError(
                    f"Lesson {quoted(lesson.name)} picks {quoted(step.element_context or '', 60)} for any `{name}`. "
                    f"Nothing ran. Record it again, or set that step's `element_context` to {{{{{name}}}}}.",
                    reason="bad_parameter",
                    candidates=[name],
                )


def check_own_passwords(
    lesson: BrowserLesson, login: BrowserLesson, columns: Collection[str], given: Collection[str]
) -> None:
    """Refuse to type the secret that logs in into a form beside a row's data, where it would be that row's password."""
    operators = {secret_variable(name, login) for name in secret_names(login)}
    secrets = secret_names(lesson).difference(columns, given)
    for _, run in itertools.groupby(lesson.ordered_steps(), lambda step: spec_of(step).enters_data):
        form = [s for s in run if not (s.evidence and "current-" in s.evidence.attributes.get("autocomplete", ""))]
        entered = {name for step in form if spec_of(step).enters_data for name in names_in(step.action_value)}
        for name in sorted(entered & secrets) if entered.intersection(columns) else ():
            if (variable := secret_variable(name, lesson)) in operators:
                raise UsageError(
                    f"{quoted(lesson.name)} would give every row the `{name}` that {quoted(login.name)} logs in with, "
                    f'from {variable}. Add a column for it, or set "new": true on that parameter. If the same one is '
                    f"meant, pass it with --param. Nothing ran.",
                    reason="missing_parameter",
                    candidates=[name],
                )
