"""What an element's attributes and place in the tree say about it, without the parts that builds regenerate."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote

from iris.mapper.elements import MappedElement
from iris.matching.text import Memo

HINTS = ("placeholder", "title", "alt", "aria-label")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_PIECES = re.compile(r"[^\W_]+")
_FRAMEWORK = re.compile(
    r"^(?:css|sc|jss|jsx|svelte|emotion|radix|headlessui|mui|ember|react-aria|ng-tns)[-_:\d]|^[:«_]r"
)
_HASH = re.compile(r"\d[a-zA-Z]|\d{4}|[a-z][A-Z]{2}[a-z]|^[a-z][A-Z]|[bcdfghjklmnpqrstvwxz]{6}")
# Words that say what kind of control it is, which a redesign changes freely.
_WIDGETS = frozenset(("id", "js", "btn", "button", "link", "input", "field", "icon", "el", "txt"))
_ORIGIN = re.compile(r"^(?:[a-z][a-z\d+.-]*:)?//[^/?#]*", re.IGNORECASE)
_TRACKING = re.compile(r"utm_|ref_?$|_|fbclid|gclid|src$|source$|from$|next$|csrf|token$|sid$|session", re.IGNORECASE)
_INDEX = re.compile(r"\[\d+\]")
_REGIONS = frozenset(("header", "footer", "nav", "aside", "main", "dialog", "form", "table"))
_ROWS = frozenset(("tr", "li", "article"))


def _generated(value: str) -> bool:
    return bool(_FRAMEWORK.search(value)) or any(_HASH.search(piece) for piece in _PIECES.findall(value))


def _pieces(value: str) -> list[str]:
    return _PIECES.findall(_CAMEL.sub(" ", value).lower())


def _id_words(value: str) -> tuple[str, ...]:
    pieces = [] if _generated(value) else _pieces(value)
    return tuple(piece for piece in pieces if piece not in _WIDGETS)


ID_WORDS: Memo[tuple[str, ...]] = Memo(_id_words)
"""The words that a person chose for an id. A generated id has none."""
CLASS_WORDS: Memo[frozenset[str]] = Memo(
    lambda value: frozenset(piece for name in value.split() if not _generated(name) for piece in _pieces(name))
)


def is_identifier(attribute: str) -> bool:
    return attribute in ("id", "name") or attribute.startswith("data-")


def telling(attributes: dict[str, str], elements: Sequence[MappedElement]) -> dict[str, str]:
    """The attributes without the ids and hints that several elements share, which would vouch for any of them."""
    return {
        attribute: value
        for attribute, value in attributes.items()
        if not (is_identifier(attribute) or attribute in HINTS)
        or sum(e.attributes.get(attribute) == value for e in elements) < 2
    }


def is_counted(value: str) -> bool:
    """An id such as `row-3` is often a position, and goes to whichever row comes third."""
    return any(character.isdigit() for character in value)


def _destination(url: str) -> tuple[str, frozenset[tuple[str, str]]] | None:
    url = url.strip()
    if url in ("", "#", "#!") or url.endswith("#") or url.lower().startswith("javascript:"):
        return None
    rest, _, fragment = _ORIGIN.sub("", url).partition("#")
    path, _, query = rest.partition("?")
    pairs = frozenset(pair for pair in parse_qsl(query) if not _TRACKING.match(pair[0]))
    return unquote(path).strip("/").lower() + (f"#{fragment}" if fragment else ""), pairs


DESTINATION: Memo[tuple[str, frozenset[tuple[str, str]]] | None] = Memo(_destination)
"""A link's path and query, without its host and tracking marks; None if it leads nowhere."""
SHAPE: Memo[tuple[str, ...]] = Memo(lambda path: tuple(_INDEX.sub("", path).strip("/").split("/")) if path else ())
"""A path's tags without their positions: the same for every row of a list."""


def same_specific_address(one: str, other: str) -> bool:
    """Whether two links lead to one page, which is neither a home page nor a place on this one."""
    here = DESTINATION[one]
    hosts = {found[0].rpartition("//")[2].lower() for url in (one, other) if (found := _ORIGIN.match(url))}
    same_site = not hosts or (len(hosts) == 1 and all(map(_ORIGIN.match, (one, other))))
    return here is not None and bool(re.match(r"[^#]|#!?/.", here[0])) and here == DESTINATION[other] and same_site


def regions(path: str) -> frozenset[str]:
    return _REGIONS.intersection(SHAPE[path])


def in_row(path: str) -> bool:
    shape = SHAPE[path]
    return not _ROWS.isdisjoint(shape) and not {"nav", "header", "footer"}.intersection(shape)


def shared_tail(one: str, other: str) -> int:
    """How many ancestors, counted from the element, have the same tags."""
    count = 0
    for mine, theirs in zip(reversed(SHAPE[one]), reversed(SHAPE[other]), strict=False):
        if mine != theirs:
            break
        count += 1
    return count


def in_sibling_rows(one: str, other: str) -> bool:
    """Whether two paths part at items of one list. Unknown paths may."""
    if not one or not other:
        return True
    for mine, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if mine != theirs:
            tag = _INDEX.sub("", mine)
            return tag == _INDEX.sub("", theirs) and (tag in _ROWS or len(SHAPE[one]) == len(SHAPE[other]))
    return False
