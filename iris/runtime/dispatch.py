"""The one dispatch point: every step, from any caller, passes the gate and the policy here before it acts."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from iris.actions import ACTIONS
from iris.actions.context import Act
from iris.actions.settling import is_own_write, settle
from iris.batch.results import GateVerdict
from iris.errors import GateDenied, OutcomeUnknown, Refusal
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.mapper.elements import MappedElement
from iris.masking import Masker
from iris.page.activity import Request
from iris.page.redaction import masked_body, masked_url
from iris.page.workspace import Workspace
from iris.policy.interception import DRY_RUN, NOT_APPROVED, Interceptor
from iris.policy.rules import Approval, Rules, denied
from iris.sentinel.classification import is_praxic
from iris.sentinel.gate import Sentinel
from iris.text import quoted
from iris.traces.store import TraceStore

Approver = Callable[[Approval], bool | Awaitable[bool]]

# Leaving a page is allowed wherever it is.
_LEAVING = (Action.NAVIGATE, Action.BACK, Action.FORWARD, Action.TAB)
_HARMLESS = (Action.HOVER, Action.SCROLL)
_DEFAULT_BUTTON = """((button) => JSON.stringify([
  button?.ariaLabel || button?.innerText || button?.value || "", button?.innerText ?? "",
]))([...irisWorld.node("{ref}")?.form?.elements ?? []].find((control) => control.type === "submit"))"""


class Observer(Protocol):
    """Sees each step that is cleared to act, and each that was done. The recorder is one."""

    async def before_step(self, act: Act) -> None: ...

    async def after_step(self, act: Act) -> None: ...


class Dispatcher:
    def __init__(
        self,
        workspace: Workspace,
        sentinel: Sentinel,
        traces: TraceStore,
        rules: Rules,
        masker: Masker,
        approve: Approver | None,
    ) -> None:
        self.workspace, self.sentinel, self.traces, self.rules, self.masker = workspace, sentinel, traces, rules, masker
        self.approve = approve
        self.interceptor = Interceptor(workspace, rules, self._approve_request)
        self.observers: list[Observer] = []
        self._last: Act | None = None
        self._approved: set[tuple[int, str]] = set()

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

    async def watch_requests(self, dry_run: tuple[str, ...] | None = None) -> None:
        """A dry run goes on blocking until the next real action, as a page may send its write late, or retry it."""
        self.interceptor.dry_run = dry_run
        if dry_run is not None or self.rules.watches_requests:
            await self.interceptor.start()

    async def dispatch(self, act: Act, trace_id: str) -> None:
        """Gate the step, do it, and wait for what it set off."""
        action = act.step.action_type
        act.verdict = self.gate(action.value, trace_id=trace_id)
        self._settle_arguments(act)
        await ACTIONS[action](act)
        if act.acted:
            self.workspace.steps_since_survey += 1
            await settle(act)
            self.check_blocked(act)

    def _settle_arguments(self, act: Act) -> None:
        action, value = act.step.action_type, act.value
        if action is Action.NAVIGATE or (action is Action.TAB and value.startswith("new:")):
            self.rules.check_url(value.removeprefix("new:"))
        elif action is Action.UPLOAD:
            value = "\n".join(str(self.rules.upload_path(line)) for line in value.splitlines() if line.strip())
        elif action in (Action.DOWNLOAD, Action.SCREENSHOT) and value:
            value = str(self.rules.output_path(value, download=action is Action.DOWNLOAD))
        if value != act.value:
            act.step = act.step.model_copy(update={"action_value": value})

    async def clear(self, act: Act, element: MappedElement | None, trace_id: str) -> None:
        """Just before the page is touched, however long the step has waited for its target."""
        action = act.step.action_type
        if not is_praxic(action.value):
            return
        self.gate(action.value, trace_id=trace_id, keep=False)
        if not act.cleared:
            self._approved.clear()
        self._last = act
        if action not in _LEAVING:
            for url in {self.workspace.url, element.frame if element else ""} - {""}:
                if not self.rules.allows_origin(url):
                    self.rules.check_url(url)
        if element is None or action in _HARMLESS:
            return
        for touched in (element, *await self._also_touched(act, element)):
            rule = self.rules.element_rule(touched)
            if rule == "deny":
                raise denied(f"the policy's `deny_elements` forbids {touched.describe()}")
            if rule == "confirm" and (act.number, touched.describe()) not in self._approved:
                if not await self._ask(element=touched.describe(), page_url=self.workspace.url):
                    raise Refusal(
                        "not_approved", "it needs a person's approval (`confirm_elements`), and did not get it"
                    )
                self._approved.add((act.number, touched.describe()))

    async def _also_touched(self, act: Act, element: MappedElement) -> list[MappedElement]:
        """The controls around an element, which a click on it reaches too, and the button that Enter presses."""
        policy = self.rules.policy
        if not act.bound or not (policy.deny_elements or policy.confirm_elements):
            return []
        others = (e for e in act.bound.survey.page_map.elements if e.interactive and e.frame == element.frame)
        touched = [other for other in others if element.path.startswith(f"{other.path}/")]
        if act.step.action_type is Action.KEY and "Enter" in act.value and element.tag in ("input", "select"):
            script = _DEFAULT_BUTTON.format(ref=element.ref_id)
            name, text = json.loads((await act.bound.tab.evaluate(act.bound.frame.document, script))["value"])
            touched.append(element.model_copy(update={"role": "button", "name": name, "text": text, "context": ""}))
        return touched

    async def _ask(self, **question: Any) -> bool:
        if self.approve is None:
            return False
        with self.workspace.clock.hold():
            return await self.workspace.port.ask(self.approve, Approval(**self.masker.data(question))) is True

    async def _approve_request(self, request: Request) -> bool:
        act = self._last
        ours = act is not None and act.aftermath is self.workspace.activity.aftermath
        element = act.bound.element.describe() if act and act.bound and ours else ""
        try:
            return await self._ask(
                element=element,
                page_url=masked_url(self.workspace.url, self.masker),
                method=request.method,
                url=masked_url(request.url, self.masker),
                body=masked_body(request.body, self.masker),
            )
        except Exception:  # A callback that breaks has not said yes, and there is no caller here to tell.
            return False

    def check_blocked(self, act: Act) -> None:
        """Fail a step whose own navigation or write the policy stopped. A blocked frame or beacon is only noted."""
        frames = {frame_id for tab in self.workspace.tabs for frame_id in tab.frame_ids - {tab.frame_id}}
        pressed = act.step.action_type not in (*_LEAVING, *_HARMLESS, Action.RELOAD, Action.TYPE)
        for request in act.aftermath.blocked:
            document = request.type == "Document" and request.frame_id not in frames
            write = request.writes and (pressed or request.type == "Document") and request.type != "Ping"
            if request.blocked == DRY_RUN or not (document or write or (request.blocked == NOT_APPROVED and pressed)):
                continue
            detail = (
                f"{request.method} {quoted(masked_url(request.url, self.masker), 200)} was not sent: {request.blocked}"
            )
            if any(is_own_write(w, act.url) and not w.blocked and w.status for w in act.aftermath.writes):
                raise OutcomeUnknown("policy_denied", f"an earlier write went out, but {detail}")
            raise Refusal("not_approved", detail) if request.blocked == NOT_APPROVED else denied(detail)
