"""Iris as users get it: installed with no extra, outside the checkout, on a machine without Node."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from iris.browser.chromium import find_chromium
from tests.support.docs import ROOT

pytestmark = pytest.mark.slow

SOURCES = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "iris", "js/src", "fixtures/demo", "plugins")
EXTRAS = {"empirica", "mcp", "pytest", "anthropic", "openai", "opentelemetry", "temporalio", "psycopg"}
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def without_node(tmp_path):
    """The environment, with a PATH that has every program but Node's."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in (program for place in ("/usr/bin", "/bin") for program in Path(place).glob("*")):
        if program.name not in ("node", "nodejs", "npm", "npx") and not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    return {**kept, "PATH": str(folder), "IRIS_CHROMIUM": find_chromium(os.environ.get("IRIS_CHROMIUM"))}


@pytest.mark.skipif(os.name == "nt", reason="builds a POSIX PATH")
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_package_runs_the_demo(way, tmp_path, without_node):
    pytest.importorskip("uv")
    source, venv, elsewhere = tmp_path / "source", tmp_path / "venv", tmp_path / "elsewhere"
    source.mkdir()
    elsewhere.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if way == "wheel":
        # By way of the source archive, so that one is complete too.
        run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source, env=without_node)
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Source"]):
            run("git", *words, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*UV, "venv", "--python", sys.executable, venv)
    run(*UV, "pip", "install", "--python", venv / "bin/python", package, env=without_node)
    shutil.rmtree(source)

    assert json.loads(run(venv / "bin/iris", "demo", "--json", cwd=elsewhere, env=without_node))["ok"]
    assert os.listdir(elsewhere) == []
    refused = subprocess.run([venv / "bin/iris", "mcp"], cwd=elsewhere, capture_output=True, text=True, input="")
    assert refused.returncode and "extra" in refused.stderr and "Traceback" not in refused.stderr

    in_project = {"cwd": elsewhere, "env": without_node}
    skill = Path(json.loads(run(venv / "bin/iris", "install", "--skill", "--json", **in_project))["path"])
    assert skill.read_bytes() == (ROOT / "plugins/claude-code-integration/skills/iris/SKILL.md").read_bytes()
    try:  # A shell session needs no extra.
        page = ("data:text/html,<button>Go</button>", "--know", "1", "--uncertainty", "0")
        assert 'button "Go"' in run(venv / "bin/iris", "open", *page, **in_project)
    finally:
        run(venv / "bin/iris", "close", **in_project)


def test_importing_iris_does_nothing_and_using_it_loads_no_extra(tmp_path):
    script = """
import json, os, sys, threading
before, environment = set(sys.modules), dict(os.environ)
import iris
loaded = set(sys.modules) - before
iris.launch, iris.async_api.launch, iris.run_rows, iris.Target
print(json.dumps([sorted(loaded), sorted(sys.modules), threading.active_count(), dict(os.environ) == environment]))"""
    loaded, used, threads, unchanged = json.loads(run(sys.executable, "-c", script))
    assert [name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names] == ["iris"]
    assert EXTRAS.isdisjoint(name.partition(".")[0] for name in used)
    assert (threads, unchanged, os.listdir(tmp_path)) == (1, True, [])
