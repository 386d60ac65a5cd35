"""`iris fix`: run a lesson to the step that fails, repair it there, and go on."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING, Any

from iris.cli.common import add_browser_arguments, launch_options, parse_params, printable
from iris.cli.run import describe
from iris.errors import UsageError

if TYPE_CHECKING:
    from iris.bulk.repairing import LentRow

_EXAMPLES = """examples:
  iris fix add_user --param username=tom
  iris fix add_user --data users.csv --row 7
  iris fix add_user --no-panel

This is a real run: it writes to the site, once. At a failure, choose the element or do that part by hand.
The lesson is saved when the run is confirmed. Without a display, the questions come in the terminal."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("lesson", metavar="LESSON", help="a lesson's name, or the path of its .json file")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help="fill a parameter")
    parser.add_argument("--base-url", metavar="URL", help="replay on this site")
    parser.add_argument("--no-panel", action="store_true", help="ask in the terminal, even if there is a display")
    parser.add_argument("--setup", metavar="LESSON", help="log in first with this (the one that the lesson names)")
    add_browser_arguments(parser)
    add = parser.add_argument_group("with a failed row of a job, which is then done").add_argument
    add("--data", metavar="FILE", help="the job's data")
    add("--row", type=int, metavar="N", help="the number in the results' `row` column")
    for flag, name in {"--out": "FILE", "--job": "NAME", "--store": "URL", "--engine": "NAME"}.items():
        add(flag, metavar=name, help="as the job was given it")


def run(args: argparse.Namespace) -> int:
    params, options = parse_params(args.param), launch_options(args)
    if args.data is None and args.row is None:
        return _fix(args, params, options)
    if args.data is None or args.row is None or params or args.base_url:
        raise UsageError("Give --data with --row. The job has the values and the site.", reason="bad_argument")
    from iris.bulk.repairing import lent_row

    with lent_row(args.lesson, args.data, args.row, args.out, args.job, args.store) as row:
        told = row.instructions
        args.setup = args.setup or told.setup
        given = {name: value for name, value in options.items() if value is not None}
        return _fix(args, row.params, {**told.settings, "storage_state": told.storage_state, **given}, row)


def _fix(args: argparse.Namespace, params: dict[str, Any], options: dict[str, Any], row: LentRow | None = None) -> int:
    from iris.batch.results import doubt
    from iris.cli.stepping import ask, help_through, say
    from iris.panel.fixing import FixPanel
    from iris.panel.repair import Repair
    from iris.port import run_sync
    from iris.runtime.options import checked_lesson, replay_options
    from iris.sync_api import launch, session_of

    if row:
        row.may_have_written = False
    display = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    windowed = display and not args.no_panel
    asked = replay_options(args.base_url, on_step=lambda step: print(describe(step), flush=True), setup=args.setup)
    name = checked_lesson(args.lesson, params, options, args.setup).name
    # With no thresholds for the start page, the run gets as far as the step that fails.
    options |= {"min_coverage": 0, "min_confidence": 0} | ({"headless": False} if windowed else {})
    with launch(**options) as browser, session_of(browser).sentinel.go_ahead(f"Fix {name}") as go_ahead:
        session = session_of(browser)
        session.reports = False
        if approve := options.get("approve"):
            session.enforcer.approve = lambda question: approve(question, lambda: run_sync(session.port.pause(50)))
        repair, saved = Repair(browser, args.lesson, params, setup=args.setup), False
        if row:
            row.may_have_written = True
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
        if row:
            row.result = None if repair.error else repair.result
            row.may_have_written = repair.may_have_sent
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
