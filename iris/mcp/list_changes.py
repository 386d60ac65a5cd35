"""Tell clients when the list of tools has changed, whichever process changed the lessons."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

_POLL_S = 1
_MOST_SESSIONS = 64


class ListChanges:
    """Also a middleware: protocol 2026-07-28 has subscriptions, and on earlier ones each session must be told."""

    def __init__(self, listing: Callable[[], object]) -> None:
        self.bus = InMemorySubscriptionBus()
        self._listing, self._told = listing, listing()
        self._sessions: dict[str | None, ServerSession] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: Callable[[ServerRequestContext[Any, Any]], Awaitable[Any]]
    ) -> Any:
        self._watcher = self._watcher or asyncio.ensure_future(self._watch())
        if ctx.method == "tools/list" and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            key = ctx.request.headers.get("mcp-session-id") if ctx.request else None
            others = [pair for pair in self._sessions.items() if pair[0] != key]
            self._sessions = dict([*others[1 - _MOST_SESSIONS :], (key, ctx.session)])
        return await call_next(ctx)

    async def check(self) -> None:
        if (now := self._listing()) == self._told:
            return
        self._told = now
        await self.bus.publish(ToolsListChanged())
        for session in list(self._sessions.values()):
            with contextlib.suppress(Exception):  # A client that has gone must not keep the others from hearing.
                await asyncio.wait_for(session.send_tool_list_changed(), _POLL_S)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            await self.check()
