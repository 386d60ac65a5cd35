"""Give each recorded step what must follow it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit

from iris.batch.plan import pinned_fields
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.parameters import whole_name
from iris.lessons.steps import ACTIONS, spec_of
from iris.masking import Masker
from iris.matching.contexts import cells
from iris.matching.rows import KIND, Kind
from iris.outcomes.learning import Learner, Observed
from iris.page.traffic import Request
from iris.recorder.event_log import Event


def add_expectations(
    done: Sequence[tuple[Event, BrowserLessonStep]], masker: Masker, earlier: Iterable[Request]
) -> None:
    """`earlier` holds the requests that the start page made of its own accord."""
    last_in_tab = {*{event.page: event for event, _ in done if event.aftermath}.values()}
    observed, values = [], dict[str, str]()
    for event, step in done:
        entered = (event.value or "") if ACTIONS[event.action].enters_data else ""
        name = whole_name(step.action_value) if entered else None
        values |= {name: entered} if name else {step.output: event.output} if step.output and event.output else {}
        attributes = event.target.element.attributes if event.target else {}
        # When a pop-up has closed, the page that moved on may be its opener.
        closed = bool(event.page and event.page.opener and event.page.gone) and event in last_in_tab
        names = f"{attributes.get('name', '')} {attributes.get('id', '')}"
        picked = _picked(event) if pinned_fields(step) else []
        observed.append(Observed(spec_of(step), event.url, event.aftermath, entered, name, names, picked, not closed))
        observed[-1].caption = step.element_name
    learner = Learner(observed, values, masker.secrets, earlier)
    for each, (event, step) in zip(observed, done, strict=True):
        if not (event.aftermath and event.aftermath.downloads):
            step.expect = learner.expectation(each)


def _picked(event: Event) -> list[str]:
    """A parameter led to this row or link, so all that is in it is data too, as is the name in its address."""
    if event.target is None:
        return []
    element = event.target.element
    row = [cell for cell in cells(element.context) if KIND[cell] is Kind.IDENTITY and cell != element.name]
    *path, last = unquote(urlsplit(element.attributes.get("href", "")).path).rstrip("/").split("/")
    named = any(char.isdigit() for char in "".join(path)) or any(
        text.casefold() in map(str.casefold, path) for text in (element.name, *row)
    )
    return row if named else [*row, last]
