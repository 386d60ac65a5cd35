"""What the bulk tests share: rows for the counting application, and the real command run on them."""

import contextlib
import csv
import subprocess
import sys
import time
from pathlib import Path

import psutil

from iris.bulk.records import Exposure, Outcome
from iris.cell_values import load_values
from iris.lessons.browser_schema import BrowserLesson

APP = Path(__file__).parents[2] / "fixtures" / "counting_app"
ORDER, LOG_IN = APP / "place_order.json", APP / "log_in.json"
IRIS = [sys.executable, "-m", "iris"]
PATIENCE_S = 480


class Bank:
    """Stands in for the workers: it pays each row that the store hands out, and notes the row's first cell."""

    def __init__(self):
        self.paid, self.params, self.limit, self.state, self.outcome = [], [], 99, "done", {}

    def __call__(self, store, job, instructions, settings, *, params, **_):
        self.store, self.job, self.instructions, self._params = store, job, instructions, params
        return self

    def run(self, workers, _tick):
        self.workers, numbers = workers, {row.key: row.number for row in self.store.rows(self.job)}
        lines = Path("rows.csv").read_text(errors="replace").splitlines()
        for key in self.store.pending(self.job, max(self.limit - len(self.paid), 0)):
            assert self.store.claim(self.job, key, "w")
            self.paid.append(lines[numbers[key] - 1].split(",")[0])
            self.params.append(load_values(self._params[key]))
            outcome = Outcome(outputs={"for": self.paid[-1]}, **self.outcome)
            self.store.finish(self.job, key, "w", self.state, Exposure.WRITES, outcome)


def holders(text):
    """The names of the files that hold the text, apart from the data."""
    files = (path for path in Path().rglob("*") if path.is_file() and path.stem != "rows")
    return sorted(path.name for path in files if text.encode() in path.read_bytes())


def orders(count, name="rows.csv"):
    lines = "".join(f"{number:03},Customer {number},1\n" for number in range(2, count + 2))
    Path(name).write_text(f"Reference,Customer,Quantity\n{lines}")
    return name


def arguments(app, *more):
    """A row's reference is its row number."""
    lessons = [ORDER, "--setup", LOG_IN, "--base-url", app.origin, "--timeout-ms", 60_000]
    return [str(word) for word in ("run", *lessons, "--data", "rows.csv", "--out", "out.csv", *more)]


def results(name="out.csv"):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def statuses(name="out.csv"):
    return [row["status"] for row in results(name)]


def lesson(start_url, *steps, **more):
    """Each step is (action, element's name, value), and may end with a dict of other fields."""
    fields = ("action_type", "element_name", "action_value")
    made = [{**dict(zip(fields, step, strict=False)), **(step[3] if step[3:] else {})} for step in steps]
    return BrowserLesson.model_validate({"name": "job", "start_url": start_url, "steps": made, **more})


def until(test, what="it"):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := test()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def family(pid):
    with contextlib.suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


@contextlib.contextmanager
def started(words, **options):
    with subprocess.Popen([*IRIS, *words], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            kill(family(process.pid) if process.poll() is None else [])
