"""The kinds of thing that a recording can see but not replay."""

from __future__ import annotations

from iris.lessons.browser_schema import Gap
from iris.masking import Masker
from iris.recorder.event_log import Event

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
}


def gap_of(event: Event, steps_before: int, masker: Masker) -> Gap:
    element = event.target.element if event.target else None
    place = f" ({element.describe()})" if element and element.interactive and element.name else ""
    return Gap(kind=event.gap, description=masker.text(DESCRIPTIONS[event.gap] + place), after_step=steps_before)
