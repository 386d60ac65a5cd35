"""The one authorisation: the gate, then the operator's policy. It needs no browser, so `--no-browser` shares it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from iris.batch.results import GateVerdict
from iris.errors import GateDenied, Refusal
from iris.lessons.steps import ActionSpec, Command, Key, Navigate, Save, Upload
from iris.mapper.elements import MappedElement
from iris.policy.rules import Approval, Rules, denied
from iris.sentinel.gate import Sentinel
from iris.traces.store import TraceStore


class Authorizer:
    def __init__(
        self, sentinel: Sentinel, traces: TraceStore, rules: Rules, ask: Callable[[Approval], Awaitable[bool]]
    ) -> None:
        self.sentinel, self.traces, self.rules, self._ask = sentinel, traces, rules, ask

    def gate(self, call: str, *, trace_id: str | None = None, keep: bool = True) -> GateVerdict:
        """Raise GateDenied unless the call may go ahead. A denial is always kept in the store."""
        verdict = self.sentinel.verdict(call)
        if verdict.praxic and (keep or not verdict.allowed):
            self.traces.save_verdict(
                call, verdict.allowed, verdict.rule, verdict.reason, trace_id, verdict.transaction_id
            )
        if not verdict.allowed:
            reason = "gate_denied" if verdict.rule else verdict.reason
            raise GateDenied(verdict.message, reason=reason, rule=verdict.rule)
        return GateVerdict(allowed=True, rule=verdict.rule, reason=verdict.reason)

    def resolve(self, command: Command) -> Command:
        """Check a command's whole URL or its files, and give it with the paths that it may use."""
        if isinstance(command, Navigate) and command.url:
            self.rules.check_url(command.url)
        elif isinstance(command, Upload):
            return Upload(tuple(str(self.rules.upload_path(path)) for path in command.paths))
        elif isinstance(command, Save) and command.path:
            return replace(command, path=str(self.rules.output_path(command.path, download=command.download)))
        return command

    def check_place(self, spec: ActionSpec, page_url: str, element: MappedElement | None) -> None:
        """Leaving a page is allowed wherever it is. Anything else needs an allowed page, and an allowed frame."""
        for url in () if spec.leaves_page else filter(None, (page_url, element.frame if element else None)):
            if not self.rules.allows_origin(url):
                self.rules.check_url(url)

    def watches_elements(self, spec: ActionSpec) -> bool:
        return spec.operates and bool(self.rules.policy.deny_elements or self.rules.policy.confirm_elements)

    async def check_elements(self, touched: Iterable[MappedElement], page_url: str, approved: set[str]) -> None:
        """`approved` remembers a step's approvals, so that nobody is asked again when it looks a second time."""
        for element in touched:
            rule, described = self.rules.element_rule(element), element.describe()
            if rule == "deny":
                raise denied(f"the policy's `deny_elements` forbids {described}", self.rules.without_denying(element))
            if rule == "confirm" and described not in approved:
                if not await self._ask(Approval(element=described, page_url=page_url)):
                    raise Refusal(
                        "not_approved", "it needs a person's approval (`confirm_elements`), and did not get it"
                    )
                approved.add(described)


def touched_by(element: MappedElement, elements: Sequence[MappedElement]) -> list[MappedElement]:
    """The element, and the controls around it, which input on it reaches too."""
    others = (other for other in elements if other.interactive and other.frame == element.frame and other.path)
    return [element, *(other for other in others if element.path.startswith(f"{other.path}/"))]


def presses_default_button(command: Command | None, element: MappedElement) -> bool:
    """Enter in a field presses its form's first submit button, which the rules must then judge too."""
    return isinstance(command, Key) and "Enter" in command.chord and element.tag in ("input", "select")


def default_button(field: MappedElement, name: str, text: str = "") -> MappedElement:
    return field.model_copy(update={"role": "button", "name": name, "text": text, "context": ""})
