"""What `js/src/map/extract.js` returns for one document, checked as it comes in."""

from __future__ import annotations

import gc
from typing import Any

from pydantic import Field

from iris.frozen import Frozen
from iris.mapper.elements import MapContent
from iris.mapper.page_map import PageMap
from iris.mapper.patch import Patch


class ChildFrame(Frozen):
    id: str | None
    line: int
    title: str
    sections: tuple[str, ...]
    inert: bool
    in_dialog: bool
    covered: bool


class Extraction(MapContent):
    frames: tuple[ChildFrame, ...] = ()
    selected: dict[str, list[str] | None] = Field(default_factory=dict)
    next_ref: int = 1
    census: int = 0
    structure: str = ""
    serial: int = 0
    patch: Patch | None = None
    """With one, `elements` and `lines` are only what the last extraction did not have."""

    @classmethod
    def parse_text(cls, text: str | bytes, last: Extraction | None = None) -> Extraction:
        # Nothing made here is garbage, and on a large page looking for some takes longer than parsing.
        collecting = gc.isenabled()
        gc.disable()
        try:
            raw = cls.model_validate_json(text)
            return raw.model_copy(update=raw.patch.applied(last, raw)) if raw.patch and last else raw
        finally:
            if collecting:
                gc.enable()

    def to_map(self, **joined: Any) -> PageMap:
        """A PageMap of this document, with any fields that were joined from several."""
        return PageMap.model_construct(**{**{name: getattr(self, name) for name in MapContent.model_fields}, **joined})
