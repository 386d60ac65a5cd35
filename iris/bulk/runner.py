"""Run one row, from claiming it to storing its outcome. Both engines do nothing to a row but call this."""

from __future__ import annotations

import contextlib
import os
import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

from iris.batch.results import RunResult, distinct_heals
from iris.browser.drivers import AsyncDriver
from iris.bulk.attempt import Ask, Attempt, Ticket
from iris.bulk.contexts import Contexts, LoginState
from iris.bulk.policies import settings_for
from iris.bulk.records import Claimed, Exposure, Instructions, Outcome, State
from iris.bulk.store import JobStore
from iris.errors import IrisError, ReplayError
from iris.lessons import parameters
from iris.outcomes.tracking import SIGNED_OUT
from iris.policy.rules import Approval
from iris.port import Port
from iris.remedies import BULK
from iris.runtime.options import Options
from iris.runtime.session import Session
from iris.sentinel.shared_go_ahead import SharedGoAhead
from iris.settings import Settings
from iris.traces.store import TraceStore
from iris.urls import same_site

_CRASHES = ("browser_closed", "tab_crashed")
_KEPT_LOGINS = 16
_SENT_TO_LOG_IN = "Its write was sent to the login page."


class _Login:
    def __init__(self, state: LoginState, result: RunResult | None = None) -> None:
        self.state = state
        steps = (result.start, *result.steps) if result else ()
        asked_at = next((step.url for step in steps if step and step.element), None)
        self._path = asked_at and urlsplit(asked_at).path

    def has_lapsed(self, result: RunResult) -> bool:
        """Whether a row ended up on the page where the set-up lesson logged in."""
        return bool(self._path) and urlsplit(result.url).path == self._path

    def was_renewed(self, result: RunResult) -> bool:
        """Whether a row's handler had to log in there. The rows after it would each have to do the same."""
        return any(
            step.acted and "handler" in step.path and urlsplit(step.url).path == self._path for step in result.steps
        )

    async def turned_away(self, session: Session, instructions: Instructions) -> bool:
        """Whether a write was redirected straight to that page, and the page asks for what the set-up lesson gives."""
        hops = (
            r.next_hop for r in session.workspace.activity.aftermath.writes if r.next_hop and not r.next_hop.next_hop
        )
        if not (instructions.setup and any(urlsplit(hop.url).path == self._path for hop in hops)):
            return False
        with contextlib.suppress(IrisError):
            match = await session.match(instructions.setup, instructions.setup_params)
            return match.executable and any(each.element and not each.deferred for each in match.matches)
        return False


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
        self._traces = TraceStore.from_settings(settings)
        self._sentinel = go_ahead.sentinel()
        self._logins: dict[str, _Login] = {}
        self.stopping = False
        """Set to have a row that has not written put back."""

    async def close(self) -> None:
        await self._contexts.close()
        self._sentinel.close()
        self._traces.close()

    async def run(self, ticket: Ticket, instructions: Instructions, secrets: Mapping[str, str] | None = None) -> None:
        """Does nothing if the row is not there to be claimed. If this raises, the caller must abandon the row."""
        job, row = ticket.job, (ticket.job, ticket.key, ticket.claim)
        claimed = self._store.claim(*row)
        if claimed is None:
            return
        claimed = claimed.model_copy(update={"params": {**claimed.params, **(secrets or {})}})
        settings = settings_for(self._settings, instructions)
        try:
            for last_try in (False, True):
                login = self._logins.get(job.run) or await self._log_in(job.run, instructions, settings)
                if await self._attempt(ticket, instructions, claimed, settings, login, last_try=last_try):
                    return
        except IrisError as error:
            if error.reason == "job_store_failed":
                raise
            if error.reason in _CRASHES:
                await self._contexts.close()
            else:  # Every row would meet the same, and trying a wrong password again could lock the account.
                self._store.stop(job, str(error))
            self._store.abandon(*row)

    def _new_session(self, port: Port, settings: Settings) -> Session:
        return Session(port, settings, sentinel=self._sentinel, traces=self._traces)

    async def _approve(self, approval: Approval) -> bool:
        """For the set-up lesson, which has no row to keep a question with."""
        return self._ask is not None and await self._ask(approval) is True

    async def _log_in(self, run: str, instructions: Instructions, settings: Settings) -> _Login:
        login = _Login(instructions.storage_state)
        if instructions.setup:
            session = await self._contexts.take(login.state, settings, prepare_next=False)
            session.enforcer.approve = self._approve
            try:
                await session.open()
                options = Options(
                    heal=instructions.heal,
                    open_start=True,
                    called=instructions.called,
                    claim_code=self._store.claim_once,
                )
                result = await session.replay(instructions.setup, instructions.setup_params, options)
                login = _Login(await session.port.storage_state(), result)
            except IrisError as error:
                report = error.result.report if isinstance(error, ReplayError) else None
                message = f"The set-up lesson failed. {error}" + (f"\nReport: {report}" if report else "")
                raise IrisError(message, reason=_reason(error.reason, session)) from None
            finally:
                await session.close()
        self._logins = dict([*self._logins.items(), (run, login)][-_KEPT_LOGINS:])
        return login

    async def _attempt(
        self,
        ticket: Ticket,
        instructions: Instructions,
        claimed: Claimed,
        settings: Settings,
        login: _Login,
        *,
        last_try: bool,
    ) -> bool:
        """False if the row should be tried again after a new login."""
        store, row = self._store, (ticket.job, ticket.key, ticket.claim)
        attempt = Attempt(store, ticket, instructions, claimed, self._ask, lambda: self.stopping)
        session = await self._contexts.take(login.state, settings)
        session.enforcer.approve = attempt.approve
        try:
            result, turned_away = await self._play(session, attempt, instructions, claimed)
        except BaseException:
            await session.close()
            raise
        outcome, watch = _outcome(result, session, instructions, claimed), attempt.watch
        if login.was_renewed(result):
            self._logins.pop(ticket.job.run, None)
        if not result.confirmed and not turned_away and (turned_away := await login.turned_away(session, instructions)):
            outcome = outcome.model_copy(
                update={"reason": "verification_failed", "message": _SENT_TO_LOG_IN, "confirmed": None}
            )
        elif result.ok:
            store.finish(*row, "done", watch.exposure, outcome)
            self._go_ahead.record(True)
            await (session.close() if session.enforcer.rules.watches_requests else self._contexts.close_later(session))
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
        elif (turned_away or not watch.exposure) and lapsed and not last_try:
            store.retract(*row)
            return False
        else:
            doubt = result.failed_step is not None and result.failed_step.status == "unknown"
            state: State = "unknown" if watch.exposure and (doubt or crashed) else "failed"
            if watch.exposure:
                note = f"\nIt may have written ({session.masker.text(watch.first_sent)}), so it is not run again."
                outcome = outcome.model_copy(update={"message": outcome.message + note})
            store.finish(*row, state, watch.exposure, outcome)
            self._go_ahead.record(False)
        return True

    async def _play(
        self, session: Session, attempt: Attempt, instructions: Instructions, claimed: Claimed
    ) -> tuple[RunResult, bool]:
        """The result, and whether the write that failed was turned away to log in."""
        options = Options(
            heal=instructions.heal,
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
            await attempt.watch.start(session)
            return await session.replay(instructions.lesson, {**instructions.params, **claimed.params}, options), False
        except ReplayError as error:
            error.reword(BULK, instructions.lesson.name)
            result: RunResult = error.result
            # A run whose steps all succeeded is done, even if its trace could not be stored.
            return result.model_copy(
                update={"reason": error.reason, "message": str(error)}
            ), SIGNED_OUT in error.remedies
        except IrisError as error:
            return RunResult(lesson=instructions.lesson.name, ok=False, reason=error.reason, message=str(error)), False


def _wrote_nothing(result: RunResult) -> bool:
    """Apart from what went to other sites, every write of the row was redirected or refused along with its last."""
    writes = [(step, write) for step in result.steps for write in step.effects.writes if same_site(write.url, step.url)]
    return all(step is writes[-1][0] and (write.blocked or 300 <= (write.status or 0) < 404) for step, write in writes)


def _reason(reason: str, session: Session) -> str:
    """A dying browser closes its tabs first."""
    return "browser_closed" if reason == "tab_closed" and not session.workspace.pages else reason


def _outcome(result: RunResult, session: Session, instructions: Instructions, claimed: Claimed) -> Outcome:
    healed = "; ".join(f"step {heal.path} healed: now {heal.after}" for heal in distinct_heals(result.steps))
    known = {claimed.params.get(name) for name in parameters.secret_names(instructions.lesson)}
    secrets = set(session.masker.secrets) - known
    return Outcome(
        reason=result.reason or "",
        message=session.masker.text(result.message) or healed,
        outputs=result.outputs,
        confirmed=result.confirmed if result.ok else None,
        report=result.report or "",
        trace_id=result.trace_id,
        worker=f"{socket.gethostname()}:{os.getpid()}",
        secret_params=tuple(name for name, value in claimed.params.items() if value in secrets),
    )
