"""What happens to a tab as a whole: addresses opened from outside the page, its history buttons, and dialogs."""

from __future__ import annotations

from collections.abc import Callable
from urllib.parse import urldefrag

from iris.capture.entries import Capture, DialogAnswered, Navigation, PageNavigated, TabRequested
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.page.tab import Tab
from iris.page.traffic import Aftermath
from iris.port import Json

_PAGES = ("http:", "https:", "file:")


class NavigationWatch:
    """A navigation is a step only if the page did not ask for it. Otherwise it is the consequence of one."""

    def __init__(self, tab: Tab, capture: Capture, begin: Callable[[], Aftermath], by_iris: Callable[[], bool]) -> None:
        self._tab, self._capture, self._begin, self._by_iris = tab, capture, begin, by_iris
        self._trail, self._at = [tab.url], 0
        self._asked: set[str] = set()
        """One press may ask for two, as a link to "#" does whose script submits a form."""
        self._unconfirmed: Navigation | None = None
        self._dialog: Json | None = None
        self._handlers: dict[str, Callable[[Json], None]] = {
            "Page.frameRequestedNavigation": self._on_asked,
            "Page.frameStartedNavigating": self._on_started,
            "Page.frameNavigated": self._on_arrived,
            "Page.navigatedWithinDocument": self._on_arrived,
            "Page.javascriptDialogOpening": lambda event: setattr(self, "_dialog", event),
            "Page.javascriptDialogClosed": self._on_answered,
        }
        for event, handler in self._handlers.items():
            tab.channel.on(event, handler)

    @property
    def blocked(self) -> bool:
        """A page answers nothing while it is leaving, or shows a dialog."""
        return self._dialog is not None or self._tab.loading.leaving

    def end(self) -> None:
        for event, handler in self._handlers.items():
            self._tab.channel.off(event, handler)

    def disown(self) -> None:
        """The page says that the navigation under way is its own doing, which it may say late."""
        if self._unconfirmed:
            self._capture.add(PageNavigated(tab=self._unconfirmed.tab))
        self._unconfirmed = None

    def _on_asked(self, event: Json) -> None:
        if event["disposition"] in ("newTab", "newWindow") and not self._by_iris():
            self._capture.add(TabRequested(to=event["url"]))
        if event["frameId"] == self._tab.frame_id and event["disposition"] == "currentTab":
            if self._unconfirmed and self._unconfirmed.to == event["url"]:
                self.disown()
            else:
                self._asked.add(urldefrag(event["url"]).url)

    def _on_started(self, event: Json) -> None:
        tab, url, kind = self._tab, event["url"], event["navigationType"].lower()
        if event["frameId"] != tab.frame_id:
            return
        asked = urldefrag(url).url in self._asked
        self._asked.discard(urldefrag(url).url)
        action = Action.RELOAD if kind.startswith("reload") and url == tab.url else Action.NAVIGATE
        if kind.startswith("history"):
            visits = [at for at, visited in enumerate(self._trail) if visited == url and at != self._at]
            if visits:  # A page from before the recording is opened by its address.
                at = min(visits, key=lambda at: abs(at - self._at))
                action, self._at = Action.BACK if at < self._at else Action.FORWARD, at
        opening = tab.page.opener is not None and not tab.url.startswith(_PAGES)
        if asked or opening or self._by_iris() or not url.startswith(_PAGES):
            return
        self._unconfirmed = Navigation(
            tab=self._capture.tab_of(tab.page),
            url=tab.url,
            at_ms=tab.clock.now_ms(),
            effects=self._begin(),
            action=action,
            to=url,
            in_history=kind.startswith("history"),
        )
        self._capture.add(self._unconfirmed)

    def _on_arrived(self, event: Json) -> None:
        if event.get("frame", {}).get("id", event.get("frameId")) != self._tab.frame_id:
            return
        if event.get("frame", {}).get("unreachableUrl"):  # A mistyped address.
            self.disown()
        self._unconfirmed = None
        self._asked = set() if "frame" in event else self._asked - {urldefrag(event["url"]).url}
        if self._trail[self._at] != self._tab.url:
            self._trail[self._at + 1 :] = [self._tab.url]
            self._at += 1

    def _on_answered(self, event: Json) -> None:
        dialog, self._dialog = self._dialog, None
        if dialog is None or self._by_iris():
            return
        text = event.get("userInput", "") if dialog["type"] == "prompt" else ""
        accepted = event["result"] or dialog["type"] == "alert"
        answer = "dismiss" if not accepted else f"accept:{text}" if text else "accept"
        tab, number = self._tab, self._capture.tab_of(self._tab.page)
        self._capture.add(
            DialogAnswered(tab=number, url=tab.url, at_ms=tab.clock.now_ms(), message=dialog["message"], answer=answer)
        )
