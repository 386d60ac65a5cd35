"""Show how far a job is: a bar in a terminal, a line now and then in a log."""

from __future__ import annotations

import logging
import re
import sys
import time
from collections.abc import Mapping
from typing import Any

from iris.bulk.records import State

_LINE_EVERY_S = 30


class Progress:
    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._bar: Any = None
        self._line_at = time.monotonic()

    def note(self, text: str) -> None:
        text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", text)  # Page text must not drive the terminal.
        if not self._shown:
            logging.getLogger("iris").warning("%s", text)
        elif self._bar is not None:
            self._bar.write(text, file=sys.stderr)
        else:
            print(text, file=sys.stderr, flush=True)

    def update(self, counts: Mapping[State, int]) -> None:
        if not self._shown:
            return
        total = sum(counts.values())
        over = total - counts.get("pending", 0) - counts.get("running", 0) - counts.get("waiting", 0)
        kinds: tuple[State, ...] = ("done", "unconfirmed", "failed", "unknown", "waiting")
        detail = ", ".join(f"{counts[state]} {state}" for state in kinds if counts.get(state))
        if sys.stderr.isatty():
            if self._bar is None:
                from tqdm import tqdm

                self._bar = tqdm(total=total, initial=over, unit="row", dynamic_ncols=True, smoothing=0.05, miniters=0)
            self._bar.set_postfix_str(detail, refresh=False)
            self._bar.update(over - self._bar.n)
        elif time.monotonic() - self._line_at > _LINE_EVERY_S:
            self._line_at = time.monotonic()
            self.note(f"{over} of {total} rows" + (f": {detail}" if detail else ""))

    def close(self) -> None:
        bar, self._bar = self._bar, None
        if bar is not None:
            bar.close()
