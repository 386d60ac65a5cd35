"""The ledger of a project that has no Empirica database.

Each owner (a browser, an MCP client, a go-ahead) has a random name that dies with it, and reads only its own rows,
so no program opens another's gate. Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from pathlib import Path
from typing import TYPE_CHECKING

from iris.errors import IrisError
from iris.sentinel.rules import Transaction, is_ready
from iris.sqlite import Database, Reader

if TYPE_CHECKING:
    from iris.sentinel.entries import Entry

_VERSION = 1
_WRITE_TIMEOUT_S = 30
_MAX_CONTEXT = 50_000
_SCHEMA = (
    """CREATE TABLE assessments (
        id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, owner TEXT NOT NULL, transaction_id TEXT NOT NULL,
        phase TEXT NOT NULL, know REAL NOT NULL, uncertainty REAL NOT NULL, decision TEXT,
        go_ahead INTEGER NOT NULL, note TEXT NOT NULL, context TEXT, at REAL NOT NULL)""",
    "CREATE INDEX assessments_by_owner ON assessments (owner, phase)",
    f"PRAGMA user_version = {_VERSION}",
)
_LATEST = """
    SELECT transaction_id, know, uncertainty,
        (SELECT decision FROM assessments WHERE owner = p.owner AND phase = 'check' AND id > p.id
         ORDER BY id DESC LIMIT 1),
        EXISTS (SELECT 1 FROM assessments WHERE owner = p.owner AND phase = 'postflight' AND id > p.id),
        go_ahead,
        (SELECT know FROM assessments WHERE owner = p.owner AND phase = 'check' AND id > p.id ORDER BY id DESC LIMIT 1)
    FROM assessments p WHERE owner = ? AND phase = 'preflight' ORDER BY id DESC LIMIT 1
"""
# Whole transactions, so that what is left of one never says something else.
_EXPIRE = """
    DELETE FROM assessments WHERE transaction_id IN
        (SELECT transaction_id FROM assessments WHERE tenant = ? GROUP BY 1 HAVING max(at) < ?)
"""


class EmbeddedLedger:
    def __init__(self, state_dir: Path, owner: str, tenant: str = "local", retention_days: float | None = None) -> None:
        self._path = state_dir / "ledger.db"
        self._owner = owner
        self._tenant = tenant
        self._retention_days = retention_days
        # Writable, since only such a connection can roll back what a killed writer left half done.
        self._reader = Reader(self._path, "rw")

    def state(self) -> Transaction | None:
        try:
            return self._reader.read(self._latest)
        except FileNotFoundError:
            return None
        except (OSError, sqlite3.Error) as error:
            raise self._failure("read", error) from None

    def _latest(self, connection: sqlite3.Connection) -> Transaction | None:
        if not self._has_schema(connection):
            return None
        for name, know, uncertainty, decision, closed, go_ahead, checked_know in connection.execute(
            _LATEST, [self._owner]
        ).fetchall():
            return Transaction(
                name,
                know,
                uncertainty,
                decision,
                closed=bool(closed),
                go_ahead=bool(go_ahead),
                checked_know=checked_know,
            )
        return None

    def _has_schema(self, connection: sqlite3.Connection | Database) -> bool:
        [(version,)] = connection.execute("PRAGMA user_version")
        if version > _VERSION:
            raise IrisError(
                f"The ledger {self._path} has format {version}, and this Iris reads up to {_VERSION}. Upgrade Iris.",
                reason="ledger_unreadable",
            )
        return bool(version)

    def submit(self, entry: Entry) -> None:
        current = None if entry.phase == "preflight" else self.state()
        decision = "proceed" if is_ready(entry.know, entry.uncertainty) else "investigate"
        row = (
            self._tenant, self._owner, current.id if current else os.urandom(16).hex(), entry.phase,
            entry.know, entry.uncertainty, decision if entry.phase == "check" else None,
            entry.go_ahead, entry.note, entry.context_json(_MAX_CONTEXT), time.time(),
        )  # fmt: skip
        try:
            with contextlib.closing(Database(self._path, _WRITE_TIMEOUT_S)) as database:
                database.execute("PRAGMA synchronous = NORMAL")
                with database.transaction():
                    for statement in () if self._has_schema(database) else _SCHEMA:
                        database.execute(statement)
                    database.execute("INSERT INTO assessments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                    if self._retention_days and entry.phase == "preflight":
                        database.execute("PRAGMA secure_delete = ON")
                        database.execute(_EXPIRE, (self._tenant, time.time() - self._retention_days * 86400))
        except (OSError, sqlite3.Error) as error:
            raise self._failure("written", error) from None

    def _failure(self, verb: str, error: Exception) -> IrisError:
        if isinstance(error, OSError) or any(word in str(error) for word in ("readonly", "unable to open", "full")):
            remedy = "Make its folder writable, or set IRIS_PROJECT_DIR to one that is."
        elif "locked" in str(error):
            remedy = "Close the program that holds it."
        else:
            remedy = "Move the file away and Iris starts a new one; it holds only past assessments."
        return IrisError(f"The ledger {self._path} cannot be {verb}: {error}. {remedy}", reason="ledger_unreadable")

    def describe(self) -> str:
        self.state()
        return f"embedded, in {self._path}"

    def close(self) -> None:
        self._reader.close()
