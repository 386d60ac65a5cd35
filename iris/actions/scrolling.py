"""Scroll a list on behalf of a step that reads or searches it. Each move is authorised as a scroll step's would be."""

from __future__ import annotations

import contextlib
from typing import Any, Literal

from iris.actions.context import Bound, StepContext
from iris.errors import IrisError, Refusal
from iris.lessons.steps import scroll_step
from iris.page.frames import Frame
from iris.page.survey import Survey
from iris.page.traffic import Aftermath, Request
from iris.text import quoted
from iris.urls import same_site

MAX_LOADS = 100
"""How often a list with no declared end may grow under one step."""

_POLL_MS = 50


def fetching(step: StepContext, since_ms: float) -> bool:
    """Whether data that was asked for since then is still on its way."""
    activity = step.workspace.activity
    return any(
        request.fetches_data and request.started_ms >= since_ms and request.status is None
        for request in activity.open.values()
        if not (request.polling or request.endpoint in activity.streams)
    )


def check_answers(step: StepContext, after: Aftermath, since_ms: float = 0) -> None:
    """Where no rows came, a request that failed means that they are missing, not that there are none."""
    latest: dict[tuple[str, str], Request] = {r.endpoint: r for r in (*after.requests, *after.blocked)}
    for request in latest.values():
        failed = request.blocked or (request.status or 0) >= 400 or (request.error and request.status is None)
        own = same_site(request.url, step.workspace.url) or not request.writes
        if failed and own and request.type != "Ping" and (request.blocked or request.started_ms >= since_ms):
            how = request.blocked or request.status or request.error
            raise Refusal("incomplete", f"rows may be missing, as {quoted(request.endpoint[1], 200)} failed: {how}")


class Scroller:
    """Moves the list that is open in one frame."""

    def __init__(self, step: StepContext, survey: Survey, frame: Frame, earlier: Scroller | None = None) -> None:
        self._step, self._survey, self._frame = step, survey, frame
        self._side = step.beside(scroll_step(), quietly=True)
        # The policy judges a frame by an element in it.
        inside = (each for each in survey.page_map.elements if frame.parent and survey.frame_of(each) is frame)
        self._place = next((Bound(survey, element) for element in inside), None)
        self._admitted: bool = bool(earlier and earlier._admitted)

    async def call(self, name: str, argument: Any = None) -> Any:
        return await self._survey.tab.call(self._frame.document, name, argument, extra_ms=10_000)

    async def pause(self) -> float:
        """Wait a moment, or for the page to change. Gives how long it has been still."""
        self._step.run.check_cancelled()
        await self._step.workspace.port.pause(10)
        return float(await self.call("nextChange", {"timeoutMs": _POLL_MS}))

    @property
    def allowed(self) -> bool:
        """Asking leaves no denial on record, for a step that can do without scrolling."""
        return self._step.run.side_steps.allows(self._side, self._place)

    async def move(self, to: Literal["top", "down", "left", "right", "back"]) -> bool:
        if not self._admitted:
            await self._step.run.side_steps.admit(self._side)
            self._admitted = True
        given = await self._side.authorize(self._place)
        return bool((await given.perform(self.call("moveList", to)))["moved"])

    async def put_back(self) -> None:
        if self._admitted:
            with contextlib.suppress(IrisError):
                await self.move("back")
