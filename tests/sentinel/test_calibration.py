"""Claimed against measured `know`, from the journal to the assessment."""

import time

import pytest

from iris.batch.results import GateVerdict, RunResult, StepResult
from iris.runtime.calibration import measured, recalled
from iris.runtime.journal import Journal
from iris.runtime.options import Options
from iris.sentinel.gate import Calibration, Sentinel
from iris.traces.records import iso
from iris.traces.store import TraceStore

SURE = {"know": 0.9, "uncertainty": 0.1}
SHOP = "https://shop.example/cart"


def run(store, sentinel, *statuses, url=SHOP, **more):
    journal = Journal(store, sentinel, "job", [], Options())
    journal.begin()
    facts = {"action_type": "click", "url": url, "started_at": time.time(), **more}
    steps = [StepResult(step=at, status=status, **facts) for at, status in enumerate(statuses, 1)]
    journal.finish(RunResult(lesson="job", ok=True, steps=steps))
    return journal.trace_id


@pytest.fixture
def store(tmp_path):
    with TraceStore(tmp_path / "traces.db") as store:
        yield store


def test_a_postflight_measures_the_claim_that_opened_the_gate(settings, store):
    sentinel = Sentinel(settings)
    sentinel.preflight("job", know=0.3, uncertainty=0.7)
    run(store, sentinel, "done")
    sentinel.check(**SURE)
    run(store, sentinel, "done", "skipped", "done", "failed", "not_run")
    run(store, sentinel, "unknown")
    closed = measured(sentinel.postflight(know=0.4, uncertainty=0.1), store)
    assert closed.calibration == Calibration(0.9, 0.5, 4)


@pytest.mark.parametrize("same_moment", [False, True])
def test_a_preflight_recalls_the_last_transaction_on_its_own_site(settings, store, monkeypatch, same_moment):
    if same_moment:
        now = iso(time.time())
        monkeypatch.setattr("iris.runtime.journal.iso", lambda _: now)
    sentinel = Sentinel(settings)
    sentinel.preflight("job", **SURE)
    run(store, sentinel, "done")
    sentinel.preflight("job", know=0.8, uncertainty=0.1)
    run(store, sentinel, "done", "failed")
    bank = run(store, sentinel, "done", url="http://bank.example:8000/")
    made = sentinel.preflight("job", **SURE)

    def recall(intent, *urls):
        return recalled(made, store, intent, *urls).calibration

    assert (
        recall("Pay", SHOP)
        == recall("Buy on https://SHOP.example.", "http://other.example/")
        == Calibration(0.8, 0.5, 2, "shop.example")
    )
    assert recall("Pay", "about:blank", None) == Calibration(0.8, 1, 1, "bank.example:8000")
    assert recall("Pay", "https://new.example/") is None
    store.delete_trace(bank)
    assert recall("Pay", "http://bank.example:8000/") is None


def test_denied_steps_earlier_steps_and_go_aheads_are_not_measured(settings, store):
    sentinel = Sentinel(settings)
    sentinel.preflight("job", **SURE)
    run(store, sentinel, "failed", verdict=GateVerdict(allowed=False, rule=2))
    run(store, sentinel, "done", started_at=1)
    with sentinel.go_ahead("Replay"):
        run(store, sentinel, "done")
    assert measured(sentinel.postflight(**SURE), store).calibration is None
    assert recalled(sentinel.preflight("job", **SURE), store, "job", SHOP).calibration is None
