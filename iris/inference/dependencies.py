"""Which of the values entered so far led to a step's target, and how. Pure: it reads only the log."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote_plus

from iris.equivalence import folded, is_telling, squeezed
from iris.inference.events import Event
from iris.inference.views import RecordedTarget
from iris.lessons.browser_schema import RecordKey
from iris.lessons.steps import ACTIONS
from iris.mapper.elements import MappedElement
from iris.matching import dom, keys, records, roles, rows, vocabulary
from iris.matching.contexts import mentions
from iris.matching.records import FRAGMENT, WHOLE, Cell, record_of
from iris.matching.text import LITERAL, WORD_SET
from iris.wire.fields import places_of

_COMMANDS = ("button", "tab", "menuitem")
_RULES = {"text": "shows_the_value", "only_hit": "only_hit", "unknown": "key_not_shown"}
_SEARCH_LABEL = re.compile(r"search|filter|find|query|look ?up|such|cherch|busca|検索|搜索", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A value that a step entered or read."""

    text: str
    placeholder: str
    event: Event

    @property
    def field(self) -> MappedElement | None:
        return self.event.target.element if self.event.target and ACTIONS[self.event.action].enters_data else None

    @property
    def is_telling(self) -> bool:
        """Two letters may be a country's code, and the page shows those as they are."""
        return is_telling(self.text) or (len(self.text) == 2 and self.text.isalpha())

    @property
    def in_search_box(self) -> bool:
        field = self.field
        return field is not None and (field.role == "searchbox" or "search" in field.sections)

    @property
    def looks_like_search(self) -> bool:
        """By its label, which is never enough alone."""
        field = self.field
        return self.in_search_box or bool(field and _SEARCH_LABEL.search(f"{field.name} {field.attributes}"))


class Dependencies:
    """Is asked about each step in turn."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self.entries: list[Entry] = []
        self.titles: dict[str, list[RecordKey]] = {}
        """The records that values have picked so far."""
        self.keys: set[str] = set()
        """The placeholders that only say which of the site's records is meant."""

    def _since(self, entry: Entry, event: Event) -> list[Event]:
        return [each for each in self._events if entry.event.serial < each.serial < event.serial]

    def keys_for(self, event: Event, seen: RecordedTarget) -> list[RecordKey]:
        element = seen.element
        entries = [entry for entry in self._latest() if entry.text.strip()]
        # A search has one answer. What opens from its hit, such as a menu or a form, is not another.
        open_ones = (entry for entry in entries if entry.placeholder not in self.keys or _is_hit_again(entry, seen))
        searches = [entry for entry in open_ones if self._searched(entry, event, seen)]
        if searches and not any(key.column for key in _after_searching(searches, seen)):
            # That would block every other value, so a list that merely came after the value is not enough.
            searches = [entry for entry in searches if self._was_asked_for(entry, event, seen)]
        if searches:
            found = _after_searching(searches, seen)
            if found and found[0].by == "unknown":  # A value that picked this record earlier may still tell it.
                shown = [key for entry in entries if (key := _text_key(entry, element)) and key.value in self.keys]
                shown += [key for key in self.narrowing(found, seen) or () if key not in shown]
                found = with_name(shown, seen) if len(shown) > 1 and _singles_out(shown, seen) else found
            self.keys.update(entry.placeholder for entry in searches if not self._suggested(entry, seen))
        else:
            every = [entry for entry in reversed(self.entries) if entry.text.strip()]
            found = self._by_sight(every, event, seen) or self._carried_over(seen)
            self.keys.update(
                e.placeholder
                for e in every
                for key in found
                if key.value == e.placeholder and _was_listed(e, seen)
                if not (self._was_offered(e, event, seen) and self._suggested(e, seen))
            )
        for key in found:
            event.note(_RULES[key.by], f"{key.value}" + (f" is in its column {key.column}" if key.column else ""))
        title = _name_of_record(element) if found else ""
        # One that was typed, at once or word by word, is followed as any text is.
        if title and all(title != e.text for e in self.entries) and set(title.split()) - {e.text for e in self.entries}:
            self.titles.setdefault(title, [_unknown(key) for key in found])
        return found

    def narrowing(self, found: Sequence[RecordKey], seen: RecordedTarget) -> list[RecordKey] | None:
        """The keys of the searches that left several hits. None if a typed one is not to be seen in the record."""
        searches = [entry for entry in self._latest() if any(key.value == entry.placeholder for key in found)]
        shown = [_text_key(entry, seen.element) for entry in searches]
        part = (keys.mentions_value(entry.text, seen.element) or not entry.event.types for entry in searches)
        return [key for key in shown if key] if all(part) else None

    def _was_asked_for(self, entry: Entry, event: Event, seen: RecordedTarget) -> bool:
        """Whether the value went to a server before the list came, or took records off the list."""
        before = seen.before(entry.event.serial)
        later = [state.titles for state in seen.history if state.serial > entry.event.serial]
        narrowed = before is not None and any(titles and titles < before.titles for titles in later[:2])
        events = (entry.event, *self._since(entry, event)[:1])
        sent = any(places_of(r, entry.text) for each in events if each.aftermath for r in each.aftermath.messages)
        in_a_form = roles.holds_value(seen.element) and not dom.in_row(seen.element.path)
        return narrowed or ((entry.looks_like_search or sent) and not in_a_form)

    def search_above(self, event: Event, seen: RecordedTarget) -> str | None:
        """The search whose value heads the target's part of the page. One hit may look like no list at all."""
        element = seen.element
        titles = {folded(text) for text in (*element.sections[:1], element.context.partition(" | ")[0])}
        for entry in self._latest()[:1] if not roles.is_field(element) else ():
            fresh = entry.placeholder not in self.keys and len(self._since(entry, event)) < 2
            if fresh and entry.looks_like_search and entry.is_telling and folded(entry.text) in titles:
                self.keys.add(entry.placeholder)
                event.note("under_its_title", f"it stands under what was searched for, {entry.placeholder}")
                return entry.placeholder
        return None

    def _was_offered(self, entry: Entry, event: Event, seen: RecordedTarget) -> bool:
        """Whether the very text that was just typed was then picked among its like."""
        element = seen.element
        picked = entry.field and seen.others and element.name == entry.text and element.role not in _COMMANDS
        # The list came, or changed, with the typing or with the click into the field.
        earlier = [state.titles for state in seen.history if state.serial <= entry.event.serial][-2:]
        stirred = any(titles != seen.history[-1].titles for titles in earlier)
        return bool(picked) and stirred and not self._since(entry, event) and "navigation" not in element.sections

    def _suggested(self, entry: Entry, seen: RecordedTarget) -> bool:
        """Whether the list only offers values for a form's field, as opposed to the record that the job is about."""
        return (
            not entry.looks_like_search
            and "tr" not in dom.SHAPE[seen.element.path]
            and len(record_of(seen.element).cells) < 2
        )

    def _latest(self) -> list[Entry]:
        """Newest first, without what a field held before it was filled again."""
        latest: dict[object, Entry] = {}
        for entry in reversed(self.entries):
            field = entry.field
            latest.setdefault((field.role, field.name, field.path) if field else entry.placeholder, entry)
        return list(latest.values())

    def _searched(self, entry: Entry, event: Event, seen: RecordedTarget) -> bool:
        """Whether the target's list is the answer to the value."""
        element, field = seen.element, entry.field
        before = seen.before(entry.event.serial)
        if not (field and before and element.record) or _in_same_list(field, element):
            return False
        if roles.is_field(element) and not _text_key(entry, element) and "tr" not in dom.SHAPE[element.path]:
            return False  # The next field of a form.
        if (
            len(before.titles - {""}) <= 1
            and seen.since <= entry.event.serial
            and not (seen.others or dom.in_row(element.path))
        ):
            return False  # A part of the page that was there all along, and is in no list.
        changed = next((s for s in seen.history if s.serial > before.serial and s.titles != before.titles), None)
        if changed is None or not changed.titles or (before.had_name and seen.in_menu):
            return False
        between = [each for each in self._since(entry, event) if each.serial < changed.serial]
        presses = [each for each in between if ACTIONS[each.action].presses and not ACTIONS[each.action].enters_data]
        if len(presses) > 1 or any(ACTIONS[each.action].leaves_page for each in between):
            return False
        narrowed = len(changed.titles) < len(before.titles)
        held = entry.text in seen.view.values
        asked = bool(re.search(rf"[=/]{re.escape(entry.text)}(?:[&/#]|$)", unquote_plus(event.url), re.IGNORECASE))
        if not (held or asked or entry.in_search_box or (narrowed and changed.titles <= before.titles)):
            return False
        if seen.in_menu and presses:  # It came with the next page.
            return False
        if not between or (asked and event.url != entry.event.url):
            # Choosing a country fills the list of cities, and typing may open a form's next part.
            return bool(before.titles) or not (roles.holds_value(element) and element.checked is None)
        if narrowed and not presses:  # By this value, or by the one entered after it.
            return entry.looks_like_search or all(keys.mentions_value(entry.text, e) for e in (element, *seen.others))
        if not presses or not _submits(presses[0], element):
            return False
        if narrowed or entry.looks_like_search:
            return True
        # A list that came of pressing something else is a menu, a dialog or the form's next part.
        opened = element.role in roles.ITEMS or (element.in_dialog and not field.in_dialog) or roles.is_field(element)
        return not opened and not any(e.types for e in between) and len(before.titles) < 2

    def _by_sight(self, entries: Sequence[Entry], event: Event, seen: RecordedTarget) -> list[RecordKey]:
        """With no search between them, a value that the record shows is its key if no other record shows it too."""
        element = seen.element
        if not _is_listed(seen):
            return []
        found = []
        for entry in entries:
            key = _text_key(entry, element)
            if key is None or (key.column or "").startswith("@") or not _is_data(entry, key, seen):
                continue
            if not self.may_name(entry, event, seen) and _is_own_name(key, element):
                continue
            if entry.field and entry.event.url == event.url and _is_within(entry.field, element):
                continue  # What is entered in a record is its data, and did not find it.
            if entry.is_telling or entry.looks_like_search:
                found.append(key)
            elif key.part is None and entry.field and not _in_same_list(entry.field, element):
                # It may be the row's number, or chance.
                found += [_unknown(key)] * mentions(seen.context or "", entry.text)
        found.sort(key=lambda key: (key.by != "text", key.part is not None))
        alone = next(([key] for key in found if _singles_out([key], seen)), None)
        shown = [key for key in found if key.by == "text"]
        return with_name(alone or (shown if shown and _singles_out(shown, seen) else []), seen)

    def _carried_over(self, seen: RecordedTarget) -> list[RecordKey]:
        """The record that a value picked earlier, met again by a name that no value gives."""
        named = f"{seen.element.name} | {seen.context or ''}"
        listed = (
            _is_listed(seen) and bool(seen.others or dom.in_row(seen.element.path)) and not roles.is_field(seen.element)
        )
        known = (found for title, found in self.titles.items() if mentions(named, title))
        return next(known, []) if listed or seen.element.name in self.titles else []

    def may_name(self, entry: Entry, event: Event, seen: RecordedTarget) -> bool:
        """Whether the value can be why the target has its name. A menu's items are the site's own words."""
        element = seen.element
        before = seen.before(entry.event.serial)
        if self._was_offered(entry, event, seen):
            return True
        if before.had_name if before else seen.since <= entry.event.serial:
            if seen.in_menu or not element.record:
                return entry.field is None
            return entry.field is None or entry.looks_like_search or _has_other_cells(element)
        since = self._since(entry, event)
        opener = since[-1] if since else None
        unfolded = opener and (opener.hovers or _unfolds(opener))
        if seen.in_menu and unfolded and not any(each.had_effect for each in since):
            return False
        return element.role not in _COMMANDS or bool(seen.context)


def _is_hit_again(entry: Entry, seen: RecordedTarget) -> bool:
    """On a record's own page, each line may have that record's key in its markup."""
    key = _text_key(entry, seen.element)
    return key is not None and (not (key.column or "").startswith("@") or _singles_out([key], seen))


def _was_listed(entry: Entry, seen: RecordedTarget) -> bool:
    """Whether the record was there before the value was entered, so that the value did not make it."""
    before = seen.before(entry.event.serial)
    return entry.field is not None and before is not None and record_of(seen.element).title in before.titles


def _after_searching(searches: Sequence[Entry], seen: RecordedTarget) -> list[RecordKey]:
    element = seen.element
    shown = [key for entry in searches if (key := _text_key(entry, element))]
    hidden = [entry for entry in searches if all(key.value != entry.placeholder for key in shown)]
    typed = {entry.placeholder for entry in searches if entry.event.types}
    drawn = [key for key in shown if not (key.column or "").startswith("@")]
    if any(key.value in typed for key in drawn) and _singles_out(drawn, seen):
        return with_name(drawn, seen)
    if any(key.value in typed for key in shown) and _singles_out(shown, seen):
        return with_name(shown, seen)
    if seen.others:
        if shown and not hidden and _singles_out(shown, seen):
            return with_name(shown, seen)
        return [RecordKey(value=entry.placeholder, by="unknown", recorded=entry.text) for entry in searches]
    record, found = record_of(element), []
    for entry in hidden:
        cell = next((cell for cell in record.cells if records.parts(entry.text, cell)), None)
        # A digit or two inside a longer number are there by chance.
        column = cell.column if cell and entry.is_telling else None
        key = RecordKey(value=entry.placeholder, by="only_hit", recorded=entry.text, column=column)
        found.append(key.model_copy(update={"columns": _columns(element), "list_length": record.list_length}))
    return with_name([*found, *shown], seen)


def _columns(element: MappedElement) -> list[str]:
    return [cell.column for cell in record_of(element).cells]


def _text_key(entry: Entry, element: MappedElement) -> RecordKey | None:
    """Where the record has the value: a whole cell before part of one, and what it shows before its markup."""
    found: list[tuple[Cell, str]] = [
        (cell, part)
        for cell in (*record_of(element).cells, *record_of(element).markup)
        for part in records.parts(entry.text, cell)
        if part != FRAGMENT and (part == WHOLE or rows.KIND[cell.text] is not rows.Kind.MEASURE)
        if not (cell.column.startswith("@") and entry.text in ("0", "1"))  # The first row's index.
    ]
    if not found:
        return None
    cell, part = min(found, key=lambda pair: (pair[0].column.startswith("@"), pair[1] != WHOLE))
    return RecordKey(
        value=entry.placeholder,
        recorded=entry.text,
        column=cell.column,
        columns=_columns(element),
        part=None if part == WHOLE else part,
    )


def _unknown(key: RecordKey) -> RecordKey:
    return RecordKey(value=key.value, by="unknown", recorded=key.recorded)


def _singles_out(found: Sequence[RecordKey], seen: RecordedTarget) -> bool:
    filled = [key.model_copy(update={"value": key.recorded}) for key in found if key.by == "text"]
    return not filled or not any(all(keys.shows(key, other) for key in filled) for other in seen.others)


def with_name(found: Sequence[RecordKey], seen: RecordedTarget) -> list[RecordKey]:
    """Say so if the element's name is the record's and not the site's."""
    element, record = seen.element, record_of(seen.element)
    if not found or not element.name or roles.is_field(element) or found[0].by == "unknown":
        return list(found)
    if any(LITERAL[element.name] == LITERAL[key.recorded or ""] and key.by == "text" for key in found):
        return list(found)
    inner = [c.text for c in record.cells if rows.KIND[c.text] is rows.Kind.IDENTITY and mentions(element.name, c.text)]
    within = [cell for cell in record.cells if cell.text and cell.text in element.name]
    encloses = record.depth == 0 or (
        len(within) > 1 and record.own is not None and len(inner) > 0 and element.text in ("", element.name)
    )
    encloses = encloses or (len(inner) > 1 and record.own is not None)
    said = max((text for text in inner if text in element.name), key=len, default="")
    pattern = None
    if said and not encloses and not (record.own and record.own.text == squeezed(element.name)):
        pattern = element.name.replace(said, "*", 1)
    elif record.own and (
        seen.names_vary
        or encloses
        or _shows_a_value(seen)
        or any(_is_own_name(key, element) for key in found)
        or (record.own.text == _name_of_record(element) and (element.role != "button" or len(record.cells) == 1))
    ):
        pattern = "*"
    column = record.own.column if pattern == "*" and record.own else None
    return [found[0].model_copy(update={"name": pattern, "name_column": column}), *found[1:]]


def _shows_a_value(seen: RecordedTarget) -> bool:
    """Whether it is a table's cell under a heading of data, as one that is edited in place is."""
    record = record_of(seen.element)
    own = record.own
    plain = seen.element.role not in ("link", *_COMMANDS)
    headed = own is not None and (plain or own.column == own.heading) and not own.column.startswith("#")
    return (
        headed
        and "tr" in dom.SHAPE[seen.element.path]
        and not WORD_SET[seen.element.name] & vocabulary.ACTIONS
        and seen.element.role != "button"
    )


def _name_of_record(element: MappedElement) -> str:
    """Its first cell that is neither a state, an amount nor a bare number."""
    named = (cell.text for cell in record_of(element).cells if rows.KIND[cell.text] is rows.Kind.IDENTITY)
    return next((text for text in named if not text.rstrip(".").isdigit() and len(text) > 2), "")


def _is_own_name(key: RecordKey, element: MappedElement) -> bool:
    own = record_of(element).own
    return own is not None and own.column == key.column


def _is_data(entry: Entry, key: RecordKey, seen: RecordedTarget) -> bool:
    """Part of a cell, or another letter case, is met by chance more often, and counts if the record is new."""
    cell = next(cell for cell in record_of(seen.element).cells if cell.column == key.column)
    if cell.text == entry.text or entry.looks_like_search or entry.field is None:
        return True
    before = seen.before(entry.event.serial)
    old = before is not None and record_of(seen.element).title in before.titles
    return not seen.in_menu and (key.part is None or (not old and entry.text in cell.text))


def _is_listed(seen: RecordedTarget) -> bool:
    """Whether it is one of a list's records, as opposed to a form's part that has some text around it."""
    element = seen.element
    return bool(element.record) and (dom.in_row(element.path) or bool(seen.others) or bool(seen.context))


def _has_other_cells(element: MappedElement) -> bool:
    record = record_of(element)
    others = (cell.text for cell in record.cells if cell is not record.own and not cell.text.isdigit())
    return any(others) and ("tr" in dom.SHAPE[element.path] or bool(element.context))


def _in_same_list(field: MappedElement, element: MappedElement) -> bool:
    if not field.record:
        return False
    (_, one), (_, other) = records.place_of(field), records.place_of(element)
    return dom.SHAPE[one] == dom.SHAPE[other] and one.rpartition("/")[0] == other.rpartition("/")[0]


def _is_within(field: MappedElement, element: MappedElement) -> bool:
    frame, place = records.place_of(element)
    return field.frame == frame and field.path.startswith(f"{place}/")


def _unfolds(event: Event) -> bool:
    pressed = event.target.element if event.target else None
    return pressed is not None and (pressed.expanded is not None or pressed.role == "tab" or pressed.tag == "summary")


def _submits(event: Event, target: MappedElement) -> bool:
    """Whether the press can be what sent a search."""
    if event.key:
        return event.key == "Enter"
    pressed = event.target.element if event.target else None
    return pressed is not None and not (_unfolds(event) or roles.is_field(pressed) or _in_same_list(pressed, target))
