"""The tools under `--no-browser`: Iris reads maps, matches and gates, and the client's own browser acts.

What Iris cannot see there it does not vouch for: a policy about requests refuses every action, and no secret of the
operator's is handed out.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from iris.actions.binding import is_live_ref
from iris.batch.matching import choose
from iris.batch.plan import LessonMatch, compile_match, match_lesson, pinned_fields, without_literal_passwords
from iris.errors import IrisError, Refusal
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.conditions import contains, holds, path_matches
from iris.lessons.gaps import check_gaps
from iris.lessons.skipping import is_skipped
from iris.lessons.steps import Assert, Command, Drag, Enter, Key, Navigate, Wait, answers_dialog, spec_of
from iris.lessons.url_patterns import matches
from iris.lessons.validation import parse_step
from iris.lessons.values import as_list
from iris.lessons.wording import describe_target
from iris.mapper.elements import MappedElement
from iris.mapper.page_map import PageMap
from iris.matching import describe_wanted
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.no_browser import page
from iris.mcp.replies import Reply, compact, data
from iris.mcp.tools.map import show_found, show_map
from iris.mcp.tools.match import UNTRUSTED, chosen_lesson, nothing_ran, show_match, show_plan
from iris.outcomes.wording import Data
from iris.policy.authorization import Authorizer, default_button, presses_default_button, touched_by
from iris.policy.rules import Rules, denied
from iris.runtime import addresses
from iris.text import quoted
from iris.traces.refusals import keeping_refusals


def _phase_one(tool: str, script: str) -> Reply:
    return Reply(
        f"Phase one. Run this JavaScript in your browser's page, then call {tool} with what it returns as `result`.\n"
        f"```javascript\n{script}\n```"
    )


def _mapped(client: Client, result: object) -> PageMap:
    handover = client.handover
    page_map = client.view.saw(page.read_map(result, client.view.mapped, handover.next_ref))
    handover.next_ref = max([handover.next_ref, *(int(element.ref_id[1:]) + 1 for element in page_map.elements)])
    return page_map


async def map_page(client: Client, given: arguments.TwoPhaseMap, _: object) -> Reply:
    if given.result is None:
        return _phase_one("iris_map", page.map_script())
    return show_map(client, _mapped(client, given.result), given)


async def stale(client: Client, given: arguments.PhaseTwo, _: object) -> Reply:
    if given.result is None:
        return _phase_one("iris_stale", page.stale_script())
    return data({"stale": page.read_digest(given.result) != client.view.last_map().fingerprint})


async def find(client: Client, given: arguments.Find, _: object) -> Reply:
    return show_found(client.view.last_map(), given)


def _values(client: Client, lesson: BrowserLesson, params: Mapping[str, Any], *, complete: bool) -> dict[str, str]:
    """Never from the environment: a secret that was not given stays a placeholder, for a person to type."""
    secrets = parameters.secret_names(lesson) | client.settings.secrets.keys()
    names = parameters.parameter_names(lesson)
    optional = [name for name in names if name in secrets or not (complete or name in lesson.parameters)]
    blanks = {name: f"{{{{{name}}}}}" for name in optional if params.get(name) is None}
    check_gaps(lesson)
    values = parameters.resolve_values(lesson, {**params, **blanks}, client.settings)
    return {name: value for name, value in values.items() if name not in blanks}


def _matched(
    client: Client, lesson: BrowserLesson, params: Mapping[str, Any], *, complete: bool = False
) -> LessonMatch:
    settings = client.settings
    return match_lesson(
        lesson,
        client.view.last_map(),
        _values(client, lesson, params, complete=complete),
        min_coverage=settings.min_coverage,
        min_confidence=settings.min_confidence,
        secret_names=settings.secrets,
    )


async def match(client: Client, given: arguments.Match, _: object) -> Reply:
    return show_match(client, _matched(client, *chosen_lesson(client, given.lesson, given.params)))


async def compile_plan(client: Client, given: arguments.Compile, _: object) -> Reply:
    if not (given.lesson or given.params):
        return show_plan(client, client.plans.last_match())
    name = given.lesson or client.plans.last_match().lesson.name
    return show_plan(client, _matched(client, *chosen_lesson(client, name, given.params)))


def _authorizer(client: Client) -> Authorizer:
    return Authorizer(client.sentinel, client.traces, Rules(client.settings, untrusted=True), client.approvals.ask)


async def execute(client: Client, given: arguments.Plan, _: object) -> Reply:
    if given.plan:
        plan = client.plans.get(given.plan)
        lesson, params = plan.lesson, {**plan.params, **(given.params or {})}
    else:
        lesson, params = chosen_lesson(client, given.lesson or "", given.params)
    _authorizer(client).gate("execute")
    lesson, _secrets = without_literal_passwords(lesson)
    match = _matched(client, lesson, params, complete=True)
    if not match.executable and lesson.start_url:
        start = parameters.masked(lesson).start_url or ""
        client.notify(f"The lesson starts at {quoted(start, 200)}. Open that, and map the page.")
    plan = compile_match(match)  # This may have found more passwords, by the fields that they go into.
    return await _hand_out(client, plan.lesson, _values(client, plan.lesson, params, complete=True))


async def act(client: Client, given: arguments.Steps, _: object) -> Reply:
    steps = [step.model_copy(update={"order": at}) for at, step in enumerate(given.steps)]
    lesson = client.lessons.resolve(BrowserLesson(name="actions", steps=steps))
    return await _hand_out(client, lesson, _values(client, lesson, given.params or {}, complete=True))


def _bound(step: BrowserLessonStep, template: BrowserLessonStep, page_map: PageMap, due: bool) -> MappedElement | None:
    """The step's element, or None for one that the client must find when it gets there."""
    if is_live_ref(step):
        if element := page_map.find_by_ref(str(step.element_ref)):
            return element
        raise Refusal("stale_ref", f"{quoted(str(step.element_ref))} is not a ref of the last map. Map the page again")
    if not due:
        return None
    choice = choose(step, page_map.elements, pinned=pinned_fields(template))
    if choice.reason == "ambiguous":
        twins = "".join(f"\n  {c.element.ref_id}  {c.element.describe()}" for c in choice.candidates)
        raise Refusal("ambiguous", f"{choice.detail}. Add `element_context`, or use a ref:{twins}")
    return choice.element


async def _authorize(
    client: Client, step: BrowserLessonStep, command: Command, element: MappedElement | None, due: bool
) -> None:
    authorizer, spec, page_map = _authorizer(client), spec_of(step), client.view.mapped
    if authorizer.rules.watches_requests:
        raise denied("the policy has rules about requests, which Iris cannot hold in a browser that it does not drive")
    if page_map and (due or element):
        authorizer.check_place(spec, page_map.url, element)
    if not authorizer.watches_elements(spec) or not (step.has_target or step.point or isinstance(command, Key)):
        return
    if element is None or page_map is None:
        raise denied("the policy has rules for elements, and this step's is not on the last map")
    touched = touched_by(element, page_map.elements)
    if presses_default_button(command, element):
        touched.append(default_button(element, *(element.attributes.get(f"submit_{k}", "") for k in ("name", "text"))))
    await authorizer.check_elements(touched, page_map.url, set())
    if isinstance(command, Drag) and (goal := command.goal):
        dropped = goal.model_copy(update={"action_type": step.action_type})
        await _authorize(client, dropped, Command(), _bound(goal, goal, page_map, due), due)


def _with_whole_url(client: Client, lesson: BrowserLesson, command: Command) -> Command:
    if not (isinstance(command, Navigate) and command.url):
        return command
    here = client.view.mapped.url if client.view.mapped else "about:blank"
    base_url, home = addresses.checked_base(client.settings.base_url), addresses.home_of(lesson)
    return replace(command, url=addresses.resolve(command.url, base_url=base_url, home=home, current=here))


def _action(number: int, step: BrowserLessonStep, element: MappedElement | None) -> dict[str, Any]:
    action: dict[str, Any] = {"step": number, "action_type": step.action_type.value, "action_value": step.action_value}
    if element:
        action |= {"ref": element.ref_id, "role": element.role, "name": element.name[:80], "selector": element.selector}
        if not element.offscreen and " >>> " not in element.selector:
            action["point"] = [round(side) for side in element.bounds.center]
    elif step.has_target:
        action |= {"deferred": True, "role": step.element_role, "name": step.element_name}
        action |= {"context": step.element_context, "selector": step.element_selector}
    action |= step.model_dump(include={"point", "to", "condition", "subject"}, exclude_none=True)
    return {key: value for key, value in action.items() if value is not None}


async def _hand_out(client: Client, lesson: BrowserLesson, values: dict[str, str]) -> Reply:
    """All of the steps, or none."""
    if lesson.handlers or any(spec_of(step).has_steps or step.optional for step in lesson.steps):
        message = (
            "Conditions, loops, calls, handlers and optional steps need the page as it changes, so Iris must drive it."
        )
        raise IrisError(f"{message} Start the server without --no-browser.", reason="bad_lesson")
    if any(step.fields or step.next for step in lesson.steps):
        message = "Only Iris's own browser reads `fields` and `next`. Start the server without --no-browser."
        raise IrisError(message, reason="bad_lesson")
    authorizer, actions, steps, due = _authorizer(client), [], [], True
    hidden = (parameters.secret_names(lesson) | client.settings.secrets.keys()) - values.keys()
    skipping = False
    for number, template in enumerate(lesson.ordered_steps(), 1):
        if skipping := is_skipped(template, lesson, values) or (skipping and answers_dialog(template)):
            continue
        step = parameters.fill(template, values)
        command, praxic = parse_step(step, number), spec_of(step).praxic
        authorizer.gate(step.action_type.value)
        try:
            on_map = step.has_target and step.condition != "count" and (due or is_live_ref(step))
            element = _bound(step, template, client.view.last_map(), due) if on_map else None
            target = element.describe() if element else describe_target(step)
            with keeping_refusals(client.traces, step.action_type.value, target, client.masker.text):
                if value := authorizer.resolve(_with_whole_url(client, lesson, command)).as_value():
                    step = step.model_copy(update={"action_value": value})
                if praxic:
                    await _authorize(client, step, command, element, due)
        except Refusal as refusal:
            message = f"Perform none of the steps. Step {number}: {refusal.detail}."
            raise IrisError(message, reason=refusal.reason, remedies=refusal.remedies) from None
        secret = {"secret": "ask the user to type it"} if hidden & parameters.placeholders(template) else {}
        actions.append(_action(number, step, element) | secret)
        steps.append(step)
        # After any other action the page may be another, so the map says nothing about later targets.
        due &= isinstance(command, Enter) or not (praxic or isinstance(command, Wait))
    client.handover.steps, client.handover.page_map = steps, client.view.mapped
    advice = (
        "Perform these in order, then call iris_verify. Find a deferred target when you reach it, and stop if it is "
        f"missing or has a twin. A point holds until the page scrolls. {UNTRUSTED}"
    )
    text = compact({"actions": actions, "next": advice})
    return Reply(text, max_tokens=len(text))  # Half of a job would be worse than a long reply.


def _unmet(step: BrowserLessonStep, check: Assert, page_map: PageMap) -> str | None:
    condition, wanted = check.condition, check.wanted

    def judge(text: str, checked: bool | None = None, disabled: bool = False) -> bool:
        return matches(wanted, text) if condition == "matches" else holds(condition, wanted, text, checked, disabled)

    if check.subject is not None:
        text = str(len(as_list(check.subject) or ())) if condition == "count" else check.subject
        return None if judge(text) else f"its subject does not meet `{condition}` {quoted(wanted)}"
    if condition == "count":
        if step.element_selector or step.element_role not in page.COUNTABLE:
            return f"{describe_wanted(step)} cannot be counted: this map holds only controls and headings, by role"
        exact = frozenset(part for part in ("name", "context") if getattr(step, f"element_{part}"))
        choices = (choose(step, [each], pinned=exact) for each in page_map.elements)
        count = sum(choice.element is not None and not choice.healed for choice in choices)
        return None if judge(str(count)) else f"{count} fit {describe_wanted(step)}, not {wanted}"
    if condition in ("url", "title") or not step.has_target:
        text = {"url": page_map.url, "title": page_map.title}.get(condition, page_map.visible_text)
        return None if judge(text) else f"the page does not meet `{condition}` {quoted(wanted)}"
    choice = choose(step, page_map.elements)
    if (element := choice.element) is None or choice.healed:
        plain = not step.element_role and step.element_name and contains(page_map.visible_text, step.element_name)
        there = bool(plain) or choice.reason == "ambiguous"
        met = not there if condition == "absent" else bool(plain) and condition == "visible"
    else:
        text = element.value or ("" if element.role in ("textbox", "searchbox", "spinbutton") else element.name)
        met = condition != "absent" and judge(text, element.checked, element.disabled)
    return None if met else f"{describe_wanted(step)} does not meet `{condition}`"


def _checks(steps: list[BrowserLessonStep], before: PageMap | None, page_map: PageMap) -> list[str | None]:
    """One entry for each thing that the final page can show: None if it holds."""
    acting = [at for at, step in enumerate(steps) if spec_of(step).praxic]
    last = acting[-1] if acting else -1
    later = ((step, parse_step(step, at)) for at, step in enumerate(steps[last + 1 :], last + 2))
    checks = [_unmet(step, command, page_map) for step, command in later if isinstance(command, Assert)]
    if acting and (expect := steps[last].expect):
        if expect.url:
            arrived = path_matches(expect.url, page_map.url)
            checks.append(None if arrived else f"it led to {quoted(page_map.url, 200)}, not {quoted(expect.url)}")
        if message := expect.message:
            said = any(
                contains(line, message) or Data({}).same(line, message) for line in page_map.visible_text.splitlines()
            )
            checks.append(None if said else f"the message {quoted(message)} did not appear")
    if acting and not checks:
        changed = before is None or before.diff(page_map)
        checks.append(None if changed else "the page is as it was before the actions")
    return checks


async def verify(client: Client, given: arguments.PhaseTwo, _: object) -> Reply:
    if given.result is None:
        return _phase_one("iris_verify", page.map_script())
    if not client.handover.steps:
        raise nothing_ran()
    checks = _checks(client.handover.steps, client.handover.page_map, _mapped(client, given.result))
    problems = [problem for problem in checks if problem]
    return data({"ok": not problems, "checked": len(checks), "problems": problems[:10]})
