"""A warm Chromium that gives each row a browser context of its own, made while the row before it runs."""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any

from iris.browser.drivers import AsyncDriver
from iris.browser.opening import SharedChromium
from iris.errors import IrisError
from iris.port import Port
from iris.runtime.session import Session
from iris.settings import Settings

LoginState = dict[str, Any] | None
_CLOSE_TIMEOUT_S = 20


class Contexts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._chromium = SharedChromium(AsyncDriver(), settings)
        self._spare: tuple[LoginState, asyncio.Task[Port]] | None = None
        self._closing: asyncio.Task[None] | None = None

    async def _open(self, state: LoginState) -> Port:
        try:
            return await self._chromium.open(storage_state=state)
        except IrisError:
            raise
        except Exception as error:  # Playwright reports the death of its own driver untyped.
            raise IrisError(f"The browser gave no page: {error}.", reason="browser_closed") from None

    async def take(self, state: LoginState, *, prepare_next: bool = True) -> Port:
        """A context that no page has been loaded in."""
        port = await self._take_spare(state) or await self._open(state)
        if prepare_next:
            self._spare = state, asyncio.ensure_future(self._open(state))
        return port

    async def _take_spare(self, state: LoginState) -> Port | None:
        spare, self._spare = self._spare, None
        if spare:
            with contextlib.suppress(IrisError):
                port = await spare[1]
                if spare[0] is state and not port.pages[0].gone:
                    return port
                await port.close()
        return None

    async def close_later(self, session: Session) -> None:
        """For a row whose outcome no longer depends on what its page sends."""
        await session.enforcer.interceptor.stop()
        await self._closed()
        self._closing = asyncio.ensure_future(session.close())

    async def _closed(self) -> None:
        closing, self._closing = self._closing, None
        if closing:
            with contextlib.suppress(IrisError):
                await closing

    async def close(self) -> None:
        """It starts again when next used."""
        chromium, self._chromium = self._chromium, SharedChromium(AsyncDriver(), self._settings)
        spare, self._spare = self._spare, None

        async def everything() -> None:
            await asyncio.gather(self._closed(), *([spare[1]] if spare else []), return_exceptions=True)
            await chromium.close()

        with contextlib.suppress(Exception):  # A browser that has died may fail in any way, or never answer.
            await asyncio.wait_for(everything(), _CLOSE_TIMEOUT_S)
