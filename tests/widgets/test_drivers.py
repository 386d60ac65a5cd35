"""One step on a widget's visible label, judged by what the server then gets."""

import pytest

import iris
from iris import Target
from iris.actions.widgets import date_text
from iris.lessons.browser_schema import BrowserLesson
from tests.support.docs import blocks

CODE = "if a:\n    f(x)\n\ng()"
SET = [
    ("unmarked", "Country", "Portugal", "Portugal"),
    ("twinned", "Country", "portugal", "Portugal"),
    ("coded", "Country", "Portugal", "Portugal"),
    ("tags", "Colours", "Teal\nPlum", ["Teal", "Plum"]),
    ("cancelling", "Colours", "Red\nBlue", ["Red", "Blue"]),
    ("tree", "Office", "Asia / Other", "Asia / Other"),
    ("tree", "Office", "Hanoi", "Asia / Hanoi"),
    ("formatted", "Delivery", "2025-05-03", "2025-05-03"),
    ("prose", "Notes", "One  two\n\nthree", "One  two\n\nthree"),
    ("code", "Script", CODE, CODE),
]


@pytest.mark.parametrize(("name", "label", "value", "stored"), SET)
def test_form_input_sets_the_widget(widget, saved, name, label, value, stored):
    browser = widget(name)
    browser.form_input(Target(name=label), value)
    assert saved(browser) == stored


REFUSED = [
    ("autocomplete", "Country", "Portu", "no_option", None),
    ("doubled", "Country", "Portugal", "ambiguous", None),
    ("forgetful", "Country", "Portugal", "no_effect", "Spain"),
    ("tree", "Office", "Other", "ambiguous", None),
    ("calendar", "Delivery", "2025-03-13", "disabled", None),
    ("slider", "Volume", "42", "no_effect", 20),
]


@pytest.mark.parametrize(("name", "label", "value", "reason", "stored"), REFUSED)
def test_value_that_the_widget_does_not_take_is_a_failure(widget, saved, name, label, value, reason, stored):
    browser = widget(name, timeout_ms=500)
    with pytest.raises(iris.ReplayError) as refusal:
        browser.form_input(Target(name=label), value)
    assert refusal.value.reason == reason
    assert browser.page.evaluate("value") == stored


def test_cell_is_found_by_key_and_column_and_read_back(widget, saved):
    browser = widget("grid", timeout_ms=1000)
    browser.form_input(Target(name="Quantity", context="K-25"), "3")
    with pytest.raises(iris.ReplayError, match='it shows "7" instead of "many"'):
        browser.form_input(Target("gridcell", "Quantity", "K-26"), "many")
    assert browser.page.evaluate("value") == {"K-25": "3"}


def test_row_behind_a_placeholder_is_not_scrolled_past(widget):
    browser = widget("buffered")
    browser.form_input(Target(name="Quantity", context="SKU: K-21"), "3")
    assert browser.page.evaluate("value") == {"K-21": "3"}


def test_animation_of_a_list_is_cut_short_but_the_step_lasts_until_it_is_removed(widget):
    browser = widget("lingering")
    browser.form_input(Target(name="Country"), "Spain")
    assert browser.page.evaluate("[value, document.querySelector('[role=listbox]').hidden]") == ["Spain", True]


def test_list_closes_at_its_own_pace_where_the_recording_learnt_a_delay(widget):
    browser = widget("fading", timeout_ms=500)
    step = {"action_type": "form_input", "element_name": "Country", "action_value": "Spain"}
    browser.replay(BrowserLesson(name="pick", steps=[{**step, "expect": {"refresh": {"after_ms": 200}}}]))
    assert browser.page.wait_for_function("window.fadedMs >= 150")


SWITCH = """<label {}>Alerts <input type=checkbox role=switch style="opacity:0;width:0;height:0" {}></label>"""
SCRIPTED = 'onclick="event.preventDefault(); control.ariaChecked = value = !value"'
FOLLOWING = 'onchange="value = control.checked"'


@pytest.mark.parametrize(
    ("label", "box", "start"),
    [
        (SCRIPTED, "aria-checked=false", False),
        (SCRIPTED, "aria-checked=true", True),
        (FOLLOWING, "aria-checked=false", False),
        (FOLLOWING, "aria-checked=true checked", True),
    ],
)
def test_switch_is_read_by_whichever_of_its_input_and_aria_checked_is_kept_up(widget, label, box, start):
    browser = widget("select", timeout_ms=500)
    browser.page.evaluate("([html, on]) => { host.innerHTML = html; value = on }", [SWITCH.format(label, box), start])
    for wanted in (not start, start):
        browser.form_input(Target("switch", "Alerts"), str(wanted))
        assert browser.page.evaluate("value") is wanted


def test_drag_that_leaves_the_order_as_it_was_is_a_failure(widget):
    with pytest.raises(iris.ReplayError, match='"Ship" is in place 4, not 2'):
        widget("order", timeout_ms=500).drag(Target(name="Ship"), Target(name="Build"))


def test_text_that_a_box_turns_into_tags_is_typed_once(widget, saved):
    browser = widget("tags")
    browser.type(Target("textbox", "Colours"), "sea, boats,")
    assert saved(browser) == ["sea", "boats"]


NATIVE = "<label>Country <select {} onchange='value=1'><option>None<option value=p>Portugal</select></label>"


@pytest.mark.parametrize(("shape", "value"), [(None, "Portugal"), ("", "p"), ("size=3", "portugal")])
def test_policy_covers_the_option_that_would_be_pressed(widget, tmp_path, shape, value):
    (tmp_path / "iris.toml").write_text('[policy]\ndeny_elements = ["Portugal"]\n')
    browser = widget("select")
    if shape is not None:
        browser.page.evaluate("html => host.innerHTML = html", NATIVE.format(shape))
    with pytest.raises(iris.ReplayError) as refusal:
        browser.form_input(Target(name="Country"), value)
    assert (refusal.value.reason, browser.page.evaluate("value")) == ("policy_denied", None)


def test_map_lists_a_widget_once_with_its_value(widget):
    browser = widget("twinned")
    browser.form_input(Target(name="Country"), "Spain")
    layers = (
        """<div style="cursor:pointer;width:40px"><x-tool title=Run style="display:block" onclick=0></x-tool></div>"""
    )
    browser.page.evaluate(
        """html => { make(html).firstChild.attachShadow({mode: 'open'}).innerHTML =
            '<button aria-label=Run style="width:100%;height:20px"></button>'; WIDGETS.segments() }""",
        layers,
    )
    page_map = browser.map()
    assert [(e.role, e.name, e.value) for e in page_map.elements if e.interactive and e.role != "spinbutton"] == [
        ("combobox", "Country", "Spain"),
        ("button", "Run", None),
        ("group", "Delivery", "--/--/-- --:--"),
        ("button", "Save", None),
    ]
    assert "spinbutton" not in page_map.to_text()


@pytest.mark.parametrize(
    ("value", "placeholder", "sample", "text"),
    [
        ("2025-05-03", "mm/dd/yyyy", "", "05/03/2025"),
        ("2025-05-03", "jj/mm/aaaa", "", "03/05/2025"),
        ("2025-05-03", "", "25/3/24", "3/5/25"),
        ("2025-05-03", "Pick a day", "", "2025-05-03"),
        ("2025-05-03T14:30", "", "12/25/2024 9:00 AM", "05/03/2025 2:30 PM"),
        ("00:05", "hh:mm aa", "", "12:05 AM"),
    ],
)
def test_iso_value_is_written_as_the_field_writes_its_own(value, placeholder, sample, text):
    assert date_text.written(date_text.moments_in(value)[0], placeholder, sample) == text


def test_day_and_month_are_never_guessed():
    assert date_text.is_unclear("", "03/04/2025")
    assert date_text.clarified("03/04/2025", month=4) == "28/04/2025"
    assert not date_text.is_unclear("dd/mm/yyyy", "03/04/2025")


def test_example_in_the_docs_runs(widget):
    browser = widget("select")
    browser.page.evaluate("WIDGETS.multi(); WIDGETS.grid()")
    browser.replay(BrowserLesson.model_validate_json(blocks("docs/widgets.md", "json")[0]))
    shown = {element.name: element.value for element in browser.map().find_by_role("combobox")}
    assert shown == {"Country": "Portugal", "Colours": "Yellow\nBlue"}
    assert browser.page.evaluate("value['K-25']") == "3"
