"""The gate's one state machine. For a praxic call, in order:

1. No PREFLIGHT: deny.
2. POSTFLIGHT since that PREFLIGHT: deny.
3. No CHECK yet, and PREFLIGHT has know >= 0.70 and uncertainty <= 0.35: allow.
4. No CHECK: deny.
5. The latest CHECK says `investigate`: deny.
6. It says `proceed`: allow.

No I/O, and the standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

from collections.abc import Mapping

# Importing dataclasses would be a quarter of the hook's cost.
from typing import NamedTuple

from iris.remedies import Remedy, worded

MIN_KNOW = 0.70
MAX_UNCERTAINTY = 0.35

_PREFLIGHT, _CHECK = (Remedy("preflight"),), (Remedy("check"),)
_READY = f"know >= {MIN_KNOW:.2f} and uncertainty <= {MAX_UNCERTAINTY:.2f}"


class Transaction(NamedTuple):
    """What a ledger holds from one PREFLIGHT on."""

    id: str | None
    know: float | None
    uncertainty: float | None
    decision: str | None = None
    """What the latest CHECK said, if there was one."""
    closed: bool = False
    abandoned: bool = False
    """Whoever opened it has ended, which counts as its POSTFLIGHT."""
    go_ahead: bool = False
    checked_know: float | None = None
    """What the latest CHECK claimed. No rule reads it."""


class Ruling(NamedTuple):
    allowed: bool
    rule: int
    reason: str
    message: str


def is_ready(know: float | None, uncertainty: float | None) -> bool:
    return know is not None and uncertainty is not None and know >= MIN_KNOW and uncertainty <= MAX_UNCERTAINTY


def is_open(transaction: Transaction | None) -> bool:
    """Whether it still takes a CHECK or a POSTFLIGHT."""
    return transaction is not None and not transaction.closed and not transaction.abandoned


def judge(transaction: Transaction | None, call: str, wording: Mapping[str, str] | None = None) -> Ruling:
    """The verdict on a praxic call."""
    rule, reason, why, remedies = _apply(transaction)
    detail = f"Gate rule {rule} {'denies' if remedies else 'allows'} `{call}`: {why}."
    return Ruling(not remedies, rule, reason, worded(detail, remedies, wording))


def next_step(transaction: Transaction | None, wording: Mapping[str, str] | None = None) -> str:
    """One sentence for whoever has just assessed."""
    rule, _, why, remedies = _apply(transaction)
    if remedies:
        return worded(f"The gate is closed by rule {rule}: {why}.", remedies, wording)
    return f"The gate is open (rule {rule}): act, and submit a POSTFLIGHT when the job is done."


def _apply(transaction: Transaction | None) -> tuple[int, str, str, tuple[Remedy, ...]]:
    """The rule, its reason, why it applies, and what would lift it if it denies."""
    if transaction is None:
        return 1, "no_preflight", "there is no PREFLIGHT", _PREFLIGHT
    if transaction.closed:
        return 2, "transaction_closed", "a POSTFLIGHT closed the transaction", _PREFLIGHT
    if transaction.abandoned:
        return 2, "transaction_closed", "the transaction ended with the program that opened it", _PREFLIGHT
    if transaction.decision is None:
        if not is_ready(transaction.know, transaction.uncertainty):
            return 4, "check_required", f"there is no CHECK, and the PREFLIGHT falls short of {_READY}", _CHECK
        if transaction.go_ahead:
            return 3, "go_ahead", "a person gave the go-ahead", ()
        return 3, "confident_preflight", f"the PREFLIGHT has {_READY}", ()
    if transaction.decision == "proceed":
        return 6, "check_proceed", "the latest CHECK says proceed", ()
    # Any word but `proceed` keeps the gate shut: Empirica stores a caller's own decision unchecked.
    return 5, "check_investigate", "the latest CHECK says investigate", _CHECK
