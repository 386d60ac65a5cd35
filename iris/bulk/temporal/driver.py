"""Start a job's workflow and follow it. The job does not need this process: it goes on if the driver dies."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any, TypeVar

from temporalio.client import WorkflowExecutionStatus, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from iris.bulk.records import Job
from iris.bulk.store import JobStore
from iris.bulk.supervision import Supervisor
from iris.bulk.temporal.connecting import connect, task_queue
from iris.bulk.temporal.flow import RowsWorkflow, RunRef
from iris.errors import IrisError, UsageError
from iris.policy.rules import Approval

T = TypeVar("T")

_POLL_S = 0.25
_CALL_TIMEOUT = timedelta(seconds=15)
_WORKERLESS_S = 15
_GOING = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW)


class TemporalDriver:
    def __init__(self, address: str | None) -> None:
        # A loop of its own, since the caller's thread may be running one.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._client = self._call(connect(address))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> TemporalDriver:
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except RPCError as error:
            reason = "temporal_not_found" if error.status == RPCStatusCode.NOT_FOUND else "temporal_unreachable"
            raise IrisError(
                f"Temporal failed: {error.message}. When it is back, use --resume.", reason=reason
            ) from None

    def _handle(self, job: Job) -> WorkflowHandle[Any, Any]:
        return self._client.get_workflow_handle(f"iris-{job.id}-{job.run}")

    def _status(self, job: Job) -> WorkflowExecutionStatus | None:
        try:
            return self._call(self._handle(job).describe(rpc_timeout=_CALL_TIMEOUT)).status
        except IrisError as error:
            if error.reason == "temporal_not_found":
                return None
            raise

    def _terminate(self, job: Job) -> None:
        with contextlib.suppress(IrisError):  # It has ended, or will on finding the job stopped.
            self._call(self._handle(job).terminate(reason="The job was stopped.", rpc_timeout=_CALL_TIMEOUT))

    def wake(self, job: Job) -> None:
        with contextlib.suppress(IrisError):  # It has ended, or will look again by itself.
            self._call(self._handle(job).signal(RowsWorkflow.wake, rpc_timeout=_CALL_TIMEOUT))

    def under_way(self, store: JobStore, new: Job, *, resume: bool) -> Job | None:
        """The job's earlier run, if that is still going and is the one to follow."""
        old = store.job(new.name)
        if old is None or self._status(old) not in _GOING:
            return None
        if store.stopped(old):
            self._terminate(old)
            return None
        if resume and (old.id, old.lesson_digest, old.data_digest) == (new.id, new.lesson_digest, new.data_digest):
            return old
        raise UsageError(
            f"The job {old.name} is still running on its workers. Follow it with --resume and the same lesson and "
            "data; Ctrl-C then stops it. Nothing was changed.",
            reason="job_running",
        )

    def run(
        self,
        store: JobStore,
        job: Job,
        supervisor: Supervisor,
        in_flight: int,
        lost_after_s: float,
        approve: Callable[[Approval], object] | None,
    ) -> None:
        if not (store.pending(job, 1) or store.has(job, "running") or store.has(job, "waiting")):
            return
        self._call(
            self._client.start_workflow(
                RowsWorkflow.run,
                RunRef(job.id, job.run, in_flight, lost_after_s),
                id=self._handle(job).id,
                task_queue=task_queue(store.tenant),
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                rpc_timeout=_CALL_TIMEOUT,
            )
        )
        self._follow(store, job, supervisor, lost_after_s, approve)
        self._terminate(job)

    def _follow(
        self,
        store: JobStore,
        job: Job,
        supervisor: Supervisor,
        lost_after_s: float,
        approve: Callable[[Approval], object] | None,
    ) -> None:
        first, hint_at = store.pending(job, 1), time.monotonic() + _WORKERLESS_S
        give_up_at, trouble = None, ""
        while True:
            try:
                supervisor.tick()
                if store.stopped(job):
                    give_up_at = give_up_at or time.monotonic() + 2 * lost_after_s
                    if not store.has(job, "running") or time.monotonic() > give_up_at:
                        return
                elif approve:
                    for row in store.asking(job)[:1]:
                        if row.question and store.answer(job, row, approve=approve(row.question.approval) is True):
                            self.wake(job)
                if (status := self._status(job)) not in _GOING:
                    if status is not WorkflowExecutionStatus.COMPLETED:
                        store.stop(job, f"Its workflow ended as {status.name if status else 'missing'} in Temporal.")
                    return
                if first and time.monotonic() > hint_at:
                    if store.pending(job, 1) == first:
                        supervisor.progress.note(f'Waiting for an `iris worker` of tenant "{store.tenant}".')
                    first = []
                trouble = ""
            except IrisError as error:
                if error.reason not in ("temporal_unreachable", "job_store_failed") or supervisor.signal:
                    raise
                if trouble != error.reason:
                    supervisor.progress.note(f"{str(error).partition('. ')[0]}. Waiting for it to come back.")
                trouble = error.reason
            time.sleep(_POLL_S)
