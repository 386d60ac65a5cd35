"""Every expected failure, each with a machine-readable `reason`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from iris.remedies import Remedy, worded


class IrisError(Exception):
    """An expected failure. Its message names the cause (`detail`), and then the ways out (`remedies`)."""

    lesson = ""
    """The lesson that the remedies are about, if it is not the one that the caller named."""

    def __init__(
        self, message: str, *, reason: str, candidates: Sequence[Any] = (), remedies: Sequence[Remedy] = ()
    ) -> None:
        super().__init__(worded(message, remedies))
        self.detail, self.reason, self.candidates, self.remedies = message, reason, tuple(candidates), tuple(remedies)

    def reword(self, own: Mapping[str, str], lesson: str = "", flags: Sequence[str] = ()) -> None:
        """Give the remedies in a front end's own words. `lesson` is what its user would type to name the lesson,
        and `flags` what `iris fix` needs to make the same run."""
        self.args = (worded(self.detail, self.remedies, own, self.lesson or lesson, () if self.lesson else flags),)

    def __reduce__(self) -> tuple[Any, ...]:
        # Keyword-only arguments would not survive the default pickling.
        return (type(self).__new__, (type(self), *self.args), self.__dict__)


class UsageError(IrisError):
    """Bad input (a lesson, a parameter, a setting), found before any action. The command line exits 2."""


class GateDenied(IrisError):
    """The sentinel refused a praxic call. `rule` is 1 to 5, or None when the ledger could not be read."""

    rule: int | None = None

    def __init__(self, message: str, *, reason: str = "gate_denied", rule: int | None = None, **more: Any) -> None:
        super().__init__(message, reason=reason, **more)
        self.rule = rule


class ReplayError(IrisError):
    """A run or a single action failed. `result` is the RunResult that says which steps ran."""

    def __init__(self, message: str, *, reason: str, result: Any, **more: Any) -> None:
        IrisError.__init__(self, message, reason=reason, **more)
        self.result = result


class RunDenied(ReplayError, GateDenied):
    """A run that the gate stopped, caught by a handler for either parent."""


class Refusal(IrisError):
    """A step cannot do its job. The message goes on from "Step 3 ...: ", as in `it is disabled`."""

    def __init__(self, reason: str, detail: str, candidates: Sequence[Any] = (), **more: Any) -> None:
        super().__init__(detail, reason=reason, candidates=candidates, **more)


class NotYet(Refusal):
    """A refusal that waiting may lift. Raised only while repeating the step is harmless."""


class OutcomeUnknown(Refusal):
    """Input may have landed. The step is never repeated."""
