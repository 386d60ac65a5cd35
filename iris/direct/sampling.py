"""Take a sample of a row as it runs in the browser."""

from __future__ import annotations

import base64
import contextlib
from typing import Any

from iris.actions.context import StepContext
from iris.actions.waiting import COURTESY_MS
from iris.direct.samples import Exchange, Sample
from iris.direct.values import FieldCheck
from iris.equivalence import dates, numbers
from iris.errors import IrisError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson
from iris.outcomes.carried import Evidence, attempts
from iris.outcomes.wording import Data
from iris.page.tab import Tab
from iris.page.traffic import BODY_LIMIT, SOCKET, Aftermath, Request
from iris.page.workspace import Workspace
from iris.port import Channel, Json
from iris.wire.classifier import Occasion, carries, writes_among

_PATTERNS = [
    {"resourceType": kind, "requestStage": stage}
    for kind in ("Document", "XHR", "Fetch")
    for stage in ("Request", "Response")
]
_OPTION_ROLES = ("option", "radio", "menuitem", "menuitemradio", "menuitemcheckbox", "tab", "switch")
_TIMEOUT_MS = 5_000


class Sampler:
    """An observer of one run."""

    def __init__(self, workspace: Workspace, lesson: BrowserLesson, sample: Sample) -> None:
        self._workspace, self._lesson, self._sample = workspace, lesson, sample
        self._hops: dict[str, tuple[Exchange, Request]] = {}
        self._done: list[StepContext] = []
        self._channels: list[Channel] = []
        self._bodies: dict[Exchange, bytes] = {}
        self._position = 0
        self._acted: dict[str, int] = {}
        """By a step's path, the position of the last step that had acted when it ended."""
        self.usual = True
        """False if a handler had to step in."""

    async def start(self) -> None:
        await self._tap(await self._workspace.tab())
        self._workspace.on_tab.append(self._tap)

    async def _tap(self, tab: Tab) -> None:
        """An answer is read before the page gets it, since its body goes with its document."""
        self._channels.append(channel := await tab.page.channel())
        channel.serve("Fetch.requestPaused", lambda event: self._on_paused(channel, event))
        await channel.send("Fetch.enable", {"patterns": _PATTERNS}, timeout_ms=_TIMEOUT_MS)

    async def _on_paused(self, channel: Channel, event: Json) -> None:
        key = {"requestId": event["requestId"]}
        try:
            if event["requestId"] not in self._hops:
                self._on_request(event)
            else:
                await self._on_answer(channel, event)
        finally:
            with contextlib.suppress(IrisError):  # The page gave the request up.
                await channel.send("Fetch.continueRequest", key, timeout_ms=_TIMEOUT_MS)

    def _on_request(self, event: Json) -> None:
        activity, sent = self._workspace.activity, event["request"]
        hop = activity.request_of(sent, event["resourceType"], event.get("frameId", ""))
        if earlier := self._hops.get(event.get("redirectedRequestId", "")):
            exchange, earlier[1].next_hop, hop.redirected = earlier[0], hop, True
        else:
            hop.on_load = bool(activity.aftermath.documents) and hop.type != "Document"
            hop.polling = not hop.writes and activity.is_long_poll(hop)
            headers = {name.lower(): value for name, value in sent["headers"].items()}
            cookies = dict(pair.strip().partition("=")[::2] for pair in headers.get("cookie", "").split(";") if pair)
            exchange = Exchange(hop, self._sample.values, headers, cookies, step=self._position)
            self._sample.exchanges += [exchange] * (not hop.polling and hop.method != "OPTIONS")
        self._hops[event["requestId"]] = exchange, hop

    async def _on_answer(self, channel: Channel, event: Json) -> None:
        (exchange, hop), status = self._hops[event["requestId"]], event.get("responseStatusCode")
        if status:
            exchange.take_answer(hop, status, event.get("responseHeaders", []))
            ends = hop.length is not None or hop.mime.partition(";")[0].endswith(("/html", "/json", "+json", "script"))
            if not (300 <= status < 400 or hop.polling) and (ends or hop.writes) and (hop.length or 0) <= BODY_LIMIT:
                with contextlib.suppress(IrisError):
                    timeout_ms = self._workspace.settings.load_timeout_ms
                    read = await channel.send(
                        "Fetch.getResponseBody", {"requestId": event["requestId"]}, timeout_ms=timeout_ms
                    )
                    self._bodies[exchange] = (
                        base64.b64decode(read["body"]) if read["base64Encoded"] else read["body"].encode()
                    )
        hop.finished, hop.answered_ms = True, self._workspace.clock.now_ms()

    async def before_step(self, step: StepContext) -> None:
        self.usual &= step.path.isdecimal()
        self._position = int(step.path) if step.path.isdecimal() else self._position

    async def after_step(self, step: StepContext, output: Any) -> None:
        sample, template, element = self._sample, step.template, step.bound and step.bound.element
        if not step.path.isdecimal():
            return
        self._done.append(step)
        self._acted[step.path] = self._position
        sample.steps[int(step.path)] = template
        if not (step.bound and element and step.spec.praxic):
            return
        aimed = (template.element_name, template.element_context, *(key.value for key in template.follows))
        named = {name for text in aimed for name in parameters.names_in(text) if name in sample.values}
        is_option = element.role in _OPTION_ROLES or (element.role == "checkbox" and "|" not in element.context)
        (sample.options if is_option else sample.keys).update(named)
        if step.spec.enters_data and (name := parameters.whole_name(template.action_value) or "") in sample.values:
            value, listed = sample.values[name], element.tag == "select" or element.role in ("radio", "listbox")
            if template.action_type is BrowserActionType.FORM_INPUT and name not in sample.keys:
                sample.options.update([name] * (listed or not (dates(value) or numbers(value))))
            with contextlib.suppress(IrisError):
                found = await step.bound.tab.call(step.bound.frame.document, "fieldChecks", element.ref_id)
                sample.checks[name] = FieldCheck(**found)

    async def stop(self) -> None:
        for channel in self._channels:
            await channel.detach()

    async def finish(self, outputs: dict[str, Any]) -> Sample:
        """Before the page is left."""
        sample = self._sample
        with contextlib.suppress(IrisError):
            await self._workspace.wait_until(
                lambda: all(e.request.last_hop.finished for e in sample.exchanges), COURTESY_MS
            )
        await self.stop()
        sample.outputs, sample.charset = outputs, self._workspace.activity.charset
        for exchange, body in self._bodies.items():
            exchange.take_body(body, sample.charset)
        writes = {request for step in self._done for request in self._writes_of(step)}
        sample.writes = [exchange for exchange in sample.exchanges if exchange.request in writes]
        others = (r for step in self._done for r in step.aftermath.messages if r.method == SOCKET or r.type == "Ping")
        if any(carries(request, sample.values.values()) for request in others):
            sample.flaw = "the page sends a row's data through a socket or a beacon"
        elif not sample.writes:
            sample.flaw = sample.flaw or "no request of the page is known to be the job's write"
        return sample

    def _writes_of(self, step: StepContext) -> list[Request]:
        position, sample, expect = self._acted[step.path], self._sample, step.template.expect
        sent = [exchange.request for exchange in sample.exchanges if exchange.step == position]
        if self._lesson.lacks_contracts or not (expect or step.template.evidence):
            occasion = Occasion(step.url, step.spec.presses, sample.values.values())
            return writes_among(sent, occasion) if step.began else []
        found: list[Request] = []
        for write in (write for write in (expect.writes if expect else ()) if not write.optional):
            later = [exchange.request for exchange in sample.exchanges if exchange.step > position and write.late]
            seen = Evidence([Aftermath(requests=[*sent, *later])], Data(sample.values), step.url, step.url, {}, ())
            if not (tries := attempts(write, seen, found)):
                sample.flaw = f"the write of step {position} is not a request of the page's own"
            found += tries[-1:] if write.shared else tries
        return found
