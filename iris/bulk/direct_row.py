"""Send one row's requests with no page. Each passes the gate and the policy, and each write the row's intent."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from iris.batch.results import Effects, GateVerdict, StepResult, Write
from iris.browser.http_client import HttpClient
from iris.direct.confirming import says
from iris.direct.samples import Exchange, Outside, Sample
from iris.direct.sources import Row
from iris.direct.templates import Template, Templates
from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserActionType
from iris.masking import Masker
from iris.outcomes.answers import asks_for_password
from iris.outcomes.faults import refusal_of, seconds_asked
from iris.outcomes.judging import Verdict
from iris.outcomes.verdict import Outcome
from iris.page.redaction import masked_url
from iris.page.traffic import Aftermath, Request
from iris.policy.authorization import Authorizer
from iris.policy.interception import policy_objection
from iris.runtime.journal import Journal
from iris.urls import origin_of

_MOST_HOPS = 20


class Stopped(Exception):
    def __init__(self, verdict: Verdict, retry_after: str = "", *, waits: bool = False) -> None:
        self.verdict, self.retry_after_s = verdict, seconds_asked(retry_after)
        asked = verdict.reason == "rate_limited" or (verdict.reason == "unavailable" and self.retry_after_s is not None)
        self.turned_away = verdict.turned_away or (waits and asked)


@dataclass
class DirectRow:
    templates: Templates
    like: Sample
    row: Row
    client: HttpClient
    authorizer: Authorizer
    journal: Journal
    masker: Masker
    timeout_ms: float
    before_request: Callable[[Request, bool], Awaitable[None]]
    """Told whether the request commits the row. It may raise an IrisError, which keeps the request back."""

    def __post_init__(self) -> None:
        self.receipts: list[StepResult] = []
        self.committed: list[Exchange] = []
        self.doubts: dict[str, str] = {}

    @property
    def took_nothing(self) -> bool:
        """Of a row that the site turned away: whether that was at its first write, or before."""
        latest = list(self.row.answers.values())[-1:]
        return all(each in latest and (each.request.status or 0) >= 300 for each in self.committed)

    async def send(self) -> dict[str, str]:
        """Gives the outputs. Raises Outside for a row that is unlike the samples, and Stopped for one that fails."""
        for template in self.templates.requests:
            if template.reads_cookies:
                self.row.cookies = await self.client.cookies(template.like.request.url)
            exchange = template.exchange(self.row)
            await self._exchange(template, exchange)
            self.row.answers[template.number] = exchange
            self._check_delivery(template, exchange)
            for write, verdict in self.templates.verdicts(self.row, template):
                if verdict.outcome is Outcome.FAILED:
                    raise Stopped(replace(verdict, detail=f"{write.name} failed: {verdict.detail}"))
                if verdict.outcome is Outcome.UNCONFIRMED:
                    self.doubts[str(write.like.step)] = verdict.detail
            template.check(exchange)
        return {name: source.value(self.row) for name, source in self.templates.outputs.items()}

    async def _exchange(self, template: Template, exchange: Exchange) -> None:
        hop, headers = exchange.request, dict(exchange.headers)
        for _ in range(_MOST_HOPS):
            commits = template.commits and not hop.redirected
            verdict = self._authorize(hop, kept=commits)
            await self.before_request(hop, commits)
            if commits:
                self.committed.append(exchange)
                self.receipts.append(self._receipt(exchange, verdict))
                self.journal.step(self.receipts[-1])
            try:
                sent = hop.method, hop.url, headers, hop.payload.encode(hop.charset, "xmlcharrefreplace")
                status, answer_headers, body = await self.client.send(*sent, self.timeout_ms)
            except IrisError as error:
                detail = f"{template.name} was sent, and has no answer ({error})"
                raise Stopped(Verdict(Outcome.FAILED, detail, reason=error.reason, unknown=True)) from None
            exchange.take_answer(hop, status, answer_headers)
            hop.finished = True
            if commits:
                self.receipts[-1] = self._receipt(exchange, verdict)
            to = urljoin(hop.url, exchange.answer_headers.get("location", "")).partition("#")[0]
            # The request's headers may hold a token, which is for its own site.
            if status not in (301, 302, 303, 307, 308) or origin_of(to) != origin_of(hop.url):
                return exchange.take_body(body, self.like.charset)
            again = status > 303 or (status < 303 and hop.method != "POST")
            hop.next_hop = (
                replace(hop, url=to, redirected=True) if again else Request("GET", to, hop.type, redirected=True)
            )
            hop = hop.next_hop
            headers = headers if again else {k: v for k, v in headers.items() if k not in ("content-type", "origin")}
        raise Outside(f"{template.name} is redirected without end")

    def _authorize(self, request: Request, *, kept: bool) -> GateVerdict:
        if objection := policy_objection(self.authorizer.rules, request):
            raise Outside(objection)
        return self.authorizer.gate("request", trace_id=self.journal.trace_id, keep=kept)

    def _check_delivery(self, template: Template, exchange: Exchange) -> None:
        """A check may be answered with an error as a rule, as one for a name that is still free is."""
        request, last, usual = exchange.request, exchange.request.last_hop, template.like.request.last_hop
        if last.status == usual.status and bool(request.next_hop) == bool(template.like.request.next_hop):
            return
        if (last.status or 0) < 400 and template.contract and not template.witnesses:
            return  # The verdict says it better.
        fault = refusal_of(request, Aftermath(login=asks_for_password(last)), "", login=False)
        if fault and (template.commits or fault.reason != "verification_failed"):
            detail = f"{template.name} {fault.detail}{says(exchange)}"
            verdict = Verdict(Outcome.FAILED, detail, reason=fault.reason, turned_away=fault.turned_away)
            # After a redirect the write was taken, and it is the next page that must wait.
            raise Stopped(verdict, last.retry_after, waits=last is request or not template.commits)

    def _receipt(self, exchange: Exchange, verdict: GateVerdict) -> StepResult:
        request, step = exchange.request, self.like.steps.get(exchange.step)
        url, taken = masked_url(request.url, self.masker), sum(each.step == exchange.step for each in self.committed)
        return StepResult(
            step=exchange.step,
            path=str(exchange.step) + f"[{taken}]" * (taken > 1),
            action_type=step.action_type if step else BrowserActionType.NAVIGATE,
            status="done" if request.status else "unknown",
            wanted="its request, with no page",
            verdict=verdict,
            acted=True,
            started_at=time.time(),
            url=url,
            effects=Effects(writes=(Write(method=request.method, url=url, status=request.status),)),
        )
