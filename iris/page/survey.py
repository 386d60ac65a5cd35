"""Extract every document of a tab and join them into one PageMap, remembering which frame holds each ref."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from iris.errors import UsageError
from iris.mapper.elements import Bounds, Line, MappedElement
from iris.mapper.extraction import ChildFrame, Extraction
from iris.mapper.page_map import PageMap
from iris.page import discovery
from iris.page.frames import Frame
from iris.page.tab import Document, DocumentGone, Tab
from iris.port import Channel, Json, PortTimeout, ProtocolError
from iris.text import quoted

# Extraction is linear in the page, and a very large one takes seconds on a busy machine.
_EXTRACTION_GRACE_MS = 25_000
_DEEPEST_FRAME = 10


@dataclass(frozen=True)
class Focus:
    """What a survey must cover."""

    brief: bool = False
    """Elements only, for binding a step: no text."""
    listeners: tuple[str, ...] = ("pointer", "key", "edit")
    texts: frozenset[str] = frozenset()
    selectors: frozenset[str] = frozenset()
    records: bool = True
    """With each control's row or card, cell by cell, which is a quarter of the work."""

    def covers(self, other: Focus) -> bool:
        wider = self.texts >= other.texts and self.selectors >= other.selectors and self.records >= other.records
        return wider and set(self.listeners) >= set(other.listeners) and (other.brief or not self.brief)


BARE = Focus(brief=True, listeners=(), records=False)
"""The quickest survey."""


@dataclass
class Survey:
    """A map with its secrets unmasked, and the way back from its refs to the live page."""

    tab: Tab
    focus: Focus
    page_map: PageMap
    frames: list[Frame]
    selected: dict[str, frozenset[str]]
    _framed: dict[str, Frame] = field(default_factory=dict)

    def frame_of(self, element: MappedElement) -> Frame:
        return self._framed.get(element.ref_id, self.frames[0])

    def is_alone(self, element: MappedElement) -> bool:
        """Whether it is a control with a name of its own, which no other control has."""
        named = element.interactive and element.name and not element.name_inferred
        return bool(named) and self._names[element.name.casefold()] == 1

    @cached_property
    def _names(self) -> Counter[str]:
        return Counter(element.name.casefold() for element in self.page_map.elements if element.interactive)

    @property
    def alive(self) -> bool:
        return all(self.tab.holds(frame.document) for frame in self.frames)


class Surveyor:
    """Numbers refs across all tabs, so that none is ever given twice."""

    def __init__(self) -> None:
        self.next_ref = 1

    async def survey(self, tab: Tab, focus: Focus) -> Survey:
        try:
            for _ in range(3):
                extracted: list[tuple[Frame, Extraction]] = []
                top = Frame(await tab.document())
                elements, lines = await self._read(tab, top, focus, extracted)
                if not await self._closed_roots(tab, extracted):
                    break
        except ProtocolError:
            raise DocumentGone from None
        first = extracted[0][1]
        selected: dict[str, frozenset[str]] = {}
        for selector in focus.selectors:
            if first.selected[selector] is None:
                raise UsageError(f"{quoted(selector)} is not a valid CSS selector.", reason="bad_selector")
            selected[selector] = frozenset(ref for _, raw in extracted for ref in raw.selected[selector] or ())
        page_map = first.to_map(
            elements=elements,
            lines=lines,
            hidden_text="\n".join(raw.hidden_text for _, raw in extracted),
            fingerprint="\n".join(f"{frame.document.unique_id} {raw.fingerprint}" for frame, raw in extracted),
        )
        framed = {element.ref_id: frame for frame, raw in extracted[1:] for element in raw.elements}
        return Survey(tab, focus, page_map, [frame for frame, _ in extracted], selected, framed)

    async def _extract(self, tab: Tab, document: Document, focus: Focus) -> Extraction:
        request: Json = {"texts": sorted(focus.texts), "selectors": sorted(focus.selectors), "brief": focus.brief}
        last = document.extraction
        request |= {"nextRef": self.next_ref, "reset": document.unheard, "records": focus.records}
        request["since"] = last and last.serial
        # Until the answer is in, the document may have issued refs that the count here does not know.
        document.unheard = True
        search = partial(discovery.begin_search, tab, document) if document.frame_id == tab.frame_id else None
        try:
            text = await tab.call_text(document, "extract", request, meanwhile=search)
        except PortTimeout:
            if tab.extracting is not document:  # It never began, so the page hangs. Otherwise it is only large.
                raise
            document.search = None
            text = await tab.call_text(document, "extract", request | {"reset": True}, extra_ms=_EXTRACTION_GRACE_MS)
        finally:
            tab.extracting = None
        document.unheard = False
        document.extraction = raw = Extraction.parse_text(text, last)
        self.next_ref = raw.next_ref
        return raw

    async def _read(
        self, tab: Tab, frame: Frame, focus: Focus, extracted: list[tuple[Frame, Extraction]]
    ) -> tuple[list[MappedElement], list[Line]]:
        document = frame.document
        listeners = await discovery.ask_for_listeners(tab, document) if focus.listeners else None
        # Only pointer listeners change a map. Where the last look found no new one, the answer is not waited for.
        if listeners and "pointer" in focus.listeners and not document.listeners_settled:
            await discovery.hand_listeners(tab, document, listeners, focus.listeners)
            listeners = None
        raw = await self._extract(tab, document, focus)
        learnt = listeners is not None and await discovery.hand_listeners(tab, document, listeners, focus.listeners)
        if any(child.id is None for child in raw.frames):
            learnt |= await discovery.find_frames(tab, document)
        if learnt:
            raw = await self._extract(tab, document, focus)
        frame.url, frame.size = raw.url, (raw.viewport.width, raw.viewport.height)
        frame.structure, frame.fingerprint = raw.structure, raw.fingerprint
        await frame.locate(tab)
        extracted.append((frame, raw))
        elements, lines = raw.elements, raw.lines
        if frame.parent:
            elements = [element.model_copy(update=_placed(frame, element)) for element in elements]
            points = (frame.transform.apply(line.x, line.y) for line in lines)
            lines = [line.model_copy(update={"x": x, "y": y}) for line, (x, y) in zip(lines, points, strict=True)]
        inserted = 0
        for child in raw.frames if len(frame.lineage) < _DEEPEST_FRAME else ():
            inner_lines = [Line(parts=("(a frame that could not be read)",))]
            # A frame that is loading, hung or gone must not cost the rest of the page.
            with contextlib.suppress(DocumentGone, ProtocolError, PortTimeout):
                if child.id:
                    inner = Frame(await tab.document(child.id), frame)
                    found, found_lines = await self._read(tab, inner, focus, extracted)
                    window = frame.transform.box(Bounds(x=0, y=0, width=frame.size[0], height=frame.size[1]))
                    inner_lines = list(_shifted(found_lines, len(elements), window))
                    elements = [*elements, *(_inside(child, element, window) for element in found)]
            if not focus.brief:
                at = child.line + inserted
                lines = [*lines[:at], *inner_lines, *lines[at:]]
                inserted += len(inner_lines)
        return elements, lines

    async def _closed_roots(self, tab: Tab, extracted: list[tuple[Frame, Extraction]]) -> bool:
        groups: dict[Channel, list[tuple[Document, int]]] = {}
        for frame, raw in extracted:
            groups.setdefault(frame.document.channel, []).append((frame.document, raw.census))
        found = False
        for channel, group in groups.items():
            try:
                documents = [document for document, _ in group]
                found |= await discovery.find_closed_roots(tab, documents, sum(census for _, census in group))
            except (DocumentGone, ProtocolError):
                if channel is tab.channel and not tab.holds(group[0][0]):
                    raise
        return found


def _placed(frame: Frame, element: MappedElement) -> dict[str, object]:
    return {"bounds": frame.transform.box(element.bounds), "frame": frame.url}


def _inside(child: ChildFrame, element: MappedElement, window: Bounds) -> MappedElement:
    offscreen = element.offscreen or not element.bounds.overlaps(window)
    around = (child.title, *child.sections) if child.title else child.sections
    return element.model_copy(
        update={
            "sections": (*element.sections, *around),
            "inert": element.inert or child.inert,
            "in_dialog": element.in_dialog or child.in_dialog,
            "offscreen": offscreen,
            "covered": not offscreen and (element.covered or child.covered),
        }
    )


def _shifted(lines: list[Line], offset: int, window: Bounds) -> Iterator[Line]:
    for line in lines:
        parts = tuple(part + offset if isinstance(part, int) else part for part in line.parts)
        in_view = line.in_view and window.y - 20 <= line.y < window.y + window.height
        yield Line(parts=parts, x=line.x, y=line.y, in_view=in_view)
