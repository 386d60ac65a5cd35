"""A click that only put a notice out of the way is optional, since the notice may not come another day."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from iris.inference.events import Event
from iris.inference.views import meaning
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.parameters import placeholders
from iris.lessons.steps import ACTIONS, is_plain_click
from iris.matching import dom

# A notice that is answered by a write is the job's business, unless all else fits and it is about this.
_CONSENT = re.compile(r"cookie|consent|privacy|gdpr|tracking|dismiss", re.IGNORECASE)


def mark_dismissals(done: Sequence[tuple[Event, BrowserLessonStep]]) -> None:
    before: Event | None = None
    for (event, step), (following, _) in itertools.pairwise(done):
        if (
            is_plain_click(step)
            and not placeholders(step.model_copy(update={"expect": None}))
            and _dismisses(event, step, before, following)
        ):
            event.note("dismisses_a_notice", "its target went, and nothing came of it")
            step.optional, step.expect, step.on_start_page = True, None, False
        else:
            before = event


def _dismisses(event: Event, step: BrowserLessonStep, before: Event | None, following: Event) -> bool:
    seen, after = event.target, event.aftermath
    left = (
        seen
        and following.view
        and following.document == event.document
        and meaning(seen.element, False) not in following.view.meanings
    )
    if not (seen and after and left) or after.navigation or after.tabs or after.downloads:
        return False
    element = seen.element
    # What a press brought up is part of the job, as is a dialog that the job has filled in.
    if before and before.document == event.document and ACTIONS[before.action].operates:
        opened = ACTIONS[before.action].presses and seen.since > before.serial
        if opened or (before.target and before.target.element.in_dialog and element.in_dialog):
            return False
    if following.target and following.target.since > event.serial and not element.in_dialog:
        return False  # It brought up what the next step needs.
    if not element.in_dialog and (dom.in_row(element.path) or any(not line.gone for line in after.shown)):
        return False
    writes = step.expect.writes if step.expect else []
    about = " ".join((element.name, element.context, element.nearby_text, *element.sections, *(w.url for w in writes)))
    return not writes or (not any(write.carries for write in writes) and bool(_CONSENT.search(about)))
