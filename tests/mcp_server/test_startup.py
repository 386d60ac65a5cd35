"""The browser that a stdio server starts before any call asks for one."""

import asyncio
import subprocess

import psutil
import pytest
from anyio.from_thread import start_blocking_portal

from iris.mcp import browsers
from iris.mcp.flags import Config
from iris.settings import load_settings
from tests.mcp_server.talking import SERVER, alive, connect, environment, stdio, until


def chromiums(processes):
    return [process for process in alive(processes) if "--remote-debugging-pipe" in command_of(process)]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_early_browser_goes_unless_a_client_takes_it(monkeypatch):
    before, source = set(psutil.Process().children(recursive=True)), browsers.Browsers(load_settings(), Config())

    def started():
        return alive(set(psutil.Process().children(recursive=True)) - before)

    async def taken_as_it_starts():
        source.start_early()
        port = await source.open()
        source.start_early()  # A later PREFLIGHT.
        await asyncio.sleep(0.05)
        return await port.new_page()

    monkeypatch.setattr(browsers, "_UNUSED_S", 0.01)
    with start_blocking_portal() as portal:
        try:
            portal.call(source.start_early)
            until(lambda: chromiums(started()))
            until(lambda: not started())
            assert not portal.call(taken_as_it_starts).gone
        finally:
            portal.call(source.close)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["close", "terminate", "kill"])
def test_server_that_is_never_called_leaves_no_process(tmp_path, ending):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(SERVER, cwd=tmp_path, env=environment(tmp_path), text=True, **pipes) as server:
        try:
            until(lambda: chromiums(psutil.Process(server.pid).children(recursive=True)))
            started = psutil.Process(server.pid).children(recursive=True)
            server.stdin.close() if ending == "close" else getattr(server, ending)()
            assert server.wait(60) == 0 or ending == "kill"
        finally:
            server.kill()
        until(lambda: not alive(started))
        assert ending == "kill" or "Traceback" not in server.stderr.read()


@pytest.mark.slow
def test_missing_chromium_is_told_to_the_first_call_that_needs_it(tmp_path):
    with connect(stdio(tmp_path, IRIS_CHROMIUM=str(tmp_path / "nowhere"))) as agent:
        assert agent.open_gate().refused("iris_map").startswith("browser_missing:")


@pytest.mark.slow
def test_headed_browser_is_not_started_until_a_page_is_needed(tmp_path):
    program, mark = tmp_path / "chromium", tmp_path / "started"
    program.write_text(f"#!/bin/sh\ntouch '{mark}'\n")
    program.chmod(0o755)
    server = stdio(tmp_path, "--headed", IRIS_CHROMIUM=str(program), DISPLAY="none")
    with connect(server) as agent:  # Closing waits for any start that is under way.
        agent.open_gate()
    assert not mark.exists()
    with connect(server) as agent:
        assert agent.refused("iris_map").startswith("launch_failed:") and mark.exists()


@pytest.mark.slow
def test_bad_settings_end_the_server_with_one_message(tmp_path):
    (tmp_path / "iris.toml").write_text("no_such_key = 1")
    ended = subprocess.run(SERVER, cwd=tmp_path, env=environment(tmp_path), input="", capture_output=True, text=True)
    assert ended.returncode == 2 and ended.stderr.startswith("iris: ") and "Traceback" not in ended.stderr
