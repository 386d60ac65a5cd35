"""Turn a fetched page into the text that a judge is shown. Linear in the page, however it is broken."""

from __future__ import annotations

import math
import re
from collections import Counter
from html.parser import HTMLParser

from iris.errors import IrisError
from iris.evaluation.fetch import Page
from iris.files import encoding_of

_LONGEST = 12_000
_PASSAGE = 1000
_UNSEEN = ("script", "style", "template")
_INSIDE_WORDS = ("a", "b", "i", "em", "strong", "span", "code")


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        self.parts.append("" if tag in _INSIDE_WORDS else " ")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(self._unseen - (tag in _UNSEEN), 0)
        self.parts.append("" if tag in _INSIDE_WORDS else " ")

    def handle_data(self, data: str) -> None:
        self.parts.append("" if self._unseen else data)

    def unknown_decl(self, data: str) -> None:
        self.handle_data(data.removeprefix("CDATA[") if data.startswith("CDATA[") else " ")


def readable(page: Page) -> str:
    """Raises IrisError for a page that is not in the encoding it states, or cannot be parsed."""
    declared = re.search(rb"""(?:charset|encoding)=["']?([\w-]{1,20})""", page.body[:2048])
    encoding = encoding_of(page.body, page.charset or (declared[1].decode() if declared else None))
    try:
        text = page.body.decode(encoding)
    except (LookupError, ValueError):
        raise IrisError(f"The source cannot be read as {encoding[:30]} text.", reason="not_text") from None
    if page.content_type.endswith(("html", "xml")):
        parser = _Text()
        try:
            # Not closed, which takes quadratic time on unfinished tags. The added tag flushes the last text instead.
            parser.feed(f"{text}<br>")
        except (AssertionError, ValueError):  # A damaged declaration, or a reference of thousands of digits.
            raise IrisError("The source's markup cannot be parsed.", reason="not_text") from None
        text = "".join(parser.parts)
    return " ".join(text.split())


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
