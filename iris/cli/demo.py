"""`iris demo`: see Iris work on a small bundled site."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iris.demo.tour import Scene

_ABOUT = """Shows a map, a denied click, an assessment, a replay, a redesign that heals and a refusal, and exits 1
if any of them does not happen. It runs on this machine, in a temporary folder, and leaves nothing behind."""
_NEXT = """Next, on a site of your own:
  iris map URL            see a page as an agent does
  iris record NAME URL    do a job once
  iris run NAME           replay it"""
_TIME_TO_WATCH_S = 1.2
_BOLD, _GREEN, _CYAN = "1", "32", "36"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _ABOUT
    parser.add_argument("--headed", action="store_true", help="show the browser's window, and pause after each scene")
    parser.add_argument("--report", metavar="FILE", help="keep the HTML report of the refusal")
    parser.add_argument("--json", action="store_true", help="print what happened as JSON")


def _styled(text: str, style: str) -> str:
    # The old Windows console prints the codes themselves.
    able = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    return f"\x1b[{style}m{text}\x1b[0m" if able and not os.environ.get("NO_COLOR") else text


def _show(number: int, scene: Scene) -> None:
    lines = [_styled(line, _CYAN) if line.startswith("> ") else line for line in scene.lines]
    body = "\n   ".join([_styled(f"{number}. {scene.title}", _BOLD), *lines, _styled(scene.conclusion, _GREEN)])
    encoding = sys.stdout.encoding or "ascii"
    print(body.encode(encoding, "replace").decode(encoding), end="\n\n", flush=True)


def run(args: argparse.Namespace) -> int:
    started = time.monotonic()
    from iris.demo.stage import stage
    from iris.demo.tour import tour
    from iris.report import write_report
    from iris.sync_api import session_of

    scenes, report = [], None
    with stage(headed=args.headed) as (browser, shop):
        for number, scene in enumerate(tour(browser, shop), 1):
            scenes.append(scene)
            if not args.json:
                _show(number, scene)
            if args.headed:
                time.sleep(_TIME_TO_WATCH_S)
        if args.report:
            report = str(write_report(session_of(browser).traces, scenes[-1].facts["trace_id"], args.report))
    seconds = round(time.monotonic() - started, 1)
    if args.json:
        shown = [{"name": scene.name, "conclusion": scene.conclusion, **scene.facts} for scene in scenes]
        print(json.dumps({"ok": True, "duration_s": seconds, "scenes": shown, "report": report}))
    else:
        kept = (
            f"The refusal's report: {report}"
            if report
            else "`iris demo --report demo.html` keeps the refusal's report."
        )
        print(f"Done in {seconds} s. {kept}\n\n{_NEXT}")
    return 0
