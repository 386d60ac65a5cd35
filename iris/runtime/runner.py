"""One run of a lesson: sequence its steps through the dispatcher, and account for every one of them."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from iris.actions.binding import decide, focus_for, is_live_ref, retry
from iris.actions.context import Act
from iris.actions.dialogs import Dialogs
from iris.actions.settling import is_own_write
from iris.batch.plan import due_at_start, measure, pinned_fields
from iris.batch.results import GateVerdict, RunResult, StepStatus, Verification
from iris.errors import GateDenied, IrisError, NotYet, OutcomeUnknown, Refusal
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.validation import check_step
from iris.mapper.elements import MappedElement
from iris.outcomes import expectations
from iris.page.keys import events_for
from iris.page.redaction import masked_url, secrets_in
from iris.page.tab import DocumentGone
from iris.policy.interception import DRY_RUN
from iris.port import PortClosed, PortTimeout, ProtocolError
from iris.runtime import addresses, receipts
from iris.runtime.dispatch import Dispatcher
from iris.runtime.journal import Journal
from iris.runtime.options import Options
from iris.sentinel.classification import is_praxic
from iris.text import quoted

_LOST = (PortClosed, PortTimeout, ProtocolError, DocumentGone)


class Run:
    def __init__(
        self, dispatcher: Dispatcher, lesson: BrowserLesson, params: Mapping[str, object] | None, options: Options
    ) -> None:
        """Raises UsageError for whatever can be known to be wrong before any action."""
        self.dispatcher, self.lesson, self.options = dispatcher, lesson, options
        self.workspace, self.masker = dispatcher.workspace, dispatcher.masker
        settings = self.workspace.settings
        self.templates = lesson.ordered_steps()
        self.values = parameters.resolve_values(lesson, params, settings)
        self.secrets = (parameters.secret_names(lesson) | settings.secrets.keys()) & self.values.keys()
        self._given = {name for name, value in (params or {}).items() if value is not None}
        for name in self.secrets:
            self.masker.add(self.values[name])
        self.base_url = addresses.checked_base(options.base_url or settings.base_url)
        self._home = addresses.home_of(lesson)
        self.outputs: dict[str, object] = {}
        self.acts: dict[int, Act] = {}
        self.errors: dict[int, IrisError] = {}
        self.checked = 0
        self.problems: list[str] = []
        self.error: IrisError | None = None
        self.stopped_dry = False
        self._dialogs = Dialogs(self.workspace)
        self._check_steps()
        self.renew()

    def renew(self, **callbacks: Any) -> None:
        """Begin a trace: one for the run, and one for each resumption of it, which may bring other callbacks."""
        self.options = replace(self.options, **callbacks)
        self.journal = Journal(self.dispatcher.traces, self.lesson.name, sorted(self.values), self.options.dry_run)
        self.error, self.problems = None, []

    def _check_steps(self) -> None:
        placed = self._start_url() is not None
        for number, template in enumerate(self.templates, 1):
            if not parameters.placeholders(template) <= self.values.keys():
                continue
            step = parameters.fill(template, self.values)
            check_step(step, number)
            if step.action_type is Action.KEY:
                events_for(step.action_value or "")
            elif step.action_type is Action.NAVIGATE and not placed:
                placed = bool(self._address(step.action_value or ""))
            elif (
                step.action_type is Action.TYPE
                and parameters.types_a_secret(step)
                and not parameters.names_in(template.action_value)
            ):
                self.masker.add(step.action_value or "")

    def _address(self, url: str) -> str:
        for secret in secrets_in(url):
            self.masker.add(secret)
        return addresses.resolve(url, base_url=self.base_url, home=self._home, current=self.workspace.url)

    def _start_url(self) -> str | None:
        if not self.options.open_start:
            return None
        if self.lesson.start_url:
            return self._address(parameters.fill_url(self.lesson.start_url, self.values))
        navigates = bool(self.templates) and self.templates[0].action_type is Action.NAVIGATE
        return self.base_url if self.workspace.url == "about:blank" and not navigates else None

    def _act(self, number: int, template: BrowserLessonStep) -> Act:
        step = parameters.fill(template, self.values)
        act = Act(
            number, step, template, self.workspace, self.masker, self._clear, pinned_fields(template), self.options.heal
        )
        act.started_at, act.started_ms, act.url = time.time(), self.workspace.clock.now_ms(), self.workspace.url
        act.secret = bool(self.secrets.intersection(parameters.names_in(template.action_value))) or (
            step.action_type is Action.TYPE and parameters.types_a_secret(step)
        )
        act.check_cancelled = self._check_cancelled
        self.acts[number] = act
        self.errors.pop(number, None)
        return act

    async def go(self, first: int = 1, chosen_ref: str | None = None) -> None:
        """Run from a step on. An expected failure is left in `error`; an interruption is recorded and raised."""
        self.workspace.answer_dialogs(self._dialogs.answer)
        act = None
        fresh = not self.acts
        try:
            try:
                if fresh and (url := self._start_url()):
                    act = self._act(
                        0, BrowserLessonStep(action_type=Action.NAVIGATE, action_value=parameters.literal(url))
                    )
                elif first <= len(self.templates):
                    act = self._act(first, self.templates[first - 1])
                self.journal.begin()
                if self.options.whole:
                    self.dispatcher.gate("execute", trace_id=self.journal.trace_id)
                if self.options.whole or any(is_praxic(step.action_type.value) for step in self.templates):
                    await self.dispatcher.watch_requests(
                        tuple(self.options.allow_writes) if self.options.dry_run else None
                    )
                if act and act.number == 0:
                    await self._step(act)
                for number in range(first, len(self.templates) + 1):
                    act = self._act(number, self.templates[number - 1])
                    act.chosen_ref = chosen_ref if number == first else None
                    if number == 1 and fresh and self.options.whole:
                        await self._await_coverage(act)
                    await self._step(act)
                    if self.stopped_dry:
                        return
                act = None
                if self.options.whole:
                    await self.verify()
            except _LOST as lost:
                if act and act.acted:
                    raise OutcomeUnknown(lost.reason, str(lost).rstrip(".")) from None
                raise
        except IrisError as error:
            self._fail(act, error)
        except BaseException as error:
            why = "it was interrupted" if not isinstance(error, Exception) else f"{type(error).__name__} was raised"
            self._fail(act, (OutcomeUnknown if act and act.acted else Refusal)("cancelled", why))
            self.journal.finish(self.result())
            raise
        finally:
            self.workspace.answer_dialogs(None)

    def _fail(self, act: Act | None, error: IrisError) -> None:
        self.error = error
        if act and act.ended_ms is None:
            act.ended_ms, self.errors[act.number] = self.workspace.clock.now_ms(), error
            if isinstance(error, GateDenied):
                act.verdict = GateVerdict(allowed=False, rule=error.rule, reason=error.reason)
            if self.workspace.latest:
                shown = [candidate.element for candidate in error.candidates if hasattr(candidate, "element")]
                self.workspace.issue(self.workspace.latest, shown)

    async def _await_coverage(self, first: Act) -> None:
        """Wait for the page to come up to the thresholds, before anything on it is changed."""
        due = [at for at in due_at_start(self.templates) if not is_live_ref(self.templates[at])]
        due = [at for at in due if parameters.placeholders(self.templates[at]) <= self.values.keys()]
        if due in ([], [0]):  # Binding the first step is the same test.
            return
        steps = {at: parameters.fill(self.templates[at], self.values) for at in due}
        settings = self.workspace.settings

        async def attempt() -> None:
            self._check_cancelled()
            survey = await self.workspace.survey(focus_for(*steps.values()))
            choices = {
                at: await decide(self.workspace, survey, step, pinned_fields(self.templates[at]))
                for at, step in steps.items()
            }
            coverage, confidence = measure(choices.values())
            if coverage >= settings.min_coverage and confidence >= settings.min_confidence:
                return
            at, worst = min(choices.items(), key=lambda pair: pair[1].confidence if pair[1].element else -1)
            which = "" if at == 0 else f"step {at + 1} wants {receipts.wanted_by(steps[at], self.masker)}, and "
            detail = worst.detail or f"its match has a confidence of only {confidence:.2f}"
            found = f"{coverage:.0%} of the first targets are on this page, and {settings.min_coverage:.0%} must be"
            raise NotYet(worst.reason or "not_executable", f"{which}{detail}. {found}", worst.candidates)

        await retry(first, attempt)
        first.started_ms = self.workspace.clock.now_ms() - min(first.timeout_ms - first.left_ms, first.timeout_ms / 2)

    def _check_cancelled(self) -> None:
        if self.options.cancelled and self.options.cancelled():
            raise Refusal("cancelled", "the run was cancelled")

    async def _step(self, act: Act) -> None:
        self._check_cancelled()
        step = act.step
        if step is not act.template:
            check_step(step, act.number)
        if step.action_type is Action.NAVIGATE and act.number:
            act.step = step.model_copy(update={"action_value": self._address(act.value)})
        elif step.action_type is Action.TAB and act.value.startswith("new:"):
            act.step = step.model_copy(update={"action_value": f"new:{self._address(act.value[4:])}"})
        elif step.action_type is Action.WAIT and step.has_target and act.value and not step.timeout_ms:
            act.step = step.model_copy(update={"timeout_ms": max(float(act.value) * 1000, act.timeout_ms)})
        if step.action_type not in (Action.TYPE, Action.FORM_INPUT, Action.DIALOG):
            self._check_secrets(
                act, act.value.removeprefix("new:") if step.action_type in (Action.NAVIGATE, Action.TAB) else ""
            )
        if act.number == 0:
            for name in self.secrets.intersection(parameters.names_in(self.lesson.start_url)):
                self.dispatcher.rules.check_secret(name, act.value, from_environment=name not in self._given)
        if step.action_type is Action.DIALOG:
            self.dispatcher.gate(Action.DIALOG.value, keep=False)
            await self._dialogs.confirm(act)
        else:
            await self.dispatcher.dispatch(act, self.journal.trace_id)
            self._dialogs.check()
        if self.options.dry_run:
            await self._stop_if_it_would_write(act)
        if not self.stopped_dry:
            try:
                self.checked += await expectations.confirm(act)
            except Refusal:
                self.dispatcher.check_blocked(act)
                raise
        if step.output:
            self.outputs[step.output] = act.output
            # Or else a bound secret could be read back, and then typed on any site.
            read = self.masker.data(act.output) if self.workspace.settings.secrets else act.output
            self.values[step.output] = read if isinstance(read, str) else json.dumps(read)
        act.ended_ms = self.workspace.clock.now_ms()
        for observer in self.dispatcher.observers:
            await observer.after_step(act)
        receipt = receipts.receipt(act, "done")
        self.journal.step(receipt)
        if self.options.on_step:
            await self.workspace.port.ask(self.options.on_step, receipt)

    def _check_secrets(self, act: Act, url: str) -> None:
        for name in self.secrets & parameters.placeholders(act.template):
            self.dispatcher.rules.check_secret(name, url, from_environment=name not in self._given)

    async def _clear(self, act: Act, element: MappedElement | None) -> None:
        self._check_cancelled()
        action = act.step.action_type
        if not is_praxic(action.value):
            return
        await self.dispatcher.clear(act, element, self.journal.trace_id)
        if element and action in (Action.TYPE, Action.FORM_INPUT):
            # A blank frame belongs to the site around it.
            frames = act.bound.survey.frame_of(element).lineage[1:] if act.bound else []
            sites = [frame.url for frame in frames if not frame.url.startswith("about:")]
            self._check_secrets(act, sites[-1] if sites else self.workspace.url)
            if act.secret or element.attributes.get("type") == "password":
                act.secret = True
                self.masker.add(act.value)
        if act.cleared:
            return
        act.url = self.workspace.url
        self._expect_dialogs(act)
        intent = receipts.receipt(act, "unknown")
        if self.options.before_step:
            await self.workspace.port.ask(self.options.before_step, intent)
        self.journal.step(intent)
        for observer in self.dispatcher.observers:
            await observer.before_step(act)
        act.cleared, act.aftermath = True, self.workspace.activity.begin_step()

    def _expect_dialogs(self, act: Act) -> None:
        """A dialog blocks the page, so the steps that answer it are gated before the step that opens it."""
        answers = []
        for number in range(act.number + 1, len(self.templates) + 1):
            template = self.templates[number - 1]
            if template.action_type is not Action.DIALOG:
                break
            answer = Act(
                number, parameters.fill(template, self.values), template, self.workspace, self.masker, self._clear
            )
            answer.verdict = self.dispatcher.gate(Action.DIALOG.value, trace_id=self.journal.trace_id)
            self._check_secrets(answer, self.workspace.url)
            answers.append(answer)
        self._dialogs.expect(answers)

    async def _stop_if_it_would_write(self, act: Act) -> None:
        def held() -> bool:
            return any(write.blocked == DRY_RUN and is_own_write(write, act.url) for write in act.aftermath.blocked)

        if act.step.expect and act.step.expect.writes and not act.aftermath.writes:
            await self.workspace.wait_until(lambda: act.aftermath.writes, act.timeout_ms)
        elif act.number == len(self.templates):
            await self.workspace.wait_until(held, 300)
        pressed = act.step.action_type not in (Action.NAVIGATE, Action.RELOAD, Action.HOVER, Action.SCROLL, Action.TAB)
        elsewhere = any(write.blocked == DRY_RUN and write.type != "Ping" for write in act.aftermath.blocked)
        self.stopped_dry = pressed and (held() or (elsewhere and bool(act.step.expect and act.step.expect.writes)))

    async def verify(self) -> Verification:
        acted = [act for act in self.acts.values() if act.cleared]
        asserted = bool(acted) and any(step.action_type is Action.ASSERT for step in self.templates[acted[-1].number :])
        if self.error is None and not self.stopped_dry:
            self.problems = await expectations.problems_at_end(acted[-1]) if acted and not asserted else []
            if self.problems:
                self.error = Refusal("verification_failed", self.problems[0])
        return self._verification()

    def _verification(self) -> Verification:
        problems = self.problems or ([str(self.error)] if self.error else [])
        return Verification(ok=not problems, checked=self.checked, problems=tuple(map(self.masker.text, problems)))

    def _status(self, act: Act) -> StepStatus:
        error = self.errors.get(act.number)
        return "done" if error is None else "unknown" if isinstance(error, OutcomeUnknown) else "failed"

    def result(self) -> RunResult:
        """Built anew each time, so that effects that came late are on their step's receipt."""
        ended = {number: act for number, act in self.acts.items() if act.ended_ms is not None}
        made = {n: receipts.receipt(act, self._status(act), self.errors.get(n)) for n, act in ended.items()}
        steps = tuple(made.get(n) or receipts.not_run(n, step, self.masker) for n, step in enumerate(self.templates, 1))
        failed = next((receipt for receipt in made.values() if receipt.reason), None)
        message = ""
        if self.error and failed:
            single = not self.options.whole and len([s for s in steps if s.action_type is not Action.DIALOG]) == 1
            message = receipts.refusal_text(None if single else self.lesson.name, failed, steps, self.error)
        elif self.error:
            done = sum(step.status == "done" for step in steps)
            message = self.masker.text(
                f"{quoted(self.lesson.name)} ran {done} of {len(steps)} steps, but: {str(self.error).rstrip('.')}."
            )
        return RunResult(
            lesson=self.lesson.name,
            ok=self.error is None,
            trace_id=self.journal.trace_id,
            steps=steps,
            start=made.get(0),
            outputs=self.masker.data(dict(self.outputs)),
            url=masked_url(self.workspace.url, self.masker),
            started_at=self.journal.started_at,
            duration_ms=round((time.time() - self.journal.started_at) * 1000, 2),
            dry_run=self.options.dry_run,
            verification=self._verification() if self.options.whole else None,
            reason=self.error.reason if self.error else None,
            message=message,
        )
