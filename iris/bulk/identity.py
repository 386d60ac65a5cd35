"""Recognise a file's rows among those that a job already has.

With key columns, a row is known by those alone. Without, it is known by its parameters, and rows with the same ones
by their other cells, never by their order. Where a row may be an edit of one that has run, or a new one in its place,
Iris does not choose: one guess would write twice, and the other would call a row done that never ran.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from iris.bulk import marks
from iris.bulk.records import NewRow, StoredRow
from iris.errors import UsageError
from iris.text import counted


class _Row(NamedTuple):
    number: int
    key: str
    """A digest of the parameters that columns fill, then a number that tells apart rows with the same ones."""
    marks: Mapping[str, str]
    spent: bool = False
    done: bool = False

    @property
    def digest(self) -> str:
        return self.key.rpartition("-")[0]

    @property
    def others(self) -> frozenset[tuple[str, str]]:
        """The filled cells that are no parameter."""
        return frozenset(cell for cell in self.marks.items() if not marks.is_parameter(cell[0]))

    @property
    def outline(self) -> frozenset[tuple[str, str]]:
        """Unlike its digest, this stays when a parameter comes to be taken for a secret."""
        return frozenset((name, marks.shortened(mark)) for name, mark in self.marks.items())

    def has_other_values(self, other: _Row) -> bool:
        shared = filter(marks.is_parameter, self.marks.keys() & other.marks.keys())
        return any(marks.differ(self.marks[name], other.marks[name]) for name in shared)


class RowKeys:
    """`key_marks` name the marks of the key columns."""

    def __init__(
        self, stored: Iterable[StoredRow], rows: Iterable[NewRow], key_marks: Sequence[str], *, only_new: bool
    ) -> None:
        self._key_marks, self._only_new = key_marks, only_new
        self._keys: dict[int, str] = {}
        self._changed: set[int] = set()
        self._ran = 0
        olds = [_Row(r.number, r.key, r.marks, r.spent, r.state == "done") for r in stored if r.state != "duplicate"]
        news = [_Row(row.number, row.key, row.marks) for row in rows if row.duplicate_of is None]
        # Of rows that are equal in every way, those that have run are claimed first.
        olds.sort(key=lambda row: (not row.spent, row.number))
        (self._match_by_key if key_marks else self._match_by_cells)(olds, news)
        taken = set(self._keys.values())
        self._gone = [old for old in olds if old.spent and old.key not in taken]
        self._added = [new for new in news if new.number not in self._keys]
        turns: defaultdict[str, int] = defaultdict(int)
        for old in olds:
            turns[old.digest] = max(turns[old.digest], int(old.key.rpartition("-")[2]))
        for new in self._added:
            turns[new.digest] += 1
            self._keys[new.number] = f"{new.digest}-{turns[new.digest]}"

    @property
    def may_drop(self) -> bool:
        """Whether rows that have run may be missing: the caller expects that, or none can have been edited."""
        if self._only_new or (self._key_marks and not self._added):
            return True
        return not (self._added or any(row.number and not row.done for row in self._gone))

    @property
    def notes(self) -> list[str]:
        unsettled = sum(row.number > 0 and not row.done for row in self._gone)
        return [
            *[f"Run earlier, and not run again: {counted(self._ran, 'row')}."] * (self._ran > 0),
            *[f"Unsettled, and no longer in the file: {counted(unsettled, 'row')} that may have written."]
            * (unsettled > 0),
        ]

    def apply(self, rows: Iterable[NewRow]) -> Iterator[NewRow]:
        for row in rows:
            key = self._keys.get(row.number, row.key)
            yield row.model_copy(update={"key": key, "changed": row.number in self._changed})

    def _pair(self, new: _Row, old: _Row, *, surely: bool = True) -> None:
        """A row that has run is never run with other values, nor called done for them."""
        self._keys[new.number] = old.key
        self._ran += old.spent
        if old.spent and (old.has_other_values(new) or not surely):
            self._changed.add(new.number)

    def _match_by_key(self, olds: list[_Row], news: list[_Row]) -> None:
        def key_of(row: _Row) -> tuple[str, ...]:
            return tuple(row.marks.get(name, "") for name in self._key_marks)

        def loose_key_of(row: _Row) -> tuple[str, ...]:
            return tuple(map(marks.loosely, key_of(row)))

        # What has never run has only its failures and approvals to lose, and keeps them while it stays the same.
        waiting = {(key_of(old), old.digest): old for old in olds if not old.spent}
        left = {old.key: old for old in olds if old.spent}
        for old, new in ((waiting.get((key_of(new), new.digest)), new) for new in news):
            if old:
                self._keys[new.number] = old.key
        unmatched = news
        # The same key; then one that a spreadsheet may have respelt; then the same values, if it ran with no key.
        for likeness, keyless in ((key_of, False), (loose_key_of, False), (lambda row: (row.digest,), True)):
            alike: defaultdict[tuple[str, ...], list[_Row]] = defaultdict(list)
            for old in left.values():
                if keyless != all(key_of(old)):
                    alike[likeness(old)].append(old)
            rest = []
            for new in unmatched:
                if twins := alike.get(likeness(new)):
                    twins.remove(twin := min(twins, key=new.has_other_values))
                    self._pair(new, left.pop(twin.key), surely=likeness is key_of)
                else:
                    rest.append(new)
            unmatched = rest

    def _match_by_cells(self, olds: list[_Row], news: list[_Row]) -> None:
        equal: defaultdict[tuple[str, frozenset[tuple[str, str]]], list[_Row]] = defaultdict(list)
        for old in reversed(olds):
            equal[old.digest, old.others].append(old)
        edited = []
        for new in news:
            if twins := equal[new.digest, new.others]:
                self._pair(new, twins.pop())
            else:
                edited.append(new)
        left: defaultdict[str, list[_Row]] = defaultdict(list)
        for (digest, _), twins in equal.items():
            left[digest] += reversed(twins)
        added = []
        for new in edited:
            # Cells that were only filled in, or only emptied. Replaced text may be a remark, or next month's name.
            fitting = [old for old in left[new.digest] if old.others < new.others or new.others < old.others]
            if any(old.spent for old in fitting) and len({old.others for old in fitting}) > 1:
                raise _doubt(new, fitting[0])
            if fitting:
                left[new.digest].remove(fitting[0])
                self._pair(new, fitting[0])
            else:
                added.append(new)
        outlined: defaultdict[frozenset[tuple[str, str]], list[_Row]] = defaultdict(list)
        for old in chain.from_iterable(left.values()):
            outlined[old.outline].append(old)
        for new in added:
            same = (old for old in outlined[new.outline] if old.others == new.others and not old.has_other_values(new))
            if twin := next(same, None):
                outlined[new.outline].remove(twin)
                left[twin.digest].remove(twin)
                self._pair(new, twin)
        gone = {old.others for twins in left.values() for old in twins if old.spent}
        for new in (new for new in added if new.number not in self._keys):
            if replaced := [old for old in left[new.digest] if old.spent]:
                raise _doubt(new, replaced[0])
            if new.others in gone and new.others:
                raise _changed(
                    f"row {new.number} seems to have run with other values for its parameters. Undo that change, or "
                    "name the columns that tell rows apart with --key"
                )


def _doubt(new: _Row, old: _Row) -> UsageError:
    column = min(name for name, _ in new.others ^ old.others)[1:]
    return _changed(
        f"row {new.number} has the parameters of a row that has run, and differs in `{column}`. It may be that row, "
        "edited, or another. Name the columns that tell rows apart with --key; changes in the rest are then ignored"
    )


def _changed(detail: str) -> UsageError:
    return UsageError(f"The data has changed: {detail}. Nothing ran.", reason="data_changed")
