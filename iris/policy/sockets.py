"""Hold WebSocket messages, as `interception` holds requests.

A message is taken for a write once the page has had input, or if it carries entered data. So a page still subscribes
as it loads, and may repeat what it sent then. A heartbeat always passes.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from iris.errors import IrisError
from iris.mapper.bundle import link
from iris.page.tab import Tab
from iris.page.traffic import SOCKET, Request
from iris.page.workspace import Workspace
from iris.port import Channel, Json
from iris.wire.fields import fields_of

_TIMEOUT_MS = 2_000
_MOST_KNOWN = 500
# The keep-alives of Engine.IO, SignalR and STOMP.
_KEEP_ALIVE = re.compile(r'[23](probe)?|5|\{"type":6\}\x1e|\s*')
_HEARTBEAT = re.compile(r"ping|pong|heartbeat|keep-?alive", re.IGNORECASE)
_NAMES_IT = ("", "type", "event", "op", "action", "method", "cmd", "command", "msg")


def _is_heartbeat(message: Request) -> bool:
    """By what it calls itself, and never by its data."""
    fields = fields_of(replace(message, url="")) if len(message.payload) <= 100 else ()
    # In a list, the name stands before the first object. Only a topic may come before it.
    names = [text for place, text in fields if place in _NAMES_IT and re.search("[a-z]", text, re.I) and text != "null"]
    names = [*names[:1], *names[1:2] * message.payload.endswith("{}]"), *(place for place, _ in fields[:1])]
    return bool(_KEEP_ALIVE.fullmatch(message.payload)) or any(map(_HEARTBEAT.fullmatch, names))


@dataclass
class _Watched:
    scripts: dict[Channel, str] = field(default_factory=dict)
    opened: list[Any] = field(default_factory=list)
    """Playwright's sockets, among which are those of workers."""
    own: Counter[str] = field(default_factory=Counter)
    transports: int = 0
    listener: Callable[[Any], None] | None = None


class SocketGuard:
    def __init__(self, workspace: Workspace, objection: Callable[[Request], Awaitable[str | None]]) -> None:
        self._workspace, self._objection = workspace, objection
        self.active = False
        self.holds_all = False
        """Whether even what a page sends unasked is a write."""
        self.entered: deque[str] = deque(maxlen=100)
        self._name = f"iris{os.urandom(6).hex()}"
        self._tabs: dict[Tab, _Watched] = {}
        self._served: set[Channel] = set()
        self._unprompted: deque[str] = deque(maxlen=_MOST_KNOWN)
        self._touched: object = None

    async def start(self) -> None:
        if not self.active:
            self.active = True
            self._workspace.on_tab.append(self._cover)
        for page in self._workspace.pages:
            await self._cover(await self._workspace.tab(page))

    async def note_input(self, tab: Tab, entered: str) -> None:
        """Before a step or a script works the page, whose frames may be new."""
        self._touched = tab.documents.get(tab.frame_id)
        self.entered.extend([entered] * (len(entered) > 2))
        if self.active:
            await self._cover(tab)

    async def _cover(self, tab: Tab) -> None:
        if tab not in self._tabs:
            self._tabs = {known: watched for known, watched in self._tabs.items() if not known.page.gone}
            self._tabs[tab] = new = _Watched()
            new.listener = lambda socket: new.opened.append(socket)
            tab.page.page.on("websocket", new.listener)
        watched = self._tabs[tab]
        script = {"source": f"{link('outcomes/sockets')}.install({json.dumps(self._name)})", "runImmediately": True}
        for channel in [channel for channel in tab.channels if channel not in watched.scripts and not channel.closed]:
            if channel not in self._served:
                self._listen(tab, channel)
            await tab.send("Runtime.addBinding", {"name": self._name}, channel)
            watched.scripts[channel] = (await tab.send("Page.addScriptToEvaluateOnNewDocument", script, channel))[
                "identifier"
            ]

    def _listen(self, tab: Tab, channel: Channel) -> None:
        def count(event: Json, *, transport: bool) -> None:
            if watched := self._tabs.get(tab):
                watched.transports += transport
                watched.own[event["url"]] += 1

        self._served = {channel, *(known for known in self._served if not known.closed)}
        channel.serve("Runtime.bindingCalled", lambda event: self._judge(tab, channel, event))
        channel.on("Network.webSocketCreated", lambda event: count(event, transport=False))
        channel.on("Network.webTransportCreated", lambda event: count(event, transport=True))

    def out_of_reach(self, tab: Tab) -> list[str]:
        """The addresses of the open connections whose messages cannot be held: those of workers, and WebTransport."""
        if not (watched := self._tabs.get(tab)):
            return []
        extra = Counter(socket.url for socket in watched.opened) - watched.own
        return [s.url for s in watched.opened if s.url in extra and not s.is_closed()] + ["WebTransport"] * bool(
            watched.transports
        )

    async def _judge(self, tab: Tab, channel: Channel, event: Json) -> None:
        if event["name"] != self._name:
            return
        asked, aftermath = json.loads(event["payload"]), self._workspace.activity.aftermath
        text = asked["text"]
        request = Request(SOCKET, asked["url"], "WebSocket", payload=text, body=text)
        outline = request.url + re.sub(r"\d+", "", text[:1_000])
        prompted = asked["touched"] or self._touched is tab.documents.get(tab.frame_id)
        carries = any(value in text for value in self.entered)
        if not (prompted or carries or outline in self._unprompted):
            self._unprompted.append(outline)
        harmless = not (carries or self.holds_all) and outline in self._unprompted
        request.blocked = "it could not be judged"  # This stands if the judging breaks.
        try:
            request.blocked = (
                None if harmless or (not carries and _is_heartbeat(request)) else await self._objection(request)
            )
        finally:
            aftermath.blocked.extend([request] * bool(request.blocked))
            answer = f"{self._name}Handle.answer({int(asked['id'])}, {json.dumps(not request.blocked)})"
            with contextlib.suppress(IrisError):
                await channel.post("Runtime.evaluate", {"expression": answer, "contextId": event["executionContextId"]})

    async def stop(self, *, release: bool) -> None:
        """Take the guard out of the pages. What it still holds is sent if `release`, and else dropped."""
        if not self.active:
            return
        self.active, tabs, self._tabs = False, self._tabs, {}
        self._workspace.on_tab.remove(self._cover)
        removal = f"globalThis.{self._name}Handle?.remove({json.dumps(release)})"
        for tab, watched in tabs.items():
            tab.page.page.remove_listener("websocket", watched.listener)
            for channel, identifier in watched.scripts.items():
                commands = [("Page.removeScriptToEvaluateOnNewDocument", {"identifier": identifier})]
                commands += (
                    ("Runtime.evaluate", {"expression": removal, "uniqueContextId": each})
                    for each in tab.page_contexts.values()
                )
                for method, params in [*commands, ("Runtime.removeBinding", {"name": self._name})]:
                    with contextlib.suppress(IrisError):
                        await channel.send(method, params, timeout_ms=_TIMEOUT_MS)
