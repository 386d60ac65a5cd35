"""When a list that came afresh is a witness."""

import pytest

from iris.mapper.elements import Bounds, MappedElement
from iris.outcomes.lists import changed_alone
from iris.page.traffic import Aftermath

ANN, BOB, CY, DI = ("Ann", "Oslo"), ("Bob", "Lima"), ("Cy", "Kyiv"), ("Di", "Bonn")


def listing(*rows, without_controls=0):
    return [
        MappedElement(
            ref_id=f"e{at}",
            role="button",
            name="Edit",
            bounds=Bounds(x=0, y=at * 20, width=40, height=20),
            selector="button",
            path=f"/table[1]/tr[{at}]/td[3]/button[1]",
            record=f"2 {len(rows) + without_controls} -1\x1eName\x1f{name}\x1eTown\x1f{town}",
        )
        for at, (name, town) in enumerate(rows, 1)
    ]


@pytest.mark.parametrize(
    ("now", "witness"),
    [
        (listing(ANN, CY), True),
        (listing(ANN, CY, DI), True),  # The next page's first record has moved up.
        (listing(ANN, ("Bob", "Rome"), CY), True),
        (listing(ANN, BOB, CY), False),
        (listing(ANN, ("Bob", "Rome is closed"), CY), False),
        (listing(ANN, CY, without_controls=1), False),
        (listing(ANN, CY, DI, ("Ed", "Graz")), False),
        (listing(ANN, DI), False),
        ([], False),
    ],
)
def test_only_the_runs_record_may_have_gone_or_taken_its_value(now, witness):
    before = listing(ANN, BOB, CY)
    assert changed_alone(before[1], before, now, Aftermath(documents=1), ["Bob", "Rome"]) is witness
    assert not changed_alone(before[1], before, now, Aftermath(), ["Bob", "Rome"])
