"""A map that is made from the last one, and a step that is bound by the last one, are as right as new ones."""

import random

import pytest

import iris
from iris import Target
from iris.lessons.browser_schema import BrowserLesson
from tests.support.mutations import MUTATE, PAD, both_ways

ROWS = "".join(f"<tr><td>Row {n}<td><a href=#{n}>Open</a><td><button>Delete</button>" for n in range(12))
CARDS = "".join(f"<div class=card><h3>Mug {n}</h3><p>Holds {n} dl</p><button>Add</button></div>" for n in range(6))
ITEMS = "".join(f"<li><input type=checkbox aria-label='Pick {n}'> Task {n} <button></button>" for n in range(5))
PAGE = f"""<nav><ul><li><a href=/a>Home</a><li><a href=/b>Shop</a></ul></nav><main><h1 id=top>Shop</h1>
<section aria-labelledby=top><p>Some <b>text</b>, and a <a href=/c>link</a>.</p>{CARDS}</section>
<table><thead><tr><th>Name<th>Link<th></thead>{ROWS}</table><h2>Tasks</h2><ul>{ITEMS}</ul>
<form><p><label for=city>City</label></p><p><input id=city></p><p>Zip <input></p>
<table><tr><td><input value=a><td><button>Drop</button><tr><td><input value=b><td><button>Drop</button></table>
<select><option>S<option>M</select><textarea aria-label=Note></textarea></form>
<details><summary>More</summary><p>Inside <button>Delete</button></details></main>"""


@pytest.mark.parametrize("seed", range(3))
def test_map_after_any_changes_equals_one_made_from_nothing(web, site, seed):
    web.navigate(site.page(PAGE))
    web.page.evaluate(PAD)
    web.map()
    chance = random.Random(seed)
    for turn in range(30):
        change = web.page.evaluate(MUTATE, seed * 1000 + turn + 1)
        surveyed, anew, patched = both_ways(web, brief=chance.random() < 0.3, records=chance.random() < 0.3)
        assert patched
        assert surveyed == anew, f"change {turn}: {change}"


def test_long_table_keeps_the_rows_that_have_not_changed_and_moves_those_below(web, site):
    rows = "".join(
        f"<tr><td id=r{n}>Row {n}<td><a href=#{n}>Open {n}</a><td><button>Delete</button>" for n in range(1100)
    )
    web.navigate(site.page(f"<table>{rows}</table>"))
    first = web.map()
    web.page.evaluate("r500.innerHTML = 'Two<br>rows'")
    second = web.map()
    assert second.elements[800] is first.elements[800]
    assert second.elements[1001].context == "Two | rows | Open 500"
    assert second.elements[2000].bounds.y > first.elements[2000].bounds.y
    for change in ("r3.remove()", "r900.textContent = 'A much wider cell than any other'", "scrollTo(0, 9000)"):
        web.page.evaluate(change)
        surveyed, anew, _ = both_ways(web)
        assert surveyed == anew, change


def test_secret_learnt_later_is_masked_in_the_parts_that_have_not_changed(web, site):
    web.navigate(site.page("<p><a href=/>Hello hunter2-long</a><p><input type=password aria-label=Password>"))
    web.page.evaluate(PAD)
    assert "hunter2-long" in web.map().to_text()
    web.type(Target("textbox", "Password"), "hunter2-long")
    assert "hunter2" not in web.map().model_dump_json()


def _type_then_click(**target):
    typing = {"action_type": "type", "element_role": "textbox", "element_name": "Name", "action_value": "Ann"}
    return BrowserLesson(name="form", steps=[typing, {"action_type": "click", **target}])


FORM = "<input aria-label=Name oninput='{}'> {} <script>log = []; onclick = (e) => log.push(e.target.id)</script>"


def test_twin_that_a_class_reveals_makes_the_next_step_ambiguous(new_browser, site):
    web = new_browser(timeout_ms=300)
    buttons = "<style>.off { display: none }</style><button id=one>Go</button><button id=two class=off>Go</button>"
    web.navigate(site.page(FORM.format('two.className = ""', buttons)))
    with pytest.raises(iris.ReplayError) as refused:
        web.replay(_type_then_click(element_role="button", element_name="Go"))
    assert (refused.value.reason, web.page.evaluate("log")) == ("ambiguous", [])


@pytest.mark.parametrize(
    ("selector", "change"),
    [
        ("button.next", 'one.className = ""; two.className = "next"'),
        (":checked + button", "b.checked = true"),
        ("input[value=on] + button", 'c.setAttribute("value", ""); d.setAttribute("value", "on")'),
    ],
)
def test_selector_finds_what_it_matches_now_and_not_what_it_matched_a_step_ago(web, site, selector, change):
    fields = ("type=radio name=r checked", "type=radio name=r id=b") if ":" in selector else ("id=c value=on", "id=d")
    buttons = "<input {}><button id=one class=next>One</button><input {}><button id=two>Two</button>".format(*fields)
    web.navigate(site.page(FORM.format(change, buttons)))
    lesson = _type_then_click(element_selector=selector)
    lesson.steps.insert(0, lesson.steps[1].model_copy(update={"action_type": type(lesson.steps[1].action_type).HOVER}))
    web.replay(lesson)
    assert web.page.evaluate("log") == ["two"]


RESTYLES = {
    "a class": "this.className += 'dirty'",
    "a ripple": "go.append(document.createElement('span'))",
    "its value in markup": "this.setAttribute('value', this.value)",
}


@pytest.mark.parametrize("change", RESTYLES.values(), ids=RESTYLES)
def test_page_that_is_only_restyled_is_not_mapped_again(web, site, change):
    web.navigate(site.page(FORM.format(change.replace("'", '"'), "<button id=go>Go</button>")))
    web.type(Target("textbox", "Name"), "Ann")
    survey = web._session.workspace.latest
    web.click(Target("button", "Go"))
    assert (web._session.workspace.latest is survey, web.page.evaluate("log")) == (True, ["go"])


def test_style_sheet_that_grows_is_seen_on_a_large_page(web, site):
    web.navigate(site.page("<style></style><div><p>Open</p></div>"))
    web.page.evaluate(PAD)
    assert not web.map().elements
    web.page.evaluate("document.styleSheets[0].insertRule('p { cursor: pointer }')")
    assert [element.describe() for element in web.map().elements] == ['clickable "Open"']


def test_match_on_a_map_that_was_shown_knows_the_columns(web, site):
    rows = "<tr><td>Ann<td>Bob<td><button id=ann>Go</button><tr><td>Bob<td>Cy<td><button id=bob>Go</button>"
    web.navigate(site.page(f"<table><tr><th>Owner<th>Manager<th></tr>{rows}</table>"))
    step = {"action_type": "click", "element_role": "button", "element_name": "Go", "element_context": "{{manager}}"}
    match = web.match(BrowserLesson(name="go", steps=[step]), params={"manager": "Bob"}, page_map=web.map())
    assert match.matches[0].element.attributes["id"] == "ann"
