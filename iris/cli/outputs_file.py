"""`iris run --out` for a single run: what it extracted, as the rows of a file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from iris.bulk.results_file import MOST_CELL_CHARACTERS, check_destination, write_table
from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.tree import every_step
from iris.text import quoted


def check_outputs(lesson: BrowserLesson, out: Path, chosen: str | None) -> None:
    """Refuse what is known to be wrong before the run."""
    steps = [step for step in every_step(lesson) if step.output or step.lesson]
    tables = {step.output for step in steps if step.fields or step.action_value == "table"}
    if not steps:
        raise UsageError(
            f"--out writes what a lesson extracts, and {quoted(lesson.name)} has no `extract` step. "
            "For a file of rows, add --data FILE.",
            reason="bad_argument",
        )
    names = list(dict.fromkeys(step.output for step in steps if step.output))
    unknown = chosen not in (None, *names) and not any(step.lesson for step in steps)
    if unknown or (chosen is None and len(tables) > 1):
        raise UsageError(f"Choose what --out gets with --output: {', '.join(names)}. Nothing ran.", reason="bad_out")
    check_destination(out, None, 0)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict | list) for row in value)


def _records(rows: list[Any]) -> list[dict[str, Any]]:
    """A table that was read in each turn of a loop is one table."""
    records: list[dict[str, Any]] = []
    for row in rows:
        if _is_table(row):
            records += _records(row)
        else:
            records.append(row if isinstance(row, dict) else {f"column {at}": cell for at, cell in enumerate(row, 1)})
    return records


def _rows(outputs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The one table, with each list of its length as a further column. Single values make a row of their own."""
    tables = [_records(value) for value in outputs.values() if _is_table(value)]
    columns = {name: value for name, value in outputs.items() if isinstance(value, list) and not _is_table(value)}
    if not (tables or columns):
        return [dict(outputs)]
    parts = [*tables, *([{name: cell} for cell in cells] for name, cells in columns.items())]
    titles = [title for part in parts for title in (part[0] if part else ())]
    if len({len(part) for part in parts}) > 1 or len(set(titles)) < len(titles):
        raise ValueError(f"its lists do not make one table. Choose one with --output: {', '.join(outputs)}")
    return [{title: cell for piece in pieces for title, cell in piece.items()} for pieces in zip(*parts, strict=True)]


def write_outputs(outputs: Mapping[str, Any], out: Path, chosen: str | None) -> int:
    """Gives the number of rows. The file is replaced whole or not at all."""
    try:
        if not (wanted := {name: value for name, value in outputs.items() if chosen in (None, name)}):
            raise ValueError("no step that ran has set an output for it")
        rows = _rows(wanted)
        header = list(dict.fromkeys(title for row in rows for title in row))
        longest = max((len(str(cell)) for row in rows for cell in row.values()), default=0)
        if out.suffix.lower() == ".xlsx" and longest > MOST_CELL_CHARACTERS:
            raise ValueError(f"a cell of a sheet holds at most {MOST_CELL_CHARACTERS:,} characters. Use .csv or .jsonl")
        write_table(out, header, ([row.get(title) for title in header] for row in rows))
    except (OSError, ValueError) as error:
        raise IrisError(f"The run is done, but {out} was not written: {error}.", reason="write_failed") from None
    return len(rows)
