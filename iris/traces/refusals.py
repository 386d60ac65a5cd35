"""Keep the policy's refusal of a call that is no step of a run, and so has no trace to tell of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from iris.errors import IrisError
from iris.traces.store import TraceStore

POLICY_REASONS = ("policy_denied", "not_approved")


@contextmanager
def keeping_refusals(store: TraceStore, call: str, target: str, mask: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except IrisError as error:
        if error.reason in POLICY_REASONS:
            with suppress(IrisError):  # The refusal matters more to the caller than its record.
                store.save_verdict(call, False, None, error.reason, target=mask(target), explanation=mask(error.detail))
        raise
