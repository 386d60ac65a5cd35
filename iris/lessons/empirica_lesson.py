"""A lesson as Empirica's own `Lesson`, whose steps have no browser fields: each step's JSON goes in its `code`."""

from __future__ import annotations

import importlib
from typing import Any

from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import masked, placeholders, secret_names
from iris.lessons.skipping import entered_by, may_be_left_out
from iris.lessons.steps import navigation_to, spec_of
from iris.lessons.wording import describe_outcome, describe_step, describe_target, outline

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
    steps = list(outline(shown))
    # Empirica's steps are a list, so those of a tree say where they belong.
    is_tree = len(steps) > len(shown.steps)
    if shown.start_url:
        steps.insert(0, ("0", navigation_to(shown.start_url), None))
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
                action=" ".join(filter(None, (heading, f"{path}." * is_tree, step.description or describe_step(step)))),
                target=describe_target(step) or None,
                code=step.model_dump_json(exclude_defaults=True, exclude={"steps", "else_steps"}),
                critical=not (step.optional or any(may_be_left_out(name, shown) for name in entered_by(step))),
                expected_outcome=describe_outcome(step) or None,
                timeout_ms=step.timeout_ms,
                requires_auth=", ".join(sorted(placeholders(step) & secrets)) or None,
            )
            for number, (path, step, heading) in enumerate(steps, 1)
        ],
        created_by="iris",
        tags=shown.tags,
        domain=shown.domain,
    )
