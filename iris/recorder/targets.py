"""Describe a step's element so that it can be found again: with other data, and after a redesign."""

from __future__ import annotations

import re
from collections.abc import Sequence

from iris.lessons.browser_schema import BrowserLessonStep, DropTarget, RecordKey
from iris.lessons.parameters import literal, names_in
from iris.lessons.steps import ACTIONS
from iris.mapper.elements import MappedElement
from iris.matching import dom
from iris.matching.contexts import SEPARATOR
from iris.matching.text import LITERAL
from iris.recorder.event_log import Event, Sighting
from iris.recorder.parameters import Values

# Their names are the site's own words, whatever was typed.
_FIELDS = ("textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider")
_COMMANDS = ("button", "tab", "menuitem")


def describe(step: BrowserLessonStep, event: Event, values: Values) -> None:
    """Set the step's element fields."""
    given, seen = event.given, event.target
    if event.point and not (seen and seen.element.name and seen.element.role in (*_COMMANDS, "link")):
        step.point = event.point
    elif given and not given.has_target and not given.point:
        return
    elif given and (
        seen is None or (not ACTIONS[event.action].praxic and not given.element_ref and not given.evidence)
    ):
        # What is read has another text each time, so only the caller can say what identifies it.
        step.element_role = given.element_role
        step.element_name = given.element_name and values.template(given.element_name)
        step.element_context = given.element_context and values.template(given.element_context)
        step.element_selector = given.element_selector and values.template(given.element_selector, follow=False)
    elif seen:
        step.element_role, step.element_bounds = seen.element.role, seen.element.bounds
        step.follows = [values.key(key) for key in values.dependencies.keys_for(event, seen)]
        step.element_name, step.element_context = _name_and_context(seen, event, values, step.follows)
        if (
            not step.follows
            and ACTIONS[event.action].praxic
            and not ACTIONS[event.action].operates
            and not seen.evidence.twins
            and not names_in(step.element_context)
        ):
            step.element_context = None  # It may be the very menu that the hover opens.
        step.evidence = values.evidence(seen.evidence)
        if not (step.follows or names_in(step.element_name) or names_in(step.element_context)):
            step.element_selector = _selector(seen, values, event.uploads)


def drop_target(seen: Sighting, event: Event, values: Values) -> DropTarget:
    name, context = _name_and_context(seen, event, values, ())
    selector = None if name else _selector(seen, values)
    role = None if seen.element.role == "text" else seen.element.role
    return DropTarget(element_role=role, element_name=name, element_context=context, element_selector=selector)


def _name_and_context(
    seen: Sighting, event: Event, values: Values, keys: Sequence[RecordKey]
) -> tuple[str | None, str | None]:
    element = seen.element
    own = element.name.strip("\u200b\ufeff ")
    if keys:
        name, context = values.template(own, follow=False), values.template(seen.context or "", follow=False)
        if all(key.by == "text" for key in keys):
            names = [key.value for key in keys if LITERAL[key.recorded or ""] == LITERAL[own]]
            name = names[0] if names else name
            context = SEPARATOR.join(key.value for key in keys if key.value != name)
        return name or None, context or None
    sources = [entry for entry in values.dependencies.entries if entry.text in own]
    # Typing "Save" into a field does not make data of the button that was beside it all along.
    follow = element.role not in _FIELDS and any(values.dependencies.may_name(e, event, seen) for e in sources)
    name, context = values.template(own, follow=follow), values.template(seen.context or "")
    if names_in(name) and not names_in(context) and not seen.evidence.twins:
        context = ""  # The rest of the row belongs to the recorded value.
    elif names_in(context):
        # Beside the value there may be a row number or a date, which the next value's row will not share.
        alone = [
            t for cell in sorted(seen.own_cells) if values.source(cell) and (t := values.template(cell)) in context
        ]
        context = alone[0] if alone else context
    return name or None, context if context and context != name else None


def has_stable_selector(element: MappedElement) -> bool:
    """Whether it has an id that a person chose, and that counts no position."""
    chosen = element.attributes.get("id", "")
    return bool(re.fullmatch(r"#[\w-]+", element.selector) and dom.ID_WORDS[chosen] and not dom.is_counted(chosen))


def _selector(seen: Sighting, values: Values, uploads: bool = False) -> str | None:
    """Only one that a person chose, unless nothing else can bring the element onto a map."""
    element = seen.element
    stable = has_stable_selector(element)
    unlisted = uploads or (not element.interactive and not element.name)
    return literal(element.selector) if (stable or unlisted) and not values.reveals(element.selector) else None
