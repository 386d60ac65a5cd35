"""What the driver does while either engine works: show progress, pass on questions, and turn Ctrl-C into a stop."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from iris.bulk.progress import Progress
from iris.bulk.records import Job, JobResult
from iris.bulk.results_file import Cells, wording, write_results
from iris.bulk.store import JobStore
from iris.errors import IrisError

INTERRUPTED = "It was interrupted."
_LOOK_EVERY_S = 0.5
_REWRITE_EVERY_S = 60
_SHOWN_QUESTIONS = 20


class Supervisor:
    def __init__(self, store: JobStore, job: Job, out: Path, progress: Progress, cells: Cells) -> None:
        self._cells, self._held = cells, False
        self._store, self._job, self._out, self.progress = store, job, out, progress
        self._look_at, self._rewrite_at = 0.0, time.monotonic() + _REWRITE_EVERY_S
        self._shown: set[int] = set()
        self._told = self._told_of_direct = False
        self.signal: int | None = None

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first signal lets rows finish, and the second does not. A handler of the caller's own is left alone."""
        usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
        main = threading.current_thread() is threading.main_thread()
        ours = {number: handler for number, handler in usual.items() if main and signal.getsignal(number) == handler}

        def on_signal(number: int, _frame: object) -> None:
            if self.signal:
                raise KeyboardInterrupt
            self.signal = number

        for number in ours:
            signal.signal(number, on_signal)
        try:
            yield
        except KeyboardInterrupt:
            self.signal = self.signal or signal.SIGINT
            self._store.stop(self._job, INTERRUPTED)
        finally:
            for number, handler in ours.items():
                signal.signal(number, handler)

    def tick(self) -> None:
        if self.signal and not self._told:
            self._told = True
            self._store.stop(self._job, INTERRUPTED)
            self.progress.note("Stopping: rows that have begun to write are finishing. Press Ctrl-C again not to wait.")
        if (start := time.monotonic()) < self._look_at:
            return
        self.progress.update(self._store.counts(self._job))
        if (held_s := self._store.held_for(self._job)) and not self._held:
            self.progress.note(f"The site has asked for a pause. Going on in {held_s:.0f} s.")
        self._held = held_s > 0
        why, ended = self._store.direct_note(self._job)
        if ended and why and not self._told_of_direct:
            self._told_of_direct = True
            self.progress.note(f"No more direct rows: the rest go through the browser. {why}.")
        if len(self._shown) < _SHOWN_QUESTIONS:
            for row in self._store.asking(self._job)[:_SHOWN_QUESTIONS]:
                if row.question and row.number not in self._shown:
                    self._shown.add(row.number)
                    self.progress.note(f"Row {row.number} waits for --approve or --deny: {wording(row.question)}")
        # However large the job, looking after it takes a small share of the time.
        self._look_at = start + max(_LOOK_EVERY_S, 50 * (time.monotonic() - start))
        if start > self._rewrite_at:
            self.write_so_far()
            self._rewrite_at = start + max(_REWRITE_EVERY_S, 50 * (time.monotonic() - start))

    def write_so_far(self) -> None:
        with contextlib.suppress(OSError):  # It may be open in a spreadsheet program.
            write_results(self._store, self._job, self._out, self._cells, running=True)

    def conclude(self, spare_folder: Path, *, running: bool = False) -> JobResult:
        self.progress.update(self._store.counts(self._job))
        self.progress.close()
        try:
            return write_results(self._store, self._job, self._out, self._cells, running=running)
        except OSError as error:
            cause = f"{self._out} cannot be written: {error.strerror}."
        try:
            spare_folder.mkdir(parents=True, exist_ok=True)
            spare = spare_folder / f"{self._job.id}{self._out.suffix}"
            result = write_results(self._store, self._job, spare, self._cells, running=running)
        except OSError:
            raise IrisError(f"{cause} The job's record is safe: --resume writes it.", reason="file_error") from None
        self.progress.note(f"{cause} The results are in {spare} instead.")
        return result
