"""The cells of an xlsx workbook, as the text that a person sees in them."""

from __future__ import annotations

import contextlib
import datetime
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from iris.bulk.input.number_formats import shown_number, shown_text
from iris.cell_values import DateText
from iris.errors import UsageError

UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula whose result was not saved, as by a program that writes workbooks and cannot calculate."""
# Built-in East Asian and Thai dates and times (ECMA-376 part 1, 18.8.30). A file names them by number alone.
_REGIONAL_DATES = frozenset((*range(27, 37), *range(50, 59), *range(71, 82)))
_ERA_OR_WEEKDAY = re.compile(r"g*e+|a{3,4}")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_", re.IGNORECASE)


@contextlib.contextmanager
def _workbook(path: Path, *, formulas: bool = False) -> Iterator[Any]:
    import openpyxl

    try:
        with path.open("rb") as file:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
                book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas, keep_links=False)
            with contextlib.closing(book):
                yield book
    except UsageError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise UsageError(
            f"{path} is not a readable xlsx workbook ({error}). Save it again as .xlsx or CSV.", reason="bad_data"
        ) from None


def sheet_names(path: Path) -> dict[str, bool]:
    """Each sheet, and whether it is visible."""
    with _workbook(path) as book:
        return {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}


def hidden_rows(path: Path, name: str) -> set[int]:
    """Those that a filter, a folded group or a person has hidden."""
    hidden, number = set(), 0
    # openpyxl tells this only of a sheet that it has loaded whole.
    with _workbook(path) as book, book[name]._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            if element.tag.endswith("}row"):
                number = int(element.get("r", number + 1))
                if element.get("hidden") in ("1", "true") or float(element.get("ht", 1)) == 0:
                    hidden.add(number)
                element.clear()
    return hidden


def sheet_rows(path: Path, name: str) -> Iterator[tuple[int, list[str]]]:
    with _workbook(path) as values, _workbook(path, formulas=True) as formulas:
        sheets = values[name], formulas[name]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows off.
        for number, (cells, sources) in enumerate(zip(*(sheet.iter_rows() for sheet in sheets), strict=True), 1):
            yield number, [_shown(cell, source) for cell, source in zip(cells, sources, strict=True)]


def _shown(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:
        return UNCALCULATED if source.data_type == "f" and cell.data_type != "str" else ""
    pattern = cell.number_format or ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and _is_regional_date(cell):
        from openpyxl.utils.datetime import from_excel

        value = from_excel(value, cell.parent.parent.epoch)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and "h" not in _codes(pattern):
        value = value.date()
    if isinstance(value, datetime.datetime | datetime.time):
        text = value.isoformat(timespec="seconds" if value.second else "minutes")
        return DateText(text, value) if isinstance(value, datetime.datetime) else text
    if isinstance(value, datetime.date):
        return DateText(value.isoformat(), value)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, int | float):
        return shown_number(value, pattern)
    text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value)).replace("\r", "")
    return shown_text(text.strip(), pattern) if cell.data_type != "e" else str(value)


def _is_regional_date(cell: Any) -> bool:
    return cell.style_array.numFmtId in _REGIONAL_DATES or bool(_ERA_OR_WEEKDAY.fullmatch(_codes(cell.number_format)))


def _codes(pattern: str) -> str:
    """A format without the text that it shows as it is."""
    return re.sub(r'\[[^\]]*\]|"[^"]*"|\\.|;@', "", pattern).lower()
