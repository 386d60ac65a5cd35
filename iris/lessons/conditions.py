"""What each condition means, for the runtime, `--no-browser` and exported scripts alike.

An exported script carries these very functions, so they use only `re`, `unquote`, `urlsplit` and each other.
"""

from __future__ import annotations

import re
from urllib.parse import unquote, urlsplit


def contains(text: str, wanted: str) -> bool:
    """Spacing and case aside; but "Order 12" is not in "Order 123", nor "saved" in "unsaved"."""
    text, wanted = (re.sub(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]", "", each) for each in (text, wanted))
    words = " ".join(wanted.casefold().split())
    # A link or an icon beside punctuation adds a space that nobody sees.
    pattern = " ?".join(map(re.escape, re.findall(r"\w+(?: \w+)*|[^\w\s]", words)))
    before = r"(?<![a-z\d])" if re.match(r"[a-z\d]", words) else ""
    after = r"(?![.,]?\d)" if words[-1:].isdigit() else ""
    return bool(re.search(before + pattern + after, " ".join(text.casefold().split())))


def path_matches(pattern: str, url: str) -> bool:
    """`*` stands for anything within one segment. The site may be served under a longer prefix."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/") + (f"#{parts.fragment}" if "#" in pattern else "")
    path_pattern, mark, fragment = unquote(pattern).partition("#")
    wanted = "[^/]*".join(map(re.escape, (path_pattern.rstrip("/") + mark + fragment).split("*")))
    return bool(re.fullmatch(f"(?:/.*)?{wanted}" if wanted else "", unquote(path), re.IGNORECASE))


def holds(condition: str, wanted: str, text: str, checked: bool | None = None, disabled: bool = False) -> bool:
    """Judge what was read from an element that is there, or from the page: its text, URL or title."""
    if condition in ("contains", "absent"):
        return contains(text, wanted) == (condition == "contains")
    if condition == "equals":
        marks = r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
        return re.sub(marks, "", text).split() == re.sub(marks, "", wanted).split()
    if condition in ("url", "title"):
        return wanted in text
    if condition in ("checked", "unchecked"):
        return checked is (condition == "checked")
    return condition == "visible" or disabled == (condition == "disabled")
