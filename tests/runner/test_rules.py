"""The runner's rules, with no browser."""

import contextlib
import re
from pathlib import Path

import pytest

import iris.actions
from iris import GateDenied, ReplayError, UsageError
from iris.actions.context import StepContext
from iris.batch.target import parse_steps
from iris.errors import Refusal
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson
from iris.lessons.steps import ACTIONS
from iris.port import PortTimeout, run_sync
from iris.runtime.cursor import Cursor
from iris.runtime.options import Options
from iris.runtime.session import Session
from iris.sentinel.classification import is_praxic
from iris.settings import load_settings
from tests.support.fake_port import CHANGING, URL, FakePort

SAVE = {"action_type": "click", "element_name": "Save"}
NAME = {"action_type": "type", "element_name": "Name", "action_value": "Ann"}
EXAMPLES = {
    **{action: {"element_name": "Save"} for action in ("click", "double_click", "right_click", "hover", "download")},
    "copy": {"element_name": "Save", "output": "text"},
    "draw": {"element_name": "Save", "action_value": "5,5"},
    **{action: {"element_name": "Name", "action_value": "Ann"} for action in ("type", "form_input", "append")},
    "select_text": {"element_name": "Name"},
    **{action: {} for action in ("back", "forward", "reload", "screenshot", "pdf")},
    "hand_over": {"element_name": "Save", "action_value": "Log in"},
    "scroll": {"action_value": "100"},
    "drag": {"element_name": "Save", "to": {"element_name": "Delete"}},
    "key": {"action_value": "Enter"},
    "upload": {"element_name": "File", "action_value": __file__},
    "dialog": {"action_value": "accept"},
    "navigate": {"action_value": f"{URL}next"},
    "tab": {"action_value": "new"},
    "resize": {"action_value": "800x600"},
    "wait": {"element_name": "Save"},
    "extract": {"element_name": "Save", "output": "text"},
    "assert": {"element_name": "Save"},
    **{action: {"when": {"element_name": "Absent"}} for action in ("if", "repeat")},
    "for_each": {"items": ["one"]},
    "call": {"lesson": "empty"},
}


@pytest.fixture
def port():
    return FakePort()


@pytest.fixture
def session(port):
    session = Session(port, load_settings(timeout_ms=100))
    run_sync(session.open())
    session.lessons.save(BrowserLesson(name="empty"))
    session.sentinel.preflight("Test", know=0.9, uncertainty=0.1)
    yield session
    run_sync(session.close())


def act(session, *steps, **options):
    try:
        return run_sync(session.act(parse_steps(steps), None, Options(whole=False, **options)))
    except ReplayError as error:
        return error.result


def statuses(result):
    return [step.status for step in result.steps]


def test_the_table_has_every_action_and_agrees_with_the_gate():
    assert set(ACTIONS) == set(BrowserActionType)
    assert [action for action, spec in ACTIONS.items() if spec.praxic != is_praxic(action.value)] == []


def example(port, action):
    port.dialog = "Sure?" if action == "dialog" else None
    return [*([SAVE] if port.dialog else []), {"action_type": action, **EXAMPLES[action]}]


@pytest.mark.parametrize("action", [action.value for action in ACTIONS])
def test_every_action_notes_its_input_and_sends_none_unless_authorised(session, port, action, monkeypatch):
    praxic = ACTIONS[BrowserActionType(action)].praxic
    receipt = act(session, *example(port, action)).steps[-1]
    assert (bool(port.changes), receipt.acted) == (praxic, praxic)
    assert receipt.status == "done" or receipt.reason == "no_download"

    async def deny(step, bound=None):
        raise Refusal("policy_denied", "no")

    port.changes.clear()
    monkeypatch.setattr(StepContext, "authorize", deny)
    result = act(session, *example(port, action))
    assert port.changes == [] and not any(step.acted for step in result.steps)
    assert not praxic or result.reason == "policy_denied"


def test_only_the_input_object_knows_the_commands_that_change_a_page():
    sources = Path(iris.__file__).parent.rglob("*.py")
    naming = [path.name for path in sources if re.search(f'"({CHANGING.pattern})(?!dWithin)', path.read_text())]
    assert naming == ["input.py"]


def test_a_gate_that_closes_between_steps_stops_the_next_one(session, port):
    with pytest.raises(GateDenied) as denial:
        options = Options(whole=False, on_step=lambda _: session.sentinel.postflight(know=1, uncertainty=0))
        run_sync(session.act(parse_steps([NAME, SAVE, SAVE]), None, options))
    assert statuses(denial.value.result) == ["done", "failed", "not_run"]
    assert "Input.dispatchMouseEvent" not in port.changes


def test_a_step_is_stored_as_unknown_before_its_first_input(session, port):
    seen = []
    port.on_change = lambda: seen.extend(
        span.attributes["iris.status"] for span in session.traces.get_spans(session.traces.latest_run("click").trace_id)
    )
    assert act(session, SAVE).ok and set(seen) == {"unknown"}


def test_a_click_that_the_guard_stopped_is_tried_again_and_one_that_may_have_landed_is_not(session, port):
    port.reports = [{"stopped": "it moved"}]
    assert act(session, {**SAVE, "timeout_ms": 5_000}).ok and len(port.changes) == 6
    port.changes.clear()
    port.reports = [{"began": False}]
    assert statuses(act(session, SAVE)) == ["unknown"] and len(port.changes) == 3


def test_a_page_that_hangs_after_input_leaves_the_outcome_unknown_until_a_person_says(session, port):
    def hang():
        if len(port.changes) == 3:
            raise PortTimeout("It hangs.")

    port.on_change = hang
    result = act(session, SAVE, NAME)
    assert statuses(result) == ["unknown", "not_run"]
    with pytest.raises(UsageError, match="landed=True"):
        run_sync(session.resume(result))
    assert statuses(run_sync(session.resume(result, landed=True))) == ["done", "done"]
    assert port.changes.count("Input.dispatchMouseEvent") == 3


def test_resuming_with_a_choice_repeats_nothing(session, port):
    result = act(session, SAVE, {"action_type": "click", "element_name": "Twin"})
    resumed = run_sync(session.resume(result, result.failed_step.candidates[1]))
    assert [(step.path, step.element.ref_id) for step in resumed.steps] == [("1", "e1"), ("2", "e5")]
    assert [heal.path for heal in resumed.heals] == ["2"] and len(port.changes) == 6


def test_an_interruption_is_recorded_and_raised(session, port):
    def interrupt():
        if len(port.changes) == 2:
            raise KeyboardInterrupt

    port.on_change = interrupt
    with contextlib.suppress(KeyboardInterrupt):
        act(session, SAVE, SAVE)
    assert statuses(session.latest_run.result()) == ["unknown", "not_run"]


def test_a_dialog_that_no_step_answers_is_dismissed_and_stops_the_run(session, port):
    port.dialog = "Delete all?"
    assert (act(session, SAVE, SAVE).reason, port.answers) == ("dialog", [None])


def test_the_cursor_names_each_step_by_its_place_and_turn():
    inner = {"loop": ["a", "branch"], "branch": ["b"]}
    cursor, walked = Cursor(["loop", "end"], None), []
    while at := cursor.current:
        walked.append(at.path)
        if at.template in inner and at.turn < 2:
            how = (f"[{at.turn + 1}]", "again") if at.template == "loop" else ("", "next")
            cursor.enter(inner[at.template], None, how[0], then=how[1])
        else:
            cursor.advance()
    assert walked == ["1", "1[1].1", "1[1].2", "1[1].2.1", "1", "1[2].1", "1[2].2", "1[2].2.1", "1", "2"]
