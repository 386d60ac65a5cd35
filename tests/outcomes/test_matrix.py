"""A short form of `benchmarks/outcomes.py`: every way to save, each under a refusal and one other condition."""

import pytest

from tests.support.saving import WAYS, saving

pytestmark = pytest.mark.slow

FAULTS = ("error", "signed_out", "dropped")


@pytest.mark.parametrize(("at", "way"), list(enumerate(WAYS)), ids=list(WAYS))
def test_a_run_is_ok_and_confirmed_exactly_when_the_server_stored_its_value(new_browser, at, way):
    web = new_browser(timeout_ms=2_000)
    web._session.reports = False
    with saving(slow_s=0.3) as app:
        lesson = app.record(web, way)
        judged = {condition: app.judge(web, lesson, condition) for condition in ("slow", "refusal", FAULTS[at % 3])}
    assert {condition: verdict for condition, (verdict, _) in judged.items()} == dict.fromkeys(judged, "right")
    assert judged["slow"][1].heals == []
    assert "Maria" not in "".join(step.expect.model_dump_json() for step in lesson.steps if step.expect)
