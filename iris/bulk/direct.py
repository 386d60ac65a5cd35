"""A worker's side of `--direct`: choose each row's way, learn from the rows in the browser, and send the others."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from iris.batch.results import RunResult
from iris.bulk.attempt import Attempt, Ticket
from iris.bulk.contexts import Contexts
from iris.bulk.direct_row import DirectRow, Stopped
from iris.bulk.job_secrets import RowTraces
from iris.bulk.records import Instructions, Outcome
from iris.bulk.store import JobStore
from iris.direct.lesson_steps import needs_the_page
from iris.direct.prover import Ended, Proof, Prover, foretold
from iris.direct.samples import Outside, Sample
from iris.direct.sampling import Sampler
from iris.direct.sources import Row
from iris.errors import IrisError
from iris.lessons.steps import navigation_to
from iris.masking import Masker
from iris.outcomes import verdict
from iris.outcomes.judging import Verdict
from iris.page.traffic import Request
from iris.policy.authorization import Authorizer
from iris.policy.interception import policy_objection
from iris.policy.rules import Approval, Rules
from iris.port import Json
from iris.report import write_report
from iris.runtime.journal import Journal
from iris.runtime.options import Options
from iris.runtime.scope import Scope
from iris.runtime.session import Session
from iris.sentinel.gate import Sentinel
from iris.settings import Settings

NewSession = Callable[[Mapping[str, str]], Awaitable[Session]]
_MOST_MISSES = 20


@dataclass(frozen=True)
class Sent:
    """What came of a row that was sent directly."""

    result: RunResult
    masker: Masker
    unknown: bool = False
    turned_away: bool = False
    """The site said to log in, or to wait, and took nothing of the row."""


class DirectRows:
    """For one run of one job."""

    def __init__(
        self,
        store: JobStore,
        contexts: Contexts,
        traces: RowTraces,
        sentinel: Sentinel,
        instructions: Instructions,
        settings: Settings,
    ) -> None:
        self._store, self._contexts, self._traces, self._instructions = store, contexts, traces, instructions
        self._settings, self._prover, self._misses = settings, Prover(), 0
        self._authorizer = Authorizer(sentinel, traces, Rules(settings), _nobody_approves)
        self.open_params: set[str] = set()
        """Those that the page has been seen to take in an ordinary field."""

    def is_on(self, ticket: Ticket) -> bool:
        if why := needs_the_page(self._instructions.lesson, self._settings.policy):
            self._end(ticket, f"Iris cannot prove them: {why}")
        return not self._store.direct_note(ticket.job)[1]

    def _end(self, ticket: Ticket, why: str) -> None:
        self._store.note_direct(ticket.job, why, ended=True)

    def _values(self, params: Mapping[str, str], masker: Masker) -> Mapping[str, str]:
        told = self._instructions
        return Scope(told.lesson, {**told.params, **params}, self._settings, masker, {}).facts(navigation_to("")).values

    async def sampler(self, session: Session, params: Mapping[str, str], login: Json) -> Sampler | None:
        try:
            sample = Sample(self._values(params, session.masker), login)
            await (sampler := Sampler(session.workspace, self._instructions.lesson, sample)).start()
        except IrisError:
            return None  # The row's own run says what is wrong.
        session.observers.append(sampler)
        return sampler

    async def learn(self, ticket: Ticket, sampler: Sampler, outputs: Json, outcome: Outcome, masker: Masker) -> None:
        """From a row that the browser has confirmed."""
        sample = await sampler.finish(outputs)
        try:
            if sampler.usual:
                self.open_params.update(outcome.entered)
                self._prover.add(sample)
                self._store.note_direct(ticket.job, masker.text(self._prover.doubt), ended=False)
        except Ended as ended:
            self._end(ticket, masker.text(str(ended)))

    async def send(
        self,
        ticket: Ticket,
        attempt: Attempt,
        params: Mapping[str, str],
        login: Json,
        new_session: NewSession,
        begin: Callable[[Masker], None],
    ) -> Sent | None:
        """None for a row that must go through the browser. Nothing that may have changed the site has left then."""
        try:
            values = self._values(params, masker := Masker())
        except IrisError:
            return None
        proof, beyond = self._prover.proof_for(values, login)
        # Where a row lies beyond the ranges that the page has taken, try the ends of the file's own.
        while proof and beyond and len(proof.writes) == 1 and not attempt.cancelled():
            rows, tried = self._instructions.extremes.get(beyond, []), proof.trials.get(beyond, 0)
            if tried >= len(rows):
                break
            await attempt.pace(proof.writes[0].like.request.url)
            held = await self._trial(proof, {**params, **proof.accepted.entered(rows[tried])}, login, new_session)
            proof.trials[beyond] = len(rows) if held else tried + 1
            proof, beyond = self._prover.proof_for(values, login)
        if proof is None or beyond:
            return None
        for template in proof.templates.requests:
            if objection := policy_objection(self._authorizer.rules, template.like.request):
                self._end(ticket, masker.text(f"{template.name} is not sent without a page, because {objection}"))
                return None
        begin(masker)
        return await self._send(ticket, attempt, proof, Row(values, login), masker)

    async def _trial(self, proof: Proof, params: Mapping[str, str], login: Json, new_session: NewSession) -> bool:
        """A dry run with the file's largest or smallest values. If the page would send them, it takes all between."""
        session, told = await new_session(params), self._instructions
        session.reports = False
        session.enforcer.interceptor.lets_pass = partial(
            proof.may_leave, made_up=proof.accepted.entered(params).values()
        )
        options = Options(heal=told.heal, dry_run=True, open_start=True, setup=False, called=told.called)
        try:
            await session.open()
            sampler = await self.sampler(session, params, login)
            await session.replay(told.lesson, {**told.params, **params}, options)
            sample = await sampler.finish({}) if sampler and sampler.usual else None
        except IrisError:
            sample = None
        if not (sample and foretold(proof, sample)):
            await session.close()
            return False
        await self._contexts.give_back(session)
        proof.accept(sample)
        return True

    async def _send(self, ticket: Ticket, attempt: Attempt, proof: Proof, row: Row, masker: Masker) -> Sent | None:
        lesson, first = self._instructions.lesson, proof.writes[0].like.request.url
        labels = Options(labels=lambda: attempt.labels() | {"via": "direct"})
        journal = Journal(self._traces, self._authorizer.sentinel, lesson.name, sorted(row.values), labels)
        place = {"domain": urlsplit(first).hostname, "path": "/", "expires": -1, "httpOnly": False, "secure": False}
        own = [
            {"name": name, "value": value, "sameSite": "Lax", **place}
            for name, value in proof.templates.cookies.items()
        ]
        client = await self._contexts.http_client([*row.login.get("cookies", ()), *own])

        async def before_request(request: Request, commits: bool) -> None:
            await attempt.before_request(request, commits=commits)
            if commits and not direct.committed:
                journal.begin()

        direct = DirectRow(
            proof.templates,
            proof.samples[-1],
            row,
            client,
            self._authorizer,
            journal,
            masker,
            self._settings.load_timeout_ms,
            before_request,
        )
        outputs, stop = {}, None
        try:
            outputs = await direct.send()
        except Stopped as stopped:
            stop = stopped
        except (Outside, IrisError) as error:
            reason = error.reason if isinstance(error, IrisError) else "verification_failed"
            stop = Stopped(Verdict(verdict.Outcome.FAILED, str(error), reason=reason))
        finally:
            await client.close()
        turned_away = stop is not None and stop.turned_away and direct.took_nothing
        if stop and not (direct.committed or turned_away):
            self._misses += 1
            if self._misses >= _MOST_MISSES:
                self._end(
                    ticket, masker.text(f"{_MOST_MISSES} rows in a row needed the browser: {stop.verdict.detail}")
                )
            return None
        self._misses = 0
        result = self._finish(direct, stop, outputs)
        proof.note_sent(confirmed=result.confirmed or turned_away)
        return Sent(result, masker, bool(stop and stop.verdict.unknown), turned_away)

    def _finish(self, direct: DirectRow, stop: Stopped | None, outputs: Mapping[str, str]) -> RunResult:
        journal, masker, receipts = direct.journal, direct.masker, direct.receipts
        message = masker.text(f"The row was sent with no page, and {stop.verdict.detail.rstrip('.')}.") if stop else ""
        if stop and receipts:
            failed = {"status": "unknown" if stop.verdict.unknown else "failed", "reason": stop.verdict.reason}
            receipts[-1] = receipts[-1].model_copy(update={**failed, "message": message})
        doubts = {} if stop else direct.doubts
        result = RunResult(
            lesson=self._instructions.lesson.name,
            ok=not stop,
            confirmed=not (stop or doubts),
            unconfirmed=tuple(doubts),
            instead={path: masker.text(said) for path, said in doubts.items() if said},
            contract_unmet=bool(doubts),
            retry_after_s=stop.retry_after_s if stop else None,
            trace_id=journal.trace_id,
            steps=tuple(receipts),
            outputs=masker.output(dict(outputs)),
            started_at=journal.started_at,
            duration_ms=round((time.time() - journal.started_at) * 1000, 2),
            reason=stop.verdict.reason if stop else None,
            message=message,
        )
        if receipts and journal.finish(result) is None and stop:
            with contextlib.suppress(IrisError):
                path = self._settings.state_dir / "reports" / f"{result.trace_id}.html"
                return result.model_copy(update={"report": str(write_report(self._traces, result.trace_id, path))})
        return result


async def _nobody_approves(_: Approval) -> bool:
    return False
