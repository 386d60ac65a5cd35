"""The sentinel of one browser or MCP client: takes its assessments, and judges its calls.

Blocking, and safe to use from any thread. A verdict reads the ledger anew, and never waits for a submission.
"""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from iris.errors import IrisError, UsageError
from iris.sentinel import rules
from iris.sentinel.classification import is_praxic
from iris.sentinel.entries import Entry, Phase
from iris.sentinel.go_ahead import GoAhead, opening
from iris.sentinel.ledger import Ledger, LedgerName
from iris.settings import Settings

__all__ = ["Assessment", "Calibration", "GoAhead", "Sentinel", "Verdict"]

_MAX_TEXT = 5_000


@dataclass(frozen=True)
class Verdict:
    """The gate's answer for one call."""

    allowed: bool
    praxic: bool
    rule: int | None
    reason: str
    message: str
    transaction_id: str | None = None


_NOETIC = Verdict(True, False, None, "noetic", "A noetic call only observes, and is always allowed.")


class Claim(NamedTuple):
    transaction_id: str
    know: float


@dataclass(frozen=True)
class Calibration:
    """The `know` that a transaction acted on, beside the share of its steps that worked."""

    claimed: float
    measured: float
    steps: int
    site: str | None = None
    """Where that was, when a PREFLIGHT recalls it."""


@dataclass(frozen=True)
class Assessment:
    """An assessment, and where it left the gate."""

    phase: Phase
    know: float
    uncertainty: float
    decision: str | None
    """`proceed` or `investigate`; None for a POSTFLIGHT, and for what was not recorded."""
    transaction_id: str | None
    ledger: LedgerName
    gate_open: bool
    next_step: str
    recorded: bool = True
    """False for a CHECK or POSTFLIGHT that found no open transaction."""
    calibration: Calibration | None = None
    """Of this transaction after a POSTFLIGHT, and of the site's last one after a PREFLIGHT. None if no step ran."""


class Sentinel:
    """`publish=True` marks the project's stdio MCP server, whose transaction the Claude Code hook follows.

    `wording` holds a front end's own words for remedies. A `private` one follows no instance of Empirica's.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        publish: bool = False,
        private: bool = False,
        wording: Mapping[str, str] | None = None,
    ) -> None:
        self._settings, self._wording = settings, wording
        self._own = Ledger(settings, "server" if publish else "go_ahead" if private else "script")
        self._go_aheads: tuple[Ledger, ...] = ()
        self._borrowed: tuple[Ledger, str] | None = None

    @classmethod
    def _following(cls, settings: Settings, shared: Ledger, intent: str) -> Sentinel:
        """A sentinel that reads a shared go-ahead until it submits an assessment of its own."""
        sentinel = cls.__new__(cls)
        sentinel._settings, sentinel._go_aheads, sentinel._borrowed = settings, (), (shared, intent)
        sentinel._own, sentinel._wording = Ledger(settings, "go_ahead", after=shared), None
        return sentinel

    @property
    def _ledger(self) -> Ledger:
        go_aheads, borrowed = self._go_aheads, self._borrowed
        return go_aheads[-1] if go_aheads else borrowed[0] if borrowed else self._own

    @property
    def ledger(self) -> LedgerName:
        return self._ledger.name

    def preflight(self, intent: str, *, know: float, uncertainty: float) -> Assessment:
        """Open a transaction. The gate opens at once if know >= 0.70 and uncertainty <= 0.35."""
        return self._assess("preflight", know, uncertainty, _text("intent", intent))

    def check(
        self, *, know: float, uncertainty: float, context: Mapping[str, Any] | None = None, intent: str = ""
    ) -> Assessment:
        """Assess again after looking. The ledger answers `proceed` or `investigate`, and keeps `context`."""
        if context is not None and not isinstance(context, Mapping):
            raise UsageError(f"`context` must be a mapping, not {type(context).__name__}.", reason="bad_assessment")
        return self._assess("check", know, uncertainty, _text("intent", intent), context)

    def postflight(self, *, know: float, uncertainty: float, outcome: str = "") -> Assessment:
        """Close the transaction, and with it the gate."""
        return self._assess("postflight", know, uncertainty, _text("outcome", outcome))

    def _assess(
        self, phase: Phase, know: float, uncertainty: float, note: str, context: Mapping[str, Any] | None = None
    ) -> Assessment:
        entry = Entry(phase, _vector("know", know), _vector("uncertainty", uncertainty), note, context)
        if self._borrowed and not self._go_aheads:
            shared, intent = self._borrowed
            self._borrowed = None
            if phase != "preflight" and rules.is_open(shared.state()):
                self._own.submit(opening(intent))
        ledger = self._ledger
        recorded = ledger.submit(entry)
        state = ledger.state()
        verdict = _judge(state, phase)
        decided = recorded and phase != "postflight"
        return Assessment(
            phase=phase,
            know=entry.know,
            uncertainty=entry.uncertainty,
            decision=("proceed" if verdict.allowed else "investigate") if decided else None,
            transaction_id=verdict.transaction_id,
            ledger=ledger.name,
            gate_open=verdict.allowed,
            next_step=("" if recorded else "Not recorded: no transaction is open. ")
            + rules.next_step(state, self._wording),
            recorded=recorded,
        )

    def verdict(self, call: str) -> Verdict:
        """Whether `call` may go ahead now. Never raises."""
        call = str(getattr(call, "value", call))
        if not is_praxic(call):
            return _NOETIC
        try:
            return _judge(self._ledger.state(), call, self._wording)
        except Exception as error:  # Whatever went wrong, the caller gets a verdict.
            allowed = self._settings.on_error == "allow"
            answer = f'`{call}` is allowed by on_error = "allow"' if allowed else f"The gate denies `{call}`"
            return Verdict(allowed, True, None, "ledger_unreadable", f"{answer}, as its state is unknown. {error}")

    def claim(self) -> Claim | None:
        """The `know` that holds the gate open now. A person's go-ahead claims nothing."""
        with contextlib.suppress(IrisError):
            state = self._ledger.state()
            if state and state.id and not state.go_ahead and _judge(state, "execute").allowed:
                know = state.checked_know if state.decision else state.know
                return None if know is None else Claim(state.id, know)
        return None

    @contextlib.contextmanager
    def go_ahead(self, intent: str) -> Iterator[GoAhead]:
        """A person's own go-ahead, for this sentinel alone. Any other transaction is left as it is."""
        ledger = Ledger(self._settings, "go_ahead", after=self._own)
        go_ahead = GoAhead(ledger)
        go_ahead._open(_text("intent", intent), self._settings)
        self._go_aheads += (ledger,)
        stopped_by = None
        try:
            yield go_ahead
        except BaseException as error:
            stopped_by = error
            raise
        finally:
            self._go_aheads = tuple(other for other in self._go_aheads if other is not ledger)
            go_ahead._close(stopped_by)

    def describe(self) -> str:
        """The ledger in one line. Raises IrisError if it cannot be read."""
        return self._ledger.describe()

    def close(self) -> None:
        """End any transaction that this sentinel opened."""
        self._borrowed = None
        for ledger in (self._own, *self._go_aheads):
            ledger.close()


def _judge(state: rules.Transaction | None, call: str, wording: Mapping[str, str] | None = None) -> Verdict:
    allowed, rule, reason, message = rules.judge(state, call, wording)
    return Verdict(allowed, True, rule, reason, message, state.id if state else None)


def _vector(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value < 0 or not value <= 1:
        raise UsageError(f"`{name}` must be a number from 0 to 1, not {value!r:.40}.", reason="bad_assessment")
    return float(value)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise UsageError(f"`{name}` must be text, not {type(value).__name__}.", reason="bad_assessment")
    return value[:_MAX_TEXT].replace("\0", " ").encode(errors="replace").decode()
