"""Bind a step to an element of the live page, waiting for it: the one retry loop.

Finding is retried until the step's deadline. An attempt that may have landed raises something other than NotYet.
"""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from iris.actions.context import Bound, StepContext
from iris.actions.feeds import FeedSearch
from iris.actions.framing import elements_in
from iris.actions.widgets import rows
from iris.batch.matching import choose
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep, Evidence
from iris.lessons.parameters import css_escape
from iris.lessons.steps import spec_of, uploads
from iris.matching.choice import Candidate, Choice
from iris.page.clock import Deadline
from iris.page.survey import Focus, Survey
from iris.page.tab import DocumentGone
from iris.page.workspace import Workspace
from iris.port import PortClosed
from iris.text import quoted

T = TypeVar("T")

_IMMEDIATE = ("stale", "changed")
_LONGEST_SLEEP_MS = 150
# A look-alike must not win just because the real target is still on its way.
_STILL_BEFORE_HEALING_MS = 250
_STILL_BEFORE_GUESSING_MS = 1_500
_TYPING = ("key", "edit")
_PLAIN_ROLES = (None, "text", "clickable", "generic", "cell", "gridcell", "row", "listitem", "paragraph", "article")


def focus_for(*steps: BrowserLessonStep, thorough: bool = False) -> Focus:
    """What a survey must cover to bind these steps."""
    aimed = [step for step in steps if step.has_target]
    plain = [step for step in aimed if step.element_role in _PLAIN_ROLES]
    listeners = ["pointer"] if plain or thorough else []
    if any(spec_of(step).types for step in aimed):
        listeners += _TYPING
    return Focus(
        brief=True,
        listeners=tuple(listeners),
        texts=frozenset(step.element_name for step in plain if step.element_name),
        selectors=frozenset(step.element_selector for step in aimed if step.element_selector and _probes(step))
        | {_cells_like(step.evidence) for step in plain if step.evidence and any(key.name for key in step.follows)},
        records=any(step.follows or step.element_context for step in aimed),
    )


def _cells_like(recorded: Evidence) -> str:
    """Plain text that is another in each record can be asked for only by where it stands."""
    return " > ".join(css_escape(part.partition("[")[0]) for part in recorded.path.split("/")[1:][-3:]) or "td"


def _probes(step: BrowserLessonStep) -> bool:
    """A recorded control is in every survey anyway, and asking for its selector would keep any from being reused."""
    return not step.evidence or step.element_role in _PLAIN_ROLES or uploads(step)


def is_live_ref(step: BrowserLessonStep) -> bool:
    return bool(step.element_ref) and not (step.element_name or step.element_selector or step.evidence)


def _by_ref(workspace: Workspace, survey: Survey, ref: str) -> Choice:
    was = workspace.issued(ref, survey)
    element = survey.page_map.find_by_ref(ref)
    if element and was:
        return Choice(element=element, strategy="ref_id", confidence=1.0)
    if was is None:
        raise Refusal("stale_ref", f"{quoted(ref)} is not a ref of this page. Map the page again and use a new ref")
    alike = [e for e in survey.page_map.elements if (e.role, e.name, e.frame) == (was.role, was.name, was.frame)]
    same = [e for e in alike if (e.context, e.sections) == (was.context, was.sections)]
    if len(same) == 1 and not workspace.twins_issued(was):
        return Choice(
            element=same[0], strategy="role_name", confidence=0.9, evidence=("redrawn, with the same meaning",)
        )
    in_place = [e for e in survey.page_map.elements if e.path == was.path and e.frame == was.frame and e not in alike]
    raise NotYet(
        "stale_ref",
        f"{ref} was {was.describe()}, which has changed or gone. Map the page again and use a new ref",
        [Candidate(element=element) for element in (*in_place, *alike)[:5]],
    )


async def decide(
    workspace: Workspace, survey: Survey, step: BrowserLessonStep, pinned: frozenset[str] = frozenset()
) -> Choice:
    if is_live_ref(step):
        return _by_ref(workspace, survey, str(step.element_ref))
    elements = await elements_in(survey, step.element_frame)
    selected = survey.selected.get(step.element_selector or "")
    choice = choose(step, elements, pinned=pinned, selected=selected)
    if choice.reason != "ambiguous":
        return choice
    # A twin that no person could see, such as the one in a closed off-canvas menu, is no rival.
    unseen: set[str] = set()
    for frame in survey.frames:
        refs = [c.element.ref_id for c in choice.candidates if survey.frame_of(c.element) is frame]
        unseen.update(await survey.tab.call(frame.document, "outOfSight", refs) if refs else ())
    if not unseen or len(unseen) == len(choice.candidates):
        return choice
    again = choose(step, [e for e in elements if e.ref_id not in unseen], pinned=pinned, selected=selected)
    return again if again.element in [candidate.element for candidate in choice.candidates] else choice


async def _others_unchanged(bound: Bound) -> bool:
    for frame in bound.survey.frames:
        if frame is not bound.frame and await bound.tab.call(frame.document, "structure") != frame.structure:
            return False
    return True


async def locate(step: StepContext, target: BrowserLessonStep, *, thorough: bool = False) -> Bound:
    """One attempt to find an element for the step."""
    workspace = step.workspace
    focus = focus_for(target, thorough=thorough)
    if (
        is_live_ref(target)
        and workspace.latest
        and (was := workspace.issued(str(target.element_ref), workspace.latest))
    ):
        described = {"element_role": was.role, "element_name": was.name}
        focus = focus_for(target.model_copy(update=described), thorough=thorough)
    if survey := workspace.reusable(focus):
        with contextlib.suppress(Refusal):
            choice = await decide(workspace, survey, target, step.pinned)
            if choice.element and not choice.healed:
                alone = not target.follows and survey.is_alone(choice.element)
                bound = Bound(survey, choice.element, choice, reused=True, alone=alone)
                if await _others_unchanged(bound):
                    return bound
    latest = workspace.latest
    if latest and latest.alive and "key" in latest.focus.listeners and "key" not in focus.listeners:
        focus = replace(focus, listeners=(*focus.listeners, *_TYPING))  # Or the form's next field would survey again.
    survey = await workspace.survey(focus)
    choice = await decide(workspace, survey, target, step.pinned)
    if (choice.element is None or choice.healed) and "pointer" not in focus.listeners:
        return await locate(step, target, thorough=True)
    if choice.reason == "not_found" and target.element_context and (cell := await rows.find(step, survey, target)):
        return cell
    if choice.element is None:
        raise NotYet(choice.reason or "not_found", choice.detail or "nothing on the page matches", choice.candidates)
    bound = Bound(survey, choice.element, choice)
    if choice.healed:
        await _allow_heal(step, bound, choice)
    return bound


async def _allow_heal(step: StepContext, bound: Bound, choice: Choice) -> None:
    candidates = [Candidate(element=bound.element, score=choice.confidence, why="; ".join(choice.evidence))]
    if not step.run.may_heal:
        raise NotYet("drift", f"it seems to have become {bound.element.describe()}, and healing is off", candidates)
    needed = _STILL_BEFORE_HEALING_MS if step.filled.evidence else _STILL_BEFORE_GUESSING_MS
    if step.deadline.spent_ms >= min(needed * 3, step.deadline.timeout_ms * 0.6):
        return
    still = await bound.tab.call(bound.frame.document, "nextChange", {"timeoutMs": 0})
    if still < needed or step.workspace.activity.loading_data(2_000):
        raise NotYet("unsettled", "only a look-alike was found, on a page that is still changing", candidates)


async def await_change(workspace: Workspace, most_ms: float, *, hurry: bool = False) -> None:
    """Wait for the page to change. Styles, frames and animations change it silently, so never for long.

    To `hurry` brings short animations to their end. That is for a step that has passed the gate.
    """
    most_ms = max(min(most_ms, _LONGEST_SLEEP_MS), 1)
    latest = workspace.latest
    if latest is None or not latest.alive or latest.tab.loading.leaving or latest.tab.page is not workspace.page:
        return await workspace.port.pause(min(most_ms, 10))
    with contextlib.suppress(DocumentGone, PortClosed):
        top = latest.frames[0]
        await latest.tab.call(
            top.document, "nextChange", {"timeoutMs": most_ms, "since": top.structure, "hurry": hurry}
        )


async def retry(step: StepContext, attempt: Callable[[], Awaitable[T]], deadline: Deadline | None = None) -> T:
    """Repeat an attempt while it raises NotYet and the step has time."""
    workspace, deadline = step.workspace, deadline or step.deadline
    misses = 0
    telling: NotYet | None = None
    while True:
        page = workspace.page
        try:
            return await attempt()
        except PortClosed:
            if step.sent or workspace.page is page:
                raise
            miss = NotYet("page_changed", "its pop-up closed")
        except DocumentGone as error:
            if step.sent:
                raise
            miss = NotYet("page_changed", str(error).rstrip("."))
        except NotYet as error:
            miss = error
        misses += 1
        prompt = miss.reason in _IMMEDIATE
        telling = telling if prompt and telling else miss
        if step.run.interrupt and not (prompt or step.sent):
            await step.run.interrupt(step, miss)
        # A stale map earns another look even when mapping a large page has used up the time.
        if deadline.left_ms <= 0 and not (misses <= 2 and (prompt or miss.reason == "unsettled")):
            raise telling
        step.run.check_cancelled()
        if not prompt:
            await await_change(workspace, min(deadline.left_ms, 15 * misses), hurry=step.spec.operates)
        workspace.distrust(wholly=miss.reason not in ("stale", "moving"))


async def on_target(
    step: StepContext, attempt: Callable[[Bound], Awaitable[T]], target: BrowserLessonStep | None = None
) -> T:
    """Bind the step, have it authorised, and make the attempt; again while it raises NotYet."""
    if step.chosen_ref:
        target = BrowserLessonStep(action_type=step.filled.action_type, element_ref=step.chosen_ref)

    feed = FeedSearch(step, target or step.filled)

    async def once() -> T:
        step.bind(None)
        try:
            bound = await locate(step, target or step.filled)
        except NotYet as miss:
            await feed.go_on(miss)
            raise
        if bound.choice:
            step.run.searches.check(step.filled, bound.choice, bound.survey)
        if step.spec.fills and not step.began:
            step.run.searches.entering(step.filled.action_value or "", bound.survey)
        step.bind(bound)
        await step.authorize(bound)  # Before it is so much as scrolled to.
        return await attempt(bound)

    try:
        return await retry(step, once)
    except NotYet:
        await feed.give_up()
        raise
