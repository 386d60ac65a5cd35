"""The tutorial's commands, as written, on a Django site made as it says. The panel's own tests cover its buttons."""

import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from iris import Target
from iris.inference.proofs import BEGINS_PROOF
from iris.lessons import editing
from iris.lessons.logins import split_login
from tests.bulk.desk import results
from tests.support.docs import blocks

pytestmark = pytest.mark.slow

PAGE, PASSWORD = "docs/tutorial.md", "Tern-Quarry-83"
SERVE = """from office.wsgi import application
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.servers.basehttp import run
run("127.0.0.1", int(input()), StaticFilesHandler(application), threading=True,
    on_bind=lambda port: print(port, flush=True))"""


def shell(line, typed=""):
    return subprocess.run(line, shell=True, input=typed, capture_output=True, text=True, timeout=240)


@pytest.fixture
def serve():
    servers = []

    def start(port=0):
        for server in servers:
            server.kill(), server.communicate()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        servers[:] = [server := subprocess.Popen([sys.executable, "-c", SERVE], text=True, **pipes)]
        print(port, file=server.stdin, flush=True)
        return int(server.stdout.readline())

    yield start
    for server in servers:
        server.kill(), server.communicate()


def record(web, url):
    def search():
        web.type(Target("textbox", "Search"), "user1")
        web.key("Enter")

    with web.record("set_email") as recording:
        web.navigate(url)
        web.type(Target("textbox", "Username"), "admin")
        web.type(Target("textbox", "Password"), PASSWORD)
        web.click(Target("button", "Log in"))
        search()
        web.click(Target("link", "user1"))
        web.type(Target("textbox", "Email address"), "user1@example.com")
        web.click(Target("button", "Save"))
        web.act([{"action_type": "navigate", "action_value": url, "id": BEGINS_PROOF}])
        search()
        web.expect(text="user1@example.com")
    lesson = editing.rename_parameter(recording.lesson, "search", "user")
    for each in split_login(editing.rename_parameter(lesson, "email_address", "email"), recording.login, "log_in"):
        web.lessons.save(each)


def test_the_tutorial_records_rehearses_runs_and_repairs_a_job(new_browser, serve, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", PASSWORD)
    monkeypatch.setenv("DJANGO_SUPERUSER_PASSWORD", PASSWORD)
    monkeypatch.setenv("IRIS_TIMEOUT_MS", "3000")
    make, once, template, rehearse, run, again, new, fix = blocks(PAGE, "sh")
    first, corrected = blocks(PAGE, "csv")
    unasked = make.replace("createsuperuser", "createsuperuser --noinput --username admin --email ''")
    assert shell(f"set -e\n{unasked}").returncode == 0
    record(new_browser(), f"http://127.0.0.1:{(port := serve())}/admin/auth/user/")

    assert "Confirmed" in shell(once).stdout
    assert shell(template).returncode == 0 and Path("users.csv").read_text("utf-8-sig") == "user,email\n"
    Path("users.csv").write_text(first)
    assert "3 would go through, 1 would fail" in shell(rehearse).stdout
    assert shell(run).returncode == 1
    wrote = [(row["status"], row["may_have_written"]) for row in results("results.csv")]
    assert wrote == [("done", "yes"), ("done", "yes"), ("failed", "no"), ("failed", "yes")]
    Path("users.csv").write_text(corrected)
    assert shell(again).returncode == 0

    with open("office/urls.py", "a") as urls:
        urls.write(blocks(PAGE, "python")[0])
    serve(port)
    Path("users.csv").write_text(f"{corrected}user7,seven@example.com\n")
    assert re.search("`(iris fix .*?)`", shell(new).stdout)[1] == fix.strip()
    assert shell(f"{fix.strip()} --no-panel", "2\n").returncode == 0
    Path("users.csv").write_text(f"{corrected}user7,seven@example.com\nuser8,eight@example.com\n")
    assert shell(new).returncode == 0
    stored = dict(sqlite3.connect("db.sqlite3").execute("SELECT username, email FROM auth_user WHERE email <> ''"))
    assert stored == {row["user"]: row["email"] for row in results("results.csv")} | {
        name: f"{name}@example.com" for name in ("user1", "user2")
    }
