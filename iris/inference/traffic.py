"""What a recording's requests and answers say of a text: whether it is the site's data, and what the site calls it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from iris.equivalence import folded, is_telling
from iris.inference.events import Event
from iris.mapper.elements import MappedElement
from iris.matching.records import record_of, without_icons
from iris.page.traffic import Aftermath, Request
from iris.wire.classifier import may_write
from iris.wire.fields import answer_fields, fields_of, places_of

UNNAMED = "?"
"""The place of a text in a message that has no names for its fields."""


def _last_word(place: str) -> str:
    return "".join(re.findall(r"[^\W\d][\w-]*", place)[-1:])


class Traffic:
    def __init__(self, events: Sequence[Event], unprompted: Sequence[Aftermath]) -> None:
        self._events, self._unprompted = events, unprompted

    def _sent_from(self, event: Event) -> list[Request]:
        later = (each.aftermath for each in self._events if each.serial >= event.serial and each.aftermath)
        return [request for after in later for request in after.messages if may_write(request)]

    def place_of(self, text: str, event: Event) -> str:
        """The field in which the last message that had exactly this text, from the event on, carried it."""
        wanted = folded(text) if is_telling(text) else None
        places = (at for r in reversed(self._sent_from(event)) for at, each in fields_of(r) if folded(each) == wanted)
        return next((_last_word(place) or UNNAMED for place in places if place != "/"), "")

    def sends_any(self, ids: Collection[str], event: Event) -> bool:
        """Whether the event's own messages, or a later write, had one of these ids."""
        sent = (*(event.aftermath.messages if event.aftermath else ()), *self._sent_from(event))
        return any(part in ids for request in sent for _, text in fields_of(request) for part in text.split(","))

    def field_with(self, text: str, event: Event) -> str:
        """The same, where the message may have wrapped the text or spelt it otherwise."""
        places = (place for r in reversed(self._sent_from(event)) for place in places_of(r, text) if place != "/")
        return self.place_of(text, event) or (_last_word(next(places, "")) if is_telling(text) else "")

    @cached_property
    def _answered(self) -> dict[str, set[str]]:
        """For each text in a structured answer, its places."""
        found: dict[str, set[str]] = {}
        for after in (*self._unprompted, *(event.aftermath for event in self._events if event.aftermath)):
            for request in after.messages:
                for place, text in answer_fields(request) if "html" not in request.mime else ():
                    if 0 < len(text) < 200 and place and not place.endswith("*"):
                        found.setdefault(folded(text), set()).add(place)
        return found

    def lists(self, text: str, others: Sequence[MappedElement]) -> str:
        """What an answer calls the list in which it gave both this text and that of one of the others."""
        own = self._answered.get(folded(text), set())
        texts = (each for other in others for each in (other.name, *(cell.text for cell in record_of(other).cells)))
        theirs = (self._answered.get(folded(without_icons(each)), ()) for each in texts if folded(each) != folded(text))
        place = min(own.intersection(set().union(*theirs)), key=len, default="").split(".")
        return "_".join(place[-2:]) if place[-1] in ("name", "label", "title") else place[-1]

    def before(self, event: Event) -> Event | None:
        return next((each for each in reversed(self._events) if each.serial < event.serial), None)

    def after(self, event: Event) -> Event | None:
        return next((each for each in self._events if each.serial > event.serial), None)

    def opener_of(self, event: Event) -> str:
        """The name of what was hovered or pressed to bring up the event's target."""
        before = self.before(event)
        opened = before and before.element and event.target and (before.hovers or event.target.since > before.serial)
        return before.element.name if before and before.element and opened and before.url == event.url else ""
