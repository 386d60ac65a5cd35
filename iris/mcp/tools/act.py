"""`iris_act` and `iris_execute`: hand steps to the runtime, and say what came of them."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable
from dataclasses import replace
from pathlib import Path
from typing import Any

from iris.actions.binding import await_change
from iris.batch.results import RunResult, StepResult, doubt, reached, skipped
from iris.errors import GateDenied, IrisError, ReplayError, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.gaps import check_gaps
from iris.lessons.parameters import resolve_values
from iris.lessons.recorded_values import defaults_line
from iris.lessons.steps import ACTIONS, ActionSpec
from iris.lessons.storage import write_lesson
from iris.lessons.tree import every_step, without_turns
from iris.mapper.page_map import PageMap
from iris.mcp import arguments, views
from iris.mcp.clients import CRASHES, Client
from iris.mcp.exchange import Job
from iris.mcp.hints import hint
from iris.mcp.replies import MAX_TOKENS, Reply, clipped, compact, explain, leading, untrusted
from iris.mcp.tools.assess import submit
from iris.mcp.tools.map import mention
from iris.mcp.tools.match import chosen_lesson, nothing_ran, with_named_secrets
from iris.page.redaction import masked_url
from iris.runtime import scripts
from iris.runtime.options import Options, replay_options
from iris.runtime.session import Session
from iris.runtime.setup import with_setup
from iris.text import counted, quoted

_OUTCOME_TOKENS = 170
_EFFECT_TOKENS = 300
_OUTPUT_TOKENS = 2_000
_DATA_WAIT_MS = 1_500
_LATE_CHANGE_MS = 300
_NO_VIEW = (*CRASHES, "page_unresponsive", "cancelled")


def _callbacks(job: Job, total: int) -> dict[str, Any]:
    """`total` counts the steps at the top. Progress must rise, so those inside one bring it ever nearer to its end."""
    inside: Counter[int] = Counter()

    async def on_step(step: StepResult) -> None:
        done: float = step.step
        message = f"{step.action_type.value} {step.wanted}".strip() + " (skipped)" * (step.status == "skipped")
        if ACTIONS[step.action_type].has_steps or not step.path.isdecimal():
            inside[step.step] += 1
            done, message = step.step - 1 / (inside[step.step] + 1), f"{step.path} {message}"
        await job.progress(done, total, message)

    return {"on_step": on_step, "cancelled": lambda: job.cancelled}


async def _ran(
    client: Client, job: Job, session: Session, work: Awaitable[RunResult]
) -> tuple[RunResult, ReplayError | None]:
    before, logged = session.latest_run, session.workspace.clock.now_ms()
    client.view.note_time(logged)
    try:
        result, error = await work, None
    except ReplayError as failure:
        result, error = failure.result, failure
    except asyncio.CancelledError:
        if (run := session.latest_run) and (run is not before or run.error):
            client.ran(result := run.result())
            _tell_of_cancellation(client, result)
        raise
    client.ran(result)
    if job.cancelled:
        _tell_of_cancellation(client, result)
    return result, error


def _tell_of_cancellation(client: Client, result: RunResult) -> None:
    done, failed = sum(step.status == "done" for step in result.steps), result.failed_step
    unsure = f" Step {failed.path} may have landed." if failed and failed.acted else ""
    onward = "" if result.ok else hint("after_cancel")
    client.notify(f"The cancelled call did {done} of {counted(len(result.steps), 'step')}.{unsure}{onward}")


def _effects(result: RunResult, *, brief: bool) -> list[str]:
    """What followed the steps besides a change of the page. A lesson's ordinary writes are only counted."""
    lines: list[str] = []
    healed: set[str] = set()
    for step in result.steps:
        effects, said = step.effects, []
        if step.heal and without_turns(step.path) not in healed:
            healed.add(without_turns(step.path))
            said.append(f"healed to {step.heal.after}")
        for write in effects.writes:
            address = write.url.removeprefix("/".join(step.url.split("/")[:3]))[:120]
            if write.blocked:
                body = f" with {quoted(write.body, 300)}" if write.body and result.dry_run else ""
                said.append(f"{write.method} {address}{body} not sent: {write.blocked}")
            elif not brief or (write.status or 0) >= 400:
                said.append(f"{write.method} {address} {write.status or 'sent'}")
        said += (
            f"{d.type} {quoted(d.message, 200)} {'accepted' if d.accepted else 'dismissed'}" for d in effects.dialogs
        )
        said += (f"opened a tab at {url[:120]}{hint('latest_tab')}" for url in effects.tabs)
        said += (f"the policy blocked {url[:120]}" for url in effects.blocked)
        if step.output and ACTIONS[step.action_type].saves_file:
            said.append(f"saved {step.output}")
        else:
            said += (f"began to download {quoted(name)}{hint('download')}" for name in effects.downloads)
        lines += (f"Step {step.path}: {text}" for text in said)
    kept = leading(lines, _EFFECT_TOKENS)
    return kept + ([f"(Left out: {len(lines) - len(kept)} more effects.)"] if len(kept) < len(lines) else [])


def _outputs(outputs: dict[str, Any], max_tokens: int | None) -> list[str]:
    text = "\n".join(f"{name} = {compact(value)}" for name, value in outputs.items())
    return [clipped(text, max_tokens or _OUTPUT_TOKENS, hint("extract_less"))] if text else []


async def _look(client: Client, session: Session, *, expecting: bool) -> PageMap:
    """The page once what it is fetching has come. If a press seems to have done nothing, a moment later."""
    workspace = session.workspace
    await workspace.wait_until(lambda: not workspace.activity.loading_data(_DATA_WAIT_MS), _DATA_WAIT_MS)
    page_map = await session.map()
    if expecting and (shown := client.view.shown) and not shown.diff(page_map):
        deadline = workspace.clock.now_ms() + _LATE_CHANGE_MS
        while (left := deadline - workspace.clock.now_ms()) > 0:
            await await_change(workspace, min(left, 50))
            if await session.stale(page_map) or workspace.activity.loading_data(_DATA_WAIT_MS):
                return await _look(client, session, expecting=False)
    return client.view.saw(page_map)


async def _report(
    client: Client,
    session: Session,
    headline: str,
    lines: list[str],
    *,
    error: IrisError | None = None,
    result: RunResult | None = None,
    view: str = "changes",
    expecting: bool = False,
    max_tokens: int | None = None,
) -> Reply:
    """`view` is "changes", "outcome" or "none". The steps are told of even if the page cannot be read."""
    after, budget = "", max_tokens or MAX_TOKENS
    try:
        page_map = None if view == "none" else await _look(client, session, expecting=expecting)
    except IrisError as unreadable:
        page_map, after = None, f"\nThe page could not be read afterwards: {explain(unreadable)}"
    if page_map and view == "outcome":
        text, whole = views.outcome(page_map, _OUTCOME_TOKENS)
        lines = [*lines, text]
        client.view.showed(page_map if whole else None)
    elif page_map:
        lines = [*lines, views.changes(client.view.shown, page_map, max_tokens)]
        client.view.showed(page_map)
        after = mention(client, page_map.url)
    errors = sum(
        line.level == "error" and line.at_ms >= client.view.acted_ms for line in session.workspace.activity.console
    )
    after += f"\n{counted(errors, 'new console error')}{hint('console')}." if errors and page_map else ""
    body = "\n" + untrusted(clipped("\n".join(lines), max(budget, MAX_TOKENS), hint("map"))) if lines else ""
    return Reply(headline + after + body, error, max_tokens=budget, facts=result)


async def _refusal(client: Client, session: Session, result: RunResult, error: ReplayError) -> Reply:
    headline, failed = explain(error).replace(' of "actions"', ""), result.failed_step
    touched = any(step.acted for step in (result.start, *result.steps) if step)
    if error.reason in CRASHES:
        headline += "\nThe next call starts it again."
    elif (
        failed
        and (len(result.steps) > 1 or result.verification)
        and (touched or failed.candidates)
        and error.reason != "policy_denied"
        and not error.lesson  # A set-up lesson cannot be resumed.
    ):
        how = "resume_landed" if failed.acted else "resume_choice" if failed.candidates else "resume"
        headline += hint(how, failed.path if failed.step else "1")
        if result.verification and how == "resume_choice" and not client.plans.keeps_heals:
            headline += hint("keep_choice")
    if failed and failed.step == 1 and result.start and error.reason in ("not_found", "not_executable"):
        headline += hint("fresh")
    if result.report:
        headline += f"\nA report for the user: {result.report}"
    blind = error.reason in _NO_VIEW or (isinstance(error, GateDenied) and not touched)
    lines = [*_effects(result, brief=False), *_outputs(result.outputs, None)]
    view = "none" if blind else "changes" if client.config.browser_tools else "outcome"  # Refs are for those who act.
    return await _report(client, session, headline, lines, error=error, result=result, view=view)


async def _scripted(client: Client, session: Session, script: str, max_tokens: int | None) -> Reply:
    activity = session.workspace.activity
    before = activity.aftermath
    client.view.note_time(session.workspace.clock.now_ms())

    def held() -> str:
        blocked = [] if activity.aftermath is before else activity.aftermath.blocked[:3]
        said = (
            f"{r.method} {quoted(masked_url(r.url, client.masker), 200)} was not sent: {r.blocked}" for r in blocked
        )
        return "; ".join(said)

    try:
        value = await scripts.evaluate(session.enforcer, script)
    except IrisError:
        if not held():
            raise
        value = None
    if activity.aftermath is not before:
        client.draft.note_script()
    lines = _outputs({} if value is None else {"result": value}, max_tokens)
    reply = await _report(client, session, "The script ran.", lines, expecting=True, max_tokens=max_tokens)
    if not held():
        return replace(reply, facts={"result": value})
    denial = IrisError(f"{held()}.", reason="policy_denied")
    return replace(reply, text=f"{explain(denial)} {reply.text}", error=denial)


async def act(client: Client, given: arguments.Act, job: Job) -> Reply:
    session = await client.browser()
    if given.script:
        return await _scripted(client, session, given.script, given.max_tokens)
    lesson, params = with_named_secrets(client, BrowserLesson(name="actions", steps=given.steps), given.params)
    options = Options(whole=False, **_callbacks(job, len(lesson.steps)))
    result, error = await _ran(client, job, session, session.act(lesson.steps, params, options))
    if error:
        return await _refusal(client, session, result, error)
    return await _acted(client, job, session, result, given.max_tokens)


def _may_answer_late(spec: ActionSpec) -> bool:
    return (spec.presses and not spec.enters_data) or "element or point" in spec.needs


async def _acted(client: Client, job: Job, session: Session, result: RunResult, max_tokens: int | None = None) -> Reply:
    done = sum(step.status == "done" for step in result.steps)
    return await _report(
        client,
        session,
        f"Done: {counted(done, 'step')}{skipped(result.steps)}.",
        [*_effects(result, brief=False), *_outputs(result.outputs, max_tokens)],
        result=result,
        view="none" if job.cancelled else "changes",
        expecting=_may_answer_late(ACTIONS[result.steps[-1].action_type]),
        max_tokens=max_tokens,
    )


async def _assess(client: Client, given: arguments.Execute) -> bool:
    """Submit the numbers that came with the call, unless the gate is open. True if that began a transaction."""
    if given.know is None or given.uncertainty is None or (verdict := client.sentinel.verdict("execute")).allowed:
        return False
    begins = verdict.rule not in (4, 5)
    context = await client.session.context() if client.session and not begins else None
    intent = f"Run {given.lesson or given.plan or 'the rest of a stopped run'}"
    await submit(client, "preflight" if begins else "check", given.know, given.uncertainty, intent, context)
    return begins


async def execute(client: Client, given: arguments.Execute, job: Job, setup: str | None = None) -> Reply:
    options = replay_options(given.base_url, given.heal, given.dry_run, given.allow_writes)
    plan = client.plans.get(given.plan) if given.plan else None
    lesson, params = chosen_lesson(client, given.lesson, given.params) if given.lesson else (None, given.params or {})
    if lesson:
        file = client.lesson_file(given.lesson or "")
        first, own = with_setup(client.lessons, lesson, file, params, setup)
        if first and not setup and client.lesson_file(first.lesson.name) != Path(str(first.source)):
            setup = str(first.source)  # It is beside the lesson's file, of which the runtime is not told.
        options = replace(options, called=client.lessons.called_by(lesson, file), setup=setup)
        check_gaps(lesson)
        resolve_values(lesson, own, client.settings)  # A missing value is told before a browser is started.
    recording = client.session and client.draft.recording
    if given.fresh and (not client.owns_cookies or recording):
        why = "a recording is under way" if recording else "this browser and its logins are the user's own"
        raise UsageError(f"`fresh` is refused, because {why}.", reason="bad_argument")
    began = await _assess(client, given)
    if given.fresh and client.sentinel.verdict("execute").allowed:
        await client.release()
    session = await client.browser()
    if lesson:
        work = session.replay(lesson, params, replace(options, **_callbacks(job, len(lesson.steps))))
    elif plan:
        template, params = with_named_secrets(client, plan.lesson, params)
        options = replace(options, open_start=False, **_callbacks(job, len(plan.steps)))
        work = session.execute(plan.model_copy(update={"lesson": template}), params, options)
    elif stopped := client.stopped or client.last_run:
        work = session.resume(
            stopped,
            given.choice,
            given.landed,
            **_callbacks(job, max((step.step for step in stopped.steps), default=0)),
        )
    else:
        raise nothing_ran()
    if not given.resume:
        client.plans.began(given.lesson or (plan.lesson.name if plan else None), given.heal == "update")
    elif given.heal == "update":
        client.plans.began(client.plans.lesson_name, True)
    result, error = await _ran(client, job, session, work)
    if error:
        return await _refusal(client, session, result, error)
    if result.verification and not result.dry_run and client.plans.keeps_heals:
        if result.confirmed:
            _keep_heals(client, session)
        elif result.heals:
            client.notify("The lesson is left as it was, because only a confirmed run teaches it anything.")
    if result.verification is None:  # The steps of an iris_act, resumed.
        reply = await _acted(client, job, session, result)
    else:
        reply = await _executed(client, session, result)
    if began and given.know is not None and given.uncertainty is not None:
        with contextlib.suppress(IrisError):  # The job is done, whatever the ledger says.
            await submit(client, "postflight", given.know, given.uncertainty, f"Ran {result.lesson}")
    return reply


async def replay(
    client: Client, job: Job, lesson: BrowserLesson, params: dict[str, Any], options: Options, *, quietly: bool = False
) -> Reply:
    """Run a lesson that is the operator's own, as it is. Progress must rise, so only one run of a call may send it."""
    session = await client.browser()
    client.plans.began(None, False)
    options = replace(options, **_callbacks(job, len(lesson.steps)))
    options = replace(options, on_step=None) if quietly else options
    result, error = await _ran(client, job, session, session.replay(lesson, params, options))
    return await (_refusal(client, session, result, error) if error else _executed(client, session, result))


def _keep_heals(client: Client, session: Session) -> None:
    """Into the stored lessons. The one that ran differs from its file where a parameter named a secret."""
    run, name = session.latest_run, client.plans.lesson_name
    if not (run and name and ((healed := run.healed_lesson()) or run.healed_calls())):
        return
    stored, file = client.load_lesson(name), client.lesson_file(name)
    if stored.name != run.lesson.name:
        return
    old, ran = every_step(stored), every_step(run.lesson)
    same_kinds = [step.action_type for step in old] == [step.action_type for step in ran]
    if not same_kinds or client.lessons.called_by(stored, file) != run.options.called:
        return client.notify("The lesson has been edited since the run began, so its heals are not kept.")
    updated = [path.stem for path in session.save_healed_calls(run, file)]
    if healed:
        for kept, before, now in zip(old, ran, every_step(healed), strict=True):
            kept.__dict__.update({field: value for field, value in now if value != getattr(before, field)})
        write_lesson(stored, file)
        run.journal.heals_saved()
        updated.append(stored.name)
    for each in updated:
        client.notify(f"{quoted(each)} is updated with what this run learnt.")


async def _executed(client: Client, session: Session, result: RunResult) -> Reply:
    client.draft.clear()
    done = sum(step.status == "done" for step in result.steps)
    if result.dry_run:
        headline = f"Dry run of {quoted(result.lesson)}: reached {reached(result.steps)}."
    else:
        checked = result.verification.checked if result.verification else 0
        facts = f"{counted(done, 'step')}{skipped(result.steps)}, {counted(len(result.writes), 'write')}"
        passed = f", {counted(checked, 'check')} passed" if checked else ""
        headline = f"{'Done' if result.confirmed else 'Ran'}: {quoted(result.lesson)}, {facts}{passed}. "
        headline += "Confirmed." if result.confirmed else doubt(result.unconfirmed, result.instead)
    lines = [*_effects(result, brief=True), *_outputs(result.outputs, None)]
    lines += [defaults_line(result.defaults)] if result.defaults else []
    return await _report(client, session, headline, lines, result=result, view="outcome")
