"""The requests of a row, with a source for each part, and what their answers must be like for the row to go on."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from iris.direct.confirming import page_before, verdict_on, visible_text
from iris.direct.facts import MAIN
from iris.direct.html_facts import FORM, is_part, without_codes
from iris.direct.samples import Exchange, Outside
from iris.direct.sources import Cookie, Row, Source
from iris.direct.structure import Tree, request_from, write_json
from iris.direct.values import Seen
from iris.lessons import parameters
from iris.lessons.browser_schema import Expectation
from iris.lessons.conditions import contains
from iris.outcomes.answers import error_in
from iris.outcomes.judging import Verdict


class NoRecord(Outside):
    """The record is not in this answer, or is there twice. The browser may find it, or will say why not."""


@dataclass(eq=False)
class Template:
    number: int
    name: str
    """Its method and the pattern of its path."""
    source: Source
    like: Exchange
    """As one of the samples sent it."""
    varies: bool
    """It is another request for each row."""
    commits: bool = False
    """It may change something, so a row that has sent it cannot start over in the browser."""
    scopes: set[tuple[str, str]] = field(default_factory=set)
    """The forms and records of its answer that later requests depend on."""
    has_form: bool = False
    """Its answer is the page on which values are entered."""
    usual: dict[Hashable, Seen] = field(default_factory=dict)
    shows: list[str] = field(default_factory=list)
    """What the lesson asserts, with its placeholders."""
    contract: Expectation | None = None
    witnesses: tuple[int, ...] = ()
    """The later requests whose answers the contract needs."""

    @cached_property
    def reads_cookies(self) -> bool:
        return any(isinstance(part, Cookie) for part in self.source.parts())

    @property
    def forms(self) -> list[str]:
        return [scope for _, scope in self.scopes if scope.startswith(FORM)]

    def tree(self, row: Row) -> Tree:
        tree: Tree = self.source.value(row)
        if any(segment in (".", "..") for segment in tree["path"]) or "\ufffd" in write_json(tree):
            raise Outside("a value would not arrive as it is")
        return tree

    def exchange(self, row: Row) -> Exchange:
        tree, like = self.tree(row), self.like
        headers = dict(tree["header"])
        if referrer := like.headers.get("referer"):
            page = page_before(list(row.answers.values()))
            same_origin = page and urlsplit(page.request.last_hop.url)[:2] == urlsplit(like.request.url)[:2]
            headers["referer"] = page.request.last_hop.url if page and same_origin else referrer
        return Exchange(
            request_from(tree, like.request.type, like.request.charset), row.values, headers, step=like.step
        )

    def outline(self, exchange: Exchange) -> dict[str, object]:
        page = exchange.facts.page if self.has_form else None
        return page.outline(self.forms) if page else {}

    def features(self, exchange: Exchange) -> Iterator[tuple[Hashable, Hashable]]:
        """What the page could have gone by in deciding what to send. Raises NoRecord."""
        request, facts = exchange.request, exchange.facts
        yield "status", (request.status, request.last_hop.status)
        yield "path", without_codes(urlsplit(request.last_hop.url).path) if request.next_hop else ""
        if self.commits and isinstance(facts.json, dict):  # Its row cannot start over, so only a refusal counts.
            yield "error", error_in(request.last_hop)
            yield from ((("flag", name), flag) for name, flag in facts.json.items() if isinstance(flag, bool))
        yield from self.outline(exchange).items()
        for section, scope in self.scopes:
            if (found := facts.section(section).get(scope)) is None:
                raise (Outside if section == MAIN else NoRecord)("an answer lacks its form or record")
            found = {place: value for place, value in found.items() if not is_part(place)}
            yield (section, scope), frozenset(found)
            for place, value in found.items():
                if not isinstance(value, dict):  # Its members have their own places.
                    yield (section, scope, place), write_json(value)
                if isinstance(value, list | str):
                    yield (section, scope, place, "is empty"), value in ([], "", "0")

    def check(self, exchange: Exchange) -> None:
        """Raises Outside unless the answer is like those of the samples in all that they had in common."""
        features = dict(self.features(exchange))
        for name, seen in self.usual.items():
            if not seen.allows(features.get(name)):
                raise Outside(f"the answer to {self.name} is unlike those before it")
        for text in self.shows:
            if not contains(visible_text(exchange), parameters.substitute(text, exchange.values)):
                raise Outside(f"the answer to {self.name} lacks what the lesson asserts")


@dataclass
class Templates:
    requests: Sequence[Template]
    outputs: Mapping[str, Source]
    cookies: Mapping[str, str]
    """Those that the page's scripts set, with the same value for every row."""
    options: frozenset[str]
    keys: frozenset[str]

    def verdicts(self, row: Row, last: Template) -> Iterator[tuple[Template, Verdict]]:
        """On the writes that can be judged now that `last` is answered."""
        for write in self.requests:
            if write.contract and (write.number, *write.witnesses)[-1] == last.number:
                earlier = [exchange for number, exchange in row.answers.items() if number < write.number]
                exchanges = [row.answers[number] for number in (write.number, *write.witnesses)]
                yield write, verdict_on(write.contract, earlier, exchanges)
