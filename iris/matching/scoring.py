"""Weigh one element against a recording.

Each kind of evidence adds points when it agrees and takes some away when it disagrees. What is missing counts
for nothing. Three points are roughly what a name is worth.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from iris.lessons.browser_schema import Evidence
from iris.mapper.elements import Bounds, MappedElement
from iris.matching import dom, names, roles
from iris.matching.query import Query
from iris.matching.text import FOLDED, WORD_SET, overlap

# Points for full agreement, and for none.
WEIGHTS = {
    "name": (3.0, -1.0),
    "role": (0.75, -0.75),
    "id": (3.0, 0.0),
    "link": (1.0, -0.5),
    "hint": (1.0, 0.0),
    "classes": (0.5, 0.0),
    "context": (1.5, -0.5),
    "neighbours": (2.0, 0.0),
    "region": (0.5, -1.0),
    "structure": (1.0, 0.0),
    "size": (1.0, -0.5),
    "place": (1.0, 0.0),
    "position": (2.0, -0.5),
}
POSITIONAL = ("place", "position", "size")
_NEAR_PX = 200
_TAIL = 5


@dataclass
class Match:
    element: MappedElement
    literal: bool
    """It has the recorded name."""
    agreement: dict[str, float] = field(default_factory=dict)
    """From 0 to 1, for each kind of evidence that both sides have."""
    score: float = 0.0
    veto: str = ""

    def points(self, *kinds: str) -> float:
        return sum(
            WEIGHTS[kind][1] + (WEIGHTS[kind][0] - WEIGHTS[kind][1]) * self.agreement[kind]
            for kind in kinds
            if kind in self.agreement
        )

    def agrees(self, *kinds: str) -> bool:
        return any(self.agreement.get(kind, 0) >= 1 for kind in kinds)


def same_id(old: dict[str, str], new: dict[str, str]) -> float | None:
    """1 if an id, field name or test id that a person chose agrees; less if it has a number, or only nearly agrees."""
    found = None
    for attribute, value in old.items():
        if dom.is_identifier(attribute) and (words := dom.ID_WORDS[value]):
            other = dom.ID_WORDS[new.get(attribute, "")]
            if words == other:
                agreement = 0.4 if dom.is_counted(value) else 1.0
            else:
                agreement = 0.3 * overlap(frozenset(words), frozenset(other))
            found = max(found or 0.0, agreement)
    return found


def same_link(old: dict[str, str], new: dict[str, str]) -> float | None:
    attribute = "href" if "href" in old else "src"
    before, after = dom.DESTINATION[old.get(attribute, "")], dom.DESTINATION[new.get(attribute, "")]
    if before is None or after is None:
        return None
    if before[0] != after[0]:
        return 0.6 * overlap(WORD_SET[before[0]], WORD_SET[after[0]])
    if before[1] != after[1]:
        return 0.5 + 0.4 * len(before[1] & after[1]) / len(before[1] | after[1])
    # Without their hosts, all links to a home page look alike.
    return 1.0 if before[0] or before[1] or old[attribute] == new[attribute] else 0.7


def same_hint(old: Evidence, name: str, element: MappedElement) -> float | None:
    """Whether a caption, placeholder or tooltip agrees, apart from the name itself."""
    before = {FOLDED[text] for text in (old.text, *(old.attributes.get(hint, "") for hint in dom.HINTS)) if text}
    after = {FOLDED[text] for text in (element.text, *(element.attributes.get(hint, "") for hint in dom.HINTS)) if text}
    if FOLDED[name] == FOLDED[element.name]:
        before.discard(FOLDED[name])
    elif name and FOLDED[element.text] == FOLDED[name]:
        return 1.0
    return float(bool(before & after)) if before and after else None


def _same_name(query: Query, old: Evidence, match: Match) -> float | None:
    name, element = query.name, match.element
    if not name or not element.name:
        return None
    inferred = old.name_inferred or element.name_inferred
    if match.literal:
        return 0.9 if inferred else 1.0
    if names.same_meaning(name, element.name) or names.recounted(name, element.name):
        return 0.8 if inferred else 0.9
    alike = max(names.likeness(name, element.name), 0.7 * names.extends(name, element.name))
    return max(0.7 * alike, 0.25 if inferred else 0.0)


def _shared(old: frozenset[str], new: frozenset[str]) -> float | None:
    return len(old & new) / math.sqrt(len(old) * len(new)) if old and new else None


def _same_size(old: Bounds, new: Bounds) -> float | None:
    sides = ((old.width, new.width), (old.height, new.height))
    return math.prod(min(pair) / max(pair) for pair in sides) if min(map(min, sides)) > 0 else None


def _same_position(old: Bounds, new: Bounds) -> float:
    return 1 / (1 + math.dist(old.center, new.center) / _NEAR_PX)


def weigh(query: Query, old: Evidence, element: MappedElement, *, literal: bool) -> Match:
    match = Match(element, literal)
    before, after = old.attributes, element.attributes
    same_type = before.get("type", "") == after.get("type", "") or element.role == "button"
    found = {
        "name": _same_name(query, old, match),
        "role": float(roles.canonical(element.role) == query.role) * (1.0 if same_type else 0.5),
        "classes": _shared(dom.CLASS_WORDS[before.get("class", "")], dom.CLASS_WORDS[after.get("class", "")]),
        "region": _shared(dom.regions(old.path), dom.regions(element.path)),
        "structure": min(dom.shared_tail(old.path, element.path) / min(_TAIL, len(dom.SHAPE[old.path])), 1.0)
        if old.path and element.path
        else None,
    }
    # With a parameter, all the rest describes the recording's row and not this one.
    if not query.pinned:
        around = (
            WORD_SET[" ".join((old.context, *old.sections))],
            WORD_SET[" ".join((element.context, *element.sections))],
        )
        found |= {
            "id": same_id(before, after),
            "link": same_link(before, after),
            "hint": same_hint(old, query.name, element),
            "context": _shared(*around),
            "neighbours": _shared(WORD_SET[old.nearby_text], WORD_SET[element.nearby_text]),
            "place": float(old.path == element.path) if old.path and element.path else None,
        }
        if box := query.step.element_bounds:
            found |= {"size": _same_size(box, element.bounds), "position": _same_position(box, element.bounds)}
    match.agreement = {kind: value for kind, value in found.items() if value is not None}
    match.score = match.points(*match.agreement)
    return match
