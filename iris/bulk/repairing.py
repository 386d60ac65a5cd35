"""Lend one row of a job to `iris fix`. The job must hear of that run, or the row would write twice."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from iris.batch.results import RunResult
from iris.bulk.jobs import destination, job_name, prepared_again
from iris.bulk.preparing import PathLike, bad_argument
from iris.bulk.progress import Progress
from iris.bulk.records import Exposure, Instructions, Outcome, State
from iris.bulk.results_file import cells_in_results
from iris.bulk.store import open_store
from iris.bulk.supervision import Supervisor
from iris.errors import UsageError
from iris.settings import load_settings

_LENT = Outcome(reason="outcome_unknown", message="`iris fix` ran it, and did not reach the end. It may have written.")


@dataclass
class LentRow:
    params: dict[str, Any]
    instructions: Instructions
    result: RunResult | None = None
    """To be set if the run reached its end."""
    may_have_written: bool = True


@contextlib.contextmanager
def lent_row(
    lesson: PathLike, data: PathLike, number: int, out: PathLike | None, job: str | None, url: str | None
) -> Iterator[LentRow]:
    settings, results = load_settings(), destination(data, out)
    name = job or job_name(results)
    with open_store(settings, url) as store, store.driving(name):
        if (found := store.job(name)) is None:
            raise UsageError(f"There is no job {name}. Give the job's own --data and --out.", reason="unknown_job")
        store.abandon_all(found)
        prepared, row = prepared_again(lesson, Path(data), found), store.row(found, number)
        now = next((each for each in prepared.rows.rows(found.id) if each.number == number), None)
        if prepared.job.lesson != found.lesson:
            raise bad_argument(f'The job {name} runs "{found.lesson}". Name that lesson. Nothing ran.')
        if not (row and now) or row.marks != now.marks:
            raise bad_argument(f"Row {number} of the file is not the one that the job has. Run it with --resume first.")
        if row.state not in ("failed", "pending") or row.exposure is Exposure.WRITES or row.changed:
            raise bad_argument(
                f"Row {number} has written, or may have. If the site lacks it, give `iris run` --retry {number} first."
            )
        told = prepared.instructions
        lent = LentRow({**told.setup_params, **told.params, **now.params}, told)
        store.put(found, row.key, "unknown", Exposure.WRITES, _LENT)
        try:
            yield lent
        finally:
            if result := lent.result:
                state: State = "done" if result.confirmed else "unconfirmed"
                known = result.model_dump(include={"outputs", "trace_id", "confirmed"})
                store.put(found, row.key, state, Exposure.WRITES, Outcome(message="`iris fix` ran it.", **known))
            elif not lent.may_have_written:
                store.put(found, row.key, row.state, row.exposure, row.outcome)
            cells = cells_in_results(found, results).get
            Supervisor(store, found, results, Progress(False), cells).conclude(settings.state_dir / "results")
