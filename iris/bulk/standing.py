"""Where the jobs in a project's own store stand, for those who only look. It makes no store and changes no row."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from iris.bulk.databases import Sqlite
from iris.bulk.input.table import folded
from iris.bulk.records import Job, StoredRow
from iris.bulk.store import _LISTED, _READ, JobStore, _stored
from iris.errors import UsageError
from iris.masking import MASK
from iris.settings import Settings

# The order is that in which a person should look: a row that may have written comes first.
TROUBLES = ("unknown", "failed", "waiting", "unconfirmed")
_STATUS = """CASE WHEN question IS NOT NULL AND state = 'running' THEN 'waiting'
    WHEN state = 'running' AND NOT {live} THEN CASE WHEN exposure THEN 'unknown' ELSE 'pending' END
    WHEN state = 'done' AND json_extract(outcome, '$.confirmed') = 0 THEN 'unconfirmed'
    WHEN state IN ('duplicate', 'denied') THEN 'left out' ELSE state END"""


class Standing(NamedTuple):
    job: Job
    live: bool
    counts: dict[str, int]
    """By status: a row's state, or `unconfirmed`, or `left out`."""
    stopped: str


class Standings(JobStore):
    def jobs(self) -> list[Job]:
        """The newest first."""
        found = self._sql("SELECT record FROM iris_jobs WHERE tenant = ? ORDER BY rowid DESC", (self.tenant,))
        return [Job.model_validate_json(record) for (record,) in found]

    def standing(self, job: Job) -> Standing:
        live = (self.has(job, "running") or self.has(job, "pending")) and self._is_driven(job)
        sql = f"SELECT {_STATUS.format(live=int(live))}, count(*) FROM iris_rows WHERE {_LISTED} GROUP BY 1"
        return Standing(job, live, dict(self._sql(sql, (self.tenant, job.id))), self.stopped(job))

    def _is_driven(self, job: Job) -> bool:
        try:
            with self.driving(job.name):
                return False
        except UsageError:
            return True

    def rows_with(self, standing: Standing, status: str, limit: int, offset: int) -> list[StoredRow]:
        """Their cells are masked as in the results file."""
        scope = self.tenant, standing.job.id
        wanted = f"{_LISTED} AND {_STATUS.format(live=int(standing.live))} = ?"
        found = self._sql(f"{_READ} WHERE {wanted} ORDER BY number LIMIT ? OFFSET ?", (*scope, status, limit, offset))
        secrets = f"SELECT DISTINCT value FROM iris_rows, json_each(outcome, '$.secret_params') WHERE {_LISTED}"
        hidden = {folded(name) for (name,) in self._sql(secrets, scope)} if found else set()
        return [
            row.model_copy(
                update={"cells": {k: MASK if v and folded(k) in hidden else v for k, v in row.cells.items()}}
            )
            for row in map(_stored, found)
        ]


@contextmanager
def open_standings(settings: Settings, tenant: str) -> Iterator[Standings | None]:
    """None where no job has ever run."""
    path = settings.state_dir / "jobs.db"
    if not path.exists():
        yield None
        return
    database = Sqlite(path)
    try:
        yield Standings(database, tenant)
    finally:
        database.close()
