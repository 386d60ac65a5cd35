import pytest

import iris
from iris import Target
from iris.actions.text_entry import holds

FIELD = Target("textbox", "Field")
BOXES = "".join(f"<input aria-label='{name}' maxlength=1 size=1>" for name in ("Field", "b", "c", "d"))

TYPED = {
    "cleared": ("<input id=f aria-label=Field value=old>", "", "f.value", ""),
    "a number": ("<input id=f aria-label=Field type=number value=7>", "-1.5", "f.value", "-1.5"),
    "several lines, submitting nothing": (
        "<textarea id=f aria-label=Field onkeydown=\"if(event.key=='Enter')this.value='sent'\"></textarea>",
        "a\nb\n",
        "f.value",
        "a\nb\n",
    ),
    "braces, which are no parameter": ("<input id=f aria-label=Field>", "{{name}} {{{{", "f.value", "{{name}} {{{{"),
    "a card mask": (
        "<input id=f aria-label=Field "
        "oninput=\"this.value=this.value.replace(/\\D/g,'').replace(/(.{4})(?=.)/g,'$1 ')\">",
        "4111111111111111",
        "f.value",
        "4111 1111 1111 1111",
    ),
    "a field that refuses inserted text": (
        "<input id=f aria-label=Field onbeforeinput='return !(event.data?.length>1)'>"
        "<script>f.addEventListener('beforeinput',e=>e.data?.length>1&&e.preventDefault())</script>",
        "hello",
        "f.value",
        "hello",
    ),
    "a field that counts its own keys": (
        "<input id=f aria-label=Field><script>keys='';f.onkeydown=e=>{keys+=e.key}</script>",
        "Ab 1!",
        "keys",
        "Ab 1!",
    ),
    "a field rebuilt at each input": (
        "<p id=p><input id=f aria-label=Field></p><script>p.oninput=()=>{const v=f.value;p.innerHTML=p.innerHTML;"
        "f.value=v;f.focus()}</script>",
        "hello",
        "f.value",
        "hello",
    ),
    "boxes that move on late": (
        f"<p id=p>{BOXES}</p><script>p.oninput=e=>setTimeout(()=>e.target.nextSibling?.focus(),30)</script>",
        "4821",
        "[...p.children].map(box => box.value).join('')",
        "4821",
    ),
    "under a floating label": (
        "<div style='position:relative'><input id=f><span style='position:absolute;inset:0'>Field</span></div>",
        "x",
        "f.value",
        "x",
    ),
    "named by the cell before it": (
        "<table><tr><td>Other<td><input><tr><td>Field:<td><input id=f></table>",
        "x",
        "f.value",
        "x",
    ),
    "an editor in a frame": (
        "<iframe id=f srcdoc='<body contenteditable aria-label=Field><p>Old</p>'></iframe>",
        "Zoë 東京",
        "f.contentDocument.body.innerText.trim()",
        "Zoë 東京",
    ),
    "in a closed root": (
        "<div id=h></div><script>r=h.attachShadow({mode:'closed'});r.innerHTML='<input aria-label=Field>"
        "<input>'</script>",
        "hello",
        "r.firstChild.value",
        "hello",
    ),
    "robbed of the focus once": (
        "<input id=f aria-label=Field><input id=thief><script>f.addEventListener('input',()=>"
        "thief.focus(),{once:true})</script>",
        "hello",
        "f.value + thief.value",
        "hello",
    ),
}


@pytest.mark.parametrize(("html", "text", "probe", "expected"), TYPED.values(), ids=TYPED)
def test_typing_replaces_the_text(show, html, text, probe, expected):
    browser = show(html)
    browser.type(FIELD, text)
    assert browser.page.evaluate(probe) == expected


LOST = {
    "too long": ("<input aria-label=Field maxlength=3>", "text_cut"),
    "cut by a script": ("<input aria-label=Field oninput='this.value=this.value.slice(0,3)'>", "text_cut"),
    "filtered": ("<input aria-label=Field oninput=\"this.value=this.value.replace('.','')\">", "text_lost"),
    "focus stolen at once": ("<input aria-label=Field onfocus='thief.focus()'>", "focus_lost"),
    "focus stolen at each key": ("<input aria-label=Field onkeydown='thief.focus()'>", "focus_lost"),
}


@pytest.mark.parametrize(("html", "reason"), LOST.values(), ids=LOST)
def test_lost_text_is_noticed_and_goes_to_no_other_field(show, html, reason):
    browser = show(f"<p>{html}</p><p><textarea id=thief></textarea>", timeout_ms=500)
    with pytest.raises(iris.ReplayError) as refusal:
        browser.type(FIELD, "1234.5")
    assert refusal.value.reason == reason
    assert browser.page.evaluate("thief.value") == ""


@pytest.mark.parametrize(
    ("shown", "wanted", "same"),
    [
        ("(555) 014-2987", "5550142987", True),
        ("+1 (555) 014-2987", "555-014-2987", True),
        ("$1,000.00", "1000", True),
        ("AB12", "ab12", True),
        ("15", "1.5", False),
        ("5", "-5", False),
        ("12.50", "1250", False),
        ("hell", "hello", False),
        ("oldhello", "hello", False),
        ("", "x", False),
    ],
)
def test_a_mask_may_dress_the_text_but_not_change_it(shown, wanted, same):
    assert holds(shown, wanted) is same


CHOSEN = {
    "a later option": (
        "<select id=f aria-label=Field><option>A<option disabled>B<option>C<option>D</select>",
        "C",
        "C",
    ),
    "the first option": ("<select id=f aria-label=Field><option>A<option>B<option selected>C</select>", "A", "A"),
    "a date": ("<input id=f aria-label=Field type=date value=2020-01-01>", "2031-12-31", "2031-12-31"),
    "a time": ("<input id=f aria-label=Field type=time>", "23:59", "23:59"),
    "the end of a range": ("<input id=f aria-label=Field type=range min=0 max=10>", 10, "10"),
    "a list's option": ("<select id=f aria-label=Field size=2><option>A<option>B<option>C<option>D</select>", "D", "D"),
}


@pytest.mark.parametrize(("html", "value", "expected"), CHOSEN.values(), ids=CHOSEN)
def test_form_input_makes_one_trusted_change_to_the_right_value(show, html, value, expected):
    browser = show(f"{html}<script>log=[];f.onchange=e=>log.push([f.value,e.isTrusted])</script>")
    browser.form_input(Target(name="Field"), value)
    assert browser.page.evaluate("log") == [[expected, True]]


def test_several_options_of_a_long_list_are_selected(show):
    options = "".join(f"<option>Item {n}" for n in range(60))
    browser = show(f"<input autofocus><select id=f aria-label=Field multiple size=5>{options}</select>")
    browser.form_input(Target("listbox", "Field"), "Item 40\nItem 7")
    assert browser.page.evaluate("[...f.selectedOptions].map(option => option.text)") == ["Item 7", "Item 40"]


def test_ticking_is_done_only_when_needed_and_through_a_hidden_box(show):
    browser = show("<label><input id=f type=checkbox style='display:none'>Field</label>")
    for value in (True, True, False):
        browser.form_input(Target("checkbox", "Field"), value)
        assert browser.page.evaluate("f.checked") is value


def test_box_that_will_not_tick_is_a_failure_after_one_click(show):
    browser = show("<input id=f type=checkbox aria-label=Field onclick='return false'>", timeout_ms=400)
    with pytest.raises(iris.ReplayError, match="still unchecked"):
        browser.form_input(Target("checkbox", "Field"), True)
    assert browser.page.evaluate("hits") == ["f"]


def test_form_input_opens_a_custom_drop_down(show):
    browser = show(
        "<div id=c role=combobox aria-label=Field tabindex=0 onclick='l.hidden=false'>Choose</div>"
        "<ul id=l role=listbox hidden onclick='c.textContent=event.target.textContent;l.hidden=true'>"
        "<li role=option id=no>Dark teal<li role=option id=ok>Teal</ul>"
    )
    browser.form_input(Target("combobox", "Field"), "Teal")
    assert browser.page.evaluate("hits") == ["c", "ok"]


@pytest.mark.parametrize(
    ("html", "value", "words"),
    [
        ("<select aria-label=Field><option>Large with lift</select>", "Large", 'offers "Large with lift"'),
        ("<input aria-label=Field type=date>", "03/09/2031", "ISO form"),
        ("<input aria-label=Field type=checkbox>", "maybe", '"true" or "false"'),
    ],
)
def test_value_that_the_control_cannot_take_is_refused(show, html, value, words):
    with pytest.raises(iris.ReplayError, match=words):
        show(html, timeout_ms=200).form_input(Target(name="Field"), value)


def test_keys_go_to_the_element_or_else_the_focus(show, site):
    browser = show("<form method=post action=/sent><input aria-label=Field name=q value=old></form>")
    browser.key("Control+a", FIELD)
    browser.key("Shift+x")
    receipt = browser.key("Enter", FIELD)
    assert site.writes == [("POST", "/sent", "q=X")]
    assert [(write.method, write.status) for write in receipt.effects.writes] == [("POST", 200)]
    with pytest.raises(iris.UsageError, match="is not a key"):
        browser.key("Entre")


def test_box_that_submits_its_form_has_the_write_on_its_receipt(show):
    browser = show("<form method=post action=/sent><input type=checkbox aria-label=Field onchange='form.submit()'>")
    assert [write.status for write in browser.form_input(Target("checkbox"), True).effects.writes] == [200]


def test_text_that_a_listener_cuts_a_moment_later_is_noticed(show):
    browser = show("<input aria-label=Field oninput='setTimeout(() => this.value = this.value.slice(0, 3))'>")
    with pytest.raises(iris.ReplayError, match="after typing it holds"):
        browser.type(FIELD, "123456")


@pytest.mark.parametrize(
    "script", ["", "for (const t of ['keyup', 'change']) addEventListener(t, e => e.stopPropagation(), true)"]
)
def test_guard_is_down_after_a_plain_field_or_box_even_if_the_page_stops_its_last_event(show, script):
    controls = "<input id=f aria-label=Field><input id=c type=checkbox><input id=g><button id=b>B</button>"
    browser = show(f"{controls}<script>{script}</script>")
    browser.type(FIELD, "hello")
    browser.page.locator("#g").press("x")
    browser.form_input(Target("checkbox"), True)
    browser.page.click("#b")
    assert browser.page.evaluate("[f.value, g.value, c.checked, hits]") == ["hello", "x", True, ["c", "b"]]


def test_text_that_a_listener_on_the_window_cuts_at_the_last_key_is_noticed(show):
    browser = show("<input id=f aria-label=Field><script>addEventListener('keyup', () => f.value = '12')</script>")
    with pytest.raises(iris.ReplayError, match='it holds "12"'):
        browser.type(FIELD, "123456")


def test_box_that_a_listener_on_the_window_turns_back_is_a_failure(show):
    turn_back = "addEventListener('change', () => queueMicrotask(() => f.checked = false))"
    browser = show(f"<input id=f type=checkbox aria-label=Field><script>{turn_back}</script>", timeout_ms=400)
    with pytest.raises(iris.ReplayError, match="still unchecked"):
        browser.form_input(Target("checkbox", "Field"), True)
    assert browser.page.evaluate("hits") == ["f"]


HEARD = "<form><input aria-label=Amount></form><script>heard = []; document.forms[0].{}</script>"


def test_page_hears_of_a_text_once_and_never_of_a_part_of_it(web, site):
    web.navigate(site.page(HEARD.format("oninput = (event) => heard.push([event.target.value, event.isTrusted])")))
    web.type(Target("textbox", "Amount"), "1000")
    assert web.page.evaluate("heard") == [["1000", True]]


def test_text_whose_last_key_the_page_blocks_is_not_called_done(web, site):
    web.navigate(site.page(HEARD.format("onkeydown = (event) => event.key !== 'x'; oninput = (e) => heard.push(1)")))
    with pytest.raises(iris.IrisError) as refused:
        web.type(Target("textbox", "Amount"), "100x")
    assert refused.value.reason == "text_cut"


def test_long_text_reaches_a_field_that_is_redrawn_from_its_state_at_each_key(web, site):
    script = "onkeydown = (e) => { e.target.value = state }; oninput = (e) => state = e.target.value; state = 'old'"
    web.navigate(site.page(HEARD.format(script)))
    web.type(Target("textbox", "Amount"), "many" * 1000)
    assert web.page.evaluate("state") == "many" * 1000
