"""Hold what followed a step to its contract. Pure: the caller waits, and asks again."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urldefrag, urlsplit

from iris.lessons.browser_schema import Expectation, ExpectedWrite
from iris.lessons.conditions import path_matches
from iris.outcomes.answers import TYPE, answers_to, compare, error_in, names_in_answer
from iris.outcomes.carried import Evidence, attempts, is_at, lacking, misplaced
from iris.outcomes.faults import refusal_of
from iris.outcomes.pages import follow_ups, judge_page
from iris.outcomes.verdict import Answer, Outcome, Page, weigh
from iris.outcomes.wording import NUMERIC_ID
from iris.page.traffic import SOCKET, Request
from iris.text import quoted

Patience = Literal["none", "brief", "step", "answer"]
"""How long a verdict may yet change: not at all, for a moment, until the step's deadline, or while a server works."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""
    """What is wrong; or for a write that is confirmed all the same, what has changed."""
    patience: Patience = "none"
    reason: str = "verification_failed"
    unknown: bool = False
    """The write left, and nothing shows what came of it."""
    turned_away: bool = False
    as_recorded: bool = False
    """It is not confirmed, though all came that the recording saw."""


def _named(write: ExpectedWrite) -> str:
    return f"{write.method} {quoted(write.url)}"


def _led_as_recorded(pattern: str, url: str) -> bool:
    was, now = (reversed(path.rstrip("/").split("/")) for path in (pattern, urlsplit(url).path))
    ids = all(re.fullmatch(NUMERIC_ID, unquote(b)) for a, b in zip(was, now, strict=False) if a == "{id}")
    return ids and path_matches(pattern.replace("{id}", "*"), url)


def _delivery(request: Request, write: ExpectedWrite, expect: Expectation, seen: Evidence) -> Verdict | None:
    """What settles the matter before any witness is heard."""
    what, last, after = _named(write), request.last_hop, seen.afters[-1]
    if not write.optional and (name := misplaced(request, write, seen, final=True)):
        return Verdict(Outcome.FAILED, f"{what} was sent without this run's value of `{name}`", "brief", "wrong_data")
    # A page aborts what it has read enough of, or what it leaves behind; a form's answer may be a download.
    given_up = last.error == "net::ERR_ABORTED" and (last.status or request.type == "Document" or after.documents)
    if last.error and not (given_up or request.method == SOCKET or (write.optional and "ABORTED" in last.error)):
        return Verdict(
            Outcome.FAILED, f"{what} was sent, and its answer was lost ({last.error})", "brief", unknown=True
        )
    if not (last.answered and answers_to(request, seen.afters)) or last.being_read:
        patience: Patience = "brief" if request.error else "answer"
        return Verdict(Outcome.FAILED, f"{what} was sent, and has no answer", patience, unknown=True)
    to = write.led_to or (expect.url if write.answer is None else None)
    login = (expect.page and expect.page.login) or (to and "*" not in to and _led_as_recorded(to, last.url))
    if write.answer is None and write.status is None:  # The job is to be refused, as in a test of a form's checks.
        return None
    if fault := refusal_of(request, after, seen.from_url, login=bool(login) if login or write.answer else None):
        patience = "none" if request.type == "Document" else "brief"
        return Verdict(Outcome.FAILED, f"{what} {fault.detail}", patience, fault.reason, turned_away=fault.turned_away)
    return None


def _answer(request: Request, write: ExpectedWrite, expect: Expectation, seen: Evidence) -> tuple[Answer, str]:
    what, last = _named(write), request.last_hop
    if write.status and request.status and write.status // 100 != request.status // 100:
        return Answer.MOVED, f"{what} was answered {request.status}, not {write.status} as recorded"
    if write.led_to and not _led_as_recorded(write.led_to, last.url):
        return Answer.MOVED, f"it led to {quoted(last.url, 200)}, not {quoted(write.led_to)}"
    if request.type == "Document":
        if not write.led_to or urldefrag(last.url).url == urldefrag(seen.from_url).url:
            return Answer.SILENT, ""
        return Answer.WITNESS if "{id}" in write.led_to and expect.url else Answer.MESSAGE, ""
    if write.answer is None:
        key = error_in(last) if write.status else None
        return (Answer.AGAINST, f"the answer to {what} has `{key}`") if key else (Answer.SILENT, "")
    found = [compare(write.answer, answer, request, seen.data) for answer in answers_to(request, seen.afters)]
    # Most frames of a socket are about something else.
    sign, why = min(found, key=lambda pair: list(Answer).index(pair[0])) if request.method == SOCKET else found[0]
    why = why and f"{what} was answered otherwise: {why}"
    if sign is Answer.AGAINST or not (write.report or (expect.page and expect.page.later) or request.status == 207):
        return sign, why
    reports = [
        compare(write.report, r, request, seen.data)[0] for r in follow_ups(request, seen.afters) if write.report
    ]
    if Answer.WITNESS in reports or Answer.MESSAGE in reports:
        return Answer.WITNESS, ""
    return (
        (Answer.MOVED, f"the work that {what} began was not reported as done") if write.report else (Answer.SILENT, why)
    )


def judge(expect: Expectation, seen: Evidence) -> Verdict:
    taken: list[Request] = []
    heard: list[tuple[Answer, str]] = []
    main, doubt, moved = None, "", ""
    for write in sorted(expect.writes, key=lambda write: write.optional):
        if not (found := attempts(write, seen, taken)):
            if write.optional or (taken and not write.carries and write.answer is not None):
                continue
            return Verdict(Outcome.FAILED, f"{_named(write)} should have followed, and did not", "step")
        taken, request = [*taken, *found], found[-1]
        if verdict := _delivery(request, write, expect, seen):
            return verdict
        sign, why = _answer(request, write, expect, seen)
        if write.optional:  # It may be a read, whose answers differ.
            key = error_in(request.last_hop) if sign is Answer.AGAINST else None
            heard += (
                [(sign, why)]
                if key or (sign is Answer.AGAINST and "is false, not true" in why and len(write.answer or ()) < 5)
                else []
            )
            continue
        main, heard = request, [*heard, (sign, why)]
        doubt = doubt or "".join(
            f"{_named(write)} does not show the value of `{n}`" for n in lacking(request, write, seen)[:1]
        )
        moved = (
            moved
            if is_at(request, write)
            else f"{_named(write)} is now {request.method} {quoted(urlsplit(request.url).path)}"
        )
    answers = answers_to(main, seen.afters) if main else []
    since_ms, data = min((each.answered_ms for each in answers), default=0.0), seen.data
    page, why_shown = judge_page(
        expect, main, seen.afters, seen.url, since_ms, data.plus(names_in_answer(answers[0])) if answers else data
    )
    answer, why_said = max(heard, key=lambda pair: list(Answer).index(pair[0]), default=(Answer.SILENT, ""))
    if (
        main is None and answer is not Answer.AGAINST
    ):  # With no write there is nothing to confirm, only a page to reach.
        reached = page in (Page.WITNESS, Page.SILENT, Page.ALERT) or not (expect.url or expect.message)
        reached = reached or (not expect.message and path_matches(expect.url or "", seen.url))
        return Verdict(Outcome.CONFIRMED) if reached else Verdict(Outcome.FAILED, why_shown, "step")
    outcome, detail = weigh(answer, page), why_shown if page is Page.AGAINST or not why_said else why_said
    if outcome is Outcome.CONFIRMED and (
        doubt or (moved and page is Page.SILENT and not any(w.carries for w in expect.writes))
    ):
        return Verdict(Outcome.UNCONFIRMED, doubt or moved)
    quiet = answer is Answer.SILENT and page is Page.SILENT
    return Verdict(outcome, detail or moved, _patience(expect, main, answer, page, outcome), as_recorded=quiet)


def _patience(expect: Expectation, write: Request | None, answer: Answer, page: Page, outcome: Outcome) -> Patience:
    if outcome is Outcome.CONFIRMED:
        # A page may say "Saved" on the status alone, while the body that refuses is still on its way.
        bodies = any(each.answer and each.answer[TYPE] in ("json", "html", "text") for each in expect.writes)
        if bodies and write and write.fetches_data and not write.last_hop.finished:
            return "step"
        return "none" if page in (Page.WITNESS, Page.SILENT) else "brief"
    later = any(each.report for each in expect.writes) or (expect.page and expect.page.later)
    on_socket = write is not None and write.method == SOCKET
    if page in (Page.MISSING, Page.SILENT) and (answer is not Answer.AGAINST or on_socket):
        unread = write is not None and not write.last_hop.finished
        return "answer" if later else "step" if page is Page.MISSING or unread else "brief"
    return "none" if write and write.type == "Document" else "brief"
