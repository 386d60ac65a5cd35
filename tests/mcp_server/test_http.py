"""Who may call over HTTP, and the server's life and death."""

import json
import re
import socket
import subprocess
import urllib.error
import urllib.request

import httpx2
import psutil
import pytest
from mcp.client.streamable_http import streamable_http_client

from iris.browser.chromium import find_chromium
from iris.cli import main
from tests.mcp_server.django_job import ref
from tests.mcp_server.talking import SERVER, alive, connect, environment, http, step, until

pytestmark = pytest.mark.slow

KEY = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {KEY}"}
_META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def send(url, headers=None, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers or {})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


def call(url, headers, tool="iris_lessons", **arguments):
    """A client of protocol 2026-07-28 that keeps no cookies."""
    wire = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    wire |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": tool}
    params = {"name": tool, "arguments": arguments, "_meta": _META}
    return send(url, wire | headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    more = {"IRIS_API_KEY": KEY, "IRIS_ALLOWED_ORIGINS": "https://app.example, http://localhost:*"}
    with http(tmp_path_factory.mktemp("guarded"), "--tools", "all", **more) as running:
        yield running


def test_token_is_required_except_for_health(guarded):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": KEY}, {"Authorization": "Bearer é"}):
        assert call(guarded.url, headers)[0] == 401
    assert call(guarded.url, BEARER)[0] == 200
    status, body = send(guarded.url.replace("/mcp", "/health"))
    assert (status, json.loads(body)["status"]) == (200, "ok")


def test_only_listed_origins_may_call(guarded):
    wanted = {"https://app.example": 200, "http://localhost:5173": 200, "https://app.example.test": 403, "null": 403}
    assert {origin: call(guarded.url, BEARER | {"Origin": origin})[0] for origin in wanted} == wanted


def test_evaluation_tools_are_served_beside_the_browsers(guarded):
    with connect(streamable_http_client(guarded.url, http_client=httpx2.AsyncClient(headers=BEARER))) as agent:
        assert {"iris_act", "log_trace", "evaluate_output"} <= agent.tools().keys()
        assert json.loads(agent("log_trace", agent_name="test"))["status"] == "stored"


def test_client_without_cookies_keeps_its_gate_by_a_session_handle(guarded):
    numbers = {"know": 0.9, "uncertainty": 0.1}
    opened = call(guarded.url, BEARER, "iris_assess", phase="preflight", **numbers)[1]
    handle = re.search(r"session=\W+(\w+)", opened)[1]
    assert "rule 6" in call(guarded.url, BEARER, "iris_assess", phase="check", session=handle, **numbers)[1]
    assert "no transaction is open" in call(guarded.url, BEARER, "iris_assess", phase="check", **numbers)[1]
    assert "no_session" in call(guarded.url, BEARER, session="made-up")[1]


def test_bad_flags_are_refused_before_anything_listens(capsys, monkeypatch):
    for flags, said in [
        (["--http", "--host", "0.0.0.0", "--port", "0"], "IRIS_API_KEY"),
        (["--http", "--port", "70000"], "0 to 65535"),
        (["--transport", "pigeon"], '"stdio" or "http"'),
        (["--http", "--allowed-origins", "*"], "not an origin"),
        (["--project-dir", "missing"], "not a folder"),
    ]:
        monkeypatch.setattr("iris.mcp.transports.serve", lambda *_: pytest.fail("it would have served"))
        assert main(["mcp", *flags]) == 2
        assert said in capsys.readouterr().err


def test_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = ["--http", "--port", str(taken.getsockname()[1])]
        ended = subprocess.run([*SERVER, *flags], env=environment(tmp_path), capture_output=True, text=True, timeout=90)
    assert ended.returncode == 1 and "Cannot listen" in ended.stderr and "Traceback" not in ended.stderr


def test_browser_starts_at_first_use_recovers_from_crashes_and_ends_with_the_server(tmp_path, site):
    url = site.page("<button>Go</button>")
    (tmp_path / "login.json").write_text(
        json.dumps({"cookies": [{"name": "who", "value": "saved", "url": site.origin}], "origins": []})
    )
    site.routes["/who"] = lambda request: f"Cookie: {request.headers.get('Cookie')}"
    with http(tmp_path, "--state", "login.json") as server, connect(server.url) as agent:
        assert call(server.url, {"Origin": "https://elsewhere.example"})[0] == 403
        assert call(server.url, {"Host": "elsewhere.example"})[0] == 421
        family = psutil.Process(server.pid)
        agent.open_gate()
        assert family.children() == []
        refs = [ref(agent.visit(url), "button", "Go")]
        for victims in (
            lambda: [p for p in alive(family.children(True)) if "--type=renderer" in " ".join(p.cmdline())],
            lambda: family.children()[0].children(),  # Chromium
            lambda: family.children(),  # Playwright's driver
        ):
            killed = victims()
            for process in killed:
                process.kill()
            until(lambda killed=killed: not alive(killed))
            assert "crashed" in agent("iris_map")
            refs.append(ref(agent.visit(url), "button", "Go"))  # The gate is still open.
        assert len(set(refs)) == 4
        assert "stale_ref" in agent.refused("iris_act", steps=[step("click", element_ref=refs[0])])
        assert "who=saved" in agent.visit(f"{site.origin}/who")
        started = family.children(recursive=True)
    until(lambda: not alive(started))


def test_running_chrome_serves_one_client_and_is_left_running(tmp_path, site):
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={tmp_path / 'chrome'}"]
    flags += ["--no-first-run", "--disable-background-networking", site.page("<h1>Already open</h1>")]
    port_file = tmp_path / "chrome" / "DevToolsActivePort"
    with subprocess.Popen([find_chromium(None), *flags], stderr=subprocess.DEVNULL) as chrome:
        try:
            port = until(
                lambda: port_file.exists() and "\n" in port_file.read_text() and port_file.read_text().split()[0]
            )
            with http(tmp_path, "--cdp-url", f"http://127.0.0.1:{port}") as server, connect(server.url) as second:
                with connect(server.url, mode="legacy") as first:
                    until(lambda: "Already open" in first("iris_map"))
                    assert second.refused("iris_map").startswith("browser_in_use:")
                assert "Already open" in second("iris_map")
            assert chrome.poll() is None
        finally:
            chrome.terminate()
