"""What can be read from an answer, each thing under a name that means the same for another row.

Facts come in sections, which are read only when asked for. In a section, a scope holds the facts of one form or record.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from iris.direct import html_facts
from iris.direct.html_facts import Scope, Scopes, address_parts, only_unique
from iris.direct.structure import read_json
from iris.page.traffic import Request
from iris.wire.formats import is_markup

MAIN, MORE = "", "more"
"""The sections besides one for each parameter's record. MORE is searched only for what no other has."""
_DEEPEST = 8


def record_section(parameter: str) -> str:
    return f"record of {parameter}"


def is_listed(scope: str) -> bool:
    """Whether a record is one of a list, and so not the page's repetition of what was searched for."""
    return scope.startswith(html_facts.LISTED)


def leaves(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A list is a fact as a whole. An item has a place only if it is alone: among others it is known by a key."""
    if isinstance(value, str) and value[:1] in ("{", "["):
        with contextlib.suppress(ValueError, RecursionError):
            yield from leaves(read_json(value), f"{place}.", depth + 1)
    yield place, value
    if depth < _DEEPEST and (isinstance(value, dict) or (isinstance(value, list) and len(value) == 1)):
        for key, item in value.items() if isinstance(value, dict) else [("0", value[0])]:
            yield from leaves(item, f"{place}.{key}", depth + 1)


def _has(value: Any, key: str, place: str = "") -> Iterator[str]:
    """The places of a record, outside its lists, that are the key."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _has(item, key, f"{place}.{name}")
    elif value == key:
        yield place


def _json_records(value: Any, key: str, place: str = "") -> Iterator[tuple[str, Any]]:
    items = (
        value.items() if isinstance(value, dict) else (("*", item) for item in value) if isinstance(value, list) else ()
    )
    for name, item in items:
        if name == "*":
            # A list of plain values may be a row of a table, or a search's own terms.
            cells = dict(enumerate(item)) if isinstance(item, list) and len(item) > 1 else item
            yield from (
                (f"{html_facts.LISTED * isinstance(cells, dict)}{place}.*{at}", cells) for at in _has(cells, key)
            )
        yield from _json_records(item, key, f"{place}.{name}")


class Facts:
    def __init__(self, answer: Request, headers: Mapping[str, str], values: Mapping[str, str]) -> None:
        self._answer, self._headers, self._values = answer, headers, values
        self._sections: dict[str, Scopes] = {}

    @cached_property
    def json(self) -> Any:
        with contextlib.suppress(ValueError, RecursionError):
            return read_json((self._answer.answer or "").removeprefix(")]}',"))
        return None

    @cached_property
    def page(self) -> html_facts.Page | None:
        text = self._answer.answer or ""
        html = self._answer.mime.startswith("text/html") or is_markup(text)
        return html_facts.Page(text, self._answer.url) if self.json is None and html else None

    def section(self, name: str) -> Scopes:
        if name not in self._sections:
            read = {MAIN: self._main, MORE: self._more}.get(name)
            self._sections[name] = read() if read else self._records(self._values[name.partition(" of ")[2]])
        return self._sections[name]

    def _main(self) -> Scopes:
        headers: Scope = {name: value for name, value in self._headers.items() if name not in ("date", "expires")}
        scopes = {"address": dict(address_parts(self._answer.url)), "header": headers}
        if self.page:
            return scopes | self.page.forms()
        return scopes | {"answer": dict(leaves(self._answer.answer if self.json is None else self.json))}

    def _more(self) -> Scopes:
        return self.page.others(self._values.values()) if self.page else {}

    def _records(self, key: str) -> Scopes:
        if self.page or not key.strip():
            return self.page.records(key) if self.page and key.strip() else {}
        found: list[tuple[str, Any]] = [(place, {}) for place in _has(self.json, key)] + list(
            _json_records(self.json, key)
        )
        return {scope: dict(leaves(record)) for scope, record in only_unique(found, twins=False).items()}
