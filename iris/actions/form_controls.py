"""Give a form control a value, in the way its kind asks for."""

from __future__ import annotations

from iris.actions import keyboard, pointer
from iris.actions.binding import locate, on_target, retry
from iris.actions.context import Bound, StepContext, expect
from iris.actions.guarding import guarded
from iris.actions.text_entry import type_into
from iris.errors import NotYet, Refusal
from iris.lessons.steps import Click, Enter, click_step
from iris.mapper.elements import MappedElement
from iris.page.keys import MODIFIERS, SHORTCUT
from iris.text import quoted

_PICKED_TYPES = frozenset({"date", "time", "datetime-local", "month", "week", "range", "color"})
_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "1", "checked"), True),
    **dict.fromkeys(("false", "no", "off", "0", "unchecked"), False),
}
_MOST_SLIDER_KEYS = 500


def _is_picked(element: MappedElement) -> bool:
    return element.tag == "select" or (
        element.tag == "input" and element.attributes.get("type", "").lower() in _PICKED_TYPES
    )


async def click_or_choose(step: StepContext, command: Click) -> None:
    """A click; but an option of a closed drop-down cannot be pointed at, and is chosen instead."""

    async def attempt(bound: Bound) -> None:
        element = bound.element
        if element.tag != "option" or element.bounds.width:
            await pointer.click_on(step, bound)
            return
        lists = (e for e in bound.survey.page_map.elements if e.tag == "select" and e.frame == element.frame)
        select = next(e for e in lists if element.path.startswith(f"{e.path}/"))
        await _pick(step, Bound(bound.survey, select, reused=bound.reused), element.name)

    await (on_target(step, attempt) if step.has_target else pointer.click(step, command))


async def type_or_choose(step: StepContext, command: Enter) -> None:
    command = await keyboard.by_label(step, command)
    await on_target(
        step, lambda bound: (_native if _is_picked(bound.element) else type_into)(step, bound, command.text)
    )


async def form_input(step: StepContext, command: Enter) -> None:
    command = await keyboard.by_label(step, command)

    async def attempt(bound: Bound) -> MappedElement | None:
        element = bound.element
        if element.checked is not None:
            await _tick(step, bound, command.text)
        elif _is_picked(element):
            await _native(step, bound, command.text)
        elif element.role == "slider":
            await _slide(step, bound, command.text)
        elif element.role in ("listbox", "radiogroup"):
            return element
        elif element.role in ("combobox", "button") and (element.tag != "input" or element.readonly):
            if not element.expanded:
                await pointer.click_on(step, bound)
            return element
        else:
            await type_into(step, bound, command.text)
        return None

    if holder := await on_target(step, attempt):
        await _pick_from_widget(step, holder, command.text)


async def _tick(step: StepContext, bound: Bound, value: str) -> None:
    wanted = _TRUTH.get(value.strip().lower())
    if wanted is None:
        raise Refusal("bad_value", f'it takes "true" or "false", not {quoted(value)}')
    if bound.element.role == "radio" and not wanted:
        if (await bound.call("read", what="text"))["checked"]:
            raise Refusal("bad_value", "a radio button is cleared by choosing another one")
        return
    report = await pointer.click_on(step, bound, unless=wanted)
    if report.get("checked", wanted) == wanted:
        return

    # Some boxes show their new state only once a server has agreed.
    async def turned() -> None:
        again = await locate(step, step.filled)
        if (await again.call("read", what="text")).get("checked") != wanted:
            raise NotYet("no_effect", f"it was clicked, but is still {'un' if wanted else ''}checked")

    try:
        await retry(step, turned)
    except NotYet as miss:
        raise Refusal(miss.reason, str(miss)) from None


async def _native(step: StepContext, bound: Bound, value: str) -> None:
    if bound.element.role != "listbox":
        return await _pick(step, bound, value)
    for at, label in enumerate(value.splitlines() or [""]):
        again = bound.touched if at else bound
        await pointer.click_on(step, again, option=label, modifiers=MODIFIERS[SHORTCUT] if at else 0)
    if bound.tab.loading.leaving or not bound.tab.holds(bound.frame.document):
        return None
    request = {"ref": bound.element.ref_id, "labels": value.splitlines()}
    if strays := await bound.tab.call(bound.frame.document, "strayOptions", request):
        raise Refusal("no_effect", f"it also has {quoted(strays[0])} selected")
    return None


async def _pick(step: StepContext, bound: Bound, value: str) -> None:
    async with guarded(step, bound, "text", "beginChoice", value=value) as guard:
        if guard.ready.get("already"):
            guard.taken_down = True
            return
        for key in await bound.tab.call(bound.frame.document, "stageChoice"):
            await guard.input.press(key)
        report = await guard.finish("endChoice")
    if report and report.get("stopped"):
        guard.input.withdraw()
        raise NotYet("focus_lost", f"the choice was stopped, because {report['stopped']}")
    if report and not report.get("holds", True):
        raise Refusal("no_effect", f"it did not keep the value {quoted(value)}")


async def _pick_from_widget(step: StepContext, holder: MappedElement, value: str) -> None:
    role = "radio" if holder.role == "radiogroup" else "option"
    item = click_step(element_role=role, element_name=value)
    inside = holder.role in ("listbox", "radiogroup")
    item.element_context = holder.name if inside and holder.name and not holder.name_inferred else None

    async def attempt() -> None:
        bound = await locate(step, item)
        if bound.healed or (inside and not bound.element.path.startswith(f"{holder.path}/")):
            raise NotYet("no_option", f"it offers no {role} named {quoted(value)}")
        await step.authorize(bound)
        await pointer.click_on(step, bound)

    await retry(step, attempt)


async def _slide(step: StepContext, bound: Bound, value: str) -> None:
    try:
        wanted = float(value)
    except ValueError:
        raise Refusal("bad_value", f"it takes a number, not {quoted(value)}") from None
    request = {"ref": bound.element.ref_id, "what": "@aria-valuenow"}
    async with guarded(step, bound, "text", "beginKey", length=_MOST_SLIDER_KEYS) as guard:
        seen: list[float] = []
        for _ in range(_MOST_SLIDER_KEYS):
            now = float(expect(await bound.tab.call(bound.frame.document, "read", request))["text"] or "nan")
            if now == wanted:
                return
            if now in seen or now != now:
                break
            seen.append(now)
            await guard.input.press("ArrowRight" if now < wanted else "ArrowLeft")
    raise Refusal("no_effect", f"its arrow keys do not bring it to {wanted:g}")
