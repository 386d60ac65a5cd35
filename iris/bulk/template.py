"""An empty spreadsheet for a lesson's rows. It has no example row, since that would be run."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any

from iris.bulk.results_file import inert
from iris.errors import UsageError
from iris.files import replacing
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, Parameter
from iris.text import clipped, quoted

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_LAST_ROW = 1_048_576
_LONGEST_HINT = 250  # Excel refuses a workbook with a prompt of over 255 characters.


def columns_of(lesson: BrowserLesson) -> dict[str, Parameter]:
    """What differs from row to row. The password that logs in does not, while one that the lesson sets does."""
    secrets = parameters.secret_names(lesson)
    declared = {name: lesson.parameters.get(name, Parameter()) for name in parameters.parameter_names(lesson)}
    return {name: each for name, each in declared.items() if not each.same_as and (each.new or name not in secrets)}


def options_of(parameter: Parameter) -> list[str]:
    return parameter.options or (["true", "false"] if parameter.default in ("true", "false") else [])


def write_template(lesson: BrowserLesson, out: Path) -> dict[str, Parameter]:
    columns, kind = columns_of(parameters.masked(lesson)), out.suffix.lower()
    if kind not in (".xlsx", *_DELIMITERS):
        raise UsageError(f"{out} must end in .xlsx, .csv or .tsv.", reason="bad_out")
    if not columns:
        raise UsageError(f"Lesson {quoted(lesson.name)} has no parameter for a column to fill.", reason="bad_lesson")
    try:
        with replacing(out, private=False) as draft:
            if kind == ".xlsx":
                _workbook(columns).save(draft)
            else:
                # With a byte-order mark, Excel keeps the file UTF-8 when it is saved again.
                with draft.open("w", encoding="utf-8-sig", newline="") as file:
                    csv.writer(file, delimiter=_DELIMITERS[kind]).writerow(map(inert, columns))
    except OSError as error:
        raise UsageError(f"{out} cannot be written: {error.strerror}.", reason="write_failed") from None
    return columns


def _workbook(columns: dict[str, Parameter]) -> Any:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    rows, lists = book.worksheets[0], book.create_sheet("Options")
    rows.title, rows.freeze_panes, lists.sheet_state = "Rows", "A2", "hidden"
    for at, (name, parameter) in enumerate(columns.items(), 1):
        letter, options = get_column_letter(at), options_of(parameter)
        rows.cell(1, at, name).font = Font(bold=True)
        column = rows.column_dimensions[letter]
        column.width = min(max(16, *(len(text) + 4 for text in (name, parameter.default or "", *options))), 50)
        # As text, 007 keeps its zeros and 1-2 does not become a date.
        column.number_format = "yyyy-mm-dd" if re.fullmatch(r"\d{4}-\d\d-\d\d", parameter.default or "") else "@"
        example = f"For example: {parameter.default}" if parameter.default and not parameter.secret else ""
        hint = ILLEGAL_CHARACTERS_RE.sub("", clipped(f"{parameter.description} {example}".strip(), _LONGEST_HINT))
        rule = DataValidation(allow_blank=True, prompt=hint or None, showInputMessage=bool(hint))
        for line, option in enumerate(options, 1):
            lists.cell(line, at, ILLEGAL_CHARACTERS_RE.sub("", option)).data_type = "s"
        if options:  # The site may have gained options since, so another value is only warned of.
            rule.type, rule.formula1 = "list", f"Options!${letter}$1:${letter}${len(options)}"
            rule.errorStyle, rule.showErrorMessage = "warning", True
            rule.error = "The site did not offer this when the lesson was recorded."
        rule.add(f"{letter}2:{letter}{_LAST_ROW}")
        rows.add_data_validation(rule)
    return book
