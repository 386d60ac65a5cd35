"""Turn a fetched page into the text that a judge is shown. Linear in the page, however it is broken."""

from __future__ import annotations

import html
import math
import re
from collections import Counter

from iris.evaluation.fetch import Page
from iris.files import encoding_of

_LONGEST = 12_000
_PASSAGE = 1000


def readable(page: Page) -> str:
    declared = re.search(rb"""charset=["']?([\w-]{1,20})""", page.body[:2048])
    stated = page.charset or (declared and declared[1].decode())
    found = encoding_of(page.body) or "utf-8"
    charset = found if not stated or found in ("utf-8-sig", "utf-16") else stated  # A byte-order mark outranks all.
    try:
        text = page.body.decode(charset, errors="replace")
    except (LookupError, ValueError):
        text = page.body.decode(errors="replace")
    if page.content_type.endswith(("html", "xml")):
        text = re.sub(r"(?is)<!--.*?(?:-->|\Z)|<(script|style|template)\b.*?(?:</\1|\Z)[^<>]*>?", " ", text)
        text = re.sub(r"(?i)</?(?:a|b|i|em|strong|span|code)\b[^<>]*>", "", text)
        # A decimal reference of thousands of digits would make int() raise.
        text = html.unescape(re.sub(r"<[a-zA-Z/!?][^<>]*>|&#\d{9,}", " ", text))
    return " ".join(text.lstrip("\ufeff").split())


def excerpt(text: str, claim: str) -> str:
    """All of a short source. Of a long one, its start and the passages that share most with the claim."""
    if len(text) <= _LONGEST:
        return text
    wanted = set(re.findall(r"\w{2,}", claim.casefold()))
    # Passages overlap, so that a sentence cut at the end of one is whole in the next.
    passages = [text[at : at + _PASSAGE - 3] for at in range(0, len(text), _PASSAGE - 250)]
    shared = [wanted.intersection(re.findall(r"\w{2,}", passage.casefold())) for passage in passages]
    spread = Counter(word for words in shared for word in words)
    ranked = sorted(range(1, len(passages)), key=lambda n: -sum(math.log(len(passages) / spread[w]) for w in shared[n]))
    return " … ".join(passages[n] for n in sorted([0, *ranked[: _LONGEST // _PASSAGE - 1]]))
