"""What each condition means, for the runtime, `--no-browser` and exported scripts alike.

An exported script carries these very functions, so they use only `re`, `unquote`, `urlsplit` and each other.
"""

from __future__ import annotations

import re
from urllib.parse import unquote, urlsplit


def contains(text: str, wanted: str, whole: bool = False) -> bool:
    """Spacing and case aside; but "Order 12" is not in "Order 123", nor "saved" in "unsaved".

    With `whole`, nor is "Ann" in "Anna", "ann-2" or "jo.ann".
    """
    text, wanted = (re.sub(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]", "", each) for each in (text, wanted))
    words = " ".join(wanted.casefold().split())
    # A link or an icon beside punctuation adds a space that nobody sees.
    pattern = " ?".join(map(re.escape, re.findall(r"\w+(?: \w+)*|[^\w\s]", words)))
    before = r"(?<![a-z\d])" if re.match(r"[a-z\d]", words) else ""
    after = r"(?![.,]?\d)" if words[-1:].isdigit() else ""
    if whole:
        before, after = before and rf"{before}(?<!\w[-.@+])", rf"{after}(?![-.@+]?[a-z\d])"
    return bool(re.search(before + pattern + after, " ".join(text.casefold().split())))


def path_matches(pattern: str, url: str) -> bool:
    """`*` stands for anything within one segment. The site may be served under a longer prefix."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/") + (f"#{parts.fragment}" if "#" in pattern else "")
    path_pattern, mark, fragment = unquote(pattern).partition("#")
    wanted = "[^/]*".join(map(re.escape, (path_pattern.rstrip("/") + mark + fragment).split("*")))
    return bool(re.fullmatch(f"(?:/.*)?{wanted}" if wanted else "", unquote(path), re.IGNORECASE))


def number_in(text: str) -> float | None:
    """The one number in a text, such as "Total: 1,234.50 €" or "1.234,50". None if there is none, or several."""
    found = re.findall(r"([-−]?)[^\w\s.,]?((?:\d{1,3}(?:[ \xa0\u202f']\d{3})+|\d+|(?=\.\d))(?:[.,]\d+)*)", text)
    if len(found) != 1 or not found[0][1]:
        return None
    digits = re.sub(r"[^\d.,]", "", found[0][1])
    marks = re.findall(r"[.,]", digits)
    grouped = len(set(marks)) == 1 and (len(marks) > 1 or re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits))
    whole, _, part = (digits, "", "") if grouped or not marks else digits.rpartition(marks[-1])
    return float(f"{re.sub(r'[.,]', '', whole)}.{part}0") * (-1 if found[0][0].endswith(("-", "−")) else 1)


def holds(condition: str, wanted: str, text: str, checked: bool | None = None, disabled: bool = False) -> bool:
    """Judge an element that is there, a value, or the page's text, URL or title. For `count`, the text is that."""
    if condition in ("contains", "absent"):
        return contains(text, wanted) == (condition == "contains")
    if condition == "equals":
        marks = r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
        return re.sub(marks, "", text).split() == re.sub(marks, "", wanted).split()
    if condition == "matches":
        return bool(re.search(wanted, text))
    if condition in ("greater", "less", "count"):
        have, limit = number_in(text), number_in(wanted)
        if have is None or limit is None:
            return False
        return have > limit if condition == "greater" else have < limit if condition == "less" else have == limit
    if condition in ("url", "title"):
        return wanted in text
    if condition in ("checked", "unchecked"):
        return checked is (condition == "checked")
    return condition == "visible" or disabled == (condition == "disabled")


def text_between(text: str, before: str, after: str) -> str | None:
    """What follows the one `before`, up to the next `after`. "" is the start, or the end."""
    text = " ".join(text.split())
    rest = text.partition(before)[2] if before else text
    if (before and text.count(before) != 1) or after not in rest:
        return None
    return (rest.partition(after)[0] if after else rest).strip() or None
