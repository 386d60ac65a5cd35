"""Which of the things that followed a step must follow it again.

An expectation that a good run misses is worse than none, so what may be a coincidence is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit

from iris.actions.settling import is_own_write
from iris.lessons.browser_schema import Expectation, ExpectedWrite
from iris.lessons.parameters import literal
from iris.lessons.steps import ACTIONS
from iris.matching.contexts import cells
from iris.matching.rows import KIND, Kind
from iris.page.activity import Request
from iris.recorder.event_log import Event
from iris.recorder.parameters import Values

# A step's own write starts soon after it, and its companions start with it.
_SOON_MS = 1_500
_TOGETHER_MS = 100
_MOST_WRITES = 3
_CHATTER = re.compile(
    r"(?:^|[/_.-])(?:analytics|auto-?_?save|beacon|collect|csp-report|heartbeat|keep-?alive|metrics|ping|poll|presence"
    r"|rum|socket\.io|sockjs|telemetry|track|tracking)(?:$|[/_.-])|/(?:log|logs|stats)/?$",
    re.IGNORECASE,
)
# A number or a code, a random mix of cases, or the name of someone's file.
_ID = re.compile(r"\d|[a-z][A-Z]{2}|[A-Z][a-z][A-Z]|[@=]|\.(?!(?:html?|php|aspx?|jsp|cgi|do|json)$)\w+$")
_VERSION = re.compile(r"v\d{1,2}")
_ROUTE = re.compile(r"!?/.")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


class Consequences:
    def __init__(self, events: Sequence[Event], values: Values, earlier: Iterable[Request] = ()) -> None:
        """`earlier` holds the requests that the start page made of its own accord."""
        self._values = values
        self._row: list[str] = []
        self._data = {words for text in values.texts if (words := _words(text))}
        self._background = {self._endpoint(request) for request in earlier if request.type != "Document"}
        self._last_in_tab = {*{event.page: event.serial for event in events if event.aftermath}.values()}
        for event in events:
            first: dict[tuple[str, str], float] = {}
            for write in event.aftermath.writes if event.aftermath else ():
                endpoint = self._endpoint(write)
                again = write.started_ms - first.setdefault(endpoint, write.started_ms) > _TOGETHER_MS
                if again or not ACTIONS[event.action].presses or write.started_ms - event.at_ms > _SOON_MS:
                    self._background.add(endpoint)

    def _endpoint(self, request: Request) -> tuple[str, str]:
        return request.method, self._general(urlsplit(request.url).path)

    def _general(self, path: str) -> str:
        """The path with `*` for each segment that another run would spell differently."""

        def varies(segment: str) -> bool:
            words = f" {_words(segment)} "
            data = any(f" {value} " in words for value in self._data)
            return (
                data or self._values.reveals(segment) or bool(_ID.search(segment) and not _VERSION.fullmatch(segment))
            )

        return "/".join("*" if varies(unquote(segment)) else literal(segment) for segment in path.split("/")) or "/"

    def note_row(self, event: Event) -> None:
        """A parameter picked this step's row or link, so from here on all that is in it is data too."""
        if event.target is None:
            return
        element = event.target.element
        self._row += [cell for cell in cells(element.context) if KIND[cell] is Kind.IDENTITY and cell != element.name]
        self._data.update(filter(None, map(_words, self._row)))
        address = urlsplit(element.attributes.get("href", "")).path
        if "*" not in self._general(address):  # It leads to its item by a name that the page does not show.
            self._data.update(filter(None, [_words(unquote(address.rstrip("/").rpartition("/")[2]))]))

    def of(self, event: Event) -> Expectation | None:
        if not ACTIONS[event.action].presses or event.aftermath is None:
            return None
        writes, url = self._writes(event), self._url(event)
        message = self._message(event, wrote=bool(writes), moved=bool(url))
        return Expectation(url=url, message=message, writes=writes) if url or message or writes else None

    def _writes(self, event: Event) -> list[ExpectedWrite]:
        sent = event.aftermath.writes if event.aftermath else []
        home = (event.target.element.frame if event.target else "") or event.url
        own = [w for w in sent if w.status and (is_own_write(w, event.url) or is_own_write(w, home))]
        kept = [write for write in own if write.type == "Document"][:1] or [
            write
            for write in own
            if self._endpoint(write) not in self._background and not _CHATTER.search(urlsplit(write.url).path)
        ]
        together = {self._endpoint(w): w.status or 0 for w in kept if w.started_ms - kept[0].started_ms <= _TOGETHER_MS}
        return [
            ExpectedWrite(method=method, url=path, status=status if status < 400 else None)
            for (method, path), status in list(together.items())[:_MOST_WRITES]
        ]

    def _url(self, event: Event) -> str | None:
        if not (event.aftermath and event.aftermath.navigation) or event.aftermath.tabs:
            return None
        if event.page and event.page.opener and event.page.gone and event.serial in self._last_in_tab:
            return None  # The pop-up closed, and the page that moved on may be its opener.
        before, after = urlsplit(event.url), urlsplit(event.aftermath.navigation)
        if after.scheme not in ("http", "https"):
            return None
        # A fragment is an application's route, or else only a place on the page.
        routed = _ROUTE.match(after.fragment) and "?" not in after.fragment and after.fragment != before.fragment
        route = f"#{self._general(after.fragment)}" if routed else ""
        if (before.netloc, before.path) == (after.netloc, after.path):
            return route or None
        return self._general(after.path) + route

    def _message(self, event: Event, *, wrote: bool, moved: bool) -> str | None:
        marked = [notice for notice in event.notices if notice.marked]
        kinds = [[notice for notice in marked if notice.success and (wrote or not moved)]]
        if wrote and not moved:  # Nothing else tells this page from one that came back with errors.
            kinds += [[notice for notice in marked if notice.failure], marked, event.notices]
        notice = next((kind[-1] for kind in kinds if kind), None)
        text = notice.text if notice else ""
        for cell in self._row:
            text = text if self._values.source(cell) else re.sub(rf"(?<![\w@.]){re.escape(cell)}(?![\w@])", "", text)
        return self._values.without_echoes(self._values.message(text) or "").strip() or None
