"""The field trial's jobs as bulk jobs.

    python benchmarks/field/bulk_jobs.py same [FOLDER...] [--job WORD] [--rows 8]
    python benchmarks/field/bulk_jobs.py speed FOLDER [--job WORD] [--rows 300]

`same` runs each job's rows on two fresh instances, in the browser and with `--direct`, and compares what they store:
the job's own records, and every table of an SQLite database but for times and random values.
`speed` times the whole command, in the browser and with `--direct`, against the job's own Playwright code in a loop on
one page. Each has a fresh instance. Lessons are recorded on yet another, unless `--keep` has them.
"""

import argparse
import contextlib
import csv
import itertools
import json
import re
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import trial
from playwright.sync_api import sync_playwright
from rows import ROWS

from iris.browser.chromium import find_chromium
from iris.lessons.storage import LessonStore

VOLATILE = re.compile(
    r"\d{4}-?\d\d-?\d\d[ T]?\d\d:?\d\d:?\d\d[\d.:+Z]*|[\da-f-]{32,}|127\.0\.0\.1:\d+|(scrypt|pbkdf2):\S+"
)


@contextlib.contextmanager
def instance(folder, jobs, options):
    with trial.started(folder, jobs) as app:
        with sync_playwright() as playwright:
            state = trial.Trial(playwright, app, jobs, options).state
        Path("login.json").write_text(json.dumps(state))
        yield app


def lessons_for(folder, jobs, chosen, options):
    names = {job.name: f"{folder.name}_{job.name}" for job in chosen}
    if missing := [job for job in chosen if not LessonStore().path(names[job.name]).exists()]:
        with trial.started(folder, jobs) as app, sync_playwright() as playwright:
            recorder = trial.Trial(playwright, app, jobs, options)
            for job in missing:
                recorder.record(job, names[job.name])
    return {job: LessonStore().load(name) for job, name in names.items()}


def run_with_iris(app, job, lesson, rows, *flags):
    """The seconds that the command took, its result, and whether the server holds what its done rows should give."""
    params = [trial.params_for(job, lesson, row) for row in rows]
    with open("rows.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(params[0]))
        writer.writeheader()
        writer.writerows(params)
    command = [sys.executable, "-m", "iris", "run", lesson.name, "--data", "rows.csv", "--restart", "--json"]
    wanted, start = job.read(app), time.perf_counter()
    done = subprocess.run(
        [*command, "--state", "login.json", "--base-url", app.url, *flags], capture_output=True, text=True
    )
    took = time.perf_counter() - start
    assert done.stdout and "Traceback" not in done.stderr, done.stderr[-3000:]
    with open("rows.results.csv", newline="") as file:
        results = list(csv.DictReader(file))
    for row, result in zip(rows, results, strict=True):
        wanted = job.after(wanted, row) if result["status"] in ("done", "unconfirmed") else wanted
    return took, json.loads(done.stdout), trial.settled(job, app, wanted) == wanted


def tables(app):
    found = {}
    for path in (p for p in app.data.glob("*") if p.is_file() and p.read_bytes()[:6] == b"SQLite"):
        with contextlib.closing(sqlite3.connect(path, timeout=20)) as database:
            for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                with contextlib.suppress(sqlite3.Error):
                    rows = database.execute(f'SELECT * FROM "{table}"')
                    columns = [column[0] for column in rows.description]
                    for column, values in zip(columns, zip(*rows, strict=True), strict=False):
                        found[f"{table}.{column}"] = Counter(VOLATILE.sub("", str(value)) for value in values)
    return found


def same(folder, jobs, chosen, lessons, options):
    stored = {}
    for flag in ("--no-direct", "--direct"):
        with instance(folder, jobs, options) as app:
            stored[flag, None] = tables(app)
            for job in chosen:
                rows = list(itertools.islice(ROWS[lessons[job.name].name](), options.rows or 8))
                _, result, right = run_with_iris(app, job, lessons[job.name], rows, flag)
                stored[flag, job.name] = job.read(app)
                alike = stored.get(("--no-direct", job.name), job.read(app)) == stored[flag, job.name]
                print(
                    f"{'right' if right and alike else 'WRONG'} {lessons[job.name].name} {flag}: {result['done']} of "
                    f"{len(rows)} done, {result['direct']} direct. {result['not_direct']}",
                    result["first_failure"][:300],
                    flush=True,
                )
            stored[flag, "end"] = tables(app)
    before, after = ([stored[flag, part] for flag in ("--no-direct", "--direct")] for part in (None, "end"))
    # What differs between two fresh instances is random.
    names = {name for name in after[0].keys() | after[1].keys() if before[0].get(name) == before[1].get(name)}
    unlike = sorted(name for name in names if after[0].get(name) != after[1].get(name))
    print(f"{folder.name}: {len(names)} columns compared; these differ: {', '.join(unlike) or 'none'}", flush=True)


def loop(app, job, rows):
    start = time.perf_counter()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium(), args=trial.FLAGS)
        page = chromium.new_page(storage_state="login.json", locale="en-US")
        for row in rows:
            page.goto(app.url + job.start)
            job.do(page, row)
        chromium.close()
    return time.perf_counter() - start


def speed(folder, jobs, chosen, lessons, options):
    job, lesson = chosen[0], lessons[chosen[0].name]
    rows = list(itertools.islice(ROWS[lesson.name](), options.rows or 300))
    some = rows[: options.browser_rows]
    with instance(folder, jobs, options) as app:
        plain_s, start_s = loop(app, job, some), loop(app, job, [])
    print(f"{lesson.name}. Playwright on one page, {len(some)} rows: {plain_s:.1f} s", flush=True)
    for flag, own in (("--no-direct", some), ("--direct", rows)):
        with instance(folder, jobs, options) as app:
            took, result, right = run_with_iris(app, job, lesson, own, flag)
        ratio = (start_s + (plain_s - start_s) * len(own) / len(some)) / took
        counts = f"{result['done']} done, {result['direct']} direct, {'right' if right else 'WRONG'}"
        print(f"Iris {flag}, {len(own)} rows: {took:.1f} s, {ratio:.2f}x; {counts}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("same", "speed"))
    parser.add_argument("folders", nargs="*", type=lambda text: Path(text).resolve())
    parser.add_argument("--job", default="", help="only the jobs whose names hold this")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--browser-rows", type=int, help="for `speed`: run only so many in a browser, and scale")
    parser.add_argument("--keep", type=lambda text: Path(text).resolve(), help="the project folder, with its lessons")
    options = parser.parse_intermixed_args(namespace=argparse.Namespace(timeout_ms=5000, captures=None))
    for folder in options.folders or [app for app in trial.APPS if any(name.startswith(app.name) for name in ROWS)]:
        jobs = trial.enter_project(folder, options.keep)
        chosen = [job for job in jobs.JOBS if options.job in job.name]
        {"same": same, "speed": speed}[options.what](
            folder, jobs, chosen, lessons_for(folder, jobs, chosen, options), options
        )


if __name__ == "__main__":
    main()
