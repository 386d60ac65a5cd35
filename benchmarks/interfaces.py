"""One job on a list of 50, 500 and 5,000 rows, through each interface: `python benchmarks/interfaces.py`.

The job opens a row's editor, changes a field and saves. Each time is the median of three, in milliseconds, beside
Playwright's for the same work where it has one. The server's log must show every write.
"""

import argparse
import asyncio
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import forget_maps, interleave, open_gate, scratch_project
from mcp import Client, StdioServerParameters

import iris
from tests.office.desk import SCRIPT, as_json, table
from tests.support.site import Site

IRIS = [sys.executable, "-m", "iris"]
EDITOR = """<dialog><label>Town <input></label> <button id=save>Save</button></dialog><script>
let row;
$('table').onclick = ({target}) => {
  if (target.matches('button')) row = target.closest('tr'), $('dialog').showModal();
};
$('#save').onclick = () => send({name: row.cells[1].textContent, town: $('dialog input').value})
  .then(() => { $('dialog').close(); say('The customer is saved') });</script>"""
PLAIN = """import sys
from playwright.sync_api import sync_playwright
sys.path.insert(0, sys.argv[1])
from iris.browser.chromium import find_chromium
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=find_chromium(None)).new_page()
    page.goto(sys.argv[2])
    page.get_by_role("row").filter(has_text=sys.argv[3]).get_by_role("button", name="Edit").click()
    page.get_by_label("Town").fill("Bergen")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("is saved").wait_for()
"""


def name(n):
    return f"Customer {n:04}"


def page_of(count):
    def row(n):
        link, box = f"<a href=/customers/{n}>{name(n)}</a>", "<input type=checkbox aria-label=Select>"
        return box, link, f"c{n}@example.com", f"Town {n % 40}", f"{n * 37 % 900}.50", "<button>Edit</button>"

    return SCRIPT + table(["", "Name", "Mail", "Town", "Due", ""], map(row, range(count))) + EDITOR


def by_hand(page, url, who):
    page.goto(url)
    page.get_by_role("row").filter(has_text=who).get_by_role("button", name="Edit").click()
    page.get_by_label("Town").fill("Bergen")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("is saved").wait_for()


def command(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def in_python(url, count):
    who, names = name(count // 2), (f"edit{n}" for n in itertools.count())
    with iris.launch(timeout_ms=30_000) as browser:
        open_gate(browser)
        browser.navigate(url)
        maps = {"map": browser.map, "aria_snapshot": lambda: browser.page.aria_snapshot(mode="ai", boxes=True)}
        times = interleave(maps, 7, lambda _: forget_maps(browser))

        def record():
            with browser.record(next(names)):
                by_hand(browser.page, url, name(7))

        def replay():
            assert browser.replay("edit0", {"name": who, "town": "Oslo"}).confirmed

        jobs = {"record": record, "replay": replay, "Playwright": lambda: by_hand(browser.page, url, who)}
        record()
        return times | interleave(jobs, 3)


def in_commands(url, count):
    who, checkout = name(count // 2), Path(__file__).parent.parent
    Path("test_edit.py").write_text(
        f"def test_edit(replay_lesson):\n    replay_lesson('edit0', name={who!r}, town='Oslo')"
    )
    values = "--param", f"name={who}", "--param", "town=Oslo"
    times = interleave(
        {
            "iris run": lambda: command(*IRIS, "run", "edit0", *values),
            "pytest": lambda: command(sys.executable, "-m", "pytest", "-q", "test_edit.py"),
            "Playwright script": lambda: command(sys.executable, "-c", PLAIN, checkout, url, who),
        },
        3,
    )
    command(*IRIS, "open", url, "--know", 0.9, "--uncertainty", 0.1)
    try:
        verbs = {
            "shell map": lambda: command(*IRIS, "map"),
            "shell find": lambda: command(*IRIS, "find", who),
            "shell run": lambda: command(*IRIS, "run", "edit0", *values, "--session", "default"),
        }
        return times | interleave(verbs, 3)
    finally:
        command(*IRIS, "close")


def over_mcp(count):
    loop, server = (
        asyncio.new_event_loop(),
        StdioServerParameters(command=IRIS[0], args=[*IRIS[1:], "mcp"], env=dict(os.environ)),
    )

    async def session():
        async with Client(server) as client:

            def call(tool, **arguments):
                assert not asyncio.run_coroutine_threadsafe(client.call_tool(tool, arguments), loop).result().is_error

            run = {
                "lesson": "edit0",
                "params": {"name": name(count // 2), "town": "Oslo"},
                "know": 0.9,
                "uncertainty": 0.1,
            }
            calls = {"MCP execute": lambda: call("iris_execute", **run), "MCP map": lambda: call("iris_map")}
            await asyncio.to_thread(calls["MCP execute"])
            return await asyncio.to_thread(interleave, calls, 3)

    return loop.run_until_complete(session())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 500, 5_000])
    parser.add_argument("--python-only", action="store_true")
    args = parser.parse_args()
    for count in args.rows:
        with Site().running() as site, scratch_project() as folder:
            os.chdir(folder)
            site.routes["/save"] = as_json({"id": 7})
            url = site.page(page_of(count))
            times = in_python(url, count)
            times |= {} if args.python_only else in_commands(url, count) | over_mcp(count)
            assert {json.loads(body)["name"] for _, _, body in site.writes} == {name(7), name(count // 2)}
            print(json.dumps({"rows": count} | {what: round(ms) for what, ms in times.items()}), flush=True)
            os.chdir(folder.parent)


if __name__ == "__main__":
    main()
