"""What Iris's own checks cost: `python benchmarks/overheads.py [stale] [gate] [start]`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import interleave, open_gate, scratch_project
from hook import fill
from pytest import MonkeyPatch

import iris
from iris.browser.chromium import find_chromium
from tests.support.empirica import EmpiricaProject, isolate
from tests.support.site import Site

BARE = """import sys
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=sys.argv[1])
    page = browser.new_page()
    page.goto(sys.argv[2])
    print(page.aria_snapshot(mode="ai"))
    browser.close()
"""


def links(count):
    return "<ul>" + "".join(f"<li><a href=#{n}>Link {n}</a>" for n in range(count // 2))


def empty_evaluate(browser):
    session = browser.page.context.new_cdp_session(browser.page)
    return lambda: session.send("Runtime.evaluate", {"expression": "0"})


def stale(site):
    with iris.launch() as browser:
        open_gate(browser)
        for count in (100, 3_500, 35_000):
            browser.navigate(site.page(links(count)))
            page_map = browser.map()
            assert not browser.stale(page_map)
            times = interleave({"stale": lambda m=page_map: browser.stale(m), "empty": empty_evaluate(browser)}, 300)
            yield {
                "elements": count,
                "empty_ms": round(times["empty"], 2),
                "ratio": round(times["stale"] / times["empty"], 2),
            }


def gate(_site):
    folder = Path(os.environ["IRIS_PROJECT_DIR"])
    empirica = EmpiricaProject(folder / "empirica")
    ledgers = [
        (folder, {"IRIS_PROJECT_DIR": str(folder)}, folder / ".empirica/iris/ledger.db", "assessments"),
        (empirica.root, empirica.variables("benchmark"), empirica.database, "reflexes"),
    ]
    for project, variables, database, table in ledgers:
        with MonkeyPatch.context() as patch:
            isolate(patch, variables)
            with iris.launch(project_dir=project) as browser:
                open_gate(browser)
                fill(database, table, 100_000)
                sentinel = browser._session.sentinel
                assert sentinel.verdict("click").allowed
                times = interleave(
                    {"gate": lambda s=sentinel: s.verdict("click"), "empty": empty_evaluate(browser)}, 500
                )
                yield {
                    "ledger": sentinel.ledger,
                    "gate_ms": round(times["gate"], 3),
                    "ratio": round(times["gate"] / times["empty"], 3),
                }


def start(site):
    url = site.page(links(100))
    # Installed packages have their bytecode compiled; a checkout gets it in the round of warm-up.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def until_printed(*command):
        process = subprocess.Popen([sys.executable, "-u", *command], stdout=subprocess.PIPE, text=True, env=environment)
        running.append(process)
        assert any("Link 49" in line for line in process.stdout)

    running = []
    contenders = {
        "iris": lambda: until_printed("-m", "iris", "map", url),
        "bare": lambda: until_printed("-c", BARE, find_chromium(), url),
    }
    times = interleave(contenders, 11, after=lambda _: running.pop().communicate())
    yield {
        "iris_ms": round(times["iris"]),
        "bare_ms": round(times["bare"]),
        "ratio": round(times["iris"] / times["bare"], 2),
    }


def main():
    with Site().running() as site:
        for name in sys.argv[1:] or ("stale", "gate", "start"):
            with scratch_project():
                for figures in globals()[name](site):
                    print(json.dumps({"measure": name, **figures}), flush=True)


if __name__ == "__main__":
    main()
