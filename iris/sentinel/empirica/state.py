"""Read one instance's transaction from Empirica's own files, without importing Empirica.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import sqlite3
import sys
from pathlib import Path
from typing import NamedTuple

from iris.errors import IrisError
from iris.processes import is_held, lineage
from iris.sentinel.rules import Transaction
from iris.sqlite import Reader, signature

GO_AHEAD_MARK = "[iris go-ahead]"
_OWNER_MARK = re.compile(r"\[iris owner (\d+-[0-9a-f]+)\]")

# `+phase` keeps SQLite off Empirica's index on that column, which would scan every session.
_PREFLIGHT = """
    SELECT id, session_id, transaction_id, know, uncertainty, ifnull(reasoning, '') || ifnull(reflex_data, '')
    FROM reflexes WHERE {} = ? AND +phase = 'PREFLIGHT' ORDER BY id DESC LIMIT 1
"""
# Empirica stores no transaction id when it cannot tell the project, or closes a session by itself.
_SINCE = """
    SELECT know, reflex_data FROM reflexes
    WHERE id > :row AND +phase = :phase
        AND (transaction_id = :transaction OR (session_id = :session AND (+transaction_id IS NULL OR :whole_session)))
    ORDER BY id DESC LIMIT 1
"""
_SESSION = "SELECT session_id FROM sessions WHERE instance_id IS ? {} ORDER BY rowid DESC LIMIT 1"


class Project(NamedTuple):
    root: Path
    database: Path

    @property
    def leases(self) -> Path:
        return self.root / ".empirica" / "iris" / "owners"

    def pointer(self, instance: str | None) -> Path:
        suffix = f"_{instance}".replace(":", "_").replace("%", "") if instance else ""
        return self.root / ".empirica" / f"active_transaction{suffix}.json"


class Reading(NamedTuple):
    transaction: Transaction | None = None
    row: int = 0
    """The PREFLIGHT's place in the database."""
    session: str | None = None
    owner: str | None = None


def default_database(project_dir: Path) -> Path:
    return project_dir / ".empirica" / "sessions" / "sessions.db"


def find_project(project_dir: Path) -> Project | None:
    """Empirica's database, if there is one. A named one counts even when it is missing."""
    named = os.environ.get("EMPIRICA_SESSION_DB")
    if not named:
        database = default_database(project_dir)
        return Project(project_dir, database) if os.path.lexists(database) else None
    database = Path(named).expanduser().absolute()
    home = database.parent.parent
    return Project(home.parent if home.name == ".empirica" else project_dir, database)


def owner_mark(token: str) -> str:
    """Written into a PREFLIGHT, this ties the transaction to a lease."""
    return f"[iris owner {token}]"


def named_instance() -> str | None:
    return os.environ.get("EMPIRICA_INSTANCE_ID") or os.environ.get("CLAUDE_INSTANCE_ID") or None


def current_instance() -> str | None:
    """The instance that the `empirica` command would take here (its `session_resolver.get_instance_id`)."""
    if named := named_instance():
        return named
    if pane := os.environ.get("TMUX_PANE"):
        return f"tmux_{pane.lstrip('%')}"
    if session := os.environ.get("TERM_SESSION_ID"):
        return f"term:{session[:16]}"
    if window := os.environ.get("WINDOWID"):
        return f"x11:{window}"
    if sys.platform == "win32":
        session = os.environ.get("WT_SESSION")
        return f"wt_{session[:16]}" if session else "win32_default"
    terminal = next((name for _, name in lineage(os.getpid()) if name), None)
    return f"term_{terminal.replace('/', '-')}" if terminal else None


class InstanceReader:
    def __init__(self, project: Project, instance: str | None) -> None:
        self.instance = instance
        self._database = project.database
        self._leases = project.leases
        self._pointer = project.pointer(instance)
        self._pointed: tuple[object, str | None, str | None] = (None, None, None)
        self._folder = self._pointer.parent
        self._claims: tuple[object, frozenset[str]] = (None, frozenset())
        self._reader = Reader(project.database, "ro")

    def read(self) -> Reading:
        try:
            reading, newest = self._reader.read(_read, self.instance, *self._follow_pointer())
            # Empirica updates the transaction file only when it is sure of the project, so the file may lag.
            if newest.row > reading.row and newest.transaction and newest.transaction.id not in self._claimed():
                reading = newest
            transaction = reading.transaction
            if transaction and reading.owner and not transaction.closed and not is_held(self._leases, reading.owner):
                return reading._replace(transaction=transaction._replace(abandoned=True))
        except (OSError, sqlite3.Error) as error:
            raise IrisError(
                f"Empirica's database {self._database} cannot be read: {error}. "
                "Restore it, or point EMPIRICA_SESSION_DB at the right one; `empirica doctor` may say more.",
                reason="ledger_unreadable",
            ) from None
        return reading

    def live_session(self) -> str | None:
        """The instance's newest session that has not ended."""
        try:
            return self._reader.read(_session, self.instance, "AND end_time IS NULL")
        except (OSError, sqlite3.Error):
            self.read()
            return None

    def _follow_pointer(self) -> tuple[str | None, str | None]:
        pointed = self._pointed
        try:
            file = signature(self._pointer)
            if file != pointed[0]:
                data = json.loads(self._pointer.read_bytes())
                pointed = self._pointed = (file, _text(data["transaction_id"]), _text(data.get("session_id")))
        except FileNotFoundError:
            return None, None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise IrisError(
                f"Empirica's transaction file {self._pointer} cannot be read ({type(error).__name__}: {error}). "
                "Remove it, and submit a new PREFLIGHT.",
                reason="ledger_unreadable",
            ) from None
        return pointed[1:]

    def _claimed(self) -> frozenset[str]:
        """The transactions that the files of other instances name: one session can serve several."""
        claims, folder = self._claims, signature(self._folder)
        if folder != claims[0]:
            names = set()
            for file in self._folder.glob("active_transaction*.json"):
                with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                    if file != self._pointer:
                        names.add(str(json.loads(file.read_bytes())["transaction_id"]))
            claims = self._claims = (folder, frozenset(names))
        return claims[1]

    def close(self) -> None:
        self._reader.close()


def _read(
    connection: sqlite3.Connection, instance: str | None, name: str | None, session: str | None
) -> tuple[Reading, Reading]:
    """The transaction that the instance's file names, and the newest one in the instance's sessions."""
    sessions = (session, _session(connection, instance, ""))
    newest = max((_transaction(connection, "session_id", key) for key in sessions), key=lambda reading: reading.row)
    return _transaction(connection, "transaction_id", name), newest


def _transaction(connection: sqlite3.Connection, column: str, key: str | None) -> Reading:
    rows = connection.execute(_PREFLIGHT.format(column), [key]).fetchall()
    if not rows:
        return Reading()
    row, session, name, know, uncertainty, text = rows[0]
    since = {"row": row, "session": session, "transaction": name, "whole_session": column == "session_id"}
    # A CHECK is read first: were a POSTFLIGHT to land between the two, it is still seen.
    checks = connection.execute(_SINCE, {**since, "phase": "CHECK"}).fetchall()
    closed = bool(connection.execute(_SINCE, {**since, "phase": "POSTFLIGHT"}).fetchall())
    owner = _OWNER_MARK.search(text)
    decision = _decision(checks[0][1]) if checks else None
    transaction = Transaction(
        name,
        _number(know),
        _number(uncertainty),
        decision,
        closed=closed,
        go_ahead=GO_AHEAD_MARK in text,
        checked_know=_number(checks[0][0]) if checks else None,
    )
    return Reading(transaction, row, session, owner[1] if owner else None)


def _session(connection: sqlite3.Connection, instance: str | None, condition: str) -> str | None:
    rows = connection.execute(_SESSION.format(condition), [instance]).fetchall()
    return _text(rows[0][0]) if rows else None


def _decision(reflex_data: str | None) -> str:
    try:
        return "proceed" if json.loads(reflex_data or "")["decision"] == "proceed" else "investigate"
    except (ValueError, KeyError, TypeError):
        return "investigate"


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _number(value: object) -> float | None:
    return value if isinstance(value, (int, float)) else None
