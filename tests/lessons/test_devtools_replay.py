"""A Chrome Recorder export does on a real page what the person did."""

import pytest

from iris.lessons.devtools import import_recording

HEAD = "<script>const post = (what) => fetch('/did', {method: 'POST', body: String(what)})</script>"


def step(kind, *selectors, **fields):
    return {"type": kind, "target": "main", "selectors": list(selectors), **fields}


def click(*selectors, x=5, y=5, **fields):
    return step("click", *selectors, offsetX=x, offsetY=y, **fields)


def change(value, *selectors, **fields):
    return step("change", *selectors, value=value, **fields)


def keys(*names):
    return [{"type": kind, "key": name} for kind, order in (("keyDown", 1), ("keyUp", -1)) for name in names[::order]]


def saving(what):
    return f'<button id=go onclick="post({what})">Save</button>'


SAVE = click("aria/Save", "#go")
BOX = "<input type=checkbox id=c><label for=c id=l>Send me updates</label>" + saving("c.checked")
CARD = "<label>Holder <input id=h></label>" + saving("location.pathname + h.value")
NAME, CITY = (["aria/Name"], ["#a", "#input"]), (["aria/City"], ["#b", "#input"])
CASES = {
    "blank space": (
        f"<div style='text-align: center; padding: 30px' onclick='post(event.target.localName)'>{saving(1)}</div>",
        [click("div", x=1024, y=8), click("div", x=1800, y=40)],
        ["div", "div"],
    ),
    "offset": ("<canvas onclick='post([event.offsetX, event.offsetY])'>", [click("canvas", x=40, y=70)], ["40,70"]),
    "label": (BOX, [click("#l", x=40), SAVE], ["true"]),
    "label and its echo": (BOX, [click("#l", x=40), click("#c", x=57), change("on", "#c"), SAVE], ["true"]),
    "label, then the box": (BOX, [click("#l", x=40), click("#c"), SAVE], ["false"]),
    "labelled div": (
        "<div onclick=post(1)><div><div data-test=M aria-label=Mocha><div>espresso</div><div>milk</div></div></div>",
        [click("aria/Mocha", "[data-test=M]"), click("aria/Mocha")],
        ["1", "1"],
    ),
    "option value": (
        "<label for=s>Bags</label><select id=s><option value=0>1<option value=1>2<option value=2>3</select>"
        + saving("s.value"),
        [click("aria/Bags", "#s"), change("2", "aria/Bags", "#s"), SAVE],
        ["2"],
    ),
    "shadow roots": (
        """<x-field id=a title=Name></x-field><x-field id=b title=City></x-field><script>
        for (const host of [a, b]) host.attachShadow({mode: 'open'}).innerHTML = `<label>${host.title}<input id=input>`
        </script>"""
        + saving("[a, b].map((host) => host.shadowRoot.firstChild.control.value)"),
        [click(*NAME), change("Ann", *NAME), click(*CITY), change("Oslo", CITY[1]), SAVE],
        ["Ann,Oslo"],
    ),
    "shortcut": (
        """<dialog id=d><input id=q aria-label=Search onkeydown="event.key == 'Enter' && post(q.value)"></dialog>
        <script>onkeydown = (e) => { if (e.ctrlKey && e.key == 'k') d.showModal() }</script>""",
        [*keys("Control", "k"), change("hello", "aria/Search", "#q"), *keys("Enter")],
        ["hello"],
    ),
    "twins in frames": (
        CARD + "<iframe hidden></iframe><iframe src=/one></iframe><iframe src=/two></iframe>",
        [change("Ann", "#h", frame=[2]), {**SAVE, "frame": [2]}, SAVE],
        ["/twoAnn", "/start"],
    ),
    "frame of another site": (
        CARD + "<iframe src=OTHER/one?token=new></iframe>",
        [change("Ann", "#h", target="OTHER/one?token=old"), {**SAVE, "target": "OTHER/one?token=old"}, SAVE],
        ["/oneAnn", "/start"],
    ),
    "pop-up": (
        "<a href=OTHER/one target=_blank>Pay</a>" + CARD,
        [click("aria/Pay"), {**SAVE, "target": "OTHER/one"}, SAVE],
        ["/one", "/start"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_import_replays_as_it_was_done(new_browser, site, case):
    html, steps, wanted = CASES[case]
    site.routes.update({"/one": HEAD + CARD, "/two": HEAD + CARD})
    start = {"type": "navigate", "url": site.page(HEAD + html.replace("OTHER", site.other_origin), "/start")}
    steps = [{**each, "target": each.get("target", "main").replace("OTHER", site.other_origin)} for each in steps]
    new_browser(timeout_ms=2_000).replay(import_recording({"steps": [start, *steps]}))
    assert [body for *_, body in site.writes] == wanted
