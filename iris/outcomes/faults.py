"""What shows a failure with no contract to go by. The absence of all this confirms nothing."""

from __future__ import annotations

import contextlib
import email.utils
import time
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from iris.outcomes.answers import answers_to, asks_for_password, error_in
from iris.outcomes.pages import complains
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.text import quoted
from iris.wire.fields import fields_of

_TURNED_AWAY = (401, 429, 503)


@dataclass(frozen=True)
class Fault:
    request: Request
    detail: str
    """To follow the request's name."""
    reason: str = "verification_failed"

    @property
    def turned_away(self) -> bool:
        """Whether the write itself met the login. After a longer way there, it may have been stored first."""
        return self.reason == "signed_out" and self.request.last_hop in (self.request, self.request.next_hop)


def _met_login(request: Request, after: Aftermath, from_url: str, recorded: bool) -> bool:
    """Logging in, signing up and logging out may all rightly end at a login page."""
    last = request.last_hop
    landing, here = urlsplit(last.url), urlsplit(from_url).path
    if last is request or not (after.login if request.type == "Document" else asks_for_password(last)):
        return False
    returns = any(len(path) > 1 and path in unquote(landing.query) for path in (here, urlsplit(request.url).path))
    sent_password = any("pass" in place.casefold() for place, _ in fields_of(request))
    return landing.path != here and (returns or recorded or not sent_password)


def _by_status(request: Request, status: int) -> Fault:
    reason = "signed_out" if status == 401 else "rate_limited" if status == 429 else "unavailable"
    return Fault(request, f"was answered {status}", reason if status in _TURNED_AWAY else "verification_failed")


def refusal_of(request: Request, after: Aftermath, from_url: str, *, login: bool | None) -> Fault | None:
    """An error status, or a login page. `login` is whether the recording led to one, and None if that is not known."""
    if not login and _met_login(request, after, from_url, recorded=login is not None):
        return Fault(request, "was answered by a login page", "signed_out")
    status = max(request.status or 0, request.last_hop.status or 0)
    return _by_status(request, status) if status >= 400 else None


def fault_of(request: Request, after: Aftermath, from_url: str, url: str, *, login: bool | None = None) -> Fault | None:
    last = request.last_hop
    if refusal := refusal_of(request, after, from_url, login=login):
        return refusal
    if last.error and last.status is None and last.error != "net::ERR_ABORTED" and request.method != SOCKET:
        return Fault(request, f"failed ({last.error})")
    if key := next(filter(None, map(error_in, answers_to(request, [after]))), None):
        return Fault(request, f"was answered with `{key}`")
    back = request.type == "Document" and last is request and urlsplit(url).path == urlsplit(from_url).path
    if back and (after.invalid or any(line.on_arrival and complains(line) for line in after.shown)):
        return Fault(request, "came back with errors")
    return None


def outage(after: Aftermath) -> Fault | None:
    """A page or its data that the site would not give, which says more than any element that is missing for it."""
    refused = [r for r in after.requests if r.status in _TURNED_AWAY and not r.polling]
    answered = {r.endpoint for r in after.requests if r.status and r.status < 400}
    last = next((r for r in reversed(refused) if r.endpoint not in answered), None)
    return _by_status(last, last.status or 0) if last else None


def retry_after_s(after: Aftermath) -> float | None:
    """How long the site asked to be left alone."""
    return seconds_asked(next((r.retry_after for r in reversed(after.requests) if r.status in (429, 503)), ""))


def seconds_asked(retry_after: str) -> float | None:
    """The header is a number of seconds or a date (RFC 9110, 10.2.3)."""
    with contextlib.suppress(ValueError, OverflowError):
        date = email.utils.parsedate_tz(retry_after)
        return max(email.utils.mktime_tz(date) - time.time() if date else float(int(retry_after)), 0)
    return None


def site_says(afters: Sequence[Aftermath]) -> str:
    """The page's words, or else those of the last write's answer."""
    lines = [
        line for after in afters for line in after.shown if not (line.on_arrival and line.text in after.text_before)
    ]
    said = [line for line in lines if complains(line)] or [line for line in lines if line.marked][-1:]
    said = said or [line for line in lines if line.kind == "text" and len(line.text.split()) > 1][-1:]
    if said:
        return f". The page says {', '.join(quoted(line.text, 120) for line in said[:3])}"
    answers = [r.answer for after in afters for r in after.writes if r.answer and r.answer.strip()]
    return f". The site answered {quoted(answers[-1], 120)}" if answers else ""
