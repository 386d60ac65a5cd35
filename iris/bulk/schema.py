"""The job store's tables. A new store is made as version 1 was, and takes every migration since."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from iris.bulk import marks
from iris.bulk.databases import Database
from iris.bulk.input.table import folded
from iris.errors import UsageError
from iris.masking import MASK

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


def _create(database: Database) -> None:
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE {table} (tenant TEXT NOT NULL, {columns})")
        database.isolate_tenants(table)
    database.execute("CREATE INDEX iris_rows_by_state ON iris_rows (tenant, job, state, failures, number)")
    database.execute("CREATE INDEX iris_rows_in_order ON iris_rows (tenant, job, number)")
    database.execute("CREATE TABLE iris_schema (version INTEGER NOT NULL)")
    database.execute("INSERT INTO iris_schema VALUES (1)")


def _add_marks(database: Database) -> None:
    """Rows are known by their marks, and `unconfirmed` is a state. Runs are ended, since their workers know neither."""
    for statement in (
        "iris_jobs ADD COLUMN secret_params TEXT NOT NULL DEFAULT ''",
        "iris_jobs ADD COLUMN held_until DOUBLE PRECISION NOT NULL DEFAULT 0",
        "iris_jobs ADD COLUMN direct_note TEXT NOT NULL DEFAULT ''",
        "iris_jobs ADD COLUMN direct_ended INTEGER NOT NULL DEFAULT 0",
        "iris_rows ADD COLUMN marks TEXT NOT NULL DEFAULT '{}'",
        "iris_rows ADD COLUMN changed TEXT",
        "iris_rows ADD COLUMN proofs INTEGER NOT NULL DEFAULT 0",
    ):
        database.execute(f"ALTER TABLE {statement}")
    with database.across_tenants("iris_jobs"), database.across_tenants("iris_rows"):
        database.execute(
            "UPDATE iris_jobs SET instructions = NULL, stopped = 'Iris was upgraded.' WHERE instructions IS NOT NULL"
        )
        for tenant, job_id, record in database.execute("SELECT tenant, id, record FROM iris_jobs"):
            _mark_rows(database, tenant, job_id, json.loads(record))
        database.execute("UPDATE iris_rows SET secrets = NULL WHERE secrets IS NOT NULL")
    database.execute("ALTER TABLE iris_rows DROP COLUMN secrets")


def _mark_rows(database: Database, tenant: str, job_id: str, job: dict[str, Any]) -> None:
    rows, scope = "iris_rows WHERE tenant = ? AND job = ?", (tenant, job_id)
    outcomes = database.execute(f"SELECT outcome FROM {rows} AND outcome LIKE ?", (*scope, "%secret_params%"))
    secret = {name for (outcome,) in outcomes for name in json.loads(outcome).get("secret_params", ())}
    hidden, given, after = set(map(folded, secret)), job.get("options", {}).get("params", {}), ""
    sql = f"SELECT key, cells, params, state, outcome FROM {rows} AND key > ? ORDER BY key LIMIT {_PAGE}"
    while page := database.execute(sql, (*scope, after)):
        updates = []
        for key, cells, params, state, outcome in page:
            cells, params = json.loads(cells), json.loads(params)
            filling = set(map(folded, [*params, *(job.get("parameters") or ())]))
            spare = {column: text for column, text in cells.items() if folded(column) not in filling}
            texts = {marks.of_column(column): text for column, text in spare.items() if text not in ("", MASK)}
            texts |= {marks.of_parameter(name): text for name, text in (given | params).items()}
            made = {name: marks.mark(job_id, text) for name, text in texts.items()}
            shown = {column: MASK if text and folded(column) in hidden else text for column, text in cells.items()}
            doubted = state == "done" and json.loads(outcome or "{}").get("confirmed") is False
            updates.append((json.dumps(made), json.dumps(shown), "unconfirmed" if doubted else state, *scope, key))
        database.execute_many(
            "UPDATE iris_rows SET marks = ?, cells = ?, state = ?, params = '{}'"
            " WHERE tenant = ? AND job = ? AND key = ?",
            updates,
        )
        after = page[-1][0]
    names = "".join(f"{name}\n" for name in sorted(secret))
    database.execute("UPDATE iris_jobs SET secret_params = ? WHERE tenant = ? AND id = ?", (names, *scope))


_MIGRATIONS: tuple[Callable[[Database], None], ...] = (_create, _add_marks)
VERSION = len(_MIGRATIONS)


def bring_up_to_date(database: Database) -> None:
    if _version(database) < VERSION:
        with database.transaction():
            database.prepare_schema()
            for migrate in _MIGRATIONS[_version(database) :]:
                migrate(database)
            database.execute("UPDATE iris_schema SET version = ?", (VERSION,))


def _version(database: Database) -> int:
    version = database.execute("SELECT version FROM iris_schema")[0][0] if database.execute(database.has_schema) else 0
    if version > VERSION:
        raise UsageError(
            f"The job store has version {version}, and this Iris reads up to {VERSION}. Upgrade Iris.",
            reason="store_too_new",
        )
    return int(version)
