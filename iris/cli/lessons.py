"""`iris lessons`: show, edit, check, import and export lessons. Nothing here starts a browser or shows a password."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from iris.cli.infer import add_infer_arguments, infer
from iris.cli.lesson_edits import add_edit_arguments, edit
from iris.errors import UsageError
from iris.files import write_atomically
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.devtools import import_recording
from iris.lessons.files import json_schema, to_data, write_lesson
from iris.lessons.gaps import check_gaps, open_gaps
from iris.lessons.parameters import masked, may_default, parameter_names, secret_names, secret_variable
from iris.lessons.script import export_script
from iris.lessons.storage import LessonStore
from iris.lessons.tree import depth, every_step
from iris.lessons.wording import describe_outcome, describe_step, outline
from iris.text import counted, printable, quoted

_EPILOG = """\
examples:
  iris lessons                              list them
  iris lessons show add_user                its parameters and steps
  iris lessons edit add_user remove 4       see `iris lessons edit --help`
  iris lessons check                        check every file; exits 1 if one is broken
  iris lessons accept add_user              let it run without what its recording missed
  iris lessons infer job.capture --explain  how each step came of a capture
  iris lessons template add_user -o users.xlsx
  iris lessons search https://shop.example/cart
  iris lessons import recording.json --name checkout
  iris lessons export checkout -o checkout.py

LESSON is a name, or the path of a .json file. Lessons are kept in .empirica/iris-lessons
unless --dir, IRIS_LESSONS_DIR or `lessons_dir` in iris.toml says otherwise."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.set_defaults(handler=_list, json=False, dir=None)
    actions = parser.add_subparsers(metavar="ACTION")
    parsers = {}
    for name, handler, summary in (
        ("list", _list, "List the lessons (the default)"),
        ("show", _show, "Show a lesson's parameters and steps"),
        ("edit", edit, "Remove, move, insert or change a step, or change a parameter"),
        ("check", _check, "Check lesson files without running them"),
        ("accept", _accept, "Let a lesson run without what its gaps name"),
        ("search", _search, "Find lessons by words, or those for a URL"),
        ("infer", infer, "Make a lesson of a capture, or judge a captured replay"),
        ("import", _import, "Import a Chrome DevTools Recorder JSON file"),
        ("export", _export, "Write a lesson as a Playwright Python script"),
        ("template", _template, "Write an empty spreadsheet with a column for each parameter"),
        ("schema", _schema, "Print the JSON Schema of a lesson file"),
    ):
        parsers[name] = actions.add_parser(name, help=summary, description=summary + ".")
        parsers[name].set_defaults(handler=handler)
    for each in (parser, *parsers.values()):
        # Without a default of their own, these may stand before or after the action.
        each.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        each.add_argument("--dir", metavar="FOLDER", default=argparse.SUPPRESS, help="the lessons folder")
    for name in ("show", "accept", "export", "template"):
        parsers[name].add_argument("lesson", metavar="LESSON", help="a name, or the path of a .json file")
    add_edit_arguments(parsers["edit"])
    add_infer_arguments(parsers["infer"])
    parsers["check"].add_argument("lessons", metavar="LESSON", nargs="*", help="names or paths (default: all)")
    parsers["search"].add_argument("words", metavar="WORD", nargs="+", help="words that must all occur, or one URL")
    parsers["import"].add_argument("file", metavar="FILE", help="from the Recorder panel's Export, JSON")
    parsers["import"].add_argument("--name", help="the lesson's name (default: from the recording's title)")
    parsers["import"].add_argument("--force", action="store_true", help="replace a lesson of that name")
    parsers["export"].add_argument("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    parsers["template"].add_argument(
        "-o", "--output", metavar="FILE", help=".xlsx, .csv or .tsv (default: LESSON.xlsx)"
    )
    for name in ("export", "template"):
        parsers[name].add_argument("--force", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> int:
    return int(args.handler(args, LessonStore(args.dir)))


def _list(args: argparse.Namespace, store: LessonStore) -> int:
    lessons, problems = store.search(""), store.problems()
    if args.json:
        return _print_json({"ok": True, "lessons": [*map(_summary, lessons)], "problems": _problem_data(problems)})
    _print_table(lessons, f"No lessons in {store.folder}. Record one with `iris record NAME URL`.")
    for problem in problems.values():
        print(f"iris: skipped {printable(str(problem))}", file=sys.stderr)
    return 0


def _search(args: argparse.Namespace, store: LessonStore) -> int:
    text = " ".join(args.words)
    lessons = store.search_by_url(text) if "://" in text else store.search(text)
    if args.json:
        return _print_json({"ok": True, "lessons": [*map(_summary, lessons)]})
    _print_table(lessons, f"No lesson in {store.folder} fits {quoted(text)}.")
    return 0


def _show(args: argparse.Namespace, store: LessonStore) -> int:
    lesson = masked(store.resolve(args.lesson))
    if args.json:
        return _print_json(to_data(lesson))
    print(printable(f"{lesson.name}: {lesson.description}" if lesson.description else lesson.name))
    facts = {
        "Starts at": lesson.start_url,
        "Logs in with": lesson.setup,
        "Domain": lesson.domain,
        "URL pattern": lesson.url_pattern,
    }
    for label, value in {**facts, "Tags": ", ".join(lesson.tags)}.items():
        if value:
            print(f"{label}: {printable(value)}")
    _print_parameters(lesson)
    print("Steps:" if lesson.steps else "No steps.")
    for path, step, heading in outline(lesson):
        if heading:
            print(heading)
        print(f"{'  ' * (depth(path) - 1)}{path:>3}. {describe_step(step)}")
        for note in filter(None, (printable(step.description), describe_outcome(step))):
            print(f"       {note}")
    for number, gap in enumerate(lesson.gaps, 1):
        print(f"Gap{f' {number}' * bool(gap.question)}{' (accepted)' if gap.accepted else ''}. {printable(str(gap))}")
    return 0


def _accept(args: argparse.Namespace, store: LessonStore) -> int:
    lesson = store.resolve(args.lesson)
    if gaps := open_gaps(lesson):
        write_lesson(lesson.accept_gaps(), store.locate(args.lesson))
    if args.json:
        return _print_json({"ok": True, "accepted": [gap.model_dump() for gap in gaps]})
    print(f"Accepted {counted(len(gaps), 'gap')} of {quoted(lesson.name)}.")
    for gap in gaps:
        print(f"  {printable(str(gap))}")
    return 0


def _check(args: argparse.Namespace, store: LessonStore) -> int:
    good, problems = [], {} if args.lessons else store.problems()
    for name in args.lessons or store.list_lessons():
        try:
            lesson = store.resolve(name) if args.lessons else store.load(name)
            for each in (lesson, *store.called_by(lesson, name if args.lessons else None).values()):
                check_gaps(each)
            good.append(name)
        except UsageError as error:
            problems[name] = error
    if args.json:
        _print_json({"ok": not problems, "good": good, "problems": _problem_data(problems)})
    else:
        for problem in problems.values():
            print(*map(printable, str(problem).splitlines()), sep="\n")
        print(f"{len(good)} good, {len(problems)} broken.")
    return 1 if problems else 0


def _import(args: argparse.Namespace, store: LessonStore) -> int:
    lesson = import_recording(args.file, args.name)
    _refuse_to_replace(store.path(lesson.name), args, "--name")
    path = store.save(lesson)
    left_out = lesson.metadata.get("not_imported", [])
    if args.json:
        return _print_json({"ok": True, "path": str(path), **_summary(lesson), "not_imported": left_out})
    print(f"Imported {quoted(lesson.name)}, {counted(len(lesson.steps), 'step')}, to {path}")
    _print_parameters(lesson)
    for what in left_out:
        print(f"Not imported: {what}")
    if secret_names(lesson):
        print(f"The lesson holds no password, but {args.file} still does.")
    return 0


def _export(args: argparse.Namespace, store: LessonStore) -> int:
    lesson = store.resolve(args.lesson)
    script = export_script(lesson, store.called_by(lesson, args.lesson))
    if args.output:
        _refuse_to_replace(Path(args.output), args, "--output")
        write_atomically(Path(args.output), script.encode())
    if args.json:
        return _print_json({"ok": True, **({"path": args.output} if args.output else {"script": script})})
    print(f"Wrote {args.output}. Run it with Python." if args.output else script.rstrip("\n"))
    return 0


def _template(args: argparse.Namespace, store: LessonStore) -> int:
    from iris.bulk.template import options_of, write_template

    lesson = store.resolve(args.lesson)
    out = Path(args.output or f"{store.locate(args.lesson).stem}.xlsx").expanduser()
    _refuse_to_replace(out, args, "--output")
    columns = {name: options_of(each) for name, each in write_template(lesson, out).items()}
    if args.json:
        return _print_json({"ok": True, "path": str(out), "columns": columns})
    print(printable(f"Wrote {out}. Fill in one row for each run, under these columns:"))
    for name, options in columns.items():
        print(printable(f"  {name}" + f": {', '.join(options)}" * bool(options)))
    print(printable(f"Then rehearse: {shlex.join(['iris', 'run', args.lesson, '--data', str(out), '--dry-run'])}"))
    return 0


def _schema(args: argparse.Namespace, store: LessonStore) -> int:
    return _print_json(json_schema())


def _refuse_to_replace(path: Path, args: argparse.Namespace, option: str) -> None:
    if os.path.exists(path) and not args.force:
        raise UsageError(f"{path} exists. Give another {option}, or --force to replace it.", reason="file_exists")


def _summary(lesson: BrowserLesson) -> dict[str, Any]:
    shown = masked(lesson)
    return {
        **shown.model_dump(include={"name", "description", "domain", "start_url", "tags"}),
        "steps": len(every_step(lesson)),
        "parameters": parameter_names(lesson),
        "secrets": sorted(secret_names(lesson)),
    }


def _problem_data(problems: dict[str, UsageError]) -> list[dict[str, str]]:
    return [{"name": name, "reason": error.reason, "message": str(error)} for name, error in problems.items()]


def _print_parameters(lesson: BrowserLesson) -> None:
    names, secrets = parameter_names(lesson), secret_names(lesson)
    if names:
        print("Parameters:")
    for name in names:
        declared = lesson.parameters.get(name)
        if name in secrets:
            source = f"secret, from {secret_variable(name, lesson)}"
        elif declared and declared.same_as:
            source = f"as {declared.same_as}, unless given"
        elif declared and declared.skip_if_empty and declared.default is None:
            source = "skipped if empty"
        elif declared and declared.default is not None:
            source = f"{'default' if may_default(lesson, name) else 'required; recorded'} {quoted(declared.default)}"
        else:
            source = "required"
        print(printable(f"  {name} ({source}) {declared.description if declared else ''}").rstrip())


def _print_table(lessons: list[BrowserLesson], when_empty: str) -> None:
    rows = [
        (lesson.name, counted(len(every_step(lesson)), "step"), lesson.domain or "", lesson.description[:60])
        for lesson in map(masked, lessons)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())
    if not rows:
        print(when_empty)


def _print_json(data: dict[str, Any]) -> int:
    print(json.dumps(data, indent=2))
    return 0
