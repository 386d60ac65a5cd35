"""Give a form control a value, in the way its kind asks for."""

from __future__ import annotations

from iris.actions import pointer
from iris.actions.binding import locate, on_target, retry
from iris.actions.context import Act, Bound, expect
from iris.actions.guarding import guarded
from iris.actions.keyboard import press
from iris.actions.text_entry import type_into
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserActionType, BrowserLessonStep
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


async def click_or_choose(act: Act) -> None:
    """A click; but an option of a closed drop-down cannot be pointed at, and is chosen instead."""

    async def attempt(bound: Bound) -> None:
        element = bound.element
        if element.tag != "option" or element.bounds.width:
            await pointer.click_on(act, bound)
            return
        lists = (e for e in bound.survey.page_map.elements if e.tag == "select" and e.frame == element.frame)
        select = next(e for e in lists if element.path.startswith(f"{e.path}/"))
        await _pick(act, Bound(bound.survey, select, bound.reused), element.name)

    await (on_target(act, attempt) if act.step.has_target or act.chosen_ref else pointer.click(act))


async def type_or_choose(act: Act) -> None:
    await on_target(act, lambda bound: _native(act, bound) if _is_picked(bound.element) else type_into(act, bound))


async def form_input(act: Act) -> None:
    async def attempt(bound: Bound) -> MappedElement | None:
        element = bound.element
        if element.checked is not None:
            await _tick(act, bound)
        elif _is_picked(element):
            await _native(act, bound)
        elif element.role == "slider":
            await _slide(act, bound)
        elif element.role in ("listbox", "radiogroup"):
            return element
        elif element.role in ("combobox", "button") and (element.tag != "input" or element.readonly):
            if not element.expanded:
                await pointer.click_on(act, bound)
            return element
        else:
            await type_into(act, bound)
        return None

    if holder := await on_target(act, attempt):
        await _pick_from_widget(act, holder)


async def _tick(act: Act, bound: Bound) -> None:
    wanted = _TRUTH.get(act.value.strip().lower())
    if wanted is None:
        raise Refusal("bad_value", f'it takes "true" or "false", not {quoted(act.value)}')
    if bound.element.role == "radio" and not wanted:
        if (await bound.call("read", what="text"))["checked"]:
            raise Refusal("bad_value", "a radio button is cleared by choosing another one")
        return
    report = await pointer.click_on(act, bound, unless=wanted)
    if report.get("checked", wanted) == wanted:
        return

    # Some boxes show their new state only once a server has agreed.
    async def turned() -> None:
        again, _ = await locate(act, act.step)
        if (await again.call("read", what="text")).get("checked") != wanted:
            raise NotYet("no_effect", f"it was clicked, but is still {'un' if wanted else ''}checked")

    try:
        await retry(act, turned)
    except NotYet as miss:
        raise Refusal(miss.reason, str(miss)) from None


async def _native(act: Act, bound: Bound) -> None:
    if bound.element.role != "listbox":
        return await _pick(act, bound, act.value)
    for at, label in enumerate(act.value.splitlines() or [""]):
        again = Bound(bound.survey, bound.element, bound.reused and not at)
        await pointer.click_on(act, again, option=label, modifiers=MODIFIERS[SHORTCUT] if at else 0)
    if bound.tab.loading.leaving or not bound.tab.holds(bound.frame.document):
        return None
    request = {"ref": bound.element.ref_id, "labels": act.value.splitlines()}
    if strays := await bound.tab.call(bound.frame.document, "strayOptions", request):
        raise Refusal("no_effect", f"it also has {quoted(strays[0])} selected")
    return None


async def _pick(act: Act, bound: Bound, value: str) -> None:
    async with guarded(act, bound, "text", "beginChoice", value=value) as guard:
        if guard.ready.get("already"):
            guard.taken_down = True
            return
        act.acted = True
        for key in await bound.tab.call(bound.frame.document, "stageChoice"):
            await press(bound.tab, key)
        report = await guard.finish("endChoice")
    if report and report.get("stopped"):
        act.acted = False
        raise NotYet("focus_lost", f"the choice was stopped, because {report['stopped']}")
    if report and not report.get("holds", True):
        raise Refusal("no_effect", f"it did not keep the value {quoted(value)}")


async def _pick_from_widget(act: Act, holder: MappedElement) -> None:
    role = "radio" if holder.role == "radiogroup" else "option"
    step = BrowserLessonStep(action_type=BrowserActionType.CLICK, element_role=role, element_name=act.value)
    inside = holder.role in ("listbox", "radiogroup")
    step.element_context = holder.name if inside and holder.name and not holder.name_inferred else None

    async def attempt() -> None:
        bound, choice = await locate(act, step)
        if choice.healed or (inside and not bound.element.path.startswith(f"{holder.path}/")):
            raise NotYet("no_option", f"it offers no {role} named {quoted(act.value)}")
        await act.clear(bound.element)
        await pointer.click_on(act, bound)

    await retry(act, attempt)


async def _slide(act: Act, bound: Bound) -> None:
    try:
        wanted = float(act.value)
    except ValueError:
        raise Refusal("bad_value", f"it takes a number, not {quoted(act.value)}") from None
    request = {"ref": bound.element.ref_id, "what": "@aria-valuenow"}
    async with guarded(act, bound, "text", "beginKey", length=_MOST_SLIDER_KEYS):
        seen: list[float] = []
        for _ in range(_MOST_SLIDER_KEYS):
            now = float(expect(await bound.tab.call(bound.frame.document, "read", request))["text"] or "nan")
            if now == wanted:
                return
            if now in seen or now != now:
                break
            seen.append(now)
            act.acted = True
            await press(bound.tab, "ArrowRight" if now < wanted else "ArrowLeft")
    raise Refusal("no_effect", f"its arrow keys do not bring it to {wanted:g}")
