"""The policy's questions, waiting for a person. No tool or argument leads here: only a person's answer does."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from iris.mcp.hints import hint
from iris.mcp.replies import defused

if TYPE_CHECKING:
    from iris.policy.rules import Approval

_MOST_WAITING = 20


@dataclass(eq=False)
class Question:
    text: str
    answer: asyncio.Future[bool]
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    taken: bool = False
    """A call in progress is asking it."""

    def settle(self, yes: bool) -> None:
        if not self.answer.done():
            self.answer.set_result(yes)


class Approvals:
    """A question that comes up between calls is put with the next one."""

    def __init__(self, timeout_s: float, notify: Callable[[str], None]) -> None:
        self._timeout_s, self._notify = timeout_s, notify
        self._waiting: list[Question] = []
        self.can_ask = False
        self.arrived = asyncio.Event()

    async def ask(self, approval: Approval) -> bool:
        if not self.can_ask and approval.task is not None:
            self._notify(f"The task needs a person, and {hint('nobody_to_ask')}. Ask the user to do it, then resume.")
            return False
        if not self.can_ask:
            self._notify(
                f"The policy wanted a person's approval, and {hint('nobody_to_ask')}, so the answer was no. Tell the "
                "user; do not look for a way round."
            )
            return False
        if len(self._waiting) >= _MOST_WAITING:
            return False
        question = Question(defused(str(approval)), asyncio.get_running_loop().create_future())
        self._waiting.append(question)
        self.arrived.set()
        try:
            yes = await asyncio.wait_for(question.answer, self._timeout_s)
            if not yes and approval.task is None:
                self._notify("The user did not approve what the policy held back. Do not look for a way round.")
            return yes
        except asyncio.TimeoutError:
            asker = "policy" if approval.task is None else "lesson"
            self._notify(f"Nobody answered the {asker}'s question in {self._timeout_s:g} s, which is a no.")
            return False
        finally:
            self._waiting.remove(question)

    @property
    def open(self) -> list[Question]:
        return [question for question in self._waiting if not question.answer.done()]

    def refuse_all(self) -> None:
        for question in self._waiting:
            question.settle(False)
