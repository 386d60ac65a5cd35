"""Say what tells the candidates of a failed step apart, where their names and contexts do not."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from iris.batch.results import StepResult
from iris.mapper.elements import MappedElement
from iris.text import quoted


def _attribute(name: str) -> Callable[[MappedElement], str]:
    return lambda element: element.attributes.get(name, "")


# What a person would notice first comes first.
_TRAITS: tuple[tuple[str, Callable[[MappedElement], str]], ...] = (
    ("Under", lambda element: " › ".join(reversed(element.sections))),
    ("In the frame", lambda element: element.frame),
    ("Shows", lambda element: element.text),
    ("Leads to", _attribute("href")),
    ("Beside", lambda element: element.nearby_text),
    *((f"Its {name} is", _attribute(name)) for name in ("title", "placeholder", "name", "id", "class")),
)


def difference(element: MappedElement, rivals: Sequence[MappedElement]) -> str:
    """Empty if its description is already its own. `rivals` includes it."""
    twins = [other for other in rivals if other.ref_id != element.ref_id and other.describe() == element.describe()]
    said = []
    for words, trait in _TRAITS:
        if (own := trait(element)) and any(trait(twin) != own for twin in twins):
            said.append(f"{words} {quoted(own, 80)}.")
            twins = [twin for twin in twins if trait(twin) == own]
    if twins:
        place = 1 + sum((t.bounds.y, t.bounds.x) < (element.bounds.y, element.bounds.x) for t in twins)
        said.append(f"Number {place} of {len(twins) + 1} listed look-alikes, in reading order.")
    return " ".join(said)


def unlisted(failed: StepResult, listed: int) -> int:
    """How many more elements fitted than the report lists."""
    return max([len(failed.candidates), *(candidate.tied for candidate in failed.candidates)]) - listed
