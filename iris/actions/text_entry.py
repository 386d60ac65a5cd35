"""Replace a field's text with real input, and check that the field then holds it.

Text goes in whole, with one real key at its end, unless the field listens to keys itself. If the field then holds
something else, the other way is tried. Since typing replaces, repeating it is harmless.
"""

from __future__ import annotations

import re
from typing import Any, Literal

from iris.actions.context import Bound, StepContext
from iris.actions.guarding import guarded
from iris.actions.input import Input
from iris.equivalence import folded, numbers
from iris.errors import NotYet, OutcomeUnknown, Refusal
from iris.page.keys import SHORTCUT, for_character
from iris.text import quoted

_Way = Literal["once", "whole", "other"]
"""With "once", the page is told of whole text only at its last key."""
_LONGEST_BY_KEYS = 300
_RUNS = re.compile(r"[ -~]|[^ -~]+")
_SPACERS = re.compile(r"[\s()/]|(?<=\w)-")
_DECIMAL = re.compile(r"\D*(?:[\d ,]+\.|[\d .]+,)\d{1,2}\D*")


def holds(shown: str, wanted: str) -> bool:
    """Whether a field shows the text, allowing for what a mask adds: spacing, punctuation, case, a country code."""
    shown, wanted = folded(shown), folded(wanted)
    if shown == wanted or not (shown and wanted):
        return shown == wanted or not (wanted or any(map(str.isalnum, shown)))
    signs = [{number < 0 for number in numbers(text)} for text in (shown, wanted)]
    if all(signs) and signs[0] != signs[1]:
        return False
    if re.fullmatch(r"[\d\s()+./-]+", wanted) and len(re.findall(r"\d", wanted)) >= 6:
        wanted = _SPACERS.sub("", wanted)
    forms = {shown, re.sub(r"^\+\d{1,3}[\s(-]", "", shown), re.sub(r"[.,]0{1,2}(?=\D*$)", "", shown)}
    if re.search(r"[.,]\d$", wanted):
        forms.add(re.sub(r"0(?=\D*$)", "", shown))
    for form in forms:
        if wanted.isdigit() and _DECIMAL.fullmatch(form):  # 12.50 is not 1250.
            continue
        rest = iter(form)
        if all(character in rest for character in wanted) and _alnum(form) == _alnum(wanted):
            return True
    return False


def _alnum(text: str) -> str:
    return "".join(filter(str.isalnum, text))


async def send_keys(given: Input, text: str) -> None:
    """Keystrokes for what a US keyboard has. The rest is inserted, as an input method would, newlines too."""
    for run in _RUNS.findall(text):
        key = for_character(run[-1])
        if " " <= run <= "~":
            await given.key_event(key.event(True), wait=False)
        else:
            await given.insert(run)
        if run[-1] not in "\n\t":
            await given.key_event(key.event(False))


async def _enter(step: StepContext, bound: Bound, text: str, way: _Way, unless_it_suggests: bool) -> dict[str, Any]:
    tab, other_way = bound.tab, way == "other"
    length = len(text.encode("utf-16-le", "replace")) // 2
    request = {"length": length, "lines": "\n" in text, "whole": bool(text) and not other_way}
    request["once"] = way == "once" and text[-1:].isascii() and text[-1:].isalnum()  # A comma may mean more.
    async with guarded(step, bound, "text", "beginText", suggests=unless_it_suggests, **request) as guard:
        field, given = guard.ready, guard.input
        if field.get("widget"):
            guard.taken_down = True
            return field
        if field["password"]:
            step.hide_value()
        by_keys = field["boxes"] or (field["keyed"] and len(text) <= _LONGEST_BY_KEYS) != other_way
        starts = tab.loading.starts
        if not field["selected"]:
            await given.press(f"{SHORTCUT}+a")
        if not field["empty"] and (not text or (by_keys and not field["boxes"])):
            await given.press("Backspace")
        if field["boxes"]:
            for typed, character in enumerate(text):
                if typed:
                    await tab.call(bound.frame.document, "nextBox", {"typed": typed})
                await send_keys(given, character)
        elif by_keys:
            for run in _RUNS.findall(text):
                if tab.loading.starts != starts:  # The rest would land on the next page.
                    raise OutcomeUnknown("page_changed", "the page navigated away in the middle of the text")
                await send_keys(given, run)
        elif text:
            if other_way or not " " <= text[-1] <= "~":
                await given.insert(text)
                await given.key_event(for_character(text[-1] if text[-1].isprintable() else " ").event(False))
            else:
                if text[:-1]:
                    await given.insert(text[:-1], wait=False)
                await send_keys(given, text[-1])
        report = await guard.finish("endText", waitMs=0 if field["selected"] else 50)
    facts = {"elsewhere": guard.stopped_elsewhere, "boxes": field["boxes"], "once": field.get("once")}
    return {**(report or {"left": True}), **facts}


def _became_tags(text: str, rest: str, around: list[str]) -> bool:
    """Whether each piece of the text is now shown on its own beside the field, or is what the field still holds."""
    shown = {_alnum(each).casefold() for each in (*around, rest)}
    splits = ([_alnum(piece).casefold() for piece in re.split(marks, text)] for marks in (r"[,;]", r"[,;\s]"))
    return any(len(pieces) > 1 and any(pieces) and all(p in shown for p in pieces if p) for pieces in splits)


async def type_into(step: StepContext, bound: Bound, text: str, *, unless_it_suggests: bool = False) -> bool:
    """True if nothing was typed, because the field turns out to be a widget's."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    ways: list[_Way] = ["once", "other"]
    while ways:
        report = await _enter(step, bound, text, ways.pop(0), unless_it_suggests)
        if report.get("widget"):
            return True
        bound = bound.touched
        if report.get("left"):  # The page took the text and moved on, as after the last digit of a code.
            return False
        shown = report.get("value") or ""
        exact = step.secret and bound.element.attributes.get("type") == "password"
        if shown == text or (not exact and (holds(shown, text) or holds(report.get("completed") or "", text))):
            return False
        if _became_tags(text, shown, report.get("around", [])):
            return False
        if stopped := report.get("stopped") or report["elsewhere"]:
            raise NotYet("focus_lost", f"typing was stopped, because {stopped}")
        if report.get("removed") and report["boxes"]:
            return False
        if report["once"]:  # A page that redraws at each key puts back the text that it last heard of.
            ways.insert(0, "whole")
        elif report["boxes"] or len(text) > _LONGEST_BY_KEYS * 10:
            break
    now = f"{len(shown)} characters of {len(text)}" if step.secret else f"{quoted(shown)} instead of {quoted(text)}"
    raise Refusal("text_cut" if shown and text.startswith(shown) else "text_lost", f"after typing it holds {now}")
