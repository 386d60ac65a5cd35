"""Which rows of a job have run, and which may have written. The same SQL serves SQLite and PostgreSQL.

    pending ──claim──▶ running ──finish──▶ done, failed, unknown, or waiting for approval
       ▲                  └──abandon──▶ unknown if an intent is stored, else pending

At most once rests on two rules. A worker may write only after `intend` has stored that under its claim. And a row
with a stored intent goes back to pending only on a person's word, or its own worker's proof that nothing left,
or that all that left was turned away to log in.
A store speaks for one tenant. Each statement that a worker sends is safe to send twice.
"""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from iris.bulk.databases import Database, Postgres, Sqlite
from iris.bulk.records import Claimed, Exposure, Instructions, Job, NewRow, Outcome, Question, State, StoredRow
from iris.errors import IrisError, UsageError
from iris.settings import Settings

VERSION = 1
MOST_CRASHES = 3
_PAGE = 500

_TABLES = {
    "iris_jobs": """name TEXT NOT NULL, id TEXT NOT NULL, run TEXT NOT NULL, data_digest TEXT NOT NULL,
        record TEXT NOT NULL, instructions TEXT, streak INTEGER NOT NULL DEFAULT 0, stopped TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (tenant, name), UNIQUE (tenant, id)""",
    "iris_rows": """job TEXT NOT NULL, key TEXT NOT NULL, run TEXT NOT NULL, number INTEGER NOT NULL,
        cells TEXT NOT NULL, params TEXT NOT NULL, secrets TEXT, state TEXT NOT NULL, claim TEXT,
        exposure INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0,
        outcome TEXT, question TEXT, approved TEXT NOT NULL DEFAULT '', PRIMARY KEY (tenant, job, key)""",
    "iris_rates": "origin TEXT NOT NULL, free_at DOUBLE PRECISION NOT NULL, PRIMARY KEY (tenant, origin)",
}
_INDEXES = (
    "CREATE INDEX iris_rows_by_state ON iris_rows (tenant, job, state, failures, number)",
    "CREATE INDEX iris_rows_in_order ON iris_rows (tenant, job, number)",
)
_JOB = "tenant = ? AND id = ?"
_ROWS = "tenant = ? AND job = ?"
_LISTED = f"{_ROWS} AND number > 0"
_ROW = f"{_ROWS} AND key = ?"
_HELD = f"{_ROW} AND claim = ? AND state = 'running'"
_SPENT = "(iris_rows.exposure > 0 OR iris_rows.state = 'done')"
_RUNNABLE = "(iris_rows.exposure = 0 AND iris_rows.state IN ('pending', 'failed', 'duplicate'))"
_READ = "SELECT key, number, cells, state, exposure, outcome, question FROM iris_rows"

_LOST_AFTER = Outcome(reason="worker_lost", message="Its worker was lost after a step that may have written.")
_LOST_OFTEN = Outcome(reason="worker_lost", message=f"Its worker was lost {MOST_CRASHES} times. It never wrote.")


def open_store(settings: Settings, url: str | None = None) -> JobStore:
    database = Postgres(url, settings.tenant) if url else Sqlite(settings.state_dir / "jobs.db")
    try:
        return JobStore(database, settings.tenant)
    except BaseException:
        database.close()
        raise


class JobStore:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database, self._sql, self.tenant = database, database.execute, tenant
        self.transaction = database.transaction
        if not self._sql(database.has_schema):
            self._create()
        if (version := self._sql("SELECT version FROM iris_schema")[0][0]) > VERSION:
            raise UsageError(
                f"The job store has version {version}, and this Iris reads up to {VERSION}. Upgrade Iris.",
                reason="store_too_new",
            )

    def _create(self) -> None:
        with self.transaction():
            self._database.prepare_schema()
            if self._sql(self._database.has_schema):
                return
            for table, columns in _TABLES.items():
                self._sql(f"CREATE TABLE {table} (tenant TEXT NOT NULL, {columns})")
                self._database.isolate_tenants(table)
            for statement in (*_INDEXES, "CREATE TABLE iris_schema (version INTEGER NOT NULL)"):
                self._sql(statement)
            self._sql("INSERT INTO iris_schema VALUES (?)", (VERSION,))

    def __enter__(self) -> JobStore:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    # For the driver.

    @contextlib.contextmanager
    def driving(self, name: str) -> Iterator[None]:
        with self._database.exclusively(json.dumps([self.tenant, name])) as free:
            if not free:
                raise UsageError(
                    f"The job {name} is running in another process. Wait for it, or stop it and use --resume.",
                    reason="job_running",
                )
            yield

    def job(self, name: str) -> Job | None:
        found = self._sql("SELECT record FROM iris_jobs WHERE tenant = ? AND name = ?", (self.tenant, name))
        return Job.model_validate_json(found[0][0]) if found else None

    def jobs_with_data(self, digest: str) -> list[Job]:
        found = self._sql("SELECT record FROM iris_jobs WHERE tenant = ? AND data_digest = ?", (self.tenant, digest))
        return [Job.model_validate_json(record) for (record,) in found]

    def forget(self, job: Job) -> None:
        with self.transaction():
            self._sql(f"DELETE FROM iris_rows WHERE {_ROWS}", (self.tenant, job.id))
            self._sql(f"DELETE FROM iris_jobs WHERE {_JOB}", (self.tenant, job.id))

    def begin(
        self, job: Job, rows: Iterable[NewRow], instructions: Instructions | None = None, *, may_drop: bool = False
    ) -> None:
        """Start a run on these rows, all or nothing. Secrets are stored only along with `instructions`.

        With `may_drop`, a row that has run may be missing. It is remembered under the number 0, in case it returns.
        """
        scope = (self.tenant, job.id)
        with self.transaction():
            self.abandon_all(job)
            self._sql(
                "INSERT INTO iris_jobs (tenant, name, id, run, data_digest, record, instructions)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, name) DO UPDATE SET run = excluded.run,"
                " data_digest = excluded.data_digest, record = excluded.record, instructions = excluded.instructions,"
                " streak = 0, stopped = ''",
                (self.tenant, job.name, job.id, job.run, job.data_digest, job.model_dump_json(), _json(instructions)),
            )
            values = (self._values(job, row, keep_secrets=instructions is not None) for row in rows)
            while page := list(itertools.islice(values, _PAGE)):
                self._database.execute_many(
                    "INSERT INTO iris_rows (tenant, job, key, run, number, cells, params, secrets, state, outcome)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, job, key) DO UPDATE SET"
                    " run = excluded.run, number = excluded.number, cells = excluded.cells, params = excluded.params,"
                    " secrets = CASE WHEN iris_rows.state = 'done' THEN NULL ELSE excluded.secrets END, crashes = 0,"
                    f" state = CASE WHEN {_RUNNABLE} THEN excluded.state ELSE iris_rows.state END,"
                    f" outcome = CASE WHEN {_RUNNABLE} THEN excluded.outcome ELSE iris_rows.outcome END",
                    page,
                )
            if may_drop:
                sql = f"UPDATE iris_rows SET number = 0, secrets = NULL WHERE {_LISTED} AND run <> ? AND {_SPENT}"
                self._sql(sql, (*scope, job.run))
            gone = f"FROM iris_rows WHERE {_LISTED} AND run <> ?"
            if spent := self._sql(f"SELECT number {gone} AND {_SPENT} ORDER BY number LIMIT 11", (*scope, job.run)):
                raise UsageError(
                    f"The data has changed: what was {listed([number for (number,) in spent])} has run, and is now "
                    "edited or gone. An edited row would be written again. Undo that change, or pass --only-new "
                    "if every row that the job has not seen is really new. Nothing ran.",
                    reason="data_changed",
                )
            self._sql(f"DELETE {gone}", (*scope, job.run))

    def _values(self, job: Job, row: NewRow, *, keep_secrets: bool) -> tuple[Any, ...]:
        twin = row.duplicate_of and Outcome(reason="duplicate", message=f"It repeats row {row.duplicate_of}.")
        secrets = json.dumps(row.secrets) if keep_secrets and row.secrets else None
        data = (row.key, job.run, row.number, json.dumps(row.cells), json.dumps(row.params), secrets)
        return (self.tenant, job.id, *data, "duplicate" if twin else "pending", _json(twin or None))

    def forget_approvals(self, job: Job) -> None:
        self._sql(f"UPDATE iris_rows SET approved = '' WHERE {_ROWS} AND approved <> ''", (self.tenant, job.id))

    def end(self, job: Job) -> None:
        """Close the run: give up on rows still running, and erase its secrets."""
        with self.transaction():
            scope = (self.tenant, job.id)
            if self._sql(
                f"UPDATE iris_jobs SET instructions = NULL WHERE {_JOB} AND run = ? RETURNING 1", (*scope, job.run)
            ):
                self.abandon_all(job)
                self._sql(f"UPDATE iris_rows SET secrets = NULL WHERE {_ROWS} AND secrets IS NOT NULL", scope)

    def stop(self, job: Job, why: str) -> None:
        """Let no more rows be claimed in this run. The first reason stands."""
        values = (why.replace("\x00", ""), self.tenant, job.id, job.run)
        self._sql(f"UPDATE iris_jobs SET stopped = ? WHERE {_JOB} AND run = ? AND stopped = ''", values)

    def stopped(self, job: Job) -> str:
        found = self._sql(f"SELECT stopped FROM iris_jobs WHERE {_JOB} AND run = ?", (self.tenant, job.id, job.run))
        return str(found[0][0]) if found else "Another run has taken the job over."

    def pending(self, job: Job, limit: int) -> list[str]:
        """Rows that have failed before come last, or they could stop every resumption at the same place."""
        sql = f"SELECT key FROM iris_rows WHERE {_ROWS} AND state = 'pending' ORDER BY failures, number LIMIT ?"
        return [key for (key,) in self._sql(sql, (self.tenant, job.id, limit))]

    def counts(self, job: Job) -> dict[State, int]:
        sql = f"SELECT state, count(*) FROM iris_rows WHERE {_LISTED} GROUP BY state"
        return dict(self._sql(sql, (self.tenant, job.id)))

    def has(self, job: Job, state: State) -> bool:
        sql = f"SELECT 1 FROM iris_rows WHERE {_LISTED} AND state = ? LIMIT 1"
        return bool(self._sql(sql, (self.tenant, job.id, state)))

    def spent(self, job: Job) -> int:
        """How many rows are done or may have written."""
        return int(self._sql(f"SELECT count(*) FROM iris_rows WHERE {_ROWS} AND {_SPENT}", (self.tenant, job.id))[0][0])

    def rows(self, job: Job) -> Iterator[StoredRow]:
        sql, after = f"{_READ} WHERE {_ROWS} AND number > ? ORDER BY number LIMIT {_PAGE}", 0
        while page := self._sql(sql, (self.tenant, job.id, after)):
            yield from map(_stored, page)
            after = page[-1][1]

    def dropped(self, job: Job) -> Iterator[StoredRow]:
        """The rows that have run and have since left the file."""
        return map(_stored, self._sql(f"{_READ} WHERE {_ROWS} AND number = 0", (self.tenant, job.id)))

    def row(self, job: Job, number: int) -> StoredRow | None:
        return next(
            map(_stored, self._sql(f"{_READ} WHERE {_LISTED} AND number = ?", (self.tenant, job.id, number))), None
        )

    def asking(self, job: Job) -> list[StoredRow]:
        sql = f"{_READ} WHERE {_LISTED} AND state IN ('waiting', 'running') AND question IS NOT NULL ORDER BY number"
        return list(map(_stored, self._sql(sql, (self.tenant, job.id))))

    def abandon(self, job: Job, key: str, claim: str) -> None:
        """Take a row from a worker that is lost. If it lives after all, it can write no more, but may still finish."""
        self._abandon(f"{_ROW} AND claim = ?", (self.tenant, job.id, key, claim))

    def abandon_all(self, job: Job) -> None:
        self._abandon(_ROWS, (self.tenant, job.id))

    def _abandon(self, where: str, values: Sequence[Any]) -> None:
        often = f"crashes >= {MOST_CRASHES - 1}"
        self._sql(
            "UPDATE iris_rows SET crashes = crashes + 1, question = NULL,"
            f" state = CASE WHEN exposure > 0 THEN 'unknown' WHEN {often} THEN 'failed' ELSE 'pending' END,"
            f" outcome = CASE WHEN exposure > 0 THEN ? WHEN {often} THEN ? END,"
            f" claim = CASE WHEN exposure > 0 THEN claim END WHERE {where} AND state = 'running'",
            (_json(_LOST_AFTER), _json(_LOST_OFTEN), *values),
        )

    # For a person. Each says whether the row was still as it had been read.

    def settle(self, job: Job, row: StoredRow, *, done: bool) -> bool:
        note = {"reason": "settled", "message": "A person marked it done.", "confirmed": None}
        return self._change(
            job,
            row,
            "state = ?, exposure = ?, outcome = ?, claim = NULL, approved = ''",
            ("done", int(Exposure.WRITES), _json(row.outcome.model_copy(update=note)))
            if done
            else ("pending", 0, None),
        )

    def answer(self, job: Job, row: StoredRow, *, approve: bool) -> bool:
        changes, values = "question = NULL", list[Any]()
        if approve and row.question:
            changes, values = f"{changes}, approved = approved || ?", [f" {row.question.id}"]
        if row.state == "waiting":
            refusal = Outcome(reason="not_approved", message="A person refused its approval.")
            changes += ", state = ?, outcome = ?, exposure = ?, claim = NULL"
            values += ("pending", None, 0) if approve else ("denied", _json(refusal), int(row.exposure))
        return self._change(job, row, changes, values)

    def _change(self, job: Job, row: StoredRow, changes: str, values: Sequence[Any]) -> bool:
        sql = f"UPDATE iris_rows SET {changes} WHERE {_ROW} AND state = ? AND coalesce(question, '') = ? RETURNING 1"
        return bool(self._sql(sql, (*values, self.tenant, job.id, row.key, row.state, _json(row.question) or "")))

    # For a worker.

    def assignment(self, job_id: str, run: str) -> tuple[Job, Instructions] | None:
        """None once the run is over."""
        sql = f"SELECT record, instructions FROM iris_jobs WHERE {_JOB} AND run = ? AND instructions IS NOT NULL"
        for record, instructions in self._sql(sql, (self.tenant, job_id, run)):
            if json.loads(instructions)["format_version"] != 1:
                raise IrisError("A newer Iris started this job. Upgrade this worker.", reason="newer_format")
            return Job.model_validate_json(record), Instructions.model_validate_json(instructions)
        return None

    def claim(self, job: Job, key: str, claim: str) -> Claimed | None:
        found = self._sql(
            f"UPDATE iris_rows SET state = 'running', claim = ? WHERE {_ROW} AND exposure = 0"
            " AND (state = 'pending' OR (state = 'running' AND claim = ?))"
            f" AND EXISTS (SELECT 1 FROM iris_jobs WHERE {_JOB} AND run = ? AND stopped = '')"
            " RETURNING params, secrets, approved",
            (claim, self.tenant, job.id, key, claim, self.tenant, job.id, job.run),
        )
        for params, secrets, approved in found:
            return Claimed(params={**json.loads(params), **json.loads(secrets or "{}")}, approved=approved.split())
        return None

    def intend(self, job: Job, key: str, claim: str) -> bool:
        """Store, durably, that the row is about to write. False if the claim is lost: then it must not."""
        sql = f"UPDATE iris_rows SET exposure = {Exposure.WRITES:d} WHERE {_HELD} RETURNING 1"
        return bool(self._sql(sql, (self.tenant, job.id, key, claim)))

    def finish(
        self,
        job: Job,
        key: str,
        claim: str,
        state: State,
        exposure: Exposure,
        outcome: Outcome | None = None,
        question: Question | None = None,
    ) -> None:
        """A worker that was given up for lost is still believed, unless a person has settled the row since."""
        failed = state in ("failed", "unknown")
        with self.transaction():
            finished = self._sql(
                "UPDATE iris_rows SET state = ?, exposure = ?, outcome = ?, question = ?, failures = failures + ?,"
                f" claim = NULL{', secrets = NULL' * (state == 'done')} WHERE {_ROW} AND claim = ? RETURNING number",
                (state, int(exposure), _json(outcome), _json(question), int(failed), self.tenant, job.id, key, claim),
            )
            if finished and state == "done":
                self._sql(f"UPDATE iris_jobs SET streak = 0 WHERE {_JOB} AND streak > 0", (self.tenant, job.id))
            elif finished and failed:
                sql = f"UPDATE iris_jobs SET streak = streak + 1 WHERE {_JOB} RETURNING streak"
                streak = self._sql(sql, (self.tenant, job.id))[0][0]
                if 0 < job.max_failures <= streak:
                    self.stop(job, f"{streak} rows failed one after another (--max-failures).")

    def retract(self, job: Job, key: str, claim: str) -> None:
        """The worker's proof that nothing was written."""
        self._sql(f"UPDATE iris_rows SET exposure = 0 WHERE {_HELD}", (self.tenant, job.id, key, claim))

    def ask(self, job: Job, key: str, claim: str, question: Question | None) -> None:
        self._sql(
            f"UPDATE iris_rows SET question = ? WHERE {_HELD}", (_json(question), self.tenant, job.id, key, claim)
        )

    def reply(self, job: Job, key: str, claim: str) -> str | None:
        """None while the question is open; then the last question approved, if any."""
        for question, approved in self._sql(
            f"SELECT question, approved FROM iris_rows WHERE {_HELD}", (self.tenant, job.id, key, claim)
        ):
            return None if question else str(approved).rpartition(" ")[2]
        return ""

    def reserve(self, origin: str, interval_s: float) -> float:
        """Book the next turn at an origin, among all of the tenant's workers and jobs. Gives the seconds until then."""
        now = self._database.now
        found = self._sql(
            f"INSERT INTO iris_rates VALUES (?, ?, {now} + ?) ON CONFLICT (tenant, origin) DO UPDATE SET free_at = CASE"
            f" WHEN iris_rates.free_at > {now} THEN iris_rates.free_at ELSE {now} END + ? RETURNING free_at - {now}",
            (self.tenant, origin, interval_s, interval_s),
        )
        return max(float(found[0][0]) - interval_s, 0.0)

    def claim_once(self, name: str) -> bool:
        """True only for the first of the tenant's workers to ask, as for the period of a one-time code."""
        return bool(
            self._sql("INSERT INTO iris_rates VALUES (?, ?, 0) ON CONFLICT DO NOTHING RETURNING 1", (self.tenant, name))
        )


def listed(numbers: Sequence[int], most: int = 10) -> str:
    """Like "row 7" or "rows 7, 9 and more"."""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{' and more' * (len(numbers) > most)}"


def _json(model: Any) -> str | None:
    # Through `json`, which can write half of a surrogate pair, as a page may give.
    return (
        None
        if model is None
        else json.dumps(model.model_dump(exclude_defaults=not isinstance(model, Instructions)), default=str)
    )


def _stored(found: Sequence[Any]) -> StoredRow:
    key, number, cells, state, exposure, outcome, question = found
    return StoredRow(
        key=key,
        number=number,
        cells=json.loads(cells),
        state=state,
        exposure=exposure,
        outcome=json.loads(outcome or "{}"),
        question=question and json.loads(question),
    )
