"""Which message is the write that a contract names, and whether each parameter stands in its place in it."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from iris.equivalence import dates, folded, is_telling, letters, numbers, same_value
from iris.lessons.browser_schema import ExpectedWrite
from iris.lessons.conditions import path_matches
from iris.outcomes.wording import Data
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.urls import same_site
from iris.wire.classifier import Occasion, may_write, operations, writes_among
from iris.wire.fields import fields_of, holds_value, places_of
from iris.wire.formats import is_markup, read_markup


@dataclass(frozen=True)
class Evidence:
    """What there is to judge a step by."""

    afters: Sequence[Aftermath]
    """What followed the step and, for a late write, the steps after it."""
    data: Data
    from_url: str
    url: str
    recorded: Mapping[str, str]
    """The recorded values of the parameters that now have another."""
    typed: Collection[str]
    """The parameters that were typed. What was picked may be sent as a code."""


def _bare(text: str) -> str:
    text = " ".join(read_markup(text)[0]) if is_markup(text) else html.unescape(text)
    return letters(unicodedata.normalize("NFKD", text))


def spells(text: str, value: str) -> bool:
    """Whether a field holds the value in any spelling. A number or a date must be that number or date."""
    if (numbers(value) and numbers(text)) or (dates(value) and dates(text)):
        return same_value(text, value)
    wanted, found = _bare(value), _bare(text)
    return wanted == found or holds_value(text, value, "") or (len(wanted) > 5 and wanted in found)


def is_at(request: Request, write: ExpectedWrite) -> bool:
    if request.method != write.method.upper() or (request.url and not path_matches(write.url, request.url)):
        return False
    if request.writes and not may_write(request):
        return write.answer is None  # Format 1 took any POST for a write.
    names = operations(request)
    return not (write.operation and names) or not set(write.operation.split()).isdisjoint(names)


def lacking(request: Request, write: ExpectedWrite, seen: Evidence) -> list[str]:
    """The typed parameters that it should carry, and does not anywhere."""
    values = {name: seen.data.named.get(name, "") for name in write.carries if name in seen.typed and request.whole}
    texts = [text for _, text in fields_of(request)]
    # Most values are sent as they were typed, and trying each spelling on each field is slow on a long form.
    others = {name: value for name, value in values.items() if value not in texts and letters(value)}
    return [name for name, value in others.items() if not any(spells(text, value) for text in texts)]


def misplaced(request: Request, write: ExpectedWrite, seen: Evidence, *, final: bool) -> str | None:
    """A parameter in whose place something else stands. Until the data is `final`, that is only the recorded value."""
    fields, at_its_address = fields_of(request), is_at(request, write)
    wrong, right = list[str](), list[str]()
    for name in write.carries.keys() & seen.data.named.keys():
        old, new = seen.recorded.get(name), seen.data.named[name]
        there = [text for place, text in fields if place in write.carries[name]]
        if not there and old and is_telling(old) and at_its_address and not places_of(request, new):
            there = [text for _, text in fields if holds_value(text, old)]  # The field has been renamed.
        exactly = set(map(folded, there))
        longer = name in write.names and any(holds_value(text, new) for text in there) and folded(new) not in exactly
        if longer and at_its_address and not write.shared:
            return name  # It is about another record, whose name only begins or ends like this one's.
        stale = old and folded(new) not in exactly and any(holds_value(text, old) for text in there)
        if old and stale and (folded(old) in exactly or not any(holds_value(text, new) for text in there)):
            return name
        if there and name in seen.typed and letters(new) and write.carries[name] != ["/"] and request.whole:
            (right if any(spells(text, new) for text in there) else wrong).append(name)
    # Where drafts go to the same address, a message is the write only if some of the data shows that.
    # So is a form that has most of the data, wherever it now goes.
    mostly = len(right) > len(wrong) and (at_its_address or request.type == "Document")
    return min(wrong) if wrong and final and (mostly or (at_its_address and not write.shared)) else None


def attempts(write: ExpectedWrite, seen: Evidence, taken: Sequence[Request]) -> list[Request]:
    """The messages that may be this write, the likeliest last."""
    sent = [r for after in seen.afters for r in after.messages if r not in taken]
    found = [r for r in sent if is_at(r, write) and not (r.polling and not write.carries)]
    # A read may share one of the write's names, such as that of its module.
    found = [r for r in found if set((write.operation or "").split()) <= set(operations(r))] or found
    values = [value for name in write.carries if is_telling(value := seen.data.named.get(name, ""))]

    def has_data(request: Request) -> bool:
        named = not write.shared or any(places_of(request, value) for value in values)
        return not lacking(request, write, seen) and (named or not values)

    carrying = [r for r in found if has_data(r)]
    if write.answer is not None and not (write.optional or (carrying if values else found)):  # It may have moved.
        others = [r for r in writes_among(sent, Occasion(seen.from_url, True, values)) if r.whole and not r.on_load]
        others = [r for r in others if same_site(r.url, seen.from_url)] or others
        carrying = [r for r in others if values and has_data(r) and any(places_of(r, value) for value in values)]
        found = found or (others if not values and len(others) == 1 else [])
    if not carrying and values and (write.method == SOCKET or write.shared):
        return [r for r in found if misplaced(r, write, seen, final=True)]

    def in_place(request: Request) -> bool:
        named = seen.data.named
        return any(set(places_of(request, named[n])) & set(at) for n, at in write.carries.items() if named.get(n))

    found = sorted(carrying, key=in_place) if write.shared and carrying else carrying or found
    # A page's own second try stands in for its first.
    return found if write.carries else [r for r in found if (r.url, r.payload) == (found[0].url, found[0].payload)]
