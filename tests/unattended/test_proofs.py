"""A proof settles a write in doubt, never writes, and never takes another record for this run's."""

from pathlib import Path

import pytest

import iris
from iris import Target
from iris.batch.results import Effects, StepResult, Write
from iris.bulk import run_rows
from iris.bulk.records import Exposure, Job, NewRow, Outcome
from iris.bulk.store import open_store
from iris.errors import IrisError, UsageError
from iris.inference.proofs import BEGINS_PROOF
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.conditions import contains
from iris.page.traffic import Request
from iris.runtime.doubts import leaves_doubt, proof_can_tell
from iris.runtime.proof import may_leave
from iris.settings import load_settings
from tests.bulk.desk import results
from tests.unattended.shop import ADD, PROOF, step


@pytest.fixture
def web(new_browser):
    return new_browser(timeout_ms=1_000)


def test_a_lost_answer_is_confirmed_if_the_record_is_there_and_only_then(web, shop):
    shop.lesson(*ADD, step("assert", value="It was added"), proof=PROOF)
    shop.fates = {"Ann": "lost", "Bob": "dropped"}
    result = web.replay("add", {"name": "Ann"})
    assert (result.confirmed, result.proof, result.failed_step) == (True, "held", None)
    with pytest.raises(iris.ReplayError, match="proof did not hold") as failure:
        web.replay("add", {"name": "Bob"})
    assert failure.value.result.proof == "did_not_hold"
    assert web.replay("add", {"name": "Cy"}).proof is None and (shop.stored, len(web.tabs())) == (["Ann", "Cy"], 1)
    shop.fates["Di"] = "twice"
    with pytest.raises(iris.ReplayError, match="more than once"):
        web.replay("add", {"name": "Di"})


@pytest.mark.parametrize("last", [step("assert", value="{{name}}"), step("assert", value="is listed: {{name}}")])
def test_neither_an_echo_of_the_search_nor_a_longer_name_is_proof(web, shop, last):
    shop.site.routes |= {"/add": (204, {}, ""), "/find": lambda r: f"<p>is listed: Anna<p>None for {r.path[8:]}"}
    shop.lesson(proof=[PROOF[0], last])
    result = web.replay("add", {"name": "Ann"})
    assert (result.ok, result.confirmed, result.proof) == (True, False, "did_not_hold")
    assert "proof did not hold" in result.instead["2"]


def test_a_proof_that_would_write_sends_nothing_and_shows_nothing(web, shop):
    shop.lesson(proof=[*ADD, step("assert", value="Name")])
    assert not web.replay("add", {"name": "Ann"}).confirmed and shop.stored == ["Ann"]


def test_a_proof_has_the_login_of_the_runs_own_tab(web, shop):
    shop.site.routes["/"] = "<script>sessionStorage.key1 = 'Ann'</script><button onclick=fetch('/x',{method:'PUT'})>Add"
    shop.site.routes["/find"] = "<body><script>document.body.append(sessionStorage.key1, ' is listed')</script>"
    shop.lesson(ADD[1], proof=[step("navigate", value="/find"), step("assert", value="Ann is listed")])
    assert web.replay("add").proof == "held"


def test_what_a_person_shows_becomes_a_proof_that_follows_the_runs_value(web, shop):
    web.navigate(shop.site.origin)
    with web.record("add") as recording:
        web.type(Target("textbox", "Name"), "Maria")
        web.click(Target("button", "Add"))
        web.act([step("navigate", value=f"{shop.site.origin}/", id=BEGINS_PROOF)])
        web.type(Target("searchbox", "Search"), "Maria")
        web.key("Enter")
        assert (recording.lesson.proof, len(recording.lesson.steps)) == ([], 2) and recording.proof.lacks
        web.expect(text="Maria is listed")
    assert (list(recording.lesson.parameters), len(recording.lesson.proof)) == (["name"], 4)
    shop.fates = {"Ann": "lost", "Bob": "dropped"}
    assert web.replay("add", {"name": "Ann"}).confirmed
    with pytest.raises(iris.ReplayError) as failure:
        web.replay("add", {"name": "Bob"})
    assert (failure.value.result.failed_step.status, shop.stored) == ("unknown", ["Maria", "Ann"])


def test_resuming_with_a_new_proof_settles_the_rows_in_doubt_but_for_those_it_cannot_tell_apart(shop):
    Path("rows.csv").write_text("name,note\nAnn,a\nBob,b\nCy,c\ncy,d\n")
    shop.site.routes["/add"] = lambda r: shop.stored.extend({r.body[5:]} - {"Bob", "cy"}) or (204, {}, "")
    shop.lesson()
    assert run_rows("add", "rows.csv", out="out.csv", timeout_ms=1_000).unconfirmed == 4
    shop.lesson(proof=PROOF)
    assert run_rows("add", "rows.csv", out="out.csv", resume=True).to_check == (3, 4, 5)
    assert [results()[0][name] for name in ("status", "confirmed")] == ["done", "yes"]
    assert "proof did not hold" in results()[1]["message"] and len(shop.site.writes) == 4


def test_a_lost_workers_row_is_handed_out_to_be_proved_twice_and_never_to_be_run():
    job = Job(name="j", id="1", run="r", lesson="add", has_proof=True)
    with open_store(load_settings()) as store:
        store.begin(job, [NewRow(key="k", number=2, cells={}, params={})])
        assert store.claim(job, "k", "first") and store.intend(job, "k", "first")
        store.abandon(job, "k", "first")
        for _ in range(2):
            assert store.pending(job, 9) == ["k"] and not store.claim(job, "k", "second")
            store.end_doubt(job, "k", store.take_doubt(job, "k")[1])
        assert (store.pending(job, 9), store.take_doubt(job, "k"), store.counts(job)) == ([], None, {"unknown": 1})
        store.finish(job, "k", "first", "done", Exposure.WRITES, Outcome())
        assert store.counts(job) == {"done": 1}


@pytest.mark.parametrize(("status", "doubt"), [(None, True), (504, True), (409, False), (500, False), (200, False)])
def test_a_site_that_has_said_no_leaves_no_doubt(status, doubt):
    effects = Effects(writes=(Write(method="POST", url="http://a.test/add", status=status),))
    receipt = StepResult(step=1, action_type="click", status="failed", url="http://a.test/", effects=effects)
    assert leaves_doubt([receipt], "verification_failed") is doubt


def test_a_proof_cannot_tell_of_a_second_copy_or_of_steps_that_never_ran():
    lesson = BrowserLesson(name="add", format_version=3)
    looks, presses = (BrowserLessonStep(**each) for each in (PROOF[1], ADD[1]))
    assert [proof_can_tell(lesson, [each], None) for each in (looks, presses)] == [True, False]
    assert not proof_can_tell(lesson, [], IrisError("", reason="sent_twice"))


def test_only_a_post_that_the_recording_showed_to_be_a_read_leaves_during_a_proof():
    saves = {"writes": [{"method": "POST", "url": "/rpc", "operation": "create"}, {"method": "GET", "url": "/pay"}]}
    proof = [{**PROOF[0], "expect": {"refresh": {"reads": ["/rpc"]}}}, PROOF[1]]
    lesson = BrowserLesson(name="add", steps=[{**ADD[1], "expect": saves}], proof=proof)

    def leaves(method, path, call=""):
        request = Request(method, f"http://a.test{path}", "Fetch")
        request.payload = call and f'{{"method": "{call}"}}'
        return may_leave(lesson, request)

    assert leaves("POST", "/rpc", "search") and leaves("GET", "/find")
    assert not (leaves("POST", "/rpc", "create") or leaves("POST", "/other") or leaves("GET", "/pay"))


@pytest.mark.parametrize("text", ["Anna", "ann-2", "jo.ann", "ann@example.com"])
def test_a_value_inside_a_longer_one_is_not_there(text):
    assert not contains(text, "Ann", whole=True) and contains(f"{text}, Ann.", "Ann", whole=True)


def test_a_proof_is_edited_with_its_lesson_and_must_end_in_an_assert():
    lesson = editing.insert_step(BrowserLesson(name="add", steps=ADD), PROOF, into="proof")
    assert editing.rename_parameter(lesson, "name", "who").proof[1].action_value == "{{who}} is listed"
    with pytest.raises(UsageError, match="must end in an `assert`"):
        editing.remove_step(lesson, "proof.2")
