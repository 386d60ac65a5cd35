"""`fields` and `next`: every item of every page, once."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest

import iris
from iris import Target
from iris.actions import paging
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.script import export_script

NEXT = Target(name="Next")
CARDS = """<div class=card><h3>Mug</h3><a href=/mug>Open</a><input type=checkbox checked><b>new</b></div>
<div class=card hidden><h3>Template</h3></div>
<div class=card data-id=2><h3>Towel</h3><a href=/towel>Open</a><input type=checkbox></div>"""
SCRIPTED = """<table><thead><tr><th>N<tbody id=b></table><button id=n onclick="go(++page)">Next</button><script>
let page = 0; const rows = (p) => `<tr><td>${p * 2}<tr><td>${p * 2 + 1}`; b.innerHTML = rows(0); %s</script>"""
PAGERS = {
    "by fetch": "const go = async (p) => { await fetch('/slow'); b.innerHTML = rows(p); n.disabled = p == 2; }",
    "by timer, off meanwhile": """const go = (p) => { n.disabled = true; b.innerHTML = '';
        setTimeout(() => b.innerHTML = rows(p), 150); setTimeout(() => n.disabled = p == 2, p == 1 ? 800 : 0); }""",
    "with a notice": """const go = (p) => { b.innerHTML = '<tr><td>Moment…';
        setTimeout(() => { b.innerHTML = rows(p); n.disabled = p == 2; }, p == 1 ? 600 : 0); }""",
    "load more": "const go = (p) => setTimeout(() => { b.innerHTML += rows(p); n.hidden = p == 2; }, 100)",
    "off by its looks": "const go = (p) => { b.innerHTML = rows(p); n.className = p == 2 ? 'page disabled' : ''; }",
}


def paged(site, pages, control="<a href='?p={0}'>Next</a>", row="<tr><td>{0}"):
    def route(request):
        at = int(parse_qs(urlsplit(request.path).query).get("p", [0])[0])
        pager = control.format(at + 1, at + 2) if at + 1 < len(pages) else "<span>Next</span>"
        return pages[at] and f"{pager}<table><tr><th>N{''.join(map(row.format, pages[at]))}</table>{pager}"

    return site.page(route)


def numbers(web, control=NEXT):
    return [row["N"] for row in web.extract(what="table", next=control)]


def refusal(call, *arguments, **more):
    with pytest.raises(iris.ReplayError) as failure:
        call(*arguments, **more)
    return failure.value


def test_fields_give_one_typed_dict_for_each_match_with_the_gate_closed(new_browser, site):
    web = new_browser(gate_open=False, timeout_ms=300)
    web.page.goto(site.page(CARDS))
    cards = Target(selector=".card")
    fields = {"title": Target("heading"), "url": (Target("link"), "@href"), "on": Target("checkbox"), "id": "@data-id"}
    assert web.extract(cards, fields=fields | {"badge": {"element_selector": "b"}}) == [
        {"title": "Mug", "url": "/mug", "on": True, "id": None, "badge": "new"},
        {"title": "Towel", "url": "/towel", "on": False, "id": "2", "badge": None},
    ]
    assert refusal(web.extract, cards, fields={"x": Target(selector="h3,a")}).reason == "ambiguous"
    assert refusal(web.extract, cards, fields={"x": Target(selector="h4")}).reason == "not_found"
    assert refusal(web.extract, Target(selector=".tile"), fields=fields).reason == "not_found"
    assert web.extract(cards, fields={"x": {"element_selector": "h4", "optional": True}}) == [{"x": None}] * 2
    none = {"action_type": "extract", "element_selector": ".tile", "fields": {"x": {}}, "optional": True, "output": "o"}
    assert web.act([none]).outputs == {"o": []}


@pytest.mark.parametrize("pager", PAGERS)
def test_scripted_pager_gives_every_row_once(web, site, pager):
    site.routes["/slow"] = lambda _: time.sleep(0.2) or "ok"
    web.navigate(site.page(SCRIPTED % PAGERS[pager]))
    assert numbers(web) == list("012345")


def test_links_are_followed_and_rows_told_from_their_twins(web, site):
    web.navigate(paged(site, ["ab", "cd", "a"]))
    assert numbers(web) == list("abcda")
    web.navigate(paged(site, ["ab", "bc"], row="<tr><td><a href=/{0}>{0}</a>"))
    assert numbers(web) == list("abc")
    web.navigate(paged(site, ["aab", "bc"]))
    assert numbers(web) == list("aabbc")
    web.navigate(paged(site, ["ab", "bc"]))
    assert refusal(numbers, web).reason == "incomplete"


def test_one_page_never_passes_for_all(new_browser, site, monkeypatch):
    web = new_browser(timeout_ms=500)
    web.navigate(paged(site, ["ab", "cd"], "<a href='?p={0}'>Next page</a>"))
    assert 'link "Next page"' in str(refusal(numbers, web))
    web.navigate(paged(site, ["ab", "", "ef"]))
    assert refusal(numbers, web).reason == "not_found"
    web.navigate(site.page(SCRIPTED % "const go = () => { fetch('/missing'); n.remove(); }"))
    assert refusal(numbers, web).reason == "incomplete"
    web.navigate(site.page(SCRIPTED % "const go = () => {}"))
    assert refusal(numbers, web).reason == "no_effect"
    web.navigate(paged(site, ["ab", "cd", "ab", "cd"]))
    assert "page 1 again" in str(refusal(numbers, web))
    monkeypatch.setattr(paging, "MAX_PAGES", 2)
    web.navigate(paged(site, "abc"))
    assert refusal(numbers, web).reason == "too_large"


def test_numbered_pages_are_counted_up_and_a_number_in_a_row_is_not_pressed(web, site):
    url = paged(site, ["13", "24", "5"], "<p><b>{0}</b> <a href='?p={0}'>{1}</a></p>", "<tr><td><a href=/no>{0}</a>")
    web.navigate(url)
    assert 'give `next` the name "2"' in str(refusal(numbers, web))
    assert numbers(web, Target("link", "2")) == list("13245")


def test_next_passes_the_gate_and_the_policy_as_a_click(new_browser, site, tmp_path):
    url = paged(site, ["ab", "cd"])
    closed = new_browser(gate_open=False)
    closed.page.goto(url)
    assert isinstance(refusal(numbers, closed), iris.GateDenied)
    (tmp_path / "iris.toml").write_text('[policy]\ndeny_elements = ["Next"]')
    web = new_browser()
    web.navigate(url)
    assert refusal(numbers, web).reason == "policy_denied"
    assert not [path for _, path, _ in site.requests if "p=" in path]


def test_dry_run_holds_a_pager_that_posts_and_gives_no_rows(web, site):
    step = {"action_type": "extract", "action_value": "table", "output": "rows", "next": {"element_name": "{{on}}"}}
    url = site.page("<table><tr><td>1</table><form method=post><button>Next</button></form>")
    lesson = BrowserLesson(name="list", start_url=url, steps=[step])
    result = web.replay(lesson, {"on": "Next"}, dry_run=True)
    assert (result.outputs, site.writes, [bool(write.blocked) for write in result.writes]) == ({}, [], [True])
    with pytest.raises(iris.UsageError, match="with `next` is whole"):
        export_script(lesson)


def test_recorded_extract_keeps_its_fields_and_pages(web, site):
    url = paged(site, ["ab", "c"])
    with web.record("list") as recording:
        web.navigate(url)
        rows = web.extract(Target("row"), fields={"n": Target("cell")}, next=NEXT, output="rows")
    assert [step.action_type.value for step in recording.lesson.steps][-1:] == ["extract"]
    assert web.replay("list").outputs["rows"] == rows == [{"n": "a"}, {"n": "b"}, {"n": "c"}]
