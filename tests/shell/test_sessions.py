"""The real commands against a real session. The site's log is the judge."""

import json
import os
import re
import signal
from pathlib import Path

import psutil
import pytest

from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore
from tests.cli.command import alive, started, until
from tests.support.docs import blocks

SURE = "--know 0.9 --uncertainty 0.1"
FORM = """<form method=post action=/joined><label>Name <input name=name></label>
<label>Team <select name=team><option>Office<option>Sales<option>Support</select></label>%s</form>"""
LOGIN = "<form method=post action=/in><label>Password <input type=password name=pw></label><button>Go</button></form>"


def sent(site):
    return [body for _, _, body in site.writes]


def processes(sh):
    [session] = json.loads(sh("sessions --json"))["sessions"]
    server = psutil.Process(session["pid"])
    return [server, *server.children(recursive=True)]


def test_a_job_is_done_saved_run_and_repaired(sh, script, site, sockets):
    example, repair = blocks("docs/shell.md", "sh")[:2]
    site.page(FORM % "<button>Join</button>", "/signup")
    site.page("<p role=status>Welcome aboard</p>", "/joined")
    printed = script(example.replace("https://club.example", site.origin).replace("iris close", ""))
    assert "Confirmed." in printed and sent(site) == ["name=Maria&team=Sales", "name=Tom&team=Support"]
    assert "gate_denied" in sh("reload", 1)  # The run's go-ahead was its own.

    store = LessonStore()
    store.save(lesson := store.load("sign_up").model_copy(update={"name": "form"}))
    lesson.steps[-1].timeout_ms = 1_000
    store.save(lesson)
    call = {"action_type": "call", "lesson": "form", "params": {"name": "{{name}}"}}
    store.save(BrowserLesson(name="sign_up", steps=[call]))
    site.page(FORM % "<button type=button>Join later</button><button>Join today</button>", "/signup")
    run, resume = (line.removeprefix("iris ") for line in repair.splitlines())
    refusal = sh(run, 1)
    assert "`iris resume REF`" in refusal and len(site.writes) == 2
    assert '"form" is updated' in sh(resume.replace("e12", re.search(r'(e\d+) +button "Join today"', refusal)[1]))
    assert sent(site)[2:] == ["name=Ines&team=Sales"]
    assert store.load("form").steps[-1].element_name == "Join today"

    running = processes(sh)
    assert len(running) > 2 and all(not path.stat().st_mode & 0o077 for path in [sockets, *sockets.glob("*.sock")])
    assert "Closed" in sh("close")
    until(lambda: not alive(running))
    assert not list(sockets.iterdir())


def test_a_password_reaches_the_site_and_no_file_or_later_run(sh, script, site, sockets, tmp_path, monkeypatch):
    url = site.page(LOGIN, "/login")
    site.page("<p role=status>Logged in</p>", "/in")
    sh(f"open {url} {SURE}")
    printed = script("echo plum-tree-47 | iris type Password --stdin; iris click Go; iris save log_in")
    assert "IRIS_SECRET_PASSWORD=... iris run log_in --session default" in printed
    printed += sh("run log_in --session default --json", IRIS_SECRET_PASSWORD="pear-tree-48")
    assert "set IRIS_SECRET_PASSWORD" in sh("run log_in --session default", 2)
    sh(f"goto {url}")
    sh("type Password guess")
    assert "bound to no origin" in sh("type Password '{{password}}'", 1, IRIS_SECRET_PASSWORD="pear-tree-48")
    assert "failed, and is not in the lesson" in sh("save unfinished")
    assert sent(site) == ["pw=plum-tree-47", "pw=pear-tree-48"] and "-tree-4" not in printed
    files = [path for folder in (tmp_path, sockets) for path in folder.rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"-tree-4" in path.read_bytes()]


@pytest.mark.slow
def test_a_run_in_a_session_logs_in_first_and_tells_of_a_failure(sh, site):
    Path("jobs").mkdir()
    site.page("<p>Logged in</p>", "/in")
    typed = {"action_type": "type", "element_name": "Password", "action_value": "{{password}}"}
    steps = [typed, {"action_type": "click", "element_name": "Go"}]
    Path("jobs/door.json").write_text(json.dumps({"name": "door", "start_url": site.page(LOGIN), "steps": steps}))
    check = {"action_type": "assert", "action_value": "{{word}}", "timeout_ms": 500}
    job = {"name": "job", "setup": "door", "start_url": site.page("Hello"), "steps": [check]}
    Path("jobs/job.json").write_text(json.dumps(job))
    sh("run jobs/job.json --session a --param word=Hello --param password=one")
    flags = "--setup jobs/door.json --on-failure 'cat > told.json'"
    sh(f"run jobs/job.json --session a --param word=Bye {flags}", 1, IRIS_SECRET_PASSWORD="two")
    assert sent(site) == ["pw=one", "pw=two"]
    assert json.loads(Path("told.json").read_text())["reason"] == "assertion_failed"


@pytest.mark.slow
def test_sessions_and_projects_share_no_gate_and_no_cookies(sh, site, tmp_path):
    site.routes["/in"] = (200, {"Set-Cookie": "me=1"}, "In")
    who = site.page(lambda request: f"Cookie: {request.headers.get('Cookie')}")
    (tmp_path / "other").mkdir()
    sh(f"open {site.origin}/in {SURE}")
    for flag, variables in (("--session b", {}), ("", {"IRIS_PROJECT_DIR": str(tmp_path / "other")})):
        assert "rule 1" in sh(f"open {who} {flag}", 1, **variables)
        assert "Cookie: None" in sh(f"open {who} {SURE} {flag}", **variables)
        sh(f"assess postflight {SURE} {flag}", **variables)
        assert len(sh("sessions --all").splitlines()) == 2
        sh(f"close {flag}", **variables)
    assert "Cookie: me=1" in sh(f"goto {who}")


@pytest.mark.slow
def test_a_killed_session_is_cleared_and_an_idle_one_ends(sh, site, sockets):
    url = site.page("<button>Go</button>")
    sh(f"open {url} {SURE}")
    running = processes(sh)
    running[0].kill()
    until(lambda: not alive(running))
    assert "had crashed or been killed, and is cleared" in sh("click Go", 2)
    assert "rule 1" in sh(f"open {url} --idle-timeout-s 0.5", 1)  # Its gate went with it.
    until(lambda: not list(sockets.iterdir()))


@pytest.mark.slow
def test_the_policy_holds_and_an_unconfirmed_run_teaches_nothing(sh, site):
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*/delete"]\n')
    url = site.page("<form method=post><button formaction=/delete>Delete</button><button>Go on</button><button>Go up")
    assert "A preview" in sh(f"open {url} --know 0.3 --uncertainty 0.7")
    assert "`iris assess check" in sh(f"goto {url}", 1)
    sh(f"assess check {SURE}")
    sh(f"goto {url}")
    assert "no terminal to ask on" in sh("click Delete", 1) and not site.writes

    step = {"action_type": "click", "element_role": "button", "element_name": "Go", "timeout_ms": 1_000}
    Path("job.json").write_text(before := json.dumps({"name": "job", "start_url": url, "steps": [step]}))
    choice = re.search(r'(e\d+) +button "Go up"', sh("run job.json --session default", 1))[1]
    assert "Not confirmed" in sh(f"resume {choice} --heal update", 3)
    assert len(site.writes) == 1 and Path("job.json").read_text() == before

    assert "not with that --headed" in sh(f"open {url} --headed", 2)
    Path("iris.toml").write_text("")
    assert "iris.toml has changed" in sh("reload", 2)


@pytest.mark.slow
def test_ctrl_c_stops_the_steps_and_leaves_the_session(sh, site):
    sh(f"open {site.page(FORM % '<button>Join</button>')} {SURE}")
    steps = [
        {"action_type": "navigate", "action_value": site.page(FORM % "<button>Join</button>", "/next")},
        {"action_type": "wait", "action_value": "60"},
        {"action_type": "click", "element_name": "Join"},
    ]
    with started("act", json.dumps(steps)) as command:
        until(lambda: any(path == "/next" for _, path, _ in site.requests))
        os.kill(command.pid, signal.SIGINT)
        assert command.wait(60) == 130
    assert "The cancelled call did" in sh("find Join") and not site.writes
