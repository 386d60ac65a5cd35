"""Load the server while Playwright and Chromium start. Imports run in a thread, so that the loop can talk to those."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

from iris.loading import uncollected
from iris.mcp.flags import Config

if TYPE_CHECKING:
    from iris.mcp.browsers import Browsers
    from iris.settings import Settings


@contextlib.asynccontextmanager
async def starting(
    read_settings: Callable[[], Settings], config: Config, module: str
) -> AsyncIterator[tuple[Settings, Browsers]]:
    """Entered once `module` is loaded. If the block fails, what was started is closed."""
    async with contextlib.AsyncExitStack() as on_failure:
        with uncollected():
            driver = None
            if config.starts_early:
                from iris.browser.early_driver import EarlyDriver

                driver = EarlyDriver()
                on_failure.push_async_callback(driver.stop)
                await driver.start_early()
            settings = await asyncio.to_thread(read_settings)
            from iris.mcp.browsers import Browsers

            browsers = Browsers(settings, config)
            on_failure.push_async_callback(browsers.close)
            browsers.start_early(driver)
            await asyncio.to_thread(importlib.import_module, module)
        yield settings, browsers
        on_failure.pop_all()
