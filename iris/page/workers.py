"""The requests of a page's dedicated workers, which its own DevTools session does not report.

Playwright gives no session for a worker, so messages to and from it travel inside those of its page.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Callable

from iris.errors import IrisError
from iris.page.traffic import NETWORK_BUFFERS
from iris.port import Channel, Json, Port, PortTimeout, ProtocolError, Server

_MESSAGE = "Target.receivedMessageFromTarget"
_POLL_MS = 5


class Workers:
    """One channel for all the workers of a page. A command goes to the worker that made the request it names."""

    def __init__(self, page: Channel, port: Port) -> None:
        self._page, self._port, self._ids = page, port, itertools.count(1)
        self._handlers: defaultdict[str, list[Callable[[Json], None]]] = defaultdict(list)
        self._servers: defaultdict[str, list[Server]] = defaultdict(list)
        self._replies: dict[int, Json | None] = {}
        self._sessions: dict[str, str] = {}

    async def start(self) -> None:
        self._page.on(_MESSAGE, self._on_message)
        self._page.serve(_MESSAGE, self._serve)
        self._page.serve("Target.attachedToTarget", self._on_attached)
        attach = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": False, "filter": [{"type": "worker"}]}
        await self._page.post("Target.setAutoAttach", attach)

    def on(self, event: str, handler: Callable[[Json], None]) -> None:
        self._handlers[event].append(handler)

    def serve(self, event: str, handler: Server) -> None:
        self._servers[event].append(handler)

    async def _post(self, session: str, method: str, params: Json | None, number: int = 0) -> None:
        message = json.dumps({"id": number, "method": method, "params": params})
        await self._page.post("Target.sendMessageToTarget", {"sessionId": session, "message": message})

    async def send(self, method: str, params: Json | None = None, *, timeout_ms: float) -> Json:
        number, deadline = next(self._ids), time.monotonic() + timeout_ms / 1000
        self._replies[number] = None
        await self._post(self._sessions.get((params or {})["requestId"], ""), method, params, number)
        while self._replies[number] is None and time.monotonic() < deadline:
            await self._port.pause(_POLL_MS)
        if (reply := self._replies.pop(number)) is None:
            raise PortTimeout("A worker did not answer.")
        if "error" in reply:
            raise ProtocolError(reply["error"]["message"])
        return dict(reply["result"])

    async def _on_attached(self, event: Json) -> None:
        with contextlib.suppress(IrisError):
            await self._post(event["sessionId"], "Network.enable", NETWORK_BUFFERS)

    def _on_message(self, event: Json) -> None:
        message = json.loads(event["message"])
        if message.get("id") in self._replies:
            self._replies[message["id"]] = message
        if message.get("method") == "Network.requestWillBeSent":
            self._sessions = dict(list(self._sessions.items())[-200:]) | {
                message["params"]["requestId"]: event["sessionId"]
            }
        for handler in self._handlers.get(message.get("method"), ()):
            handler(message["params"])

    async def _serve(self, event: Json) -> None:
        message = json.loads(event["message"])
        for handler in self._servers.get(message.get("method"), ()):
            if work := handler(message["params"]):
                await work
