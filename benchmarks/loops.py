"""Time and memory of a loop at 100 and at 1,000 turns: `python benchmarks/loops.py [--no-browser]`.

Each turn branches and calls a lesson that presses a button and reads it, with a handler standing by. With
`--no-browser` the page is the tests' stand-in, which leaves Iris's own share: the runner, the gate and the trace.
"""

import argparse
import contextlib
import json
import time
import tracemalloc

from harness import scratch_project

import iris
from iris.lessons.browser_schema import BrowserLesson
from iris.port import run_sync
from iris.report import render_trace
from iris.runtime.options import Options
from iris.runtime.session import Session
from iris.settings import load_settings
from iris.sync_api import session_of
from tests.support.fake_port import FakePort
from tests.support.site import Site

PAGE = """<button onclick="fetch('/save', {method: 'POST'})">Save</button>"""
PRESS = {"action_type": "click", "element_name": "Save"}
SAVE = BrowserLesson(name="save", steps=[PRESS, {"action_type": "extract", "element_name": "Save", "output": "read"}])
CALL = {"action_type": "call", "lesson": "save"}
TURN = {"action_type": "if", "when": {"subject": "{{item.name}}", "action_value": "user"}, "steps": [CALL]}
LOOP = BrowserLesson(
    name="loop",
    steps=[{"action_type": "for_each", "items": "{{users}}", "steps": [TURN]}],
    handlers=[{"when": {"element_role": "dialog"}, "steps": [PRESS]}],
)


@contextlib.contextmanager
def in_chromium():
    with Site().running() as site, iris.launch() as browser:
        browser.page.goto(site.page(PAGE))
        yield session_of(browser), lambda params: browser.replay(LOOP, params)


@contextlib.contextmanager
def on_a_stand_in():
    session = Session(FakePort(), load_settings())
    run_sync(session.open())
    yield session, lambda params: run_sync(session.replay(LOOP, params, Options()))


def measure(session, replay, turns):
    tracemalloc.start()
    clock, processor = time.perf_counter(), time.thread_time()
    result = replay({"users": [{"name": f"user {number}"} for number in range(turns)]})
    figures = {"seconds": time.perf_counter() - clock, "processor_seconds": time.thread_time() - processor}
    figures["peak_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert result.outputs["read"] == ["Save"] * turns
    figures["report_kb"] = len(render_trace(session.traces, result.trace_id)) / 1e3
    print(json.dumps({"turns": turns, **{name: round(value, 1) for name, value in figures.items()}}), flush=True)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-browser", action="store_true")
    opened = on_a_stand_in if parser.parse_args().no_browser else in_chromium
    with scratch_project(), opened() as (session, replay):
        session.sentinel.preflight("Benchmark", know=0.9, uncertainty=0.1)
        session.lessons.save(SAVE)
        _, small, large = (measure(session, replay, turns) for turns in (5, 100, 1_000))
    print(json.dumps({"growth": {name: round(large[name] / small[name], 1) for name in small}}))


if __name__ == "__main__":
    main()
