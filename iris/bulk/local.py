"""The one-machine engine: hand pending rows to worker processes, and replace a worker that dies."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from iris.bulk.records import Instructions, Job
from iris.bulk.store import JobStore
from iris.policy.rules import Approval
from iris.settings import Settings

# Not `multiprocessing`, which would run the caller's script again. The caller's own path finds the same Iris.
_START = "import sys; sys.path[:] = sys.argv[1:]; from iris.bulk.child import main; main()"
_DEATHS_A_WORKER = 6
_EXIT_TIMEOUT_S = 30

_Events = queue.Queue[tuple["_Worker", dict[str, Any] | None]]


class _Worker:
    def __init__(self, start: dict[str, Any], events: _Events) -> None:
        self.row: tuple[str, str] | None = None
        self.idle = self.dismissed = False
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *(path or os.getcwd() for path in sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Out of reach of the terminal's Ctrl-C, which would end the browser in the middle of a row.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._listen, args=(events,), daemon=True).start()
        self.send(**start)

    def _listen(self, events: _Events) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError):  # Cut short by a kill, or printed while Python started.
                    events.put((self, dict(json.loads(line))))
        self.process.wait()
        events.put((self, None))

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # Its death is on the way as an event.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def dismiss(self) -> None:
        """It finishes a row that may have written, puts back one that has not, and exits."""
        assert self.process.stdin
        self.dismissed = True
        with contextlib.suppress(OSError):
            self.process.stdin.close()


class LocalEngine:
    def __init__(
        self,
        store: JobStore,
        job: Job,
        instructions: Instructions,
        settings: Settings,
        *,
        store_url: str | Path | None,
        params: Mapping[str, str],
        approve: Callable[[Approval], object] | None,
    ) -> None:
        self._store, self._job, self._params, self._approve = store, job, params, approve
        self._start = {
            "settings": settings.model_dump(mode="json"),
            "job": job.model_dump(mode="json"),
            "instructions": instructions.model_dump(mode="json"),
            "store": None if isinstance(store_url, Path) else store_url,
            "store_file": str(store_url) if isinstance(store_url, Path) else None,
            "asks": approve is not None,
        }
        self._events: _Events = queue.Queue()
        self._workers: list[_Worker] = []
        self._queue: deque[str] = deque()
        self._deaths = 0

    def run(self, workers: int, tick: Callable[[], None]) -> None:
        """Returns when no row is left to run, or the job is stopped."""
        for row in self._store.asking(self._job):  # Left from a run in which there was nobody to ask.
            if self._approve and row.question and not self._store.stopped(self._job):
                self._store.answer(self._job, row, approve=self._approve(row.question.approval) is True)
                tick()
        try:
            while True:
                tick()
                if self._store.stopped(self._job) or not self._hand_out(workers):
                    for worker in self._workers:
                        worker.dismiss()
                    if not any(worker.row for worker in self._workers):
                        break
                with contextlib.suppress(queue.Empty):
                    self._handle(*self._events.get(timeout=0.2))
            for worker in self._workers:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.process.wait(_EXIT_TIMEOUT_S)
        finally:
            for worker in self._workers:
                worker.process.kill()
                worker.process.wait()
                worker.dismiss()

    def _hand_out(self, most: int) -> bool:
        """Whether any row is running or still to run."""
        busy = {worker.row[0] for worker in self._workers if worker.row}
        if not self._queue:
            self._queue.extend(key for key in self._store.pending(self._job, 200 + most) if key not in busy)
        while len(self._workers) < min(most, len(busy) + len(self._queue)):
            self._workers.append(_Worker(self._start, self._events))
        left = bool(busy or self._queue)
        for worker in self._workers:
            if worker.idle and self._queue:
                key, claim = worker.row = self._queue.popleft(), os.urandom(8).hex()
                worker.idle = False
                worker.send(key=key, claim=claim, params=self._params[key])
        return left

    def _handle(self, worker: _Worker, message: dict[str, Any] | None) -> None:
        if message is None:
            self._bury(worker)
        elif "question" in message and self._approve and not worker.dismissed:
            worker.send(answer=self._approve(Approval(**message["question"])) is True)
        elif "fatal" in message:
            self._store.stop(self._job, message["fatal"])
        elif "idle" in message:
            self._deaths *= worker.row is None
            worker.row, worker.idle = None, True

    def _bury(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        if worker.row:
            self._store.abandon(self._job, *worker.row)
            self._queue.clear()  # So that the row keeps its place.
        self._deaths += not worker.dismissed
        worker.dismiss()
        if self._deaths >= _DEATHS_A_WORKER * (len(self._workers) + 1):
            code = worker.process.returncode
            self._store.stop(self._job, f"Workers keep dying (exit code {code}). Check memory, and run `iris doctor`.")
