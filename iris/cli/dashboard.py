"""`iris dashboard`."""

from __future__ import annotations

import argparse
import os
import sys
import webbrowser
from contextlib import suppress

from iris.dashboard.server import Dashboard
from iris.settings import load_settings
from iris.traces.store import TraceStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=int,
        default=os.environ.get("IRIS_DASHBOARD_PORT") or 6920,
        help="on 127.0.0.1; 0 picks a free one (default: IRIS_DASHBOARD_PORT, or 6920)",
    )
    parser.add_argument("--no-open", action="store_true", help="do not open it in a browser")
    parser.add_argument("--store", metavar="URL", help="also list the jobs of this PostgreSQL store (IRIS_STORE)")
    parser.add_argument("--tenant", help="whose traces to show (default: the `tenant` setting)")


def run(args: argparse.Namespace) -> int:
    settings = load_settings(tenant=args.tenant)
    with TraceStore.from_settings(settings) as store:
        store.get_trace("")  # A store that cannot be read is reported now, not on every page.
        job_store = args.store or os.environ.get("IRIS_STORE")
        with Dashboard(store, args.port, settings, job_store) as dashboard, suppress(KeyboardInterrupt):
            print(f"Dashboard: {dashboard.url}\nReading {store.path}. Press Ctrl-C to stop.", flush=True)
            if _someone_is_watching() and not (args.no_open or os.environ.get("IRIS_NO_AUTO_LAUNCH")):
                webbrowser.open(dashboard.url)
            dashboard.serve_forever()
    return 0


def _someone_is_watching() -> bool:
    """Without a display, `webbrowser` would start a text browser and wait for it."""
    has_display = sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return has_display and sys.stdout.isatty()
