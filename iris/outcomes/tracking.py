"""Follow a run's writes from step to step: wait for each, judge it, and know at the end whether all are confirmed."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit

from iris.actions import waiting
from iris.actions.binding import focus_for
from iris.actions.context import StepContext
from iris.actions.entered import EnteredField, read_entered
from iris.actions.guarding import next_task
from iris.equivalence import dates, is_telling, numbers
from iris.errors import OutcomeUnknown, Refusal
from iris.lessons.browser_schema import Expectation
from iris.lessons.conditions import contains
from iris.lessons.parameters import names_in, whole_name
from iris.lessons.steps import Assert, Wait
from iris.matching.contexts import cells
from iris.outcomes.carried import Evidence, misplaced
from iris.outcomes.faults import Fault, fault_of, site_says
from iris.outcomes.judging import Verdict, judge
from iris.outcomes.lists import changed_alone
from iris.outcomes.pages import shows_whole
from iris.outcomes.verdict import Outcome
from iris.outcomes.wording import Data, digest, sounds_failed
from iris.page.traffic import WRONG_DATA, Aftermath, Request
from iris.page.workspace import Workspace
from iris.remedies import Remedy
from iris.text import quoted
from iris.wire.classifier import Occasion, carries, signature, writes_among

SIGNED_OUT = Remedy("log_in_again")
_KEPT_TEXTS, _KEPT_PICKS = 100, 3


class StepFault(Refusal):
    """A write that is found to have failed only after its step had ended."""

    def __init__(self, path: str, refusal: Refusal) -> None:
        super().__init__(refusal.reason, refusal.detail, remedies=refusal.remedies)
        self.path, self.refusal = path, refusal


@dataclass
class Facts:
    """What the tracker is told of a step's lesson."""

    values: Mapping[str, str]
    recorded: Mapping[str, str]
    learnt: bool
    """A recording that learns contracts made the step, so what it lacks did not happen then."""


@dataclass
class _Due:
    step: StepContext
    expect: Expectation
    facts: Facts
    afters: list[Aftermath] = field(default_factory=list)


class Tracker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.checked = workspace, 0
        self.changes: dict[str, str] = {}
        """By path, how a confirmed write differed from its contract."""
        self.contract_unmet = False
        self.previous: StepContext | None = None
        self.previous_learnt = False
        self._unconfirmed: dict[str, str] = {}
        """By path, the writes that nothing has confirmed so far, and what the site said instead."""
        self._unsent: dict[str, str] = {}
        self._late: list[_Due] = []
        self._watched: _Due | None = None
        self._unjudged: StepContext | None = None
        self._faults: list[tuple[StepContext, Fault]] = []
        self._entered: deque[str] = deque(maxlen=_KEPT_TEXTS)
        self._texts: deque[str] = deque(maxlen=_KEPT_TEXTS)
        self._opened: list[Aftermath] = []
        """What has followed the step on a search's only hit."""
        self._picks: list[StepContext] = []
        """The steps on a record since the last write."""
        self._fields: dict[str, EnteredField] = {}
        self._at_stop: dict[EnteredField, str] = {}
        self._corrected: dict[str, str] = {}
        """By parameter, what a person put in its field while the run stood still."""
        self._names_entered, self._typed = set[str](), set[str]()

    def _writes_of(self, step: StepContext) -> list[Request]:
        """Those that carry the job's data; failing that, a press's own."""
        usual = step.filled.expect.background if step.filled.expect else ()
        found = writes_among(step.aftermath.messages, Occasion(step.url, step.spec.presses, self._entered))
        found = [request for request in found if digest([signature(request)]) not in usual]
        return [request for request in found if carries(request, self._entered)] or found

    @property
    def doubts(self) -> dict[str, str]:
        """The steps that wrote, or may have been meant to, with nothing to show that they succeeded."""
        step = self._unjudged
        last = [step.path] if step and not self.previous_learnt and self._writes_of(step) else list(self._unsent)[-1:]
        return dict.fromkeys(last, "") | self._unconfirmed

    @property
    def holds_unsent(self) -> bool:
        """Whether data was entered on the present page, and has not left it."""
        return any(self._unsent.values()) and not self._workspace.activity.aftermath.documents

    def _evidence(self, due: _Due) -> Evidence:
        values = {**due.facts.values, **self._corrected}
        data = Data(values, (*self._texts, *due.facts.recorded.values()), due.step.run.masker.secrets)
        recorded = {name: old for name, old in due.facts.recorded.items() if name in self._names_entered}
        return Evidence(due.afters, data, due.step.url, self._workspace.url, recorded, self._typed)

    def objection(self, request: Request) -> str | None:
        """The parameter whose value a request that is about to leave should carry, and does not."""
        for due in filter(None, (self._watched, *self._late)):
            for write in (
                w for w in due.expect.writes if (request.writes or w.method == request.method) and not w.optional
            ):
                # While a field is being typed in, a page may rightly send a part of its text.
                if name := misplaced(
                    request, write, self._evidence(due), final=due.step.spec.presses and not write.late
                ):
                    return name
        return None

    async def before(self, step: StepContext, facts: Facts) -> bool:
        """Called as a step is about to act. True if its writes must be vetted before they leave."""
        await self._read_faults(last=False)
        if fault := self._fault(pressed_only=True):  # A write that has failed stops the run.
            raise fault
        expect = step.filled.expect or Expectation()
        if step.spec.leaves_page or expect.url or any(write.led_to for write in expect.writes):
            await self._await_late()
        self._watched = _Due(step, expect, facts)
        for name in (name for name in expect.shown if name in facts.values):
            await (await self._workspace.arrive()).read_arrival()
            if not await self._workspace.wait_until(
                partial(shows_whole, facts.values[name], self._opened), step.deadline.left_ms
            ):
                raise Refusal("not_found", f"the record that the search found does not show this run's `{name}`")
        if step.spec.presses:  # Until typing has ended, a page may rightly send what the field held before.
            self._names_entered.update(names_in(step.template.action_value))
        if step.spec.presses and not step.spec.enters_data and (expect.writes or not facts.learnt):
            step.check_first([replace(each, kept=each.parameter in expect.holds) for each in self._fields.values()])
        return any(name in facts.values for write in expect.writes for name in write.carries if not write.optional)

    async def after(self, step: StepContext, facts: Facts) -> None:
        """Called once a step has settled. Raises Refusal if its contract is not met."""
        if isinstance(step.command, Assert) or (isinstance(step.command, Wait) and step.has_target):
            await self._read_faults(last=True)
            if isinstance(step.command, Assert) and self._faults and self._looks_for_failure(step):
                self._unconfirmed, self._faults = {failed.path: "" for failed, _ in self._faults}, []
            elif step.filled.subject is None or names_in(step.template.subject):
                self._unconfirmed, self._unsent, self.contract_unmet = {}, {}, False
        if step.began:
            await self._read_faults(last=False)
            self._note(step, facts)
            self._check_sent_once(step)
        expect = step.filled.expect
        if expect and (expect.writes or expect.url or expect.message):
            self._unjudged = None if expect.writes else self._unjudged
            afters = [step.aftermath if step.began else self._workspace.activity.aftermath]
            if late := [write for write in expect.writes if write.late]:
                self._late.append(_Due(step, Expectation(writes=late), facts, [*afters]))
                expect = expect.model_copy(update={"writes": [w for w in expect.writes if not w.late]})
            await self._hold_to(_Due(step, expect, facts, afters))

    def _check_sent_once(self, step: StepContext) -> None:
        if twice := next((request for request in self._writes_of(step) if request.resent), None):
            raise OutcomeUnknown(
                "sent_twice", f"the browser may have sent {_named(twice)} twice, as its connection dropped"
            )

    async def skipped(self, step: StepContext, facts: Facts) -> None:
        """With no warning to answer, the step before must have done what this one did."""
        if (expect := step.filled.expect) and expect.or_earlier and (earlier := self.previous):
            self._unjudged = None
            await self._hold_to(_Due(earlier, expect, facts, [earlier.aftermath]))

    def _looks_for_failure(self, step: StepContext) -> bool:
        """A test may send bad data on purpose. An optimistic page, though, shows the data or "Saved" regardless."""
        wanted = f"{step.filled.element_name or ''} {step.filled.action_value or ''}"
        answered_ms = self._faults[-1][1].request.last_hop.answered_ms
        said = [line for line in self._workspace.activity.aftermath.shown if contains(line.text, wanted)]
        plain = all(line.kind in ("status", "row") or line.at_ms < answered_ms for line in said)
        return not (said and plain) or sounds_failed(wanted)

    def _note(self, step: StepContext, facts: Facts) -> None:
        self.previous = self._unjudged = step
        self.previous_learnt = facts.learnt
        after, bound, value = step.aftermath, step.bound, step.value or ""
        hit = any(key.by == "only_hit" for key in step.filled.follows)
        self._opened = [after] if hit else [*self._opened[:_KEPT_TEXTS], after] if self._opened else []
        if bound and step.filled.follows and bound.element.record:
            self._picks = [*self._picks[-_KEPT_PICKS:], step]
        if bound and step.pinned:
            self._texts.extend(cells(bound.element.context))
        for due in self._late:
            due.afters.append(after)
        if len(self._unsent) > _KEPT_TEXTS:
            del self._unsent[next(iter(self._unsent))]
        if (
            after.documents
            or len(self._fields) > _KEPT_TEXTS
            or (not step.spec.enters_data and after.writes and not facts.learnt)
        ):
            self._fields = {}
        if not step.spec.enters_data:
            # What a handler presses has done its job once the handler's condition no longer holds.
            shown = facts.learnt or "handler" in step.path or after.navigation or after.downloads or after.tabs
            if step.spec.presses and not shown:
                self._unsent[step.path] = ""
            return
        names, self._unsent[step.path] = names_in(step.template.action_value), value
        self._names_entered.update(names)
        self._corrected = {name: text for name, text in self._corrected.items() if name not in names}
        if value not in ("true", "false"):
            self._entered.append(value)
            self._texts.append(value)
        if bound and bound.element.tag != "select" and (step.spec.types or numbers(value) or dates(value)):
            self._typed.update(names)
            ref, name = bound.element.ref_id, whole_name(step.template.action_value)
            value = facts.values.get(name or "", value) if not step.secret else value  # A cell knows its number.
            if step.filled.action_type.value != "append":
                self._fields[ref] = EnteredField(
                    bound.tab, bound.frame.document, ref, bound.element.describe(), value, name, step.secret
                )

    async def _hold_to(self, due: _Due) -> None:
        step, expect = due.step, due.expect
        verdict = await self._await_verdict(due)
        if verdict.as_recorded and verdict.outcome is Outcome.UNCONFIRMED and await self._record_changed(due):
            verdict = judge(expect, self._evidence(due))
        self._picks = [] if expect.needs_a_write else self._picks
        self._check_sent_once(step)
        self.checked += len(expect.writes) + bool(expect.url) + bool(expect.message)
        if verdict.outcome is not Outcome.FAILED:
            if expect.message or expect.needs_a_write:
                self._unsent, self._fields = {}, {}
                self._faults = [pair for pair in self._faults if not pair[0].spec.types]
            if verdict.outcome is Outcome.UNCONFIRMED:
                self._unconfirmed[step.path] = (verdict.detail + site_says(due.afters)).lstrip(". ")
                self.contract_unmet |= not verdict.as_recorded
            elif verdict.detail:
                self.changes[step.path] = verdict.detail
        elif any(request.blocked == WRONG_DATA for after in due.afters for request in after.blocked):
            raise Refusal("wrong_data", f"its write was held back, because {WRONG_DATA}")
        elif verdict.unknown:
            waited = f" after {self._workspace.settings.load_timeout_ms / 1000:g} s" * (verdict.patience == "answer")
            raise OutcomeUnknown("request_timeout" if waited else "verification_failed", verdict.detail + waited)
        else:
            raise Refusal(
                verdict.reason, verdict.detail + site_says(due.afters), remedies=[SIGNED_OUT] * verdict.turned_away
            )

    async def _record_changed(self, due: _Due) -> bool:
        after, path = due.afters[-1], urlsplit(self._workspace.url).path
        picks = [pick for pick in self._picks if urlsplit(pick.url).path == path]
        if picks and (bound := picks[0].bound):
            now = (await self._workspace.survey(focus_for(picks[0].filled))).page_map.elements
            before, values = bound.survey.page_map.elements, due.facts.values.values()
            after.record_changed = changed_alone(bound.element, before, now, after, values)
        return after.record_changed

    async def _await_verdict(self, due: _Due) -> Verdict:
        workspace, clock, timeout_ms = self._workspace, self._workspace.clock, due.step.deadline.timeout_ms
        limits = {"none": 0, "brief": min(waiting.TRAILING_MS, timeout_ms), "step": timeout_ms}
        limits["answer"] = max(workspace.settings.load_timeout_ms, timeout_ms)
        started_ms = since_ms = clock.now_ms()
        earlier, turned = None, False
        while True:
            due.step.run.check_cancelled()
            tab = await workspace.arrive()
            if due.expect.writes or due.expect.message:
                await tab.read_arrival()
            if any(r.writes and r.type != "Ping" for after in due.afters for r in after.blocked):
                limits = dict.fromkeys(limits, 0)
            verdict, now_ms = judge(due.expect, self._evidence(due)), clock.now_ms()
            if verdict != earlier:
                earlier, since_ms = verdict, now_ms
            answering = any(r.fetches_data and not (r.answered or r.polling) for r in due.afters[-1].requests)
            confirmed = verdict.outcome is Outcome.CONFIRMED
            limit_ms = limits[
                "step" if verdict.patience == "brief" and answering and not confirmed else verdict.patience
            ]
            if now_ms - since_ms < limit_ms and now_ms - started_ms < limits["answer"] * 2:
                await workspace.port.next_event(25)
            elif turned or not due.expect.writes or due.afters[-1].documents or not confirmed:
                return verdict
            else:  # The page has yet to act on the answer, and may object to it.
                turned = True
                await next_task(tab)

    async def _await_late(self) -> None:
        while self._late:
            due = self._late.pop(0)
            try:
                await self._hold_to(due)
            except Refusal as refusal:
                raise StepFault(due.step.path, refusal) from None
            self._unjudged = self._unjudged if self._unjudged and not self._unjudged.spec.types else None

    async def _read_faults(self, *, last: bool) -> None:
        """Of the latest step that has no contract. A write that carried nothing is waited for only at the `last`."""
        step, self._unjudged = self._unjudged, None
        if step is None:
            return
        after, writes, learnt = step.aftermath, self._writes_of(step), self.previous_learnt
        reads = [request for request in after.messages if not request.writes or learnt]
        self._unsent = {
            at: text for at, text in self._unsent.items() if not any(carries(r, [text]) for r in reads if not r.writes)
        }
        carried = any(carries(write, self._entered) for write in writes)
        if not writes or self._late:
            return
        if not learnt:
            self._unsent, self._unconfirmed[step.path] = {}, site_says([after]).lstrip(". ")
        if after is self._workspace.activity.aftermath and (last or (carried and not learnt)):
            await waiting.await_answers(self._workspace, writes, step.deadline.timeout_ms)
        faults = {
            w.endpoint: fault_of(w, after, step.url, self._workspace.url, login=None if carried else True)
            for w in writes
        }
        found = [fault for fault in faults.values() if fault]  # A page's second try has taken the place of its first.
        if not learnt:
            self._unconfirmed[step.path] = site_says([after]).lstrip(". ")
            self._faults = [
                pair for pair in self._faults if not pair[0].spec.types
            ]  # Any later write outweighs a draft.
        if found and not learnt and (carried or (last and len(found) == len(faults))):
            self._faults.append((step, found[-1]))
        elif found and step.spec.presses:
            self._unconfirmed[step.path] = f"{_named(found[-1].request)} {found[-1].detail}"

    async def stop(self) -> None:
        """The run has failed, and may be resumed."""
        self._at_stop = await read_entered(list(self._fields.values()))

    async def go_on(self) -> None:
        """What has been put in a field since the run stopped is meant. What the page did to it before then is not."""
        before, self._at_stop = self._at_stop, {}
        for entered, text in (await read_entered(list(before))).items():
            if text != before[entered]:
                self._fields[entered.ref] = replace(entered, value=text)
                self._corrected |= {entered.parameter: text} if entered.parameter else {}

    def forgive(self, path: str) -> None:
        """The caller says that the step has landed. That lets the run go on, but it is no evidence."""
        self._faults = [pair for pair in self._faults if pair[0].path != path]
        self._unconfirmed.setdefault(path, "")

    def stand_in(self, path: str, confirmed: bool | None) -> None:
        """A person has acted for that step. `confirmed` is None if they wrote nothing."""
        self._fields = {}
        if confirmed:
            self._unsent = {}
        elif confirmed is not None:
            self.forgive(path)

    def _fault(self, *, pressed_only: bool = False) -> StepFault | None:
        for step, fault in self._faults:
            if not (pressed_only and step.spec.types):
                detail = f"it sent {_named(fault.request)}, which {fault.detail}{site_says([step.aftermath])}"
                return StepFault(step.path, Refusal(fault.reason, detail, remedies=[SIGNED_OUT] * fault.turned_away))
        return None

    async def finish(self) -> None:
        """Wait for what is still unsent. Raises StepFault for a write that failed."""
        await self._await_late()
        if (step := self._unjudged) and step.spec.operates and not self.previous_learnt and self._unsent:
            unsent = [text for text in self._unsent.values() if is_telling(text)]
            if step.spec.types or not self._writes_of(step):
                await waiting.await_unsent(self._workspace, step.aftermath, unsent[-1:], step.deadline.timeout_ms)
        await self._read_faults(last=True)
        if fault := self._fault():
            raise fault


def _named(request: Request) -> str:
    return f"{request.method} {quoted(request.url.partition('?')[0], 200)}"
