"""What a job keeps of one row's run."""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping

from iris.batch.results import NOT_PROVED, RunResult, distinct_heals, would_send
from iris.bulk.records import Outcome
from iris.masking import MASK, Masker
from iris.runtime.proof import Finding

PROVED = "Its proof found it on the site."


def outcome_of(
    result: RunResult,
    masker: Masker,
    params: Mapping[str, str],
    given: Mapping[str, str],
    entering: Mapping[str, str],
) -> Outcome:
    """`params` are the row's own, and `given` the job's. `entering` has the parameter that each step enters whole."""
    healed = "; ".join(f"step {heal.path} healed: now {heal.after}" for heal in distinct_heals(result.steps))
    # The receipt tells of a secret too short for the masker.
    secret = {entering[step.path] for step in result.steps if step.value == MASK and step.path in entering}
    known = masker.secrets
    secret.update(name for name, value in {**given, **params}.items() if value in known)
    shown = [text for step in result.steps if step.acted for text in (step.value or "", step.wanted)]
    doubted = result.ok and not (result.confirmed or result.dry_run)
    said = would_send(result) if result.dry_run else _doubt(result) if doubted else PROVED * (result.proof == "held")
    return Outcome(
        reason=result.reason or ("unconfirmed" if doubted else ""),
        message=masker.text(result.message) or " ".join(filter(None, (said, healed))),
        outputs=result.outputs,
        confirmed=result.confirmed if result.ok else None,
        beyond_proof=result.proof == "cannot_tell",
        report=result.report or "",
        trace_id=result.trace_id,
        worker=f"{socket.gethostname()}:{os.getpid()}",
        via="browser",
        secret_params=tuple(sorted(secret)),
        entered={
            name: value
            for name, value in params.items()
            if value and name not in secret and any(value in text for text in shown)
        },
    )


def after_proof(outcome: Outcome, found: Finding, masker: Masker) -> Outcome:
    if not found.holds:
        more = "" if NOT_PROVED in outcome.message else f" {NOT_PROVED}: {masker.text(found.why_not)}."
        return outcome.model_copy(update={"message": outcome.message + more})
    proved = {
        "reason": "",
        "message": PROVED,
        "confirmed": True,
        "report": "",
        "outputs": {**outcome.outputs, **found.outputs},
    }
    return outcome.model_copy(update=proved)


def _doubt(result: RunResult) -> str:
    writes = (write for step in result.steps if step.path in result.unconfirmed for write in step.effects.writes)
    answers = [f" {w.method} {w.url.partition('?')[0][:200]} was answered {w.status}." for w in writes if w.status]
    answers = [f" {said.rstrip('.')}." for said in result.instead.values()] or answers
    steps = f"step {', '.join(result.unconfirmed[:5])}" if result.unconfirmed else "the run"
    return f"Nothing shows that {steps} had its effect.{''.join(answers[:3])}"
