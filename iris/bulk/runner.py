"""Run one row, from claiming it to storing its outcome. Both engines do nothing to a row but call this."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from iris.batch.results import RunResult
from iris.browser.drivers import AsyncDriver
from iris.bulk import marks
from iris.bulk.attempt import Ask, Attempt, Ticket
from iris.bulk.contexts import Contexts
from iris.bulk.job_secrets import RowTraces
from iris.bulk.logins import Login
from iris.bulk.policies import settings_for
from iris.bulk.records import Claimed, Exposure, Instructions, Job, State
from iris.bulk.row_outcome import after_proof, outcome_of
from iris.bulk.store import JobStore
from iris.bulk.throttling import MOST_TRIES, wait_asked, wait_for_site
from iris.errors import IrisError, ReplayError
from iris.lessons import parameters
from iris.lessons.proofs import sought_names
from iris.masking import Masker
from iris.outcomes.tracking import SIGNED_OUT
from iris.page.survey import Focus
from iris.policy.rules import Approval
from iris.port import Port
from iris.remedies import BULK
from iris.runtime.options import Options
from iris.runtime.proof import prove
from iris.runtime.scope import Scope
from iris.runtime.session import Session
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.settings import Settings
from iris.urls import same_site

if TYPE_CHECKING:
    from iris.bulk.direct import DirectRows

_CRASHES = ("browser_closed", "tab_crashed")
_STATUS: Mapping[str | None, int] = {"rate_limited": 429, "unavailable": 503}
_NEVER_DROPPED = ("worker_lost", "unconfirmed", "", *_CRASHES)
_KEPT_LOGINS, _KEPT_PROOFS = 16, 4
_SENT_TO_LOG_IN = "Its write was sent to the login page."


class _RowSession(Session):
    traces: RowTraces

    async def keep_scene(self, trace_id: str) -> None:
        """The picture covers the secrets that the masker knows, so it learns those of other rows on this page."""
        if self.traces.secrets.any:
            for secret in self.traces.secrets.found_in((await self.map(focus=Focus(brief=False))).model_dump()):
                self.masker.add(secret)
        await super().keep_scene(trace_id)

    async def report(self, result: RunResult) -> str | None:
        """None for a row that was turned away: the other workers must hear of that before they send more."""
        return await super().report(result) if wait_asked(result, 1) is None else None


class RowRunner:
    """One browser, and one row at a time."""

    def __init__(
        self,
        store: JobStore,
        settings: Settings,
        go_ahead: SharedGoAhead,
        ask: Ask | None = None,
        driver: AsyncDriver | None = None,
    ) -> None:
        self._store, self._settings, self._go_ahead, self._ask = store, settings, go_ahead, ask
        self._contexts = Contexts(settings, self._new_session, driver)
        self._traces = RowTraces(settings)
        self._sentinel = go_ahead.sentinel()
        self._logins: dict[str, Login] = {}
        self._direct: dict[str, DirectRows] = {}
        self._renewed_for: Ticket | None = None
        """The last row for which a lapsed login was made again. Once is enough for any."""
        self.stopping = False
        """Set to have a row that has not written put back."""

    async def close(self) -> None:
        await self._contexts.close()
        self._sentinel.close()
        self._traces.close()

    async def run(self, ticket: Ticket, instructions: Instructions, params: Mapping[str, str] | None = None) -> None:
        """Runs the row, or proves it, if it is due for either. If this raises, the caller must abandon the row.

        `params` are the row's values, where the store does not have them.
        """
        job, row = ticket.job, (ticket.job, ticket.key, ticket.claim)
        claimed = self._store.claim(*row)
        if claimed is None:
            return await self._prove(ticket, instructions, params or {})
        claimed = claimed.model_copy(update={"params": {**claimed.params, **(params or {})}})
        settings = settings_for(self._settings, instructions)
        try:
            for tries in itertools.count(1):
                await wait_for_site(self._store, job, lambda: self.stopping or bool(self._store.stopped(job)))
                login = self._logins.get(job.run) or await self._log_in(job.run, instructions, settings)
                attempt = Attempt(self._store, ticket, instructions, claimed, self._ask, lambda: self.stopping)
                ended = await self._send_directly(ticket, instructions, claimed, attempt, settings, login, tries)
                if ended is None:
                    ended = await self._in_browser(ticket, instructions, claimed, attempt, settings, login, tries)
                if ended:
                    return
        except IrisError as error:
            if error.reason == "job_store_failed":
                raise
            if error.reason in _CRASHES:
                await self._contexts.close()
            elif error.reason != "cancelled":
                # Every row would meet the same, and trying a wrong password again could lock the account.
                self._store.stop(job, str(error))
            self._store.abandon(*row)

    async def _prove(self, ticket: Ticket, instructions: Instructions, params: Mapping[str, str]) -> None:
        """Look on the site for a row whose worker was lost, or whose answer was. This can write nothing."""
        store, job, lesson = self._store, ticket.job, instructions.lesson
        if (doubt := store.take_doubt(job, ticket.key)) is None:
            return
        own, outcome = {**doubt[0], **params}, doubt[1]
        if outcome.beyond_proof or _is_alike(instructions, own):
            return
        settings = settings_for(self._settings, instructions)
        try:
            await wait_for_site(store, job, lambda: self.stopping or bool(store.stopped(job)))
            login = self._logins.get(job.run) or await self._log_in(job.run, instructions, settings)
            session = await self._take(ticket, instructions, own, login, settings)
            try:
                await session.open()
                scope = Scope(lesson, {**instructions.params, **own}, settings, session.masker, instructions.called)
                options = Options(called=instructions.called, cancelled=lambda: self.stopping)
                values, lost = {**outcome.outputs, **scope.given()}, outcome.reason not in _NEVER_DROPPED
                found = await prove(session.enforcer, lesson, values, options, answer_lost=lost)
            finally:
                await session.close()
        except IrisError as error:
            if error.reason == "job_store_failed":
                raise
            if error.reason in _CRASHES:
                await self._contexts.close()
            elif error.reason != "cancelled":
                store.stop(job, str(error))
            return
        if not session.workspace.pages and found.result and found.result.reason in (*_CRASHES, "tab_closed"):
            await self._contexts.close()
        if found.result and found.result.reason == "signed_out":
            self._logins.pop(job.run, None)
        store.end_doubt(job, ticket.key, self._traces.secrets.without(after_proof(outcome, found, session.masker)))

    async def _take(
        self, ticket: Ticket, instructions: Instructions, params: Mapping[str, str], login: Login, settings: Settings
    ) -> Session:
        session = await self._contexts.take(login.state, settings)
        self._begin_row(ticket, instructions, params, settings, session.masker)
        return session

    def _begin_row(
        self, ticket: Ticket, instructions: Instructions, params: Mapping[str, str], settings: Settings, masker: Masker
    ) -> None:
        secret = parameters.secret_names(instructions.lesson, settings.secrets) | self._store.secret_params(ticket.job)
        for name in secret & params.keys():
            masker.add(params[name])
        self._traces.secrets.begin_row(instructions.column_values, secret, params, masker)

    def _direct_rows(self, ticket: Ticket, instructions: Instructions, settings: Settings) -> DirectRows | None:
        """None unless they were asked for, and have not ended."""
        if not instructions.direct:
            return None
        from iris.bulk.direct import DirectRows

        if (run := ticket.job.run) not in self._direct:
            rows = DirectRows(self._store, self._contexts, self._traces, self._sentinel, instructions, settings)
            self._direct = dict([*self._direct.items(), (run, rows)][-_KEPT_PROOFS:])
        return self._direct[run] if self._direct[run].is_on(ticket) else None

    def _new_session(self, port: Port, settings: Settings) -> Session:
        return _RowSession(port, settings, sentinel=self._sentinel, traces=self._traces)

    async def _approve(self, approval: Approval) -> bool:
        """For the set-up lesson, which has no row to keep a question with."""
        return self._ask is not None and await self._ask(approval) is True

    async def _log_in(self, run: str, instructions: Instructions, settings: Settings) -> Login:
        login = Login(instructions.storage_state)
        if instructions.setup:
            session = await self._contexts.take(login.state, settings, prepare_next=False)
            session.enforcer.approve = self._approve
            try:
                await session.open()
                options = Options(
                    heal=instructions.heal,
                    open_start=True,
                    setup=False,
                    called=instructions.called,
                    claim_code=self._store.claim_once,
                )
                result = await session.replay(instructions.setup, instructions.setup_params, options)
                login = Login(await session.port.storage_state(), result)
            except IrisError as error:
                report = error.result.report if isinstance(error, ReplayError) else None
                message = f"The set-up lesson failed. {error}" + (f"\nReport: {report}" if report else "")
                raise IrisError(message, reason=_reason(error.reason, session)) from None
            finally:
                await session.close()
        self._logins = dict([*self._logins.items(), (run, login)][-_KEPT_LOGINS:])
        return login

    async def _send_directly(
        self,
        ticket: Ticket,
        instructions: Instructions,
        claimed: Claimed,
        attempt: Attempt,
        settings: Settings,
        login: Login,
        tries: int,
    ) -> bool | None:
        """As `_in_browser`, or None for a row that must go there."""
        if (direct := self._direct_rows(ticket, instructions, settings)) is None:
            return None

        async def new_session(params: Mapping[str, str]) -> Session:
            return await self._take(ticket, instructions, params, login, settings)

        begin = partial(self._begin_row, ticket, instructions, claimed.params, settings)
        if (sent := await direct.send(ticket, attempt, claimed.params, login.state, new_session, begin)) is None:
            return None
        store, row, result, masker = self._store, (ticket.job, ticket.key, ticket.claim), sent.result, sent.masker
        if (wait_s := wait_asked(result, tries)) is not None:
            store.hold(ticket.job, wait_s)
        if sent.turned_away:
            store.retract(*row)
            if wait_s is not None and tries < MOST_TRIES:
                return False
            if wait_s is None and instructions.setup and self._renewed_for != ticket:
                self._renewed_for = ticket
                self._logins.pop(ticket.job.run, None)
                return False
        exposure = Exposure.NONE if sent.turned_away else attempt.watch.exposure
        outcome = outcome_of(result, masker, claimed.params, instructions.params, {})
        entered = {name: text for name, text in claimed.params.items() if text and name in direct.open_params}
        note = _may_have_written(attempt, masker) if exposure and not result.ok else ""
        outcome = outcome.model_copy(update={"via": "direct", "entered": entered, "message": outcome.message + note})
        state: State = "unknown" if sent.unknown and exposure else "failed"
        state = "done" if result.confirmed else "unconfirmed" if result.ok else state
        store.finish(*row, state, exposure, self._traces.secrets.without(outcome), contract_unmet=result.contract_unmet)
        self._go_ahead.record(result.confirmed)
        return True

    async def _in_browser(
        self,
        ticket: Ticket,
        instructions: Instructions,
        claimed: Claimed,
        attempt: Attempt,
        settings: Settings,
        login: Login,
        tries: int,
    ) -> bool:
        """False if the row should be tried again, after a new login or the wait that the site asked for."""
        store, row = self._store, (ticket.job, ticket.key, ticket.claim)
        direct = self._direct_rows(ticket, instructions, settings)
        session = await self._take(ticket, instructions, claimed.params, login, settings)
        session.enforcer.approve = attempt.approve
        try:
            sampler = direct and await direct.sampler(session, claimed.params, login.state)
            result, turned_away = await self._play(session, attempt, ticket.job, instructions, claimed)
        except BaseException:
            await session.close()
            raise
        if (wait_s := wait_asked(result, tries)) is not None:
            store.hold(ticket.job, wait_s)
        outcome = outcome_of(result, session.masker, claimed.params, instructions.params, attempt.entering)
        outcome, watch = self._traces.secrets.without(outcome), attempt.watch
        if instructions.allow_writes is not None:
            await session.close()
            ended: State = "done" if result.ok else "waiting" if attempt.question else "failed"
            store.finish(*row, ended, Exposure.NONE, outcome, attempt.question)
            return True
        if login.was_renewed(result):
            self._logins.pop(ticket.job.run, None)
        if not result.confirmed and not turned_away and (turned_away := await login.turned_away(session, instructions)):
            outcome = outcome.model_copy(
                update={"reason": "verification_failed", "message": _SENT_TO_LOG_IN, "confirmed": None}
            )
        elif result.ok:
            unmet = result.contract_unmet and not result.confirmed
            ending: State = "done" if result.confirmed else "unconfirmed"
            store.finish(*row, ending, watch.exposure, outcome, contract_unmet=unmet)
            self._go_ahead.record(not unmet)
            if direct and sampler and result.confirmed and not result.proof:
                await direct.learn(ticket, sampler, result.outputs, outcome, session.masker)
            elif sampler:
                await sampler.stop()
            await self._contexts.give_back(session)
            return True
        crashed = _reason(result.reason or "", session) in _CRASHES
        with contextlib.suppress(IrisError):
            await session.close()  # Only a closed page is sure to send no more.
        if crashed:
            await self._contexts.close()
        turned_away = turned_away and instructions.setup is not None and _wrote_nothing(result)
        if lapsed := turned_away or login.has_lapsed(result):
            self._logins.pop(ticket.job.run, None)
        if attempt.question and watch.exposure < Exposure.WRITES:
            question = attempt.question.model_copy(update={"repeats_reads": watch.exposure is Exposure.READS})
            store.finish(*row, "waiting", watch.exposure, outcome, question)
        elif attempt.refused and watch.exposure < Exposure.WRITES:
            store.finish(*row, "denied", watch.exposure, outcome)
        elif not watch.exposure and (crashed or result.reason in ("cancelled", "claim_lost")):
            store.retract(*row)
            store.abandon(*row)
        elif wait_s is not None and watch.was_turned_away(session.workspace.activity.requests, _STATUS[result.reason]):
            store.retract(*row)
            if tries < MOST_TRIES:
                return False
            store.finish(*row, "failed", Exposure.NONE, outcome)
            self._go_ahead.record(False)
        elif (turned_away or not watch.exposure) and lapsed and self._renewed_for != ticket:
            self._renewed_for = ticket
            store.retract(*row)
            return False
        else:
            doubt = result.failed_step is not None and result.failed_step.status == "unknown"
            state: State = "unknown" if watch.exposure and (doubt or crashed) else "failed"
            if watch.exposure:
                note = _may_have_written(attempt, session.masker)
                outcome = outcome.model_copy(update={"message": outcome.message + note})
            store.finish(*row, state, watch.exposure, outcome)
            self._go_ahead.record(False)
        return True

    async def _play(
        self, session: Session, attempt: Attempt, job: Job, instructions: Instructions, claimed: Claimed
    ) -> tuple[RunResult, bool]:
        """The result, and whether the write that failed was turned away to log in."""
        dry_run, fix = instructions.allow_writes is not None, (*job.arguments[1:], "--row", str(claimed.number))
        options = Options(
            heal=instructions.heal,
            dry_run=dry_run,
            allow_writes=instructions.allow_writes or (),
            proves=not _is_alike(instructions, claimed.params),
            setup=False,
            labels=None if dry_run else attempt.labels,
            before_step=lambda about: attempt.before_step(*about, session.workspace.clock),
            cancelled=attempt.cancelled,
            open_start=True,
            called=instructions.called,
            claim_code=self._store.claim_once,
        )
        try:
            if setup := instructions.setup:
                values = parameters.resolve_values(setup, instructions.setup_params, session.settings)
                for name in parameters.secret_names(setup) & values.keys():
                    session.masker.add(values[name])
            await session.open()
            await attempt.start(session)
            return await session.replay(instructions.lesson, {**instructions.params, **claimed.params}, options), False
        except ReplayError as error:
            error.reword(BULK, next(iter(job.arguments), instructions.lesson.name), () if dry_run else fix)
            result: RunResult = error.result
            # A run whose steps all succeeded is done, even if its trace could not be stored.
            return result.model_copy(
                update={"reason": error.reason, "message": str(error)}
            ), SIGNED_OUT in error.remedies
        except IrisError as error:
            return RunResult(lesson=instructions.lesson.name, ok=False, reason=error.reason, message=str(error)), False


def _may_have_written(attempt: Attempt, masker: Masker) -> str:
    sent = masker.text(attempt.watch.first_sent)
    sent = sent if attempt.watch.exposure is Exposure.WRITES else f"it sent no form, but {sent}"
    return f"\nIt may have written ({sent}), so it is not run again."


def _is_alike(instructions: Instructions, params: Mapping[str, str]) -> bool:
    """Whether the proof could take another row's record for this one's."""
    return bool(instructions.alike) and marks.of_values(sought_names(instructions.lesson), params) in instructions.alike


def _wrote_nothing(result: RunResult) -> bool:
    """Apart from what went to other sites, every write of the row was redirected or refused along with its last."""
    writes = [(step, write) for step in result.steps for write in step.effects.writes if same_site(write.url, step.url)]
    return all(step is writes[-1][0] and (write.blocked or 300 <= (write.status or 0) < 404) for step, write in writes)


def _reason(reason: str, session: Session) -> str:
    """A dying browser closes its tabs first."""
    return "browser_closed" if reason == "tab_closed" and not session.workspace.pages else reason
