"""One tool call from request to reply: its turn at the page, its progress, its cancellation and its questions.

The work is a task of its own, so that it can outlast a request. On protocol 2026-07-28 a question ends the request,
and the client calls again with the answer, while the run stands still in mid-step.
"""

from __future__ import annotations

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from iris.errors import IrisError
from iris.mcp.approvals import Approvals, Question
from iris.mcp.arguments import Arguments
from iris.mcp.catalog import Tool
from iris.mcp.replies import Reply, failure

_TURN_TIMEOUT_S = 30
# A cancelled run stops by itself between inputs. One that is stuck on a slow page is interrupted after this.
_CANCEL_GRACE_S = 3
_KEPT_FOR_ANSWER = 8
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Go ahead", "default": False}},
    "required": ["approve"],
}


class Job:
    def __init__(self, tool: Tool, arguments: Arguments, work: Callable[[Job], Awaitable[Reply]]) -> None:
        self.tool, self.arguments = tool, arguments
        self.context: Context[Any, Any] | None = None
        """The request that waits for it; None while its question is with the client."""
        self.token = secrets.token_hex(8)
        self.cancelled = False
        self.task = asyncio.ensure_future(work(self))

    async def progress(self, done: float, total: int | None, message: str) -> None:
        if self.context and not self.cancelled:
            with contextlib.suppress(Exception):  # A client that has gone must not fail a step.
                await self.context.report_progress(done, total, message)


class Calls:
    """One client's calls that need the page. `has_page` says whether one can be stuck on it."""

    def __init__(self, approvals: Approvals, has_page: Callable[[], bool]) -> None:
        self._approvals, self._has_page = approvals, has_page
        self.turn = asyncio.Lock()
        self.jobs: list[Job] = []
        self._unclaimed: list[Job] = []
        """Jobs that ended while their question was with the client."""

    async def call(
        self, tool: Tool, arguments: Arguments, work: Callable[[Job], Awaitable[Reply]], context: Context[Any, Any]
    ) -> Reply | InputRequiredResult:
        asks = context.client_capabilities.elicitation if context.client_capabilities else None
        self._approvals.can_ask = asks is not None and (asks.form is not None or asks.url is None)
        job = self._answered(context) if context.request_state else self._begun(tool, arguments, work)
        job.context = context
        try:
            return await self._follow(job, context)
        except asyncio.CancelledError:
            job.cancelled, job.context = True, None
            self._approvals.refuse_all()
            if job.tool.praxic and self._has_page():
                asyncio.get_running_loop().call_later(_CANCEL_GRACE_S, job.task.cancel)
            raise

    def _begun(self, tool: Tool, arguments: Arguments, work: Callable[[Job], Awaitable[Reply]]) -> Job:
        for other in (job for job in self.jobs if not job.cancelled):
            if other.context is None and (other.tool, other.arguments) == (tool, arguments):
                return other  # The client lost the question. It is put again, and no step is repeated.
            # An action was chosen for a page that the running one is changing. Looking can wait its turn.
            if (tool.praxic and other.tool.praxic) or self._approvals.open:
                raise self._busy(other)
        self.jobs.append(job := Job(tool, arguments, lambda job: self._in_turn(job, work)))
        job.task.add_done_callback(lambda _: self._ended(job))
        return job

    async def _in_turn(self, job: Job, work: Callable[[Job], Awaitable[Reply]]) -> Reply:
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
        if job.context is None and not job.cancelled:
            self._unclaimed = [*self._unclaimed[1 - _KEPT_FOR_ANSWER :], job]

    def _busy(self, other: Job) -> IrisError:
        doing = "waits for a person's approval" if self._approvals.open else "is still running"
        return IrisError(
            f"An earlier {other.tool.name} call {doing}, so this one did nothing. Wait for its reply or cancel it, "
            "then call again. Steps that belong together go in one iris_act.",
            reason="busy",
        )

    def _answered(self, context: Context[Any, Any]) -> Job:
        job_token, _, question_token = str(context.request_state).partition(" ")
        job = next((job for job in (*self.jobs, *self._unclaimed) if job.token == job_token and not job.context), None)
        if job is None:
            message = "That question is no longer open. Look at the page to see where it stands."
            raise IrisError(message, reason="expired")
        for question in self._approvals.open:
            if question.token == question_token:
                question.settle(_is_yes((context.input_responses or {}).get("approval")))
        return job

    async def _follow(self, job: Job, context: Context[Any, Any]) -> Reply | InputRequiredResult:
        approvals = self._approvals
        while True:
            approvals.arrived.clear()
            question = next((question for question in approvals.open if not question.taken), None)
            if question and not approvals.can_ask:
                question.settle(False)
            elif question and context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                job.context = None
                if job.task.done():
                    self._unclaimed.append(job)
                request = ElicitRequest(params=ElicitRequestFormParams(message=question.text, requested_schema=_FORM))
                state = f"{job.token} {question.token}"
                return InputRequiredResult(input_requests={"approval": request}, request_state=state)
            elif question:
                await _elicit(question, context)
            elif job.task.cancelled():
                return failure(IrisError("The server is closing this browser.", reason="cancelled"))
            elif job.task.done():
                return job.task.result()
            else:
                await _either(job.task, asyncio.ensure_future(approvals.arrived.wait()))


def _is_yes(answer: object) -> bool:
    accepted = isinstance(answer, ElicitResult) and answer.action == "accept" and answer.content
    return isinstance(accepted, dict) and accepted.get("approve") is True


async def _either(kept: asyncio.Future[Any], spent: asyncio.Future[Any]) -> None:
    """Wait for the first of the two. The second is then given up."""
    try:
        await asyncio.wait([kept, spent], return_when=asyncio.FIRST_COMPLETED)
    finally:
        spent.cancel()


async def _elicit(question: Question, context: Context[Any, Any]) -> None:
    async def ask() -> None:
        with contextlib.suppress(MCPError):
            request_id = context.request_context.request_id
            question.settle(_is_yes(await context.session.elicit_form(question.text, _FORM, request_id)))

    question.taken = True
    try:
        await _either(question.answer, asyncio.ensure_future(ask()))
    finally:
        question.settle(False)
