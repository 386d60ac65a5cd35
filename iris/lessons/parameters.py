"""`{{name}}` in a step: which names a lesson uses, which are secret, and putting values in their place.

A value is text and stays text: it is escaped for where it lands, and never searched for placeholders itself.
"""

from __future__ import annotations

import datetime
import difflib
import hashlib
import itertools
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, SecretStr

from iris import keychain
from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson, BrowserLessonStep, Parameter, RecordKey
from iris.lessons.steps import with_address
from iris.lessons.tree import every_step, in_order
from iris.lessons.values import DATE, as_text, has, is_date, look_up, root_of
from iris.masking import MASK, Masker, has_card, names_a_secret, replace_tokens
from iris.remedies import Remedy
from iris.text import quoted

if TYPE_CHECKING:
    from iris.settings import Settings

NAME = r"\w(?:[\w .-]{0,98}\w)?"
# Four braces are a literal pair.
_TOKEN = re.compile(r"\{\{\{\{|\{\{ {0,9}(" + NAME + "|" + DATE + r") {0,9}\}\}")
_TYPING = (BrowserActionType.TYPE, BrowserActionType.FORM_INPUT)

_GIVING = (BrowserActionType.TYPE, BrowserActionType.APPEND, BrowserActionType.UPLOAD)

_Escapes = Mapping[str, Callable[[str], str]]
_M = TypeVar("_M", bound=BaseModel)


def literal(text: str) -> str:
    """Text that `fill` will give back unchanged, even if it has `{{` in it."""
    return text.replace("{{", "{{{{")


def names_in(text: str | None) -> list[str]:
    return [name for name in _TOKEN.findall(text) if name] if text and "{{" in text else []


def whole_name(text: str | None) -> str | None:
    """The parameter, if the text is one placeholder and nothing else."""
    found = _TOKEN.fullmatch(text or "")
    return found[1] if found else None


def pieces(text: str) -> list[tuple[str, str | None]]:
    """A template as pairs of plain text and the name of the placeholder that follows it, if any."""
    parts = _TOKEN.split(text)
    pairs: list[tuple[str, str | None]] = []
    plain = ""
    for before, name in zip(parts[::2], parts[1::2], strict=False):
        plain += before if name else before + "{{"
        if name:
            pairs.append((plain, name))
            plain = ""
    return [*pairs, (plain + parts[-1], None)]


def placeholders(step: BrowserLessonStep) -> set[str]:
    return {name for text in _templates(step) for name in names_in(text)}


def parameter_names(lesson: BrowserLesson) -> list[str]:
    """What a caller may give: the declared names, then the others in order of use."""
    return list(dict.fromkeys([*lesson.parameters, *_used(lesson)]))


def column_names(lesson: BrowserLesson) -> list[str]:
    """The parameters, and the dates such as `today` whose place a value of that name would take."""
    dates = (name for name in _free_names(lesson) if is_date(name) and re.fullmatch(NAME, name))
    return list(dict.fromkeys([*parameter_names(lesson), *dates]))


def secret_names(lesson: BrowserLesson, operators: Iterable[str] = ()) -> set[str]:
    """The operator's, those declared secret, and undeclared ones called, or typed into, something like a password."""
    guessed = {name for name in _used(lesson) if names_a_secret(name)}
    guessed.update(name for step in every_step(lesson) if types_a_secret(step) for name in names_in(step.action_value))
    declared = {name for name, parameter in lesson.parameters.items() if parameter.secret}
    return declared.union(operators) | (guessed.intersection(_used(lesson)) - lesson.parameters.keys())


def types_a_secret(step: BrowserLessonStep) -> bool:
    """Whether the step fills in something that looks like a password field."""
    if step.action_type not in _TYPING:
        return False
    if step.action_type is BrowserActionType.FORM_INPUT and step.action_value in ("true", "false"):
        return False  # "Show password"
    attributes = step.evidence.attributes if step.evidence else {}
    return any(map(names_a_secret, (step.element_name, step.element_selector, attributes.get("type"))))


def secret_source(name: str, lesson: BrowserLesson | None) -> str:
    """The name by which the environment and the settings know a secret parameter."""
    declared = lesson.parameters.get(name) if lesson else None
    return f"new_{name}" if declared and declared.new else name


def secret_variable(name: str, lesson: BrowserLesson | None = None) -> str:
    """The environment variable that holds a secret, unless the settings name another."""
    return "IRIS_SECRET_" + re.sub(r"\W", "_", secret_source(name, lesson)).upper()


def secret_variables(source: str, settings: Settings) -> list[str]:
    """The environment variables that may hold a secret, in the order in which they are tried."""
    binding = settings.secrets.get(source)
    return [*([binding.env] if binding and binding.env else []), secret_variable(source)]


def secret_value(source: str, settings: Settings) -> str | None:
    """From the environment, or else from the keychain."""
    found = next(filter(None, map(os.environ.get, secret_variables(source, settings))), None)
    return found or keychain.read(settings.project_dir, secret_variable(source))


def recorded_mark(value: str) -> str:
    """For `Parameter.recorded`. It shows whether a person has changed the default since."""
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:6]


def may_default(lesson: BrowserLesson, name: str) -> bool:
    """Whether a run that gives other values, and none for this one, may use its default.

    What was typed in a recording is one person's data, and never stands in for another's.
    """
    declared = lesson.parameters.get(name)
    if declared is None or declared.default is None:
        return False
    if declared.recorded or lesson.format_version >= 3 or not declared.default:
        return declared.recorded != recorded_mark(declared.default)
    return not any(name in names_in(step.action_value) for step in every_step(lesson) if _was_typed(step))


def _was_typed(step: BrowserLessonStep) -> bool:
    """For the formats that did not say. A value in a plain field was typed, however it was set."""
    if step.evidence is None or step.action_type is not BrowserActionType.FORM_INPUT:
        return step.evidence is not None and step.action_type in _GIVING
    return step.evidence.tag in ("input", "textarea") and step.element_role in ("textbox", "spinbutton")


def resolve_values(
    lesson: BrowserLesson, params: Mapping[str, Any] | None, settings: Settings, provided: Container[str] | None = None
) -> dict[str, Any]:
    """A value for each parameter: the given one, else a secret's stored value, else the default.

    A run that gives no value at all repeats the recording. Any other takes only the defaults that `may_default`.

    `provided` holds the outputs of the lessons that it calls, which need none. Without it, any name that
    is first used after a `call` is taken to be one.
    """
    names, secrets = parameter_names(lesson), secret_names(lesson)
    values, structured = {}, _structured(lesson)
    for name, value in (params or {}).items():
        if name not in names and name not in _free_names(lesson):  # A parameter may be named like a date.
            raise _unknown(lesson, str(name), names)
        if value is not None:
            as_given = name in structured and isinstance(value, list | tuple | Mapping)
            values[name] = _json(name, value) if as_given else _text(name, value)
    missing, repeats = {}, not values.keys() - secrets
    used = set(_used(lesson))
    if provided is None:
        provided = used - {*lesson.parameters, *secrets, *_free_names(lesson, until_call=True)}
    for name in (name for name in names if name not in values):
        source, declared = secret_source(name, lesson), lesson.parameters.get(name)
        # Naming a secret in iris.toml makes it one.
        variables = secret_variables(source, settings) if source in settings.secrets or name in secrets else []
        if found := variables and secret_value(source, settings):
            values[name] = found
        elif declared and declared.same_as in values.keys() - secrets - settings.secrets.keys():
            values[name] = values[str(declared.same_as)]
        elif declared and declared.default is not None and (repeats or may_default(lesson, name)):
            values[name] = declared.default
        elif declared and declared.skip_if_empty:
            values[name] = ""
        elif name in used and root_of(name, provided) not in provided:
            missing[name] = (
                Remedy("set_secret", f"{name}: a secret; set {variables[0]}, or run `iris secrets set {source}`")
                if variables
                else Remedy("give_parameter", name)
            )
    if missing:
        raise UsageError(
            f"Lesson {quoted(lesson.name)} needs a value for {', '.join(missing)}. Nothing ran.",
            remedies=[*missing.values(), Remedy("give_params", quoted(next(iter(missing))))],
            reason="missing_parameter",
            candidates=list(missing),
        )
    return values


def fill(step: BrowserLessonStep, values: Mapping[str, Any]) -> BrowserLessonStep:
    """The step with values in place of its placeholders. Always fill the lesson's own step, never a filled one."""
    if not any(text and "{{" in text for text in _templates(step)):
        return step
    value = step.action_value
    if value:
        opened = with_address(step.action_type, value, lambda url: fill_url(url, values))
        value = substitute(value, values) if opened is None else opened
    target: _Escapes = {"element_name": str, "element_context": str, "element_selector": css_escape}
    expect = step.expect and _filled(step.expect, values, {"url": _url_escape, "message": str})
    if expect:
        expect.writes = [_filled(write, values, {"url": _url_escape}) for write in expect.writes]
    filled = _filled(step, values, {**target, "subject": str})
    filled.when = step.when and _filled(step.when, values, {**target, "subject": str, "action_value": str})
    filled.items, filled.params = fill_json(step.items, values), fill_json(step.params, values)
    filled.follows = [_filled(key, values, {"value": str}) for key in step.follows or _implied_keys(step)]
    filled.action_value, filled.to, filled.expect = value, step.to and _filled(step.to, values, target), expect
    filled.pager = step.pager and _filled(step.pager, values, target)
    filled.next = step.next and _filled(step.next, values, target)
    inner: _Escapes = {"element_name": str, "element_selector": css_escape}
    filled.fields = step.fields and {name: _filled(field, values, inner) for name, field in step.fields.items()}
    return filled


def _implied_keys(step: BrowserLessonStep) -> list[RecordKey]:
    """A hand-written context of just `{{email}}` is looked for under the heading "Email", where there is one."""
    whole = None if step.evidence else _TOKEN.fullmatch((step.element_context or "").strip())
    return [RecordKey(value=whole[0], column=whole[1].rpartition(".")[2])] if whole and whole[1] else []


def fill_url(url: str, values: Mapping[str, Any]) -> str:
    """Values are percent-encoded, except one that starts the URL, which may be a whole address."""
    first = _TOKEN.match(url)
    if first and first[1] and has(first[1], values):
        return as_text(look_up(first[1], values)) + substitute(url[first.end() :], values, _url_escape)
    return substitute(url, values, _url_escape)


def css_escape(value: str) -> str:
    """Text that means itself both as a CSS identifier and inside a quoted string."""
    return re.sub(r"^[0-9-]|[^\w\x80-\U0010ffff-]", lambda found: f"\\{ord(found[0]):x} ", value)


def masked(lesson: BrowserLesson) -> BrowserLesson:
    """A copy for showing, without the passwords that its author wrote into it."""
    return _without_passwords(lesson, lambda password, label: MASK)


def lift_passwords(lesson: BrowserLesson) -> BrowserLesson:
    """A copy that still runs, in which each password that its author wrote in has become a secret parameter."""
    lifted: dict[str, str] = {}
    taken = set(parameter_names(lesson))

    def lift(password: str, label: str) -> str:
        if password not in lifted:
            base = re.sub(r"[\W_]+", "_", label.lower())[:40].strip("_") or "password"
            names = (f"{base}_{number}" if number > 1 else base for number in itertools.count(1))
            lifted[password] = next(name for name in names if name not in taken)
            taken.add(lifted[password])
        return f"{{{{{lifted[password]}}}}}"

    copy = _without_passwords(lesson, lift)
    emptied = [name for name, old in lesson.parameters.items() if old.default != copy.parameters[name].default]
    copy.parameters.update({name: Parameter(secret=True) for name in (*emptied, *lifted.values())})
    return copy


def _without_passwords(lesson: BrowserLesson, replacement: Callable[[str, str], str]) -> BrowserLesson:
    copy = lesson.model_copy(deep=True)
    masker = Masker()
    replaced: dict[str, str] = {}

    def hide(template: str, label: str | None) -> str:
        hidden = ""
        for plain, name in pieces(template):
            if plain:
                masker.add(plain)
                hidden += replaced.setdefault(plain, replacement(plain, label or ""))
            hidden += f"{{{{{name}}}}}" if name else ""
        return hidden

    def hide_in_url(url: str) -> str:
        return replace_tokens(url, hide)

    copy.start_url = copy.start_url and hide_in_url(copy.start_url)
    typed = set()
    for step in every_step(copy):
        card = step.action_type in _TYPING and has_card(step.action_value or "")
        if step.action_value and (card or types_a_secret(step)):
            typed.update(names_in(step.action_value))
            step.action_value = hide(step.action_value, step.element_name)
        elif step.action_value and step.action_type in (BrowserActionType.NAVIGATE, BrowserActionType.TAB):
            step.action_value = hide_in_url(step.action_value)
        elif step.action_value and step.action_type is BrowserActionType.DIALOG and names_a_secret(step.element_name):
            answer, colon, text = step.action_value.partition(":")
            step.action_value = answer + colon + hide(text, None)
        for name, given in (step.params or {}).items():
            if step.params and isinstance(given, str) and names_a_secret(name):
                step.params[name] = hide(given, name)
    for name, parameter in copy.parameters.items():
        if parameter.default and (parameter.secret or name in typed or names_a_secret(name)):
            masker.add(parameter.default)
            parameter.default = MASK
    # The same password may also be typed into a field with an innocent name, or quoted in a description.
    for step in every_step(copy):
        if step.action_type in (*_TYPING, BrowserActionType.ASSERT) and step.action_value in masker.secrets:
            step.action_value = replaced.get(step.action_value or "") or hide(step.action_value or "", None)
        step.description = masker.text(step.description)
    copy.description, copy.metadata = masker.text(copy.description), masker.data(copy.metadata)
    return copy


def _templates(step: BrowserLessonStep) -> Iterator[str | None]:
    yield from (step.element_name, step.element_context, step.element_selector, step.action_value, step.subject)
    if step.when:
        yield from _templates(step.when.as_step())
    yield from _texts_in([step.items, step.params])
    yield from (key.value for key in step.follows)
    for other in filter(None, (step.to, step.next, step.pager)):
        yield from (other.element_name, other.element_context, other.element_selector)
    for field in (step.fields or {}).values():
        yield from (field.element_name, field.element_selector)
    if step.expect:
        yield from (step.expect.url, step.expect.message, *(write.url for write in step.expect.writes))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts_in(item)


def _free_names(lesson: BrowserLesson, *, until_call: bool = False) -> list[str]:
    """The placeholders that no earlier step or loop gives a value, as they are written."""
    free, known = names_in(lesson.start_url), set[str]()
    calls: list[str] = []

    def visit(steps: list[BrowserLessonStep] | None, around: set[str]) -> None:
        for step in in_order(steps):
            if until_call and calls:
                return
            calls.extend(filter(None, [step.lesson]))
            bound = known | around if around else known
            free.extend(
                name for text in _templates(step) for name in names_in(text) if root_of(name, bound) not in bound
            )
            for inner in (step.steps, step.else_steps):
                visit(inner, around | {step.as_ or "item"} if step.items is not None else around)
            known.update(filter(None, [step.output]))

    visit(lesson.steps, set())
    for handler in lesson.handlers:
        visit([handler.when.as_step(), *handler.steps], set())
    visit(lesson.proof, set())
    return free


def _used(lesson: BrowserLesson) -> list[str]:
    names = (root_of(name, lesson.parameters) for name in _free_names(lesson))
    return [name for name in names if name in lesson.parameters or not is_date(name)]


def _structured(lesson: BrowserLesson) -> set[str]:
    """The parameters that are looped over or read by key, and so stay JSON."""
    steps = every_step(lesson)
    whole = {whole_name(step.items) for step in steps if isinstance(step.items, str)}
    keyed = {root for name in _free_names(lesson) if (root := root_of(name, lesson.parameters)) != name}
    return keyed.union(filter(None, whole))


def fill_json(value: Any, values: Mapping[str, Any]) -> Any:
    """A text that is one placeholder gives that value as it is, which may be a list."""
    if isinstance(value, str):
        name = whole_name(value)
        return look_up(name, values) if name and has(name, values) else substitute(value, values)
    if isinstance(value, dict):
        return {key: fill_json(item, values) for key, item in value.items()}
    return [fill_json(item, values) for item in value] if isinstance(value, list) else value


def _url_escape(value: str) -> str:
    return quote(value, safe="", errors="replace")


def substitute(text: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def replace(found: re.Match[str]) -> str:
        if not found[1]:
            return "{{"
        return escape(as_text(look_up(found[1], values))) if has(found[1], values) else found[0]

    return _TOKEN.sub(replace, text)


def _filled(model: _M, values: Mapping[str, Any], escapes: _Escapes) -> _M:
    texts = {field: getattr(model, field) for field in escapes}
    return model.model_copy(update={f: substitute(text, values, escapes[f]) for f, text in texts.items() if text})


def _json(name: str, value: Any, depth: int = 0) -> Any:
    if depth > 16:
        raise UsageError(f"Parameter {quoted(name)} is nested too deeply.", reason="bad_parameter")
    if isinstance(value, Mapping):
        return {str(key): _json(name, item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json(name, item, depth + 1) for item in value]
    return None if value is None else _text(name, value)


def _text(name: str, value: Any) -> str:
    if isinstance(value, Enum):
        return _text(name, value.value)
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix(":00") if _is_whole_minute(value) else value.isoformat()
    if isinstance(value, float | Decimal) and Decimal(str(value)).is_finite():
        digits = format(Decimal(str(value)), "f")
        return digits.removesuffix(".0") if isinstance(value, float) else digits
    if isinstance(value, list | tuple):  # the files of an upload
        return "\n".join(_text(name, item) for item in value)
    if isinstance(value, float | Decimal | bytes | Mapping | set):
        kind = "not a finite number" if isinstance(value, float | Decimal) else f"a {type(value).__name__}"
        raise UsageError(f"Parameter {quoted(name)} is {kind}. Give it as text.", reason="bad_parameter")
    return str(value)


def _is_whole_minute(value: datetime.date | datetime.time) -> bool:
    """Time fields take no seconds unless the page asks for them."""
    if not isinstance(value, datetime.datetime | datetime.time):
        return False
    return not (value.second or value.microsecond or value.tzinfo)


def _unknown(lesson: BrowserLesson, name: str, names: list[str]) -> UsageError:
    known = {known.lower(): known for known in names}
    near = [known[match] for match in difflib.get_close_matches(name.lower(), known, n=1)]
    hint = f"Did you mean {quoted(near[0])}? " if near else ""
    takes = f"It takes: {', '.join(names)}." if names else "It takes none."
    return UsageError(
        f"Lesson {quoted(lesson.name)} has no parameter {quoted(name)}. {hint}{takes}",
        reason="unknown_parameter",
        candidates=near,
    )
