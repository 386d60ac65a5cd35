"""Match a lesson against a map, and compile the match into a plan. Pure: nothing here touches a page."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import Field, PrivateAttr

from iris.batch.matching import choose
from iris.errors import IrisError
from iris.frozen import Frozen
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, Parameter
from iris.lessons.skipping import is_skipped
from iris.lessons.steps import spec_of
from iris.lessons.tree import every_step, walk
from iris.mapper.page_map import PageMap
from iris.matching import describe_wanted
from iris.matching.choice import Choice


class StepMatch(Choice):
    step: int
    path: str = ""
    """Where it is in the tree of steps, such as "3" or "3.else.1". One in a handler has `step` 0."""
    wanted: str
    deferred: bool
    """Its target need not be on the mapped page yet. It is bound when the run reaches it."""


class LessonMatch(Frozen):
    lesson: BrowserLesson = Field(repr=False)
    """With any literal password replaced by a secret parameter."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Without the secrets, which are never serialised."""
    url: str
    content_hash: str
    matches: tuple[StepMatch, ...]
    """One for each step that has a target."""
    coverage: float
    min_confidence: float
    executable: bool
    _secrets: dict[str, Any] = PrivateAttr(default_factory=dict)


class BatchPlan(LessonMatch):
    """A match that passed the thresholds. Each step is bound again when it runs."""

    format_version: int = 1

    @property
    def steps(self) -> list[BrowserLessonStep]:
        return self.lesson.ordered_steps()


def pinned_fields(template: BrowserLessonStep) -> frozenset[str]:
    """What came from a parameter is data, and must match literally."""
    texts = {"name": template.element_name, "context": template.element_context}
    texts["record"] = template.follows[0].value if template.follows else None
    return frozenset(field for field, text in texts.items() if parameters.names_in(text))


def due_at_start(steps: Sequence[BrowserLessonStep]) -> list[int]:
    """The indexes of the steps whose targets should be on the page before anything is done."""
    if any(step.on_start_page is not None for step in steps):
        due = [at for at, step in enumerate(steps) if step.on_start_page]
    else:
        typing = itertools.takewhile(lambda at: spec_of(steps[at]).types, range(len(steps)))
        due = list(typing) or list(range(len(steps)))[:1]
    due = [at for at in due if not is_cell(steps[at])]
    return [at for at in due if steps[at].has_target and not (spec_of(steps[at]).patient or steps[at].optional)]


def is_cell(step: BrowserLessonStep) -> bool:
    """A cell is known by its row and column, which no map lists, and its row may not be drawn yet."""
    return step.element_role in ("cell", "gridcell") and bool(step.element_context) and not step.evidence


def measure(choices: Iterable[Choice]) -> tuple[float, float]:
    """Coverage and minimum confidence."""
    choices = list(choices)
    found = [choice.confidence for choice in choices if choice.element]
    return len(found) / len(choices) if choices else 1.0, min(found, default=0.0 if choices else 1.0)


def without_literal_passwords(lesson: BrowserLesson, also: Iterable[int] = ()) -> tuple[BrowserLesson, dict[str, str]]:
    """A copy in which each literal password is a secret parameter, and the values of those."""
    lesson, secrets, known = lesson.model_copy(deep=True), {}, set(also)
    top = lesson.ordered_steps()
    inner = [step for step in every_step(lesson) if not any(step is each for each in top)]
    for at, step in enumerate([*top, *inner]):
        if (
            step.action_value
            and not parameters.names_in(step.action_value)
            and (at in known or parameters.types_a_secret(step))
        ):
            name = f"secret_of_step_{at + 1}"
            secrets[name] = parameters.fill(step, {}).action_value or ""
            step.action_value, lesson.parameters[name] = f"{{{{{name}}}}}", Parameter(secret=True)
    return lesson, secrets


def match_lesson(
    lesson: BrowserLesson,
    page_map: PageMap,
    values: Mapping[str, str],
    *,
    min_coverage: float,
    min_confidence: float,
    secret_names: Iterable[str] = (),
    selected: Mapping[str, frozenset[str]] | None = None,
) -> LessonMatch:
    steps = lesson.ordered_steps()
    due = set(due_at_start(steps))
    hidden = {*secret_names, *parameters.secret_names(lesson)}
    shown = {name: value for name, value in values.items() if name not in hidden}
    matches, passwords = [], []
    inner = itertools.count(len(steps))  # They are numbered as in `without_literal_passwords`.
    for path, template in walk(lesson):
        top = path.partition(".")[0]
        at = int(path) - 1 if path == top else next(inner)
        if not template.has_target:
            continue
        refs = (selected or {}).get(parameters.fill(template, values).element_selector or "")
        choice = choose(
            parameters.fill(template, values), page_map.elements, pinned=pinned_fields(template), selected=refs
        )
        wanted = describe_wanted(parameters.fill(template, shown))
        deferred, number = at not in due or is_skipped(template, lesson, values), int(top) if top.isdecimal() else 0
        matches.append(StepMatch(**dict(choice), step=number, path=path, wanted=wanted, deferred=deferred))
        if spec_of(template).types and choice.element and choice.element.attributes.get("type") == "password":
            passwords.append(at)
            hidden.update(parameters.names_in(template.action_value))
    coverage, confidence = measure(match for match in matches if not match.deferred)
    safe, secrets = without_literal_passwords(lesson, passwords)
    result = LessonMatch(
        lesson=safe,
        params={name: value for name, value in values.items() if name not in hidden},
        url=page_map.url,
        content_hash=page_map.content_hash,
        matches=tuple(matches),
        coverage=coverage,
        min_confidence=confidence,
        executable=coverage >= min_coverage and confidence >= min_confidence,
    )
    result._secrets = {**{name: value for name, value in values.items() if name in hidden}, **secrets}
    return result


def compile_match(match: LessonMatch) -> BatchPlan:
    if not match.executable:
        missed = [step for step in match.matches if not step.deferred and step.element is None]
        lines = "".join(f"\n  Step {step.step}, {step.wanted}: {step.detail}" for step in missed[:5])
        raise IrisError(
            f'Lesson "{match.lesson.name}" does not fit this page: coverage {match.coverage:.0%}, lowest confidence '
            f"{match.min_confidence:.2f}.{lines}\nNothing ran. Open the page where the lesson starts, and match again.",
            reason="not_executable",
            candidates=missed[0].candidates if missed else (),
        )
    plan = BatchPlan(**{**dict(match), "lesson": match.lesson.model_copy(deep=True)})
    plan._secrets = dict(match._secrets)
    return plan
