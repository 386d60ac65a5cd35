"""Name Iris's steps in Playwright's trace, which otherwise shows nothing of them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from iris.batch.results import StepResult
from iris.text import printable


class TraceGroups:
    """Playwright ignores a group while no trace is being taken."""

    def __init__(self, page: Any) -> None:
        self._tracing = page.context.tracing

    @contextlib.contextmanager
    def group(self, name: str) -> Iterator[None]:
        # A page that has gone is for the step to report.
        with contextlib.suppress(Exception):
            self._tracing.group(printable(name))
        try:
            yield
        finally:
            with contextlib.suppress(Exception):
                self._tracing.group_end()

    def step(self, step: StepResult, *, numbered: bool) -> contextlib.AbstractContextManager[None]:
        """Its name has the action and the target, and never what is typed."""
        place = f"{step.path}." if numbered else "Iris:"
        return self.group(f"{place} {step.action_type.value} {step.wanted}".rstrip())
