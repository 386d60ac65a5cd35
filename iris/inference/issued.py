"""A number that the site issued, and that a later step types or clicks, is an output: a replay reads its own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from iris.equivalence import dates, folded, is_telling
from iris.inference.copies import marks_around
from iris.inference.events import Event
from iris.lessons.browser_schema import Issued
from iris.matching.records import record_of
from iris.outcomes.pages import news
from iris.wire.classifier import may_write
from iris.wire.fields import answer_fields, holds_value, places_of


@dataclass(frozen=True)
class Issue:
    text: str
    where: Issued
    label: str


def _used_later(later: Sequence[Event]) -> list[str]:
    typed = [event.value for event in later if event.types and event.value and not event.pasted_into]
    pressed = [event.element for event in later if event.element and event.clicks and event.element.record]
    return [
        *typed,
        *(cell.text for element in pressed for cell in record_of(element).cells if cell is record_of(element).own),
    ]


def issued_by(event: Event, events: Sequence[Event]) -> Issue | None:
    after = event.aftermath
    writes = [request for request in after.messages if may_write(request)] if after else []
    if not (after and writes and event.view) or event.types:
        return None
    earlier = [each for each in events if each.serial <= event.serial]
    known = " ".join(f"{element.name} {element.context}" for element in event.view.elements)
    for text in _used_later([each for each in events if each.serial > event.serial]):
        if not (is_telling(text) and re.fullmatch(r"\S*\d\S*", text)) or dates(text) or holds_value(known, text):
            continue
        if any(holds_value(each.value or each.output or "", text) for each in earlier) or places_of(writes[0], text):
            continue
        for line in news([after], writes[0].last_hop.answered_ms):
            head, found, tail = line.text.partition(text)
            if found and line.kind != "row" and (marks := marks_around(head, text, tail)) and any(marks):
                typed = " ".join(each.value or "" for each in earlier)
                if not any(holds_value(typed, word) for word in " ".join(marks).split()):
                    return Issue(text, Issued(between=marks), f"{marks[0].rpartition(' ')[2]} number")
        for write in writes:
            places = [place for place, each in answer_fields(write.last_hop) if folded(each) == folded(text)]
            if places and sum(place == places[0] for place, _ in answer_fields(write.last_hop)) == 1:
                return Issue(text, Issued(answer=places[0]), places[0].rpartition(".")[2])
    return None
