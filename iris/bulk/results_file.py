"""Write the results file: each input row with its status, outputs and report. It is replaced whole or not at all."""

from __future__ import annotations

import contextlib
import csv
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from iris.bulk.input.table import Table, folded
from iris.bulk.records import Job, JobResult, Outcome, Question, Status, StoredRow
from iris.bulk.store import JobStore
from iris.errors import UsageError
from iris.files import replacing
from iris.masking import MASK

_TAIL = ("may_have_written", "reason", "message", "report", "trace_id", "worker", "row", "confirmed", "via")
_FORMULA = re.compile(r"\A(?=[\t\r]|\s*[=+\-@＝＋－＠])|(?<=[;\t])(?=\s*[=@]|[+-]\w*[(|])")
_NUMBER = re.compile(r"-\d+([.,]\d+)*")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHORTEST_SECRET = 4
_MOST_SHEET_ROWS = 1_048_575
MOST_CELL_CHARACTERS = 32_767

_NOT_REACHED = Outcome(reason="not_run", message="It has not run. --resume runs it.")
_UNDER_WAY = Outcome(reason="job_running", message="The job was still going. --resume brings this file up to date.")

CHANGED = Outcome(
    reason="data_changed",
    message="It has run with other values, and is set aside. Once the site is right, give --mark-done for it. "
    "--retry would write it a second time, with the new values.",
)

Cells = Callable[[int], Mapping[str, str] | None]
"""The data's cells in the row of that number. The store does not have them."""
_Lines = Iterable[Sequence[Any]]


def check_destination(out: Path, data: Path | None, rows: int) -> None:
    fault = None
    if out.suffix.lower() not in _WRITERS:
        fault = f"its name must end in {', '.join(_WRITERS)}"
    elif out.exists() and not out.is_file():
        fault = "it is not a file"
    elif data and out.exists() and out.samefile(data):
        fault = "it is the data file"
    elif out.exists() and not os.access(out, os.W_OK):
        fault = "it is read-only"
    elif out.suffix.lower() == ".xlsx" and rows > _MOST_SHEET_ROWS:
        fault = "a sheet cannot hold so many rows"
    else:
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=out.parent).close()
        except OSError as error:
            fault = error.strerror
    if fault:
        raise UsageError(f"Results cannot go to {out}: {fault}. Choose another --out. Nothing ran.", reason="bad_out")


def wording(question: Question) -> str:
    again = " The row then starts over, and loads the pages that it has loaded once more." * question.repeats_reads
    return f"{question.approval}{again}"


def _status(row: StoredRow, *, running: bool) -> tuple[Status, Outcome]:
    if row.changed:
        return "skipped", CHANGED
    if row.state in ("done", "unconfirmed", "failed", "unknown"):
        return row.state, row.outcome
    if row.question:
        asked = row.outcome.model_copy(update={"reason": "needs_approval", "message": wording(row.question)})
        return "skipped" if row.state == "waiting" else "unknown", asked
    if row.state in ("pending", "running"):
        # After a crash this file is all that a person sees, and it must not say of a written row that it never ran.
        return ("unknown", _UNDER_WAY) if running or row.state == "running" else ("skipped", _NOT_REACHED)
    return "skipped", row.outcome


def known_cells(job: Job, row: StoredRow, secret_params: set[str]) -> dict[str, str]:
    """What the store itself can show of a row: its key, and the values that its run used openly."""
    entered = {} if row.changed else row.outcome.entered
    cells = row.cells | {job.column_for.get(name, name): value for name, value in entered.items()}
    return _masked(cells, _columns_of(job, secret_params))


def _columns_of(job: Job, names: Iterable[str]) -> set[str]:
    return {folded(job.column_for.get(name, name)) for name in names}


def _masked(cells: Mapping[str, str], hidden: set[str]) -> dict[str, str]:
    """With the `hidden` columns masked, and whatever another cell repeats of them."""
    shown = {column: MASK if cell and folded(column) in hidden else cell for column, cell in cells.items()}
    for secret in (cell for column, cell in cells.items() if shown[column] != cell and len(cell) >= _SHORTEST_SECRET):
        shown = {column: cell.replace(secret, MASK) for column, cell in shown.items()}
    return shown


def _input_titles(job: Job, taken: set[str]) -> list[str]:
    return [_free(column, "input", taken) for column in job.columns]


def cells_in_results(job: Job, out: Path) -> dict[int, dict[str, str]]:
    """The data's cells as an earlier results file has them, for whoever writes it again without the data."""
    titles = dict(zip(job.columns, _input_titles(job, {"status", *_TAIL}), strict=True))
    with contextlib.suppress(UsageError, KeyError, ValueError):  # It is gone or was edited: the store has the rest.
        rows = (row.cells for row in Table(out, _TAIL, hidden_rows="run"))
        return {int(row["row"]): {column: row.get(title, "") for column, title in titles.items()} for row in rows}
    return {}


def write_results(
    store: JobStore, job: Job, out: Path, cells: Cells = lambda _: None, *, running: bool = False
) -> JobResult:
    """Raises OSError if the file cannot be written."""
    outputs, open_params, secret_params = dict.fromkeys(job.outputs), set[str](), store.secret_params(job)
    for row in store.rows(job):
        outputs |= dict.fromkeys(row.outcome.outputs)
        open_params.update(row.outcome.entered)
    suspect = set(map(folded, job.suspect_columns)) - _columns_of(job, open_params)
    hidden = suspect | _columns_of(job, secret_params)
    taken = {"status", *_TAIL}
    inputs = _input_titles(job, taken)
    header = [*inputs, "status", *(_free(name, "output", taken) for name in outputs), *_TAIL]
    counts, ways = Counter[str](), Counter[str]()
    unconfirmed, set_aside = list[int](), list[int]()
    to_settle, to_approve, failures = list[int](), dict[int, str](), list[str]()

    def lines() -> Iterator[list[Any]]:
        for row in store.rows(job):
            status, outcome = _status(row, running=running)
            counts[status] += 1
            ways[outcome.via] += 1
            unconfirmed.extend([row.number] * (status == "unconfirmed"))
            set_aside.extend([row.number] * row.changed)
            counts["left out"] += row.state in ("duplicate", "denied") and not row.changed
            if row.state in ("failed", "unknown") and not row.changed:
                to_settle.extend([row.number] * bool(row.exposure))
                failures.extend([f"Row {row.number}: {outcome.message}"] * (not failures))
            if row.question and not row.changed:
                to_approve[row.number] = outcome.message
            shown = _masked(cells(row.number) or known_cells(job, row, secret_params), hidden)
            wrote = "yes" if row.exposure or status == "unknown" else "no"
            tail = (
                wrote,
                outcome.reason,
                outcome.message,
                outcome.report,
                outcome.trace_id,
                outcome.worker,
                row.number,
                {True: "yes", False: "no", None: ""}[outcome.confirmed],
                outcome.via or "browser" * bool(outcome.trace_id),
            )
            data = (shown.get(column, "") for column in job.columns)
            yield [*data, status, *(outcome.outputs.get(name) for name in outputs), *tail]

    write_table(out, header, lines(), windows_file=job.windows_file)
    total = counts.total() - counts["left out"]
    ok = counts["done"] + counts["unconfirmed"] + counts["left out"] == total
    return JobResult(
        job=job.name,
        out=out,
        ok=ok,
        confirmed=ok and not unconfirmed,
        total=total,
        done=counts["done"],
        failed=counts["failed"],
        unknown=counts["unknown"],
        skipped=counts["skipped"],
        unconfirmed=len(unconfirmed),
        to_check=tuple(unconfirmed),
        set_aside=tuple(set_aside),
        to_settle=tuple(to_settle),
        to_approve=to_approve,
        first_failure="".join(failures),
        stopped=store.stopped(job),
        direct=ways["direct"],
        not_direct=store.direct_note(job)[0],
    )


def write_table(out: Path, header: Sequence[str], lines: _Lines, *, windows_file: bool = False) -> None:
    with replacing(out, private=True) as draft:
        _WRITERS[out.suffix.lower()](draft, header, lines, windows_file)


def _free(name: str, prefix: str, taken: set[str]) -> str:
    while name in taken:
        name = f"{prefix}_{name}"
    taken.add(name)
    return name


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return _CONTROL.sub("\ufffd", text)


def inert(value: Any) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits the line at semicolons."""
    text = _text(value)
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)


def _delimited(delimiter: str) -> Callable[[Path, Sequence[str], _Lines, bool], None]:
    def write(path: Path, header: Sequence[str], lines: _Lines, windows_file: bool) -> None:
        # Excel reads UTF-8 only after a mark, which other programs would take for part of the first title.
        with path.open("w", encoding="utf-8-sig" if windows_file else "utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(map(inert, header))
            writer.writerows(map(inert, line) for line in lines)

    return write


def _json_lines(path: Path, header: Sequence[str], lines: _Lines, windows_file: bool) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(header, line, strict=True))) + "\n" for line in lines)


def _workbook(path: Path, header: Sequence[str], lines: _Lines, windows_file: bool) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if value is None or value == "" or isinstance(value, int):
            return None if value == "" else value
        made = WriteOnlyCell(sheet, _text(value)[:MOST_CELL_CHARACTERS])
        made.data_type = "s"
        if _FORMULA.match(str(made.value)):
            made.quotePrefix = True  # It stays text when a person edits the cell.
        return made

    sheet.append([cell(title) for title in header])
    for line in lines:
        sheet.append([cell(value) for value in line])
    book.save(path)


_WRITERS = {".csv": _delimited(","), ".tsv": _delimited("\t"), ".jsonl": _json_lines, ".xlsx": _workbook}
