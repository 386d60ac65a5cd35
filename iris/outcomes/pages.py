"""What the page showed of a write: a message, another page, a row, or a fresh read. Learning reads it the same way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from iris.equivalence import folded, is_telling
from iris.lessons.browser_schema import Expectation, FreshRead, PageChange
from iris.lessons.conditions import contains, path_matches
from iris.outcomes.verdict import Page
from iris.outcomes.wording import Data, digest, sounds_failed
from iris.page.traffic import Aftermath, PageText, Request
from iris.text import quoted
from iris.wire.fields import Fields, answer_fields, fields_of, holds_value, places_in, places_of

_STATE_CLASS = re.compile(r"\d|enter|appear|active|show|fade|anim|open|visible|mount", re.IGNORECASE)
_LONG = 50  # A value of this length may make a passage of the message that quotes it.


def news(afters: Sequence[Aftermath], since_ms: float = 0) -> list[PageText]:
    """On a page that has just arrived, a message is always new, and other text only if the last page lacked it."""
    return [
        line
        for after in afters
        for line in after.shown
        if line.marked or not line.on_arrival or line.kind == "row" or line.text not in after.text_before
        if line.at_ms >= since_ms and not line.under_way
    ]


def complains(line: PageText) -> bool:
    return bool(re.search(r"[^\W\d]{2}", line.text)) and (
        line.kind == "error" or (line.marked and sounds_failed(line.text))
    )


def style_of(line: PageText) -> str:
    """Without the classes that only say how far its entrance has got."""
    classes = sorted({name for name in line.style.split() if not _STATE_CLASS.search(name)})
    return f"{line.kind}:{digest(classes)}" if classes else line.kind


def _redirected(afters: Sequence[Aftermath]) -> bool:
    return any(request.next_hop for after in afters for request in after.writes)


def rows_with(value: str, afters: Sequence[Aftermath]) -> list[PageText]:
    lines = (line for after in afters for line in (*after.shown, *after.passages) if not line.marked)
    # A complaint may quote the value, but it comes with the answer itself, and a stored text after a redirect.
    stored = " " in value and _redirected(afters)
    return [
        x
        for x in lines
        if (holds_value(x.text, value) if stored or x.kind == "row" else folded(x.text) == folded(value))
    ]


def _is_shown_once_more(value: str, after: Aftermath) -> bool:
    """Whether the form's own page came afresh with the value more often. A sentence that quotes it may be a refusal."""
    if not any(request.next_hop and form_is_back(request, after) for request in after.writes):
        return False
    wanted = folded(value)
    quotes = (x for x in news([after]) if x.marked or (x.kind != "row" and folded(x.text) != wanted))
    gained = folded(after.text_after).count(wanted) - folded(after.text_before).count(wanted)
    return gained > sum(folded(line.text).count(wanted) for line in quotes)


def fills_a_field(value: str, afters: Sequence[Aftermath]) -> bool:
    """A page that was reached by a redirect has filled its fields from the store, and not from the request."""
    return _redirected(afters) and any(folded(value) in map(folded, after.values) for after in afters)


def is_listed(value: str, afters: Sequence[Aftermath], since_ms: float) -> bool:
    """Whether it came with the answer or after it. A row that the page drew ahead of that knows nothing."""
    if fills_a_field(value, afters):
        return True
    old = any(holds_value(after.text_before, value) and not _is_shown_once_more(value, after) for after in afters)
    if not old and any(line.at_ms >= since_ms and not line.gone for line in rows_with(value, afters)):
        return True
    paragraphs = [*filter(is_telling, value.splitlines())]  # A page may draw each by itself.
    return len(paragraphs) > 1 and all(is_listed(each, afters, since_ms) for each in paragraphs)


def shows_whole(value: str, afters: Sequence[Aftermath]) -> bool:
    """Whether a text, a field or an answer has the value, and not as a part of a longer one."""
    texts = [text for after in afters for text in (*after.values, *(line.text for line in after.shown))]
    texts += [text for after in afters for r in after.messages for _, text in answer_fields(r)]
    whole = re.compile(rf"(?<![\w@.+-]){re.escape(folded(value))}(?!\w|[@.+-]\w)")
    return any(whole.search(folded(text)) for text in texts)


def follow_ups(request: Request, afters: Sequence[Aftermath]) -> list[Request]:
    """What the page asked for once it had the answer."""
    sent = (r for after in afters for r in after.messages if r.fetches_data and r is not request)
    return [r for r in sent if r.started_ms >= request.last_hop.answered_ms and r.answer and (r.status or 0) < 400]


def is_unlisted(value: str, afters: Sequence[Aftermath], since_ms: float) -> bool:
    """Whether its row went with the answer or after it. A list that is being fetched again has not said yet."""
    went = any(row.at_ms >= since_ms and holds_value(row.text, value) for after in afters for row in after.left)
    reads = (r for after in afters for r in after.messages if r.fetches_data and r.started_ms >= since_ms)
    return went and not any(not r.polling for r in reads) and all(row.gone for row in rows_with(value, afters))


def _repeats_all(sent: Fields, read: Fields, data: Data) -> bool:
    """A site may drop a page's own keys, and fill in a default."""
    places = {place for place, _ in sent if place[-1:] != "*"} & {place for place, _ in read}
    wrote, has = (Counter(pair for pair in fields if pair[0] in places and pair[1]) for fields in (sent, read))
    varied = {place for place, count in Counter(place for place, _ in has).items() if count > 1}
    counts = [[sum(text == value for _, text in fields) for value in data.named.values()] for fields in (sent, read)]
    alike = not wrote - has and not any(place in varied for place, _ in has - wrote) and counts[0] == counts[1]
    return alike and wrote.total() > max(sum(bool(text) for _, text in sent) / 2, 1)


def read_shows(read: FreshRead, answer: Request, sent: Request, data: Data) -> bool:
    """Any read may show the data, unless it was told it. Only the recorded one can show that a record has gone."""
    fields, values = answer_fields(answer), [data.named.get(name, "") for name in read.of]
    if read.shows == "gone":
        listed = any(folded(text) == folded(value) for _, text in fields for value in values)
        return path_matches(read.url, answer.url) and not listed
    if read.shows == "all":
        return _repeats_all(tuple(p for p in fields_of(sent) if p[0][:1] not in "/?"), fields, data)
    told = all(places_of(answer, value) for value in values) and not path_matches(read.url, answer.url)
    return not told and all(places_in(fields, value) for value in values)


def form_is_back(request: Request, after: Aftermath) -> bool:
    """Whether the page that arrived shows most of the fields that were sent."""
    sent = {place for place, _ in fields_of(request)}
    return request.type == "Document" and 2 * len(sent.intersection(after.fields)) > len({*after.fields})


def has_arrived(expect: Expectation, request: Request, afters: Sequence[Aftermath]) -> bool:
    """Whether a script went on to the recorded page once it had the answer."""
    return bool(expect.url) and request.type != "Document" and afters[-1].navigated_ms >= request.last_hop.answered_ms


def _recorded_words(expect: Expectation, page: PageChange, lines: list[PageText], data: Data) -> bool:
    if message := expect.message:
        part = page.style is None  # A person may write only a part of the message.
        return any(
            data.same(line.text, message)
            or (part and contains(line.text, message) and not sounds_failed(line.text, message))
            for line in lines
        )
    have = {each for line in lines for each in data.digests(line.text)}.intersection(page.texts)
    return bool(have) and len(have) >= (len(page.texts) if len(page.texts) <= 2 else len(page.texts) / 3)


def judge_page(
    expect: Expectation, request: Request | None, afters: Sequence[Aftermath], url: str, since_ms: float, data: Data
) -> tuple[Page, str]:
    page, lines = expect.page or PageChange(), news(afters, since_ms)
    long = (x for after in afters for x in after.passages if x.marked and x.at_ms >= since_ms)
    lines += (x for x in long if any(len(v) > _LONG and holds_value(x.text, v) for v in data.named.values()))
    said = _recorded_words(expect, page, lines, data)
    unmet = [
        line
        for line in lines
        if line.marked and data.words(line.text) and data.digests(line.text).isdisjoint((*page.usual, *page.texts))
    ]
    unmet = [line for line in unmet if not (expect.message and _recorded_words(expect, page, [line], data))]
    if said and expect.message:
        doubted = page.style is not None and page.usual and any(complains(line) and not line.gone for line in unmet)
        return (Page.ALERT, "the page also complains") if doubted else (Page.WITNESS, "")
    missing = (
        f"the message {quoted(expect.message)} did not appear"
        if expect.message
        else "the page did not show what it did when this was recorded"
    )
    astray = bool(expect.url) and not path_matches(expect.url or "", url)
    missing = f"it led to {quoted(url, 200)}, not {quoted(expect.url or '')}" if astray else missing
    values = [data.named[name] for name in page.lists if name in data.named]
    zero = any("0" in data.words(line.text) for line in unmet) and "0" not in data.words(expect.message or "0")
    back = request is not None and page.form_goes and form_is_back(request, afters[-1])
    if any(map(complains, unmet)) or zero or back or (afters[-1].invalid and (astray or not expect.url)):
        return Page.AGAINST, missing if expect.message or astray else "the form came back with errors"
    if any((rows := rows_with(value, afters)) and all(row.gone for row in rows) for value in values):
        return Page.AGAINST, "the page listed it, and then took it back"
    if unmet and expect.message:
        return Page.REWORDED if page.style in (None, style_of(unmet[-1])) else Page.DISPLACED, missing
    shown = bool(values) and not page.later and all(is_listed(value, afters, since_ms) for value in values)
    if request and (read := page.read):
        shown = shown or any(read_shows(read, each, request, data) for each in follow_ups(request, afters))
    gone = [data.named[name] for name in page.unlists if name in data.named]
    shown = shown or (bool(gone) and all(is_unlisted(value, afters, since_ms) for value in gone))
    expected = bool(expect.message or page.texts or page.read or gone or (values and not page.drawn_ahead))
    arrived = request is not None and not expected and has_arrived(expect, request, afters)
    if astray or (expected and not (said or shown)):
        partly = not astray and any(data.digests(line.text).intersection(page.texts) for line in lines)
        return Page.DISPLACED if unmet else Page.ALERT if partly else Page.MISSING, missing
    if any(not line.gone for line in unmet):
        return Page.ALERT, "the page has a message that the recording did not meet"
    return Page.WITNESS if said or shown or arrived or afters[
        -1
    ].record_changed else Page.SILENT, missing if expect.message else ""
