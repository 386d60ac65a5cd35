"""Which request of one row is the same request of another."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from urllib.parse import unquote_plus, urlsplit

from iris.direct.html_facts import without_codes
from iris.direct.samples import Exchange, Sample
from iris.equivalence import is_telling
from iris.wire.classifier import operations
from iris.wire.fields import fields_of


def _general(text: str, sample: Sample) -> str:
    for value in sorted(filter(is_telling, sample.values.values()), key=len, reverse=True):
        text = text.replace(value, "#")
    return re.sub(r"#(\W*#)+", "#", without_codes(text))


def _by_content(exchange: Exchange, sample: Sample) -> object:
    return tuple(_general(unquote_plus(text), sample) for text in (exchange.request.url, exchange.request.payload))


def _by_fields(exchange: Exchange, sample: Sample) -> object:
    request = exchange.request
    path = _general(unquote_plus(urlsplit(request.url).path), sample)
    return path, *operations(request), frozenset(place for place, _ in fields_of(request))


def _by_step(exchange: Exchange, sample: Sample) -> object:
    """For an address with a record's name in it."""
    segments = urlsplit(exchange.request.url).path.split("/")
    return exchange.step, len(segments), *segments[: min(len(segments) - 1, 2)], *operations(exchange.request)


def _keys(
    sample: Sample, left: set[Exchange], by: Callable[[Exchange, Sample], object]
) -> dict[object, list[Exchange]]:
    found: dict[object, list[Exchange]] = {}
    written, pages = 0, Counter[int]()
    for exchange in sample.exchanges:
        key: object = written, exchange.request.method, by(exchange, sample)
        if exchange in sample.writes:
            key, written = ("write", written), written + 1
        elif exchange.request.type == "Document":
            key, pages[exchange.step] = ("page", exchange.step, pages[exchange.step]), pages[exchange.step] + 1
        if exchange in left:
            found.setdefault(key, []).append(exchange)
    return found


def align(samples: Sequence[Sample]) -> tuple[list[tuple[Exchange, ...]], list[Exchange]]:
    """The requests that every row made, in the first row's order; and those of a kind that only some made."""
    left = {exchange for sample in samples for exchange in sample.exchanges}
    aligned: list[tuple[Exchange, ...]] = []
    for by in (_by_content, _by_fields, _by_step):
        keyed = [_keys(sample, left, by) for sample in samples]
        for key in set(keyed[0]).intersection(*keyed):
            groups = [each[key] for each in keyed]
            left.difference_update(*groups)
            # Of a varying number, such as the searches for a text that is being typed, the last one counts.
            aligned += zip(*(groups if len(set(map(len, groups))) == 1 else [g[-1:] for g in groups]), strict=True)
    return sorted(aligned, key=lambda group: samples[0].exchanges.index(group[0])), list(left)
