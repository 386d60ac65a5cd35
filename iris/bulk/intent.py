"""Store a row's intent before anything that may write, and know afterwards whether anything left the browser.

A lesson need not say which steps write, typing can autosave, and a link can write. So once a row has begun on its
page, every request is held until the intent is stored. A press is taken to write before it is made. Only opening
a fixed address beforehand is taken to be safe: the site has been told nothing about the row by then. So is
the GET of a search that the recording has seen.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import unquote_plus, urlsplit

from iris.bulk.records import Exposure, Instructions
from iris.errors import IrisError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.steps import Navigate, opened_by, spec_of
from iris.lessons.tree import every_step
from iris.page.tab import Tab
from iris.page.traffic import Request
from iris.runtime.session import Session
from iris.urls import url_matches

_LOOKS = ("Font", "Stylesheet", "Manifest")
_ASSET = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico|m?js|css|woff2?|mp4|webm)$", re.IGNORECASE)


class IntentWatch:
    def __init__(self, instructions: Instructions, row: Mapping[str, str], intend: Callable[[], bool]) -> None:
        self._lesson, self._harmless, self._intend = instructions.lesson, instructions.harmless, intend
        self._steps, self._row_names = every_step(self._lesson), set(row)
        self._values = [value for value in row.values() if value]
        self._step_writes = self._searching = False
        self._searches = _search_steps(self._lesson)
        self._sent: list[tuple[Request, bool]] = []
        """Each request since the row began, and whether anything speaks for its being a write."""
        self._begun = self._has_socket = False
        self.stored = False
        self.exposure = Exposure.NONE
        self.first_sent = ""

    async def start(self, session: Session) -> None:
        """Before the first page loads, since a worker that is already running would get past the hold."""
        session.enforcer.interceptor.before_send = self._before_send
        session.workspace.on_tab.append(self._watch_sockets)
        await self._watch_sockets(await session.workspace.tab())
        await session.enforcer.interceptor.start()

    async def _watch_sockets(self, tab: Tab) -> None:
        # What goes through a socket cannot be held. Playwright's own event covers frames and workers too.
        tab.page.listen("websocket", lambda socket: self._on_socket(socket.url))
        tab.channel.on("Network.webSocketCreated", lambda event: self._on_socket(event["url"]))
        tab.channel.on("Network.webTransportCreated", lambda event: self._on_socket(event["url"]))

    def _on_socket(self, url: str) -> None:
        if not url_matches(url, self._harmless, generously=False):
            self._has_socket = True
            if self._begun:
                self._expose(Exposure.WRITES, "a WebSocket was open")
                try:
                    self._store()
                except IrisError:
                    return  # The next step will find the same, and stop.

    def before_step(self, step: BrowserLessonStep) -> None:
        spec, names, expects = spec_of(step), parameters.placeholders(step), bool(step.expect and step.expect.writes)
        # Outputs of earlier steps may differ by row too.
        nested = not any(step is other for other in self._lesson.steps) and step.action_value != self._lesson.start_url
        varies = bool(
            names
            if nested
            else {name.partition(".")[0] for name in names}.union(names)
            & (self._row_names | {other.output for other in self._steps})
        )
        if type(opened_by(step.action_type, step.action_value)) is Navigate and not (self._begun or varies or expects):
            return
        self._begun, self._step_writes = True, expects
        self._searching = any(step is search for search in self._searches)
        # Entering data, or anything else but a press, reaches the site only if the page chooses to send something.
        if self.stored or self._has_socket or expects or (spec.presses and not spec.enters_data):
            self._store()
        if self._has_socket:
            self._expose(Exposure.WRITES, "a WebSocket was open")

    def _before_send(self, request: Request) -> None:
        if not self._begun or _is_asset(request) or url_matches(request.url, self._harmless, generously=False):
            return
        if self._searching and not request.writes:
            return
        if request.writes or not self.stored:
            self._store()
        carries_data = any(value in unquote_plus(request.url) for value in self._values)
        self._sent.append((request, request.writes or self._step_writes or carries_data))
        self._expose(Exposure.WRITES if request.writes else Exposure.READS, _was_sent(request))

    def before_write(self, request: Request) -> None:
        """For a row with no page, whose reads are known."""
        self._store()
        self._expose(Exposure.WRITES, _was_sent(request))

    def was_turned_away(self, answered: Iterable[Request], status: int) -> bool:
        """Whether nothing of the row can be stored, as all that may have written was refused with this status.

        Once a row has shown that it writes by POST or the like, a GET with none of its data is taken for a read.
        """
        posts = any(request.writes for request, _ in self._sent)
        doubtful = Counter(_name(request) for request, may_write in self._sent if may_write or not posts)
        refused = Counter(_name(request) for request in answered if request.status == status)
        return not (self._begun and self._has_socket) and doubtful <= refused

    def _expose(self, exposure: Exposure, how: str) -> None:
        if exposure > self.exposure:
            self.exposure, self.first_sent = exposure, how

    def _store(self) -> None:
        """This also checks that the row has not been given to another worker."""
        if not self._intend():
            raise IrisError("the row was taken from this worker, which was thought lost", reason="claim_lost")
        self.stored = True


def _search_steps(lesson: BrowserLesson) -> list[BrowserLessonStep]:
    """The typing in a search field and its submission, where the recording went on to act on a hit."""
    steps, found = [] if lesson.lacks_contracts else lesson.ordered_steps(), list[BrowserLessonStep]()
    for at, typing in enumerate(steps):
        marked = typing.evidence and (typing.element_role == "searchbox" or "search" in typing.evidence.sections)
        hits = (
            to for to, hit in enumerate(steps[at : at + 3]) for key in hit.follows if key.value == typing.action_value
        )
        search = steps[at : at + next(hits, 0)] if marked else []
        found += () if any(step.expect and step.expect.writes for step in search) else search
    return found


def _was_sent(request: Request) -> str:
    return f"{request.method} {request.url.partition('?')[0][:200]} was sent"


def _name(request: Request) -> tuple[str, str]:
    return request.method, request.url.partition("#")[0]


def _is_asset(request: Request) -> bool:
    if request.writes or request.type in ("Document", "XHR", "Fetch", "Ping", "EventSource"):
        return False
    address = urlsplit(request.url)
    return request.type in _LOOKS or (not address.query and bool(_ASSET.search(address.path)))
