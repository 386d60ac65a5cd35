"""What a contract holds a replay to, and what it lets an upgrade change. The server's log is the judge."""

import csv
import json
import threading
import time
from pathlib import Path
from urllib.parse import parse_qs

import pytest

import iris
from iris import ReplayError, Target
from iris.lessons.browser_schema import BrowserLesson, Expectation

FORM = """<label>Name <input id=n></label><button id=go>Save</button><div id=note role=status></div><script>
const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)}); %s</script>"""
SAVE = "go.onclick = async () => { if ((await post('%s', %s)).ok) note.textContent = '%s' }"


def answer(value, status=200, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps(value)


def record(web, site, script):
    web.navigate(site.page(FORM % script, "/form"))
    with web.record("save") as recording:
        web.type(Target("textbox", "Name"), "Maria")
        web.click(Target("button", "Save"))
    site.requests.clear()
    return recording.lesson


def record_note(web, site):
    web.navigate(f"{site.origin}/notes")
    with web.record("note") as recording:
        web.type(Target("textbox", "Note"), "Call the vendor")
        web.click(Target("button", "Add"))
    return recording


def written(url, *steps):
    steps = [dict(zip(("action_type", "element_name", "action_value"), step, strict=False)) for step in steps]
    return BrowserLesson(name="written", start_url=url, steps=steps)


def failure(web, lesson, params=None):
    with pytest.raises(ReplayError) as raised:
        web.replay(lesson, params)
    assert not raised.value.result.confirmed
    return raised.value


@pytest.fixture
def web(new_browser):
    browser = new_browser(timeout_ms=1_500)
    browser._session.reports = False
    return browser


def test_a_write_with_the_recorded_value_in_place_of_the_new_one_never_leaves(web, site):
    lesson = record(web, site, SAVE % ("/save", "{name: n.value}", "Saved"))
    site.page(FORM % (SAVE % ("/save", "{name: 'Maria'}", "Saved")), "/form")
    error = failure(web, lesson, {"name": "Ines"})
    assert (error.reason, error.result.failed_step.step, site.writes) == ("wrong_data", 2, [])
    assert web.replay(lesson).confirmed and len(site.writes) == 1


def test_the_recorded_value_may_stand_in_another_field(web, site):
    lesson = record(web, site, SAVE % ("/save", "{name: n.value, was: 'Maria'}", "Saved"))
    assert web.replay(lesson, {"name": "Ines"}).confirmed


UPGRADES = {
    "a moved endpoint": ("/v2/people", "{name: n.value}", "Saved", {"ok": True, "id": 2}),
    "renamed fields": ("/save", "{person: {fullName: n.value}}", "Saved", {"success": True, "key": 2}),
    "an envelope and more keys": ("/save", "{name: n.value}", "Saved", {"data": {"ok": True, "id": 2}, "took": 3}),
    "a reworded message": ("/save", "{name: n.value}", "Tutto a posto", {"ok": True, "id": 2}),
}


def test_an_upgrade_is_no_alarm_while_other_evidence_confirms_the_write(web, site):
    site.routes["/save"] = answer({"ok": True, "id": 1})
    lesson = record(web, site, SAVE % ("/save", "{name: n.value}", "Saved"))
    for upgrade, (path, body, message, reply) in UPGRADES.items():
        site.routes[path] = answer(reply)
        site.page(FORM % (SAVE % (path, body, message)), "/form")
        assert web.replay(lesson, {"name": "Ines"}).confirmed, upgrade


def test_a_refusal_is_seen_in_an_answer_that_the_page_never_reads(web, site):
    site.routes["/save"] = answer({"klaar": True}, **{"Cache-Control": "no-store"})
    lesson = record(web, site, SAVE % ("/save", "{name: n.value}", "Saved"))
    site.routes["/save"] = answer({"klaar": False}, **{"Cache-Control": "no-store"})
    assert "`klaar` is false" in str(failure(web, lesson))


def test_the_write_is_found_among_analytics_and_a_second_try_counts(web, site):
    script = """go.onclick = async () => { post('/e', {event: 'save'});
        setTimeout(async () => (await post('/save', [n.value])).ok || post('/save', [n.value]), 200) }"""
    lesson = record(web, site, script)
    statuses = iter([401, 200, 500, 500])
    site.routes |= {"/e": answer({}, 500), "/save": lambda _: (next(statuses), {}, "<!doctype html>ok")}
    assert web.replay(lesson, {"name": "Sav"}).ok  # Part of a word in the analytics is not the value.
    assert "answered 500" in str(failure(web, lesson, {"name": "Sav"}))


REFUSALS = {
    "an old heading": ("note.textContent = good ? 'Saved' : 'Quota exceeded'", "<h2>Saved searches</h2>"),
    "one more word": ("note.textContent = good ? 'Contatto salvato' : 'Contatto non salvato'", ""),
    "zero": ("note.textContent = good ? '1 record saved' : '0 records saved'", ""),
    "a complaint": ("good || document.body.insertAdjacentHTML('beforeend', '<p class=error>Niente</p>')", ""),
}


@pytest.mark.parametrize("case", REFUSALS)
@pytest.mark.parametrize("released", [False, True], ids=["contract", "format 1"])
def test_the_page_alone_can_show_a_refusal(web, site, case, released):
    show, more = REFUSALS[case]
    site.routes["/save"] = lambda request: (200, {"Good": "yes" * ("Taken" not in request.body)}, "")
    script = f"go.onclick = async () => {{ const good = (await post('/save', n.value)).headers.get('Good'); {show} }}"
    lesson = record(web, site, f"{script}</script>{more}<script>")
    lesson.steps[1].timeout_ms = 300
    if released:
        kept = {"message": True, "writes": {0: {"method", "url", "status"}}}
        lesson.steps[1].expect = Expectation(**lesson.steps[1].expect.model_dump(include=kept))
    assert web.replay(lesson, {"name": "Ines"}).ok
    assert failure(web, lesson, {"name": "Taken"}).reason == "verification_failed"


def test_a_failed_write_is_not_hidden_by_the_refetch_that_shares_its_address(web, site):
    lesson = record(web, site, "go.onclick = async () => { await post('/api', 'change'); await post('/api', 'list') }")
    site.routes["/api"] = lambda request: (500, {}, "") if "change" in request.body else "ok"
    assert "answered 500" in str(failure(web, lesson))


def test_a_dry_run_holds_a_get_that_the_contract_knows_to_write(web, site):
    site.routes["/add"] = answer({"ok": True})
    lesson = record(web, site, "go.onclick = async () => (await fetch('/add?name=' + n.value)).json()")
    assert web.replay(lesson, dry_run=True).ok
    assert not any(path.startswith("/add") for _, path, _ in site.requests)


def test_a_contract_keeps_no_body_personal_value_or_secret(web, site):
    reply = {"owner": "Olga Petrova", "olga@example.com": {"iban": "DE89370400440532013000"}, "token": "s3cr3t-Abc"}
    site.routes["/save"] = answer(reply)
    script = """go.onclick = async () => {
        note.textContent = 'Sent to ' + (await (await post('/save', n.value)).json()).owner }"""
    kept = record(web, site, script).steps[-1].expect.model_dump_json()
    assert "Sent to" in kept and not any(text in kept for text in ("Olga", "olga", "DE89", "s3cr3t", "Maria"))


def test_an_autosave_that_left_after_later_steps_is_waited_for_at_the_end(web, site):
    script = "let t; n.oninput = () => { clearTimeout(t); t = setTimeout(() => post('/save', [n.value]), 700) }"
    web.navigate(site.page(FORM % script + "<label>Colour <input></label>"))
    with web.record("save") as recording:
        web.type(Target("textbox", "Name"), "Maria")
        with web.page.expect_response("**/save"):
            web.type(Target("textbox", "Colour"), "teal")
    assert recording.lesson.steps[0].expect.writes[0].late
    assert web.replay("save", {"name": "Ines", "colour": "red"}).ok and "Ines" in site.writes[-1][2]
    site.routes["/save"] = answer({}, 500)
    assert failure(web, "save").result.failed_step.step == 1


def test_a_long_poll_is_not_the_write(web, site):
    news = threading.Event()
    site.routes["/wait"] = lambda _: (news.wait(20), news.clear(), "news")[2]
    site.routes["/save"] = lambda _: news.set() or "stored"
    script = "const poll = () => post('/wait').then(poll); poll();" + SAVE % ("/save", "n.value", "Sent")
    lesson = record(web, site, script)
    assert [write.url for write in lesson.steps[1].expect.writes] == ["/save"]
    assert web.replay(lesson).confirmed
    news.set()


def test_a_toast_that_is_left_over_confirms_nothing_and_a_brief_one_does(web, site):
    site.routes["/save"] = lambda request: (200, {}, "nee" if "Taken" in request.body else "ja")
    script = """go.onclick = async () => { const good = await (await post('/save', n.value)).text() == 'ja';
        note.insertAdjacentHTML('afterend', `<p role=status>${good ? 'Tag added' : 'Tag geweigerd'}</p>`) }"""
    url, add = site.page(FORM % script), [("click", "Save"), ("assert", None, "Tag added")]
    lesson = written(url, ("type", "Name", "Red"), *add, ("type", "Name", "Taken"), *add)
    lesson.steps[-1].timeout_ms = 200
    assert failure(web, lesson).result.failed_step.step == 6
    brief = """go.onclick = () => { note.textContent = 'Tag added';
        setTimeout(() => note.textContent = '', 10); post('/slow') }"""
    site.routes["/slow"] = lambda _: time.sleep(0.3) or "ok"
    assert web.replay(written(site.page(FORM % brief), *add)).confirmed


def test_a_hand_written_write_is_ok_but_not_confirmed_until_something_shows_it(web, site):
    url = site.page(FORM % (SAVE % ("/save", "{name: n.value}", "Saved")))
    steps = ("type", "Name", "{{name}}"), ("click", "Save")
    result = web.replay(written(url, *steps), {"name": "Ann"})
    assert (result.ok, result.confirmed, result.unconfirmed) == (True, False, ("2",))
    assert web.replay(written(url, *steps, ("assert", None, "Saved")), {"name": "Ann"}).confirmed
    assert not web.replay(written(url, steps[0]), {"name": "Ann"}).confirmed
    web.lessons.save(written(url, *steps))
    web.replay("written", {"name": "Ann"}, heal="update")
    assert web.lessons.load("written").steps[1].expect is None  # Only a confirmed run teaches anything.


@pytest.mark.parametrize(
    "reply", [answer({}, 500), answer({"errors": [{"message": "No"}]}), (303, {"Location": "/login"}, "")], ids=str
)
def test_general_signs_stop_a_hand_written_lesson_at_the_step_that_failed(web, site, reply):
    site.routes |= {"/save": reply, "/login": "<input type=password>"}
    url = site.page(FORM % (SAVE % (f"{site.origin}/save", "{name: n.value}", "Saved")))
    error = failure(web, written(url, ("type", "Name", "Ann"), ("click", "Save"), ("click", "Save")))
    reason = "signed_out" if reply[0] == 303 else "verification_failed"
    assert (error.reason, error.result.failed_step.step, len(site.writes)) == (reason, 2, 1)


@pytest.mark.parametrize("refusal", ["", "<p>We have Hello already</p>"], ids=["silent", "quoting"])
def test_a_value_that_the_page_had_already_is_confirmed_only_if_it_is_listed_once_more(new_browser, site, refusal):
    notes, said = [], []

    def add(request):
        note = parse_qs(request.body)["note"][0]
        said.append(refusal) if notes.count(note) == 2 else notes.append(note)
        return 303, {"Location": f"/notes?at={len(site.requests)}"}, ""

    form = "<form method=post action=/add><input name=note aria-label=Note><button>Add</button></form>"
    site.routes["/notes"] = lambda _: f"<p>Hello, admin</p>{''.join(said)}{form}<ul><li>{'<li>'.join(notes)}</ul>"
    site.routes["/add"] = add
    web = new_browser(timeout_ms=800)
    recording = record_note(web, site)
    assert [web.replay(recording.lesson, {"note": "Hello"}).confirmed for _ in range(2)] == [True, True]
    assert failure(web, recording.lesson, {"note": "Hello"}).reason == "verification_failed"
    assert notes == ["Call the vendor", "Hello", "Hello"]


@pytest.mark.parametrize("way", ["form", "script"])
def test_a_long_text_or_one_of_several_paragraphs_is_seen_to_be_listed(new_browser, site, way):
    notes, full = [], []

    def drawn(note):
        return "".join(f"<p>{paragraph}</p>" for paragraph in note.splitlines())

    def add(request):
        (full or notes).append(parse_qs(request.body)["note"][0])
        return (303, {"Location": "/notes"}, "") if way == "form" else (204, {}, "")

    def latest(_):
        return f"<p class=flash>No room for {full[-1]}</p>" if full[1:] else drawn(notes[-1]) if notes else ""

    form = (
        "<form id=f method=post action=/add><textarea name=note aria-label=Note></textarea><button>Add</button></form>"
    )
    script = """<script>f.onsubmit = async (event) => { event.preventDefault();
    await fetch('/add', {method: 'POST', body: new URLSearchParams(new FormData(f))});
    f.after(document.createRange().createContextualFragment(await (await fetch('/latest')).text())) }</script>"""
    site.routes["/notes"] = lambda request: form + (script if way == "script" else latest(request))
    site.routes |= {"/add": add, "/latest": latest}
    web = new_browser(timeout_ms=800)
    recording = record_note(web, site)
    for note in ("The rollers were cleaned. " * 12 + "Done.", "Dear Ann,\nit prints again."):
        assert web.replay(recording.lesson, {"note": note}).confirmed
    full.append("")
    failure(web, recording.lesson, {"note": "The tray was changed. " * 12 + "Done."})
    assert len(notes) == 3


def test_a_message_that_quotes_a_long_value_is_the_recorded_one(web, site):
    site.routes["/save"] = lambda _: (204, {}, "")
    lesson = record(web, site, SAVE % ("/save", "{name: n.value}", "Added ' + n.value + ' to the list"))
    assert web.replay(lesson, {"name": "The Society of Friends of the Old Harbour " * 6 + "Ltd"}).confirmed


def test_an_option_that_is_sent_as_an_id_is_confirmed_by_the_field_that_comes_back_with_it(new_browser, site):
    owners, stored = ["Nobody", "North", "South", "West"], [0]

    def assign(request):
        if (owner := int(parse_qs(request.body)["owner"][0])) != 3:
            stored.append(owner)
        return 303, {"Location": "/ticket"}, ""

    def ticket(_):
        options = "".join(f"<option value={n} {'selected' * (n == stored[-1])}>{x}" for n, x in enumerate(owners))
        return f"<form method=post action=/assign><select name=owner aria-label=Owner>{options}</select><button>Save"

    site.routes |= {"/ticket": ticket, "/assign": assign}
    web = new_browser(timeout_ms=800)
    web.navigate(f"{site.origin}/ticket")
    with web.record("assign") as recording:
        web.form_input(Target("combobox", "Owner"), "North")
        web.click(Target("button", "Save"))
    assert web.replay(recording.lesson, {"owner": "South"}).confirmed
    assert failure(web, recording.lesson, {"owner": "West"}).reason == "verification_failed"
    assert stored == [0, 1, 2]


def test_a_step_that_reads_never_sees_the_old_view(web, site):
    site.routes["/rows"] = lambda _: time.sleep(1.3) or (200, {}, "new")
    script = "go.onclick = async () => note.textContent = await (await fetch('/rows')).text(); note.textContent = 'old'"
    web.navigate(site.page(FORM % script))
    web.click(Target("button", "Save"))
    assert web.extract(Target(selector="#note")) == "new"
    site.routes["/rows"] = site.hang
    web.click(Target("button", "Save"))
    with pytest.raises(ReplayError) as raised:
        web.extract(Target(selector="#note"))
    assert raised.value.reason == "still_loading"


@pytest.mark.parametrize("source", ["n.value", "await (await fetch('/find?q=' + n.value)).text()"])
def test_a_recorded_debounce_is_waited_for(web, site, source):
    site.routes["/find"] = lambda request: (200, {}, request.path.partition("=")[2])
    script = f"note.textContent = 'all'; n.oninput = () => setTimeout(async () => note.textContent = {source}, 1000)"
    web.navigate(site.page(FORM % script))
    with web.record("find"):
        web.page.fill("#n", "Maria")
        web.page.get_by_text("Maria").wait_for()
        web.extract(Target(selector="#note"), output="hit")
    assert web.replay("find", {"name": "Ines"}).outputs == {"hit": "Ines"}


def test_the_step_whose_target_is_ambiguous_is_blamed_and_takes_the_choice(web, site):
    url = site.page("<label>Name <input></label>" + "<label>Email <input></label>" * 2)
    lesson = written(url, ("type", "Name", "Ann"), ("type", "Email", "ann@example.com"))
    lesson.steps[0].timeout_ms = 200
    error = failure(web, lesson)
    assert [step.status for step in error.result.steps] == ["not_run", "failed"]
    web.resume(error.result, error.candidates[1])
    assert [field.input_value() for field in web.page.locator("input").all()] == ["Ann", "", "ann@example.com"]


def test_an_empty_cell_keeps_its_place_in_a_maps_text(web, site):
    web.navigate(site.page("<table><tr><th><th>Debit<th>Credit<tr><td>Al<td>5<td><tr><td>Bob<td><td>7</table>"))
    assert web.map().to_text().splitlines()[1:] == ["| Debit | Credit", "Al | 5", "Bob | | 7"]


@pytest.mark.parametrize("field", ["password", "email"])
def test_a_bulk_row_that_met_a_lapsed_login_logs_in_again_and_is_run(site, field):
    live, stored = [], []

    def login(request):
        live[:] = [True] * 2 * (request.command == "POST")
        form = f"<form method=post><input type={field} aria-label=Key><button>Enter</button></form>"
        return (303, {"Location": "/new"}, "") if live else form

    def create(request):
        if not live:
            return 303, {"Location": "/login"}, ""
        stored.append(live.pop() and request.body)
        return "Done"

    site.routes |= {"/login": login, "/create": create}
    url = site.page(
        "<form method=post action=/create><input name=n aria-label=Name><button>Save</button></form>", "/new"
    )
    Path("rows.csv").write_text("name\nAnn\nBob\nCyd\n")
    job = written(url, ("type", "Name", "{{name}}"), ("click", "Save"))
    result = iris.run_rows(job, "rows.csv", out="out.csv", setup=written(f"{site.origin}/login", ("click", "Enter")))
    assert (stored, result.done, result.unconfirmed) == (["n=Ann", "n=Bob", "n=Cyd"], 0, 3)
    assert {row["confirmed"] for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())} == {"no"}
