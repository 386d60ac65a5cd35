"""Authorisation on a live page: what a step would touch there, who is asked, and which requests were kept back."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable

from iris.actions.context import Bound, StepContext
from iris.actions.waiting import own_writes
from iris.errors import OutcomeUnknown, Refusal
from iris.masking import Masker
from iris.page.redaction import masked, masked_body, masked_url
from iris.page.tab import Tab
from iris.page.traffic import WRONG_DATA, Request
from iris.page.workspace import Workspace
from iris.policy.approved_content import content_digest
from iris.policy.authorization import Authorizer, default_button, presses_default_button, touched_by
from iris.policy.interception import DRY_RUN, NOT_APPROVED, READ_ONLY, Interceptor
from iris.policy.rules import Approval, Rules, allow_origin, allow_write, denied
from iris.sentinel.gate import Sentinel
from iris.text import quoted
from iris.traces.store import TraceStore

Approver = Callable[[Approval], bool | Awaitable[bool]]

_DEFAULT_BUTTON = """((button) => JSON.stringify([
  button?.ariaLabel || button?.innerText || button?.value || "", button?.innerText ?? "",
]))([...irisWorld.node("{ref}")?.form?.elements ?? []].find((control) => control.type === "submit"))"""


class Enforcer(Authorizer):
    def __init__(
        self,
        workspace: Workspace,
        sentinel: Sentinel,
        traces: TraceStore,
        rules: Rules,
        masker: Masker,
        approve: Approver | None,
    ) -> None:
        super().__init__(sentinel, traces, rules, self._ask_person)
        self.workspace, self.masker, self.approve = workspace, masker, approve
        self.interceptor = Interceptor(workspace, rules, self._approve_request)
        self._last: StepContext | None = None
        self._approved: set[str] = set()

    async def watch_requests(self, dry_run: tuple[str, ...] | None = None) -> None:
        """A dry run goes on blocking until the next real action, as a page may send its write late, or retry it."""
        self.interceptor.dry_run = dry_run
        if dry_run is not None or self.rules.watches_requests:
            await self.interceptor.start()
        if self.interceptor.judges_messages:
            await self.interceptor.sockets.start()

    async def authorize(self, step: StepContext, bound: Bound | None, trace_id: str) -> None:
        """Just before the page is touched, however long the step has waited for its target."""
        self.gate(step.filled.action_type.value, trace_id=trace_id, keep=False)
        if step is not self._last:
            self._last, self._approved = step, set()
        self.check_place(step.spec, self.workspace.url, bound.element if bound else None)
        if step.spec.operates:
            writes = step.filled.expect.writes if step.filled.expect else ()
            self.interceptor.writing_reads = tuple(write.url for write in writes if write.method == "GET")
            await self.note_input(
                bound.tab if bound else await self.workspace.tab(), (step.value or "") * step.spec.fills
            )
        if bound is None or not self.watches_elements(step.spec):
            return
        touched = touched_by(bound.element, bound.survey.page_map.elements)
        if presses_default_button(step.command, bound.element):
            reply = await bound.tab.evaluate(bound.frame.document, _DEFAULT_BUTTON.format(ref=bound.element.ref_id))
            touched.append(default_button(bound.element, *json.loads(reply["value"])))
        await self.check_elements(touched, self.workspace.url, self._approved)

    async def note_input(self, tab: Tab, entered: str = "") -> None:
        """What the page sends from now on may be a write. Where that could not be held, no input is sent."""
        interceptor = self.interceptor
        await interceptor.sockets.note_input(tab, entered)
        for url in interceptor.sockets.out_of_reach(tab) if interceptor.judges_messages else ():
            if objection := interceptor.objection_to_socket(url):
                where = quoted(masked_url(url, self.masker), 200)
                detail = f"it could send a message to {where} from a worker, which Iris cannot hold, and {objection}"
                raise Refusal("policy_denied", detail)

    async def hand_over(self, task: str) -> bool | None:
        question = Approval(element="", page_url=self.workspace.url, task=task)
        return None if self.approve is None else await self._ask_person(question)

    async def _ask_person(self, question: Approval) -> bool:
        if self.approve is None:
            return False
        with self.workspace.clock.hold():
            return await self.workspace.port.ask(self.approve, masked(question, self.masker)) is True

    async def _approve_request(self, request: Request) -> bool:
        step = self._last
        ours = step is not None and step.aftermath is self.workspace.activity.aftermath
        question = Approval(
            element=step.bound.element.describe() if step and step.bound and ours else "",
            page_url=masked_url(self.workspace.url, self.masker),
            method=request.method,
            url=masked_url(request.url, self.masker),
            body=masked_body(request.body, self.masker),
            digest=content_digest(request, self.masker),
        )
        try:
            return await self._ask_person(question)
        except Exception:  # A callback that breaks has not said yes, and there is no caller here to tell.
            return False

    def check_blocked(self, step: StepContext) -> None:
        """Fail a step whose own navigation or write the policy stopped. A blocked frame or beacon is only noted."""
        frames = {frame_id for tab in self.workspace.tabs for frame_id in tab.frame_ids - {tab.frame_id}}
        pressed = step.spec.presses
        for request in step.aftermath.blocked:
            if request.blocked == WRONG_DATA:
                what = f"{request.method} {quoted(request.url.partition('?')[0], 200)}"
                raise Refusal("wrong_data", f"{what} was held back, because {WRONG_DATA}")
            document = request.type == "Document" and request.frame_id not in frames
            write = request.writes and (pressed or request.type == "Document") and request.type != "Ping"
            if request.blocked == DRY_RUN or not (document or write or (request.blocked == NOT_APPROVED and pressed)):
                continue
            detail = (
                f"{request.method} {quoted(masked_url(request.url, self.masker), 200)} was not sent: {request.blocked}"
            )
            if any(not write.blocked and write.status for write in own_writes(step.aftermath.writes, step.url)):
                raise OutcomeUnknown("policy_denied", f"an earlier write went out, but {detail}")
            if request.blocked == NOT_APPROVED:
                raise Refusal("not_approved", detail)
            url = re.sub(r"^ws", "http", masked_url(request.url, self.masker))
            raise denied(
                detail, (allow_write if request.blocked == READ_ONLY else allow_origin)(self.rules.policy, url)
            )
