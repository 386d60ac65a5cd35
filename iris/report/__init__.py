"""One self-contained HTML file for a run: what happened at each step, and the page where it stopped."""

from __future__ import annotations

import os
from pathlib import Path

from iris.files import write_atomically
from iris.report.document import document
from iris.report.stored_run import read_run
from iris.traces.store import TraceStore

__all__ = ["render_trace", "write_report"]


def render_trace(store: TraceStore, trace_id: str, *, in_dashboard: bool = False) -> str:
    """The report as HTML. It has no script and loads nothing."""
    return document(read_run(store, trace_id), in_dashboard=in_dashboard)


def write_report(store: TraceStore, trace_id: str, path: str | os.PathLike[str]) -> Path:
    """Write the report for its owner alone, making its folder if need be, and return its absolute path."""
    file = Path(path).expanduser().absolute()
    write_atomically(file, render_trace(store, trace_id).encode(), private=True)
    return file
