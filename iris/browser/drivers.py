"""The two ways of calling Playwright. Everything else in this package is written once, over either."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import Any, Protocol, TypeVar

import greenlet
from playwright.sync_api import Error

from iris.errors import UsageError
from iris.port import run_sync

T = TypeVar("T")


class Driver(Protocol):
    async def start(self) -> Any:
        """A running Playwright."""

    async def stop(self) -> None: ...

    async def result(self, value: Any) -> Any:
        """The outcome of a Playwright call that was just made."""

    async def begin(self, call: Callable[[], Any]) -> asyncio.Future[Any]:
        """Make a Playwright call without waiting. The future's result is the call's, or the error that it raised."""

    async def wait(self, future: asyncio.Future[T]) -> T: ...

    async def next_event(self, ms: float) -> None:
        """Wait for `wake`, or for the time to pass."""

    def wake(self) -> None: ...

    def spawn(self, work: Coroutine[Any, Any, None]) -> None: ...

    def callback(self, work: Coroutine[Any, Any, None]) -> Any:
        """What a function that Playwright calls and waits for must return."""

    async def pause(self, ms: float, page: Any) -> None: ...

    async def offload(self, work: Callable[[], T]) -> T: ...

    async def ask(self, callback: Callable[[Any], T | Awaitable[T]], argument: Any) -> T: ...


class _Shared(threading.local):
    """A thread can run one sync Playwright, so its browsers share it."""

    playwright: Any = None
    users = 0
    outer_loop: asyncio.AbstractEventLoop | None = None


_shared = _Shared()


@contextlib.contextmanager
def _resuming(caller: greenlet.greenlet) -> Iterator[Callable[..., None]]:
    """A callback that switches to the caller, and does nothing once the caller has gone on, as after Ctrl-C."""
    waiting = [caller]
    try:
        yield lambda *_: waiting[0].switch() if waiting else None
    finally:
        waiting.clear()


def _foreign(owner: str) -> UsageError:
    message = f"A browser works only in the {owner} that opened it. Use it there, or open one for each {owner}."
    return UsageError(message, reason="wrong_thread")


class _Sleepers:
    """Those who wait for an event."""

    def __init__(self) -> None:
        self._sleepers: set[asyncio.Future[None]] = set()

    @contextlib.contextmanager
    def _alarm(self, loop: asyncio.AbstractEventLoop, ms: float) -> Iterator[asyncio.Future[None]]:
        alarm = loop.create_future()
        timer = loop.call_later(ms / 1000, self.wake)
        self._sleepers.add(alarm)
        try:
            yield alarm
        finally:
            timer.cancel()
            self._sleepers.discard(alarm)

    def wake(self) -> None:
        for alarm in self._sleepers:
            if not alarm.done():
                alarm.set_result(None)


class SyncDriver(_Sleepers):
    """The sync API has no call that does not wait. So one is left to wait in a greenlet, as its listeners are."""

    def __init__(self) -> None:
        super().__init__()
        self._started = False
        self._thread = threading.get_ident()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._dispatcher: greenlet.greenlet | None = None
        """The greenlet in which Playwright runs its loop."""

    async def start(self) -> Any:
        from playwright.sync_api import sync_playwright

        if not _shared.users:
            # Another sync Playwright, as in pytest, or a notebook has marked its loop as running here. Ours runs
            # only inside our own calls, so the mark is lifted for them and put back after each.
            _shared.outer_loop = asyncio._get_running_loop()
            asyncio._set_running_loop(None)
            try:
                _shared.playwright = sync_playwright().start()
            finally:
                self._restore_loop()
        _shared.users += 1
        self._started = True
        return _shared.playwright

    @staticmethod
    def _restore_loop() -> None:
        if _shared.outer_loop is not None and not _shared.outer_loop.is_closed():
            asyncio._set_running_loop(_shared.outer_loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        if threading.get_ident() != self._thread:
            work.close()
            raise _foreign("thread")
        running = asyncio._get_running_loop()
        try:
            with self._interruptible():
                return run_sync(work)
        except KeyboardInterrupt as interrupt:
            raise interrupt.with_traceback(None) from None  # Where in Iris or Playwright it struck helps nobody.
        finally:
            if running is not None and running is _shared.outer_loop:
                self._restore_loop()

    @contextlib.contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Bring Ctrl-C to the caller. Raised inside one of Playwright's tasks, it would be logged, or come late."""
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        caller, pending = greenlet.getcurrent(), False

        def deliver() -> None:
            nonlocal pending
            if pending:
                pending = False
                caller.throw(KeyboardInterrupt)

        def on_signal(_number: int, _frame: object) -> None:
            nonlocal pending
            loop = self._loop or asyncio._get_running_loop()
            if pending or greenlet.getcurrent() is caller or loop is None or loop.is_closed():
                pending = False
                raise KeyboardInterrupt
            pending = True
            loop.call_soon_threadsafe(deliver)

        signal.signal(signal.SIGINT, on_signal)
        try:
            yield
        finally:
            if signal.getsignal(signal.SIGINT) is on_signal:  # A callback may have set its own.
                signal.signal(signal.SIGINT, signal.default_int_handler)
            if pending:
                pending = False
                raise KeyboardInterrupt

    async def stop(self) -> None:
        if self._started:
            self._started = False
            _shared.users -= 1
            if not _shared.users:
                try:
                    _shared.playwright.stop()
                finally:
                    self._restore_loop()

    async def result(self, value: Any) -> Any:
        self._loop = asyncio._get_running_loop()  # A sync call leaves its Playwright's loop marked as running.
        return value

    def _live_loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None or self._loop.is_closed() or (self._dispatcher is not None and self._dispatcher.dead):
            raise Error("Connection closed")
        return self._loop

    async def begin(self, call: Callable[[], Any]) -> asyncio.Future[Any]:
        loop = self._live_loop()
        outcome = loop.create_future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except Exception as error:
                outcome.set_result(error)

        caller, worker = greenlet.getcurrent(), greenlet.greenlet(work)

        def adopt() -> None:
            worker.parent = self._dispatcher = greenlet.getcurrent()  # It goes on when the worker ends.

        adoption = loop.call_soon(adopt)
        with _resuming(caller) as resume:
            loop.call_soon(resume)
            worker.switch()
        if worker.dead:
            adoption.cancel()
        return outcome

    async def wait(self, future: asyncio.Future[T]) -> T:
        with _resuming(greenlet.getcurrent()) as resume:
            future.add_done_callback(resume)
            while not future.done():
                loop = self._live_loop()
                assert self._dispatcher is not None
                asyncio._set_running_loop(loop)
                self._dispatcher.switch()
        return future.result()

    async def next_event(self, ms: float) -> None:
        if self._dispatcher is None:
            raise Error("No call has shown where Playwright's loop runs")
        with self._alarm(self._live_loop(), ms) as alarm:
            await self.wait(alarm)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        run_sync(work)  # Playwright runs each listener in a greenlet of its own.

    def callback(self, work: Coroutine[Any, Any, None]) -> Any:
        return run_sync(work)

    async def pause(self, ms: float, page: Any) -> None:
        # Events arrive only during a Playwright call.
        try:
            page.wait_for_timeout(ms)
        except Error:
            time.sleep(ms / 1000)

    async def offload(self, work: Callable[[], T]) -> T:
        return work()

    async def ask(self, callback: Callable[[Any], T | Awaitable[T]], argument: Any) -> T:
        answer = callback(argument)
        if inspect.isawaitable(answer):
            getattr(answer, "close", lambda: None)()
            raise UsageError("An async callback needs `iris.async_api`. Pass a plain function.", reason="bad_callback")
        return answer


def _kept(tasks: set[asyncio.Task[T]], work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """The loop itself holds a task only weakly."""
    task = asyncio.ensure_future(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    return task


class AsyncDriver(_Sleepers):
    def __init__(self) -> None:
        super().__init__()
        self._playwright: Any = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._calls: set[asyncio.Task[Any]] = set()

    async def start(self) -> Any:
        from playwright.async_api import async_playwright

        self._playwright = await async_playwright().start()
        return self._playwright

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._playwright is not None:
            playwright, self._playwright = self._playwright, None
            await playwright.stop()

    async def result(self, value: Any) -> Any:
        with contextlib.closing(value) if inspect.iscoroutine(value) else contextlib.nullcontext():
            self._check_loop()
            return await value

    def _check_loop(self) -> None:
        self._loop = self._loop or asyncio.get_running_loop()
        if self._loop is not asyncio.get_running_loop():
            raise _foreign("event loop")

    async def begin(self, call: Callable[[], Any]) -> asyncio.Future[Any]:
        self._check_loop()

        async def work() -> Any:
            try:
                return await call()
            except Exception as error:
                return error

        outcome = _kept(self._calls, work())
        await asyncio.sleep(0)  # so that it is written before the next command
        return outcome

    async def wait(self, future: asyncio.Future[T]) -> T:
        return await future

    async def next_event(self, ms: float) -> None:
        with self._alarm(asyncio.get_running_loop(), ms) as alarm:
            await alarm

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        _kept(self._tasks, work)

    def callback(self, work: Coroutine[Any, Any, None]) -> Any:
        return work

    async def pause(self, ms: float, page: Any) -> None:
        await asyncio.sleep(ms / 1000)

    async def offload(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work)

    async def ask(self, callback: Callable[[Any], T | Awaitable[T]], argument: Any) -> T:
        answer = callback(argument)
        return await answer if inspect.isawaitable(answer) else answer
