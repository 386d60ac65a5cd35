"""Choose the element that a lesson step refers to.

The answer is one element or a refusal with candidates, and page order never breaks a tie.
Only the mapped elements are read: waiting, visibility and hit tests are the executor's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.matching.choice import Choice
from iris.matching.keys import choose_by_keys
from iris.matching.query import Query
from iris.matching.recorded import Search
from iris.matching.written import choose_written


def choose(
    step: BrowserLessonStep,
    elements: Sequence[MappedElement],
    *,
    pinned: frozenset[str] = frozenset(),
    selected: frozenset[str] | None = None,
) -> Choice:
    """Find the step's element, whose parameters are already filled in.

    `pinned` holds "name" or "context" when that field is data, which is matched literally and never healed.
    `selected` holds the refs that the step's selector matches on the live page, if that is known.
    """
    query = Query(step, elements, pinned, selected)
    return choose_by_keys(query, _choose)


def _choose(query: Query) -> Choice:
    step = query.step
    if step.evidence and (query.role or query.name):
        choice = Search(query, step.evidence).choose()
        # A widget is listed under its label, but may have been recorded under its accessible name.
        missed = query.elements if choice.reason == "not_found" and query.name and not query.pinned else ()
        labels = {e.name for e in missed if e.name_inferred and (e.role, e.text) == (query.role, query.name)}
        # And an icon is named by its title until the pointer brings out its words.
        labels |= {e.name for e in missed if (e.role, e.name) == (query.role, step.evidence.attributes.get("title"))}
        if len(labels) == 1:
            relabelled = replace(query, step=step.model_copy(update={"element_name": labels.pop()}))
            return Search(relabelled, step.evidence).choose()
        return choice
    return choose_written(query)
