"""The real `iris` command, as a subprocess."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

IRIS = [sys.executable, "-m", "iris"]


def iris(*words, typed="", **options):
    done = subprocess.run(
        [*IRIS, *map(str, words)],
        input=typed,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def lesson(start_url, *steps, name="job", **fields):
    Path(f"{name}.json").write_text(json.dumps({"name": name, "start_url": start_url, "steps": steps, **fields}))
    return f"{name}.json"


def click(name):
    return {"action_type": "click", "element_role": "button", "element_name": name}


def until(test):
    deadline = time.monotonic() + 60
    while not test():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def alive(processes):
    living = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


@contextlib.contextmanager
def started(*words, **options):
    """The command in a process group of its own, as a shell would start it. What is left of it is ended."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A suite that runs in the background ignores Ctrl-C, and would pass that on. A handler is not passed on.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)
    with psutil.Popen([*IRIS, *words], start_new_session=True, text=True, **{**pipes, **options}) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()
