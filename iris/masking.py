"""Keep secrets out of whatever Iris shows or stores. `Masker.text` is the one boundary.

It masks the secrets that it was told of, and those evident by their shape: tokens in addresses, and card numbers.
"""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from iris.url_tokens import MAY_HOLD_ONE, find_tokens
from iris.url_tokens import URL_PAIR as URL_PAIR
from iris.url_tokens import URL_PASSWORD as URL_PASSWORD
from iris.url_tokens import names_a_secret as names_a_secret

MASK = "••••"
# Replacing anything shorter would shred ordinary text; such a value is masked only where it is typed.
_SHORTEST = 4
_TELLING = 32

_MAY_BE_CARD = re.compile(r"\d{4}[ \xa0.+-]?\d{4}")
MAY_SHOW_ONE = re.compile(f"{MAY_HOLD_ONE.pattern}|{_MAY_BE_CARD.pattern}")
"""Text without this has no token and no card number. It is a JavaScript pattern too."""

T = TypeVar("T")


def _cards(text: str) -> list[tuple[int, int]]:
    if not _MAY_BE_CARD.search(text):
        return []
    from iris.screening.personal_data import find_personal_data

    spans = [(start, end) for _, start, end in find_personal_data(text, "credit_card")]
    # Shorter ones are bar codes far more often than cards.
    return [(start, end) for start, end in spans if sum(map(str.isdecimal, text[start:end])) > 13]


def evident_secrets(text: str) -> list[str]:
    """The tokens and card numbers in a text, which nobody need have told Iris of."""
    tokens = [(token.start, token.end) for token in find_tokens(text)]
    return [text[start:end] for start, end in (*tokens, *_cards(text))]


def has_card(text: str) -> bool:
    return bool(_cards(text))


def _without_evident(text: str) -> str:
    if len(text) < _SHORTEST or not MAY_SHOW_ONE.search(text):
        return text
    text = replace_tokens(text, lambda *_: MASK)
    for start, end in reversed(_cards(text)):
        text = text[:start] + MASK + text[end:]
    return text


def replace_tokens(text: str, replacement: Callable[[str, str], str]) -> str:
    """`replacement` is given each token, decoded, and its name."""
    parts, done = [], 0
    for start, end, name in find_tokens(text):
        decode = unquote_plus if text[start - 1] == "=" else unquote
        parts += [text[done:start], replacement(decode(text[start:end]), name)]
        done = end
    return "".join([*parts, text[done:]]) if parts else text


class Masker:
    """Replaces each registered secret, also in its URL, JSON and HTML spellings."""

    def __init__(self, *secrets: str) -> None:
        self._secrets: set[str] = set()
        self._spellings: list[str] = []
        self._edges = re.compile("")
        self._pattern: re.Pattern[str] | None = None
        self._read: set[str] = set()
        self.short: set[str] = set()
        """Those that can be masked only where they are a field's whole value."""
        self.sign = MAY_SHOW_ONE
        """Text without this has nothing to mask."""
        for secret in secrets:
            self.add(secret)

    def __bool__(self) -> bool:
        return self._pattern is not None

    @property
    def secrets(self) -> list[str]:
        return sorted(self._secrets)

    def add(self, secret: str) -> None:
        if 1 < len(secret) < _SHORTEST:
            coded = base64.b64encode(secret.encode(errors="replace")).decode()
            self.short |= {secret, coded, quote(coded, safe="")}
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
        self.sign = re.compile(f"{MAY_SHOW_ONE.pattern}|{self._edges.pattern}")
        self._pattern = re.compile("|".join([*map(re.escape, self._spellings), *sorted(starts)]))

    def add_from_address(self, url: str) -> None:
        """The passwords that someone wrote into a URL, which the site may go on to show.

        Not the token of a link that was read from a page: the next link that is read may need it too.
        """

        def add(value: str, name: str) -> str:
            if names_a_secret(name) and value not in self._read:
                self.add(value)
            return value

        replace_tokens(url, add)

    def text(self, text: str) -> str:
        return _without_evident(self.known(text))

    def output(self, value: T) -> T:
        """What a caller asked to read, without the known secrets. A signed link in it still works."""

        def note(token: str, _: str) -> str:
            self._read.add(token)
            return token

        def kept(text: str) -> str:
            replace_tokens(text := self.known(text), note)
            return text

        return each_text(value, kept)  # type: ignore[no-any-return]

    def known(self, text: str) -> str:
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
        return each_text(value, self.text)  # type: ignore[no-any-return]


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is str:
        return change(value)
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(each_text(item, change) for item in value)
    return value


def _overlap(first: str, second: str) -> int:
    """The length of the longest end of `first` that `second` begins with; 0 if that is too short to tell."""
    at = first.find(second[:_SHORTEST], max(len(first) - len(second), 0)) if len(second) >= _SHORTEST else -1
    while at >= 0 and not second.startswith(first[at:]):
        at = first.find(second[:_SHORTEST], at + 1)
    return len(first) - at if at >= 0 else 0


def _in_base64(secret: str) -> set[str]:
    """By itself, and wherever it stands in a longer text, as after the user's name in a Basic header."""
    data = secret.encode()
    within = (data[skip : skip + (len(data) - skip) // 3 * 3] for skip in range(3))
    coded = {code(part).decode() for part in (data, *within) for code in (base64.b64encode, base64.urlsafe_b64encode)}
    return {text for each in coded for text in (each, quote(each, safe="")) if len(text) >= 2 * _SHORTEST}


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
        *_in_base64(secret),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        html.escape(secret),
        html.escape(secret, quote=False),
        html.escape(secret, quote=False).replace('"', "&quot;"),  # an attribute, as the browser writes it
    }
