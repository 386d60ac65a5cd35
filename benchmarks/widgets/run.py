"""Measure Iris on real component libraries: run.py FOLDER DIST [--only WORD,...] [--plain] [--keep DIR] [--seconds N]

For each case in FOLDER/cases.py, each time on a fresh page:
  a  Playwright code sets value A, first alone and then while Iris records
  b  the recording is replayed, expecting A
  c  it is replayed with its parameters asking for B
  d  a hand-written step on the field's visible label asks for B

The state is read after a click on an empty part of the page, since some fields commit only on losing the focus.
  right          Iris said ok, and the state is as asked
  refused        an IrisError, and the state is unchanged, partial or as asked
  no parameter   the recording has no parameter through which to ask for B
  WRONG          the state holds a value that was not asked for
  FALSE SUCCESS  Iris said ok, and the state is unchanged or partial
A failure is run again. If the two differ, the second counts and the line shows both.
"""

import argparse
import functools
import json
import runpy
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import sync_playwright

import iris
from iris.browser.chromium import find_chromium
from iris.lessons.browser_schema import BrowserLesson

TIMEOUT_MS = 5000


@dataclass
class Case:
    name: str
    page: str
    operate: Callable
    a: Any
    b: Any
    ask: list[dict[str, str]] = field(default_factory=list)
    """One table for each thing that differs in B, from any spelling of A's value to B's. Each needs a parameter."""
    step: tuple[str, str, str] | None = None
    """The hand-written step: action, visible label, value."""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def parameters_for(lesson, ask):
    params, unmet = {}, list(ask)
    for name, parameter in lesson.parameters.items():
        old = parameter.default or ""
        parts = [old] if any(old in table for table in ask) else old.split("\n")
        tables = [next((table for table in ask if part in table), None) for part in parts]
        if all(tables):
            params[name] = "\n".join(table[part] for table, part in zip(tables, parts, strict=False))
            unmet = [table for table in unmet if not any(part in table for part in parts)]
    return None if unmet else params


def partial(state, start, wanted):
    if state in (start, None, ""):
        return True
    if isinstance(wanted, list):
        return all(item in wanted for item in state)
    if isinstance(wanted, dict):
        return state.items() <= wanted.items()
    return isinstance(wanted, str) and wanted.startswith(state)


def settled(page):
    page.wait_for_timeout(400)
    page.mouse.click(1200, 680)
    page.wait_for_timeout(300)
    stray = page.locator("#reference").input_value()
    return f"Reference field: {stray}" if stray else page.evaluate("state()")


class Bench:
    def __init__(self, chromium, site, project):
        self.chromium, self.site, self.project = chromium, site, project

    @contextmanager
    def page(self):
        with self.chromium.new_context(viewport={"width": 1280, "height": 720}, locale="en-US") as context:
            context.set_default_timeout(TIMEOUT_MS)
            yield context.new_page()

    @contextmanager
    def attached(self):
        with (
            self.page() as page,
            iris.attach(page, timeout_ms=TIMEOUT_MS, project_dir=self.project) as browser,
            browser.transaction("Operate a widget", know=0.9, uncertainty=0.1),
        ):
            yield page, browser

    def open(self, page, case):
        page.goto(self.site + case.page)
        page.wait_for_function("() => Boolean(window.state)")

    def plain(self, case):
        with self.page() as page:
            self.open(page, case)
            start = page.evaluate("state()")
            case.operate(page)
            if (state := settled(page)) != case.a:
                raise ValueError(f"plain Playwright gave {state!r}")
            return start

    def record(self, case):
        with self.attached() as (page, browser):
            with browser.record(case.name) as recording:
                self.open(page, case)
                case.operate(page)
                page.wait_for_timeout(400)
            if (state := settled(page)) != case.a:
                raise ValueError(f"while recording, Playwright gave {state!r}")
            return recording.lesson

    def replay(self, lesson, params, start, wanted):
        with self.attached() as (page, browser):
            error = None
            try:
                browser.replay(lesson, params)
            except iris.IrisError as refusal:
                error = refusal
            # A lesson can be refused before its page is opened.
            state = start if error and page.url == "about:blank" else settled(page)
        if state == wanted:
            outcome = "refused" if error else "right"
        elif (isinstance(state, str) != isinstance(wanted, str) and isinstance(state, str)) or not partial(
            state, start, wanted
        ):
            outcome = "WRONG"
        else:
            outcome = "refused" if error else "FALSE SUCCESS"
        said = error.reason if error else "ok"
        return {
            "outcome": outcome,
            "said": said,
            "state": state,
            "wanted": wanted,
            "params": params,
            "error": str(error or ""),
        }

    def judged(self, *arguments):
        first = self.replay(*arguments)
        if first["outcome"] == "right":
            return first
        second = self.replay(*arguments)
        return second if second["outcome"] == first["outcome"] else {**second, "first": first}

    def measure(self, case, plain_only):
        found = {}
        try:
            start = twice(self.plain, case)
            if plain_only:
                return {"a": {"outcome": "right"}}
            lesson = twice(self.record, case)
        except (PlaywrightError, ValueError, iris.IrisError) as error:
            return {"a": {"outcome": "BROKEN CASE", "error": str(error)}}
        found["a"] = {"outcome": "right"}
        found["b"] = self.judged(lesson, {}, start, case.a)
        if case.ask:
            params = parameters_for(lesson, case.ask)
            found["c"] = self.judged(lesson, params, start, case.b) if params else {"outcome": "no parameter"}
        if case.step:
            step = dict(zip(("action_type", "element_name", "action_value"), case.step, strict=False))
            written = BrowserLesson(name="by_hand", start_url=self.site + case.page, steps=[step])
            found["d"] = self.judged(written, {}, start, case.b)
        return found


def twice(work, case):
    try:
        return work(case)
    except (PlaywrightError, ValueError, iris.IrisError):
        return work(case)


def shown(result):
    text = result["outcome"]
    if "said" in result and text != "right":
        text += f" ({result['said']}, state {json.dumps(result['state'])})"
    elif result.get("error"):
        text += f" ({' '.join(result['error'].split())[:300]})"
    return text + (f" [first try: {shown(result['first'])}]" if "first" in result else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("dist", type=Path)
    parser.add_argument("--only", default="", help="run the cases whose name has one of these words, in that order")
    parser.add_argument("--plain", action="store_true", help="only check the Playwright code, without Iris")
    parser.add_argument("--keep", type=Path, help="keep the lessons, the reports and each case's results here")
    parser.add_argument("--seconds", type=float, help="start no case after this long")
    args = parser.parse_args()
    cases = runpy.run_path(str(args.folder / "cases.py"), {"Case": Case})["CASES"]
    cases = {case.name: case for word in args.only.split(",") for case in cases if word in case.name}.values()
    began = time.monotonic()
    totals = {part: Counter() for part in "abcd"}
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=args.dist)) as server,
        tempfile.TemporaryDirectory() as scratch,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium()) as chromium,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project = (args.keep or Path(scratch)).resolve()
        project.mkdir(parents=True, exist_ok=True)
        bench = Bench(chromium, f"http://127.0.0.1:{server.server_port}/", project)
        for case in cases:
            if args.seconds and time.monotonic() - began > args.seconds:
                break
            found = bench.measure(case, args.plain)
            (project / f"{case.name}.json").write_text(json.dumps(found, indent=1))
            for part, result in found.items():
                totals[part][result["outcome"]] += 1
            print(
                f"{case.name:26}", " | ".join(f"{part}: {shown(result)}" for part, result in found.items()), flush=True
            )
        server.shutdown()
    print(json.dumps({"cases": len(cases), "run": sum(totals["a"].values()), **totals}))


if __name__ == "__main__":
    main()
