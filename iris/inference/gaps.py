"""The kinds of thing that a recording can see but not replay."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from iris.inference.dependencies import with_name
from iris.inference.events import Event
from iris.inference.names import first_name
from iris.inference.parameters import Values
from iris.inference.picks import title_pick
from iris.lessons.browser_schema import BrowserLessonStep, Gap
from iris.lessons.parameters import names_in
from iris.masking import Masker
from iris.outcomes.pages import shows_whole

DESCRIPTIONS = {
    "unknown_target": "the page answered input on something that Iris cannot describe",
    "mouse_button": "the page answered a middle or extra mouse button",
    "held_key": "a key other than Shift, Control, Alt or Meta was held during a press",
    "modified_drag": "a drag was made with a key held, or with the right button",
    "wheel": "the page took the wheel for itself, as for zooming",
    "dropped_file": "a file was dropped on the page from outside it",
    "pasted_file": "a file or picture was pasted",
    "pasted_outside": "something from outside the recording was pasted, and not into a field",
    "copied_unseen": "text was copied and pasted, and Iris cannot tell where on the page it came from",
    "pasted_changed": "copied text was changed after it was pasted",
    "file_picker": "a file dialog opened, and Iris did not see what was chosen",
    "download": "a file was downloaded by something other than a click, so a replay would not save it",
    "editor_text": "a code editor was changed that draws only a part of its text, so Iris could not read it",
    "formatting": "formatted text was edited other than by typing at its end, or formatting a selection",
    "edited_text": "a text was changed in several places, so a replay would write this record's whole text",
    "unexplained_text": "a field's text changed and was sent, and Iris did not see it typed",
    "unknown_record": "the record that was picked does not show the value that was searched for",
    "unseen_key": "the search's one hit does not show what was searched for, so another value may find a wrong record",
    "not_found_again": "Iris cannot tell the element from others like it",
    "other_records": "Iris finds the element only in the recorded record",
}
_QUESTIONS = {
    "edited_text": "Should every run write the whole text?",
    "unseen_key": "Does this search find only exact matches?",
    "not_found_again": "Keep the step, and choose the element when a run stops there?",
    "other_records": "Keep it for that record alone?",
}


def gap_of(event: Event, steps_before: int, masker: Masker) -> Gap:
    element = event.target.element if event.target else None
    place = f" ({element.describe()})" if element and element.interactive and element.name else ""
    description = masker.text(DESCRIPTIONS[event.gap] + place)
    return Gap(kind=event.gap, description=description, question=_QUESTIONS.get(event.gap, ""), after_step=steps_before)


def offer_a_pick(gap: Gap, event: Event, values: Values) -> None:
    """Where a search does not say which record is meant, a run can name the record as well."""
    if event.target and (pick := title_pick("", event.target)):
        name, (key,) = values.free_name(first_name(pick.labels, "record")), with_name([pick.key], event.target)
        gap.offer = values.key(key.model_copy(update={"value": f"{{{{{name}}}}}", "by": "text"}))
        gap.question = f"Should each run name the record, in a parameter `{name}`?"


def unseen_keys(done: Sequence[tuple[Event, BrowserLessonStep]], masker: Masker) -> list[Gap]:
    """A hit that does not show its key must open a record that does, before anything is written."""
    gaps, asked = [], set[str]()
    for at, (event, step) in enumerate(done):
        for key in (key for key in step.follows if key.by == "only_hit" and not key.column and key.value not in asked):
            asked.add(key.value)
            writing = (n for n, (_, s) in enumerate(done) if n >= at and s.needs_a_write)
            if (end := next(writing, None)) is None:
                continue
            expect, afters = done[end][1].expect, [each.aftermath for each, _ in done[at:end] if each.aftermath]
            if expect and shows_whole(key.recorded or "", afters):
                expect.shown += names_in(key.value)
                event.note("key_shown_later", f"the record that it opens shows {key.value}")
            else:
                gaps.append(gap_of(replace(event, gap="unseen_key"), at, masker))
    return gaps


def unexplained_text(event: Event, following: Event, values: Values) -> bool:
    """Whether a text that was clicked into had changed by the next gesture, with nothing typed, and was then sent."""
    field, after = event.element, event.aftermath
    if not (event.clicks and field and following.view) or field.role != "textbox" or field.tag == "input":
        return False
    now = following.view.at(field)
    changed = now is not None and now.value and now.value != field.value and not (after and after.messages)
    return bool(now and changed and following.node != event.node and values.traffic.place_of(now.value or "", event))
