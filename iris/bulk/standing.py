"""Where the jobs of a store stand, for those who only look. It makes no store and changes no row."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from iris.bulk.databases import Postgres, Sqlite
from iris.bulk.records import Job, StoredRow
from iris.bulk.results_file import known_cells
from iris.bulk.store import _JOB, _LISTED, _READ, JobStore, _stored, local_store
from iris.errors import UsageError
from iris.settings import Settings

# The order is that in which a person should look: a row that may have written comes first.
TROUBLES = ("unknown", "failed", "waiting", "unconfirmed")
_STATUS = """CASE WHEN changed IS NOT NULL OR (question IS NOT NULL AND state = 'running') THEN 'waiting'
    WHEN state = 'running' AND {live} = 0 THEN CASE WHEN exposure > 0 THEN 'unknown' ELSE 'pending' END
    WHEN state IN ('duplicate', 'denied') THEN 'left out' ELSE state END"""


class Standing(NamedTuple):
    job: Job
    live: bool
    counts: dict[str, int]
    """By status: a row's state, or `left out`. A row that is set aside is `waiting`."""
    stopped: str


class Standings(JobStore):
    def jobs(self) -> list[Job]:
        """The newest first."""
        found = self._sql("SELECT record FROM iris_jobs WHERE tenant = ?", (self.tenant,))
        return sorted((Job.model_validate_json(record) for (record,) in found), key=lambda job: job.started_at)[::-1]

    def standing(self, job: Job) -> Standing:
        live = (self.has(job, "running") or self.has(job, "pending")) and self._is_driven(job)
        sql = f"SELECT {_STATUS.format(live=int(live))}, count(*) FROM iris_rows WHERE {_LISTED} GROUP BY 1"
        return Standing(job, live, dict(self._sql(sql, (self.tenant, job.id))), self.stopped(job))

    def _is_driven(self, job: Job) -> bool:
        if self._sql(
            f"SELECT 1 FROM iris_jobs WHERE {_JOB} AND instructions IS NOT NULL AND stopped = ''", (self.tenant, job.id)
        ):
            return True  # Temporal carries on without a driver.
        try:
            with self.driving(job.name):
                return False
        except UsageError:
            return True

    def rows_with(self, standing: Standing, status: str, limit: int, offset: int) -> list[StoredRow]:
        """With all the cells that the store can show."""
        scope = self.tenant, standing.job.id
        wanted = f"{_LISTED} AND {_STATUS.format(live=int(standing.live))} = ?"
        found = self._sql(f"{_READ} WHERE {wanted} ORDER BY number LIMIT ? OFFSET ?", (*scope, status, limit, offset))
        secret = self.secret_params(standing.job)
        return [row.model_copy(update={"cells": known_cells(standing.job, row, secret)}) for row in map(_stored, found)]


@contextmanager
def open_standings(settings: Settings, tenant: str, url: str | None = None) -> Iterator[Standings | None]:
    """None where no job has ever run."""
    if not (url or local_store(settings).exists()):
        yield None
        return
    database = Postgres(url, tenant) if url else Sqlite(local_store(settings))
    try:
        yield Standings(database, tenant) if database.execute(database.has_schema) else None
    finally:
        database.close()
