"""The steps that still need healing. One is fixed once its heal is saved, or a later run has passed without it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from iris.dashboard.components import brief, lesson_link, link, sentence, table, when
from iris.dashboard.query import PAGE_SIZE, Query, pager, period
from iris.evaluation.history import History
from iris.markup import Html, el
from iris.text import counted
from iris.traces.records import iso, without_turns

_RUNS = "FROM traces INDEXED BY runs_by_lesson WHERE tenant = ?1 AND kind = 'lesson' AND agent_name = ?2"
# A step's element is named with its row, which differs from run to run. A change is one to the name.
_CHANGE = "substr(became, 1, instr(became || ' in \"', ' in \"') - 1)"
# Beside max(), SQLite takes the other columns from the row that has the maximum.
_HEALED = f"""SELECT lesson, path, count(*) AS healed, max(heals.at) AS last, was, became, trace_id, saved
    FROM heals WHERE tenant = ?1 AND at >= ?2
        AND (SELECT kind FROM traces WHERE tenant = ?1 AND traces.trace_id = heals.trace_id) = 'lesson'
    GROUP BY lesson, path, {_CHANGE} ORDER BY healed DESC, last DESC"""
_LATER_RUNS = 20


class Change(NamedTuple):
    lesson: str
    """The one that was run. `path` is in that."""
    path: str
    runs: int
    last: float
    was: str
    became: str
    trace_id: str
    saved: bool


def unfixed(history: History, since: float) -> tuple[list[Change], int]:
    """Also how many are fixed."""

    @cache
    def steps_of(trace_id: str) -> set[tuple[str, object]]:
        marks = (each.attributes for each in history.store.get_spans(trace_id))
        return {(without_turns(str(m.get("iris.path") or m.get("iris.step"))), m.get("iris.status")) for m in marks}

    def shows_fixed(trace_id: str, path: str) -> bool:
        """A run that skipped the step, or never entered its branch, says nothing about it."""
        steps = steps_of(trace_id)
        return (path, "done") in steps or (path.isdecimal() and (path, "skipped") not in steps)

    def is_fixed(change: Change) -> bool:
        """A later run that healed the step another way has not done without it."""
        later = f"""SELECT trace_id {_RUNS} AND at > ?3 AND status = 'ok' AND NOT EXISTS (SELECT 1 FROM heals
            WHERE tenant = ?1 AND heals.trace_id = traces.trace_id AND path = ?4 AND NOT saved)
            ORDER BY at DESC LIMIT {_LATER_RUNS}"""
        runs = history.rows(later, change.lesson, change.last, change.path)
        return change.saved or any(shows_fixed(trace_id, change.path) for (trace_id,) in runs)

    found = [Change(*row) for row in history.rows(_HEALED, since)]
    left = [change for change in found if not is_fixed(change)]
    return left, len(found) - len(left)


def _owner(history: History, change: Change) -> tuple[object, str]:
    """The lesson whose file has the step, and the step's path there."""
    trace = None if change.path.isdecimal() else history.store.get_trace(change.trace_id)
    for heal in trace.metadata.get("heals", ()) if trace else ():
        if isinstance(heal, dict) and heal.get("lesson") and without_turns(str(heal.get("path"))) == change.path:
            caller = el("div.quiet", f"called by {brief(change.lesson, 60)}")
            return [lesson_link(str(heal["lesson"])), caller], str(heal.get("place"))
    return lesson_link(change.lesson), change.path


def heals(history: History, query: Query) -> list[Html]:
    span = period(query, "/heals")

    @cache
    def runs_of(lesson: str) -> int:
        return int(history.rows(f"SELECT count(*) {_RUNS} AND at >= ?3", lesson, span.starts[0])[0][0])

    left, fixed = unfixed(history, span.starts[0])
    rows = [
        (
            *_owner(history, change),
            f"{change.runs:,} of {runs_of(change.lesson):,}",
            brief(change.was, 160),
            brief(change.became, 160),
            link(when(iso(change.last)), f"/traces/{quote(change.trace_id)}"),
        )
        for change in left[query.offset :][:PAGE_SIZE]
    ]
    headings = ["Lesson", "#Step", "#Runs healed", "The lesson names", "The page has", "Last healed"]
    advice = "These steps name an element that has changed. To save a heal, run the lesson with `--heal update`."
    return [
        el("p.quiet", sentence(advice)),
        span.choices,
        table("Heals", headings, rows, "No step needs healing." if fixed else "No step healed in this period."),
        pager(query, "/heals", len(left)),
        el("p.quiet", f"Not listed: {counted(fixed, 'step')} fixed since." if fixed else None),
    ]
