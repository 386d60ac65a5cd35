"""Before a step reads or picks, wait for the refresh that the step before it set off, so that it sees no old view."""

from __future__ import annotations

import contextlib
from urllib.parse import urlsplit

from iris.actions.context import Bound, StepContext
from iris.actions.guarding import next_task
from iris.errors import IrisError, Refusal
from iris.lessons.browser_schema import Refresh
from iris.lessons.conditions import path_matches
from iris.outcomes import payloads
from iris.page.traffic import Aftermath, Request
from iris.page.workspace import Workspace
from iris.text import quoted
from iris.urls import same_site

_LONGEST_CHAIN = 4
# A page that does not read a small answer never reports its end.
_UNREAD_MS = 300
_RENDER_MS = 120
_USUAL_DEBOUNCE_MS = 800
_BY_TIMER_MS = 100


async def is_heard(bound: Bound | None) -> bool:
    """Whether a listener of the page knows what is typed into the field."""
    with contextlib.suppress(IrisError):
        if bound and bound.survey.alive and not bound.tab.loading.leaving:
            return bool(await bound.tab.call(bound.frame.document, "heard", bound.element.ref_id))
    return False


def _reads(workspace: Workspace, after: Aftermath, recorded: Refresh | None) -> list[Request]:
    streams = recorded.streams if recorded else ()
    return [
        request
        for request in after.requests
        if request.fetches_data and not (request.polling or request.blocked or payloads.is_chatter(request))
        if request.endpoint not in workspace.activity.streams and request.mime != "text/event-stream"
        if payloads.only_reads(request) or (same_site(request.url, workspace.url) and not request.on_load)
        if not any(path_matches(path, request.url) for path in streams)
    ]


async def await_refresh(step: StepContext, previous: StepContext | None, *, reads: bool, learnt: bool) -> None:
    """A step `reads` if it takes the page as it finds it. `previous` is `learnt` if it has what was recorded."""
    workspace, after = step.workspace, step.workspace.activity.aftermath
    picks = reads or bool(step.pinned or step.filled.element_context)
    if not (step.has_target or reads) or after.refreshed or (after.typed and step.spec.enters_data and not picks):
        return
    previous = previous if previous and previous.aftermath is after else None
    recorded = previous.filled.expect.refresh if previous and previous.filled.expect else None
    if recorded:
        await _as_recorded(step, after, recorded, previous.value or "" if previous else "", picks)
    elif picks and previous and after.typed and not learnt and not _stirred(after) and await is_heard(previous.bound):
        left_ms = after.began_ms + _USUAL_DEBOUNCE_MS - workspace.clock.now_ms()
        await workspace.wait_until(lambda: _stirred(after), min(left_ms, step.deadline.timeout_ms))
    await _answered(step, after, recorded, reads, picks)
    after.refreshed = reads
    step.deadline.restart()


def _stirred(after: Aftermath) -> bool:
    by_timer = any(delay >= _BY_TIMER_MS for delay in after.change_delays)
    return bool(after.requests or after.socket_sent or after.rows_changed or by_timer)


async def _as_recorded(step: StepContext, after: Aftermath, recorded: Refresh, value: str, picks: bool) -> None:
    workspace = step.workspace

    def asked() -> bool:
        sent = [request for request in after.requests if request.fetches_data]
        if recorded.by_value:
            return any(payloads.places_of(request, value) for request in sent) or bool(after.documents)
        return all(any(path_matches(path, request.url) for request in sent) for path in recorded.reads)

    def changed() -> bool:
        return any(delay >= recorded.after_ms * 0.7 for delay in after.change_delays)

    # With no request to go by, a timer that changes nothing this time is over when its time is.
    await workspace.wait_until(
        asked if recorded.reads else changed, recorded.after_ms * 1.5 + 200 * bool(recorded.after_ms)
    )
    if recorded.by_value and value.strip() and not asked() and not after.rows_changed:
        await workspace.wait_until(
            lambda: asked() or after.rows_changed, step.deadline.timeout_ms if picks else _USUAL_DEBOUNCE_MS
        )
        if picks and not (asked() or after.rows_changed or after.requests):
            raise Refusal("still_loading", "the search that the step before it set off when recorded has not been made")


async def _answered(step: StepContext, after: Aftermath, recorded: Refresh | None, reads: bool, picks: bool) -> None:
    workspace, clock = step.workspace, step.workspace.clock
    deadline, known = step.deadline.renewed(), set[Request]()

    def over(request: Request) -> bool:
        unread = (
            request.length is not None and request.length < 16_000 and clock.now_ms() - request.answered_ms > _UNREAD_MS
        )
        return request.finished or request.blocked is not None or unread

    for _ in range(_LONGEST_CHAIN):
        # A page that has just arrived has no old view, and a step with a target waits for that anyway.
        fresh = [r for r in _reads(workspace, after, recorded) if r not in known and (reads or not r.on_load)]
        if not fresh:
            return
        known.update(fresh)
        if not await workspace.wait_until(lambda: all(map(over, fresh)), deadline.left_ms):  # noqa: B023
            stuck = [request for request in fresh if not over(request)]
            caused = [r for r in stuck if not r.on_load and payloads.only_reads(r) and r.status is None]
            if caused and picks and (step.spec.has_steps or step.filled.condition == "absent" or not step.spec.patient):
                path = quoted(urlsplit(caused[0].url).path, 200)
                raise Refusal("still_loading", f"the page still waits for {path}, so what it shows may be out of date")
            workspace.activity.streams.update(request.endpoint for request in stuck)
            return
        ended_ms = max(request.finished_ms for request in fresh)
        if picks and (left_ms := ended_ms + _RENDER_MS - clock.now_ms()) > 0:
            await workspace.wait_until(lambda: after.changed_ms >= ended_ms, left_ms)  # noqa: B023
            await next_task(await workspace.tab())
