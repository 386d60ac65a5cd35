"""However a site turns a write down, the run is not confirmed. `tests/outcomes/test_matrix.py` has the wire formats."""

import subprocess
import sys
from pathlib import Path

import pytest

import iris
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.script import export_script
from tests.office.desk import as_json, fields

pytestmark = pytest.mark.slow

FORM = "<form method=post action={}><label>Title <input name=title></label><button>Save</button></form>"
BY_SCRIPT = (
    "<label>Title <input id=t></label><button id=b>Save</button><script>b.onclick = async () => {{ {} }}</script>"
)


def record(desk):
    with desk.recording():
        desk.enter("Title", "First week")
        desk.press("Save")


def taken(request):
    return "Canteen" in request.body


def postback(request):
    note = "Someone else has changed this record." * taken(request)
    return f"<span style=color:red>{note}</span>{FORM.format('/')}"


def partial(request):
    panel = f'<update id="panel"><![CDATA[<p>{request.body}</p>]]></update>' * (not taken(request))
    xml = f'<?xml version="1.0"?><response>{panel}<update id="state">-4410927736:88234</update></response>'
    return 200, {"Content-Type": "text/xml"}, xml


def same_address(request):
    back = f"<h1>Siirrä sivu</h1><div>Kohdesivu on jo olemassa.</div>{FORM.format('/save')}"
    return back if taken(request) else "<h1>Siirto onnistui</h1><div>Sivu on nyt paikallaan.</div>"


def bookkeeping(request):
    return as_json({"message": "Quota exceeded" if taken(request) else "Note kept", "request_id": "a1b2", "took": 12})


def acknowledging(site_state):
    def answer(request):
        if request.command == "POST":
            site_state["ok"] = not taken(request)
        return 200, {"Content-Type": "text/plain"}, "ok" if request.body else f"431[{as_json(site_state)[2]}]"

    return answer


POLLED = """await send(`421["save",${JSON.stringify({title: t.value})}]`);
    if ((await (await fetch('/save')).text()).includes('true')) say('It is kept')"""
SITES = {
    "postback": (postback, None),
    "partial_response": (BY_SCRIPT.format("await (await send(t.value)).text()"), partial),
    "same_address": (FORM.format("/save"), same_address),
    "only_the_message": (BY_SCRIPT.format("await (await send({title: t.value})).text()"), bookkeeping),
    "acknowledgement": (BY_SCRIPT.format(POLLED), acknowledging({})),
    "sounds_like_success": (
        BY_SCRIPT.format("if (await (await send({title: t.value})).text() != '{}') say('Removed as spam')"),
        lambda request: (200, {"Content-Type": "application/json"}, "{ }" if taken(request) else "{}"),
    ),
}


@pytest.mark.parametrize("kind", SITES)
def test_write_that_was_turned_down_is_not_confirmed(desk, kind):
    home, save = SITES[kind]
    desk.serve(home, save=save)
    record(desk)
    assert desk.replay(title="Car park") in ("confirmed", "unconfirmed")
    assert desk.replay(title="Canteen") != "confirmed"


def contacts(request):
    sent = fields(request.body)
    if sent["title"].startswith("Twin") and "anyway" not in sent:
        again = f"<input type=hidden name=title value='{sent['title']}'><button name=anyway>Keep both</button>"
        return f"<p>There is one like it.</p><form method=post action=/save>{again}</form>"
    return "<p role=status>The contact is stored</p>"


def test_warning_that_only_the_recording_met_is_not_waited_for(desk):
    desk.serve(FORM.format("/save"), save=contacts)
    with desk.recording():
        desk.enter("Title", "Twin Moss")
        desk.press("Save")
        desk.press("Keep both")
    assert [desk.replay(title=title) for title in ("Twin Fenn", "Tom Reed")] == ["confirmed"] * 2
    assert len(desk.sent()) == 3


def test_warning_that_the_recording_never_met_stops_the_run(desk):
    desk.serve(FORM.format("/save"), save=contacts)
    record(desk)
    assert desk.replay(title="Twin Moss") == "verification_failed"
    assert "There is one like it" in str(desk.error)


@pytest.mark.parametrize(("status", "reason"), [(302, "signed_out"), (429, "rate_limited"), (503, "unavailable")])
def test_start_page_that_the_site_withholds_is_named_for_what_it_is(desk, status, reason):
    desk.serve(FORM.format("/save"), login="<form><input><input type=password><button>Enter</button></form>")
    record(desk)
    desk.site.routes["/"] = lambda _: (status, {"Location": "/login?next=/"}, "<h1>Not now</h1>")
    assert (desk.replay(title="Car park"), desk.error.candidates) == (reason, ())


def test_form_in_a_legacy_encoding_is_read_in_it(desk):
    page = 200, {"Content-Type": "text/html; charset=windows-1252"}, FORM.format("/save").encode()
    desk.serve(lambda _: page, save="<p role=status>Kept</p>")
    record(desk)
    assert (desk.replay(title="José"), desk.sent()) == ("confirmed", ["title=Jos%E9"])


def written(desk, *steps):
    desk.lesson = BrowserLesson.model_validate({"name": "job", "start_url": desk.site.origin, "steps": steps})
    desk.web.lessons.save(desk.lesson)


TYPE = {"action_type": "type", "element_name": "Title", "action_value": "{{title}}"}
PRESS = {"action_type": "click", "element_name": "Save"}


def test_reading_something_confirms_no_write(desk):
    desk.serve(FORM.format("/save"), save="<h1>Payment failed</h1>")
    written(desk, TYPE, PRESS, {"action_type": "extract", "element_role": "heading", "output": "said"})
    assert desk.replay(title="Car park") == "unconfirmed"


def test_unconfirmed_run_exits_3_and_its_report_is_amber(desk):
    desk.serve(FORM.format("/save"), save="<p>Limit na dziś został wyczerpany.</p>")
    written(desk, TYPE, PRESS)
    command = [sys.executable, "-m", "iris"]
    run = subprocess.run([*command, "run", "job", "--param", "title=Lamp"], capture_output=True, text=True)
    assert (run.returncode, "wyczerpany" in run.stdout, "look on the site first" in run.stdout) == (3, True, True)
    subprocess.run([*command, "report", "--out", "report.html"], check=True, capture_output=True)
    report = Path("report.html").read_text()
    assert "badge unconfirmed" in report and "wyczerpany" in report and "Passed" not in report


def test_loop_whose_turn_failed_is_not_done(desk):
    desk.serve("<button onclick=\"send('a')\">a</button>")
    press = {"action_type": "click", "element_name": "{{item}}", "timeout_ms": 200}
    written(desk, {"action_type": "for_each", "items": ["a", "b"], "steps": [press]})
    assert desk.replay() == "not_found"
    assert [step.status for step in desk.error.result.steps] == ["stopped", "done", "failed"]


def test_exported_script_fails_with_its_write(desk):
    desk.serve(
        BY_SCRIPT.format("await send(t.value)"), save=lambda request: as_json({"id": 7}, 500 if taken(request) else 200)
    )
    record(desk)
    Path("job.py").write_text(export_script(desk.lesson))
    runs = [
        subprocess.run([sys.executable, "job.py", "--title", title], capture_output=True)
        for title in ("Lamp", "Canteen")
    ]
    assert [run.returncode for run in runs] == [0, 1]
    assert b"was answered 500" in runs[1].stderr


def test_captured_replay_is_judged_again_without_a_browser(desk, capsys):
    from iris.cli import main

    desk.serve(FORM.format("/save"), save=same_address)
    record(desk)
    desk.web.replay("job", {"title": "Car park"}, capture="good.capture")
    with pytest.raises(iris.ReplayError):
        desk.web.replay("job", {"title": "Canteen"}, capture="bad.capture")
    assert [main(["lessons", "infer", f"{name}.capture"]) for name in ("good", "bad")] == [0, 1]
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["confirmed", "failed"]
