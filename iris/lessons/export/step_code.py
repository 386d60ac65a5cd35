"""One step as lines of a script. The lesson's text enters them only as string literals."""

from __future__ import annotations

import json

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, DropTarget
from iris.lessons.parameters import names_in, pieces, whole_name
from iris.lessons.steps import OpenTab, spec_of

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


def step_code(step: BrowserLessonStep, path: str) -> str:
    action, value = step.action_type, step.action_value
    for field in ("place", "pager", "issued"):
        if getattr(step.expect if field == "issued" else step, field, None):
            raise UsageError(f"Step {path} cannot be exported: only Iris follows its `{field}`.", reason="bad_lesson")
    target = target_code(step, path) if step.has_target else ""
    seconds = value if action is Action.WAIT and value and not names_in(value) else None
    timeout_ms = step.timeout_ms or (seconds and round(float(seconds) * 1000))
    element = f"find({target}, timeout_ms={timeout_ms})" if timeout_ms else f"find({target})"
    expression = text_code(value)
    if action is Action.TAB and isinstance(tab := spec_of(step).parse(value or "", step), OpenTab):
        opening = f"\npage.goto(address({url_code(tab.url)}, base_url, page))" if tab.url else ""
        return f"page = page.context.new_page(){opening}"
    if action is Action.NAVIGATE:
        expression = url_code(value or "")
    elif action is Action.SCREENSHOT:
        expression = text_code(value or f"step-{path}.png")
    elif action is Action.PDF:
        expression = text_code(value or "page.pdf")

    def form(forms: tuple[str, ...]) -> str:
        point = ", ".join(f"{part:g}" for part in step.point or ())
        template = forms[0] if target else forms[-1]
        return template.format(element=element, value=expression, point=point, how=_how(step))

    if action is Action.EXTRACT:
        if step.fields or step.next:
            raise UsageError(
                f"Step {path} cannot be exported: a script could not tell that the list it reads with "
                f"`{'next' if step.next else 'fields'}` is whole. Use `iris run --out`.",
                reason="bad_lesson",
            )
        if names_in(value) and not (value or "").startswith("@"):
            raise UsageError(f"Step {path} cannot be exported: what it extracts is a parameter.", reason="bad_lesson")
        forms = _EXTRACTS.get(value or "text")
        read = form(forms) if forms else f"{element}.get_attribute({text_code((value or '')[1:])})"
        read = f"text_between({read}, {', '.join(map(string, step.between))})" if step.between else read
        return f"values[{string(step.output or '')}] = {read}"
    if action is Action.COPY:
        return f"values[{string(step.output or 'copied')}] = copy({element})"
    if step.ticks is not None:
        return f"tick_beside({element}, {step.ticks})"
    if action is Action.CLICK and step.element_selector == "body":
        return "click_blank_space(page)"
    if step.by_value:
        return f"enter({element}, {expression}, by_value=True)"
    if action is Action.ASSERT:
        return wait_code(condition_code(step, path, element), f"the assertion of step {path} does not hold")
    if action is Action.DRAG and step.to:
        onto = f"find({target_code(step.to, path)})"
        if target:
            return f"{element}.drag_to({onto})"
        return form(("page.mouse.move({point})\npage.mouse.down()\n",)) + f"{onto}.hover()\npage.mouse.up()"
    if action is Action.HAND_OVER and target:
        return f"if not any(found.is_enabled() for found in matches({target})):\n    hand_over({expression})\n{element}"
    if action is Action.SCROLL and not value:
        return f"{element}.scroll_into_view_if_needed()"
    return form(_CODE[action])


def condition_code(step: BrowserLessonStep, path: str, element: str | None = None) -> str:
    """An expression for whether an assertion holds. `element` waits for its target; without it, nothing waits."""
    condition = step.asserted_condition
    judged = f"{string(condition)}, {text_code(step.action_value or '')}"
    if step.subject is not None:
        subject = text_code(step.subject)
        return f"holds({judged}, {f'str(len(as_list({subject}) or ()))' if condition == 'count' else subject})"
    if condition in ("url", "title") or not step.has_target:
        return f"holds({judged}, {_EXTRACTS.get(condition, ['page_text(page)'])[0]})"
    found = f"matches({target_code(step, path)})"
    if condition in ("absent", "count"):
        return f"not {found}" if condition == "absent" else f"holds({judged}, str(len({found})))"
    return f"meets({element}, {judged})" if element else f"is_so({found}, {judged})"


def _how(step: BrowserLessonStep) -> str:
    """Playwright's options for a press."""
    options = {
        "button": "right" if step.action_type is Action.RIGHT_CLICK else None,
        "position": {"x": step.offset.x, "y": step.offset.y} if step.offset and step.offset.size else None,
        "modifiers": step.modifiers,
        "delay": None if step.action_type is Action.DRAW else step.hold_ms,
    }
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in options.items() if value)


def target_code(target: BrowserLessonStep | DropTarget, path: str) -> str:
    """The arguments of `find`."""
    evidence = target.evidence if isinstance(target, BrowserLessonStep) else None
    role, name, context = target.element_role, target.element_name, target.element_context
    if evidence and evidence.name_inferred and target.element_selector:
        name = None  # Iris took it from the text nearby, which Playwright does not do
    found_by: list[str] = []
    if isinstance(target, BrowserLessonStep):
        name, context, found_by = _by_keys(target, name, context)
    if not (role or name or target.element_selector):
        raise UsageError(
            f"Step {path} cannot be exported: it needs an `element_name` or an `element_selector`.",
            reason="bad_lesson",
        )
    words = ["page"]
    if role:
        words.append(string(role))
    if name:
        words.append(text_code(name) if role else f"name={text_code(name)}")
    if context:
        words.append(f"within={text_code(context)}")
    if target.element_selector and not (name and (context or (evidence and not evidence.twins))):
        words.append(f"selector={text_code(target.element_selector, 'css({})')}")
    if evidence and evidence.frame:
        words.append(f"frame={string(evidence.frame)}")
    elif isinstance(target, BrowserLessonStep) and target.element_frame:
        words.append(f"frame={string(target.element_frame)}")
    return ", ".join([*words, *found_by])


def _heading(column: str | None, step: BrowserLessonStep) -> str:
    """A table's, which is all that a script can read."""
    in_table = step.evidence is not None and "/tr[" in step.evidence.path
    return (column or "").partition("/")[0] if in_table and (column or "#")[0] not in "#@." else ""


def _by_keys(
    step: BrowserLessonStep, name: str | None, context: str | None
) -> tuple[str | None, str | None, list[str]]:
    """The name, the context and the further arguments that find the record of this run's values."""
    keys = [key for key in step.follows if key.by in ("text", "pick") and not (key.column or "").startswith("@")]
    if not keys:
        pinned = whole_name(context) and not step.follows
        return name, None if pinned else context, [f'keys=[({text_code(context)}, "", True)]'] * bool(pinned)
    first, words = keys[0], []
    if (
        first.column == "."
        or whole_name(name)
        or (first.name == "*" and first.name_column == first.column and not first.part)
    ):
        name, keys = first.value, keys[1:] if first.column == "." else keys
    elif first.name:
        name = first.name.replace("*", first.value) if first.name != "*" else None
        words = [f"under={string(under)}"] if (under := _heading(first.name_column, step)) else []
    listed = ", ".join(f"({text_code(k.value)}, {string(_heading(k.column, step))}, {not k.part})" for k in keys)
    return name, None, [*[f"keys=[{listed}]"] * bool(keys), *words]


def wait_code(condition: str, problem: str) -> str:
    return f"wait_until(page, lambda: {condition}, {string(problem)})"


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


def text_code(template: str | None, escape: str = "{}", *, first: str | None = None) -> str:
    """An expression for the filled template. `first` replaces `escape` for a placeholder at the very start."""
    if template is None:
        return "None"
    terms: list[str] = []
    for plain, name in pieces(template):
        terms += [string(plain)] if plain else []
        terms += [(first if first and not terms else escape).format(f"values[{string(name)}]")] if name else []
    return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})" if terms else '""'


def url_code(template: str) -> str:
    return text_code(template, 'quote({}, safe="")', first="{}")
