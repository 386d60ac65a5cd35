"""The page context that a CHECK carries: what is on the page, how well a lesson fits, and what it will write."""

from __future__ import annotations

from typing import Any

from iris.batch.plan import LessonMatch
from iris.lessons.tree import every_step
from iris.mapper.page_map import PageMap

__all__ = ["page_context"]

_MOST_LISTED = 10


def page_context(page_map: PageMap, match: LessonMatch | None = None) -> dict[str, Any]:
    """A small, JSON-ready dict. It holds no value that a step would type."""
    context: dict[str, Any] = {"page": page_map.summary()}
    if match is None:
        return context
    steps = every_step(match.lesson)
    context["match"] = {
        "lesson": match.lesson.name,
        "steps": len(steps),
        "coverage": round(match.coverage, 3),
        "min_confidence": round(match.min_confidence, 3),
        "executable": match.executable,
        "unmatched": [m.wanted for m in match.matches if m.element is None and not m.deferred][:_MOST_LISTED],
        "healed": [m.wanted for m in match.matches if m.healed][:_MOST_LISTED],
    }
    writes = [f"{write.method} {write.url}" for step in steps if step.expect for write in step.expect.writes]
    recorded = any(step.evidence for step in steps)
    context["writes"] = writes[:_MOST_LISTED] if writes or recorded else "unknown: the lesson was not recorded"
    return context
