"""Follow a call for an MCP client, and put the policy's questions to its user.

On protocol 2026-07-28 a question ends the request, and the client calls again with the answer, while the run stands
still in mid-step.
"""

from __future__ import annotations

import contextlib
from typing import Any

from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from iris.mcp.approvals import Question
from iris.mcp.arguments import Arguments
from iris.mcp.catalog import Tool
from iris.mcp.clients import Client
from iris.mcp.exchange import Job, Work
from iris.mcp.replies import Reply

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Go ahead", "default": False}},
    "required": ["approve"],
}


async def call(
    client: Client, tool: Tool, arguments: Arguments, work: Work, context: Context[Any, Any]
) -> Reply | InputRequiredResult:
    asks = context.client_capabilities.elicitation if context.client_capabilities else None
    client.approvals.can_ask = asks is not None and (asks.form is not None or asks.url is None)
    job = _answered(client, context) if context.request_state else client.calls.begin(tool, arguments, work)

    async def ask(question: Question) -> bool:
        with contextlib.suppress(MCPError):
            return _is_yes(await context.session.elicit_form(question.text, _FORM, context.request_context.request_id))
        return False

    modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    outcome = await client.calls.follow(job, context.report_progress, None if modern else ask)
    if isinstance(outcome, Reply):
        return outcome
    request = ElicitRequest(params=ElicitRequestFormParams(message=outcome.text, requested_schema=_FORM))
    return InputRequiredResult(input_requests={"approval": request}, request_state=f"{job.token} {outcome.token}")


def _answered(client: Client, context: Context[Any, Any]) -> Job:
    job_token, _, question_token = str(context.request_state).partition(" ")
    job = client.calls.waiting(job_token)
    for question in client.approvals.open:
        if question.token == question_token:
            question.settle(_is_yes((context.input_responses or {}).get("approval")))
    return job


def _is_yes(answer: object) -> bool:
    accepted = isinstance(answer, ElicitResult) and answer.action == "accept" and answer.content
    return isinstance(accepted, dict) and accepted.get("approve") is True
