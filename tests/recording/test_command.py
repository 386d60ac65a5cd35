"""`iris record` in a real window, worked through the X server as a person's mouse and keys would."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore
from tests.recording.outline import defaults, outline

FORM = """<title>Guest book</title><form method=post action=/sign>
<label>Name <input name=name style="position: fixed; inset: 100px 0; width: 100%; height: 600px">
</label><label>PIN <input type=password name=pin></label><button>Sign</button></form>
<script>addEventListener('pointermove', () => fetch('/seen'), {once: true})</script>"""


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("a window needs Xvfb and xdotool")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24"], stdout=subprocess.PIPE) as server:
        yield {**os.environ, "DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


@pytest.mark.parametrize("ending", ["enter", "ctrl-c", "close"])
def test_a_person_records_a_job_and_no_way_of_ending_loses_it(site, display, ending):
    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=display, check=True)

    seen, signed = threading.Event(), threading.Event()
    site.routes["/seen"] = lambda _: seen.set() or ""
    site.routes["/signed"] = lambda _: signed.set() or ""
    site.routes["/sign"] = "<p>Thank you</p><script>onload = () => fetch('/signed')</script>"
    command = [sys.executable, "-m", "iris", "record", "sign", site.page(FORM)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=display, text=True, start_new_session=True, **pipes) as process:
        try:
            assert "Recording" in process.stderr.readline()
            for x in range(400, 1000):  # Until the page is drawn, it is sent no input.
                xdotool("mousemove", str(x), "500")
                if seen.wait(0.1):
                    break
            xdotool("click", "1")
            xdotool("type", "Maria\t86420\n")
            assert signed.wait(60)
            if ending == "ctrl-c":
                os.killpg(process.pid, signal.SIGINT)  # A terminal signals the whole group.
            elif ending == "close":
                xdotool("key", "ctrl+w")
            output, errors = process.communicate("\n" if ending == "enter" else "", timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, "")
    assert "IRIS_SECRET_PIN=... iris run sign --param name=..." in output
    lesson = LessonStore().load("sign")
    assert outline(lesson) == ["type textbox Name = {{name}}", "type textbox PIN = {{pin}}", "key textbox PIN = Enter"]
    assert defaults(lesson) == {"name": "Maria", "pin": "secret"}
    assert lesson.steps[-1].expect.writes[0].url == "/sign"


def test_a_lesson_is_not_replaced_unasked(capsys):
    LessonStore().save(BrowserLesson(name="sign"))
    assert main(["record", "sign", "http://127.0.0.1:9/"]) == 2
    assert "--force" in capsys.readouterr().err
