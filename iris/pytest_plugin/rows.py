"""The rows of parameters in the file beside a lesson, each under the id of its test."""

from __future__ import annotations

import re
from pathlib import Path

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import column_names, secret_names
from iris.masking import names_a_secret
from iris.settings import Settings
from iris.text import did_you_mean, quoted, similar

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx")


def rows_beside(lesson_file: Path, lesson: BrowserLesson, settings: Settings) -> dict[str, dict[str, str]]:
    files = [f for f in lesson_file.parent.iterdir() if f.stem == lesson_file.stem and f.suffix.lower() in _SUFFIXES]
    if not files:
        return {}
    if len(files) > 1:
        both = " and ".join(sorted(file.name for file in files))
        raise UsageError(f"{lesson_file} has rows in both {both}. Keep one of them.", reason="bad_data")
    from iris.bulk.input.table import read_rows

    names, secrets = column_names(lesson), secret_names(lesson) | settings.secrets.keys()
    rows = read_rows(files[0], names)
    _check_columns(files[0], list(dict.fromkeys(column for row in rows for column in row)), names)
    has_fallback = secrets | {
        name
        for name, each in lesson.parameters.items()
        if (each.default is not None or each.same_as) and not each.skip_if_empty
    }
    cases = {}
    for number, row in enumerate(rows, 1):
        # A column that the lesson does not know could hold anything, so only `case` may name a test.
        labels = [text for column, text in row.items() if column.strip().lower() == "case"]
        labels += [row[name] for name in row if name in names and name not in secrets and not names_a_secret(name)]
        hidden = [row[name] for name in secrets if row.get(name)]
        label = next((text for text in labels if text and not any(secret in text for secret in hidden)), "")
        case = "-".join([str(number), *re.findall(r"[\w.@]+", label[:40], re.ASCII)])
        cases[case] = {name: row[name] for name in names if name in row and (row[name] or name not in has_fallback)}
    return cases


def _check_columns(file: Path, columns: list[str], names: list[str]) -> None:
    """A mistake here would test the defaults over and over, and pass."""
    if not columns:
        raise UsageError(f"{file} has no rows. Add some, or remove the file.", reason="bad_data")
    if not set(columns) & set(names):
        takes = ", ".join(names) or "none"
        raise UsageError(
            f"{file} has no column for any parameter of its lesson, which takes {takes}.", reason="bad_data"
        )
    for column in (column for column in columns if column not in names):
        if near := similar(column, (name for name in names if name not in columns), cutoff=0.8):
            message = f"{file} has a column {quoted(column)}, which is no parameter. {did_you_mean(near, quoted)}"
            raise UsageError(message, reason="bad_data")
