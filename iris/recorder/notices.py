"""The messages on a page: its alerts and statuses, and plain lines that report a success."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from iris.errors import IrisError
from iris.mapper.elements import Line, MappedElement
from iris.mapper.extraction import Extraction
from iris.outcomes.expectations import ERROR_SELECTOR, complains, confirms
from iris.page.tab import Tab

_MOST = 20
_LONGEST_LINE = 120
_UNDER_WAY = re.compile(r"(…|\.\.\.)$|^(loading|saving|sending|working|processing|please wait)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Notice:
    text: str
    marked: bool
    """The page marks it as a message. Otherwise it is a heading or a line of text."""
    success: bool
    failure: bool = False


def notices_in(elements: Iterable[MappedElement], lines: Iterable[Line] = ()) -> list[Notice]:
    found = []
    for element in elements:
        text = element.name
        if (element.role in ("alert", "status") or complains(element)) and text and not _UNDER_WAY.search(text):
            failure = complains(element)
            styled = "success" in element.attributes.get("class", "")
            found.append(Notice(text, True, not failure and (styled or confirms(text)), failure))
        elif element.role == "heading" and confirms(text):
            found.append(Notice(text, False, True))
    marked = " ".join(notice.text for notice in found)
    for line in lines:
        text = " ".join(part for part in line.parts if isinstance(part, str))
        if len(text) <= _LONGEST_LINE and " | " not in text and confirms(text) and text not in marked:
            found.append(Notice(text, False, True))
    return found[:_MOST]


async def read_notices(tab: Tab, *, plain: bool) -> tuple[str, list[Notice]] | None:
    """The top document's id and the messages in every frame, read without disturbing any ref. None if it is busy."""
    if tab.loading.leaving or tab.page.gone or not (top := tab.documents.get(tab.frame_id)):
        return None
    found: list[Notice] = []
    for document in list(tab.documents.values()):
        with contextlib.suppress(IrisError):
            request = {"nextRef": 0, "anonymous": True, "brief": not plain, "selectors": [ERROR_SELECTOR] * plain}
            raw = Extraction.parse_text(await tab.call_text(document, "extract", request))
            found += notices_in(raw.elements, raw.lines)
    return top.unique_id, found
