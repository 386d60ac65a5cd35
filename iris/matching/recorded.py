"""Match a recorded step, healing it if the page has changed.

The row comes first: no amount of likeness makes another row the right one. Within it, contradictions veto,
and the best of the rest must score enough and lead every rival by a margin.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from iris.lessons.browser_schema import Evidence
from iris.mapper.elements import MappedElement
from iris.matching import contexts, dom, names, roles, rows, scoring, vocabulary
from iris.matching.choice import Candidate, Choice, Strategy
from iris.matching.contexts import Fit
from iris.matching.query import (
    MAX_NEAR,
    Query,
    ambiguous,
    best,
    chosen,
    encloses,
    in_front,
    near_misses,
    not_found,
    why_not,
)
from iris.matching.scoring import Match
from iris.matching.text import FOLDED, LITERAL, WORD_SET, tidy
from iris.text import quoted

THRESHOLD = 5.25
MARGIN = 1.0
LOOKALIKES = "iris-lookalikes"
"""Among the recorded attributes: the roles of other elements that a heal could take for this one."""
_WRITE_SURCHARGE = 1.0
# For a name that only this element had when it was recorded, or that a parameter or a row has singled out.
_SINGLED_OUT = 4.5
_CONVINCING = 10.0
_LONGEST_LABEL = 200
_MOST_WEIGHED = 1_000
_SAME_ICON = 0.7


@dataclass
class Search:
    """The elements that could be a recorded step's target, and the choice between them."""

    query: Query
    old: Evidence
    pool: Sequence[MappedElement] = ()
    twins: Sequence[MappedElement] = ()
    """Those with the recorded role and name, in any row."""
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    row_changed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        query, step = self.query, self.query.step
        self._form = LITERAL if "name" in query.pinned else FOLDED
        self._name = self._form[query.name]
        role = query.role
        self.twins = [element for element in query.bearing_name(query.elements) if element.role == role or not role]
        self._same_rows: frozenset[str] | None = None
        self._nearest: list[Candidate] = []
        self.writes = bool(step.expect and step.expect.writes)
        # The row that a parameter's link sat in says nothing about the next value's row.
        incidental = query.pinned == {"name"} or (not query.pinned and role in roles.ITEMS)
        self._bound_to_row = bool(query.context) and (not incidental or self.old.twins > 0)

    def choose(self) -> Choice:
        query = self.query
        if ("name" in query.pinned and not query.name) or ("context" in query.pinned and not query.context):
            return not_found(query, ())
        choice = self._by_label() or self._plainly() or self.decide(self.rank())
        return choice if choice.element else self._by_place() or self._by_focus() or choice

    def _by_label(self) -> Choice | None:
        query, old = self.query, self.old
        if not old.shows_value or query.pinned:
            return None
        label, shape = contexts.cells(old.context)[:1], dom.SHAPE[old.path]
        built = [e for e in query.elements if e.role == query.role and dom.SHAPE[e.path] == shape and not e.inert]
        found = [e for e in built if contexts.cells(e.context)[:1] == label and (label or e.path == old.path)]
        return chosen(found[0], "role_proximity", ("same label", "same place")) if len(found) == 1 else None

    def _by_place(self) -> Choice | None:
        """For what belongs to no record: the one twin that is built in as it was, else the one in its place."""
        old = self.old
        built = (
            [e for e in self.twins if dom.SHAPE[e.path] == dom.SHAPE[old.path] and not e.inert] if old.placed else []
        )
        found = built if len(built) == 1 and len(self.twins) > old.twins else [e for e in built if e.path == old.path]
        if len(found) != 1 or len(self.twins) <= old.twins:
            return None
        return chosen(found[0], "role_proximity", ("same name", "same place"))

    def _by_focus(self) -> Choice | None:
        query, old = self.query, self.old
        held = (e for e in query.elements if old.focused and e.focused and e.role == query.role and not query.pinned)
        found = next((e for e in held if dom.SHAPE[e.path] == dom.SHAPE[old.path]), None)
        if found is None or (found.name and not found.name_inferred):
            return None
        return chosen(found, "role_proximity", ("same place", "it has the focus"))

    def _plainly(self) -> Choice | None:
        """The common case: one element is literally what the step names, and nothing suggests another."""
        query, found = self.query, self.twins
        if self._bound_to_row:
            found = [e for e in contexts.possibly_in(query.context, found) if self._fit(e) is Fit.CELL]
        if len(found) != 1 or found[0].inert or not query.name or not roles.can_take(query.step, found[0]):
            return None
        if not self._bound_to_row and self.old.twins != 0:
            return None
        match = scoring.weigh(query, self.old, found[0], literal=True)
        if match.agreement.get("id", 1) < 0.4 or self._veto(match):
            return None
        return self._accept(match, sure=True)

    def _fit(self, element: MappedElement) -> Fit:
        query = self.query
        return rows.holds(query.context, self.old.context, element, literal="context" in query.pinned)

    def rank(self) -> list[Match]:
        """Every plausible element with its score, best first."""
        query = self.query
        self.old = self.old.model_copy(update={"attributes": dom.telling(self.old.attributes, query.elements)})
        family = roles.redesigned_as(query.step)
        self.pool = [
            e for e in query.elements if (e.role in family or not query.role) and roles.can_take(query.step, e)
        ]
        plausible = [element for element in self.pool if self._plausible(element)]
        self.counts = Counter((element.role, FOLDED[element.name]) for element in plausible)
        if self._bound_to_row:
            plausible = self._in_row(plausible)
        matches = [scoring.weigh(query, self.old, e, literal=self._form[e.name] == self._name) for e in plausible]
        for match in matches:
            match.veto = self._veto(match)
        alike = [m for m in matches if not m.veto and self._as_named(m)]
        if not (alike or query.name):  # An editor that the map names after its wrapper is as nameless as before.
            editors = (m for m in matches if m.element.name_inferred and m.element.tag not in ("input", "select"))
            alike = [m for m in editors if not m.veto and m.element.role == query.role == "textbox"]
        if self.old.twins == 0 or self._bound_to_row or query.pinned or 0 < len(self.twins) == self.old.twins + 1:
            # An icon or a field with no name is singled out only by being the one of its kind.
            for match in alike if query.name or len(alike) == 1 else ():
                match.score += _SINGLED_OUT if query.name else _SINGLED_OUT / 2
        return sorted(matches, key=lambda match: -match.score)

    def _as_named(self, match: Match) -> bool:
        if not self.query.name:
            return match.literal and match.element.role == self.query.role
        element = match.element
        return match.literal or names.same_meaning(self.query.name, element.name) or self._recounted(element)

    def _recounted(self, element: MappedElement) -> bool:
        """In what is chosen, or what writes, a number is an amount and so part of the meaning."""
        counts = not self.writes and element.role == self.query.role and element.role not in roles.CHOICES
        return counts and names.recounted(self.query.name, element.name)

    def _same_address(self, match: Match) -> bool:
        """Whether it is another way to the very page that the recorded link opened."""
        expect, element = self.query.step.expect, match.element
        if (
            self.writes
            or self.query.pinned
            or not (expect and expect.url and element.role == self.query.role == "link")
        ):
            return False
        return dom.same_specific_address(self.old.attributes.get("href", ""), element.attributes.get("href", ""))

    def _plausible(self, element: MappedElement) -> bool:
        query, old = self.query, self.old
        if self._form[element.name] == self._name:
            return True
        if "name" in query.pinned:
            return False
        if len(element.name) > _LONGEST_LABEL + 2 * len(query.name):
            return False
        if not query.name or not element.name or names.same_meaning(query.name, element.name):
            return True
        if self._recounted(element):
            return True
        return not query.pinned and 1 in (
            scoring.same_id(old.attributes, element.attributes),
            scoring.same_link(old.attributes, element.attributes),
            scoring.same_hint(old, query.name, element),
        )

    def _in_row(self, plausible: Sequence[MappedElement]) -> list[MappedElement]:
        query, old = self.query, self.old
        inside = [element for element in contexts.possibly_in(query.context, plausible) if self._fit(element)]
        if inside:
            inside = best(best(inside, lambda element: not element.inert), self._fit)
            if self._fit(inside[0]) is Fit.CELL or not contexts.named_elsewhere(
                query.context, inside[0], query.elements
            ):
                return inside
        if "context" in query.pinned:
            return []
        renamed = (e for e in plausible if query.name and names.same_meaning(query.name, e.name))
        same = rows.changed_rows(query.context, self.twins or list(renamed), max(old.twins, 0) + 1)
        inside = [e for e in plausible if e.context in same and not rows.other_person(query.context, old.context, e)]
        if not inside and old.twins > 0 and not query.pinned:
            # Twins that are parts of a form, not rows of data, are told apart by ids that spell out their purpose.
            purpose = dom.ID_WORDS[old.attributes.get("id", "")]
            if len(set(purpose) - WORD_SET[query.name] - vocabulary.ACTIONS) >= 2 and "tr" not in dom.SHAPE[old.path]:
                inside = [e for e in plausible if scoring.same_id({"id": old.attributes["id"]}, e.attributes) == 1]
        self.row_changed = {element.ref_id for element in inside}
        return inside

    def _veto(self, match: Match) -> str:
        query, old, element = self.query, self.old, match.element
        if old.sections and element.sections and not query.pinned:
            before, after = old.sections[0], element.sections[0]
            if before not in element.sections and names.turned_around(before, after, dialog=element.in_dialog):
                return f"it is in {quoted(after, 60)}, not {quoted(before, 60)}"
            if (
                before not in element.sections
                and self._stands_empty(before, element)
                and not match.agrees("id", "link")
            ):
                return f"it is in {quoted(after, 60)}, not {quoted(before, 60)}"
        if self._same_address(match) and not names.opposed(query.name, element.name):
            return ""
        if not match.literal and (why := self._veto_name(match)):
            return why
        if match.agrees("id", "link"):
            return ""
        lookalikes = old.attributes.get(LOOKALIKES, "").split()
        own_row = (self._bound_to_row or bool(query.pinned)) and self._recounted(element)
        if element.role in lookalikes and not (own_row or (match.literal and element.role == query.role)):
            return "it was there beside the recorded element"
        if not query.name and element.role == "button" and match.agreement.get("classes", 1) < _SAME_ICON:
            return "its icon differs"
        if query.pinned or self._bound_to_row:
            return ""
        if 0 < old.twins >= self._count(element) and not (old.context and old.context == element.context):
            return "it had twins when recorded, and may be one of them"
        is_repeated = old.twins > 0 or self._count(element) > 1
        if is_repeated and dom.in_row(element.path) and old.context and not self._in_recorded_row(element):
            return "it is in another row"
        return ""

    def _stands_empty(self, section: str, element: MappedElement) -> bool:
        """Whether the recorded section is still there, beside another of its rank that holds the element."""
        outer = tuple(self.old.sections[1:])
        headings = {e.name for e in self.query.elements if e.role == "heading"}
        return element.sections[1:] == outer and {section, element.sections[0]} <= headings

    def _count(self, element: MappedElement) -> int:
        """How many have its role and name. Until ranking has counted them, only the step's own twins are asked for."""
        return self.counts.get((element.role, FOLDED[element.name]), len(self.twins))

    def _in_recorded_row(self, element: MappedElement) -> bool:
        context = self.old.context
        if self._same_rows is None:
            self._same_rows = rows.changed_rows(context, self.twins or self.pool, max(self.old.twins, 0) + 1)
        return context == element.context or element.context in self._same_rows

    def _veto_name(self, match: Match) -> str:
        query, old, element = self.query, self.old, match.element
        name, same_id = query.name, match.agrees("id")
        is_field = roles.is_field(element)
        if old.attributes.get("type") == "password" and element.attributes.get("type") != "password":
            return "it is not a password field"
        if same_id and query.step.action_type is roles.EXTRACTING and not roles.is_control(element):
            return ""  # its text is what the step came to read
        if same_id and is_field and (old.name_inferred or element.name_inferred):
            return ""
        if same_id and names.spells_out(name, element.name, dom.ID_WORDS[old.attributes.get("id", "")]):
            return ""
        if self._recounted(element):
            return "it leads elsewhere" if match.agreement.get("link", 1) < 1 else ""
        anchored = match.agrees("id", "link", "hint")
        if not name or not element.name:
            said, words = WORD_SET[" ".join(old.attributes.values()).replace("_", " ")], WORD_SET[element.name]
            if element.role == "button" and words and not (words & said or match.agrees("classes", "hint")):
                return "nothing shows that its new name is what it did"
            if words & (vocabulary.DESTRUCTIVE | vocabulary.COMMITTING) and not is_field:
                return "" if names.same_action(said, element.name) else "its name is that of another action"
            return "" if anchored or (is_field and not name) else "nothing shows that it has the same purpose"
        if names.unabbreviated(name, element.name):
            return ""
        if why := names.contradiction(name, element.name):
            return why
        if names.same_meaning(name, element.name):
            return ""
        if not anchored or match.agreement.get("link", 1) < 0.5:
            return "its name differs"
        # A button is what its label says. A link is where it leads, and a field what it holds.
        by_label = self.writes or not ((is_field and same_id) or match.agrees("link"))
        shortened = element.role == "link" and not self.writes and names.shortens(name, element.name)
        return "its name differs" if by_label and not (shortened or names.rewords(name, element.name)) else ""

    def decide(self, ranked: Sequence[Match], threshold: float = THRESHOLD, margin: float = MARGIN) -> Choice:
        allowed = [match for match in ranked if not match.veto]
        front = {element.ref_id for element in in_front([m.element for m in allowed if self._enough(m, threshold)])}
        contenders = [match for match in allowed if match.element.ref_id in front]
        if not contenders:
            self._nearest = self._nearest or self._near(ranked)
            return not_found(self.query, self._nearest)
        top = contenders[0]
        rivals = [
            match
            for match in allowed
            if match is not top
            and (match.element.ref_id in front or not self._enough(match, threshold))
            and match.element.inert <= top.element.inert
        ]
        tied = [top, *(rival for rival in rivals if self._ties(top, rival, margin))]
        if len(tied) > 1:
            tied = self._settle(tied)
        if len(tied) > 1:
            return ambiguous(self.query, [match.element for match in tied])
        return self._accept(tied[0], sure=False)

    def _enough(self, match: Match, threshold: float) -> bool:
        role = match.element.role
        as_named = match.literal and role == self.query.role
        # A row's one unnamed checkbox or field is as good as named. Its unnamed buttons are not.
        as_named = as_named and (bool(self.query.name) or (self._bound_to_row and roles.holds_value(match.element)))
        if as_named and (self.query.pinned or self._bound_to_row or self.old.twins == 0):
            return True
        return self._same_address(match) or match.score >= threshold + (_WRITE_SURCHARGE if self.writes else 0)

    def _ties(self, top: Match, rival: Match, margin: float) -> bool:
        one, other = top.element, rival.element
        if top.score > rival.score and (encloses(one, other) or encloses(other, one)):
            return False
        if (
            top.literal
            and one.role == self.query.role
            and not rival.literal
            and not rival.agrees("id")
            and self.query.name
        ):
            return False
        lead = top.score - rival.score
        if FOLDED[one.name] == FOLDED[other.name] and one.role == other.role:
            same_list = dom.SHAPE[one.path] == dom.SHAPE[other.path]
            if self.query.pinned and same_list:
                return True
            # Twins swap places, and take the ids that count places with them. Links to one address may.
            if (same_list or one.context != other.context) and scoring.same_link(one.attributes, other.attributes) != 1:
                placed = [*scoring.POSITIONAL]
                placed += () if top.agrees("id") else ("id",)
                placed += ("neighbours",) if one.context and one.context == other.context else ()
                lead -= top.points(*placed) - rival.points(*placed)
        return lead < margin

    def _settle(self, tied: list[Match]) -> list[Match]:
        """What can still tell tied elements apart: a parameter's exact case, or that nothing at all has changed."""
        query, old = self.query, self.old
        if all(map(self._same_address, tied)):  # Any of them will do.
            return [max(tied, key=lambda m: (not m.element.covered, m.score, m.element.name, m.element.path))]
        if all(match.literal for match in tied):
            tied = best(tied, lambda match: match.element.role == query.role)
            tied = best(tied, lambda match: tidy(match.element.name) == tidy(query.name))
        if query.pinned:
            in_section = query.context in old.sections
            return best(tied, lambda match: bool(self._fit(match.element))) if in_section else tied
        # A context that singled out one element when recorded has found a copy, and the place cannot say which.
        if len(self.twins) != old.twins + 1 or query.context not in ("", old.context):
            return tied
        unchanged = [match for match in tied if match.literal and _unchanged(old, match.element)]
        if len(unchanged) > 1 and query.step.element_selector:
            unchanged = [match for match in unchanged if query.selects(match.element)]
        return unchanged if len(unchanged) == 1 else tied

    def _accept(self, match: Match, *, sure: bool) -> Choice:
        query, element = self.query, match.element
        same_role = not query.role or roles.canonical(element.role) == query.role
        changes = []
        if not match.literal:
            changes.append(f"name {quoted(query.name)} is now {quoted(element.name)}")
        if not same_role:
            changes.append(f"role {query.role} is now {element.role}")
        if element.ref_id in self.row_changed:
            changes.append(f"context {quoted(query.context, 60)} is now {quoted(element.context, 60)}")
        agreed = ["same name"] if match.literal and query.name else []
        agreed += [f"same {kind}" for kind, value in match.agreement.items() if value >= 0.9 and kind != "name"]
        strategy: Strategy = "role_name"
        if not match.literal and query.name:
            strategy = "fuzzy_name"
        elif changes or not query.name or (not sure and len(self.twins) > 1 and not self._bound_to_row):
            strategy = "role_proximity"
        elif not query.pinned and query.step.element_selector and query.selects(element):
            strategy = "selector"
        strength = 1.0 if sure else 0.7 + 0.3 * max(match.score, 0) / _CONVINCING
        return chosen(element, strategy, (*changes, *agreed), healed=bool(changes), strength=strength)

    def _near(self, ranked: Sequence[Match]) -> list[Candidate]:
        """The elements that agree most with all that was recorded, whatever their name."""
        query = self.query
        weighed = {match.element.ref_id for match in ranked}
        by_name = {candidate.element for candidate in near_misses(query)}
        pool = self.pool if len(self.pool) <= _MOST_WEIGHED else ()
        others = [
            scoring.weigh(query, self.old, element, literal=self._form[element.name] == self._name)
            for element in by_name.union(pool)
            if element.ref_id not in weighed
        ]
        # One that was weighed in the right row comes before a twin in another.
        top = heapq.nlargest(
            MAX_NEAR,
            (*ranked, *others),
            key=lambda m: (
                self._bound_to_row and bool(self._fit(m.element)),
                m.score,
                m.element.path,
                m.element.ref_id,
            ),
        )
        return [
            Candidate(
                element=match.element,
                score=round(min(max(match.score / _CONVINCING, 0), 1), 2),
                why=(match.veto or "too little of what was recorded agrees")
                if match.element.ref_id in weighed
                else why_not(query, match.element),
            )
            for match in top
        ]


def _unchanged(old: Evidence, element: MappedElement) -> bool:
    before = (old.path, old.frame, old.context, tuple(old.sections), old.nearby_text)
    return bool(old.path) and before == (
        element.path,
        element.frame,
        element.context,
        element.sections,
        element.nearby_text,
    )


def lookalike_roles(element: MappedElement, elements: Sequence[MappedElement]) -> list[str]:
    """The roles of the controls whose name means the same, such as the "Sign in" link above a "Log in" button."""
    name = FOLDED[element.name]
    controls = (e for e in elements if e.interactive)
    alike = (e for e in controls if names.same_meaning(element.name, e.name) or names.recounted(element.name, e.name))
    others = (e for e in alike if (e.role, FOLDED[e.name]) != (element.role, name))
    return sorted({e.role for e in others if not encloses(e, element) and not encloses(element, e)})
