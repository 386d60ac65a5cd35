"""Put text from pages and users into Iris's own messages."""

from __future__ import annotations

import json


def quoted(text: str, limit: int = 80) -> str:
    """Untrusted text, capped and quoted so that it cannot pass for Iris's own words."""
    return json.dumps(text if len(text) <= limit else text[: limit - 1] + "…", ensure_ascii=False)


def printable(text: str) -> str:
    """One line with nothing in it that a terminal or a compiler would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
