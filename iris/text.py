"""Put text from pages and users into Iris's own messages."""

from __future__ import annotations

import difflib
import json
from collections.abc import Callable, Iterable


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(text: str, limit: int = 80) -> str:
    """Untrusted text, capped and quoted so that it cannot pass for Iris's own words."""
    return json.dumps(clipped(text, limit), ensure_ascii=False)


def printable(text: str) -> str:
    """One line with nothing in it that a terminal or a compiler would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def similar(
    word: str, choices: Iterable[str], *, most: int = 1, cutoff: float = 0.6, key: Callable[[str], str] = str.lower
) -> list[str]:
    """The choices that `word` may be a misspelling of, best first. `key` gives the form that is compared."""
    keyed = {key(choice): choice for choice in choices}
    return [keyed[match] for match in difflib.get_close_matches(key(word[:200]), keyed, most, cutoff)]


def did_you_mean(near: Iterable[str], show: Callable[[str], str] = "`{}`".format) -> str:
    """The question, or "" when nothing is near."""
    names = " or ".join(map(show, near))
    return f"Did you mean {names}?" if names else ""
