"""SQLite connections that threads can share: one for a database that Iris writes, and one for watching a database.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, TypeVar, cast

T = TypeVar("T")

Values = Sequence[Any]

_READ_TIMEOUT_S = 5
_LOCKED = sqlite3.OperationalError("database is locked")


class Database:
    """Opened at first use. Whatever goes wrong comes out as the subclass's own error, within the timeout."""

    def __init__(self, path: Path, timeout_s: float) -> None:
        self.path, self.timeout_s = path, timeout_s
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inherited: list[sqlite3.Connection] = []
        self._pid = os.getpid()

    def prepare(self, connection: sqlite3.Connection) -> None:
        """Set up a new connection. Tried again while the database is locked."""

    def opened(self) -> None:
        """Called once a new connection can be used."""

    def explain(self, error: Exception) -> Exception:
        return error

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def execute(self, sql: str, values: Values = ()) -> list[Any]:
        with self._explained():
            return self._cursor(sql, values).fetchall()

    def write(self, sql: str, values: Values = ()) -> int:
        """Returns how many rows changed."""
        with self._explained():
            return self._cursor(sql, values).rowcount

    def execute_many(self, sql: str, rows: Sequence[Values]) -> None:
        with self._explained():
            self._connect().executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner one joins the outer."""
        with self._locked():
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

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """For housekeeping, which can be left for later when the database is busy."""
        with self._locked(wait=False):
            if self._connection is not None and self._connection.in_transaction:
                raise self.explain(_LOCKED)  # It would be undone if the caller's transaction were.
            self.execute("PRAGMA busy_timeout = 0")
            try:
                yield
            finally:
                self.execute(f"PRAGMA busy_timeout = {int(self.timeout_s * 1000)}")

    def close(self) -> None:
        with self._locked(), suppress(sqlite3.Error):
            connection, self._connection = self._connection, None
            if connection is not None:
                connection.close()

    @contextmanager
    def _locked(self, *, wait: bool = True) -> Iterator[None]:
        if self._pid != os.getpid():
            # SQLite forbids using, or even closing, a connection across a fork.
            self._inherited += [self._connection] if self._connection else []
            self._pid, self._connection, self._lock = os.getpid(), None, threading.RLock()
        if not self._lock.acquire(timeout=self.timeout_s if wait else 0):
            raise self.explain(_LOCKED)
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._locked():
                yield
        except (sqlite3.Error, OSError) as error:
            raise self.explain(error) from error

    def _cursor(self, sql: str, values: Values) -> sqlite3.Cursor:
        connection = self._connect()
        try:
            return connection.execute(sql, values)
        except UnicodeEncodeError:  # Half of a surrogate pair, as a page can produce by cutting a string.
            whole = [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values]
            return connection.execute(sql, whole)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is not None:
            return self._connection
        self.path.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + self.timeout_s
        connection = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            while True:
                try:
                    self.prepare(connection)
                    break
                except sqlite3.OperationalError as error:
                    # Switching to WAL does not wait for locks by itself, so the waiting is done here.
                    connection.rollback()
                    if "lock" not in str(error) or time.monotonic() >= deadline:
                        raise
                    time.sleep(0.005)
            connection.execute(f"PRAGMA busy_timeout = {int(self.timeout_s * 1000)}")
            _make_private(self.path)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        self.opened()
        return connection


def _make_private(database: Path) -> None:
    """For its owner alone, also if it was made otherwise. SQLite gives later journals the database's own mode."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # There is no such journal, or the file is another user's.
            path = os.path.realpath(database) + suffix
            if (mode := os.stat(path).st_mode) & 0o077:
                os.chmod(path, mode & 0o700)


def file_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a UNC path goes into the path: `file:////server/share`."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def signature(path: str | Path) -> tuple[int, ...] | None:
    """Changes when the file is written or replaced. None if there is no such file."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Reader:
    """Asks again only when the database has changed."""

    def __init__(self, path: Path, mode: str) -> None:
        self._path = str(path)
        self._uri = f"{file_uri(path.absolute())}?mode={mode}"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._file: object = None
        self._asked: object = None
        self._answer: object = None

    def read(self, query: Callable[..., T], *arguments: Any) -> T:
        """`query(connection, *arguments)`, as of now. Raises OSError or sqlite3.Error."""
        with self._lock:
            try:
                return self._read(query, arguments)
            except BaseException:
                self._disconnect()
                raise

    def _read(self, query: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        file = signature(self._path), os.getpid()
        if self._connection is None or file != self._file:
            # A connection goes on answering from a file that was deleted, replaced or overwritten.
            self._disconnect()
            if file[0] is None:
                raise FileNotFoundError("there is no such file")
            self._connection = sqlite3.connect(self._uri, timeout=_READ_TIMEOUT_S, uri=True, check_same_thread=False)
            self._file = file
        asked = query, arguments, self._connection.execute("PRAGMA data_version").fetchall()
        if asked != self._asked:
            self._answer, self._asked = query(self._connection, *arguments), asked
        return cast(T, self._answer)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._asked = None

    def close(self) -> None:
        with self._lock:
            self._disconnect()
