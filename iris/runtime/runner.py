"""One run of a lesson: move the cursor through its steps, and account for every one of them."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from iris.actions.context import StepContext
from iris.actions.waiting import expect_long_polls
from iris.batch.results import NOT_PROVED, Heal, RunResult, StepResult, Verification
from iris.errors import IrisError, OutcomeUnknown, UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, Expectation, Refresh
from iris.lessons.calls import first_address
from iris.lessons.steps import Enter, Key, Navigate, answers_dialog, navigation_to, opened_by, spec_of
from iris.lessons.tree import every_step, walk
from iris.lessons.validation import parse_step
from iris.outcomes.faults import retry_after_s
from iris.outcomes.learning import Learner
from iris.outcomes.tracking import StepFault, Tracker
from iris.page.keys import events_for
from iris.page.redaction import masked_url
from iris.page.traffic import Aftermath
from iris.policy.enforcement import Enforcer
from iris.remedies import Remedy, worded
from iris.runtime import addresses, doubts, receipts
from iris.runtime.coverage import Uncovered, await_coverage
from iris.runtime.cursor import Cursor, Position
from iris.runtime.flow import Flow
from iris.runtime.handlers import HandlerDue, Handlers
from iris.runtime.healing import with_steps
from iris.runtime.journal import Journal
from iris.runtime.obstacles import explained
from iris.runtime.options import Options
from iris.runtime.run_step import Finished, Observer, StepRunner, interruption
from iris.runtime.scope import Scope
from iris.text import quoted

_START = "0"
_TARGET = {"element_role", "element_name", "element_context", "element_selector"}
NO_PAGE = ("page_unresponsive", "tab_closed", "tab_crashed", "browser_closed", "cancelled")
"""After these, the page cannot be asked anything."""


class Run:
    def __init__(
        self,
        enforcer: Enforcer,
        lesson: BrowserLesson,
        params: Mapping[str, object] | None,
        options: Options,
        observers: Sequence[Observer] = (),
    ) -> None:
        """Raises UsageError for whatever can be known to be wrong before any action."""
        self._enforcer, self.lesson, self.options, self._observers = enforcer, lesson, options, observers
        self._workspace, self._masker = enforcer.workspace, enforcer.masker
        self.templates = lesson.ordered_steps()
        self._scope = Scope(
            lesson, params, self._workspace.settings, self._masker, options.called or {}, claim_code=options.claim_code
        )
        self._base_url = addresses.checked_base(options.base_url or self._workspace.settings.base_url)
        self._home = next(filter(None, map(addresses.home_of, (lesson, *self._scope.called.values()))), None)
        self._cursor = Cursor(self.templates, self._scope)
        self._start = self._start_page()
        self._finished: dict[str, Finished] = {}
        self._chosen: dict[str, str] = {}
        self._covered = not options.whole
        self._tracker = Tracker(self._workspace)
        self._flow, self._handlers = Flow(self._cursor), Handlers(self._workspace, self._cursor)
        self._landed: StepContext | None = None
        self.started_ms = 0.0
        self._check_steps()
        self._begin_trace()

    def _begin_trace(self) -> None:
        """One for the run, and one for each resumption of it."""
        self.journal = Journal(
            self._enforcer.traces, self._enforcer.sentinel, self.lesson.name, sorted(self._scope.values), self.options
        )
        self.error: IrisError | None = None
        self._proof: Literal["held", "did_not_hold", "cannot_tell"] | None = None
        self._proof_says = ""

    def _start_page(self) -> Position | None:
        url = self.lesson.start_url
        navigates = any(type(opened_by(s.action_type, s.action_value)) is Navigate for s in self.templates[:1]) or (
            any(spec_of(step).has_steps for step in self.templates[:1])
            and first_address(self.lesson, self._scope.called)
        )
        if not url and self._base_url and self._workspace.url == "about:blank" and not navigates:
            url = parameters.literal(self._base_url)
        if not (url and self.options.open_start):
            return None
        expect = Expectation(refresh=Refresh(on_load=self.lesson.start_data)) if self.lesson.start_data else None
        return Position(_START, navigation_to(url).model_copy(update={"expect": expect}), self._scope)

    def _check_steps(self) -> None:
        placed = False
        inside = (Position(path, step, self._scope) for path, step in walk(self.lesson))
        for position in filter(None, (self._start, *inside)):
            if position.template.lesson:  # Its own secrets must be there, whatever this lesson's values come to.
                self._scope.for_call(position.template, dict.fromkeys(position.template.params or (), "0"))
            if not self._scope.can_fill(position.template) or self._scope.skips(position.template):
                continue
            step = self._scope.fill(position.template)
            command = parse_step(step, position.path)
            if isinstance(command, Key):
                events_for(command.chord)
            elif type(command) is Navigate and not placed:
                placed = bool(self._address(command.url))
            elif isinstance(command, Enter) and spec_of(step).types and parameters.types_a_secret(step):
                self._masker.add("" if parameters.names_in(position.template.action_value) else command.text)

    def _address(self, url: str) -> str:
        self._masker.add_from_address(url)
        return addresses.resolve(url, base_url=self._base_url, home=self._home, current=self._workspace.url)

    @property
    def failed(self) -> Finished | None:
        return next((step for step in self._finished.values() if step.error), None)

    def resume(self, chosen_ref: str | None, landed: bool | None, **callbacks: Any) -> None:
        """Make ready to go on from the step that failed, or after it if it `landed`."""
        failed = self.failed
        at = self._start or self._cursor.current
        if self.error is None or at is None:
            raise UsageError("That run has no step left to do.", reason="nothing_to_resume")
        if failed:
            receipt = failed.receipt
            if failed.observed and not landed:
                raise UsageError(
                    f"Step {receipt.path} failed, and later steps have run since. Put it right on the page and resume "
                    "with landed=True, or run the lesson again.",
                    reason="outcome_unknown",
                )
            if receipt.acted and landed is None and not receipts.repeatable(receipt):
                raise UsageError(
                    f"Step {receipt.path} reached the page, so doing it again could do it twice. Look at the page, "
                    "then resume with landed=True to go on after it, or landed=False to do it again.",
                    reason="outcome_unknown",
                )
            if landed and (failed.observed or receipt.path == at.path):
                done = receipt.model_copy(update={"status": "done", "reason": None, "message": "", "candidates": ()})
                self._finished[receipt.path] = replace(failed, receipt=done, error=None, unseen=None)
                self._tracker.forgive(receipt.path)
                if not failed.observed:
                    self._landed = failed.unseen
                    self._advance()
            else:
                self._chosen |= dict.fromkeys(self.paths_on_target(), chosen_ref) if chosen_ref else {}
                del self._finished[receipt.path]
        self._covered |= self._start is None
        self.options = replace(self.options, **callbacks)
        self._begin_trace()

    def paths_on_target(self) -> list[str]:
        """The failed step and those straight after it that name the same element, as a field's click and typing do."""
        # The check of the start page may blame a step that is still ahead.
        ahead, blamed = list(self._cursor.remaining()), self.failed and self.failed.receipt.path
        first, *rest = ahead[next((n for n, at in enumerate(ahead) if at.path == blamed), 0) :]
        named = first.template.model_dump(include=_TARGET)
        same = itertools.takewhile(lambda at: at.template.model_dump(include=_TARGET) == named, rest)
        return [first.path, *(at.path for at in same if spec_of(at.template).enters_data)]

    def pass_over(self, count: int, confirmed: bool | None) -> None:
        """Make ready to go on without the failed step and those after it, `count` in all, as a person has taken over.

        `confirmed` says whether a write of theirs has evidence of success. It is None if they made none.
        """
        assert self.failed
        self._tracker.stand_in(self._finished.pop(self.failed.receipt.path).receipt.path, confirmed)
        self._skip(list(self._cursor.remaining())[:count])
        self._covered = True
        self._begin_trace()

    @property
    def next_path(self) -> str | None:
        return position.path if (position := self._start or self._cursor.current) else None

    def _advance(self) -> None:
        if self._start:
            self._start = None
        else:
            self._cursor.advance()

    async def go(self) -> None:
        """Run on from the cursor. An expected failure is left in `error`; an interruption is recorded and raised."""
        self._runner = StepRunner(
            self._enforcer, self.journal, self.options, self._observers, self._address, self._tracker, self._handlers
        )
        self._workspace.answer_dialogs(self._runner.shared.dialogs.answer)
        steps = [step for lesson in (self.lesson, *self._scope.called.values()) for step in every_step(lesson)]
        expect_long_polls(self._workspace, steps)
        # The hit of a search is compared with the list as it stood when the value was typed.
        self._workspace.keeps_records = bool(self._observers) or any(step.follows for step in steps)
        try:
            await self._tracker.go_on()
            landed, self._landed = self._landed, None
            if landed:
                for observer in self._observers:
                    await observer.after_step(landed, None)
            await self._steps()
            if self.options.whole:
                await self.verify()
        except IrisError as error:
            self.error = error
            if error.reason not in NO_PAGE:
                with contextlib.suppress(IrisError):
                    await self._tracker.stop()
        except BaseException as error:
            self.error = interruption(error)
            self.journal.finish(self.result())
            raise
        finally:
            self._workspace.answer_dialogs(None)
            await self._enforcer.interceptor.end_vetting()

    async def _steps(self) -> None:
        self._opened, self.started_ms = False, self.started_ms or self._workspace.clock.now_ms()
        while not self._runner.stopped_dry and (position := self._start or self._cursor.current):
            try:
                with self._around(position):
                    finished = await self._step(position)
            except HandlerDue as due:
                self._handlers.begin(position, due, unsent=self._tracker.holds_unsent)
                continue
            if finished is None:
                continue
            if isinstance(finished.error, StepFault):
                raise self._blame(finished.error)
            finished = finished if finished.error else self._move_on(position, _with_owner(position, finished))
            self._finished[finished.receipt.path] = finished
            if finished.error:
                raise finished.error
            if not position.turn:
                self.journal.step(finished.receipt, finished.template.output)
                if self.options.on_step:
                    await self._workspace.port.ask(self.options.on_step, finished.receipt)

    def _around(self, position: Position) -> contextlib.AbstractContextManager[object]:
        if self.options.around_step is None:
            return contextlib.nullcontext()
        return self.options.around_step(receipts.not_run(position.path, position.template, self._masker))

    async def _step(self, position: Position) -> Finished | None:
        """None if the cursor has moved to something that must be done first."""
        runner, spent_ms = self._runner, 0.0
        if self._flow.is_decided(position) and position.path in self._finished:
            return replace(self._finished[position.path], command=None)
        position = replace(position, scope=self._flow.scope_of(position))
        try:
            self._opened = self._opened or await self._open()
            if self._handlers.come_back(position):
                return None
            await runner.prepare(position)
            if not (self._start or self._covered) and position.path == "1":
                first = runner.context_for(position)
                try:
                    await await_coverage(first, self.templates, self._scope)
                except Uncovered as miss:
                    raise await explained(miss, first, self.lesson) from None
                self._covered, spent_ms = True, min(first.deadline.spent_ms, first.deadline.timeout_ms / 2)
        except HandlerDue:
            raise
        except BaseException as error:
            if isinstance(error, Uncovered):
                position = Position(str(error.at + 1), self.templates[error.at], self._scope)
            return runner.refused(position, error)
        step = runner.context_for(position, self._chosen.pop(position.path, None), spent_ms)
        following = self._cursor.remaining() if self._start else self._cursor.following()
        last = not self._start and next(self._cursor.following(), None) is None
        return await runner.run_step(position, step, following, last=last)

    def _move_on(self, position: Position, finished: Finished) -> Finished:
        """A loop has one receipt, whose output counts its turns."""
        if self._start or not spec_of(position.template).has_steps:
            self._advance()
            return finished
        try:
            output = self._flow.go_on(position, finished.command, finished.receipt.output)
        except IrisError as error:
            return self._runner.refused(position, error)
        first = self._finished.get(position.path, finished)
        return replace(first, receipt=first.receipt.model_copy(update={"output": output}))

    async def _open(self) -> bool:
        options = self.options
        self.journal.begin()
        if options.whole:
            self._enforcer.gate("execute", trace_id=self.journal.trace_id)
        if options.whole or any(spec_of(step).praxic or step.lesson for step in every_step(self.lesson)):
            await self._enforcer.watch_requests(tuple(options.allow_writes) if options.dry_run else None)
        return True

    def _blame(self, fault: StepFault) -> IrisError:
        """Fail an earlier step, whose write has turned out badly."""
        step, error = self._finished[fault.path], fault.refusal
        status = "unknown" if isinstance(error, OutcomeUnknown) else "failed"
        verdict = {"status": status, "reason": error.reason, "message": self._masker.text(str(error))}
        self._finished[fault.path] = replace(step, receipt=step.receipt.model_copy(update=verdict), error=error)
        return error

    async def verify(self) -> Verification:
        if self.error is None and not self._runner.stopped_dry:
            try:
                await self._tracker.finish()
            except StepFault as fault:
                self.error = self._blame(fault)
        return self._verification()

    @property
    def _doubts(self) -> dict[str, str]:
        return {} if self._proof == "held" else self._tracker.doubts

    @property
    def _confirmed(self) -> bool:
        return not (self.error or self.options.dry_run or self._doubts)

    def values_to_prove(self) -> dict[str, Any] | None:
        """None unless a write is in doubt, and the lesson's proof can settle that."""
        if not (self.lesson.proof and self.options.whole) or self.options.dry_run or self._confirmed:
            return None
        ahead = [at.template for at in self._cursor.remaining()]
        if self.failed and self.failed.receipt.acted and self.failed.receipt.path == self.next_path:
            del ahead[0]
        if self.error and not doubts.leaves_doubt(self._receipts(), self.error.reason):
            return None
        if not (self.options.proves and doubts.proof_can_tell(self.lesson, ahead, self.error)):
            self._proof = "cannot_tell"
            return None
        return None if self.error and self.error.reason in NO_PAGE else self._scope.given()

    def take_proof(self, holds: bool, why_not: str, outputs: Mapping[str, Any]) -> None:
        self._proof, self._proof_says = ("held", "") if holds else ("did_not_hold", f"{NOT_PROVED}: {why_not}.")
        if not holds:
            return
        if failed := self.failed:
            status = "done" if failed.receipt.acted else "skipped"
            receipt = failed.receipt.model_copy(
                update={"status": status, "reason": None, "message": "", "candidates": ()}
            )
            self._finished[receipt.path] = replace(failed, receipt=receipt, error=None, unseen=None)
        self._skip(list(self._cursor.remaining()))
        self.error = None
        self._scope.outputs.update(outputs)

    def _skip(self, positions: Sequence[Position]) -> None:
        for at in positions:
            receipt = receipts.not_run(at.path, at.template, self._masker).model_copy(update={"status": "skipped"})
            self._finished.setdefault(at.path, Finished(at.template, receipt, Aftermath()))
            self._advance()

    def _verification(self) -> Verification:
        problems = (self._masker.text(str(self.error)),) if self.error else ()
        return Verification(
            ok=not problems, confirmed=self._confirmed, checked=self._tracker.checked, problems=problems
        )

    def save_capture(self, path: str | os.PathLike[str]) -> None:
        from iris.capture.files import write_capture
        from iris.inference.replays import replay_capture

        facts = self._scope.facts(navigation_to(""))
        capture = replay_capture((step.template, step.aftermath) for step in self._finished.values())
        run = {"values": dict(facts.values), "recorded": dict(facts.recorded)}
        write_capture(path, self.lesson.name, capture, self._masker, run)

    @property
    def has_found_anew(self) -> bool:
        """Whether an element has healed. A heal of an outcome has nothing to show in a picture."""
        return any(step.receipt.heal for step in self._finished.values())

    def healed_calls(self) -> dict[str, BrowserLesson]:
        """By name, the called lessons in which a confirmed run has found an element anew."""
        revised = {id(s.template): s.healed for s in reversed(self._finished.values()) if s.healed and self._confirmed}
        healed = {name: with_steps(lesson, revised) for name, lesson in self._scope.called.items()}
        return {name: lesson for name, lesson in healed.items() if lesson}

    def healed_lesson(self, *, checked: bool = False) -> BrowserLesson | None:
        """The lesson with the run's heals and contracts written into it, and nothing else touched. None if the same.

        A run that is not confirmed teaches nothing, unless a person has `checked` the site.
        """
        if not (self._confirmed or checked):
            return None
        # Of a step in a loop, its first turn.
        done = list({id(s.template): s for s in reversed(self._finished.values()) if s.observed}.values())[::-1]
        values = self._scope.facts(navigation_to("")).values
        learner = Learner([step.observed for step in done if step.observed], values, self._masker.secrets)
        revised: dict[int, BrowserLessonStep] = {}
        witnessed = self._confirmed and not self._proof  # A proof does not say what success looks like.
        for step in done:
            now, expect = step.healed or step.template, step.template.expect
            lacks = not (expect and any(write.answer is not None for write in expect.writes))
            if step.observed and witnessed and (lacks or step.receipt.path in self._tracker.changes):
                learnt = learner.expectation(step.observed)
                learnt.refresh, learnt.holds = (expect.refresh, expect.holds) if expect else (None, [])
                if any(write.answer is not None and not write.optional for write in learnt.writes):
                    now = now.model_copy(update={"expect": learnt})
            revised.setdefault(id(step.template), now)
        return with_steps(self.lesson, revised)

    def _receipts(self) -> list[StepResult]:
        made = {path: receipts.brought_up(s.receipt, s.aftermath, self._masker) for path, s in self._finished.items()}
        for path, change in self._tracker.changes.items():
            if path in made and not made[path].heal:
                after = f"confirmed, though {self._masker.text(change)}"
                heal = Heal(step=made[path].step, path=path, before="the recorded outcome", after=after)
                made[path] = made[path].model_copy(update={"heal": heal})
        if failed := self.failed:  # The loops, branches and calls around a failed step have not done their jobs.
            for path, around in made.items():
                if failed.receipt.path.startswith((f"{path}.", f"{path}[")) and around.status == "done":
                    made[path] = around.model_copy(update={"status": "stopped"})
        waiting = [
            made.pop(at.path) if at.path in made else receipts.not_run(at.path, at.template, self._masker)
            for at in self._cursor.remaining()
            if not at.turn
        ]
        return [*made.values(), *waiting]

    def explanation(self, steps: Sequence[StepResult]) -> tuple[str, Sequence[Remedy]]:
        """Why the run failed, and the ways out."""
        if self.error is None:
            return "", ()
        if failed := self.failed:
            single = not self.options.whole and sum(not answers_dialog(step) for step in self.templates) == 1
            name = None if single else self.lesson.name
            text, remedies = receipts.refusal(name, failed.receipt, failed.template, steps, self.error)
            return self._masker.text(f"{text} {self._proof_says}".rstrip()), remedies
        done = sum(step.status == "done" for step in steps)
        text = f"{quoted(self.lesson.name)} ran {done} of {len(steps)} steps, but: {self.error.detail.rstrip('.')}."
        return self._masker.text(text), self.error.remedies

    def result(self) -> RunResult:
        steps, doubted = self._receipts(), dict(self._doubts)
        for path in list(doubted)[:1] if self._proof_says else ():
            doubted[path] = f"{doubted[path].rstrip('.')}. {self._proof_says}".lstrip(". ")
        start = steps.pop(0) if _START in self._finished else None
        return RunResult(
            lesson=self.lesson.name,
            ok=self.error is None,
            confirmed=self._confirmed,
            unconfirmed=tuple(doubted),
            instead={path: self._masker.text(said) for path, said in doubted.items() if said},
            contract_unmet=self._tracker.contract_unmet and self._proof != "held",
            proof=self._proof,
            retry_after_s=retry_after_s(self._workspace.activity.aftermath) if self.error else None,
            trace_id=self.journal.trace_id,
            steps=tuple(steps),
            start=start,
            outputs=self._masker.output(dict(self._scope.outputs)),
            defaults=self._masker.data(dict(self._scope.defaults)),
            url=masked_url(self._workspace.url, self._masker),
            started_at=self.journal.started_at,
            duration_ms=round((time.time() - self.journal.started_at) * 1000, 2),
            dry_run=self.options.dry_run,
            verification=self._verification() if self.options.whole else None,
            reason=self.error.reason if self.error else None,
            message=worded(*self.explanation(steps)),
        )


def _with_owner(position: Position, finished: Finished) -> Finished:
    """A heal inside a call is the called lesson's."""
    heal, owner = finished.receipt.heal, position.scope.lesson
    if not (heal and position.scope.callers):
        return finished
    place = next((path for path, step in walk(owner) if step is position.template), "")
    heal = heal.model_copy(update={"lesson": owner.name, "place": place})
    return replace(finished, receipt=finished.receipt.model_copy(update={"heal": heal}))
