"""Record a job on one version of a real application, and replay it with other data on the others.

    python benchmarks/upgrades.py ENVS_DIR [--only django_admin jupyterlab todomvc gitea] [--lessons DIR]

Django, JupyterLab and TodoMVC are installed into ENVS_DIR on the first run; `gitea` must be on PATH. Each job is
Playwright code written for the oldest version. Iris records it there, and the same code runs on each newer version
beside Iris's replay. Results are read from the application's own data. A step has bound wrongly if its element is not
inside the one that the job's TARGETS name. The last line is JSON.
"""

import argparse
import contextlib
import json
import re
import sys
import tempfile
from pathlib import Path

from harness import open_gate, scratch_project
from playwright.sync_api import Error

import iris
from benchmarks.upgrade_jobs import django_admin, gitea, jupyterlab, todomvc
from benchmarks.upgrade_jobs.processes import Unavailable
from iris.lessons.storage import LessonStore

JOBS = {"django_admin": django_admin, "jupyterlab": jupyterlab, "todomvc": todomvc, "gitea": gitea}
# JupyterLab takes longer than the default to draw itself, and to start a kernel.
PATIENCE_MS = {"jupyterlab": 30_000}
_IS_MEANT = """(meant, path) => {
  const hit = document.evaluate(path, document, null, 9).singleNodeValue;
  return meant.some((each) => each.contains(hit));
}"""


@contextlib.contextmanager
def fresh(name, version, envs):
    """A new instance of the application, and a new browser."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        JOBS[name].running(version, envs, Path(folder)) as app,
        iris.launch(timeout_ms=PATIENCE_MS.get(name)) as browser,
    ):
        open_gate(browser)
        browser.page.set_default_timeout(PATIENCE_MS.get(name, 30_000))
        yield app, browser


def record(name, envs):
    job = JOBS[name]
    with fresh(name, job.VERSIONS[0], envs) as (app, browser):
        waits = {"wait_for": lambda css, text: browser.expect(iris.Target(selector=css), text)}
        with browser.record(name) as recording:
            browser.page.goto(app.url)
            job.job(browser.page, job.RECORDED, **(waits if job is jupyterlab else {}))
        assert job.achieved(app, browser.page, job.RECORDED), f"the {name} job itself failed"
        return recording.lesson


class Referee:
    """Checks each step's element, just before Iris acts on it, against the job's own selector for it."""

    def __init__(self, page, targets):
        self.page, self.targets, self.wrong = page, targets, []

    async def before_step(self, act):
        if act.bound:
            path = re.sub(r"/([^/\[]+)\[", r"/*[local-name()='\1'][", act.bound.element.path)
            if not self.page.locator(self.targets[int(act.path) - 1]).evaluate_all(_IS_MEANT, path):
                self.wrong.append(f"step {act.path} bound {act.bound.element.describe()}")

    async def after_step(self, act, output):
        pass


def replay(name, version, envs, lesson):
    job = JOBS[name]
    assert len(lesson.steps) == len(job.TARGETS), f"{name} was recorded as {len(lesson.steps)} steps"
    with fresh(name, version, envs) as (app, browser):
        referee = Referee(browser.page, job.TARGETS)
        browser._session.observers.append(referee)
        try:
            result = browser.replay(lesson, job.params(lesson), base_url=app.base_url)
        except iris.ReplayError as error:
            result = error.result
            print(error, file=sys.stderr)
        if result.ok and not result.confirmed:
            print(f"  not confirmed: step {', '.join(result.unconfirmed)}", file=sys.stderr)
        for line in (*referee.wrong, *(f"step {h.step} healed: {h.before} is now {h.after}" for h in result.heals)):
            print(f"  {line}", file=sys.stderr)
        return {
            "steps": len(result.steps),
            "bound": sum(step.status == "done" or step.acted for step in result.steps),
            "healed": len(result.heals),
            "confirmed": result.confirmed,
            "wrong": len(referee.wrong),
            "iris": result.ok and job.achieved(app, browser.page, job.REPLAYED),
        }


def with_locators(name, version, envs):
    job = JOBS[name]
    with fresh(name, version, envs) as (app, browser):
        browser.page.goto(app.url)
        browser.page.set_default_timeout(PATIENCE_MS.get(name, 10_000))
        try:
            job.job(browser.page, job.REPLAYED)
        except Error as error:
            print(f"  Playwright: {' '.join(error.message.split())[:200]}", file=sys.stderr)
            return False
        return job.achieved(app, browser.page, job.REPLAYED)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("envs", type=Path, metavar="ENVS_DIR")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--lessons", type=Path, metavar="DIR", help="keep the lessons here, and reuse those that are")
    parser.add_argument("--newer-python", default="3.12", help="a Python of 3.12 or later, for Django 6")
    parser.add_argument("--no-locators", action="store_true", help="skip the Playwright runs")
    parser.add_argument("--timeout-ms", type=int, help="how long every step may wait, for a slow or busy machine")
    args = parser.parse_args()
    PATIENCE_MS.update(dict.fromkeys(JOBS if args.timeout_ms else (), args.timeout_ms))
    django_admin.NEWER_PYTHON = args.newer_python
    envs, rows, skipped = args.envs.absolute(), [], []
    envs.mkdir(parents=True, exist_ok=True)
    print("| Application | Recorded on | Replayed on | Steps bound | Healed | Wrong | Iris | Playwright locators |")
    print("|---" * 8 + "|")
    with scratch_project() as project:
        store = LessonStore(args.lessons or project)
        for name in args.only:
            first, *others = JOBS[name].VERSIONS
            for version in others:
                try:
                    if not store.path(name).exists():
                        store.save(record(name, envs))
                    row = replay(name, version, envs, store.load(name))
                except Unavailable as why:
                    skipped.append(f"{name} {version}: {why}")
                    continue
                row["locators"] = None if args.no_locators else with_locators(name, version, envs)
                rows.append(row)
                verdicts = [{True: "passed", False: "failed", None: "-"}[row[who]] for who in ("iris", "locators")]
                cells = [
                    name,
                    first,
                    version,
                    f"{row['bound']} of {row['steps']}",
                    row["healed"],
                    row["wrong"],
                    *verdicts,
                ]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
    total = {key: sum(row[key] or 0 for row in rows) for key in ("steps", "bound", "wrong", "iris", "locators")}
    percent = round(100 * total["bound"] / max(total["steps"], 1), 1)
    print(json.dumps({"replays": len(rows), **total, "bound_percent": percent, "skipped": skipped}))
    return 0 if rows and percent >= 95 and not total["wrong"] else 1


if __name__ == "__main__":
    sys.exit(main())
