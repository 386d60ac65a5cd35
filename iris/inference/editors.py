"""Typing in a rich editor. Replacing its whole text would lose the formatting, so there each stretch is appended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from iris.inference.events import Edit, Event

# An editor makes a link of an address by itself, and does so again on replay.
_AUTOMATIC = frozenset({"a"})


def keeping_formats(events: Sequence[Event]) -> Iterator[Event]:
    edits = [(event.node, event.edit) for event in events if event.edit and event.edit.rich]
    first = {node: edit for node, edit in reversed(edits) if edit.kind == "text"}
    formatted = {node for node, edit in edits if edit.formats - _AUTOMATIC or edit.formatted}
    formatted |= {node for node, edit in first.items() if edit.before and edit.formats}
    for event in events:
        edit = event.edit
        if edit is None or not edit.rich:
            yield event
        elif event.node not in formatted:
            if edit.kind == "text":
                yield event
        elif edit.kind == "text":
            yield from _stretch(event, edit)
        else:
            yield event


def _stretch(event: Event, edit: Edit) -> Iterator[Event]:
    value = event.value or ""
    if edit.formats - edit.formats_at_first - _AUTOMATIC:  # Pasted, or made from marks such as "**".
        yield replace(event, gap="formatting")
    elif event.value is None or not (edit.formats or edit.before):
        yield event
    elif not value.startswith(edit.before):
        yield replace(event, gap="formatting") if edit.formats else event
    elif added := value[len(edit.before) :].lstrip("\n"):  # The key that broke the line is a step of its own.
        yield replace(event, value=added, edit=replace(edit, kind="append"), afresh=True)
