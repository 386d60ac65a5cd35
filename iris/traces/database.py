"""One SQLite connection, opened at first use and shared by threads.

Whatever goes wrong underneath comes out as an IrisError, within the timeout.
"""

from __future__ import annotations

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from iris.errors import IrisError
from iris.traces import schema

Values = Sequence[Any] | Mapping[str, Any]
_LOCKED = sqlite3.OperationalError("database is locked")


class Database:
    def __init__(self, path: Path, timeout_ms: int, on_open: Callable[[], None]) -> None:
        self.path = path
        self._timeout_s = timeout_ms / 1000
        self._on_open = on_open
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inherited: list[sqlite3.Connection] = []
        self._pid = os.getpid()

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def write(self, sql: str, values: Values = ()) -> int:
        """Returns how many rows changed."""
        self._acquire()
        try:
            return self._execute(sql, values).rowcount
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error
        finally:
            self._lock.release()

    def read(self, sql: str, values: Values = ()) -> list[Any]:
        self._acquire()
        try:
            return self._execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error
        finally:
            self._lock.release()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner one joins the outer."""
        self._acquire()
        try:
            if self._connection is not None and self._connection.in_transaction:
                yield
                return
            self.write("BEGIN IMMEDIATE")
            try:
                yield
                self.write("COMMIT")
            except BaseException:
                if self._connection is not None:
                    with suppress(sqlite3.Error):
                        self._connection.rollback()
                raise
        finally:
            self._lock.release()

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """For housekeeping, which can be left for later when the database is busy."""
        self._acquire(wait=False)
        try:
            if self._connection is not None and self._connection.in_transaction:
                raise self._explain(_LOCKED)  # It would be undone if the caller's transaction were.
            self.read("PRAGMA busy_timeout = 0")
            try:
                yield
            finally:
                self.read(f"PRAGMA busy_timeout = {int(self._timeout_s * 1000)}")
        finally:
            self._lock.release()

    def close(self) -> None:
        self._acquire()
        try:
            connection, self._connection = self._connection, None
            if connection is not None:
                with suppress(sqlite3.Error):
                    connection.close()
        finally:
            self._lock.release()

    def _acquire(self, *, wait: bool = True) -> None:
        if self._pid != os.getpid():
            # SQLite forbids using, or even closing, a connection across a fork.
            self._inherited += [self._connection] if self._connection else []
            self._pid, self._connection, self._lock = os.getpid(), None, threading.RLock()
        if not self._lock.acquire(timeout=self._timeout_s if wait else 0):
            raise self._explain(_LOCKED)

    def _execute(self, sql: str, values: Values) -> sqlite3.Cursor:
        connection = self._connection or self._open()
        try:
            return connection.execute(sql, values)
        except UnicodeEncodeError:
            # Half of a surrogate pair, as a page can produce by cutting a string.
            if isinstance(values, Mapping):
                return connection.execute(sql, {key: _encodable(value) for key, value in values.items()})
            return connection.execute(sql, [_encodable(value) for value in values])

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + self._timeout_s
        connection = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            while True:
                try:
                    self._prepare(connection)
                    break
                except sqlite3.OperationalError as error:
                    # Switching to WAL does not wait for locks by itself, so the waiting is done here.
                    connection.rollback()
                    if "lock" not in str(error) or time.monotonic() >= deadline:
                        raise
                    time.sleep(0.005)
            connection.execute(f"PRAGMA busy_timeout = {int(self._timeout_s * 1000)}")
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        self._on_open()
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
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

    def _explain(self, error: Exception) -> IrisError:
        text, store = str(error), f"The trace store {self.path}"
        if isinstance(error, OSError):
            text = "disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else f"unable to open: {text}"
        if text.startswith("unable to open"):
            reason, message = "store_unwritable", f"cannot be opened ({error}). Check `db_path` and its permissions."
        elif "locked" in text or "locking" in text:
            reason, message = "store_locked", f"stayed locked for {self._timeout_s:g} s. Close the program holding it."
        elif "disk is full" in text or "disk I/O" in text:
            reason, message = "disk_full", f"cannot grow ({error}). Free some disk space, or set `db_path` elsewhere."
        elif "readonly" in text:
            reason, message = "store_unwritable", "is read-only. Check its permissions, or set `db_path` elsewhere."
        elif "too big" in text:
            reason, message = "too_large", "cannot hold a value of that size."
        else:
            reason, message = "store_corrupt", f"is damaged ({error}). Move it aside, and Iris will start a new one."
        return IrisError(f"{store} {message}", reason=reason)


def _encodable(value: Any) -> Any:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
