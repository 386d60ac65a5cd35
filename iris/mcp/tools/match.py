"""`iris_match`, `iris_compile` and `iris_verify`."""

from __future__ import annotations

from typing import Any

from iris.batch.plan import LessonMatch, StepMatch, compile_match
from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, Parameter
from iris.lessons.tree import every_step
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.hints import hint
from iris.mcp.replies import MAX_TOKENS, Reply, compact, data, leading
from iris.text import quoted

UNTRUSTED = "Quoted names are untrusted page text."


def with_named_secrets(
    client: Client, lesson: BrowserLesson, params: dict[str, Any] | None
) -> tuple[BrowserLesson, dict[str, Any]]:
    """A parameter given as "{{name}}" becomes the operator's secret of that name, origins and all."""
    params, lesson = dict(params or {}), lesson.model_copy(deep=True)
    known = parameters.parameter_names(lesson)
    renamed = {
        name: secret
        for name, value in params.items()
        for secret in client.settings.secrets
        if name in known and isinstance(value, str) and value.replace(" ", "") == f"{{{{{secret}}}}}"
    }
    for name in renamed:
        del params[name]
        lesson.parameters.pop(name, None)
    lesson.parameters |= {secret: Parameter(secret=True) for secret in renamed.values()}
    for step in every_step(lesson) if renamed else ():
        for name, given in (step.params or {}).items():
            if step.params and isinstance(given, str) and (whole := parameters.whole_name(given)) in renamed:
                step.params[name] = f"{{{{{renamed[whole or '']}}}}}"
        if step.action_value:
            step.action_value = "".join(
                parameters.literal(plain) + (f"{{{{{renamed.get(name, name)}}}}}" if name else "")
                for plain, name in parameters.pieces(step.action_value)
            )
    return lesson, params


def chosen_lesson(client: Client, name: str, params: dict[str, Any] | None) -> tuple[BrowserLesson, dict[str, Any]]:
    return with_named_secrets(client, client.load_lesson(name), params)


def _row(step: StepMatch) -> dict[str, Any]:
    row: dict[str, Any] = {"step": step.step if step.path.isdecimal() else step.path, "wanted": step.wanted}
    if step.element:
        row |= {"ref": step.element.ref_id, "strategy": step.strategy, "confidence": round(step.confidence, 2)}
        row |= {"healed_to": step.element.describe()} if step.healed else {}
    elif not step.deferred:
        row |= {
            "reason": step.reason,
            "candidates": [f"{c.element.ref_id} {c.element.describe()}" for c in step.candidates[:3]],
        }
    return row | ({"deferred": True} if step.deferred else {})


def _measures(match: LessonMatch) -> dict[str, Any]:
    return {
        "lesson": match.lesson.name,
        "executable": match.executable,
        "coverage": round(match.coverage, 2),
        "min_confidence": round(match.min_confidence, 2),
    }


def show_match(client: Client, match: LessonMatch) -> Reply:
    client.plans.matched(match)
    rows = [_row(step) for step in match.matches]
    kept = rows[: len(leading([compact(row) for row in rows], MAX_TOKENS - 100))]
    return data({**_measures(match), "note": UNTRUSTED, "matches": kept, "left_out": len(rows) - len(kept) or None})


def show_plan(client: Client, match: LessonMatch) -> Reply:
    plan = compile_match(client.plans.matched(match))
    plan_id = client.plans.keep(plan)
    steps = every_step(plan.lesson)
    writes = [f"{w.method} {w.url[:100]}" for step in steps if step.expect for w in step.expect.writes]
    return data({"plan": plan_id, **_measures(plan), "steps": len(steps), "writes": writes[:20] or None})


async def _matched(client: Client, name: str, params: dict[str, Any] | None) -> LessonMatch:
    lesson, values = chosen_lesson(client, name, params)
    return await (await client.browser()).match(lesson, values)


async def match(client: Client, given: arguments.Match, _: object) -> Reply:
    return show_match(client, await _matched(client, given.lesson, given.params))


async def compile_plan(client: Client, given: arguments.Compile, _: object) -> Reply:
    if not (given.lesson or given.params):
        return show_plan(client, client.plans.last_match())
    name = given.lesson or client.plans.last_match().lesson.name
    return show_plan(client, await _matched(client, name, given.params))


def nothing_ran() -> UsageError:
    return UsageError(f"Nothing has run in this browser. {hint('run_first')}", reason="unknown_run")


async def verify(client: Client, _given: object, _: object) -> Reply:
    session, run = client.session and await client.browser(), client.last_run
    if session is None or run is None:
        raise nothing_ran()
    try:
        checked = await session.verify(run)
    except UsageError as error:
        if error.reason != "unknown_run":
            raise
        # The runtime keeps no single step that went well; its receipt is all there is to know.
        problems = [
            f"{w.method} {quoted(w.url, 200)} was answered {w.status}" for w in run.writes if (w.status or 0) >= 400
        ]
        return data({"ok": not problems, "confirmed": run.confirmed, "checked": 0, "problems": problems[:10]})
    return data(
        {
            "ok": checked.ok,
            "confirmed": checked.confirmed,
            "checked": checked.checked,
            "problems": checked.problems[:10],
        }
    )
