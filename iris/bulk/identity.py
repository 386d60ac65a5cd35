"""Recognise a file's rows among those that a job already has.

A key is a digest of the row's parameters, then a number that tells apart rows with the same ones. Those are matched
by their other cells, never by their order. A row that is either an edit of one that has run, or a new one in its
place, stops the job: one guess would write twice, and the other would call a row done that never ran.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from iris.bulk.input.table import folded
from iris.bulk.records import NewRow, StoredRow
from iris.errors import UsageError
from iris.text import counted

# One word with a digit in it, or in capitals: a reference or a date, more likely than a remark.
_CODE = re.compile(r"\S*\d\S*|[^\sa-z]+")


class _Row(NamedTuple):
    number: int
    cells: frozenset[tuple[str, str]]
    """Those that are filled and that count, by folded column."""
    key: str = ""
    spent: bool = False
    done: bool = False


class RowKeys:
    """`key_columns`, if given, are the only cells that count beside the parameters."""

    def __init__(
        self, stored: Iterable[StoredRow], rows: Iterable[NewRow], key_columns: Sequence[str], *, only_new: bool
    ) -> None:
        self._columns, self._only_new = {folded(column) for column in key_columns}, only_new
        self._keys: dict[int, str] = {}
        self._added: list[_Row] = []
        self._gone: list[_Row] = []
        self._edited = 0
        groups: defaultdict[str, tuple[list[_Row], list[_Row]]] = defaultdict(lambda: ([], []))
        for old in stored:
            if old.state != "duplicate":
                done = old.state == "done"
                known = _Row(old.number, self._cells(old.cells), old.key, done or bool(old.exposure), done)
                groups[old.key.rpartition("-")[0]][0].append(known)
        for new in rows:
            if new.duplicate_of is None:
                groups[new.key.rpartition("-")[0]][1].append(_Row(new.number, self._cells(new.cells)))
        for digest, (olds, news) in groups.items():
            self._match(digest, olds, news)
        gone = {row.cells for row in self._gone}
        if changed := next((row for row in self._added if row.cells in gone), None):
            raise _changed(f"row {changed.number} has run with other values for its parameters. Undo that change")

    @property
    def may_drop(self) -> bool:
        """Whether rows that have run may be missing: the caller expects that, or none can have been edited."""
        return self._only_new or not (self._added or any(row.number and not row.done for row in self._gone))

    @property
    def notes(self) -> list[str]:
        unsettled = sum(row.number > 0 and not row.done for row in self._gone)
        edited = f"Taken for rows that have run, and not run again: {counted(self._edited, 'row')} edited in a column"
        return [
            *[f"{edited} that is no parameter. If such a column tells rows apart, name it with --key."]
            * (self._edited > 0),
            *[f"Unsettled, and no longer in the file: {counted(unsettled, 'row')} that may have written."]
            * (unsettled > 0),
        ]

    def apply(self, rows: Iterable[NewRow]) -> Iterator[NewRow]:
        return (row.model_copy(update={"key": self._keys.get(row.number, row.key)}) for row in rows)

    def _cells(self, cells: Mapping[str, str]) -> frozenset[tuple[str, str]]:
        filled = ((folded(column) or column, text) for column, text in cells.items() if text)
        return frozenset(cell for cell in filled if not self._columns or cell[0] in self._columns)

    def _match(self, digest: str, olds: list[_Row], news: list[_Row]) -> None:
        equal: defaultdict[frozenset[tuple[str, str]], list[_Row]] = defaultdict(list)
        # Of rows that are equal in every way, those that have run are claimed first.
        for old in sorted(olds, key=lambda row: (row.spent, -row.number)):
            equal[old.cells].append(old)
        changed = []
        for new in news:
            if equal[new.cells]:
                self._keys[new.number] = equal[new.cells].pop().key
            else:
                changed.append(new)
        left = [old for twins in equal.values() for old in reversed(twins)]
        added = []
        for new in changed:
            fitting = [old for old in left if self._is_edit(old, new, olds)]
            if any(old.spent for old in fitting) and len({old.cells for old in fitting}) > 1:
                raise _doubt(new, fitting[0])
            if fitting:
                left.remove(fitting[0])
                self._keys[new.number] = fitting[0].key
                self._edited += fitting[0].spent and not self._columns
            else:
                added.append(new)
        gone = [old for old in left if old.spent]
        if gone and added and not self._columns:
            raise _doubt(added[0], gone[0])
        last = max((int(old.key.rpartition("-")[2]) for old in olds), default=0)
        self._keys.update({new.number: f"{digest}-{turn}" for turn, new in enumerate(added, last + 1)})
        self._added += added
        self._gone += gone

    def _is_edit(self, old: _Row, new: _Row, twins: list[_Row]) -> bool:
        before = dict(old.cells)
        replaced = [(before[column], text) for column, text in new.cells if before.get(column, text) != text]
        if not replaced:
            return True  # Cells were only filled in or emptied.
        if self._columns or self._only_new or not old.number or any(all(map(_CODE.fullmatch, p)) for p in replaced):
            return False
        # Something that is unchanged must still tell it from each other row with these parameters.
        return all(not old.cells & new.cells <= twin.cells for twin in twins if twin.cells != old.cells)


def _doubt(new: _Row, old: _Row) -> UsageError:
    column = min(name for name, _ in new.cells ^ old.cells)
    return _changed(
        f"row {new.number} has the parameters of a row that has run, and differs in `{column}`. It may be that row, "
        "edited, or another. Name the columns that tell rows apart with --key; changes in the rest are then ignored"
    )


def _changed(detail: str) -> UsageError:
    return UsageError(f"The data has changed: {detail}. Nothing ran.", reason="data_changed")
