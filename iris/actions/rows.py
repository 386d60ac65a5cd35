"""The rows of a list as plain data: joining its views and its pages, and naming its columns. It does no I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from iris.errors import Refusal
from iris.text import quoted

MAX_ROWS = 100_000
MAX_CHARACTERS = 20_000_000

Cells = dict[str, Any]


@dataclass
class Row:
    cells: Cells
    index: int | None = None
    """Its place among all the rows, where the page gives one."""
    top: int | None = None
    """How far down what scrolls it. None for a row that stays in view."""
    marks: Sequence[str] = ()
    banner: bool = False

    @property
    def values(self) -> tuple[Any, ...]:
        return tuple(self.cells.values())

    @property
    def blank(self) -> bool:
        return all(value in ("", None) for value in self.cells.values())


@dataclass
class View:
    """What a list draws at one moment, as `readList` in `js/src/tables/list.js` gives it."""

    head: list[Cells] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    foot: list[Row] = field(default_factory=list)
    declared: int | None = None
    columns: int | None = None
    busy: bool = False
    above: float = 0
    """Blank room for rows before those that are drawn, in views."""
    below: float = 0
    wide: bool = False
    scrolls: bool = False
    scripted: bool = True

    @classmethod
    def of(cls, reply: dict[str, Any]) -> View:
        check_count(max(reply.pop("count"), (reply.get("declared") or 0) - len(reply.get("head", ()))))
        rows, foot = ([Row(**row) for row in reply.pop(part)] for part in ("rows", "foot"))
        view = cls(rows=rows, foot=foot, **reply)
        if len(view.column_keys) > 1:
            headings = [list(cells.values()) for cells in view.head]
            view.rows, view.foot = (
                [row for row in rows if not (row.banner and row.blank) and list(row.values) not in headings]
                for rows in (view.rows, view.foot)
            )
            # A message in place of the rows, such as "Loading" or "No results", is not one of them.
            view.rows = [] if view.head and all(row.banner for row in view.rows) else view.rows
        return view

    @property
    def column_keys(self) -> set[str]:
        return set().union(*self.head, *(row.cells for row in self.rows))

    @property
    def hollow(self) -> bool:
        return bool(self.above or self.below)

    @property
    def empty(self) -> bool:
        return all(row.blank for row in self.rows)

    @property
    def tentative(self) -> bool:
        """In a list of one column, only its trailing dots tell a notice such as "Loading…" from a row."""
        last = self.rows[-1].values if self.rows else ()
        return len(last) == 1 and str(last[0]).endswith(("…", "..."))

    @property
    def indexed(self) -> bool:
        return bool(self.rows) and all(row.index for row in self.rows)

    @property
    def lacks_columns(self) -> bool:
        drawn = set().union(*(row.cells for row in self.rows))
        return self.wide and (len(drawn) < (self.columns or 0) or (self.indexed and drawn != self.column_keys))

    @property
    def values(self) -> list[tuple[Any, ...]]:
        return [row.values for row in self.rows]

    def stands_as(self, earlier: View) -> bool:
        """Whether no other rows have been drawn. Amid blank room their places tell, as a column may keep changing."""
        places, old_places = ([row.top for row in view.rows] for view in (self, earlier))
        return self.values == earlier.values or (self.hollow and places == old_places)

    def lacks_rows(self, count: int) -> bool:
        """Pages differ on whether the head and the foot count."""
        return count < (self.declared or 0) - len(self.head) - len(self.foot)

    def is_complete(self, count: int) -> bool:
        """Whether it says how many rows it has, and these are all."""
        return (self.declared or 0) > 0 and not self.lacks_rows(count)


def check_count(count: int) -> None:
    if count > MAX_ROWS:
        raise Refusal("too_large", f"it has more than the {MAX_ROWS:,} rows that one step may read. Filter it first")


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Refusal("too_large", f"it has more than the {MAX_CHARACTERS:,} characters that one step may read")


def size_of(rows: Sequence[Row]) -> int:
    return sum(len(str(value)) for row in rows for value in row.cells.values())


class Gathered:
    """The rows of one page, from views that overlap."""

    def __init__(self) -> None:
        self.head: list[Cells] = []
        self._by_index: dict[int, Row] = {}
        self._in_order: list[Row] = []
        self._fixed: list[Row] = []
        self._first: View | None = None

    def __len__(self) -> int:
        return len(self._by_index) + len(self._in_order)

    @property
    def rows(self) -> list[Row]:
        return [row for _, row in sorted(self._by_index.items())] or [*self._in_order, *self._fixed]

    @property
    def gapless(self) -> bool:
        places = sorted(index for index, row in self._by_index.items() if row.top is not None)
        return all(after == before + 1 for before, after in pairwise(places))

    def lacks_an_end(self, seen: View, last: View) -> bool:
        """Whether a whole view is blank before the first row or after the last, in a list that draws as it scrolls.

        Around rows that never change, blank room is the page's layout. `seen` is the list before any scrolling.
        """
        first = self._first or seen
        moved_on = len({round(view.below, 1) for view in (seen, first, last)}) > 1
        return moved_on and max(first.above, last.below) > 1

    def add(self, view: View) -> bool:
        """False if the view does not go on from those before it."""
        self._first = self._first or view
        self.head = [old | new for old, new in zip(self.head, view.head, strict=False)] or view.head
        if view.indexed and not self._in_order:
            for row in view.rows:
                known = self._by_index.setdefault(row.index or 0, row)
                if not row.blank:
                    known.cells = known.cells | row.cells
            return True
        moving = [row for row in view.rows if row.top is not None]
        self._fixed = [row for row in view.rows if row.top is None]
        if not view.hollow and _begins_with(moving, self._in_order):
            self._in_order = moving
            return True
        at = self._last_known(moving) if self._in_order else -1
        if at is None or self._by_index:
            return False
        if at >= 0:
            self._in_order[-1] = moving[at]
        self._in_order += moving[at + 1 :]
        return True

    def _last_known(self, rows: Sequence[Row]) -> int | None:
        """Where the last gathered row is among these: in its old place, or moved as the rows above were measured."""
        last = self._in_order[-1]
        same = [at for at, row in enumerate(rows) if row.cells == last.cells]
        placed = [at for at, row in enumerate(rows) if abs((row.top or 0) - (last.top or 0)) <= 2]
        if both := [at for at in same if at in placed]:
            return both[0]
        if len(same) == 1:
            return same[0]
        if len(placed) != 1:
            return None
        # A row may have been drawn before its content came, and a column may keep changing.
        overlap = rows[: placed[0] + 1][-len(self._in_order) :]
        follows = [row.cells for row in overlap[-2:-1]] == [row.cells for row in self._in_order[-2:-1]]
        agrees = len(overlap) > 1 and _begins_with(overlap, self._in_order[-len(overlap) :])
        return placed[0] if follows or agrees else None


def _begins_with(rows: Sequence[Row], known: Sequence[Row]) -> bool:
    """One column that tells them apart is enough, as another may hold a price or a time that keeps changing."""
    for key in known[0].cells if known else ():
        column = [row.cells.get(key) for row in known]
        if len(set(column)) * 2 > len(column) and column == [row.cells.get(key) for row in rows[: len(known)]]:
            return True
    return False


def extends(earlier: Sequence[Row], later: Sequence[Row]) -> bool:
    """Whether the later rows are the earlier ones and more, as after "Load more". A few may have been updated."""
    if len(later) <= len(earlier):
        return False
    known = Counter(row.values for row in earlier)
    return (known & Counter(row.values for row in later)).total() * 2 > len(earlier)


def joined(pages: Sequence[Sequence[Row]]) -> list[Row]:
    """A row that is added while the pages are read pushes the last of one page onto the next."""
    overlaps = [_overlap(before, after) for before, after in pairwise(pages)]
    by_design = len(overlaps) > 1 and all(overlaps)
    has_twins = any(len({row.values for row in page}) < len(page) for page in pages)
    rows = list(pages[0])
    for number, ((before, after), count) in enumerate(zip(pairwise(pages), overlaps, strict=True), 2):
        if count:
            keys, other_keys = _own_marks(before, len(before) - count), _own_marks(after, 0)
            if keys and other_keys:
                count *= bool(keys & other_keys)
            elif after[0].index and after[0].index == (before[-1].index or 0) + 1:
                count = 0
            elif not by_design and len({row.values for row in after[:count]}) == 1:
                if not has_twins:
                    row = quoted(" ".join(map(str, after[0].values)), 80)
                    raise Refusal(
                        "incomplete",
                        f"page {number} begins with {row}, as page {number - 1} ends, and nothing tells whether that "
                        "is one row or two. If the list was changing, read it again",
                    )
                count = 0
        rows += after[count:]
    return rows


def _overlap(before: Sequence[Row], after: Sequence[Row]) -> int:
    old, new = [row.values for row in before], [row.values for row in after]
    starts = (at for at in range(len(old)) if new and old[at] == new[0] and old[at:] == new[: len(old) - at])
    return len(old) - next(starts, len(old))


def _own_marks(page: Sequence[Row], at: int) -> set[str]:
    others = (row.marks for place, row in enumerate(page) if place != at)
    return set(page[at].marks).difference(*others)


def records(head: Sequence[Cells], rows: Sequence[Row]) -> list[Any]:
    """A row is a dict under headings, else a list. A column under several headings is named by them all."""
    keys = sorted(set[str]().union(*head, *(row.cells for row in rows)), key=int)
    if not head:
        return [[row.cells.get(key, "") for key in keys] for row in rows]
    # A title over the whole table names no column.
    head = [cells for cells in head if len(cells) < len(keys) or len(set(cells.values())) > 1] or head
    names: dict[str, str] = {}
    for column, key in enumerate(keys, 1):
        heading = " ".join(dict.fromkeys(filter(None, (cells.get(key) for cells in head)))) or f"column {column}"
        name, count = heading, 1
        while name in names:
            count += 1
            name = f"{heading} {count}"
        names[name] = key
    return [{name: row.cells.get(key, "") for name, key in names.items()} for row in rows]
