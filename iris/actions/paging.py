"""Follow a list's `next` control to its end. Each press is authorised as a click step's would be."""

from __future__ import annotations

import contextlib

from iris.actions.binding import await_change, decide, focus_for, retry
from iris.actions.context import Bound, StepContext
from iris.actions.lists import ListReader
from iris.actions.pointer import click_on
from iris.actions.rows import Row, View, check_count, check_size, extends, joined, size_of
from iris.actions.scrolling import check_answers, fetching
from iris.errors import NotYet, Refusal
from iris.lessons.conditions import contains
from iris.lessons.steps import click_step
from iris.mapper.elements import MappedElement
from iris.matching import describe_wanted
from iris.matching.choice import Candidate
from iris.page.survey import Survey
from iris.page.tab import DocumentGone
from iris.text import quoted

MAX_PAGES = 1_000

# A page may draw its rows in turns, and switch its control on again only after them.
_STEADY_MS = 60
_ENDING_MS = 400
_LONGEST_ENDING_MS = 2_000


class Pager:
    def __init__(self, step: StepContext, reader: ListReader) -> None:
        assert step.filled.next
        self._step, self._reader, self._clock = step, reader, step.workspace.clock
        self._control = click_step(**step.filled.next.model_dump())
        self._presses = 0
        self._switched_off = False
        self._ending_ms: float = _ENDING_MS
        self._pages: list[list[Row]] = []
        self._seen: dict[int, int] = {}
        self._size = 0

    async def follow(self, first: View) -> list[Row] | None:
        """The rows of every page. None if a dry run has held back a press."""
        self._add(view := first)
        while True:
            drawn = await retry(self._step, self._reader.open, self._step.deadline.renewed())
            if not await self._press():
                # What is missing or off may only be late, and so may the last rows.
                await self._await_latecomers(self._ending_ms if view.scripted else 0)
                now = await retry(self._step, self._reader.open, self._step.deadline.renewed())
                if now.values != drawn.values and not now.empty:
                    self._pages.pop()
                    self._seen.popitem()
                    self._add(view := await self._reader.whole(now))
                    drawn = await self._reader.look()
                if not await self._press(last_look=True):
                    return joined(self._pages)
            if self._step.run.side_steps.held_back(self._side):
                return None
            if (following := await self._next_page(view, drawn)) is None:
                return joined(self._pages)
            if first.head and following.column_keys != first.column_keys:
                raise Refusal("incomplete", f"page {self._presses + 1} has other columns than the first")
            self._add(view := following)

    def _add(self, view: View) -> None:
        if self._pages and extends(self._pages[-1], view.rows):
            self._size -= size_of(self._pages.pop())
        key = hash(tuple(view.values))
        if key in self._seen:
            raise Refusal("incomplete", f"after page {self._presses} it showed page {self._seen[key]} again")
        self._seen[key] = self._presses + 1
        self._pages.append(view.rows)
        self._size += size_of(view.rows)
        check_count(sum(map(len, self._pages)))
        check_size(self._size)

    async def _await_latecomers(self, least_ms: float) -> None:
        deadline, began_ms = self._step.deadline.renewed(), self._clock.now_ms()
        while deadline.left_ms > 0:
            spent_ms, loading = deadline.spent_ms, fetching(self._step, began_ms - self._step.deadline.timeout_ms)
            if not loading and spent_ms >= least_ms:
                return
            self._step.run.check_cancelled()
            await self._step.workspace.port.pause(min(100, least_ms) or 20)
            with contextlib.suppress(NotYet, DocumentGone):
                if not loading and await self._find(last_look=False):
                    return

    async def _press(self, *, last_look: bool = False) -> bool:
        """False if there is no control to press."""
        step = self._step
        side = self._side = step.beside(self._control)

        async def attempt() -> bool:
            if (bound := await self._find(last_look)) is None:
                return False
            if self._presses + 1 >= MAX_PAGES:
                raise Refusal("too_large", f"it has more than the {MAX_PAGES:,} pages that one step may read")
            side.bind(bound)
            await step.run.side_steps.admit(side)
            await side.authorize(bound)
            await click_on(side, bound)
            return True

        self._pressed_ms = self._clock.now_ms()
        try:
            if not await retry(side, attempt):
                return False
            await step.run.side_steps.conclude(step, side)
        except NotYet as miss:
            wanted = describe_wanted(self._control)
            raise Refusal(miss.reason, f"its `next`, the {wanted}: {miss.detail}", miss.candidates) from None
        finally:
            step.end_beside(side)
        self._presses += 1
        if (name := self._control.element_name or "").isdecimal():
            self._control = self._control.model_copy(update={"element_name": str(int(name) + 1)})
        return True

    async def _find(self, last_look: bool) -> Bound | None:
        """The control, if it is there and can be pressed."""
        workspace, control = self._step.workspace, self._control
        survey = await workspace.survey(focus_for(control, thorough=True))
        choice = await decide(workspace, survey, control, frozenset({"name"}))
        if control.element_ref and choice.element:  # A ref ends with its page.
            self._control = click_step(element_role=choice.element.role, element_name=choice.element.name)
        tied = [candidate.element for candidate in choice.candidates] if choice.reason == "ambiguous" else []
        found = await self._outside_rows(survey, [choice.element] if choice.element else tied)
        live = [element for element, off in found if not off and (element.interactive or control.element_selector)]
        self._switched_off = bool(found) and not live
        addresses = {element.attributes.get("href", "#") for element in live}
        # Pagers above and below a list are one pager, if their links lead to one place.
        if len(live) > 1 and (len(addresses) > 1 or addresses.pop().startswith(("javascript:", "#"))):
            raise NotYet("ambiguous", choice.detail, choice.candidates)
        if live:
            return Bound(survey, live[0], choice if choice.element else None)
        if last_look and not found and not self._presses:
            await self._check_unpaged(survey)
        return None

    async def _outside_rows(self, survey: Survey, elements: list[MappedElement]) -> list[tuple[MappedElement, bool]]:
        """Those that are no part of a row, each with whether it is switched off."""
        found = []
        for element in elements:
            (state,) = await survey.tab.call(survey.frame_of(element).document, "pagerControls", [element.ref_id])
            found += [] if state["inRow"] else [(element, state["off"])]
        return found

    async def _check_unpaged(self, survey: Survey) -> None:
        """A control that was never there may be misnamed, and one page must not pass for all."""
        name = self._control.element_name
        controls = (element for element in survey.page_map.elements if element.interactive and not element.inert)
        alike = [each for each in controls if name and not name.isdecimal() and contains(each.name, name)]
        if live := [element for element, off in await self._outside_rows(survey, alike[:10]) if not off]:
            detail = f"it is not on the page, but {live[0].describe()} is"
            raise NotYet("not_found", detail, [Candidate(element=element) for element in live])
        if number := await self._reader.scroller.call("nextPageNumber"):
            raise Refusal(
                "not_found",
                f"its `next`, the {describe_wanted(self._control)}, is not on the page, which has numbered pages. "
                f"To follow those, give `next` the name {quoted(number)}",
            )

    async def _next_page(self, earlier: View, drawn: View) -> View | None:
        """Wait for other rows than those `drawn` at the press. None if the list ended without any."""
        step, deadline = self._step, self._step.deadline.renewed()
        candidate, since_ms, problem = None, 0.0, None
        while True:
            view = None
            try:
                view = await self._reader.open()
                if view.empty or view.busy or view.values == drawn.values or fetching(step, self._pressed_ms):
                    candidate = None
                    if self._ending_ms < _LONGEST_ENDING_MS and not await self._find(last_look=False):
                        self._ending_ms = _LONGEST_ENDING_MS  # It goes off while it loads, so off may not be the end.
                elif view.values != candidate:
                    candidate, since_ms = view.values, self._clock.now_ms()
                # Fewer rows than before, or more that all say the same, may be a page that is still being drawn.
                short = len(view.rows) < len(drawn.rows) or len(set(view.values[-2:])) == 1
                steady_ms = (self._ending_ms if short else _STEADY_MS) * view.scripted
                steady_ms = deadline.timeout_ms if view.tentative and view.scripted else steady_ms
                if candidate and (self._clock.now_ms() - since_ms >= steady_ms or deadline.left_ms <= 0):
                    took_ms = since_ms - self._pressed_ms
                    self._ending_ms = min(max(self._ending_ms, took_ms), _LONGEST_ENDING_MS)
                    if (whole := await self._reader.whole(view)).values != earlier.values:
                        return whole
                    drawn = await self._reader.look()
            except NotYet as miss:
                problem = miss
            except DocumentGone:
                pass
            if deadline.left_ms <= 0:
                await self._check_ended(view, problem)
                return None
            step.run.check_cancelled()
            await await_change(step.workspace, 30)

    async def _check_ended(self, view: View | None, problem: NotYet | None) -> None:
        """The last press of some pagers brings nothing, and only switches the control off."""
        step, page = self._step, f"page {self._presses + 1}"
        check_answers(step, self._side.aftermath)
        if (view and view.busy) or fetching(step, self._pressed_ms):
            raise Refusal("still_loading", f"{page} was still loading after {step.deadline.timeout_ms / 1000:g} s")
        if await self._find(last_look=False):
            raise Refusal("no_effect", f"its `next` was pressed for {page}, and no other rows came")
        if view is None and not (self._switched_off and problem and problem.reason == "not_found"):
            raise Refusal(problem.reason if problem else "page_changed", f"the list is not on {page}")
