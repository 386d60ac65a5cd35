"""The only hit of a search must be that search's answer, and not the list as it stood before."""

from __future__ import annotations

from collections.abc import Sequence

from iris.errors import NotYet
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.matching import records
from iris.matching.choice import Candidate, Choice
from iris.matching.keys import ONLY_HIT
from iris.page.survey import Survey

_KEPT_VALUES = 20


class Searches:
    """The page as it was when each of a run's last values was entered."""

    def __init__(self) -> None:
        self._before: dict[str, tuple[str, Sequence[MappedElement]]] = {}

    def entering(self, value: str, survey: Survey) -> None:
        self._before.pop(value, None)
        self._before[value] = survey.frames[0].document.unique_id, [e for e in survey.page_map.elements if e.record]
        if len(self._before) > _KEPT_VALUES:
            del self._before[next(iter(self._before))]

    def check(self, step: BrowserLessonStep, choice: Choice, survey: Survey) -> None:
        hit = choice.element
        if hit is None or ONLY_HIT not in choice.evidence:
            return
        for key in (key for key in step.follows if key.by == "only_hit"):
            document, elements = self._before.get(key.value, ("", ()))
            titles = {records.record_of(e).title for e in elements if records.list_of(e) == records.list_of(hit)}
            same = document == survey.frames[0].document.unique_id and titles == {records.record_of(hit).title}
            if same or not document:
                detail = "the list is as it was before the search" if same else "this run has not made that search"
                raise NotYet("not_found", detail, [Candidate(element=hit, why="nothing shows that it is the hit")])
