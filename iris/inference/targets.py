"""Describe a step's element so that it can be found again: with other data, and after a redesign."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from iris.actions.widgets import date_text
from iris.inference.dependencies import with_name
from iris.inference.events import Event
from iris.inference.names import is_named_by_value
from iris.inference.parameters import Values
from iris.inference.picks import pick_of, title_pick
from iris.inference.views import RecordedTarget
from iris.lessons.browser_schema import BrowserLessonStep, DropTarget, RecordKey
from iris.lessons.parameters import literal, names_in
from iris.lessons.steps import ACTIONS
from iris.mapper.elements import MappedElement
from iris.matching import dom, keys, roles
from iris.matching.contexts import SEPARATOR, cells
from iris.matching.records import record_of
from iris.matching.text import LITERAL
from iris.wire.fields import holds_value

_SECTION_LENGTH = 80  # As `js/src/map/element.js` cuts it.
# Their names are the site's own words, whatever was typed.
_FIELDS = ("textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider")
_SWITCH_PX = 60
_COMMANDS = ("button", "tab", "menuitem")


def describe(step: BrowserLessonStep, event: Event, values: Values) -> None:
    """Set the step's element fields."""
    given, seen = event.given, event.target
    if event.point and not (seen and seen.element.name and seen.element.role in (*_COMMANDS, "link")):
        step.point = event.point
    elif given and not (given.has_target or given.point or given.element_context):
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
        _describe_seen(step, event, seen, values)


def _describe_seen(step: BrowserLessonStep, event: Event, seen: RecordedTarget, values: Values) -> None:
    step.element_role, step.element_bounds = seen.element.role, seen.element.bounds
    found = values.dependencies.keys_for(event, seen)
    step.follows = [values.key(key) for key in _among_hits(found, event, seen, values) or found]
    step.element_name, step.element_context = _name_and_context(seen, event, values, step.follows)
    step.evidence = values.evidence(seen.evidence)
    if event.meant and event.meant["kind"] == "date":
        step.evidence.date_like = date_text.example_of(event.meant.get("text", ""), event.meant["value"])
    follows = step.follows or names_in(step.element_name) or (names_in(step.element_context) and not _is_fixture(seen))
    spec = ACTIONS[event.action]
    if not follows and (search := values.dependencies.search_above(event, seen)):
        step.element_context, follows = search, [search]
    pick = pick_of(event, seen, values.traffic) if spec.praxic and not follows else None
    if pick and not values.reveals(pick.text) and (spec.operates or pick.rule == "record_in_a_list"):
        (key,) = [pick.key] if pick.key.name else with_name([pick.key], seen)
        step.follows = [values.key(values.pick(event, replace(pick, key=key)))]
    if step.follows:  # What stands beside a record is its neighbours' data.
        step.evidence.nearby_text = ""
        step.evidence.context *= step.follows[0].by == "pick"
    elif spec.praxic and not spec.operates and not names_in(step.element_context):
        step.element_context = None  # It may be the very menu that the hover opens.
    if not step.follows and seen.evidence.twins and _is_fixture(seen):
        step.evidence.placed = True
        event.note("known_by_its_place", "it has twins, and belongs to no record")
    if not (step.follows or names_in(step.element_name) or names_in(step.element_context)):
        step.element_selector = _selector(seen, values, event.uploads)


def _among_hits(found: Sequence[RecordKey], event: Event, seen: RecordedTarget, values: Values) -> list[RecordKey]:
    """A search or a filter only narrowed the list, so the record that was then picked is a value of its own."""
    shown = values.dependencies.narrowing(found, seen) if found and found[0].by == "unknown" and seen.others else None
    if shown is None:
        return []
    filled = [key.model_copy(update={"value": key.recorded}) for key in shown]
    rivals = [other for other in seen.others if all(keys.shows(key, other) for key in filled)]
    pick = title_pick("one_of_the_hits", seen, rivals)
    if pick is None or values.reveals(pick.text):
        return []
    values.dependencies.titles.clear()
    # Another search may leave the recorded record among its hits, so no run falls back on it.
    own = values.pick(event, pick, required=True).model_copy(update={"by": "text"})
    return with_name([own, *(key for key in shown if key.part is None)], seen)


def shows_its_value(event: Event, later: Sequence[Event]) -> bool:
    """A control whose name became the value that was chosen in it, or that was picked next."""
    element = event.element
    if element is None or element.role not in ("button", "clickable", "link", "combobox", "text"):
        return False
    if event.meant:
        return bool(event.meant.get("shows")) or is_named_by_value(element)
    now = later[1].view.at(element) if len(later) > 1 and later[1].view and event.clicks else None
    picked = later[0].element.name if now and later[0].element and later[0].document == later[1].document else ""
    return (
        bool(now and picked) and holds_value(now.name if now else "", picked) and not holds_value(element.name, picked)
    )


def classes_turned(event: Event, later: Sequence[Event]) -> tuple[list[str], list[str]]:
    """What a click added to, and took from, the classes of something small that has no role and no text."""
    element, view = event.element, later[0].view if later else None
    if not (event.clicks and element and view and view.document == event.document) or event.ticks is not None:
        return [], []
    small = element.role == "clickable" and element.name_inferred and element.bounds.height < _SWITCH_PX
    now = view.at(element) if small and not element.text else None
    old, new = ({*each.attributes.get("class", "").split()} for each in (element, now or element))
    return sorted(new - old), sorted(old - new)


def was_given_the_focus(event: Event, previous: Event) -> bool:
    """A field that the page does not name, and that the step before brought up or typed in."""
    field = event.element
    if not (event.target and field and field.focused and roles.is_field(field)) or (
        field.name and not field.name_inferred
    ):
        return False
    if event.key:
        return previous.types and previous.node == event.node
    return event.types and not ACTIONS[previous.action].enters_data and event.target.since > previous.serial


def _is_fixture(seen: RecordedTarget) -> bool:
    """Whether it is a part of a form or of a dialog, and none of its twins is the same control of another record."""
    element, shape = seen.element, dom.SHAPE[seen.element.path]
    if not record_of(element).title and roles.is_field(element):
        return True  # A line of a form, which has nothing but its place.
    alone = not any(
        e.name == element.name and dom.SHAPE[e.path] == shape for e in seen.view.elements if e.path != element.path
    )
    if alone and seen.others and "tr" not in shape:
        return True  # An entry of a menu, whose neighbours have other names.
    return alone and not dom.in_row(element.path) and (element.in_dialog or "form" in shape or not element.record)


def drop_target(seen: RecordedTarget, event: Event, values: Values) -> DropTarget:
    name, context = _name_and_context(seen, event, values, ())
    selector = None if name else _selector(seen, values)
    role = None if seen.element.role == "text" else seen.element.role
    return DropTarget(element_role=role, element_name=name, element_context=context, element_selector=selector)


def _name_and_context(
    seen: RecordedTarget, event: Event, values: Values, follows: Sequence[RecordKey]
) -> tuple[str | None, str | None]:
    element = seen.element
    own = element.name.strip("\u200b\ufeff ")
    if follows:
        name, context = values.template(own, follow=False), values.template(seen.context or "", follow=False)
        if all(key.by == "text" for key in follows):
            names = [key.value for key in follows if LITERAL[key.recorded or ""] == LITERAL[own]]
            name = names[0] if names else name
            context = SEPARATOR.join(key.value for key in follows if key.value != name)
        return name or None, context or None
    sources = [entry for entry in values.dependencies.entries if entry.text in own]
    # Typing "Save" into a field does not make data of the button that was beside it all along.
    follow = (element.role not in _FIELDS or any(e.text == event.value for e in sources)) and any(
        values.dependencies.may_name(e, event, seen) for e in sources
    )
    name, context = values.template(own, follow=follow), values.template(seen.context or "")
    if names_in(name) and not names_in(context) and not seen.evidence.twins:
        context = ""  # The rest of the row belongs to the recorded value.
    elif names_in(context):
        # Beside the value there may be a row number or a date, which the next value's row will not share.
        alone = [
            t for cell in sorted(_own_cells(seen)) if values.source(cell) and (t := values.template(cell)) in context
        ]
        context = alone[0] if alone else context
        if seen.context in element.sections and len(seen.context or "") >= _SECTION_LENGTH - 1:
            # The map cuts a long heading, and a longer value moves the cut. One more word shows where the value ends.
            context = re.sub(r"(\}\}\W+\w+)[^{}]*$", r"\1", context)
    return name or None, context if context and context != name else None


def _own_cells(seen: RecordedTarget) -> set[str]:
    """The cells of its row that no twin's row has."""
    element = seen.element
    twins = (
        e for e in seen.view.elements if (e.role, e.name) == (element.role, element.name) and e.path != element.path
    )
    return set(cells(element.context)).difference(*(cells(twin.context) for twin in twins))


def has_stable_selector(element: MappedElement) -> bool:
    """Whether it has an id that a person chose, and that counts no position."""
    chosen = element.attributes.get("id", "")
    return bool(re.fullmatch(r"#[\w-]+", element.selector) and dom.ID_WORDS[chosen] and not dom.is_counted(chosen))


def _selector(seen: RecordedTarget, values: Values, uploads: bool = False) -> str | None:
    """Only one that a person chose, unless nothing else can bring the element onto a map."""
    element = seen.element
    stable = has_stable_selector(element)
    unlisted = uploads or (not element.interactive and not element.name)
    return literal(element.selector) if (stable or unlisted) and not values.reveals(element.selector) else None
