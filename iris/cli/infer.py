"""`iris lessons infer`: make a lesson of a capture again, or judge a captured replay again. It needs no browser."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from iris.errors import UsageError
from iris.text import printable

if TYPE_CHECKING:
    from iris.capture.files import CaptureFile
    from iris.lessons.storage import LessonStore


def add_infer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="from `iris record --capture` or `iris run --capture`")
    parser.add_argument("--name", help="the lesson's name (default: that of the recording)")
    parser.add_argument("--explain", action="store_true", help="name the rule and the evidence behind each decision")
    parser.add_argument("--force", action="store_true", help="replace a different lesson of that name")


def _judge(file: CaptureFile, as_json: bool) -> int:
    from iris.inference.replays import verdicts

    found = [{"step": step, "outcome": v.outcome.value, "detail": v.detail} for step, v in verdicts(file)]
    lines = (printable(f"{each['outcome']:<12} {each['step']}  {each['detail']}".rstrip()) for each in found)
    print(json.dumps({"ok": True, "verdicts": found}) if as_json else "\n".join(lines) or "No step has a contract.")
    outcomes = {each["outcome"] for each in found}
    return 1 if "failed" in outcomes else 3 if "unconfirmed" in outcomes else 0


def infer(args: argparse.Namespace, store: LessonStore) -> int:
    from iris.capture.files import read_capture
    from iris.cli.record import summary
    from iris.inference import lesson as inference
    from iris.inference.explanation import explain
    from iris.lessons.files import to_data
    from iris.masking import Masker

    file = read_capture(args.file)
    if file.run:
        return _judge(file, args.json)
    masker = Masker(*file.secrets)
    made = inference.infer(args.name or file.name, file.capture, masker)
    lesson, path, why = made.lesson, store.path(made.lesson.name), explain(made, masker) if args.explain else []
    # The stored lesson may have been edited since, and the capture cannot give those edits back.
    kept = path.exists() and not args.force and to_data(store.load(lesson.name)) != to_data(lesson)
    if kept and not args.explain:
        raise UsageError(f"{path} exists. Give another --name, or --force to replace it.", reason="file_exists")
    if not kept:
        store.save(lesson)
    if args.json:
        print(json.dumps({"ok": True, "saved": not kept, "path": str(path), "lesson": to_data(lesson), "why": why}))
    elif kept:
        print(*why, f"Not saved: {path} is different. Give another --name, or --force to replace it.", sep="\n")
    else:
        print(*why, summary(lesson, path, steps=not why), sep="\n")
    return 0
