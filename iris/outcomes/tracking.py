"""Follow a run's writes from step to step: wait for each, judge it, and know at the end whether all are confirmed."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from iris.actions.context import StepContext
from iris.actions.guarding import next_task
from iris.errors import OutcomeUnknown, Refusal
from iris.lessons.browser_schema import Expectation
from iris.lessons.conditions import contains
from iris.lessons.parameters import names_in
from iris.lessons.steps import Assert, Extract, Wait
from iris.matching.contexts import cells
from iris.outcomes import payloads, signs
from iris.outcomes.judging import Seen, Verdict, judge, stale_parameter
from iris.outcomes.lingering import await_unsent
from iris.outcomes.wording import Data, sounds_done
from iris.page.traffic import WRONG_DATA, Aftermath, Request
from iris.page.workspace import Workspace
from iris.remedies import Remedy

SIGNED_OUT = Remedy("log_in_again")
# For a page's own second try, or a message that trails its answer.
_BRIEF_MS = 700
_KEPT_TEXTS = 100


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
        self._workspace = workspace
        self.checked = 0
        self.changes: dict[str, str] = {}
        """By path, how a confirmed write differed from its contract."""
        self.unconfirmed: list[str] = []
        """The paths of the writes that nothing has confirmed so far."""
        self.previous: StepContext | None = None
        self.previous_learnt = False
        self._unsent: dict[str, str] = {}
        self._late: list[_Due] = []
        self._watched: _Due | None = None
        self._unjudged: StepContext | None = None
        self._troubles: list[tuple[str, signs.Trouble]] = []
        self._entered: deque[str] = deque(maxlen=_KEPT_TEXTS)
        self._texts: deque[str] = deque(maxlen=_KEPT_TEXTS)
        self._names_entered: set[str] = set()

    @property
    def doubts(self) -> list[str]:
        """The steps that wrote, or may have been meant to, with nothing to show that they succeeded."""
        step = self._unjudged
        wrote = step and signs.writes_of(step.aftermath, self._entered, step.url, step.spec.presses)[0]
        return list(dict.fromkeys([*self.unconfirmed, *([step.path] if step and wrote else list(self._unsent)[-1:])]))

    def _seen(self, due: _Due) -> Seen:
        data = Data(due.facts.values, (*self._texts, *due.facts.recorded.values()), due.step.run.masker.secrets)
        recorded = {name: old for name, old in due.facts.recorded.items() if name in self._names_entered}
        return Seen(due.afters, data, recorded, due.step.url, self._workspace.url)

    def objection(self, request: Request) -> str | None:
        """The parameter for which a request that is about to leave carries the recorded value."""
        for due in filter(None, (self._watched, *self._late)):
            seen = self._seen(due)
            for write in due.expect.writes:
                concerned = (request.writes or write.method == request.method) and not payloads.is_chatter(request)
                if concerned and (name := stale_parameter(request, write, seen)):
                    return name
        return None

    @property
    def holds_unsent(self) -> bool:
        """Whether data was entered on the present page, and has not left it."""
        return any(self._unsent.values()) and not self._workspace.activity.aftermath.documents

    async def check_earlier(self) -> None:
        """Before another step acts: a write that has failed stops the run."""
        await self._read_signs(last=False)
        if fault := self.trouble(pressed_only=True):
            raise fault

    async def before(self, step: StepContext, facts: Facts) -> bool:
        """Called as a step is about to act. True if its writes must be vetted before they leave."""
        expect = step.filled.expect
        if step.spec.leaves_page or (expect and (expect.url or any(w.led_to for w in expect.writes))):
            await self._await_late()
        self._watched = _Due(step, expect, facts) if expect else None
        if step.spec.presses:  # Until typing has ended, a page may rightly send what the field held before.
            self._names_entered.update(names_in(step.template.action_value))
        return any(name in facts.recorded for write in (expect.writes if expect else ()) for name in write.carries)

    async def after(self, step: StepContext, facts: Facts) -> None:
        """Called once a step has settled. Raises Refusal if its contract is not met."""
        if isinstance(step.command, Assert | Extract) or (isinstance(step.command, Wait) and step.has_target):
            await self._read_signs(last=True)
            if isinstance(step.command, Assert) and self._troubles and self._looks_for_failure(step):
                self.unconfirmed, self._troubles = [path for path, _ in self._troubles], []
            elif step.filled.subject is None:
                self.unconfirmed, self._unsent = [], {}
        if step.began:
            await self._read_signs(last=False)
            self._note(step, facts)
        expect = step.filled.expect
        if expect and (expect.writes or expect.url or expect.message):
            self._unjudged = None if expect.writes else self._unjudged
            afters = [step.aftermath if step.began else self._workspace.activity.aftermath]
            if late := [write for write in expect.writes if write.late]:
                self._late.append(_Due(step, Expectation(writes=late), facts, [*afters]))
                expect = expect.model_copy(update={"writes": [w for w in expect.writes if not w.late]})
            await self._hold_to(_Due(step, expect, facts, afters))

    def _looks_for_failure(self, step: StepContext) -> bool:
        """A test may send bad data on purpose. An optimistic page, though, shows the data or "Saved" regardless."""
        wanted = f"{step.filled.element_name or ''} {step.filled.action_value or ''}"
        answered_ms = self._troubles[-1][1].request.last_hop.answered_ms
        said = [line for line in self._workspace.activity.aftermath.shown if contains(line.text, wanted)]
        early = bool(said) and all(line.at_ms < answered_ms or line.kind == "row" for line in said)
        return not (early or sounds_done(wanted))

    def _note(self, step: StepContext, facts: Facts) -> None:
        self.previous = self._unjudged = step
        self.previous_learnt = facts.learnt
        after = step.aftermath
        if step.bound and step.pinned:
            self._texts.extend(cells(step.bound.element.context))
        for due in self._late:
            due.afters.append(after)
        if len(self._unsent) > _KEPT_TEXTS:
            del self._unsent[next(iter(self._unsent))]
        if step.spec.enters_data:
            self._names_entered.update(names_in(step.template.action_value))
            self._unsent[step.path] = value = step.value or ""
            if value not in ("true", "false"):
                self._entered.append(value)
                self._texts.append(value)
        elif step.spec.presses and not (facts.learnt or after.navigation or after.downloads or after.tabs):
            self._unsent[step.path] = ""

    async def _hold_to(self, due: _Due) -> None:
        step, workspace, expect = due.step, self._workspace, due.expect
        verdict = await self._await_verdict(due)
        self.checked += len(expect.writes) + bool(expect.url) + bool(expect.message)
        if verdict.outcome in ("confirmed", "unconfirmed"):
            if expect.writes or expect.message:
                self._unsent = {}
                self._troubles = [pair for pair in self._troubles if not pair[1].by_typing]
            if verdict.outcome == "unconfirmed":
                self.unconfirmed.append(step.path)
            elif verdict.detail:
                self.changes[step.path] = verdict.detail
            return
        if any(request.blocked == WRONG_DATA for after in due.afters for request in after.blocked):
            raise Refusal("wrong_data", f"its write was held back, because {WRONG_DATA}")
        detail = verdict.detail + signs.page_says(due.afters)
        if verdict.outcome == "unknown":
            waited = f" after {workspace.settings.load_timeout_ms / 1000:g} s" if verdict.patience == "answer" else ""
            raise OutcomeUnknown("request_timeout" if waited else "verification_failed", verdict.detail + waited)
        if verdict.outcome == "wrong_data":
            raise Refusal("wrong_data", detail)
        raise Refusal("verification_failed", detail, remedies=[SIGNED_OUT] * (verdict.outcome == "signed_out"))

    async def _await_verdict(self, due: _Due) -> Verdict:
        workspace, clock, timeout_ms = self._workspace, self._workspace.clock, due.step.deadline.timeout_ms
        limits = {"none": 0, "brief": min(_BRIEF_MS, timeout_ms), "step": timeout_ms}
        limits["answer"] = max(workspace.settings.load_timeout_ms, timeout_ms)
        started_ms = since_ms = clock.now_ms()
        earlier, turned = None, False
        while True:
            due.step.run.check_cancelled()
            tab = await workspace.arrive()
            if due.expect.writes or due.expect.message:
                await tab.read_arrival()
            if any(
                r.fetches_data or r.type in ("Document", "WebSocket")
                for after in due.afters
                for r in after.blocked
                if r.writes
            ):
                limits = dict.fromkeys(limits, 0)
            verdict, now_ms = judge(due.expect, self._seen(due)), clock.now_ms()
            if verdict != earlier:
                earlier, since_ms = verdict, now_ms
            answering = any(r.fetches_data and not (r.answered or r.polling) for r in due.afters[-1].requests)
            limit_ms = limits["step" if verdict.patience == "brief" and answering else verdict.patience]
            if now_ms - since_ms < limit_ms and now_ms - started_ms < limits["answer"] * 2:
                await workspace.port.next_event(25)
            elif turned or not due.expect.writes or due.afters[-1].documents or verdict.outcome != "confirmed":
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

    async def _read_signs(self, *, last: bool) -> None:
        """Of the latest step that has no contract. A write that carried nothing is judged only at the `last`."""
        step, self._unjudged = self._unjudged, None
        if step is None:
            return
        after = step.aftermath
        writes, carried = signs.writes_of(after, self._entered, step.url, step.spec.presses)
        sent = [r for r in after.messages if not r.writes]
        self._unsent = {
            at: v for at, v in self._unsent.items() if not (v and any(payloads.places_of(r, v) for r in sent))
        }
        if not writes or self._late or (self.previous_learnt and not carried):
            return
        self._unsent = {}
        self.unconfirmed.append(step.path)
        if not (carried or last):
            return
        if after is self._workspace.activity.aftermath:
            await self._workspace.wait_until(lambda: all(w.last_hop.answered for w in writes), step.deadline.timeout_ms)
            hops = [write.last_hop for write in writes if write.fetches_data]
            await self._workspace.wait_until(
                lambda: all(hop.finished and not hop.being_read for hop in hops), _BRIEF_MS
            )
            await (await self._workspace.tab()).read_arrival()
        for write in writes:
            # A page's second try takes the place of its first, and any later write that of a draft or a check.
            self._troubles = [
                (path, trouble)
                for path, trouble in self._troubles
                if not (trouble.by_typing or (trouble.request.endpoint == write.endpoint and path == step.path))
            ]
            if trouble := signs.trouble_with(write, after, step.url, self._workspace.url, carried):
                self._troubles.append((step.path, replace(trouble, by_typing=step.spec.types)))

    def forgive(self, path: str) -> None:
        """The caller says that the step has landed. That lets the run go on, but it is no evidence."""
        self._troubles = [pair for pair in self._troubles if pair[0] != path]
        self.unconfirmed += [] if path in self.unconfirmed else [path]

    def stand_in(self, path: str, confirmed: bool | None) -> None:
        """A person has acted for that step. `confirmed` is None if they wrote nothing."""
        if confirmed:
            self._unsent = {}
        elif confirmed is not None:
            self.forgive(path)

    def trouble(self, *, pressed_only: bool = False) -> StepFault | None:
        for path, trouble in self._troubles:
            if not (pressed_only and trouble.by_typing):
                remedies = [SIGNED_OUT] * trouble.signed_out
                return StepFault(path, Refusal("verification_failed", f"it {trouble.detail}", remedies=remedies))
        return None

    async def finish(self) -> None:
        """Wait for what is still unsent. Raises StepFault for a write that failed."""
        await self._await_late()
        if (step := self._unjudged) and step.spec.operates and not self.previous_learnt and self._unsent:
            writes, _ = signs.writes_of(step.aftermath, self._entered, step.url, step.spec.presses)
            unsent = [text for text in self._unsent.values() if payloads.is_telling(text)]
            if not writes or step.spec.types:
                await await_unsent(self._workspace, step.aftermath, unsent[-1:], step.deadline.timeout_ms)
        await self._read_signs(last=True)
        if fault := self.trouble():
            raise fault
