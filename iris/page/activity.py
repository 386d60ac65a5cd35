"""What the browser did: requests, console lines, dialogs, and which step each of them followed."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

from iris.frozen import Frozen
from iris.page.clock import Clock
from iris.port import Channel, Json

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_AWAITED_TYPES = frozenset({"Document", "XHR", "Fetch"})
_LOG_LENGTH = 1_000
_TEXT_LIMIT = 2_000


class ConsoleEntry(Frozen):
    level: str
    text: str


class NetworkEntry(Frozen):
    method: str
    url: str
    type: str
    status: int | None = None
    error: str | None = None


@dataclass(slots=True)
class Request:
    method: str
    url: str
    type: str
    frame_id: str = ""
    started_ms: float = 0.0
    status: int | None = None
    error: str | None = None
    finished: bool = False
    blocked: str | None = None
    body: str | None = None

    @property
    def writes(self) -> bool:
        return self.method not in READING_METHODS

    @property
    def answered(self) -> bool:
        return self.finished or self.status is not None or self.blocked is not None


@dataclass
class Aftermath:
    """What has followed one step so far. It grows until the next step acts."""

    navigation: str | None = None
    load_error: str | None = None
    requests: list[Request] = field(default_factory=list)
    """Documents, data requests and every write; not images, styles or scripts."""
    blocked: list[Request] = field(default_factory=list)
    dialogs: list[tuple[str, str, bool]] = field(default_factory=list)
    tabs: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)

    @property
    def writes(self) -> list[Request]:
        stopped = [request for request in self.blocked if request.writes]
        twice = {(request.method, request.url) for request in stopped}
        sent = [r for r in self.requests if r.writes and not ((r.method, r.url) in twice and r.status is None)]
        return sent + stopped


class Activity:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.aftermath = Aftermath()
        self.requests: deque[Request] = deque(maxlen=_LOG_LENGTH)
        self.console: deque[tuple[str, str]] = deque(maxlen=_LOG_LENGTH)
        self.open: dict[str, Request] = {}

    def begin_step(self) -> Aftermath:
        self.aftermath = Aftermath()
        return self.aftermath

    def loading_data(self, within_ms: float) -> bool:
        """Whether a recent request is still to bring something that may change the page."""
        since = self._clock.now_ms() - within_ms
        return any(r.started_ms > since and r.type in (*_AWAITED_TYPES, "Script") for r in self.open.values())

    def listen(self, channel: Channel) -> None:
        channel.on("Network.requestWillBeSent", self._on_request)
        channel.on("Network.responseReceived", self._on_response)
        channel.on("Network.loadingFinished", self._on_end)
        channel.on("Network.loadingFailed", self._on_end)
        channel.on("Runtime.consoleAPICalled", self._on_console)
        channel.on("Page.javascriptDialogOpening", self._on_dialog)
        channel.on("Runtime.exceptionThrown", self._on_exception)

    def _on_request(self, event: Json) -> None:
        sent = event["request"]
        if redirected := self.open.pop(event["requestId"], None):
            redirected.status, redirected.finished = event.get("redirectResponse", {}).get("status"), True
        if sent["url"].startswith(("data:", "blob:")):
            return
        request = Request(
            sent["method"], sent["url"], event.get("type", "Other"), event.get("frameId", ""), self._clock.now_ms()
        )
        self.requests.append(request)
        self.open[event["requestId"]] = request
        if len(self.open) > _LOG_LENGTH:  # A document that went away never reports the end of its requests.
            self.open.pop(next(iter(self.open))).finished = True
        if (request.writes or request.type in _AWAITED_TYPES) and len(self.aftermath.requests) < _LOG_LENGTH:
            self.aftermath.requests.append(request)

    def _on_response(self, event: Json) -> None:
        if request := self.open.get(event["requestId"]):
            request.status = event["response"]["status"]

    def _on_end(self, event: Json) -> None:
        if request := self.open.pop(event["requestId"], None):
            request.finished, request.error = True, event.get("errorText")

    def left_page(self, frame_ids: set[str], loader_id: str) -> None:
        """Stop waiting for what the previous document asked for."""
        for key, request in list(self.open.items()):
            if request.frame_id in frame_ids and key != loader_id:
                self.open.pop(key).finished = True

    def _on_console(self, event: Json) -> None:
        parts = (str(part.get("value", part.get("description", part["type"]))) for part in event["args"])
        self.console.append((event["type"], " ".join(parts)[:_TEXT_LIMIT]))

    def _on_dialog(self, event: Json) -> None:
        """One that opens between actions is on no receipt."""
        self.console.append(("dialog", f"{event['type']}: {event['message']}"[:_TEXT_LIMIT]))

    def _on_exception(self, event: Json) -> None:
        details = event["exceptionDetails"]
        self.console.append(("error", details.get("exception", {}).get("description", details["text"])[:_TEXT_LIMIT]))
