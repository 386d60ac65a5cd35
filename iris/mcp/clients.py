"""What the server keeps for each client: its gate, which outlives any crash, and a browser from first use on."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iris.errors import IrisError
from iris.lessons.storage import LessonStore
from iris.masking import Masker
from iris.mcp import hints
from iris.mcp.approvals import Approvals
from iris.mcp.browsers import Browsers
from iris.mcp.exchange import Calls, Job
from iris.mcp.flags import Config
from iris.mcp.replies import Reply
from iris.mcp.state import Draft, Handover, Plans, View
from iris.port import PortClosed
from iris.sentinel.gate import Sentinel
from iris.settings import Settings
from iris.traces.store import TraceStore

if TYPE_CHECKING:
    from iris.batch.results import RunResult
    from iris.lessons.browser_schema import BrowserLesson
    from iris.mapper.page_map import PageMap
    from iris.runtime.session import Session

CALLER = "iris.caller"
"""Where an HTTP request's scope holds its Caller."""
_MOST_CLIENTS = 64
_EXPIRY_S = 30 * 60
# A client of protocol 2026-07-28 leaves without a word. After this long, it makes room for one that needs it.
_YIELD_S = 60
_CLOSE_TIMEOUT_S = 5
CRASHES = ("tab_closed", "tab_crashed", "browser_closed")


@dataclass(frozen=True)
class Caller:
    key: str
    unnamed: bool = False
    """It came with nothing to know it by, so the key is new."""


class Client:
    def __init__(self, among: Clients) -> None:
        self._among, self.settings = among, among.settings
        self.config = config = among.config
        self.sentinel = Sentinel(
            self.settings,
            publish=config.browser_tools and not (config.http or config.shell_session),
            private=config.shell_session not in (None, "default"),
            wording=hints.remedies(),
        )
        self.lessons = LessonStore(self.settings.path(self.settings.lessons_dir))
        self.traces, self.masker = among.traces, Masker()
        self._notices: dict[str, None] = {}
        self.approvals = Approvals(among.config.approval_timeout_s, self.notify)
        self.calls = Calls(self.approvals, lambda: self.session is not None)
        self.view, self.plans, self.handover = View(), Plans(), Handover()
        self.session: Session | None = None
        self.draft: Draft
        """There once `browser()` has returned."""
        self.last_run: RunResult | None = None
        self.stopped: RunResult | None = None
        """The run that a resumption goes on with."""
        self.logged_in: Session | None = None
        """The browser in which the setup lesson last ran."""
        self._next_ref, self._untrusted = 1, True
        self._suspect = False
        """A call met something closed. Playwright does not notice every death, least of all its own driver's."""
        self._users, self._used_at = 0, time.monotonic()

    def notify(self, text: str) -> None:
        """Say this with the next reply."""
        self._notices[text] = None

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, {}
        return list(notices)

    def ran(self, result: RunResult) -> None:
        self.last_run, self._suspect = result, result.reason in CRASHES
        # A stopped lesson outlasts the single actions that put its page right.
        waits = self.stopped is not None and self.stopped.verification is not None
        if result.verification or not waits or (not result.ok and len(result.steps) > 1):
            self.stopped = None if result.ok else result

    def lesson_file(self, name: str) -> Path:
        """Only a shell may give a path: over MCP, that would let a model read any file."""
        return self.lessons.locate(name) if self.config.shell_session else self.lessons.path(name)

    def load_lesson(self, name: str) -> BrowserLesson:
        return self.lessons.resolve(name) if self.config.shell_session else self.lessons.load(name)

    async def attempt(self, handler: Handler, given: Any, job: Job | None) -> Reply:
        try:
            return await handler(self, given, job)
        except PortClosed:
            self._suspect = True
            if job is None or job.tool.praxic:
                raise
        return await handler(self, given, job)  # The crash came to light only now, and looking again is harmless.

    @property
    def owns_cookies(self) -> bool:
        return not self._among.browsers.single

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users, self._used_at = self._users - 1, time.monotonic()

    @contextlib.contextmanager
    def trusted(self) -> Iterator[None]:
        """Meanwhile, files and secrets have the defaults of `iris run`, not those for a model. The policy holds."""

        def distrust(untrusted: bool) -> None:
            self._untrusted = untrusted
            if self.session:
                self.session.enforcer.rules.untrusted = untrusted

        distrust(False)
        try:
            yield
        finally:
            distrust(True)

    @property
    def idle_s(self) -> float:
        return 0 if self._users or self.calls.jobs else time.monotonic() - self._used_at

    def expect_work(self) -> None:
        """The browser can start while the model writes its next call."""
        self._among.browsers.start_early()

    async def browser(self) -> Session:
        """A session with a live page: started at first use, and again after a crash."""
        if self.session and not await self._revived(self.session):
            lost = "the page, its refs and any login" + (", and the recording" if self.draft.recording else "")
            self.notify(f"The browser crashed or was closed, and was started again. Gone are {lost}.")
            await self.release()
        return self.session or await self._start()

    async def _revived(self, session: Session) -> bool:
        workspace = session.workspace
        answers = not self._suspect or await _answers(session)
        lost, gone, self._suspect = workspace.page, workspace.page.gone, False
        if (gone and gone.reason == "browser_closed") or not (gone or answers):
            return False
        if gone:
            try:
                others = workspace.pages if gone.reason == "tab_closed" else []
                await workspace.switch(others[-1] if others else await session.port.new_page())
                if lost is not session.port.borrowed:
                    await lost.close()
            except IrisError:
                return False
            self.notify(f"{gone} Iris went on in {'another' if others else 'a new, blank'} tab.")
        return True

    async def _start(self) -> Session:
        from iris.recorder import History
        from iris.runtime.session import Session

        await self._among.make_way_for(self)
        port = await self._among.browsers.open()
        ask, untrusted = self.approvals.ask, self._untrusted
        session = Session(
            port, self.settings, approve=ask, sentinel=self.sentinel, traces=self.traces, untrusted=untrusted
        )
        # Neither a ref nor a secret may be forgotten with the browser.
        session.workspace.surveyor.next_ref = self._next_ref
        for secret in self.masker.secrets:
            session.masker.add(secret)
        self.masker, self.draft = session.masker, Draft(History(session.workspace, session.masker))
        session.observers += self.draft.history, self.draft
        await session.open()
        self.session = session
        return session

    async def preview(self, url: str) -> PageMap:
        from iris.runtime import preview
        from iris.runtime.session import Session

        preview.check_preflight(self.sentinel)
        port, settings = await self._among.browsers.open_throwaway(), preview.without_writes(self.settings)
        session = Session(port, settings, sentinel=self.sentinel, traces=self.traces, untrusted=True)
        for secret in self.masker.secrets:
            session.masker.add(secret)
        # Its refs must never come to mean an element of the real page.
        own = self.session.workspace.surveyor if self.session else None
        session.workspace.surveyor.next_ref = own.next_ref if own else self._next_ref
        page_map = await preview.preview(session, url)
        self._next_ref = session.workspace.surveyor.next_ref
        if own:
            own.next_ref = self._next_ref
        return page_map

    async def release(self) -> None:
        """Close the browser. The gate and the plans stay."""
        session, self.session = self.session, None
        self.last_run = self.stopped = self.logged_in = None
        self.view.showed(None)
        self.approvals.refuse_all()
        if session:
            self._next_ref = session.workspace.surveyor.next_ref
            with contextlib.suppress(Exception):  # It may be dead or hung already.
                await asyncio.wait_for(session.close(), _CLOSE_TIMEOUT_S)

    async def close(self) -> None:
        self.approvals.refuse_all()
        if tasks := [job.task for job in self.calls.jobs]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=_CLOSE_TIMEOUT_S)
        await self.release()
        await asyncio.to_thread(self.sentinel.close)


Handler = Callable[[Client, Any, Job | None], Awaitable[Reply]]


async def _answers(session: Session) -> bool:
    try:
        await (await session.workspace.tab()).send("Page.getFrameTree")
    except IrisError as error:
        return not isinstance(error, PortClosed)
    return True


class Clients:
    def __init__(self, settings: Settings, config: Config, browsers: Browsers) -> None:
        self.settings, self.config, self.browsers = settings, config, browsers
        self.traces = TraceStore.from_settings(settings)
        self._clients: dict[str, Client] = {}
        self._holder: Client | None = None
        self._sweeper: asyncio.Task[None] | None = None

    def has(self, key: str) -> bool:
        return key in self._clients

    def get(self, key: str) -> Client:
        if key not in self._clients:
            self._clients[key] = Client(self)
        return self._clients[key]

    async def admit(self, key: str) -> Client:
        if self.config.http and self._sweeper is None:
            self._sweeper = asyncio.ensure_future(self._sweep())
        if key not in self._clients and len(self._clients) >= _MOST_CLIENTS:
            # First one that has no browser to lose.
            spare = [k for k, c in self._clients.items() if c.idle_s > (_YIELD_S if c.session else 0)]
            if not spare:
                raise IrisError(f"{_MOST_CLIENTS} clients are at work here. Try again in a minute.", reason="busy")
            await self.drop(max(spare, key=lambda k: (not self._clients[k].session, self._clients[k].idle_s)))
        return self.get(key)

    async def make_way_for(self, client: Client) -> None:
        """Two clients must never act in the same tab."""
        if not self.browsers.single:
            return
        holder = self._holder
        if holder is None or holder is client or holder not in self._clients.values():
            self._holder = client
        elif holder.idle_s < _YIELD_S:
            message = f"Another client is using this server's one browser. It is free after {_YIELD_S} idle seconds."
            raise IrisError(message, reason="browser_in_use")
        else:
            self._holder = client
            holder.notify("Another client has used the browser meanwhile. Map the page again.")
            await holder.release()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_YIELD_S)
            while key := next((key for key, client in self._clients.items() if client.idle_s > _EXPIRY_S), None):
                await self.drop(key)

    async def drop(self, key: str) -> None:
        if client := self._clients.pop(key, None):
            await client.close()

    async def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        await asyncio.gather(*map(self.drop, list(self._clients)), return_exceptions=True)
        await self.browsers.close()
        await asyncio.to_thread(self.traces.close)
