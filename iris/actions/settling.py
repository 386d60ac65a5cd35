"""After a step has acted, wait on evidence alone: a navigation, a request, a new tab. Never on a fixed time."""

from __future__ import annotations

from iris.actions.context import StepContext
from iris.actions.guarding import next_task
from iris.errors import IrisError, OutcomeUnknown, Refusal
from iris.page.traffic import Request
from iris.text import quoted
from iris.urls import same_site

# A read may be a long poll, and another site's write may be analytics: neither may hold a step for long.
_COURTESY_MS = 1_000
_LONGEST_CHAIN = 3


def is_own_write(request: Request, page_url: str) -> bool:
    """A write that the page's own site is asked for, and whose answer the page can use."""
    if not request.writes or request.type in ("Ping", "CSPViolationReport"):
        return False
    return request.type in ("Document", "WebSocket") or same_site(request.url, page_url)


async def settle(step: StepContext) -> None:
    workspace, aftermath = step.workspace, step.aftermath
    clock = workspace.clock
    if aftermath.tabs:
        known = {tab.page for tab in workspace.tabs}
        await workspace.wait_until(lambda: aftermath.blocked or set(workspace.pages) - known, _COURTESY_MS)
    # Only what the step itself set off: a page that keeps polling must not keep the step waiting.
    requests = [request for request in aftermath.requests if request.type != "Ping" and not request.polling]
    seen = len(aftermath.requests)
    await _arrive(step)
    for _ in range(_LONGEST_CHAIN):
        if not requests:
            break
        await _answered(step, requests)
        if aftermath.navigation and all(request.type == "Document" for request in requests):
            break
        await _finished(step, requests)
        await _arrive(step)
        # An answer may lead straight to the write that matters, as when a token is fetched first.
        requests = [
            request for request in aftermath.requests[seen:] if is_own_write(request, step.url) and not request.polling
        ]
        seen = len(aftermath.requests)
    await workspace.wait_until(lambda: not clock.held, 1)
    if aftermath.load_error and not aftermath.blocked:
        failure = OutcomeUnknown if aftermath.writes else Refusal
        raise failure("navigation_failed", f"it led to {quoted(aftermath.load_error, 200)}, which could not be loaded")


async def _answered(step: StepContext, requests: list[Request]) -> None:
    expect = step.filled.expect
    if expect and any(write.answer is not None for write in expect.writes):
        return  # Its contract knows which write to wait for.
    writes = [r for r in requests if is_own_write(r, step.url) and not (r.polling or r.on_load)]
    if not await step.workspace.wait_until(lambda: all(write.answered for write in writes), step.deadline.timeout_ms):
        write = next(write for write in writes if not write.answered)
        waited = f"has no answer after {step.deadline.timeout_ms / 1000:g} s"
        raise OutcomeUnknown(
            "request_timeout", f"{write.method} {quoted(write.url.partition('?')[0], 200)} was sent, and {waited}"
        )


async def _finished(step: StepContext, requests: list[Request]) -> None:
    """Wait for the bodies too, and give the page a turn to act on them."""
    await step.workspace.wait_until(lambda: all(r.finished or r.blocked for r in requests), _COURTESY_MS)
    await next_task(await step.workspace.tab())


async def _arrive(step: StepContext) -> None:
    try:
        await step.workspace.arrive()
    except IrisError as error:
        if error.reason != "navigation_timeout":
            raise
        raise OutcomeUnknown(error.reason, str(error).rstrip(".")) from None
