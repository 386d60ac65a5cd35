"""Steps that only look: wait and assert."""

from __future__ import annotations

from iris.actions.binding import decide, focus_for, on_target, retry
from iris.actions.context import Bound, StepContext
from iris.batch.matching import choose
from iris.errors import NotYet
from iris.lessons.conditions import contains, holds
from iris.lessons.steps import Assert, Wait
from iris.lessons.url_patterns import matches
from iris.lessons.values import as_list
from iris.page.survey import Focus
from iris.text import quoted

_PAGE = Focus(listeners=())
# A map lists these only when they are asked for.
_UNMAPPED: dict[str | None, str] = {
    role: f"{tag},[role={role}]"
    for role, tag in {
        "row": "tr",
        "cell": "td",
        "listitem": "li",
        "article": "article",
        "paragraph": "p",
        "img": "img",
    }.items()
}


async def wait(step: StepContext, command: Wait) -> None:
    if step.filled.has_target:
        await on_target(step, lambda bound: bound.call("read", what="identity"))
        return
    clock = step.workspace.clock
    end = clock.now_ms() + command.seconds * 1000
    while (left := end - clock.now_ms()) > 0:
        await step.workspace.port.pause(min(left, 100))
        step.run.check_cancelled()


async def _of_page(step: StepContext, what: str) -> str:
    if what == "text":
        return (await step.workspace.survey(_PAGE)).page_map.visible_text
    tab = await step.workspace.arrive()
    return tab.url if what == "url" else str(await tab.call(await tab.document(), "title"))


def _literally(step: StepContext) -> frozenset[str]:
    return frozenset(part for part in ("name", "context") if getattr(step.filled, f"element_{part}"))


def _said_anew(step: StepContext, wanted: str) -> bool:
    """A message counts if it came after the last step, even briefly."""
    shown = [] if step.run.whole_values else step.workspace.activity.aftermath.shown
    said = [at for at, line in enumerate(shown) if (line.marked or line.kind == "text") and contains(line.text, wanted)]
    # Unless the page has taken it back, and said something else in its place.
    return bool(said) and not (
        shown[said[-1]].gone and any(line.marked and not line.gone for line in shown[said[-1] + 1 :])
    )


def _left_over(step: StepContext, wanted: str) -> bool:
    """The last write was answered by another message, and the wanted one belongs to an earlier step."""
    activity = step.workspace.activity
    answered = activity.aftermath.writes and any(line.marked and not line.gone for line in activity.aftermath.shown)
    return bool(answered) and any(contains(text, wanted) for text in activity.old_messages)


async def check(step: StepContext, command: Assert) -> None:
    condition, wanted = command.condition, command.wanted

    def require(passes: bool, otherwise: str) -> None:
        if not passes:
            raise NotYet("assertion_failed", otherwise)

    def judge(text: str, checked: bool | None = None, disabled: bool = False) -> bool:
        """A pattern gets an engine that takes linear time, whatever it says."""
        if condition == "contains" and step.run.whole_values:
            return contains(text, wanted, whole=True)
        return matches(wanted, text) if condition == "matches" else holds(condition, wanted, text, checked, disabled)

    def compared(text: str) -> str:
        how = {"matches": "which does not match", "greater": "which is not more than", "less": "which is not less than"}
        return f"it reads {quoted(text, 200)}, {how.get(condition, 'not')} {quoted(wanted)}"

    async def on_count() -> None:
        wants = step.filled
        if not (wants.element_selector or wants.element_name) and wants.element_role in _UNMAPPED:
            wants = wants.model_copy(update={"element_selector": _UNMAPPED[wants.element_role], "element_role": None})
        survey = await step.workspace.survey(focus_for(wants))
        selected = survey.selected.get(wants.element_selector or "")
        fitting = (
            choose(wants, [element], pinned=_literally(step), selected=selected) for element in survey.page_map.elements
        )
        count = sum(choice.element is not None and not choice.healed for choice in fitting)
        require(judge(str(count)), f"there are {count}, not {wanted}")

    if command.subject is not None:
        text = str(len(as_list(command.subject) or ())) if condition == "count" else command.subject
        return require(judge(text), compared(text))
    if condition == "count":
        return await retry(step, on_count)

    async def on_element(bound: Bound) -> None:
        found = await bound.call("read", what="text")
        text, comparing = found["text"], condition in ("contains", "equals", "matches", "greater", "less")
        passes = judge(text, found.get("checked"), found["disabled"])
        require(passes, compared(text) if comparing else f"it is not {condition}")

    async def on_page() -> None:
        if condition == "absent" and step.filled.has_target:
            survey = await step.workspace.survey(focus_for(step.filled))
            choice = await decide(
                step.workspace,
                survey,
                step.filled,
                _literally(step),
            )
            require((choice.element is None or choice.healed) and choice.reason != "ambiguous", "it is still there")
        elif condition in ("url", "title"):
            text = await _of_page(step, condition)
            require(
                holds(condition, wanted, text), f"the {condition} is {quoted(text, 200)}, which lacks {quoted(wanted)}"
            )
        else:
            says = "still says" if condition == "absent" else "does not say"
            text = await _of_page(step, "text")
            if condition == "contains" and _said_anew(step, wanted):
                return
            require(judge(text), f"the page {says} {quoted(wanted)}")
            require(condition == "absent" or not _left_over(step, wanted), f"only an old message says {quoted(wanted)}")

    message = step.filled.element_role in (None, "status", "alert") and not step.filled.element_selector
    said = wanted if condition == "contains" else step.filled.element_name if condition == "visible" else None
    if (
        step.has_target
        and message
        and said
        and not step.filled.element_context
        and (condition == "visible" or not step.filled.element_name)
        and _said_anew(step, said)
    ):
        return
    if step.filled.has_target and condition not in ("absent", "url", "title"):
        await on_target(step, on_element)
    else:
        await retry(step, on_page)
