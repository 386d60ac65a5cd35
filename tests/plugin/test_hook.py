import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import iris
from iris.sentinel import hook
from iris.sentinel.classification import is_praxic_chrome_tool
from iris.sentinel.gate import Sentinel
from iris.settings import load_settings
from tests.plugin.calls import PLUGIN, ROOT, call_hook, denial, event, warning
from tests.support.empirica import isolate


@pytest.fixture
def project(tmp_path, monkeypatch):
    isolate(monkeypatch, {"HOME": str(tmp_path / "home")})
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def server(project):
    sentinel = Sentinel(load_settings(project_dir=project), publish=True)
    yield sentinel
    sentinel.close()


@pytest.fixture
def cached(tmp_path):
    """The plugin as Claude Code installs it: a copy of its folder alone."""
    return shutil.copytree(PLUGIN, tmp_path / "home/.claude/plugins/cache/empirica-iris/iris/0.1.0")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *((tool, {}) for tool in ("read_page", "get_page_text", "find", "tabs_context_mcp", "read_network_requests")),
        *(("computer", {"action": action}) for action in ("screenshot", "zoom", "wait")),
        ("javascript_tool", {"action": "javascript_exec", "tabId": 1, "text": "document.title"}),
    ],
)
def test_looking_is_noetic(tool, arguments):
    assert not is_praxic_chrome_tool(tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *((tool, {}) for tool in ("navigate", "form_input", "tabs_create_mcp", "browser_batch", "brand_new", "")),
        *(("computer", {"action": action}) for action in ("left_click", "type", "key", "scroll", "hover", "x", [])),
        ("computer", None),
        ("tabs_context_mcp", {"createIfEmpty": True}),
        ("javascript_tool", {"text": "document.forms[0].submit()"}),
        ("javascript_tool", {"text": "1", "code": "fetch('/x')"}),
        ("javascript_tool", {"text": ["1"]}),
        ("javascript_tool", {}),
    ],
)
def test_acting_and_anything_unknown_is_praxic(tool, arguments):
    assert is_praxic_chrome_tool(tool, arguments)


def test_noetic_and_unrelated_calls_pass_in_silence(project):
    assert call_hook(project, "javascript_tool", {"text": "document.querySelector('h1').textContent"}) is None
    assert call_hook(project, "mcp__other__click") is None
    assert not list(project.iterdir())


def test_denial_says_when_no_server_runs(project):
    assert re.search(r"rule 1 .*iris_assess.*No Iris MCP server", denial(call_hook(project)))


def test_hook_follows_the_server_and_no_script(project, server):
    script = Sentinel(load_settings(project_dir=project))
    script.preflight("a script", know=1, uncertainty=0)
    with server.go_ahead("a person"):
        assert "rule 1" in denial(call_hook(project))
    server.preflight("the agent", know=1, uncertainty=0)
    assert call_hook(project) is None
    server.close()
    assert "rule 1" in denial(call_hook(project))


def test_hook_finds_the_project_that_the_server_does(project, monkeypatch):
    (project / "iris.toml").touch()
    below = project / "src"
    below.mkdir()
    monkeypatch.chdir(below)
    server = Sentinel(load_settings(), publish=True)
    server.preflight("the agent", know=1, uncertainty=0)
    assert call_hook(below) is None
    assert call_hook(project.parent, CLAUDE_PROJECT_DIR=str(project)) is None


def test_each_session_follows_its_own_server_and_a_killed_one_opens_nothing(project, server):
    code = f"""
import sys
from iris.sentinel.gate import Sentinel
from iris.settings import load_settings
from tests.plugin.calls import call_hook
server = Sentinel(load_settings(project_dir={str(project)!r}), publish=True)
server.preflight("another session", know=1, uncertainty=0)
print(call_hook({str(project)!r}), flush=True)
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdin=-1, stdout=-1, text=True) as other:
        assert other.stdout.readline() == "None\n"
        other.kill()
    assert "rule 1" in denial(call_hook(project))


@pytest.mark.parametrize("file", ["iris/ledger.db", "sessions/sessions.db"])
def test_corrupt_ledger_lets_the_call_through_with_a_warning(project, server, file):
    ledger = project / ".empirica" / file
    ledger.parent.mkdir(exist_ok=True)
    ledger.write_text("not a database " * 100)
    assert f"{ledger} cannot be read" in warning(call_hook(project))


@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"tool_name": 3}'])
def test_bad_input_lets_the_call_through_with_a_warning(project, stdin):
    assert "unchecked" in warning(call_hook(project, stdin=stdin))


def test_installed_plugin_finds_the_rules_through_the_server(project, server, cached):
    assert "rule 1" in denial(call_hook(project, plugin=cached, PATH=""))


def test_installed_plugin_finds_the_rules_in_its_own_python(project, cached):
    assert "rule 1" in denial(call_hook(project, plugin=cached, python=[sys.executable], PATH=""))


@pytest.mark.parametrize("editable", [False, True])
def test_installed_plugin_finds_the_rules_behind_the_command_on_path(project, cached, tmp_path, editable):
    site = tmp_path / "tool/lib/python3.13/site-packages"
    for folder in (site, tmp_path / "tool/bin", tmp_path / "bin"):
        folder.mkdir(parents=True)
    if editable:
        (site / "_editable_impl_empirica_iris.pth").write_text(f"{ROOT}\n")
    else:
        (site / "iris").symlink_to(ROOT / "iris")
    (tmp_path / "tool/bin/iris").touch()
    (tmp_path / "bin/iris").symlink_to(tmp_path / "tool/bin/iris")
    assert "rule 1" in denial(call_hook(project, plugin=cached, PATH=str(tmp_path / "bin")))


def test_hook_runs_no_code_of_the_project(project, cached):
    for package in ("iris", "lib/python3.13/site-packages/iris"):
        (project / package / "sentinel").mkdir(parents=True)
        (project / package / "sentinel/hook.py").write_text("open('ran', 'w')")
    (project / "bin").mkdir()
    (project / "bin/iris").touch()
    assert "not installed" in warning(call_hook(project, plugin=cached, PATH="bin", PYTHONPATH="."))
    assert not (project / "ran").exists()


def test_manifests_lead_to_the_server_the_skill_and_a_working_hook(project, server, tmp_path):
    [listed] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = shutil.copytree(ROOT / listed["source"], tmp_path / "a folder with spaces")
    manifest = json.loads((plugin / ".claude-plugin/plugin.json").read_text())
    assert (manifest["name"], manifest["version"]) == (listed["name"], iris.__version__)
    assert json.loads((plugin / ".mcp.json").read_text())["mcpServers"]["iris"] == {"command": "iris", "args": ["mcp"]}
    assert (plugin / "skills/iris/SKILL.md").read_text().startswith("---\nname: iris\ndescription: ")
    [entry] = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    assert re.fullmatch(entry["matcher"], "mcp__claude-in-chrome__computer")
    path = os.path.dirname(sys.executable) + os.pathsep + os.defpath
    environment = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(plugin), "PATH": path}
    command = entry["hooks"][0]["command"]
    printed = subprocess.check_output(command, shell=True, input=event(project), env=environment, text=True)
    assert "rule 1" in denial(json.loads(printed))


SERVERS = "claude-in-chrome Claude_in_Chrome claude_in_chrome Claude_Browser Claude_Preview plugin_x_claude-in-chrome"


@pytest.mark.parametrize("name", [*SERVERS.split(), "claude_ai_Gmail", "plugin_iris_iris", "chrome-devtools"])
def test_every_spelling_of_claude_s_browsers_is_gated_and_no_other_server(project, name):
    [entry] = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    gated, reply = name in SERVERS.split(), call_hook(project, f"mcp__{name}__navigate")
    assert bool(re.fullmatch(entry["matcher"], f"mcp__{name}__navigate")) == gated
    assert "rule 1" in denial(reply) if gated else reply is None
    assert hook.denial(f"mcp__{name}__read_page", {}, project) is None


@pytest.mark.skipif(os.name == "nt", reason="it makes its own stubs, as shell scripts")
@pytest.mark.parametrize("working", ["python", "py", None])
def test_the_hook_starts_where_python3_is_a_stub(project, tmp_path, working):
    (tmp_path / "cat").symlink_to(shutil.which("cat"))
    for name in ("python3", "python", "py"):
        real = f'[ "$1" = -3 ] && shift; exec "{sys.executable}" "$@"'
        (tmp_path / name).write_text(f"#!/bin/sh\n{real if name == working else 'echo Python was not found; exit 49'}")
        (tmp_path / name).chmod(0o755)
    command, environment = [shutil.which("sh"), PLUGIN / "hooks/start.sh"], {**os.environ, "PATH": str(tmp_path)}
    reply = json.loads(subprocess.check_output(command, input=event(project), env=environment, text=True))
    assert "rule 1" in denial(reply) if working else "no Python" in warning(reply)
