"""Whatever happens to a page between recording and replay: the right element or none."""

import random

import pytest

from iris.batch.matching import choose
from tests.matching.pages import el, record, written
from tests.support.docs import blocks

KEYS = [
    "Ann",
    "Ann Lee",
    "Joann",
    "Maria",
    "Marta",
    "Order 1041",
    "Order 1042",
    "Order 10410",
    "Plan A",
    "Plan B",
    "東京",
]
LABELS = ["Delete", "Delete all", "Save", "Save and close", "Subscribe", "Unsubscribe", "Approve", "Reject", "+", "-"]
STATES = ["Pending", "Paid", "Shipped", "Being packed"]
CAPS = {"ref_id": 1.0, "selector": 0.95, "role_name": 0.9, "role_proximity": 0.7, "fuzzy_name": 0.6}


def draw(rows):
    """Ids, paths and positions belong to the place, as when a table is rewritten in place."""
    return {
        el(
            "button",
            label,
            context=f"{key} | {state}",
            at=(300 + 90 * column, 30 * row),
            path=f"/html[1]/body[1]/table[1]/tr[{row + 1}]/td[3]/button[{column + 1}]",
            selector=f"#action-{row}-{column}",
            attrs={"id": f"action-{row}-{column}", "class": "action"},
            nearby_text=f"{key} {state}",
        ): (key, label)
        for row, (key, state, labels) in enumerate(rows)
        for column, label in enumerate(labels)
    }


def disturb(rows, rng):
    rows = [[key, state, list(labels)] for key, state, labels in rows]
    for change in rng.choices(("shuffle", "relabel", "rename", "remove", "drop", "duplicate", "restate"), k=3):
        if not rows:
            break
        row = rng.choice(rows)
        if change == "shuffle":
            rng.shuffle(rows)
            rng.shuffle(row[2])
        elif change == "relabel" and row[2]:
            row[2][rng.randrange(len(row[2]))] = rng.choice(LABELS)
        elif change == "rename":
            row[0] = rng.choice(KEYS)
        elif change == "remove":
            rows.remove(row)
        elif change == "drop":
            row[2] = row[2][1:]
        elif change == "duplicate":
            rows.insert(0, [row[0], row[1], list(row[2])])
        elif change == "restate":
            row[1] = rng.choice(STATES)
    return rows


@pytest.mark.parametrize("kind", ["recorded", "whole row", "parameter", "written"])
def test_the_right_element_or_none(kind):
    rng, found = random.Random(7), 0
    for _ in range(400):
        labels = rng.sample(LABELS, 3)
        # A person who writes "Ann" may mean the only Ann there is, so that one is not a wrong pick.
        keys = rng.sample([key for key in KEYS if kind != "written" or key != "Ann"], rng.randint(1, 4))
        rows = [(key, rng.choice(STATES), labels) for key in keys]
        before = draw(rows)
        target = rng.choice(list(before))
        key, label = before[target]
        step = record(target, list(before), writes=rng.random() < 0.5, whole_row=kind == "whole row")
        if kind == "parameter":
            key = rng.choice(keys)
            step = step.model_copy(update={"element_context": key})
        elif kind == "written":
            step = written("button", label, key, element_ref=target.ref_id, element_bounds=target.bounds)
        pinned = frozenset({"context"} if kind == "parameter" else ())
        unchanged = choose(step, list(before), pinned=pinned)
        assert before[unchanged.element] == (key, label) and not unchanged.healed

        after = draw(disturb(rows, rng))
        page = list(after)
        choice = choose(step, page, pinned=pinned)
        assert choose(step, rng.sample(page, len(page)), pinned=pinned).element == choice.element
        if choice.element:
            found += 1
            assert after[choice.element] == (key, label)
            copies = sum((e.context, e.name) == (choice.element.context, label) for e in page)
            assert copies == 1 or (kind == "whole row" and choice.element.path == target.path)
            assert 0.4 <= choice.confidence <= CAPS[choice.strategy]
    assert found > 150


def test_the_examples_in_the_docs_run():
    examples = blocks("docs/matching.md", "python")
    assert examples
    for example in examples:
        exec(example, {})
