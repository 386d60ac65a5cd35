"""Search the trace store, and keep evaluations and rules in it. Every statement is scoped to the store's tenant."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from iris.errors import UsageError
from iris.evaluation.results import Rule, Summary
from iris.traces.records import Trace, epoch, iso
from iris.traces.store import TraceStore

SortBy = Literal["timestamp", "latency_ms", "cost_usd"]
_SORT_COLUMNS = {"timestamp": "at", "latency_ms": "latency_ms", "cost_usd": "cost_usd"}
DAY_S = 86400
LOWEST_SCORE = "round(min(score), 2)"


@dataclass(frozen=True)
class Filter:
    agent_name: str | None = None
    framework: str | None = None
    status: str | None = None
    since: str | None = None
    until: str | None = None
    min_score: float | None = None
    max_score: float | None = None
    among: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values that a column may have."""
    by_lowest_score: bool = False
    """Judge a trace by its lowest score, to two decimals, and not by any one of its evaluations."""

    def where(self, tenant: str) -> tuple[str, list[Any]]:
        scored = "trace_id IN (SELECT trace_id FROM evaluations WHERE tenant = ?1 AND score {} ?)"
        if self.by_lowest_score:
            each = "SELECT trace_id FROM evaluations WHERE tenant = ?1 AND score >= 0 GROUP BY trace_id"
            scored = f"trace_id IN ({each} HAVING {LOWEST_SCORE} {{}} ?)"
        until = epoch(self.until) if self.until else None
        if until is not None and len(str(self.until).strip()) <= 10:
            until += DAY_S - 1e-6  # A bare date means the whole of that day.
        conditions = {
            "tenant = ?1": tenant,
            "agent_name = ?": self.agent_name or None,
            "framework = ?": self.framework or None,
            "status = ?": self.status or None,
            "at >= ?": epoch(self.since) if self.since else None,
            "at <= ?": until,
            scored.format(">="): self.min_score,
            scored.format("<="): self.max_score,
            **{
                f"{column} IN (SELECT value FROM json_each(?))": json.dumps(self.among[column]) for column in self.among
            },
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        return " AND ".join(given), list(given.values())


class History:
    def __init__(self, store: TraceStore) -> None:
        self.store = store

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """`?1` in the statement is the tenant."""
        return self.store._read(sql, (self.store.tenant, *values))

    def find(
        self, wanted: Filter, sort_by: SortBy, descending: bool, limit: int, offset: int
    ) -> tuple[list[Trace], int]:
        """One page, and the number of traces that match."""
        where, values = wanted.where(self.store.tenant)
        order = "{} {direction}, rowid {direction}".format(
            _SORT_COLUMNS[sort_by], direction="DESC" if descending else "ASC"
        )
        # Row numbers are sorted first, so that the sort does not carry the texts along.
        page = f"SELECT rowid FROM traces WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?"
        sql = f"SELECT body, created FROM traces WHERE rowid IN ({page}) ORDER BY {order}"
        rows = self.store._read(sql, (*values, limit, offset))
        counted = self.store._read(f"SELECT count(*) FROM traces WHERE {where}", values)
        traces = [self.store._load(Trace, body, created_at=iso(created)) for body, created in rows]
        return traces, counted[0][0] if counted else 0

    def summary(self) -> Summary:
        """The last 24 hours."""
        since = time.time() - DAY_S
        recent = "FROM traces WHERE tenant = ?1 AND at >= ?2"
        totals = self.rows(f"SELECT count(*), avg(latency_ms), total(cost_usd), avg(status = 'failed') {recent}", since)
        count, latency_ms, cost_usd, error_rate = totals[0] if totals else (0, 0, 0, 0)
        passes = self.rows("SELECT avg(passed) FROM evaluations WHERE tenant = ?1 AND at >= ?2 AND score >= 0", since)
        hours = self.rows(f"SELECT CAST(at / 3600 AS INTEGER), count(*) {recent} GROUP BY 1 ORDER BY 1", since)
        agents = self.rows(f"SELECT +agent_name, count(*) {recent} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10", since)
        return Summary(
            total_traces=count,
            avg_latency_ms=round(latency_ms or 0, 2),
            total_cost_usd=round(cost_usd, 6),
            error_rate=error_rate or 0,
            eval_pass_rate=(passes[0][0] or 0) if passes else 0,
            traces_per_hour=[{"hour": iso(hour * 3600)[:19] + "Z", "count": count} for hour, count in hours],
            top_agents=[{"agent_name": name, "count": count} for name, count in agents],
        )

    def has_trace(self, trace_id: str) -> bool:
        return bool(self.rows("SELECT 1 FROM traces WHERE tenant = ?1 AND trace_id = ?2", trace_id))

    def require_trace(self, trace_id: str | None) -> None:
        if trace_id and not self.has_trace(trace_id):
            raise UsageError(
                f"There is no trace {trace_id[:40]!r}. Use an id from log_trace or get_traces, or leave it out.",
                reason="trace_not_found",
            )

    def save_evaluation(
        self, body: dict[str, Any], trace_id: str | None, eval_type: str, score: float | None, cost_usd: float = 0
    ) -> None:
        """`body` is the reply, with the texts that were judged. `cost_usd` is what judging them cost."""
        text = json.dumps(self.store._masked(body))
        row = (self.store.tenant, body["id"], trace_id or None, time.time(), eval_type, score, body["passed"], cost_usd)
        with self.store.batch():
            # A trace erased while the judge was at work must not get its text back.
            self.require_trace(trace_id)
            self.store._write("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, text))
        self.store._tidy_if_due()

    def evaluations(self, condition: str, values: Sequence[Any]) -> list[dict[str, Any]]:
        sql = f"SELECT trace_id, at, eval_type, score, body FROM evaluations WHERE tenant = ?1 AND {condition}"
        return [
            {**json.loads(body), "trace_id": trace_id, "created_at": iso(at), "eval_type": eval_type, "score": score}
            for trace_id, at, eval_type, score, body in self.rows(sql, *values)
        ]

    def evaluations_of(self, trace_id: str) -> list[dict[str, Any]]:
        return self.evaluations("trace_id = ?2 ORDER BY +at DESC", [trace_id])

    def rules(self) -> list[Rule]:
        """Read anew each time, so that a change by any process is in effect at once."""
        rows = self.rows("SELECT body FROM rules WHERE tenant = ?1 ORDER BY rowid")
        return [self.store._load(Rule, body) for (body,) in rows]

    def save_rule(self, rule: Rule) -> None:
        row = (self.store.tenant, rule.id, rule.name, json.dumps(rule.to_wire()))
        self.store._write("INSERT INTO rules VALUES (?, ?, ?, ?)", row)

    def delete_rule(self, rule_id: str) -> bool:
        return self.store._write("DELETE FROM rules WHERE tenant = ? AND id = ?", (self.store.tenant, rule_id)) > 0
