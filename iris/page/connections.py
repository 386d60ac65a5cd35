"""Notice a write that Chromium sent twice.

When a kept-alive connection drops before its answer, Chromium sends the request again on another, and reports one
request. What shows it is that the request was answered on another connection than the one that stood ready for it.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from iris.port import Json
from iris.urls import origin_of

# No server closes an idle HTTP/1.1 connection sooner. Otherwise only a first try that took its time shows.
_SURELY_OPEN_S, _FIRST_TRY_MS = 1.5, 50
_SAME_MOMENT_S = 0.05
_MOST_KEPT = 200


@dataclass
class _Origin:
    idle: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By connection, since when at the earliest and at the latest. A busy page is slow to report an answer's end."""
    open: set[str] = field(default_factory=set)
    alone: str | None = None
    """The request that has had the origin to itself."""
    closes: bool = False
    """It has closed a connection after an answer. An answer that the cache has completed does not say so."""


@dataclass
class _Request:
    origin: _Origin
    began_s: float
    kept: int | None = None
    """The connection that it leaves open."""
    answered_s: float = 0.0


class Connections:
    def __init__(self) -> None:
        self._origins: dict[str, _Origin] = {}
        self._requests: dict[str, _Request] = {}

    def begin(self, key: str, url: str, at_s: float) -> None:
        if len(self._requests) > _MOST_KEPT or len(self._origins) > _MOST_KEPT:
            self._origins, self._requests = {}, {}
        origin = self._origins.setdefault(origin_of(url), _Origin())
        origin.alone = None if origin.open else key
        origin.open.add(key)
        self._requests[key] = _Request(origin, at_s)

    def answer(self, key: str, response: Json) -> bool:
        """Whether this was the answer to a second try."""
        request, used, timing = self._requests.get(key), response.get("connectionId"), response.get("timing", {})
        # A cached copy names the connection that once brought it, and a service worker has connections of its own.
        copied = response.get("fromDiskCache") or response.get("fromServiceWorker")
        if not (request and used) or copied or timing.get("requestTime", 0) < request.began_s:
            return False
        origin, protocol = request.origin, response.get("protocol")
        closes = any(name.lower() == "connection" and "close" in v.lower() for name, v in response["headers"].items())
        request.kept = None if closes or protocol == "http/1.0" else used
        origin.closes |= request.kept is None
        request.answered_s = timing["requestTime"] + timing.get("receiveHeadersEnd", 0) / 1000
        ready_s, settled_s = max(origin.idle.values(), default=(None, 0.0))
        own_s = origin.idle.pop(used, (0.0, 0.0))[1]
        if ready_s is None or ready_s - own_s < _SAME_MOMENT_S:
            return False
        # Requests that overlap take each other's connections, so the order says nothing.
        if origin.alone != key or request.began_s < settled_s or (own_s and protocol != "http/1.1"):
            return False
        origin.idle.clear()  # They are not as they were thought to be.
        waited_ms = timing.get("sendStart", 0) if own_s else timing.get("dnsStart", 0) - timing.get("proxyEnd", 0)
        surely_open = protocol == "http/1.1" and not origin.closes and request.began_s - ready_s < _SURELY_OPEN_S
        return bool(surely_open or waited_ms > _FIRST_TRY_MS)

    def end(self, key: str, at_s: float, *, failed: bool = False) -> None:
        if request := self._requests.pop(key, None):
            request.origin.open.discard(key)
            if failed:  # It may have taken a connection with it.
                request.origin.idle.clear()
            elif request.kept:
                request.origin.idle[request.kept] = request.answered_s, at_s
