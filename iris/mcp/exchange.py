"""One tool call from request to reply: its turn at the page, its progress, its cancellation and its questions.

The work is a task of its own, so that it can outlast a request.
"""

from __future__ import annotations

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from iris.errors import IrisError
from iris.mcp.approvals import Approvals, Question
from iris.mcp.arguments import Arguments
from iris.mcp.catalog import Tool
from iris.mcp.hints import hint
from iris.mcp.replies import Reply, failure

Work = Callable[["Job"], Awaitable[Reply]]
Progress = Callable[[float, int | None, str], Awaitable[None]]
Ask = Callable[[Question], Awaitable[bool]]

_TURN_TIMEOUT_S = 30
# A cancelled run stops by itself between inputs. One that is stuck on a slow page is interrupted after this.
_CANCEL_GRACE_S = 3
_KEPT_FOR_ANSWER = 8


class Job:
    def __init__(self, tool: Tool, arguments: Arguments, work: Work) -> None:
        self.tool, self.arguments = tool, arguments
        self.listener: Progress | None = None
        """Of the request that waits for it; None while its question is with the client."""
        self.token = secrets.token_hex(8)
        self.cancelled = False
        self.task = asyncio.ensure_future(work(self))

    async def progress(self, done: float, total: int | None, message: str) -> None:
        if self.listener and not self.cancelled:
            with contextlib.suppress(Exception):  # A client that has gone must not fail a step.
                await self.listener(done, total, message)


class Calls:
    """One client's calls that need the page. `has_page` says whether one can be stuck on it."""

    def __init__(self, approvals: Approvals, has_page: Callable[[], bool]) -> None:
        self._approvals, self._has_page = approvals, has_page
        self.turn = asyncio.Lock()
        self.jobs: list[Job] = []
        self._unclaimed: list[Job] = []
        """Jobs that ended while their question was with the client."""

    def begin(self, tool: Tool, arguments: Arguments, work: Work) -> Job:
        for other in (job for job in self.jobs if not job.cancelled):
            if other.listener is None and (other.tool, other.arguments) == (tool, arguments):
                return other  # The client lost the question. It is put again, and no step is repeated.
            # An action was chosen for a page that the running one is changing. Looking can wait its turn.
            if (tool.praxic and other.tool.praxic) or self._approvals.open:
                raise self._busy(other)
        self.jobs.append(job := Job(tool, arguments, lambda job: self._in_turn(job, work)))
        job.task.add_done_callback(lambda _: self._ended(job))
        return job

    async def _in_turn(self, job: Job, work: Work) -> Reply:
        try:
            await asyncio.wait_for(self.turn.acquire(), _TURN_TIMEOUT_S)
        except asyncio.TimeoutError:
            return failure(self._busy(self.jobs[0]))
        try:
            if job.cancelled:
                raise IrisError("The call was cancelled before it began.", reason="cancelled")
            return await work(job)
        except IrisError as error:
            return failure(error)
        finally:
            self.turn.release()

    def _ended(self, job: Job) -> None:
        self.jobs.remove(job)
        if job.listener is None and not job.cancelled:
            self._unclaimed = [*self._unclaimed[1 - _KEPT_FOR_ANSWER :], job]

    def _busy(self, other: Job) -> IrisError:
        doing = "waits for a person's approval" if self._approvals.open else "is still running"
        return IrisError(
            f"An earlier {other.tool.name} call {doing}, so this one did nothing. Wait for its reply or cancel it, "
            f"then call again.{hint('one_call')}",
            reason="busy",
        )

    def waiting(self, token: str) -> Job:
        """The job whose question went back to the client."""
        job = next((job for job in (*self.jobs, *self._unclaimed) if job.token == token and not job.listener), None)
        if job is None:
            message = "That question is no longer open. Look at the page to see where it stands."
            raise IrisError(message, reason="expired")
        return job

    async def follow(self, job: Job, listener: Progress, ask: Ask | None) -> Reply | Question:
        """Wait for the reply. Without `ask`, a question is handed back, and the job waits to be followed again."""
        job.listener = listener
        try:
            return await self._follow(job, ask)
        except asyncio.CancelledError:
            job.cancelled, job.listener = True, None
            self._approvals.refuse_all()
            if job.tool.praxic and self._has_page():
                asyncio.get_running_loop().call_later(_CANCEL_GRACE_S, job.task.cancel)
            raise

    async def _follow(self, job: Job, ask: Ask | None) -> Reply | Question:
        approvals = self._approvals
        while True:
            approvals.arrived.clear()
            question = next((question for question in approvals.open if not question.taken), None)
            if question and not approvals.can_ask:
                question.settle(False)
            elif question and ask is None:
                job.listener = None
                if job.task.done():
                    self._unclaimed.append(job)
                return question
            elif question and ask:
                await _put(question, ask)
            elif job.task.cancelled():
                return failure(IrisError("The server is closing this browser.", reason="cancelled"))
            elif job.task.done():
                return job.task.result()
            else:
                await _either(job.task, asyncio.ensure_future(approvals.arrived.wait()))


async def _either(kept: asyncio.Future[Any], spent: asyncio.Future[Any]) -> None:
    """Wait for the first of the two. The second is then given up."""
    try:
        await asyncio.wait([kept, spent], return_when=asyncio.FIRST_COMPLETED)
    finally:
        spent.cancel()


async def _put(question: Question, ask: Ask) -> None:
    async def answer() -> None:
        question.settle(await ask(question))

    question.taken = True
    try:
        await _either(question.answer, asyncio.ensure_future(answer()))
    finally:
        question.settle(False)
