"""Learn from what followed each step what must follow it again. Pure: nothing here touches a page.

An expectation that a good run misses is worse than none, so what may be a coincidence is left out.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urlsplit

from iris.equivalence import folded, is_telling
from iris.lessons.browser_schema import Expectation, ExpectedWrite, FreshRead, PageChange
from iris.lessons.conditions import path_matches
from iris.lessons.steps import ActionSpec
from iris.outcomes import pages
from iris.outcomes.answers import TYPE, answers_to, compare, names_in_answer, shape_of
from iris.outcomes.verdict import Answer
from iris.outcomes.wording import Data, digest
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.urls import same_site
from iris.wire.classifier import Occasion, Role, classify, may_write, operations, signature, writes_among
from iris.wire.fields import answer_fields, fields_of, places_of

# A press's own write starts soon after it, unless it carries the lesson's data.
_SOON_MS, _LATER_MS = 1_500, 300
_MOST_WRITES, _MOST_TEXTS = 3, 6
_ROUTE = re.compile(r"!?/.")


@dataclass(eq=False)
class DoneStep:
    spec: ActionSpec
    url: str
    after: Aftermath | None
    entered: str = ""
    parameter: str | None = None
    """The parameter whose whole value it entered or picked."""
    field_names: str = ""
    """What the page calls its field."""
    picked: Sequence[str] = ()
    """Texts that are data from this step on, such as the cells of a row that a parameter led to."""
    keeps_url: bool = True
    caption: str | None = None
    """The name of its target, as the lesson has it."""
    is_key: bool = False
    """Its value only says which record is meant."""
    suggests: bool = False
    """Its value brought up the list from which the next step picks."""
    opens_next: bool = False
    """The next step's target came of it."""
    writes: dict[Request, str] = field(default_factory=dict, init=False)
    """Its writes, each with the rule that makes it one. Those under `OPTIONAL` need not leave, but must not fail."""


OPTIONAL = ("draft_or_check", "may_be_a_read", "beside_the_write", "ends_with_a_form")


class Learner:
    def __init__(
        self,
        steps: Sequence[DoneStep],
        values: Mapping[str, str],
        secrets: Iterable[str],
        earlier: Iterable[Request] = (),
    ) -> None:
        """`earlier` holds the requests that the start page made of its own accord."""
        self._steps, self._earlier = steps, list(earlier)
        texts = [text for step in steps for text in (step.entered, *step.picked) if text not in ("true", "false")]
        self.data = Data(values, texts, secrets)
        self._sent = {request: step for step in steps if step.after for request in step.after.messages}
        self._carried: dict[Request, dict[DoneStep, list[str]]] = {}
        for request, step in self._sent.items():
            # A script may send the name of what was pressed, which an entered value equals only by chance.
            entering = (o for o in steps[: steps.index(step) + 1][-200:] if o.entered not in ("", "true", "false"))
            sources = (o for o in entering if o.entered != step.caption or o is step or request.type == "Document")
            self._carried[request] = {o: places for o in sources if (places := self._places(request, o))}
        idle = [(request, step) for request, step in self._sent.items() if not self._new_data(request)]
        repeats = Counter((signature(request), step) for request, step in idle)
        self.unprompted = {*map(signature, self._earlier), *(kind for (kind, _), times in repeats.items() if times > 2)}
        self.unprompted |= {signature(r) for r, step in idle if r.polling or r.on_load or not step.spec.presses}
        self._attribute()

    def _path(self, request: Request) -> str:
        return self.data.path(urlsplit(request.url).path)

    def _places(self, request: Request, step: DoneStep) -> list[str]:
        places = places_of(request, step.entered)
        if is_telling(step.entered) and not (step.entered.isdigit() and len(step.entered) < 4):
            return places
        # A short value is everywhere, so its field must be named like the one that it was entered in.
        own = set(re.findall(r"[^\W_]{3,}", f"{step.parameter or ''} {step.field_names}".casefold()))
        alone = sum(place != "/" for place, _ in fields_of(request)) == 1
        alone |= len(step.entered) > 1 and may_write(request) and len(places) == 1 and not step.is_key
        return [place for place in places if place != "/" and (alone or any(word in place.casefold() for word in own))]

    def _new_data(self, request: Request) -> set[DoneStep]:
        """Not what only says which record is meant, nor a pick that only its address has."""
        carried = self._carried[request].items()
        return {each for each, places in carried if not each.is_key and (each.spec.enters_data or places != ["/"])}

    def carries_value_of(self, request: Request, step: DoneStep) -> bool:
        return step in self._carried.get(request, ())

    def _attribute(self) -> None:
        """From the end, so that a draft or a check that a later write takes in is known for one."""
        saved: set[DoneStep] = set()
        targets_follow = writes_follow = False
        for step in self._steps:
            step.writes.clear()  # A run may be learnt from more than once.
        for step in reversed(self._steps):
            sent = step.after.messages if step.after else []
            carrying = [
                r for r in sent if self._new_data(r) and (may_write(r) or self._saves_by_get(r, step, targets_follow))
            ]
            for request in sorted(carrying, key=self._rank, reverse=True):
                sources, prompt = self._new_data(request), step.spec.presses and not request.on_load
                if (
                    prompt
                    and request.type == "Document"
                    and not request.writes
                    and not self._is_announced(request, step)
                ):
                    step.writes[request] = "ends_with_a_form"
                elif step.suggests and sources == {step}:
                    continue
                elif prompt and step.writes and sources - saved and not any(each.spec.types for each in sources):
                    step.writes[request] = "beside_the_write"  # Another pick may need no second request.
                elif sources - saved or (prompt and not step.writes and self._is_announced(request, step)):
                    (step if prompt else max(sources, key=self._steps.index)).writes[request] = "carries_data"
                    saved |= sources
                elif prompt and self._rank(request)[:2] == (True, True):
                    step.writes[request] = "beside_the_write" if step.writes else "draft_or_check"
            if step.spec.presses and step.after and not step.writes:
                self._attribute_press(step, step.after, targets_follow, writes_follow)
            targets_follow |= not step.spec.praxic or step.spec.operates
            writes_follow |= any(rule not in OPTIONAL for rule in step.writes.values())

    def _saves_by_get(self, request: Request, step: DoneStep, targets_follow: bool) -> bool:
        """A GET that ends the job may be how this site saves. One that brings a list is a search."""
        listing = "list" in shape_of(request, self.data).values() or request.answer is None
        alone = step.spec.presses and not (targets_follow or request.on_load or (step.after and step.after.writes))
        return alone and not request.writes and (request.type == "Document" or not listing)

    def _is_announced(self, request: Request, step: DoneStep) -> bool:
        """Whether the page answered it with a message, as it does no draft and no read."""
        lines = pages.news([step.after], request.last_hop.answered_ms) if step.after else []
        return (
            any((line.marked and not line.on_arrival) or line.kind == "status" for line in lines)
            and not step.spec.enters_data
        )

    def _comes_of_a_write(self, request: Request) -> bool:
        """Whether the page announced an earlier one with the data, and did not wait for this one to do so."""
        step = self._sent[request]
        earlier = [r for r in self._sent if self._sent[r] is step and may_write(r) and r.answered and self._new_data(r)]
        since_ms = min((each.last_hop.answered_ms for each in earlier), default=request.started_ms)
        lines = pages.news([step.after], since_ms) if step.after and since_ms < request.started_ms else []
        said_ms = [line.at_ms for line in lines if line.marked and not (line.gone or line.under_way)]
        return bool(said_ms) and max(said_ms) < request.last_hop.answered_ms

    def _rank(self, request: Request) -> tuple[object, ...]:
        own = request.method == SOCKET or same_site(request.url, self._sent[request].url)
        prompted = request.type != "Ping" and signature(request) not in self.unprompted
        answered = bool(request.last_hop.answer) or request.method != "POST"
        return (
            prompted,
            own,
            not self._comes_of_a_write(request),
            len(self._carried[request]),
            request.type == "Document",
            answered,
            request.started_ms,
        )

    def _attribute_press(self, step: DoneStep, after: Aftermath, targets_follow: bool, writes_follow: bool) -> None:
        """The writes that carry no new data, and follow from this press alone."""
        soon = [
            r
            for r in after.messages
            if r.type == "Document" or (r.answered and r.started_ms - after.began_ms <= _SOON_MS)
        ]
        keyed = [r for r in after.messages if r.method in ("PUT", "PATCH", "DELETE") and self._carried[r]]
        found = [r for r in soon if classify(r, Occasion(step.url, True, (), self.unprompted)) is Role.WRITE]
        found = [r for r in found if r.method != SOCKET or any(line.at_ms >= r.answered_ms for line in after.shown)]
        found = found or [r for r in soon if self._only_shares_an_address(r, step)][:1]
        # Another site's, only if the page went on to show something.
        others = [r for r in soon if classify(r, Occasion(r.url, True, (), self.unprompted)) is Role.WRITE]
        others = [r for r in others if not after.documents and any(line.at_ms >= r.answered_ms for line in after.shown)]
        found = list(dict.fromkeys([*keyed, *found])) or others[:1] or self._held_back(step, after)
        found = [r for r in found if not self._new_data(r)]

        def rank(request: Request) -> tuple[object, ...]:
            shape = shape_of(request.last_hop, self.data)
            telling = (
                compare(shape, request.last_hop, request, self.data)[0] is Answer.WITNESS
                and "list" not in shape.values()
            )
            return request.type == "Document", request in keyed, request.method != "POST", telling, -request.started_ms

        for request in sorted(found, key=rank, reverse=True)[:_MOST_WRITES]:
            leads_on = ((step.opens_next or (after.navigation and not after.documents)) and writes_follow) or (
                targets_follow and step.opens_next and not rank(request)[2] and request.type != "Document"
            )
            unsure = (leads_on or (writes_follow and not rank(request)[3])) and not self._is_announced(request, step)
            rule = (
                "may_be_a_read" if unsure else "draft_or_check" if self._is_taken_in(request) else "follows_the_press"
            )
            step.writes[request] = "beside_the_write" if step.writes else rule

    def _held_back(self, step: DoneStep, after: Aftermath) -> list[Request]:
        """A page that offers to undo says "Deleted" first, and writes once the offer has lapsed."""
        said_ms = min((line.at_ms for line in pages.news([after]) if line.marked), default=math.inf)
        late = (r for r in after.messages if r.answered and r.method != SOCKET)
        late = (r for r in late if r.started_ms > said_ms or r.method == "DELETE")
        return writes_among(late, Occasion(step.url, True, (), self.unprompted))[:1]

    def _only_shares_an_address(self, request: Request, step: DoneStep) -> bool:
        """A site may take everything at one address. What it announces, with fields of its own, is no heartbeat."""
        if not (may_write(request) and same_site(request.url, step.url) and self._is_announced(request, step)):
            return False
        others = (r for r in (*self._earlier, *self._sent) if r is not request and signature(r) == signature(request))
        own = {place for place, _ in fields_of(request)}
        return not (request.polling or request.on_load) and all(own - {p for p, _ in fields_of(r)} for r in others)

    def _is_taken_in(self, request: Request) -> bool:
        """Whether a later write sends its whole content again. A token, which each request repeats, is no content."""
        later = (r for step in self._steps for r, rule in step.writes.items() if rule not in OPTIONAL)
        resent = {text for other in later if other.started_ms > request.started_ms for _, text in fields_of(other)}
        own = {text for place, text in fields_of(request) if place[:1] not in ("/", "?")}
        return request.type != "Document" and own <= resent and any(len(text.split()) > 2 for text in own)

    def expectation(self, step: DoneStep) -> Expectation:
        if step.after is None or not step.spec.operates:
            return Expectation()
        sent = sorted(list(step.writes)[:_MOST_WRITES], key=lambda request: request.started_ms)
        expect = Expectation(url=self._url(step, step.after), writes=[self._write(request, step) for request in sent])
        required = [request for request in sent if step.writes[request] not in OPTIONAL]
        if required and self._sent[required[-1]] is step:
            self._page(expect, required[-1], step)
        elif (
            step.spec.presses
            and not expect.url
            and not any(later.spec.operates for later in self._steps[self._steps.index(step) + 1 :])
        ):
            said = [line for line in pages.news([step.after]) if line.marked and not pages.complains(line)]
            expect.message = self.data.template(said[-1].text) or None if said else None
        others = (r for r in step.after.messages if may_write(r) and not any(r in each.writes for each in self._steps))
        expect.background = sorted({digest([signature(request)]) for request in others})[:20]
        return expect

    def _write(self, request: Request, step: DoneStep) -> ExpectedWrite:
        during, last, names = self._sent[request], request.last_hop, operations(request)
        afters = [during.after] if during.after else []
        write = ExpectedWrite(method=request.method, url=self._path(request), late=during is not step)
        write.status = request.status if request.status and request.status < 400 else None
        write.operation = " ".join(name for name in names if not self.data.names_data(name)) or None
        write.optional = step.writes[request] in OPTIONAL
        alike = (r for r in self._sent if r is not request and (r.method, operations(r)) == (request.method, names))
        write.shared = any(
            path_matches(write.url, r.url) for r in alike if r.payload != request.payload or r.url != request.url
        )
        for source, places in self._carried[request].items():
            if source.parameter and not (source.is_key and self._new_data(request) and places == ["/"]):
                write.carries[source.parameter] = [place for place in places[:3] if not self.data.names_data(place)]
        whole = {folded(text) for place, text in fields_of(request) if place[:1] not in "/?"}
        keys = (each for each in self._carried[request] if each.is_key and folded(each.entered) in whole)
        write.names = [each.parameter for each in keys if each.parameter in write.carries]
        answers = answers_to(request, afters)
        write.answer = shape_of(answers[0], self.data) if answers and last.answered else {TYPE: "unseen"}
        write.answer = None if (last.status or 0) >= 400 else write.answer
        write.led_to = self.data.path(urlsplit(last.url).path, ids=True) if last is not request else None
        # Work in the background, and a transport that only acknowledges, give their verdict with a later answer.
        reports = [r for r in pages.follow_ups(request, afters) if not r.writes]
        polled = [
            r for r in reports if r.endpoint[1] == request.endpoint[1] and (write.answer or {}).get(TYPE) == "text"
        ]
        if reports := reports if request.status == 202 else polled:
            write.report = shape_of(reports[-1], self.data)
        return write

    def _page(self, expect: Expectation, request: Request, step: DoneStep) -> None:
        assert step.after
        after, answers = step.after, answers_to(request, [step.after])
        answered_ms = answers[0].answered_ms if answers else request.started_ms
        data = self.data.plus(names_in_answer(answers[0]) if answers else ())
        # What comes and goes with a "Please wait…" shows only while the site is slow.
        waits = {line.at_ms for line in after.shown if line.under_way and line.gone}
        lines = [
            x for x in pages.news([after], answered_ms) if data.words(x.text) and not (x.gone and x.at_ms in waits)
        ]
        heard_ms = [each.answered_ms for each in (*pages.follow_ups(request, [after]), *after.socket_received)]
        page = PageChange(
            login=after.login, form_goes=request.type == "Document" and not pages.form_is_back(request, after)
        )
        if marked := [line for line in lines if line.marked]:
            # The last word counts. Of several on a page that arrived, the first that is new and is no complaint.
            fresh = [x for x in marked if x.on_arrival and x.text not in after.text_before and not pages.complains(x)]
            calm = [line for line in marked if not pages.complains(line)]
            worded = [line for line in calm if sum(map(str.isalpha, line.text)) > sum(map(str.isdigit, line.text)) + 2]
            said = (fresh[:1] or worded or calm or marked)[-1]
            page.usual = list(dict.fromkeys(digest(data.words(line.text)) for line in marked))[:20]
            # A form that is emptied as the page moves on may complain of that for a moment.
            if not (said.on_arrival and said.text in after.text_before) and (calm or not (said.gone and expect.url)):
                expect.message, page.style, lines = data.template(said.text), pages.style_of(said), [said]
        loaded = request.type == "Document"  # Otherwise a script followed any redirect, and the tab stayed.
        if not expect.message and not (request.next_hop if loaded else expect.url):
            # What comes long after any answer, as a tooltip does, is not the write's doing.
            lines = [
                x
                for x in lines
                if x.kind == "text"
                and (x.on_arrival or any(0 <= x.at_ms - at <= _SOON_MS for at in (answered_ms, *heard_ms)))
            ]
            lines = [line for line in lines if not line.gone] or lines[-1:]
            page.texts = list(dict.fromkeys(digest(data.words(line.text)) for line in lines))[:_MOST_TEXTS]
        back = request.next_hop and urldefrag(request.last_hop.url).url == urldefrag(step.url).url
        if back and not (expect.message or page.texts):
            # Back on its own page, only a sentence that was not there tells. A count that has changed is none.
            before = " ".join(data.words(after.text_before))
            new_words = (data.words(x.text) for x in lines if x.kind == "text" and x.on_arrival)
            page.texts = [digest(words) for words in new_words if len(words) > 2 and " ".join(words[:3]) not in before][
                :1
            ]
        sources = [s for s in self._new_data(request) if s.parameter and is_telling(s.entered)]
        sources = [s for s in sources if s.spec.types] or [s for s in sources if request.next_hop]
        sources = sources or self._picks_shown_afresh(request, step, after)
        new = {s.parameter or "": s.entered for s in sorted(sources, key=self._steps.index)}
        page.lists = [name for name, value in new.items() if pages.is_listed(value, [after], answered_ms)][:2]
        if not page.lists:
            page.lists = [
                name
                for name, value in new.items()
                if any(not x.gone and x.at_ms < answered_ms for x in pages.rows_with(value, [after]))
            ][:2]
            page.drawn_ahead = bool(page.lists)
        page.read = None if expect.message else self._fresh_read(request, after, new)
        keys = [s for s in self._steps if s.is_key and s.parameter and not (new or expect.message)]
        page.unlists = [s.parameter or "" for s in keys if pages.is_unlisted(s.entered, [after], answered_ms)][:1]
        late = [at for at in heard_ms if at - answered_ms > _LATER_MS]
        by_poll = bool(lines) and any(0 <= lines[-1].at_ms - at <= _LATER_MS for at in late)
        page.later = request.status == 202 or (by_poll and not after.documents and bool(expect.message or page.texts))
        expect.page = page if page != PageChange() else None

    def _picks_shown_afresh(self, request: Request, step: DoneStep, after: Aftermath) -> list[DoneStep]:
        """A form sends an option as its id. If a redirect brings the field back with that option, the store has it."""
        names = {place for place, _ in fields_of(request)}.intersection(after.fields if request.next_hop else ())
        return [
            each
            for each in self._steps[: self._steps.index(step)]
            if each.parameter and is_telling(each.entered) and names.intersection(each.field_names.split())
            if pages.fills_a_field(each.entered, [after])
        ]

    def _fresh_read(self, request: Request, after: Aftermath, new: Mapping[str, str]) -> FreshRead | None:
        """A later answer that has the new values, or all that was sent, or no longer has the record."""
        keys = {s.parameter: s.entered for s in self._steps if s.is_key and s.parameter and not self._new_data(request)}
        for answer in pages.follow_ups(request, [after]):
            url, every = self._path(answer), (*self._earlier, *self._sent)
            earlier = [r for r in every if r.endpoint == answer.endpoint and r.started_ms < request.started_ms]
            had = [
                name
                for name, key in keys.items()
                if any(folded(text) == folded(key) for r in earlier for _, text in answer_fields(r))
            ]
            has = [name for name in new if pages.read_shows(FreshRead(url=url, of=[name]), answer, request, self.data)]
            reads = [
                FreshRead(url=url, shows="all"),
                *[FreshRead(url=url, of=has)] * bool(has),
                *[FreshRead(url=url, shows="gone", of=had)] * bool(had),
            ]
            if found := next((read for read in reads if pages.read_shows(read, answer, request, self.data)), None):
                return found
        return None

    def _url(self, step: DoneStep, after: Aftermath) -> str | None:
        if not (step.spec.presses and step.keeps_url and after.navigation) or after.tabs:
            return None
        before, now = urlsplit(step.url), urlsplit(after.navigation)
        if now.scheme not in ("http", "https"):
            return None
        # A fragment is an application's route, or else only a place on the page.
        routed = _ROUTE.match(now.fragment) and "?" not in now.fragment and now.fragment != before.fragment
        route = f"#{self.data.path(now.fragment)}" if routed else ""
        same = (before.netloc, before.path) == (now.netloc, now.path)
        return (route or None) if same else self.data.path(now.path) + route
