"""The record that an element belongs to, and where in it a value stands.

A value is data: only its case and spacing may differ from what a cell shows.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from iris.mapper.elements import MappedElement
from iris.matching import contexts, dom, rows
from iris.matching.text import LITERAL, WORD_CHARACTER, Memo

WHOLE = "{}"
OWN_NAME = "."
"""As a column: the element's own name."""
FRAGMENT = "*{}*"
"""The value is only some letters of a word."""
SERIAL = re.compile(r"^(?:#\d+\.?|\d+\.) (?=\S|$)")
"""The number before a name, as in "5. Swift" and "#12 Roof"."""
# As `js/src/map/records.js` writes them.
_CELL, _COLUMN, BETWEEN_ELEMENTS, _BESIDE_ELEMENT = "\x1e", "\x1f", "\x1d", "\x1c"
_EDGES = BETWEEN_ELEMENTS + _BESIDE_ELEMENT
_EDGE = re.compile(f"[{_EDGES}]")
# Where one fact ends and the next begins within a cell: "Ann Lee · Oslo", "Ann (admin)", "Owner: Bob".
_BREAK = re.compile(rf" ?(?:[{_EDGES}] ?|[,;:] |[-–—·•|/] (?<= . )|(?<= )[(<\[]|[)>\]](?: |$))+")
_LETTER = re.compile(rf"\w|{WORD_CHARACTER}")


@dataclass(frozen=True)
class Cell:
    column: str
    marked: str
    """Its text, with a mark at the edge of each element inside it."""

    @property
    def text(self) -> str:
        return " ".join(_EDGE.sub("", self.marked).split())

    @property
    def facts(self) -> list[Cell]:
        return [Cell(self.column, fact) for fact in _BREAK.split(self.marked) if fact]

    @property
    def heading(self) -> str:
        return self.column.partition("/")[0]


@dataclass(frozen=True)
class Record:
    cells: tuple[Cell, ...]
    depth: int = 0
    """How many levels above the element it is."""
    list_length: int = 1
    own: Cell | None = None
    """The cell in which the element's own text begins."""
    markup: tuple[Cell, ...] = ()
    """Its addresses, ids and data attributes, which may hold a key that it does not show."""

    @property
    def title(self) -> str:
        """What a person would call it. A leading number may be only a position, so the next cell is taken too."""
        named = [cell.text for cell in self.cells if rows.KIND[cell.text] is rows.Kind.IDENTITY]
        return " ".join(named[: 2 if named and named[0].rstrip(".").isdigit() else 1])


def _parse(line: str) -> Record:
    head, *parts = line.split(_CELL)
    depth, length, own = map(int, head.split())
    pairs = [part.partition(_COLUMN)[::2] for part in parts]
    cells = tuple(Cell(column, text) for column, text in pairs if not column.startswith("@"))
    markup = tuple(Cell(column, unquote(text)) for column, text in pairs if column.startswith("@"))
    return Record(cells, depth, length, cells[own] if 0 <= own < len(cells) else None, markup)


_PARSED: Memo[Record] = Memo(_parse)


def record_of(element: MappedElement) -> Record:
    """A map that was stored or made by hand has only contexts, whose cells are known by their order."""
    if element.record[:1].isdigit():
        return _PARSED[element.record]
    cells = [Cell(f"#{at}", text) for at, text in enumerate(contexts.cells(element.context), 1)]
    own = Cell("name", element.name)
    return Record((*cells, own), own=own)


def place_of(element: MappedElement) -> tuple[str, str]:
    """The same for all the elements of one record, on one map."""
    if not element.record[:1].isdigit():
        return element.frame, element.path or element.ref_id
    return element.frame, element.path.rsplit("/", record_of(element).depth)[0]


def list_of(element: MappedElement) -> tuple[str, ...]:
    """The same for this control in every record of a list, on any map."""
    return element.role, *dom.SHAPE[element.path]


def without_icons(text: str) -> str:
    """Without the flags, emoji and glyphs at its ends, which are no part of a name."""

    def drawn(char: str) -> bool:
        return char.isspace() or (unicodedata.category(char) in ("So", "Co", "Cf", "Sk", "Mn") and not char.isascii())

    start = next((at for at, char in enumerate(text) if not drawn(char)), len(text))
    end = next(
        (
            at
            for at in range(len(text), start, -1)
            if not drawn(text[at - 1]) or unicodedata.category(text[at - 1]) == "Mn"
        ),
        start,
    )
    return text[start:end]


def same_destination(one: MappedElement, other: MappedElement) -> bool:
    """Whether two links of one name lead to one record, as a hit does that is listed twice."""
    here, there = (dom.DESTINATION[each.attributes.get("href", "")] for each in (one, other))
    if here is None or here != there or one.name != other.name:
        return False
    # Each row's "Delete" may have one address too, and leave it to a script to say which row it is.
    first, second = record_of(one), record_of(other)
    return list_of(one) != list_of(other) or (first.title, first.markup) == (second.title, second.markup)


def _pattern(value: str) -> re.Pattern[str]:
    letters = (r"[\s]+" if letter == " " else re.escape(letter) for letter in LITERAL[value])
    return re.compile(f"[{_EDGES}]*".join(letters))


_PATTERN: Memo[re.Pattern[str]] = Memo(_pattern)
_WORDS_RUN = re.compile(r"\S+")  # The marks count as spaces.
_COMPARABLE: Memo[str] = Memo(lambda marked: _WORDS_RUN.sub(lambda run: LITERAL[run[0]], marked))


def occurrences(value: str, cell: Cell) -> Iterator[tuple[str, str]]:
    """What comes before and after the value, each time that the cell has it."""
    text = _COMPARABLE[cell.marked]
    for found in _PATTERN[value].finditer(text) if LITERAL[value] else ():
        yield text[: found.start()], text[found.end() :]


def parts(value: str, cell: Cell) -> list[str]:
    """How the value stands in the cell, each time. `{}` is the value, `*` other words, and `|` ends another fact.

    A closing `;` is a fact that punctuation sets apart from the value. An opening `0` is a serial number.
    """
    return [_part(before, after, cell) for before, after in occurrences(value, cell)]


def _part(before: str, after: str, cell: Cell) -> str:
    if _LETTER.match(before[-1:]) or _LETTER.match(after):
        return FRAGMENT
    if cell.column.startswith("@"):  # An address may hold several ids, each after so many slashes.
        return before[-1:] * before.count(before[-1:]) + WHOLE + after[:1]
    *earlier, lead = _BREAK.split(before)
    trail, *later = _BREAK.split(after)
    lead, trail = lead if without_icons(lead) else "", trail if without_icons(trail) else ""
    lead = re.sub(r"(?s).*\w", "0" if SERIAL.fullmatch(before) else "*", lead)
    trail = re.sub(r"(?s)\w.*", "*", trail)
    # A search may wrap its words in an element, whose edge then ends no fact.
    end = "|" if trail or re.match(rf"[{_EDGES} ]+\w", after) else ";"
    return "|" * len(earlier) + lead + WHOLE + trail + end * any(later)
