"""The transaction behind a person's own go-ahead: marked as such, and closed with what was measured."""

from __future__ import annotations

import logging
import threading

from iris.errors import IrisError
from iris.sentinel.entries import Entry
from iris.sentinel.ledger import Ledger
from iris.settings import Settings


def opening(intent: str) -> Entry:
    return Entry("preflight", 1.0, 0.0, intent, go_ahead=True)


class GoAhead:
    """Counts the runs made under one go-ahead."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._runs = self._succeeded = 0

    def record(self, ok: bool) -> None:
        """Count one run."""
        with self._lock:
            self._runs += 1
            self._succeeded += bool(ok)

    def _open(self, intent: str, settings: Settings) -> None:
        try:
            self._ledger.submit(opening(intent))
        except BaseException as error:
            if settings.on_error == "allow" and isinstance(error, IrisError) and error.reason == "ledger_unreadable":
                logging.getLogger("iris").warning('Going on, as on_error = "allow". %s', error)
                return
            self._ledger.close()
            raise

    def _close(self, error: BaseException | None = None) -> None:
        # An exception with no failure on record is a failed run that nobody could count.
        runs = self._runs + (error is not None and self._runs == self._succeeded)
        outcome = f"{self._succeeded} of {runs} runs succeeded"
        if error is not None:
            outcome += f"; stopped by {type(error).__name__}"  # Its text could hold a secret.
        know, uncertainty = (self._succeeded / runs, 0.0) if runs else (0.0, 1.0)
        try:
            self._ledger.submit(Entry("postflight", know, uncertainty, outcome, go_ahead=True))
        except IrisError as failure:
            # The gate shuts either way, and raising would hide the result of work that is already done.
            logging.getLogger("iris").warning("The run's outcome was not recorded. %s", failure)
        finally:
            self._ledger.close()
