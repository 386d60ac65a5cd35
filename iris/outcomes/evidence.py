"""Pick out of what followed a step the things that bear on one write. Learning and judging read it the same way."""

from __future__ import annotations

import re
from collections.abc import Sequence

from iris.outcomes import payloads
from iris.outcomes.wording import digest
from iris.page.traffic import SOCKET, Aftermath, Request, Shown

_STATE_CLASS = re.compile(r"\d|enter|appear|active|show|fade|anim|open|visible|mount", re.IGNORECASE)


def answers_to(request: Request, afters: Sequence[Aftermath]) -> list[Request]:
    """Its answer. On a socket any later frame may be that, so those that repeat most of the message come first."""
    if request.method != SOCKET:
        return [request.last_hop]
    frames = [f for after in afters for f in after.socket_received if f.frame_id == request.frame_id]
    frames = [frame for frame in frames if frame.started_ms >= request.started_ms][:200]
    sent = {text for place, text in payloads.fields_of(request) if place != "/" and not place.startswith("?")}
    earlier = {_outline(f) for after in afters for f in after.socket_received if f.started_ms < request.started_ms}

    def bearing(frame: Request) -> tuple[bool, bool, bool]:
        fields = [(place, text) for place, text in payloads.fields_of(frame) if place != "/" and place[:1] != "?"]
        flagged = any(text in ("true", "false") for _, text in fields)
        return _outline(frame) not in earlier, flagged, any(text in sent for _, text in fields)

    return sorted(frames, key=bearing, reverse=True)


def _outline(frame: Request) -> str:
    return re.sub(r"\d+", "", frame.payload[:80])


def follow_ups(request: Request, afters: Sequence[Aftermath]) -> list[Request]:
    """The reads that the page made once it had the answer."""
    since = request.last_hop.answered_ms
    sent = (r for after in afters for r in after.messages if r.fetches_data and r.started_ms >= since)
    return [r for r in sent if r is not request and payloads.only_reads(r) and not payloads.is_chatter(r)]


def news(after: Aftermath) -> list[Shown]:
    """On a page that has just arrived, a message is always new, and other text only if the last page lacked it."""
    return [
        line
        for line in after.shown
        if line.marked or not line.on_arrival or line.kind == "row" or line.text not in after.text_before
    ]


def rows_with(value: str, afters: Sequence[Aftermath]) -> list[Shown]:
    lines = (line for after in afters for line in after.shown) if payloads.is_telling(value) else ()
    same = payloads.squeezed(value)
    return [
        line
        for line in lines
        if (payloads.holds_value(line.text, value) if line.kind == "row" else payloads.squeezed(line.text) == same)
    ]


def is_listed(value: str, afters: Sequence[Aftermath]) -> bool:
    return any(not line.gone for line in rows_with(value, afters))


def style_of(line: Shown) -> str:
    """Without the classes that only say how far its entrance has got."""
    classes = sorted({name for name in line.style.split() if not _STATE_CLASS.search(name)})
    return f"{line.kind}:{digest(classes)}" if classes else line.kind
