"""The two databases under a job store, behind one small interface. Their errors come out as IrisErrors."""

from __future__ import annotations

import contextlib
import hashlib
import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from iris import sqlite
from iris.errors import IrisError, UsageError
from iris.sqlite import Values

_TIMEOUT_S = 30
_PASSWORD_PAIR = r"\w*password\s*=\s*('(\\.|[^'\\])*'|(\\.|\S)*) *"


class Database(Protocol):
    now: str
    """SQL for the database's own clock in seconds, which all machines then share."""
    has_schema: str

    def execute(self, sql: str, values: Values = ()) -> list[Any]:
        """Outside a transaction a statement may be sent twice, after a lost connection."""

    def execute_many(self, sql: str, rows: Sequence[Values]) -> None: ...

    def transaction(self) -> contextlib.AbstractContextManager[None]: ...

    def exclusively(self, name: str) -> contextlib.AbstractContextManager[bool]:
        """Whether the named lock was free. It is held for the block, or until the process dies."""

    def prepare_schema(self) -> None:
        """Keep others from making the tables at the same moment."""

    def isolate_tenants(self, table: str) -> None: ...

    def across_tenants(self, table: str) -> contextlib.AbstractContextManager[None]:
        """For a migration, inside its transaction."""

    def close(self) -> None: ...


class Sqlite(sqlite.Database):
    now = "((julianday('now') - 2440587.5) * 86400)"
    has_schema = "SELECT 1 FROM sqlite_master WHERE name = 'iris_schema'"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
            raise UsageError(
                f"Bulk runs need SQLite 3.35, and this Python has {sqlite3.sqlite_version}. Use a newer Python, or "
                "a PostgreSQL --store.",
                reason="sqlite_too_old",
            )
        super().__init__(path, _TIMEOUT_S)

    def prepare(self, connection: sqlite3.Connection) -> None:
        # An intent must outlast a power cut.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    def explain(self, error: Exception) -> IrisError:
        return IrisError(
            f"The job store {self.path} cannot be used: {error}. Check its disk and permissions, and keep the "
            "file: it is the record of which rows have written.",
            reason="job_store_failed",
        )

    @contextlib.contextmanager
    def exclusively(self, name: str) -> Iterator[bool]:
        # SQLite's own file lock works on every system.
        path = self.path.parent / "job-locks" / hashlib.sha256(name.encode()).hexdigest()[:24]
        with self._explained():
            path.parent.mkdir(exist_ok=True)
            lock = sqlite3.connect(path, timeout=0.2, isolation_level=None)
        with contextlib.closing(lock):
            with contextlib.suppress(sqlite3.OperationalError):
                lock.execute("BEGIN EXCLUSIVE")
            yield lock.in_transaction

    def prepare_schema(self) -> None:
        """A transaction here already excludes all others."""

    def isolate_tenants(self, table: str) -> None:
        """SQLite has no users, so the tenant in each statement is all there is."""

    def across_tenants(self, table: str) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


def without_password(url: str) -> str:
    """Of either form that libpq takes: a URL, or `name=value` pairs."""
    if "://" not in url:
        return re.sub(_PASSWORD_PAIR, "", url).strip()
    return re.sub(r"\w*password=[^&]*&?", "", re.sub(r"(?s)(://[^:/@]*):.*@", r"\1@", url)).rstrip("?&")


class Postgres:
    now = "CAST(extract(epoch FROM clock_timestamp()) AS DOUBLE PRECISION)"
    has_schema = "SELECT 1 FROM pg_tables WHERE tablename = 'iris_schema' AND schemaname = current_schema()"

    def __init__(self, url: str, tenant: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise UsageError(
                "A PostgreSQL store needs an extra: pip install 'empirica-iris[postgres]'", reason="missing_extra"
            ) from None
        self._psycopg, self._url, self._tenant = psycopg, url, tenant
        self._lock, self._in_transaction = threading.RLock(), False
        with self._explained():
            self._connection = self._connect()

    def _connect(self) -> Any:
        try:
            options = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": _TIMEOUT_S * 1000}
            options.update(self._psycopg.conninfo.conninfo_to_dict(self._url))  # type: ignore[arg-type]
        except self._psycopg.ProgrammingError:  # Its message would repeat the password.
            raise UsageError(
                "The store must be a URL like postgresql://USER:PASSWORD@HOST/DATABASE.", reason="bad_argument"
            ) from None
        connection = self._psycopg.connect(self._psycopg.conninfo.make_conninfo(**options), autocommit=True)  # type: ignore[arg-type]
        connection.execute("SELECT set_config('iris.tenant', %s, false)", (self._tenant,))
        if connection.execute("SHOW synchronous_commit").fetchall() == [("off",)]:
            connection.execute("SET synchronous_commit = on")  # An intent must outlast a crash of the server.
        return connection

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except self._psycopg.Error as error:
            cause = re.sub(r"\s+", " ", str(error).partition("\n")[0]).rstrip(".")
            raise IrisError(
                f"The PostgreSQL store cannot be used: {cause}. Check the server, and --store or IRIS_STORE.",
                reason="job_store_failed",
            ) from None

    def execute(self, sql: str, values: Values = ()) -> list[Any]:
        sql = sql.replace("?", "%s")
        with self._explained():
            try:
                cursor = self._connection.execute(sql, values or None)
            except self._psycopg.OperationalError:
                if self._in_transaction or not self._connection.closed:
                    raise
                self._connection = self._connect()
                cursor = self._connection.execute(sql, values or None)
            return list(cursor.fetchall()) if cursor.description else []

    def execute_many(self, sql: str, rows: Sequence[Values]) -> None:
        with self._explained(), self._connection.cursor() as cursor:
            cursor.executemany(sql.replace("?", "%s"), rows)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._in_transaction:
                yield
                return
            self.execute("BEGIN")
            self._in_transaction = True
            try:
                yield
                self.execute("COMMIT")
            except BaseException:
                with contextlib.suppress(self._psycopg.Error):
                    self._connection.execute("ROLLBACK")
                raise
            finally:
                self._in_transaction = False

    @contextlib.contextmanager
    def exclusively(self, name: str) -> Iterator[bool]:
        with self._explained():
            lock = self._connect()
            free = lock.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", (name,)).fetchone()[0]
        with contextlib.closing(lock):
            try:
                yield free
            finally:
                with contextlib.suppress(self._psycopg.Error):  # Closing frees it too, but a moment later.
                    lock.execute("SELECT pg_advisory_unlock_all()")

    def prepare_schema(self) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended('iris_schema', 0))")

    def isolate_tenants(self, table: str) -> None:
        self.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        self.execute(f"CREATE POLICY own_tenant ON {table} USING (tenant = current_setting('iris.tenant', true))")

    @contextlib.contextmanager
    def across_tenants(self, table: str) -> Iterator[None]:
        self.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY")
        yield  # After a failure, the rollback forces it again.
        self.execute(f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
