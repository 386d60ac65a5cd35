"""A lesson as Empirica's own `Lesson`, whose steps have no browser fields: each step's JSON goes in its `code`."""

from __future__ import annotations

import importlib
from typing import Any

from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import masked, placeholders, secret_names
from iris.lessons.steps import navigation_to, spec_of
from iris.lessons.wording import describe_outcome, describe_step, describe_target

# Empirica requires these estimates and a lesson file has none, so they sit at the middle of the scale.
_UNASSESSED = 0.5


def convert(lesson: BrowserLesson) -> Any:
    try:
        empirica = importlib.import_module("empirica.core.lessons.schema")
    except ImportError:
        raise IrisError(
            "Converting a lesson needs Empirica. Run: pip install 'empirica-iris[empirica]'", reason="missing_extra"
        ) from None
    shown, secrets, version = masked(lesson), secret_names(lesson), f"{lesson.format_version}.0"
    steps = shown.ordered_steps()
    if shown.start_url:
        steps.insert(0, navigation_to(shown.start_url))
    return empirica.Lesson(
        id=empirica.Lesson.generate_id(shown.name, version),
        name=shown.name,
        version=version,
        description=shown.description,
        epistemic=empirica.LessonEpistemic(_UNASSESSED, _UNASSESSED, _UNASSESSED, empirica.EpistemicDelta()),
        steps=[
            empirica.LessonStep(
                order=number,
                phase=empirica.LessonPhase("praxic" if spec_of(step).praxic else "noetic"),
                action=step.description or describe_step(step),
                target=describe_target(step) or None,
                code=step.model_dump_json(exclude_defaults=True),
                critical=True,  # no step is ever skipped
                expected_outcome=describe_outcome(step) or None,
                timeout_ms=step.timeout_ms,
                requires_auth=", ".join(sorted(placeholders(step) & secrets)) or None,
            )
            for number, step in enumerate(steps, 1)
        ],
        created_by="iris",
        tags=shown.tags,
        domain=shown.domain,
    )
