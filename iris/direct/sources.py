"""Where a part of a request comes from: a constant, a parameter, the login, or an earlier answer."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol
from urllib.parse import unquote

from iris.direct.facts import leaves
from iris.direct.html_facts import FORM
from iris.direct.samples import Exchange, Outside
from iris.direct.structure import Fields, Number, same_tree
from iris.equivalence import dates, numbers

_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")


@dataclass
class Row:
    """What is known of a row as one of its requests is made."""

    values: Mapping[str, str]
    login: Mapping[str, Any]
    answers: dict[int, Exchange] = field(default_factory=dict)
    """By the number of the request's template."""
    cookies: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def storage(self) -> dict[str, Any]:
        local = {
            o["origin"]: {i["name"]: i["value"] for i in o.get("localStorage", ())}
            for o in self.login.get("origins", ())
        }
        return dict(leaves({"local": local, "session": self.login.get("session_storage", {})}))


class Source(Protocol):
    def value(self, row: Row) -> Any:
        """Raises Outside if the row does not have it."""

    def parts(self) -> Iterator[Source]:
        """Itself, and all that it is made of."""


class _Single:
    def parts(self) -> Iterator[Any]:
        yield self


@dataclass(frozen=True)
class Constant(_Single):
    constant: Any

    def value(self, row: Row) -> Any:
        return self.constant


def _number(spell: Callable[[Any], str]) -> Callable[[str], str]:
    def respell(text: str) -> str:
        (number,) = numbers(text)
        return spell(number)

    return respell


def _date(order: str, layout: str) -> Callable[[str], str]:
    return lambda text: dates(text)[order].strftime(layout)


SPELLINGS: dict[str, Callable[[str], str]] = {
    "as given": str,
    "with a form's line ends": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "as a script writes a number": _number(lambda number: f"{number.normalize():f}"),
    "with two decimals": _number(lambda number: f"{number:.2f}" if number == round(number, 2) else ""),
    **{
        f"{order} as {layout}": _date(order, layout)
        for order in ("ymd", "dmy", "mdy")
        for layout in (("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y", "%m", "%d") if order == "ymd" else ("%Y-%m-%d",))
    },
}


@dataclass(frozen=True)
class Parameter(_Single):
    name: str
    spelling: str

    def value(self, row: Row) -> Any:
        with contextlib.suppress(KeyError, ValueError, ArithmeticError):
            return SPELLINGS[self.spelling](row.values[self.name])
        raise Outside(f"`{self.name}` has another format")


@dataclass(frozen=True)
class Cookie(_Single):
    name: str

    def value(self, row: Row) -> Any:
        if self.name not in row.cookies:
            raise Outside("a cookie is missing")
        return unquote(row.cookies[self.name])


@dataclass(frozen=True)
class Stored(_Single):
    place: str

    def value(self, row: Row) -> Any:
        if self.place not in row.storage:
            raise Outside("the login's storage has changed")
        return row.storage[self.place]


@dataclass(frozen=True)
class Read(_Single):
    answer: int
    section: str
    scope: str
    place: str

    def value(self, row: Row) -> Any:
        try:
            facts = row.answers[self.answer].facts.section(self.section)[self.scope]
            is_field = self.scope.startswith(FORM) and self.place.startswith(".") and not self.place.endswith(".0")
            return facts.get(self.place, []) if is_field else facts[self.place]
        except KeyError:
            raise Outside("an answer lacks what was read from it") from None


def as_kind(value: Any, kind: type | None) -> Any:
    """An id may be a text in one message and a number in the next."""
    if kind is str and isinstance(value, str):
        return str(value)
    if kind is Number and isinstance(value, str) and _JSON_NUMBER.fullmatch(value):
        return Number(value)
    return value == "true" if kind is bool and value in ("true", "false") else value


@dataclass(frozen=True)
class Slot:
    """Every source that has explained all samples. A row for which they differ would show which is right."""

    rivals: tuple[Source, ...]
    kind: type | None

    def value(self, row: Row) -> Any:
        first, *others = (as_kind(rival.value(row), self.kind) for rival in self.rivals)
        if not all(same_tree(first, other) for other in others) or (self.kind and type(first) is not self.kind):
            raise Outside("a part of a request could come from two places, which now differ")
        return first

    def parts(self) -> Iterator[Source]:
        return (part for rival in self.rivals for part in rival.parts())


@dataclass(frozen=True)
class Joined:
    pieces: tuple[Source, ...]

    def value(self, row: Row) -> Any:
        return "".join(piece.value(row) for piece in self.pieces)

    def parts(self) -> Iterator[Source]:
        return (part for piece in self.pieces for part in piece.parts())


@dataclass(frozen=True)
class Branch:
    """An object, a list or a form, with a source for each of its members."""

    kind: type
    members: Mapping[Any, Source]

    def value(self, row: Row) -> Any:
        values = {key: member.value(row) for key, member in self.members.items()}
        return list(values.values()) if self.kind is list else Fields(values) if self.kind is Fields else values

    def parts(self) -> Iterator[Source]:
        return (part for member in self.members.values() for part in member.parts())
