"""At the end of a job that has no contract yet, wait for what the page may still send, and for its answer."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from iris.errors import IrisError
from iris.outcomes import payloads
from iris.page.traffic import Aftermath, Request
from iris.page.workspace import Workspace

LONGEST_DEBOUNCE_MS = 2_500
_QUIET_MS = 1_600


async def may_act_late(workspace: Workspace) -> bool:
    """False for a page whose scripts can be seen to set no timer."""
    tab = await workspace.tab()
    with contextlib.suppress(IrisError):
        return any([await tab.call(document, "setsTimers") for document in list(tab.documents.values())])
    return False


async def await_unsent(workspace: Workspace, after: Aftermath, unsent: Sequence[str], timeout_ms: float) -> None:
    """An autosave waits for a pause, and an optimistic page may send well after the press."""

    def sent() -> list[Request]:
        return [request for request in after.messages if any(payloads.places_of(request, text) for text in unsent)]

    if unsent and not (sent() or after.documents) and await may_act_late(workspace):
        left_ms = after.began_ms + LONGEST_DEBOUNCE_MS - workspace.clock.now_ms()
        await workspace.wait_until(sent, min(left_ms, timeout_ms))
    await workspace.wait_until(lambda: all(r.answered and not r.being_read for r in sent() if r.writes), timeout_ms)


async def await_background_work(workspace: Workspace, after: Aftermath) -> None:
    """After a 202, until the page has stopped asking how the work is going."""
    clock = workspace.clock

    def quiet() -> bool:
        asked = [r for r in after.messages if not payloads.is_chatter(r) and not r.polling]
        return clock.now_ms() - max(r.answered_ms or clock.now_ms() for r in asked) > _QUIET_MS

    if any(request.status == 202 and not payloads.is_chatter(request) for request in after.messages):
        await workspace.wait_until(quiet, workspace.settings.load_timeout_ms)
