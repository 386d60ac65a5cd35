"""What a message and its answer carry, field by field."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from iris.equivalence import dates, folded, is_telling, numbers, same_value
from iris.page.traffic import Request
from iris.wire.formats import form_fields, is_markup, json_records, parse, read_markup

Fields = tuple[tuple[str, str], ...]
"""Pairs of a place and its text. "/" is the path, "?q" is in the query, and "" is a body with no fields."""
_MOST_FIELDS = 20_000
_DEEPEST = 12
_NAME = re.compile(r"[^\W\d][\w$:\[\]-]{0,60}|[$_]\w{0,20}")


def key_name(key: object) -> str:
    """A key that is itself data, such as an address or an id, is not kept."""
    return key if isinstance(key, str) and _NAME.fullmatch(key) and not re.search(r"\d{3}", key) else "*"


def leaves(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str) and value[:1] in "{[" and (inner := json_records(value)) is not None:
        value = inner
    if not (value and isinstance(value, dict | list)) or depth > _DEEPEST:
        yield place, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{place}.{key_name(key)}".lstrip("."), depth + 1)
    else:
        for item in value:
            yield from leaves(item, place, depth + 1)


def _texts(pairs: Iterator[tuple[str, Any]]) -> Fields:
    texts = ((place, value if isinstance(value, str) else json.dumps(value)) for place, value in pairs)
    return tuple(itertools.islice(texts, _MOST_FIELDS))


parsed = lru_cache(maxsize=64)(parse)


@lru_cache(maxsize=64)
def _sent(url: str, payload: str, content_type: str, charset: str) -> Fields:
    parts = urlsplit(url)
    path = (("/", unquote(segment)) for segment in parts.path.split("/") if segment)
    query = (leaves(value, f"?{key_name(key)}") for key, value in form_fields(parts.query, charset).items())
    return _texts(itertools.chain(path, *query, leaves(parsed(payload, content_type, charset)) if payload else ()))


def fields_of(request: Request) -> Fields:
    return _sent(request.url, request.payload, request.payload_type, request.charset)


def readable_body(request: Request) -> str:
    """A multipart form reads as any other form does, with a file's name in place of its content."""
    is_form = request.payload_type.startswith("multipart/form-data")
    form = parsed(request.payload, request.payload_type, request.charset) if is_form else None
    return urlencode(form, doseq=True) if isinstance(form, dict) else request.payload


@lru_cache(maxsize=64)
def _answered(text: str, content_type: str) -> Fields:
    def drawn(place: str, value: Any) -> list[tuple[str, Any]]:
        markup = isinstance(value, str) and is_markup(value)
        return [(place, each) for each in read_markup(value)[0]] if markup else [(place, value)]

    return _texts(pair for leaf in leaves(parsed(text, content_type)) for pair in drawn(*leaf))


def answer_fields(request: Request) -> Fields:
    """Of markup, each text that it draws. A field's value is not one: a form that is refused comes back filled in."""
    return _answered(request.answer, request.mime) if request.answer else ()


def holds_value(text: str, value: str, place: str = "field") -> bool:
    """Whether the text is the value, or quotes it."""
    text, value = folded(text), folded(value)
    if text == value or not is_telling(value) or value not in text:
        return text == value
    # A binary body has no edges between its fields.
    binary = not place and not text.isprintable()
    return binary or not value.isascii() or bool(re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text))


def places_in(fields: Fields, value: str) -> list[str]:
    """The fields that are the value; else those that spell its number or date otherwise; else those that quote it."""
    wanted, respelled = folded(value), bool(numbers(value) or dates(value)) and is_telling(value)
    found = [place for place, text in fields if wanted and folded(text) == wanted]
    found = found or [place for place, text in fields if respelled and same_value(text, value)]
    return list(dict.fromkeys(found or (place for place, text in fields if wanted and holds_value(text, value, place))))


def places_of(request: Request, value: str) -> list[str]:
    return places_in(fields_of(request), value)
