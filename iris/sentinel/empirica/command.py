"""Run the `empirica` command: the extra's if it is installed, else the one on PATH."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from iris.errors import IrisError
from iris.files import write_atomically
from iris.sentinel.empirica.state import Project, default_database

_TIMEOUT_S = 120
# With `-m`, a module in the project folder could stand in for one of Empirica's.
_RUN_EXTRA = (
    "import runpy, sys; sys.path[:] = filter(None, sys.path); runpy.run_module('empirica.cli', run_name='__main__')"
)
# Empirica ignores EMPIRICA_SESSION_DB under these (its `path_resolver.FORBIDDEN_PATH_PREFIXES`).
_SYSTEM_FOLDERS = ("/etc", "/var/log", "/usr", "/bin", "/sbin", "/root", "/boot", "/proc", "/sys")
_UNLESS_CHOSEN = {
    "EMPIRICA_NO_AUTOSYNC": "1",  # It would update its own Claude Code plugin.
    "EMPIRICA_ENABLE_EMBEDDINGS": "false",  # It would look for Qdrant and Ollama on local ports.
    "EMPIRICA_CORTEX_URL": "",  # It would post to a local port.
    "EMPIRICA_ARTIFACT_GRAPH_STRICTNESS": "0.25",  # Any stricter, and a CHECK's reply can differ from what it stores.
}


def find_command() -> list[str] | None:
    spec = importlib.util.find_spec("empirica")
    if spec is not None and spec.origin:  # Any folder named `empirica` is found too, but has no origin.
        return [sys.executable, "-c", _RUN_EXTRA]
    found = shutil.which("empirica")
    return [os.path.abspath(found)] if found else None


def run(
    project: Project, instance: str | None, home: Path | None, arguments: list[str], payload: object = None
) -> dict[str, Any]:
    """The command's JSON reply. `home` keeps what it writes about terminals away from the user's own."""
    command = find_command()
    if command is None:
        raise IrisError(
            f"This project keeps its assessments in Empirica ({project.database}), which is not installed. "
            'Run `pip install "empirica-iris[empirica]"`, or put the `empirica` command on PATH.',
            reason="empirica_missing",
        )
    environment = {
        **_UNLESS_CHOSEN,
        **{name: value for name, value in os.environ.items() if name != "TMUX"},
        "EMPIRICA_CWD_RELIABLE": "true",
        "EMPIRICA_SESSION_DB": str(project.database),
        "PYTHONIOENCODING": "utf-8",
    }
    if instance:
        environment["EMPIRICA_INSTANCE_ID"] = instance
    if home:
        environment.update(HOME=str(home), USERPROFILE=str(home), PYTHONUSERBASE=site.getuserbase())
    try:
        if str(project.database.resolve()).startswith(_SYSTEM_FOLDERS):
            _name_project(project, instance, home or Path.home())
        # Empirica sends Ctrl-L to a tmux pane. In an empty folder tmux finds no server.
        with tempfile.TemporaryDirectory(prefix="iris-") as no_tmux:
            done = subprocess.run(
                [*command, *arguments],
                input="" if payload is None else json.dumps(payload),
                cwd=project.root,
                env={**environment, "TMUX_TMPDIR": no_tmux},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_S,
            )
    except subprocess.TimeoutExpired:
        raise failure(project, arguments[0], f"no answer in {_TIMEOUT_S} s") from None
    except OSError as error:
        raise failure(project, arguments[0], str(error)) from None
    reply = _reply(done.stdout)
    if done.returncode or reply.get("ok") is False:
        last_line = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        said = " ".join(str(reply[key]) for key in ("error", "hint") if reply.get(key))
        raise failure(project, arguments[0], said or last_line or f"exit status {done.returncode}")
    return reply


def _name_project(project: Project, instance: str | None, home: Path) -> None:
    """Without the variable, Empirica takes the database of the instance's project, or else of the git repository."""
    if project.database.resolve() != default_database(project.root).resolve():
        raise IrisError(
            f"Empirica does not accept EMPIRICA_SESSION_DB in a system folder, as {project.database} is. Move the "
            "database to .empirica/sessions/sessions.db in the project, or to a folder such as /srv.",
            reason="empirica_failed",
        )
    if instance:
        note = home / ".empirica" / "instance_projects" / f"{instance}.json"
        if Path(instance).name == instance and not note.exists():  # One that exists is its agent's own choice.
            write_atomically(note, json.dumps({"project_path": str(project.root)}).encode())
    elif not any((folder / ".git").exists() for folder in (project.root, *project.root.parents)):
        raise IrisError(
            f"Empirica cannot find a project in {project.root} by itself. Set EMPIRICA_INSTANCE_ID to any name, or "
            "run `git init` there.",
            reason="empirica_failed",
        )


def failure(project: Project, command: str, cause: str) -> IrisError:
    return IrisError(
        f"`empirica {command}` failed: {cause[:400].rstrip('.')}. Run `empirica doctor` in {project.root}.",
        reason="empirica_failed",
    )


def _reply(output: str) -> dict[str, Any]:
    """The first JSON object that starts a line: notices may come before and after it."""
    try:
        reply, _ = json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))
    except ValueError:
        return {}
    return dict(reply)
