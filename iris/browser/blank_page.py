"""An empty document on an origin, made without asking its server. Only there can the origin's storage be written."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from iris.browser.drivers import Driver
from iris.port import Json

_PATH = "/iris-blank-page"
_ANSWER = {
    "responseCode": 200,
    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
    "body": "PGxpbmsgcmVsPSJpY29uIiBocmVmPSJkYXRhOiwiPg==",  # <link rel="icon" href="data:,">
}


@contextlib.asynccontextmanager
async def blank_pages(driver: Driver, page: Any) -> AsyncIterator[tuple[Any, Callable[[str], Awaitable[None]]]]:
    """Gives a DevTools session, and a function that opens an origin. The tab ends on about:blank, with no history."""
    session = await driver.result(page.context.new_cdp_session(page))

    async def answer(event: Json) -> None:
        await driver.result(session.send("Fetch.fulfillRequest", {"requestId": event["requestId"], **_ANSWER}))

    async def visit(origin: str) -> None:
        await driver.result(page.goto(origin + _PATH, wait_until="commit"))

    # Playwright's own routes would empty the browser's caches.
    session.on("Fetch.requestPaused", lambda event: driver.spawn(answer(event)))
    await driver.result(session.send("Fetch.enable", {"patterns": [{"urlPattern": f"*{_PATH}"}]}))
    yield session, visit
    await driver.result(page.goto("about:blank"))
    await driver.result(session.send("Page.resetNavigationHistory"))
    await driver.result(session.detach())
