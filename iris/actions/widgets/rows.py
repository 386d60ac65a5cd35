"""Find a grid's row by its key, scrolling to one that is not drawn yet, and its cell by the column's heading."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from iris.actions.context import Bound, StepContext
from iris.actions.widgets.parts import part_of
from iris.errors import NotYet
from iris.lessons.browser_schema import BrowserLessonStep
from iris.matching.choice import Choice
from iris.page.clock import Deadline
from iris.page.frames import Frame
from iris.page.survey import Survey
from iris.text import quoted

_CELL_ROLES = (None, "cell", "gridcell")
_DRAWING_MS = 1_000
# A grid is scrolled through for as long as this many steps may take.
_PATIENCE = 6
_searched: WeakKeyDictionary[StepContext, set[tuple[str, int]]] = WeakKeyDictionary()


async def find(step: StepContext, survey: Survey, target: BrowserLessonStep, *, afresh: bool = False) -> Bound | None:
    """The cell that a target names by its column and its row, if it names one."""
    if target.element_role not in _CELL_ROLES or not (column := target.element_name):
        return None
    if afresh:
        _searched.pop(step, None)
    request = {"context": target.element_context, "column": column}
    for frame in survey.frames:
        found = await survey.tab.call(frame.document, "widgetRow", request)
        for at in range(0 if found["rows"] or not step.spec.praxic else len(found["scrollers"])):
            found = await _scroll(step, survey, frame, {**request, "keep": True}, found, at)
            if found["rows"]:
                break
        if len(found["cells"]) > 1:
            raise NotYet("ambiguous", f"{len(found['cells'])} rows are {quoted(target.element_context or '')}")
        if found["cells"]:
            cell = await part_of(survey, frame, found["cells"][0])
            element = cell.element.model_copy(update={"name": column, "context": target.element_context})
            choice = Choice(element=element, strategy="role_name", confidence=0.9, evidence=("same row and column",))
            return replace(cell, element=element, choice=choice)
    return None


async def _scroll(
    step: StepContext, survey: Survey, frame: Frame, request: dict[str, Any], found: dict[str, Any], at: int
) -> dict[str, Any]:
    """Once through the grid from its top, and for one step again only if the grid has grown or shrunk."""
    tab, clock, to = survey.tab, step.workspace.clock, "start"
    done = _searched.setdefault(step, set())
    if at >= len(found["scrollers"]) or (mark := (f"{frame.url} {at}", found["scrollers"][at]["size"])) in done:
        return found
    done.add(mark)
    deadline = Deadline(clock, step.deadline.timeout_ms * _PATIENCE)
    while not found["rows"] and at < len(found["scrollers"]) and deadline.left_ms > 0:
        step.run.check_cancelled()
        given = await step.authorize()
        scroller = found["scrollers"][at]
        scrolling = tab.call(frame.document, "widgetScroll", {"id": scroller["id"], "to": to, "read": scroller["read"]})
        moved = (await given.perform(scrolling))["moved"]
        given.withdraw()  # Scrolling is harmless to repeat.
        if not moved and to == "next":
            break
        to, drawing = "next", Deadline(clock, _DRAWING_MS)
        found = await tab.call(frame.document, "widgetRow", request)
        while not found["rows"] and not all(each["drawn"] for each in found["scrollers"]) and drawing.left_ms > 0:
            await tab.call(frame.document, "nextFrame")
            found = await tab.call(frame.document, "widgetRow", request)
    return found
