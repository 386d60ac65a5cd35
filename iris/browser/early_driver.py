"""Playwright's own process takes as long to start as Iris takes to import, so a server or a worker starts it first."""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any

from iris.browser.drivers import AsyncDriver


class EarlyDriver(AsyncDriver):
    _starting: asyncio.Task[Any] | None = None

    async def start_early(self) -> None:
        """Returns at once. `start` gives the result, or the error."""
        self._starting = asyncio.ensure_future(super().start())
        await asyncio.sleep(0)  # It does its imports before the caller's thread can slow them.

    async def start(self) -> Any:
        starting, self._starting = self._starting, None
        return await (starting or super().start())

    async def stop(self) -> None:
        if self._starting:
            with contextlib.suppress(Exception):  # Then there is nothing to stop.
                await self.start()
        await super().stop()
