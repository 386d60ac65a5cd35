"""How two versions of a lesson differ, in the words of `iris lessons show`, without passwords."""

from __future__ import annotations

import difflib
from typing import Any, NamedTuple

from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import masked
from iris.lessons.tree import walk
from iris.lessons.wording import describe_step
from iris.text import printable, quoted

_BOOKKEEPING = {"order", "steps", "else_steps", "on_start_page"}
_RECORDED = {"evidence", "element_bounds", "element_ref"}


class _Entry(NamedTuple):
    label: str
    words: str
    data: dict[str, Any]


def _entries(lesson: BrowserLesson) -> list[_Entry]:
    shown, entries = masked(lesson), []
    if shown.start_url:
        entries.append(_Entry("starts at", quoted(shown.start_url, 200), {}))
    if shown.setup:
        entries.append(_Entry("logs in with", quoted(shown.setup), {}))
    for name, parameter in shown.parameters.items():
        default = "" if parameter.default is None else f" (default {quoted(parameter.default)})"
        entries.append(_Entry("parameter", name + (" (secret)" if parameter.secret else default), {}))
    for path, step in walk(shown):
        data = step.model_dump(mode="json", exclude_defaults=True, exclude=_BOOKKEEPING)
        entries.append(_Entry(f"{path}.", describe_step(step), {**data, "": path.count(".")}))
    return entries + [_Entry("gap", gap.description or gap.kind, {}) for gap in shown.gaps if not gap.accepted]


def _change(before: _Entry, after: _Entry) -> str:
    """Of a step whose words are the same."""
    keys = [key for key in {**before.data, **after.data} if before.data.get(key) != after.data.get(key)]
    named = (
        "moved" if not key else "what follows it" if key == "expect" else "evidence" if key in _RECORDED else key
        for key in keys
    )
    return f"~ {after.label} {after.words}  ({', '.join(dict.fromkeys(named))})"


def difference(old: BrowserLesson, new: BrowserLesson) -> list[str]:
    """A line for each thing that went (-), came (+) or changed in a detail (~)."""
    before, after, lines = _entries(old), _entries(new), list[str]()
    matcher = difflib.SequenceMatcher(None, [e.words for e in before], [e.words for e in after], autojunk=False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        went, came = before[start:end], after[new_start:new_end]
        if tag == "equal":
            lines += (_change(a, b) for a, b in zip(went, came, strict=True) if a.data != b.data)
        else:
            lines += (f"{mark} {e.label} {e.words}" for mark, some in (("-", went), ("+", came)) for e in some)
    return [*map(printable, lines)]
