"""The matcher's answers."""

from __future__ import annotations

from typing import Literal

from iris.frozen import Frozen
from iris.mapper.elements import MappedElement

Strategy = Literal["ref_id", "selector", "role_name", "role_proximity", "fuzzy_name"]


class Candidate(Frozen):
    """An element that was considered and not chosen."""

    element: MappedElement
    score: float = 0.0
    why: str = ""
    tied: int = 0
    """How many elements fitted equally, of which only the first are candidates."""


class Choice(Frozen):
    """The matcher's answer for one step: an element, or a refusal with candidates."""

    element: MappedElement | None = None
    strategy: Strategy | None = None
    confidence: float = 0.0
    healed: bool = False
    """The element is not what the step literally names."""
    evidence: tuple[str, ...] = ()
    """Short phrases on what agreed and what changed."""
    reason: Literal["not_found", "ambiguous"] | None = None
    detail: str = ""
    candidates: tuple[Candidate, ...] = ()
