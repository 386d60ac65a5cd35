"""A lesson's proof: steps that look on the site for what a run wrote. They run in a new tab, and can write nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from iris.batch.results import RunResult
from iris.errors import IrisError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, ExpectedWrite
from iris.lessons.conditions import contains, path_matches
from iris.lessons.proofs import proof_lesson, proof_names
from iris.lessons.steps import Navigate, opened_by
from iris.lessons.tree import walk_steps
from iris.page.survey import Focus
from iris.page.traffic import Request
from iris.policy.enforcement import Enforcer
from iris.runtime.options import Options
from iris.runtime.runner import Run
from iris.wire.classifier import may_write, operations

_SHORTEST_CONTROL_MS = 1_000


@dataclass(frozen=True)
class Finding:
    holds: bool
    why_not: str = ""
    outputs: Mapping[str, Any] = field(default_factory=dict)
    result: RunResult | None = None


def _is_one_of(request: Request, writes: Iterable[ExpectedWrite]) -> bool:
    return any(
        write.method == request.method
        and path_matches(write.url, request.url)
        and write.operation in (None, *operations(request))
        for write in writes
    )


def may_leave(lesson: BrowserLesson, request: Request) -> bool:
    """Some sites read by POST. Such a request leaves only if the recording of the proof showed it to be a read."""
    own = [step.expect for _, step in walk_steps(lesson.proof) if step.expect]
    job = [write for _, step in walk_steps(lesson.steps) if step.expect for write in step.expect.writes]
    if _is_one_of(request, (write for write in job if not write.optional)):
        return False
    if not may_write(request) or _is_one_of(request, (w for expect in own for w in expect.writes if w.optional)):
        return True
    reads = (path for each in own if each.refresh for path in (*each.refresh.reads, *each.refresh.on_load))
    return any(path_matches(path, request.url) for path in reads)


def _first_opens(steps: list[BrowserLessonStep]) -> bool:
    return type(opened_by(steps[0].action_type, steps[0].action_value)) is Navigate


async def _look(enforcer: Enforcer, proof: BrowserLesson, values: Mapping[str, Any], options: Options) -> RunResult:
    run = Run(enforcer, proof, values, options)
    await run.go()
    run.journal.finish(result := run.result())
    return result


def _held(result: RunResult) -> bool:
    return result.ok and all(step.status != "not_run" for step in result.steps)


def _why_not(result: RunResult) -> str:
    if failed := result.failed_step:
        return f"its step {failed.path} failed: {failed.message.rstrip('.')}"
    return result.message.rstrip(".") or "one of its steps would have written"


def _wanted_of_the_page(proof: BrowserLesson, values: Mapping[str, Any]) -> str | None:
    """The text that its last step looks for anywhere. One with a target refuses look-alikes and duplicates itself."""
    last = parameters.fill(proof.ordered_steps()[-1], values)
    anywhere = not last.has_target and last.subject is None and last.asserted_condition == "contains"
    return last.action_value if anywhere else None


async def _times_shown(enforcer: Enforcer, wanted: str) -> int:
    text = (await enforcer.workspace.survey(Focus(listeners=()))).page_map.visible_text
    return sum(contains(line, wanted, whole=True) for line in text.splitlines())


async def _holds_for_any_value(
    enforcer: Enforcer, proof: BrowserLesson, values: Mapping[str, Any], options: Options, took: RunResult
) -> bool:
    """A page that is searched for a text often repeats it: "Nothing found for Ann". So try one that cannot be there."""
    sought = {name for step in proof.ordered_steps()[:-1] for name in parameters.names_in(step.action_value)}
    sought -= parameters.secret_names(proof)
    others = {name: f"{text}0907" for name, text in values.items() if name in sought and isinstance(text, str)}
    timeout_ms = round(max(_SHORTEST_CONTROL_MS, *(2 * step.duration_ms for step in took.steps)))
    brief = proof.model_copy(update={"steps": [s.model_copy(update={"timeout_ms": timeout_ms}) for s in proof.steps]})
    return bool(others) and _held(await _look(enforcer, brief, {**values, **others}, options))


async def prove(
    enforcer: Enforcer, lesson: BrowserLesson, values: Mapping[str, Any], asked: Options, *, answer_lost: bool
) -> Finding:
    """`values` are the run's parameters and outputs. The tab that the run was in stays as it is.

    Chromium sends a request again when its connection drops, so after a lost answer the record must be there once.
    """
    workspace, interceptor = enforcer.workspace, enforcer.interceptor
    proof = proof_lesson(lesson, asked.called or {}, workspace.url)
    options = replace(
        Options(asked.base_url, heal=False, dry_run=True, proving=True, open_start=not _first_opens(proof.steps)),
        called=asked.called,
        cancelled=asked.cancelled,
        claim_code=asked.claim_code,
    )
    taken = proof_names(proof)
    values = {name: value for name, value in values.items() if name in taken}
    left, aftermath, page = workspace.page, workspace.activity.aftermath, None
    try:
        await workspace.switch(page := await workspace.port.new_page(like=left))
        interceptor.lets_pass = lambda request: may_leave(lesson, request)
        result = await _look(enforcer, proof, values, options)
        if not _held(result):
            return Finding(False, _why_not(result), result=result)
        wanted = _wanted_of_the_page(proof, {**values, **result.outputs})
        if wanted and answer_lost and await _times_shown(enforcer, wanted) > 1:
            return Finding(False, "the page shows it more than once, so it may have been stored twice")
        if wanted and await _holds_for_any_value(enforcer, proof, values, options, result):
            return Finding(False, "it also holds for a value that was never entered, so it shows nothing")
        return Finding(True, outputs=result.outputs, result=result)
    except IrisError as error:
        return Finding(False, error.detail.rstrip("."))
    finally:
        with contextlib.suppress(IrisError):
            if page:  # What a page sends as it unloads must still be stopped.
                await page.close()
                await workspace.port.pause(50)
            interceptor.lets_pass = None
            await enforcer.watch_requests()
            await workspace.switch(left)
        workspace.activity.aftermath = aftermath
