"""What a message to a server carries, field by field."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from iris.page.traffic import Request

_MOST_FIELDS = 2_000
_DEEPEST = 8
_PART = re.compile(r'name="([^"]{1,100})"(?:; filename="([^"]*)")?\r\n(?:[^\r\n]+\r\n)*\r\n(.*?)\r\n--', re.DOTALL)
_FORM = re.compile(r"[^\s=&]+=[^\s&]*(&[^\s=&]*(=[^\s&]*)?)*")
_GRAPHQL = re.compile(r"\s*(?:#.*\n\s*)*(?:(query|mutation|subscription)\b\s*(\w*)|\{)")
_NAME = re.compile(r"[^\W\d][\w$\[\]-]{0,40}|[$_]\w{0,20}")
# These only ever make a request less likely to be taken for the write.
_CHATTER = re.compile(
    r"(?:^|[/_.-])(?:analytics|beacon|collect|csp-report|heartbeat|keep-?alive|metrics|ping|poll|presence|rum"
    r"|telemetry|track|tracking)(?:$|[/_.-])|/(?:log|logs|stats)/?$",
    re.IGNORECASE,
)


def parse_json(text: str) -> Any:
    """An object or a list, else None. Some protocols put a frame number or a guard before it."""
    text = re.sub(r"^(?:\d+(?:/[\w/-]*,\d*)?|\)\]\}',?\s*|a(?=\[))", "", text.strip().rstrip("\x1e"), count=1)
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def key_name(key: object) -> str:
    """A key that is itself data, such as an address or an id, is not kept."""
    return key if isinstance(key, str) and _NAME.fullmatch(key) and not re.search(r"\d{3}", key) else "*"


def leaves(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str) and (inner := parse_json(value)) is not None:
        value = inner
    if not (value and isinstance(value, dict | list)) or depth > _DEEPEST:
        yield place, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{place}.{key_name(key)}".lstrip("."), depth + 1)
    else:
        for item in value[:200]:
            yield from leaves(item, place, depth + 1)


@lru_cache(maxsize=32)
def _fields(url: str, payload: str) -> tuple[tuple[str, str], ...]:
    parts = urlsplit(url)
    pairs: list[tuple[str, Any]] = [("/", unquote(segment)) for segment in parts.path.split("/") if segment]
    pairs += ((f"?{key_name(key)}", value) for key, value in parse_qsl(parts.query, keep_blank_values=True))
    if payload.startswith("--") and (found := _PART.findall(payload)):
        pairs += ((key_name(name), file or value) for name, file, value in found)
    elif parse_json(payload) is None and _FORM.fullmatch(payload):
        pairs += ((key_name(key), value) for key, value in parse_qsl(payload, keep_blank_values=True))
    elif payload:
        pairs.append(("", payload))
    flat = (leaf for place, value in pairs for leaf in leaves(value, place))
    texts = ((place, value if isinstance(value, str) else json.dumps(value)) for place, value in flat)
    return tuple(pair for pair, _ in zip(texts, range(_MOST_FIELDS), strict=False))


def fields_of(request: Request) -> tuple[tuple[str, str], ...]:
    """Pairs of a place and its text. "/" is the path, "?q" is in the query, and "" is a body with no fields."""
    return _fields(request.url, request.payload)


def squeezed(text: str) -> str:
    return " ".join(text.casefold().split())


def is_telling(value: str) -> bool:
    """Whether meeting the value is more than chance."""
    value = value.strip()
    return len(value) >= (4 if value.isdigit() else 3 if value.isascii() else 2) and value not in ("true", "false")


def holds_value(text: str, value: str, place: str = "field") -> bool:
    text, value = squeezed(text), squeezed(value)
    if text == value or not is_telling(value) or value not in text:
        return text == value
    # A binary body has no edges between its fields.
    binary = not place and not text.isprintable()
    return binary or not value.isascii() or bool(re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text))


def places_of(request: Request, value: str) -> list[str]:
    """The fields that hold the value. Those that are nothing else win over those that quote it."""
    fields = fields_of(request) if value.strip() else ()
    exact = [place for place, text in fields if squeezed(text) == squeezed(value)]
    return list(dict.fromkeys(exact or (place for place, text in fields if holds_value(text, value, place))))


def operation_of(request: Request) -> tuple[str, str] | None:
    """The kind and name of a GraphQL operation. A persisted one shows only its name."""
    fields = {place.lstrip("?").removeprefix("payload."): text for place, text in reversed(fields_of(request))}
    name = fields.get("operationName", "")
    name = name if name != "null" and key_name(name) != "*" else ""
    if (found := _GRAPHQL.match(fields.get("query", ""))) and "{" in fields["query"]:
        return found[1] or "query", name or found[2] or ""
    return ("", name) if name else None


def only_reads(request: Request) -> bool:
    operation = operation_of(request) if request.writes else None
    return not request.writes or (operation is not None and operation[0] in ("query", "subscription"))


def is_chatter(request: Request) -> bool:
    return request.type in ("Ping", "CSPViolationReport") or bool(_CHATTER.search(urlsplit(request.url).path))
