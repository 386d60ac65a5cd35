"""A dry run of a job. It works on a copy of the job's record, so it picks the rows that a real run would."""

from __future__ import annotations

import contextlib
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from iris.bulk.records import Job, JobResult
from iris.bulk.results_file import wording
from iris.bulk.store import JobStore, local_store, open_store
from iris.settings import Settings


@contextlib.contextmanager
def scratch_copy(settings: Settings, url: str | None, name: str) -> Iterator[tuple[JobStore, Path]]:
    """The copy, and its file."""
    with tempfile.TemporaryDirectory(prefix="iris-dry-run-") as folder:
        file = Path(folder, "jobs.db")
        with open_store(settings, file) as copy:
            if url or local_store(settings).exists():
                with open_store(settings, url) as real:
                    real.copy_job(name, copy)
            yield copy, file


def findings(store: JobStore, job: Job, keys: Collection[str], out: Path) -> JobResult:
    """Of the rows that were due to run."""
    rows = [row for row in store.rows(job) if row.key in keys]
    counts = Counter(row.state for row in rows)
    said = {row.number: wording(row.question) if row.question else row.outcome.message for row in rows}
    return JobResult(
        job=job.name,
        out=out,
        ok=counts["done"] == len(rows),
        dry_run=True,
        rehearsed={number: text for number, text in said.items() if text},
        total=len(rows),
        done=counts["done"],
        failed=counts["failed"],
        unknown=0,
        skipped=len(rows) - counts["done"] - counts["failed"],
        first_failure=next((f"Row {row.number}: {said[row.number]}" for row in rows if row.state == "failed"), ""),
        stopped=store.stopped(job),
    )
