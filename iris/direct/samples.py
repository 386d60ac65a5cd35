"""What one row did in the browser: its values, and each request with its answer. It is kept only in memory."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from iris.direct.facts import Facts
from iris.direct.values import FieldCheck
from iris.lessons.browser_schema import BrowserLessonStep
from iris.page.traffic import Request


class Unproven(Exception):
    """Says which part of which request cannot be explained. It names places, and never a value."""


class Outside(Exception):
    """A row is not like those that were proven."""


@dataclass(eq=False)
class Exchange:
    request: Request
    """The first hop. The answer is the last one's."""
    values: Mapping[str, str]
    """The row's."""
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    answer_headers: dict[str, str] = field(default_factory=dict)
    sets_cookies: set[str] = field(default_factory=set)
    step: int = 0
    """The position of the step that it followed."""

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.request.last_hop, self.answer_headers, self.values)

    def take_answer(self, hop: Request, status: int, headers: list[dict[str, str]]) -> None:
        pairs = [(header["name"].lower(), header["value"]) for header in headers]
        self.sets_cookies.update(value.partition("=")[0] for name, value in pairs if name == "set-cookie")
        self.answer_headers = dict(pairs)
        hop.take_answer(status, self.answer_headers)

    def take_body(self, body: bytes, page_charset: str) -> None:
        """A page that does not name its encoding has the one that the browser chose for the site."""
        hop = self.request.last_hop
        named = re.search(r"charset=\"?([\w-]+)", hop.mime)
        try:
            charset = codecs.lookup(named[1] if named else page_charset if hop.type == "Document" else "utf-8").name
        except LookupError:
            return
        hop.answer = body.decode(charset, errors="replace")


@dataclass(eq=False)
class Sample:
    values: Mapping[str, str]
    login: Mapping[str, Any]
    """The cookies and storage that the row began with."""
    exchanges: list[Exchange] = field(default_factory=list)
    steps: dict[int, BrowserLessonStep] = field(default_factory=dict)
    """Those that were done, by position."""
    writes: list[Exchange] = field(default_factory=list)
    """The job's writes, in order."""
    outputs: Mapping[str, Any] = field(default_factory=dict)
    options: set[str] = field(default_factory=set)
    """The parameters that choose among a form's options."""
    keys: set[str] = field(default_factory=set)
    """Those that say which record is meant."""
    checks: dict[str, FieldCheck] = field(default_factory=dict)
    charset: str = "utf-8"
    flaw: str = ""
    """Why no row of this lesson can be sent directly."""

    @property
    def kind(self) -> tuple[object, ...]:
        """Rows of one kind must send requests of one shape."""
        chosen = tuple((name, text if name in self.options else bool(text)) for name, text in self.values.items())
        return id(self.login), chosen
