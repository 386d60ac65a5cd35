"""`iris run --data`: replay a lesson for every row of a file."""

from __future__ import annotations

import argparse
import re
from typing import TYPE_CHECKING, Any, Literal

from iris.cli.common import launch_options, parse_params, printable
from iris.cli.on_failure import tell
from iris.errors import UsageError
from iris.loading import uncollected
from iris.text import counted

if TYPE_CHECKING:
    from iris.bulk.records import JobResult

# Each is None unless given, and goes to `run_rows` under the same name.
_PASSED_ON = (
    "workers", "resume", "restart", "max_failures", "duplicates", "harmless", "sheet", "encoding",
    "lost_after_s", "only_new", "key", "hidden_rows", "ignore_columns", "direct",
)  # fmt: skip
_PLACE = ("job", "engine", "store", "temporal")
_ANSWERS = ("mark_done", "retry", "approve", "deny")
_SINGLE_ONLY = ("save_state", "profile")
_MOST_IN_A_RANGE = 1_000_000


def add_row_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for every row of a file").add_argument
    add("--data", metavar="FILE", help="CSV, TSV, JSON Lines or xlsx; its columns fill the parameters")
    add("--out", metavar="FILE", help="the results: .csv, .tsv, .jsonl or .xlsx (DATA.results.csv)")
    add("--workers", type=int, metavar="N", help="rows at a time (1; on Temporal, 32)")
    add("--resume", action="store_true", default=None, help="go on with the job: run the rows that never wrote")
    add("--restart", action="store_true", default=None, help="forget the job, and run every row again")
    add("--only-new", action="store_true", default=None, help="run only the rows whose --key is new")
    add("--key", action="append", metavar="COLUMN", help="a column that tells rows apart, such as an invoice number")
    add("--column", action="append", metavar="PARAMETER=HEADER", help="fill a parameter from a column of another name")
    add("--ignore-column", dest="ignore_columns", action="append", metavar="HEADER", help="a column that fills nothing")
    add("--rate", action="append", metavar="[ORIGIN=]RATE", help="most rows for each origin, as in 30/min or 2/s")
    add("--direct", action=argparse.BooleanOptionalAction, help="send proven rows with no page, where the site allows")
    add("--max-failures", type=int, metavar="N", help="stop after N failures one after another (5; 0 never stops)")
    add("--duplicates", choices=("run", "skip", "refuse"), help="what to do with a row that repeats another (run)")
    add("--harmless", action="append", metavar="GLOB", help="requests that write nothing, such as analytics")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, as in cp1252")
    add("--hidden-rows", choices=("skip", "run"), help="what to do with the rows that a workbook hides")
    add("--job", metavar="NAME", help="the job's name (the full path of --out)")
    add = parser.add_argument_group("answers for rows, given like 7,9,12-15").add_argument
    add("--mark-done", action="append", metavar="ROWS", help="the site has these rows as the file gives them")
    add("--retry", action="append", metavar="ROWS", help="the site does not have these: run them again")
    add("--approve", action="append", metavar="ROWS", help="let these waiting rows go ahead, or `all`")
    add("--deny", action="append", metavar="ROWS", help="refuse these waiting rows, or `all`")
    group = parser.add_argument_group("on many machines")
    group.add_argument("--engine", choices=("local", "temporal"), help="who runs the rows (local)")
    add_cluster_arguments(group)
    group.add_argument(
        "--lost-after", dest="lost_after_s", type=float, metavar="SECONDS", help="give up on a silent worker (30)"
    )


def add_cluster_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--temporal", metavar="HOST:PORT", help="the Temporal server (TEMPORAL_ADDRESS)")
    parser.add_argument("--store", metavar="URL", help="the PostgreSQL store (IRIS_STORE)")


def _flag(name: str) -> str:
    return "--" + name.removesuffix("_s").replace("_", "-").replace("columns", "column")


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def wants_rows(args: argparse.Namespace) -> bool:
    if args.data is None:
        for name in _given(args, ("rate", "column", *_PASSED_ON, *_PLACE, *_ANSWERS)):
            raise UsageError(f"{_flag(name)} is for a file of rows. Add --data FILE.", reason="bad_argument")
    if args.output and (args.data or not args.out):
        raise UsageError("--output chooses what --out gets from a single run.", reason="bad_argument")
    return args.data is not None


def _numbers(texts: list[str] | None) -> list[int]:
    numbers: list[int] = []
    for part in ",".join(texts or ()).replace(",", " ").split():
        found = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not found or not 0 <= int(found[2] or found[1]) - int(found[1]) < _MOST_IN_A_RANGE:
            raise UsageError(f'Rows are given like 7,9,12-15, not "{part}".', reason="bad_argument")
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1)
    return numbers


def _columns(texts: list[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for text in texts or ():
        name, _, header = (part.strip() for part in text.partition("="))
        if not (name and header) or columns.setdefault(name, header) != header:
            raise UsageError(
                f'--column is PARAMETER=HEADER, once for each parameter, not "{text}".', reason="bad_argument"
            )
    return columns


def _waiting(texts: list[str] | None) -> list[int] | Literal["all"]:
    return "all" if texts == ["all"] else _numbers(texts)


def run_for_rows(args: argparse.Namespace) -> int:
    with uncollected():
        from iris.bulk.jobs import Interrupted, answer_rows, destination, run_rows

    for name in _SINGLE_ONLY:
        if getattr(args, name):
            raise UsageError(f"{_flag(name)} is for a single run. Try one row with --param.", reason="bad_argument")
    if args.temporal and args.engine != "temporal":
        raise UsageError("--temporal names the server of --engine temporal. Add that.", reason="bad_argument")
    if args.dry_run and _given(args, _ANSWERS):
        raise UsageError("A dry run stores no answers. Give them first, without --dry-run.", reason="bad_argument")
    if _given(args, _ANSWERS):
        result = answer_rows(
            destination(args.data, args.out),
            done=_numbers(args.mark_done),
            retry=_numbers(args.retry),
            approve=_waiting(args.approve),
            deny=_waiting(args.deny),
            **_given(args, _PLACE),
        )
        if not (args.resume or args.only_new):
            note = "The answers are stored. A running job takes them up, and so does --resume."
            print(result.model_dump_json() if args.json else note)
            return 0
    options = launch_options(args)
    del options["profile"]
    rates = (text.rpartition("=") for text in args.rate or ())
    if args.heal != "report":  # The default is not passed on, so that a resumed job keeps its own.
        options["heal"] = args.heal

    def on_failure(result: JobResult) -> None:
        tell(args, _exit_code(result) or 130, _summary(result), result=result.model_dump(mode="json"))

    code = None
    try:
        result = run_rows(
            args.lesson,
            args.data,
            out=args.out,
            params=parse_params(args.param),
            columns=_columns(args.column),
            base_url=args.base_url,
            rate={origin or "*": rate for origin, _, rate in rates},
            progress=True,
            dry_run=args.dry_run,
            allow_writes=args.allow_write,
            on_failure=on_failure,
            **_given(args, ("setup", *_PASSED_ON, *_PLACE)),
            **options,
        )
    except Interrupted as interruption:
        result, code = interruption.result, 130
    rows = (f"Row {number}: {said}".replace("\n", "\n  ") for number, said in result.rehearsed.items())
    print(result.model_dump_json() if args.json else printable("\n".join([*rows, _summary(result)])))
    return code or _exit_code(result)


def _exit_code(result: JobResult) -> int:
    return 1 if not result.ok else 0 if result.confirmed or result.dry_run else 3


def _summary(result: JobResult) -> str:
    from iris.bulk.store import listed

    if result.dry_run:
        counts = {"would go through": result.done, "would fail": result.failed, "not checked": result.skipped}
        tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count) or "none is due"
        return f"Dry run of {counted(result.total, 'row')}: {tally}. The job is as it was. {result.stopped}".rstrip()
    counts = {status: getattr(result, status) for status in ("done", "unconfirmed", "failed", "unknown", "skipped")}
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    lines = [f"{result.total} row{'s' * (result.total != 1)}: {tally}. Results: {result.out}"]
    if result.stopped and not result.ok:
        lines.append(f"Stopped early. {result.stopped}")
    if result.direct or result.not_direct:
        lines.append(f"{counted(result.direct, 'row')} went direct. {result.not_direct}".rstrip(". ") + ".")
    if result.first_failure:
        lines.append(result.first_failure)
    if result.to_settle:
        lines.append(
            f"To settle: {listed(result.to_settle, 50)} may have written. Look on the site, then give this command "
            "again with --mark-done ROWS for those that did, and --retry ROWS for those that did not."
        )
    if result.to_check:
        lines.append(
            f"Not confirmed: {listed(result.to_check, 50)} ran, and nothing shows that the site took the write. Look "
            "on the site, then give this command again with --mark-done ROWS for those that it has."
        )
    if result.set_aside:
        lines.append(
            f"Set aside: {listed(result.set_aside, 50)} ran earlier with other values. Once the site is right, give "
            "this command again with --mark-done ROWS. If they are new work, name a --key that tells them apart, or "
            "start another job with a new --out."
        )
    if result.to_approve:
        lines.append(
            f"To approve: {listed(list(result.to_approve), 50)}. The questions are in the results. Give this command "
            "again with --approve ROWS or --deny ROWS."
        )
    answerable = (*result.to_settle, *result.to_approve, *result.to_check, *result.set_aside)
    if not result.ok and result.total - result.done > len(answerable):
        lines.append("With --resume it runs the rows that never wrote.")
    return "\n".join(lines)
