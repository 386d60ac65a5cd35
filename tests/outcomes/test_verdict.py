"""The verdict on a write, with no browser: a contract is learnt from one answer, and another is held to it."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris.lessons.browser_schema import BrowserActionType
from iris.lessons.steps import ACTIONS
from iris.outcomes.carried import Evidence
from iris.outcomes.judging import judge
from iris.outcomes.learning import DoneStep, Learner
from iris.outcomes.verdict import Answer, Outcome, Page, weigh
from iris.outcomes.wording import Data
from iris.page.traffic import Aftermath, PageText, Request
from iris.wire.fields import fields_of

URL = "http://desk.test/new"
RANK = {Outcome.FAILED: 0, Outcome.UNCONFIRMED: 1, Outcome.CONFIRMED: 2}
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def after(name, answer, said=None, *, batch=False, status=200):
    sent = json.dumps([{"name": name}, {"read": 1}] if batch else {"name": name})
    request = Request("POST", "http://desk.test/save", "Fetch", started_ms=10, status=status, finished=True)
    request.payload, request.answer, request.answered_ms = sent, answer and json.dumps(answer), 20
    return Aftermath(requests=[request], shown=[PageText(said, "status", "", 30)] if said else [])


def contract(recorded):
    typed = DoneStep(ACTIONS[BrowserActionType.TYPE], URL, Aftermath(), "Maria Lopez", "name")
    pressed = DoneStep(ACTIONS[BrowserActionType.CLICK], URL, recorded)
    return Learner([typed, pressed], {"name": "Maria Lopez"}, ()).expectation(pressed)


def verdict(recorded, now):
    data = Data({"name": "Ines Costa"}, ["Maria Lopez"], ())
    return judge(contract(recorded), Evidence([now], data, URL, URL, {"name": "Maria Lopez"}, {"name"}))


def test_the_table_confirms_nothing_without_a_witness_or_against_one():
    confirmed = [(answer, page) for answer in Answer for page in Page if weigh(answer, page) is Outcome.CONFIRMED]
    assert all(answer in (Answer.WITNESS, Answer.MESSAGE) or page is Page.WITNESS for answer, page in confirmed)
    assert not any(answer is Answer.AGAINST or page is Page.AGAINST for answer, page in confirmed)


def people(*names):
    return [{"id": at + 1, "name": name, "town": "Oslo"} for at, name in enumerate(names)]


OTHERS = [f"Person {letter}" for letter in "ABCDEFGHIJ"]
# The answer to a write of this name that was stored, and to one that was not.
ANSWERS = {
    "flag": (lambda _: {"gelukt": True}, {"gelukt": False}),
    "record": (lambda name: {"id": 7, "name": name}, {"grund": "voll"}),
    "number": (lambda _: {"id": 7}, {"fehler": 3}),
    "other_flag": (lambda _: {"gelukt": True}, {"mislukt": True}),
    "nested": (lambda _: {"data": {"add": {"id": 7}}}, {"data": {"add": None}}),
    "batch": (lambda _: [{"result": 7}, {"result": 1}], [{"fehler": 3}, {"result": 1}]),
    "whole_list": (lambda name: {"people": people("Ann Lee", name)}, {"people": people("Ann Lee", "Maria Lopez")}),
    "list_of_one": (lambda name: people(name), people("Maria Lopez")),
}


def stored(kind, name, said=None):
    return after(name, ANSWERS[kind][0](name), said, batch=kind == "batch")


@pytest.mark.parametrize("kind", ANSWERS)
def test_an_answer_confirms_when_stored_and_not_when_refused(kind):
    refused = after("Ines Costa", ANSWERS[kind][1], batch=kind == "batch")
    assert verdict(stored(kind, "Maria Lopez"), stored(kind, "Ines Costa")).outcome is Outcome.CONFIRMED
    assert verdict(stored(kind, "Maria Lopez"), refused).outcome is not Outcome.CONFIRMED


@pytest.mark.parametrize("others", [0, 4, 10])
def test_a_list_of_the_sites_records_may_have_any_length(others):
    now = after("Ines Costa", {"people": people(*OTHERS[:others], "Ines Costa")})
    assert verdict(stored("whole_list", "Maria Lopez"), now).outcome is Outcome.CONFIRMED


@pytest.mark.parametrize("answer", [None, "ok", {"request_id": "a1b2", "took": 12}, {"people": people(*OTHERS[:3])}])
def test_a_bare_status_or_an_answer_that_always_comes_is_no_witness(answer):
    assert verdict(after("Maria Lopez", answer), after("Ines Costa", answer)).outcome is Outcome.UNCONFIRMED


def test_a_word_of_the_answer_may_be_in_this_runs_data_too():
    recorded, now = (after(name, {"id": 7, "state": "costa"}) for name in ("Maria Lopez", "Ines Costa"))
    assert verdict(recorded, now).outcome is Outcome.CONFIRMED


def test_what_is_shown_only_while_the_site_works_is_not_required():
    slow = stored("record", "Maria Lopez")
    slow.shown = [PageText("Saving changes", "status", "", 30, gone=True), PageText("Wait…", "text", "", 30, gone=True)]
    assert contract(slow).message is None


def test_a_message_does_not_end_the_wait_while_the_body_is_on_its_way():
    now = after("Ines Costa", None, "Saved")
    now.requests[0].finished = False
    assert verdict(stored("record", "Maria Lopez", "Saved"), now).patience == "step"


def _spoiled(value, spoil):
    if isinstance(value, dict):
        return {key: _spoiled(item, spoil) for key, item in value.items()}
    return [_spoiled(item, spoil) for item in value] if isinstance(value, list) else spoil


def _answering(change):
    def changed(now):
        request = now.requests[0]
        return replace(now, requests=[replace(request, **change(request))])

    return changed


HARM = st.one_of(
    st.sampled_from([None, False, 0, ""]).map(
        lambda spoil: _answering(lambda r: {"answer": json.dumps(_spoiled(json.loads(r.answer), spoil))})
    ),
    st.integers(0, 6).map(lambda length: _answering(lambda r: {"answer": r.answer[:length]})),
    st.integers(400, 599).map(lambda status: _answering(lambda _: {"status": status})),
    st.just(_answering(lambda _: {"answer": None})),
    st.just(_answering(lambda _: {"answer": None, "status": None, "error": "net::ERR_EMPTY_RESPONSE"})),
    st.just(lambda now: replace(now, requests=[])),
)


@SEEDED
@given(st.sampled_from(sorted(ANSWERS)), HARM, st.sampled_from([None, "Saved"]))
def test_with_its_telling_part_spoiled_and_no_message_a_write_is_not_confirmed(kind, harm, said):
    now = harm(stored(kind, "Ines Costa"))
    assert verdict(stored(kind, "Maria Lopez", said), now).outcome is not Outcome.CONFIRMED


@SEEDED
@given(st.sampled_from(sorted(ANSWERS)), st.one_of(HARM, st.just(lambda now: now)), st.sampled_from([None, "Saved"]))
def test_taking_the_message_away_never_raises_the_verdict(kind, harm, said):
    recorded, now = stored(kind, "Maria Lopez", "Saved"), harm(stored(kind, "Ines Costa", said))
    assert RANK[verdict(recorded, replace(now, shown=[])).outcome] <= RANK[verdict(recorded, now).outcome]


def test_dashes_in_a_multipart_field_are_its_text():
    body = '--edge\r\nContent-Disposition: form-data; name="note"\r\n\r\nOne\r\n--\r\nTwo -- three\r\n--edge--\r\n'
    request = Request("POST", "http://desk.test/", "Fetch", payload=body)
    request.payload_type = "multipart/form-data; boundary=edge"
    assert fields_of(request) == (("note", "One\r\n--\r\nTwo -- three"),)


@pytest.mark.parametrize(("content", "optional"), [("<a> <b> <c>", True), ("f3a9c1d27e55", False)])
def test_a_request_is_only_a_check_if_the_write_sends_its_content_again_and_not_just_its_token(content, optional):
    checked, saved = after("", {"geldig": True}), after("Maria Lopez", {"id": 7})
    check, save = checked.requests[0], saved.requests[0]
    check.url, check.payload = "http://desk.test/check", json.dumps({"form": content})
    save.payload, save.started_ms = json.dumps({"name": "Maria Lopez", "form": content}), 900
    typed = DoneStep(ACTIONS[BrowserActionType.TYPE], URL, Aftermath(), "Maria Lopez", "name")
    first, second = (DoneStep(ACTIONS[BrowserActionType.CLICK], URL, each) for each in (checked, saved))
    learner = Learner([typed, first, second], {"name": "Maria Lopez"}, ())
    assert [learner.expectation(each).writes[0].optional for each in (first, second)] == [optional, False]


def test_a_request_that_follows_the_announced_write_is_not_taken_for_it():
    recorded = after("Maria Lopez", {"id": 7}, "It is kept")
    preview = replace(recorded.requests[0], url="http://desk.test/preview", started_ms=29, answered_ms=50, answer="[]")
    recorded.requests.append(preview)
    assert [write.url for write in contract(recorded).writes if not write.optional] == ["/save"]


def test_an_announced_write_is_told_from_a_heartbeat_at_the_same_address_by_its_fields():
    beat = replace(after("", {}).requests[0], payload='{"alive": 1}')
    pressed = DoneStep(ACTIONS[BrowserActionType.CLICK], URL, after("row 3", {"gelukt": True}, "It is gone"))
    assert [write.url for write in Learner([pressed], {}, (), [beat]).expectation(pressed).writes] == ["/save"]


def test_a_read_that_shares_one_of_the_writes_names_is_not_taken_for_it():
    def added(name):
        seen = after(name, {"id": 7, "name": name})
        seen.requests[0].payload = json.dumps({"op": "labels", "method": "add", "name": name})
        read = replace(seen.requests[0], payload='{"op": "labels"}', answer='{"count": 3}', started_ms=25)
        return replace(seen, requests=[*seen.requests, read])

    data = Data({"name": "Ines Costa"}, ["Maria Lopez"], ())
    seen = Evidence([added("Ines Costa")], data, URL, URL, {}, ())
    assert judge(contract(added("Maria Lopez")), seen).outcome is Outcome.CONFIRMED
