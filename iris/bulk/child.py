"""A worker of the one-machine engine. It takes orders as lines of JSON on standard input, and ends when that does."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iris.browser.early_driver import EarlyDriver
from iris.cell_values import load_values
from iris.errors import IrisError
from iris.loading import uncollected

if TYPE_CHECKING:
    from iris.bulk.runner import RowRunner
    from iris.policy.rules import Approval


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The driver decides what Ctrl-C means.
    # Nothing else that prints, or that this process starts, may touch the two pipes.
    orders, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    asyncio.run(_Child(orders, replies).serve())


class _Child:
    def __init__(self, orders: int, replies: int) -> None:
        self._input, self._output = open(orders, "rb"), open(replies, "wb")  # noqa: SIM115
        self._orders: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._answers: asyncio.Queue[bool | None] = asyncio.Queue()
        self._asking = asyncio.Lock()
        self._runner: RowRunner | None = None
        self._ended = False

    def _say(self, **message: Any) -> None:
        with contextlib.suppress(OSError):  # The driver is gone, and the store has all that matters.
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(ValueError):  # The driver died in the middle of a line.
                for line in self._input:
                    loop.call_soon_threadsafe(self._receive, json.loads(line))
            loop.call_soon_threadsafe(self._receive, None)

    def _receive(self, message: dict[str, Any] | None) -> None:
        if message is None:
            self._ended = True
            self._answers.put_nowait(None)
            if self._runner:
                self._runner.stopping = True
        if message and "answer" in message:
            self._answers.put_nowait(message["answer"])
        else:
            self._orders.put_nowait(message)

    async def _ask(self, approval: Approval) -> bool | None:
        async with self._asking:
            if self._ended:
                return None
            self._say(question=approval.model_dump())
            return await self._answers.get()

    async def serve(self) -> None:
        threading.Thread(target=self._listen, args=(asyncio.get_running_loop(),), daemon=True).start()
        driver = EarlyDriver()
        try:
            with uncollected():
                await driver.start_early()
                await asyncio.to_thread(importlib.import_module, "iris.bulk.runner")
            await self._work(driver)
        finally:
            await driver.stop()

    async def _work(self, driver: EarlyDriver) -> None:
        from iris.bulk.attempt import Ticket
        from iris.bulk.records import Instructions, Job
        from iris.bulk.runner import RowRunner
        from iris.bulk.store import open_store
        from iris.sentinel.shared_go_ahead import SharedGoAhead
        from iris.settings import Settings

        if (start := await self._orders.get()) is None:
            return
        settings, job = Settings.model_validate(start["settings"]), Job.model_validate(start["job"])
        instructions = Instructions.model_validate(start["instructions"])
        go_ahead = SharedGoAhead(settings, f"Run {job.lesson} for each row")
        try:
            place = Path(start["store_file"]) if start["store_file"] else start["store"]
            with open_store(settings, place) as store, contextlib.closing(go_ahead):
                ask = self._ask if start["asks"] else None
                runner = self._runner = RowRunner(store, settings, go_ahead, ask, driver)
                try:
                    self._say(idle=True)
                    while (order := await self._orders.get()) and not self._ended:
                        ticket = Ticket(job, order["key"], order["claim"])
                        await runner.run(ticket, instructions, load_values(order["params"]))
                        self._say(idle=True)
                finally:
                    await runner.close()
        except IrisError as error:
            self._say(fatal=str(error))
            sys.exit(1)
