"""The port, over Playwright's pages and DevTools sessions. Turns Playwright's errors into Iris's."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

from playwright.sync_api import Error, TimeoutError

from iris.browser import session_storage, wiping
from iris.browser.drivers import Driver
from iris.browser.options import ContextOptions
from iris.port import Channel, DialogAnswer, Json, PagePort, PortClosed, PortTimeout, ProtocolError, Reply, Server
from iris.remedies import Remedy
from iris.urls import site_address

T = TypeVar("T")
_KEPT_DOWNLOADS = 20
_POST_TIMEOUT_MS = 30_000


@contextlib.contextmanager
def _translated(gone: Callable[[], PortClosed | None]) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise gone() or PortTimeout("The page does not respond: a script may be looping.") from None
    except Error as error:
        text = error.message.splitlines()[0]
        if closed := gone():
            raise closed from None
        if "crashed" in text:
            raise PortClosed("The tab crashed.", reason="tab_crashed") from None
        if "has been closed" in text or "Target closed" in text or "Connection closed" in text:
            raise PortClosed("The frame, tab or browser was closed.", reason="tab_closed") from None
        raise ProtocolError(text) from None
    except Exception as error:
        if "Connection closed" not in str(error):  # Playwright's driver died, which it reports untyped.
            raise
        raise PortClosed("The browser closed or crashed.", reason="browser_closed") from None


class _Channel:
    def __init__(self, driver: Driver, session: Any, gone: Callable[[], PortClosed | None]) -> None:
        self._driver, self._session, self._gone = driver, session, gone
        self.closed = self.detached = False
        self._handlers: dict[str, tuple[Callable[[Json], None], ...]] = {}
        self._servers: dict[str, tuple[Server, ...]] = {}
        session.on("close", lambda _: setattr(self, "closed", True))

    async def send(self, method: str, params: Json | None = None, *, timeout_ms: float) -> Json:
        return await (await self.begin(method, params, timeout_ms=timeout_ms))()

    async def begin(self, method: str, params: Json | None = None, *, timeout_ms: float) -> Reply:
        if closed := self._gone():
            raise closed
        with _translated(self._gone):
            outcome = await self._driver.begin(lambda: self._session.send(method, params, timeout=max(timeout_ms, 1)))

        async def reply() -> Json:
            try:
                with _translated(self._gone):
                    answer: Json | Exception = await self._driver.wait(outcome)
                    if isinstance(answer, Exception):
                        raise answer
            except PortClosed:
                self.closed = True
                raise
            return answer

        return reply

    async def post(self, method: str, params: Json) -> None:
        with contextlib.suppress(PortClosed):  # Whoever sends the next command hears of it.
            await self.begin(method, params, timeout_ms=_POST_TIMEOUT_MS)

    def _listen(self, event: str) -> None:
        """Playwright copies an event for each listener, so there is only one."""
        if event in self._handlers:
            return

        def hear(params: Json) -> None:
            for each in self._handlers[event]:
                each(params)
            self._driver.wake()
            for server in self._servers.get(event, ()):
                if work := server(params):
                    self._driver.spawn(work)

        # Playwright works out a listener's signature at every event, unless it is given.
        hear.__signature__ = inspect.signature(hear)  # type: ignore[attr-defined]
        self._handlers[event] = ()
        self._session.on(event, hear)

    def on(self, event: str, handler: Callable[[Json], None]) -> None:
        self._listen(event)
        self._handlers[event] += (handler,)

    def off(self, event: str, handler: Callable[[Json], None]) -> None:
        self._handlers[event] = tuple(each for each in self._handlers[event] if each != handler)

    def serve(self, event: str, handler: Server) -> None:
        self._listen(event)
        self._servers[event] = (*self._servers.get(event, ()), handler)

    async def detach(self) -> None:
        if not self.closed and not self._gone():
            self.closed = self.detached = True
            with contextlib.suppress(Error):
                await self._driver.result(self._session.detach())


async def browser_channel(driver: Driver, browser: Any, gone: Callable[[], PortClosed | None]) -> Channel:
    with _translated(gone):
        return _Channel(driver, await driver.result(browser.new_browser_cdp_session()), gone)


class _Page:
    def __init__(self, port: PlaywrightPort, page: Any, opener: PagePort | None) -> None:
        self._port, self._driver = port, port.driver
        self.page, self.opener = page, opener
        self.downloads: list[str] = []
        self._downloads: dict[int, Any] = {}
        self._frames: dict[Any, _Channel] = {}
        self._main: _Channel | None = None
        self._crashed = False
        self._answer: DialogAnswer | None = None
        self._listeners: dict[str, Callable[[Any], None]] = {
            "popup": self._on_popup,
            "download": self._on_download,
            "crash": lambda _: setattr(self, "_crashed", True),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def listen(self, event: str, listener: Callable[[Any], None]) -> None:
        self._listeners[event] = listener
        self.page.on(event, listener)

    @property
    def gone(self) -> PortClosed | None:
        if closed := self._port.gone():
            return closed
        if self._crashed:
            return PortClosed("The tab crashed.", reason="tab_crashed")
        # The session ends a moment before Playwright says that the page has closed.
        closing = self._main is not None and self._main.closed and not self._main.detached
        return PortClosed("The tab was closed.", reason="tab_closed") if closing or self.page.is_closed() else None

    @property
    def url(self) -> str:
        return str(self.page.url)

    async def _do(self, call: Callable[[], Any]) -> Any:
        with _translated(lambda: self.gone):
            return await self._driver.result(call())

    async def _open(self, target: Any) -> _Channel:
        session = await self._do(lambda: self.page.context.new_cdp_session(target))
        return _Channel(self._driver, session, lambda: self.gone)

    async def channel(self) -> Channel:
        channel = await self._open(self.page)
        self._main = self._main if self._main and not self._main.closed else channel
        return channel

    async def new_frame_channels(self) -> list[Channel]:
        self._frames = {frame: channel for frame, channel in self._frames.items() if not channel.closed}
        opened: list[Channel] = []
        for frame in self.page.frames:
            if frame.parent_frame is not None and frame not in self._frames:
                # Refused for a frame that shares its parent's process, and so its session.
                with contextlib.suppress(ProtocolError, PortClosed):
                    self._frames[frame] = await self._open(frame)
                    opened.append(self._frames[frame])
        return opened

    async def session_storage(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for frame in self.page.frames:
            # Refused for a frame that shares its parent's process, which the parent's session then reads.
            with contextlib.suppress(ProtocolError, PortClosed):
                channel = await self._open(frame)
                found |= await session_storage.read(channel)
                await channel.detach()
        return found

    def answer_dialogs(self, answer: DialogAnswer | None) -> None:
        if answer and not self._answer:
            self.listen("dialog", lambda dialog: self._driver.spawn(self._on_dialog(dialog)))
        elif self._answer and not answer:
            self.page.remove_listener("dialog", self._listeners.pop("dialog"))
        self._answer = answer

    async def _on_dialog(self, dialog: Any) -> None:
        text = self._answer(dialog.type, dialog.message) if self._answer else None
        with contextlib.suppress(Error):  # The user's own listener may have answered first.
            await self._driver.result(dialog.dismiss() if text is None else dialog.accept(text or dialog.default_value))

    def _on_popup(self, popup: Any) -> None:
        self._port.adopt(popup, self)

    def _on_download(self, download: Any) -> None:
        self._downloads[len(self.downloads)] = download
        self._downloads.pop(len(self.downloads) - _KEPT_DOWNLOADS, None)
        self.downloads.append(download.suggested_filename)

    async def save_download(self, index: int, path: Path) -> None:
        await self._do(lambda: self._downloads[index].save_as(path))

    async def screenshot(self, *, full_page: bool, timeout_ms: float) -> bytes:
        # Hiding the caret would change the page's styles.
        options = {"full_page": full_page, "timeout": timeout_ms, "caret": "initial", "scale": "css"}
        return bytes(await self._do(lambda: self.page.screenshot(**options)))

    async def resize(self, width: int, height: int) -> None:
        await self._do(lambda: self.page.set_viewport_size({"width": width, "height": height}))

    async def bring_to_front(self) -> None:
        await self._do(self.page.bring_to_front)

    async def close(self) -> None:
        with contextlib.suppress(PortClosed, ProtocolError):
            await self._do(self.page.close)

    def let_go(self) -> None:
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self._listeners, self._answer = {}, None


class PlaywrightPort:
    """`owned` lists what to close at the end, in order: nothing for a borrowed page."""

    def __init__(self, driver: Driver, page: Any, *, borrowed: bool, owned: list[Any]) -> None:
        self.driver, self._context, self._owned = driver, page.context, owned
        self._browser = page.context.browser
        self._pages: list[_Page] = []
        self.pages: list[PagePort] = []
        self._catch_up: Callable[[], Coroutine[Any, Any, None]] | None = None
        self._watched: list[tuple[Any, Any]] = []
        self._headers: Channel | None = None
        self.secrets: list[str] = []
        self._origins, self._viewport = set[str](), page.viewport_size
        self._tabs_had = 0
        first = self.adopt(page, None)
        self.borrowed: PagePort | None = first if borrowed else None

    def adopt(self, page: Any, opener: PagePort | None) -> _Page:
        # The context's "page" event comes before the opener's "popup".
        if known := next((known for known in self._pages if known.page is page), None):
            known.opener = known.opener or opener
            return known
        self._pages = [known for known in self._pages if not known.page.is_closed()]
        self._pages.append(_Page(self, page, opener))
        self._tabs_had += 1
        self.pages[:] = self._pages
        return self._pages[-1]

    def gone(self) -> PortClosed | None:
        if self._browser is not None and not self._browser.is_connected():
            return PortClosed(
                "The browser closed or crashed.", reason="browser_closed", remedies=[Remedy("launch_again")]
            )
        return None

    async def new_page(self, like: PagePort | None = None) -> PagePort:
        stored = [await page.session_storage() for page in self._pages if page is like and not page.gone]
        with _translated(self.gone):
            page = await self.driver.result(self._context.new_page())
            for items in stored:
                await session_storage.restore(self.driver, page, {session_storage.KEY: items})
            return self.adopt(page, None)

    async def watch(self, catch_up: Callable[[], Coroutine[Any, Any, None]] | None) -> None:
        was, self._catch_up = self._catch_up, catch_up
        if catch_up and not was:
            self._context.on("page", self._on_page)
            for known in list(self._pages):
                await self._hold_actions(known.page)
        elif was and not catch_up:
            self._context.remove_listener("page", self._on_page)
            while self._watched:
                page, anything = self._watched.pop()
                with contextlib.suppress(Error):
                    await self.driver.result(page.remove_locator_handler(anything))

    @contextlib.contextmanager
    def adopting(self, opener: PagePort) -> Iterator[None]:
        def adopt(page: Any) -> None:
            self.adopt(page, opener)

        self._context.on("page", adopt)
        try:
            yield
        finally:
            self._context.remove_listener("page", adopt)

    def _on_page(self, page: Any) -> None:
        async def greet() -> None:
            await self._hold_actions(page)
            await self._run_catch_up()

        self.adopt(page, None)
        self.driver.spawn(greet())

    async def _run_catch_up(self) -> None:
        if self._catch_up:
            await self._catch_up()

    async def _hold_actions(self, page: Any) -> None:
        def handler() -> Any:
            return self.driver.callback(self._run_catch_up())

        # Playwright runs a locator's handler before each action, for as long as that locator is visible.
        anything = page.locator("html, body, body > *").filter(visible=True).first
        self._watched.append((page, anything))
        with contextlib.suppress(Error):
            await self.driver.result(page.add_locator_handler(anything, handler, no_wait_after=True))

    async def browser_channel(self) -> Channel:
        if self._browser is None:
            raise ProtocolError("This page's browser cannot be reached, so its requests cannot be held.")
        return await browser_channel(self.driver, self._browser, self.gone)

    async def follow(self, options: ContextOptions) -> None:
        """Do the part of the context's options that Playwright does not."""
        self.secrets = options.secrets
        if options.bound_headers:
            self._headers = await self.browser_channel()
            await options.send_bound_headers(self._headers)

    async def pause(self, ms: float) -> None:
        await self.driver.pause(ms, next((page for page in self._pages if not page.gone), self._pages[0]).page)

    async def next_event(self, ms: float) -> None:
        try:
            await self.driver.next_event(ms)
        except Error:
            await self.pause(ms)

    async def offload(self, work: Callable[[], T]) -> T:
        return await self.driver.offload(work)

    async def ask(self, callback: Callable[[Any], T | Awaitable[T]], argument: Any) -> T:
        return await self.driver.ask(callback, argument)

    async def storage_state(self) -> Json:
        with _translated(self.gone):
            state = dict(await self.driver.result(self._context.storage_state(indexed_db=True)))
        found: dict[str, dict[str, str]] = {}
        for page in [page for page in self._pages if not page.gone]:
            for origin, items in (await page.session_storage()).items():
                found.setdefault(origin, {}).update(items)
        return {**state, session_storage.KEY: found} if found else state

    async def restore_session_storage(self, state: Json) -> None:
        with _translated(self.gone):
            await session_storage.restore(self.driver, self._pages[0].page, state)

    def note_origins(self) -> None:
        """From now on, as `wipe` must know them."""
        self._pages[0].listen("framenavigated", lambda frame: self._origins.add(site_address(frame.url)))

    async def wipe(self, state: Json) -> bool:
        """Leave only this login in the context. False, with nothing done, if that cannot be made sure of."""
        origins = [origin for origin in self._origins if not origin.startswith("about:")]
        if self._tabs_had > 1 or len(origins) != 1 or self._pages[0].page.viewport_size != self._viewport:
            return False
        if not origins[0].startswith("http") or not wiping.can_wipe(state, origins[0]):
            return False
        with _translated(self.gone):
            await wiping.wipe(self.driver, self._pages[0].page, state, origins[0])
        return True

    def successor(self) -> PlaywrightPort:
        """A port that takes over the tab and its context, and knows nothing of what was done there."""
        self._pages[0].let_go()
        port = PlaywrightPort(self.driver, self._pages[0].page, borrowed=False, owned=self._owned)
        port.secrets = self.secrets
        return port

    async def close_pages(self) -> None:
        for page in self._pages:
            if self._owned and page is not self.borrowed:
                await page.close()

    async def close(self) -> None:
        try:
            for page in self._pages:
                page.let_go()
            if self._headers and not self._owned:
                await self._headers.detach()
            for resource in self._owned:
                with contextlib.suppress(PortClosed, ProtocolError), _translated(self.gone):
                    await self.driver.result(resource.close())
        finally:
            await self.driver.stop()
