"""Run one step, for any caller: gate it, hand it to its handler, wait for what it set off, and write its receipt."""

from __future__ import annotations

import importlib
import itertools
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

from iris.actions import dialogs
from iris.actions.context import Bound, RunContext, StepContext
from iris.actions.flow import holds_when_settled
from iris.actions.folds import open_again, was_shut_by
from iris.actions.later_pages import turn_to_record
from iris.actions.waiting import UNREAD_MS, await_refresh, own_writes, settle
from iris.batch.results import GateVerdict, StepResult
from iris.errors import GateDenied, IrisError, NotYet, OutcomeUnknown, Refusal
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLessonStep, Expectation
from iris.lessons.steps import (
    AnswerDialog,
    Call,
    Command,
    ForEach,
    Navigate,
    Wait,
    answers_dialog,
    spec_of,
)
from iris.lessons.validation import parse_step
from iris.matching.contexts import cells
from iris.outcomes.issued import issued_number
from iris.outcomes.learning import DoneStep
from iris.outcomes.tracking import Tracker
from iris.outcomes.wording import digest
from iris.page.clock import Deadline
from iris.page.dialogs import Dialogs
from iris.page.tab import DocumentGone
from iris.page.traffic import SOCKET, Aftermath
from iris.policy.enforcement import Enforcer
from iris.policy.interception import DRY_RUN
from iris.port import PortClosed, PortTimeout, ProtocolError
from iris.runtime import receipts
from iris.runtime.cursor import Position
from iris.runtime.handlers import HandlerDue, Handlers, presence_of
from iris.runtime.healing import redescribed
from iris.runtime.journal import Journal
from iris.runtime.obstacles import explained, page_refused
from iris.runtime.options import Options
from iris.runtime.side_steps import SideStepRunner
from iris.wire.classifier import signature

_LOST = (PortClosed, PortTimeout, ProtocolError, DocumentGone)


class Observer(Protocol):
    """Sees each step that is authorised to act, and each that was done. The recorder is one."""

    async def before_step(self, step: StepContext) -> None: ...

    async def after_step(self, step: StepContext, output: Any) -> None: ...


@dataclass(frozen=True)
class Finished:
    """What is kept of a step. It holds no map, so a long run stays small."""

    template: BrowserLessonStep
    receipt: StepResult
    aftermath: Aftermath
    error: BaseException | None = None
    healed: BrowserLessonStep | None = None
    """The step as it should now be written."""
    observed: DoneStep | None = None
    command: Command | None = None
    unseen: StepContext | None = None
    """A failed step that sent input. Observers hear of it if it is resumed as landed."""


@dataclass
class _Running:
    position: Position
    following: Iterable[Position]
    started_at: float
    started_ms: float
    verdict: GateVerdict | None = None

    def later(self) -> Iterable[Position]:
        """The steps that follow, as often as they are asked for."""
        self.following, again = itertools.tee(self.following)
        return again


@cache
def handler_named(name: str) -> Callable[[StepContext, Any], Awaitable[Any]]:
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(f"iris.actions.{module}"), function)  # type: ignore[no-any-return]


class StepRunner:
    """Serves one go at a run: its start, or one resumption of it."""

    def __init__(
        self,
        enforcer: Enforcer,
        journal: Journal,
        options: Options,
        observers: Sequence[Observer],
        address: Callable[[str], str],
        tracker: Tracker,
        handlers: Handlers,
    ) -> None:
        self._enforcer, self._journal, self._options = enforcer, journal, options
        self._observers, self._address, self._workspace = observers, address, enforcer.workspace
        answers = Dialogs(self._workspace.activity)
        sides = SideStepRunner(enforcer, options, journal.trace_id)
        self.shared = RunContext(
            self._workspace,
            enforcer.masker,
            answers,
            self._authorize,
            self._check_cancelled,
            sides,
            enforcer.hand_over,
            options.heal,
            self._interrupt,
            whole_values=options.proving,
        )
        self._ahead: dict[str, StepContext] = {}
        self._tracker, self._handlers = tracker, handlers
        self.stopped_dry = self._skipped_last = False
        self._press: StepContext | None = None

    async def prepare(self, position: Position) -> None:
        """What must be done before a step's placeholders are filled."""

        async def wait() -> None:
            self._check_cancelled()
            await self._workspace.port.pause(200)

        self._now = _Running(position, (), time.time(), self._workspace.clock.now_ms())
        await position.scope.take_codes(position.template, wait)

    def context_for(self, position: Position, chosen_ref: str | None = None, spent_ms: float = 0) -> StepContext:
        template, filled = position.template, position.scope.fill(position.template)
        deadline = Deadline(self._workspace.clock, filled.timeout_ms or self._workspace.settings.timeout_ms, spent_ms)
        step = StepContext(self.shared, position.path, template, filled, deadline, chosen_ref)
        if position.scope.holds_secret(template.action_value) or (
            step.spec.types and parameters.types_a_secret(filled)
        ):
            step.hide_value(everywhere=False)
        return step

    async def run_step(
        self,
        position: Position,
        step: StepContext,
        following: Iterable[Position] = (),
        *,
        last: bool = False,
    ) -> Finished:
        """Whatever stopped the step is in what it returns. It raises only HandlerDue."""
        self._now = _Running(position, following, time.time(), self._workspace.clock.now_ms())
        try:
            if await self._is_skipped(step):
                return Finished(step.template, self._receipt(step, "skipped"), step.aftermath)
            output = await self._perform(step, last)
            step.end()
            if step.spec.praxic and not step.spec.enters_data:  # Fields can be filled while their fold slides shut.
                self._press = step
            for observer in () if step.spec.has_steps else self._observers:
                await observer.after_step(step, output)
        except HandlerDue:
            step.end()
            raise
        except NotYet as miss:
            return self._failed(step, await explained(miss, step, position.scope.lesson))
        except BaseException as error:
            return self._failed(step, error)
        receipt = self._receipt(step, "done", output)
        return Finished(step.template, receipt, step.aftermath, None, redescribed(step), _observed(step), step.command)

    def refused(self, position: Position, error: BaseException) -> Finished:
        """For a step that is to blame for a failure before its turn."""
        self._now = _Running(position, (), time.time(), self._workspace.clock.now_ms())
        return self._failed(self.context_for(position), error)

    def _failed(self, step: StepContext, raised: BaseException) -> Finished:
        step.end()
        if isinstance(raised, _LOST) and step.sent:
            raised = OutcomeUnknown(raised.reason, raised.detail.rstrip("."))
        error = raised if isinstance(raised, IrisError) else interruption(raised, step.sent)
        if isinstance(error, GateDenied):
            self._now.verdict = GateVerdict(allowed=False, rule=error.rule, reason=error.reason)
        if latest := self._workspace.latest:
            self._workspace.issue(latest, [each.element for each in error.candidates if hasattr(each, "element")])
        status = "unknown" if isinstance(error, OutcomeUnknown) else "failed"
        receipt = self._receipt(step, status, error=error)
        return Finished(step.template, receipt, step.aftermath, raised, unseen=step if step.sent else None)

    def _receipt(
        self, step: StepContext, status: str, output: Any = None, error: IrisError | None = None
    ) -> StepResult:
        now = self._now
        took_ms = round(self._workspace.clock.now_ms() - now.started_ms, 2)
        facts = {"verdict": now.verdict, "started_at": now.started_at, "duration_ms": took_ms, "output": output}
        return receipts.receipt(step, error, status=status, **facts)

    async def _is_skipped(self, step: StepContext) -> bool:
        """Wait for the page to be up to date, let a handler come first, and see whether the step is to be done."""
        self._check_cancelled()
        position, tracker = self._now.position, self._tracker
        if position.scope.skips(step.template) or (self._skipped_last and answers_dialog(step.template)):
            self._skipped_last = True
            return True
        if lacking := position.scope.lacks(step.template):
            raise Refusal("missing_parameter", f"`{lacking[0]}` has no value here: no step that ran has set it")
        reads = step.filled.optional or step.spec.reads
        if reads and (step.filled.subject is not None or (step.filled.when and step.filled.when.subject is not None)):
            self._skipped_last = False
            return False
        await await_refresh(step, tracker.previous, reads=reads, learnt=tracker.previous_learnt)
        if step.has_target or reads:
            await self._handlers.check(position, step)
        self._skipped_last = (
            step.filled.optional
            and not (step.chosen_ref or step.filled.fields)
            and not await holds_when_settled(step, presence_of(step.template), presence_of(step.filled))
        )
        if self._skipped_last:
            self._handlers.note_skipped(position)
            await tracker.skipped(step, position.scope.facts(step.template))
        return self._skipped_last

    async def _interrupt(self, step: StepContext, miss: NotYet) -> None:
        await self._handlers.check(self._now.position, step, miss)
        if self._options.whole and miss.reason == "not_found" and (refused := page_refused(step)):
            raise refused
        if miss.reason == "not_found" and (press := self._press) and await was_shut_by(press, step):
            self._press = None
            await open_again(press, step)

    async def _perform(self, step: StepContext, last: bool) -> Any:
        enforcer, scope = self._enforcer, self._now.position.scope
        if ahead := self._ahead.pop(step.path, None):
            step.take_over(ahead)
        command = self._parsed(step)
        # Data is checked at its field, and what a `call` or a loop passes on where it is used.
        if not (step.spec.enters_data or isinstance(command, AnswerDialog | Call | ForEach)):
            url = command.url if isinstance(command, Navigate) else ""
            scope.check_secrets(enforcer.rules, parameters.placeholders(step.template), url)
        self._now.verdict = enforcer.gate(
            step.filled.action_type.value, trace_id=self._journal.trace_id, keep=not ahead
        )
        step.set_command(command := enforcer.resolve(command))
        judged = step.spec.praxic and not ahead and self._options.whole and not self._options.dry_run
        if judged and await self._tracker.before(step, scope.facts(step.template)):
            writes = step.filled.expect.writes if step.filled.expect else ()
            await enforcer.interceptor.vet(self._tracker.objection, sockets=any(w.method == SOCKET for w in writes))
        if step.filled.pager and not step.chosen_ref:
            await turn_to_record(step)
        output = await handler_named(step.spec.handler)(step, command)
        if step.sent and step.began:
            self._workspace.steps_since_survey += 1
            await settle(step)
            enforcer.check_blocked(step)
        self.shared.dialogs.check()
        if self._options.dry_run and await self._would_write(step, last):
            self.stopped_dry = True
        else:
            try:
                await self._tracker.after(step, scope.facts(step.template))
            except Refusal:
                enforcer.check_blocked(step)
                if not await self._is_for_a_handler(step):
                    raise
        if step.filled.expect and step.filled.expect.issued and not self.stopped_dry:
            output = await issued_number(step, step.filled.expect.issued)
        if step.filled.output and not self.stopped_dry:
            scope.set_output(step.filled.output, output)
        return output

    async def _is_for_a_handler(self, step: StepContext) -> bool:
        """A link that led to the login page has not failed, if a handler is there to log in and come back."""
        if step.aftermath.writes or not step.aftermath.documents or (step.filled.expect and step.filled.expect.writes):
            return False
        try:
            await self._handlers.check(self._now.position, step)
        except HandlerDue:
            return any(self._now.later())
        return False

    def _parsed(self, step: StepContext) -> Command:
        command = parse_step(step.filled, step.path)
        if isinstance(command, Navigate) and command.url:
            command = replace(command, url=self._address(command.url))
        elif isinstance(command, Wait) and not step.filled.timeout_ms:
            step.deadline.extend_to(command.seconds * 1000)
        step.set_command(command)
        return command

    def _check_cancelled(self) -> None:
        if self._options.cancelled and self._options.cancelled():
            raise Refusal("cancelled", "the run was cancelled")

    async def _authorize(self, step: StepContext, bound: Bound | None) -> None:
        self._check_cancelled()
        if not step.spec.praxic:
            return
        enforcer, scope = self._enforcer, self._now.position.scope
        if answers_dialog(step.filled):
            enforcer.gate(step.filled.action_type.value, trace_id=self._journal.trace_id)
            return scope.check_secrets(enforcer.rules, parameters.placeholders(step.template), self._workspace.url)
        await enforcer.authorize(step, bound, self._journal.trace_id)
        if bound and step.spec.enters_data:
            # A blank frame belongs to the site around it.
            sites = [frame.url for frame in bound.frame.lineage[1:] if not frame.url.startswith("about:")]
            place = sites[-1] if sites else self._workspace.url
            scope.check_secrets(enforcer.rules, parameters.placeholders(step.template), place)
            if step.secret or bound.element.attributes.get("type") == "password":
                step.hide_value()
        if not step.began:
            await self._begin(step)

    async def _begin(self, step: StepContext) -> None:
        """The step is journalled as unknown before any input, so that a kill loses nothing."""
        step.note_place()
        await self._plan_answers()
        intent = self._receipt(step, "unknown")
        if self._options.before_step:
            await self._workspace.port.ask(self._options.before_step, (intent, step.template))
        self._journal.step(intent)
        for observer in self._observers:
            await observer.before_step(step)
        step.begin()

    async def _plan_answers(self) -> None:
        planned = self.shared.dialogs.planned = {}
        for position in itertools.takewhile(lambda later: answers_dialog(later.template), self._now.later()):
            step = self._ahead[position.path] = self.context_for(position)
            command = parse_step(step.filled, step.path)
            assert isinstance(command, AnswerDialog)
            planned[step.path] = await dialogs.plan(step, command)

    async def _would_write(self, step: StepContext, last: bool) -> bool:
        after, expect = step.aftermath, step.filled.expect or Expectation()
        expected = expect.needs_a_write

        def held() -> bool:
            own = [w for w in own_writes(after.blocked, step.url) if digest([signature(w)]) not in expect.background]
            return any(write.blocked == DRY_RUN for write in (*own, *(r for r in after.blocked if not r.writes)))

        if expected and not after.writes:
            await self._workspace.wait_until(lambda: after.writes or after.blocked, step.deadline.timeout_ms)
        elif last and not self._options.proving:
            await self._workspace.wait_until(held, UNREAD_MS)
        elsewhere = any(write.blocked == DRY_RUN and write.type != "Ping" for write in after.blocked)
        return (spec_of(step.filled).operates or step.filled.next is not None) and (held() or (elsewhere and expected))


def _observed(step: StepContext) -> DoneStep:
    entered = (step.value or "") if step.spec.enters_data else ""
    name = parameters.whole_name(step.template.action_value) if entered else None
    row = cells(step.bound.element.context) if step.bound and step.pinned else []
    return DoneStep(step.spec, step.url, step.aftermath if step.began else None, entered, name, picked=row)


def interruption(raised: BaseException, sent: bool = False) -> IrisError:
    why = f"{type(raised).__name__} was raised" if isinstance(raised, Exception) else "it was interrupted"
    return (OutcomeUnknown if sent else Refusal)("cancelled", why)
