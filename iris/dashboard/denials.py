"""What the gate and the policy refused. The gate's refusals are verdicts; the policy's are how a run ended."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from iris.batch.results import StepResult
from iris.dashboard.components import FILTER_FORM, badge, brief, link, select, sentence, table, when
from iris.dashboard.query import PAGE_SIZE, Query, pager
from iris.evaluation.history import DAY_S, History
from iris.markup import Html, el
from iris.traces.records import epoch, iso
from iris.traces.refusals import POLICY_REASONS

_ALL = f"""SELECT at, call, rule, reason, target, explanation, trace_id FROM verdicts
    WHERE tenant = ?1 AND NOT allowed {{0}}
    UNION ALL SELECT at, '', NULL, reason, '', '', trace_id FROM traces
    WHERE tenant = ?1 AND reason IN {POLICY_REASONS} {{0}}"""
_REFUSERS = {"": "Either", "gate": "The gate", "policy": "The policy"}
_EXPLANATIONS = {
    "no_preflight": "There was no PREFLIGHT.",
    "transaction_closed": "The transaction had been closed.",
    "check_required": "The PREFLIGHT was too unsure, and no CHECK had followed it.",
    "check_investigate": "The latest CHECK said investigate.",
    "ledger_unreadable": "The ledger could not be read.",
}


def counts_since(history: History, since: float) -> tuple[int, int]:
    """How many refusals there were, and how many of them were the policy's."""
    sql = f"SELECT count(*), total(reason IN {POLICY_REASONS}) FROM ({_ALL.format('AND at >= ?2')})"
    return next(((total, int(by_policy)) for total, by_policy in history.rows(sql, since)), (0, 0))


def _refused_step(history: History, trace_id: str | None) -> StepResult | None:
    sql = """SELECT json_extract(body, '$.attributes."iris.receipt"') FROM spans
        WHERE tenant = ?1 AND trace_id = ?2 AND failed AND json_valid(body) LIMIT 1"""
    try:
        return next((StepResult.model_validate_json(receipt) for (receipt,) in history.rows(sql, trace_id)), None)
    except ValueError:
        return None


def _row(history: History, found: Sequence[Any]) -> Sequence[object]:
    at, call, rule, reason, target, explanation, trace_id = found
    trace = history.store.get_trace(trace_id) if trace_id else None
    step, page = _refused_step(history, trace.trace_id) if trace else None, ""
    if step:
        call, target = step.action_type.value, step.element.describe() if step.element else step.wanted
        page = "" if step.url == "about:blank" or step.url in target else step.url
    told = step.message if step else trace.metadata.get("message") if trace else None
    explanation = explanation or _EXPLANATIONS.get(reason) or told or reason
    words, _, lines = str(explanation).partition("would allow it:\n")
    words += "would allow it:" * bool(lines)
    by = "Policy" if reason in POLICY_REASONS else f"Gate rule {rule}" if rule else "Gate"
    return (
        when(iso(at)),
        badge(by),
        brief(call) or "–",
        [brief(target, 160) or "–", el("div.quiet", brief(page))],
        [sentence(brief(words, 500)), lines and el("pre", lines[:2000])],
        link(brief(trace.agent_name, 60), f"/traces/{quote(trace.trace_id)}") if trace else "–",
    )


def _table(history: History, found: Sequence[Sequence[object]]) -> Html:
    headings = ["Time", "Refused by", "Call", "Target", "Why", "Run"]
    rows = (_row(history, one) for one in found)
    return table("Denials", headings, rows, "Neither the gate nor the policy has refused anything.")


def of_trace(history: History, trace_id: str) -> list[Html]:
    found = history.rows(_ALL.format("AND trace_id = ?2"), trace_id)
    return [el("h2", "Denials"), _table(history, found)] if found else []


def denials(history: History, query: Query) -> list[Html]:
    by, since, until = query.choice("by", _REFUSERS), query.date("since"), query.date("until")
    filtered = f"""FROM ({_ALL.format("AND at >= ?2 AND at < ?3")}) AS denied
        WHERE (?4 = '' OR (reason IN {POLICY_REASONS}) = (?4 = 'policy'))
        AND (?5 = '' OR instr(replace(reason, '_', ' '), ?5))
        AND (?6 = '' OR trace_id IN (
            SELECT trace_id FROM traces WHERE tenant = ?1 AND instr(lower(agent_name), lower(?6))))"""
    span = epoch(since) if since else 0, epoch(until) + DAY_S if until else math.inf
    values = *span, by, query.text("reason").lower().replace("_", " "), query.text("agent")
    found = history.rows(f"SELECT * {filtered} ORDER BY at DESC LIMIT ?7 OFFSET ?8", *values, PAGE_SIZE, query.offset)
    total = next((count for (count,) in history.rows(f"SELECT count(*) {filtered}", *values)), 0)
    fields = {
        "Lesson": ("agent", "text"),
        "Reason": ("reason", "text"),
        "From": ("since", "date"),
        "To": ("until", "date"),
    }
    form = el(
        "form",
        select("Refused by", "by", _REFUSERS, by),
        (
            el("label", label, el("input", name=name, type=kind, value=query.text(name)))
            for label, (name, kind) in fields.items()
        ),
        el("button", "Filter"),
        link("Clear", "/denials") if query.values else None,
        **FILTER_FORM,
    )
    return [
        el("p.quiet", "Calls that the gate or the operator's policy refused, newest first."),
        form,
        _table(history, found) if found or not query.values else el("p.empty", "Nothing matches these filters."),
        pager(query, "/denials", total),
    ]
