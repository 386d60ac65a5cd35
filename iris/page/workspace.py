"""The tabs that one session drives, which of them is current, and its latest survey."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from iris.errors import IrisError
from iris.mapper.elements import MappedElement
from iris.page.activity import Activity
from iris.page.clock import Clock
from iris.page.survey import Focus, Survey, Surveyor
from iris.page.tab import Document, DocumentGone, Tab
from iris.page.workers import Workers
from iris.port import DialogAnswer, PagePort, Port, PortClosed, PortTimeout, ProtocolError
from iris.settings import Settings
from iris.text import quoted

_POLL_MS = 10
# A page that is parsed but never finishes loading, for one slow image, is usable.
_LOAD_GRACE_MS = 2_000
_MOST_ISSUED = 100_000


class Workspace:
    def __init__(self, port: Port, settings: Settings) -> None:
        self.port, self.settings = port, settings
        self.clock = Clock()
        self.activity = Activity(self.clock)
        self.surveyor = Surveyor()
        self.latest: Survey | None = None
        self.steps_since_survey = 0
        self.keeps_records = False
        """Every survey is to have them, for a recorder or a later step."""
        self.on_tab: list[Callable[[Tab], Awaitable[None]]] = []
        """Called for each tab as it is opened."""
        self._tabs: dict[PagePort, Tab] = {}
        self._opening: set[PagePort] = set()
        self._page = port.pages[0]
        self._answer: DialogAnswer | None = None
        self._issued: dict[str, MappedElement] = {}
        self._issuer: Document | None = None

    @property
    def page(self) -> PagePort:
        """The current page. When a pop-up closes itself, that is its opener again."""
        while (gone := self._page.gone) and gone.reason == "tab_closed" and self._page.opener:
            self._page = self._page.opener
        return self._page

    @property
    def pages(self) -> list[PagePort]:
        return [page for page in self.port.pages if not page.gone]

    @property
    def tabs(self) -> list[Tab]:
        """Those opened so far."""
        return [tab for page, tab in self._tabs.items() if not page.gone]

    @property
    def url(self) -> str:
        tab = self._tabs.get(self.page)
        return tab.url if tab else self.page.url

    async def tab(self, page: PagePort | None = None) -> Tab:
        page = page or self.page
        if gone := page.gone:
            raise gone
        while page in self._opening:  # A listener got there first.
            await self.port.pause(_POLL_MS)
        if page not in self._tabs:
            tab = Tab(page, self.clock, self.activity, self.settings.timeout_ms)
            self._opening.add(page)
            try:
                await tab.open()
                self.activity.listen(workers := Workers(tab.channel, self.port))
                await workers.start()
            finally:
                self._opening.discard(page)
            self._tabs = {**{known.page: known for known in self.tabs}, page: tab}
            page.answer_dialogs(self._answer)
            for callback in self.on_tab:
                await callback(tab)
        return self._tabs[page]

    async def switch(self, page: PagePort) -> None:
        self._page, self.latest = page, None
        await self.tab()
        await page.bring_to_front()

    def answer_dialogs(self, answer: DialogAnswer | None) -> None:
        """Listen only while an action runs: at other times, dialogs are the user's."""
        self._answer = answer
        for page in self.port.pages:
            page.answer_dialogs(answer)

    async def wait_until(self, test: Callable[[], object], timeout_ms: float) -> bool:
        """Let events arrive until the test passes. False if it has not in time."""
        start = self.clock.now_ms()
        while not test():
            waited = self.clock.now_ms() - start
            if gone := self.page.gone:
                raise gone
            if waited >= timeout_ms:
                return False
            await self.port.next_event(50 if self.clock.held else min(_POLL_MS + waited / 20, 50))
        return True

    async def arrive(self) -> Tab:
        """The current tab, once any navigation under way has loaded."""
        tab = await self.tab()
        loading = tab.loading

        def arrived() -> bool:
            grace = min(_LOAD_GRACE_MS, self.settings.timeout_ms)
            stalled = loading.phase == "parsed" and self.clock.now_ms() - loading.since_ms > grace
            return loading.phase == "idle" or stalled or tab.page is not self.page

        if not await self.wait_until(arrived, self.settings.load_timeout_ms):
            url = loading.pending_url or loading.url
            await self.stop_loading(tab)
            raise IrisError(
                f"{quoted(url, 200)} did not load within {self.settings.load_timeout_ms / 1000:g} s. "
                "If the site is only slow, raise `navigation_timeout_ms`.",
                reason="navigation_timeout",
            )
        return tab if tab.page is self.page else await self.arrive()

    async def stop_loading(self, tab: Tab) -> None:
        tab.loading.give_up()
        with contextlib.suppress(PortTimeout, ProtocolError):
            await tab.channel.send("Page.stopLoading", timeout_ms=1_000)

    async def survey(self, focus: Focus) -> Survey:
        """Map the current tab anew."""
        deadline, focus = self.clock.now_ms() + self.settings.load_timeout_ms, self._widened(focus)
        while True:
            tab = await self.arrive()
            try:
                self.latest, self.steps_since_survey = await self.surveyor.survey(tab, focus), 0
                return self.latest
            except PortClosed:
                if self.page is tab.page:
                    raise
            except DocumentGone:
                if self.clock.now_ms() > deadline:
                    raise
                await self.port.pause(_POLL_MS)

    def _widened(self, focus: Focus) -> Focus:
        return replace(focus, records=True) if self.keeps_records and not focus.records else focus

    def distrust(self, *, wholly: bool) -> None:
        """Make the next step survey again and, if `wholly`, keep nothing of the last survey."""
        self.steps_since_survey = self.settings.checkpoint_every
        for tab in self.tabs if wholly else ():
            tab.forget_extractions()

    def reusable(self, focus: Focus) -> Survey | None:
        """The latest survey, if nothing known here speaks against it. The page has yet to confirm it."""
        latest, focus = self.latest, self._widened(focus)
        if not latest or self.steps_since_survey >= self.settings.checkpoint_every or not latest.focus.covers(focus):
            return None
        return latest if latest.tab.page is self.page and latest.alive and not latest.tab.loading.leaving else None

    def issue(self, survey: Survey, elements: Iterable[MappedElement]) -> None:
        """Remember what refs meant when they were shown to the user."""
        if self._issuer is not survey.frames[0].document or len(self._issued) > _MOST_ISSUED:
            self._issued, self._issuer = {}, survey.frames[0].document
        self._issued.update((element.ref_id, element) for element in elements)

    def issued(self, ref: str, survey: Survey) -> MappedElement | None:
        """What a ref meant, if it was issued for the surveyed document."""
        return self._issued.get(ref) if self._issuer is survey.frames[0].document else None

    def twins_issued(self, element: MappedElement) -> bool:
        """Whether another element with this very meaning was shown beside it."""
        meaning = (element.role, element.name, element.context, element.sections)
        return any(
            (other.role, other.name, other.context, other.sections) == meaning and other.path != element.path
            for other in self._issued.values()
        )

    async def leave(self) -> None:
        for tab in self.tabs:
            await tab.leave()
