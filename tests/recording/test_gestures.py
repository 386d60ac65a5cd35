"""What Playwright code and a person do to a page, and the steps that come of it. Each lesson is replayed."""

import pytest

from tests.recording.outline import defaults, outline

POST = "<script>const post = (what) => fetch('/did', {method: 'POST', body: what})</script>"


@pytest.fixture
def record(web, site):
    """Record the job on the page, check that a replay sends what the job sent, and give the outline."""

    def run(html, job):
        web.page.goto(site.page(POST + html, "/start"))
        with web.record("job") as recording:
            job(web.page)
        sent = sorted(site.writes)
        for page in web.page.context.pages[1:]:
            page.close()
        site.requests.clear()
        web.replay("job")
        assert sent
        assert sorted(site.writes) == sent
        return outline(recording.lesson)

    return run


MENUS = {
    "style sheet": """<style>li ul {display: none; position: absolute} li:hover > ul {display: block}</style>
        <ul><li style="width: 90px"><a href=#>Reports</a>
        <ul><li><button onclick="post('q1')">Quarter</button></ul></ul>""",
    "script": """<a href=# id=top onmouseenter="document.body.insertAdjacentHTML('beforeend',
        `<div style='position: absolute; top: 25px'><button onclick=post('q1')>Quarter</button></div>`)">Reports</a>""",
    "delay": """<a href=# onmouseenter="setTimeout(() => menu.hidden = false, 100)">Reports</a>
        <div id=menu hidden style="position: absolute; top: 25px">
        <button onclick="post('q1')">Quarter</button></div>""",
}


@pytest.mark.parametrize("menu", MENUS)
def test_only_the_hover_that_opened_a_menu_is_kept(record, menu):
    def job(page):
        page.hover("text=Help")
        page.hover("text=Reports")
        page.click("text=Quarter")

    html = MENUS[menu] + "<p style='margin-top: 200px'><a href=#>Help</a>"
    hover, click = record(html, job)
    assert (hover, click.partition(" [")[0]) == ("hover link Reports", "click button Quarter")


def test_what_appears_under_a_resting_pointer_is_no_hover(record):
    html = """<button onclick="this.hidden = true; panel.hidden = false; setTimeout(() => next.hidden = false, 200)">
        Begin</button><div id=panel hidden>Welcome <button id=next hidden onclick="post('on')">Next</button></div>"""

    def job(page):
        page.click("text=Begin")
        page.click("text=Next")

    assert record(html, job) == ["click button Begin", "click button Next"]


def test_a_menu_on_plain_text_is_named_without_its_items(record):
    html = """<style>li ul {display: none} li:hover > ul {display: block}</style>
        <ul><li id=top>Reports<ul><li><span>Sales</span>
        <ul><li><a href=# onclick="post('q1')">Quarter</a></ul></ul></ul>"""

    def job(page):
        page.hover("#top")
        page.hover("text=Sales")
        page.click("text=Quarter")

    assert record(html, job) == ["hover text Reports", "hover text Sales", "click link Quarter"]


def test_enter_is_a_key_in_a_field_and_a_line_in_a_text_area(record, web):
    html = """<form onsubmit="post(note.value + code.value); return false">
        <label>Note <textarea id=note></textarea></label>
        <label>Code <input id=code></label><button>Send</button></form>"""

    def job(page):
        page.locator("#note").press_sequentially("one\ntwo")
        page.fill("#code", "abc")
        page.press("#code", "Enter")

    assert record(html, job) == [
        "type textbox Note = {{note}}",
        "type textbox Code = {{code}}",
        "key textbox Code = Enter",
    ]
    assert defaults(web.lessons.load("job")) == {"note": "one\ntwo", "code": "abc"}


def test_what_the_page_does_by_script_is_not_a_step(record):
    html = """<button onclick="box.click(); size.value = 'L';
        for (const type of ['input', 'change']) size.dispatchEvent(new Event(type, {bubbles: true}));
        post('all')">All</button>
        <label><input type=checkbox id=box>One</label><label>Size <select id=size><option>S<option>L</select></label>"""
    assert record(html, lambda page: page.click("button")) == ["click button All"]


def test_icons_shadow_roots_editors_and_code_boxes_are_described_as_a_map_would(record):
    html = """<div id=icon class=icon-trash style="width: 20px; height: 20px"></div><div id=host></div>
        <div contenteditable aria-label=Body role=textbox id=body></div>
        <p id=code>Code <input maxlength=1><input maxlength=1><input maxlength=1><input maxlength=1></p>
        <script>icon.addEventListener('click', () => post(body.innerText + [...code.children].map(box => box.value)));
        code.oninput = (event) => event.target.nextElementSibling?.focus();
        const root = host.attachShadow({mode: 'closed'}); root.innerHTML = '<button>Inside</button>';
        root.firstChild.onclick = () => post('inside')</script>"""

    def job(page):
        page.fill("#body", "Dear all")
        page.locator("#code input").first.focus()
        page.keyboard.type("1131")
        page.click("#icon")
        page.click("#host", position={"x": 10, "y": 10})

    assert record(html, job) == [
        "type textbox Body = {{body}}",
        "type textbox Code = {{code}}",
        "click clickable trash",
        "click button Inside",
    ]


def test_double_and_right_clicks_and_drags(record):
    html = """<button ondblclick="post('twice')">Open</button>
        <button oncontextmenu="post('menu'); return false">File</button>
        <div draggable=true>Card</div>
        <section aria-label=Done style="height: 80px" ondragover="return false" ondrop="post('drop')"></section>"""

    def job(page):
        page.dblclick("text=Open")
        page.click("text=File", button="right")
        page.drag_and_drop("text=Card", "section")

    assert record(html, job) == ["double_click button Open", "right_click button File", "drag clickable Card"]


def test_a_click_on_a_canvas_keeps_its_spot(record):
    html = """<canvas onclick="post([event.offsetX, event.offsetY])"></canvas>"""
    assert record(html, lambda page: page.click("canvas", position={"x": 20, "y": 30})) == ["click clickable"]


def test_uploads_keep_their_paths_and_a_download_is_one_step(record, web, site, tmp_path):
    (file := tmp_path / "cv.txt").write_text("cv")
    site.routes["/file"] = (200, {"Content-Disposition": "attachment; filename=a.txt"}, "a")
    html = """<label>Resume <input type=file id=cv onchange="post(this.files[0].name)"></label>
        <input type=file id=photo hidden onchange="post(this.files[0].size)">
        <button onclick="photo.click()">Add photo</button>
        <a href=/file>Receipt</a>"""

    def job(page):
        page.set_input_files("#cv", file)
        with page.expect_file_chooser() as chooser:
            page.click("text=Add photo")
        chooser.value.set_files(file)
        with page.expect_download():
            page.click("text=Receipt")

    assert record(html, job) == [
        "upload button Resume = {{resume}}",
        "upload button Add photo = {{add_photo}}",
        "download link Receipt",
    ]
    assert defaults(web.lessons.load("job")) == {"resume": str(file), "add_photo": str(file)}


def test_dialogs_are_answered_as_they_were(record):
    html = """<button onclick="post(confirm('Remove order 17?'))">Remove</button>
        <button onclick="post(prompt('New title'))">Rename</button>"""

    def job(page):
        page.click("text=Remove")  # Playwright dismisses it
        page.once("dialog", lambda dialog: dialog.accept("Plans"))
        page.click("text=Rename")

    assert record(html, job) == [
        "click button Remove",
        "dialog Remove order = dismiss",
        "click button Rename",
        "dialog New title = accept:{{new_title}}",
    ]


def test_only_a_navigation_from_outside_the_page_is_a_step(record, site):
    site.page("<script>location.replace('/two')</script>", "/one")
    site.page("<button onclick='history.back()'>Return</button>", "/two")
    three = site.page(POST + "<button onclick=\"post('three')\">Finish</button>", "/three")

    def job(page):
        page.click("text=Onward")
        page.click("text=Return")
        page.wait_for_url("**/start")
        page.goto(three)
        page.go_back()
        page.go_forward()
        page.reload()
        page.click("text=Finish")

    assert record("<a href=/one>Onward</a>", job) == [
        "click link Onward",
        "click button Return",
        f"navigate = {three}",
        "back",
        "forward",
        "reload",
        "click button Finish",
    ]


def test_frames_of_this_site_and_another(record, site):
    site.page(POST + "<label>Card <input id=card></label><button onclick=post(card.value)>Save</button>", "/inner")
    html = f"""<button onclick="post('top')">Save</button><iframe title=Billing src=/inner></iframe>
        <iframe title=Payment src={site.other_origin}/inner></iframe>"""

    def job(page):
        for title, number in (("Payment", "4242"), ("Billing", "5555")):
            frame = page.frame_locator(f"[title={title}]")
            frame.locator("#card").fill(number)
            with page.expect_response("**/did"):
                frame.locator("button").click()

    assert record(html, job) == [
        "type textbox Card [Payment] = {{card}}",
        "click button Save [Payment]",
        "type textbox Card [Billing] = {{card_2}}",
        "click button Save [Billing]",
    ]


@pytest.mark.parametrize("closes", [False, True])
def test_a_pop_up_is_recorded_from_its_first_keystroke(record, site, closes):
    then = ".then(() => window.close())" if closes else ""
    site.page(
        f"{POST}<label>Code <input id=code></label><button onclick='post(code.value){then}'>Allow</button>", "/pop"
    )
    html = "<button onclick=\"window.open('/pop')\">Connect</button><button onclick=\"post('done')\">Finish</button>"

    def job(page):
        with page.expect_popup() as opened:
            page.click("text=Connect")
        opened.value.fill("#code", "abc")
        with opened.value.expect_event("close" if closes else "response"):
            opened.value.click("text=Allow")
        page.click("text=Finish")

    assert record(html, job) == [
        "click button Connect",
        "tab = latest",
        "type textbox Code = {{code}}",
        "click button Allow",
        *([] if closes else ["tab = 1"]),
        "click button Finish",
    ]


def test_scrolling_is_a_step_only_where_it_loads_the_target(record):
    html = """<div id=list style="height: 100px; overflow: auto" onscroll="more.innerHTML ||=
        `<button onclick=post('late')>Late</button>`"><div style="height: 400px"></div><div id=more></div></div>"""

    def job(page):
        page.hover("#list")
        page.mouse.wheel(0, 300)
        page.click("text=Late")

    scroll, click = record(html, job)
    assert (scroll.startswith("scroll"), click) == (True, "click button Late")
