import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cli.command import iris


@pytest.fixture(autouse=True)
def sockets(monkeypatch, tmp_path, _own_environment):
    """A folder of the test's own for the sessions, all of which are ended afterwards."""
    (tmp_path / "iris.toml").touch()
    monkeypatch.setenv("IRIS_TIMEOUT_MS", "20000")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        yield Path(folder, f"iris-{os.getuid()}")
        from iris.shell.client import Session
        from iris.shell.sessions import every_session

        for files in every_session():
            Session(tmp_path, "left over", files).close()


@pytest.fixture
def sh():
    """Run one command, require its exit code, and give all that it printed."""

    def run(line, code=0, **variables):
        done = iris(*shlex.split(line), env={**os.environ, **variables})
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def script():
    """Run an example of the docs in a real shell."""

    def run(text):
        command = f'iris() {{ {shlex.quote(sys.executable)} -m iris "$@"; }}\n{text}'
        done = subprocess.run(["sh", "-ec", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
