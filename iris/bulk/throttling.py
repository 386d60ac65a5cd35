"""When a site says "too many requests", the whole job waits as long as it asks, and the row may start over."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from iris.batch.results import RunResult
from iris.bulk.records import Job
from iris.bulk.store import JobStore
from iris.errors import IrisError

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


async def wait_for_site(store: JobStore, job: Job, may_give_up: Callable[[], bool]) -> None:
    """Until no worker of the job has been asked to wait. Raises IrisError once `may_give_up` says so."""
    while (left_s := store.held_for(job)) > 0:
        if left_s > _LONGEST_WAIT_S:
            store.stop(job, f"The site asked for a pause of {left_s / 3_600:.1f} hours. Use --resume after that.")
        if may_give_up():
            raise IrisError("the job was stopped", reason="cancelled")
        await asyncio.sleep(min(left_s, _POLL_S))
