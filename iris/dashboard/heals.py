"""The steps that still need healing. One is fixed once its heal is saved, or a later run has passed without it."""

from __future__ import annotations

from functools import cache
from urllib.parse import quote

from iris.dashboard.components import brief, lesson_link, link, sentence, table, when
from iris.dashboard.query import PAGE_SIZE, Query, pager, period
from iris.evaluation.history import History
from iris.markup import Html, el
from iris.text import counted
from iris.traces.records import iso, without_turns

_RUNS = "FROM traces INDEXED BY runs_by_lesson WHERE tenant = ?1 AND kind = 'lesson' AND agent_name = ?2"
# Beside max(), SQLite takes the other columns from the row that has the maximum.
_HEALED = """SELECT lesson, path, count(*) AS healed, max(heals.at) AS last, was, became, trace_id, saved
    FROM heals WHERE tenant = ?1 AND at >= ?2
        AND (SELECT kind FROM traces WHERE tenant = ?1 AND traces.trace_id = heals.trace_id) = 'lesson'
    GROUP BY lesson, path ORDER BY healed DESC, last DESC"""
_LATER_RUNS = 20


def heals(history: History, query: Query) -> list[Html]:
    span = period(query, "/heals")

    @cache
    def steps_of(trace_id: str) -> set[tuple[str, object]]:
        marks = (each.attributes for each in history.store.get_spans(trace_id))
        return {(without_turns(str(m.get("iris.path") or m.get("iris.step"))), m.get("iris.status")) for m in marks}

    def shows_fixed(trace_id: str, path: str) -> bool:
        """A run that skipped the step, or never entered its branch, says nothing about it."""
        steps = steps_of(trace_id)
        return (path, "done") in steps or (path.isdecimal() and (path, "skipped") not in steps)

    def is_fixed(lesson: str, path: str, last: float) -> bool:
        later = f"SELECT trace_id {_RUNS} AND at > ?3 AND status = 'ok' ORDER BY at DESC LIMIT {_LATER_RUNS}"
        return any(shows_fixed(trace_id, path) for (trace_id,) in history.rows(later, lesson, last))

    @cache
    def runs_of(lesson: str) -> int:
        return int(history.rows(f"SELECT count(*) {_RUNS} AND at >= ?3", lesson, span.starts[0])[0][0])

    found = history.rows(_HEALED, span.starts[0])
    left = [row for row in found if not (row[7] or is_fixed(row[0], row[1], row[3]))]
    rows = [
        (
            lesson_link(lesson),
            path,
            f"{healed:,} of {runs_of(lesson):,}",
            brief(was, 160),
            brief(became, 160),
            link(when(iso(last)), f"/traces/{quote(trace_id)}"),
        )
        for lesson, path, healed, last, was, became, trace_id, _ in left[query.offset :][:PAGE_SIZE]
    ]
    headings = ["Lesson", "#Step", "#Runs healed", "The lesson names", "The page has", "Last healed"]
    advice = "These steps name an element that has changed. To save a heal, run the lesson with `--heal update`."
    fixed = len(found) - len(left)
    return [
        el("p.quiet", sentence(advice)),
        span.choices,
        table("Heals", headings, rows, "No step needs healing." if fixed else "No step healed in this period."),
        pager(query, "/heals", len(left)),
        el("p.quiet", f"Not listed: {counted(fixed, 'step')} fixed since." if fixed else None),
    ]
