"""However a value was picked, the lesson has one step with a parameter, and replays with another value."""

import json

import pytest

from tests.recording.outline import defaults, outline


def presses(*texts):
    def job(page):
        for text in texts:
            page.click(text if text in ("input", "#own") else f"text='{text}' >> visible=true")

    return job


def keys(selector, *chords):
    def job(page):
        page.click(selector)
        for chord in chords:
            (page.keyboard.press if chord in ("Enter", "ControlOrMeta+a") else page.keyboard.type)(chord)

    return job


def by_arrows(page):
    keys("input", "Port")(page)
    page.wait_for_selector("text=Portugal North")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)


def in_a_cell(page):
    page.dblclick("[role=row]:has-text('K-3') > :last-child")
    page.keyboard.type("250\n")


def on_the_track(page):
    page.click("#host > div", position={"x": 100, "y": 9})


def dragging(page):
    page.drag_and_drop("text=Design", "text=Review")


COUNTRY = "form_input combobox Country = {{country}}"
# The widget, the gestures, the step, the recorded values, other values, and what those store.
JOBS = [
    ("virtual", presses("#own", "Germany"), COUNTRY, ["Germany"], ["Portugal"], "Portugal"),
    ("autocomplete", by_arrows, COUNTRY, ["Portugal"], ["Spain"], "Spain"),
    ("menu", presses("Country", "Spain"), "form_input button Country = {{country}}", ["Spain"], ["Austria"], "Austria"),
    (
        "multi",
        presses("input", "Green", "Blue"),
        "form_input combobox Colours = {{colours}}",
        ["Red\nGreen\nBlue"],
        ["Yellow\nBlue"],
        ["Yellow", "Blue"],
    ),
    (
        "tags",
        keys("input", "Teal", "Enter", "Plum", "Enter"),
        "form_input textbox Colours = {{colours}}\n",
        ["Teal\nPlum"],
        ["Sand"],
        ["Sand"],
    ),
    (
        "cascade",
        presses("#own", "Europe", "Lisbon"),
        "form_input combobox Office = {{office}}",
        ["Europe / Lisbon"],
        ["Asia / Other"],
        "Asia / Other",
    ),
    (
        "calendar",
        presses("input", "+", "5"),
        "form_input textbox Delivery = {{delivery}}",
        ["2025-04-05"],
        ["2024-12-01"],
        "2024-12-01",
    ),
    (
        "range",
        presses("input", "10", "12"),
        "form_input textbox Stay = {{stay}}",
        ["2025-03-10/2025-03-12"],
        ["2025-04-30/2025-05-02"],
        "2025-04-30/2025-05-02",
    ),
    (
        "segments",
        keys("[aria-label=Month]", "031820250930"),
        "form_input group Delivery = {{delivery}}",
        ["2025-03-18T09:30"],
        ["2031-11-02T14:05"],
        "2031-11-02T14:05",
    ),
    ("slider", on_the_track, "form_input slider Volume = {{volume}}", ["100"], ["165"], 165),
    ("code", keys("#host > div", "a\nb"), "type textbox Script = {{script}}", ["a\nb"], ["c\n  d"], "c\n  d"),
    (
        "grid",
        in_a_cell,
        "form_input gridcell Quantity [SKU: {{sku}}] = {{quantity}}",
        ["K-3", "250"],
        ["K-41", "9"],
        {"K-41": "9"},
    ),
    ("order", dragging, "drag {{item}}", ["Design"], ["Build"], "Design Review Build Ship"),
]


@pytest.mark.parametrize(("name", "job", "step", "recorded", "others", "stored"), JOBS, ids=[job[0] for job in JOBS])
def test_gestures_become_one_step(widget, site, name, job, step, recorded, others, stored):
    browser = widget(name)
    with browser.record("job") as recording:
        job(browser.page)
        browser.page.click("text=Save")
    assert outline(recording.lesson)[0] == step
    assert len(recording.lesson.steps) == 2
    assert list(defaults(recording.lesson).values()) == recorded
    browser.replay("job", dict(zip(recording.lesson.parameters, others, strict=True)))
    assert json.loads(site.writes[-1][2]) == stored


def test_text_with_no_pick_stays_typing(widget):
    browser = widget("autocomplete")
    with browser.record("job") as recording:
        keys("input", "Spain")(browser.page)
        browser.page.wait_for_selector("[role=option]")
    assert outline(recording.lesson) == ["type combobox Country = {{country}}"]


def test_widget_in_a_dialog_is_not_taken_for_part_of_the_button_that_opened_it(widget):
    browser = widget("select")
    browser.page.evaluate("""() => {
        Object.assign(host, {role: 'dialog', hidden: true, style: 'position: fixed; top: 0'});
        make('<input aria-label=Note>');
        make('<button style="margin-top: 200px">New</button>', document.body).onclick = () => host.hidden = false }""")
    with browser.record("job") as recording:
        presses("New", "#own", "Spain")(browser.page)
    assert outline(recording.lesson) == ["click button New", COUNTRY]


def test_copy_that_follows_the_pointer_is_not_where_a_drag_ends(web, site):
    html = """<body style="user-select:none"><div id=item style="width:90px;padding:9px">Widget</div><script>let ghost;
        item.onmousedown = () => { document.body.append(ghost = item.cloneNode(true)); ghost.style.position = 'fixed' };
        onmousemove = (e) => ghost && Object.assign(ghost.style, {left: `${e.x - 40}px`, top: `${e.y - 15}px`});
        onmouseup = (e) => { ghost.remove(); if (e.x > 200) fetch('/placed', {method: 'POST'}) }</script>"""
    web.page.goto(site.page(html))
    with web.record("job"):
        web.page.hover("#item")
        web.page.mouse.down()
        web.page.mouse.move(400, 200, steps=3)
        web.page.mouse.up()
    web.replay("job")
    assert [path for _, path, _ in site.writes] == ["/placed", "/placed"]


@pytest.mark.parametrize("name", ["typed", "left"])
def test_a_far_date_is_typed_as_the_field_wrote_the_recorded_one(widget, site, name):
    browser = widget(name)
    with browser.record("job") as recording:
        presses("input", "+", "5")(browser.page)
        browser.page.click("text=Save")
    assert recording.lesson.steps[0].evidence.date_like == "28/01/2000"
    browser.page.add_init_script("clicks = 0; addEventListener('click', () => clicks++)")
    browser.replay("job", {"delivery": "1971-06-02"})
    assert json.loads(site.writes[-1][2]) == "1971-06-02"
    assert browser.page.evaluate("clicks") < 5
