"""`iris secrets`: keep a lesson's secrets in the system's keychain. Nothing here shows a value."""

from __future__ import annotations

import argparse
import getpass
import os
import sys

from iris import keychain
from iris.errors import UsageError
from iris.lessons.parameters import parameter_names, secret_names, secret_source, secret_variable, secret_variables
from iris.lessons.storage import LessonStore
from iris.settings import Settings, load_settings
from iris.text import printable

_EXAMPLES = """examples:
  iris secrets                      the secrets that this project's lessons need, and where each comes from
  iris secrets set password         asks for the value, or reads it from standard input
  iris secrets delete password

A secret belongs to this project's folder. Its environment variable, if set, comes first."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("action", nargs="?", choices=("list", "set", "delete"), default="list")
    parser.add_argument("name", nargs="?", metavar="NAME", help="the secret parameter's name")


def _list(settings: Settings) -> None:
    lessons = LessonStore(settings.path(settings.lessons_dir)).search("")
    needed = {
        secret_source(name, lesson)
        for lesson in lessons
        for name in secret_names(lesson).intersection(parameter_names(lesson))
    }
    for name in sorted(needed | settings.secrets.keys()):
        variable = next(filter(os.environ.get, secret_variables(name, settings)), None)
        kept = not variable and keychain.read(settings.project_dir, secret_variable(name))
        print(printable(f"{name}: {f'from {variable}' if variable else 'in the keychain' if kept else 'not set'}"))
    if not (needed or settings.secrets):
        print("No lesson of this project has a secret.")


def run(args: argparse.Namespace) -> int:
    settings = load_settings()
    if args.action == "list":
        _list(settings)
        return 0
    if not args.name or "=" in args.name:  # It is not echoed, as it may hold the value.
        raise UsageError(f"Give the name alone, as in `iris secrets {args.action} password`.", reason="bad_argument")
    name, variable = printable(args.name), secret_variable(args.name.removeprefix("IRIS_SECRET_"))
    if args.action == "delete":
        found = keychain.delete(settings.project_dir, variable)
        print(f"Deleted {name} from the keychain." if found else f"The keychain has no {name} for this project.")
        return 0
    value = getpass.getpass(f"Value of {name}: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
    if not value:
        raise UsageError("The value is empty, so nothing was stored.", reason="bad_argument")
    keychain.store(settings.project_dir, variable, value)
    print(f"Stored {name} in the keychain, for the project in {settings.project_dir}.")
    if os.environ.get(variable):
        print(f"{variable} is set too, and comes first.")
    return 0
