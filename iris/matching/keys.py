"""Pick a step's record by the values that lead to it, and only then its element.

A value counts in its own column alone, and never as part of a longer name. The recorded record is no fallback.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from iris.lessons.browser_schema import Evidence, RecordKey
from iris.mapper.elements import MappedElement
from iris.matching import contexts, dom, records, roles, rows
from iris.matching.choice import Candidate, Choice
from iris.matching.query import MAX_NEAR, Query, ambiguous, chosen, in_front, not_found
from iris.matching.records import WHOLE, Cell, record_of
from iris.matching.text import FOLDED, LITERAL, WORD_CHARACTER, WORD_SET, WORDS
from iris.text import quoted

ONLY_HIT = "the only hit of the search"
"""Among a choice's evidence when nothing but the search vouches for the record."""
_ANY_NAME = "*"
_SHORTEST_PART = 4  # "Paid" is no kind of id.

Chooser = Callable[[Query], Choice]


def choose_by_keys(query: Query, choose: Chooser) -> Choice:
    keys = query.step.follows
    if keys and keys[0].by == "pick" and query.step.evidence:
        return _picked(query, keys[0], choose)
    changed = [key for key in keys if key.by != "text" and LITERAL[key.value] != LITERAL[key.recorded or ""]]
    if unknown := next((key for key in changed if key.by == "unknown"), None):
        detail = f"its target was recorded for {quoted(unknown.recorded or '')}, and is not known for any other value"
        return Choice(reason="not_found", detail=detail)
    if any(not key.value.strip() for key in keys):
        return not_found(query, ())
    shown = [key for key in keys if key.by == "text"]
    if changed:
        return _only_hit(query, changed, shown, choose)
    if shown and query.step.evidence:
        return _by_text(query, shown, choose)
    if "context" in query.pinned and query.context and not query.step.evidence:
        return _as_written(query, shown[0].column if shown else None, choose)
    return choose(replace(query, pinned=query.pinned - {"record"}))


def _picked(query: Query, key: RecordKey, choose: Chooser) -> Choice:
    """Another pick comes from the recorded list while that is there. The recorded one is found as any step is."""
    old = query.step.evidence
    assert old
    if LITERAL[key.value] == LITERAL[key.recorded or ""]:
        step = query.step.model_copy(update={"follows": []})
        as_recorded = choose(replace(query, step=step, pinned=query.pinned - {"record"}))
        # The recorded record was known by more than this text, so a namesake is not it.
        if not as_recorded.element and any(rows.other_person(key.value, old.context, e) for e in query.elements):
            return as_recorded
        if as_recorded.element and (not as_recorded.healed or key.name is None):
            return as_recorded
    else:
        as_recorded = None
    shape = dom.SHAPE[old.path]
    pool = [e for e in query.elements if key.group and e.attributes.get("name") == key.group]
    pool = pool or [e for e in query.elements if e.role == query.role and dom.SHAPE[e.path] == shape]
    pool = [e for e in pool if list(e.sections) == old.sections and shows(key, e)] or pool
    found = (
        _by_text(replace(query, elements=pool or query.elements), [key], choose)
        if key.value.strip()
        else not_found(query, ())
    )
    if found.reason == "not_found" and key.value.strip() and (elsewhere := _listed_elsewhere(query, old, key.value)):
        return chosen(elsewhere, "role_name", ("same kind of link in another list",))
    return found if found.element or as_recorded is None else as_recorded


def _listed_elsewhere(query: Query, old: Evidence, value: str) -> MappedElement | None:
    """A page may list both the latest records and all. A link with a record's name leads to it from either."""
    href, recorded = old.attributes.get("href", ""), query.step.follows[0].recorded or ""
    if not dom.is_counted(href) or FOLDED[query.name] not in (FOLDED[recorded], FOLDED[value]):
        return None
    kind = re.sub(r"\d+", "*", href)
    named = in_front([e for e in query.elements if e.role == "link" and FOLDED[e.name] == FOLDED[value]])
    alike = {e.attributes.get("href", ""): e for e in reversed(named)}
    alike = {address: e for address, e in alike.items() if re.sub(r"\d+", "*", address) == kind}
    return next(iter(alike.values())) if len(alike) == 1 else None


def _peers(query: Query) -> list[MappedElement]:
    family = roles.redesigned_as(query.step)
    return [element for element in query.elements if element.role in family or not query.role]


def _by_text(query: Query, keys: Sequence[RecordKey], choose: Chooser) -> Choice:
    peers = _peers(query)
    keyed = [element for element in peers if all(shows(key, element) for key in keys)]
    # A hit may be listed twice, as by its title and by its text. The recorded list is the one that is meant.
    shape = dom.SHAPE[query.step.evidence.path] if query.step.evidence else None
    listed = [element for element in keyed if dom.SHAPE[element.path] == shape and not element.inert]
    choice = _within(query, listed or keyed, keys[0], choose)
    if choice.reason == "not_found" and 0 < len(listed) < len(keyed):
        choice = _within(query, keyed, keys[0], choose)
    if choice.element:
        # A namesake counts even if its button has another name, as when it is deactivated already.
        alike = in_front([e for e in keyed if records.list_of(e) == records.list_of(choice.element)])
        alike = [e for e in alike if e is choice.element or not records.same_destination(e, choice.element)]
        if len(namesakes := {records.place_of(e): e for e in alike}) > 1 and not _exactly(keys, choice.element, alike):
            return ambiguous(query, list(namesakes.values()))
    if choice.reason != "not_found" or choice.candidates:
        return choice
    named = [e for e in peers if _named(query, keys[0], e) and mentions_value(keys[0].value, e)]
    why = f"its {_column_name(keys[0])} is not {quoted(keys[0].value, 60)}"
    return not_found(query, (Candidate(element=element, why=why) for element in named[:MAX_NEAR]))


def mentions_value(value: str, element: MappedElement) -> bool:
    return any(records.parts(value, cell) for cell in record_of(element).cells)


def _exactly(keys: Sequence[RecordKey], found: MappedElement, alike: Sequence[MappedElement]) -> bool:
    """Whether letter case tells the chosen record from its namesakes."""
    exact = [e for e in alike if all(any(key.value == cell.text for cell in own_cells(key, e)) for key in keys)]
    return {records.place_of(element) for element in exact} == {records.place_of(found)}


def _column_name(key: RecordKey) -> str:
    return f"column {quoted(key.column.partition('/')[0])}" if key.column else "text"


def own_cells(key: RecordKey, element: MappedElement) -> Sequence[Cell]:
    cells = record_of(element).cells
    if key.column is None:
        return cells
    if key.column == records.OWN_NAME:
        return [Cell(records.OWN_NAME, element.name)]
    if own := [cell for cell in (*cells, *record_of(element).markup) if FOLDED[cell.column] == FOLDED[key.column]]:
        return own
    # The column is drawn differently in this row, or has another name now. One that was another's stays another's.
    fresh = [cell for cell in cells if cell.column not in key.columns]
    if under := [cell for cell in fresh if FOLDED[cell.heading] == FOLDED[key.column.partition("/")[0]]]:
        return under
    if key.column not in key.columns:
        return ()
    if not element.record:  # Its columns are unknown, and its own name is not among its cells.
        return [cell for cell in cells if _leads(key.value, cell, cells)]
    at = key.columns.index(key.column)
    return [cell for cell in cells[at : at + 1] if cell in fresh and (at == 0 or len(cells) == len(key.columns))]


def shows(key: RecordKey, element: MappedElement) -> bool:
    """Whether the element's record has the value where the recorded one had."""
    part = key.part or WHOLE
    allowed = {part, part.rstrip("|;"), re.sub(r"\|$", ";", part), WHOLE}
    allowed |= {re.sub(r"^\*", "0", each) for each in allowed}  # A number is a word too.
    return any(allowed.intersection(records.parts(key.value, cell)) for cell in own_cells(key, element))


def _named(query: Query, key: RecordKey, element: MappedElement) -> bool:
    if key.name is None:
        return FOLDED[element.name] == FOLDED[query.name]
    record = record_of(element)
    if element.role != query.role:
        return False
    if key.name == _ANY_NAME:
        own = record.own.column if record.own else None
        return bool(element.name) and (own == key.name_column or key.column == records.OWN_NAME)
    before, _, after = key.name.partition(_ANY_NAME)
    return any(FOLDED[element.name] == FOLDED[before + cell.text + after] for cell in record.cells)


def _within(query: Query, pool: Sequence[MappedElement], key: RecordKey, choose: Chooser) -> Choice:
    """The step's element among those of the right record, where nothing of the recorded one counts."""
    name, pinned, whole = query.name, (query.pinned - {"context"}) | {"record"}, pool
    if key.name is not None:
        pool = in_front([element for element in pool if _named(query, key, element)])
        if len({LITERAL[element.name] for element in pool}) > 1:
            return ambiguous(query, pool)
        name, pinned = pool[0].name if pool else name, pinned | {"name"}
    pool = [e for at, e in enumerate(pool) if not any(records.same_destination(e, o) for o in pool[:at][:MAX_NEAR])]
    evidence = query.step.evidence and query.step.evidence.model_copy(update={"twins": 0})
    step = query.step.model_copy(update={"element_name": name, "element_context": None, "evidence": evidence})
    choice = choose(Query(step, pool, pinned, query.selected))
    tied = choice.reason == "ambiguous"
    if not choice.element and evidence and (alike := _unnamed_alike(query, evidence, pool if tied else whole, tied)):
        return chosen(alike, "role_proximity", ("same place in its record",))
    if choice.reason == "ambiguous":
        return ambiguous(query, [candidate.element for candidate in choice.candidates])
    return choice if choice.element else not_found(query, choice.candidates)


def _unnamed_alike(query: Query, old: Evidence, pool: Sequence[MappedElement], tied: bool) -> MappedElement | None:
    """What the page does not name has only its place and its markup.

    A name that Iris guessed is no name for a box, nor for controls that are `tied` because they share it.
    """

    def unnamed(name: str, guessed: bool, element: MappedElement) -> bool:
        return not name or (guessed and (element.name == name if tied else roles.holds_value(element)))

    same = [
        e
        for e in pool
        if (e.role, dom.SHAPE[e.path], e.attributes.get("class"))
        == (query.role, dom.SHAPE[old.path], old.attributes.get("class"))
        if unnamed(e.name, e.name_inferred, e) and unnamed(query.name, old.name_inferred, e) and not e.inert
    ]
    return same[0] if len(same) == 1 else None


def _only_hit(query: Query, keys: Sequence[RecordKey], shown: Sequence[RecordKey], choose: Chooser) -> Choice:
    key, recorded = keys[0], query.step.evidence
    listed = [
        e for e in _peers(query) if not e.inert and (not recorded or dom.SHAPE[e.path] == dom.SHAPE[recorded.path])
    ]
    # A row that only says "Nothing found" has other columns.
    hits = [e for e in listed if _has_columns(key, e)]
    searched = f"the search for {quoted(key.value, 60)}"
    rows_shown = {records.place_of(element): element for element in hits}
    if len(rows_shown) > 1 or any(record_of(element).list_length > key.list_length for element in hits):
        candidates = [Candidate(element=element, score=1.0) for element in list(rows_shown.values())[: 2 * MAX_NEAR]]
        return Choice(reason="ambiguous", detail=f"{searched} has more than one hit", candidates=tuple(candidates))
    fitting = [e for e in hits if all(_may_be_hit(each, e) for each in keys) and all(shows(each, e) for each in shown)]
    if not fitting:
        why = f"it only mentions {quoted(key.value, 60)}"
        near = tuple(Candidate(element=element, why=why) for element in rows_shown.values())
        return Choice(reason="not_found", detail=f"{searched} has no hit", candidates=near)
    choice = _within(query, fitting, key, choose)
    return choice.model_copy(update={"evidence": (*choice.evidence, ONLY_HIT)}) if choice.element else choice


def _has_columns(key: RecordKey, element: MappedElement) -> bool:
    columns = {cell.column for cell in record_of(element).cells}
    return not key.columns or 2 * len(columns.intersection(key.columns)) >= len(key.columns)


def _may_be_hit(key: RecordKey, element: MappedElement) -> bool:
    if key.column:  # The recorded hit showed some letters of the value, and so must this one.
        return any(records.parts(key.value, cell) for cell in own_cells(key, element))
    # The recorded hit did not show the value. One that does may have been found by a longer name or another column.
    cells = [cell for cell in record_of(element).cells if rows.KIND[cell.text] is rows.Kind.IDENTITY]
    facts = [fact for cell in cells for fact in cell.facts]
    name = next((fact for fact in facts if _form(fact.text) == "words"), None)
    return all(set(records.parts(key.value, fact)) <= ({WHOLE} if fact is name else set()) for fact in facts)


def _as_written(query: Query, column: str | None, choose: Chooser) -> Choice:
    """A hand-written step says nothing of columns, so the page must."""
    near = contexts.possibly_in(query.context, query.elements)
    refused = {e.ref_id: why for e in near if (why := _objection(query.context, column, e))}
    if not refused:
        return choose(query)
    choice = choose(replace(query, elements=[e for e in query.elements if e.ref_id not in refused]))
    if choice.reason != "not_found":
        return choice
    named = [element for element in query.bearing_name(near) if element.ref_id in refused][:MAX_NEAR]
    return not_found(
        query, [Candidate(element=e, score=0.8, why=refused[e.ref_id]) for e in named] or choice.candidates
    )


def _objection(value: str, column: str | None, element: MappedElement) -> str:
    cells = record_of(element).cells
    having = [cell for cell in cells if any(records.occurrences(value, cell))]
    if not having:  # It spans cells, or is in a title or in text beside the element.
        around = [Cell("", text) for text in (*contexts.cells(element.context), *element.sections)]
        having, cells = [cell for cell in around if any(records.occurrences(value, cell))], ()
    whole = [
        cell for cell in having if _stands_alone(value, cell, prose=element.in_dialog and not dom.in_row(element.path))
    ]
    if having and not whole:
        return f"{quoted(value, 60)} is only part of {quoted(having[0].text, 60)}"
    headed = [cell for cell in cells if column and column[0] != "#" and WORD_SET[cell.heading] == _words_of(column)]
    headed = headed or [cell for cell in cells if column and _is_headed(cell, column)]
    if cells and not any(cell in headed if headed else _leads(value, cell, cells) for cell in whole):
        return f"it has {quoted(value, 60)} in another column, {quoted(whole[0].heading)}"
    return ""


def _words_of(column: str) -> frozenset[str]:
    return WORD_SET[column.replace("_", " ")]


def _is_headed(cell: Cell, column: str) -> bool:
    """Whether the column may be called that: `email_address` "Email", `id` "Order ID", and `name` "Username"."""
    wanted, found = _words_of(column), WORD_SET[cell.heading]
    if column.startswith("#") or cell.heading.startswith("#"):
        return cell.heading == column
    compound = len(column) >= _SHORTEST_PART and any(word.endswith(column.casefold()) for word in found)
    return compound or (bool(wanted and found) and (wanted <= found or found <= wanted))


def _form(text: str) -> str:
    if "@" in text:
        return "address"
    return "number" if re.fullmatch(r"\W*\d[\d\W]*", text) else "code" if dom.is_counted(text) else "words"


def _leads(value: str, cell: Cell, cells: Sequence[Cell]) -> bool:
    """Whether no earlier cell could be the record's own name, number or address instead."""
    earlier = [each for each in cells[: cells.index(cell)] if rows.KIND[each.text] is rows.Kind.IDENTITY]
    # Two letters are an avatar's initials, and a short number before a long one is the row's position.
    rivals = [each for each in earlier if len(each.text) > 2 or (_form(each.text) == "number" and len(value) < 3)]
    forms = {_form(value), _form(cell.text)} | ({"code"} if _form(value) == "number" else set())
    return not any(_form(each.text) in forms for each in rivals)


def _stands_alone(value: str, cell: Cell, *, prose: bool) -> bool:
    """Whether the words next to the value are no part of the same name. Beside a number or an address, none is."""
    for before, after in records.occurrences(value, cell):
        if re.search(rf"{WORD_CHARACTER}[-@.+']?$", before) or re.match(rf"[-@.+]?{WORD_CHARACTER}", after):
            continue
        sides = (re.search(r"(\w+)[ \x1c]*$", before), re.match(r"[ \x1c]*(\w+)", after))
        neighbours = [found[1] for found in sides if found]
        if _form(value) != "words" or all(_is_label(word, value, cell.text, prose=prose) for word in neighbours):
            return True
    return False


def _is_label(word: str, value: str, text: str, *, prose: bool) -> bool:
    """Whether letter case shows that a word is the page's own: "Profile of Ann", or a dialog's "Delete ann?"."""
    lower = word.upper() != word and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
    if prose:
        return lower or (WORDS[text][:1] == (word,) and word.upper() != word)
    return lower and not re.search(rf"(?<!\w){re.escape(value.lower())}(?!\w)", text) and len(WORDS[text]) > 2
