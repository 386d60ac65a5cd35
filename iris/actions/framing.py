"""Keep a step to the frame that its `element_frame` names."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from iris.mapper.elements import MappedElement
from iris.page.frames import Frame
from iris.page.survey import Survey


def same_document(one: str, other: str) -> bool:
    """Queries and fragments carry tokens that differ at each visit."""
    return urlsplit(one)[:3] == urlsplit(other)[:3]


async def frames_named(survey: Survey, wanted: str) -> list[Frame]:
    top, *inner = survey.frames
    if wanted == "top":
        return [top]
    if re.fullmatch(r"\d+(/\d+)*", wanted):
        places = [await survey.tab.call(frame.document, "framePath") for frame in inner]
        return [frame for frame, place in zip(inner, places, strict=True) if place in (wanted, None)]
    # A path may have an id in it. The first tab is never what an address names.
    frames = survey.frames if survey.tab.page.opener else inner
    exact = [frame for frame in frames if same_document(frame.url, wanted)]
    near = [frame for frame in frames if urlsplit(frame.url).netloc == urlsplit(wanted).netloc]
    return exact or near or ([top] if survey.tab.page.opener else [])


async def elements_in(survey: Survey, wanted: str | None) -> list[MappedElement]:
    elements = survey.page_map.elements
    if not wanted or (wanted == "top" and len(survey.frames) == 1):
        return elements
    frames = await frames_named(survey, wanted)
    return [element for element in elements if any(survey.frame_of(element) is frame for frame in frames)]
