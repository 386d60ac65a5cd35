import json
from pathlib import Path

import pytest

import iris
from iris.lessons.browser_schema import BrowserLesson
from tests.support.site import serve

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[2] / "fixtures" / "hard-pages"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def origin():
    with serve(FOLDER) as origin:
        yield origin


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_page_passes_or_is_refused_and_is_never_wrong(case, origin, new_browser):
    browser = new_browser(timeout_ms=10_000 if case["expect"] == "pass" else 400)
    browser._session.reports = False
    browser.navigate(f"{origin}/{case['page']}")
    lesson = BrowserLesson(name=case["name"], steps=case["steps"])
    if case["expect"] == "pass":
        browser.replay(lesson)
        browser.expect(text="PASS", condition="title")
    else:
        with pytest.raises(iris.ReplayError):
            browser.replay(lesson)
    browser.page.wait_for_timeout(50)
    assert browser.page.title() == {"pass": "PASS", "refuse": "ready"}[case["expect"]]
