"""The trace store's file: its versions, and what its failures mean."""

from __future__ import annotations

import errno
import sqlite3
from collections.abc import Callable
from pathlib import Path

from iris.errors import IrisError
from iris.sqlite import Database
from iris.traces import schema


class TraceDatabase(Database):
    def __init__(self, path: Path, timeout_ms: int, on_open: Callable[[], None]) -> None:
        super().__init__(path, timeout_ms / 1000)
        self._on_open = on_open

    def opened(self) -> None:
        self._on_open()

    def prepare(self, connection: sqlite3.Connection) -> None:
        version = self._version(connection)
        # An empty file has nothing to lose, and each sync would cost a first run milliseconds.
        connection.execute(f"PRAGMA synchronous = {'NORMAL' if version else 'OFF'}")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA cache_size = -512")  # In KiB. Most pages are written once, and never read here.
        if version < schema.VERSION:
            connection.execute("BEGIN IMMEDIATE")
            for migration in schema.MIGRATIONS[self._version(connection) :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {schema.VERSION}")
            connection.execute("COMMIT")

    def _version(self, connection: sqlite3.Connection) -> int:
        version, owner, tables = connection.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > schema.VERSION:
            raise IrisError(
                f"The trace store {self.path} has version {version}, and this Iris reads up to {schema.VERSION}. "
                "Upgrade Iris, or set `db_path` to another file.",
                reason="store_too_new",
            )
        if tables and owner != schema.APPLICATION_ID:
            raise IrisError(
                f"{self.path} is another program's database, and was left as it is. Set `db_path` to another file.",
                reason="store_corrupt",
            )
        return int(version)

    def explain(self, error: Exception) -> IrisError:
        text, store = str(error), f"The trace store {self.path}"
        if isinstance(error, OSError):
            text = "disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else f"unable to open: {text}"
        if text.startswith("unable to open"):
            reason, message = "store_unwritable", f"cannot be opened ({error}). Check `db_path` and its permissions."
        elif "locked" in text or "locking" in text:
            reason, message = "store_locked", f"stayed locked for {self.timeout_s:g} s. Close the program holding it."
        elif "disk is full" in text or "disk I/O" in text:
            reason, message = "disk_full", f"cannot grow ({error}). Free some disk space, or set `db_path` elsewhere."
        elif "readonly" in text:
            reason, message = "store_unwritable", "is read-only. Check its permissions, or set `db_path` elsewhere."
        elif "too big" in text:
            reason, message = "too_large", "cannot hold a value of that size."
        else:
            reason, message = "store_corrupt", f"is damaged ({error}). Move it aside, and Iris will start a new one."
        return IrisError(f"{store} {message}", reason=reason)
