"""Join the document in which a gesture was made with the other frames of its tab, as they were last mapped."""

from __future__ import annotations

from iris.capture.entries import Snapshot
from iris.mapper.elements import MappedElement
from iris.mapper.extraction import Extraction
from iris.page.survey import Survey
from iris.page.tab import Document, Tab
from iris.port import Json


class Snapshots:
    """An element that has not changed since the last snapshot is kept once."""

    def __init__(self) -> None:
        self._last: dict[str, MappedElement] = {}

    def take(self, page: Json, tab: Tab, document: Document, survey: Survey | None) -> Snapshot:
        raw = Extraction.model_validate(page)
        own, others = raw.elements, []
        frame = next((frame for frame in survey.frames if frame.document is document), None) if survey else None
        if survey and frame:
            mapped = survey.page_map.elements
            others = [element for element in mapped if survey.frame_of(element) is not frame]
            if frame.parent:
                # The sections around a frame show as what its mapped elements have beyond their own.
                inner = {element.path: element.sections for element in own}
                known = (e for e in mapped if survey.frame_of(e) is frame and e.path in inner)
                around = next((e.sections[len(inner[e.path]) :] for e in known), ())
                placed = ({"bounds": frame.transform.box(e.bounds), "sections": (*e.sections, *around)} for e in own)
                own = [element.model_copy(update=place) for element, place in zip(own, placed, strict=True)]
        if document.frame_id != tab.frame_id:
            own = [element.model_copy(update={"frame": raw.url}) for element in own]
        own = [was if (was := self._last.get(element.ref_id)) and was == element else element for element in own]
        self._last = {element.ref_id: element for element in own}
        return Snapshot([*own, *others], len(own), tab.documents.get(tab.frame_id, document).unique_id)
