"""The `extract` step: one value, or a list that is whole or refused."""

from __future__ import annotations

from typing import Any

from iris.actions.binding import on_target, retry
from iris.actions.context import StepContext
from iris.actions.lists import ListReader
from iris.actions.observing import _of_page
from iris.actions.paging import Pager
from iris.actions.rows import Row, View, records
from iris.actions.scrolling import check_answers, fetching
from iris.actions.waiting import has_settled
from iris.errors import NotYet, Refusal
from iris.lessons.conditions import text_between
from iris.lessons.steps import Extract
from iris.text import quoted

# Nothing shows that a timer is about to fill a table.
_EMPTY_MS = 3_000


async def extract(step: StepContext, command: Extract) -> Any:
    what = command.what
    if what == "table" or step.filled.fields:
        return await _list(step)
    if what in ("url", "title") or not step.has_target:
        return await retry(step, lambda: _of_page(step, what))
    found = await on_target(step, lambda bound: bound.call("read", what=what))
    if what == "value" and "value" not in found and "checked" in found:
        return str(found["checked"]).lower()
    if found.get("text") is None:
        raise Refusal("not_found", f"it has no attribute {quoted(what[1:])}")
    if step.filled.between is None:
        return found["text"]
    if part := text_between(found["text"], *step.filled.between):
        return part
    raise Refusal("not_found", f"it reads {quoted(found['text'], 200)}, which does not fit `between`")


async def _list(step: StepContext) -> list[Any] | None:
    reader = ListReader(step)
    first = await retry(step, lambda: _first_page(step, reader))
    if step.filled.fields and not first.rows:
        return []
    rows = await Pager(step, reader).follow(first) if step.filled.next else first.rows
    if rows is None:
        return None
    if first.lacks_rows(len(rows)):
        way_out = "" if step.filled.next else ". If it has pages, give the step a `next`"
        total = (first.declared or 0) - len(first.head)
        raise Refusal("incomplete", f"it says that it has {total:,} rows, and only {len(rows):,} were found{way_out}")
    if step.filled.fields:
        _check_fields(step, rows)
        return [{name: row.cells[name] for name in step.filled.fields} for row in rows]
    # The foot of one page says nothing of them all.
    return records(first.head, rows if step.filled.next else [*rows, *first.foot])


async def _first_page(step: StepContext, reader: ListReader) -> View:
    after = step.workspace.activity.aftermath
    may_be_none = step.filled.optional and step.filled.fields and await has_settled(step)
    try:
        view = await reader.open()
    except NotYet as miss:
        if not (may_be_none and miss.reason == "not_found"):
            raise
        check_answers(step, after)
        return View()
    if view.busy or (view.empty and fetching(step, after.began_ms)):
        raise NotYet("still_loading", "it is still loading")
    if (view.empty or view.tentative) and view.scripted:
        if step.deadline.spent_ms < _EMPTY_MS and step.deadline.left_ms > 200:
            raise NotYet("still_loading", "it has no rows yet")
        if view.empty:
            check_answers(step, after)
    return await reader.whole(view)


def _check_fields(step: StepContext, rows: list[Row]) -> None:
    for name, field in (step.filled.fields or {}).items():
        if not field.optional and all(row.cells[name] is None for row in rows):
            raise Refusal(
                "not_found",
                f"none of its {len(rows):,} matches has the field {quoted(name)}. If that is right, mark it `optional`",
            )
