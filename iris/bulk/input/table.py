"""Read a table as people save it: CSV, TSV, JSON Lines or xlsx.

Every cell is text, so `007` stays `007`. What is ambiguous is refused by its row. No message repeats a cell's
content, since any cell may be a password.
"""

from __future__ import annotations

import csv
import itertools
import json
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from iris.bulk.input import sheets
from iris.bulk.input.currencies import Amount, Currency
from iris.errors import UsageError
from iris.files import encoding_of
from iris.settings import load_settings

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 50
_MOST_JSON_ARRAY_BYTES = 100_000_000
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # How exports keep a spreadsheet from dropping leading zeros.
_FENCE = re.compile(r"```\w*\s*")  # Around a table that was copied from a chat or a README.
_TOTAL = re.compile(r"(grand|sub)?(totals?|totale|totaal|sum|summe|gesamt|somme|suma|итого|合計|合计)")

HiddenRows = Literal["refuse", "skip", "run"]
_Record = tuple[int, list[str]]


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it: the header is usually row 1."""
    cells: dict[str, str]


def read_rows(
    path: str | os.PathLike[str],
    names: Iterable[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    hidden_rows: HiddenRows = "refuse",
) -> list[dict[str, str]]:
    """The rows of a CSV, TSV, JSON Lines or xlsx file, each as a dict from column to text. An empty cell is "".

    Titles above the header and blank rows are left out. `names` are the columns that the caller expects, such as a
    lesson's parameters: they help to find the header, and a column that differs from one only in letter case, spaces
    or punctuation is given that name. Raises UsageError, naming the row, for a file that cannot be read.
    """
    encoding = encoding or load_settings().encoding
    table = Table(path, names, sheet=sheet, encoding=encoding, hidden_rows=hidden_rows)
    renamed = {column: name for name, column in table.column_for.items()}
    return [{renamed.get(column, column): text for column, text in row.cells.items()} for row in table]


def folded(name: str) -> str:
    """What "First name", "first_name" and "FirstName:" have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


class Table:
    """A file's columns. Iterating reads its rows anew, one at a time."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        names: Iterable[str] = (),
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        hidden_rows: HiddenRows = "refuse",
        chosen: Mapping[str, str] | None = None,
        ignored: Collection[str] = (),
    ) -> None:
        """`chosen` gives some of the names their header. Any other takes the column of its name, unless `ignored`."""
        if hidden_rows not in ("refuse", "skip", "run"):
            raise UsageError(f'`hidden_rows` is "skip" or "run", not {hidden_rows!r}.', reason="bad_argument")
        self.path, self._hidden_rows = Path(path).expanduser(), hidden_rows
        headers = {name: name for name in names} | dict(chosen or {})
        self._wanted = {folded(header) for header in headers.values()}
        self.encoding: str | None = None
        """None for a workbook."""
        self.columns: list[str] = []
        self._rows: Callable[[], Iterator[Row]]
        try:
            self._open(sheet, encoding)
        except OSError as error:
            raise UsageError(f"{self.path} cannot be read: {error.strerror}.", reason="bad_data") from None
        self.ignored = {self.column(header, "--ignore-column") for header in ignored}
        found = {name: self._column(name) for name in headers if name not in (chosen or {})}
        self.column_for = {name: column for name, column in found.items() if column and column not in self.ignored}
        self.column_for |= {name: self.column(header, "--column") for name, header in (chosen or {}).items()}

    def __iter__(self) -> Iterator[Row]:
        return self._rows() if self.encoding else self._in_one_currency(self._rows())

    def column(self, header: str, flag: str) -> str:
        """The column that a person has named."""
        if column := self._column(header):
            return column
        # With no header, the first row would be shown, and it may hold a password.
        has = f" It has: {', '.join(self.columns[:30])}." * bool(self._wanted.intersection(map(folded, self.columns)))
        raise UsageError(f'{flag} names "{header}", which is no column of {self.path}.{has}', reason="bad_argument")

    def _in_one_currency(self, rows: Iterator[Row]) -> Iterator[Row]:
        """An amount is entered without its currency, so $100 and ¥100 would arrive as the same."""
        entered = self.column_for.values() if self._wanted else self.columns
        seen: dict[str, dict[Currency, int]] = {column: {} for column in entered}
        for row in rows:
            for column, firsts in seen.items():
                if isinstance(cell := row.cells[column], Amount):
                    for other in filter(cell.currency.differs_from, firsts):
                        raise self._fault(
                            f'column "{column}" is in {cell.currency} here, and in {other} in row {firsts[other]}. '
                            "Only the number would be entered. Run one currency at a time, or format the amounts as "
                            "plain numbers and give the currency a column of its own.",
                            row.number,
                        )
                    firsts.setdefault(cell.currency, row.number)
            yield row

    def _fault(self, text: str, row: int | None = None) -> UsageError:
        return UsageError(f"{self.path}, row {row}: {text}" if row else f"{self.path} {text}", reason="bad_data")

    def _column(self, name: str) -> str | None:
        alike = [column for column in self.columns if folded(column) == folded(name)]
        exact = [column for column in alike if column == name]
        if not exact and len(alike) > 1:
            raise self._fault(f'has columns "{alike[0]}" and "{alike[1]}", and either could be `{name}`. Rename one.')
        return next(iter(exact or alike), None)

    def _open(self, sheet: str | None, encoding: str | None) -> None:
        if self.path.exists() and not self.path.is_file():
            raise self._fault("is not a file. Save the rows to one: they are read more than once.")
        with self.path.open("rb") as file:
            magic = file.read(4)
        if magic == b"\xd0\xcf\x11\xe0":
            raise self._fault("is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
        if magic == b"PK\x03\x04":
            return self._open_workbook(sheet)
        if sheet is not None:
            raise self._fault("is not a workbook, so it has no sheets. Leave out --sheet.")
        self.encoding = self._checked_encoding(encoding)
        first = next((line.strip() for line in self._lines() if line.strip()), "")
        if self.path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\{\s*"', first):
            return self._open_json(array=first.startswith("["))
        stated = re.fullmatch(r'"?sep=(.)"?', first, re.IGNORECASE)
        delimiters = stated[1] if stated else sorted(_DELIMITERS, key=lambda d: (d == "\t") != self._is_tsv)
        heads = {d: self._head(self._delimited(d, strict=False)) for d in delimiters}
        delimiter = max(heads, key=lambda d: heads[d][0])
        self._use(heads[delimiter][1], lambda: self._delimited(delimiter, strict=True), delimiter)

    def _checked_encoding(self, stated: str | None) -> str:
        data = self.path.read_bytes()
        encoding = encoding_of(data, stated)
        try:
            data.decode(encoding)
        except UnicodeDecodeError as error:
            line = len((data[: error.start].decode(encoding, "replace") + ".").splitlines())
            raise self._fault(
                f"cannot be read: line {line} is not {encoding} text. Save it as UTF-8, or name its encoding: "
                "--encoding cp1252 for Western European Windows, cp1250 for Central European, mac_roman for an old Mac."
            ) from None
        except (LookupError, ValueError):
            raise UsageError(
                f'There is no encoding "{stated}". Try cp1250 or shift_jis.', reason="bad_argument"
            ) from None
        return encoding

    @property
    def _is_tsv(self) -> bool:
        return self.path.suffix.lower() in (".tsv", ".tab")

    def _open_workbook(self, sheet: str | None) -> None:
        visible = sheets.sheet_names(self.path)
        names = [name for name in visible if (visible[name] if sheet is None else folded(name) == folded(sheet))]
        if not names:
            raise self._fault(f'has no sheet "{sheet}". It has: {", ".join(visible)}.')
        heads = {name: self._head(sheets.sheet_rows(self.path, name)) for name in names}
        best = max(score[0] for score, _ in heads.values())
        fitting = [name for name, (score, header) in heads.items() if header and score[0] == best] or names[:1]
        if len(fitting) > 1 and best:
            raise self._fault(f"has rows on several sheets: {', '.join(fitting)}. Choose one with --sheet.")
        name, header = fitting[0], heads[fitting[0]][1]
        hidden = set() if self._hidden_rows == "run" else sheets.hidden_rows(self.path, name)

        def records() -> Iterator[_Record]:
            for number, cells in sheets.sheet_rows(self.path, name):
                if number not in hidden:
                    yield number, cells
                elif self._hidden_rows == "refuse" and any(cells) and header and number > header[0]:
                    # A filter may be the choice of rows, or may have been left on by accident.
                    raise self._fault(
                        "it is hidden, by a filter or by hand. Pass --hidden-rows skip to run only the rows that "
                        "show, or --hidden-rows run for all of them.",
                        number,
                    )

        self._use(header, records, None)

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding) as file:
            fenced = False
            for number, line in enumerate(file, 1):
                if "\x00" in line:
                    raise self._fault(
                        f"has a NUL character on line {number}. Iris reads text (CSV, TSV, JSON Lines) and xlsx. "
                        "For UTF-16 with no byte-order mark, pass --encoding utf-16-le or utf-16-be."
                    )
                if (fenced or number == 1) and _FENCE.fullmatch(line):
                    fenced, line = True, "\n"
                # Files that were joined have a mark in the middle, and DOS ends a file with Ctrl-Z.
                yield line.lstrip("\ufeff").rstrip("\x1a")

    def _delimited(self, delimiter: str, *, strict: bool) -> Iterator[_Record]:
        raw: list[str] = []
        gap = re.compile(rf'" +(?={re.escape(delimiter)}|$)')

        def lines() -> Iterator[str]:
            for line in self._lines():
                raw.append(line)
                yield line

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        for number in itertools.count(1):
            raw.clear()
            try:
                cells = next(reader)
                text = "".join(raw)
                if strict and '"' in text:
                    # The lenient reader takes an unclosed quote to run on, and would swallow the rows after it.
                    list(csv.reader([gap.sub('"', text)], delimiter=delimiter, skipinitialspace=True, strict=True))
            except StopIteration:
                return
            except csv.Error as error:
                if not strict:
                    return
                cause = "a cell is over 131,072 characters long, or " if "limit" in str(error) else ""
                advice = 'Put the whole cell in quotes, and write each quote inside it as "".'
                raise self._fault(f"{cause}a quote is not closed where its cell ends. {advice}", number) from None
            if not (number == 1 and re.match(r'"?sep=.', text, re.IGNORECASE)):
                yield number, [_cell(cell, text) for cell in cells]

    def _head(self, records: Iterator[_Record]) -> tuple[tuple[int, float, int], _Record | None]:
        """The header, and how well this reading of the file fits: expected names found, even rows, width."""
        head = list(itertools.islice((record for record in records if any(record[1])), _HEAD_ROWS))
        if not head:
            return (0, 0, 0), None
        found = [len(self._wanted.intersection(map(folded, cells))) for _, cells in head]
        filled = [sum(map(bool, cells)) for _, cells in head]
        if max(found):
            best = [at for at, count in enumerate(found) if count == max(found)]
            at = next((at for at in best if filled[at] > 1), best[0])  # A title may be a column's name too.
        else:  # A title fills fewer cells than most rows do.
            usual = max(set(filled), key=lambda count: (filled.count(count), count))
            at = next(at for at, count in enumerate(filled) if count >= usual)
            at -= at > 0 and filled[at - 1] == usual - 1 > 1 and not head[at - 1][1][0]  # A nameless index column.
        even = sum(len(cells) == len(head[at][1]) for _, cells in head[at:]) / len(head)
        return (max(found), even if filled[at] > 1 else 0, filled[at]), head[at]

    def _use(self, header: _Record | None, records: Callable[[], Iterator[_Record]], delimiter: str | None) -> None:
        if header is None:
            if any(any(cells) for _, cells in records()):  # Or it raises, with the true cause.
                raise self._fault("has no header row.")
            raise self._fault("is empty. It needs a header row, and one row for each run.")
        start, titles = header[0], [" ".join(title.split()) for title in header[1]]
        places: dict[str, int] = {}
        for at, title in enumerate(titles):
            if title in places and folded(title) in self._wanted:
                raise self._fault(f'two columns are named "{title}". Rename one.', start)
            if title:
                places[f"{title} ({at + 1})" if title in places else title] = at
        self.columns = list(places)
        width = max(places.values()) + 1

        def rows() -> Iterator[Row]:
            last: _Record = (0, [])
            for number, cells in records():
                if number <= start or not any(cells) or cells == header[1]:
                    continue
                if delimiter and any(cells[width:]):
                    advice = f"Quote any cell that has a {json.dumps(delimiter)} in it, or name the column."
                    raise self._fault(f"it has {len(cells)} cells, and the header has {width}. {advice}", number)
                yield Row(number, {title: cells[at] if at < len(cells) else "" for title, at in places.items()})
                last = number, cells
            label, *sums = [cell for cell in last[1] if cell] or [""]
            if _TOTAL.fullmatch(folded(label)) and sums and all(re.search(r"\d", cell) for cell in sums):
                raise self._fault("it looks like a total. Delete it, or move it up if it is a row to run.", last[0])

        self._rows = rows

    def _open_json(self, *, array: bool) -> None:
        spellings: dict[str, str] = {}

        def rows() -> Iterator[Row]:
            for number, value in self._array() if array else self._json_lines():
                if not isinstance(value, _Pairs):
                    raise self._fault('it is not an object, such as {"name": "Maria"}.', number)
                cells: dict[str, str] = {}
                exact = {key for key, _ in value}
                for key, item in value:
                    column = spellings.setdefault(folded(key) or key, key.strip())
                    if column != key and column in exact:
                        column = spellings.setdefault(f" {key}", key)
                    if column in cells:
                        raise self._fault(f'it has the key "{key}" twice.', number)
                    try:
                        cells[column] = _json_text(item)
                    except RecursionError:
                        raise self._fault("it is nested too deeply.", number) from None
                    if re.search("[\ud800-\udfff]", column + cells[column]):
                        raise self._fault(f"{json.dumps(key)} has half of a surrogate pair in it.", number)
                if any(cells.values()):
                    yield Row(number, {**dict.fromkeys(self.columns, ""), **cells})

        if not sum(1 for _ in rows()):
            raise self._fault("is empty. It needs one JSON object a line.")
        self.columns, self._rows = list(spellings.values()), rows

    def _json_lines(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(self._lines(), 1):
            if line.strip():
                yield number, self._parsed(line.strip().removesuffix(","), number)

    def _array(self) -> Iterator[tuple[int, Any]]:
        if self.path.stat().st_size > _MOST_JSON_ARRAY_BYTES:
            raise self._fault("is one JSON array of over 100 MB. Save it as JSON Lines.")
        return enumerate(self._parsed("".join(self._lines()), 1), 1)

    def _parsed(self, text: str, number: int) -> Any:
        try:
            return json.loads(
                text, parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None, object_pairs_hook=_Pairs
            )
        except json.JSONDecodeError as error:
            cause = f"it is not JSON ({error.msg}, at character {error.colno}). Write one whole object a line."
            raise self._fault(cause, number + error.lineno - 1) from None
        except RecursionError:
            raise self._fault("it is nested too deeply.", number) from None


class _Pairs(list[tuple[str, Any]]):
    """A JSON object, with any repeated key still in it."""


class _Number(str):
    """A JSON number as it was written, so that 1.50 stays 1.50."""


def _json_text(value: Any, *, nested: bool = False) -> str:
    if isinstance(value, _Pairs):
        return "{" + ", ".join(f"{json.dumps(key)}: {_json_text(item, nested=True)}" for key, item in value) + "}"
    if isinstance(value, list):
        if not nested and all(isinstance(item, str) for item in value):
            return "\n".join(value)  # The files of an upload.
        return "[" + ", ".join(_json_text(item, nested=True) for item in value) + "]"
    if isinstance(value, _Number) or (isinstance(value, str) and not nested):
        return str(value)
    return "" if value is None and not nested else json.dumps(value, ensure_ascii=False)


def _cell(cell: str, record: str) -> str:
    """Spaces around a cell count only inside quotes."""
    bare = cell.strip()
    if bare and bare != cell and '"' + cell.replace('"', '""') + '"' in record:
        return cell
    kept = _KEPT_AS_TEXT.fullmatch(bare)
    return kept[1] if kept else bare
