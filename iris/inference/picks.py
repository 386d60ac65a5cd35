"""A choice that was made by clicking among its like is a parameter. A command, such as Save or a tab, is not.

Each rule needs evidence that the element has a like. `pick_of` tries them in order.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from iris.equivalence import folded
from iris.inference.events import Event
from iris.inference.traffic import Traffic
from iris.inference.views import RecordedTarget
from iris.lessons.browser_schema import RecordKey
from iris.mapper.elements import MappedElement
from iris.matching import dom, records, roles, rows, vocabulary
from iris.matching.records import OWN_NAME, Cell, record_of, without_icons
from iris.matching.text import WORDS

_LONGEST = 120
_ID = re.compile(r"[\da-f]{8}-[\da-f-]{27}|[\da-f]{12,}|\d+")
_COUNT = re.compile(r"(?<=\S) \(\d{1,3}(?: \w+)?\)$")
_POSITION = re.compile(r"index|pos|order|row|count|level|title", re.IGNORECASE)
_PRESSED = ("link", "button", "clickable", "text", "menuitem", "treeitem", "row", "cell", "gridcell", "listitem")


@dataclass(frozen=True)
class Pick:
    rule: str
    text: str
    labels: tuple[str, ...]
    """What the page calls the choice, best first."""
    key: RecordKey
    """Its `value` is still to be set."""
    options: tuple[str, ...] = ()
    """Of a group of radio buttons. Other lists hold the site's data, which a lesson does not keep."""


def _siblings(seen: RecordedTarget) -> list[MappedElement]:
    """The elements of its kind that stand in the same list, under other names."""
    element, kind = seen.element, records.list_of(seen.element)
    alike = (e for e in seen.view.elements if e.role == element.role and e.name != element.name and not e.inert)
    found = [e for e in alike if e.frame == element.frame and records.list_of(e) == kind]

    def shared(other: MappedElement) -> int:
        return next((at for at, pair in enumerate(zip(element.path, other.path, strict=False)) if len({*pair}) > 1), 0)

    nearest = max((element.path.count("/", 0, shared(other)) for other in found), default=0)
    return [other for other in found if element.path.count("/", 0, shared(other)) == nearest]


def _without_numbers(text: str, others: Sequence[str]) -> str:
    """A number that every name of a list has before or after it is no part of it, unless only it tells two apart."""
    for number in (_COUNT, records.SERIAL):
        bare, theirs = number.sub("", text), [number.sub("", each) for each in others]
        if others and all(map(number.search, others)) and bare not in theirs:
            text, others = bare, theirs
    return text


def _by_name(rule: str, event: Event, seen: RecordedTarget, traffic: Traffic, *labels: str) -> Pick | None:
    """A name may have more than the choice in it, such as its shortcut. Then the write shows which part counts."""
    siblings = _siblings(seen)
    name = _without_numbers(without_icons(seen.element.name), [each.name for each in siblings])
    first = re.match(r"[\w\s'’.&/-]*\w", name)
    text = first[0] if first and traffic.place_of(first[0], event) and not traffic.place_of(name, event) else name
    if not 0 < len(text) <= _LONGEST:
        return None
    part = records.parts(text, Cell(OWN_NAME, seen.element.name))[:1]
    key = RecordKey(value="", by="pick", recorded=text, column=OWN_NAME, name="*")
    key.part = part[0] if part and part[0] != records.WHOLE else None
    if (group := seen.element.attributes.get("name")) and any(e.attributes.get("name") == group for e in siblings):
        key.group = group
    return Pick(rule, text, (*labels, key.group or "", traffic.place_of(text, event)), key)


def _legend(seen: RecordedTarget) -> str:
    """The name of a section that holds the choices and no other field."""
    element, section = seen.element, "".join(seen.element.sections[:1])
    inside = (e for e in seen.view.elements if e.sections[:1] == (section,) and roles.holds_value(e))
    return section if all(e.role == element.role for e in inside) else ""


def one_of_a_group(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    """A radio button or an option."""
    if seen.element.role not in ("radio", "menuitemradio", "option") or event.value == "false":
        return None
    pick = _by_name("one_of_a_group", event, seen, traffic, _legend(seen) if seen.element.role == "radio" else "")
    if pick and pick.key.group and not pick.key.part and "tr" not in dom.SHAPE[seen.element.path]:
        group = (e for e in seen.view.elements if e.role == "radio" and e.attributes.get("name") == pick.key.group)
        return replace(pick, options=tuple(without_icons(each.name) for each in group))
    return pick


def shown_by_its_opener(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    """An entry of a drop-down that has no roles. What opened the list went on to show the entry as its value."""
    opener = traffic.before(event)
    if not (opener and opener.element and opener.shows_value and not opener.meant and _siblings(seen)):
        return None
    return _by_name("shown_by_its_opener", event, seen, traffic, opener.element.context.partition(" | ")[0])


def _selects_its_row(element: MappedElement) -> bool:
    """A box with no label, beside a record's cells."""
    cells = [cell.text for cell in record_of(element).cells if cell.text] if element.record else []
    unlabelled = element.name_inferred and not any(text in element.name for text in cells)
    return element.role in roles.BOXES and unlabelled and bool(cells)


def box_among_like(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    """Boxes that share a field's name or an id's stem, or whose labels are the site's data. Any other is a setting."""
    element, siblings = seen.element, _siblings(seen)
    if (
        element.role not in roles.BOXES
        or not siblings
        or "tr" in dom.SHAPE[element.path][-4:]
        or _selects_its_row(element)
    ):
        return None
    name, stem = (
        element.attributes.get("name"),
        re.match(r"(.{3,}?)[-_]\w*\d|(\w{4,})-", element.attributes.get("id", "")),
    )
    grouped = name and any(other.attributes.get("name") == name for other in siblings)
    numbered = stem and stem[1] and all(other.attributes.get("id", "").startswith(stem[1]) for other in siblings)
    # A framework numbers all its fields from one stem.
    others = (e for e in seen.view.elements if roles.holds_value(e) and e.role not in roles.BOXES)
    numbered = stem and numbered and not any(e.attributes.get("id", "").startswith(stem[1]) for e in others)
    pick = _by_name("box_among_like", event, seen, traffic, _legend(seen))
    if pick and (
        grouped or (numbered and not name) or traffic.place_of(pick.text, event) or traffic.lists(pick.text, siblings)
    ):
        return Pick(pick.rule, pick.text, (*pick.labels, traffic.lists(pick.text, siblings)), pick.key)
    return None


def _link_shape(element: MappedElement) -> str:
    """Its address without what says which record it is: numbers, and the record's own name."""
    href = folded(unquote(element.attributes.get("href", "")))
    own = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", folded(element.name))))
    return _ID.sub("*", re.sub(rf"(?<=[=#]){own}(?=&|$)", "*", href) if own else href)


def _leads_to_records(element: MappedElement, siblings: Sequence[MappedElement]) -> bool:
    if not re.match(r"[^#]|#!?/", element.attributes.get("href", "")):
        return False  # A place on this page.
    shape = _link_shape(element)
    alike = [other for other in siblings if _link_shape(other) == shape and other.attributes != element.attributes]
    return "*" in shape and any(other.attributes["href"] != element.attributes["href"] for other in alike)


def _is_sent_by_id(event: Event, seen: RecordedTarget, traffic: Traffic) -> bool:
    """Whether its markup has an address or an id that differs from its neighbours' by a number, and was then sent."""
    theirs = [cell for other in seen.others for cell in record_of(other).markup]
    ids = {
        found
        for own in record_of(seen.element).markup
        for each in theirs
        if (each.column, _ID.sub("*", each.text)) == (own.column, _ID.sub("*", own.text))
        for found, other in zip(_ID.findall(own.text), _ID.findall(each.text), strict=False)
        if found != other and not _POSITION.search(own.column)
    }
    # What opens a menu has the ids of that menu's entries.
    following = traffic.after(event)
    opens = following and following.element and following.element.path.startswith(records.place_of(seen.element)[1])
    return not (opens or _is_command(seen.element.name)) and traffic.sends_any(ids, event)


def _is_command(name: str) -> bool:
    return not vocabulary.ACTIONS.isdisjoint(WORDS[name][:1])


def _are_generated(column: Sequence[str]) -> bool:
    """Ids of one length, with digits among their letters. No person names a record by one."""
    mixed = sum(bool(re.fullmatch(r"\S*[a-zA-Z]\d+[a-zA-Z]\S*", text)) for text in column)
    return len(column[0]) > 6 and len(set(map(len, column))) == 1 and 2 * mixed > len(column)


def _title_cell(seen: RecordedTarget, rivals: Sequence[MappedElement]) -> Cell | None:
    """The cell that best tells the record from its rivals: one with words, that none of them has too."""
    record, others = record_of(seen.element), [record_of(other) for other in rivals]

    def rank(cell: Cell) -> tuple[object, ...]:
        texts = Counter(each.text for other in others for each in other.cells if each.column == cell.column)
        worded = bool(re.search(r"[^\W\d_]{2}", cell.text)) or not cell.text.isascii()
        worded = worded and not _are_generated([cell.text, *texts])
        return cell.text not in texts, worded, len(texts) >= len(others) * 0.8, cell is record.own and len(texts) > 1

    named = [
        c
        for c in record.cells
        if rows.KIND[c.text] is not rows.Kind.MEASURE and 0 < len(without_icons(c.text)) <= _LONGEST
    ]
    named = [
        cell for cell in named if rows.KIND[cell.text] is rows.Kind.IDENTITY or (rank(cell)[0] and len(others) > 1)
    ]
    best = max(named, key=rank, default=None)
    return best if best and rank(best)[0] else None


def title_pick(rule: str, seen: RecordedTarget, rivals: Sequence[MappedElement] | None = None) -> Pick | None:
    if (cell := _title_cell(seen, seen.others if rivals is None else rivals)) is None:
        return None
    # What only sets it apart from the next cell is no part of it.
    text, columns = without_icons(cell.text).rstrip(" ,;:·|"), [each.column for each in record_of(seen.element).cells]
    theirs = [each.text for other in seen.others for each in record_of(other).cells if each.column == cell.column]
    text = _without_numbers(text, theirs)
    key = RecordKey(value="", by="pick", recorded=text, column=cell.column, columns=columns)
    key.part = next((part for part in records.parts(text, cell)[:1] if part != records.WHOLE), None)
    headed = dom.SHAPE[records.place_of(seen.element)[1]][-1:] == ("tr",) and not cell.heading.startswith("#")
    titled = re.search(r"title|name|subject|label", cell.column, re.IGNORECASE)
    return Pick(rule, text, (cell.heading * headed, titled[0] if titled else "", "name"), key)


def _is_list_of_facts(seen: RecordedTarget) -> bool:
    """Several records, with three columns or more in common. A form's parts and a menu's entries have fewer."""
    own = {cell.column for cell in record_of(seen.element).cells if cell.text}
    alike = sum(len(own.intersection(cell.column for cell in record_of(other).cells)) > 2 for other in seen.others)
    return alike > 2 and not (roles.holds_value(seen.element) or _is_command(seen.element.name))


def _wording(element: MappedElement) -> str:
    """Its name without its record's data: "Select *" is the same control in each record. "" if it is only data."""
    name = element.name
    for text in sorted((cell.text for cell in record_of(element).cells), key=len, reverse=True):
        name = name.replace(text, "*") if text and text != element.name else name
    return name if name == element.name or re.search(r"[^\W\d_]", name) else ""


def _names_a_part(pick: Pick, seen: RecordedTarget) -> bool:
    """The label of a field in it, or an entry of its submenu, is the site's own word and names no record."""
    place = f"{records.place_of(seen.element)[1]}/"
    inside = [e for e in seen.view.elements if e.path.startswith(place)]
    if re.match(r"label\b", pick.key.column or ""):
        return any(roles.holds_value(e) and e.checked is None for e in inside)
    below = (e for e in inside if re.match(r"[uo]l\[", e.path.removeprefix(place)))
    return pick.text not in seen.element.name and any(pick.text in e.name for e in below)


def record_in_a_list(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    """A row or a card, or a control in one, whose list has the same control in other records."""
    element, record = seen.element, record_of(seen.element)
    tile = len(record.cells) == 1 and record.own is None and not roles.holds_value(element)  # A picture and a title.
    if not element.record or not (len(record.cells) > 1 or tile) or seen.in_menu or element.role in roles.ITEMS:
        return None
    wording = _wording(element)
    same = [other for other in seen.others if other.name == element.name or (wording and _wording(other) == wording)]
    in_table = "tr" in dom.SHAPE[element.path] and any(not re.match(r"#\d", cell.column) for cell in record.cells)
    if roles.holds_value(element) and element.checked is None and not same:
        return None  # A form that is laid out in rows has a field of its own in each.
    inside = {cell.text for cell in record.cells if cell.text and cell.text in element.name}
    listed = (in_table and bool(seen.others)) or (dom.in_row(element.path) and bool(same)) or len(same) > 1
    listed = listed or (_selects_its_row(element) and bool(seen.others)) or _is_list_of_facts(seen)
    pick = title_pick("record_in_a_list", seen)
    if pick and not listed and seen.others and pick.text in element.name:
        listed = (
            len(inside) > 1 or _leads_to_records(element, seen.others) or bool(traffic.lists(pick.text, seen.others))
        )
    return pick if listed and pick and not _names_a_part(pick, seen) else None


def entry_that_is_data(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    """A link, tag or menu entry whose like lead to other records, or whose text the site sends or is sent."""
    element, siblings = seen.element, _siblings(seen)
    if element.role not in _PRESSED or not siblings or "navigation" in element.sections or event.value:
        return None
    if {"nav", "header", "footer"} & dom.regions(element.path) or not re.search(r"[^\W\d_]", element.name):
        return None
    pick = _by_name("entry_that_is_data", event, seen, traffic)
    sent = pick and element.role != "button" and traffic.place_of(pick.text, event)
    leads = _leads_to_records(element, siblings) or _is_sent_by_id(event, seen, traffic)
    if pick and (sent or leads or traffic.lists(pick.text, siblings)):
        return Pick(
            pick.rule, pick.text, (*pick.labels, traffic.opener_of(event), traffic.lists(pick.text, siblings)), pick.key
        )
    return None


RULES: tuple[Callable[[Event, RecordedTarget, Traffic], Pick | None], ...] = (
    one_of_a_group,
    box_among_like,
    record_in_a_list,
    entry_that_is_data,
    shown_by_its_opener,
)


def pick_of(event: Event, seen: RecordedTarget, traffic: Traffic) -> Pick | None:
    return next(filter(None, (rule(event, seen, traffic) for rule in RULES)), None)
