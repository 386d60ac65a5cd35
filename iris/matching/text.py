"""The forms in which page text is compared. Each is cached, since a page is matched many times."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_CACHE_CHARACTERS = 8_000_000
_ENTRY_COST = 64

# Icon-font glyphs, soft hyphens, zero-width and direction marks, and emoji presentation selectors.
_UNSEEN = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛ʼ", "'"),
        **dict.fromkeys("“”„‟", '"'),
        **dict.fromkeys("‐‑‒–—−", "-"),
        # NFKC alone would turn 10² into 102.
        **{raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    }
)
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# `\w` leaves out combining marks, which carry the vowels of Indic scripts, Hebrew and Arabic.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
WORD_CHARACTER = _LETTER
"""What continues a word. In a script without spaces, nothing shows that."""
_TOKEN = re.compile(
    rf"(?:(?<!\w)-(?=[$€£¥₹]?\d)[$€£¥₹]?)?{_LETTER}+"
    rf"(?:(?:[.@+/-]|'(?!s\b)|(?<=\d)[,:](?=\d)){_LETTER}+)*(?:\+\+?|#)?|\S"
)
_WORD = re.compile(rf"{_LETTER}+|[{_UNSPACED}]")


class Memo(dict[str, _T]):
    """A bounded cache read by subscript, which costs half of what a call to `lru_cache` does."""

    def __init__(self, compute: Callable[[str], _T]) -> None:
        self._compute = compute
        self._held = 0

    def __missing__(self, text: str) -> _T:
        value = self._compute(text)
        if self._held > _CACHE_CHARACTERS:
            self.clear()
            self._held = 0
        self._held += len(text) + _ENTRY_COST
        self[text] = value
        return value


def _visible(text: str) -> str:
    # A name that is only an icon glyph keeps it, or all such icons would be alike.
    return " ".join(_UNSEEN.sub("", text).split()) or " ".join(text.split())


def tidy(text: str) -> str:
    """A name without its typography, but with its letter case."""
    if text.isascii():
        text = " ".join(text.split())
    else:
        text = _visible(unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)))
    return text.rstrip(" :*") or text


def _literal(text: str) -> str:
    return _visible(unicodedata.normalize("NFC", text)).casefold()


FOLDED: Memo[str] = Memo(lambda text: tidy(text).casefold())
"""A label as people mean it."""
LITERAL: Memo[str] = Memo(_literal)
"""Data, in which only case and spacing may differ."""
TOKENS: Memo[tuple[str, ...]] = Memo(lambda text: tuple(_TOKEN.findall(FOLDED[text])))
"""Words and signs in order. An address, a date, an amount and a hyphenated name are each one token."""
WORDS: Memo[tuple[str, ...]] = Memo(lambda text: tuple(_WORD.findall(FOLDED[text])))
"""Only the words, split at every sign."""
WORD_SET: Memo[frozenset[str]] = Memo(lambda text: frozenset(WORDS[text]))


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0
