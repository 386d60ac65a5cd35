"""The panels of `iris record` and `iris fix`, in real windows."""

import pytest

from iris.panel.fixing import FixPanel
from iris.panel.recording import RecordingPanel
from iris.panel.repair import Repair
from iris.runtime.options import replay_options
from iris.sync_api import run_on, session_of
from tests.support.axe import serious_findings
from tests.teaching.desk import SEND, SPLIT, Person

pytestmark = pytest.mark.slow

BOB = {"email": "bob@example.com", "team": "Support"}


def recording_at(browser, url):
    recording = run_on(browser, session_of(browser).start_recording("invite"))
    browser.navigate(url)
    panel = RecordingPanel(browser, recording)
    return panel, Person(browser, panel, lambda: (run_on(browser, recording.attend(20)), panel.attend()))


def fixing(browser):
    panel = FixPanel(browser, Repair(browser, "invite", BOB))
    panel.start(replay_options())
    return Person(browser, panel)


def test_a_recording_is_amended_by_keyboard_and_the_page_sees_no_panel(headed, desk):
    desk.buttons = "<label>Code <input name=code></label><label>Note <input name=note></label>" + SEND
    panel, person = recording_at(headed, desk.url)
    page = headed.page
    page.get_by_label("Email").fill("ann@example.com")
    page.get_by_label("Team").fill("Sales")
    page.get_by_label("Note").fill("<b>oops</b>")
    person.sees('Recorded as "<b>oops</b>"')
    person.press("Undo")
    person.press("Pause")
    person.sees("Paused")
    page.get_by_label("Note").fill("")
    person.press("Resume")
    person.sees("Recording")
    page.get_by_label("Code").fill("zx-4471")
    person.enter("Name of email", "team")
    person.sees('uses "team" already')
    person.enter("Name of email", "address")
    person.press("Kind of team", "f")
    person.press("Kind of code", "s")
    person.press("Optional: step 3", "Space")
    page.get_by_role("heading").evaluate("title => title.onauxclick = () => title.append('!')")
    page.get_by_role("heading").click(button="middle")
    person.press("Accept gap 1", "Space")
    person.sees("IRIS_SECRET_CODE")
    assert serious_findings(person.window) == []
    assert (page.context.pages, page.evaluate("[opener, typeof irisSend]")) == ([page], [None, "undefined"])
    assert "Undo" not in headed.map().to_text()
    page.get_by_role("button").click()
    person.sees("Saves to the site")
    person.press("Save lesson")
    person.until(lambda: panel.finished)
    lesson = panel.finish()
    assert "zx-4471" not in headed.lessons.save(lesson).read_text()
    assert [step.optional for step in lesson.steps] == [False, False, True, False]
    assert headed.replay("invite", {"address": "bob@example.com", "code": "q-9000"}).confirmed
    assert desk.stored[-1] == {"email": "bob@example.com", "team": "Sales", "code": "q-9000", "how": "send"}


def test_a_click_becomes_a_parameter_and_a_pick_a_fixed_value_with_one_press(headed, desk):
    ways = "".join(f"<label><input type=radio name=way value={way}>{way}</label>" for way in ("Post", "Courier"))
    teams = (f"<button type=button onclick='team.value = textContent'>{team}</button>" for team in ("Sales", "Legal"))
    desk.buttons = f"<p>{''.join(teams)}</p>{ways}{SEND}"
    panel, person = recording_at(headed, desk.url)
    headed.page.get_by_label("Email").fill("ann@example.com")
    headed.page.get_by_role("button", name="Sales").click()
    headed.page.get_by_label("Courier").check()
    headed.page.get_by_role("button", name="Send invite").click()
    person.sees("Saves to the site")
    person.press("Parameter: step 2", "Space")
    person.enter("Name of choice_2", "team")
    person.press("Parameter: step 3", "Space")
    person.sees('Always "Courier"')
    headed.lessons.save(lesson := panel.finish())
    assert list(lesson.parameters) == ["email", "team"]
    assert headed.replay("invite", {"email": "bob@example.com", "team": "Legal"}).confirmed
    assert desk.stored[-1] == {"email": "bob@example.com", "team": "Legal", "way": "Courier", "how": "send"}


def test_what_is_picked_is_read_again_for_other_data(headed, desk):
    panel, person = recording_at(headed, desk.url)
    headed.page.get_by_label("Email").fill("ann@example.com")
    headed.page.get_by_role("button").click()
    person.sees("Saves to the site")
    person.press("Check")
    person.enter("Or find it by its words", "invitation sent")
    person.press('1 text "Invitation sent to ann@example.com."')
    person.press("Add step")
    person.sees("The check holds.")
    person.press("Value")
    person.point_at("Invited")
    person.enter("Name of the result", "state")
    person.sees('Read "Invited".')
    person.press("Table")
    person.point_at("Active")
    person.press("Add step")
    person.sees("Read 2 rows")
    person.press("List")
    person.point_at("Crew")
    person.press("Pick “Next”")
    person.point_at("More plans")
    person.sees("to the last page")
    assert serious_findings(person.window) == []
    person.press("Add step")
    person.sees("Read 3 rows")
    assert headed.page.url.endswith("/members")
    result = headed.replay(panel.finish(), {"email": "bob@example.com"})
    assert (len(result.steps), result.outputs["state"], len(result.outputs["rows"])) == (6, "Invited", 3)
    assert result.outputs["items"][3:] == [
        {"title": "Armada", "price": "$90", "url": "/plans/Armada"},
        {"title": "Custom", "price": "Ask us", "url": "/plans/Custom"},
    ]


def test_the_picked_element_is_used_once_and_kept(headed, desk):
    desk.record(headed)
    desk.buttons = SPLIT
    person = fixing(headed)
    person.sees("Step 3 needs you")
    assert serious_findings(person.window) == []
    person.press("Pick it on the page")
    person.point_at("Deliver now")
    person.sees("The lesson is repaired")
    assert '+ 3. click button "Deliver now"' in person.window.inner_text("main")
    assert serious_findings(person.window) == []
    assert desk.stored == [BOB | {"how": "send"}]
    assert headed.replay("invite", heal="off").confirmed


@pytest.mark.parametrize("answer", ["Invitation sent to {}.", "We will write to {} soon."])
def test_a_write_made_by_hand_is_not_repeated_and_is_saved_only_on_evidence(headed, desk, answer):
    desk.record(headed)
    before = headed.lessons.path("invite").read_text()
    desk.site.routes["/"] = (
        """<form method=post action=/invite><label>Email <input name=email></label>
        <details><summary>More</summary><label>Cost centre <textarea name=team></textarea></label></details><hr>"""
        + SEND
    )
    same, desk.answer = answer == desk.answer, answer
    person = fixing(headed)
    person.press("Do this part by hand")
    person.sees("Do this part in the page")
    headed.page.get_by_text("More").click()
    headed.page.get_by_label("Cost centre").fill("Support")
    headed.page.get_by_role("button", name="Send invite").click()
    person.until(lambda: person.window.locator("option").all_inner_texts() == ["The end"])
    person.press("Go on")
    if not same:
        person.sees("Not confirmed")
        assert headed.lessons.path("invite").read_text() == before
        person.press("I checked the site: save")
    person.sees("The lesson is repaired")
    assert desk.stored == [BOB | {"how": "send"}]
    assert headed.replay("invite", {"email": "cy@example.com", "team": "Legal"}, heal="off").confirmed
    assert desk.stored[1:] == [{"email": "cy@example.com", "team": "Legal", "how": "send"}]


def test_a_step_that_wrote_is_not_offered_again_unasked(headed, desk):
    desk.record(headed)
    desk.answer = "Error: could not invite {}."
    person = fixing(headed)
    person.sees("It reached the page")
    offered = person.window.locator("#task button").all_inner_texts()
    assert offered == ["Do this part by hand", "It worked: go on", "It did not work: do it again"]
    person.press("It worked: go on")
    person.sees("Not confirmed")
    assert (len(desk.stored), headed.lessons.load("invite").steps[2].expect is None) == (1, False)


def test_a_proof_is_shown_from_the_start_page_and_must_end_in_a_check_of_a_value(headed, desk):
    desk.buttons = f"{SEND}<a href=/members>Members</a>"
    panel, person = recording_at(headed, desk.url)
    headed.page.get_by_label("Email").fill("ann@example.com")
    headed.page.get_by_role("button").click()
    person.press("Show where you would check that it worked")
    person.sees("Find what you saved")
    headed.page.get_by_role("link", name="Members").click()
    for text, said in (("Plans", "would hold for any run"), ("Invited", "Iris will look here")):
        person.press("Check")
        person.point_at(text)
        person.press("Add step")
        person.sees(said)
    assert serious_findings(person.window) == []
    headed.lessons.save(lesson := panel.finish())
    assert (len(lesson.steps), lesson.proof[-1].element_context) == (2, "{{email}}")
    desk.site.routes["/invite"] = lambda request: desk.stored.append({"email": "bob@example.com"}) or (504, {}, "")
    assert headed.replay("invite", {"email": "bob@example.com"}).proof == "held"
