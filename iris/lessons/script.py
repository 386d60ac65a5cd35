"""Export a lesson as a Playwright script that needs no Iris, and so has no gate and no healing.

The lesson's text enters the script only as string literals and one-line comments.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from pathlib import Path

from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.calls import outputs_of, secrets_passed_on
from iris.lessons.export.flow_code import Writer, is_recorded, needed_by, record_checks
from iris.lessons.export.step_code import string
from iris.lessons.gaps import check_gaps
from iris.lessons.parameters import (
    column_names,
    lift_passwords,
    parameter_names,
    secret_names,
    secret_variable,
)
from iris.lessons.storage import LessonStore
from iris.lessons.tree import every_step
from iris.lessons.validation import check_lesson
from iris.settings import load_settings
from iris.text import printable

_SCRIPT = '''\
"""A browser job, exported from an Iris lesson. It needs only Playwright{needs}; run it with --help."""

# {title}

from __future__ import annotations

{imports}

START_URL = {start_url}


def run(page, values, base_url=None):
    """Do the job. What it reads from the page is added to `values`."""
{steps}


{functions}{helpers}def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
{arguments}    parser.add_argument("--base-url", default=os.environ.get("IRIS_BASE_URL"), help="another site")
    parser.add_argument("--headed", action="store_true", help="show the browser")
    values = vars(parser.parse_args())
    base_url, headed = values.pop("base_url"), values.pop("headed")
{preparation}    commands = ("chromium", "chromium-browser", "google-chrome")
    chromium = os.environ.get("IRIS_CHROMIUM") or next(filter(None, map(shutil.which, commands)), None)
    sandbox = not hasattr(os, "geteuid") or os.geteuid() != 0
    with sync_playwright() as playwright:
        chromium = chromium or shutil.which(playwright.chromium.executable_path)  # It may lack its headless shell.
        browser = playwright.chromium.launch(executable_path=chromium, headless=not headed, chromium_sandbox=sandbox)
        run(browser.new_context(viewport={{"width": 1280, "height": 800}}).new_page(), values, base_url)
        browser.close()
{results}

if __name__ == "__main__":
    main()
'''

_MODULES = ("argparse", "contextlib", "datetime", "json", "os", "re", "shutil", "sys", "time", "pyotp")
_FROM_MODULES = {
    "collections": ("ChainMap",),
    "collections.abc": ("Callable", "Container", "Iterator", "Mapping"),
    "functools": ("cache",),
    "typing": ("Any",),
    "urllib.parse": ("quote", "unquote", "urljoin", "urlsplit"),
    "playwright.sync_api": ("Dialog", "Error", "Frame", "Locator", "Page", "sync_playwright"),
}
_SOURCES = [
    Path(__file__).parent / f"{name}.py"
    for name in ("export/script_helpers", "export/flow_helpers", "values", "conditions")
]
_OWN_OPTIONS = ("base_url", "base-url", "headed", "help")


def export_script(lesson: BrowserLesson, called: Mapping[str, BrowserLesson] | None = None) -> str:
    """Parameters become options, and secrets, also those written into the lesson, come from the environment.

    The lessons that it calls become functions. Unless they are given as `called`, they are taken from the store.
    """
    check_lesson(lesson)
    called = LessonStore().called_by(lesson) if called is None else called
    for each in (lesson, *called.values()):
        check_gaps(each)
    lesson, called = lift_passwords(lesson), {name: lift_passwords(each) for name, each in called.items()}
    seeds = {name for name, binding in load_settings().secrets.items() if binding.totp}
    writer, outputs = Writer(lesson, called, seeds), outputs_of(every_step(lesson), called)
    steps, functions = writer.run(), writer.functions()
    arguments, preparation = _parameters(lesson, called, seeds)
    preparation += [f"secret({string(variable)})" for variable in sorted(writer.variables)]
    start = next((each.start_url for each in (lesson, *called.values()) if each.start_url), "")
    parts = {
        "title": printable(f"{lesson.name}: {lesson.description}" if lesson.description else lesson.name),
        "start_url": string(start),
        "steps": _indented(steps or ["pass"]).rstrip(),
        "functions": "".join(f"{line}\n" for line in functions),
        "arguments": _indented(arguments),
        "preparation": _indented(preparation),
        "results": _indented(
            [f"print(json.dumps({{name: values.get(name) for name in {outputs!r}}}))"] if outputs else []
        ),
    }
    helpers, used = _helpers(_SCRIPT.format(imports="", helpers="", needs="", **parts))
    imports = [f"import {module}" for module in _MODULES if module in used]
    for module, offered in _FROM_MODULES.items():
        if names := [name for name in offered if name in used]:
            imports.append(f"from {module} import {', '.join(names)}")
    return _SCRIPT.format(imports="\n".join(imports), helpers=helpers, needs=" and pyotp" * ("pyotp" in used), **parts)


def _parameters(
    lesson: BrowserLesson, called: Mapping[str, BrowserLesson], seeds: set[str]
) -> tuple[list[str], list[str]]:
    arguments, preparation, copies, secrets = (
        [],
        [],
        [],
        secret_names(lesson, seeds) | secrets_passed_on(lesson, called),
    )
    options, recorded = set(_OWN_OPTIONS), dict[str, str | None]()
    dates = [name for name in column_names(lesson) if name not in parameter_names(lesson)]
    for name in [*needed_by(lesson, called), *dates]:
        if name in secrets:
            read = "codes_from" if name in seeds else "secret"
            preparation.append(f"values[{string(name)}] = {read}({string(secret_variable(name, lesson))})")
            continue
        option = re.sub(r"[\W_]", "-", name).strip("-")
        while not option or option in options:
            option = f"param-{option}"
        options.add(option)
        key = f"param {name}" if name in _OWN_OPTIONS else name
        if key != name:
            preparation.append(f"values[{string(name)}] = values.pop({string(key)})")
        declared = lesson.parameters.get(name)
        words = [string(f"--{option}"), f"dest={string(key)}"]
        if name in dates:
            words.append("default=argparse.SUPPRESS")
        elif declared and is_recorded(lesson, name):
            recorded[name] = declared.default
        elif declared and declared.same_as:
            same = f"values[{string(declared.same_as)}]"
            copies.append(
                f"values[{string(name)}] = {same} if values[{string(name)}] is None else values[{string(name)}]"
            )
        else:
            has_default = declared and (declared.default is not None or declared.skip_if_empty)
            words.append(f"default={string(declared.default or '')}" if declared and has_default else "required=True")
        if declared and declared.description:
            words.append(f"help={string(declared.description.replace('%', '%%'))}")
        arguments.append(f"parser.add_argument({', '.join(words)})")
    flags = sorted(f"--{option}" for option in options.difference(_OWN_OPTIONS))
    preparation += [f"with_defaults(values, {recorded!r}, {flags!r})"] * bool(recorded)
    return arguments, preparation + copies + record_checks(lesson)


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" if line else "\n" for line in lines)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _helpers(code: str) -> tuple[str, set[str]]:
    """The source of the functions and constants that this code uses, directly or not, and every name in either."""
    known: dict[str, tuple[str, set[str]]] = {}
    for source in (path.read_text(encoding="utf-8") for path in _SOURCES):
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
                decorators = "".join(f"@{ast.unparse(each)}\n" for each in getattr(node, "decorator_list", ()))
                known[name] = f"{decorators}{ast.get_source_segment(source, node)}\n\n\n", _names(node)
    del known["START_URL"]  # The script has its own.
    used = _names(ast.parse(code))
    while more := {inner for name in used & known.keys() for inner in known[name][1]} - used:
        used |= more
    return "".join(text for name, (text, _) in known.items() if name in used), used
