"""The rules by which `iris.batch.matching.choose` finds an element, and what a recording keeps for them."""

from __future__ import annotations

from collections.abc import Sequence

from iris.lessons.browser_schema import Evidence
from iris.mapper.elements import MappedElement
from iris.matching import dom, rows
from iris.matching.query import describe_wanted
from iris.matching.recorded import LOOKALIKES, lookalike_roles
from iris.matching.text import FOLDED

__all__ = ["UNKNOWN_TWINS", "context_of", "describe_wanted", "evidence_of"]

UNKNOWN_TWINS = -1
"""For `Evidence.twins` when the rest of the recorded page was not seen. A name alone is then not enough."""


def evidence_of(element: MappedElement, elements: Sequence[MappedElement]) -> Evidence:
    """What a recorded step keeps about its element, so that it can be found after a redesign."""
    attributes = dom.telling(element.attributes, elements)
    if lookalikes := lookalike_roles(element, elements):
        attributes[LOOKALIKES] = " ".join(lookalikes)
    return Evidence(
        tag=element.tag,
        attributes=attributes,
        text=element.text,
        context=element.context,
        sections=list(element.sections),
        path=element.path,
        nearby_text=element.nearby_text,
        frame=element.frame,
        name_inferred=element.name_inferred,
        twins=len(_twins(element, elements)),
    )


def context_of(element: MappedElement, elements: Sequence[MappedElement]) -> str | None:
    """The `element_context` to record: the cells that identify its row, or the section that sets it apart."""
    return rows.identifying(element, _twins(element, elements))


def _twins(element: MappedElement, elements: Sequence[MappedElement]) -> list[MappedElement]:
    name = FOLDED[element.name]
    return [e for e in elements if e.role == element.role and FOLDED[e.name] == name and e.ref_id != element.ref_id]
