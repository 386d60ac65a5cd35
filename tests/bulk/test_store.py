"""One suite for both stores."""

import contextlib
import itertools
import threading
from decimal import Decimal

import pytest

from iris.bulk.records import Exposure, Instructions, Job, NewRow, Outcome, Question
from iris.bulk.schema import VERSION
from iris.bulk.store import open_store
from iris.cell_values import NumberText
from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.policy.rules import Approval
from iris.settings import load_settings

JOB = Job(name="job", id="1", run="first", lesson="lesson", max_failures=2)
AGAIN = JOB.model_copy(update={"run": "second"})
INSTRUCTIONS = Instructions(lesson=BrowserLesson(name="lesson"), params={"password": "shared-secret"})
QUESTION = Question(id="q1", approval=Approval(element='button "Pay"', page_url="https://shop.example/"))
_tenants = itertools.count()


def rows(keys="abc"):
    return [
        NewRow(key=key, number=at, cells={"x": key}, params={"x": key, "pin": f"secret-{key}"})
        for at, key in enumerate(keys, 2)
    ]


def states(store):
    return [row.state for row in store.rows(JOB)]


@pytest.fixture(scope="module")
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def connect(request):
    url = request.getfixturevalue("database_url") if request.param == "postgres" else None
    own = f"tenant{next(_tenants)}"
    with contextlib.ExitStack() as stack:
        yield lambda tenant=own: stack.enter_context(open_store(load_settings(tenant=tenant), url))


@pytest.fixture
def store(connect):
    store = connect()
    store.begin(JOB, rows(), INSTRUCTIONS)
    return store


def test_of_many_workers_one_gets_a_row(store, connect):
    won = []
    claim = lambda other, name: won.append(other.claim(JOB, "a", name))  # noqa: E731
    threads = [threading.Thread(target=claim, args=(connect(), f"w{at}")) for at in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(won) == 6
    assert [claimed.params for claimed in won if claimed] == [{"x": "a", "pin": "secret-a"}]


def test_resuming_runs_only_rows_that_never_wrote(connect):
    store = connect()
    store.begin(JOB.model_copy(update={"max_failures": 0}), rows("abcdef"))
    for key in "abcde":
        store.claim(JOB, key, "w")
    store.intend(JOB, "b", "w")
    store.finish(JOB, "c", "w", "failed", Exposure.READS)
    store.finish(JOB, "d", "w", "done", Exposure.NONE)
    store.finish(JOB, "e", "w", "failed", Exposure.NONE)
    store.begin(AGAIN, rows("abcdef"))
    assert states(store) == ["pending", "unknown", "failed", "done", "pending", "pending"]
    assert store.pending(AGAIN, 10) == ["a", "f", "e"]
    assert store.claim(JOB, "a", "old run") is None


def test_a_worker_given_up_for_lost_cannot_begin_to_write(store):
    store.claim(JOB, "a", "slow")
    store.abandon(JOB, "a", "slow")
    assert store.claim(JOB, "a", "fresh")
    assert not store.intend(JOB, "a", "slow")
    store.finish(JOB, "a", "slow", "failed", Exposure.NONE)
    store.abandon(JOB, "a", "slow")
    assert store.intend(JOB, "a", "fresh")


def test_a_late_worker_is_believed_unless_a_person_has_settled_its_row(store):
    for key in "ab":
        store.claim(JOB, key, "slow")
        store.intend(JOB, key, "slow")
        store.abandon(JOB, key, "slow")
    assert store.settle(JOB, store.row(JOB, 3), done=True)
    store.finish(JOB, "a", "slow", "done", Exposure.WRITES, Outcome(outputs={"text": "cut \ud83d \x00"}))
    store.finish(JOB, "b", "slow", "failed", Exposure.NONE)
    assert states(store) == ["done", "done", "pending"]
    assert store.row(JOB, 2).outcome.outputs == {"text": "cut \ud83d \x00"}


def test_a_row_that_kills_every_worker_is_given_up(store):
    for attempt in "xyz":
        assert store.claim(JOB, "a", attempt)
        store.abandon(JOB, "a", attempt)
    assert (store.row(JOB, 2).state, store.row(JOB, 2).exposure) == ("failed", Exposure.NONE)


def test_failures_one_after_another_stop_the_job(connect):
    store = connect()
    store.begin(JOB, rows("abcde"))
    for key, state in zip("abcd", ("failed", "done", "failed", "unknown"), strict=True):
        assert store.claim(JOB, key, "w")
        store.finish(JOB, key, "w", state, Exposure.NONE)
    assert "2 rows failed" in store.stopped(JOB)
    assert store.claim(JOB, "e", "w") is None


def test_unconfirmed_rows_stop_the_job_only_if_a_contract_was_not_met(connect):
    store = connect()
    store.begin(JOB, rows("abcde"))
    for key, unmet in zip("abcd", (False, False, True, True), strict=True):
        assert store.claim(JOB, key, "w")
        store.finish(JOB, key, "w", "unconfirmed", Exposure.NONE, contract_unmet=unmet)
    assert "2 rows failed or were not confirmed" in store.stopped(JOB)
    store.begin(AGAIN, rows("abcde"))
    assert store.pending(AGAIN, 9) == ["e"]


def test_a_cell_s_value_reaches_the_worker(connect):
    store = connect()
    row = NewRow(key="a", number=2, cells={}, params={"x": NumberText("1.50", Decimal("1.5"))})
    store.begin(JOB, [row], INSTRUCTIONS)
    assert connect().claim(JOB, "a", "w").params["x"].value == Decimal("1.5")


def test_a_wait_that_the_site_asked_for_holds_every_worker_and_outlasts_the_run(store, connect):
    assert store.held_for(JOB) == 0
    store.hold(JOB, 1_000)
    connect().hold(JOB, 1)
    store.begin(AGAIN, rows())
    assert round(connect().held_for(AGAIN), -3) == 1_000


def test_data_may_be_sorted_and_added_to_but_a_written_row_may_not_change(store):
    store.claim(JOB, "a", "w")
    store.finish(JOB, "a", "w", "done", Exposure.WRITES)
    with pytest.raises(UsageError, match="what was row 2 has run"):
        store.begin(AGAIN, rows("xbc"))
    assert store.job("job") == JOB
    store.begin(AGAIN, rows("cxa"))
    assert [(row.key, row.state) for row in store.rows(JOB)] == [("c", "pending"), ("x", "pending"), ("a", "done")]


def test_an_approval_waits_across_runs(store):
    for key in "ab":
        store.claim(JOB, key, "w")
        store.finish(JOB, key, "w", "waiting", Exposure.READS, question=QUESTION)
    store.begin(AGAIN, rows())
    first, second = store.asking(AGAIN)
    assert store.answer(AGAIN, first, approve=True) and store.answer(AGAIN, second, approve=False)
    assert not store.answer(AGAIN, second, approve=True)
    assert store.claim(AGAIN, "a", "w").approved == ("q1",)
    assert states(store) == ["running", "denied", "pending"]


def test_secrets_are_erased_when_a_run_ends(store):
    assert store.assignment("1", "first") == (JOB, INSTRUCTIONS)
    store.end(JOB)
    assert "secret-" not in str(store._sql("SELECT * FROM iris_rows"))
    assert "shared-secret" not in str(store._sql("SELECT * FROM iris_jobs"))


def test_turns_at_an_origin_are_shared_by_workers(store, connect):
    waits = [each.reserve("https://a.example:443", 1_000) for each in (store, connect(), store)]
    assert [round(wait, -3) for wait in waits] == [0, 1_000, 2_000]
    assert store.reserve("https://b.example:443", 1_000) < 1


def test_a_job_has_one_driver_at_a_time(store, connect):
    others = connect().driving("other"), connect("stranger").driving("job")
    with store.driving("job"), others[0], others[1], pytest.raises(UsageError, match="running in another process"):
        connect().driving("job").__enter__()
    with connect().driving("job"):
        pass


def test_a_tenant_can_neither_see_nor_change_another(store, connect):
    store.claim(JOB, "a", "w")
    store.reserve("origin", 1_000)
    other = connect("intruder")
    assert (other.job("job"), other.assignment("1", "first"), other.claim(JOB, "b", "w")) == (None, None, None)
    assert (list(other.rows(JOB)), other.pending(JOB, 9), other.jobs_with_data("")) == ([], [], [])
    assert not other.intend(JOB, "a", "w") and other.reserve("origin", 1) < 1
    other.finish(JOB, "a", "w", "done", Exposure.WRITES)
    other.stop(JOB, "stop")
    other.begin(JOB, rows("z"))
    other.end(JOB)
    other.forget(JOB)
    assert (states(store), store.stopped(JOB)) == (["running", "pending", "pending"], "")


def test_a_newer_store_is_refused(store, connect):
    store._sql("UPDATE iris_schema SET version = 99")
    try:
        with pytest.raises(UsageError, match=r"version 99.*Upgrade Iris"):
            connect()
    finally:
        store._sql("UPDATE iris_schema SET version = ?", [VERSION])


def test_postgres_itself_keeps_tenants_apart_and_is_reached_again(postgres):
    url = postgres.new_database()
    with open_store(load_settings(tenant="a"), url) as one, open_store(load_settings(tenant="b"), url) as other:
        one.begin(JOB, rows())
        postgres.sql(
            f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{url.split('/')[-1]}'"
        )
        assert [len(each._sql("SELECT * FROM iris_rows")) for each in (one, other)] == [3, 0]


def test_a_bad_store_address_does_not_show_its_password():
    pytest.importorskip("psycopg")
    with pytest.raises(IrisError) as caught:
        open_store(load_settings(), "postgres:iris:hunter22@")
    assert "hunter22" not in str(caught.value)
