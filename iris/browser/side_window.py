"""A small window of Iris's own beside the page, for the sync API.

It has a browser context to itself. So no map, recording or screenshot holds it, and no page can reach it.
"""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Mapping
from typing import Any

from playwright.sync_api import Error

from iris.errors import IrisError

_WIDTH = 420
_HEIGHT = 640


def _window_of(page: Any) -> tuple[Any, dict[str, Any]]:
    session = page.context.new_cdp_session(page)
    return session, session.send("Browser.getWindowForTarget")


class SideWindow:
    def __init__(self, beside: Any, html: str, script: str) -> None:
        """`script` is an expression that gives `start(send)` and `show(parts)`."""
        self.messages: deque[dict[str, Any]] = deque()
        try:
            self._context = beside.context.browser.new_context(no_viewport=True, color_scheme="null")
            self._context.expose_function("irisSend", lambda message: self.messages.append(message))
            opener = self._context.new_page()
            with opener.expect_popup() as opened:  # Only a pop-up has no tabs, and may be this narrow.
                opener.evaluate(f"void open('', '', 'popup,width={_WIDTH},height={_HEIGHT}')")
            self.page = opened.value
            opener.close()
            self.page.set_content(html)
            self.page.evaluate(f"void (globalThis.panel = {script}).start(irisSend)")
            self._place(beside)
            beside.bring_to_front()
        except Error as error:
            cause = error.message.splitlines()[0]
            raise IrisError(f"The panel did not open: {cause}. Try --no-panel.", reason="browser_error") from None

    def _place(self, beside: Any) -> None:
        (other, main), (session, own) = _window_of(beside), _window_of(self.page)
        bounds, room = main["bounds"], self.page.evaluate("(screen.availLeft ?? 0) + screen.availWidth")
        left = min(bounds["left"] + bounds["width"], room - _WIDTH)
        place = {"left": left, "top": bounds["top"], "width": _WIDTH, "height": max(bounds["height"], _HEIGHT)}
        session.send("Browser.setWindowBounds", {"windowId": own["windowId"], "bounds": place})
        other.detach()
        session.detach()

    @property
    def closed(self) -> bool:
        return bool(self.page.is_closed())

    def show(self, parts: Mapping[str, str]) -> None:
        with contextlib.suppress(Error):  # The person may close it at any time.
            self.page.evaluate("parts => panel.show(parts)", dict(parts))

    def bring_to_front(self) -> None:
        with contextlib.suppress(Error):
            self.page.bring_to_front()

    def close(self) -> None:
        with contextlib.suppress(Error):
            self._context.close()
