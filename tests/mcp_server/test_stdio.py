"""Over stdio: the whole Django job, the plugin's own command, another SDK, and what is left behind."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from mcp import StdioServerParameters

from iris.mapper.text import estimate_tokens
from tests.mcp_server import django_job
from tests.mcp_server.talking import SERVER, alive, connect, environment, until
from tests.support.django_site import django_admin
from tests.support.docs import ROOT

pytestmark = pytest.mark.slow

PLUGIN = ROOT / "plugins" / "claude-code-integration"


def test_django_job_takes_few_calls_the_first_time_and_one_after_that(tmp_path):
    with django_admin(tmp_path, users=120) as admin:
        server = django_job.iris_server(tmp_path, admin, **environment(tmp_path))
        with connect(server) as agent:
            call = django_job.Transcript(agent.client)
            saved = agent.portal.call(django_job.first_time, call, admin.origin, "Editors", "maria")
        django_job.check_database(admin, "Editors", "maria")
        assert len(call.replies) <= 14
        # The estimate is about a third over o200k here; benchmarks/mcp_job.py counts exactly.
        assert estimate_tokens("".join(call.replies)) < 7_500
        with connect(server, mode="legacy") as agent:
            call = django_job.Transcript(agent.client)
            reply = agent.portal.call(django_job.again, call, saved, ("Editors", "maria"), ("Authors", "tom"))
        django_job.check_database(admin, "Authors", "tom")
        assert estimate_tokens(reply) <= 300


def test_plugin_starts_the_server_whose_gate_its_hook_follows(tmp_path):
    (tmp_path / "iris.toml").touch()
    entry = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]["iris"]
    settings = environment(tmp_path, PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))

    def hook():
        event = {"cwd": str(tmp_path), "tool_name": "mcp__claude-in-chrome__navigate", "tool_input": {}}
        command = [sys.executable, str(PLUGIN / "hooks" / "browser-sentinel.py")]
        return subprocess.run(command, input=json.dumps(event), env=settings, capture_output=True, text=True).stdout

    with connect(StdioServerParameters(**entry, cwd=tmp_path, env=settings)) as agent:
        skill = (PLUGIN / "skills" / "iris" / "SKILL.md").read_text()
        assert set(re.findall(r"\biris_\w+", skill)) == agent.tools().keys()
        assert '"deny"' in hook()
        agent.open_gate()
        assert hook() == ""
    assert '"deny"' in hook()


@pytest.mark.parametrize("ending", ["close", "terminate", "kill"])
def test_no_process_is_left_however_the_server_ends(tmp_path, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SERVER, "--profile", "profile"], env=environment(tmp_path), text=True, **pipes) as server:

        def ask(method, params, **number):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline()) if number else None

        try:
            ask("initialize", hello, id=1)
            ask("notifications/initialized", {})
            assert "about:blank" in str(ask("tools/call", {"name": "iris_map"}, id=2))
            started = psutil.Process(server.pid).children(recursive=True)
            assert len(started) > 2
            server.stdin.close() if ending == "close" else getattr(server, ending)()
            assert server.wait(60) == 0 or ending == "kill"
        finally:
            server.kill()
        until(lambda: not alive(started))
        assert ending == "kill" or server.stderr.read() == ""


def test_typescript_client_is_denied_then_approves_and_acts(tmp_path, site):
    folder = Path(os.environ.get("IRIS_TEST_NODE_DIR") or ROOT / "js")
    if not (folder / "node_modules" / "@modelcontextprotocol" / "sdk").is_dir():
        pytest.skip("the TypeScript SDK is not installed: run `npm install` in js/")
    (tmp_path / "iris.toml").write_text('[policy]\nconfirm_writes = ["*/delete/*"]')
    url = site.page("<form method=post action=/delete/1><button>Delete</button></form>")
    command = ["node", str(Path(__file__).with_name("typescript_client.mjs")), str(folder), url, *SERVER]
    seen = json.loads(subprocess.run(command, env=environment(tmp_path), stdout=subprocess.PIPE, timeout=120).stdout)
    assert (seen["tools"], seen["denied"], len(seen["questions"])) == (12, True, 1)
    assert "POST /delete/1 200" in seen["done"] and len(site.writes) == 1
