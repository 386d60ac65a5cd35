"""A target further down an endless feed is scrolled to."""

import pytest

import iris
from iris import Target
from iris.actions import feeds

FEED = """<ul id=list></ul><script>let next = %d, moves = 0;
const more = () => { for (let n = 0; n < 15 && next > 0; n++, next--) list.insertAdjacentHTML('beforeend',
  `<li style=height:80px>Parcel ${next} <button onclick="fetch('/save', {method: 'POST', body: ${next}})">Collect`); };
more(); onscroll = () => { moves++; if (scrollY + innerHeight > document.body.scrollHeight - 100) more(); };</script>"""


def test_recorded_row_is_reached_after_newer_rows_have_pushed_it_down(web, site):
    url = site.page(FEED % 100)
    web.navigate(url)
    with web.record("collect"):
        web.click(Target("button", "Collect", "Parcel 95"))
    site.page(FEED % 150, url.removeprefix(site.origin))
    web.replay("collect")
    assert [body for _, _, body in site.writes] == ["95", "95"]


def test_search_ends_with_the_feed_or_at_its_limit(new_browser, site, monkeypatch):
    web = new_browser(timeout_ms=500)
    monkeypatch.setattr(feeds, "MAX_LOADS", 3)
    for newest, says in ((40, "nothing on the page"), (10**6, "grown 3 times")):
        web.navigate(site.page(FEED % newest))
        with pytest.raises(iris.ReplayError, match=says) as failure:
            web.click(Target("button", "Collect", "Parcel 77"))
        assert (failure.value.reason, failure.value.result.steps[0].acted) == ("not_found", False)


def test_nothing_is_scrolled_for_a_target_of_no_row_or_with_the_gate_closed(new_browser, site):
    for gate_open, target in ((True, Target("button", "Save")), (False, Target("button", "Collect", "Parcel 7"))):
        web = new_browser(timeout_ms=400, gate_open=gate_open)
        web.page.goto(site.page(FEED % 100))
        with pytest.raises(iris.ReplayError) as failure:
            web.extract(target)
        assert (failure.value.reason, web.page.evaluate("moves")) == ("not_found", 0)
