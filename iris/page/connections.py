"""Notice a write that Chromium sent twice.

When a kept-alive connection drops before its answer, Chromium sends the request again on another, and reports one
request. What shows it is that the request was answered on another connection than the one that stood ready for it.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from iris.port import Json
from iris.urls import origin_of

# No server closes an idle connection sooner. After that, only a first try that took its time shows.
_SURELY_OPEN_S, _FIRST_TRY_MS = 1.5, 50
_SAME_MOMENT_S = 0.05
_MOST_KEPT = 200


@dataclass
class _Origin:
    idle: dict[int, float] = field(default_factory=dict)
    """By connection, since when."""
    open: set[str] = field(default_factory=set)
    alone: tuple[str, float] | None = None
    """The request that has had the origin to itself, and when it began."""


class Connections:
    def __init__(self) -> None:
        self._origins: dict[str, _Origin] = {}
        self._requests: dict[str, tuple[_Origin, int | None]] = {}

    def begin(self, key: str, url: str, at_s: float) -> None:
        if len(self._requests) > _MOST_KEPT or len(self._origins) > _MOST_KEPT:
            self._origins, self._requests = {}, {}
        origin = self._origins.setdefault(origin_of(url), _Origin())
        origin.alone = None if origin.open else (key, at_s)
        origin.open.add(key)
        self._requests[key] = origin, None

    def answer(self, key: str, response: Json) -> bool:
        """Whether this was the answer to a second try."""
        if key not in self._requests or not (used := response.get("connectionId")):
            return False
        origin, headers = self._requests[key][0], {k.lower(): v.lower() for k, v in response["headers"].items()}
        kept = response.get("protocol") == "http/1.1" and "close" not in headers.get("connection", "")
        self._requests[key] = origin, used if kept else None
        ready_s, own_s = max(origin.idle.values(), default=None), origin.idle.pop(used, 0.0)
        if ready_s is None or ready_s - own_s < _SAME_MOMENT_S:
            return False
        origin.idle.clear()  # They are not as they were thought to be.
        if origin.alone is None or origin.alone[0] != key or origin.alone[1] < ready_s:
            return False
        timing = response.get("timing", {})
        waited_ms = timing.get("sendStart", 0) if own_s else timing.get("dnsStart", 0) - timing.get("proxyEnd", 0)
        return bool(origin.alone[1] - ready_s < _SURELY_OPEN_S or waited_ms > _FIRST_TRY_MS)

    def end(self, key: str, at_s: float, *, failed: bool = False) -> None:
        origin, used = self._requests.pop(key, (_Origin(), None))
        origin.open.discard(key)
        if failed:  # It may have taken a connection with it.
            origin.idle.clear()
        elif used:
            origin.idle[used] = at_s
