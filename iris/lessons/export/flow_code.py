"""A tree of steps as lines of a script: `if` and `for` for branches and loops, a function for each called lesson."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.calls import called_by, first_address, outputs_of
from iris.lessons.export.step_code import condition_code, step_code, string, target_code, text_code, url_code, wait_code
from iris.lessons.recorded_values import fixed_values
from iris.lessons.skipping import entered_by, may_be_left_out
from iris.lessons.steps import Call, ForEach, If, Repeat, answers_dialog, spec_of
from iris.lessons.tree import every_step, in_order, walk_steps
from iris.lessons.values import root_of
from iris.lessons.wording import describe_step, describe_when
from iris.text import printable, quoted


def indent(lines: Sequence[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]


def needed_by(lesson: BrowserLesson, called: Mapping[str, BrowserLesson]) -> list[str]:
    """Its parameters, without the names that the lessons which it calls give back."""
    given_back = outputs_of((step for step in every_step(lesson) if step.lesson), called)
    names = parameters.parameter_names(lesson)
    return [name for name in names if name in lesson.parameters or root_of(name, given_back) not in given_back]


def is_recorded(lesson: BrowserLesson, name: str) -> bool:
    """Whether its default is only what was typed in the recording."""
    declared = lesson.parameters.get(name)
    return bool(declared and declared.default and not parameters.may_default(lesson, name))


def record_checks(lesson: BrowserLesson) -> list[str]:
    """A script knows only the recorded row."""
    lines = []
    for name, found_by, _ in fixed_values(lesson, "only_hit", "unknown"):
        if name in parameters.parameter_names(lesson):
            refusal = string(f"This script finds its record only for the recorded {name}. Use `iris run`.")
            lines += [f"if values[{string(name)}] != {string(found_by.recorded or '')}:", f"    sys.exit({refusal})"]
    return lines


class Writer:
    def __init__(self, lesson: BrowserLesson, called: Mapping[str, BrowserLesson], seeds: Collection[str]) -> None:
        """`seeds` names the secrets that give one-time codes."""
        self._lesson, self._called, self._seeds = lesson, called, seeds
        lessons = [lesson, *called.values()]
        steps = [step for each in lessons for step in every_step(each)]
        self._handled = any(each.handlers for each in lessons)
        self._watches = self._handled or bool(called) or any(step.when or step.optional for step in steps)
        self._writes = any(_checks(step, each) for each in lessons for step in every_step(each))
        names = {name for step in steps for name in parameters.placeholders(step)}
        names.update(parameters.names_in(lesson.start_url))
        plain = set(parameters.parameter_names(lesson)).union(step.output or "" for step in steps).difference(seeds)
        self._plain = not self._watches and names <= plain and not any(s.items is not None or s.subject for s in steps)
        self._names = {
            name: "lesson_{}_{}".format(at, re.sub(r"(?a)\W", "_", name)) for at, name in enumerate(called, 1)
        }
        self.variables: set[str] = set()
        """Those that the called lessons read their secrets from."""

    def run(self) -> list[str]:
        """The body of the script's `run`."""
        lines = [] if self._plain else ["values = Values(values)"]
        lines += ["watch = Watch(page)"] * self._watches
        lines += ["page.context.writes = Writes(page)"] * self._writes
        if self._lesson.steps and not first_address(self._lesson, self._called):
            # A branch may open a page of its own.
            otherwise = 'sys.exit("This job has no start page: give one with --base-url.")'
            branches = spec_of(self._lesson.ordered_steps()[0]).has_steps
            lines.append(f"page.goto(base_url or {'page.url' if branches else otherwise})")
        return lines + [""] * bool(lines) + self._body(self._lesson)

    def functions(self) -> list[str]:
        lines = []
        for name, lesson in self._called.items():
            body = [*self._defaults(lesson), *record_checks(lesson), *self._body(lesson)]
            body += ["watch.lessons.pop()"] * self._handled
            head = f"def {self._names[name]}(page, values, base_url, watch):"
            lines += [head, *indent([f"# {printable(name)}", *body, "return page"]), "", ""]
        return lines

    def _defaults(self, lesson: BrowserLesson) -> list[str]:
        lines = []
        for name in needed_by(lesson, self._called):
            if (value := self._default(name, lesson)) is not None:
                lines += [f"if values.own.get({string(name)}) is None:", f"    values[{string(name)}] = {value}"]
        return lines

    def _default(self, name: str, lesson: BrowserLesson) -> str | None:
        declared = lesson.parameters.get(name)
        if name in parameters.secret_names(lesson, self._seeds):
            variable = string(parameters.secret_variable(name, lesson))
            return f"codes_from({variable})" if name in self._seeds else f"secret({variable})"
        if declared and declared.same_as:
            return f"values.raw({string(declared.same_as)})"
        return (
            string(declared.default or "")
            if declared and (declared.default is not None or declared.skip_if_empty)
            else None
        )

    def _body(self, lesson: BrowserLesson) -> list[str]:
        lines, handlers = [], []
        for number, handler in enumerate(lesson.handlers, 1):
            name = f"handler{number}"
            lines += [f"# Whenever {describe_when(handler.when)}", f"def {name}(page, values):"]
            lines += [*self._block(lesson, handler.steps, f"{name}."), ""]
            part = lesson.model_copy(update={"steps": handler.steps, "handlers": []})
            calls = ", ".join(map(string, called_by(part, self._called.__getitem__)))
            when = condition_code(handler.when.as_step(), name)
            handlers.append(f"(lambda: {when}, lambda: {name}(page, values), {handler.max_times}, [{calls}])")
        if self._handled:
            lines += [f"watch.lessons.append(({string(lesson.name)}, [{', '.join(handlers)}]))", ""]
        if lesson.start_url:
            lines += [f"page.goto(address({url_code(lesson.start_url)}, base_url, page))", ""]
        return lines + self._steps(lesson, lesson.steps, "")

    def _block(self, lesson: BrowserLesson, steps: Sequence[BrowserLessonStep] | None, prefix: str) -> list[str]:
        return indent(self._steps(lesson, steps, prefix)[:-1] or ["pass"])

    def _steps(self, lesson: BrowserLesson, listed: Sequence[BrowserLessonStep] | None, prefix: str) -> list[str]:
        """A step comes with the answers to its dialogs: Playwright wants those first, and they are skipped with it."""
        steps, lines = list(enumerate(in_order(listed), 1)), []
        for number, step in steps:
            path = f"{prefix}{number}"
            if answers_dialog(step):
                if number == 1 or spec_of(steps[number - 2][1]).has_steps:
                    raise UsageError(
                        f"Step {path} answers a dialog, but no step before it opens one.", reason="bad_lesson"
                    )
                continue
            lines.append(_comment(step, path))
            if spec_of(step).has_steps:
                lines += [*self._branching(lesson, step, path), ""]
                continue
            answers = list(itertools.takewhile(lambda later: answers_dialog(later[1]), steps[number:]))
            replies = ", ".join(f"({text_code(a.action_value)}, {text_code(a.element_name)})" for _, a in answers)
            body = [*self._attending(step, path), *[f"unanswered = answer_dialogs(page, {replies})"] * bool(answers)]
            checks = _checks(step, lesson)
            body += [*["page.context.writes.begin()"] * bool(checks), *_doing(step, path, checks)]
            for at, answer in answers:
                body += ["", _comment(answer, f"{prefix}{at}"), *_doing(answer, f"{prefix}{at}", [])]
            guards = [f"values[{string(name)}].strip()" for name in entered_by(step) if may_be_left_out(name, lesson)]
            guards += [f"watch.judge(page, lambda: matches({target_code(step, path)}))"] if step.optional else []
            lines += [*([f"if {' and '.join(guards)}:", *indent(body)] if guards else body), ""]
        return lines

    def _attending(self, step: BrowserLessonStep, path: str) -> list[str]:
        spec = spec_of(step)
        if not self._handled or step.subject is not None or not (step.has_target or spec.reads):
            return []
        awaited = step.has_target and step.condition not in ("absent", "count")
        ready = f", lambda: matches({target_code(step, path)})" if awaited else ""
        return [f"watch.attend(page{ready})", *["watch.entering(page)"] * spec.enters_data]

    def _when(self, step: BrowserLessonStep, path: str) -> str:
        assert step.when
        test = condition_code(step.when.as_step(), path)
        return test if step.when.subject is not None else f"watch.judge(page, lambda: {test})"

    def _branching(self, lesson: BrowserLesson, step: BrowserLessonStep, path: str) -> list[str]:
        command = spec_of(step).parse("", step)
        if isinstance(command, Call):
            return self._call(command, path)
        body = self._block(lesson, step.steps, f"{path}.")
        if isinstance(command, If):
            otherwise = ["else:", *self._block(lesson, step.else_steps, f"{path}.else.")] if step.else_steps else []
            return [f"if {self._when(step, path)}:", *body, *otherwise]
        outputs = outputs_of((inner for _, inner in walk_steps(step.steps)), self._called)
        if isinstance(command, ForEach):
            turns = f"each_of(values, {_json_code(command.items)}, {string(command.name)}, {outputs!r})"
        else:
            assert isinstance(command, Repeat)
            turns = f"as_long_as(values, lambda values: {self._when(step, path)}, {command.max_times}, {outputs!r})"
        outer = f"around_{path.replace('.', '_')}"
        return [f"{outer} = values", f"for values in {turns}:", *body, f"values = {outer}"]

    def _call(self, command: Call, path: str) -> list[str]:
        inner = self._called[command.lesson]
        for name in (name for name in needed_by(inner, self._called) if name not in command.params):
            if name in parameters.secret_names(inner, self._seeds):
                self.variables.add(parameters.secret_variable(name, inner))
            elif (self._default(name, inner) is None and name not in inner.parameters) or (
                command.params and is_recorded(inner, name)
            ):
                message = (
                    f"Step {path} calls {quoted(inner.name)} without its `{name}`. Add that to the step's `params`."
                )
                raise UsageError(message, reason="missing_parameter")
        lines = [
            f"given = Values({_json_code(command.params)})",
            f"page = {self._names[command.lesson]}(page, given, base_url, watch)",
        ]
        if outputs := outputs_of(every_step(inner), self._called):
            lines.append(f"values.own.update({{name: given.own[name] for name in {outputs!r} if name in given.own}})")
        return lines


def _comment(step: BrowserLessonStep, path: str) -> str:
    return f"# {path}. {printable(step.description) or describe_step(step)}"


def _checks(step: BrowserLessonStep, lesson: BrowserLesson) -> list[str]:
    """Where no recording has said which write a press makes, any that it makes must succeed."""
    writes = [w for w in (step.expect.writes if step.expect else ()) if w.status]
    wanted = [f", {string(w.method)}, {text_code(w.url)}" for w in writes if not (w.optional or w.late)]
    unknown = spec_of(step).presses and not step.expect and (lesson.lacks_contracts or not step.evidence)
    return [f"page.context.writes.check(page{which})" for which in wanted or [""] * unknown]


def _doing(step: BrowserLessonStep, path: str, checks: list[str]) -> list[str]:
    lines = [*step_code(step, path).split("\n"), *checks]
    if step.expect and step.expect.url:
        lines.append(
            wait_code(f"path_matches({text_code(step.expect.url)}, page.url)", f"step {path} led to another page")
        )
    if step.expect and step.expect.message:
        parts = [part.strip() for part in step.expect.message.split("*") if re.search(r"\w", part)]
        shown = " and ".join(f"contains(page_text(page), {text_code(part)})" for part in parts) or "True"
        lines.append(wait_code(shown, f"step {path} showed no such message"))
    return lines


def _json_code(value: Any) -> str:
    """A text that is one placeholder gives that value as it is, which may be a list."""
    if isinstance(value, str):
        return f"values.raw({string(name)})" if (name := parameters.whole_name(value)) else text_code(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{string(key)}: {_json_code(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_json_code, value))}]" if isinstance(value, list) else repr(value)
