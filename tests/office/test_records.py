"""A job that was recorded on one record is done on the record that each run names."""

import json
from pathlib import Path

import pytest

import iris
from iris import Target
from iris.lessons.devtools import import_recording
from tests.office.desk import SCRIPT, as_json, fields, table

pytestmark = pytest.mark.slow


def test_spreadsheet_edits_the_records_that_it_names(desk):
    courses = ["Pottery", "Chess", "Chess for two", "Choir"]

    def edit(request):
        course = courses[int(request.path.rpartition("=")[2])]
        form = "<form method=post><label>Room <input name=room></label><button>Publish</button></form>"
        return f"<p role=status>{course} is published.</p>" if request.command == "POST" else f"<h1>{course}</h1>{form}"

    rows = [(f"<a href=/edit?id={at}>{course}</a>", "Open") for at, course in enumerate(courses)]
    desk.serve(table(["Course", "State"], rows), edit=edit)
    with desk.recording():
        desk.press("Pottery", "link")
        desk.enter("Room", "Cellar")
        desk.press("Publish")
    Path("rows.csv").write_text("Course,Room\nChess,Library\nChoir,Hall\n")
    assert iris.run_rows("job", "rows.csv").ok
    assert [each[1:] for each in desk.site.writes] == [("/edit?id=1", "room=Library"), ("/edit?id=3", "room=Hall")]


def test_radio_and_box_take_their_values_from_the_run(desk):
    desk.serve("""<form id=f><label>Guest <input name=guest></label><fieldset><legend>Meal</legend>
        <label><input type=radio name=meal value=fish> Fish</label><label><input type=radio name=meal value=soup> Soup
        </label></fieldset><label><input type=checkbox name=parking> Parking</label></form>
        <button onclick="send(String(new URLSearchParams(new FormData(f)))).then(() => say('Booked'))">Book</button>""")
    with desk.recording():
        desk.enter("Guest", "Mara")
        desk.press("Fish", "radio")
        desk.press("Parking", "checkbox")
        desk.press("Book", until="Booked")
    assert desk.replay(guest="Tom", meal="Soup", parking="false") == "confirmed"
    assert desk.replay(guest="Ida") == "confirmed"
    assert desk.sent() == ["guest=Tom&meal=soup", "guest=Ida&meal=fish&parking=on"]


def test_cell_of_a_grid_is_edited_in_the_row_that_was_searched_for(desk):
    desk.serve(f"""<label>Search <input id=q></label>
        {table(["Part", "Held", "Minimum"], [[f"<div>{c}</div>" for c in row] for row in
                                             [("Nut", 40, 10), ("Hook", 10, 25), ("Pin", 300, 90)]])}<script>
        q.oninput = () => [...$('tbody').rows].forEach((row) => row.hidden = !row.textContent.includes(q.value));
        $('table').ondblclick = ({{target}}) => {{
          const cell = target.closest('td'), box = document.body.appendChild(document.createElement('input'));
          Object.assign(box, {{id: 'gen' + Date.now(), value: cell.textContent, style: 'position:fixed;top:90px'}});
          box.select();
          box.onkeydown = ({{key}}) => key != 'Enter' || (box.remove(),
            send([cell.parentNode.cells[0].textContent, cell.cellIndex, box.value]).then(() => say('Row stored')));
        }}</script>""")  # fmt: skip
    with desk.recording() as page:
        desk.enter("Search", "Nut")
        page.locator("td").nth(2).dblclick()
        page.keyboard.type("15\n")
    search, amount = desk.lesson.parameters
    assert desk.replay(**{search: "Hook", amount: "35"}) == "confirmed"
    assert desk.sent() == ['["Hook",2,"35"]']


def test_lookup_in_a_window_picks_the_hit_that_is_named_in_full(desk):
    firms = {"F1": "Alder Tools", "F2": "Birch Paper Mills", "F3": "Birch Paper"}

    def lookup(request):
        sought = fields(request.path.partition("?")[2]).get("q", "\0")
        link = "<a href=# onclick=\"opener.code.value = '{}'; window.close()\">Take</a>"
        hits = [(link.format(code), code, name) for code, name in firms.items() if sought in name]
        return f"<form><label>Firm <input name=q></label><button>Go</button></form>{table(['', 'Code', 'Firm'], hits)}"

    home = """<input type=hidden id=code><button onclick="window.open('/lookup', 'w', 'width=600')">Look up</button>
        <label>Sum <input id=n></label>
        <button onclick="send([code.value, n.value]).then(() => say('Bill stored'))">Save</button>"""
    desk.serve(home, lookup=lookup)
    with desk.recording() as page:
        with page.expect_popup() as opened:
            desk.press("Look up")
        page.wait_for_timeout(1_000)
        desk.enter("Firm", "Alder Tools", then="Enter", within=opened.value)
        with opened.value.expect_event("close"):
            opened.value.get_by_role("link").click(no_wait_after=True)
        desk.enter("Sum", "1480")
        desk.press("Save", until="Bill stored")
    assert desk.replay(firm="Birch Paper", sum="9200") == "confirmed"
    assert desk.sent() == ['["F3","9200"]']


def test_hit_in_a_list_of_terms_is_found_beside_a_longer_namesake(desk):
    def home(request):
        wanted = fields(request.path.partition("?")[2]).get("q", "?")
        names = [name for name in ("Late parcel abroad", "Late parcel", "Torn label") if wanted in name]
        hits = (f"<dt><a href='/open?t={name}'>Open: {name} (new)</a><dd>By post<dd>Today" for name in names)
        return f"<form><label>Search <input type=search name=q></label></form><div><dl>{''.join(hits)}</dl></div>"

    def ticket(request):
        return f"<form method=post action='/save?{request.path.partition('?')[2]}'><button>Close</button></form>"

    desk.serve(home, open=ticket, save="<p role=status>Closed</p>")
    with desk.recording() as page:
        desk.enter("Search", "Torn label", then="Enter")
        page.get_by_role("link").click()
        desk.press("Close")
    assert desk.replay(search="Late parcel") == "confirmed"
    assert [path for _, path, _ in desk.site.writes] == ["/save?t=Late%20parcel"]


def test_entry_of_a_menu_that_only_a_script_makes_live_is_picked_by_its_text(desk):
    shelves = "".join(f"<li><a data-to=/shelf/{at}>{name}</a>" for at, name in enumerate(("Poems", "Maps", "Law"), 4))
    live = "document.onclick = ({target}) => send({}, target.dataset.to).then(() => say('Shelved'))"
    desk.serve(f"<ul>{shelves}</ul><script>{live}</script>")
    with desk.recording() as page:
        page.get_by_text("Maps").click()
    assert desk.replay(**dict.fromkeys(desk.lesson.parameters, "Law")) == "confirmed"
    assert [path for _, path, _ in desk.site.writes] == ["/shelf/6"]


@pytest.mark.parametrize("answer", ["onmousedown=removeAttribute('href')", "onmouseup=state.textContent='Opened'"])
def test_link_that_the_page_changes_in_answer_to_the_press_is_still_clicked(desk, answer):
    act = f"{answer} onclick=\"send({{}}).then(() => say('Done')); return false\""
    desk.serve(table(["Name", "State", ""], [("Ann", "<i id=state>Closed</i>", f"<a href=/away {act}>Archive</a>")]))
    with desk.recording():
        desk.press("Archive", "link")
    assert (desk.replay(), desk.sent()) == ("confirmed", ["{}"])


def test_link_that_opens_another_list_is_no_turn_of_the_page(desk):
    def listing(heading, *names):
        close = "<button onclick=\"send('{}').then(() => say('Closed'))\">Close</button>"
        return SCRIPT + table([heading, ""], [(name, close.format(name)) for name in names])

    desk.serve(lambda _: listing("Team", "Sales", "Legal") + "<a href=/people>People</a>")
    desk.site.routes["/people"] = listing("Person", "Ann Lee", "Bob Ray")
    with desk.recording() as page:
        desk.press("People", "link")
        page.get_by_role("button").first.click()
    assert (desk.replay(person="Bob Ray"), desk.sent()) == ("confirmed", ["Bob Ray"])
    assert [step.pager for step in desk.lesson.steps] == [None, None]


def test_new_record_is_found_on_whichever_page_it_lands(desk):
    names = ["Ash", "Beech", "Elm", "Fir", "Larch", "Oak", "Pine", "Teak"]

    def listing(request):
        sent, at = fields(request.body), int(request.path.partition("?")[2] or 0)
        names[:] = sorted({*names, sent.get("name", "Ash")})
        rows = [(n, f"<form method=post><button name=on value={n}>Enable</button></form>") for n in names[at:][:3]]
        more = f"<a href=?{at + 3}>Next</a>" * (at + 3 < len(names))
        return "<p role=status>It is enabled</p>" * ("on" in sent) + table(["Name", ""], rows) + more

    form = "<form method=post action=/list><label>Name <input name=name></label><button>Add</button></form>"
    desk.serve(form, list=listing)
    with desk.recording() as page:
        desk.enter("Name", "Hazel")
        desk.press("Add")
        desk.press("Next", "link")
        page.click("[value=Hazel]")
    for name in ("Alder", "Rowan"):
        assert desk.replay(name=name) == "confirmed"
        assert desk.sent("/list") == [f"name={name}", f"on={name}"]


def test_number_that_the_site_issued_is_read_afresh_when_typed_again(desk):
    numbers = iter(range(4500017, 4500099))
    home = """<label>Supplier <input id=s></label><a href=/release>Approvals</a><button onclick="send(s.value, '/new')
        .then((got) => got.json()).then(({number}) => say(`Order ${number} is open`))">Open</button>"""
    release = """<label>Order <input id=n></label>
        <button onclick="send(n.value).then(() => say('It is approved'))">Approve</button>"""
    desk.serve(home, new=lambda _: as_json({"number": next(numbers)}), release=SCRIPT + release)
    with desk.recording():
        desk.enter("Supplier", "Alder Tools")
        desk.press("Open", until="is open")
        desk.press("Approvals", "link")
        desk.enter("Order", "4500017")
        desk.press("Approve", until="It is approved")
    assert desk.replay(supplier="Birch Paper") == "confirmed"
    assert desk.sent() == ["4500018"]


def test_number_that_the_site_issued_is_read_afresh_when_clicked(desk):
    offers = ["F-1039", "F-1040"]

    def listing(_):
        offers.append(f"F-{1039 + len(offers)}")
        rows = [(f"<a href=/offer?{number}>{number}</a>", "Draft") for number in offers]
        return f"<p role=status>Offer {offers[-1]} is drafted</p>{table(['Number', 'State'], rows)}"

    def offer(request):
        return "<p role=status>Offer posted</p>" if request.body else "<form method=post><button name=go>Post</button>"

    form = "<form method=post action=/offers><label>Client <input name=client></label><button>Draft</button></form>"
    desk.serve(form, offers=listing, offer=offer)
    with desk.recording():
        desk.enter("Client", "Alder Tools")
        desk.press("Draft")
        desk.press("F-1041", "link")
        desk.press("Post")
    assert desk.replay(client="Dogwood Inks") == "confirmed"
    assert desk.site.writes[-1][1] == "/offer?F-1042"


def test_lines_of_a_form_each_get_their_own_values(desk):
    desk.serve(f"""{table(["Article", "Count", ""], [])}<button id=add>New line</button><button id=b>Save</button>
        <script>add.onclick = () => $('tbody').insertAdjacentHTML('beforeend',
          '<tr><td><input><td><input value=1><td><button>Remove</button>');
        b.onclick = () => send([...document.querySelectorAll('input')].map((each) => each.value))
          .then(() => say('Order stored'))</script>""")
    with desk.recording() as page:
        for line in (("Nuts", "4"), ("Hooks", "7")):
            desk.press("New line")
            for at, text in enumerate(line):
                desk.enter(page.locator("tr:last-child input").nth(at), text)
        desk.press("Save", until="Order stored")
    others = ["Pins", "9", "Nuts", "3"]
    assert desk.replay(**dict(zip(desk.lesson.parameters, others, strict=True))) == "confirmed"
    assert [*map(json.loads, desk.sent())] == [others]


def test_export_of_a_recorder_needs_no_secret_for_a_visits_own_state(desk):
    desk.serve("<input aria-label=Find><button onclick=\"send($('input').value)\">Go</button>")
    start = {"type": "navigate", "url": f"{desk.site.origin}/?_win.ctrl-state=9x2kq71mzp_4&loop=1182"}
    typing = {"type": "change", "value": "ledger", "selectors": [["aria/Find"]]}
    press = {"type": "click", "selectors": [["aria/Go"]], "offsetX": 2, "offsetY": 2}
    desk.lesson = import_recording({"title": "job", "steps": [start, typing, press]})
    assert desk.replay(find="payroll") == "unconfirmed"
    assert desk.sent() == ["payroll"]


def test_record_picked_among_the_featured_is_found_in_the_main_list(desk):
    def links(*numbers):
        return "".join(f"<li><a href=/book?id={at}>{('Emma', 'Ivanhoe', 'Kim', 'Nana')[at]}</a>" for at in numbers)

    home = f"<h2>Featured</h2><ul>{links(0, 1)}</ul><section><h2>All</h2><ol>{links(0, 1, 2)}</ol></section>"
    lend = "<button onclick=\"send({}, '/save' + location.search).then(() => say('It is lent'))\">Lend</button>"
    desk.serve(f"{home}<p><a href=/author?id=3>Nana</a>", book=SCRIPT + lend)
    with desk.recording() as page:
        page.get_by_role("link", name="Ivanhoe").first.click()
        desk.press("Lend", until="It is lent")
    (name,) = desk.lesson.parameters
    assert [desk.replay(**{name: title}) for title in ("Kim", "Nana")] == ["confirmed", "not_found"]
    assert [path for _, path, _ in desk.site.writes] == ["/save?id=2"]


def test_rows_whose_links_share_one_address_are_still_other_records(desk):
    remove = "<a href=/index data-id={0} onclick=\"send({0}).then(() => say('Removed')); return false\">Remove</a>"
    rows = [(name, remove.format(at)) for at, name in enumerate(("Ink", "Toner", "Tape", "Tape"), 21)]
    desk.serve(table(["Name", ""], rows))
    with desk.recording() as page:
        page.get_by_role("row", name="Toner").get_by_role("link").click()
    assert [desk.replay(name=name) for name in ("Ink", "Tape")] == ["confirmed", "ambiguous"]
    assert desk.sent() == ["21"]


def test_tile_is_a_pick_and_a_new_tag_goes_into_the_field_inside_its_combobox(desk):
    picture = "<div><div class=art style=height:40px;cursor:pointer onclick=\"kind='{0}'\"></div><p>{0}</p></div>"
    add = (
        "if (event.key == 'Enter') { chips.insertAdjacentHTML('beforeend', `<b class=chip>${value}</b>`); value = '' }"
    )
    tags = f'<div role=combobox aria-label=Tags aria-expanded=false><i id=chips></i><input onkeydown="{add}"></div>'
    save = "<button onclick=\"send(`${kind} ${chips.textContent}`).then(() => say('Kept'))\">Save</button>"
    desk.serve(f"<div>{''.join(map(picture.format, ('Text', 'Sound', 'Film')))}</div>{tags}{save}")
    with desk.recording() as page:
        page.locator(".art").nth(1).click()
        desk.enter(page.locator("input"), "spring", then="Enter")
        desk.press("Save", until="Kept")
    assert desk.replay(**dict(zip(desk.lesson.parameters, ("Film", "autumn"), strict=True))) == "confirmed"
    assert desk.sent() == ["Film autumn"]


def test_drop_down_with_no_roles_and_box_under_a_drawing_are_picks(desk):
    years = "".join(f"<li onclick='year.textContent = textContent; list.hidden = true'>{n}" for n in range(1990, 1994))
    opener = "<div><div>Born</div><div id=year onclick='list.hidden = false'>Not set</div></div>"
    box = """<div style=position:relative onclick="firstChild.checked = true"><input type=checkbox value={}
    style=position:absolute;margin:4px;clip:rect(0,0,0,0)><svg width=24 height=24></svg></div>"""
    rows = table(["", "Name"], [(box.format(at), name) for at, name in enumerate(("Ann", "Bob", "Cy"), 1)])
    save = "send(`${year.textContent}/${$(':checked').value}`).then(() => say('Kept'))"
    desk.serve(f'<div>{opener}<ul id=list hidden>{years}</ul></div>{rows}<button onclick="{save}">Save</button>')
    with desk.recording() as page:
        page.get_by_text("Not set").click()
        page.get_by_text("1991").click()
        page.locator("svg").nth(1).click()
        desk.press("Save", until="Kept")
    assert (desk.replay(born="1993", name="Cy"), desk.sent()) == ("confirmed", ["1993/3"])


def test_choice_between_two_like_buttons_of_a_form_is_kept(desk):
    save = "<div><button onclick=\"send('{}').then(() => say('Kept'))\">Save</button> <a href=/x>Delete</a></div>"
    desk.serve(f"<hr>{save.format('only')}")
    with desk.recording():
        desk.press("Save", until="Kept")
    desk.serve(f"{save.format('top')}<hr>{save.format('bottom')}")
    with pytest.raises(iris.ReplayError) as failure:
        desk.web.replay("job", heal="update")
    choice = max(failure.value.candidates, key=lambda each: each.element.bounds.y)
    assert desk.web.resume(failure.value.result, choice).confirmed and desk.web.replay("job").confirmed
    assert desk.sent() == ["bottom", "bottom"]


def test_message_that_the_lesson_also_reads_still_confirms_its_write(desk):
    desk.serve("<button onclick=\"send({}).then(() => say('It is kept'))\">Save</button>", save=(204, {}, ""))
    with desk.recording():
        desk.press("Save", until="It is kept")
        desk.web.extract(iris.Target(selector="[role=status]"), output="said")
    assert desk.replay() == "confirmed"


def test_unlabelled_box_picks_its_card_by_a_name_without_the_count_after_it(desk):
    card = "<section><input type=checkbox id=box-{0} value={0}><p>{1} ({0} slots)</p><i>Open</i></section>"
    cards = "".join(card.format(at, name) for at, name in enumerate(("imports", "exports", "mail"), 3))
    desk.serve(f"<div>{cards}</div><button onclick=\"send($(':checked').value).then(() => say('Gone'))\">Drop</button>")
    with desk.recording() as page:
        page.locator("#box-4").click()
        desk.press("Drop", until="Gone")
    ((name, parameter),) = desk.lesson.parameters.items()
    assert (parameter.default, desk.replay(**{name: "mail"}), desk.sent()) == ("exports", "confirmed", ["5"])


def test_write_that_comes_back_to_its_page_is_confirmed_by_the_new_sentence_and_not_by_a_count(desk):
    said = []

    def save(request):
        said[:] = ["<p>It cannot be done now." if "Kept" in request.body else "<p>One item has been affected."]
        return 303, {"Location": "/"}, ""

    form = "<form method=post action=/save><label>Code <input name=code></label><button>Void</button></form>"
    desk.serve(lambda _: f"<p>Items in all {len(desk.site.requests)}</p>{said.pop() if said else ''}{form}", save=save)
    with desk.recording():
        desk.enter("Code", "Spring")
        desk.press("Void", until="affected")
    assert [desk.replay(code=code) for code in ("Autumn", "Kept")] == ["confirmed", "verification_failed"]


@pytest.mark.parametrize("name", ["mail", ""])
def test_fold_that_the_site_remembers_as_open_is_left_open(desk, name):
    desk.serve("""<h2 onclick="localStorage.open = (f.hidden = !f.hidden) ? '' : 1">New queue</h2>
        <div id=f><label>Name <input id=n></label>
        <button onclick="confirm('Sure?') && send(n.value).then(() => say('Added'))">Add</button></div>
        <script>f.hidden = !localStorage.open</script>""")
    with desk.recording() as page:
        page.get_by_text("New queue").click()
        if name:
            desk.enter("Name", name)
        page.once("dialog", lambda dialog: dialog.accept())
        desk.press("Add", until="Added")
    values = {"name": "orders"} if name else {}
    assert (desk.replay(**values), desk.sent()) == ("confirmed", [values.get("name", "")])


def test_value_entered_in_a_section_does_not_pick_the_section_that_lists_it(desk):
    section = """<section><h2>{0}</h2><table><tr><th>Site</th></tr><tr><td><a href=#{0}>{1}</a></td></tr></table>
        <label>{0} site <input id={0}></label><button onclick="send({0}.value).then(() => say('Set'))">Set</button>
        </section>"""
    desk.serve(section.format("Reading", "Northgate") + section.format("Writing", "Harbour"))
    with desk.recording() as page:
        desk.enter("Reading site", "Northgate")
        page.get_by_role("button").first.click()
        page.get_by_role("status").get_by_text("Set").wait_for()
    assert (desk.replay(reading_site="Harbour"), desk.sent()) == ("confirmed", ["Harbour"])


def test_wide_row_that_listens_for_the_pointer_is_picked_by_its_name(desk):
    rows = [(name, *map(str, range(at, at + 7))) for at, name in enumerate(("Coast survey", "Town plans", "Minutes"))]
    desk.serve(f"""{table(["Name", *"ABCDEFG"], rows)}<button id=b hidden>Pause</button><script>
        for (const row of document.querySelectorAll("tr:has(td)")) row.addEventListener("mousedown", () => {{
            b.hidden = false; b.onclick = () => send(row.cells[0].textContent).then(() => say("Paused")) }})
        </script>""")
    with desk.recording() as page:
        assert sum(each.role == "clickable" for each in desk.web.map().elements) == 3
        page.get_by_text("Town plans").click(button="right")
        desk.press("Pause", until="Paused")
    assert (desk.replay(name="Minutes"), desk.sent()) == ("confirmed", ["Minutes"])


def test_fold_that_the_page_draws_again_just_after_the_press_is_opened_again(desk):
    page = """<div id=list></div><script>let redraws = %d;
    const draw = () => { list.innerHTML = `<button aria-expanded=false>Invoices</button>
      <p hidden><button onclick="send('all').then(() => say('Scanned'))">Rescan</button>`;
      $('[aria-expanded]').onclick = ({target}) =>
        redraws-- ? draw() : target.ariaExpanded = !($('p[hidden]').hidden = false)
    }; draw()</script>"""
    desk.serve(page % 0)
    with desk.recording():
        desk.press("Invoices")
        desk.press("Rescan", until="Scanned")
    desk.serve(page % 1)
    assert desk.replay() == "confirmed" and desk.sent() == ["all"]


def test_long_poll_that_the_start_page_opened_is_known_to_every_step(desk):
    polls = "<script>fetch('/events').then(() => setTimeout(() => fetch('/events?since=1'), 50))</script>"
    save = "<button onclick=\"send('a').then(() => say('Kept'))\">Save</button>"
    desk.serve(polls + save, events=lambda request: desk.site.hang(request) if "since" in request.path else "[]")
    with desk.recording() as page:
        page.wait_for_timeout(300)
        desk.press("Save", until="Kept")
    assert desk.lesson.steps[0].expect.refresh.streams == ["/events"]
    assert desk.replay() == "confirmed"


def test_short_animation_in_a_steps_way_is_brought_to_its_end(desk):
    # At this rate it would take minutes.
    opens = "const a = this.animate({opacity: 0}, 300); a.playbackRate = 0.001; a.onfinish = () => save.hidden = false"
    desk.serve(f"""<button onclick="{opens}">New</button><button id=save hidden onclick="send('a')">Save</button>""")
    desk.web.navigate(desk.site.origin)
    for name in ("New", "Save"):
        desk.web.click(Target("button", name))
    assert desk.sent() == ["a"]


def test_a_numbered_card_is_picked_by_its_whole_name_without_the_number(desk):
    button = "<button onclick=\"send('{}').then(() => say('It is paused'))\">Pause</button>"
    names = enumerate(["Swift", "Finch", "St. Anne", "Wren"], 4)
    cards = (f"<div class=card><h5>{at}. {name}</h5><p>Running</p>{button.format(at)}</div>" for at, name in names)
    desk.serve(f"<div>{''.join(cards)}</div>")
    with desk.recording() as page:
        page.get_by_role("button").first.click()
        page.get_by_text("It is paused").wait_for()
    assert desk.lesson.parameters["name"].default == "Swift"
    for name in ("Wren", "5. Finch", "Anne"):
        desk.replay(name=name)
    assert desk.sent() == ["7", "5"]


def test_a_button_keeps_its_name_while_a_tooltip_has_taken_its_title(desk):
    def button(action, name):
        press = f"send('{action} {name}').then(() => say('It is done'))"
        return f'<button title={action} onclick="{press}" style="width: 2em; height: 2em"></button>'

    tips = """<script>for (const each of document.querySelectorAll('[title]')) { const {title} = each;
        each.onmouseover = () => { each.title = '' }; each.onmouseout = () => { each.title = title } }</script>"""
    rows = [(name, button("Pause", name) + button("Remove", name)) for name in ("Swift", "Finch", "Wren")]
    desk.serve(table(["Device", ""], rows) + tips)
    with desk.recording() as page:
        page.mouse.click(0, 0)
        page.locator("button").nth(1).hover()
        page.locator("button").nth(1).click()
        page.get_by_text("It is done").wait_for()
    assert desk.lesson.steps[-1].element_name == "Remove"
    assert (desk.replay(device="Wren"), desk.sent()) == ("confirmed", ["Remove Wren"])


def test_a_field_under_a_long_heading_with_the_records_name_follows_a_longer_name(desk):
    def edit(request):
        name = fields(request.path.partition("?")[2])["who"]
        title = f"Directory of the harbour office, entry {name}, people of the example domain, default template"
        form = "<table><tr><td><input id=p aria-label=Phone></table>"
        save = f"<button onclick=\"send('{name} ' + p.value).then(() => say('It is kept'))\">Save</button>"
        return f"{SCRIPT}<main><h3>{title}</h3>{form}{save}</main>"

    desk.serve("<form action=/edit><label>Entry <input name=who></label></form>", edit=edit)
    with desk.recording() as page:
        desk.enter("Entry", "Ann Lee", then="Enter")
        desk.enter(page.locator("#p"), "555-0177")
        desk.press("Save", until="It is kept")
    assert desk.replay(entry="Bartholomew Rayner", phone="555-0100") == "confirmed"
    assert desk.sent() == ["Bartholomew Rayner 555-0100"]


def test_two_unnamed_controls_of_a_row_are_told_apart_by_their_markup(desk):
    def control(style, action, name):
        press = f"send('{action} {name}').then(() => say('It is done'))"
        return f'<button data-testid=cell-button class={style} onclick="{press}" style="width:2em;height:2em"></button>'

    rows = [(control("x1", "tick", n), n, control("x2", "clear", n)) for n in ("Swift", "Finch", "Wren")]
    desk.serve(table(["", "Payee", ""], rows))
    with desk.recording() as page:
        page.locator(".x2").first.click()
        page.get_by_text("It is done").wait_for()
    assert (desk.replay(payee="Wren"), desk.sent()) == ("confirmed", ["clear Wren"])
