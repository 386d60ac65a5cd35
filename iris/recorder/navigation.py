"""What happens to a tab as a whole: addresses opened from outside the page, its history buttons, and dialogs."""

from __future__ import annotations

import re
from collections.abc import Callable

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.page.tab import Tab
from iris.port import Json
from iris.recorder.event_log import Event, EventLog

_PAGES = ("http:", "https:", "file:")
_SCRIPT_MS = 3_000
_WAY_BACK = re.compile(
    r"\b(back|return|cancel|close|previous|left|history|zurück|retour|volver|voltar)\b|[←‹«]|返回|戻る", re.IGNORECASE
)


class NavigationWatch:
    """A navigation is a step only if the page did not ask for it. Otherwise it is the consequence of one."""

    def __init__(self, tab: Tab, log: EventLog, begin: Callable[[Event], Event], by_iris: Callable[[], bool]) -> None:
        self._tab, self._log, self._begin, self._by_iris = tab, log, begin, by_iris
        self._trail, self._at = [tab.url], 0
        self._asked = ""
        self._unconfirmed: Event | None = None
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
        if self._unconfirmed and self._unconfirmed is self._log.last:
            self._log.retract()
        self._unconfirmed = None

    def _on_asked(self, event: Json) -> None:
        last = self._log.acting
        if event["disposition"] in ("newTab", "newWindow") and last and last.modifiers and not self._by_iris():
            last.opens_tab = event["url"]
        if event["frameId"] == self._tab.frame_id and event["disposition"] == "currentTab":
            if self._unconfirmed and self._unconfirmed.value == event["url"]:
                self.disown()
            else:
                self._asked = event["url"]

    def _on_started(self, event: Json) -> None:
        tab, url, kind = self._tab, event["url"], event["navigationType"].lower()
        if event["frameId"] != tab.frame_id:
            return
        asked, self._asked = self._asked, ""
        action = Action.RELOAD if kind.startswith("reload") and url == tab.url else Action.NAVIGATE
        if kind.startswith("history"):
            visits = [at for at, visited in enumerate(self._trail) if visited == url and at != self._at]
            if visits:  # A page from before the recording is opened by its address.
                at = min(visits, key=lambda at: abs(at - self._at))
                action, self._at = Action.BACK if at < self._at else Action.FORWARD, at
            asked = url if self._pressed_way_back() else asked
        opening = tab.page.opener is not None and not tab.url.startswith(_PAGES)
        if asked.partition("#")[0] == url.partition("#")[0] or opening or self._by_iris() or not url.startswith(_PAGES):
            return
        value = url if action is Action.NAVIGATE else None
        self._unconfirmed = self._begin(Event(action, value, tab.page, tab.url))

    def _pressed_way_back(self) -> bool:
        """Chromium does not say who asked for a move to another document in history, so the last click is judged."""
        last = self._log.acting
        if (
            not (last and last.target and last.aftermath)
            or last.aftermath.navigation
            or last.page is not self._tab.page
        ):
            return False
        element = last.target.element
        words = f"{element.name} {element.attributes.get('href', '')}"
        recent = self._tab.clock.now_ms() - last.at_ms < _SCRIPT_MS
        return last.action is Action.CLICK and recent and bool(_WAY_BACK.search(words))

    def _on_arrived(self, event: Json) -> None:
        if event.get("frame", {}).get("id", event.get("frameId")) != self._tab.frame_id:
            return
        if event.get("frame", {}).get("unreachableUrl"):  # A mistyped address.
            self.disown()
        self._unconfirmed, self._asked = None, ""
        if self._trail[self._at] != self._tab.url:
            self._trail[self._at + 1 :] = [self._tab.url]
            self._at += 1

    def _on_answered(self, event: Json) -> None:
        dialog, self._dialog = self._dialog, None
        if dialog is None or self._by_iris() or self._log.acting is None:
            return
        text = event.get("userInput", "") if dialog["type"] == "prompt" else ""
        accepted = event["result"] or dialog["type"] == "alert"
        answer = "dismiss" if not accepted else f"accept:{text}" if text else "accept"
        self._log.acting.idle, self._log.acting.at_ms = False, self._tab.clock.now_ms()  # The page waited till now.
        self._log.add(Event(Action.DIALOG, answer, self._tab.page, self._tab.url, prompt=dialog["message"]))
