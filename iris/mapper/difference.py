"""What changed between two maps. Moving and scrolling are not changes."""

from __future__ import annotations

import re
from collections import Counter

from iris.frozen import Frozen
from iris.mapper.elements import MapContent, MappedElement
from iris.mapper.text import leading, line_texts, tag

_STATE = ("value", "options", "checked", "selected", "expanded", "disabled", "readonly", "invalid", "inert")
# These come and go with the focus and the scroll position.
_PASSING = re.compile(r" (?:focused|covered)(?=[ \]])")


class MapDiff(Frozen):
    url: str | None = None
    """The later map's URL, if it differs."""
    added: list[MappedElement]
    removed: list[MappedElement]
    changed: list[MappedElement]
    """As they are now: the same refs, with another value or state."""
    added_lines: list[str]
    removed_lines: list[str]

    def __bool__(self) -> bool:
        return bool(self.url or self.added or self.removed or self.changed or self.added_lines or self.removed_lines)

    def to_text(self, max_tokens: int | None = None) -> str:
        """New and changed lines after `+`, then the refs and the text that are gone."""
        lines = [f"Now at {self.url[:200]}"] if self.url else []
        lines += (f"+ {line}" for line in self.added_lines)
        if gone := [element.ref_id for element in self.removed if element.interactive]:
            lines.append(f"- refs: {' '.join(gone[:20])}" + (f" and {len(gone) - 20} more" if len(gone) > 20 else ""))
        lines += (f"- {line[:120]}" for line in self.removed_lines)
        if max_tokens is not None and len(kept := leading(lines, max_tokens - 25)) < len(lines):
            return "\n".join([*kept, f"(Left out: {len(lines) - len(kept)} more changes. Map the page to see them.)"])
        return "\n".join(lines) or "No change."


def _differs(old: MappedElement, new: MappedElement) -> bool:
    covered = old.covered != new.covered and not (old.offscreen or new.offscreen)
    return covered or any(getattr(old, state) != getattr(new, state) for state in _STATE)


def compare(earlier: MapContent, later: MapContent) -> MapDiff:
    before = {element.ref_id: element for element in earlier.elements}
    changed = [e for e in later.elements if e.ref_id in before and _differs(before[e.ref_id], e)]
    after = {element.ref_id for element in later.elements}
    old_lines, new_lines = line_texts(earlier), line_texts(later)
    unmatched = Counter(_PASSING.sub("", text) for _, text in old_lines)
    added_lines = []
    for _, text in new_lines:
        steady = _PASSING.sub("", text)
        if unmatched[steady] > 0:
            unmatched[steady] -= 1
        else:
            added_lines.append(text)
    shown = set(re.findall(r"\[(e\d+) ", "\n".join(added_lines)))
    added_lines += (tag(e) for e in changed if e.ref_id not in shown and e.bounds.width)
    return MapDiff(
        url=later.url if later.url != earlier.url else None,
        added=[element for element in later.elements if element.ref_id not in before],
        removed=[element for element in earlier.elements if element.ref_id not in after],
        changed=changed,
        added_lines=added_lines,
        removed_lines=[text for text in unmatched.elements() if not re.search(r"\[e\d+ ", text)],
    )
