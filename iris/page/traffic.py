"""A message to a server, and what followed one step. Bodies stay in memory, and only up to a limit."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

# Those that IANA's registry of HTTP methods marks as safe, and that a page can send.
READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "PROPFIND", "QUERY", "REPORT", "SEARCH"})
BODY_LIMIT = 2_000_000
NETWORK_BUFFERS = {
    "maxTotalBufferSize": BODY_LIMIT * 8,
    "maxResourceBufferSize": BODY_LIMIT,
    "maxPostDataSize": BODY_LIMIT,
}
SOCKET = "WS"
WRONG_DATA = "it does not carry this run's value of a parameter"
"""One of the reasons for which a request is `blocked`."""


@dataclass(slots=True, eq=False)
class Request:
    """An HTTP request, or a WebSocket message, whose method is `SOCKET`."""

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
    """What a blocked request would have sent."""
    payload: str = ""
    whole: bool = True
    """Whether `payload` is all that it sent."""
    payload_type: str = ""
    """Its Content-Type."""
    charset: str = "utf-8"
    """A form is sent in its page's encoding."""
    mime: str = ""
    """The answer's Content-Type."""
    names: str = ""
    """What the answer's headers call the thing that was stored: its ETag and its Location."""
    retry_after: str = ""
    stays_fresh: bool = False
    """Its answer lets the browser use it again without asking."""
    length: int | None = None
    answer: str | None = None
    answered_ms: float = 0.0
    finished_ms: float = 0.0
    being_read: bool = False
    arrival_read: bool = False
    """Of a form in a frame: the page that answered it has been read."""
    resent: bool = False
    """The browser may have sent it a second time."""
    next_hop: Request | None = None
    redirected: bool = False
    """It is a later hop of another request."""
    on_load: bool = False
    """A page made it after arriving, with no input of its own yet."""
    polling: bool = False
    """It took the place of one like it that had been open since before the step."""

    def take_answer(self, status: int, headers: Mapping[str, str]) -> None:
        """The headers' names are in lower case."""
        self.status, self.mime, self.retry_after = (
            status,
            headers.get("content-type", ""),
            headers.get("retry-after", ""),
        )
        self.names = " ".join(filter(None, map(headers.get, ("etag", "location", "content-location"))))
        self.stays_fresh = bool(re.search(r"(?<!-)max-age=0*[1-9]", headers.get("cache-control", "")))
        self.length = int(headers["content-length"]) if headers.get("content-length", "").isdecimal() else None

    @property
    def writes(self) -> bool:
        return self.method not in READING_METHODS

    @property
    def answered(self) -> bool:
        return self.finished or self.status is not None or self.blocked is not None

    @property
    def last_hop(self) -> Request:
        return self.next_hop.last_hop if self.next_hop else self

    @property
    def endpoint(self) -> tuple[str, str]:
        return self.method, self.url.partition("?")[0]

    @property
    def call(self) -> tuple[str, ...]:
        """The same for each turn of a poll. Calls that share an address differ in how their bodies begin."""
        return *self.endpoint, re.sub(r"\d+", "", self.payload[:80])

    @property
    def fetches_data(self) -> bool:
        return self.type in ("XHR", "Fetch")


@dataclass(slots=True)
class PageText:
    """A line of text that came onto the page."""

    text: str
    kind: Literal["status", "alert", "error", "row", "text"]
    style: str
    at_ms: float
    gone: bool = False
    on_arrival: bool = False

    @property
    def marked(self) -> bool:
        """The page marks it as a message."""
        return self.kind not in ("row", "text")

    @property
    def under_way(self) -> bool:
        """It says that work is going on."""
        return self.kind != "row" and self.text.endswith(("…", "..."))


@dataclass
class Aftermath:
    """What has followed one step so far. It grows until the next step acts."""

    began_ms: float = 0.0
    typed: bool = False
    navigation: str | None = None
    navigated_ms: float = 0.0
    load_error: str | None = None
    requests: list[Request] = field(default_factory=list)
    """Documents, data requests and every write; not images, styles or scripts."""
    blocked: list[Request] = field(default_factory=list)
    dialogs: list[tuple[str, str, bool]] = field(default_factory=list)
    tabs: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    socket_sent: list[Request] = field(default_factory=list)
    socket_received: list[Request] = field(default_factory=list)
    shown: list[PageText] = field(default_factory=list)
    passages: list[PageText] = field(default_factory=list)
    """The long texts that came. They count only where they have the run's data."""
    left: list[PageText] = field(default_factory=list)
    """The rows that were taken away."""
    change_delays: list[float] = field(default_factory=list)
    """How long after the input each change of the page came, by the page's own clock."""
    changed_ms: float = 0.0
    rows_changed: bool = False
    documents: int = 0
    """How many top documents have arrived."""
    documents_read: int = 0
    text_before: str = ""
    """What the page said as its form was submitted."""
    text_after: str = ""
    """What the page that answered it says."""
    login: bool = False
    """The page that arrived asks for a password."""
    invalid: bool = False
    fields: list[str] = field(default_factory=list)
    """The names of the fields that the page which arrived shows."""
    values: list[str] = field(default_factory=list)
    """What those fields hold."""
    refreshed: bool = False
    record_changed: bool = False
    """The list from which the run picked its record came afresh, and differs in that record alone."""

    def after(self, earlier: Aftermath) -> Aftermath:
        """What followed an earlier step, when the later one turns out to be no step."""
        lists = ("requests", "tabs", "downloads", "socket_sent", "socket_received", "shown", "passages", "left")
        joined: dict[str, Any] = {name: [*getattr(earlier, name), *getattr(self, name)] for name in lists}
        return replace(
            self,
            began_ms=earlier.began_ms,
            navigation=self.navigation or earlier.navigation,
            text_before=self.text_before or earlier.text_before,
            **joined,
        )

    @property
    def writes(self) -> list[Request]:
        stopped = [request for request in self.blocked if request.writes]
        twice = {(request.method, request.url) for request in stopped}
        sent = [r for r in self.requests if r.writes and not ((r.method, r.url) in twice and r.status is None)]
        return sent + stopped

    @property
    def messages(self) -> list[Request]:
        """All that left for a server, without the later hops of a redirect."""
        return [
            r for r in (*self.requests, *self.socket_sent) if not (r.redirected or r.blocked or r.method == "OPTIONS")
        ]
