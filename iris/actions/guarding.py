"""Send real input under the page's guard, which stops any event that is about to land on the wrong element."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from iris.actions.context import Bound, StepContext, expect
from iris.actions.input import Input, closed_itself
from iris.errors import NotYet
from iris.page.tab import DocumentGone, Tab
from iris.port import Port, PortClosed, PortTimeout

_guard_ids = itertools.count(1)
_REALIGNMENTS = 3
_REPORT_LAG_MS = 16
_LATE_REPORT_LAG_MS = 80  # It waits its turn behind the page's own drawing.
_MOST_EVENTS = 16


@dataclass
class Guard:
    port: Port
    bound: Bound
    order: dict[str, Any]
    ready: dict[str, Any]
    """The page's answer to being prepared, with `x` and `y` in the top viewport."""
    input: Input = field(init=False)
    taken_down: bool = False
    stopped_elsewhere: str = ""

    @property
    def point(self) -> tuple[float, float]:
        return self.ready["x"], self.ready["y"]

    @property
    def _told(self) -> dict[str, Any]:
        told = self.bound.tab.guard_told
        return told if told.get("landed") == self.order["id"] else {}

    @property
    def landed(self) -> bool:
        return bool(self._told)

    async def _unasked(self, what: str) -> dict[str, Any] | None:
        """It travels beside the answer to the input, and may be a moment behind."""
        tab = self.bound.tab
        end = tab.clock.now_ms() + (_LATE_REPORT_LAG_MS if self.ready.get("late") else _REPORT_LAG_MS)
        for _ in range(_MOST_EVENTS):  # Bounded, as the clock stands still while a person is asked.
            if what in self._told or tab.loading.leaving or tab.clock.now_ms() >= end:
                break
            await self.port.next_event(end - tab.clock.now_ms())
        return self._told.get(what)

    async def release_point(self, *, held: bool) -> tuple[float, float]:
        """Where to let go, after a press that may have moved the target. After a long one, the page is asked anew."""
        tab, frame = self.bound.tab, self.bound.frame
        point = None if held else await self._unasked("release")
        if not (point or tab.loading.leaving):
            with contextlib.suppress(DocumentGone):
                point = await tab.call(frame.document, "follow", self._local_point)
        return frame.transform.apply(point["x"], point["y"]) if point else self.point

    @property
    def _local_point(self) -> dict[str, float]:
        return self.ready.get("local") or {"x": self.ready["x"], "y": self.ready["y"]}

    async def finish(self, call: str, **request: Any) -> dict[str, Any] | None:
        """Take the guard down and get its report; None if the document went away first."""
        tab, document = self.bound.tab, self.bound.frame.document
        self.taken_down = True
        if self.ready.get("reports") and (report := await self._unasked("report")):
            return report
        if tab.loading.leaving and self.landed:
            # The answer would not come before the next page. If none comes, this one must not stay guarded.
            params = {"expression": 'irisWorld.call("disarm")', "uniqueContextId": document.unique_id}
            await document.channel.post("Runtime.evaluate", params)
            return None
        try:
            report = dict(await tab.call(document, call, request))
            return dict(self._told.get("report", report))  # Its own report may have crossed the question.
        except DocumentGone:
            return None
        except PortClosed as error:
            if closed_itself(tab, error):
                return None
            raise


async def next_task(tab: Tab) -> None:
    """Let the page start whatever was just set off."""
    if not tab.loading.leaving and not tab.page.gone:
        try:
            await tab.call(await tab.document(), "finish")
        except DocumentGone:
            pass
        except PortClosed as error:
            if not closed_itself(tab, error):
                raise


async def _in_top_viewport(bound: Bound, x: float, y: float) -> tuple[float, float]:
    """Carry a point out through the frames around the element, none of which may hide it."""
    lineage = bound.frame.lineage
    for frame in lineage[1:]:
        await frame.locate(bound.tab)
    x, y = bound.frame.transform.apply(x, y)
    for outer, inner in itertools.pairwise(lineage):
        local_x, local_y = outer.transform.invert(x, y)
        request = {"frame": inner.document.frame_id, "x": local_x, "y": local_y}
        expect(await bound.tab.call(outer.document, "passesTo", request))
    return x, y


async def prepare(bound: Bound, call: str, **request: Any) -> dict[str, Any]:
    """Make a call that brings the element into the clear and gives a point on it."""
    for realign in range(_REALIGNMENTS + 1):
        ready = await bound.call(call, realign=realign, **request)
        if bound.frame.parent is None or "x" not in ready:
            break
        if realign:  # Scrolling reaches frames of other processes with the next picture.
            await bound.tab.call(bound.survey.frames[0].document, "nextFrame")
            await bound.tab.call(bound.frame.document, "nextFrame")
        try:
            ready["local"] = {"x": ready["x"], "y": ready["y"]}
            ready["x"], ready["y"] = await _in_top_viewport(bound, ready["x"], ready["y"])
            break
        except NotYet as miss:
            await bound.tab.call(bound.frame.document, "disarm")
            if realign == _REALIGNMENTS or miss.reason not in ("hidden", "covered"):
                raise
    return ready


@contextlib.asynccontextmanager
async def guarded(step: StepContext, bound: Bound, kind: str, call: str, **request: Any) -> AsyncIterator[Guard]:
    """Prepare the element, with a guard on it and one that lets nothing through in every other frame."""
    tab = bound.tab
    order = {"id": next(_guard_ids), "kind": kind, "ms": tab.patience_ms + 2_000 + request.get("length", 0) * 200}
    starts = tab.loading.starts
    guard = Guard(step.workspace.port, bound, order, await prepare(bound, call, guard=order, **request))
    others = [frame.document for frame in bound.survey.frames if frame is not bound.frame]
    hung = False
    try:
        for document in others:
            with contextlib.suppress(DocumentGone):
                await tab.call(document, "arm", order)
        if tab.loading.starts != starts or not tab.holds(bound.frame.document):
            raise NotYet("page_changed", "the page was leaving")
        guard.input = await step.authorize(bound)
        yield guard
    except (PortTimeout, PortClosed):
        hung = True
        raise
    finally:
        for document in () if hung else others if guard.taken_down else [*others, bound.frame.document]:
            if tab.holds(document) and not tab.loading.leaving and not tab.page.gone:
                with contextlib.suppress(DocumentGone, PortClosed):
                    guard.stopped_elsewhere += (await tab.call(document, "disarm")).get("stopped") or ""
