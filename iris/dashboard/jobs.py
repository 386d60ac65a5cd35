"""Bulk jobs: how far each has come, and what a person must do about the rows that are not simply done."""

from __future__ import annotations

import contextlib
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from urllib.parse import quote

from iris.bulk.records import Job, StoredRow
from iris.bulk.results_file import CHANGED, wording
from iris.bulk.standing import TROUBLES, Standing, Standings, open_standings
from iris.dashboard.charts import progress
from iris.dashboard.components import Page, badge, brief, lesson_link, link, sentence, table, tiles, when
from iris.dashboard.project import Project
from iris.dashboard.query import PAGE_SIZE, Query, pager
from iris.errors import IrisError
from iris.markup import Html, el
from iris.report.advice import plain_words
from iris.traces.records import iso

_ADVICE = {
    "unknown": "These may have written. Look on the site, then give the command that fits.",
    "failed": "Mend the cause first. A row that may have written runs again only on your word.",
    "waiting": "These wait for you: the policy wants an approval, or the row has changed since it ran.",
    "unconfirmed": "Every step ran, but nothing showed that the site took the write. Look on the site.",
}
_FIRST_ROWS = 10


def _title(job: Job) -> str:
    return brief(PurePath(job.name).name or job.name, 60)


def _done(standing: Standing) -> tuple[int, int]:
    counts = standing.counts
    return counts.get("done", 0), sum(counts.values()) - counts.get("left out", 0)


def _state(standing: Standing) -> Html:
    if standing.live:
        return badge("running")
    if standing.counts.get("pending"):
        return badge("stopped")
    return badge("needs a look" if any(map(standing.counts.get, TROUBLES)) else "done")


def _bar(standing: Standing) -> Html:
    count = standing.counts.get
    doubtful = count("unknown", 0) + count("waiting", 0) + count("unconfirmed", 0)
    return progress({"good": count("done", 0), "warn": doubtful, "bad": count("failed", 0)}, _done(standing)[1])


def needs_a_look(standing: Standing) -> bool:
    return any(map(standing.counts.get, TROUBLES)) or bool(standing.counts.get("pending") and not standing.live)


@contextlib.contextmanager
def _every_job(project: Project) -> Iterator[tuple[list[tuple[Standings, Job]], Html | None]]:
    """The newest first. A PostgreSQL store that is down costs only its own jobs, and a note."""
    found, trouble = list[tuple[Standings, Job]](), None
    with contextlib.ExitStack() as stack:
        for url in project.job_stores:
            try:
                store = stack.enter_context(open_standings(project.settings, project.store.tenant, url))
            except IrisError as error:
                if url is None:
                    raise
                store, trouble = None, el("p.empty", sentence(str(error)))
            found += ((store, job) for job in store.jobs()) if store else ()
        yield sorted(found, key=lambda pair: -pair[1].started_at), trouble


def listing(project: Project, offset: int, most: int) -> tuple[list[Standing], int, Html | None]:
    """Also how many there are, and any note."""
    with _every_job(project) as (every, trouble):
        return [store.standing(job) for store, job in every[offset:][:most]], len(every), trouble


def jobs(project: Project, query: Query) -> list[Html | None]:
    standings, total, trouble = listing(project, query.offset, PAGE_SIZE)
    return [trouble, job_table(standings), pager(query, "/jobs", total)]


def job_table(standings: Sequence[Standing]) -> Html:
    rows = []
    for standing in standings:
        job, path = standing.job, f"/jobs/{quote(standing.job.id)}"
        troubles = [(name, standing.counts.get(name)) for name in TROUBLES]
        rows.append(
            (
                [link(_title(job), path), el("div.quiet", brief(job.base_url, 60))],
                lesson_link(job.lesson),
                when(iso(job.started_at)) if job.started_at else "–",
                _state(standing),
                [el("div", "{:,} of {:,} done".format(*_done(standing))), _bar(standing)],
                *(link(f"{count:,}", path, status=name) if count else "–" for name, count in troubles),
            )
        )
    headings = ["Job", "Lesson", "Last started", "State", "Progress", *(f"#{name.capitalize()}" for name in TROUBLES)]
    empty = sentence("No job has run here. Start one with `iris run LESSON --data FILE`.")
    return table("Jobs", headings, rows, empty)


def _command(job: Job, *flags: object) -> Html:
    # The oldest records say nothing of the data file.
    given = job.arguments or (job.lesson, "--data", "DATA_FILE", "--job", job.name, "--out", job.name)
    words = ["iris", "run", *given, *map(str, flags)]
    written = [subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word) for word in words]
    # Word by word, or a line would break after the dashes of a flag.
    return el("code.command", ((" " * bool(at), el("span", word)) for at, word in enumerate(written)))


def _remedies(standing: Standing, row: StoredRow, status: str) -> list[object]:
    go_on = () if standing.live else ("--resume",)
    ways: dict[str, tuple[object, ...]]
    if row.changed:
        ways = {"Once the site has the new values": ("--mark-done", row.number)}
    elif status == "unconfirmed":
        ways = {"If the site has it": ("--mark-done", row.number)}
    elif status == "waiting":
        ways = {"To allow it": ("--approve", row.number, *go_on), "To refuse it": ("--deny", row.number)}
    elif status == "failed" and not row.exposure:
        ways = {f"It wrote nothing. To run it again{' once the job ends' * standing.live}": ("--resume",)}
    else:
        ways = {"If the site has it": ("--mark-done", row.number), "If not": ("--retry", row.number, *go_on)}
    return [(el("div.quiet", case), _command(standing.job, *flags)) for case, flags in ways.items()]


def _row(project: Project, standing: Standing, row: StoredRow, status: str) -> tuple[object, ...]:
    outcome = CHANGED if row.changed else row.outcome
    said = wording(row.question) if row.question and not row.changed else outcome.message.partition("\n")[0]
    killed = row.state == "running" and not row.question
    if outcome.trace_id and project.has_trace(outcome.trace_id):
        report = link("Report", f"/traces/{quote(outcome.trace_id)}/report")
    elif killed or outcome.reason == "worker_lost":
        report = link("Killed runs", "/runs", agent=standing.job.lesson, reason="killed")
    else:
        report = Html("–")
    said = "The job ended in the middle of this row." if killed else said
    said = said if row.question else plain_words(said, outcome.reason, status) or said
    return (
        row.number,
        [el("div", el("span.quiet", brief(name, 30)), " ", brief(cell, 60)) for name, cell in [*row.cells.items()][:4]],
        [sentence(brief(said or "Not confirmed.", 300)), outcome.reason and el("div", el("code", outcome.reason))],
        report,
        _remedies(standing, row, status),
    )


def job(project: Project, query: Query, job_id: str) -> Page | None:
    only, path = query.choice("status", ("", *TROUBLES)), f"/jobs/{quote(job_id)}"
    with _every_job(project) as (every, _):
        store, found = next((pair for pair in every if pair[1].id == job_id), (None, None))
        if not (store and found):
            return None
        standing = store.standing(found)
        window = (PAGE_SIZE, query.offset) if only else (_FIRST_ROWS, 0)
        shown = [status for status in TROUBLES if standing.counts.get(status) and only in ("", status)]
        listed = {status: store.rows_with(standing, status, *window) for status in shown}
    counts = standing.counts
    parts = [
        el("p", _state(standing), " ", lesson_link(found.lesson), " · ", el("code", found.name)),
        tiles(
            [
                ("Done", ["{:,} of {:,}".format(*_done(standing)), _bar(standing)]),
                *((name.capitalize(), f"{counts.get(name, 0):,}") for name in TROUBLES),
                ("Not run yet", f"{counts.get('pending', 0) + counts.get('running', 0):,}"),
            ]
        ),
    ]
    if counts.get("pending") and not standing.live:
        why = sentence(standing.stopped or "The job ended early.")
        parts.append(el("p", why, " To go on with the rows that never wrote:", _command(found, "--resume")))
    if only:
        parts.append(el("p", link("All rows that need a look", path)))
    for status, rows in listed.items():
        headings = ["#Row", "Data", "What happened", "Run", "To settle it, from the project's folder"]
        more = counts[status] - len(rows)
        parts += [
            el("h2", f"{status.capitalize()} ({counts[status]:,})"),
            el("p.quiet", _ADVICE[status]),
            table(f"{status} rows", headings, (_row(project, standing, row, status) for row in rows), "No more rows."),
        ]
        if only:
            parts.append(pager(query, path, counts[status]))
        elif more:
            parts.append(el("p", link(f"{more:,} more", path, status=status)))
    if not listed:
        parts.append(el("p.empty", f"No row is {only}." if only else "No row needs a look."))
    return Page(_title(found), "/jobs", parts)
