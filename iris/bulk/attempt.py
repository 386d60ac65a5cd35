"""One attempt at one claimed row: what the runtime calls back while the lesson plays."""

from __future__ import annotations

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from iris.batch.results import StepResult
from iris.bulk.intent import IntentWatch
from iris.bulk.records import Claimed, Exposure, Instructions, Job, Question
from iris.bulk.store import JobStore
from iris.bulk.throttling import hold_on_sight, wait_for_site
from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.parameters import whole_name
from iris.lessons.steps import opened_by
from iris.page.clock import Clock
from iris.page.traffic import Request
from iris.policy.rules import Approval
from iris.runtime.session import Session
from iris.urls import origin_in, origin_of

Ask = Callable[[Approval], Awaitable[bool | None]]
_POLL_S = 0.25


@dataclass(frozen=True)
class Ticket:
    """Names a row, and this attempt's claim on it."""

    job: Job
    key: str
    claim: str


class Attempt:
    def __init__(
        self,
        store: JobStore,
        ticket: Ticket,
        instructions: Instructions,
        claimed: Claimed,
        ask: Ask | None,
        stopping: Callable[[], bool],
    ) -> None:
        self._store, self._instructions, self._ask, self._stopping = store, instructions, ask, stopping
        self._job, self._row = ticket.job, (ticket.job, ticket.key, ticket.claim)
        self._approved, self._number = list(claimed.approved), claimed.number
        self._paced: set[str] = set()
        self.watch = IntentWatch(instructions, claimed.params, lambda: store.intend(*self._row))
        self.question: Question | None = None
        """Left for a person to answer once the page is closed."""
        self.refused = False
        self.entering: dict[str, str] = {}
        """By a step's path, the parameter that is its whole value."""

    async def start(self, session: Session) -> None:
        await self.watch.start(session)
        await hold_on_sight(session.workspace, self._store, self._job, self._instructions.harmless)

    def cancelled(self) -> bool:
        """A row that may have written is better finished than left in doubt."""
        return self._stopping() and not self.watch.stored

    def _may_give_up(self) -> bool:
        return self.cancelled() or (not self.watch.stored and bool(self._store.stopped(self._job)))

    async def before_step(self, receipt: StepResult, step: BrowserLessonStep, clock: Clock) -> None:
        opened = opened_by(receipt.action_type, receipt.value)
        await self.pace(opened.url if opened else receipt.url, clock.hold)
        with clock.hold():
            await self._wait_for_site()
        if name := whole_name(step.action_value):
            self.entering[receipt.path] = name
        self.watch.before_step(step)

    async def before_request(self, request: Request, *, commits: bool) -> None:
        """For a row with no page."""
        if self.cancelled():
            raise IrisError("the job was stopped", reason="cancelled")
        await self.pace(request.url)
        await self._wait_for_site()
        if commits:
            self.watch.before_write(request)

    async def _wait_for_site(self) -> None:
        """The site may ask for hours, so a stop ends this wait even for a row that has written."""
        await wait_for_site(self._store, self._job, lambda: self._stopping() or bool(self._store.stopped(self._job)))

    def labels(self) -> dict[str, object]:
        """For the row's trace."""
        job = self._job
        about = {"id": job.id, "name": job.name, "out": job.out, "row": self._number, "arguments": job.arguments}
        return {"job": about, "exposure": self.watch.exposure.name.lower()}

    async def pace(self, url: str, waiting: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        origin, rates = origin_of(url), self._instructions.rates
        if not rates or origin in self._paced or not origin.startswith("http"):
            return
        self._paced.add(origin)
        named = [rate for pattern, rate in rates.items() if pattern != "*" and origin_in(url, [pattern])]
        if rate := min(named, default=rates.get("*")):
            until = time.monotonic() + self._store.reserve(f"{origin} at {rate:g}", 60 / rate)
            with waiting():
                while (left := until - time.monotonic()) > 0:
                    if self._may_give_up():
                        raise IrisError("the job was stopped", reason="cancelled")
                    await asyncio.sleep(min(left, _POLL_S))

    async def approve(self, approval: Approval) -> bool:
        """An approval outlives the page that asked, and is good once for the same element and request."""
        if approval.task is not None:  # It is done on this very page, so no answer can be kept for a later try.
            return self._ask is not None and await self._ask(approval) is True
        subject = [approval.element, approval.method, *(_bare(url) for url in (approval.page_url, approval.url))]
        subject += filter(None, [approval.digest])
        question = Question(id=hashlib.sha256(json.dumps(subject).encode()).hexdigest()[:24], approval=approval)
        if question.id in self._approved:
            self._approved.remove(question.id)
            return True
        if self._ask:
            approved = await self._ask(approval)
            if approved is None:  # The job stopped before anyone had answered.
                self.question = self.question or question
            self.refused |= approved is False
            return approved is True
        # A row that has written cannot start over. Nor is there any use in it for one whose question keeps changing.
        if (self.watch.exposure is Exposure.WRITES or self._approved) and self._instructions.approval_wait_s:
            return await self._wait_with_the_page_open(question)
        self.question = self.question or question
        return False

    async def _wait_with_the_page_open(self, question: Question) -> bool:
        self._store.ask(*self._row, question)
        deadline = time.monotonic() + self._instructions.approval_wait_s
        while time.monotonic() < deadline and not self._stopping() and not self._store.stopped(self._job):
            if (reply := self._store.reply(*self._row)) is not None:
                return reply == question.id
            await asyncio.sleep(_POLL_S)
        self._store.ask(*self._row, None)
        return False


def _bare(url: str | None) -> str | None:
    return url and url.partition("#")[0].partition("?")[0]
