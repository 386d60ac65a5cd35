"""Put a used context back to a saved login. Its caches of files and compiled scripts stay, and nothing else does."""

from __future__ import annotations

from typing import Any

from iris.browser import session_storage
from iris.browser.blank_page import blank_pages
from iris.browser.drivers import Driver
from iris.port import Json

_REFILL = """([local, session]) => {
  for (const [storage, items] of [[localStorage, local], [sessionStorage, session]]) {
    storage.clear();
    for (const [name, value] of items) storage.setItem(name, value);
  }
  window.name = "";
}"""


def can_wipe(state: Json, origin: str) -> bool:
    """Only a new context can be given a login's IndexedDB."""
    return not any(each.get("indexedDB") for each in state.get("origins", ()) if each["origin"] == origin)


async def wipe(driver: Driver, page: Any, state: Json, origin: str) -> None:
    """For a context whose one tab has been on this origin alone."""
    own = [each for each in state.get("origins", ()) if each["origin"] == origin]
    local = [[item["name"], item["value"]] for each in own for item in each.get("localStorage", ())]
    of_tab = [list(item) for item in state.get(session_storage.KEY, {}).get(origin, {}).items()]
    async with blank_pages(driver, page) as (session, visit):

        async def clear(kinds: str) -> None:
            await driver.result(session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": kinds}))

        await clear("service_workers")  # One would answer for the blank page.
        await visit(origin)
        await clear("all")  # Only now, since a page may store something as it is left.
        await driver.result(page.evaluate(_REFILL, [local, of_tab]))
    await driver.result(page.context.clear_cookies())
    await driver.result(page.context.add_cookies(state.get("cookies", [])))
