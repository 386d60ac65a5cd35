"""`iris_assess`. It never waits for the page, so a POSTFLIGHT can close the gate on a run in progress."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from iris.batch.results import RunResult
from iris.context import page_context
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.replies import Reply, data
from iris.sentinel.gate import Assessment


async def submit(
    client: Client, phase: str, know: float, uncertainty: float, note: str, context: dict[str, Any] | None = None
) -> Assessment:
    """Off the event loop, since Empirica takes seconds."""
    sentinel, note = client.sentinel, client.masker.text(note)
    if phase == "preflight":
        return await asyncio.to_thread(sentinel.preflight, note, know=know, uncertainty=uncertainty)
    if phase == "check":
        return await asyncio.to_thread(sentinel.check, know=know, uncertainty=uncertainty, context=context, intent=note)
    return await asyncio.to_thread(sentinel.postflight, know=know, uncertainty=uncertainty, outcome=note)


async def with_go_ahead(client: Client, intent: str, work: Callable[[], Awaitable[Reply]]) -> Reply:
    """Do a run that a person has asked for, in a transaction of its own. The agent's is left as it is."""
    stack = contextlib.ExitStack()
    opening = asyncio.ensure_future(asyncio.to_thread(stack.enter_context, client.sentinel.go_ahead(intent)))
    try:
        go_ahead = await asyncio.shield(opening)
        reply = await work()
        go_ahead.record(isinstance(reply.facts, RunResult) and reply.facts.ok)
        return reply
    finally:
        await asyncio.shield(_close(opening, stack))


async def _close(opening: asyncio.Future[Any], stack: contextlib.ExitStack) -> None:
    """A thread cannot be cancelled, and what it opens late must not stay open."""
    await asyncio.wait([opening])
    await asyncio.to_thread(stack.close)


async def _context(client: Client) -> dict[str, Any] | None:
    if client.session and not client.calls.jobs and not client.approvals.open:
        async with client.calls.turn:
            return await client.session.context()
    mapped, match = client.view.mapped, client.plans.match
    if mapped is None:
        return None
    return client.masker.data(page_context(mapped, match if match and match.url == mapped.url else None))


def _calibration(client: Client, made: Assessment, intent: str) -> dict[str, Any]:
    from iris.runtime.calibration import measured, recalled

    if made.phase == "preflight":
        mapped = client.view.mapped
        url = client.session.workspace.url if client.session else mapped.url if mapped else None
        made = recalled(made, client.traces, intent, url, client.settings.base_url)
    elif made.phase == "postflight":
        made = measured(made, client.traces)
    if made.calibration is None:
        return {}
    figures = {name: value for name, value in asdict(made.calibration).items() if value is not None}
    return {"last_know" if made.phase == "preflight" else "know": figures}


async def assess(client: Client, given: arguments.Assess, _: object) -> Reply:
    if given.phase == "preflight":
        client.expect_work()
    context = await _context(client) if given.phase == "check" else None
    made = await submit(client, given.phase, given.know, given.uncertainty, given.intent, context)
    closed = made.recorded and given.phase == "postflight"
    return data(
        {
            "gate_open": made.gate_open,
            "decision": made.decision,
            "ledger": made.ledger,
            **_calibration(client, made, given.intent),
            "next": None if closed else made.next_step,
        }
    )
