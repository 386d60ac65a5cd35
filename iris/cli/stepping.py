"""Attend a run from the terminal: before each step, and at each failure. Questions go to standard error."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping
from dataclasses import replace

from iris.batch.results import RunResult, StepResult
from iris.cli.common import printable
from iris.errors import Refusal, UsageError
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.panel.picker import Picked
from iris.panel.repair import WAYS, Repair
from iris.port import run_sync
from iris.runtime.options import Options
from iris.sync_api import Browser, session_of

_KEYS = {"retry": "t", "landed": "g", "repeat": "a", "optional": "o", "remove": "r"}


def say(text: str, end: str = "\n") -> None:
    print(printable(text), end=end, file=sys.stderr, flush=True)


def ask(browser: Browser, question: str) -> str | None:
    """A line of input, or None at its end. The page goes on working meanwhile, and no deadline runs."""
    line = bytearray()

    def read() -> None:
        # Not through sys.stdin, whose lock a thread that is still reading would hold at exit.
        while not line.endswith(b"\n") and (byte := os.read(0, 1)):
            line.extend(byte)

    say(question, end=" ")
    session, reader = session_of(browser), threading.Thread(target=read, daemon=True)
    reader.start()
    with session.workspace.clock.hold():
        while reader.is_alive():
            run_sync(session.port.pause(50))
    if not (line and os.isatty(0)):
        say("")
    return line.decode(errors="replace").strip() if line else None


def help_through(browser: Browser, repair: Repair) -> None:
    """Ask how to go on, until the run has ended or the person stops."""
    while (failed := repair.failed) and repair.error:
        ways = {_KEYS[way]: way for way in repair.ways()}
        choices: list[MappedElement | Picked] = [*repair.candidates]
        say(f"\nStep {failed.path} ({failed.action_type.value} {failed.wanted}) stopped: {failed.message.rstrip('.')}.")
        if repair.may_have_written:
            say("It reached the page, so look at the site first.")
        for number, element in enumerate(repair.candidates, 1):
            say(f"  {number}  {element.describe()}")
        for key, label in {**{key: WAYS[way] for key, way in ways.items()}, "q": "Quit"}.items():
            say(f"  {key}  {label}")
        if repair.may_choose:
            say("  /WORDS  Find another element")
        while (answer := ask(browser, ">")) not in (None, "q"):
            try:
                if _answered(browser, repair, answer or "", ways, choices):
                    break
            except UsageError as error:
                say(error.detail)
        else:
            return


def _answered(
    browser: Browser, repair: Repair, answer: str, ways: Mapping[str, str], choices: list[MappedElement | Picked]
) -> bool:
    """Whether the run has gone on."""
    if answer.startswith("/") and repair.may_choose:
        choices[:] = found = run_sync(repair.picker.search(answer[1:]))
        lines = (f"  {number}  {each.words}" for number, each in enumerate(found, 1))
        say(session_of(browser).masker.text("\n".join(lines)) or "Nothing on the page has those words.")
        return False
    if answer.lower() in ways:
        repair.take(ways[answer.lower()])
    elif choice := {str(number): each for number, each in enumerate(choices, 1)}.get(answer):
        repair.choose(choice)
    else:
        say(f"Answer with one of: {', '.join([*map(str, range(1, len(choices) + 1)), *ways, 'q'])}.")
        return False
    return True


def attended(
    browser: Browser, source: str, params: Mapping[str, str], options: Options, *, step: bool, update: bool
) -> RunResult:
    """`iris run --step` and `--pause`. Raises ReplayError if the person stops."""
    repair = Repair(browser, source, params, setup=options.setup or None, edits=False)

    def before_step(about: tuple[StepResult, BrowserLessonStep]) -> None:
        nonlocal step
        receipt = about[0]
        if not (step and receipt.step):
            return
        run_sync(repair.picker.mark([receipt.element] if receipt.element else [], numbered=False))
        target = receipt.element.describe() if receipt.element else receipt.wanted
        question = f"Next: {receipt.path}. {receipt.action_type.value} {target}  [Enter: do it, c: continue, q: quit]"
        while (answer := ask(browser, question)) not in ("", "c", "q", None):
            pass
        run_sync(repair.picker.unmark())
        if answer in ("q", None):
            raise Refusal("cancelled", "you stopped the run")
        step = answer != "c"

    repair.start(replace(options, before_step=before_step), update=update)
    help_through(browser, repair)
    if repair.error:
        raise repair.error
    return repair.result
