"""Hold what followed a step to its contract. Pure: the caller waits, and asks again.

The server's answer and the page's change are two witnesses. Either may have changed in an upgrade while the other
confirms the write; neither may contradict it. Where both are silent about a change, the write is not confirmed.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote, urlsplit

from iris.lessons.browser_schema import Expectation, ExpectedWrite, PageChange
from iris.lessons.conditions import contains, path_matches
from iris.outcomes import payloads, signs
from iris.outcomes.evidence import answers_to, follow_ups, is_listed, news, rows_with, style_of
from iris.outcomes.shapes import TYPE, Sign, compare, reports_error, shape_of, texts_in
from iris.outcomes.wording import NUMERIC_ID, Data, complains, inserted, sounds_done, sounds_failed
from iris.page.traffic import SOCKET, Aftermath, Request, Shown
from iris.text import quoted
from iris.urls import same_site

Patience = Literal["none", "brief", "step", "answer"]
"""How long a verdict may yet change: not at all, for a moment, until the step's deadline, or while a server works."""


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["confirmed", "unconfirmed", "failed", "unknown", "wrong_data", "signed_out"]
    detail: str = ""
    """What is wrong; or for a write that is confirmed all the same, what has changed."""
    patience: Patience = "none"


@dataclass(frozen=True)
class Seen:
    """What there is to judge by."""

    afters: Sequence[Aftermath]
    """What followed the step and, for a late write, the steps after it."""
    data: Data
    recorded: Mapping[str, str]
    """The recorded values of the parameters that now have another."""
    from_url: str
    url: str


def stale_parameter(request: Request, write: ExpectedWrite, seen: Seen) -> str | None:
    """A parameter whose recorded value stands where its new one belongs."""
    fields = payloads.fields_of(request)
    for name, places in write.carries.items():
        if name not in seen.recorded:
            continue
        old, new = seen.recorded[name], seen.data.named[name]
        there = [(place, text) for place, text in fields if place in places]
        if not there and payloads.is_telling(old) and _is_at(request, write):  # The field has been renamed.
            there = list(fields)
        exactly = {payloads.squeezed(text) for _, text in there}
        if payloads.squeezed(new) in exactly or not any(payloads.holds_value(text, old, at) for at, text in there):
            continue
        if payloads.squeezed(old) in exactly or not any(payloads.holds_value(text, new, at) for at, text in there):
            return name
    return None


def _is_at(request: Request, write: ExpectedWrite) -> bool:
    if request.method != write.method.upper() or (request.url and not path_matches(write.url, request.url)):
        return False
    operation = payloads.operation_of(request)
    if request.writes and payloads.only_reads(request):
        return write.answer is None  # The first release took any POST for a write.
    return not (write.operation and operation) or write.operation == operation[1]


def _lacking(request: Request, write: ExpectedWrite, data: Data) -> list[str]:
    """The parameters that it should carry, and does not in any spelling."""
    values = {name: data.named[name] for name in write.carries if name in data.named and request.whole}
    fields = [_letters(text) for _, text in payloads.fields_of(request)]

    def respelled(letters: str) -> bool:
        return not letters or any(letters == text or (len(letters) > 5 and letters in text) for text in fields)

    return [
        name for name, value in values.items() if not (payloads.places_of(request, value) or respelled(_letters(value)))
    ]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _attempts(write: ExpectedWrite, seen: Seen, taken: Sequence[Request]) -> list[Request]:
    """The messages that may be this write, the likeliest last."""
    sent = [r for after in seen.afters for r in after.messages if r not in taken]
    found = [r for r in sent if _is_at(r, write) and not (r.polling and not write.carries)]
    telling = [name for name in write.carries if payloads.is_telling(seen.data.named.get(name, ""))]
    carrying = [r for r in found if not _lacking(r, write, seen.data)]
    if write.answer is not None and not (carrying if telling else found):  # It may have moved.
        others = [r for r in sent if not (payloads.only_reads(r) or payloads.is_chatter(r) or r.polling or r.on_load)]
        own = [r for r in others if same_site(r.url, seen.from_url)]
        carrying = [r for r in own or others if r.whole and not _lacking(r, write, seen.data)] if telling else []
        found = found or (own if not telling and len(own) == 1 else [])
    if not carrying and write.method == SOCKET and telling:
        return [r for r in found if stale_parameter(r, write, seen)]
    found = carrying or found
    # A page's own second try stands in for its first.
    return found if write.carries else [r for r in found if (r.url, r.payload) == (found[0].url, found[0].payload)]


def _led_as_recorded(pattern: str, url: str) -> bool:
    segments = zip(
        reversed(pattern.rstrip("/").split("/")), reversed(urlsplit(url).path.rstrip("/").split("/")), strict=False
    )
    ids = all(re.fullmatch(NUMERIC_ID, unquote(now)) for was, now in segments if was == "{id}")
    return ids and path_matches(pattern.replace("{id}", "*"), url)


def _answer(request: Request, write: ExpectedWrite, expect: Expectation, seen: Seen) -> tuple[Sign, str] | Verdict:
    what, last = f"{write.method} {quoted(write.url)}", request.last_hop
    if name := stale_parameter(request, write, seen):
        return Verdict("wrong_data", f"{what} was sent with the recorded value of `{name}`, not this run's")
    # A page aborts what it has read enough of, or what it leaves behind; a form's answer may be a download.
    given_up = last.error == "net::ERR_ABORTED" and (
        last.status or request.type == "Document" or seen.afters[-1].documents
    )
    if last.error and not given_up and request.method != SOCKET:
        return Verdict("unknown", f"{what} was sent, and its answer was lost ({last.error})", "brief")
    unread = last.fetches_data and not last.finished and write.answer is not None and len(write.answer) > 1
    if not last.answered or last.being_read:
        return Verdict("unknown", f"{what} was sent, and has no answer", "answer")
    wanted_login = expect.page.login if expect.page else write.answer is None and write.status is None
    as_recorded = write.led_to is not None and "*" not in write.led_to and _led_as_recorded(write.led_to, last.url)
    if write.answer is None and expect.url and "*" not in expect.url:
        as_recorded = path_matches(expect.url, last.url)
    if not (wanted_login or as_recorded) and signs.met_login(
        request, seen.afters[-1], seen.from_url, recorded=write.answer is not None
    ):
        return Verdict(
            "signed_out" if signs.turned_away(request) else "failed",
            f"{what} was answered by a login page",
            "brief" if last.status == 401 else "none",
        )
    statuses = [status for status in (request.status, last.status) if status]
    if statuses and max(statuses) >= 400 and (write.status or write.answer is not None):
        detail = f"{what} was answered {max(statuses)}" + (f", not {write.status} as recorded" if write.status else "")
        return Verdict("failed", detail, "none" if request.type == "Document" else "brief")
    if write.status and request.status and write.status // 100 != request.status // 100:
        return Sign.DIFFERS, f"{what} was answered {request.status}, not {write.status} as recorded"
    if write.led_to and not _led_as_recorded(write.led_to, last.url):
        return Sign.DIFFERS, f"it led to {quoted(last.url, 200)}, not {quoted(write.led_to)}"
    if write.answer is None:
        key = reports_error(last) if write.status else None
        return (Sign.CONTRADICTS, f"the answer to {what} has `{key}`") if key else (Sign.SILENT, "")
    if write.led_to and request.type == "Document":
        return Sign.CONFIRMS if "{id}" in write.led_to and expect.url else Sign.SILENT, ""
    if unread:
        return Sign.ABSENT, f"the answer to {what} could not be read"
    return _shape(request, write, seen, what)


def _shape(request: Request, write: ExpectedWrite, seen: Seen, what: str) -> tuple[Sign, str] | Verdict:
    assert write.answer
    if write.answer[TYPE] == "unseen" or request.type == "Document":
        return Sign.SILENT, ""
    answers = answers_to(request, seen.afters)
    if not answers:
        return Verdict("unknown", f"{what} was sent, and has no answer", "brief" if request.error else "answer")
    sent = {place.rpartition(".")[2]: text for place, text in payloads.fields_of(request)}
    found = [(compare(write.answer, shape_of(answer, seen.data), sent), answer) for answer in answers]
    order = [Sign.CONTRADICTS, Sign.CONFIRMS, Sign.SILENT, Sign.REWORDED, Sign.DIFFERS]
    (sign, why), answer = min(found, key=lambda pair: order.index(pair[0][0]))
    if request.method == SOCKET and sign is Sign.DIFFERS and not any(map(reports_error, answers)):
        sign = Sign.ABSENT  # These may be other frames, with the answer still to come.
    if (key := reports_error(answer)) and write.answer.get(key) != shape_of(answer, seen.data).get(key):
        sign, why = Sign.CONTRADICTS, f"it has `{key}`"
    if write.report and sign is not Sign.CONTRADICTS:
        reports = [r for r in follow_ups(request, seen.afters) if r.answer]
        done = any(compare(write.report, shape_of(r, seen.data))[0] is Sign.CONFIRMS for r in reports)
        if reports and not done and reports_error(reports[-1]):
            return Sign.CONTRADICTS, f"the work that {what} began was reported as failed"
        return (Sign.CONFIRMS, "") if done else (Sign.ABSENT, f"the work that {what} began was not reported as done")
    return sign, why and f"{what} was answered otherwise: {why}"


def _message(expect: Expectation, page: PageChange, lines: list[Shown], data: Data) -> tuple[Sign, str]:
    recorded = expect.message or ""
    missing = f"the message {quoted(recorded)} did not appear"
    if any(data.same(line.text, recorded) for line in lines):
        return Sign.CONFIRMS, ""
    marked = [line for line in lines if line.marked and not line.text.endswith(("…", "..."))]
    want = data.words(recorded)
    for line in reversed(marked or [line for line in lines if line.kind == "text"][-3:]):
        extra = inserted(data.words(line.text), want)
        if page.style is None and contains(line.text, recorded) and not sounds_failed(line.text, recorded):
            return Sign.SILENT, missing  # A person may write only a part of the message.
        negated = 0 < len(extra) <= 2 and not sounds_done(" ".join(extra))
        restyled = (
            page.style is not None and line.marked and style_of(line) != page.style and not sounds_done(line.text)
        )
        if sounds_failed(line.text, recorded) or "0" in set(data.words(line.text)) - set(want):
            return Sign.CONTRADICTS, missing
        if negated or restyled:
            return Sign.DIFFERS, missing
        if line.marked or sounds_done(line.text):
            return Sign.SILENT if sounds_done(line.text) else Sign.REWORDED, missing
    return Sign.ABSENT, missing


def _page(expect: Expectation, seen: Seen, since_ms: float, data: Data) -> tuple[Sign | None, str]:
    """None if nothing was recorded of the page and nothing is amiss there."""
    page, wrote = expect.page or PageChange(), bool(expect.writes)
    every = [line for after in seen.afters for line in news(after)]
    lines = [line for line in every if line.at_ms >= since_ms]
    sign, detail = None, ""
    if expect.message:
        sign, detail = _message(expect, page, lines, data)
        if sign is Sign.ABSENT and any(data.same(line.text, expect.message) for line in every):
            sign = Sign.SILENT  # It came before the answer, so it knows nothing of it.
    elif page.texts:
        have = {each for line in lines for each in data.digests(line.text)}
        needed = len(page.texts) if len(page.texts) <= 2 else len(page.texts) / 3
        other = any(line.kind != "row" and not line.gone for line in lines)
        sign = (
            Sign.CONFIRMS if len(have.intersection(page.texts)) >= needed else Sign.REWORDED if other else Sign.ABSENT
        )
        detail = "" if sign is Sign.CONFIRMS else "the page did not show what it showed when this was recorded"
    values = [seen.data.named[name] for name in page.lists if name in seen.data.named]
    if sign is not Sign.CONFIRMS and wrote:
        stays = not expect.url or not path_matches(expect.url, seen.url)
        if any(map(complains, lines)) or (stays and seen.afters[-1].invalid):
            return Sign.CONTRADICTS, detail or "the form came back with errors"
        if any(rows_with(value, seen.afters) and not is_listed(value, seen.afters) for value in values):
            return Sign.DIFFERS, "the page listed it, and then took it back"
    if values and sign in (None, Sign.ABSENT, Sign.SILENT, Sign.REWORDED) and not page.later:
        if any(line.at_ms >= since_ms and not line.gone for value in values for line in rows_with(value, seen.afters)):
            return Sign.CONFIRMS, detail
        if sign is not Sign.ABSENT and not any(is_listed(value, seen.afters) for value in values):
            sign = Sign.DIFFERS if sign else Sign.ABSENT
            detail = detail or "the page does not list it as it did when this was recorded"
    unasked = [line for line in lines if line.marked and not line.gone and not sounds_done(line.text)]
    if wrote and unasked and not (expect.message or page.texts) and expect.writes[-1].answer is not None:
        return Sign.REWORDED, "the page has a message that the recording did not meet"
    return sign, detail


def judge(expect: Expectation, seen: Seen) -> Verdict:
    taken: list[Request] = []
    answers: list[tuple[Sign, str]] = []
    doubt = moved = ""
    for write in expect.writes:
        attempts = _attempts(write, seen, taken)
        what = f"{write.method} {quoted(write.url)}"
        if not attempts:
            if taken and not write.carries and write.answer is not None:
                continue  # One of several that carry nothing, as a counter of clicks is.
            return Verdict("failed", f"{what} should have followed, and did not", "step")
        taken += attempts
        answer = _answer(attempts[-1], write, expect, seen)
        if isinstance(answer, Verdict):
            return answer
        answers.append(answer)
        if lacking := _lacking(attempts[-1], write, seen.data):
            there = [text for at, text in payloads.fields_of(attempts[-1]) if at in write.carries[lacking[0]]]
            doubt = f"{what} does not show the value of `{lacking[0]}`"
            if there and all(_letters(seen.data.named[lacking[0]]).startswith(_letters(text)) for text in there):
                return Verdict("failed", f"{what} was sent without the whole value of `{lacking[0]}`", "step")
        if not _is_at(attempts[-1], write):
            moved = f"{what} is now {attempts[-1].method} {quoted(urlsplit(attempts[-1].url).path)}"
    last = answers_to(taken[-1], seen.afters) if taken else []
    since_ms = min((answer.answered_ms for answer in last), default=0.0)
    page = _page(expect, seen, since_ms, seen.data.plus(texts_in(last[0]) if last else ()))
    order = [Sign.CONTRADICTS, Sign.DIFFERS, Sign.ABSENT, Sign.REWORDED, Sign.CONFIRMS, Sign.SILENT]
    answer = min(answers, key=lambda pair: order.index(pair[0]), default=(Sign.SILENT, ""))
    verdict = _weigh(expect, seen, answer, page, any(request.type == "Document" for request in taken))
    if verdict.outcome == "confirmed" and (
        doubt or (moved and not any(w.carries for w in expect.writes) and not page[0])
    ):
        return Verdict("unconfirmed", doubt or moved)
    return replace(verdict, detail=verdict.detail or moved)


def _weigh(
    expect: Expectation, seen: Seen, answer: tuple[Sign, str], page: tuple[Sign | None, str], loaded: bool
) -> Verdict:
    (said, why_said), (shown, why_shown) = answer, page
    later = bool(expect.page and expect.page.later) and not expect.writes[-1].report
    contract = any(write.answer is not None for write in expect.writes)
    wait: Patience = "answer" if later else "brief" if loaded else "step"
    if said is Sign.CONTRADICTS:
        return Verdict("failed", why_said, "brief")
    if expect.url and not path_matches(expect.url, seen.url):
        elsewhere = f"it led to {quoted(seen.url, 200)}, not {quoted(expect.url)}"
        if contract and shown is Sign.CONFIRMS and expect.message:
            return Verdict("confirmed", elsewhere, "brief")
        return Verdict("failed", why_said if said is Sign.DIFFERS else elsewhere, wait)
    if shown is Sign.CONTRADICTS:
        return Verdict("failed", why_shown, "none" if loaded else "brief")
    if shown is Sign.CONFIRMS:
        if said is Sign.DIFFERS and not loaded and not expect.url:  # Some pages say "Saved" whatever they are told.
            return Verdict("failed", why_said, "brief")
        if said is Sign.ABSENT:
            return Verdict("confirmed", "", "brief")
        return Verdict("confirmed", why_said or why_shown)
    if said is Sign.ABSENT:
        if expect.writes[-1].report or expect.writes[-1].method == SOCKET:
            return Verdict("failed", why_said, "brief" if shown in (Sign.DIFFERS, Sign.REWORDED) else "answer")
        return Verdict("failed" if shown not in (None, Sign.SILENT) else "unconfirmed", why_shown or why_said, "brief")
    if said is Sign.DIFFERS or (said is Sign.REWORDED and shown is not Sign.SILENT and not expect.url):
        return Verdict(
            "failed", why_shown if shown is Sign.REWORDED else why_said, wait if shown is Sign.ABSENT else "brief"
        )
    if said is Sign.CONFIRMS and not later and not _another_failed(seen):
        return Verdict("confirmed", why_shown, "none" if shown is None else "brief")
    if shown is None:
        sure = contract or bool(expect.url) or not expect.writes
        return Verdict("confirmed" if sure and not later else "unconfirmed")
    if said is Sign.SILENT and why_said and shown is Sign.REWORDED:  # Both have changed, and neither objects.
        return Verdict("unconfirmed", why_said, "brief")
    if shown is Sign.SILENT or (shown is Sign.REWORDED and expect.url and expect.message and not later):
        return Verdict("unconfirmed", why_shown, "answer" if later else "brief")
    return Verdict("failed", why_shown, wait if shown is Sign.ABSENT or later else "brief")


def _another_failed(seen: Seen) -> bool:
    """A second write of the same step, which matters if the page does not show its usual success."""
    others = (r for r in seen.afters[0].messages if not payloads.only_reads(r) and not payloads.is_chatter(r))
    return any((r.status or 0) >= 500 and same_site(r.url, seen.from_url) for r in others)
