"""Is it a write? This is the one place that says so, from what a message does and never from its address's words."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import Enum
from urllib.parse import urlsplit

from iris.equivalence import is_telling
from iris.page.traffic import SOCKET, Request
from iris.urls import same_site
from iris.wire.fields import fields_of, key_name, parsed, places_of
from iris.wire.formats import form_fields

_DEFINITION = re.compile(r"(?:^|\})\s*(?:(query|mutation|subscription)\b\s*(\w*)|(?=\{))")
# The fields in which calls that share one address say what they are.
_CALL = re.compile(r"\??(method|action|op|operation|cmd|command)|methodCall\.methodName", re.IGNORECASE)
_CALL_NAME = re.compile(r"[A-Za-z][\w./:-]{1,80}")


class Role(Enum):
    READ = "read"
    """Its method, or the kind of its operation, says that it changes nothing."""
    BACKGROUND = "background"
    """The page sends it unprompted, as it does a heartbeat, a poll, a count or analytics."""
    WRITE = "write"


def _graphql(request: Request) -> list[tuple[str, str]]:
    """The kind and name of each operation that is run. A persisted one shows only its name."""
    body = parsed(request.payload, request.payload_type, request.charset) or form_fields(urlsplit(request.url).query)
    found: list[tuple[str, str]] = []
    for call in body if isinstance(body, list) else [body]:
        call = call.get("payload", call) if isinstance(call, dict) else None
        if not isinstance(call, dict):
            continue
        document, name = str(call.get("query", "")), call.get("operationName")
        name = str(name) if key_name(name) != "*" else ""
        defined = _DEFINITION.findall(re.sub(r"#.*", "", document)) if "{" in document else []
        run = [each for each in defined if each[1] == name] if name and len(defined) > 1 else defined
        found += [(kind or "query", name or own) for kind, own in run] or [("", name)] * bool(name)
    return found


def operations(request: Request) -> list[str]:
    """The names of the calls that it makes: a GraphQL operation, an RPC method, or a socket's event."""
    if graphql := _graphql(request):
        return [name for kind, name in graphql if name and (kind != "query" or not may_write(request))]
    fields = [pair for pair in fields_of(request) if pair[0] != "/" and _CALL_NAME.fullmatch(pair[1])]
    named = [text for place, text in fields if _CALL.fullmatch(place)]
    if request.method == SOCKET and not named:
        named = [text for place, text in fields if place in ("", "type", "event", "target")][:1]
    return list(dict.fromkeys(name for name in named if not re.search(r"\d{3}", name)))[:5]


def is_batch(request: Request) -> bool:
    """Whether it asks for several things at once: as a list, in parts, or by number as tRPC does."""
    body = parsed(request.payload, request.payload_type, request.charset)
    parts = [body, *body.values()] if isinstance(body, dict) else [body]
    numbered = isinstance(body, dict) and "1" in body
    return numbered or any(isinstance(p, list) and len(p) > 1 and isinstance(p[0], dict | list) for p in parts)


def may_write(request: Request) -> bool:
    if not request.writes or request.type == "CSPViolationReport":
        return False
    kinds = {kind for kind, _ in _graphql(request)}
    return not kinds or not kinds <= {"query", "subscription"}


def signature(request: Request) -> str:
    """The same for each message of one kind."""
    path = re.sub(r"[^/]*\d[^/]*", "*", urlsplit(request.url).path)
    names = operations(request) or ([re.sub(r"\d+", "", request.payload[:40])] if request.method == SOCKET else [])
    return " ".join((request.method, path, *names))


@dataclass(frozen=True)
class Occasion:
    """What is known of the moment at which a message left."""

    page_url: str
    pressed: bool
    data: Iterable[str] = ()
    """The values that have been entered so far."""
    unprompted: Container[str] = ()
    """The signatures of the messages that have been seen to leave with no press."""


def carries(request: Request, values: Iterable[str]) -> bool:
    return any(places_of(request, value) for value in values if is_telling(value))


def classify(request: Request, occasion: Occasion) -> Role:
    """A write carries the job's data, or follows from a press and from nothing else."""
    if not may_write(request):
        return Role.READ
    if request.type == "Document" or carries(request, occasion.data):
        return Role.WRITE
    if not occasion.pressed or request.polling or request.on_load or request.type == "Ping":
        return Role.BACKGROUND
    own = request.method == SOCKET or same_site(request.url, occasion.page_url)
    return Role.WRITE if own and signature(request) not in occasion.unprompted else Role.BACKGROUND


def writes_among(messages: Iterable[Request], occasion: Occasion) -> list[Request]:
    return [message for message in messages if classify(message, occasion) is Role.WRITE]
