"""How a project's stdio MCP server makes itself known to the Claude Code hook.

Standard library only: the hook runs this file too.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from iris.files import replacing
from iris.processes import Lease, is_held, lineage, sweep


def publish(state_dir: Path, token: str) -> Lease:
    sweep(state_dir / "servers")
    return Lease(state_dir / "servers", token)


def publish_package() -> None:
    """Say where this package is. The note is in the user's home, where a cloned project cannot put one."""
    with contextlib.suppress(OSError, RuntimeError), replacing(Path.home() / ".cache/empirica-iris/package") as note:
        note.write_bytes(os.fsencode(Path(__file__).resolve().parents[1]))


def find_server(state_dir: Path) -> str | None:
    """The token of the running server. Of several, the one that the same Claude Code process started."""
    folder = state_dir / "servers"
    running = [path for path in folder.glob("[0-9]*-*.lock") if is_held(folder, path.stem)]
    if len(running) < 2:
        return running[0].stem if running else None
    mine = [pid for pid, _ in lineage(os.getpid())]

    def distance(path: Path) -> tuple[int, int]:
        theirs = {pid for pid, _ in lineage(int(path.stem.partition("-")[0]))}
        return next((steps for steps, pid in enumerate(mine) if pid in theirs), len(mine)), -path.stat().st_mtime_ns

    return min(running, key=distance).stem
