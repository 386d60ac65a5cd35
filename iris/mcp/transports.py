"""Run the server over stdio or HTTP until it is told to stop, and close the browser on the way out."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from iris.mcp.flags import Config
from iris.mcp.startup import starting

if TYPE_CHECKING:
    from iris.settings import Settings

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def serve(read_settings: Callable[[], Settings], config: Config) -> None:
    asyncio.run(_serve(read_settings, config))


async def _serve(read_settings: Callable[[], Settings], config: Config) -> None:
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[Any] = loop.create_future()

    def on_signal(number: int) -> None:
        if stop.done():  # Asked twice. Chromium goes when its driver loses this process.
            _exit(number)
        stop.set_result(number)

    for number in _STOPS:
        with contextlib.suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, on_signal, number)
    async with starting(read_settings, config, "iris.mcp.app") as (settings, browsers):
        from iris.mcp.app import IrisServer

        app = IrisServer(settings, config, browsers)
    serving: asyncio.Future[Any]
    if config.http:
        from iris.mcp.web import serve_http

        serving = asyncio.ensure_future(serve_http(app, config))
    else:
        if config.browser_tools:
            app.clients.get("stdio")  # The Claude Code hook follows its sentinel from the start.
        serving = asyncio.ensure_future(app.run_stdio_async())
    try:
        await asyncio.wait([serving, stop], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await app.clients.close()
    if stop.done():
        _exit(stop.result())
    serving.result()


def _exit(number: int) -> NoReturn:
    # An ordinary exit would wait for the thread that reads stdin, or for a client's open stream.
    sys.stderr.flush()
    os._exit(130 if number == signal.SIGINT else 0)
