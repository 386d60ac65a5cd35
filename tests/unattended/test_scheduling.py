"""The recipes of docs/scheduling.md, run as their schedulers would: with a bare environment, from another folder."""

import configparser
import email
import json
import os
import shutil
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml

from iris.dashboard.server import Dashboard
from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.support import services
from tests.support.docs import blocks
from tests.unattended.shop import PASSWORD, step

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("curl"), reason="the recipes need curl")]

PAGE = "docs/scheduling.md"
NIGHTLY, WEBHOOK, MAIL = blocks(PAGE, "sh")


@pytest.fixture
def office(shop, tmp_path, monkeypatch):
    """A project with one good row, and one that the site refuses."""
    (folder := tmp_path / "office").mkdir()
    monkeypatch.chdir(folder)
    Path("iris.toml").write_text("timeout_ms = 1000")
    Path(".venv").symlink_to(Path(sys.executable).parents[1])
    shop.lock()
    steps = step("type", "Name", "{{user}}"), step("click", "Add"), step("assert", value="It was added")
    shop.lesson(*steps, name="set_email", setup="log_in")
    shop.fates["Zoë"] = "refused"
    Path("users.csv").write_text("user\nAnn\nZoë\n", "utf-8")
    Path("nightly.sh").write_text(NIGHTLY)
    Path("tell.sh").write_text(WEBHOOK)
    Path("secrets.env").write_text(f"IRIS_SECRET_PASSWORD='{PASSWORD}'\nWEBHOOK_URL={shop.site.origin}/hook\n")
    return folder


def scheduled(command, folder, **variables):
    kept = {name: os.environ[name] for name in ("IRIS_CHROMIUM", "PLAYWRIGHT_BROWSERS_PATH") if name in os.environ}
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    bare = {"HOME": str(folder.parent), "PATH": "/usr/bin:/bin", "XDG_CACHE_HOME": cache, **kept, **variables}
    return subprocess.run(command, shell=True, env=bare, cwd=folder.parent, timeout=240).returncode


def hooks(shop):
    return [json.loads(body)["text"] for _, path, body in shop.site.writes if path == "/hook"]


def test_cron_runs_each_row_once_and_calls_the_webhook(office, shop):
    command = blocks(PAGE, "cron")[0].split(maxsplit=5)[5]
    assert "%" not in command  # To cron, that is a line break.
    assert [scheduled(command, office) for _ in range(2)] == [1, 1]
    assert shop.stored == ["Ann"] and ["1 done, 1 failed" in text for text in hooks(shop)] == [True, True]


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line == b"DATA\r\n":
                self.wfile.write(b"354 go on\r\n")
                self.server.mail.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"221 bye\r\n" if line == b"QUIT\r\n" else b"250 ok\r\n")


def test_the_systemd_units_are_valid_and_their_command_sends_the_mail(office, shop):
    units = dict(zip(("iris-nightly.service", "iris-nightly.timer"), blocks(PAGE, "ini"), strict=True))
    for name, text in units.items():
        Path(name).write_text(text)
    if shutil.which("systemd-analyze"):
        checked = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
        assert "iris-nightly" not in checked.stderr and checked.returncode == 0, checked.stderr
    (service := configparser.ConfigParser(interpolation=None)).read("iris-nightly.service")
    Path("tell.sh").write_text(MAIL)
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.mail = []
        threading.Thread(target=server.handle_request, daemon=True).start()
        to = {"SMTP_URL": f"smtp://127.0.0.1:{server.server_address[1]}", "MAIL_TO": "ops@example.com"}
        assert scheduled(service["Service"]["ExecStart"].replace("%h", "$HOME"), office, **to) == 1
    (mail,) = map(email.message_from_bytes, server.mail)
    assert mail["Subject"] == "Iris needs a look" and b"1 done, 1 failed" in mail.get_payload(decode=True)


def test_the_workflow_remembers_rows_across_machines_and_the_dashboard_lists_its_job(office, shop):
    last = yaml.safe_load(blocks(PAGE, "yaml")[0])["jobs"]["nightly"]["steps"][-1]
    with services.postgres() as postgres:
        store = postgres.new_database()
        secrets = dict(zip(last["env"], (store, PASSWORD, f"{shop.site.origin}/hook"), strict=True))
        for _ in range(2):
            Path("results.csv").unlink(missing_ok=True)
            shutil.rmtree(".empirica/iris", ignore_errors=True)
            assert scheduled(f"cd office; {last['run']}", office, PATH=f"{office}/.venv/bin:/usr/bin", **secrets) == 1
        with TraceStore.from_settings(load_settings()) as traces, Dashboard(traces, 0, job_store=store) as dashboard:
            assert "1 of 2 done" in dashboard.reply("/").body
    assert shop.stored == ["Ann"] and len(hooks(shop)) == 2
