"""The cells of an xlsx workbook, as the text that a person sees in them."""

from __future__ import annotations

import contextlib
import datetime
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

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
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and "h" not in _format(cell).lower():
        return value.date().isoformat()
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="seconds" if value.second else "minutes")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, int | float):
        return _number(value, _format(cell))
    return str(value).replace("_x000D_", "").strip()


def _format(cell: Any) -> str:
    """The number format for positive values, without its colours, conditions and quoting."""
    return re.sub(r'\[[^\]]*\]|[\\"]', "", (cell.number_format or "").split(";")[0])


def _number(value: float, pattern: str) -> str:
    """Zeros that the format adds are kept; digits that it rounds away are kept too."""
    if isinstance(value, int) and re.fullmatch(r"[0 ()-]*0", pattern) and value >= 0:
        digits = str(value).zfill(pattern.count("0"))
        extra = len(digits) - pattern.count("0")
        rest = iter(digits[extra:])
        return digits[:extra] + re.sub("0", lambda _: next(rest), pattern)
    exact = Decimal(value) if isinstance(value, int) else Decimal(f"{value:.15g}")  # A workbook keeps 15 digits.
    percent = pattern.endswith("%")
    whole, _, fraction = format(exact * 100 if percent else exact, "f").partition(".")
    places = re.search(r"\.(0+)", pattern)
    fraction = fraction.rstrip("0").ljust(len(places[1]) if places else 0, "0")
    return whole + (f".{fraction}" if fraction else "") + ("%" if percent else "")
