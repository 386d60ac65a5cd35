import pytest

import iris
from iris import Target

GO = Target("button", "Go")
CLOSED = "<script>{const r=h.attachShadow({mode:'closed'});r.innerHTML=`%s`;%s}</script>"
ROWS = "<table id=t>" + "".join(
    f"<tr><td>{name}<td><button id={name}>Delete</button>" for name in ("Alice", "Bob", "Carol")
)

REACHED = {
    "under a sticky footer": (
        "<div style='height:690px'></div><button id=ok>Go</button><div style='height:900px'></div>"
        "<footer id=no style='position:fixed;bottom:0;left:0;right:0;height:200px;background:#eee'>Offer</footer>",
        GO,
    ),
    "half covered": (
        "<button id=ok style='width:200px'>Go</button>"
        "<button id=no style='position:absolute;left:0;top:0;width:160px;height:60px'>Chat</button>",
        GO,
    ),
    "far to the right in a panel": (
        "<div style='width:300px;overflow:auto'><div style='width:4000px;text-align:right'><button id=ok>Go</button>",
        GO,
    ),
    "on a page that scrolls smoothly": (
        "<style>html{scroll-behavior:smooth}</style><div style='height:4000px'></div><button id=ok>Go</button>",
        GO,
    ),
    "rotated": ("<button id=ok style='margin:120px;width:200px;rotate:45deg'>Go</button>", GO),
    "a card with a button in its middle": (
        "<div id=ok role=button aria-label=Go style='width:200px;height:90px;display:grid;place-items:center'>"
        "<button id=no>Delete</button></div>",
        GO,
    ),
    "moved by a script": (
        "<div id=s style='position:absolute;white-space:nowrap'><button id=no>Stop</button><button id=ok>Go</button>"
        "<button id=no2>Halt</button></div><script>let x=900;(function f(){s.style.left=(x-=20)+'px';"
        "if(x>0)requestAnimationFrame(f)})()</script>",
        GO,
    ),
    "pulsing for ever": (
        "<style>@keyframes p{to{scale:1.2}}</style><button id=ok style='margin:40px;animation:p .5s "
        "infinite'>Go</button>",
        GO,
    ),
    "behind a spinner that clears": (
        "<button id=ok>Go</button><div id=no style='position:fixed;inset:0'></div>"
        "<script>setTimeout(()=>no.remove(),300)</script>",
        GO,
    ),
    "beside its twin in a closed off-canvas menu": (
        "<nav style='position:fixed;left:-300px;width:250px'><button id=no>Go</button></nav><button id=ok>Go</button>",
        GO,
    ),
    "in a hand-made modal, over its twin": (
        "<button id=no>Go</button><div style='position:fixed;inset:0;background:#0008'>"
        "<div role=dialog aria-label=Sure style='margin:100px'><button id=ok>Go</button></div></div>",
        GO,
    ),
    "named by text slotted into a closed root": (
        "<div id=h>Go</div>" + CLOSED % ("<button><slot></slot></button>", "r.firstChild.onclick=()=>h.id='ok'"),
        GO,
    ),
    "text under a delegated listener": (
        "<ul onclick=''><li id=no>Tea<li id=ok>Coffee<li id=no2>Coffee beans</ul>",
        Target(name="Coffee"),
    ),
    "an icon known only by its class": (
        "<button id=no><i class='fa fa-pen'></i></button><button id=ok><i class='fa fa-trash'></i></button>",
        Target("button", "trash"),
    ),
    "in a card, under its price": (
        "".join(
            f"<div class=card><div><span>{name}</span></div><div class=foot>$4 <button id={id}>Add</button></div></div>"
            for name, id in (("Blue mug", "no"), ("Tea towel", "ok"))
        ),
        Target("button", "Add", "Tea towel"),
    ),
    "after its heading, with no wrapper": (
        "<h3>Alice</h3><button id=no>Ban</button><h3>Bob</h3><button id=ok>Ban</button>",
        Target("button", "Ban", "Bob"),
    ),
    "before its text, with no wrapper": (
        "<h1>Guests</h1><button id=no>Ban</button> Alice <button id=ok>Ban</button> Bob <button id=no2>Ban</button> Cy",
        Target("button", "Ban", "Bob"),
    ),
    "in a row named by a field": (
        "<table><tr><td><input value=Alice><td><button id=no>Ban</button>"
        "<tr><td><input value=Bob><td><button id=ok>Ban</button></table>",
        Target("button", "Ban", "Bob"),
    ),
    "in a row's list of actions": (
        "".join(
            f"<div class=user><b>{name}</b><ul><li><a href=#>Edit</a><li><a href=# id={id}>Ban</a></ul></div>"
            for name, id in (("Alice", "no"), ("Bob", "ok"))
        ),
        Target("link", "Ban", "Bob"),
    ),
    "by selector": ("<p><b id=no>x</b><b id=ok class=it>x</b>", Target(selector="p > .it")),
    "on a page that never stops changing": (
        "<p id=c></p><button id=ok>Go</button><script>setInterval(()=>c.textContent=performance.now(),1)</script>",
        GO,
    ),
    "pushed down when a field loses the focus": (
        "<input autofocus onblur=\"m.hidden=false\"><p id=m hidden style='height:80px'>Required</p>"
        "<div><button id=ok>Go</button></div>",
        GO,
    ),
}


@pytest.mark.parametrize(("html", "target"), REACHED.values(), ids=REACHED)
def test_click_reaches_the_target_once(show, html, target):
    browser = show(html)
    browser.click(target)
    assert browser.page.evaluate("hits") == ["ok"]


REFUSED = {
    "under a transparent layer": ("<button>Go</button><div style='position:fixed;inset:0'></div>", GO, "covered"),
    "in a disabled fieldset": ("<fieldset disabled><button>Go</button></fieldset>", GO, "disabled"),
    "in an inert region": ("<div inert><button>Go</button></div>", GO, "inert"),
    "behind a modal": ("<button>Go</button><dialog id=d>Wait</dialog><script>d.showModal()</script>", GO, "covered"),
    "deaf to the pointer": ("<button style='pointer-events:none'>Go</button>", GO, "hidden"),
    "with a twin in a closed root": (
        "<button>Go</button><div id=h></div>" + CLOSED % ("<button>Go</button>", ""),
        GO,
        "ambiguous",
    ),
    "with a twin in a frame": ("<button>Go</button><iframe srcdoc='<button>Go</button>'></iframe>", GO, "ambiguous"),
    "whose row has lost its button": (
        "<div><div><span>Alice</span></div><div><span>Carol</span><button>Delete</button></div></div>",
        Target("button", "Delete", "Alice"),
        "not_found",
    ),
    "renamed as the pointer arrives": (
        "<button onpointerover=\"this.textContent='Delete everything'\">Go</button>",
        GO,
        "not_found",
    ),
    "covered as the pointer arrives": (
        "<button onpointerover='w.hidden=false'>Go</button>"
        "<button id=w hidden style='position:fixed;inset:0;width:100%'>Accept</button>",
        GO,
        "covered",
    ),
    "renamed while the button is down": (
        "<button onmousedown=\"this.textContent='Delete everything'\">Go</button>",
        GO,
        "interrupted",
    ),
    "in a frame under a wall": (
        "<iframe srcdoc='<button onclick=top.hits.push(1)>Go</button>'></iframe><div style='position:fixed;inset:0'>",
        GO,
        "covered",
    ),
    "by a selector that is not CSS": ("<button>Go</button>", Target(selector="a[["), "bad_selector"),
}


@pytest.mark.parametrize(("html", "target", "reason"), REFUSED.values(), ids=REFUSED)
def test_click_is_refused_and_nothing_is_clicked(show, html, target, reason):
    browser = show(html, timeout_ms=700)
    with pytest.raises(iris.IrisError) as refusal:
        browser.click(target)
    assert refusal.value.reason == reason
    assert browser.page.evaluate("hits") == []


def test_ref_follows_its_row_when_rows_are_rewritten_in_place(show):
    browser = show(ROWS)
    alice = browser.map().find_by_name("Delete")[0]
    browser.page.evaluate("['Carol', 'Bob', 'Alice'].forEach((name, at) => t.rows[at].cells[0].textContent = name)")
    receipt = browser.click(alice)
    assert receipt.element.context == "Alice"
    assert browser.page.evaluate("hits") == ["Carol"]  # the button that now serves Alice


def test_ref_of_a_relabelled_button_is_refused(show):
    browser = show("<button id=b>Save</button>", timeout_ms=200)
    ref = browser.map().find_by_name("Save")[0].ref_id
    browser.page.evaluate("b.textContent = 'Delete everything'")
    with pytest.raises(iris.ReplayError, match='was button "Save"') as refusal:
        browser.click(ref)
    assert refusal.value.candidates[0].element.name == "Delete everything"
    assert browser.page.evaluate("hits") == []


def test_ref_is_refused_when_its_dialog_now_asks_about_someone_else(show):
    browser = show("<div role=dialog><p id=q>Delete Alice?</p><div><button>Yes</button></div></div>", timeout_ms=200)
    yes = browser.map().find_by_name("Yes")[0]
    browser.page.evaluate("q.textContent = 'Delete Carol?'")
    with pytest.raises(iris.ReplayError):
        browser.click(yes)
    assert browser.page.evaluate("hits") == []


def test_ref_of_an_earlier_page_reaches_nothing(show):
    browser = show("<button>Go</button>", timeout_ms=200)
    old = browser.map().elements[0]
    browser.reload()
    assert browser.map().elements[0].ref_id != old.ref_id
    with pytest.raises(iris.ReplayError) as refusal:
        browser.click(old)
    assert refusal.value.reason == "stale_ref"


def test_refusal_says_what_tied_and_what_ran(show):
    browser = show(
        "<button>Open</button><ul><li>Blue mug <button>Remove</button><li>Tea towel <button>Remove</button>",
        timeout_ms=200,
    )
    steps = [
        {"action_type": "click", "element_role": "button", "element_name": name} for name in ("Open", "Remove", "Open")
    ]
    with pytest.raises(iris.ReplayError) as refusal:
        browser.act(steps)
    assert str(refusal.value) == (
        'Step 2 of "actions" (click button "Remove") is ambiguous: 2 buttons are named "Remove".\n'
        '  e2  button "Remove" in "Blue mug"\n'
        '  e3  button "Remove" in "Tea towel"\n'
        "Step 1 ran; step 2 did nothing. Add `element_context` to choose one."
    )
    assert [step.status for step in refusal.value.result.steps] == ["done", "failed", "not_run"]


def test_refusal_names_what_is_in_the_way(show):
    browser = show(
        "<button>Go</button><div role=dialog aria-label=Cookies style='position:fixed;inset:0'>", timeout_ms=200
    )
    with pytest.raises(iris.ReplayError, match='covered by dialog "Cookies"'):
        browser.click(GO)


@pytest.mark.parametrize("style", ["rotate:10deg;padding:20px;border:7px solid", "zoom:.6", "margin-top:1500px"])
def test_click_reaches_into_a_cross_origin_frame(show, site, style):
    site.page("<div style='height:500px'></div><button onclick=\"fetch('/hit',{method:'POST'})\">Go</button>", "/inner")
    browser = show(f"<iframe src='{site.other_origin}/inner' style='margin:60px;{style}'></iframe>")
    receipt = browser.click(GO)
    assert [path for _, path, _ in site.writes] == ["/hit"]
    assert receipt.element.frame == f"{site.other_origin}/inner"


def test_double_and_right_clicks_are_real(show):
    browser = show(
        "<button ondblclick='log.push([event.type,event.isTrusted])' "
        "oncontextmenu='log.push([event.type,event.isTrusted])'>"
        "Go</button><script>log=[]</script>"
    )
    browser.double_click(GO)
    browser.right_click(GO)
    assert browser.page.evaluate("log") == [["dblclick", True], ["contextmenu", True]]


def test_point_is_clicked_on_a_canvas(show):
    browser = show("<canvas style='position:fixed;left:0;top:0' onclick='at=[event.offsetX,event.offsetY]'></canvas>")
    browser.click((40, 30))
    assert browser.page.evaluate("at") == [40, 30]


def test_drag_works_natively_and_for_pages_that_follow_the_mouse(show):
    browser = show(
        """<div draggable=true ondragstart="event.dataTransfer.setData('text','card')">Card</div>
        <div style='height:1500px'></div>
        <div id=bin style='height:80px' ondragover='event.preventDefault()'
          ondrop="got=event.dataTransfer.getData('text')">Done</div>
        <button onpointerdown='from=event.clientX'>Handle</button>
        <script>addEventListener('pointerup', e => moved = e.clientX - window.from)</script>"""
    )
    browser.drag(Target(name="Card"), Target(name="Done"))
    assert browser.page.evaluate("got") == "card"
    browser.drag(Target("button", "Handle"), (120, 0))
    assert browser.page.evaluate("moved") == 120


def test_a_button_with_a_listener_in_a_frame_of_the_same_site_is_clicked_once(web, site):
    site.page("<button onclick=\"fetch('/paid', {method: 'POST'})\">Pay</button>", "/inner")
    web.navigate(site.page("<iframe src=/inner></iframe>"))
    web.click(Target(name="Pay"))
    assert len(site.writes) == 1


def test_a_large_surface_named_by_its_one_label_is_pressed_at_the_label(web, site):
    node = "<rect id=node x=20 y=20 width=90 height=30 /><text x=30 y=40 pointer-events=none>beat</text>"
    listens = "ondblclick=\"fetch('/open/' + event.target.id, {method: 'POST'})\""
    web.navigate(site.page(f"<div {listens}><svg id=paper width=900 height=500>{node}</svg></div>"))
    web.double_click(Target(name="beat"))
    assert [path for _, path, _ in site.writes] == ["/open/node"]


def test_box_that_moves_as_a_field_loses_the_focus_is_ticked_once_and_its_neighbour_never(web, site):
    boxes = "".join(f"<div style='height:40px'><label><input type=checkbox id={n}> {n}</label></div>" for n in "ab")
    message = "<div id=m hidden style='height:40px'>Required</div>"
    script = "<script>log = []; onclick = (event) => log.push(event.target.id)</script>"
    web.navigate(site.page(f"<input aria-label=Name onblur='m.hidden = false'>{message}{boxes}{script}"))
    web.type(Target("textbox", "Name"), "Ann")
    web.form_input(Target("checkbox", "b"), "true")
    assert web.page.evaluate("[a.checked, b.checked, log]") == [False, True, ["b"]]
