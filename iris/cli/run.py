"""`iris run`: replay a lesson."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from iris.cli.common import add_browser_arguments, launch_options, parse_params, printable
from iris.cli.on_failure import tell, telling
from iris.cli.run_rows import add_row_arguments, run_for_rows, wants_rows
from iris.errors import ReplayError, UsageError
from iris.loading import uncollected
from iris.remedies import COMMAND_LINE

if TYPE_CHECKING:
    from iris.batch.results import RunResult, StepResult
    from iris.lessons.browser_schema import BrowserLesson

_EXAMPLES = """examples:
  iris run add_user --param username=tom --base-url http://127.0.0.1:8000
  iris run add_user --dry-run --allow-write "*/login/"
  iris run list_users --out users.csv
  iris run add_user --param username=tom --session default
  iris run add_user --data users.csv --workers 2 --out results.csv

A secret parameter NAME is read from IRIS_SECRET_NAME, or from the keychain: see `iris secrets`.
Exits 0 on success, 1 on a failed run, 2 on bad usage, and 3 when nothing failed but a write is not confirmed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("lesson", metavar="LESSON", help="a lesson's name, or the path of its .json file")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help="fill a parameter")
    parser.add_argument("--base-url", metavar="URL", help="replay on this site")
    parser.add_argument(
        "--heal",
        choices=("off", "report", "update"),
        default="report",
        help="when the page has changed: fail, heal and say so (the default), or also rewrite the lesson",
    )
    parser.add_argument("--dry-run", action="store_true", help="stop at the first write, and send none")
    parser.add_argument(
        "--allow-write", action="append", default=[], metavar="GLOB", help="a write that a dry run may send"
    )
    parser.add_argument("--setup", metavar="LESSON", help="log in first with this (the one that the lesson names)")
    parser.add_argument("--on-failure", metavar="COMMAND", help="unless all went well, run this with a JSON summary")
    parser.add_argument("--step", action="store_true", help="ask before each step that acts, and after a failure")
    parser.add_argument("--pause", action="store_true", help="on a failure, keep the page and ask how to go on")
    parser.add_argument("--save-state", metavar="FILE", help="after a good run, save the login for --state")
    parser.add_argument("--capture", metavar="FILE", help="keep what happened, for `iris lessons infer`")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--output", metavar="NAME", help="which of a single run's outputs --out writes")
    parser.add_argument("--session", metavar="NAME", help="run in this shell session, where a refusal can be resumed")
    parser.add_argument("--fresh", action="store_true", help="first drop the session's tabs and cookies")
    add_browser_arguments(parser)
    add_row_arguments(parser)


def describe(step: StepResult) -> str:
    """One line of progress, and one more for each thing worth knowing."""
    from iris.lessons.browser_schema import BrowserActionType

    value = f" = {json.dumps(step.value[:40], ensure_ascii=False)}" if step.value and step.element else ""
    judged = step.action_type is BrowserActionType.IF and step.output is not None
    said = (": yes" if step.output else ": no") if judged else value
    took = "skipped" if step.status == "skipped" else f"{step.duration_ms:.0f} ms"
    lines = [f"{step.path:>3}  {step.action_type.value:<10} {step.wanted}{said}  ({took})"]
    if step.heal:
        lines.append(f"healed: now {step.heal.after}")
    lines += (
        f"{w.method} {w.url} {'was not sent' if w.blocked else w.status or ''}".rstrip() for w in step.effects.writes
    )
    lines += (
        f"{d.type} {json.dumps(d.message)}: {'accepted' if d.accepted else 'dismissed'}" for d in step.effects.dialogs
    )
    lines += (f"new tab: {url}" for url in step.effects.tabs)
    return printable("\n       ".join(lines))


def _summary(result: RunResult, updated: bool) -> str:
    from iris.batch.results import distinct_heals, doubt, skipped, would_send
    from iris.lessons.recorded_values import defaults_line

    done = sum(step.status == "done" for step in result.steps)
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in result.outputs.items()]
    if result.dry_run:
        lines.append(f"Dry run: {would_send(result)}")
    else:
        ran = f'"{result.lesson}": {done} steps done{skipped(result.steps)} in {result.duration_ms / 1000:.1f} s.'
        lines += (
            [f"{ran} Confirmed{' by its proof' * bool(result.proof)}."]
            if result.confirmed
            else [ran, doubt(result.unconfirmed, result.instead)]
        )
    if result.defaults:
        lines.append(defaults_line(result.defaults))
    if result.heals:
        saved = (
            "The lesson is updated."
            if updated and result.confirmed
            else "A confirmed run with --heal update saves that."
        )
        if called := sorted({heal.lesson for heal in result.heals if heal.lesson}):
            saved = f"That includes steps of {', '.join(called)}. {saved}"
        lines.append(f"{len(distinct_heals(result.steps))} healed. {saved}")
    return printable("\n".join(lines))


def run(args: argparse.Namespace) -> int:
    with telling(args):
        return _run(args)


def _run(args: argparse.Namespace) -> int:
    if (args.step or args.pause or args.capture) and args.data:
        raise UsageError(
            "--step, --pause and --capture are for a single run. Try one row with --param.", reason="bad_argument"
        )
    rows = wants_rows(args)
    if args.session is not None:
        from iris.cli.run_in_session import run_in_session

        return run_in_session(args)
    if rows:
        return run_for_rows(args)

    with uncollected():
        from iris.batch.results import doubt
        from iris.port import run_sync
        from iris.runtime.options import checked_lesson, replay_options
        from iris.sync_api import launch, run_on, session_of

    params, options = parse_params(args.param), launch_options(args)
    progress = None if args.json else lambda step: print(describe(step), flush=True)
    asked = replay_options(args.base_url, args.heal, args.dry_run, args.allow_write, progress, args.capture, args.setup)
    lesson = checked_lesson(args.lesson, params, options, args.setup)
    name = lesson.name
    if args.out:
        from iris.cli.outputs_file import check_outputs

        check_outputs(lesson, Path(args.out), args.output)
    try:
        with launch(**options) as browser, session_of(browser).sentinel.go_ahead(f"Replay {name}") as go_ahead:
            if ask := options["approve"]:
                session = session_of(browser)
                session.enforcer.approve = lambda question: ask(question, lambda: run_sync(session.port.pause(50)))
            if args.step or args.pause:
                from iris.cli.stepping import attended

                result = attended(browser, args.lesson, params, asked, step=args.step, update=args.heal == "update")
            else:
                replay = session_of(browser).replay(args.lesson, params, asked, update=args.heal == "update")
                result = run_on(browser, replay)
            go_ahead.record(result.ok)
            if args.save_state:
                browser.save_state(args.save_state)
    except ReplayError as error:
        error.reword(COMMAND_LINE, args.lesson, _same_run(args, lesson))
        if args.json:
            print(
                error.result.model_copy(
                    update={"ok": False, "confirmed": False, "reason": error.reason, "message": str(error)}
                ).model_dump_json()
            )
        report = f"\nReport: {error.result.report}" if error.result.report else ""
        print(printable(f"{error}{report}"), file=sys.stderr)
        tell(args, 1, f"{error}{report}", reason=error.reason)
        return 1
    shown = result
    try:
        if args.out and not (result.dry_run and any(write.blocked for write in result.writes)):
            from iris.cli.outputs_file import write_outputs

            count = write_outputs(result.outputs, Path(args.out), args.output)
            told = {name: value for name, value in result.outputs.items() if not isinstance(value, list)}
            shown = result.model_copy(update={"outputs": told})
            print(printable(f"{count} row{'s' * (count != 1)} written to {args.out}."), file=sys.stderr)
    finally:  # What could not be written is not lost.
        print(result.model_dump_json() if args.json else _summary(shown, args.heal == "update"))
    code = 0 if result.confirmed or result.dry_run else 3
    tell(args, code, doubt(result.unconfirmed, result.instead), reason="unconfirmed")
    return code


def _same_run(args: argparse.Namespace, lesson: BrowserLesson) -> list[str]:
    """The flags for `iris fix`. Only a recorded field is known to be no password, so other values are left out."""
    from iris.lessons.parameters import secret_names
    from iris.masking import Masker
    from iris.page.redaction import masked_url

    shown = {name for name, each in lesson.parameters.items() if each.default is not None} - secret_names(lesson)
    pairs = [
        ("--param", f"{name}={text if name in shown else '...'}") for name, text in parse_params(args.param).items()
    ]
    site = args.base_url and masked_url(args.base_url, Masker())
    pairs += [("--base-url", site), ("--setup", args.setup), ("--state", args.state), ("--profile", args.profile)]
    return [word for pair in pairs if pair[1] for word in pair]
