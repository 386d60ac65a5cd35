"""Fit a table to a lesson: which column fills which parameter, what is wrong with any row, and each row's identity."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from iris.bulk.input.sheets import UNCALCULATED
from iris.bulk.input.table import Row, Table, folded
from iris.bulk.records import NewRow
from iris.errors import IrisError, UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.skipping import is_left_out, is_skipped
from iris.lessons.steps import Key, Navigate, Upload, spec_of
from iris.lessons.tree import every_step
from iris.lessons.validation import parse_step
from iris.masking import MASK, Masker, names_a_secret
from iris.page.keys import events_for
from iris.page.redaction import masked_url
from iris.policy.rules import Rules
from iris.runtime import addresses
from iris.settings import Settings
from iris.text import counted, similar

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
        run_here: bool = True,
    ) -> None:
        """`run_here` is whether this machine's files and environment are the ones that the rows will use."""
        self._table, self._lesson, self._given, self._settings = table, lesson, given, settings
        self._duplicates, self._run_here, self._rules = duplicates, run_here, Rules(settings)
        self.columns = table.column_for
        self.notes: list[str] = []
        self._secret = parameters.secret_names(lesson) | settings.secrets.keys()
        self.secret_columns = {column for name, column in self.columns.items() if name in self._secret} | {
            column for column in table.columns if names_a_secret(column) and column not in self.columns.values()
        }
        self._fixed = self._check_columns()
        self._steps = [
            (number, step, names)
            for number, step in enumerate(lesson.ordered_steps(), 1)
            if (names := [name for name in parameters.names_in(step.action_value) if name in self.columns])
            and spec_of(step).help
            and not spec_of(step).fills
        ]
        self._told_by_secrets: set[bytes] = set()
        self.count = 0
        self.digest = ""
        """Of the rows' values, in any order, without their secrets."""
        self._stamp = self._file_stamp()
        self._check_rows()

    def _file_stamp(self) -> tuple[int, int]:
        status = self._table.path.stat()
        return status.st_size, status.st_mtime_ns

    def _check_columns(self) -> dict[str, str]:
        """The values that are the same for every row."""
        table, names = self._table, parameters.parameter_names(self._lesson)
        has = f"Its columns: {', '.join(table.columns[:30])}."
        if not self.columns:
            # With no header, the first row would be shown, and it may hold a password.
            shown = "Its first row must name the columns." if self._secret else has
            takes = f"It takes: {', '.join(names)}." if names else "It takes none: write {{NAME}} in its steps."
            raise _bad(f'No column of {table.path} is a parameter of "{self._lesson.name}". {takes} {shown}')
        spare = [column for column in table.columns if column not in self.columns.values()]
        blanks = dict.fromkeys(self.columns, "")
        if not self._run_here:
            blanks |= dict.fromkeys(self._secret.intersection(names), "")
        try:
            values = parameters.resolve_values(self._lesson, {**blanks, **self._given}, self._settings)
        except UsageError as error:
            if error.reason != "missing_parameter":
                raise
            values, missing = {}, list(error.candidates)
        else:
            missing = []
        for name in (name for name in names if name not in blanks and name not in self._given):
            near = _alike([name, *self._labels(name)], spare)
            variable = parameters.secret_variable(name, self._lesson)
            remedy = f"set {variable}" if name in self._secret else f"pass --param {name}=VALUE"
            if name in missing or (near and name not in self._secret):
                hint = f'Rename "{near[0]}" to it' if near else "Add one"
                raise UsageError(
                    f"{table.path} has no column for `{name}`. {hint}, or {remedy}. {has} Nothing ran.",
                    reason="missing_parameter",
                    candidates=[name],
                )
            declared = self._lesson.parameters.get(name)
            if name in values and name not in self._secret and not (declared and declared.same_as):
                then = (
                    "leaves its field alone" if is_left_out(name, self._lesson, values) else "gets the lesson's default"
                )
                self.notes.append(f"No column fills `{name}`, so every row {then}.")
        return {name: value for name, value in values.items() if name not in self.columns}

    def _labels(self, name: str) -> Iterator[str]:
        """What the page calls the fields that a parameter is entered in."""
        for step in every_step(self._lesson):
            if name in parameters.names_in(step.action_value):
                attributes = step.evidence.attributes if step.evidence else {}
                yield from filter(None, (step.element_name, *map(attributes.get, ("name", "id", "aria-label"))))

    def _values(self, row: Row) -> dict[str, str]:
        return {name: row.cells[column] or self._given.get(name, "") for name, column in self.columns.items()}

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
        return _digest([salt, [(name, row.cells[self.columns[name]]) for name in names]])

    def _check_rows(self) -> None:
        faults: list[str] = []
        fault_count = total = twin_count = 0
        first_twin = ""
        firsts: dict[bytes, int] = {}
        secrets: dict[bytes, bytes] = {}
        for row in self._table:
            self.count += 1
            found = [f'row {row.number}, column "{column}": {fault}.' for column, fault in self._faults(row)]
            if (first := firsts.setdefault(_digest(row.cells), row.number)) != row.number:
                twin_count, first_twin = twin_count + 1, first_twin or f"row {row.number} repeats row {first}"
                found += [f"row {row.number}: it repeats row {first}."] * (self._duplicates == "refuse")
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
        self.digest = f"{total:x}"

    def _masker(self, row: Row) -> Masker:
        masker = Masker()
        for column in self.secret_columns:
            masker.add(row.cells[column])
        return masker

    def rows(self, salt: str) -> Iterator[NewRow]:
        """A secret is part of a row's key only where nothing else tells rows apart."""
        seen: Counter[bytes] = Counter()
        firsts: dict[bytes, int] = {}
        for row in self._table:
            identity = self._identity(row, secret=False)
            if identity in self._told_by_secrets:
                identity = _digest([identity.hex(), self._identity(row, secret=True, salt=salt).hex()])
            first = firsts.setdefault(_digest(row.cells), row.number) if self._duplicates == "skip" else row.number
            seen[identity] += first == row.number
            # Keys reach Temporal's history, where the salt keeps a row's values from being guessed.
            key = f"{_digest([salt, identity.hex()]).hex()}-{seen[identity]}"
            masker, values = self._masker(row), self._values(row)
            secret = {n for n, value in values.items() if n in self._secret or _without_secrets(value, masker) != value}
            yield NewRow(
                key=key if first == row.number else f"repeat-{row.number}",
                number=row.number,
                cells={
                    column: MASK if cell and column in self.secret_columns else _without_secrets(cell, masker)
                    for column, cell in row.cells.items()
                },
                params={name: value for name, value in values.items() if name not in secret},
                secrets={name: values[name] for name in secret},
                duplicate_of=None if first == row.number else first,
            )
        if self._file_stamp() != self._stamp:
            raise _bad(f"{self._table.path} changed while it was being read. Nothing ran; try again.")


def _alike(names: list[str], columns: list[str]) -> list[str]:
    """The columns spelt nearly as one of the names, then those that hold all of its words or only some of them."""
    spelt = [column for name in names for column in similar(name, columns, cutoff=0.75, key=folded)]
    pairs = ((_words(name), _words(column), column) for name in names for column in columns)
    return spelt + [column for one, other, column in pairs if one and other and (one <= other or other <= one)]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _without_secrets(cell: str, masker: Masker) -> str:
    return masked_url(cell, masker) if "://" in cell else masker.text(cell)


def _digest(value: object) -> bytes:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=16).digest()


def _bad(message: str) -> UsageError:
    return UsageError(message, reason="bad_data")
