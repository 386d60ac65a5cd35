"""Exported scripts, run as programs in real Chromium."""

import ast
import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from iris.browser.chromium import find_chromium
from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserActionType
from iris.lessons.script import export_script
from iris.lessons.steps import ACTIONS
from iris.settings import load_settings
from tests.lessons.build import lesson, step

PAGE = """<!doctype html><meta charset=utf-8><title>Shop</title>
<script>const note = (text) => top.log.append(text + ";")</script>
<label>Name: <input onchange="note(value)"></label>
<input type=password name=password onchange="note(value)">
<label>Size <select onchange="note(value)"><option>S<option value=l>Large</select></label>
<label><input type=checkbox onchange="note(checked)"> Gift</label>
<input type=file aria-label=Photo onchange="note(files[0].name)">
<table><tr><th>Item<th>Do<tr><td>Mug 1<td><button onclick="note('mug 1')">Remove</button>
<tr><td>Mug 12<td><button onclick="note('mug 12')">Remove</button></table>
<div ondblclick="note('double')" oncontextmenu="note('right')">It's "a/b" >> c</div>
<button onclick="note(prompt('Your code?'))">Ask</button><button>Ask more</button>
<b draggable=true>Card</b> <b ondragover="return false" ondrop="note('drop')">Done</b>
<a href="frame.html" download>Get</a> <a href="frame.html" target=_blank>Open</a>
<div contenteditable role=textbox aria-label=Notes onblur="note(innerHTML)">Keep</div>
<button onclick="navigator.clipboard.writeText('V' + 7)">Copy</button>
<canvas height=40 onpointerup="note([Math.round(event.offsetX), event.shiftKey])"></canvas>
<iframe src=frame.html></iframe><p id=log style="height:2000px"></p>"""
FRAME = """<title>Inner</title><button onclick="top.log.append('frame;')">Ask</button>"""
AWKWARD = 'Zoë """ \\n {x} \'; import os #'

EVERYTHING = lesson(
    step("type", "name", "{{name}} " + AWKWARD, element_role="textbox", description="first\nraise SystemExit(3)"),
    step("type", "password", "hunter2"),
    step("key", value="Tab"),
    step("form_input", "Size", "Large", element_role="combobox"),
    step("form_input", "Gift", "true"),
    step("assert", "Gift", condition="checked"),
    step("upload", "Photo", "job.py", element_role="button"),
    step("click", "Remove", element_role="button", element_context="Mug {{help}}"),
    step("double_click", 'It\'s "a/b" >> c'),
    step("right_click", 'It\'s "a/b" >> c'),
    step("hover", point=(5, 5)),
    step("click", "Ask", element_role="button", element_selector="button + b, div + button"),
    step("dialog", "your code", "accept:7"),
    step("click", "Ask", element_role="button", evidence={"frame": "http://recorded.test/frame.html"}),
    step("drag", "Card", to={"element_name": "Done"}),
    step("copy", "Copy", element_role="button", output="code"),
    step("append", "Notes", "-{{code}}", element_role="textbox"),
    step("select_text", "Notes", "V7", element_role="textbox"),
    step("key", value="Control+b"),
    step("draw", value="10,0 20,5", element_selector="canvas", offset={"x": 5, "y": 5, "size": (300, 40)}),
    step("click", element_selector="canvas", modifiers=["Shift"]),
    step("download", "Get", "got.html"),
    step("assert", "Nothing", condition="absent"),
    step("assert", value="drop;"),
    step("extract", element_selector="#log", output="log"),
    step("extract", value="table", output="rows"),
    step("extract", "Get", "@href", output="file"),
    step("click", "Open", element_role="link"),
    step("tab", value="latest"),
    step("assert", value="Inner", condition="title"),
    step("tab", value="close"),
    step("tab", value="new:/frame.html?q={{name}}"),
    step("assert", value="frame.html?q=a%26b", condition="url"),
    step("tab", value="close"),
    step("scroll", value="100"),
    step("resize", value="500x400"),
    step("screenshot", value="shot.png"),
    step("pdf", value="printed.pdf"),
    step("hand_over", "Open", "Log in", element_role="link"),
    step("navigate", value="/{{file}}?q={{name}}", expect={"url": "/*.html"}),
    step("back"),
    step("forward"),
    step("reload"),
    step("wait", value="0.01"),
    step("extract", value="url", output="url"),
    name="job",
    description='"""\nraise SystemExit(4)',
    start_url="http://127.0.0.1:0/index.html",
    parameters={"help": {"default": "1", "description": "100% of mugs"}},
)


@pytest.fixture
def run(tmp_path):
    (tmp_path / "index.html").write_text(PAGE, encoding="utf-8")
    (tmp_path / "frame.html").write_text(FRAME)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(job, *words, **variables):
        script = export_script(job).replace("TIMEOUT_MS = 5_000", "TIMEOUT_MS = 30_000")  # for a loaded machine
        (tmp_path / "job.py").write_text(script, encoding="utf-8")
        command = [sys.executable, "job.py", "--base-url", f"http://127.0.0.1:{server.server_port}", *words]
        environment = {**os.environ, "IRIS_CHROMIUM": find_chromium(load_settings().chromium), **variables}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=180)

    yield run
    server.shutdown()
    server.server_close()


def test_script_does_every_kind_of_step(run, tmp_path):
    branching = {action for action, spec in ACTIONS.items() if spec.has_steps}  # tests/flow has those.
    assert {each.action_type for each in EVERYTHING.steps} | branching == set(BrowserActionType)
    done = run(EVERYTHING, "--name", "a&b", IRIS_SECRET_PASSWORD="from-env")
    assert done.returncode == 0, done.stderr
    read = json.loads(done.stdout)
    gestures = "Keep-<b>V7</b>;25,false;150,true;"
    assert read["log"] == f"a&b {AWKWARD};from-env;l;true;job.py;mug 1;double;right;7;frame;drop;{gestures}"
    assert read["rows"][1] == {"Item": "Mug 12", "Do": "Remove"}
    assert read["url"].endswith("/frame.html?q=a%26b")
    assert (tmp_path / "got.html").read_text() == FRAME
    assert (tmp_path / "shot.png").stat().st_size
    assert (tmp_path / "printed.pdf").read_bytes().startswith(b"%PDF-")
    assert "hunter2" not in (tmp_path / "job.py").read_text(encoding="utf-8")


def test_script_stops_at_a_tie(run):
    done = run(lesson(step("click", "Remove", timeout_ms=50), start_url="/index.html"))
    assert done.returncode == 1 and "2 elements fit" in done.stderr


def test_script_asks_for_its_secret_before_opening_a_browser(run):
    done = run(EVERYTHING, "--name", "x", IRIS_CHROMIUM="none")
    assert (done.returncode, done.stderr.split(":")[0]) == (1, "Set IRIS_SECRET_PASSWORD")


def test_script_has_only_the_helpers_that_it_uses():
    script = export_script(lesson(step("reload"), start_url="http://shop.test/"))
    assert [node.name for node in ast.parse(script).body if isinstance(node, ast.FunctionDef)] == [
        "run",
        "address",
        "main",
    ]


def test_script_has_no_undefined_name_or_unused_import():
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", "-"]
    linted = subprocess.run(command, input=export_script(EVERYTHING).encode(), capture_output=True)
    assert linted.returncode == 0, linted.stdout.decode()


def test_step_that_only_iris_can_find_is_refused():
    with pytest.raises(UsageError, match="Step 1 cannot be exported"):
        export_script(lesson(step("click", element_ref="e4")))
