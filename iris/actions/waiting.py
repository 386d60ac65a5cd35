"""Has the page settled? Every wait for what a step set off is here, and none goes by a fixed time alone."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from iris.actions.context import Bound, StepContext
from iris.actions.guarding import next_task
from iris.errors import IrisError, OutcomeUnknown, Refusal
from iris.lessons.browser_schema import BrowserLessonStep, Refresh
from iris.lessons.conditions import path_matches
from iris.page.traffic import Aftermath, Request
from iris.page.workspace import Workspace
from iris.text import quoted
from iris.urls import same_site
from iris.wire.classifier import Occasion, Role, carries, classify, may_write, writes_among
from iris.wire.fields import places_of

# The longest that Iris waits for each thing, in milliseconds.
TIMER_MS = 100  # A change that comes later than this after the input came by a timer.
RENDER_MS = 150  # for a page to draw an answer
UNREAD_MS = 300  # for the end of a small answer, which is never reported if the page does not read it
STILL_MS = 400  # with nothing coming or going, before a page that sets timers has settled
TRAILING_MS = 700  # for a page's own second try, or a message that trails its answer
SEARCH_MS = 800  # for a search to begin, where a step that finds no record would wait anyway
COURTESY_MS = 1_000  # for what may be a long poll or analytics
QUIET_MS = 1_600  # for a page that never rests, or that asks how its work is going
DEBOUNCE_MS = 2_500  # for an autosave to leave, or a search to begin before a step takes the page as it is
UNDO_MS = 10_000  # at the end of a recording, for a write that a page holds back while it offers to undo
_LONGEST_CHAIN = 4
_SMALL_ANSWER = 16_000


def expect_long_polls(workspace: Workspace, steps: Iterable[BrowserLessonStep]) -> None:
    """A read that stayed open at any point of the recording is waited for at none, unless a step's data came by it."""
    recorded = [step.expect.refresh for step in steps if step.expect and step.expect.refresh]
    paths = {path for each in recorded for path in each.streams}.difference(*(each.reads for each in recorded))
    workspace.activity.is_long_poll = lambda request: any(path_matches(path, request.url) for path in paths)


def own_writes(messages: Sequence[Request], page_url: str) -> list[Request]:
    """The writes that a press would have sent to the page's own site."""
    return writes_among(messages, Occasion(page_url, pressed=True))


async def settle(step: StepContext) -> None:
    """After a step has acted: a new tab, a navigation, and the answers to what it sent."""
    workspace, aftermath = step.workspace, step.aftermath
    if aftermath.tabs:
        known = {tab.page for tab in workspace.tabs}
        await workspace.wait_until(lambda: aftermath.blocked or set(workspace.pages) - known, COURTESY_MS)
    # Only what the step itself set off: a page that keeps polling must not keep the step waiting.
    requests = [request for request in aftermath.requests if request.type != "Ping" and not request.polling]
    seen = len(aftermath.requests)
    await _arrive(step)
    for _ in range(_LONGEST_CHAIN):
        if not requests:
            break
        await _writes_answered(step, requests)
        if aftermath.navigation and all(request.type == "Document" for request in requests):
            break
        if not _has_contract(step):
            await workspace.wait_until(lambda: all(r.finished or r.blocked for r in requests), COURTESY_MS)  # noqa: B023
            await next_task(await workspace.tab())
        await _arrive(step)
        # An answer may lead straight to the write that matters, as when a token is fetched first.
        requests, seen = own_writes(aftermath.requests[seen:], step.url), len(aftermath.requests)
    await workspace.wait_until(lambda: not workspace.clock.held, 1)
    if aftermath.load_error and not aftermath.blocked:
        failure = OutcomeUnknown if aftermath.writes else Refusal
        raise failure("navigation_failed", f"it led to {quoted(aftermath.load_error, 200)}, which could not be loaded")


def _has_contract(step: StepContext) -> bool:
    """One knows which write to wait for."""
    expect = step.filled.expect
    return bool(expect and any(write.answer is not None and not write.optional for write in expect.writes))


async def _writes_answered(step: StepContext, requests: list[Request]) -> None:
    writes, timeout_ms = [] if _has_contract(step) else own_writes(requests, step.url), step.deadline.timeout_ms
    if not await step.workspace.wait_until(lambda: all(write.answered for write in writes), timeout_ms):
        write = next(write for write in writes if not write.answered)
        sent = f"{write.method} {quoted(write.url.partition('?')[0], 200)} was sent"
        raise OutcomeUnknown("request_timeout", f"{sent}, and has no answer after {timeout_ms / 1000:g} s")


async def _arrive(step: StepContext) -> None:
    try:
        await step.workspace.arrive()
    except IrisError as error:
        if error.reason != "navigation_timeout":
            raise
        raise OutcomeUnknown(error.reason, str(error).rstrip(".")) from None


async def _is_heard(bound: Bound | None) -> bool:
    """Whether a listener of the page knows what is typed into the field."""
    with contextlib.suppress(IrisError):
        if bound and bound.survey.alive and not bound.tab.loading.leaving:
            return bool(await bound.tab.call(bound.frame.document, "heard", bound.element.ref_id))
    return False


async def _sets_timers(workspace: Workspace) -> bool:
    """False for a page whose scripts can be seen to set none."""
    tab = await workspace.tab()
    with contextlib.suppress(IrisError):
        return any([await tab.call(document, "setsTimers") for document in list(tab.documents.values())])
    return False


def _stirred(after: Aftermath) -> bool:
    by_timer = any(delay >= TIMER_MS for delay in after.change_delays)
    return bool(after.requests or after.socket_sent or after.rows_changed or by_timer)


async def await_refresh(step: StepContext, previous: StepContext | None, *, reads: bool, learnt: bool) -> None:
    """Before a step acts, so that it sees no old view.

    A step `reads` if it takes the page as it finds it. `previous` is `learnt` if it has what was recorded.
    """
    workspace, after = step.workspace, step.workspace.activity.aftermath
    picks = reads or bool(step.pinned or step.filled.element_context)
    previous = previous if previous and previous.aftermath is after else None
    recorded = previous.filled.expect.refresh if previous and previous.filled.expect else None
    typing_on = after.typed and step.spec.enters_data and not (picks or (recorded and recorded.reads))
    if not (step.has_target or reads) or after.refreshed or typing_on:
        return
    if recorded and previous:
        await _page_data(step, after, recorded.on_load)
        await _as_recorded(step, after, recorded, previous.value or "", picks)
    elif picks and previous and after.typed and not (learnt or _stirred(after)) and await _is_heard(previous.bound):
        longest_ms = DEBOUNCE_MS if (reads and not step.spec.patient) or step.spec.has_steps else SEARCH_MS
        left_ms = after.began_ms + longest_ms - workspace.clock.now_ms()
        if await _sets_timers(workspace):
            await workspace.wait_until(lambda: _stirred(after), min(left_ms, step.deadline.timeout_ms))
    await _reads_answered(step, after, recorded, reads, picks)
    after.refreshed = reads
    step.deadline.restart()


async def _page_data(step: StepContext, after: Aftermath, paths: Sequence[str]) -> None:
    """Until a page that has arrived has the data that it had in the recording, or has stopped asking for any."""
    workspace, began_ms = step.workspace, step.workspace.clock.now_ms()

    def loaded() -> bool:
        asked = [r for r in after.requests if r.fetches_data and any(path_matches(path, r.url) for path in paths)]
        if all(any(r.answered and path_matches(path, r.url) for r in asked) for path in paths):
            return True
        last_ms = max([began_ms, *(r.answered_ms for r in asked)])
        scripts = any(r.type == "Script" for r in workspace.activity.open.values())
        return all(r.answered for r in asked) and not scripts and workspace.clock.now_ms() - last_ms > SEARCH_MS

    if paths and after.documents and not loaded():
        await workspace.wait_until(loaded, step.deadline.timeout_ms)
        await next_task(await workspace.tab())


async def _as_recorded(step: StepContext, after: Aftermath, recorded: Refresh, value: str, picks: bool) -> None:
    workspace, clock = step.workspace, step.workspace.clock

    def asked() -> bool:
        sent = [request for request in after.requests if request.fetches_data]
        if recorded.by_value:
            return any(places_of(request, value) for request in sent) or bool(after.documents)
        return all(any(path_matches(path, request.url) for request in sent) for path in recorded.reads)

    def changed() -> bool:
        # A step that knows its record by name takes no other from a list that is still being narrowed.
        named = step.spec.operates and step.filled.follows and all(key.by == "text" for key in step.filled.follows)
        # A change does not say which timer made it, so an early one does not end the recorded time.
        last_ms = max(after.change_delays, default=0)
        over = last_ms >= recorded.after_ms * 0.7 and last_ms + clock.now_ms() - after.changed_ms >= recorded.after_ms
        return bool(named and after.rows_changed) or over

    # With no request to go by, a timer that changes nothing this time is over when its time is.
    due_ms = after.began_ms + recorded.after_ms * 1.5 + RENDER_MS - clock.now_ms()
    if recorded.after_ms and (recorded.reads or picks or after.typed):
        await workspace.wait_until(asked if recorded.reads else changed, max(due_ms, recorded.after_ms + RENDER_MS))
    if recorded.by_value and value.strip() and not asked() and not after.rows_changed:
        await workspace.wait_until(
            lambda: asked() or after.rows_changed, step.deadline.timeout_ms if picks else SEARCH_MS
        )
        if picks and not (asked() or after.rows_changed or after.requests):
            raise Refusal("still_loading", "the search that the step before it set off when recorded has not been made")


def _open_reads(workspace: Workspace, after: Aftermath, recorded: Refresh | None) -> list[Request]:
    return [
        request
        for request in after.requests
        if request.fetches_data and not (request.polling or request.blocked)
        if request.call not in workspace.activity.streams and not request.mime.startswith("text/event-stream")
        if not may_write(request) or (same_site(request.url, workspace.url) and not request.on_load)
        if not any(path_matches(path, request.url) for path in (recorded.streams if recorded else ()))
    ]


async def _reads_answered(
    step: StepContext, after: Aftermath, recorded: Refresh | None, reads: bool, picks: bool
) -> None:
    workspace, clock = step.workspace, step.workspace.clock
    deadline, known = step.deadline.renewed(), set[Request]()

    def over(request: Request) -> bool:
        small = request.length is not None and request.length < _SMALL_ANSWER
        return (
            request.finished
            or request.blocked is not None
            or (small and clock.now_ms() - request.answered_ms > UNREAD_MS)
        )

    for _ in range(_LONGEST_CHAIN):
        # A page that has just arrived has no old view, and a step with a target waits for that anyway.
        fresh = [r for r in _open_reads(workspace, after, recorded) if r not in known and (reads or not r.on_load)]
        if not fresh:
            return
        known.update(fresh)
        if not await workspace.wait_until(lambda: all(map(over, fresh)), deadline.left_ms):  # noqa: B023
            stuck = [request for request in fresh if not over(request)]
            caused = [r for r in stuck if not (r.on_load or may_write(r)) and r.status is None]
            if caused and picks and (step.spec.has_steps or step.filled.condition == "absent" or not step.spec.patient):
                path = quoted(urlsplit(caused[0].url).path, 200)
                raise Refusal("still_loading", f"the page still waits for {path}, so what it shows may be out of date")
            workspace.activity.streams.update(request.call for request in stuck)
            return
        ended_ms = max(request.finished_ms for request in fresh)
        if (picks or (recorded and recorded.reads)) and (left_ms := ended_ms + RENDER_MS - clock.now_ms()) > 0:
            await workspace.wait_until(lambda: after.changed_ms >= ended_ms, left_ms if picks else 0)  # noqa: B023
            await next_task(await workspace.tab())


async def has_settled(step: StepContext) -> bool:
    """Whether what the page does not show now is absent, and not only late."""
    workspace, waited_ms = step.workspace, step.deadline.spent_ms
    tab, after = await workspace.arrive(), workspace.activity.aftermath
    with contextlib.suppress(IrisError):
        state = await tab.call(await tab.document(), "restlessness")
        under_way = any(line.under_way and not line.gone for line in after.shown)
        asking = any(not (r.answered or r.writes) for r in _open_reads(workspace, after, None))
        if (state["busy"] or under_way or asking) and step.deadline.left_ms > 0:
            return False
        quiet_ms = min(state["ageMs"], workspace.clock.now_ms() - max(after.began_ms, after.changed_ms))
        return not state["timers"] or quiet_ms >= STILL_MS or waited_ms >= min(QUIET_MS, step.deadline.timeout_ms)
    return step.deadline.left_ms <= 0


async def await_unsent(workspace: Workspace, after: Aftermath, unsent: Sequence[str], timeout_ms: float) -> None:
    """At the end of a job. An autosave waits for a pause, and an optimistic page may send well after the press."""

    def sent() -> list[Request]:
        return [request for request in after.messages if carries(request, unsent)]

    if unsent and not (sent() or after.documents) and await _sets_timers(workspace):
        await workspace.wait_until(sent, min(after.began_ms + DEBOUNCE_MS - workspace.clock.now_ms(), timeout_ms))
    await workspace.wait_until(lambda: all(r.answered and not r.being_read for r in sent() if r.writes), timeout_ms)


async def await_answers(workspace: Workspace, writes: Sequence[Request], timeout_ms: float) -> None:
    """Until these writes are answered and read, and a page that they led to is read too."""
    await workspace.wait_until(lambda: all(write.last_hop.answered for write in writes), timeout_ms)
    hops = [write.last_hop for write in writes if write.fetches_data]
    await workspace.wait_until(lambda: all(hop.finished for hop in hops), TRAILING_MS)
    await workspace.wait_until(lambda: not any(hop.being_read for hop in hops), timeout_ms)
    await (await workspace.arrive()).read_arrival()


async def await_last_effects(workspace: Workspace, after: Aftermath, occasion: Occasion, unsent: Sequence[str]) -> None:
    """At the end of a recording, as neither a script nor a person waits for what the last step set off."""
    clock, timeout_ms = workspace.clock, workspace.settings.timeout_ms

    def writes() -> list[Request]:
        return [r for r in after.messages if classify(r, Occasion(r.url, True, occasion.data)) is Role.WRITE]

    def quiet() -> bool:
        return clock.now_ms() - max(r.answered_ms or clock.now_ms() for r in after.messages if not r.polling) > QUIET_MS

    await workspace.port.pause(RENDER_MS)
    if not (occasion.pressed and any(carries(write, unsent) for write in writes())):
        await await_unsent(workspace, after, unsent if not (occasion.pressed and writes()) else (), timeout_ms)
    said = [line for line in after.shown if line.marked and not line.on_arrival]
    if occasion.pressed and said and not writes() and await _sets_timers(workspace):
        await workspace.wait_until(lambda: writes() or all(line.gone for line in said), UNDO_MS)
        await workspace.wait_until(writes, TRAILING_MS)
    await await_answers(workspace, writes(), timeout_ms)
    await workspace.wait_until(lambda: not after.socket_sent or after.socket_received, QUIET_MS)
    if any(write.status == 202 for write in writes()):
        await workspace.wait_until(quiet, workspace.settings.load_timeout_ms)
    if writes() and not after.documents:  # The page has yet to read afresh, and to show its answer.
        answered_ms = max(each.answered_ms for each in (*writes(), *after.socket_received[:1]))
        await workspace.wait_until(lambda: after.changed_ms >= answered_ms, RENDER_MS)
        reads = _open_reads(workspace, after, None)
        await workspace.wait_until(lambda: all(r.finished and not r.being_read for r in reads), COURTESY_MS)
    await (await workspace.arrive()).read_arrival()
