"""Keep known secrets out of whatever Iris shows or stores."""

from __future__ import annotations

import html
import json
import re
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

MASK = "••••"
# Replacing anything shorter would shred ordinary text; such a value is masked only where it is typed.
_SHORTEST = 4
_TELLING = 32

_SECRET_NAME = re.compile(
    r"pass(word|wd|code|phrase)|passwort|kennwort|contraseña|mot de passe|secret|api.?key|token"
    r"|(?<![a-z])(pwd?|pass|pin|otp|cvv|cvc)(?![a-z])",
    re.IGNORECASE,
)

# In both, group 1 is what comes before the value, and the last group is the value.
URL_PAIR = re.compile(r"([?&#;]([^=&#?;\s]{1,100})=)((?:[^&#;\s]|;(?![^=&#?;\s]{1,100}=))+)")
"""A name (group 2) and its value, in a query or a fragment. A semicolon ends the value only before another name."""
URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")

T = TypeVar("T")


def names_a_secret(name: str | None) -> bool:
    """Whether a field or parameter of this name should be taken to hold a secret."""
    return bool(name and _SECRET_NAME.search(name))


class Masker:
    """Replaces each registered secret, also in its URL, JSON and HTML spellings."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._spellings: list[str] = []
        self._edges = re.compile("")
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return self._pattern is not None

    @property
    def secrets(self) -> list[str]:
        return sorted(self._secrets)

    def add(self, secret: str) -> None:
        if len(secret) < _SHORTEST or secret in self._secrets:
            return
        self._secrets.add(secret)
        spellings = {spelling for known in self._secrets for spelling in _spellings(known)}
        self._spellings = sorted((s for s in spellings if len(s) >= _SHORTEST), key=len, reverse=True)
        # The start of a long one is enough to know it by, wherever it was cut.
        starts = {re.escape(s[:_TELLING]) + r"[^\s\"'<>]*" for s in self._spellings if len(s) > _TELLING}
        self._edges = re.compile(
            "|".join({re.escape(e) for s in self._spellings for e in (s[:_SHORTEST], s[-_SHORTEST:])})
        )
        self._pattern = re.compile("|".join([*map(re.escape, self._spellings), *sorted(starts)]))

    def text(self, text: str) -> str:
        if not self._pattern:
            return text
        text = self._pattern.sub(MASK, text)
        if "…" not in text or not self._edges.search(text):
            return text
        *cut, rest = text.split("…")
        masked = "…".join([*map(self._without_beginning, cut), rest])
        return text if masked == text else masked

    def excerpt(self, text: str) -> str:
        """Text that was cut out of a longer one, and so may begin or end in the middle of a secret."""
        text = self.text(text)
        if not self._pattern or not self._edges.search(text):
            return text
        for spelling in self._spellings:
            if shared := _overlap(spelling, text):
                text = MASK + text[shared:]
        return self._without_beginning(text)

    def _without_beginning(self, text: str) -> str:
        kept = text.rstrip()
        shared = max(_overlap(kept, spelling) for spelling in self._spellings)
        return kept[:-shared] + MASK if shared else text

    def data(self, value: T) -> T:
        """Mask every string in nested lists, tuples and dict values."""
        return self._walk(value) if self._pattern else value

    def _walk(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if isinstance(value, dict):
            return {key: self._walk(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._walk(item) for item in value)
        return value


def _overlap(first: str, second: str) -> int:
    """The length of the longest end of `first` that `second` begins with; 0 if that is too short to tell."""
    at = first.find(second[:_SHORTEST], max(len(first) - len(second), 0)) if len(second) >= _SHORTEST else -1
    while at >= 0 and not second.startswith(first[at:]):
        at = first.find(second[:_SHORTEST], at + 1)
    return len(first) - at if at >= 0 else 0


def _spellings(typed: str) -> set[str]:
    secret = typed.encode(errors="replace").decode()  # Half a surrogate pair cannot be percent-encoded.
    return {
        typed,
        secret,
        " ".join(secret.split()),  # as a page's text is read
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        quote(secret, safe="!'()*"),  # encodeURIComponent
        quote_plus(secret, safe="*").replace("~", "%7E"),  # a submitted form
        quote(secret, safe="!$&()*+,/:;=?@[]^`{|}"),  # pasted into a URL as it is
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        html.escape(secret),
        html.escape(secret, quote=False),
        html.escape(secret, quote=False).replace('"', "&quot;"),  # an attribute, as the browser writes it
    }
