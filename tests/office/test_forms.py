"""Forms as office software makes them: they post back, look things up, and rework what is typed."""

import json
import time
from pathlib import Path

import openpyxl
import pytest

import iris
from iris import Target
from tests.office.desk import as_json, fields

pytestmark = pytest.mark.slow

SAVE = "<button onclick=\"send({}).then(() => say('It is stored'))\">Save</button>"


def slowly(answer):
    return lambda request: time.sleep(0.25) or answer(request)


def test_field_that_redraws_the_form_when_left_costs_the_next_field_nothing(desk):
    form = """<label>Order <input name=order value="{order}" onchange="redraw()"></label>
        <label>Note <input name=note value="{note}"></label>"""
    desk.serve(
        f"""<form id=f>{form.format(order="", note="")}</form>{SAVE.format("whole()")}<script>
        const whole = () => String(new URLSearchParams(new FormData(f)));
        const redraw = async () => {{ f.innerHTML = await (await send(whole(), '/form')).text() }}</script>""",
        form=slowly(lambda request: (200, {}, form.format(**fields(request.body)))),
    )
    with desk.recording() as page:
        with page.expect_response("**/form"):
            desk.enter("Order", "PO-1188", then="Tab")
        page.wait_for_selector("[value=PO-1188]")
        desk.enter("Note", "Side gate")
        desk.press("Save", until="It is stored")
    assert desk.replay(order="PO-2240", note="Ring twice") == "confirmed"
    assert desk.sent() == ["order=PO-2240&note=Ring+twice"]


def test_save_waits_for_the_lookup_that_the_person_waited_for(desk):
    desk.serve(
        f"""<label>Supplier <input id=s onchange="fetch('/terms?' + value).then((got) => got.json())
        .then((terms) => c.value = terms.currency)"></label><label>Currency <input id=c value=EUR readonly></label>
        {SAVE.format("[s.value, c.value]")}""",
        terms=slowly(lambda request: as_json({"currency": "CHF" if "310" in request.path else "SEK"})),
    )
    with desk.recording() as page:
        desk.enter("Supplier", "S-310", then="Tab")
        page.wait_for_function("c.value == 'CHF'")
        desk.press("Save", until="It is stored")
    assert desk.replay(supplier="S-572") == "confirmed"
    assert desk.sent() == ['["S-572","SEK"]']


def test_lists_that_post_back_are_set_in_turn(desk):
    towns = {"North": ["Newport", "Sandby"], "South": ["Highgate", "Newport"]}

    def page(request):
        sent = fields(request.body)
        land = sent.get("land", "")
        lands = "".join(f"<option {'selected' * (each == land)}>{each}" for each in ("", *towns))
        options = "".join(f"<option value={land}/{town}>{town}" for town in ("", *towns.get(land, ())))
        return f"""<form method=post><table><tr><td>Land<td>
            <select name=land onchange="setTimeout(() => form.submit())">
            {lands}</select><tr><td>Town<td><select name=town>{options}</select></table>
            <input type=submit name=go value=Save></form>{"<span>The address is stored</span>" * ("go" in sent)}"""

    desk.serve(slowly(page))
    with desk.recording() as tab:
        with tab.expect_navigation():
            tab.select_option("[name=land]", "North")
        tab.select_option("[name=town]", label="Newport")
        desk.press("Save")
    assert desk.replay(land="South", town="Newport") == "confirmed"
    assert fields(desk.sent("/")[-1])["town"] == "South/Newport"


def test_fields_that_change_places_and_names_are_known_by_their_labels(desk):
    entered = "Object.fromEntries([...g.children].map((d) => [d.innerText.trim(), d.lastChild.value]))"
    desk.serve(f"""<div id=g></div>{SAVE.format(entered)}
        <script>const code = () => Math.random().toString(36).slice(2, 7).replace(/\\d/g, 'Q');
        g.innerHTML = ['First name', 'Last name', 'Firm name'].map((label) => [Math.random(), label]).sort().map(
          ([, label]) => `<div><label>${{label}}</label><input id=${{code()}} name=${{code()}}></div>`)
          .join('')</script>""")
    with desk.recording() as page:
        for label, text in {"First name": "Mara", "Last name": "Quill", "Firm name": "Alder Tools"}.items():
            desk.enter(page.locator(f"label:text-is('{label}') + input"), text)
        desk.press("Save", until="It is stored")
    for _ in range(3):
        assert desk.replay(first_name="Tom", last_name="Reed", firm_name="Birch") == "confirmed"
        assert json.loads(desk.sent()[0]) == {"First name": "Tom", "Last name": "Reed", "Firm name": "Birch"}


def test_addition_to_a_text_leaves_what_was_there(desk):
    desk.serve(f"<label>Notes <textarea id=t>Works in sales.</textarea></label>{SAVE.format('t.value')}")
    with desk.recording() as page:
        page.click("#t")
        page.keyboard.press("Control+End")
        page.keyboard.type(" Moved to room 12.")
        desk.press("Save", until="It is stored")
    desk.site.routes["/"] = desk.site.routes["/"].replace("Works in sales.", "Leads purchasing.")
    assert desk.replay(notes="On leave.") == "confirmed"
    assert desk.sent() == ["Leads purchasing. On leave."]


def test_typing_in_a_frame_that_a_script_wrote_is_recorded(desk):
    desk.serve(f"""<button id=n>New</button><div id=f></div>{SAVE.format("frames[0].t.value")}<script>
        n.onclick = () => {{ f.innerHTML = '<iframe></iframe>'; const inner = frames[0].document;
          inner.open(); inner.write('<textarea id=t aria-label=Body></textarea>'); inner.close() }}</script>""")
    with desk.recording() as page:
        desk.press("New")
        page.wait_for_timeout(500)
        desk.enter(page.frame_locator("iframe").locator("textarea"), "Some text")
        desk.press("Save", until="It is stored")
    assert desk.replay(body="Other text") == "confirmed"
    assert desk.sent() == ["Other text"]


GERMAN = f"""<label>Betrag <input id=n
    onblur="value = amount().toLocaleString('de', {{minimumFractionDigits: 2}})"></label>
    <script>const amount = () => Number(n.value.replaceAll('.', '').replace(',', '.'))</script>
    {SAVE.format("[amount()]")}"""


def test_amount_that_the_page_turns_into_another_is_not_sent(desk):
    desk.serve(GERMAN)
    with desk.recording():
        desk.enter("Betrag", "48,20")
        desk.press("Save", until="It is stored")
    assert desk.replay(betrag="12.5") == "wrong_data"
    assert desk.sent() == []


def test_number_of_a_workbook_is_entered_as_the_field_writes_numbers(desk):
    desk.serve(GERMAN)
    with desk.recording():
        desk.enter("Betrag", "48,20")
        desk.press("Save", until="It is stored")
    book = openpyxl.Workbook()
    book.active.append(["Betrag"])
    book.active.append([12.5])
    book.save("rows.xlsx")
    assert iris.run_rows("job", "rows.xlsx").ok
    assert desk.sent() == ["[12.5]"]


def test_dry_run_goes_past_a_heartbeat_to_the_jobs_own_write(desk):
    edit = """<form method=post action=/save><label>Intro <input name=intro></label><button>Publish</button></form>
        <script>fetch('/presence', {method: 'POST', body: 'editing=0'})</script>"""
    desk.serve("<a href=/edit>Opening hours</a>", edit=edit)
    with desk.recording():
        desk.press("Opening hours", "link")
        desk.enter("Intro", "Open daily")
        desk.press("Publish")
    result = desk.web.replay(desk.lesson, {"intro": "Closed"}, dry_run=True)
    assert (result.writes[-1].body, desk.site.writes) == ("intro=Closed", [])


def test_pdf_that_a_script_opens_in_a_tab_is_downloaded(desk):
    pdf = b"%PDF-1.1\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
    show = "fetch('/bill').then((got) => got.blob()).then((blob) => window.open(window.URL.createObjectURL(blob)))"
    desk.serve(
        f'<button onclick="{show}">Bill</button>', bill=lambda _: (200, {"Content-Type": "application/pdf"}, pdf)
    )
    desk.web.navigate(desk.site.origin)
    assert Path(desk.web.download(Target("button", "Bill")).output).read_bytes() == pdf


def test_a_field_that_takes_its_text_late_is_waited_for_though_another_timer_comes_first(desk):
    script = """let taken = '', timer;
    n.oninput = () => { clearTimeout(timer); timer = setTimeout(() => { taken = n.value; hint.append('.') }, 900) };
    o.onclick = () => { f.hidden = false; setTimeout(() => o.append(document.createElement('i')), 800) }"""
    save = "<button onclick=\"send({name: taken}).then(() => say('It is kept'))\">Save</button>"
    form = f"<div id=f hidden><label>Name <input id=n></label><p id=hint></p>{save}</div>"
    desk.serve(f"<button id=o>Rename</button>{form}<script>{script}</script>")
    with desk.recording() as page:
        desk.press("Rename")
        page.locator("#o i").wait_for(state="attached")
        desk.enter("Name", "Heron")
        page.get_by_text(".", exact=True).wait_for()
        desk.press("Save", until="It is kept")
    assert (desk.replay(name="Finch"), desk.sent()) == ("confirmed", ['{"name":"Finch"}'])


@pytest.mark.parametrize(
    ("shown", "outcome"), [("The site is kept", "confirmed"), ("That name is taken", "verification_failed")]
)
def test_what_a_script_draws_from_a_redirected_answer_is_a_witness(desk, shown, outcome):
    save = "send({name: n.value}).then((got) => got.text()).then((html) => { box.innerHTML = html })"
    home = f'<label>Name <input id=n></label><button onclick="{save}">Save</button><div id=box></div>'
    desk.serve(home, save=(302, {"Location": "/part"}, ""), part="<p>The site is kept</p>")
    with desk.recording():
        desk.enter("Name", "Boathouse")
        desk.press("Save", until="is kept")
    desk.site.routes["/part"] = f"<p>{shown}</p>"
    assert desk.replay(name="Harbour") == outcome


@pytest.mark.parametrize("state", ["ariaChecked", "ariaPressed"])
def test_a_box_that_turns_late_and_is_named_by_its_state_is_ticked(desk, state):
    turn = f"setTimeout(() => {{ this.{state} = true; this.textContent = 'check_box' }}, 80)"
    box = f'<button id=b role=checkbox onclick="{turn}">check_box_outline_blank</button>'
    desk.serve(f"{box}<button onclick=\"send(b.{state}).then(() => say('It is kept'))\">Save</button>")
    with desk.recording() as page:
        page.get_by_role("checkbox").click()
        page.get_by_text("check_box", exact=True).wait_for()
        desk.press("Save", until="It is kept")
    assert (desk.replay(), desk.sent()) == ("confirmed", ["true"])


def test_what_typing_in_a_frame_changes_around_it_at_once_is_no_timer(desk):
    editor = "<label>Text <input id=t oninput=\"parent.words.textContent = 'Words: ' + t.value.length\"></label>"
    desk.serve("<button>Edit</button><iframe src=/editor></iframe><p id=words></p><button>Done</button>", editor=editor)
    with desk.recording() as page:
        desk.press("Edit")
        page.wait_for_timeout(1200)
        desk.enter("Text", "Hi", within=page.frame_locator("iframe"))
        desk.press("Done")
    assert [s for s in desk.lesson.steps if s.expect and s.expect.refresh and s.expect.refresh.after_ms > 1000] == []


def editor_form(action, hand_over):
    later = f"clearTimeout(timer); timer = setTimeout(() => {{ {hand_over} }}, 400)"
    script = f"<script>let timer; e.oninput = () => {{ {later} }}"
    inputs = "".join(f"<label>{each.title()} <input name={each}></label>" for each in ("title", "summary"))
    editor = (
        "<div id=e contenteditable role=textbox aria-label=Body></div><input type=hidden name=body id=b value=none>"
    )
    return f"<form method=post action={action}>{inputs}{editor}<button>Publish</button></form>{script}</script>"


@pytest.mark.parametrize(
    ("action", "hand_over", "outcome", "bodies"),
    [("/save", "b.value = e.innerText", "confirmed", ["Ring twice"]), ("/add", "", "wrong_data", [])],
)
def test_a_form_does_not_leave_before_its_editor_has_handed_over_the_text(desk, action, hand_over, outcome, bodies):
    desk.serve(editor_form("/save", "b.value = e.innerText"), save="<p role=status>It is published.</p>")
    with desk.recording() as page:
        for label, text in ("Title", "Opening hours"), ("Summary", "From nine"), ("Body", "Closed on Friday"):
            desk.enter(label, text)
        page.wait_for_function("b.value.includes('Friday')")
        desk.press("Publish", until="It is published")
    desk.serve(editor_form(action, hand_over), save="<p role=status>It is published.</p>")
    assert desk.replay(title="Deliveries", summary="At the back", body="Ring twice") == outcome
    assert [fields(each)["body"] for each in desk.sent(action)] == bodies


def test_a_button_is_clicked_once_the_page_has_stopped_scrolling_itself(desk):
    slide = "let left = 25; const tick = () => { scrollBy(0, 20); if (left--) requestAnimationFrame(tick) }"
    save = "<button onclick=\"send(scrollY).then(() => say('It is kept'))\" style='margin: 650px 0 900px'>Save</button>"
    desk.serve(f"{save}<script>{slide}</script>")
    desk.web.navigate(desk.site.origin)
    desk.web.map()
    desk.web.page.evaluate("tick(), new Promise((done) => onscroll = done)")
    desk.web.click(Target("button", "Save"))
    assert desk.sent() == ["520"]
