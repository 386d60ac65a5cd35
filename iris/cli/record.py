"""`iris record`: a person does the job once in a browser window."""

from __future__ import annotations

import argparse
import contextlib
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from iris.cli.common import address, printable
from iris.errors import IrisError, UsageError

if TYPE_CHECKING:
    from iris.lessons.browser_schema import BrowserLesson
    from iris.lessons.logins import Login
    from iris.lessons.storage import LessonStore
    from iris.policy.rules import Approval

_POLL_MS = 200
_EXAMPLES = """examples:
  iris record add_user http://127.0.0.1:8000/admin/
  iris record monthly_report https://shop.example/reports --state login.json

Do the job in the window. Then press Save in the panel, Enter or Ctrl-C here, or close a window: each saves it.
What you type becomes parameters, and passwords are never saved."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("name", metavar="NAME", help="what to call the lesson")
    parser.add_argument("url", metavar="URL", help="the page where the job starts")
    parser.add_argument("--force", action="store_true", help="replace a lesson of this name")
    parser.add_argument("--no-panel", action="store_true", help="record without the panel's window")
    parser.add_argument("--capture", metavar="FILE", help="also keep what happened, for `iris lessons infer`")
    parser.add_argument("--setup", metavar="LESSON", help="log in first with this lesson, as later runs will")
    parser.add_argument("--state", metavar="FILE", help="start with a saved login")
    parser.add_argument("--save-state", metavar="FILE", help="at the end, save the login for --state")
    parser.add_argument("--profile", metavar="DIR", help="keep cookies and storage in this folder")


class _Terminal:
    """Lines typed while the browser is being watched. One ends the recording, unless it answers a question."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._interrupted = False

    def _read(self) -> None:
        # Unbuffered, as a thread that waits inside sys.stdin keeps Python from exiting.
        with contextlib.suppress(OSError):
            while line := os.read(0, 1024):
                self._lines.put(line)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        threading.Thread(target=self._read, daemon=True).start()

        def interrupt(*_: object) -> None:
            if self._interrupted:
                raise KeyboardInterrupt
            self._interrupted = True

        before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @property
    def finished(self) -> bool:
        return self._interrupted or not self._lines.empty()

    def ask(self, question: str) -> bytes:
        """The answer's first letter."""
        while not self._lines.empty():  # The Enter that ended the recording is no answer.
            self._lines.get()
        print(printable(question), end=" ", file=sys.stderr, flush=True)
        while not self._interrupted:
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=_POLL_MS / 1000).strip().lower()[:1]
        return b""

    def approve(self, question: Approval) -> bool:
        return self.ask(f"{question} [y/N]") == b"y"


def _answered(lesson: BrowserLesson, terminal: _Terminal) -> BrowserLesson:
    from iris.lessons.editing import answer_gap

    for number, gap in reversed(list(enumerate(lesson.gaps, 1))):  # An answer may take its gap away.
        answer = terminal.ask(f"{gap} [y/n, or Enter for later]") if gap.question and not gap.accepted else b""
        lesson = answer_gap(lesson, number, answer == b"y") if answer in (b"y", b"n") else lesson
    return lesson


def _without_login(lesson: BrowserLesson, login: Login, store: LessonStore) -> BrowserLesson:
    from iris.lessons.logins import name_for_login, split_login

    first, job = split_login(lesson, login, name_for_login(store, lesson, login))
    if not store.path(first.name).exists():
        store.save(first)
    print(printable(f"The login is the lesson {first.name}, which runs before this one."))
    for name in (name for name, parameter in first.parameters.items() if parameter.secret):
        print(printable(f"To keep its secret for later runs: iris secrets set {name}"))
    return job


def summary(lesson: BrowserLesson, path: os.PathLike[str], *, steps: bool = True) -> str:
    from iris.lessons.gaps import gap_error
    from iris.lessons.parameters import may_default, secret_variable
    from iris.lessons.wording import describe_step

    lines = [f"{number:>3}  {describe_step(step)}" for number, step in enumerate(lesson.steps, 1) if steps]
    lines.append(f"Saved {len(lesson.steps)} step{'s' * (len(lesson.steps) != 1)} to {path}.")
    secrets = [
        f"{secret_variable(name, lesson)}=... " for name, parameter in lesson.parameters.items() if parameter.secret
    ]
    given = [
        f" [--param {name}=...]" if may_default(lesson, name) or parameter.same_as else f" --param {name}=..."
        for name, parameter in lesson.parameters.items()
        if not parameter.secret
    ]
    name = f'"{lesson.name}"' if " " in lesson.name else lesson.name
    if unfinished := gap_error(lesson):
        lines += str(unfinished).splitlines()
    lines.append(
        f"{'Then replay' if unfinished else 'Replay'} it with: {''.join(secrets)}iris run {name}{''.join(given)}"
    )
    if given:
        lines.append(f"For a spreadsheet to fill in: iris lessons template {name}")
    return printable("\n".join(lines))


def run(args: argparse.Namespace) -> int:
    from iris.lessons.storage import LessonStore
    from iris.panel.recording import RecordingPanel
    from iris.settings import load_settings
    from iris.sync_api import launch, run_on, session_of

    settings, terminal = load_settings(), _Terminal()
    path = LessonStore(settings.path(settings.lessons_dir)).path(args.name)
    if path.exists() and not args.force:
        raise UsageError(f"{path} exists. Choose another name, or replace it with --force.", reason="lesson_exists")
    approve = terminal.approve if sys.stdin and sys.stdin.isatty() else None
    with (
        launch(headless=False, storage_state=args.state, profile=args.profile, approve=approve) as browser,
        session_of(browser).sentinel.go_ahead(f"Record {args.name}") as go_ahead,
    ):
        # Without a listener, Playwright would dismiss each dialog before the person saw it.
        browser.page.context.on("dialog", lambda _: None)
        if args.setup:
            browser.replay(args.setup)
        recording = run_on(browser, session_of(browser).start_recording(args.name, args.capture))
        browser.navigate(address(args.url))
        panel = None if args.no_panel else RecordingPanel(browser, recording)
        with terminal.listening():
            print("Recording. Do the job in the window, then press Enter here.", file=sys.stderr, flush=True)
            while not terminal.finished and session_of(browser).workspace.pages:
                run_on(browser, recording.attend(_POLL_MS))
                if panel and not panel.attend():
                    break
            lesson = panel.finish() if panel else run_on(browser, recording.stop())
            if not lesson.steps:
                raise IrisError("Nothing was done in the window, so no lesson was saved.", reason="nothing_recorded")
            lesson.setup = args.setup and browser.lessons.locate(args.setup).stem
            browser.lessons.save(lesson)
            if recording.proof and recording.proof.lacks:
                print("The proof was not finished, so the lesson has none.", file=sys.stderr)
            question = "The first steps log in. Keep them as a lesson of their own, to run before the job? [Y/n]"
            if (login := recording.login) and (
                panel.splits_login if panel else approve and terminal.ask(question) != b"n"
            ):
                lesson = _without_login(lesson, login, browser.lessons)
            lesson = _answered(lesson, terminal) if approve else lesson
            print(summary(lesson, browser.lessons.save(lesson)), flush=True)
        go_ahead.record(True)
        if args.save_state:
            browser.save_state(args.save_state)
    return 0
