"""Learn from what followed each step what must follow it again. Pure: nothing here touches a page.

A write is known by the data that it carries, or by following from a press and from nothing else. An expectation that
a good run misses is worse than none, so what may be a coincidence is left out.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from iris.lessons.browser_schema import Expectation, ExpectedWrite, PageChange, Refresh
from iris.lessons.steps import ActionSpec
from iris.outcomes import payloads
from iris.outcomes.evidence import answers_to, follow_ups, is_listed, news, style_of
from iris.outcomes.shapes import TYPE, shape_of, texts_in
from iris.outcomes.wording import Data, complains, digest, sounds_done
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.urls import same_site

# A press's own write starts soon after it, unless it carries the lesson's data.
_SOON_MS = 1_500
_LATER_MS = 300
_TIMER_MS = (100, 2_500)
_MOST_WRITES = 3
_MOST_TEXTS = 6
_ROUTE = re.compile(r"!?/.")
_UNDER_WAY = re.compile(r"(…|\.\.\.)$")


@dataclass(eq=False)
class Observed:
    """One step that was done."""

    spec: ActionSpec
    url: str
    after: Aftermath | None
    entered: str = ""
    parameter: str | None = None
    """The parameter whose whole value it entered."""
    field_names: str = ""
    """What the page calls its field."""
    picked: Sequence[str] = ()
    """Texts that are data from this step on, such as the cells of a row that a parameter led to."""
    keeps_url: bool = True
    caption: str | None = None
    """The name of its target, as the lesson has it."""
    writes: list[tuple[Request, Observed]] = field(default_factory=list, init=False)
    """Its writes, each with the step during which it left."""


class Learner:
    def __init__(
        self,
        steps: Sequence[Observed],
        values: Mapping[str, str],
        secrets: Iterable[str],
        earlier: Iterable[Request] = (),
    ) -> None:
        """`earlier` holds the requests that the start page made of its own accord."""
        self._steps = steps
        for step in steps:
            step.writes.clear()  # A run may be learnt from more than once.
        texts = [text for step in steps for text in (step.entered, *step.picked) if text not in ("true", "false")]
        self._data = Data(values, texts, secrets)
        self._carried: dict[Request, dict[Observed, list[str]]] = {}
        counts: Counter[object] = Counter(self._kind(request) for request in earlier for _ in range(2))
        for at, step in enumerate(steps):
            entering = [other for other in steps[max(at - 200, 0) : at + 1] if other.entered]
            for request in step.after.messages if step.after else ():
                # A script may send the name of what was pressed, which an entered value equals only by chance.
                sources = (o for o in entering if o.entered != step.caption or o is step or request.type == "Document")
                self._carried[request] = {o: places for o in sources if (places := self._places(request, o))}
            idle = [r for r in step.after.messages if not self._carried[r]] if step.after else []
            unprompted = [r for r in idle if r.polling or r.on_load or not step.spec.presses]
            repeated = [kind for kind, times in Counter(map(self._kind, idle)).items() if times > 2]
            counts.update([*map(self._kind, unprompted), *repeated] * 2)
        self._background = {kind for kind, count in counts.items() if count > 1}
        self._attribute()

    def _kind(self, request: Request) -> tuple[str, str, object]:
        detail = (
            re.sub(r"\d+", "", request.payload[:60]) if request.method == SOCKET else payloads.operation_of(request)
        )
        return request.method, self._path(request), detail

    def _path(self, request: Request) -> str:
        return self._data.path(urlsplit(request.url).path)

    def _places(self, request: Request, step: Observed) -> list[str]:
        places = payloads.places_of(request, step.entered)
        if payloads.is_telling(step.entered):
            return places
        # A short value is everywhere, so its field must be named like the one that it was entered in.
        own = set(re.findall(r"[^\W_]{3,}", f"{step.parameter or ''} {step.field_names}".casefold()))
        alone = sum(place != "/" for place, _ in payloads.fields_of(request)) == 1
        return [place for place in places if place != "/" and (alone or any(word in place.casefold() for word in own))]

    def _attribute(self) -> None:
        """From the end, so that a draft or a check that a later write takes in is not required."""
        saved: set[Observed] = set()
        targets_follow = False
        for step in reversed(self._steps):
            sent = step.after.messages if step.after else []
            carrying = [r for r in sent if self._carried[r] and self._may_write(r, step, targets_follow)]
            prompt = [r for r in carrying if step.spec.presses and not r.on_load]
            for at, request in enumerate(sorted(carrying, key=lambda r: self._rank(r, step), reverse=True)):
                sources = self._carried[request].keys()
                own = request in prompt and not at
                if own or (sources - saved and not payloads.is_chatter(request)):
                    saved |= sources
                    owner = step if request in prompt else max(sources, key=self._steps.index)
                    owner.writes.append((request, step))
            if step.spec.presses and step.after and not step.writes:
                step.writes += ((request, step) for request in self._prompted(step, step.after))
            targets_follow |= not step.spec.praxic or step.spec.operates

    def _may_write(self, request: Request, step: Observed, targets_follow: bool) -> bool:
        if request.writes:
            others = [r for r in (step.after.messages if step.after else ()) if r.writes and not payloads.is_chatter(r)]
            return not payloads.only_reads(request) and not (
                payloads.is_chatter(request) and (others or targets_follow)
            )
        # A GET that ends the job may be how this site saves. One that brings a list is a search.
        listing = "list" in shape_of(request, self._data).values() or request.answer is None
        alone = not (step.after and step.after.writes)
        return (
            request.fetches_data and step.spec.presses and alone and not (targets_follow or listing or request.on_load)
        )

    def _rank(self, request: Request, step: Observed) -> tuple[object, ...]:
        answered = bool(request.last_hop.answer) or request.type == "Document"
        own = request.method == SOCKET or same_site(request.url, step.url)
        return (
            not payloads.is_chatter(request),
            len(self._carried[request]),
            request.type == "Document",
            own,
            answered,
            request.started_ms,
        )

    def _prompted(self, step: Observed, after: Aftermath) -> list[Request]:
        """The writes that carry no data, and follow from this press alone."""
        found = [
            request
            for request in after.messages
            if not payloads.only_reads(request) and not payloads.is_chatter(request) and not self._carried[request]
            if request.type == "Document" or (request.answered and self._kind(request) not in self._background)
        ]
        soon = [request for request in found if request.started_ms - after.began_ms <= _SOON_MS]
        own = [r for r in soon if r.method != SOCKET and same_site(r.url, step.url)]
        # Another site's, or a socket's, only if the page went on to show something.
        others = [r for r in soon if not after.documents and any(s.at_ms >= r.answered_ms for s in after.shown)]
        return [r for r in found if r.type == "Document"][:1] or own[:_MOST_WRITES] or others[:1]

    def expectation(self, step: Observed) -> Expectation | None:
        if step.after is None or not step.spec.operates:
            return None
        expect = Expectation(url=self._url(step, step.after), refresh=self._refresh(step, step.after))
        sent = sorted(step.writes[:_MOST_WRITES], key=lambda pair: pair[0].started_ms)
        expect.writes = [self._write(request, step, during) for request, during in sent]
        if sent and sent[-1][1] is step:
            self._page(expect, sent[-1][0], step.after)
        elif step.spec.presses and not expect.url:
            done = [line for line in news(step.after) if line.marked and sounds_done(line.text) and not complains(line)]
            expect.message = self._data.template(done[-1].text) if done else None
        return expect if expect != Expectation() else None

    def _write(self, request: Request, step: Observed, during: Observed) -> ExpectedWrite:
        assert during.after
        last, operation = request.last_hop, payloads.operation_of(request)
        write = ExpectedWrite(method=request.method, url=self._path(request), late=during is not step)
        write.status = request.status if request.status and request.status < 400 else None
        write.operation = (operation[1] or None) if operation else None
        for source, places in self._carried[request].items():
            if source.parameter:
                write.carries[source.parameter] = [place for place in places[:3] if not self._data.names_data(place)]
        answers = answers_to(request, [during.after])
        write.answer = shape_of(answers[0], self._data) if answers and last.answered else {TYPE: "unseen"}
        if (last.status or 0) >= 400:  # The job is to be refused, as in a test of a form's checks.
            write.answer = None
        if last is not request:
            write.led_to = self._data.path(urlsplit(last.url).path, ids=True)
        if request.status == 202 and (reports := [r for r in follow_ups(request, [during.after]) if r.answer]):
            write.report = shape_of(reports[-1], self._data)
        return write

    def _page(self, expect: Expectation, request: Request, after: Aftermath) -> None:
        answers = answers_to(request, [after])
        answered_ms = answers[0].answered_ms if answers else request.started_ms
        data = self._data.plus(texts_in(answers[0]) if answers else ())
        lines = [line for line in news(after) if line.at_ms >= answered_ms and not _UNDER_WAY.search(line.text)]
        heard_ms = [each.answered_ms for each in (*follow_ups(request, [after]), *after.socket_received)]
        heard_ms = [at for at in heard_ms if at - answered_ms > _LATER_MS]
        page = PageChange(login=after.login)
        marked = [line for line in lines if line.marked and data.words(line.text)]
        if marked:
            # The last word counts, unless the page that arrived has several at once.
            said = ([line for line in marked if line.on_arrival and sounds_done(line.text)] or marked)[-1]
            expect.message, page.style, lines = data.template(said.text), style_of(said), [said]
        elif request.writes and not (expect.url or request.next_hop):
            lines = [line for line in lines if line.kind == "text" and data.words(line.text)]
            # What comes long after any answer, as a tooltip does, is not the write's doing.
            causes = (answered_ms, *heard_ms)
            lines = [
                line for line in lines if line.on_arrival or any(0 <= line.at_ms - at <= _SOON_MS for at in causes)
            ]
            lines = [line for line in lines if not line.gone] or lines[-1:]
            page.texts = list(dict.fromkeys(digest(data.words(line.text)) for line in lines))[:_MOST_TEXTS]
            if len(page.texts) <= 2 and (done := [line for line in lines if sounds_done(line.text)]):
                expect.message, page.texts = data.template(done[-1].text), []
        named = self._data.named
        page.lists = [name for name in expect.writes[-1].carries if is_listed(named.get(name, ""), [after])][:2]
        by_poll = bool(lines) and any(0 <= lines[-1].at_ms - at <= _LATER_MS for at in heard_ms)
        page.later = request.status == 202 or (by_poll and not after.documents and bool(expect.message or page.texts))
        expect.page = page if page != PageChange() else None

    def _url(self, step: Observed, after: Aftermath) -> str | None:
        if not (step.spec.presses and step.keeps_url and after.navigation) or after.tabs:
            return None
        before, now = urlsplit(step.url), urlsplit(after.navigation)
        if now.scheme not in ("http", "https"):
            return None
        # A fragment is an application's route, or else only a place on the page.
        routed = _ROUTE.match(now.fragment) and "?" not in now.fragment and now.fragment != before.fragment
        route = f"#{self._data.path(now.fragment)}" if routed else ""
        same = (before.netloc, before.path) == (now.netloc, now.path)
        return (route or None) if same else self._data.path(now.path) + route

    def _refresh(self, step: Observed, after: Aftermath) -> Refresh | None:
        following = next(iter(self._steps[self._steps.index(step) + 1 :]), None)
        if following is None or following.spec.leaves_page:
            return None
        own = {request for other in self._steps for request, _ in other.writes}
        data = [r for r in after.messages if r.fetches_data and r not in own and not payloads.is_chatter(r)]
        reads = [r for r in data if r.answered and not r.on_load and self._kind(r) not in self._background]
        searches = [r for r in reads if step in self._carried[r]]
        reads = searches or [r for r in reads if payloads.only_reads(r)]
        timers = [delay for delay in after.change_delays if _TIMER_MS[0] <= delay <= _TIMER_MS[1]]
        refresh = Refresh(streams=sorted({self._path(r) for r in data if not r.answered})[:_MOST_WRITES])
        if not (following.spec.types or after.documents or step.writes):
            refresh.reads, refresh.by_value = sorted({self._path(r) for r in reads})[:_MOST_WRITES], bool(searches)
            refresh.after_ms = round(timers[0]) if timers else 0
        return refresh if refresh != Refresh() else None
