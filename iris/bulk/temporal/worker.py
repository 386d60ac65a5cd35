"""`iris worker`: serve one tenant's rows from Temporal."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.worker import Worker

from iris.browser.chromium import find_chromium
from iris.bulk.attempt import Ticket
from iris.bulk.records import Instructions, Job
from iris.bulk.runner import RowRunner
from iris.bulk.store import JobStore, open_store
from iris.bulk.temporal.connecting import connect, task_queue
from iris.bulk.temporal.flow import Batch, RowRef, RowsWorkflow, RunRef
from iris.errors import IrisError
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.settings import Settings

_BEAT_S = 1
_BATCH = 100
_GRACE = timedelta(minutes=2)


def _job(job_id: str, run: str) -> Job:
    """Enough of a job to name it to the store."""
    return Job(name="", id=job_id, run=run, lesson="")


class _Activities:
    def __init__(self, store: JobStore, runners: list[RowRunner]) -> None:
        self._store, self._idle = store, list(runners)
        self._assignment: Callable[[str, str], tuple[Job, Instructions] | None]
        self._assignment = functools.lru_cache(maxsize=16)(store.assignment)

    @activity.defn(name="iris_row")
    async def row(self, ref: RowRef) -> bool:
        """Whether the job is still going."""
        runner, beating = self._idle.pop(), asyncio.ensure_future(_beat())
        try:
            if assignment := self._assignment(ref.job_id, ref.run):
                await _to_its_end(runner.run(Ticket(assignment[0], ref.key, ref.claim), assignment[1]))
            return assignment is not None and not self._store.stopped(assignment[0])
        except Exception as error:
            logging.getLogger("iris").error("A row was given up. %s", error, exc_info=not isinstance(error, IrisError))
            if isinstance(error, IrisError) and error.reason == "newer_format":
                self._store.stop(_job(ref.job_id, ref.run), str(error))
            await asyncio.sleep(_BEAT_S)  # A worker that has lost its store must not take rows at full speed.
            # The error's own text could hold a row's values, and this one goes into the history.
            raise ApplicationError("The worker failed; see its log.", type=type(error).__name__) from None
        finally:
            beating.cancel()
            self._idle.append(runner)

    @activity.defn(name="iris_pending")
    async def pending(self, ref: RunRef) -> Batch:
        job = _job(ref.job_id, ref.run)
        # In this order, a row that is approved meanwhile is seen by one question or the other.
        waiting = self._store.has(job, "waiting")
        return Batch(self._store.pending(job, _BATCH + ref.in_flight), waiting, bool(self._store.stopped(job)))

    @activity.defn(name="iris_abandon")
    async def abandon(self, ref: RowRef) -> None:
        self._store.abandon(_job(ref.job_id, ref.run), ref.key, ref.claim)

    @activity.defn(name="iris_end")
    async def end(self, ref: RunRef) -> None:
        self._store.end(_job(ref.job_id, ref.run))


async def _to_its_end(row: Awaitable[None]) -> None:
    """Temporal cancels an activity that has timed out. The row's claim decides instead, so its result is not lost."""
    task = asyncio.ensure_future(row)
    while not task.done():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.wait([task])
    task.result()


async def _beat() -> None:
    while True:
        await asyncio.sleep(_BEAT_S)
        activity.heartbeat()


async def serve(
    settings: Settings, store_url: str, address: str | None, browsers: int, say: Callable[[str], None]
) -> None:
    """Until SIGINT or SIGTERM, after which rows that may have written are finished and the rest put back."""
    find_chromium(settings.chromium)
    async with contextlib.AsyncExitStack() as stack:
        store = stack.enter_context(open_store(settings, store_url))
        client = await connect(address)
        go_ahead = stack.enter_context(contextlib.closing(SharedGoAhead(settings, "Run rows as a worker")))
        runners = [RowRunner(store, settings, go_ahead) for _ in range(browsers)]
        for runner in runners:
            stack.push_async_callback(runner.close)
        activities = _Activities(store, runners)
        worker = Worker(
            client,
            task_queue=task_queue(settings.tenant),
            workflows=[RowsWorkflow],
            activities=[activities.row, activities.pending, activities.abandon, activities.end],
            max_concurrent_activities=browsers,
            max_heartbeat_throttle_interval=timedelta(seconds=_BEAT_S),
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
            graceful_shutdown_timeout=_GRACE,
        )
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal(_number: int, _frame: object) -> None:
            if stop.is_set():
                os._exit(130)  # As safe as any other death of a worker.
            loop.call_soon_threadsafe(stop.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        running, stopped = asyncio.ensure_future(worker.run()), asyncio.ensure_future(stop.wait())
        say(f'Ready for the rows of tenant "{settings.tenant}", {browsers} at a time.')
        await asyncio.wait([running, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        if not running.done():
            say("Stopping: rows that have begun to write are finishing.")
            for runner in runners:
                runner.stopping = True
            await worker.shutdown()
        try:
            await running
        except (RuntimeError, RPCError) as error:
            raise IrisError(f"Temporal refused this worker: {error}", reason="temporal_unreachable") from None
