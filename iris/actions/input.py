"""The only way from a handler to the page's input. Authorisation makes one, and it notes by itself what was sent."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Sequence
from typing import TypeVar

from iris.page.keys import MODIFIERS, events_for
from iris.page.tab import DocumentGone, Tab
from iris.page.workspace import Workspace
from iris.port import Channel, Json, PortClosed

T = TypeVar("T")
Point = tuple[float, float]
_MOUSE = "Input.dispatchMouseEvent"
_BUTTONS = {"left": 1, "right": 2}


def closed_itself(tab: Tab, error: PortClosed) -> bool:
    """A pop-up may, and its opener is then current again."""
    return error.reason == "tab_closed" and tab.page.opener is not None


def _mouse(kind: str, point: Point, button: str = "none", count: int = 0, modifiers: int = 0) -> Json:
    held = 0 if kind == "mouseReleased" else _BUTTONS.get(button, 0)
    event = {"type": kind, "x": point[0], "y": point[1], "button": button, "buttons": held, "clickCount": count}
    return {**event, "modifiers": modifiers, "force": 0.5 if held else 0}


class Input:
    def __init__(self, workspace: Workspace, tab: Tab | None) -> None:
        """`tab` is the one that holds the authorised element. Without one, input goes to the current tab."""
        self._workspace, self._own_tab, self._sent = workspace, tab, False

    @property
    def sent(self) -> bool:
        """Whether anything may have reached the page. It is true before the sending, which can be cut off."""
        return self._sent

    def withdraw(self) -> None:
        """The page has shown that nothing sent through this object arrived, so the attempt may be repeated."""
        self._sent = False

    async def _tab(self) -> Tab:
        return self._own_tab or await self._workspace.tab()

    async def _send(self, method: str, params: Json, wait: bool) -> None:
        """The answer can be lost to the very navigation or approval that the input set off."""
        tab, self._sent = await self._tab(), True
        try:
            await (tab.send(method, params) if wait else tab.channel.post(method, params))
        except DocumentGone:
            pass
        except PortClosed as error:
            if not closed_itself(tab, error):
                raise

    async def approach(self, point: Point, *, wait: bool = True) -> None:
        """Bring the pointer to where it will press. Repeating that is harmless, so it does not count as sent."""
        tab, event = await self._tab(), _mouse("mouseMoved", point)
        await (tab.send(_MOUSE, event) if wait else tab.channel.post(_MOUSE, event))

    async def move(self, point: Point, button: str = "none", modifiers: int = 0) -> None:
        await self._send(_MOUSE, _mouse("mouseMoved", point, button, 0, modifiers), True)

    async def down(self, point: Point, button: str, count: int, modifiers: int = 0, *, wait: bool = True) -> None:
        await self._send(_MOUSE, _mouse("mousePressed", point, button, count, modifiers), wait)

    async def up(self, point: Point, button: str, count: int, modifiers: int = 0) -> None:
        await self._send(_MOUSE, _mouse("mouseReleased", point, button, count, modifiers), True)

    async def drag_event(self, kind: str, point: Point, data: Json | None) -> None:
        await self._send("Input.dispatchDragEvent", {"type": kind, "x": point[0], "y": point[1], "data": data}, True)

    async def key_event(self, event: Json, *, wait: bool = True) -> None:
        await self._send("Input.dispatchKeyEvent", event, wait)

    async def press(self, chord: str) -> None:
        for event in events_for(chord):
            await self.key_event(event)

    @contextlib.asynccontextmanager
    async def holding(self, keys: Sequence[str]) -> AsyncIterator[int]:
        """Keep modifier keys down, for the pages that follow keys themselves. Gives their bits for mouse events."""
        events = events_for("+".join(keys))
        for event in events[: len(keys)]:
            await self.key_event(event)
        try:
            yield sum({MODIFIERS[key] for key in keys})
        finally:
            for event in events[len(keys) :]:
                await self.key_event(event, wait=False)

    async def insert(self, text: str, *, wait: bool = True) -> None:
        await self._send("Input.insertText", {"text": text}, wait)

    async def set_files(self, field: Json, paths: tuple[str, ...], channel: Channel) -> None:
        await self.perform((await self._tab()).send("DOM.setFileInputFiles", {**field, "files": paths}, channel))

    async def navigate(self, url: str, timeout_ms: float) -> Json:
        return await self.perform(
            (await self._tab()).channel.send("Page.navigate", {"url": url}, timeout_ms=timeout_ms)
        )

    async def traverse(self, entry_id: int | None) -> None:
        """Go to an entry of the tab's history, or with none load the page again."""
        method = "Page.reload" if entry_id is None else "Page.navigateToHistoryEntry"
        await self._send(method, {} if entry_id is None else {"entryId": entry_id}, True)

    async def perform(self, change: Awaitable[T]) -> T:
        """Any other change, such as scrolling or closing a tab."""
        self._sent = True
        return await change

    def answer(self, text: str | None) -> str | None:
        """The answer to a dialog, on its way to the browser."""
        self._sent = True
        return text
