"""Hold a claimed `know` against the share of steps that then worked. It informs, and never moves the gate."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from iris.batch.results import StepResult
from iris.errors import IrisError
from iris.lessons.steps import ACTIONS, opened_by
from iris.sentinel.gate import Assessment, Calibration
from iris.traces import claims
from iris.traces.store import TraceStore
from iris.urls import origin_of

_ADDRESS = re.compile(r"https?://[\w.:\[\]-]*[\w\]]", re.IGNORECASE)


def site_of(url: str | None) -> str:
    """The host, with its port unless that is the usual one. Empty for a page that is on no site."""
    return re.sub(r":(80|443)$", "", origin_of(url or "").partition("://")[2])


def tallies(receipts: list[StepResult]) -> list[dict[str, Any]]:
    """By site. A step that the gate or a cancellation stopped was never tried, and a loop is only its steps."""
    tried, worked = Counter[str](), Counter[str]()
    for step in receipts:
        stopped = step.reason == "cancelled" or (step.verdict is not None and not step.verdict.allowed)
        idle = step.status == "done" and ACTIONS[step.action_type].has_steps
        if step.status in ("done", "failed", "unknown") and not (stopped or idle):
            opened = opened_by(step.action_type, step.value)
            site = (opened and site_of(opened.url)) or site_of(step.url)
            tried[site] += 1
            worked[site] += step.status == "done"
    return [{"site": site, "worked": worked[site], "steps": steps} for site, steps in tried.items()]


def recalled(made: Assessment, store: TraceStore, intent: str, *urls: str | None) -> Assessment:
    """A PREFLIGHT is on the site that its intent names, else on the first of `urls`, else on the latest one."""
    site = next(filter(None, map(site_of, (*_ADDRESS.findall(intent)[:1], *urls))), None)
    with suppress(IrisError):  # The assessment is in the ledger, whatever state the trace store is in.
        if found := claims.latest(store, site):
            return replace(made, calibration=_calibration(found[1], found[0]))
    return made


def measured(made: Assessment, store: TraceStore) -> Assessment:
    """For a POSTFLIGHT."""
    with suppress(IrisError):
        if made.recorded and made.transaction_id and (tally := claims.of_transaction(store, made.transaction_id)):
            return replace(made, calibration=_calibration(tally, None))
    return made


def _calibration(tally: claims.Tally, site: str | None) -> Calibration:
    return Calibration(round(tally.claimed, 2), round(tally.worked / tally.steps, 2), tally.steps, site)
