"""A lesson's `proof`, as a lesson that can be run."""

from __future__ import annotations

from collections.abc import Mapping

from iris.lessons import parameters
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson
from iris.lessons.calls import first_address
from iris.lessons.tree import in_order, walk_steps
from iris.lessons.values import root_of


def proof_lesson(lesson: BrowserLesson, called: Mapping[str, BrowserLesson], current_url: str = "") -> BrowserLesson:
    """It starts where the lesson does, or else on the page where the run ended."""
    here = parameters.literal(current_url) if current_url.startswith(("http", "file:")) else None
    proof = BrowserLesson(
        format_version=FORMAT_VERSION,
        name=f"{lesson.name} (proof)",
        start_url=first_address(lesson, called) or here,
        start_data=lesson.start_data,
        steps=[step.model_copy(update={"on_start_page": False}) for step in in_order(lesson.proof)],
        handlers=lesson.handlers,
    )
    used = proof_names(proof)
    proof.parameters = {name: each for name, each in lesson.parameters.items() if name in used}
    return proof


def proof_names(proof: BrowserLesson) -> set[str]:
    """Of `proof_lesson`'s result: the values that it takes."""
    return set(parameters.column_names(proof))


def sought_names(lesson: BrowserLesson) -> list[str]:
    """The values that its proof looks for. Runs that agree in all of them are the same to it."""
    names = (name for _, step in walk_steps(lesson.proof) for name in parameters.placeholders(step))
    return sorted({root_of(name, lesson.parameters) for name in names} | set(parameters.names_in(lesson.start_url)))
