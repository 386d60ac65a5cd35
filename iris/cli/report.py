"""`iris report`: write the HTML report of a run."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path

from iris.cli.common import printable
from iris.errors import UsageError

_EXAMPLES = """examples:
  iris report                       the latest run
  iris report add_user              the latest run of a lesson
  iris report TRACE_ID --out run.html

Prints the report's path. The file works offline, and can be sent to anyone who may see the page."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("run", nargs="?", metavar="TRACE_ID|LESSON", help="which run (default: the latest)")
    parser.add_argument("--out", metavar="FILE", help="where to write it (default: .empirica/iris/reports/)")
    parser.add_argument("--json", action="store_true", help="print the path, trace id and status as JSON")


def run(args: argparse.Namespace) -> int:
    from iris.report import write_report
    from iris.settings import load_settings
    from iris.text import quoted
    from iris.traces.store import TraceStore

    settings = load_settings()
    with TraceStore.from_settings(settings) as store:
        wanted = args.run or None
        trace = (wanted and store.get_trace(wanted)) or store.latest_run(wanted)
        if trace is None and wanted and wanted.lower().endswith(".json"):
            trace = store.latest_run(Path(wanted).stem)
        if trace is None:
            latest = store.latest_run()
            which = f"with the trace id or lesson {quoted(wanted)}" if wanted else "yet"
            hint = f"The latest is of {quoted(latest.agent_name)}." if latest else "Replay a lesson with `iris run`."
            raise UsageError(printable(f"{store.path} has no run {which}. {hint}"), reason="unknown_run")
        # A logged trace chooses its own id, which must not choose the folder.
        name = re.sub(r"[^\w-]", "_", trace.trace_id)[:100] + ".html"
        out = Path(args.out).expanduser() if args.out else settings.state_dir / "reports" / name
        if out.is_dir() or (args.out and args.out.endswith(("/", "\\"))):
            out /= name
        path = write_report(store, trace.trace_id, out)
    about = {"trace_id": trace.trace_id, "lesson": trace.agent_name, "status": trace.metadata.get("status")}
    print(json.dumps({"ok": True, "report": str(path), **about}) if args.json else path)
    return 0
