"""Answer `alert`, `confirm` and `prompt`. One is accepted only when a step says so; any other is dismissed."""

from __future__ import annotations

from iris.actions.context import Act
from iris.actions.guarding import next_task
from iris.actions.observing import contains
from iris.errors import Refusal
from iris.page.workspace import Workspace
from iris.text import quoted


class Dialogs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._answers: list[Act] = []
        self._unexpected: tuple[str, str] | None = None

    def expect(self, answers: list[Act]) -> None:
        """The DIALOG steps that follow the step about to act."""
        self._answers = answers

    def answer(self, kind: str, message: str) -> str | None:
        seen = self._workspace.activity.aftermath.dialogs
        answer = next((each for each in self._answers if not each.acted), None)
        if answer is None or not contains(message, answer.step.element_name or ""):
            seen.append((kind, message, False))
            # An alert offers no choice, so dismissing one decides nothing.
            if kind != "alert" or answer:
                self._unexpected = self._unexpected or (kind, message)
            return None
        word, _, text = answer.value.partition(":")
        answer.output, answer.acted = message, True
        seen.append((kind, message, word == "accept"))
        return text if word == "accept" else None

    def check(self) -> None:
        if self._unexpected:
            (kind, message), self._unexpected = self._unexpected, None
            raise Refusal("dialog", f"a dialog ({kind}) opened, saying {quoted(message, 200)}, and was dismissed")

    async def confirm(self, act: Act) -> None:
        """Run a DIALOG step, which is to see that its dialog came."""
        answer = next((each for each in self._answers if each.number == act.number), None)
        if answer is None:
            raise Refusal("no_dialog", "a dialog step must directly follow the step that opens the dialog")
        late = not answer.acted
        await self._workspace.wait_until(lambda: answer.acted or self._unexpected, act.timeout_ms)
        self.check()
        if not answer.acted:
            raise Refusal("no_dialog", "no dialog opened")
        act.output, act.acted, act.verdict = answer.output, True, answer.verdict
        if late:
            await next_task(await self._workspace.tab())
            await self._workspace.arrive()
