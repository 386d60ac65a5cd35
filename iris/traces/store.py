"""Keep traces, spans and gate verdicts in a local SQLite file that several processes can share.

A store speaks for one tenant: every statement is scoped to it. Each write is committed before it returns.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from iris.errors import IrisError
from iris.frozen import Frozen
from iris.sqlite import Values
from iris.traces import spool
from iris.traces.database import TraceDatabase
from iris.traces.owners import KILLED, Owners
from iris.traces.records import Span, Trace, Verdict, epoch, iso, without_turns
from iris.traces.schema import LINKED_TO_A_TRACE

if TYPE_CHECKING:
    from iris.settings import Settings

R = TypeVar("R", bound=Frozen)

_ENDPOINTS = ("IRIS_OTEL_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
_NEVER_MASKED = {"trace_id", "span_id", "parent_span_id", "timestamp", "start_time", "end_time", "id", "cost_usd"}
_TIDY_EVERY_S = 60
_PRUNE_AT_ONCE = 500


def _plain(value: Any) -> Any:
    return value.__dict__ if isinstance(value, Frozen) else str(value)


_to_json = json.JSONEncoder(separators=(",", ":"), default=_plain, skipkeys=True).encode


def _kind_and_reason(metadata: dict[str, Any]) -> tuple[str, str | None]:
    kind = "action" if metadata.get("loose") else "dry run" if metadata.get("dry_run") else "lesson"
    kind = "proof" if metadata.get("proof") else kind
    doubted = "unconfirmed" if kind == "lesson" and metadata.get("unconfirmed") else None
    return kind, str(metadata["reason"]) if metadata.get("reason") else doubted


class TraceStore:
    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        tenant: str = "local",
        timeout_ms: int = 5000,
        retention_days: float | None = None,
        mask_personal_data: bool = False,
    ) -> None:
        self.path = Path(path).absolute()
        self.tenant = tenant
        self.retention_days = retention_days
        self.mask_personal_data = mask_personal_data
        self._database = TraceDatabase(self.path, timeout_ms, self._tidy)
        self._owners = Owners(self.path, tenant)
        self._tidy_after = 0.0

    @classmethod
    def from_settings(cls, settings: Settings) -> TraceStore:
        return cls(
            settings.path(settings.db_path),
            tenant=settings.tenant,
            timeout_ms=settings.timeout_ms,
            retention_days=settings.retention_days,
            mask_personal_data=settings.mask_personal_data,
        )

    def __enter__(self) -> TraceStore:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A closed store opens again when it is next used."""
        self._database.close()
        self._owners.release()

    def batch(self) -> AbstractContextManager[None]:
        """Make several writes one transaction. Other writers wait meanwhile, so keep it short."""
        return self._database.transaction()

    def save_trace(self, trace: Trace) -> None:
        """Add or replace a trace. Its spans stay."""
        running = trace.framework == "iris" and trace.metadata.get("status") == "running"
        self._save_trace(self.tenant, self._fields(trace) | ({"owner": self._owners.own_token()} if running else {}))

    def save_span(self, trace_id: str, span: Span) -> None:
        self._save_span(self.tenant, trace_id, self._fields(span))

    def save_verdict(
        self,
        call: str,
        allowed: bool,
        rule: int | None,
        reason: str,
        trace_id: str | None = None,
        transaction_id: str | None = None,
        *,
        target: str = "",
        explanation: str = "",
    ) -> None:
        texts = {"call": call, "reason": reason or "", "target": target[:500], "explanation": explanation[:2000]}
        call, *words = self._masked(texts).values()
        self._database.write(
            "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (self.tenant, time.time(), call, allowed, rule, trace_id or None, transaction_id, *words),
        )

    def finish(self, trace: Trace, spans: Iterable[Span] = ()) -> None:
        """Save a trace's last state, with any spans not saved yet. Then export it, if a collector is set."""
        with self.batch():
            for span in spans:
                self.save_span(trace.trace_id, span)
            self.save_trace(trace)
        if any(map(os.environ.get, _ENDPOINTS)):
            from iris.traces import otlp

            otlp.export(self.get_trace(trace.trace_id), self.get_spans(trace.trace_id))
        self._tidy_if_due()

    def rescue(self, trace: Trace, spans: Iterable[Span] = ()) -> Path | None:
        """Put a trace that the database refused in a file, which the store takes in once it can. Never raises."""
        try:
            content = {
                "format_version": spool.FORMAT_VERSION,
                "tenant": self.tenant,
                "trace": self._fields(trace),
                "spans": [self._fields(span) for span in spans],
            }
            file = spool.write(self.path, _to_json(content))
        except (ValueError, RecursionError):
            return None
        self._tidy_after = 0
        return file

    def attach(self, trace_id: str, name: str, data: bytes) -> None:
        """Keep bytes with a trace. They are not masked."""
        self._database.write("REPLACE INTO attachments VALUES (?, ?, ?, ?)", (self.tenant, trace_id, name, data))

    def attachment(self, trace_id: str, name: str) -> bytes | None:
        sql = "SELECT data FROM attachments WHERE tenant = ? AND trace_id = ? AND name = ?"
        return next((bytes(data) for (data,) in self._read(sql, (self.tenant, trace_id, name))), None)

    def get_trace(self, trace_id: str) -> Trace | None:
        return next(iter(self._traces("trace_id = ?", (trace_id,))), None)

    def get_spans(self, trace_id: str) -> list[Span]:
        """In the order in which they were first saved."""
        sql = "SELECT body FROM spans WHERE tenant = ? AND trace_id = ? ORDER BY rowid"
        return [self._load(Span, body) for (body,) in self._read(sql, (self.tenant, trace_id))]

    def get_verdicts(self, trace_id: str | None) -> list[Verdict]:
        """A trace's verdicts, or with None those given outside any trace."""
        return self._verdicts("trace_id IS ? ORDER BY rowid", (trace_id,))

    def latest_run(self, lesson: str | None = None) -> Trace | None:
        """The browser run that started last, of any lesson or of this one."""
        named, values = ("AND kind IS NOT 'proof'", ()) if lesson is None else ("AND agent_name = ?", (lesson,))
        return next(
            iter(self._traces(f"framework = 'iris' {named} ORDER BY at DESC, rowid DESC LIMIT 1", values)), None
        )

    def delete_trace(self, trace_id: str) -> bool:
        """Erase a trace and all that is linked to it. Returns whether there was anything."""
        with self.batch():
            erased = self._erase(trace_id)
        if erased:
            # The write-ahead log still holds the text until it is emptied.
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return erased

    def prune(self) -> int:
        """Erase what is older than `retention_days`. Returns the number of traces erased."""
        if not self.retention_days:
            return 0
        old, erased = (self.tenant, time.time() - self.retention_days * 86400), 0
        sql = f"SELECT trace_id FROM traces WHERE tenant = ? AND at < ? LIMIT {_PRUNE_AT_ONCE}"
        while rows := self._read(sql, old):
            with self.batch():
                erased += sum(self._erase(trace_id) for (trace_id,) in rows)
        self._database.write("DELETE FROM evaluations WHERE tenant = ? AND at < ?", old)
        self._database.write("DELETE FROM verdicts WHERE tenant = ? AND trace_id IS NULL AND at < ?", old)
        return erased

    # The rest is shared with the modules that query the store, and is no part of the public API.

    def _read(self, sql: str, values: Values) -> list[Any]:
        """Reading a store that was never written leaves no file behind."""
        self._tidy_if_due()
        if self._database.is_open or os.path.exists(self.path) or any(spool.waiting(self.path)):
            return self._database.execute(sql, values)
        return []

    def _write(self, sql: str, values: Values) -> int:
        return self._database.write(sql, values)

    def _note_heals_saved(self, trace_id: str) -> None:
        """A run's heals are now in its lesson. That holds whether or not it can be noted."""
        with suppress(IrisError):
            self._write("UPDATE heals SET saved = 1 WHERE tenant = ? AND trace_id = ?", (self.tenant, trace_id))

    def _traces(self, condition: str, values: Sequence[Any]) -> list[Trace]:
        rows = self._read(f"SELECT body, created FROM traces WHERE tenant = ? AND {condition}", (self.tenant, *values))
        return [self._load(Trace, body, created_at=iso(created)) for body, created in rows]

    def _verdicts(self, condition: str, values: Sequence[Any]) -> list[Verdict]:
        names = ("call", "allowed", "rule", "reason", "trace_id", "transaction_id", "target", "explanation")
        sql = f"SELECT at, {', '.join(names)} FROM verdicts WHERE tenant = ? AND {condition}"
        return [
            Verdict(timestamp=iso(at), **dict(zip(names, rest, strict=True)))
            for at, *rest in self._read(sql, (self.tenant, *values))
        ]

    def _load(self, kind: type[R], body: str, **more: Any) -> R:
        try:
            return kind.model_validate({**json.loads(body), **more})
        except (ValueError, TypeError) as error:
            message = (
                f"The trace store {self.path} holds a damaged record. Move it aside, and Iris will start a new one."
            )
            raise IrisError(message, reason="store_corrupt") from error

    def _fields(self, record: Frozen) -> dict[str, Any]:
        return self._masked(record.__dict__)

    def _masked(self, fields: dict[str, Any]) -> dict[str, Any]:
        if not self.mask_personal_data:
            return fields
        from iris.screening.personal_data import mask_data

        plain = json.loads(_to_json(fields))
        return {name: value if name in _NEVER_MASKED else mask_data(value) for name, value in plain.items()}

    def _save_trace(self, tenant: str, trace: dict[str, Any]) -> None:
        trace_id, name, metadata, at = (
            trace["trace_id"],
            trace["agent_name"],
            trace["metadata"],
            epoch(trace["timestamp"]),
        )
        is_run = trace["framework"] == "iris"
        status = metadata.get("status") if is_run else None
        row = (tenant, trace_id, name, trace["framework"], at, time.time(), trace["latency_ms"], trace["cost_usd"])
        with self.batch():
            if status not in ("running", "ok", "failed"):
                sql = "SELECT 1 FROM spans WHERE tenant = ? AND trace_id = ? AND failed LIMIT 1"
                status = "failed" if self._database.execute(sql, (tenant, trace_id)) else "ok"
            self._database.write(
                """INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (tenant, trace_id) DO UPDATE SET kind = excluded.kind, reason = excluded.reason,
                agent_name = excluded.agent_name, framework = excluded.framework, at = excluded.at,
                latency_ms = excluded.latency_ms, cost_usd = excluded.cost_usd, status = excluded.status,
                body = excluded.body""",
                (*row, status, _to_json(trace), *(_kind_and_reason(metadata) if is_run else (None, None))),
            )
            heals = metadata.get("heals") if is_run else None
            for heal in heals if isinstance(heals, list | tuple) else ():
                if isinstance(heal, dict) and isinstance(step := heal.get("step"), int) and abs(step) < 2**31:
                    change = str(heal.get("before", "")), str(heal.get("after", ""))
                    path = without_turns(str(heal.get("path") or step))
                    sql = "REPLACE INTO heals VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"
                    self._database.write(sql, (tenant, trace_id, name, at, step, *change, path))
            with suppress(KeyError, TypeError, ValueError, OverflowError):  # Anyone may log a trace as a run.
                for claim in metadata.get("claims", ()) if is_run else ():
                    keys = tenant, trace_id, str(claim["site"]), str(claim["transaction_id"]), at
                    tally = float(claim["know"]), int(claim["worked"]), int(claim["steps"])
                    if 0 <= tally[0] <= 1 and 0 <= tally[1] <= tally[2] and 0 < tally[2] < 2**31:
                        self._database.write("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*keys, *tally))

    def _save_span(self, tenant: str, trace_id: str, span: dict[str, Any]) -> None:
        self._database.write(
            """INSERT INTO spans VALUES (?, ?, ?, ?, ?) ON CONFLICT (tenant, trace_id, span_id)
            DO UPDATE SET failed = excluded.failed, body = excluded.body""",
            (tenant, trace_id, span["span_id"], span["status_code"] == "ERROR", _to_json(span)),
        )

    def _erase(self, trace_id: str) -> bool:
        statements = [
            f"DELETE FROM {table} WHERE tenant = ? AND trace_id = ?" for table in ("traces", *LINKED_TO_A_TRACE)
        ]
        return sum(self._database.write(sql, (self.tenant, trace_id)) for sql in statements) > 0

    def _tidy_if_due(self) -> None:
        if self._database.is_open and time.monotonic() >= self._tidy_after:
            self._tidy()

    def _tidy(self) -> None:
        """Take in rescued traces, end killed runs and apply retention. What fails is tried at the next use."""
        self._tidy_after = time.monotonic() + _TIDY_EVERY_S
        try:
            with self._database.without_waiting():
                self._take_in_rescued()
                self._owners.bury(self._end_runs_of)
                self.prune()
        except IrisError:
            self._tidy_after = 0

    def _end_runs_of(self, owner: str, since: float) -> None:
        self._database.write(
            """UPDATE traces SET status = 'failed', reason = 'killed', body = json_patch(body, ?)
            WHERE tenant = ? AND at >= ? AND status = 'running' AND instr(body, ?) AND json_valid(body)""",
            (_to_json({"metadata": KILLED}), self.tenant, since, f'"owner":"{owner}"'),
        )

    def _take_in_rescued(self) -> None:
        for file, content in spool.waiting(self.path):
            with suppress(KeyError, TypeError, ValueError, OSError):
                with self.batch():
                    if not file.exists():
                        continue  # Another process took it in.
                    for span in content["spans"]:
                        self._save_span(content["tenant"], content["trace"]["trace_id"], span)
                    self._save_trace(content["tenant"], content["trace"])
                file.unlink()
                file.parent.rmdir()
