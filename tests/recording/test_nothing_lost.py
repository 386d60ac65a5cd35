"""Gestures beyond a plain click: each replays, even on a page that has changed, or else is a gap."""

import itertools
from pathlib import Path

import pytest

import iris
from iris import Target
from tests.recording.outline import defaults, outline

HEAD = """<script>const $ = (css) => document.querySelector(css);
const post = (what) => fetch('/did', {method: 'POST', body: String(what)})</script>"""


def save(what):
    return f'<button id=save onclick="post({what})">Save</button>'


class Job:
    def __init__(self, web, site):
        self.web, self.site = web, site

    def sent(self):
        bodies = [body for *_, body in self.site.writes]
        self.site.requests.clear()
        return bodies

    def record(self, html, *gestures):
        """Each gesture is a function of the page. Gives what the site was sent."""
        self.serve(html)
        self.web.page.goto(self.site.origin + "/start")
        with self.web.record("job") as self.recording:
            for gesture in gestures:
                gesture(self.web.page)
            if self.web.page.locator("#save").count():
                self.web.page.click("#save")
        self.steps = outline(self.recording.lesson)
        for page in self.web.page.context.pages[1:]:
            page.close()
        return self.sent()

    def serve(self, html):
        self.site.routes["/start"] = lambda _: HEAD + (html() if callable(html) else html)

    def replay(self, html=None, **params):
        if html:
            self.serve(html)
        self.web.replay("job", params)
        return self.sent()


@pytest.fixture
def job(new_browser, site):
    return Job(new_browser(timeout_ms=2_000), site)


def click(selector, **options):
    return lambda page: page.click(selector, **options)


def keys(*chords):
    return lambda page: [page.keyboard.press(chord) for chord in chords]


def write(text):
    return lambda page: page.keyboard.type(text)


def stroke(*points, button="left"):
    def gesture(page):
        page.mouse.move(*points[0])
        page.mouse.down(button=button)
        for point in points[1:]:
            page.mouse.move(*point)
        page.mouse.up(button=button)

    return gesture


def test_keys_and_time_held_during_a_click_are_kept(job):
    html = """<script>let log = [], down, at; onkeydown = (e) => down = e.key; onkeyup = () => down = '';</script>
        <button id=a onclick="log.push(event.shiftKey && down)">Alder</button>
        <a id=b href=/away onclick="log.push(event.ctrlKey); return false">Birch</a>
        <button id=c onmousedown="at = event.timeStamp" onclick="log.push(event.timeStamp - at > 600)">Hold</button>"""
    gestures = click("#a", modifiers=["Shift"]), click("#b", modifiers=["Control"]), click("#c", delay=700)
    assert job.record(html + save("log"), *gestures) == job.replay() == ["Shift,true,true"]


def test_a_link_opened_in_the_background_is_followed_wherever_it_now_leads(job, site):
    for number in (1, 2):
        site.page(f"{HEAD}<button onclick=post({number})>Approve</button>", f"/order/{number}")

    def approve(page):
        with page.context.expect_page() as opened:
            page.click("a", button="middle")
        with opened.value.expect_response("**/did"):
            opened.value.click("button")

    assert job.record("<a href=/order/1>Oldest</a>", approve) == ["1"]
    assert job.replay("<a href=/order/2>Oldest</a>") == ["2"]


def test_a_shortcut_is_a_step_only_if_the_page_takes_it(job):
    html = """<label>Note <input id=note></label><label><input type=checkbox id=box>Pick</label><script>let log = [];
        onkeydown = (e) => { if (e.ctrlKey ? /^[pX]$/.test(e.key) : e.altKey ? e.key == 's' : e.key == '#') {
        e.preventDefault(); log.push(e.key); } }</script>"""
    chords = keys("Control+p", "Control+0", "Alt+s", "Control+Shift+X", "Control+y")
    gestures = click("#note"), write("oil"), chords, click("#box"), keys("#", "j")
    assert job.record(html + save("[note.value, log]"), *gestures) == job.replay() == ["oil,p,s,X,#"]
    assert [step.rpartition("= ")[2] for step in job.steps if step.startswith("key")] == [
        "Control+p",
        "Alt+s",
        "Control+Shift+X",
        "#",
    ]


def test_clicks_and_strokes_on_a_canvas_move_and_scale_with_it(job):
    def canvas(before="", size="width=300 height=200"):
        return f"""<body style=margin:0>{before}<canvas id=c {size} style=display:block></canvas>{save("log")}<script>
            let log = []; const own = (px) => Math.round(px * c.width / c.clientWidth);
            const note = (e) => log.push(e.type[7] + own(e.offsetX) + ':' + own(e.offsetY));
            c.onpointerdown = c.onpointerup = note; c.onpointermove = (e) => e.buttons && note(e)</script>"""

    sent = job.record(canvas(), stroke((20, 30)), stroke((50, 50), (90, 50), (90, 80), (50, 50)))
    assert sent == ["d20:30,u20:30,d50:50,m90:50,m90:80,m50:50,u50:50"]
    assert job.replay(canvas("<div style=height:900px></div>", "width=300 height=200 style=width:600px")) == sent
    with pytest.raises(iris.ReplayError, match="not 300x200 as recorded"):
        job.replay(canvas(size="width=400 height=200"))


REFERENCE = "<label>Reference <input id=ref></label>" + save("ref.value")
COPIES = {
    "button": ("<button id=copy onclick=navigator.clipboard.writeText('CODE')>Copy</button>", [click("#copy")]),
    "command": (
        """<button id=copy onclick="const t = document.body.appendChild(document.createElement('textarea'));
        t.value = 'CODE'; t.select(); document.execCommand('copy'); t.remove()">Copy</button>""",
        [click("#copy")],
    ),
    "element": ("<p><code>CODE</code></p>", [click("code", click_count=3), keys("Control+c")]),
    "word": (
        "<p style='font: 20px monospace; margin: 0'>Use CODE by 9 May</p>",
        [click("p", click_count=2, position={"x": 70, "y": 10}), keys("Control+c")],
    ),
    "field": ("<label>Key <input id=key readonly value=CODE></label>", [click("#key"), keys("Control+a", "Control+c")]),
}


@pytest.mark.parametrize("source", COPIES)
def test_what_was_copied_and_pasted_is_copied_afresh(job, source):
    (html, copying), codes = COPIES[source], (f"V{number}" for number in itertools.count(41))
    pasting = click("#ref"), write("re "), keys("Control+v")
    assert job.record(lambda: html.replace("CODE", next(codes)) + REFERENCE, *copying, *pasting)[0].strip() == "re V41"
    assert job.replay() == ["re V42"]
    assert defaults(job.recording.lesson) == {}
    assert job.web.page.evaluate("String(navigator.clipboard.writeText)").startswith("function writeText")


def test_text_pasted_from_outside_is_a_parameter(job):
    job.web.page.goto(job.site.page("<input value=outside>"))
    job.web.page.click("input")
    keys("Control+a", "Control+c")(job.web.page)
    assert job.record(REFERENCE, click("#ref"), keys("Control+v")) == ["outside"]
    assert job.replay(reference="other") == ["other"]


EDITOR = """<button id=italic onmousedown="return false" onclick="document.execCommand('italic')">Italic</button>
    <div contenteditable role=textbox aria-label=Details id=text style="min-height: 60px"></div>""" + save(
    "text.innerHTML.replaceAll('&amp;nbsp;', ' ')"
)


def test_formatting_while_typing_is_kept_around_the_parameters(job):
    bold = keys("Control+b")
    gestures = click("#text"), write("Keep it "), bold, write("dry"), bold, write(" here\nThanks")
    assert job.record(EDITOR, *gestures) == ["Keep it <b>dry</b> here<div>Thanks</div>"]
    assert job.replay(details="Keep it ", details_2="cold", details_3=" here", details_4="Thanks") == [
        "Keep it <b>cold</b> here<div>Thanks</div>"
    ]


def test_formatting_of_a_selection_is_kept(job):
    gestures = click("#text"), write("Keep dry"), keys("Control+Shift+ArrowLeft"), click("#italic")
    later = keys("End", "Control+i"), write(" now"), keys("Control+a", "Control+u")
    assert job.record(EDITOR, *gestures, *later) == job.replay() == ["<u>Keep <i>dry</i> now</u>"]


BOXES = {
    "label": """<label id=skin onclick="if (event.target != box) { box.checked = !box.checked; return false }">
        <input type=checkbox id=box style="position: absolute; clip: rect(0 0 0 0)" STATE><i>Active</i></label>""",
    "skin": """<div><input type=checkbox id=box STATE hidden>Active
        <span id=skin onclick="box.checked = !box.checked"
        style="display: inline-block; width: 40px; height: 24px"></span></div>""",
}


@pytest.mark.parametrize("kind", BOXES)
def test_a_restyled_box_is_ticked_and_not_toggled(job, kind):
    html = BOXES[kind] + save("box.checked")
    assert job.record(html, click("#skin")) == job.replay() == job.replay(html.replace("STATE", "checked")) == ["true"]


def test_iris_clicks_a_label_and_records_a_box_as_ticked(job):
    html = "<input type=checkbox id=a><label for=a>Gift</label><label><input type=checkbox id=b>Rush</label>"
    web, html = job.web, html + save("[a.checked, b.checked]")
    gestures = lambda _: web.click(Target(selector="label[for=a]")), lambda _: web.click(Target("checkbox", "Rush"))
    assert job.record(html, *gestures) == job.replay(html.replace("type=checkbox", "type=checkbox checked"))
    assert job.replay(html) == ["true,true"]
    assert job.steps[1] == "form_input checkbox Rush = {{rush}}"


def test_a_click_on_blank_space_closes_the_menu_again(job):
    def page(extra=""):
        return f"""<button id=open onclick="menu.hidden = false">Filters</button>{save("menu.hidden")}{extra}
            <div id=menu hidden style="position: absolute; top: 0; width: 300px; height: 90px; background: white">Any
            </div><script>onmousedown = (e) => {{ if (!e.target.closest('div,button')) menu.hidden = true }}</script>"""

    assert job.record(page(), click("#open"), stroke((600, 400))) == ["true"]
    moved = """<button onclick="post('wrong')" style="position: fixed; inset: 300px 0 0 400px; width: 100%;
        height: 100%">Delete</button>"""
    assert job.replay(page(moved)) == ["true"]


def test_a_file_field_that_is_never_in_the_page_is_uploaded_to(job):
    for name in ("one", "two"):
        Path(name).write_text(f"{name} planks")
    html = """<button onclick="const field = document.createElement('input'); field.type = 'file';
        field.onchange = async () => post(await field.files[0].text()); field.click()">Attach</button>"""

    def attach(page):
        with page.expect_file_chooser() as chooser:
            page.click("button")
        with page.expect_response("**/did"):
            chooser.value.set_files("one")

    assert job.record(html, attach) == job.replay() == ["one planks"]
    assert job.replay(attach="two") == ["two planks"]


def test_a_download_through_a_new_tab_is_saved_again(job, site):
    site.routes["/export"] = lambda request: (200, {"Content-Disposition": "attachment; filename=y.csv"}, request.body)
    html = "<form method=post action=/export target=_blank><label>Year <input name=y></label><button>Export</button>"

    def export(page):
        page.fill("input", "2030")
        with page.expect_download():
            page.click("button")

    job.record(html, export)
    job.replay(year="2031")
    assert [path.read_text() for path in Path().rglob("y*.csv")] == ["y=2031"]


def test_a_step_that_was_resumed_as_landed_is_in_the_lesson(job):
    html = """<button onclick="post('paid'); if (!localStorage.seen) confirm('Receipt?'); localStorage.seen = 1">Pay
        </button><input aria-label=Note>"""

    def pay(_):
        with pytest.raises(iris.ReplayError) as caught:
            job.web.click(Target("button", "Pay"))
        job.web.hover(Target("textbox", "Note"))
        job.web.resume(caught.value.result, landed=True)

    assert job.record(html, pay) == job.replay() == ["paid"]
    assert job.steps == ["click button Pay", "hover textbox Note"]


def holding(key, gesture):
    return lambda page: (page.keyboard.down(key), gesture(page), page.keyboard.up(key))


CANVAS = "<canvas onwheel='return false'></canvas>"
GAPS = {
    "wheel": (CANVAS, lambda page: (page.hover("canvas"), page.mouse.wheel(0, 50), page.hover("#save"))),
    "held_key": (CANVAS, holding("Space", stroke((20, 20), (60, 60)))),
    "mouse_button": ("<p onauxclick='this.remove()'>Tab</p>", click("p", button="middle")),
    "modified_drag": ("<p style='user-select: none; margin: 0'>Card</p>", holding("Alt", stroke((20, 15), (90, 90)))),
    "formatting": (
        EDITOR.replace("></div>", "><b>Dear</b> all</div>"),
        lambda page: (page.click("#text"), keys("Home")(page), write("Oh ")(page)),
    ),
}


@pytest.mark.parametrize("kind", GAPS)
def test_what_cannot_be_replayed_is_a_gap(job, kind):
    html, gesture = GAPS[kind]
    job.record(html if "id=save" in html else html + save(1), gesture)
    assert [gap.kind for gap in job.recording.gaps] == [kind]
    with pytest.raises(iris.IrisError, match="has 1 gap"):
        job.replay()


def test_a_press_on_a_shape_of_a_large_drawing_lands_on_that_shape(job):
    shapes = "<rect id=near x=20 y=20 width=90 height=30 /><rect id=far x=400 y=230 width=90 height=40 />"
    listens = "<script>$('svg').onclick = (event) => post(event.target.id)</script>"
    html = f"<svg width=900 height=500>{shapes}<text x=300 y=400>Flow</text></svg>{listens}"
    assert job.record(html, lambda page: page.click("#near")) == job.replay() == ["near"]
