"""Which rows of a job have run, and which may have written. The same SQL serves SQLite and PostgreSQL.

    pending ──claim──▶ running ──finish──▶ done, unconfirmed, failed, unknown, or waiting for approval
       ▲                  └──abandon──▶ unknown if an intent is stored, else pending
    unknown, unconfirmed ──the lesson's proof holds──▶ done

At most once rests on two rules. A worker may write only after `intend` has stored that under its claim. And a row
with a stored intent goes back to pending only on a person's word, or its own worker's proof that nothing left,
or that all that left was turned away.
A store speaks for one tenant. Each statement that a worker sends is safe to send twice.
"""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from iris.bulk.databases import Database, Postgres, Sqlite
from iris.bulk.records import Claimed, Exposure, Instructions, Job, NewRow, Outcome, Question, State, StoredRow
from iris.bulk.schema import bring_up_to_date
from iris.cell_values import dump_values, load_values
from iris.errors import IrisError, UsageError
from iris.settings import Settings

MOST_CRASHES = 3
_PROOFS = 2  # A write that was still on its way at the first look is there at the second.
_PAGE = 500

_JOB = "tenant = ? AND id = ?"
_ROWS = "tenant = ? AND job = ?"
_LISTED = f"{_ROWS} AND number > 0"
_ROW = f"{_ROWS} AND key = ?"
_HELD = f"{_ROW} AND claim = ? AND state = 'running'"
_SPENT = "(iris_rows.exposure > 0 OR iris_rows.state IN ('done', 'unconfirmed'))"
_RUNNABLE = "(iris_rows.exposure = 0 AND iris_rows.state IN ('pending', 'failed', 'duplicate'))"
_PROVABLE = "state IN ('unknown', 'unconfirmed') AND changed IS NULL AND number > 0"
_READ = "SELECT key, number, cells, state, exposure, outcome, question, marks, changed FROM iris_rows"

_LOST_AFTER = Outcome(reason="worker_lost", message="Its worker was lost after a step that may have written.")
_LOST_OFTEN = Outcome(reason="worker_lost", message=f"Its worker was lost {MOST_CRASHES} times. It never wrote.")


def local_store(settings: Settings) -> Path:
    return settings.state_dir / "jobs.db"


def open_store(settings: Settings, url: str | Path | None = None) -> JobStore:
    """A path is an SQLite file."""
    url = url or local_store(settings)
    database = Sqlite(url) if isinstance(url, Path) else Postgres(url, settings.tenant)
    try:
        return JobStore(database, settings.tenant)
    except BaseException:
        database.close()
        raise


class JobStore:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database, self._sql, self.tenant = database, database.execute, tenant
        self.transaction = database.transaction
        bring_up_to_date(database)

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

    def copy_job(self, name: str, into: JobStore) -> None:
        """As far as deciding which of its rows are due needs it."""
        job = self.job(name)
        tables = {
            "iris_jobs": ("tenant, name, id, run, data_digest, record, secret_params", _JOB),
            "iris_rows": ("tenant, job, key, run, number, cells, params, marks, changed, state, exposure", _ROWS),
        }
        with into.transaction():
            for table, (columns, where) in tables.items() if job else ():
                rows = self._sql(f"SELECT {columns} FROM {table} WHERE {where}", (self.tenant, job and job.id))
                places = ", ".join("?" for _ in columns.split())
                into._database.execute_many(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)

    def forget(self, job: Job) -> None:
        with self.transaction():
            self._sql(f"DELETE FROM iris_rows WHERE {_ROWS}", (self.tenant, job.id))
            self._sql(f"DELETE FROM iris_jobs WHERE {_JOB}", (self.tenant, job.id))

    def begin(
        self, job: Job, rows: Iterable[NewRow], instructions: Instructions | None = None, *, may_drop: bool = False
    ) -> None:
        """Start a run on these rows, all or nothing. Their values are stored only along with `instructions`.

        With `may_drop`, a row that has run may be missing. It is remembered under the number 0, in case it returns.
        """
        scope = (self.tenant, job.id)
        with self.transaction():
            self.abandon_all(job)
            self._sql(
                "INSERT INTO iris_jobs (tenant, name, id, run, data_digest, record, instructions)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, name) DO UPDATE SET run = excluded.run,"
                " data_digest = excluded.data_digest, record = excluded.record, instructions = excluded.instructions,"
                " streak = 0, stopped = '', direct_note = '', direct_ended = 0",
                (self.tenant, job.name, job.id, job.run, job.data_digest, job.model_dump_json(), _json(instructions)),
            )
            values = (self._values(job, row, keep_params=instructions is not None) for row in rows)
            while page := list(itertools.islice(values, _PAGE)):
                self._database.execute_many(
                    "INSERT INTO iris_rows (tenant, job, key, run, number, cells, params, marks, changed, state,"
                    " outcome, proofs) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT (tenant, job, key) DO UPDATE SET proofs = excluded.proofs,"
                    " run = excluded.run, number = excluded.number, cells = excluded.cells, params = excluded.params,"
                    " marks = CASE WHEN excluded.changed IS NULL THEN excluded.marks ELSE iris_rows.marks END,"
                    " changed = excluded.changed, crashes = 0,"
                    f" state = CASE WHEN {_RUNNABLE} THEN excluded.state ELSE iris_rows.state END,"
                    f" outcome = CASE WHEN {_RUNNABLE} THEN excluded.outcome ELSE iris_rows.outcome END",
                    page,
                )
            if may_drop:
                sql = f"UPDATE iris_rows SET number = 0, cells = '{{}}' WHERE {_LISTED} AND run <> ? AND {_SPENT}"
                self._sql(sql, (*scope, job.run))
            gone = f"FROM iris_rows WHERE {_LISTED} AND run <> ?"
            if spent := self._sql(f"SELECT number {gone} AND {_SPENT} ORDER BY number LIMIT 11", (*scope, job.run)):
                raise UsageError(
                    f"The data has changed: what was {listed([number for (number,) in spent])} has run, and is now "
                    "edited or gone. An edited row would be written again. Undo that change, or pass --only-new "
                    "with --key COLUMN, if that column tells which rows are new. Nothing ran.",
                    reason="data_changed",
                )
            self._sql(f"DELETE {gone}", (*scope, job.run))

    def _values(self, job: Job, row: NewRow, *, keep_params: bool) -> tuple[Any, ...]:
        twin = row.duplicate_of and Outcome(reason="duplicate", message=f"It repeats row {row.duplicate_of}.")
        params, marks = dump_values(row.params if keep_params else {}), json.dumps(row.marks)
        data = (row.key, job.run, row.number, json.dumps(row.cells), params, marks, marks if row.changed else None)
        state = "duplicate" if twin else "pending"
        return (self.tenant, job.id, *data, state, _json(twin or None), _PROOFS * job.has_proof)

    def forget_approvals(self, job: Job) -> None:
        self._sql(f"UPDATE iris_rows SET approved = '' WHERE {_ROWS} AND approved <> ''", (self.tenant, job.id))

    def end(self, job: Job) -> None:
        """Close the run: give up on rows still running, and erase its values."""
        with self.transaction():
            scope = (self.tenant, job.id)
            sql = f"UPDATE iris_jobs SET instructions = NULL WHERE {_JOB} AND run = ? RETURNING record"
            for (record,) in self._sql(sql, (*scope, job.run)):
                self.abandon_all(job)
                self._sql(f"UPDATE iris_rows SET params = '{{}}' WHERE {_ROWS} AND params <> '{{}}'", scope)
                kept = Job.model_validate_json(record)
                for name in self.secret_params(job):
                    kept.options.get("params", {}).pop(name, None)
                self._sql(f"UPDATE iris_jobs SET record = ? WHERE {_JOB}", (kept.model_dump_json(), *scope))

    def secret_params(self, job: Job) -> set[str]:
        """Those that any row has treated as secrets."""
        found = self._sql(f"SELECT secret_params FROM iris_jobs WHERE {_JOB}", (self.tenant, job.id))
        return {name for (names,) in found for name in names.splitlines()}

    def stop(self, job: Job, why: str) -> None:
        """Let no more rows be claimed in this run. The first reason stands."""
        values = (why.replace("\x00", ""), self.tenant, job.id, job.run)
        self._sql(f"UPDATE iris_jobs SET stopped = ? WHERE {_JOB} AND run = ? AND stopped = ''", values)

    def stopped(self, job: Job) -> str:
        found = self._sql(f"SELECT stopped FROM iris_jobs WHERE {_JOB} AND run = ?", (self.tenant, job.id, job.run))
        return str(found[0][0]) if found else "Another run has taken the job over."

    def note_direct(self, job: Job, why: str, *, ended: bool) -> None:
        """Why rows go through the browser. Once direct rows have `ended`, they have for every worker."""
        sql = f"UPDATE iris_jobs SET direct_note = ?, direct_ended = ? WHERE {_JOB} AND run = ? AND direct_ended = 0"
        self._sql(sql, (why.replace("\x00", ""), int(ended), self.tenant, job.id, job.run))

    def direct_note(self, job: Job) -> tuple[str, bool]:
        found = self._sql(f"SELECT direct_note, direct_ended FROM iris_jobs WHERE {_JOB}", (self.tenant, job.id))
        return next(((why, bool(ended)) for why, ended in found), ("", True))

    def pending(self, job: Job, limit: int) -> list[str]:
        """The rows for workers to take: those to run, and then those to prove.

        Rows that have failed before come late, or they could stop every resumption at the same place.
        """
        keys: list[str] = []
        for due in ("state = 'pending'", f"{_PROVABLE} AND proofs > 0"):
            sql = f"SELECT key FROM iris_rows WHERE {_ROWS} AND {due} ORDER BY failures, number LIMIT ?"
            keys += [key for (key,) in self._sql(sql, (self.tenant, job.id, limit - len(keys)))]
        return keys

    def counts(self, job: Job) -> dict[State, int]:
        sql = f"SELECT state, count(*) FROM iris_rows WHERE {_LISTED} GROUP BY state"
        return dict(self._sql(sql, (self.tenant, job.id)))

    def has(self, job: Job, state: State) -> bool:
        sql = f"SELECT 1 FROM iris_rows WHERE {_LISTED} AND state = ? AND changed IS NULL LIMIT 1"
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
        asks = "state IN ('waiting', 'running') AND question IS NOT NULL AND changed IS NULL"
        sql = f"{_READ} WHERE {_LISTED} AND {asks} ORDER BY number"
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
            "state = ?, exposure = ?, outcome = ?, claim = NULL, approved = '', question = NULL,"
            " marks = coalesce(changed, marks), changed = NULL",
            ("done", int(Exposure.WRITES), _json(row.outcome.model_copy(update=note)))
            if done
            else ("pending", 0, None),
        )

    def put(self, job: Job, key: str, state: State, exposure: Exposure, outcome: Outcome) -> None:
        """For whoever drives the job, and runs the row themselves."""
        sql = f"UPDATE iris_rows SET state = ?, exposure = ?, outcome = ?, claim = NULL WHERE {_ROW}"
        self._sql(sql, (state, int(exposure), _json(outcome), self.tenant, job.id, key))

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
            if json.loads(instructions)["format_version"] > Instructions.model_fields["format_version"].default:
                raise IrisError("A newer Iris started this job. Upgrade this worker.", reason="newer_format")
            return Job.model_validate_json(record), Instructions.model_validate_json(instructions)
        return None

    def claim(self, job: Job, key: str, claim: str) -> Claimed | None:
        found = self._sql(
            f"UPDATE iris_rows SET state = 'running', claim = ? WHERE {_ROW} AND exposure = 0"
            " AND (state = 'pending' OR (state = 'running' AND claim = ?))"
            f" AND EXISTS (SELECT 1 FROM iris_jobs WHERE {_JOB} AND run = ? AND stopped = '')"
            " RETURNING params, approved, number",
            (claim, self.tenant, job.id, key, claim, self.tenant, job.id, job.run),
        )
        for params, approved, number in found:
            return Claimed(params=load_values(params), approved=approved.split(), number=number)
        return None

    def take_doubt(self, job: Job, key: str) -> tuple[dict[str, str], Outcome] | None:
        """A row to prove. This uses up a try and takes no claim, so a worker that was thought lost may still finish."""
        found = self._sql(
            f"UPDATE iris_rows SET proofs = proofs - 1 WHERE {_ROW} AND {_PROVABLE} AND proofs > 0"
            f" AND EXISTS (SELECT 1 FROM iris_jobs WHERE {_JOB} AND run = ? AND stopped = '')"
            " RETURNING params, outcome",
            (self.tenant, job.id, key, self.tenant, job.id, job.run),
        )
        return next(((load_values(params), Outcome(**json.loads(said or "{}"))) for params, said in found), None)

    def end_doubt(self, job: Job, key: str, outcome: Outcome) -> None:
        """The row is done if the outcome is confirmed."""
        done = "state = 'done', claim = NULL, " * bool(outcome.confirmed)
        sql = f"UPDATE iris_rows SET {done}outcome = ? WHERE {_ROW} AND {_PROVABLE}"
        self._sql(sql, (_json(outcome), self.tenant, job.id, key))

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
        *,
        contract_unmet: bool = False,
    ) -> None:
        """A worker that was given up for lost is still believed, unless a person has settled the row since."""
        failed = state in ("failed", "unknown") or contract_unmet
        # A run in the browser has tried the proof itself, with the answer in.
        proofs = "0" if state == "unconfirmed" and not (outcome and outcome.via == "direct") else "proofs"
        with self.transaction():
            finished = self._sql(
                "UPDATE iris_rows SET state = ?, exposure = ?, outcome = ?, question = ?, failures = failures + ?,"
                f" proofs = {proofs}, claim = NULL WHERE {_ROW} AND claim = ? RETURNING number",
                (state, int(exposure), _json(outcome), _json(question), int(failed), self.tenant, job.id, key, claim),
            )
            if outcome and outcome.secret_params and (new := set(outcome.secret_params) - self.secret_params(job)):
                sql = f"UPDATE iris_jobs SET secret_params = secret_params || ? WHERE {_JOB}"
                self._sql(sql, ("".join(f"{name}\n" for name in new), self.tenant, job.id))
            if finished and state in ("done", "unconfirmed") and not failed:
                self._sql(f"UPDATE iris_jobs SET streak = 0 WHERE {_JOB} AND streak > 0", (self.tenant, job.id))
            elif finished and failed:
                sql = f"UPDATE iris_jobs SET streak = streak + 1 WHERE {_JOB} RETURNING streak"
                streak = self._sql(sql, (self.tenant, job.id))[0][0]
                if 0 < job.max_failures <= streak:
                    how = "failed or were not confirmed" if contract_unmet else "failed"
                    self.stop(job, f"{streak} rows {how} one after another (--max-failures).")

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

    def hold(self, job: Job, seconds: float) -> None:
        """Have all of the job's workers wait, also in a later run. A longer wait that is under way stands."""
        until = f"{self._database.now} + ?"
        sql = f"UPDATE iris_jobs SET held_until = {until} WHERE {_JOB} AND held_until < {until}"
        self._sql(sql, (seconds, self.tenant, job.id, seconds))

    def held_for(self, job: Job) -> float:
        """The seconds of that wait that are left."""
        sql = f"SELECT held_until - {self._database.now} FROM iris_jobs WHERE {_JOB}"
        return max([0.0, *(float(left) for (left,) in self._sql(sql, (self.tenant, job.id)))])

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
    key, number, cells, state, exposure, outcome, question, marks, changed = found
    return StoredRow(
        key=key,
        number=number,
        cells=json.loads(cells),
        state=state,
        exposure=exposure,
        outcome=json.loads(outcome or "{}"),
        question=question and json.loads(question),
        marks=json.loads(marks),
        changed=changed is not None,
    )
