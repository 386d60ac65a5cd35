"""The two things to do with a job: run it, and give a person's answers to its rows."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from iris.bulk.databases import without_password
from iris.bulk.identity import RowKeys
from iris.bulk.input.checking import Duplicates
from iris.bulk.input.table import HiddenRows
from iris.bulk.kept_options import NAMED, given, noting_keywords, still_fitting, to_keep
from iris.bulk.local import LocalEngine
from iris.bulk.policies import SHARED_SETTINGS
from iris.bulk.preparing import PathLike, Prepared, Rate, bad_argument, continued, prepare
from iris.bulk.progress import Progress
from iris.bulk.records import Job, JobResult, NewRow
from iris.bulk.rehearsal import findings, scratch_copy
from iris.bulk.results_file import cells_in_results, check_destination
from iris.bulk.store import JobStore, open_store
from iris.bulk.supervision import Supervisor
from iris.cell_values import dump_values
from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import secret_names
from iris.policy.rules import Approval
from iris.runtime.options import caller_settings, replay_options
from iris.settings import Settings

if TYPE_CHECKING:
    from iris.bulk.temporal.driver import TemporalDriver

Engine = Literal["local", "temporal"]
_OPTIONS = {"workers", *inspect.signature(prepare).parameters}.difference(["data", "settings"])
_MOST_WORKERS = {"local": 64, "temporal": 1_000}
_DEFAULT_WORKERS = {"local": 1, "temporal": 32}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the job has stopped and its results are written."""

    def __init__(self, result: JobResult) -> None:
        super().__init__()
        self.result = result


class _RowMemory:
    """What the driver holds of each row, so that no store need. It is text, which takes a fraction of the room."""

    def __init__(self) -> None:
        self.params: dict[str, str] = {}
        self._shown: dict[int, str] = {}

    def noting(self, rows: Iterable[NewRow]) -> Iterator[NewRow]:
        for row in rows:
            self.params[row.key], self._shown[row.number] = dump_values(row.params), json.dumps(row.shown)
            yield row

    def cells(self, number: int) -> Mapping[str, str] | None:
        return dict(json.loads(self._shown[number])) if number in self._shown else None


@noting_keywords
def run_rows(
    lesson: PathLike | BrowserLesson,
    data: PathLike,
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    resume: bool = False,
    restart: bool = False,
    only_new: bool = False,
    key: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    ignore_columns: Sequence[str] = (),
    params: Mapping[str, Any] | None = None,
    setup: PathLike | BrowserLesson | None = None,
    storage_state: PathLike | dict[str, Any] | None = None,
    heal: Literal["off", "report"] = "report",
    rate: Rate = None,
    max_failures: int = 5,
    duplicates: Duplicates = "run",
    harmless: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    hidden_rows: HiddenRows = "refuse",
    direct: bool = False,
    dry_run: bool = False,
    allow_writes: Sequence[str] = (),
    on_failure: Callable[[JobResult], object] | None = None,
    approve: Callable[[Approval], bool] | None = None,
    progress: bool = False,
    job: str | None = None,
    engine: Engine = "local",
    store: str | None = None,
    temporal: str | None = None,
    lost_after_s: float = 30,
    **settings: Any,
) -> JobResult:
    """Run a lesson for every row of a file, at most once each, and write the results to `out`.

    The arguments are those of `iris run --data`; other keywords are settings, such as `base_url`. Bad input raises
    UsageError before any action. A row that fails raises nothing: see the result's `ok` and `confirmed`.
    `on_failure` gets any result that is short of full success, also when a signal is about to end the process.
    A job that is resumed keeps the options that are not given again.
    """
    named = settings.pop(NAMED)
    url, chosen, resume = store_url(engine, store), caller_settings(**settings), resume or only_new
    if resume and restart:
        raise bad_argument("--resume and --only-new go on with a job, and --restart forgets it. Give one of them.")
    if not 3 <= lost_after_s <= 3_600:
        raise bad_argument("--lost-after is from 3 to 3600 seconds.")
    if not isinstance(data, str | os.PathLike):
        raise bad_argument("`data` is the path of a CSV, TSV, JSON Lines or xlsx file.")
    allowed = tuple(replay_options(dry_run=dry_run, allow_writes=allow_writes).allow_writes)
    out = destination(data, out)
    name = job or job_name(out)
    options = {
        "workers": workers, "params": params, "setup": setup, "storage_state": storage_state, "heal": heal,
        "rate": rate, "max_failures": max_failures, "duplicates": duplicates, "harmless": harmless, "sheet": sheet,
        "encoding": encoding, "hidden_rows": hidden_rows, "key": key, "columns": columns,
        "ignore_columns": ignore_columns, "direct": direct, **{each: settings.get(each) for each in SHARED_SETTINGS},
    }  # fmt: skip
    kept = _stored_options(name, Path(data).expanduser(), chosen, url) if resume else {}
    said = given(options, named)
    if only_new and "key" not in kept | said:
        raise bad_argument(
            "--only-new needs --key COLUMN, such as an invoice number; give it twice for two columns. Without one, a "
            "corrected row would run again, and a new row that equals an old one would not run. Nothing ran."
        )
    engine = "local" if dry_run else engine
    prepared, chosen, workers = _prepare(lesson, data, name, options, said, kept, settings, engine)
    naming = _arguments(prepared.job.lesson if isinstance(lesson, BrowserLesson) else lesson, data, out, job, chosen)
    about: dict[str, Any] = {"arguments": (*naming, *_store_arguments(url, engine)), "out": str(out.absolute())}
    if dry_run:  # It checks every row, however many fail.
        about |= {"max_failures": 0, "has_proof": False}
        rehearsal = {"allow_writes": allowed, "direct": False}
        prepared = replace(prepared, instructions=prepared.instructions.model_copy(update=rehearsal))
    prepared = replace(prepared, job=prepared.job.model_copy(update=about))
    check_destination(out, Path(data).expanduser(), prepared.rows.count)
    shown, memory = Progress(progress), _RowMemory()
    with contextlib.ExitStack() as stack:
        jobs, scratch = stack.enter_context(scratch_copy(chosen, url, name)) if dry_run else (None, None)
        jobs = jobs or stack.enter_context(open_store(chosen, url))
        stack.enter_context(jobs.driving(prepared.job.name))
        cluster = stack.enter_context(_temporal(temporal)) if engine == "temporal" else None
        current, notes = continued(jobs, prepared.job, out, resume=resume, restart=restart)
        under_way = cluster and cluster.under_way(jobs, current, resume=resume)
        if unsaid := sorted(kept.keys() - said.keys()):
            notes.append(f"The job keeps what it was given for: {', '.join(unsaid)}.")
        for note in (*prepared.rows.notes, *notes):
            shown.note(note)
        if under_way:
            current = under_way
            deque(memory.noting(prepared.rows.rows(current.id)), maxlen=0)
            shown.note("The job is still running on its workers, with the options that it was started with.")
        else:
            for note in _begin(jobs, current, prepared, memory, shared=bool(cluster), only_new=only_new):
                shown.note(note)
        due = set(jobs.pending(current, prepared.rows.count)) if scratch else set()
        supervisor = Supervisor(jobs, current, scratch.with_suffix(".csv") if scratch else out, shown, memory.cells)
        stack.callback(shown.close)
        supervisor.write_so_far()
        try:
            with supervisor.catching_signals():
                if cluster:
                    cluster.run(jobs, current, supervisor, workers, lost_after_s, approve)
                else:
                    LocalEngine(
                        jobs,
                        current,
                        prepared.instructions,
                        chosen,
                        store_url=scratch or url,
                        params=memory.params,
                        approve=approve,
                    ).run(workers, supervisor.tick)
        except BaseException:
            if not cluster:  # Temporal carries on without its driver.
                jobs.end(current)
                supervisor.conclude(chosen.state_dir / "results")
            raise
        jobs.end(current)
        result = supervisor.conclude(chosen.state_dir / "results")
        result = findings(jobs, current, due, out) if dry_run else result
    if on_failure and (supervisor.signal or not (result.ok if dry_run else result.confirmed)):
        on_failure(result)
    if supervisor.signal == signal.SIGTERM:
        signal.raise_signal(signal.SIGTERM)
    if supervisor.signal:
        raise Interrupted(result)
    return result


def _arguments(lesson: PathLike, data: PathLike, out: Path, job: str | None, settings: Settings) -> tuple[str, ...]:
    def from_project(path: PathLike) -> str:
        whole, project = Path(path).expanduser().absolute(), settings.project_dir
        return str(whole.relative_to(project) if whole.is_relative_to(project) else whole)

    source = lesson if isinstance(lesson, str) and not lesson.lower().endswith(".json") else from_project(lesson)
    results = () if out == destination(data, None) else ("--out", from_project(out))
    return source, "--data", from_project(data), *results, *(("--job", job) if job else ())


def _store_arguments(url: str | None, engine: Engine) -> tuple[str, ...]:
    """A job's record holds no password, so its commands take that from PGPASSWORD."""
    if not url:
        return ()
    return "--store", without_password(url), *(("--engine", engine) if engine != "local" else ())


def prepared_again(lesson: PathLike, data: Path, job: Job) -> Prepared:
    """With the options that the job has kept."""
    usual = {name: each.default for name, each in inspect.signature(run_rows).parameters.items() if name in _OPTIONS}
    options = usual | dict.fromkeys(SHARED_SETTINGS)
    return _prepare(lesson, data, job.name, options, {}, still_fitting(job, data), {}, "local")[0]


def _stored_options(name: str, data: Path, settings: Settings, url: str | None) -> dict[str, Any]:
    with open_store(settings, url) as store:
        if (job := store.job(name)) is None:
            return {}
        # The oldest records have no options, but this one shows in the rows.
        return still_fitting(job, data) or ({"duplicates": "skip"} if store.has(job, "duplicate") else {})


def _prepare(
    lesson: PathLike | BrowserLesson,
    data: PathLike,
    name: str,
    options: dict[str, Any],
    said: dict[str, Any],
    kept: dict[str, Any],
    settings: dict[str, Any],
    engine: Engine,
) -> tuple[Prepared, Settings, int]:
    """The job, its settings and its number of workers, from the options, those of them `said`, and those kept."""
    explicit = kept | said
    arguments = options | explicit | {"params": options["params"]}
    chosen = caller_settings(**settings | {each: arguments.pop(each) for each in SHARED_SETTINGS})
    workers = _DEFAULT_WORKERS[engine] if arguments["workers"] is None else arguments["workers"]
    del arguments["workers"]
    if not isinstance(workers, int) or not 1 <= workers <= _MOST_WORKERS[engine]:
        raise bad_argument(f"`workers` is a whole number from 1 to {_MOST_WORKERS[engine]}.")
    here = engine == "local"
    prepared = prepare(lesson, data, name, chosen, **arguments, kept_params=kept.get("params", {}), run_here=here)
    told = prepared.instructions
    secret = {*chosen.secrets, *secret_names(told.lesson), *(secret_names(told.setup) if told.setup else ())}
    stored = to_keep(explicit | {"params": told.setup_params | told.params}, secret)
    return replace(prepared, job=prepared.job.model_copy(update={"options": stored})), chosen, workers


def _begin(
    store: JobStore, job: Job, prepared: Prepared, memory: _RowMemory, *, shared: bool, only_new: bool
) -> list[str]:
    """Gives notes for the caller. The rows' values reach the store only if it is `shared` with other machines."""
    rows, keys = prepared.rows.rows(job.id), None
    with store.transaction():
        old = store.job(job.name)
        if old and old.id != job.id:
            store.forget(old)
        elif old:
            if old.lesson_digest != job.lesson_digest:
                store.forget_approvals(old)
            if old.parameters not in (None, job.parameters) and store.spent(old):
                raise UsageError(
                    f"The job's columns filled {', '.join(old.parameters or ())}, and now fill other parameters, so "
                    "every row would look new. Undo that change, or start a job with a new --out. Nothing ran.",
                    reason="data_changed",
                )
            keys = RowKeys(chain(store.rows(old), store.dropped(old)), rows, prepared.rows.key_marks, only_new=only_new)
            rows = keys.apply(prepared.rows.rows(job.id))
        instructions = prepared.instructions if shared else None
        store.begin(job, memory.noting(rows), instructions, may_drop=bool(keys and keys.may_drop))
    return keys.notes if keys else []


def answer_rows(
    out: PathLike,
    *,
    done: Iterable[int] = (),
    retry: Iterable[int] = (),
    approve: Iterable[int] | Literal["all"] = (),
    deny: Iterable[int] | Literal["all"] = (),
    job: str | None = None,
    engine: Engine = "local",
    store: str | None = None,
    temporal: str | None = None,
    **settings: Any,
) -> JobResult:
    """Give a person's word on rows of the job whose results are in `out`, by the numbers in its `row` column.

    `done` and `retry` settle rows that may have written, or were set aside: the site has them, or they may run again.
    `approve` and `deny` answer rows that wait. All answers are taken or none.
    This runs nothing, and works while the job runs.
    """
    url, chosen, out = store_url(engine, store), caller_settings(**settings), Path(out).expanduser()
    with open_store(chosen, url) as jobs, contextlib.ExitStack() as stack:
        found = jobs.job(job or job_name(out))
        if found is None:
            raise UsageError(
                f"There is no job {job or job_name(out)}. Check --out and the folder.", reason="unknown_job"
            )
        check_destination(out, Path(os.devnull), 0)
        running = jobs.assignment(found.id, found.run) is not None
        try:
            stack.enter_context(jobs.driving(found.name))
        except UsageError:
            running = True
        asking = [row.number for row in jobs.asking(found)]
        answers: dict[int, str] = {}
        for answer, numbers in {"done": done, "retry": retry, "approve": approve, "deny": deny}.items():
            for number in asking if isinstance(numbers, str) and numbers == "all" else numbers:
                if not isinstance(number, int) or answers.setdefault(number, answer) != answer:
                    raise bad_argument(f"Row {number!r} is not a number, or has two answers. Nothing was changed.")
        with jobs.transaction():
            if not running:
                jobs.abandon_all(found)  # What a crash left behind.
            for number, answer in answers.items():
                _answer(jobs, found, number, answer)
        if engine == "temporal" and running:
            with _temporal(temporal) as cluster:
                cluster.wake(found)
        supervisor = Supervisor(jobs, found, out, Progress(False), cells_in_results(found, out).get)
        return supervisor.conclude(chosen.state_dir / "results", running=running)


def _answer(store: JobStore, job: Job, number: int, answer: str) -> None:
    row = store.row(job, number)
    if row is None:
        fault = "is not in this job"
    elif answer in ("approve", "deny"):
        if row.question and not row.changed and store.answer(job, row, approve=answer == "approve"):
            return
        fault = "is not waiting for approval"
    elif (row.state in ("unknown", "failed", "denied", "unconfirmed") or row.changed) and store.settle(
        job, row, done=answer == "done"
    ):
        return
    else:
        fault = f"is {row.state}, so there is nothing to settle"
    raise bad_argument(f"Row {number} {fault}. See the results file's `row` column. Nothing was changed.")


def destination(data: PathLike, out: PathLike | None) -> Path:
    source = Path(data).expanduser()
    return Path(out).expanduser() if out else source.parent / f"{source.stem}.results.csv"


def job_name(out: Path) -> str:
    return str(out.resolve())


def store_url(engine: str, url: str | None) -> str | None:
    if engine not in _DEFAULT_WORKERS:
        raise bad_argument(f'`engine` is "local" or "temporal", not {engine!r}.')
    if engine == "temporal" and not (url := url or os.environ.get("IRIS_STORE")):
        raise bad_argument(
            "Many machines need a store to share. Pass --store postgresql://USER@HOST/DATABASE, or set IRIS_STORE."
        )
    return url


def _temporal(address: str | None) -> TemporalDriver:
    from iris.bulk.temporal import require_sdk

    require_sdk()
    from iris.bulk.temporal.driver import TemporalDriver

    return TemporalDriver(address)
