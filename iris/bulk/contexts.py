"""A warm Chromium that gives each row a context with nothing in it but the login.

A row that went well leaves its context to the next, wiped, so that the site's files and compiled scripts are at hand.
Where a context cannot be wiped, the next is made while a row runs.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from iris.actions import http_login
from iris.actions.waiting import UNREAD_MS
from iris.browser.drivers import AsyncDriver
from iris.browser.http_client import HttpClient
from iris.browser.opening import SharedChromium
from iris.browser.ports import PlaywrightPort
from iris.errors import IrisError
from iris.page.workspace import Workspace
from iris.port import Json, Port
from iris.runtime.session import Session
from iris.settings import Settings
from iris.urls import origin_in

LoginState = dict[str, Any] | None
_CLOSE_TIMEOUT_S = 20
_MOST_USES = 100  # Playwright keeps a tab's requests for as long as it is open.
_MOST_MISSES = 3


@dataclass(frozen=True)
class _Spare:
    state: LoginState
    settings: Settings
    session: asyncio.Future[Session]


class Contexts:
    def __init__(
        self, settings: Settings, new_session: Callable[[Port, Settings], Session], driver: AsyncDriver | None = None
    ) -> None:
        self._settings, self._new_session = settings, new_session
        self._chromium = SharedChromium(driver or AsyncDriver(), settings)
        self._spare: _Spare | None = None
        self._closing: asyncio.Task[None] | None = None
        self._taken: tuple[LoginState, Settings] = None, settings
        self._uses = self._misses = 0

    async def _open(self, state: LoginState, settings: Settings) -> Session:
        try:
            return self._session_on(await self._chromium.open(storage_state=state or None), settings)
        except IrisError:
            raise
        except Exception as error:  # Playwright reports the death of its own driver untyped.
            raise IrisError(f"The browser gave no page: {error}.", reason="browser_closed") from None

    def _session_on(self, port: PlaywrightPort, settings: Settings) -> Session:
        port.note_origins()
        return self._new_session(port, settings)

    async def _prepare(self, state: LoginState, settings: Settings) -> Session:
        """Not `Session.open`: its hold on requests is the whole browser's, and would judge the running row's."""
        session = await self._open(state, settings)
        with contextlib.suppress(IrisError):  # The row that takes it tries again.
            await session.workspace.tab()
        return session

    async def take(self, state: LoginState, settings: Settings, *, prepare_next: bool = True) -> Session:
        """It has yet to be opened."""
        self._taken = state, settings
        session = await self._take_spare(state, settings) or await self._open(state, settings)
        if prepare_next and self._misses >= _MOST_MISSES:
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

    async def http_client(self, cookies: list[Json]) -> HttpClient:
        return await self._chromium.http_client(cookies)

    async def give_back(self, session: Session) -> None:
        """For a row whose outcome no longer depends on what its page sends."""
        state, settings = self._taken
        self._uses += 1
        if self._spare is None and self._uses % _MOST_USES:
            port = await self._wiped(session, state)
            self._misses = 0 if port else self._misses + 1
            if port:
                successor = self._session_on(port, settings)
                successor.enforcer.interceptor.revalidates = True
                self._spare = _Spare(state, settings, asyncio.get_running_loop().create_future())
                return self._spare.session.set_result(successor)
        if session.enforcer.rules.watches_requests:
            return await session.close()
        await session.enforcer.interceptor.stop()
        await self._closed()
        self._closing = asyncio.ensure_future(session.close())

    async def _wiped(self, session: Session, state: LoginState) -> PlaywrightPort | None:
        assert isinstance(session.port, PlaywrightPort)
        workspace, open_requests = session.workspace, session.workspace.activity.open
        session.enforcer.interceptor.lets_pass = lambda _: False
        with contextlib.suppress(IrisError):
            # A request that outlives its page may yet bring a cookie.
            ended = await workspace.wait_until(
                lambda: all(r.answered for r in open_requests.values() if r.writes), UNREAD_MS
            )
            if ended and not _leaves_traces(workspace) and await session.port.wipe(state or {}):
                await session.let_go()
                return session.port.successor()
        return None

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


def _leaves_traces(workspace: Workspace) -> bool:
    """Whether the next row could meet something of this one that a wipe does not reach."""
    activity = workspace.activity
    # Only the page's own origin can be told to answer anew.
    cached = any(r.stays_fresh and r.fetches_data and not origin_in(r.url, [workspace.url]) for r in activity.requests)
    return cached or any(map(http_login.was_used, workspace.tabs))
