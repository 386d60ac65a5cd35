"""A warm Chromium that gives each row a session in a browser context of its own, made while the row before it runs."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from iris.browser.drivers import AsyncDriver
from iris.browser.opening import SharedChromium
from iris.errors import IrisError
from iris.port import Port
from iris.runtime.session import Session
from iris.settings import Settings

LoginState = dict[str, Any] | None
_CLOSE_TIMEOUT_S = 20


@dataclass(frozen=True)
class _Spare:
    state: LoginState
    settings: Settings
    session: asyncio.Task[Session]


class Contexts:
    def __init__(
        self, settings: Settings, new_session: Callable[[Port, Settings], Session], driver: AsyncDriver | None = None
    ) -> None:
        self._settings, self._new_session = settings, new_session
        self._chromium = SharedChromium(driver or AsyncDriver(), settings)
        self._spare: _Spare | None = None
        self._closing: asyncio.Task[None] | None = None

    async def _open(self, state: LoginState, settings: Settings) -> Session:
        try:
            return self._new_session(await self._chromium.open(storage_state=state), settings)
        except IrisError:
            raise
        except Exception as error:  # Playwright reports the death of its own driver untyped.
            raise IrisError(f"The browser gave no page: {error}.", reason="browser_closed") from None

    async def _prepare(self, state: LoginState, settings: Settings) -> Session:
        """Not `Session.open`: its hold on requests is the whole browser's, and would judge the running row's."""
        session = await self._open(state, settings)
        with contextlib.suppress(IrisError):  # The row that takes it tries again.
            await session.workspace.tab()
        return session

    async def take(self, state: LoginState, settings: Settings, *, prepare_next: bool = True) -> Session:
        """In a context that no page has been loaded in. It has yet to be opened."""
        session = await self._take_spare(state, settings) or await self._open(state, settings)
        if prepare_next:
            self._spare = _Spare(state, settings, asyncio.ensure_future(self._prepare(state, settings)))
        return session

    async def _take_spare(self, state: LoginState, settings: Settings) -> Session | None:
        spare, self._spare = self._spare, None
        if spare:
            with contextlib.suppress(IrisError):
                session = await spare.session
                if spare.state is state and spare.settings == settings and not session.workspace.page.gone:
                    return session
                await session.close()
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
            await asyncio.gather(self._closed(), *([spare.session] if spare else []), return_exceptions=True)
            await chromium.close()

        with contextlib.suppress(Exception):  # A browser that has died may fail in any way, or never answer.
            await asyncio.wait_for(everything(), _CLOSE_TIMEOUT_S)
