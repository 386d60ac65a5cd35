"""`sessionStorage` in a saved login. It belongs to a tab, so Playwright's state of a context leaves it out."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from iris.browser.blank_page import blank_pages
from iris.browser.drivers import Driver
from iris.errors import UsageError
from iris.port import Channel, Json, ProtocolError

KEY = "session_storage"
_ORIGIN = re.compile(r"https?://[^/\s]+")
_TIMEOUT_MS = 5_000


def _origins(tree: Json) -> Iterator[str]:
    yield tree["frame"]["securityOrigin"]
    for child in tree.get("childFrames", ()):
        yield from _origins(child)


async def read(channel: Channel) -> dict[str, dict[str, str]]:
    """The items of each origin that has a frame in this session."""
    found = {}
    tree = (await channel.send("Page.getFrameTree", timeout_ms=_TIMEOUT_MS))["frameTree"]
    for origin in filter(_ORIGIN.fullmatch, set(_origins(tree))):
        storage = {"storageId": {"securityOrigin": origin, "isLocalStorage": False}}
        with contextlib.suppress(ProtocolError):  # A sandboxed frame has none.
            if items := (await channel.send("DOMStorage.getDOMStorageItems", storage, timeout_ms=_TIMEOUT_MS))[
                "entries"
            ]:
                found[origin] = dict(items)
    return found


async def restore(driver: Driver, page: Any, state: Json) -> None:
    """Visit each origin without asking its server. A start-up script would put a login back after a logout."""
    if not state.get(KEY):
        return
    try:
        stored = TypeAdapter(dict[str, dict[str, str]]).validate_python(state[KEY])
    except ValidationError:
        stored = {}
    if not stored or not all(map(_ORIGIN.fullmatch, stored)):
        raise UsageError(f"`{KEY}` in the saved login is damaged. Save the login again.", reason="bad_state")
    async with blank_pages(driver, page) as (_, visit):
        for origin, items in stored.items():
            await visit(origin)
            fill = "items => items.forEach(([name, value]) => sessionStorage.setItem(name, value))"
            await driver.result(page.evaluate(fill, [list(item) for item in items.items()]))
