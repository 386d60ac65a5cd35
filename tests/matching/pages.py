"""Small pages made of elements, and steps for them."""

import itertools

from iris.batch.matching import choose
from iris.lessons.browser_schema import BrowserLessonStep, Expectation, ExpectedWrite
from iris.mapper.elements import Bounds, MappedElement
from iris.matching import context_of, evidence_of

_refs = itertools.count(1)


def el(role, name="", *, at=(10, 10), size=(80, 24), attrs=None, **fields):
    bounds = Bounds(x=at[0], y=at[1], width=size[0], height=size[1])
    fields.setdefault("interactive", role not in ("text", "heading", "status"))
    return MappedElement(
        ref_id=f"e{next(_refs)}", role=role, name=name, bounds=bounds, attributes=attrs or {}, **fields
    )


def table(*contexts, name="Delete", role="button"):
    """One control a row, with the ids, path and position that its place gives it."""
    return [
        el(
            role,
            name,
            context=context,
            at=(600, 100 + 30 * row),
            path=f"/html[1]/body[1]/table[1]/tbody[1]/tr[{row + 1}]/td[4]/button[1]",
            selector=f"#row-{row + 1}",
            attrs={"id": f"row-{row + 1}", "class": "row-action", "data-testid": "row-action"},
            nearby_text=context.replace(" | ", " "),
        )
        for row, context in enumerate(contexts)
    ]


def written(role=None, name=None, context=None, action="click", **fields):
    return BrowserLessonStep(
        action_type=action, element_role=role, element_name=name, element_context=context, **fields
    )


def record(element, page, *, action="click", writes=False, whole_row=False):
    return written(
        element.role,
        element.name,
        element.context if whole_row else context_of(element, page),
        action,
        element_selector=element.selector or None,
        element_bounds=element.bounds,
        evidence=evidence_of(element, page),
        expect=Expectation(writes=[ExpectedWrite(method="POST", url="/")] if writes else []),
    )


def pick(step, page, *pinned, **options):
    """The choice, which must be the same whichever way round the page is listed."""
    choice = choose(step, page, pinned=frozenset(pinned), **options)
    assert choose(step, page[::-1], pinned=frozenset(pinned), **options).element == choice.element
    return choice
