"""Where clients' pages come from: contexts of one Chromium, or the single browser of a profile or a debugging port."""

from __future__ import annotations

import asyncio
import contextlib
from typing import TYPE_CHECKING

from iris.errors import IrisError
from iris.mcp.flags import Config
from iris.settings import Settings

if TYPE_CHECKING:
    from iris.browser.opening import SharedChromium
    from iris.port import Port

_CLOSE_TIMEOUT_S = 5


class Browsers:
    def __init__(self, settings: Settings, config: Config) -> None:
        self._settings, self._config = settings, config
        self.single = bool(config.cdp_url or config.profile)
        """Whether there is one set of tabs and cookies, which only one client can have."""
        self._shared: SharedChromium | None = None
        self._for_previews: SharedChromium | None = None
        self._turn = asyncio.Lock()

    async def open(self) -> Port:
        from iris.browser import opening
        from iris.browser.drivers import AsyncDriver

        config = self._config
        async with self._turn:
            if config.cdp_url:
                return await opening.connect(AsyncDriver(), config.cdp_url)
            if config.profile:
                return await opening.launch(AsyncDriver(), self._settings, profile=config.profile, untrusted=True)
            if self._shared:
                try:
                    return await self._shared.open(storage_state=config.state)
                except Exception as error:  # Playwright reports the death of its own driver untyped.
                    if isinstance(error, IrisError) and error.reason in ("bad_state", "bad_setting"):
                        raise
                    await self.close()
            self._shared = opening.SharedChromium(AsyncDriver(), self._settings, untrusted=True)
            return await self._shared.open(storage_state=config.state)

    async def open_throwaway(self) -> Port:
        """A context with no login of any kind. Headers may be bound to a whole browser, so it is in another."""
        from iris.browser import opening
        from iris.browser.drivers import AsyncDriver

        logins = dict.fromkeys(("http_credentials", "extra_http_headers", "client_certificates"))
        settings = self._settings.model_copy(update={"browser": self._settings.browser.model_copy(update=logins)})
        async with self._turn:
            self._for_previews = self._for_previews or opening.SharedChromium(AsyncDriver(), settings, untrusted=True)
            return await self._for_previews.open()

    async def close(self) -> None:
        running, self._shared, self._for_previews = (self._shared, self._for_previews), None, None
        for shared in filter(None, running):
            with contextlib.suppress(Exception):  # It may be dead or hung already.
                await asyncio.wait_for(shared.close(), _CLOSE_TIMEOUT_S)
