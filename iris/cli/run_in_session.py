"""`iris run --session`: replay a lesson in a browser that stays open, so that a refusal can be resumed."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from iris.cli.common import parse_params
from iris.cli.in_session import browser_options, call, show, whole_path
from iris.cli.on_failure import tell
from iris.errors import UsageError


def run_in_session(args: argparse.Namespace) -> int:
    for flag in ("data", "step", "pause", "capture"):
        if getattr(args, flag):
            raise UsageError(f"--{flag} needs a browser of its own. Leave out --session.", reason="bad_argument")
    lesson = _findable(args.lesson)
    if args.out:
        from iris.cli.outputs_file import check_outputs, write_outputs
        from iris.lessons.storage import LessonStore

        check_outputs(LessonStore().resolve(lesson), Path(args.out), args.output)
    given = {name: getattr(args, name) for name in ("base_url", "heal", "dry_run", "fresh")}
    reply = call(
        args,
        "iris_execute",
        {**given, "lesson": lesson, "params": parse_params(args.param), "allow_writes": args.allow_write},
        start_with=browser_options(args),
        save_state=args.save_state and whole_path(args.save_state),
        setup=args.setup and _findable(args.setup),
        facts=bool(args.json or args.out),
    )
    try:
        if args.out and reply["ok"] and not _was_held_back(reply["facts"]):
            count = write_outputs(reply["facts"]["outputs"], Path(args.out), args.output)
            reply["text"] += f"\n{count} row{'s' * (count != 1)} written to {args.out}."
    finally:  # What could not be written is not lost.
        code = show(args, reply)
    tell(args, code, reply["text"], reason=reply["reason"] or "unconfirmed")
    return code


def _findable(lesson: str) -> str:
    """The server is in another folder, so a file's path is whole."""
    is_file = lesson.lower().endswith(".json") and (os.sep in lesson or os.path.exists(lesson))
    return whole_path(lesson) if is_file else lesson


def _was_held_back(facts: object) -> bool:
    from iris.batch.results import RunResult

    result = RunResult.model_validate(facts)
    return result.dry_run and any(write.blocked for write in result.writes)
