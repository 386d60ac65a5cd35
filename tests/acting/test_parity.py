import json

import pytest

import iris
from iris import Target

GO = Target("button", "Go")
ASKS = '<button onclick="answer=%s">Go</button>'


def test_confirm_is_dismissed_and_reported_unless_a_step_accepts_it(show):
    browser = show(ASKS % "confirm('Delete Alice?')")
    with pytest.raises(iris.ReplayError, match="Delete Alice") as refusal:
        browser.click(GO)
    assert (refusal.value.reason, browser.page.evaluate("answer")) == ("dialog", False)
    receipt = browser.click(GO, dialog="accept")
    assert (receipt.effects.dialogs[0].accepted, browser.page.evaluate("answer")) == (True, True)


def test_prompt_gets_its_text_and_an_alert_is_only_reported(show):
    browser = show(ASKS % "prompt('Name?');alert('Thanks')")
    receipt = browser.click(GO, dialog="accept:Ines")
    assert browser.page.evaluate("answer") == "Ines"
    assert [dialog.message for dialog in receipt.effects.dialogs] == ["Name?", "Thanks"]


def test_dialog_with_another_message_is_not_accepted(show):
    browser = show(ASKS % "confirm('Delete Carol?')")
    accept = {"action_type": "dialog", "action_value": "accept", "element_name": "Delete Alice"}
    with pytest.raises(iris.ReplayError, match="Delete Carol"):
        browser.act([{"action_type": "click", "element_name": "Go"}, accept])
    assert browser.page.evaluate("answer") is False


def test_pop_up_is_reported_entered_and_left_when_it_closes_itself(show, site):
    url = site.page("<title>Sign in</title><button onclick='opener.done=true;window.close()'>Allow</button>")
    browser = show(f"<button onclick=\"window.open('{url}')\">Go</button>")
    assert browser.click(GO).effects.tabs == (url,)
    browser.tab("Sign in")
    assert [tab.current for tab in browser.tabs()] == [False, True]
    browser.click(Target("button", "Allow"))
    browser.wait(GO)
    assert browser.page.evaluate("done")


def test_tabs_open_and_close_and_history_is_walked(show, site):
    browser = show("<a href=/two>Next</a>")
    first, second = (
        browser.page.url,
        site.page("<script>loads=+sessionStorage.n||0;sessionStorage.n=loads+1</script>", "/two"),
    )
    assert browser.click(Target("link", "Next")).effects.navigation == second
    browser.reload()
    assert browser.evaluate("loads") == 1
    assert (browser.back().effects.navigation, browser.forward().effects.navigation) == (first, second)
    browser.tab(f"new:{first}")
    assert [tab.url for tab in browser.tabs()] == [second, first]
    browser.tab("close")
    with pytest.raises(iris.ReplayError, match="last tab"):
        browser.tab("close")


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ("<label>Photo <input id=f type=file></label>", "Photo"),
        ("<label for=f>Photo</label><input id=f type=file hidden>", "Photo"),
        ("<button onclick='f.click()'>Attach</button><input id=f type=file hidden>", "Attach"),
    ],
)
def test_upload_fills_a_file_field_however_it_is_dressed(show, tmp_path, html, name):
    (tmp_path / "a.txt").write_text("hello")
    browser = show(html)
    browser.upload(Target("button", name), "a.txt")
    assert browser.page.evaluate("f.files[0].text()") == "hello"


def test_download_is_saved_without_overwriting(show, site, tmp_path):
    site.routes["/file"] = (
        200,
        {"Content-Disposition": 'attachment; filename="../a.csv"', "Content-Type": "text/csv"},
        "1,2",
    )
    browser = show("<a href=/file>Export</a>")
    first, second = (browser.download(Target("link", "Export")).output for _ in range(2))
    folder = tmp_path / ".empirica/iris/downloads"
    assert first != second
    assert sorted(file.read_text() for file in folder.iterdir()) == ["1,2", "1,2"]


def test_resize_and_scroll_change_the_viewport(show):
    browser = show("<div style='height:5000px'></div><button>Go</button>")
    browser.resize(800, 500)
    browser.scroll(300)
    viewport = browser.map().viewport
    assert (viewport.width, viewport.height, viewport.scroll_y) == (800, 500, 300)
    browser.scroll(target=GO)
    assert not browser.map().elements[0].offscreen


def test_console_and_network_are_logged(show):
    browser = show("<button onclick=\"console.warn('low', 3);fetch('/gone');nope()\">Go</button>")
    browser.click(GO)
    assert [(entry.level, entry.text[:14]) for entry in browser.console()] == [
        ("warning", "low 3"),
        ("error", "ReferenceError"),
    ]
    assert [entry.status for entry in browser.network() if entry.url.endswith("/gone")] == [404]


def test_extracted_output_is_used_by_later_steps(show):
    browser = show(
        "<p>Order <b id=n>A-17</b></p><input id=f aria-label=Copy>"
        "<table aria-label=Items><tr><th>Name<th>Qty<tr><td>Mug<td>2<tr><td colspan=2>None</table>"
    )
    result = browser.act(
        [
            {"action_type": "extract", "element_selector": "#n", "output": "order"},
            {"action_type": "type", "element_name": "Copy", "action_value": "no. {{order}}"},
            {"action_type": "assert", "element_name": "Copy", "action_value": "no. A-17", "condition": "equals"},
            {"action_type": "extract", "element_role": "table", "action_value": "table", "output": "items"},
        ]
    )
    assert result.outputs == {"order": "A-17", "items": [{"Name": "Mug", "Qty": "2"}, {"Name": "None", "Qty": "None"}]}


def test_assert_waits_and_then_says_what_it_found(show):
    browser = show("<p id=s role=status>Saving</p><script>setTimeout(()=>s.textContent='Saved order 123',200)</script>")
    browser.expect(text="Saved order 123")
    browser.expect(Target(name="Saving"), condition="absent")
    with pytest.raises(iris.ReplayError, match='it reads "Saved order 123", not "order 12"'):
        browser.act(
            [{"action_type": "assert", "element_role": "status", "action_value": "order 12", "timeout_ms": 100}]
        )


def test_screenshot_covers_secrets_and_marks_refs(show):
    html = (
        "<input type=password aria-label=Password oninput='echo.textContent=this.value'><p id=echo "
        "style='font:20px monospace'>"
    )
    pictures = []
    for password in ("first-secret", "other-hidden"):
        browser = show(html)
        browser.type(Target("textbox", "Password"), password)
        pictures.append(browser.screenshot())
    assert pictures[0] == pictures[1]
    assert browser.screenshot(marks=True) != pictures[1]


def test_login_survives_in_a_saved_state_and_in_a_profile(site, tmp_path):
    site.routes["/in"] = (200, {"Set-Cookie": "who=ines; Max-Age=999"}, "in")
    site.routes["/who"] = lambda request: request.headers.get("Cookie", "nobody")

    def visit(path, **options):
        with iris.launch(**options) as browser, browser.transaction("Visit", know=0.9, uncertainty=0.1):
            browser.navigate(site.origin + path)
            browser.save_state("state.json")
            return browser.extract()

    visit("/in", profile="profile")
    assert json.loads((tmp_path / "state.json").read_text())["format_version"] == 2
    assert visit("/who", storage_state="state.json") == visit("/who", profile="profile") == "who=ines"
