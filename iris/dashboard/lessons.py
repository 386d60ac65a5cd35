"""Lessons: their steps, how often they work, and why they last did not. Dry runs and single actions do not count."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from iris.dashboard.charts import chart, spark
from iris.dashboard.components import Page, badge, brief, lesson_link, link, sentence, table, tiles, when
from iris.dashboard.project import Project
from iris.dashboard.query import PAGE_SIZE, Period, Query, pager, period
from iris.dashboard.traces import trace_table
from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import masked
from iris.lessons.tree import walk
from iris.lessons.wording import describe_outcome, describe_step
from iris.markup import Html, el
from iris.report.stored_run import read_run
from iris.traces.records import iso, without_turns

_RUNS = "traces INDEXED BY runs_by_lesson"
_OF_LESSON = "tenant = ?1 AND kind = 'lesson' AND agent_name = ?2"
_MOST_BARS = 30


class _Bucket(NamedTuple):
    runs: int
    failed: int
    unconfirmed: int


def _buckets(project: Project, name: str, starts: Sequence[int], width_s: int) -> list[_Bucket]:
    found = project.rows(
        f"""SELECT count(at), ifnull(sum(status = 'failed'), 0), ifnull(sum(reason = 'unconfirmed'), 0)
        FROM json_each(?3) LEFT JOIN {_RUNS} ON {_OF_LESSON} AND at >= value AND at < value + ?4 AND status <> 'running'
        GROUP BY json_each.rowid""",
        name,
        json.dumps(starts),
        width_s,
    )
    return [_Bucket(*row) for row in found] or [_Bucket(0, 0, 0)] * len(starts)


def _total(buckets: Sequence[_Bucket]) -> _Bucket:
    return _Bucket(*map(sum, zip(*buckets, strict=True)))


def _success(bucket: _Bucket) -> str:
    """Rounded down, so that one failure in thousands is not 100%."""
    return f"{(bucket.runs - bucket.failed) * 1000 // bucket.runs / 10:g}%" if bucket.runs else "–"


def _latest(project: Project, name: str, condition: str, most: int = 1) -> list[str]:
    sql = f"SELECT trace_id FROM {_RUNS} WHERE {_OF_LESSON} AND {condition} ORDER BY at DESC LIMIT {most}"
    return [trace_id for (trace_id,) in project.rows(sql, name)]


def _file(project: Project, name: str) -> BrowserLesson | IrisError | None:
    try:
        return masked(project.lessons.load(name))
    except IrisError as error:
        return None if error.reason in ("lesson_not_found", "bad_lesson_name") else error


def _steps(project: Project, name: str, file: BrowserLesson | IrisError | None) -> list[tuple[str, str, str]]:
    """Each step's path, words and expected outcome. A lesson kept elsewhere is known by its last run."""
    if isinstance(file, BrowserLesson):
        return [(path, describe_step(step), describe_outcome(step)) for path, step in walk(file)]
    receipts = [
        step for run in _latest(project, name, "status <> 'running'") for step in read_run(project.store, run).steps
    ]
    first = {without_turns(step.path): step for step in receipts if step.step}
    return [(path, f"{step.action_type.value} {step.wanted}", "") for path, step in first.items()]


def _last_failure(project: Project, name: str) -> object:
    for trace in map(project.store.get_trace, _latest(project, name, "status = 'failed'")):
        if trace:
            report = link(when(trace.timestamp), f"/traces/{quote(trace.trace_id)}/report")
            said = str(trace.metadata.get("message") or "").partition("\n")[0]
            return report, " ", el("code", trace.metadata.get("reason")), el("div", sentence(brief(said, 160)))
    return "–"


def _row(project: Project, name: str, last_at: float | None, span: Period) -> Sequence[object]:
    every = -(-len(span.starts) // _MOST_BARS)
    buckets, file = _buckets(project, name, span.starts[::every], span.width_s * every), _file(project, name)
    total = _total(buckets)
    return (
        [lesson_link(name), [" ", badge("unreadable")] if isinstance(file, IrisError) else None],
        len(_steps(project, name, file)) or "–",
        f"{total.runs:,}",
        _success(total),
        link(f"{total.unconfirmed:,}", "/runs", agent=name, reason="unconfirmed") if total.unconfirmed else "–",
        spark([1 - bucket.failed / bucket.runs if bucket.runs else None for bucket in buckets]),
        when(iso(last_at)) if last_at else "Never",
        _last_failure(project, name),
    )


def lessons(project: Project, query: Query) -> list[Html]:
    span = period(query, "/lessons")
    ran = dict(
        project.rows(f"SELECT agent_name, max(at) FROM {_RUNS} WHERE tenant = ?1 AND kind = 'lesson' GROUP BY 1")
    )
    names = sorted(
        {*ran, *project.lessons.list_lessons(), *project.lessons.problems()}, key=lambda n: (n.casefold(), n)
    )
    rows = [_row(project, name, ran.get(name), span) for name in names[query.offset :][:PAGE_SIZE]]
    headings = ["Lesson", "#Steps", "#Runs", "#Passed", "#Unconfirmed", "Over time", "Last run", "Last failure"]
    empty = sentence("There is no lesson yet. Teach one with `iris record`.")
    return [span.choices, table("Lessons", headings, rows, empty), pager(query, "/lessons", len(names))]


def lesson(project: Project, query: Query, name: str) -> Page | None:
    file = _file(project, name)
    if file is None and not _latest(project, name, "1"):
        return None
    span = period(query, f"/lessons/{quote(name, safe='')}")
    buckets = _buckets(project, name, span.starts, span.width_s)
    total = _total(buckets)
    about = file.description if isinstance(file, BrowserLesson) else str(file or "")
    steps = [(path, brief(words, 300), brief(outcome, 200)) for path, words, outcome in _steps(project, name, file)]
    failures = list(filter(None, map(project.store.get_trace, _latest(project, name, "status = 'failed'", 5))))
    figures = {"Runs": f"{total.runs:,}", "Passed": _success(total), "Failed": f"{total.failed:,}"}
    shares = (1 - bucket.failed / bucket.runs if bucket.runs else None for bucket in buckets)
    parts = [
        about and el("p", sentence(brief(about, 600))),
        span.choices,
        tiles([*figures.items(), ("Unconfirmed", f"{total.unconfirmed:,}")]),
        el(
            "div.charts",
            chart("Passed", span.over_time(shares), "{:.0%}".format, is_share=True),
            chart("Runs", span.over_time(bucket.runs or None for bucket in buckets), "{:,.0f}".format),
        ),
        el("h2", "Last failure"),
        el("p", _last_failure(project, name) if failures else "It has never failed."),
        el("h2", "Steps"),
        None if file else el("p.quiet", "As in its last run: the lesson's file is not in this project's store."),
        table("Steps", ["Step", "Does", "Expects"], steps, "No steps."),
        [el("h2", "Earlier failures"), trace_table(project, failures[1:], "", runs=True)] if failures[1:] else None,
        el("p", link("All its runs", "/runs", agent=name)),
    ]
    return Page(brief(name), "/lessons", parts)
