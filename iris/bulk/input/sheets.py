"""The cells of an xlsx workbook, as the text that a person sees in them."""

from __future__ import annotations

import contextlib
import datetime
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from iris.bulk.input.number_formats import shown_number, shown_text
from iris.errors import UsageError

UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula whose result was not saved, as by a program that writes workbooks and cannot calculate."""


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
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and not _shows_hours(pattern):
        return value.date().isoformat()
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="seconds" if value.second else "minutes")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, int | float):
        return shown_number(value, pattern)
    return shown_text(str(value).replace("_x000D_", "").strip(), pattern) if cell.data_type != "e" else str(value)


def _shows_hours(pattern: str) -> bool:
    return "h" in re.sub(r'\[[^\]]*\]|"[^"]*"|\\.', "", pattern).lower()
