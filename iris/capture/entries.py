"""What a capture holds. Entries are only ever added; an entry's `effects` grow until the next one has some."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.page.traffic import Aftermath
from iris.port import Json, PagePort


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A tab's elements just before a gesture. The first `own` are those of the gesture's document."""

    elements: Sequence[MappedElement]
    own: int
    document: str
    """The tab's top document."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Entry:
    tab: int = 0
    url: str = ""
    at_ms: float = 0.0
    snapshot: Snapshot | None = None
    effects: Aftermath | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Start(Entry):
    """Its effects are what the start page did of its own accord."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Gesture(Entry):
    """A report of `js/src/capture/gestures.js`, whose targets are indexes into the snapshot."""

    document: str
    report: Json


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnStep(Entry):
    """A step that Iris did, with its values filled in."""

    step: BrowserLessonStep
    value: str | None = None
    parameter: str | None = None
    """The caller's own name for the value."""
    secret: bool = False
    output: str | None = None
    target: MappedElement | None = None
    drop: MappedElement | None = None
    was_checked: bool | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Navigation(Entry):
    """One that the page was not seen to ask for."""

    action: Action
    to: str
    in_history: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class PageNavigated(Entry):
    """The last navigation has turned out to be the page's own doing, or to have led nowhere."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TabRequested(Entry):
    to: str


@dataclass(frozen=True, eq=False, kw_only=True)
class TabOpened(Entry):
    opener: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class TabClosed(Entry):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class DialogAnswered(Entry):
    message: str
    answer: str


@dataclass(frozen=True, eq=False, kw_only=True)
class FileDialog(Entry):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class FilePaths(Entry):
    """Where the files are that a document reported by name, from its `first` on."""

    document: str
    first: int
    paths: list[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Undone(Entry):
    """The person took back the entries from this index on."""

    first: int


_numbers: weakref.WeakKeyDictionary[PagePort, int] = weakref.WeakKeyDictionary()
_counter = itertools.count(1)


@dataclass
class Capture:
    """It holds secrets in the clear. `iris.capture.files` takes them out as it writes."""

    entries: list[Entry] = field(default_factory=list)
    _open: dict[int, PagePort] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)

    def tab_of(self, page: PagePort) -> int:
        """A page has the same number in every capture, so that one capture can continue another."""
        if page not in _numbers:
            _numbers[page] = next(_counter)
        if (tab := _numbers[page]) not in self._open and not page.gone:
            self._open[tab] = page
            self.add(TabOpened(tab=tab, opener=self.tab_of(page.opener) if page.opener else None))
        return tab

    def note_closed_tabs(self) -> None:
        for tab in [tab for tab, page in self._open.items() if page.gone]:
            del self._open[tab]
            self.add(TabClosed(tab=tab))

    def kept(self) -> list[tuple[int, Entry]]:
        """The entries that were not taken back, each with its index. What happened to a tab cannot be."""
        kept: list[tuple[int, Entry]] = []
        for at, entry in enumerate(self.entries):
            if isinstance(entry, Undone):
                kept = [pair for pair in kept if pair[0] < entry.first or isinstance(pair[1], TabOpened | TabClosed)]
            else:
                kept.append((at, entry))
        return kept

    def latest_effects(self) -> Iterator[Aftermath]:
        return (entry.effects for entry in reversed(self.entries) if entry.effects)
