"""The pages that add things up: the overview, gate denials, heals and rules."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable

from iris.dashboard.charts import chart
from iris.dashboard.components import brief, dollars, link, table, tiles, when
from iris.dashboard.query import PAGE_SIZE, Query, pager
from iris.dashboard.traces import trace_link, trace_table
from iris.evaluation.builtin_rules import BUILT_IN
from iris.evaluation.history import DAY_S, History
from iris.markup import Html, duration, el
from iris.traces.records import iso

_PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days", "365": "A year"}
_RECENT_EVALUATIONS = 1000


def _period(query: Query, path: str) -> tuple[int, Html]:
    days = query.choice("days", _PERIODS, "30")
    choices = [
        el("strong", name, aria_current="true") if key == days else link(name, path, days=key)
        for key, name in _PERIODS.items()
    ]
    return int(days), el("nav.choices", choices, aria_label="Period")


def overview(history: History, query: Query) -> list[Html]:
    days, choices = _period(query, "/")
    width_s, count = (3600, 24) if days == 1 else (DAY_S, days)
    last = int(time.time() // width_s)
    starts = [bucket * width_s for bucket in range(last - count + 1, last + 1)]
    # One range of the index for each bar, which spares SQLite a sort of every row.
    each = "FROM json_each(?2) LEFT JOIN {} ON tenant = ?1 AND at >= value AND at < value + ?3 GROUP BY json_each.rowid"
    of_traces = "count(at), total(status = 'failed'), total(latency_ms), count(latency_ms), total(cost_usd)"
    of_evaluations = "count(score), total(score), total(passed), total(cost_usd)"
    period = json.dumps(starts), width_s
    traces = history.rows(f"SELECT {of_traces} {each.format('traces')}", *period) or [(0,) * 5] * count
    scores = history.rows(f"SELECT {of_evaluations} {each.format('evaluations')}", *period) or [(0,) * 4] * count
    total, failed, latency_ms, timed, cost_usd = map(sum, zip(*traces, strict=True))
    scored, _, passed, judge_usd = map(sum, zip(*scores, strict=True))
    denied = history.rows("SELECT count(*) FROM verdicts WHERE tenant = ?1 AND NOT allowed AND at >= ?2", starts[0])
    labels = [iso(start)[5:16].replace("T", " ") if days == 1 else iso(start)[:10] for start in starts]

    def over_time(values: Iterable[float | None]) -> list[tuple[str, float | None]]:
        return list(zip(labels, values, strict=True))

    spent = (trace[4] + score[3] or None for trace, score in zip(traces, scores, strict=True))
    means = (row[1] / row[0] if row[0] else None for row in scores)
    latest = history.store._traces("1 ORDER BY at DESC LIMIT 8", ())
    return [
        choices,
        tiles(
            [
                ("Traces", f"{total:,}"),
                ("Failed", f"{failed / total:.1%}" if total else "–"),
                ("Mean latency", duration(latency_ms / timed if timed else None)),
                ("Evals passed", f"{passed / scored:.1%}" if scored else "–"),
                ("Agent cost", dollars(cost_usd)),
                ("Judge cost", dollars(judge_usd)),
                ("Gate denials", f"{denied[0][0] if denied else 0:,}"),
            ]
        ),
        el(
            "div.charts",
            chart("Traces", over_time(row[0] or None for row in traces), "{:,.0f}".format),
            chart("Mean score", over_time(means), "{:.2f}".format, is_share=True),
            chart("Cost, agents and judge", over_time(spent), dollars),
        ),
        el("h2", "Latest"),
        trace_table(history, latest, "Nothing is stored yet. Try `iris demo`, or log a trace."),
    ]


def denials(history: History, query: Query) -> list[Html]:
    counts = history.rows("SELECT count(*) FROM verdicts WHERE tenant = ?1 AND NOT allowed")
    found = history.store._verdicts("NOT allowed ORDER BY at DESC LIMIT ? OFFSET ?", (PAGE_SIZE, query.offset))
    rows = [
        (
            when(one.timestamp),
            brief(one.call),
            one.rule or "–",
            brief(one.reason, 400),
            trace_link(history, one.trace_id),
        )
        for one in found
    ]
    return [
        el("p.quiet", "Calls that the sentinel or the policy refused, newest first."),
        table("Denials", ["Time", "Call", "#Rule", "Reason", "Run"], rows, "The gate has denied nothing."),
        pager(query, "/denials", counts[0][0] if counts else 0),
    ]


def heals(history: History, query: Query) -> list[Html]:
    days, choices = _period(query, "/heals")
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    found = history.rows(
        """WITH steps AS (SELECT lesson, step, count(*) AS healed, max(at) AS last, was, became, trace_id FROM heals
            WHERE tenant = ?1 AND at >= ?2 GROUP BY lesson, step ORDER BY healed DESC, last DESC LIMIT 100),
        runs AS (SELECT +agent_name AS lesson, count(*) AS runs FROM traces
            WHERE tenant = ?1 AND at >= ?2 AND framework = 'iris' GROUP BY 1)
        SELECT steps.*, runs FROM steps JOIN runs USING (lesson) ORDER BY healed DESC, last DESC""",
        time.time() - days * DAY_S,
    )
    rows = [
        (
            link(brief(lesson), "/runs", agent=lesson),
            step,
            f"{healed:,} of {runs:,}",
            brief(was, 160),
            brief(became, 160),
            el("a", when(iso(last)), href=f"/traces/{trace_id}"),
        )
        for lesson, step, healed, last, was, became, trace_id, runs in found
    ]
    headings = ["Lesson", "#Step", "#Runs healed", "The lesson names", "The page has", "Last healed"]
    advice = "A step that keeps healing names an element that has changed: update the lesson. Most healed first."
    return [el("p.quiet", advice), choices, table("Heals", headings, rows, "No step healed in this period.")]


def rules(history: History, query: Query) -> list[Html]:
    counted = history.rows(
        """SELECT json_extract(value, '$.ruleName'), total(NOT json_extract(value, '$.passed')), count(*)
        FROM (SELECT body FROM evaluations WHERE tenant = ?1 ORDER BY at DESC LIMIT ?2),
            json_each(body, '$.rule_results')
        WHERE json_extract(value, '$.skipped') IS NULL GROUP BY 1""",
        _RECENT_EVALUATIONS,
    )
    failures = {name: f"{failed:,.0f} of {ran:,}" for name, failed, ran in counted}
    deployed = [
        (
            [rule.name, el("div.quiet", rule.description)],
            rule.eval_type,
            rule.severity,
            [
                rule.definition.type,
                " ",
                el("code", brief(json.dumps(rule.definition.config, ensure_ascii=False), 200)),
            ],
            el("code", rule.id),
            failures.get(rule.definition.name, "–"),
        )
        for rule in history.rules()
    ]
    built_in = [(r.name, r.category, r.description, f"{r.weight:g}", failures.get(r.name, "–")) for r in BUILT_IN]
    none = "No rule is deployed. Add one with the deploy_rule tool, or from Python."
    return [
        el("p.quiet", f"Failures are counted over the latest {_RECENT_EVALUATIONS:,} evaluations."),
        el("h2", "Deployed"),
        table("Deployed rules", ["Name", "Category", "Severity", "Check", "Id", "#Failed"], deployed, none),
        el("h2", "Built in"),
        table("Built-in rules", ["Name", "Category", "Passes when the output", "#Weight", "#Failed"], built_in, ""),
    ]
