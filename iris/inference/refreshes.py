"""What brought the page up to date after a step, so that a replay waits for that and no longer."""

from __future__ import annotations

import math
from urllib.parse import urlsplit

from iris.inference.events import Event
from iris.lessons.browser_schema import Refresh
from iris.lessons.steps import ACTIONS
from iris.matching import roles
from iris.outcomes.learning import OPTIONAL, DoneStep, Learner
from iris.page.traffic import Aftermath, Request
from iris.urls import same_site
from iris.wire.classifier import may_write, signature

_TIMER_MS = (100, 2_500)
_CHAINED_MS = 400
_MOST_READS, _MOST_ON_LOAD = 3, 12


def _paths(requests: list[Request], learner: Learner, most: int = _MOST_READS) -> list[str]:
    return sorted(dict.fromkeys(learner.data.path(urlsplit(request.url).path) for request in requests))[:most]


def page_data(after: Aftermath, url: str, learner: Learner) -> list[str]:
    """The reads that a page made as it arrived, each soon after the last. One that comes after a pause is a poll."""
    chain: list[Request] = []
    for request in after.messages:
        if request.on_load and request.fetches_data and request.status and same_site(request.url, url):
            if chain and request.started_ms > max(each.answered_ms for each in chain) + _CHAINED_MS:
                break
            chain += [request] * (request.answered_ms - request.started_ms < _TIMER_MS[1])
    return _paths(chain, learner, _MOST_ON_LOAD)


def _fills_other_fields(event: Event, following: Event) -> bool:
    if not (event.view and following.view and event.element):
        return False
    fields = (e for e in following.view.elements if roles.is_field(e) and e.path != event.element.path)
    return any(e.value and e.value not in event.view.values for e in fields)


def _stays_open(request: Request, at_the_end: bool) -> bool:
    """At the end of a recording any read may be unanswered, so there it must be a poll's next turn."""
    held = request.polling and request.answered_ms - request.started_ms > _TIMER_MS[1]
    return request.fetches_data and (held or (not request.answered and (request.polling or not at_the_end)))


def long_polls(earlier: list[Request], afters: list[Aftermath], learner: Learner) -> list[str]:
    """The reads that the start page made, made again, and then kept open for long while the person went on."""
    own = {request.endpoint: request for request in reversed(earlier) if request.fetches_data and not request.writes}

    def is_held(request: Request) -> bool:
        until_ms = request.answered_ms if request.answered else math.inf
        spans = any(request.started_ms < after.began_ms < until_ms for after in afters)
        return spans and until_ms - request.started_ms > _TIMER_MS[1]

    every = (*earlier, *(request for after in afters for request in after.messages))
    return _paths([r for r in every if own.get(r.endpoint, r) is not r and is_held(r)], learner)


def refresh_of(event: Event, done: DoneStep, following: Event | None, learner: Learner) -> Refresh | None:
    after = done.after
    if after is None:
        return None
    refresh = Refresh(streams=_paths([r for r in after.messages if _stays_open(r, following is None)], learner))
    if following is None or ACTIONS[following.action].leaves_page:
        return refresh if refresh.streams else None
    writes = [request for request, rule in done.writes.items() if rule not in OPTIONAL]
    data = [r for r in after.messages if r.fetches_data and r not in writes and not r.polling]
    refresh.on_load = page_data(after, after.navigation or done.url, learner)
    reads = [r for r in data if r.answered and not r.on_load]
    searches = [r for r in reads if learner.carries_value_of(r, done)]
    reads = searches or [
        r for r in reads if signature(r) not in learner.unprompted and (not may_write(r) or same_site(r.url, done.url))
    ]
    timers = [delay for delay in after.change_delays if _TIMER_MS[0] <= delay <= _TIMER_MS[1]]
    # Typing goes on at once, unless the page answered the last value by filling in other fields.
    in_field = done.spec.types or (event.element is not None and event.element.role == "textbox")
    goes_on = ACTIONS[following.action].types and in_field and not (reads and _fills_other_fields(event, following))
    if done.spec.operates and not (goes_on or after.documents or writes):
        refresh.reads, refresh.by_value = _paths(reads, learner), bool(searches)
        refresh.after_ms = round(timers[0]) if timers and (reads or not ACTIONS[following.action].types) else 0
    return refresh if refresh != Refresh() else None
