"""When a site says "too many requests", the whole job waits as long as it asks, and the row may start over."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from iris.batch.results import RunResult
from iris.bulk.records import Job
from iris.bulk.store import JobStore
from iris.errors import IrisError
from iris.outcomes.faults import seconds_asked
from iris.page.tab import Tab
from iris.page.workspace import Workspace
from iris.urls import same_site, url_matches

MOST_TRIES = 5
_FIRST_WAIT_S = 2
_LONGEST_WAIT_S = 3_600
_POLL_S = 0.25


def wait_asked(result: RunResult, tries: int) -> float | None:
    """The seconds to wait after a row's run, if the site turned it away.

    A 503 counts only with a Retry-After: without one it may be a gateway's word for a request that it did pass on.
    """
    if result.reason in ("rate_limited", "unavailable") and result.retry_after_s is not None:
        return max(result.retry_after_s, 1)
    return _FIRST_WAIT_S * 2.0 ** (tries - 1) if result.reason == "rate_limited" else None


async def hold_on_sight(workspace: Workspace, store: JobStore, job: Job, harmless: Sequence[str]) -> None:
    """Hold the job as soon as the site asks. The row that was told may take a whole timeout to fail."""

    def on_answer(event: dict[str, Any]) -> None:
        answer = event["response"]
        if answer["status"] not in (429, 503) or url_matches(answer["url"], harmless, generously=False):
            return
        is_own = workspace.url == "about:blank" or same_site(answer["url"], workspace.url)
        if is_own and event.get("type") in ("XHR", "Fetch", "Document"):
            asked = next((value for name, value in answer["headers"].items() if name.lower() == "retry-after"), "")
            with contextlib.suppress(IrisError):  # The row's next use of the store will find the same, and stop.
                store.hold(job, seconds_asked(asked) or 0)

    async def watch(tab: Tab) -> None:
        tab.channel.on("Network.responseReceived", on_answer)

    workspace.on_tab.append(watch)
    await watch(await workspace.tab())


async def wait_for_site(store: JobStore, job: Job, may_give_up: Callable[[], bool]) -> None:
    """Until no worker of the job has been asked to wait. Raises IrisError once `may_give_up` says so."""
    while (left_s := store.held_for(job)) > 0:
        if left_s > _LONGEST_WAIT_S:
            store.stop(job, f"The site asked for a pause of {left_s / 3_600:.1f} hours. Use --resume after that.")
        if may_give_up():
            raise IrisError("the job was stopped", reason="cancelled")
        await asyncio.sleep(min(left_s, _POLL_S))
