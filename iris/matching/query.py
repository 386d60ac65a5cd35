"""One request to the matcher, and the answers that can be given to it."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from operator import attrgetter, eq
from typing import TypeVar

from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.matching import contexts, names, roles
from iris.matching.choice import Candidate, Choice, Strategy
from iris.matching.text import FOLDED, LITERAL, WORD_SET, overlap
from iris.text import quoted

_T = TypeVar("_T")
_CAPS: dict[Strategy, float] = {
    "ref_id": 1.0,
    "selector": 0.95,
    "role_name": 0.9,
    "role_proximity": 0.7,
    "fuzzy_name": 0.6,
}
MAX_NEAR = 5
_MAX_TIED = 10


@dataclass(frozen=True)
class Query:
    step: BrowserLessonStep
    elements: Sequence[MappedElement]
    pinned: frozenset[str]
    selected: frozenset[str] | None

    @property
    def role(self) -> str:
        return roles.canonical(self.step.element_role)

    @property
    def name(self) -> str:
        return (self.step.element_name or "").strip()

    @property
    def context(self) -> str:
        return (self.step.element_context or "").strip()

    def bearing_name(self, elements: Sequence[MappedElement]) -> list[MappedElement]:
        """Those with the step's name. It is the one pass over a whole page, so no Python runs for each element."""
        form = LITERAL if "name" in self.pinned else FOLDED
        found = map(form.__getitem__, map(attrgetter("name"), elements))
        return list(compress(elements, map(eq, found, repeat(form[self.name]))))

    def selects(self, element: MappedElement) -> bool:
        if self.selected is not None:
            return element.ref_id in self.selected
        return bool(element.selector) and element.selector == self.step.element_selector


def describe_wanted(step: BrowserLessonStep) -> str:
    """The step's target as a person would point at it: `button "Remove" in "Blue mug"`."""
    key = step.follows[0] if step.follows else None
    if key and key.by == "only_hit" and LITERAL[key.value] != LITERAL[key.recorded or ""]:
        named = quoted(key.name or step.element_name or "")
        return f"{step.element_role or 'element'} {named} in the only hit for {quoted(key.value, 60)}"
    if key and key.by == "pick" and LITERAL[key.value] != LITERAL[key.recorded or ""]:
        named = (
            f"{quoted(key.value, 60)}"
            if key.name == "*"
            else f"{quoted(key.name or step.element_name or '')} in {quoted(key.value, 60)}"
        )
        return f"{step.element_role or 'element'} {named}"
    if step.element_name:
        name = key.name if key and key.by == "text" and key.name else step.element_name
        what = f"{step.element_role or 'element'} {quoted(name)}"
    elif step.element_selector and not step.evidence:
        what = f"{step.element_role or 'element'} at {quoted(step.element_selector)}"
    elif step.element_role:
        what = step.element_role
    else:
        what = f"element {step.element_ref}" if step.element_ref else "the page"
    return what + (f" in {quoted(step.element_context, 60)}" if step.element_context else "")


def best(items: Sequence[_T], key: Callable[[_T], int]) -> list[_T]:
    """All that share the highest key."""
    if len(items) < 2:
        return list(items)
    top = max(map(key, items))
    return [item for item in items if key(item) == top]


def in_front(twins: Sequence[MappedElement]) -> list[MappedElement]:
    """Drop the twins behind a modal. One that is merely covered stays, as it may be the right one under a banner."""
    live = best(twins, lambda element: not element.inert)
    if any(element.in_dialog and not element.covered for element in live):
        return [element for element in live if not element.covered]
    return live


def encloses(outer: MappedElement, inner: MappedElement) -> bool:
    if outer.frame != inner.frame:
        return False
    if outer.path and inner.path:
        return inner.path.startswith(outer.path + "/")
    box, inside = outer.bounds, inner.bounds
    return (
        box != inside
        and box.contains(inside.x, inside.y)
        and box.contains(inside.x + inside.width, inside.y + inside.height)
    )


def innermost(twins: list[MappedElement]) -> list[MappedElement]:
    """Only the innermost, if all the others are wrapped around it."""
    inner = min(twins, key=lambda e: (-len(e.path), e.bounds.width * e.bounds.height))
    return [inner] if all(other is inner or encloses(other, inner) for other in twins) else twins


def chosen(
    element: MappedElement, strategy: Strategy, evidence: Iterable[str], *, healed: bool = False, strength: float = 1.0
) -> Choice:
    confidence = round(_CAPS[strategy] * min(strength, 1.0), 2)
    return Choice(element=element, strategy=strategy, confidence=confidence, healed=healed, evidence=tuple(evidence))


def ambiguous(query: Query, tied: Sequence[MappedElement]) -> Choice:
    kinds = {element.role for element in tied}
    kind = tied[0].role if len(kinds) == 1 and tied[0].role != "text" else "element"
    subject = f"{len(tied)} {kind}{'es' if kind.endswith(('x', 'ch', 's')) else 's'}"
    if query.name and all(FOLDED[element.name] == FOLDED[query.name] for element in tied):
        detail = f"{subject} are named {quoted(query.name)}"
        detail += f" in {quoted(query.context, 60)}" if query.context else ""
    else:
        detail = f"{subject} match {describe_wanted(query.step)}"
    candidates = tuple(
        Candidate(element=e, score=1.0, why="it fits as well as the others", tied=len(tied)) for e in tied[:_MAX_TIED]
    )
    return Choice(reason="ambiguous", detail=detail, candidates=candidates)


def not_found(query: Query, candidates: Iterable[Candidate]) -> Choice:
    detail = f"nothing on the page is the {describe_wanted(query.step)}"
    if not query.step.has_target:
        detail = "the step names no element"
    return Choice(reason="not_found", detail=detail, candidates=tuple(candidates))


def near_misses(query: Query) -> list[Candidate]:
    """The elements that a person would look at next. The ranking is only for display."""
    name, role = FOLDED[query.name], query.role
    words, context = WORD_SET[query.name], WORD_SET[query.context]
    pairs = frozenset(name[i : i + 2] for i in range(len(name) - 1))

    def nearness(element: MappedElement) -> float:
        found = FOLDED[element.name]
        alike = overlap(words, WORD_SET[element.name]) if found != name else 1.0
        if pairs and alike < 1 and len(found) <= 2 * len(name) + 4:
            shared = sum(pair in found for pair in pairs) / max(len(pairs), len(found) - 1)
            alike = max(alike, shared if shared >= 0.4 else 0.0)
        if query.selects(element) or element.ref_id == query.step.element_ref:
            alike = max(alike, 0.8)
        in_context = overlap(context, WORD_SET[element.context]) if context and alike else 0.0
        return 0.7 * alike + 0.1 * (element.role == role) + 0.1 * in_context

    ranked = heapq.nlargest(MAX_NEAR, ((nearness(e), e) for e in query.elements), key=lambda pair: pair[0])
    return [Candidate(element=e, score=round(score, 2), why=why_not(query, e)) for score, e in ranked if score > 0]


def why_not(query: Query, element: MappedElement) -> str:
    form = LITERAL if "name" in query.pinned else FOLDED
    if query.name and form[element.name] != form[query.name]:
        return (element.name and names.contradiction(query.name, element.name)) or "its name differs"
    if query.role and element.role not in roles.confused_with(query.step):
        return f"its role is {element.role}"
    if not roles.can_take(query.step, element):
        return "it is not a field that takes this input"
    if query.context and contexts.fit(query.context, element, literal="context" in query.pinned) < contexts.Fit.CELL:
        return f"it is not in {quoted(query.context, 60)}"
    return "the selector does not match it" if query.step.element_selector else "it is not the element referred to"
