"""How far a tab's top document has got, from DevTools events.

idle > requested > fetching > committed > parsed > idle. A navigation that is cancelled, or that turns out to be a
download, goes straight back to idle.
"""

from __future__ import annotations

from typing import Literal

from iris.page.activity import Activity
from iris.page.clock import Clock
from iris.port import Channel, Json

Phase = Literal["idle", "requested", "fetching", "committed", "parsed"]
# A page may ask for a navigation that never starts, such as a `mailto:` link.
_REQUEST_GRACE_MS = 1_000


class Loading:
    def __init__(self, channel: Channel, frame_id: str, url: str, clock: Clock, activity: Activity) -> None:
        self._frame_id, self._clock, self._activity = frame_id, clock, activity
        self._phase: Phase = "idle"
        self._loader_id = ""
        self.since_ms = 0.0
        self.url = url
        self.pending_url = ""
        self.starts = 0
        self.asked_ms = self.arrived_ms = self._started_ms = 0.0
        """When the present document was asked for, and when it came."""
        channel.on("Page.frameRequestedNavigation", self._on_requested)
        channel.on("Page.frameStartedNavigating", self._on_started)
        channel.on("Page.frameNavigated", self._on_committed)
        channel.on("Page.navigatedWithinDocument", self._on_within)
        channel.on("Page.domContentEventFired", lambda _: self._move("parsed", "committed"))
        channel.on("Page.loadEventFired", lambda _: self._move("idle", "committed", "parsed"))
        channel.on("Page.frameStoppedLoading", self._on_stopped)
        channel.on("Network.loadingFailed", self._on_failed)

    @property
    def phase(self) -> Phase:
        if self._phase == "requested" and self._clock.now_ms() - self.since_ms > _REQUEST_GRACE_MS:
            self._phase = "idle"
        return self._phase

    @property
    def leaving(self) -> bool:
        return self.phase in ("requested", "fetching")

    def give_up(self) -> None:
        self._phase = "idle"

    def _move(self, phase: Phase, *sources: Phase) -> None:
        if not sources or self._phase in sources:
            self._phase, self.since_ms = phase, self._clock.now_ms()

    def _on_requested(self, event: Json) -> None:
        ours = event["frameId"] == self._frame_id and event["disposition"] == "currentTab"
        if ours and event["url"].startswith(("http", "file:", "about:", "blob:")) and self._phase != "fetching":
            self.starts += 1
            self.pending_url = event["url"]
            self._move("requested")

    def _on_started(self, event: Json) -> None:
        if event["frameId"] == self._frame_id and "samedocument" not in event["navigationType"].lower():
            self.starts += 1
            self.pending_url, self._loader_id = event["url"], event["loaderId"]
            self._move("fetching")
            self._started_ms = self.since_ms

    def _on_committed(self, event: Json) -> None:
        frame = event["frame"]
        if frame["id"] != self._frame_id:
            return
        self.url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        aftermath = self._activity.aftermath
        aftermath.navigation, aftermath.load_error = self.url, frame.get("unreachableUrl")
        aftermath.navigated_ms = self._clock.now_ms()
        aftermath.documents += 1
        self.asked_ms, self.arrived_ms = self._started_ms, self._clock.now_ms()
        self._activity.left_page({self._frame_id}, frame["loaderId"])
        self._move("idle" if event.get("type") == "BackForwardCacheRestore" else "committed")

    def _on_within(self, event: Json) -> None:
        if event["frameId"] == self._frame_id:
            if event["url"] != self.url:
                self.url = self._activity.aftermath.navigation = event["url"]
                self._activity.aftermath.navigated_ms = self._clock.now_ms()
            self._move("idle", "requested")

    def _on_stopped(self, event: Json) -> None:
        if event["frameId"] == self._frame_id:
            self._move("idle", "fetching", "committed", "parsed")

    def _on_failed(self, event: Json) -> None:
        if event["requestId"] == self._loader_id and event.get("canceled"):
            self._move("idle", "fetching")
