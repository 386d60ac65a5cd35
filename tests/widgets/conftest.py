import json
from pathlib import Path

import pytest

from iris import Target

SCRIPT = (Path(__file__).parents[2] / "fixtures/widgets/widgets.js").read_text(encoding="utf-8")


@pytest.fixture
def widget(new_browser, site):
    """Open one widget of the fixture, in a browser with an open gate."""

    def show(name, **settings):
        browser = new_browser(**settings)
        site.routes["/search"] = "found"
        browser.navigate(site.page(f"<div id=host data-widget={name}></div><script>{SCRIPT}</script>"))
        return browser

    return show


@pytest.fixture
def saved(site):
    """Press Save, and give the value that the server got."""

    def save(browser):
        browser.click(Target("button", "Save"))
        return json.loads(site.writes[-1][2])

    return save
