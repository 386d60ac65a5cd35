"""Steps that only look: wait, extract and assert."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from iris.actions.binding import decide, focus_for, on_target, retry
from iris.actions.context import Act, Bound
from iris.errors import NotYet, Refusal
from iris.page.survey import Focus
from iris.text import quoted

_PAGE = Focus(listeners=())


async def wait(act: Act) -> None:
    if act.step.has_target:
        await on_target(act, lambda bound: bound.call("read", what="identity"))
        return
    clock = act.workspace.clock
    end = clock.now_ms() + float(act.value) * 1000
    while (left := end - clock.now_ms()) > 0:
        await act.workspace.port.pause(min(left, 100))
        await act.clear()  # A long wait can be cancelled.


async def _of_page(act: Act, what: str) -> str:
    if what == "text":
        return (await act.workspace.survey(_PAGE)).page_map.visible_text
    tab = await act.workspace.arrive()
    return tab.url if what == "url" else str(await tab.call(await tab.document(), "title"))


def _records(table: dict[str, Any]) -> list[Any]:
    """A row is a dict under a row of headings, else a list."""
    rows: list[list[str]] = table["rows"]
    if not table["headed"]:
        return rows
    seen: Counter[str] = Counter()
    names = []
    for column, heading in enumerate(rows[0], 1):
        seen[heading] += 1
        names.append(
            f"column {column}" if not heading else heading if seen[heading] == 1 else f"{heading} {seen[heading]}"
        )
    return [dict(zip(names, row, strict=False)) for row in rows[1:]]


async def extract(act: Act) -> None:
    what = act.value or "text"
    if what == "table" and not act.step.has_target:
        act.step = act.step.model_copy(update={"element_selector": "table,[role=table],[role=grid]"})
    if what in ("url", "title") or not (act.step.has_target or act.chosen_ref):
        act.output = await retry(act, lambda: _of_page(act, what))
        return
    found = await on_target(act, lambda bound: bound.call("read", what=what))
    if what == "table":
        act.output = _records(found)
    elif what == "value" and "value" not in found and "checked" in found:
        act.output = str(found["checked"]).lower()
    elif found.get("text") is None:
        raise Refusal("not_found", f"it has no attribute {quoted(what[1:])}")
    else:
        act.output = found["text"]


def contains(text: str, wanted: str) -> bool:
    """Spacing and case aside; but "Order 12" is not in "Order 123", nor "saved" in "unsaved"."""
    words = " ".join(wanted.casefold().split())
    # A link or an icon beside punctuation adds a space that nobody sees.
    pattern = " ?".join(map(re.escape, re.findall(r"\w+(?: \w+)*|[^\w\s]", words)))
    before = r"(?<![a-z\d])" if re.match(r"[a-z\d]", words) else ""
    after = r"(?![.,]?\d)" if words[-1:].isdigit() else ""
    return bool(re.search(before + pattern + after, " ".join(text.casefold().split())))


async def check(act: Act) -> None:
    condition, wanted = act.step.asserted_condition, act.value

    def require(passes: bool, otherwise: str) -> None:
        if not passes:
            raise NotYet("assertion_failed", otherwise)

    async def on_element(bound: Bound) -> None:
        found = await bound.call("read", what="text")
        text = found["text"]
        passes = {
            "visible": True,
            "contains": condition == "contains" and contains(text, wanted),
            "equals": text.split() == wanted.split(),
            "checked": found.get("checked") is True,
            "unchecked": found.get("checked") is False,
            "enabled": not found["disabled"],
            "disabled": found["disabled"],
        }[condition]
        comparing = condition in ("contains", "equals")
        require(
            passes, f"it reads {quoted(text, 200)}, not {quoted(wanted)}" if comparing else f"it is not {condition}"
        )

    async def on_page() -> None:
        if condition == "absent" and act.step.has_target:
            survey = await act.workspace.survey(focus_for(act.step))
            choice = await decide(act.workspace, survey, act.step, frozenset({"name", "context"}))
            require((choice.element is None or choice.healed) and choice.reason != "ambiguous", "it is still there")
        elif condition in ("url", "title"):
            text = await _of_page(act, condition)
            require(wanted in text, f"the {condition} is {quoted(text, 200)}, which lacks {quoted(wanted)}")
        else:
            there = contains(await _of_page(act, "text"), wanted)
            require(
                there != (condition == "absent"),
                f"the page {'still says' if there else 'does not say'} {quoted(wanted)}",
            )

    if act.step.has_target and condition not in ("absent", "url", "title"):
        await on_target(act, on_element)
    else:
        await retry(act, on_page)
