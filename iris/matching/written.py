"""Match a hand-written step, which has only its own words to go by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from iris.mapper.elements import MappedElement
from iris.matching import contexts, names, roles
from iris.matching.choice import Candidate, Choice, Strategy
from iris.matching.query import Query, ambiguous, best, chosen, encloses, in_front, innermost, near_misses, not_found
from iris.matching.text import FOLDED, LITERAL, tidy
from iris.text import quoted

_RESPELLED = "similar name"
_FIELDS = {"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch"}


def choose_written(query: Query) -> Choice:
    step = query.step
    if not step.has_target or ("name" in query.pinned and not query.name):
        return not_found(query, ())
    if "context" in query.pinned and not query.context:  # an empty parameter must not widen the search
        return not_found(query, ())
    if query.role and query.name and (plain := _plainly(query)):
        return _decide(query, "name", plain, query.elements)
    pool = _pool(query)
    behind_modal = None
    for source, named in _by_name(query, pool):
        fitting = _in_context(query, named)
        if fitting and all(element.inert for element in fitting):
            behind_modal = behind_modal or (source, fitting)
        elif fitting:
            return _decide(query, source, fitting, pool)
    if behind_modal:
        return _decide(query, *behind_modal, pool)
    return not_found(query, near_misses(query))


def _plainly(query: Query) -> Sequence[MappedElement]:
    """The common case in one pass: those with the step's name and role, in front, and in its very row."""
    family = roles.confused_with(query.step)
    named = [e for e in query.bearing_name(query.elements) if e.role in family and not e.inert]
    if query.context:
        named = [e for e in contexts.possibly_in(query.context, named) if _fit(query, e) is contexts.Fit.CELL]
    return [element for element in named if roles.can_take(query.step, element)]


def _pool(query: Query) -> Sequence[MappedElement]:
    step, pool = query.step, query.elements
    if query.role:
        family = roles.confused_with(step)
        pool = [element for element in pool if element.role in family]
    if not query.name:
        # With no name to check them against, a selector or a ref is all there is.
        if step.element_selector:
            pool = [element for element in pool if query.selects(element)]
        elif not query.role:
            pool = [element for element in pool if element.ref_id == step.element_ref]
    if step.action_type in roles.FILLING and (query.role or query.name):
        pool = [element for element in pool if roles.can_take(step, element)]
    return pool


def _by_name(query: Query, pool: Sequence[MappedElement]) -> Iterator[tuple[str, Sequence[MappedElement]]]:
    """The elements that bear the step's name, for each place that a name can come from, strongest first."""
    if not query.name:
        yield "", pool
        return
    form = LITERAL if "name" in query.pinned else FOLDED
    wanted = form[query.name]
    named = query.bearing_name(pool)
    if not query.role and query.step.action_type not in roles.READING:
        # A control's caption beats plain text, even when its accessible name says something else.
        yield "name", [element for element in named if roles.is_control(element)]
        yield "label", [e for e in pool if e.text and form[e.text] == wanted and roles.is_control(e)]
    yield "name", named
    yield "label", [element for element in pool if element.text and form[element.text] == wanted]
    marked = [element for element in pool if element.attributes]
    yield "placeholder", [e for e in marked if form[e.attributes.get("placeholder", "")] == wanted]
    for attribute in ("aria-label", "title", "alt"):  # On a plain element these name it to Chrome, but not in a map.
        yield attribute, [e for e in marked if query.selects(e) and form[e.attributes.get(attribute, "")] == wanted]
    # Markup may name a field. What a button does is in its caption, which a stale id must not overrule.
    fields = [e for e in marked if e.role in _FIELDS or e.name_inferred or not e.name]
    for attribute in ("name", "id"):
        yield (
            f"{attribute} attribute",
            [e for e in fields if form[e.attributes.get(attribute, "")] == wanted and not _opposes(e, query)],
        )
    # An exact name under another role or in another row shows that the page tells the two spellings apart.
    if "name" not in query.pinned and all(element.inert for element in named):
        yield _RESPELLED, [element for element in pool if names.respelled(query.name, element.name)]


def _opposes(element: MappedElement, query: Query) -> bool:
    return element.checked is not None and names.opposed(query.name, element.name)


def _fit(query: Query, element: MappedElement) -> contexts.Fit:
    return contexts.fit(query.context, element, literal="context" in query.pinned)


def _in_context(query: Query, named: Sequence[MappedElement]) -> Sequence[MappedElement]:
    return [e for e in contexts.possibly_in(query.context, named) if _fit(query, e)] if query.context else named


def _decide(query: Query, source: str, fitting: Sequence[MappedElement], pool: Sequence[MappedElement]) -> Choice:
    step = query.step
    tied = _narrow(query, fitting) if len(fitting) > 1 else list(fitting)
    if len(tied) > 1:
        return ambiguous(query, tied)
    element = tied[0]
    if query.context and (found := _fit(query, element)) < contexts.Fit.CELL and query.name:
        # The better name and the better row may be two different elements.
        for other_source, named in _by_name(query, pool):
            rivals = [other for other in named if not other.inert and _fit(query, other) > found]
            rivals = [other for other in rivals if roles.is_control(other) and other not in fitting]
            if rivals and other_source != _RESPELLED:
                return ambiguous(query, [element, *rivals])
    if query.context and contexts.named_elsewhere(query.context, element, query.elements):
        why = f"another row is {quoted(query.context, 60)} exactly"
        return not_found(query, [Candidate(element=element, score=0.8, why=why)])
    evidence = [f"same {source}"] if source not in ("", _RESPELLED) else []
    if source == _RESPELLED:
        evidence.append(f"name {quoted(query.name)} is {quoted(element.name)} on the page")
    if query.role:
        same = roles.canonical(element.role) == query.role
        evidence.append("same role" if same else f"{element.role} taken for {query.role}")
    if query.context:
        evidence.append(f"in {quoted(query.context, 60)}")
    strategy: Strategy = "role_name"
    if source == _RESPELLED:
        strategy = "fuzzy_name"
    elif element.ref_id == step.element_ref and len(fitting) == 1:
        strategy = "ref_id"
        evidence.append("same ref")
    elif step.element_selector and query.selects(element):
        strategy = "selector"
        evidence.append("same selector")
    elif not query.name:
        strategy = "role_proximity"
        evidence.append("the only one")
    weak = strategy == "role_name" and (source != "name" or element.name_inferred)
    return chosen(element, strategy, evidence, healed=source == _RESPELLED, strength=0.9 if weak else 1.0)


def _narrow(query: Query, fitting: Sequence[MappedElement]) -> list[MappedElement]:
    tied = in_front(fitting)
    if query.context:
        tied = best(tied, lambda element: _fit(query, element))
    if query.step.element_selector and not query.pinned:
        tied = best(tied, query.selects)
    if query.role:
        tied = best(tied, lambda element: roles.canonical(element.role) == query.role)
    else:
        if query.step.action_type in roles.READING:
            tied = innermost(tied)
        tied = best(tied, roles.is_control)
    if query.step.action_type in roles.FILLING:
        # A value goes to a field before a button, and to a whole widget before its parts.
        tied = best(tied, lambda element: element.role != "button")
        tied = best(
            tied, lambda outer: outer.role == "combobox" and all(e is outer or encloses(outer, e) for e in tied)
        )
    if query.name:
        exact = tidy(query.name)
        tied = best(tied, lambda element: tidy(element.name) == exact)
    if query.step.action_type in roles.READING or not any(map(roles.is_control, tied)):
        return innermost(tied)
    # A bare wrapper with a listener gets its name from the real control inside it.
    inner = innermost(tied)
    return inner if all(element.role == "clickable" for element in tied if element is not inner[0]) else tied
