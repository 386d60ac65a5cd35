"""Time and memory of a loop at 100 and at 1,000 turns: `python benchmarks/loops.py`.

Each turn types and branches, and every tenth calls a lesson that saves and reads the answer. A handler stands by.
"""

import json
import time
import tracemalloc

from harness import open_gate, scratch_project

import iris
from iris.lessons.browser_schema import BrowserLesson
from iris.report import render_trace
from iris.sync_api import session_of
from tests.support.site import Site

FORM = """<label>Name <input id=n></label><output id=o></output>
<button onclick="fetch('/save', {method: 'POST', body: n.value}).then(() => o.value = n.value)">Save</button>"""
SAVE = [
    {"action_type": "click", "element_name": "Save"},
    {"action_type": "assert", "element_selector": "#o", "condition": "equals", "action_value": "{{name}}"},
    {"action_type": "extract", "element_selector": "#o", "output": "kept"},
]
CALL = {"action_type": "call", "lesson": "save", "params": {"name": "{{item.name}}"}}
TURN = [
    {"action_type": "type", "element_name": "Name", "action_value": "{{item.name}}"},
    {
        "action_type": "if",
        "when": {"subject": "{{item.name}}", "condition": "matches", "action_value": "0$"},
        "steps": [CALL],
    },
]
HANDLER = {"when": {"element_role": "dialog"}, "steps": [{"action_type": "click", "element_name": "Close"}]}


def measure(browser, site, job, turns):
    """Python's own processor time is given too, since the clock's is mostly the browser's."""
    names = [f"user {number}" for number in range(turns)]
    site.requests.clear()
    tracemalloc.start()
    clock, processor = time.perf_counter(), time.thread_time()
    result = browser.replay(job, {"users": [{"name": name} for name in names]})
    figures = {"seconds": time.perf_counter() - clock, "python_seconds": time.thread_time() - processor}
    figures["peak_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert [body for *_, body in site.writes] == names[::10] == result.outputs["kept"][::10]
    return figures | {"report_kb": len(render_trace(session_of(browser).traces, result.trace_id)) / 1e3}


def main():
    with Site().running() as site, scratch_project(), iris.launch() as browser:
        open_gate(browser)
        browser.lessons.save(BrowserLesson(name="save", steps=SAVE))
        loop = {"action_type": "for_each", "items": "{{users}}", "steps": TURN}
        job = BrowserLesson(name="loop", start_url=site.page(FORM), steps=[loop], handlers=[HANDLER])
        _, small, large = (measure(browser, site, job, turns) for turns in (5, 100, 1_000))
    for name in small:
        print(
            json.dumps(
                {name: [round(small[name], 1), round(large[name], 1)], "growth": round(large[name] / small[name], 1)}
            )
        )


if __name__ == "__main__":
    main()
