"""Answer `alert`, `confirm` and `prompt`. One is accepted only when a step says so; any other is dismissed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from iris.errors import Refusal
from iris.page.activity import Activity
from iris.text import quoted


@dataclass
class PlannedAnswer:
    fits: Callable[[str], bool]
    """Whether a dialog's message is the one expected."""
    give: Callable[[], str | None]
    """The text to accept it with, or None to dismiss it."""
    message: str | None = None
    """What the dialog said, once it has come."""


class Dialogs:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self.planned: dict[str, PlannedAnswer] = {}
        """By the path of the step that answers, for the dialogs that the step about to act will open."""
        self.unexpected: tuple[str, str] | None = None

    def answer(self, kind: str, message: str) -> str | None:
        answer, text = next((each for each in self.planned.values() if each.message is None), None), None
        if answer and answer.fits(message):
            answer.message, text = message, answer.give()
        elif kind != "alert" or answer:  # An alert offers no choice, so dismissing one decides nothing.
            self.unexpected = self.unexpected or (kind, message)
        self._activity.aftermath.dialogs.append((kind, message, text is not None))
        return text

    def check(self) -> None:
        if self.unexpected:
            (kind, message), self.unexpected = self.unexpected, None
            raise Refusal("dialog", f"a dialog ({kind}) opened, saying {quoted(message, 200)}, and was dismissed")
