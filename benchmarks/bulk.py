"""Bulk runs against an application that counts its writes.

    python benchmarks/bulk.py rate [--rows 150] [--rounds 3]       rows a minute, beside plain Playwright loops
    python benchmarks/bulk.py kills [--rows 1000] [--engine temporal]   no row twice, with processes killed at random
    python benchmarks/bulk.py memory [--rows 10000]                memory as the job goes on

Temporal and PostgreSQL are found as the tests find them (IRIS_TEST_SERVICES, else PATH).
"""

import argparse
import contextlib
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
from harness import scratch_project

from fixtures.counting_app.app import PASSWORD, PROOF, CountingApp
from tests.support import services

APP = Path(__file__).parent.parent / "fixtures" / "counting_app"
IRIS = [sys.executable, "-m", "iris"]
LIKE_FOR_LIKE = "Playwright, a context a row, Iris's Chromium flags"
VICTIMS = ("worker and browser", "everything", "driver", "worker", "browser")


def write_rows(folder, count, tag):
    path = folder / f"{tag}.csv"
    lines = (f"{tag}-{number:06},Customer {number},{number % 9 + 1}\n" for number in range(count))
    path.write_text("reference,customer,quantity\n" + "".join(lines))
    return path


def with_proof(folder):
    lesson, path = json.loads((APP / "place_order.json").read_text()), folder / "place_order.json"
    path.write_text(json.dumps(lesson | {"format_version": 3, "proof": PROOF}))
    return path


def iris_run(app, data, *more, lesson=APP / "place_order.json"):
    lessons = [lesson, "--setup", APP / "log_in.json"]
    return [*IRIS, "run", *map(str, [*lessons, "--data", data, "--base-url", app.origin, *more])]


def start(command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def family(process):
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(process.pid)
        return [top, *top.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def results(data):
    with data.with_suffix(".results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@contextlib.contextmanager
def cluster(engine):
    """The flags that reach it."""
    if engine == "local":
        yield []
        return
    with services.postgres(durable=True) as database, services.temporal() as address:
        yield ["--temporal", address, "--store", database.new_database()]


@contextlib.contextmanager
def fleet(flags, size):
    workers = [start([*IRIS, "worker", *flags]) for _ in range(size if flags else 0)]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def rate(app, folder, args):
    """Whole-command rates include start-up and login. The steady rate is from the first write to the last.

    The ratio is to the loop that differs from Iris in neither isolation, browser nor flags.
    """

    def plain(*options):
        return lambda data: [sys.executable, str(Path(__file__).with_name("bulk_plain.py")), app.origin, data, *options]

    with cluster(args.engine) as flags:
        contenders = {
            "Iris, 1 worker": lambda data: iris_run(app, data, "--workers", 1),
            "Playwright, a context a row": plain(),
            LIKE_FOR_LIKE: plain("--iris-flags"),
            "Iris, 2 workers": lambda data: iris_run(app, data, "--workers", 2),
            "Playwright, one page for all rows": plain("--one-page"),
        }
        if flags:
            contenders["Iris on Temporal, 2 workers"] = lambda data: iris_run(app, data, "--engine", "temporal", *flags)
        samples = {name: [] for name in contenders}
        for turn in range(args.rounds):
            for at, name in list(enumerate(contenders))[:: -1 if turn % 2 else 1]:
                data, marks = write_rows(folder, args.rows, f"t{turn}c{at}"), []

                def mark(_reference, marks=marks):
                    edge = len(marks) in (0, args.rows - 1)
                    marks.append((time.monotonic(), edge and cpu_seconds(psutil.Process().children(recursive=True))))

                app.on_write = mark
                with fleet(flags if "Temporal" in name else [], 2):
                    began = time.monotonic()
                    subprocess.run(contenders[name](data), check=True, stdout=subprocess.DEVNULL)
                    whole = time.monotonic() - began
                assert len(marks) == args.rows, f"{name} made {len(marks)} writes"
                seconds, cpu = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
                samples[name].append((60 * args.rows / whole, 60 * (args.rows - 1) / seconds, cpu / (args.rows - 1)))
    medians = {name: [statistics.median(each) for each in zip(*runs, strict=True)] for name, runs in samples.items()}
    print(f"{args.rows} rows, median of {args.rounds}; load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
    print(f"{'':52}{'rows/min':>9}{'steady':>8}{'ratio':>7}{'CPU s/row':>11}")
    for name, (whole, steady, cpu) in medians.items():
        print(f"{name:52}{whole:9.0f}{steady:8.0f}{whole / medians[LIKE_FOR_LIKE][0]:7.2f}{cpu:11.3f}")
    size = sum(path.stat().st_size for path in folder.glob(".empirica/iris/*.db"))
    print(
        f"Iris's stores: {size / args.rows / args.rounds / sum('Iris' in n[:4] for n in samples) / 1000:.1f} kB a row"
    )


def kills(app, folder, args):
    """Half of the kills come at a random moment, and half just after the application has counted a write."""
    chance, data, killed = random.Random(args.seed), write_rows(folder, args.rows, "k"), Counter()
    due, struck = threading.Event(), threading.Event()

    def after_write(_reference):
        if not due.is_set() and chance.random() < args.kills / args.rows:
            struck.clear()
            due.set()
            if chance.random() < 0.5:
                struck.wait(5)
            else:
                delay.append(chance.uniform(0, 1))

    app.on_write, delay, began = after_write, [], time.monotonic()
    with cluster(args.engine) as flags, fleet(flags, 2) as workers:
        more = ["--engine", "temporal", "--lost-after", 10, *flags] if flags else ["--workers", 2]
        command = iris_run(app, data, "--resume", "--timeout-ms", 20_000, *more, lesson=with_proof(folder))
        driver = start(command)
        try:
            while driver.poll() is None:
                if not due.wait(0.1):
                    continue
                time.sleep(0.01)
                time.sleep(delay.pop() if delay else 0)
                kind = VICTIMS[killed.total() % len(VICTIMS)]
                pool = workers or [p for p in family(driver) if _is_child(p, driver)]
                victim = chance.choice(pool) if pool else driver
                if kind in ("driver", "everything"):
                    kill([p for top in (driver, *workers) for p in family(top)] if kind == "everything" else [driver])
                    driver.wait()
                    driver = start(command)
                else:
                    kill({"worker": family(victim)[:1], "browser": family(victim)[2:]}.get(kind, family(victim)))
                killed[kind] += 1
                struck.set()
                time.sleep(0.3)
                workers[:] = [w if w.poll() is None else start([*IRIS, "worker", *flags]) for w in workers]
                due.clear()
        finally:
            kill(family(driver) if driver.poll() is None else [])
        app.on_write = lambda _: None
        subprocess.run(command, stdout=subprocess.DEVNULL)
    rows = results(data)
    outcomes = Counter(f"{row['status']}, written {app.writes[row['reference']]}x" for row in rows)
    summary = {"engine": args.engine, "rows": len(rows), "kills": killed, "outcomes": outcomes}
    reasons = Counter(row["reason"] for row in rows if row["reason"])
    print(json.dumps({**summary, "reasons": reasons, "seconds": round(time.monotonic() - began)}, indent=2))
    assert len({row["reference"] for row in rows}) == args.rows, "a row is missing from the results"
    assert max(app.writes.values()) == 1, "a row was written twice"
    assert all(app.writes[row["reference"]] == 1 for row in rows if row["status"] == "done"), "done, and not written"
    assert all(row["status"] == "done" or row["may_have_written"] == "yes" for row in rows), "a row was left out"
    assert not any(app.writes[row["reference"]] for row in rows if row["status"] != "done"), "stored, and in doubt"


def _is_child(process, parent):
    with contextlib.suppress(psutil.Error):
        return process.ppid() == parent.pid


def memory(app, folder, args):
    """Proportional set size, so that pages shared among Chromium's processes count once. Median of 7 samples."""
    data = write_rows(folder, args.rows, "m")
    driver = start(iris_run(app, data, "--workers", args.workers, "--timeout-ms", 20_000))
    print(f"{'rows':>7}{'driver':>9}{'workers':>9}{'Playwright':>12}{'Chromium':>10}{'total':>8}  (MB)")
    try:
        for mark in range(args.rows // 10, args.rows + 1, args.rows // 10):
            while len(app.writes) < mark - min(40, args.rows // 20) and driver.poll() is None:
                time.sleep(0.2)
            parts = [statistics.median(part) for part in zip(*(_footprint(driver) for _ in range(7)), strict=True)]
            print(
                f"{mark:7}{parts[0]:9.0f}{parts[1]:9.0f}{parts[2]:12.0f}{parts[3]:10.0f}{sum(parts):8.0f}", flush=True
            )
        driver.wait()
    finally:
        kill(family(driver) if driver.poll() is None else [])
    print(dict(Counter(row["status"] for row in results(data))), "most writes of a row:", max(app.writes.values()))


def _footprint(driver):
    parts = [0.0] * 4
    for process in family(driver):
        with contextlib.suppress(psutil.Error):
            depth = (
                0 if process.pid == driver.pid else [parent.pid for parent in process.parents()].index(driver.pid) + 1
            )
            info = process.memory_full_info()
            parts[min(depth, 3)] += getattr(info, "pss", info.uss) / 1e6
    time.sleep(0.1)
    return parts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("rate", "kills", "memory"))
    parser.add_argument("--rows", type=int)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2, help="for `memory`")
    parser.add_argument("--kills", type=int, default=30, help="about how many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--engine", choices=("local", "temporal"), default="local")
    args = parser.parse_args()
    measure, rows = {"rate": (rate, 150), "kills": (kills, 1_000), "memory": (memory, 10_000)}[args.what]
    args.rows = args.rows or rows
    os.environ["IRIS_SECRET_PASSWORD"] = PASSWORD
    with scratch_project() as folder, CountingApp().running() as app:
        measure(app, folder, args)


if __name__ == "__main__":
    main()
