"""What a tool answers: text within a budget, with the page's words set apart from Iris's."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from iris.errors import IrisError
from iris.mapper.text import estimate_tokens
from iris.mapper.text import fits as fits
from iris.mapper.text import leading as leading
from iris.mcp import hints
from iris.remedies import worded

MAX_TOKENS = 3_500
"""The default budget. The rest of 4,000 is for Iris's own lines, and for text that the estimate is low on."""
_OWN_TOKENS = 300
_MARK = re.compile(r"<(?=\s*/?\s*untrusted)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    text: str
    error: IrisError | None = None
    png: bytes | None = None
    max_tokens: int = MAX_TOKENS
    facts: BaseModel | dict[str, Any] | None = None
    """What the text was made from, such as a run's result, for a caller that is a program."""

    def texts(self, notices: Sequence[str]) -> list[str]:
        """Notices are a text of their own, so that a reply in JSON stays JSON."""
        text = clipped(self.text, max(self.max_tokens, MAX_TOKENS) + _OWN_TOKENS)
        if text.count("<untrusted-page>") > text.count("</untrusted-page>"):
            text += "\n</untrusted-page>"
        return [each.encode(errors="replace").decode() for each in (text, clipped("\n".join(notices), 150)) if each]

    def as_json(self, only: set[str] | None = None) -> dict[str, Any]:
        if isinstance(self.facts, BaseModel):
            return dict(json.loads(self.facts.model_dump_json(include=only)))
        return self.facts or {}


def data(value: dict[str, Any]) -> Reply:
    facts = {key: item for key, item in value.items() if item is not None}
    return Reply(compact(facts), facts=facts)


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def explain(error: IrisError) -> str:
    return f"{error.reason}: {defused(worded(error.detail, error.remedies, hints.remedies()))}"


def failure(error: IrisError) -> Reply:
    return Reply(explain(error), error)


def defused(text: str) -> str:
    """Text that can neither open nor close the mark around a page's words."""
    return _MARK.sub("‹", text)


def untrusted(text: str) -> str:
    return f"<untrusted-page>\n{defused(text)}\n</untrusted-page>"


def clipped(text: str, max_tokens: int, advice: str = "") -> str:
    """The start of the text, and how much is missing."""
    if fits(text, max_tokens):
        return text
    room = max(max_tokens - 30, 1)
    kept = text[: room * 6]
    while (cost := estimate_tokens(kept)) > room:
        kept = kept[: len(kept) * room // cost - 1]
    return f"{kept}…\n(Left out: the last {len(text) - len(kept):,} of {len(text):,} characters.{advice})"
