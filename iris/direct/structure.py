"""A request as a tree of its parts, and the request that such a tree stands for."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from iris.page.traffic import Request

Tree = dict[str, Any]
_BOUNDARY = "----IrisFormBoundary7vQm2xKd9TpW"
_FORM = "application/x-www-form-urlencoded"
_MULTIPART = f"multipart/form-data; boundary={_BOUNDARY}"
_DISPOSITION = re.compile(r'Content-Disposition: form-data; name="([^"]*)"')
# The client sets these itself. The tracing headers only label a request for the site's logs.
_NOT_THE_PAGES = frozenset(
    "cookie content-length host accept-encoding referer traceparent tracestate baggage sentry-trace".split()  # noqa: SIM905
)


class Number(str):
    """A JSON number, as it was spelt."""


class Fields(dict[str, list[str]]):
    """A form's fields. Neighbours of one name share a key; `\\0` and more after a name tell others apart."""

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str | None]]) -> Fields:
        """A value of None is a field that sends nothing, as an empty box does."""
        fields, last, key = cls(), None, ""
        for name, value in pairs:
            if name != last and (value is not None or name not in fields):
                key, last = name, name
                while fields.get(key):
                    key += "\0"
            fields.setdefault(key, []).extend(() if value is None else [value])
        return fields

    def pairs(self) -> list[tuple[str, str]]:
        return [(key.rstrip("\0"), value) for key, values in self.items() for value in values]


def read_json(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(text, parse_int=Number, parse_float=Number)


def write_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{write_json(key)}:{write_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(write_json, value))}]"
    return str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def _read_form(text: str, charset: str) -> Fields | str:
    """A text that is more than names and values stays whole."""
    plain = all("=" in pair for pair in text.split("&") if text)
    return Fields.of(parse_qsl(text, keep_blank_values=True, encoding=charset)) if plain else text


def _write_form(form: Fields | str, charset: str) -> str:
    return form if isinstance(form, str) else urlencode(form.pairs(), encoding=charset, errors="xmlcharrefreplace")


def _read_parts(text: str, content_type: str) -> Fields:
    """A part with more than a name, such as an empty file, keeps its headers after a line break."""
    parts = (
        part.partition("\r\n\r\n") for part in f"\r\n{text}".split(f"\r\n--{content_type.rpartition('=')[2]}")[1:-1]
    )
    return Fields.of((_DISPOSITION.sub("\\1\n", head.strip(), 1).rstrip("\n"), value) for head, _, value in parts)


def _write_parts(fields: Fields) -> str:
    named = ((*key.partition("\n"), value) for key, value in fields.pairs())
    head = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
    return (
        "".join(f'{head}"{name}"{more}\r\n\r\n{value}\r\n' for name, _, more, value in named) + f"--{_BOUNDARY}--\r\n"
    )


def parts_of(request: Request, headers: Mapping[str, str]) -> Tree:
    address, kind = urlsplit(request.url), request.payload_type
    tree: Tree = {
        "method": request.method,
        "origin": f"{address.scheme}://{address.netloc}",
        "path": [unquote(segment) for segment in address.path.split("/")[1:]],
        "query": _read_form(address.query, request.charset),
        "header": {name: value for name, value in sorted(headers.items()) if name not in _NOT_THE_PAGES},
    }
    if (
        isinstance(tree["query"], Fields)
        and not request.writes
        and re.fullmatch(r"\d{13}", tree["query"].get("_", [""])[0])
    ):
        del tree["query"]["_"]  # The time, which libraries add to get past a cache.
    if kind.startswith("multipart/form-data"):
        tree["header"]["content-type"] = _MULTIPART
        return tree | {"part": _read_parts(request.payload, kind)}
    with contextlib.suppress(ValueError, RecursionError):
        if request.payload[:1] in ("{", "["):
            return tree | {"JSON": read_json(request.payload)}
    return tree | (
        {"field": _read_form(request.payload, request.charset)} if kind.startswith(_FORM) else {"body": request.payload}
    )


def request_from(tree: Tree, resource_type: str, charset: str) -> Request:
    path = "/".join(quote(segment, safe="!$&'()*+,=:@~") for segment in tree["path"])
    query = _write_form(tree["query"], charset)
    request = Request(tree["method"], f"{tree['origin']}/{path}{'?' * bool(query)}{query}", resource_type)
    request.charset, request.payload_type = charset, tree["header"].get("content-type", "")
    if "part" in tree:
        request.payload = _write_parts(tree["part"])
    elif "JSON" in tree:
        request.payload = write_json(tree["JSON"])
    else:
        request.payload = _write_form(tree["field"] if "field" in tree else tree["body"], charset)
    return request


def same_tree(one: Any, other: Any) -> bool:
    """To Python, a number equals its text."""
    if isinstance(one, Fields) and isinstance(other, Fields):
        return sorted(one.pairs(), key=lambda pair: pair[0]) == sorted(other.pairs(), key=lambda pair: pair[0])
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_tree(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_tree, one, other))
    return type(one) is type(other) and bool(one == other)
