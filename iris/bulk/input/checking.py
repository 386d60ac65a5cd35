"""Fit a table to a lesson: what is wrong with any row, and each row's values and identity."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from iris.bulk import marks
from iris.bulk.input.columns import Columns, looks_secret
from iris.bulk.input.sheets import UNCALCULATED
from iris.bulk.input.table import Row, Table
from iris.bulk.job_secrets import SEPARATOR
from iris.bulk.marks import digest
from iris.bulk.records import NewRow
from iris.errors import IrisError, UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.proofs import sought_names
from iris.lessons.skipping import is_skipped
from iris.lessons.steps import Key, Navigate, Upload, spec_of
from iris.lessons.tree import every_step
from iris.lessons.validation import parse_step
from iris.masking import MASK, Masker
from iris.page.keys import events_for
from iris.page.redaction import masked_url
from iris.policy.rules import Rules
from iris.runtime import addresses
from iris.settings import Settings
from iris.text import counted

Duplicates = Literal["run", "skip", "refuse"]

_SHOWN_FAULTS = 10
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
_ROUNDED_OFF = re.compile(r"\d([.,]\d{1,5})?E\+[1-9]\d")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


class CheckedRows:
    """Making one reads and checks the whole file. Raises UsageError with the first faults, by row and column."""

    def __init__(
        self,
        table: Table,
        lesson: BrowserLesson,
        given: Mapping[str, str],
        settings: Settings,
        *,
        duplicates: Duplicates = "run",
        key: Sequence[str] = (),
        run_here: bool = True,
    ) -> None:
        """`run_here` is whether this machine's files and environment are the ones that the rows will use."""
        self._table, self._lesson, self._given, self._settings = table, lesson, given, settings
        self._duplicates, self._run_here, self._rules = duplicates, run_here, Rules(settings)
        found = self._found = Columns(table, lesson, given, settings, key, run_here=run_here)
        self.columns, self.notes, self._secret, self._fixed = (
            found.filling,
            found.notes,
            found.secret_names,
            found.fixed,
        )
        named = {column: marks.of_parameter(name) for name, column in self.columns.items()}
        self.key_marks = [named.get(column) or marks.of_column(column) for column in found.key]
        self.shown_columns = [column for column in table.columns if column not in table.ignored]
        self.suspect_columns: list[str] = []
        # A recording has seen its fields. Of a written step, only the run can tell that it fills a password field.
        recorded = {name for step in every_step(lesson) if step.evidence for name in parameters.placeholders(step)}
        self._maybe_secret = {name: set[str]() for name in self.columns if name in self._secret or name not in recorded}
        self._steps = [
            (number, step, names)
            for number, step in enumerate(lesson.ordered_steps(), 1)
            if (names := [name for name in parameters.names_in(step.action_value) if name in self.columns])
            and spec_of(step).help
            and not spec_of(step).fills
        ]
        self._told_by_secrets: set[bytes] = set()
        self._sought = sought_names(lesson) if lesson.proof else None
        self._proofs: Counter[str] = Counter()
        self.count = 0
        self.digest = ""
        """Of the rows' values, in any order, without their secrets."""
        self.stamp = file_stamp(table.path)
        self._check_rows()

    def column_values(self) -> dict[str, str]:
        """For `Instructions`."""
        return {name: SEPARATOR.join(sorted(values)) for name, values in self._maybe_secret.items()}

    @property
    def alike(self) -> tuple[str, ...]:
        """For `Instructions`. A proof that also looks for what the site issued tells any two rows apart."""
        issued = {step.output for step in every_step(self._lesson)}.intersection(self._sought or ())
        return () if issued else tuple(values for values, count in self._proofs.items() if count > 1)

    def _values(self, row: Row) -> dict[str, str]:
        values = {name: row.cells[column] or self._given.get(name, "") for name, column in self.columns.items()}
        # A secret is only ever plain text, which is what maskers look for.
        return {name: "".join(value) if name in self._secret else value for name, value in values.items()}

    def _faults(self, row: Row) -> Iterator[tuple[str, str]]:
        found = False
        for name, column in self.columns.items():
            if fault := self._cell_fault(name, row.cells[column]):
                found = True
                yield column, fault
        values = {**self._fixed, **self._values(row)}
        for number, step, names in () if found else self._steps:
            try:
                if parameters.placeholders(step) <= values.keys() and not is_skipped(step, self._lesson, values):
                    self._check_step(parameters.fill(step, values), number)
            except IrisError as error:
                hidden = self._secret.intersection(names)
                yield self.columns[names[0]], f"step {number} cannot use it" if hidden else str(error).rstrip(".")

    def _cell_fault(self, name: str, cell: str) -> str | None:
        declared = self._lesson.parameters.get(name)
        # A recorded default is the example that was typed then, which an empty cell must not bring back.
        if (
            not cell
            and name not in self._given
            and not (declared and (declared.default == "" or declared.skip_if_empty))
        ):
            return f"it is empty. Fill it in, or pass --param {name}=VALUE for empty cells (VALUE may be nothing)"
        if cell == UNCALCULATED:
            return "its formula has no saved result. Open the workbook in a spreadsheet program and save it"
        if _SPREADSHEET_ERROR.fullmatch(cell):
            return f"it is the spreadsheet error {cell}"
        if _CONTROL.search(cell):
            return "it has a control character in it, which cannot be typed"
        if _ROUNDED_OFF.fullmatch(cell):
            return "a spreadsheet has rounded a long number to a form like 1.23E+15. Format the column as text"
        return None

    def _check_step(self, step: BrowserLessonStep, number: int) -> None:
        command = parse_step(step, number)
        if isinstance(command, Key):
            events_for(command.chord)
        elif isinstance(command, Navigate) and command.url and (number == 1 or addresses.is_absolute(command.url)):
            base_url, home = addresses.checked_base(self._settings.base_url), addresses.home_of(self._lesson)
            self._rules.check_url(addresses.resolve(command.url, base_url=base_url, home=home, current=""))
        elif isinstance(command, Upload) and self._run_here:
            for path in command.paths:
                self._rules.upload_path(path)

    def _identity(self, row: Row, *, secret: bool, salt: str = "") -> bytes:
        names = sorted(name for name in self.columns if (name in self._secret) == secret)
        return digest([salt, [(name, row.cells[self.columns[name]]) for name in names]])

    def _check_rows(self) -> None:
        faults: list[str] = []
        fault_count = total = twin_count = 0
        first_twin = ""
        firsts: dict[bytes, int] = {}
        secrets: dict[bytes, bytes] = {}
        keyed: dict[bytes, int] = {}
        suspects: Counter[str] = Counter()
        for row in self._table:
            self.count += 1
            for name, values in self._maybe_secret.items():
                values.add(row.cells[self.columns[name]])
            suspects.update({column: 1 if looks_secret(cell) else -1 for column, cell in row.cells.items() if cell})
            found = [f'row {row.number}, column "{column}": {fault}.' for column, fault in self._faults(row)]
            if (first := firsts.setdefault(digest(row.cells), row.number)) != row.number:
                twin_count, first_twin = twin_count + 1, first_twin or f"row {row.number} repeats row {first}"
                found += [f"row {row.number}: it repeats row {first}."] * (self._duplicates == "refuse")
            if first == row.number or self._duplicates == "run":
                found += self._key_faults(row, keyed)
                if self._sought is not None:
                    self._proofs[marks.of_values(self._sought, self._values(row))] += 1
            fault_count, faults = fault_count + len(found), (faults + found)[:_SHOWN_FAULTS]
            public = self._identity(row, secret=False)
            total += int.from_bytes(public, "big")
            if self._secret.intersection(self.columns):
                private = self._identity(row, secret=True)
                if secrets.setdefault(public, private) != private:
                    self._told_by_secrets.add(public)
        if faults:
            more = [f"and {fault_count - len(faults)} more."] * (fault_count > len(faults))
            heading = f"{self._table.path} has {counted(fault_count, 'fault')}. Nothing ran."
            raise _bad("\n  ".join([heading, *faults, *more]))
        if not self.count:
            raise _bad(f"{self._table.path} has a header and no rows.")
        if twin_count and self._duplicates == "run":
            others = f", and {twin_count - 1} more rows repeat others" * (twin_count > 1)
            self.notes.append(f"In the data, {first_twin}{others}. Each is run; --duplicates skip runs only the first.")
        if count := sum(map(self._proofs.__getitem__, self.alike)):
            self.notes.append(f"The proof cannot tell {count} rows from one another, so it is not used for them.")
        self.digest = f"{total:x}"
        self.suspect_columns = [each for each, lead in suspects.items() if lead >= 0 and each not in self._found.key]

    def _key_faults(self, row: Row, keyed: dict[bytes, int]) -> Iterator[str]:
        key = {column: row.cells[column] for column in self._found.key}
        if key and not all(key.values()):
            empty = next(column for column, cell in key.items() if not cell)
            yield f'row {row.number}, column "{empty}": it is empty, and --key needs it to know the row.'
        elif key and (first := keyed.setdefault(digest(key), row.number)) != row.number:
            yield f"row {row.number}: it has the key of row {first}. Remove one, or give --key a further column."

    def _masker(self, row: Row) -> Masker:
        masker = Masker()
        for column in self._found.secret:
            masker.add(row.cells[column])
        return masker

    def rows(self, salt: str) -> Iterator[NewRow]:
        """A secret is part of a row's key only where nothing else tells rows apart."""
        seen: Counter[bytes] = Counter()
        firsts: dict[bytes, int] = {}
        for row in self._table:
            identity = self._identity(row, secret=False)
            if identity in self._told_by_secrets:
                identity = digest([identity.hex(), self._identity(row, secret=True, salt=salt).hex()])
            first = firsts.setdefault(digest(row.cells), row.number) if self._duplicates == "skip" else row.number
            seen[identity] += first == row.number
            # Keys reach Temporal's history, where the salt keeps a row's values from being guessed.
            key = f"{digest([salt, identity.hex()]).hex()}-{seen[identity]}"
            masker, values = self._masker(row), self._values(row)
            shown = {
                column: MASK if cell and column in self._found.secret else _without_secrets(cell, masker)
                for column, cell in row.cells.items()
            }
            yield NewRow(
                key=key if first == row.number else f"repeat-{row.number}",
                number=row.number,
                cells={column: shown[column] for column in self._found.key},
                marks=self._marks(values, shown, salt),
                params=values,
                shown={column: shown[column] for column in self.shown_columns},
                duplicate_of=None if first == row.number else first,
            )
        if file_stamp(self._table.path) != self.stamp:
            raise _bad(f"{self._table.path} changed while it was being read. Nothing ran; try again.")

    def _marks(self, values: Mapping[str, str], shown: Mapping[str, str], salt: str) -> dict[str, str]:
        """The job's own values count too: a row that ran with January's --param is not done for February's."""
        shared = {name: value for name, value in self._fixed.items() if name not in self._secret}
        made = {
            marks.of_parameter(name): (marks.secret_mark if name in self._secret else marks.mark)(salt, value)
            for name, value in {**shared, **values}.items()
        }
        spare = (column for column in self._found.spare if shown[column] not in ("", MASK))
        return made | {marks.of_column(column): marks.mark(salt, shown[column]) for column in spare}


def file_stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _without_secrets(cell: str, masker: Masker) -> str:
    return masked_url(cell, masker) if "://" in cell else masker.text(cell)


def _bad(message: str) -> UsageError:
    return UsageError(message, reason="bad_data")
