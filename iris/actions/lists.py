"""Read all the rows of one page of a list, or refuse: wait for them to load, and scroll to those that are not drawn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from iris.actions.binding import focus_for, is_live_ref, locate
from iris.actions.context import Bound, StepContext, expect
from iris.actions.rows import MAX_ROWS, Gathered, Row, View, check_count, check_size, size_of
from iris.actions.scrolling import MAX_LOADS, Scroller, check_answers, fetching
from iris.errors import GateDenied, NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep, ListField
from iris.matching import describe_wanted, roles
from iris.page.clock import Deadline
from iris.page.survey import Focus

_TABLES = "table:not([role=presentation],[role=none]),[role=table],[role=grid],[role=treegrid]"
# How long a page gets to answer a scroll, when nothing shows that it is going to.
_DRAWING_MS = 200
_PLACEHOLDER_MS = 1_500
_LOADING_MS = 1_500


def _wanted(step: BrowserLessonStep, part: BrowserLessonStep | ListField) -> dict[str, Any]:
    family = roles.confused_with(step.model_copy(update={"element_role": part.element_role}))
    return {
        "roles": sorted(family) if part.element_role else [],
        "name": part.element_name,
        "selector": part.element_selector,
        "what": part.action_value or "text",
    }


class ListReader:
    """The table that a step names, or with `fields` every match of its target."""

    def __init__(self, step: StepContext) -> None:
        self._step, self._target = step, step.filled
        self._request: dict[str, Any] = {"most": MAX_ROWS, "marks": step.filled.next is not None}
        self._has_twins = self._room_stays_blank = False
        self.scroller: Scroller
        if step.chosen_ref:
            self._target = BrowserLessonStep(action_type=step.filled.action_type, element_ref=step.chosen_ref)
        elif not step.has_target:
            self._target = step.filled.model_copy(update={"element_selector": _TABLES})

    async def open(self) -> View:
        """One attempt to find the list, and what it draws now."""
        return await (self._open_matches() if self._step.filled.fields else self._open_table())

    async def _open_table(self) -> View:
        step = self._step
        step.workspace.steps_since_survey = step.workspace.settings.checkpoint_every  # A list changes by itself.
        try:
            bound = await locate(step, self._target)
        except NotYet as miss:
            bound = await self._one_of_its_parts(miss)
        step.bind(bound)
        self.scroller = Scroller(step, bound.survey, bound.frame)
        view = View.of(await bound.call("openList", **self._request))
        if step.filled.next and is_live_ref(self._target):  # A ref ends with its page.
            self._target = BrowserLessonStep(
                action_type=step.filled.action_type, element_selector=bound.element.selector
            )
        return view

    async def _one_of_its_parts(self, miss: NotYet) -> Bound:
        survey, tied = self._step.workspace.latest, [candidate.element for candidate in miss.candidates]
        if miss.reason == "ambiguous" and survey:
            bound = Bound(survey, tied[0])
            if await bound.tab.call(bound.frame.document, "isOneTable", [element.ref_id for element in tied]):
                return bound
        raise miss

    async def _open_matches(self) -> View:
        step, filled = self._step, self._step.filled
        fields = filled.fields or {}
        # The survey checks the selectors, and finds the frames and the closed shadow roots.
        selectors = frozenset(part.element_selector for part in fields.values() if part.element_selector)
        checked = Focus(brief=True, listeners=(), selectors=selectors | focus_for(filled).selectors)
        survey = await step.workspace.survey(checked)
        request = self._request | {
            "items": _wanted(filled, filled) | {"context": filled.element_context},
            "fields": {name: _wanted(filled, part) for name, part in fields.items()},
        }
        found = []
        for frame in survey.frames:
            scroller = Scroller(step, survey, frame)
            if (view := View.of(expect(await scroller.call("openList", request)))).rows:
                found.append((scroller, view))
        if not found:
            raise NotYet("not_found", f"nothing on the page is the {describe_wanted(filled)}")
        if len(found) > 1:
            raise NotYet("ambiguous", f"it has matches in {len(found)} frames")
        self.scroller, view = found[0]
        return view

    async def look(self) -> View:
        return View.of(expect(await self.scroller.call("readList")))

    async def whole(self, view: View) -> View:
        """All the rows of the list that `open` has just seen."""
        partial = view.hollow or view.lacks_columns or (view.scrolls and view.lacks_rows(len(view.rows)))
        # Only scrolling shows whether a script would add rows at the end.
        if partial or (view.scrolls and view.scripted and not view.declared and self.scroller.allowed):
            try:
                view = await self._sweep(view, partial)
            except GateDenied as denial:
                why = "only some of it is drawn, and scrolling to the rest needs the gate"
                raise GateDenied(f"{why}. {denial}", reason=denial.reason, rule=denial.rule) from None
            finally:
                await self.scroller.put_back()
        elif view.indexed:
            (gathered := Gathered()).add(view)
            _check_gaps(gathered)
        check_size(size_of(view.rows))
        return view

    async def _sweep(self, seen: View, partial: bool) -> View:
        scroller, gathered, across, last = self.scroller, Gathered(), seen.lacks_columns, seen
        if across and not seen.indexed:
            raise Refusal("incomplete", "it draws only some of its columns, and does not number its rows")
        if across:
            await scroller.move("left")
        while True:
            since_ms = self._step.workspace.clock.now_ms()
            if partial and await scroller.move("top"):
                await self._await_other_rows(last, since_ms)
            last = await self._down(gathered, since_ms)
            if not (across and await scroller.move("right")):
                break
        _check_gaps(gathered)
        if not last.is_complete(len(gathered)) and gathered.lacks_an_end(seen, last):
            raise Refusal("incomplete", "it leaves room for rows that were never drawn")
        return replace(last, head=gathered.head, rows=gathered.rows)

    async def _await_other_rows(self, old: View, since_ms: float) -> None:
        """Old rows that were taken for the first ones would cost the list its start, so this waits the longer time."""
        while (await self.look()).stands_as(old) and self._step.workspace.clock.now_ms() - since_ms < _LOADING_MS:
            await self.scroller.pause()

    async def _down(self, gathered: Gathered, since_ms: float) -> View:
        """Gather from here to the end, and give the last view."""
        clock, loads, size = self._step.workspace.clock, 0, 0
        view, began_ms = await self._drawn(gathered, None, since_ms, 0), since_ms
        while True:
            since_ms, count = clock.now_ms(), len(gathered)
            moved = await self.scroller.move("down")
            if moved:
                began_ms = since_ms
            # A list that has grown before, or says that it is longer, gets more time at its end.
            expected = loads or (view.lacks_rows(count) and not self._step.filled.next)
            patience_ms = 0 if moved or view.is_complete(count) else _LOADING_MS if expected else _DRAWING_MS
            view = await self._drawn(gathered, view, began_ms, patience_ms)
            if len(gathered) == count and not moved:
                if loads or view.lacks_rows(count):
                    check_answers(self._step, self._step.workspace.activity.aftermath, began_ms)
                return view
            loads += len(gathered) > count and (view.declared or 0) <= 0 and (not moved or not view.hollow)
            check_count(len(gathered))
            check_size(size := size + size_of(view.rows[len(view.rows) - (len(gathered) - count) :]))
            if loads > MAX_LOADS:
                raise Refusal("too_large", f"it was still growing after {MAX_LOADS} loads. Filter it first")

    async def _drawn(self, gathered: Gathered, earlier: View | None, since_ms: float, patience_ms: float) -> View:
        """Wait for the view that follows a scroll, and add it."""
        step = self._step
        deadline = Deadline(step.workspace.clock, step.deadline.timeout_ms)
        while True:
            loading = fetching(step, since_ms)
            view = await self.look()
            same = earlier is not None and view.stands_as(earlier)
            unfilled = view.hollow and self._has_placeholders(view.rows)
            # A page may draw only once the scrolling rests. Room that has stayed blank through that is not waited for.
            awaited = view.below and not self._room_stays_blank
            wait_ms = max(patience_ms, _LOADING_MS if awaited else _DRAWING_MS * view.hollow) if same else 0
            if not (loading or view.busy or not view.rows or fetching(step, since_ms)):
                if deadline.spent_ms >= min(max(wait_ms, _PLACEHOLDER_MS * unfilled), deadline.timeout_ms):
                    if unfilled:
                        check_answers(step, step.workspace.activity.aftermath, since_ms)
                        self._has_twins = True
                    self._room_stays_blank = same
                    if gathered.add(view):
                        return view
                    if deadline.left_ms <= 0:
                        raise Refusal("incomplete", "its rows changed while it was scrolled through")
            elif deadline.left_ms <= 0:
                raise Refusal("still_loading", f"it was still loading after {len(gathered)} rows")
            await self.scroller.pause()

    def _has_placeholders(self, rows: list[Row]) -> bool:
        """Rows that wait for their data are blank, or all say the same."""
        alike = len(rows) > 2 and len({row.values for row in rows[-3:]}) == 1
        return bool(rows) and not self._has_twins and (alike or rows[-1].blank)


def _check_gaps(gathered: Gathered) -> None:
    if not gathered.gapless:
        raise Refusal("incomplete", "it numbers its rows, and some of those numbers were never drawn")
