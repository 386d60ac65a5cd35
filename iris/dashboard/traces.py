"""The pages that list and show traces, browser runs and evaluations."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from iris.dashboard import denials
from iris.dashboard.components import FILTER_FORM, badge, brief, dollars, link, select, sentence, table, tiles, when
from iris.dashboard.query import PAGE_SIZE, Query, pager
from iris.evaluation.history import LOWEST_SCORE, Filter, History
from iris.markup import Html, duration, el
from iris.traces.records import Span, Trace, epoch, iso

_STATUSES = {"": "Any", "ok": "ok", "failed": "failed", "running": "running"}
_SORTS = {"timestamp": "Newest", "latency_ms": "Slowest", "cost_usd": "Costliest"}
_RESULTS = {"": "Any", "passed": "passed", "failed": "failed"}
_LONGEST_SHOWN = 20_000
_MOST_ROWS = 500


def trace_link(history: History, trace_id: str | None) -> object:
    found = history.rows("SELECT agent_name FROM traces WHERE tenant = ?1 AND trace_id = ?2", trace_id)
    return link(brief(found[0][0], 60), f"/traces/{quote(trace_id or '')}") if found else "–"


def _standing(history: History, trace: Trace) -> tuple[Html, str | None, str | None, object]:
    """Its status, kind, reason and lowest score. A veto can fail a high score, so a failure is shown beside it."""
    this = "WHERE tenant = ?1 AND trace_id = ?2"
    scored = f"SELECT {LOWEST_SCORE}, min(passed) FROM evaluations {this} AND score >= 0"
    found = history.rows(
        f"SELECT status, kind, reason, scored.* FROM traces, ({scored}) AS scored {this}", trace.trace_id
    )
    status, kind, reason, score, passed = found[0] if found else ("deleted", None, None, None, None)
    return badge(status), kind, reason, [badge("failed"), " ", _score(score)] if passed == 0 else _score(score)


def _reason(reason: str | None) -> Html | None:
    return badge(reason) if reason == "unconfirmed" else el("code", brief(reason, 40)) if reason else None


def _score(score: float | None) -> str:
    return "–" if score is None else f"{score:.2f}"


def trace_table(history: History, traces: Sequence[Trace], empty: str, *, runs: bool = False) -> Html:
    rows = []
    for trace in traces:
        status, kind, reason, score = _standing(history, trace)
        said = trace.metadata.get("message") or trace.metadata.get("url") if kind else trace.input or trace.output
        about = brief(str(said or "").partition("\n")[0] if kind else said, 130 if runs else 90)
        about = sentence(about) if kind and trace.metadata.get("message") else about
        rows.append(
            (
                when(iso(epoch(trace.timestamp))),
                link(brief(trace.agent_name, 60), f"/traces/{quote(trace.trace_id)}"),
                kind if runs else brief(trace.framework, 30),
                status,
                *((_reason(reason), about) if runs else ([reason and (_reason(reason), " "), about],)),
                duration(trace.latency_ms),
                *(() if runs else (dollars(trace.cost_usd),)),
                score,
            )
        )
    middle = (
        ["Kind", "Status", "Reason", "About", "#Latency"]
        if runs
        else ["Framework", "Status", "About", "#Latency", "#Cost"]
    )
    return table("Runs" if runs else "Traces", ["Time", "Name", *middle, "#Lowest score"], rows, empty)


def _values(history: History, column: str, condition: str = "1") -> list[str]:
    sql = f"SELECT DISTINCT {column} FROM traces WHERE tenant = ?1 AND {column} IS NOT NULL AND {condition}"
    return sorted(value for (value,) in history.rows(sql))


def _meant(typed: str, values: Sequence[str]) -> list[str]:
    """Whatever the case, in any script: the values that are this text, or else those that contain it."""

    def plain(text: str) -> str:
        return text.casefold().replace("_", " ")

    return [v for v in values if plain(v) == plain(typed)] or [v for v in values if plain(typed) in plain(v)]


def _listing(history: History, query: Query, path: str) -> list[Html]:
    def field(label: str, name: str, kind: str, **more: object) -> Html:
        return el("label", label, el("input", name=name, type=kind, value=query.text(name), **more))

    runs_only = path == "/runs"
    status = query.choice("status", _STATUSES)
    sort: Any = query.choice("sort", _SORTS, "timestamp")
    texts = {"agent_name": query.text("agent"), "reason": query.text("reason")}
    texts["framework"] = "" if runs_only else query.text("framework")
    wanted = Filter(
        framework="iris" if runs_only else None,
        among={column: _meant(text, _values(history, column)) for column, text in texts.items() if text},
        by_lowest_score=True,
        status=status,
        since=query.date("since"),
        until=query.date("until"),
        min_score=query.number("min_score", 0, 1),
        max_score=query.number("max_score", 0, 1),
    )
    found, total = history.find(wanted, sort, True, PAGE_SIZE, query.offset)
    names = _values(history, "agent_name", "kind = 'lesson'" if runs_only else "1")[:200]
    form = el(
        "form",
        field("Lesson" if runs_only else "Agent", "agent", "text", list="names"),
        el("datalist", [el("option", value=name) for name in names], id="names"),
        None if runs_only else field("Framework", "framework", "text"),
        select("Status", "status", _STATUSES, status),
        field("Reason", "reason", "text", list="reasons"),
        el("datalist", [el("option", value=name) for name in _values(history, "reason")[:200]], id="reasons"),
        field("From", "since", "date"),
        field("To", "until", "date"),
        field("Score from", "min_score", "number", min=0, max=1, step="any"),
        field("Score to", "max_score", "number", min=0, max=1, step="any"),
        select("Order", "sort", _SORTS, sort),
        el("button", "Filter"),
        link("Clear", path) if query.values else None,
        **FILTER_FORM,
    )
    empty = "Nothing matches these filters." if query.values else f"No {path[1:]} are stored yet."
    return [form, trace_table(history, found, empty, runs=runs_only), pager(query, path, total)]


def runs(history: History, query: Query) -> list[Html]:
    return _listing(history, query, "/runs")


def traces(history: History, query: Query) -> list[Html]:
    return _listing(history, query, "/traces")


def evaluations(history: History, query: Query) -> list[Html]:
    result = query.choice("result", _RESULTS)
    condition = {"": "1", "passed": "passed", "failed": "NOT passed AND score >= 0"}[result]
    counts = history.rows(f"SELECT count(*) FROM evaluations WHERE tenant = ?1 AND {condition}")
    found = history.evaluations(f"{condition} ORDER BY at DESC LIMIT ?2 OFFSET ?3", (PAGE_SIZE, query.offset))
    return [
        el("form", select("Result", "result", _RESULTS, result), el("button", "Filter"), **FILTER_FORM),
        _evaluation_table(history, found),
        pager(query, "/evaluations", counts[0][0] if counts else 0),
    ]


def _evaluation_table(history: History, found: Sequence[dict[str, Any]]) -> Html:
    rows = [
        (
            when(one["created_at"]),
            f"judge: {one['template']}"
            if "template" in one
            else "citations"
            if "citations" in one
            else one["eval_type"],
            badge("no verdict" if one["score"] is None else "passed" if one["passed"] else "failed"),
            _score(one["score"]),
            [
                el("div", brief(line, 300))
                for line in one.get("suggestions") or [one.get("rationale", one.get("message"))]
            ],
            brief(one.get("output_text")),
            trace_link(history, one["trace_id"]),
        )
        for one in found
    ]
    return table("Evaluations", ["Time", "Kind", "Result", "#Score", "Why", "Output", "Trace"], rows, "No evaluations.")


def _block(value: object) -> Html:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    return el("pre", brief(text, _LONGEST_SHOWN))


def _span_row(span: Span) -> Sequence[object]:
    took_ms = (epoch(span.end_time) - epoch(span.start_time)) * 1000 if span.end_time else None
    more = span.model_dump(include={"attributes", "events"}, exclude_defaults=True)
    details = el("details", el("summary", "Attributes"), _block(more)) if more else None
    message = brief(span.status_message, 400)
    return brief(span.name), span.kind, badge(span.status_code.lower()), duration(took_ms), [message, details]


def detail(history: History, trace: Trace) -> list[Html]:
    status, _, reason, score = _standing(history, trace)
    facts = [
        ("Status", [status, " ", _reason(reason)]),
        ("Framework", brief(trace.framework, 30) or "–"),
        ("Latency", duration(trace.latency_ms)),
        ("Cost", dollars(trace.cost_usd)),
        ("Lowest score", score),
    ]
    report = link("Open the run report", f"/traces/{quote(trace.trace_id)}/report")
    started = when(iso(epoch(trace.timestamp)))
    parts = [
        el("p", started, " · ", el("code", trace.trace_id), [" · ", report] if trace.framework == "iris" else None),
        tiles(facts),
    ]
    fields = trace.model_dump(exclude_none=True)
    for name in ("input", "output"):
        parts += [el("h2", name.capitalize()), _block(fields[name])] if fields.get(name) else []
    spans = history.store.get_spans(trace.trace_id)
    parts += [
        el("h2", "Spans" if len(spans) <= _MOST_ROWS else f"Spans (the first {_MOST_ROWS} of {len(spans):,})"),
        table("Spans", ["Name", "Kind", "Status", "#Took", "Details"], map(_span_row, spans[:_MOST_ROWS]), "No spans."),
        el("h2", "Evaluations"),
        _evaluation_table(history, history.evaluations_of(trace.trace_id)),
    ]
    parts += denials.of_trace(history, trace.trace_id)
    for name in ("tool_calls", "token_usage", "metadata"):
        parts += [el("h2", name.replace("_", " ").capitalize()), _block(fields[name])] if fields.get(name) else []
    return parts
