"""Give each recorded step what must follow it again."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from iris.batch.plan import pinned_fields
from iris.equivalence import same_value
from iris.inference.events import Event
from iris.inference.parameters import Values
from iris.inference.reading import Reading
from iris.inference.refreshes import long_polls, page_data, refresh_of
from iris.lessons.browser_schema import BrowserLessonStep, Expectation, Refresh
from iris.lessons.parameters import literal, names_in
from iris.lessons.steps import ACTIONS, answers_dialog, spec_of
from iris.matching.contexts import cells
from iris.matching.rows import KIND, Kind
from iris.outcomes.learning import OPTIONAL, DoneStep, Learner
from iris.page.traffic import Aftermath
from iris.wire.classifier import signature

# A write that the page held back for so long needs more than a step's usual time.
_HELD_MS, _LONGEST_HELD_MS = 3_000, 60_000

Done = Sequence[tuple[Event, BrowserLessonStep]]


def _done_step(
    event: Event, step: BrowserLessonStep, following: Event | None, values: Values, closed: bool
) -> DoneStep:
    entered = (event.value or "") if ACTIONS[event.action].enters_data else ""
    entered = (event.value or "").partition(":")[2] if answers_dialog(step) else entered
    names = names_in(step.action_value) if entered else []
    done = DoneStep(spec_of(step), event.url, event.aftermath, entered, names[0] if len(names) == 1 else None)
    if pick := next((key for key in step.follows if key.by == "pick" and entered in ("", "true", "false")), None):
        done.entered, done.parameter = pick.recorded or "", names_in(pick.value)[0]
    attributes = event.element.attributes if event.element else {}
    done.field_names, done.caption = f"{attributes.get('name', '')} {attributes.get('id', '')}", step.element_name
    done.picked, done.keeps_url = _picked(event) if pinned_fields(step) else [], not closed
    done.is_key = f"{{{{{done.parameter}}}}}" in values.dependencies.keys
    done.opens_next = bool(following and following.target and following.target.since > event.serial)
    return done


def add_expectations(done: Done, values: Values, reading: Reading, start: Aftermath | None) -> list[str]:
    """`start` is what followed the opening of the start page. Gives the reads that brought that page its data."""
    # When a pop-up has closed, the page that moved on may be its opener.
    last_in_tab = {event.tab: event for event, _ in done if event.aftermath}
    closed = [event for tab, event in last_in_tab.items() if tab in reading.closed and reading.openers.get(tab)]
    events: list[Event | None] = [event for event, _ in done]
    triples = [(event, step, following) for (event, step), following in zip(done, [*events[1:], None], strict=False)]
    steps = [_done_step(event, step, following, values, event in closed) for event, step, following in triples]
    for each, (_, later) in zip(steps, done[1:], strict=False):
        each.suggests = each.spec.types and any(each.parameter in names_in(key.value) for key in later.follows)
    named = {each.parameter: each.entered for each in steps if each.parameter}
    # A message is the site's own words, though the lesson reads it too.
    said = {line.text for event, _ in done if event.aftermath for line in event.aftermath.shown if line.marked}
    read = ((step.output, event.output, event.issued) for event, step in done)
    named |= {name: text for name, text, issued in read if name and text and (issued or text not in said)}
    earlier = [*reading.unprompted.messages, *(start.messages if start else ())]
    # A prompt is answered before the press that raised it sends anything.
    order = {each: at - 1.5 * answers_dialog(done[at][1]) * bool(each.entered) for at, each in enumerate(steps)}
    learner = Learner(sorted(steps, key=order.__getitem__), named, values.secrets, earlier)
    for at, (each, (event, step, following)) in enumerate(zip(steps, triples, strict=True)):
        if event.aftermath and event.aftermath.downloads:
            continue
        expect = learner.expectation(each)
        expect.refresh = refresh_of(event, each, following, learner)
        if at == 0 and (streams := long_polls(earlier, [done.after for done in steps if done.after], learner)):
            expect.refresh = expect.refresh or Refresh()
            expect.refresh.streams = sorted({*expect.refresh.streams, *streams})
        expect.holds = _still_held(event, done[:at]) if expect.writes and not each.spec.enters_data else []
        if event.issued:  # The step cannot know its own number beforehand.
            expect.issued, expect.message = (
                event.issued,
                expect.message and _like_it(event, step.output, expect.message),
            )
        step.expect = expect if expect != Expectation() else None
        own = each.after.messages if each.after else []
        sent = (r.started_ms for r, rule in each.writes.items() if rule not in OPTIONAL and r in own)
        if each.after and (delay_ms := max(sent, default=0) - each.after.began_ms) > _HELD_MS and each.spec.presses:
            step.timeout_ms = step.timeout_ms or min(2 * int(round(delay_ms, -3)), _LONGEST_HELD_MS)
        for request, rule in each.writes.items():
            event.note(rule, f"{signature(request)} is {'not ' * (rule in OPTIONAL)}required")
    for (event, first), (following, second) in itertools.pairwise(done):
        _warning_met(event, first, following, second)
    return (
        page_data(start, reading.start_url if start.navigation is None else start.navigation, learner) if start else []
    )


def _like_it(event: Event, name: str | None, template: str) -> str:
    """Messages are compared without their digits, so any number of the same form will do."""
    return template.replace(f"{{{{{name}}}}}", literal(re.sub(r"\d+", "1", event.output or "")))


def _still_held(press: Event, earlier: Done) -> list[str]:
    """The parameters whose fields held them as the press began."""
    held: dict[str, bool] = {}
    for event, step in earlier:
        if press.view and event.element and event.document == press.document and spec_of(step).enters_data:
            now = press.view.at(event.element)
            held |= dict.fromkeys(
                names_in(step.action_value), bool(now and now.value and same_value(now.value, event.value or ""))
            )
    return [name for name, holds in held.items() if holds]


def _warning_met(event: Event, first: BrowserLessonStep, following: Event, second: BrowserLessonStep) -> None:
    """A press that sends the same data to the same address again, from what the first press brought up."""
    if not (first.expect and second.expect and following.target) or following.target.since <= event.serial:
        return
    repeated = [(w.method, w.url, w.operation, w.carries) for w in second.expect.writes if not w.optional]
    again = [w for w in first.expect.writes if w.carries and (w.method, w.url, w.operation, w.carries) in repeated]
    if again and not second.follows and not spec_of(first).enters_data and not spec_of(second).enters_data:
        following.note("warning_met", "the site may take the first press another time")
        second.optional, second.expect.or_earlier = True, True
        first.expect.writes = [write for write in first.expect.writes if write not in again]
        first.expect.message = first.expect.page = first.expect.url = None
        for write in second.expect.writes:
            write.shared = False


def _picked(event: Event) -> list[str]:
    """A parameter led to this row or link, so all that is in it is data too, as is the name in its address."""
    if (element := event.element) is None:
        return []
    row = [cell for cell in cells(element.context) if KIND[cell] is Kind.IDENTITY and cell != element.name]
    address = urlsplit(element.attributes.get("href", ""))
    *path, last = unquote(address.path).rstrip("/").split("/")
    named = any(char.isdigit() for char in "".join(path)) or any(
        text.casefold() in (*map(str.casefold, path), *re.split("[=&]", unquote(address.query).casefold()))
        for text in (element.name, *row)
    )
    return row if named or not element.name or last.casefold() in (event.url.casefold().split("/")) else [*row, last]
