"""Scroll a feed on until a step's target is drawn, or the feed ends.

Only a target that has its like in the feed's rows is looked for, and only a feed that grows earns the step more time.
"""

from __future__ import annotations

from iris.actions.context import StepContext
from iris.actions.scrolling import MAX_LOADS, Scroller, fetching
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.matching import roles
from iris.matching.text import FOLDED
from iris.page.survey import Survey

# The target may be on its way without any scrolling.
_FIRST_WAIT_MS = 250
_LONGEST_SEARCH_MS = 30_000


def _kin(target: BrowserLessonStep, elements: list[MappedElement]) -> list[MappedElement] | None:
    """The same thing in other rows. None for plain text, which a survey does not list."""
    family = roles.confused_with(target)
    plain = target.element_role in (None, "text", "row", "listitem", "article", "cell", "gridcell")
    alike = [element for element in elements if plain or element.role in family]
    name = FOLDED[target.element_name or ""]
    if named := [element for element in alike if target.element_context and FOLDED[element.name] == name]:
        return named
    # Where every row has the same "Open", another name is not that of a later row.
    return None if plain else list({element.name: element for element in alike}.values())


class FeedSearch:
    def __init__(self, step: StepContext, target: BrowserLessonStep) -> None:
        self._step, self._target = step, target
        self._scroller: Scroller | None = None
        self._rows, self._height, self._loads, self._moved_ms = "", 0, 0, 0.0
        self._from_top, self._time = False, step.deadline.renewed()
        self._time.extend_to(_LONGEST_SEARCH_MS)

    async def go_on(self, miss: NotYet) -> None:
        """After a miss, scroll further if there is a feed that may hold the target."""
        step, target, survey = self._step, self._target, self._step.workspace.latest
        named = target.element_name or target.element_context
        if miss.reason != "not_found" or step.spec.patient or step.sent or not (named and survey):
            return
        if self._scroller is None and step.deadline.spent_ms < min(_FIRST_WAIT_MS, step.deadline.timeout_ms / 4):
            return
        if (self._scroller and fetching(step, self._moved_ms)) or not (found := await self._feed(survey)):
            return
        scroller, rows, height, hollow = found
        if self._scroller and rows != self._rows:
            self._loads += height > self._height
            step.deadline.restart()
        if self._loads >= MAX_LOADS or self._time.left_ms <= 0:
            searched = f"its list was scrolled for {self._time.spent_ms / 1000:.0f} s and has grown {self._loads} times"
            raise Refusal("not_found", f"{miss.detail}; {searched}, without ending", miss.candidates)
        self._scroller, self._rows, self._height = scroller, rows, height
        before_ms = step.workspace.clock.now_ms()
        # A list that draws only what is in view may have the row further up.
        restarts, self._from_top = hollow and not self._from_top, True
        if (restarts and await scroller.move("top")) or await scroller.move("down"):
            self._moved_ms = before_ms

    async def _feed(self, survey: Survey) -> tuple[Scroller, str, int, bool] | None:
        kin = _kin(self._target, survey.page_map.elements)
        for frame in survey.frames:
            refs = None if kin is None else [each.ref_id for each in kin if survey.frame_of(each) is frame]
            if refs == []:
                continue
            feed = await survey.tab.call(frame.document, "openFeed", {"refs": refs, "fresh": self._scroller is None})
            if feed and (scroller := Scroller(self._step, survey, frame, self._scroller)).allowed:
                return scroller, feed["rows"], feed["height"], feed["hollow"]
        return None

    async def give_up(self) -> None:
        if self._scroller:
            await self._scroller.put_back()
