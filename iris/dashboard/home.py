"""The first page: the jobs, and whatever needs a person."""

from __future__ import annotations

import time

from iris.bulk.standing import TROUBLES
from iris.dashboard import heals, jobs
from iris.dashboard.components import link, tiles
from iris.dashboard.project import Project
from iris.dashboard.query import Query
from iris.dashboard.traces import trace_table
from iris.evaluation.history import DAY_S
from iris.markup import Html, el

_MOST_JOBS, _SHOWN = 50, 8
_DAYS = 30
# Beside max(), SQLite takes the other columns from the row that has the maximum.
_LAST_RUNS = """SELECT trace_id, status, reason, max(at) AS last FROM traces INDEXED BY runs_by_lesson
    WHERE tenant = ?1 AND kind = 'lesson' AND at >= ?2 AND status <> 'running' GROUP BY agent_name ORDER BY last DESC"""


def home(project: Project, query: Query) -> list[Html | None]:
    since = time.time() - _DAYS * DAY_S
    standings, total, trouble = jobs.listing(project, 0, _MOST_JOBS)
    troubled = [each for each in standings if jobs.needs_a_look(each)]
    ended_badly = (trace_id for trace_id, _, reason, _ in project.rows(_LAST_RUNS, since) if reason)
    # A row's trouble is shown with its job.
    runs = [run for run in map(project.store.get_trace, ended_badly) if run and not run.metadata.get("job")]
    shown = [*troubled, *(each for each in standings if each not in troubled)][: max(_SHOWN, len(troubled))]
    rows = sum(each.counts.get(status, 0) for each in troubled for status in TROUBLES)
    healing = len(heals.unfixed(project, since)[0])
    return [
        trouble,
        tiles(
            [
                ("Jobs that need a look", f"{len(troubled):,}"),
                ("Rows that need a look", f"{rows:,}"),
                ("Lessons in trouble", f"{len(runs):,}"),
                ("Steps that keep healing", link(f"{healing:,}", "/heals") if healing else "0"),
            ]
        ),
        el("h2", "Jobs"),
        jobs.job_table(shown),
        el("p", link(f"All {total:,} jobs", "/jobs")) if total > len(shown) else None,
        el("h2", "Lessons whose last run failed, or is not confirmed"),
        trace_table(project, runs[:_MOST_JOBS], f"None in the last {_DAYS} days.", runs=True),
    ]
