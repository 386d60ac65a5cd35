"""`iris fix`: run a lesson to the step that fails, repair it there, and go on."""

from __future__ import annotations

import argparse
import os
import sys

from iris.cli.common import add_browser_arguments, launch_options, parse_params, printable
from iris.cli.run import describe

_EXAMPLES = """examples:
  iris fix add_user --param username=tom
  iris fix add_user --no-panel

This is a real run: it writes to the site, once. At a failure, choose the element or do that part by hand.
The lesson is saved when the run is confirmed. Without a display, the questions come in the terminal."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("lesson", metavar="LESSON", help="a lesson's name, or the path of its .json file")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help="fill a parameter")
    parser.add_argument("--base-url", metavar="URL", help="replay on this site")
    parser.add_argument("--no-panel", action="store_true", help="ask in the terminal, even if there is a display")
    add_browser_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from iris.batch.results import doubt
    from iris.cli.stepping import ask, help_through, say
    from iris.panel.fixing import FixPanel
    from iris.panel.repair import Repair
    from iris.port import run_sync
    from iris.runtime.options import checked_lesson, replay_options
    from iris.sync_api import launch, session_of

    params, options = parse_params(args.param), launch_options(args)
    display = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    windowed = display and not args.no_panel
    asked = replay_options(args.base_url, on_step=lambda step: print(describe(step), flush=True))
    name = checked_lesson(args.lesson, params, options).name
    # With no thresholds for the start page, the run gets as far as the step that fails.
    options |= {"min_coverage": 0, "min_confidence": 0} | ({"headless": False} if windowed else {})
    with launch(**options) as browser, session_of(browser).sentinel.go_ahead(f"Fix {name}") as go_ahead:
        session = session_of(browser)
        session.reports = False
        if approve := options["approve"]:
            session.enforcer.approve = lambda question: approve(question, lambda: run_sync(session.port.pause(50)))
        repair, saved = Repair(browser, args.lesson, params), False
        if windowed:
            panel = FixPanel(browser, repair)
            panel.start(asked)
            say("Go on in the panel.")
            while panel.attend():
                pass
            saved = panel.saved
        else:
            repair.start(asked)
            help_through(browser, repair)
        go_ahead.record(repair.error is None)
        if repair.error:
            say(f"{repair.error.detail}\nThe lesson is unchanged.")
            return 1
        changes, result = repair.changes(), repair.result
        print(
            printable(
                "\n".join([*changes, "Confirmed." if result.confirmed else doubt(result.unconfirmed, result.instead)])
            )
        )
        if changes and not windowed:
            question = "If you have checked the site, save all the same? [y/N]"
            if saved := result.confirmed or (ask(browser, question) or "").lower() in ("y", "yes"):
                repair.save()
    print(printable(f"Saved {repair.file}." if saved else "The lesson is unchanged."))
    return 1 if changes and not saved else 0
