"""The one thing the core awaits. `iris.browser` implements it over Playwright, for sync and async users alike.

The sync driver's methods never suspend, so one `send(None)` runs the core to its end. The core therefore uses no
event loop, and every call that can hang takes a timeout.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from iris.errors import IrisError

T = TypeVar("T")
Json = dict[str, Any]
Reply = Callable[[], Awaitable[Json]]
"""Waits for the answer to a command that was begun. It need not be called."""
Server = Callable[[Json], Coroutine[Any, Any, None] | None]
"""Gives what is to be done about an event, if anything."""
DialogAnswer = Callable[[str, str], str | None]
"""From a dialog's type and message to the text to accept it with, or None to dismiss it."""


class PortTimeout(IrisError):
    """No answer in time. The command may still take effect."""

    def __init__(self, message: str) -> None:
        super().__init__(message, reason="page_unresponsive")


class PortClosed(IrisError):
    """The frame, the tab or the browser is gone."""


class ProtocolError(IrisError):
    """Chromium refused a command."""

    def __init__(self, message: str) -> None:
        super().__init__(message, reason="browser_error")


class Channel(Protocol):
    """A DevTools session."""

    closed: bool

    async def send(self, method: str, params: Json | None = None, *, timeout_ms: float) -> Json: ...

    async def begin(self, method: str, params: Json | None = None, *, timeout_ms: float) -> Reply:
        """Send now and wait later, so that several commands share one round trip."""

    async def post(self, method: str, params: Json) -> None:
        """Send without waiting for the answer. Commands still arrive in order."""

    def on(self, event: str, handler: Callable[[Json], None]) -> None: ...

    def off(self, event: str, handler: Callable[[Json], None]) -> None: ...

    def serve(self, event: str, handler: Server) -> None:
        """Like `on`, for a handler that awaits the port. It runs while other calls are still waiting."""

    async def detach(self) -> None: ...


class PagePort(Protocol):
    page: Any
    opener: PagePort | None
    downloads: list[str]
    """Suggested names, in order of arrival."""

    def listen(self, event: str, listener: Callable[[Any], None]) -> None:
        """To one of Playwright's own events, for as long as the port has the page."""

    @property
    def gone(self) -> PortClosed | None: ...

    @property
    def url(self) -> str: ...

    async def channel(self) -> Channel: ...

    async def new_frame_channels(self) -> list[Channel]:
        """Sessions for the frames in other processes that have none yet."""

    def answer_dialogs(self, answer: DialogAnswer | None) -> None: ...

    async def save_download(self, index: int, path: Path) -> None: ...

    async def screenshot(self, *, full_page: bool, timeout_ms: float) -> bytes: ...

    async def resize(self, width: int, height: int) -> None: ...

    async def bring_to_front(self) -> None: ...

    async def close(self) -> None: ...


class Port(Protocol):
    pages: list[PagePort]
    """The first page, then each pop-up and new tab as it opens."""
    borrowed: PagePort | None
    """A page that is the user's, and so is never closed."""
    secrets: list[str]
    """Those that the browser was started with."""

    async def new_page(self, like: PagePort | None = None) -> PagePort:
        """It gets the `sessionStorage` of the tab that it is `like`, where some sites keep their login."""

    async def watch(self, catch_up: Callable[[], Coroutine[Any, Any, None]] | None) -> None:
        """While set, adopt every new page of the context, and run `catch_up` when one arrives and before each of the
        user's own Playwright actions, which waits for it. So a recorder is in a tab or frame before its first input.
        """

    def adopting(self, opener: PagePort) -> AbstractContextManager[None]:
        """Meanwhile, any new page is the opener's. A link opened with a key held has no opener of its own."""

    async def browser_channel(self) -> Channel: ...

    async def pause(self, ms: float) -> None:
        """Let events arrive."""

    async def next_event(self, ms: float) -> None:
        """Like `pause`, but ends as soon as a channel's listener has heard something."""

    async def offload(self, work: Callable[[], T]) -> T:
        """Run blocking work without stalling an event loop."""

    async def ask(self, callback: Callable[[Any], T | Awaitable[T]], argument: Any) -> T:
        """Call the user's function, which under the async API may be a coroutine function."""

    async def storage_state(self) -> Json:
        """Playwright's, with the open tabs' `sessionStorage` if they have any."""

    async def restore_session_storage(self, state: Json) -> None:
        """Into the first tab, which is left blank."""

    async def close_pages(self) -> None:
        """Close what Iris opened, while requests can still be stopped."""

    async def close(self) -> None: ...


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    __tracebackhide__ = True
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    coroutine.close()
    raise RuntimeError("the core awaited something other than the port")
