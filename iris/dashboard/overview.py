"""The pages that add things up: usage and the rules."""

from __future__ import annotations

import json
from collections import Counter

from iris.dashboard.charts import chart
from iris.dashboard.components import brief, dollars, sentence, table, tiles
from iris.dashboard.denials import counts_since
from iris.dashboard.query import Query, period
from iris.dashboard.traces import trace_table
from iris.evaluation.builtin_rules import BUILT_IN
from iris.evaluation.history import History
from iris.evaluation.results import Rule
from iris.markup import Html, duration, el

_RECENT_EVALUATIONS = 1000


def overview(history: History, query: Query) -> list[Html]:
    span = period(query, "/usage")
    starts, count = span.starts, len(span.starts)
    # One range of the index for each bar, which spares SQLite a sort of every row.
    each = "FROM json_each(?2) LEFT JOIN {} ON tenant = ?1 AND at >= value AND at < value + ?3 GROUP BY json_each.rowid"
    of_traces = "count(at), total(status = 'failed'), total(latency_ms), count(latency_ms), total(cost_usd)"
    of_evaluations = "count(score), total(score), total(passed), total(cost_usd)"
    bars = json.dumps(starts), span.width_s
    traces = history.rows(f"SELECT {of_traces} {each.format('traces')}", *bars) or [(0,) * 5] * count
    scores = history.rows(f"SELECT {of_evaluations} {each.format('evaluations')}", *bars) or [(0,) * 4] * count
    total, failed, latency_ms, timed, cost_usd = map(sum, zip(*traces, strict=True))
    scored, _, passed, judge_usd = map(sum, zip(*scores, strict=True))
    denied, by_policy = counts_since(history, starts[0])
    over_time = span.over_time
    spent = (trace[4] + score[3] or None for trace, score in zip(traces, scores, strict=True))
    means = (row[1] / row[0] if row[0] else None for row in scores)
    latest = history.store._traces("1 ORDER BY at DESC LIMIT 8", ())
    return [
        span.choices,
        tiles(
            [
                ("Traces", f"{total:,}"),
                ("Failed", f"{failed / total:.1%}" if total else "–"),
                ("Mean latency", duration(latency_ms / timed if timed else None)),
                ("Evals passed", f"{passed / scored:.1%}" if scored else "–"),
                ("Agent cost", dollars(cost_usd)),
                ("Judge cost", dollars(judge_usd)),
                ("Gate denials", f"{denied - by_policy:,}"),
                ("Policy refusals", f"{by_policy:,}"),
            ]
        ),
        el(
            "div.charts",
            chart("Traces", over_time(row[0] or None for row in traces), "{:,.0f}".format),
            chart("Mean score", over_time(means), "{:.2f}".format, is_share=True),
            chart("Cost, agents and judge", over_time(spent), dollars),
        ),
        el("h2", "Latest"),
        trace_table(history, latest, sentence("Nothing is stored yet. Try `iris demo`, or log a trace.")),
    ]


def _failures(history: History, deployed: list[Rule]) -> dict[str, str]:
    """By a deployed rule's id, or a built-in one's name."""
    counted = history.rows(
        """SELECT json_extract(value, '$.origin'), json_extract(value, '$.ruleName'),
            sum(NOT json_extract(value, '$.passed')), count(*)
        FROM (SELECT body FROM evaluations WHERE tenant = ?1 ORDER BY at DESC LIMIT ?2),
            json_each(body, '$.rule_results')
        WHERE json_extract(value, '$.skipped') IS NULL GROUP BY 1, 2""",
        _RECENT_EVALUATIONS,
    )
    named = [*((rule.name, rule.name) for rule in BUILT_IN), *((rule.definition.name, rule.id) for rule in deployed)]
    failed, ran = Counter[str](), Counter[str]()
    for origin, name, failures, count in counted:
        # The first release kept only the name, which counts where it is one rule's alone.
        owners = [name if origin == "built_in" else origin] if origin else [key for own, key in named if own == name]
        if len(owners) == 1:
            failed[owners[0]] += failures
            ran[owners[0]] += count
    return {key: f"{failed[key]:,} of {count:,}" for key, count in ran.items()}


def rules(history: History, query: Query) -> list[Html]:
    every = history.rules()
    failures = _failures(history, every)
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
            failures.get(rule.id, "–"),
        )
        for rule in every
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
