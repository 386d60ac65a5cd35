"""Reports of real runs, opened in Chromium."""

import json
from pathlib import Path

import pytest

from iris import IrisError, ReplayError
from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson
from iris.report import render_trace, write_report
from iris.traces.records import Trace
from iris.traces.store import TraceStore
from tests.support.axe import serious_findings
from tests.support.docs import blocks

SECRET = "plum-tree-47"
MARKUP = "</title></svg><img src=x onerror=alert(1)>\"'&amp;"
SHOP = """<title>Shop</title><h1>Basket</h1><p role=alert>Two are sold out</p>
<label>Password <input type=password oninput="echo.textContent = this.value"></label>
<p><span id=echo style="background:#0f0;color:#0f0"></span></p>
<button onclick="fetch('/apply', {method: 'POST'})">Apply…</button>
<ul><li>Blue mug <button>Remove</button><li><span id=odd></span> <button>Remove</button>
<li style="margin-top:2000px">Tea towel <button>Remove</button></ul><script>odd.textContent = %s</script>"""
TYPE = {"action_type": "type", "element_role": "textbox", "element_name": "Password", "action_value": "{{password}}"}
APPLY = {"action_type": "click", "element_role": "button", "element_name": "Apply"}
REMOVE = {"action_type": "click", "element_role": "button", "element_name": "Remove", "timeout_ms": 1000}
READ = {"action_type": "extract", "element_selector": "#odd", "output": "odd"}
GREEN_PIXELS = """async () => {
  const image = new Image();
  image.src = document.querySelector("#shot").getAttribute("href");
  await image.decode();
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const { data } = pen.getImageData(0, 0, image.width, image.height);
  return data.filter((_, at) => at % 4 === 0 && data[at] === 0 && data[at + 1] === 255).length;
}"""


@pytest.fixture
def replay(site):
    url = site.page(SHOP % json.dumps(MARKUP).replace("<", "\\u003c"))

    def run(browser, *steps, name="basket", **options):
        lesson = BrowserLesson(name=name, start_url=url, steps=list(steps))
        try:
            return browser.replay(lesson, {"password": SECRET} if TYPE in steps else {}, **options)
        except ReplayError as error:
            return error.result

    return run


def opened(browser, result):
    page = browser.page.context.new_page()
    page.goto(write_report(browser._session.traces, result.trace_id, "report.html").as_uri())
    return page


def test_a_failure_is_explained_marked_masked_and_usable_by_everyone(web, replay):
    result = replay(web, TYPE, APPLY, READ, REMOVE, {"action_type": "reload"})
    rival = web.page.get_by_role("button", name="Remove").first.bounding_box()
    web.page.context.set_offline(True)
    page, requests, errors = web.page.context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(Path(result.report).as_uri())

    assert page.inner_text(".outcome h2") == "Step 4 is ambiguous"
    assert page.inner_text(".wanted") == 'click button "Remove"'
    assert page.inner_text("blockquote") == "Two are sold out"
    did, remedy, *_ = page.locator(".advice").all_inner_texts()
    assert did == "Step 4 did nothing." and "iris fix basket" in remedy
    assert page.locator(".steps .badge").all_inner_texts() == ["Done", "Done", "Healed", "Done", "Failed", "Not run"]
    assert page.locator(".change dd").all_inner_texts()[0] == 'button "Apply"'
    assert page.locator(".change ins").all_inner_texts()[0] == "…"

    # The picture: each mark lies on its element, and what is off screen says so.
    assert page.locator(".pins .rival").all_inner_texts() == ["A", "B", "C↓"]
    assert "off screen" in page.locator(".suspects li").last.inner_text()
    mark = page.locator(".mark.rival").first
    assert float(mark.get_attribute("x")) == pytest.approx(rival["x"] - 3, abs=1)
    assert float(mark.get_attribute("y")) == pytest.approx(rival["y"] - 3, abs=1)

    # Page text stays text, the secret is in neither text nor picture, and nothing is loaded.
    assert MARKUP in page.locator(".facts.card").inner_text()
    assert page.locator("img, script").count() == 0
    assert SECRET not in page.content()
    assert page.evaluate(GREEN_PIXELS) == 0
    assert [url for url in requests if not url.startswith("data:")] == [page.url] and not errors

    # The keyboard: past the headline's link to the map's switch, then on to a step's receipt.
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    assert page.locator(".map").is_hidden()
    for key in ("Tab", "Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    receipt = page.inner_text("#step-2")
    assert all(words in receipt for words in ("Allowed by rule 3", "with confidence", "/apply", "200", "Evidence"))

    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    grounds = set()
    for scheme, width in (("light", 1280), ("dark", 340)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_findings(page) == []
    assert len(grounds) == 2


def test_a_run_with_no_screenshot_is_sketched_from_its_receipts(web, replay):
    page = opened(web, replay(web, TYPE, {**REMOVE, "element_context": "Blue mug"}, name=MARKUP))

    assert (page.inner_text("h1"), page.inner_text(".outcome h2")) == (
        MARKUP,
        "Every step ran, but it is not confirmed",
    )
    assert page.locator(".pins .pin").all_inner_texts() == ["1", "2"]
    assert page.locator(".canvas text").count() == 2
    assert serious_findings(page) == []


def test_a_denial_and_a_dry_run_say_what_was_held_back(new_browser, replay):
    browser = new_browser(gate_open=False)
    page = opened(browser, replay(browser, APPLY))
    assert page.inner_text(".outcome h2") == "Opening the start page was denied by the gate"
    assert "Denied by rule 1" in page.inner_text("#step-0")

    browser.sentinel.preflight("Try", know=0.9, uncertainty=0.1)
    page = opened(
        browser,
        replay(browser, {**APPLY, "expect": {"writes": [{"method": "POST", "url": "/apply"}]}}, READ, dry_run=True),
    )
    assert page.inner_text(".outcome h2").startswith("The dry run stopped at its first write")
    assert "0, 1 held" in page.inner_text(".figures")


def test_masked_personal_data_leaves_a_sketch_and_every_receipt(new_browser, site):
    browser = new_browser(mask_personal_data=True)
    url = site.page("<ul><li>ann@example.com <button>Remove</button><li>bob@example.com <button>Remove</button></ul>")
    with pytest.raises(ReplayError) as failure:
        browser.replay(BrowserLesson(name="people", start_url=url, steps=[REMOVE]))

    html = Path(failure.value.result.report).read_text(encoding="utf-8")
    assert "@example.com" not in html and "base64" not in html and "cannot be read" not in html
    assert html.count('class="mark rival"') == 2


def test_a_killed_run_shows_the_step_that_may_have_landed(web, replay, monkeypatch):
    store = web._session.traces
    # What a kill leaves: the last thing written is the step's intent.
    save_span = store.save_span
    monkeypatch.setattr(store, "finish", lambda *_: None)
    monkeypatch.setattr(
        store, "save_span", lambda run, span: (span.name, span.status_code) == ("click", "OK") or save_span(run, span)
    )
    page = opened(web, replay(web, TYPE, {**REMOVE, "element_context": "Blue mug"}))

    assert (page.inner_text(".title .badge"), page.inner_text(".outcome h2")) == (
        "Unfinished",
        "Step 2 may have landed",
    )
    assert page.locator(".pins .target").all_inner_texts() == ["2"]


def test_a_damaged_or_newer_part_costs_only_that_part(web, replay):
    store, trace_id = web._session.traces, replay(web, READ).trace_id
    scene = {"url": "", "viewport": {"width": 9, "height": 9}}
    for data, note in [
        (b"\xff", "damaged"),
        (b"[]", "damaged"),
        (json.dumps({**scene, "screenshot": '"><script>'}).encode(), "damaged"),
        (json.dumps({**scene, "format_version": 2}).encode(), "newer Iris"),
    ]:
        store.attach(trace_id, "scene", data)
        html = render_trace(store, trace_id)
        assert note in html and 'id="step-1"' in html and "<script" not in html
    span = store.get_spans(trace_id)[-1]
    store.save_span(trace_id, span.model_copy(update={"attributes": {**span.attributes, "iris.receipt": "{"}}))
    html = render_trace(store, trace_id)
    assert "cannot be read" in html and 'id="step-1"' in html


def test_only_a_stored_browser_run_has_a_report(tmp_path):
    with TraceStore(tmp_path / "traces.db") as store:
        store.save_trace(Trace(trace_id="chat", agent_name="bot"))
        for trace_id, reason in (("chat", "not_a_run"), ("gone", "unknown_run")):
            with pytest.raises(IrisError) as failure:
                write_report(store, trace_id, tmp_path / "report.html")
            assert failure.value.reason == reason
    assert not (tmp_path / "report.html").exists()


def test_the_command_finds_a_run_by_default_by_lesson_and_by_id(web, replay, capsys, tmp_path):
    assert main(["report"]) == 2
    assert "has no run yet" in capsys.readouterr().err
    first, second = (replay(web, READ, name=name).trace_id for name in ("first", "second"))

    for words, trace_id in (([], second), (["first"], first), (["lessons/first.json"], first), ([first], first)):
        assert main(["report", *words, "--json"]) == 0
        answer = json.loads(capsys.readouterr().out)
        assert answer["trace_id"] == trace_id and trace_id in Path(answer["report"]).read_text(encoding="utf-8")
    for out, file in (("a/b.html", "a/b.html"), ("a", f"a/{second}.html")):
        assert main(["report", "--out", out]) == 0
        assert capsys.readouterr().out == f"{tmp_path / file}\n"
    assert main(["report", "third"]) == 2
    assert 'The latest is of "second"' in capsys.readouterr().err
    assert main(["report", "--out", "a/b.html/c.html"]) == 2
    assert "cannot be written" in capsys.readouterr().err

    (example,) = blocks("docs/report.md", "python")
    exec(example, {})
    assert second in (tmp_path / "reports" / "latest.html").read_text(encoding="utf-8")


OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll(".canvas .pin")].map((pin) => pin.getBoundingClientRect());
  const apart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
  return boxes.filter((a, at) => !a.width || boxes.slice(at + 1).some((b) => !apart(a, b))).length;
}"""


def refused(web, site, html, step=REMOVE):
    with pytest.raises(ReplayError) as failure:
        web.replay(BrowserLesson(name="rivals", start_url=site.page(html), steps=[{**step, "timeout_ms": 300}]))
    return opened(web, failure.value.result)


def test_a_pin_leaves_the_label_of_a_button_readable(web, site):
    page = refused(web, site, "<p><button style='font-size:40px;padding:0 16px'>Remove</button>" * 2)
    mark, pin = (page.locator(each).first.bounding_box() for each in (".mark.rival", ".pins .rival"))
    assert pin["x"] + pin["width"] / 2 >= mark["x"] + mark["width"] - 3


@pytest.mark.parametrize("tag", ["button", "span"])
def test_a_rival_scrolled_out_of_a_box_or_frame_is_not_drawn_on_what_lies_there(web, site, tag):
    pair = f"<{tag}>Remove</{tag}><p style='margin-top:150px'><{tag}>Remove</{tag}>"
    html = f"""<div style="height:60px;overflow:auto">{pair}</div><iframe height=60 srcdoc="{pair}"></iframe>
        <p><button style="width:300px;height:300px">Pay</button>"""
    page = refused(web, site, html, REMOVE if tag == "button" else {**REMOVE, "element_role": None})

    assert page.locator(".suspects li").count() == 4
    assert (page.locator(".mark.rival").count(), page.locator(".canvas .pin").count()) == (2, 2)
    assert page.locator(".away .pin").count() == 2


def test_crowded_rivals_each_show_their_pin_and_difference_and_the_rest_are_counted(web, site):
    links = "".join(f"<a href=/item/{n // 2} style='display:block;font-size:9px'>Edit</a>" for n in range(25))
    page = refused(web, site, links, {**REMOVE, "element_role": "link", "element_name": "Edit"})

    listed = page.locator(".suspects li").all_inner_texts()
    assert "Number 2 of 2" in listed[3] and "/item/2" in listed[4]
    assert page.inner_text(".more") == f"And {25 - len(listed)} more."
    assert page.locator(".canvas .pin").count() == len(listed)
    for width in (1280, 1000, 600, 340):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(OVERLAPS) == 0, width
