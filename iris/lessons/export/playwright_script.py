"""Export a lesson as a Playwright script that needs no Iris, and so has no gate and no healing.

The lesson's text enters the script only as string literals and one-line comments.
"""

from __future__ import annotations

import ast
import json
import re
from pathlib import Path

from iris.errors import UsageError
from iris.lessons import conditions
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, DropTarget
from iris.lessons.gaps import check_gaps
from iris.lessons.parameters import lift_passwords, names_in, parameter_names, pieces, secret_names, secret_variable
from iris.lessons.recorded_values import fixed_values
from iris.lessons.steps import OpenTab, spec_of
from iris.lessons.validation import check_lesson
from iris.lessons.wording import describe_step
from iris.text import printable

_SCRIPT = '''\
"""A browser job, exported from an Iris lesson. It needs only Playwright; run it with --help."""

# {title}

from __future__ import annotations

{imports}

START_URL = {start_url}


def run(page, values, base_url=None):
    """Do the job. What it reads from the page is added to `values`."""
{steps}


{helpers}def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
{arguments}    parser.add_argument("--base-url", default=os.environ.get("IRIS_BASE_URL"), help="another site")
    parser.add_argument("--headed", action="store_true", help="show the browser")
    values = vars(parser.parse_args())
    base_url, headed = values.pop("base_url"), values.pop("headed")
{preparation}    commands = ("chromium", "chromium-browser", "google-chrome")
    chromium = os.environ.get("IRIS_CHROMIUM") or next(filter(None, map(shutil.which, commands)), None)
    sandbox = not hasattr(os, "geteuid") or os.geteuid() != 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, headless=not headed, chromium_sandbox=sandbox)
        run(browser.new_context(viewport={{"width": 1280, "height": 800}}).new_page(), values, base_url)
        browser.close()
{results}

if __name__ == "__main__":
    main()
'''

_MODULES = ("argparse", "json", "os", "re", "shutil", "sys", "time")
_FROM_MODULES = {
    "collections.abc": ("Callable",),
    "typing": ("Any",),
    "urllib.parse": ("quote", "unquote", "urljoin", "urlsplit"),
    "playwright.sync_api": ("Dialog", "Error", "Frame", "Locator", "Page", "sync_playwright"),
}
_SOURCES = (Path(__file__).with_name("script_helpers.py"), Path(conditions.__file__))
_OWN_OPTIONS = ("base_url", "base-url", "headed", "help")

# {element} and {value} are expressions. Where there are two forms, the second is for a step without an element.
_CODE: dict[Action, tuple[str, ...]] = {
    Action.CLICK: ("{element}.click({how})", "page.mouse.click({point})"),
    Action.DOUBLE_CLICK: ("{element}.dblclick({how})", "page.mouse.dblclick({point})"),
    Action.RIGHT_CLICK: ("{element}.click({how})", 'page.mouse.click({point}, button="right")'),
    Action.DRAW: ("draw({element}, {value}, {how})",),
    Action.APPEND: ("append({element}, {value})",),
    Action.SELECT_TEXT: ("select_text({element}, {value})",),
    Action.HOVER: ("{element}.hover()", "page.mouse.move({point})"),
    Action.TYPE: ("enter({element}, {value})",),
    Action.FORM_INPUT: ("enter({element}, {value})",),
    Action.NAVIGATE: ("page.goto(address({value}, base_url, page))",),
    Action.KEY: ("{element}.press({value})", "page.keyboard.press({value})"),
    Action.SCROLL: (
        '{element}.evaluate("(e, y) => e.scrollBy(0, y)", float({value}))',
        'page.evaluate("y => scrollBy(0, y)", float({value}))',
    ),
    Action.WAIT: ("{element}", "page.wait_for_timeout(float({value}) * 1000)"),
    Action.SCREENSHOT: ("{element}.screenshot(path={value})", "page.screenshot(path={value})"),
    Action.DRAG: (
        "drag_by({element}, {value})",
        "page.mouse.move({point})\npage.mouse.down()\n"
        'page.mouse.move(*(at + float(by) for at, by in zip(({point}), {value}.split(","))), steps=10)\n'
        "page.mouse.up()",
    ),
    Action.UPLOAD: ("upload({element}, {value})",),
    Action.DOWNLOAD: ("download({element}, {value})",),
    Action.PDF: ("page.pdf(path={value}, print_background=True, prefer_css_page_size=True)",),
    Action.HAND_OVER: ("hand_over({value})",),
    Action.DIALOG: ('wait_until(page, lambda: not unanswered, "the dialog did not appear")',),
    Action.TAB: ("page = switch_tab(page, {value})",),
    Action.BACK: ("page.go_back()",),
    Action.FORWARD: ("page.go_forward()",),
    Action.RELOAD: ("page.reload()",),
    Action.RESIZE: ('page.set_viewport_size(dict(zip(("width", "height"), map(int, {value}.split("x")))))',),
}
_EXTRACTS = {
    "text": ("text_of({element})", 'page.inner_text("body")'),
    "value": ("{element}.input_value()",),
    "table": ("table_of({element})", 'table_of(find(page, "table"))'),
    "url": ("page.url",),
    "title": ("page.title()",),
}


def export_script(lesson: BrowserLesson) -> str:
    """Parameters become options, and secrets, also those written into the lesson, come from the environment."""
    check_lesson(lesson)
    check_gaps(lesson)
    lesson = lift_passwords(lesson)
    outputs = list(dict.fromkeys(step.output for step in lesson.steps if step.action_type is Action.EXTRACT))
    arguments, preparation = _parameters(lesson)
    start = lesson.start_url or ""
    parts = {
        "title": printable(f"{lesson.name}: {lesson.description}" if lesson.description else lesson.name),
        "start_url": _string(start),
        "steps": _indented(_steps(lesson) or ["pass"]).rstrip(),
        "arguments": _indented(arguments),
        "preparation": _indented(preparation),
        "results": _indented([f"print(json.dumps({{name: values[name] for name in {outputs!r}}}))"] if outputs else []),
    }
    helpers, used = _helpers(_SCRIPT.format(imports="", helpers="", **parts))
    imports = [f"import {module}" for module in _MODULES if module in used]
    for module, offered in _FROM_MODULES.items():
        if names := [name for name in offered if name in used]:
            imports.append(f"from {module} import {', '.join(names)}")
    return _SCRIPT.format(imports="\n".join(imports), helpers=helpers, **parts)


def _parameters(lesson: BrowserLesson) -> tuple[list[str], list[str]]:
    arguments, preparation, secrets = [], [], secret_names(lesson)
    options = set(_OWN_OPTIONS)
    for name in parameter_names(lesson):
        if name in secrets:
            preparation.append(f"values[{_string(name)}] = secret({_string(secret_variable(name, lesson))})")
            continue
        option = re.sub(r"[\W_]", "-", name).strip("-")
        while not option or option in options:
            option = f"param-{option}"
        options.add(option)
        key = f"param {name}" if name in _OWN_OPTIONS else name
        if key != name:
            preparation.append(f"values[{_string(name)}] = values.pop({_string(key)})")
        declared = lesson.parameters.get(name)
        words = [_string(f"--{option}"), f"dest={_string(key)}"]
        if declared and declared.same_as:
            same = f"values[{_string(declared.same_as)}]"
            preparation.append(
                f"values[{_string(name)}] = {same} if values[{_string(name)}] is None else values[{_string(name)}]"
            )
        else:
            has_default = declared and declared.default is not None
            words.append(f"default={_string(declared.default or '')}" if declared and has_default else "required=True")
        if declared and declared.description:
            words.append(f"help={_string(declared.description.replace('%', '%%'))}")
        arguments.append(f"parser.add_argument({', '.join(words)})")
    for name, found_by, _ in fixed_values(lesson, "only_hit", "unknown"):
        if name in parameter_names(lesson):  # A script knows only the recorded row.
            refusal = _string(f"This script finds its record only for the recorded {name}. Use `iris run`.")
            preparation += [
                f"if values[{_string(name)}] != {_string(found_by.recorded or '')}:",
                f"    sys.exit({refusal})",
            ]
    return arguments, preparation


def _steps(lesson: BrowserLesson) -> list[str]:
    lines = [f"page.goto(address({_url(lesson.start_url)}, base_url, page))", ""] if lesson.start_url else []
    steps = lesson.ordered_steps()
    if not lesson.start_url and steps and steps[0].action_type is not Action.NAVIGATE:
        lines = ['page.goto(base_url or sys.exit("This job has no start page: give one with --base-url."))', ""]
    if steps and steps[0].action_type is Action.DIALOG:
        raise UsageError("Step 1 answers a dialog, but no step before it opens one.", reason="bad_lesson")
    for number, step in enumerate(steps, 1):
        lines.append(f"# {number}. {printable(step.description) or describe_step(step)}")
        answers = []
        # Playwright wants the answer before the dialog opens.
        for later in steps[number:] if step.action_type is not Action.DIALOG else ():
            if later.action_type is not Action.DIALOG:
                break
            answers.append(f"({_text(later.action_value)}, {_text(later.element_name)})")
        if answers:
            lines.append(f"unanswered = answer_dialogs(page, {', '.join(answers)})")
        lines += _code(step, number).split("\n")
        if step.expect and step.expect.url:
            lines.append(
                _wait(f"path_matches({_text(step.expect.url)}, page.url)", f"step {number} led to another page")
            )
        if step.expect and step.expect.message:
            shown = f"contains(page_text(page), {_text(step.expect.message)})"
            lines.append(_wait(shown, f"step {number} showed no such message"))
        lines.append("")
    return lines


def _code(step: BrowserLessonStep, number: int) -> str:
    action, value = step.action_type, step.action_value
    target = _target(step, number) if step.has_target else ""
    seconds = value if action is Action.WAIT and value and not names_in(value) else None
    timeout_ms = step.timeout_ms or (seconds and round(float(seconds) * 1000))
    element = f"find({target}, timeout_ms={timeout_ms})" if timeout_ms else f"find({target})"
    expression = _text(value)
    if action is Action.TAB and isinstance(tab := spec_of(step).parse(value or "", step), OpenTab):
        opening = f"\npage.goto(address({_url(tab.url)}, base_url, page))" if tab.url else ""
        return f"page = page.context.new_page(){opening}"
    if action is Action.NAVIGATE:
        expression = _url(value or "")
    elif action is Action.SCREENSHOT:
        expression = _text(value or f"step-{number}.png")
    elif action is Action.PDF:
        expression = _text(value or "page.pdf")

    def form(forms: tuple[str, ...]) -> str:
        point = ", ".join(f"{part:g}" for part in step.point or ())
        template = forms[0] if target else forms[-1]
        return template.format(element=element, value=expression, point=point, how=_how(step))

    if action is Action.EXTRACT:
        if step.fields or step.next:
            raise UsageError(
                f"Step {number} cannot be exported: a script could not tell that the list it reads with "
                f"`{'next' if step.next else 'fields'}` is whole. Use `iris run --out`.",
                reason="bad_lesson",
            )
        if names_in(value) and not (value or "").startswith("@"):
            raise UsageError(f"Step {number} cannot be exported: what it extracts is a parameter.", reason="bad_lesson")
        forms = _EXTRACTS.get(value or "text")
        read = form(forms) if forms else f"{element}.get_attribute({_text((value or '')[1:])})"
        read = f"text_between({read}, {', '.join(map(_string, step.between))})" if step.between else read
        return f"values[{_string(step.output or '')}] = {read}"
    if action is Action.COPY:
        return f"values[{_string(step.output or 'copied')}] = copy({element})"
    if step.ticks is not None:
        return f"tick_beside({element}, {step.ticks})"
    if action is Action.CLICK and step.element_selector == "body":
        return "click_blank_space(page)"
    if step.by_value:
        return f"enter({element}, {expression}, by_value=True)"
    if action is Action.ASSERT:
        condition = step.asserted_condition
        judged = f"{_string(condition)}, {_text(value or '')}"
        if condition in ("url", "title") or not target:
            test = f"holds({judged}, {_EXTRACTS.get(condition, ['page_text(page)'])[0]})"
        else:
            test = f"not matches({target})" if condition == "absent" else f"meets({element}, {judged})"
        return _wait(test, f"the assertion of step {number} does not hold")
    if action is Action.DRAG and step.to:
        onto = f"find({_target(step.to, number)})"
        if target:
            return f"{element}.drag_to({onto})"
        return form(("page.mouse.move({point})\npage.mouse.down()\n",)) + f"{onto}.hover()\npage.mouse.up()"
    if action is Action.HAND_OVER and target:
        return f"if not any(found.is_enabled() for found in matches({target})):\n    hand_over({expression})\n{element}"
    if action is Action.SCROLL and not value:
        return f"{element}.scroll_into_view_if_needed()"
    return form(_CODE[action])


def _how(step: BrowserLessonStep) -> str:
    """Playwright's options for a press."""
    options = {
        "button": "right" if step.action_type is Action.RIGHT_CLICK else None,
        "position": {"x": step.offset.x, "y": step.offset.y} if step.offset and step.offset.size else None,
        "modifiers": step.modifiers,
        "delay": None if step.action_type is Action.DRAW else step.hold_ms,
    }
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in options.items() if value)


def _target(target: BrowserLessonStep | DropTarget, number: int) -> str:
    """The arguments of `find`."""
    evidence = target.evidence if isinstance(target, BrowserLessonStep) else None
    role, name, context = target.element_role, target.element_name, target.element_context
    if evidence and evidence.name_inferred and target.element_selector:
        name = None  # Iris took it from the text nearby, which Playwright does not do
    if not (role or name or target.element_selector):
        raise UsageError(
            f"Step {number} cannot be exported: it needs an `element_name` or an `element_selector`.",
            reason="bad_lesson",
        )
    words = ["page"]
    if role:
        words.append(_string(role))
    if name:
        words.append(_text(name) if role else f"name={_text(name)}")
    if context:
        words.append(f"within={_text(context)}")
    if target.element_selector and not (name and (context or (evidence and not evidence.twins))):
        words.append(f"selector={_text(target.element_selector, 'css({})')}")
    if evidence and evidence.frame:
        words.append(f"frame={_string(evidence.frame)}")
    elif isinstance(target, BrowserLessonStep) and target.element_frame:
        words.append(f"frame={_string(target.element_frame)}")
    return ", ".join(words)


def _wait(condition: str, problem: str) -> str:
    return f"wait_until(page, lambda: {condition}, {_string(problem)})"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


def _text(template: str | None, escape: str = "{}", *, first: str | None = None) -> str:
    """An expression for the filled template. `first` replaces `escape` for a placeholder at the very start."""
    if template is None:
        return "None"
    terms: list[str] = []
    for plain, name in pieces(template):
        terms += [_string(plain)] if plain else []
        terms += [(first if first and not terms else escape).format(f"values[{_string(name)}]")] if name else []
    return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})" if terms else '""'


def _url(template: str) -> str:
    return _text(template, 'quote({}, safe="")', first="{}")


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" if line else "\n" for line in lines)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _helpers(code: str) -> tuple[str, set[str]]:
    """The source of the functions and constants that this code uses, directly or not, and every name in either."""
    known: dict[str, tuple[str, set[str]]] = {}
    for source in (path.read_text(encoding="utf-8") for path in _SOURCES):
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
                known[name] = f"{ast.get_source_segment(source, node)}\n\n\n", _names(node)
    del known["START_URL"]  # The script has its own.
    used = _names(ast.parse(code))
    while more := {inner for name in used & known.keys() for inner in known[name][1]} - used:
        used |= more
    return "".join(text for name, (text, _) in known.items() if name in used), used
