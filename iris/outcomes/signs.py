"""General signs that a write failed, for a step with no contract. Their absence confirms nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from iris.outcomes import payloads
from iris.outcomes.shapes import asks_for_password, reports_error
from iris.outcomes.wording import complains
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.text import quoted
from iris.urls import same_site


@dataclass(frozen=True)
class Trouble:
    request: Request
    detail: str
    signed_out: bool = False
    by_typing: bool = False


def met_login(request: Request, after: Aftermath, from_url: str, *, recorded: bool = False) -> bool:
    """Whether it was turned away to log in. Logging in, signing up and logging out may all rightly end there."""
    last = request.last_hop
    if last.status == 401:
        return True
    if not (after.login if request.type == "Document" else last is not request and asks_for_password(last)):
        return False
    landing, here = urlsplit(last.url), urlsplit(from_url).path
    if last is request or landing.path == here:  # A form with a password in it has come back.
        return False
    returns = any(len(path) > 1 and path in unquote(landing.query) for path in (here, urlsplit(request.url).path))
    sent_password = any("pass" in place.casefold() for place, _ in payloads.fields_of(request))
    return returns or recorded or not sent_password


def turned_away(request: Request) -> bool:
    """Whether the write itself met the login. After a longer way there, it may have been stored first."""
    return request.last_hop in (request, request.next_hop)


def writes_of(after: Aftermath, entered: Sequence[str], page_url: str, pressed: bool) -> tuple[list[Request], bool]:
    """The step's writes, and whether they are known by carrying its data. Failing that, a press has its site's."""
    sent = [r for r in after.messages if not (payloads.only_reads(r) or payloads.is_chatter(r))]
    carrying = [r for r in sent if any(payloads.places_of(r, text) for text in entered if payloads.is_telling(text))]
    own = [r for r in carrying or sent if r.method != SOCKET and (r.type == "Document" or same_site(r.url, page_url))]
    if carrying:
        return own or carrying, True
    return [r for r in own if pressed and not (r.polling or r.on_load)][-1:], False


def trouble_with(request: Request, after: Aftermath, from_url: str, url: str, carried: bool) -> Trouble | None:
    last, sent = request.last_hop, f"{request.method} {quoted(request.url.partition('?')[0], 200)}"
    if (carried or last.status == 401) and met_login(request, after, from_url):
        answer = "401" if last.status == 401 else "by a login page"
        return Trouble(request, f"sent {sent}, which was answered {answer}", signed_out=turned_away(request))
    if (status := max(request.status or 0, last.status or 0)) >= 400:
        return Trouble(request, f"sent {sent}, which was answered {status}")
    if last.error and last.status is None and last.error != "net::ERR_ABORTED" and request.method != SOCKET:
        return Trouble(request, f"sent {sent}, which failed ({last.error})")
    answers = (
        [f for f in after.socket_received if f.started_ms >= request.started_ms] if request.method == SOCKET else [last]
    )
    if key := next(filter(None, map(reports_error, answers)), None):
        return Trouble(request, f"sent {sent}, whose answer has `{key}`")
    back = request.type == "Document" and last is request and urlsplit(url).path == urlsplit(from_url).path
    if back and (after.invalid or any(line.on_arrival and complains(line) for line in after.shown)):
        return Trouble(request, f"sent a form that came back with errors{page_says([after])}")
    return None


def page_says(afters: Sequence[Aftermath]) -> str:
    lines = [line for after in afters for line in after.shown]
    said = [line for line in lines if complains(line)] or [line for line in lines if line.marked][-1:]
    said = said or [line for line in lines if line.kind == "text" and not line.on_arrival][-1:]
    return f". The page says {', '.join(quoted(line.text, 120) for line in said[:3])}" if said else ""
