"""`iris lessons edit`: one change to a lesson, which is checked, saved and shown."""

from __future__ import annotations

import argparse
import json
from typing import Any

from iris.errors import UsageError
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.difference import difference
from iris.lessons.files import write_lesson
from iris.lessons.parameters import secret_names, secret_variable
from iris.lessons.storage import LessonStore
from iris.lessons.tree import every_step
from iris.text import printable, quoted

_EPILOG = """\
examples:
  iris lessons edit add_user remove 4 5
  iris lessons edit add_user move 3 --after 6
  iris lessons edit add_user insert click role=button name="Accept cookies" optional=true --before 1
  iris lessons edit add_user insert assert value="was added"
  iris lessons edit add_user change 2 name="User name" timeout_ms=20000 --unset context
  iris lessons edit add_user rename username login
  iris lessons edit add_user secret pin
  iris lessons edit add_user fixed country
  iris lessons edit add_user parameter 4 department
  iris lessons edit add_user default currency EUR
  iris lessons edit add_user answer 1 yes
  iris lessons edit add_user setup log_in
  iris lessons edit add_user insert assert value="{{username}}" --into proof

STEP is a path as `iris lessons show` prints it, such as 3 or 3.else.1, or a step's id.
FIELD is any field of a step. role, name, context, selector and value are short for theirs.
A field that holds an object or a list takes JSON."""
_SHORT = {name: f"element_{name}" for name in ("role", "name", "context", "selector")}
_SHORT |= {"value": "action_value", "action": "action_type"}


def add_edit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EPILOG, argparse.RawDescriptionHelpFormatter
    parser.add_argument("lesson", metavar="LESSON", help="a name, or the path of a .json file")
    edits = parser.add_subparsers(dest="edit", metavar="EDIT", required=True)

    def add(name: str, summary: str, *positionals: str) -> argparse.ArgumentParser:
        each = edits.add_parser(name, help=summary, description=summary + ".")
        for positional in positionals:
            each.add_argument(positional.lower(), metavar=positional)
        each.add_argument("--dry-run", action="store_true", help="show the change, and save nothing")
        each.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        each.add_argument("--dir", metavar="FOLDER", default=argparse.SUPPRESS, help="the lessons folder")
        return each

    add("remove", "Remove steps").add_argument("steps", metavar="STEP", nargs="+")
    move, insert = add("move", "Move a step", "STEP"), add("insert", "Insert a step, by default at the end", "ACTION")
    for each in (move, insert):
        place = each.add_mutually_exclusive_group(required=each is move)
        place.add_argument("--before", metavar="STEP")
        place.add_argument("--after", metavar="STEP")
        place.add_argument("--into", metavar="STEP", help="at the end of 3, 3.else, handler1 or proof")
    change = add("change", "Set or take away fields of a step", "STEP")
    change.add_argument("--unset", action="append", default=[], metavar="FIELD", help="take this field away")
    for each in (insert, change):
        each.add_argument("fields", metavar="FIELD=VALUE", nargs="*")
    add("rename", "Rename a parameter, here and in the lessons that call this one", "OLD", "NEW")
    add("secret", "Make a parameter a secret, and drop its recorded value", "NAME")
    add("parameter", "Take a click for a pick, which a parameter makes", "STEP", "NAME")
    add("default", "Give a parameter a value for the runs that give none", "NAME").add_argument(
        "value", metavar="VALUE", nargs="?", help="by default the recorded one"
    )
    add("setup", "Name the lesson that logs in before this one").add_argument(
        "setup", metavar="LOGIN", nargs="?", help="without it, none does"
    )
    answer = add("answer", "Answer the question of a gap")
    answer.add_argument("gap", metavar="GAP", type=int, help="its number, from 1")
    answer.add_argument("answer", choices=("yes", "no"))
    add("fixed", "Write a value in a parameter's place", "NAME").add_argument(
        "value", metavar="VALUE", nargs="?", help="by default the recorded one"
    )


def _fields(pairs: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for at, pair in enumerate(pairs, 1):
        name, equals, value = pair.partition("=")
        if not equals:  # It is not echoed, as it may be a password.
            raise UsageError(f"Field number {at} is not FIELD=VALUE, as in name=Save.", reason="bad_argument")
        name = _SHORT.get(name, name)
        known = BrowserLessonStep.model_fields.get(name)
        is_text = known is None or known.annotation in (str, str | None) or value.startswith("{{")
        try:
            fields[name] = value if is_text or value[:1] not in ("[", "{") else json.loads(value)
        except (ValueError, RecursionError):
            raise UsageError(f"The value of `{name}` is not valid JSON.", reason="bad_argument") from None
    return fields


def _edited(args: argparse.Namespace, lesson: BrowserLesson) -> BrowserLesson:
    place = {name: getattr(args, name, None) for name in ("before", "after", "into")}
    match args.edit:
        case "remove":
            return editing.remove_step(lesson, *args.steps)
        case "move":
            return editing.move_step(lesson, args.step, **place)
        case "insert":
            return editing.insert_step(lesson, {"action_type": args.action, **_fields(args.fields)}, **place)
        case "change":
            unset = dict.fromkeys(_SHORT.get(name, name) for name in args.unset)
            return editing.change_step(lesson, args.step, **(unset | _fields(args.fields)))
        case "rename":
            return editing.rename_parameter(lesson, args.old, args.new)
        case "parameter":
            return editing.make_parameter(lesson, args.step, args.name)
        case "default":
            return editing.set_default(lesson, args.name, args.value)
        case "setup":
            return editing.set_setup(lesson, args.setup)
        case "answer":
            return editing.answer_gap(lesson, args.gap, args.answer == "yes")
        case "secret":
            return editing.make_secret(lesson, args.name)
    return editing.make_fixed(lesson, args.name, args.value)


def _callers(store: LessonStore, called: str, old: str, new: str) -> list[BrowserLesson]:
    """The lessons that pass the renamed parameter, as they must now be."""
    changed = {}
    for lesson in store.search(""):
        for step in every_step(lesson):
            if step.lesson == called and step.params and old in step.params:
                step.params = {new if name == old else name: value for name, value in step.params.items()}
                changed[lesson.name] = lesson
    return list(changed.values())


def edit(args: argparse.Namespace, store: LessonStore) -> int:
    old, file = store.resolve(args.lesson), store.locate(args.lesson)
    new, beside = _edited(args, old), LessonStore(file.parent)
    store.called_by(new, args.lesson)
    if new.setup and new.setup != old.setup:
        store.store_of(new.setup, args.lesson).load(new.setup)
    callers = _callers(beside, file.stem, args.old, args.new) if args.edit == "rename" else []
    saved = new != old and not args.dry_run
    if saved:
        write_lesson(new, file)
        for caller in callers:
            beside.save(caller)
    lines = difference(old, new)
    if args.json:
        names = [caller.name for caller in callers]
        print(json.dumps({"ok": True, "saved": saved, "path": str(file), "changes": lines, "callers": names}, indent=2))
        return 0
    lines += (f"~ {quoted(caller.name)} passes it by the new name" for caller in callers)
    lines += (f"Give {name} in {secret_variable(name, new)}." for name in sorted(secret_names(new) - secret_names(old)))
    lines.append(f"Saved {file}." if saved else "Nothing was saved." if new != old else "That changes nothing.")
    print(*map(printable, lines), sep="\n")
    return 0
