"""The `know` that agents claimed, against the share of their steps that worked."""

from __future__ import annotations

from urllib.parse import quote

from iris.dashboard.charts import gap
from iris.dashboard.components import badge, brief, link, sentence, table, tiles, when
from iris.dashboard.query import PAGE_SIZE, Query, period
from iris.evaluation.history import History
from iris.markup import Html, el
from iris.traces.claims import TOTALS
from iris.traces.records import iso

_FIGURES = ["#Claimed", "#Measured", "#Steps that worked", "Claimed ○ and measured ●"]
_LATEST = 20
# Less than this is noise on a few steps.
_OVERCONFIDENT_BY = 0.15


def _figures(claimed: float, worked: int, steps: int) -> list[object]:
    over = badge("overconfident") if claimed - worked / steps > _OVERCONFIDENT_BY else None
    drawn = el("div.beside", gap(claimed, worked / steps), over)
    return [f"{claimed:.2f}", f"{worked / steps:.2f}", f"{worked:,} of {steps:,}", drawn]


def assessments(history: History, query: Query) -> list[Html]:
    span = period(query, "/assessments")
    within = "FROM claims WHERE tenant = ?1 AND at >= ?2"
    sites = history.rows(f"SELECT +site, {TOTALS} {within} GROUP BY 1 ORDER BY 4 DESC", span.starts[0])
    about = "The `know` of the PREFLIGHT or CHECK that opened the gate, beside the share of steps that then worked."
    head = [el("p.quiet", sentence(about), " A person's own go-ahead claims nothing."), span.choices]
    if not sites:
        return [*head, el("p.empty", "No step ran under an assessment in this period.")]
    worked, steps = sum(row[2] for row in sites), sum(row[3] for row in sites)
    claimed = sum(row[1] * row[3] for row in sites) / steps
    newest = f"SELECT DISTINCT transaction_id FROM (SELECT transaction_id {within} ORDER BY at DESC) LIMIT {_LATEST}"
    latest = history.rows(
        f"""SELECT max(at), trace_id, site, {TOTALS} FROM claims INDEXED BY claims_by_transaction
        WHERE tenant = ?1 AND transaction_id IN ({newest}) GROUP BY transaction_id ORDER BY 1 DESC""",
        span.starts[0],
    )
    by_site = [(brief(site) or "–", *_figures(*tally)) for site, *tally in sites[:PAGE_SIZE]]
    by_time = [
        (link(when(iso(at)), f"/traces/{quote(trace_id)}"), brief(site) or "–", *_figures(*tally))
        for at, trace_id, site, *tally in latest
    ]
    return [
        *head,
        tiles([("Claimed", f"{claimed:.2f}"), ("Measured", f"{worked / steps:.2f}"), ("Steps", f"{steps:,}")]),
        el("h2", "By site" if len(sites) <= PAGE_SIZE else f"By site (the busiest {PAGE_SIZE} of {len(sites):,})"),
        table("Sites", ["Site", *_FIGURES], by_site, ""),
        el("h2", "Latest transactions"),
        table("Transactions", ["Last run", "Site", *_FIGURES], by_time, ""),
    ]
