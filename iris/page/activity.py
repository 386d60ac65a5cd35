"""What the browser did: requests, console lines, dialogs, and which step each of them followed."""

from __future__ import annotations

import base64
import codecs
import contextlib
import math
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from iris.errors import IrisError
from iris.frozen import Frozen
from iris.page import console
from iris.page.clock import Clock
from iris.page.connections import Connections
from iris.page.traffic import BODY_LIMIT, SOCKET, Aftermath, PageText, Request
from iris.page.workers import Workers
from iris.port import Channel, Json

_AWAITED_TYPES = frozenset({"Document", "XHR", "Fetch"})
_LOG_LENGTH = 1_000
_MOST_PASSAGES = 200
_READ_TIMEOUT_MS = 3_000
_SMALL_ANSWER, _LARGE_READ = 4_000, 256_000
_NEXT_POLL_MS = 1_200


class NetworkEntry(Frozen):
    method: str
    url: str
    type: str
    status: int | None = None
    error: str | None = None
    answer: str | None = None
    """The start of the body, if the status is an error."""


class Activity:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.aftermath = Aftermath()
        self.requests: deque[Request] = deque(maxlen=_LOG_LENGTH)
        self.console: deque[console.ConsoleLine] = deque(maxlen=_LOG_LENGTH)
        self.open: dict[str, Request] = {}
        self.streams: set[tuple[str, ...]] = set()
        """Endpoints that have been seen to stay open, and so are not waited for."""
        self.is_long_poll: Callable[[Request], bool] = lambda _: False
        """What the running lesson's recording knows."""
        self.old_messages: deque[str] = deque(maxlen=50)
        self.keeps_reads = False
        """A recording needs the answers of all reads. A run needs only those that follow a write."""
        self.charset = "utf-8"
        self._connections = Connections()
        self._unread: dict[str, Request] = {}
        self._streamed: dict[str, bytes] = {}
        self._sockets: dict[str, str] = {}
        self._polls_ended: dict[tuple[str, ...], float] = {}

    def begin_step(self, *, typed: bool = False) -> Aftermath:
        self.old_messages.extend(line.text for line in self.aftermath.shown if line.marked)
        self.aftermath, self._polls_ended = Aftermath(self._clock.now_ms(), typed), {}
        return self.aftermath

    def note_change(self, change: Json, *, on_arrival: bool = False) -> None:
        """Take a report of `js/src/outcomes/messages.js`."""
        after, now = self.aftermath, self._clock.now_ms()
        if "charset" in change:
            with contextlib.suppress(LookupError):
                self.charset = codecs.lookup(change["charset"]).name
            return
        if "before" in change:
            after.text_before = change["before"]
            return
        gone = set(change.get("gone", ()))
        for line in after.shown if gone else ():
            line.gone |= line.text in gone
        room = max(_LOG_LENGTH - len(after.shown), 0)
        after.shown += (PageText(**line, at_ms=now, on_arrival=on_arrival) for line in change["shown"][:room])
        passages = change.get("passages", ())[: _MOST_PASSAGES - len(after.passages)]
        after.passages += (PageText(**line, at_ms=now, on_arrival=on_arrival) for line in passages)
        after.left += (
            PageText(text, "row", "", now) for text in change.get("left", ())[: _LOG_LENGTH - len(after.left)]
        )
        if on_arrival:
            after.login, after.invalid, after.fields = change["login"], change["invalid"], change["fields"]
            after.values, after.text_after = change["values"], change["text"]
        else:
            # Each frame counts from its own last input, which may belong to an earlier step.
            after.change_delays.append(min(change["afterMs"], now - after.began_ms))
            after.changed_ms, after.rows_changed = now, after.rows_changed or change["rows"]

    def loading_data(self, within_ms: float) -> bool:
        """Whether a recent request is still to bring something that may change the page."""
        since = self._clock.now_ms() - within_ms
        return any(r.started_ms > since and r.type in (*_AWAITED_TYPES, "Script") for r in self.open.values())

    def listen(self, channel: Channel | Workers) -> None:
        channel.on("Network.requestWillBeSent", self._on_request)
        channel.on("Network.responseReceived", self._on_response)
        channel.serve("Network.responseReceived", lambda event: self._stream_answer(channel, event))
        channel.on("Network.dataReceived", lambda event: self._on_data(event["requestId"], event.get("data", "")))
        channel.on("Network.loadingFinished", self._on_end)
        channel.serve("Network.loadingFinished", lambda event: self._answer_to_read(channel, event["requestId"]))
        channel.on("Network.webSocketCreated", lambda event: self._sockets.update({event["requestId"]: event["url"]}))
        channel.on("Network.eventSourceMessageReceived", self._on_event)
        channel.on("Network.webSocketClosed", lambda event: self._on_socket_closed(event["requestId"]))
        channel.on("Network.webSocketFrameSent", lambda event: self._on_frame(event, self.aftermath.socket_sent))
        channel.on(
            "Network.webSocketFrameReceived", lambda event: self._on_frame(event, self.aftermath.socket_received)
        )
        channel.on("Network.loadingFailed", self._on_end)

    def listen_to_console(self, channel: Channel) -> None:
        channel.on("Runtime.consoleAPICalled", lambda event: self._log(console.logged, event, channel))
        channel.on("Page.javascriptDialogOpening", lambda event: self._on_dialog(event, channel))
        channel.on("Runtime.exceptionThrown", lambda event: self._log(console.thrown, event, channel))

    def request_of(self, sent: Json, kind: str, frame_id: str) -> Request:
        """From a DevTools request. The files in it are left out."""
        request = Request(sent["method"].upper(), sent["url"], kind, frame_id, self._clock.now_ms())
        entries = sent.get("postDataEntries", ())
        data = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)
        whole = not sent.get("hasPostData") or (bool(entries) and all("bytes" in entry for entry in entries))
        request.charset = self.charset if kind == "Document" else "utf-8"
        request.payload = data[:BODY_LIMIT].decode(request.charset, errors="replace")
        request.whole, request.payload_type = whole and len(data) <= BODY_LIMIT, _headers(sent).get("content-type", "")
        return request

    def _on_request(self, event: Json) -> None:
        sent, key = event["request"], event["requestId"]
        if "redirectResponse" in event:
            self._note_connection(key, event["redirectResponse"])
            self._connections.end(key, event["timestamp"])
        self._connections.begin(key, sent["url"], event["timestamp"])
        if redirected := self.open.pop(event["requestId"], None):
            redirected.status, redirected.finished = event.get("redirectResponse", {}).get("status"), True
            redirected.answered_ms = self._clock.now_ms()
        if sent["url"].startswith(("data:", "blob:")):
            return
        request = self.request_of(sent, event.get("type", "Other"), event.get("frameId", ""))
        request.on_load = bool(self.aftermath.documents) and request.type != "Document"
        request.polling = request.started_ms - self._polls_ended.get(request.call, -math.inf) < _NEXT_POLL_MS
        request.polling |= request.fetches_data and not request.writes and self.is_long_poll(request)
        if redirected:
            redirected.next_hop, request.redirected = request, True
        self.requests.append(request)
        self.open[event["requestId"]] = request
        if len(self.open) > _LOG_LENGTH:  # A document that went away never reports the end of its requests.
            self.open.pop(next(iter(self.open))).finished = True
        if (request.writes or request.type in _AWAITED_TYPES) and len(self.aftermath.requests) < _LOG_LENGTH:
            self.aftermath.requests.append(request)

    def _note_connection(self, key: str, response: Json) -> None:
        if self._connections.answer(key, response) and (request := self.open.get(key)):
            request.resent = request.method in ("POST", "PATCH")  # The other methods may be repeated.

    def _on_response(self, event: Json) -> None:
        self._note_connection(event["requestId"], event["response"])
        if not (request := self.open.get(event["requestId"])):
            return
        request.take_answer(event["response"]["status"], _headers(event["response"]))
        request.answered_ms = now = self._clock.now_ms()
        if request.polling or request.started_ms < self.aftermath.began_ms:
            self._polls_ended[request.call] = now

    async def _stream_answer(self, channel: Channel | Workers, event: Json) -> None:
        """Chromium never ends a `no-store` answer that the page does not read, but it shows what has come."""
        key = event["requestId"]
        request = self.open.get(key)
        if not (
            request
            and (request.writes or (request.status or 0) >= 400)
            and request.fetches_data
            and (request.length or 0) <= BODY_LIMIT
        ):
            return
        stored = "no-store" not in _headers(event["response"]).get("cache-control", "")
        if not (stored or request.polling or request.mime.startswith("text/event-stream")):
            with contextlib.suppress(IrisError):
                self._streamed[key] = b""
                read = await channel.send(
                    "Network.streamResourceContent", {"requestId": key}, timeout_ms=_READ_TIMEOUT_MS
                )
                self._on_data(key, read["bufferedData"], first=True)

    def _on_data(self, key: str, data: str, *, first: bool = False) -> None:
        if key not in self._streamed:
            return
        request, new, known = self.open.get(key), base64.b64decode(data), self._streamed.pop(key)
        body = new + known if first else known + new
        if request is None or len(body) > BODY_LIMIT:
            return
        if len(body) == request.length or (body.rstrip()[-1:] in (b"}", b"]") and body.count(b"{") == body.count(b"}")):
            request.answer, request.finished = body.decode(errors="replace"), True
            request.finished_ms = self._clock.now_ms()
        else:
            self._streamed[key] = body

    def _on_end(self, event: Json) -> None:
        self._streamed.pop(event["requestId"], None)
        self._connections.end(event["requestId"], event["timestamp"], failed="errorText" in event)
        if request := self.open.pop(event["requestId"], None):
            request.finished, request.error, request.finished_ms = True, event.get("errorText"), self._clock.now_ms()
            size = event.get("encodedDataLength", math.inf)
            # A small read may be a write by another method, or the report of a job.
            failed = (request.status or 0) >= 400 and request.type in _AWAITED_TYPES
            telling = request.writes or request.redirected or failed
            wanted = self.keeps_reads or any(earlier.writes for earlier in self.aftermath.requests)
            limit = BODY_LIMIT if telling else _LARGE_READ if wanted else _SMALL_ANSWER
            if (request.fetches_data or failed) and size <= limit and not request.polling and request.status != 204:
                request.being_read, self._unread[event["requestId"]] = True, request

    def _answer_to_read(self, channel: Channel | Workers, key: str) -> Coroutine[Any, Any, None] | None:
        return self._read_answer(channel, key, self._unread.pop(key)) if key in self._unread else None

    async def _read_answer(self, channel: Channel | Workers, key: str, request: Request) -> None:
        """At once, since the body goes with its document."""
        try:
            with contextlib.suppress(IrisError):
                read = await channel.send("Network.getResponseBody", {"requestId": key}, timeout_ms=_READ_TIMEOUT_MS)
                request.answer = _text(read["body"], read["base64Encoded"])
        finally:
            request.being_read = False

    def _on_frame(self, event: Json, frames: list[Request]) -> None:
        frame, now = event["response"], self._clock.now_ms()
        if len(frames) < _LOG_LENGTH and frame["opcode"] in (1, 2):
            # A socket that was open before Iris came has no known address.
            url = self._sockets.get(event["requestId"], "")
            message = Request(SOCKET, url, "WebSocket", event["requestId"], now, finished=True, answered_ms=now)
            message.payload = message.answer = _text(frame["payloadData"][:BODY_LIMIT], frame["opcode"] == 2)
            message.mime, message.on_load = "binary" if frame["opcode"] == 2 else "", bool(self.aftermath.documents)
            frames.append(message)

    def _on_event(self, event: Json) -> None:
        """A server-sent event is a frame that nothing was sent for."""
        frame = {"opcode": 1, "payloadData": event["data"]}
        self._on_frame({"requestId": event["requestId"], "response": frame}, self.aftermath.socket_received)

    def _on_socket_closed(self, key: str) -> None:
        self._sockets.pop(key, None)
        for message in self.aftermath.socket_sent:
            if message.frame_id == key:
                message.error = "the socket closed"

    def left_page(self, frame_ids: set[str], loader_id: str) -> None:
        """Stop waiting for what the previous document asked for."""
        for key, request in list(self.open.items()):
            if request.frame_id in frame_ids and key != loader_id:
                self.open.pop(key).finished = True
                self._streamed.pop(key, None)

    def _log(self, read: Callable[[Json, Channel, float], console.ConsoleLine], event: Json, channel: Channel) -> None:
        self.console.append(read(event, channel, self._clock.now_ms()))

    def _on_dialog(self, event: Json, channel: Channel) -> None:
        """One that opens between actions is on no receipt."""
        text = f"{event['type']}: {event['message']}"[: console.TEXT_LIMIT]
        self.console.append(console.ConsoleLine("dialog", [text], channel, self._clock.now_ms()))


def _text(data: str, encoded: bool) -> str:
    return base64.b64decode(data).decode(errors="replace") if encoded else data


def _headers(message: Json) -> dict[str, str]:
    return {name.lower(): value for name, value in message.get("headers", {}).items()}
