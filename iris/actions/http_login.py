"""Open an address that has a user name and a password in it.

A page loaded from such an address cannot `fetch` a relative URL, and could read the password. So the address is opened
without them, and they answer that origin's challenges instead.
"""

from __future__ import annotations

import contextlib
import re
import weakref
from urllib.parse import unquote

from iris.errors import IrisError
from iris.page.tab import Tab
from iris.port import Channel, Json
from iris.urls import origin_of

_USERINFO = re.compile(r"(https?://)([^/\\?#:]*)(?::([^/\\?#]*))?@(.*)", re.IGNORECASE | re.DOTALL)
_TIMEOUT_MS = 5_000


class _Challenges:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.logins: dict[str, Json] = {}
        self._answered: set[str] = set()
        self.rejected = False
        channel.serve("Fetch.requestPaused", lambda event: self._send("Fetch.continueRequest", event))
        channel.serve("Fetch.authRequired", self._answer)

    async def _send(self, method: str, event: Json, **more: Json) -> None:
        with contextlib.suppress(IrisError):  # The page gave the request up.
            await self._channel.send(method, {"requestId": event["requestId"], **more}, timeout_ms=_TIMEOUT_MS)

    async def _answer(self, event: Json) -> None:
        login = self.logins.get(origin_of(event["request"]["url"]))
        if login is None or event["authChallenge"].get("source") == "Proxy":
            answer = {"response": "Default"}
        elif event["requestId"] in self._answered:
            answer, self.rejected = {"response": "CancelAuth"}, self.rejected or event["resourceType"] == "Document"
        else:
            self._answered.add(event["requestId"])
            answer = {"response": "ProvideCredentials", **login}
        await self._send("Fetch.continueWithAuth", event, authChallengeResponse=answer)


_of_tab: weakref.WeakKeyDictionary[Tab, _Challenges] = weakref.WeakKeyDictionary()


async def take_from(url: str, tab: Tab) -> str:
    """The address to open. From now on the tab logs in with what was taken out of it."""
    if tab in _of_tab:
        _of_tab[tab].rejected = False
    if not (found := _USERINFO.fullmatch(url)):
        return url
    bare = found[1] + found[4]
    challenges = _of_tab[tab] = _of_tab.get(tab) or _Challenges(tab.channel)
    challenges.logins[origin_of(bare)] = {"username": unquote(found[2]), "password": unquote(found[3] or "")}
    patterns = [{"urlPattern": origin.rpartition(":")[0] + "*"} for origin in challenges.logins]
    await tab.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
    return bare


def was_used(tab: Tab) -> bool:
    """The browser remembers such a login."""
    return tab in _of_tab


def was_rejected(tab: Tab) -> bool:
    return tab in _of_tab and _of_tab[tab].rejected
