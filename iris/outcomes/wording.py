"""Compare what a page or a server says with what it said before, in any language.

Two texts say the same if their words do, once the run's data, numbers and codes are taken out. The table of words
here only adds doubt. It never confirms a write.
"""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from iris.lessons.parameters import literal

_FAILURE_WORDS = """not no never cannot failed failure fail error errors unable invalid t already denied declined
    rejected refused wrong incorrect nicht fehler pas erreur"""
_FAILURES = frozenset(_FAILURE_WORDS.split())
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_NUMBER = re.compile(r"[a-z]{0,40}\d[a-z\d]*(?:[.,:/-]\d[a-z\d]*)*")
# A number or a code, a random mix of cases, or the name of someone's file.
_ID = re.compile(r"\d|[a-z][A-Z]{2}|[A-Z][a-z][A-Z]|[@=]|\.(?!(?:html?|php|aspx?|jsp|cgi|do|json)$)\w+$")
_VERSION = re.compile(r"v\d{1,2}")
NUMERIC_ID = r"\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_LONGEST_NAME = 6
Words = tuple[str, ...]


def plain(text: str) -> str:
    """As it is read: without the marks that draw nothing."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return " ".join(text.split())


def _split(text: str) -> list[str]:
    return re.findall(r"[^\s\x00-/:-@\[-`{-\xbf\u2000-\u2bff\u3000-\u303f]+", text.casefold())


def digest(words: Iterable[str]) -> str:
    """Too short to give its text away, and long enough to tell two messages apart."""
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:5]


def sounds_failed(text: str, recorded: str = "") -> bool:
    return bool(_FAILURES.intersection(_split(text)).difference(_split(recorded)))


def _edged(value: str) -> str:
    before, after = (r"(?<![^\W_])" * value[0].isascii(), r"(?![^\W_])" * value[-1].isascii())
    return before + re.escape(value) + after


class Data:
    """What differs from run to run: the parameters, and other texts that the job typed, read or picked."""

    def __init__(self, named: Mapping[str, str], others: Iterable[str] = (), hidden: Iterable[str] = ()) -> None:
        """`hidden` holds secrets, which are taken out wherever they stand."""
        self.named, self._hidden = dict(named), [*filter(None, hidden)]
        self.texts = {text for each in (*named.values(), *others) if len(text := plain(each)) > 1}
        short = (text for text in self.texts if len(text) <= 200)  # A long text has the words of any message.
        self._parts = {word for text in short for word in _split(text) if len(word) > 2 and word not in _FAILURES}

    def plus(self, others: Iterable[str]) -> Data:
        return Data(self.named, (*self.texts, *others), self._hidden)

    def _without(self, text: str, replace: Mapping[str, str] | None = None) -> str:
        for secret in self._hidden:
            text = text.replace(secret, " ")
        text = plain(text)
        folded = text.casefold()
        present = sorted((value for value in self.texts if value.casefold() in folded), key=len, reverse=True)
        if present:
            pattern = "|".join(map(_edged, present))
            text = re.sub(pattern, lambda found: (replace or {}).get(found[0], " "), text, flags=re.IGNORECASE)
        return _ADDRESS.sub(" ", text) if "@" in text else text

    def words(self, text: str, *, parts: bool = True) -> Words:
        """Zero stays, since "0 records saved" is another message than "1 record saved"."""
        text = _NUMBER.sub(lambda found: " 0 " if found[0] == "0" else " ", self._without(text).casefold())
        return tuple(word for word in _split(text) if not (parts and word in self._parts))

    def digests(self, text: str) -> set[str]:
        """A word of a value may be one of the message's own too, so both readings count."""
        return {digest(self.words(text, parts=parts)) for parts in (True, False)}

    def names_data(self, key: str) -> bool:
        """Whether a key is itself one of the run's values."""
        parts = key.casefold().split(".")
        return any(text.casefold() in parts for text in (*self.texts, *self._hidden))

    def same(self, text: str, recorded: str) -> bool:
        """A `*` in the recorded message stands for a few words of data."""
        have, counted = self.words(text), bool(re.search(r"\d", text) and re.search(r"\d", recorded))

        def fits(at: int, parts: Sequence[Words]) -> bool:
            end = at + len(parts[0])
            pairs = zip(have[at:end], parts[0], strict=False)
            if end > len(have) or not all(a == b or (counted and _inflected(a, b)) for a, b in pairs):
                return False
            skips = (skip for skip in range(_LONGEST_NAME + 1) if _FAILURES.isdisjoint(have[end : end + skip]))
            return any(fits(end + skip, parts[1:]) for skip in skips) if parts[1:] else end == len(have)

        return fits(0, [self.words(part) for part in recorded.split("*", 4)])

    def template(self, text: str) -> str:
        """A message as a lesson keeps it: with placeholders, and with `*` for other data, such as a person's name."""
        names = {plain(value): name for name, value in self.named.items() if value not in self._hidden}
        slots = list(names.values())
        marks = dict.fromkeys(self.texts, "*") | {value: f"\0{at}\0" for at, value in enumerate(names)}
        text = _without_names(self._without(text.replace("*", " "), marks))

        def kept(found: re.Match[str]) -> str:
            if found[1]:
                return f"{{{{{slots[int(found[1])]}}}}}"
            return "*" if found[0].casefold() in self._parts else "" if re.search(r"\d{4}", found[0]) else found[0]

        text = re.sub(r"\*([ *]*\*)", "*", " ".join(re.sub(r"\0(\d+)\0|\w+", kept, literal(text)).split()))
        return text if _split(re.sub(r"\{\{.*?\}\}", "", text)) else text.replace("*", "").strip()

    def path(self, path: str, *, ids: bool = False) -> str:
        """With `*` for each segment that another run would spell differently, or with `ids` `{id}` for a number."""

        def general(segment: str) -> str:
            text = unquote(segment)
            words = f" {' '.join(_split(text))} "
            if any(f" {' '.join(_split(value))} " in words for value in self.texts if _split(value)):
                return "*"
            if ids and re.fullmatch(NUMERIC_ID, text):
                return "{id}"
            varies = any(secret in text for secret in self._hidden) or (
                _ID.search(text) and not _VERSION.fullmatch(text)
            )
            return "*" if varies else literal(segment)

        return "/".join(map(general, path.split("/"))) or "/"


def _without_names(text: str) -> str:
    """Several capitalised words in a row, in a sentence that is otherwise in lower case."""
    words = text.split()
    named = [
        at > 0 and word.strip("\"'“”‘’«»(").istitle() and words[at - 1][-1] not in ".!?:"
        for at, word in enumerate(words)
    ]
    runs = [mark and ((at > 0 and named[at - 1]) or named[at + 1 : at + 2] == [True]) for at, mark in enumerate(named)]
    prose = sum(word.islower() for word in words) > 1
    return " ".join("*" if prose and run else word for word, run in zip(words, runs, strict=False))


def _inflected(one: str, other: str) -> bool:
    """As a noun is after another number."""
    stem = max(len(one), len(other)) - 2
    return stem >= 3 and one[:stem] == other[:stem]
