"""Find the sources of a request's parts, from what several rows sent in the same place.

A part that is the same in all of them is a constant. It may yet be a token or a record's old value, so whatever else
would have given it is kept as a rival, and a later row is sent only while they agree.
"""

from __future__ import annotations

import contextlib
import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from iris.direct.facts import MAIN, MORE, record_section
from iris.direct.html_facts import FORM
from iris.direct.samples import Exchange, Outside, Unproven
from iris.direct.sources import (
    SPELLINGS,
    Branch,
    Constant,
    Cookie,
    Joined,
    Parameter,
    Read,
    Row,
    Slot,
    Source,
    Stored,
    as_kind,
)
from iris.direct.structure import Fields, same_tree, write_json
from iris.equivalence import is_telling

_TOKEN = re.compile(r"(?=[\w.+/=-]*\d)(?![\d.-]+(?![\w+/=]))[\w.+/=-]{8,}|[\w-]{24,}|\d{8,}")
# What says how a request is sent, and is nobody's data.
_FIXED = re.compile(r"\.(method|origin|header\.(origin|user-agent|content-type|accept.*|sec-.*|upgrade-.*))")
_MOST_RIVALS, _MOST_PIECES = 8, 12


def _label(place: str) -> str:
    """What a field, a key or a header is called, however it is nested or spelt."""
    return re.sub(r"[\W_]", "", next(reversed(re.findall(r"[^\W\d][\w-]*", place)), "")).casefold()


def _key(value: Any) -> str:
    return value if isinstance(value, str) else write_json(value)


def _is_the_time(text: str) -> bool:
    """A few rows may all be sent in the same minute."""
    today = datetime.date.today()
    days = "|".join(str(today + datetime.timedelta(by)) for by in (-1, 0, 1))
    seconds = int(text[:10]) if re.fullmatch(r"\d{10}", text) else 0
    return (
        bool(re.search(rf"({days})[T ]\d\d:(?!00:00)", text))
        or abs(seconds - datetime.datetime.now().timestamp()) < 600
    )


class Index:
    """The facts of the first sample's answers, by their values."""

    def __init__(self, parameters: Iterable[str], keys: Iterable[str]) -> None:
        self._sections = [*map(record_section, parameters), MAIN]
        self.own = {*map(record_section, keys), MAIN}
        """The sections that may hold what the row's record had before."""
        self._built: dict[tuple[int, bool], dict[str, list[Read]]] = {}

    def of(self, number: int, exchange: Exchange, *, more: bool) -> dict[str, list[Read]]:
        if (number, more) not in self._built:
            found = self._built[number, more] = defaultdict(list)
            for section in [MORE] if more else self._sections:
                for scope, facts in exchange.facts.section(section).items():
                    for place, value in facts.items():
                        if not isinstance(value, dict | list) or len(value) < 100:
                            found[_key(value)].append(Read(number, section, scope, place))
        return self._built[number, more]


class Explainer:
    def __init__(
        self,
        rows: Sequence[Row],
        index: Index,
        sent: Sequence[int],
        spare: Sequence[int],
        usable: Callable[[int], bool],
    ) -> None:
        """`sent` are the earlier requests that each row makes anyway. One that is `spare` is made if it is needed."""
        self._rows, self._index, self._sent, self._spare, self._usable = rows, index, sent, spare, usable

    def explain(self, values: Sequence[Any], place: str = "") -> Source:
        """Raises Unproven, with the place."""
        kind = type(values[0]) if len(set(map(type, values))) == 1 else None
        if _FIXED.fullmatch(place) and values.count(values[0]) == len(values):
            return Constant(values[0])
        if kind is Fields or (kind is dict and all(value.keys() == values[0].keys() for value in values)):
            keys = dict.fromkeys(key for value in sorted(values, key=len, reverse=True) for key in value)
            return Branch(kind, {k: self.explain([v.get(k, []) for v in values], f"{place}.{k}") for k in keys})
        if kind is list and len(set(map(len, values))) == 1 and values[0]:
            copies = self._reads(values, None, place, spare=False)
            try:
                members = {at: self.explain([v[at] for v in values], f"{place}.{at}") for at in range(len(values[0]))}
                return Slot((Branch(list, members), *copies), None)
            except Unproven:
                if not copies:
                    raise
            return Slot(tuple(copies), None)
        return self._single(values, kind, place, _MOST_PIECES)

    def only_read(self, values: Sequence[str], place: str) -> Source:
        """For what a step reads from the page: it must come from an answer, whatever else it equals."""
        if reads := self._reads(values, str, place, anywhere=True):
            return Slot(tuple(reads[:1]), str)
        whole = self._single(values, str, place, _MOST_PIECES)
        if not any(isinstance(part, Read) for part in whole.parts()):
            raise Unproven(place)
        return whole

    def _fits(self, source: Source, values: Sequence[Any], kind: type | None) -> bool:
        with contextlib.suppress(Outside):
            return all(same_tree(as_kind(source.value(r), kind), v) for r, v in zip(self._rows, values, strict=True))
        return False

    def _own(self) -> Iterator[Source]:
        yield from (Parameter(name, spelling) for name in self._rows[0].values for spelling in SPELLINGS)

    def _of_login(self) -> Iterator[Source]:
        yield from map(Cookie, self._rows[0].cookies)
        yield from map(Stored, self._rows[0].storage)

    def _single(self, values: Sequence[Any], kind: type | None, place: str, pieces: int) -> Source:
        same, text = all(same_tree(value, values[0]) for value in values), _key(values[0])
        rivals = [source for source in self._own() if self._fits(source, values, kind)]
        if same or not rivals:
            if not same or _TOKEN.fullmatch(text):
                rivals += (source for source in self._of_login() if self._fits(source, values, kind))
            rivals += self._reads(values, kind, place, spare=not rivals)
        if kind is str and not rivals and pieces and (not same or _TOKEN.search(text)):
            with contextlib.suppress(Unproven):
                rivals += self._in_pieces(values, place, pieces - 1)
        if same and (rivals or not _is_the_time(text)):
            rivals.append(Constant(values[0]))
        if not rivals:
            raise Unproven(place)
        return Slot(tuple(rivals), kind)

    def _reads(
        self, values: Sequence[Any], kind: type | None, place: str, *, spare: bool = True, anywhere: bool = False
    ) -> list[Source]:
        """A constant equals many facts by chance, so only one of its own name counts, unless it is a token."""
        text, label = _key(values[0]), _label(place)
        varies = anywhere or not all(same_tree(value, values[0]) for value in values)
        anywhere = varies or bool(_TOKEN.fullmatch(text))

        def in_answer(number: int, more: bool) -> list[Source]:
            answer = self._rows[0].answers[number]
            alike = self._index.of(number, answer, more=more).get(text, [])
            if values[0] == [] and not more:  # A form may have a field for some records only.
                forms = (scope for scope in answer.facts.section(MAIN) if scope.startswith(FORM))
                alike = [
                    *alike,
                    *(Read(number, MAIN, scope, f".{place.split('.', 2)[-1]}") for scope in forms if varies),
                ]
            named = [
                read for read in alike if anywhere or (_label(read.place) == label and read.section in self._index.own)
            ]
            fitting = [read for read in dict.fromkeys(named) if self._fits(read, values, kind)]
            return [*(fitting if varies else [read for read in fitting if read.section == MAIN] or fitting)]

        worth_a_request = spare and (anywhere or (isinstance(values[0], str) and is_telling(text)))
        for more in (False, True) if anywhere else (False,):
            if found := [read for number in reversed(self._sent) for read in in_answer(number, more)]:
                return sorted(found, key=lambda read: not getattr(read, "section", ""))[:_MOST_RIVALS]
        for more in (False, True)[: (1 + anywhere) * worth_a_request]:
            for number in reversed(self._spare):
                if (found := in_answer(number, more)) and self._usable(number):
                    return found[:_MOST_RIVALS]
        return []

    def _in_pieces(self, texts: Sequence[str], place: str, pieces: int) -> list[Source]:
        """Around the longest thing that each text holds, so that an old text is not taken for the name in it."""
        first, same = texts[0], len(set(texts)) == 1
        indexes = (
            self._index.of(number, self._rows[0].answers[number], more=more)
            for number in (*self._sent, *self._spare)
            for more in (False, True)
        )
        sources = [*self._own(), *self._of_login()]
        sources += (
            read for index in indexes for text, reads in index.items() if text and text in first for read in reads
        )
        found: list[tuple[list[str], Source]] = []
        for source in sources:
            with contextlib.suppress(Outside):
                held = [source.value(row) for row in self._rows]
                if all(isinstance(part, str) and part and part != text for part, text in zip(held, texts, strict=True)):
                    found += [(held, source)] * bool(len(set(held)) > 1 or (same and _TOKEN.fullmatch(held[0])))
        for held, source in sorted(found, key=lambda pair: -sum(map(len, pair[0]))):
            sides = [re.split(_edged(part), text, maxsplit=1) for part, text in zip(held, texts, strict=True)]
            if all(len(each) == 2 for each in sides) and (not isinstance(source, Read) or self._usable(source.answer)):
                before, after = ([each[at] for each in sides] for at in (0, 1))
                middle = self._single([str(part) for part in held], str, place, 0)
                return [
                    Joined((self._single(before, str, place, pieces), middle, self._single(after, str, place, pieces)))
                ]
        return []


def _edged(part: str) -> str:
    return r"(?<![^\W_])" * part[0].isalnum() + re.escape(part) + r"(?![^\W_])" * part[-1].isalnum()
