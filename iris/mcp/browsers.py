"""Where clients' pages come from: contexts of one Chromium, or the single browser of a profile or a debugging port."""

from __future__ import annotations

import asyncio
import contextlib
from typing import TYPE_CHECKING

from iris.errors import IrisError
from iris.mcp.flags import Config
from iris.settings import Settings

if TYPE_CHECKING:
    from iris.browser.drivers import Driver
    from iris.browser.opening import SharedChromium
    from iris.port import Port

_CLOSE_TIMEOUT_S = 5
_UNUSED_S = 30


class Browsers:
    def __init__(self, settings: Settings, config: Config) -> None:
        self._settings, self._config = settings, config
        self.single = bool(config.cdp_url or config.profile)
        """Whether there is one set of tabs and cookies, which only one client can have."""
        self._shared: SharedChromium | None = None
        self._for_previews: SharedChromium | None = None
        self._turn = asyncio.Lock()
        self._early: asyncio.Task[Port | None] | None = None
        """The start of `_shared`, until a client asks for a page."""
        self._expiry: asyncio.Task[None] | None = None

    def start_early(self, driver: Driver | None = None) -> None:
        """Get ready for a first call, and let go if none comes. A failure is left for that call to meet and report."""
        if not self._config.starts_early or self._turn.locked():
            return
        from iris.browser.drivers import AsyncDriver
        from iris.browser.opening import SharedChromium

        if self._shared is None:
            self._shared = SharedChromium(driver or AsyncDriver(), self._settings)
            self._early = asyncio.ensure_future(self._prepare(self._shared))
        if self._expiry:
            self._expiry.cancel()
        self._expiry = asyncio.ensure_future(self._expire()) if self._early else None

    async def _prepare(self, shared: SharedChromium) -> Port | None:
        if self._settings.headless:  # Nobody has asked for a window yet.
            with contextlib.suppress(Exception):
                if self._config.state is None:  # A saved login is read when it is needed.
                    return await shared.open()
                await shared.start()
        return None

    async def _expire(self) -> None:
        await asyncio.sleep(_UNUSED_S)
        async with self._turn:
            self._expiry = None
            await self._close_shared()

    async def _take_early(self) -> Port | None:
        early, expiry, self._early, self._expiry = self._early, self._expiry, None, None
        if expiry:
            expiry.cancel()
        port = await early if early else None
        return port if port and not port.pages[0].gone else None

    async def open(self) -> Port:
        from iris.browser import opening
        from iris.browser.drivers import AsyncDriver

        config = self._config
        async with self._turn:
            if config.cdp_url:
                return await opening.connect(AsyncDriver(), config.cdp_url)
            if config.profile:
                return await opening.launch(AsyncDriver(), self._settings, profile=config.profile)
            if port := await self._take_early():
                return port
            if self._shared:
                try:
                    return await self._shared.open(storage_state=config.state)
                except Exception as error:  # Playwright reports the death of its own driver untyped.
                    if isinstance(error, IrisError) and error.reason in ("bad_state", "bad_setting"):
                        raise
                    await self.close()
            self._shared = opening.SharedChromium(AsyncDriver(), self._settings)
            return await self._shared.open(storage_state=config.state)

    async def open_throwaway(self) -> Port:
        """A context with no login of any kind. Headers may be bound to a whole browser, so it is in another."""
        from iris.browser import opening
        from iris.browser.drivers import AsyncDriver

        logins = dict.fromkeys(("http_credentials", "extra_http_headers", "client_certificates"))
        settings = self._settings.model_copy(update={"browser": self._settings.browser.model_copy(update=logins)})
        async with self._turn:
            self._for_previews = self._for_previews or opening.SharedChromium(AsyncDriver(), settings)
            return await self._for_previews.open()

    async def _close_shared(self) -> None:
        with contextlib.suppress(asyncio.TimeoutError):  # A launch that is cut short leaves its files behind.
            await asyncio.wait_for(self._take_early(), _CLOSE_TIMEOUT_S)
        shared, self._shared = self._shared, None
        await _close(shared)

    async def close(self) -> None:
        for_previews, self._for_previews = self._for_previews, None
        await self._close_shared()
        await _close(for_previews)


async def _close(shared: SharedChromium | None) -> None:
    if shared:
        with contextlib.suppress(Exception):  # It may be dead or hung already.
            await asyncio.wait_for(shared.close(), _CLOSE_TIMEOUT_S)
