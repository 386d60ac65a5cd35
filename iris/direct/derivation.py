"""Templates from samples: which of the page's requests a row needs, and where each of their parts comes from.

A row makes the job's writes, loads each page, and makes every other request that may write, that differs from row to
row, or whose answer is needed. The rest only drew the page.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from iris.direct import confirming
from iris.direct.alignment import align
from iris.direct.explaining import Explainer, Index
from iris.direct.facts import MAIN, is_listed, record_section
from iris.direct.html_facts import FORM
from iris.direct.lesson_steps import asserted_text
from iris.direct.samples import Exchange, Sample, Unproven
from iris.direct.sources import Parameter, Read, Row, Source
from iris.direct.structure import Number, Tree, parts_of, same_tree
from iris.direct.templates import Template, Templates
from iris.direct.values import Seen
from iris.lessons import parameters
from iris.lessons.conditions import contains
from iris.lessons.steps import spec_of
from iris.outcomes.carried import is_at
from iris.outcomes.verdict import Outcome
from iris.outcomes.wording import Data, digest
from iris.text import quoted
from iris.urls import origin_of, same_site
from iris.wire.classifier import carries, may_write, operations, signature
from iris.wire.fields import places_of


def name_of(exchange: Exchange) -> str:
    data, request = Data(exchange.values), exchange.request
    names = (name for name in operations(request) if not data.names_data(name))
    return " ".join((request.method, quoted(data.path(urlsplit(request.url).path), 200), *names))


def tree_of(exchange: Exchange) -> Tree:
    """The id of a JSON-RPC call only pairs it with its answer."""
    tree = parts_of(exchange.request, exchange.headers)
    if isinstance(body := tree.get("JSON"), dict) and {"id", "method", "params"} <= body.keys():
        body["id"] = Number("1") if isinstance(body["id"], Number) else "1"
    return tree


def is_read(exchange: Exchange, sample: Sample) -> bool:
    """Whether a request that is none of the job's writes is known to change nothing."""
    request, answer = exchange.request, exchange.facts.json
    step = sample.steps.get(exchange.step)
    expect = step.expect if step else None
    if not may_write(request) or request.on_load or (expect and digest([signature(request)]) in expect.background):
        return True
    if not same_site(request.url, sample.writes[0].request.url) and not carries(request, sample.values.values()):
        return True
    found = (is_listed(scope) for key in sample.keys for scope in exchange.facts.section(record_section(key)))
    answer = answer.get("result", answer) if isinstance(answer, dict) else answer
    named = bool(expect) and any(is_at(request, write) for write in expect.writes)  # type: ignore[union-attr]
    searches = request.started_ms < sample.writes[0].request.started_ms and any(found)
    return searches or (isinstance(answer, list | Number) and not named)


class _Derivation:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples, first = samples, samples[0]
        if len({len(sample.writes) for sample in samples}) > 1:
            raise Unproven("rows make different numbers of writes")
        self._groups, odd = align(samples)
        for sample in samples:
            if extra := next((each for each in sample.exchanges if each in odd and not is_read(each, sample)), None):
                raise Unproven(f"{name_of(extra)} is sent for some rows, and not for others")
        self._trees = [[tree_of(exchange) for exchange in group] for group in self._groups]
        self._rows = [
            Row(sample.values, sample.login, {number: group[at] for number, group in enumerate(self._groups)})
            for at, sample in enumerate(samples)
        ]
        self._writes = [number for number, group in enumerate(self._groups) if group[0] in first.writes]
        self._keys, self._options = (
            frozenset().union(*sets) for sets in zip(*((s.keys, s.options) for s in samples), strict=True)
        )
        self._index = Index(first.values, self._keys)
        self._tried: dict[int, Template | Unproven] = {}
        self._sent: dict[int, Template] = {}

    def _all_read(self, number: int) -> bool:
        return number not in self._writes and all(map(is_read, self._groups[number], self._samples))

    def _varies(self, number: int) -> bool:
        first, *others = ({**tree, "header": None} for tree in self._trees[number])
        return not all(same_tree(first, other) for other in others)

    def _repeats(self, number: int) -> bool:
        """Whether a read only brings again what an earlier one did."""

        def content(exchange: Exchange) -> object:
            return exchange.request.url, exchange.request.payload, exchange.request.last_hop.answer

        own = list(map(content, self._groups[number]))
        return any(list(map(content, self._groups[other])) == own for other in self._sent if other < number)

    def _explainer(self, number: int | None) -> Explainer:
        """For a request, or with None for what is read at the end."""
        later = self._groups[number] if number is not None else ()
        earlier = [
            other
            for other, group in enumerate(self._groups[:number])
            if all(each.request.last_hop.answer is not None for each in group)
            if all(
                each.request.last_hop.answered_ms <= own.request.started_ms
                for each, own in zip(group, later, strict=False)
            )
        ]
        rows = [replace(row, cookies=own.cookies) for row, own in zip(self._rows, later, strict=False)] or self._rows
        sent, spare = ([each for each in earlier if (each in self._sent) == wanted] for wanted in (True, False))
        return Explainer(rows, self._index, sent, spare, lambda other: isinstance(self._template(other), Template))

    def _template(self, number: int) -> Template | Unproven:
        if number not in self._tried:
            group = self._groups[number]
            name, hops = name_of(group[0]), (each.request for each in group)
            try:
                if not all(hop.whole and origin_of(hop.url) == origin_of(hop.last_hop.url) for hop in hops):
                    raise Unproven
                source = self._explainer(number).explain(self._trees[number])
                self._tried[number] = Template(number, name, source, group[-1], self._varies(number))
            except Unproven as unproven:
                self._tried[number] = Unproven(_why(name, str(unproven), group[0]))
        return self._tried[number]

    def _send(self, number: int) -> Template:
        """Raises Unproven."""
        if isinstance(template := self._template(number), Unproven):
            raise template
        self._sent[number] = template
        self._send_for(template.source)
        return template

    def _send_for(self, source: Source) -> None:
        for read in (part for part in source.parts() if isinstance(part, Read)):
            scopes = (self._sent.get(read.answer) or self._send(read.answer)).scopes
            if read.section.startswith(record_section("")) or read.scope.startswith(FORM):
                scopes.add((read.section, read.scope))

    def _choose(self) -> None:
        last = self._writes[-1]
        for number, group in enumerate(self._groups):
            first, sample = group[0], self._samples[0]
            step = sample.steps.get(first.step)
            pressed = step is not None and spec_of(step).presses and not spec_of(step).enters_data
            if not self._all_read(number):
                self._send(number).commits = number in self._writes or pressed or number > self._writes[0]
            elif number < last and not self._repeats(number):
                has_data = all(carries(each.request, each.values.values()) for each in group) and self._varies(number)
                own_site = same_site(first.request.url, self._groups[last][0].request.url)
                if (first.request.type == "Document" and own_site) or has_data:
                    self._send(number)
                elif own_site and (self._varies(number) or first.sets_cookies - first.cookies.keys()):
                    with contextlib.suppress(Unproven):
                        self._send(number)
            elif number > last and pressed and first.step > self._groups[last][0].step and not first.request.on_load:
                self._send(number)  # A link after the last write may be how the site finishes the job.

    def _find_records(self) -> frozenset[str]:
        """Each row must find its record where the samples did. Gives the options that are hits of a search."""
        searched = set[str]()
        for name in self._keys | self._options:
            section, known = record_section(name), False
            numbers = sorted(range(self._writes[-1]), key=lambda number: (number not in self._sent, -number))
            for number in numbers:
                if number not in self._sent and (known or name in self._options):
                    break
                group = self._groups[number]
                scopes = set.intersection(*(set(each.facts.section(section)) for each in group))
                told = all(places_of(each.request.last_hop, each.values[name]) for each in group)
                real = any(map(is_listed, scopes)) or (bool(scopes) and not told)
                if real and isinstance(self._template(number), Template):
                    self._send(number).scopes.update((section, scope) for scope in scopes)
                    known = True
                    searched.update([name] * (told and name in self._options))
            if not known and name not in self._options:
                raise Unproven(f"no answer lists the record that `{name}` names, so only the page can find it")
        return frozenset(searched)

    def _witnesses(self, write: int) -> Iterator[tuple[int, ...]]:
        """As few as will do."""
        end = next((other for other in self._writes if other > write), len(self._groups))
        later = [number for number in range(write + 1, end) if self._all_read(number)]
        pages = [number for number in later if self._groups[number][0].request.type == "Document"][:1]
        yield ()
        yield from (
            (number,) for number in dict.fromkeys([*pages, *later]) if isinstance(self._template(number), Template)
        )

    def _learn_contract(self, write: Template) -> None:
        earlier = [[each for number, each in row.answers.items() if number < write.number] for row in self._rows]
        for witnesses in self._witnesses(write.number):
            cases = [
                (before, [row.answers[n] for n in (write.number, *witnesses)])
                for before, row in zip(earlier, self._rows, strict=True)
            ]
            for teacher in cases[:2]:
                contract = confirming.learn(*teacher, self._keys)
                if all(confirming.verdict_on(contract, *case).outcome is Outcome.CONFIRMED for case in cases):
                    write.contract, write.witnesses = contract, witnesses
                    for number in witnesses:
                        self._send(number)
                    return
        raise Unproven(f"no answer shows that {write.name} was stored, so only the page can confirm it")

    def _place_asserts(self) -> None:
        sent = {part.name for n in self._writes for part in self._sent[n].source.parts() if isinstance(part, Parameter)}
        for position, step in self._samples[0].steps.items():
            if (text := asserted_text(step)) is None:
                continue
            before = [number for number, group in enumerate(self._groups) if group[0].step <= position]
            since = max(
                (n for n in before if n in self._writes or self._groups[n][0].request.type == "Document"), default=0
            )
            for number in (n for n in reversed(before) if n >= since and isinstance(self._template(n), Template)):
                shown = ((confirming.visible_text(each), each.values) for each in self._groups[number])
                if all(contains(said, parameters.substitute(text, values)) for said, values in shown):
                    self._send(number).shows.append(text)
                    break
            else:  # After the write, the page's own words for an answer say no more than that answer does.
                if self._writes[-1] not in before or not sent.issuperset(parameters.names_in(text)):
                    raise Unproven(f"step {position} asserts what only the page shows")

    def _outputs(self) -> dict[str, Source]:
        outputs = {}
        for name in self._samples[0].outputs:
            values = [sample.outputs.get(name) for sample in self._samples]
            try:
                if not all(isinstance(value, str) for value in values):
                    raise Unproven
                outputs[name] = self._explainer(None).only_read([str(value) for value in values], name)
            except Unproven:
                raise Unproven(f"the output `{name}` is in no answer, so only the page can give it") from None
            self._send_for(outputs[name])
        return outputs

    def _script_cookies(self) -> dict[str, str]:
        """One that differs by row is taken for analytics, unless it holds the row's data."""
        writes, known = self._groups[self._writes[-1]], set[str]()
        for sample in self._samples:
            known.update(
                (cookie["name"] for cookie in sample.login.get("cookies", ())),
                *(e.sets_cookies for e in sample.exchanges),
            )
        own = {name: {each.cookies.get(name) for each in writes} for name in writes[0].cookies.keys() - known}
        for name in (name for name, values in own.items() if len(values) > 1):
            if all(
                any(text in each.cookies.get(name, "") for text in each.values.values() if len(text) > 2)
                for each in writes
            ):
                raise Unproven(f"the page keeps a row's data in the cookie {quoted(name)}")
        return {name: writes[0].cookies[name] for name, values in own.items() if len(values) == 1}

    def _note_usual(self) -> None:
        for write in self._writes:
            pages = (
                self._sent[n] for n in sorted(self._sent) if n < write and self._groups[n][0].request.type == "Document"
            )
            for page in list(pages)[-1:]:
                page.has_form = True
        for number, template in self._sent.items():
            group = self._groups[number]
            if number >= self._writes[-1]:
                template.scopes.clear()
            elif self._varies(number) and not template.commits and not group[0].facts.page:
                template.scopes.add((MAIN, "answer"))  # A record, or the verdict of a check.
            if number not in self._writes or number < self._writes[-1]:
                features = [dict(template.features(each)) for each in group]
                template.usual = {name: Seen(each.get(name) for each in features) for name in set().union(*features)}

    def templates(self) -> Templates:
        self._choose()
        searched = self._find_records()
        for number in self._writes:
            self._learn_contract(self._sent[number])
        self._place_asserts()
        outputs = self._outputs()
        self._note_usual()
        requests = [self._sent[number] for number in sorted(self._sent)]
        return Templates(
            requests, outputs, self._script_cookies(), self._options - searched, self._keys - self._options | searched
        )


def _why(name: str, place: str, exchange: Exchange) -> str:
    if not place:
        return f"{name} {'leads to another site' if exchange.request.whole else 'sends a file'}"
    part, _, rest = place.lstrip(".").replace("\0", "").partition(".")
    rest = (
        f"segment {int(rest) + 1}" if part == "path" and rest else rest.removesuffix(".0") if part != "JSON" else rest
    )
    rest = ".".join("*" if Data(exchange.values).names_data(key) else key for key in rest.split("."))
    where = f"its {part} {quoted(rest)}" if rest else f"its {part}"
    return f"in {name}, {where} is no constant, no parameter, and in no earlier answer"


def derive(samples: Sequence[Sample]) -> Templates:
    """Raises Unproven."""
    return _Derivation(samples).templates()
