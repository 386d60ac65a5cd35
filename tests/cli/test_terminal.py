"""The policy's question on a real terminal, and runs that are interrupted or killed."""

import contextlib
import os
import signal
from pathlib import Path

import psutil
import pytest

from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.cli.command import alive, click, lesson, started, until

pty = pytest.importorskip("pty")
pytest.importorskip("termios")

FORM = "<form method=post action=/item/delete/7><button>Delete</button></form>"
KEEPALIVE = "<button onclick=\"fetch('/item/delete/7', {method: 'POST', keepalive: true})\">Delete</button>"


@pytest.fixture
def terminal():
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*/delete/*"]')
    keyboard, line = pty.openpty()
    yield keyboard, line
    os.close(keyboard)
    os.close(line)


def question(process):
    text = ""
    while not text.endswith("[y/N] "):
        letter = process.stderr.read(1)
        assert letter, text
        text += letter
    return text


def chromium_of(process):
    """The command's descendants, once Chromium has helpers of its own among them."""

    def has_helpers():
        with contextlib.suppress(psutil.NoSuchProcess):  # A launcher script's children come and go.
            return any("--type=" in " ".join(child.cmdline()) for child in process.children(recursive=True))

    until(has_helpers)
    return process.children(recursive=True)


def test_terminal_asks_about_each_write(site, terminal):
    url = site.page(FORM, "/item/delete/7")
    with started("run", lesson(url, click("Delete"), click("Delete")), stdin=terminal[1]) as process:
        assert question(process) == f'button "Delete" on "{url}" is about to send POST "{url}". Allow it? [y/N] '
        assert site.writes == []
        os.write(terminal[0], b"y\n")
        question(process)
        os.write(terminal[0], b"\n")
        _, err = process.communicate(timeout=60)
    assert (process.returncode, len(site.writes)) == (1, 1)
    assert "needs a person's approval" in err


def test_page_keeps_working_while_a_person_has_it(site, terminal):
    url = site.page("<script>setInterval(() => fetch('/poll'), 50)</script><button>Next</button>")
    task = {"action_type": "hand_over", "action_value": "Approve the push"}
    check = {"action_type": "assert", "element_name": "Next"}
    with started("run", lesson(url, task, check), stdin=terminal[1]) as process:
        assert "Approve the push" in question(process)
        before = len(site.requests)
        until(lambda: len(site.requests) > before + 5)
        os.write(terminal[0], b"y\n")
        process.communicate(timeout=60)
    assert process.returncode == 0


def test_yes_from_a_pipe_is_not_a_person(site, terminal):
    with started("run", lesson(site.page(FORM), click("Delete")), stdin=-1) as process:
        _, err = process.communicate("y\n", timeout=60)
    assert (process.returncode, site.writes) == (1, [])
    assert "needs a person's approval" in err


@pytest.mark.parametrize(("how", "html"), [(signal.SIGINT, FORM), (signal.SIGKILL, KEEPALIVE)], ids=["ctrl-c", "kill"])
def test_ending_the_run_at_the_question_sends_nothing(site, terminal, how, html):
    with started("run", lesson(site.page(html), click("Delete")), stdin=terminal[1]) as process:
        question(process)
        family = chromium_of(process)
        os.killpg(process.pid, how) if how == signal.SIGINT else process.kill()
        _, err = process.communicate(timeout=60)
        until(lambda: not alive(family))
    assert site.writes == []
    if how == signal.SIGINT:
        assert (process.returncode, err.strip()) == (130, "iris: interrupted.")


@pytest.mark.parametrize(
    ("send", "how"),
    [(os.kill, signal.SIGINT), (os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL)],
    ids=["ctrl-c to the process", "ctrl-c to its group", "kill its group"],
)
def test_interrupted_run_leaves_no_chromium_and_owns_up_to_its_step(site, send, how):
    site.routes["/item/delete/7"] = site.hang
    with started("run", lesson(site.page(FORM), click("Delete")), "--timeout-ms", "60000") as process:
        until(lambda: site.writes)
        family = chromium_of(process)
        send(process.pid, how)
        _, err = process.communicate(timeout=60)
        until(lambda: not alive(family))
    if how == signal.SIGINT:
        assert (process.returncode, err) == (130, "iris: interrupted.\n")
    with TraceStore.from_settings(load_settings()) as store:
        spans = store.get_spans(store.latest_run().trace_id)
    assert [span.attributes["iris.status"] for span in spans] == ["done", "unknown"]


def test_ctrl_c_while_chromium_starts_leaves_none(site):
    with started("run", lesson(site.page(FORM), {"action_type": "wait", "action_value": "50"})) as process:
        family = chromium_of(process)
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate(timeout=60)
        until(lambda: not alive(family))
    assert (process.returncode, err) == (130, "iris: interrupted.\n")
