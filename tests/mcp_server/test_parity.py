"""One table of cases for the three that read a step: the runtime, `--no-browser` and an exported script."""

import json
import re

import pytest

from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.script import export_script
from tests.mcp_server.talking import http, press, step

PAGE = """<title>Orders</title><h1>Order 123</h1><p>Your draft is unsaved. Total: 10.50</p>
<label>Note <input value="Blue  mug"></label><label>Empty <input></label>
<label>Size <select><option value=l>Large</select></label>
<label><input type=checkbox checked> Gift</label><label><input type=checkbox> News</label>
<button>Pay</button><button disabled>Undo</button><button hidden>Unseen</button><button>Close account</button>
<button>Refund</button><div role=button aria-label="Close account now" onclick=""><button>Go</button></div>
<form onsubmit="return false"><label>Why <input></label><button>Close account for good</button></form>
<form onsubmit="return false"><label>Query <input></label><button>Search</button></form>
<div id=host></div><script>host.attachShadow({mode: 'open'}).innerHTML = '<p>In the shade</p>'</script>"""
PLACE = "/shop/orders/7#/items/2"
POLICY = '[policy]\ndeny_elements = ["Close account*"]\nconfirm_elements = ["Refund"]'


def check(condition, name=None, value=None, role=None):
    return step("assert", name, value, role, condition=condition)


def about(subject, condition, value):
    return step("assert", value=value, subject=subject, condition=condition)


def arrives(path):
    return step("hover", "Pay", role="button", expect={"url": path})


CONDITIONS = [
    (check("absent", "Pay", role="button"), False),
    (check("contains", value="order 123"), True),
    (check("contains", value="Order 12"), False),
    (check("contains", value="saved"), False),
    (check("contains", value="Total: 10"), False),
    (check("contains", value="In the shade"), True),
    (check("contains", value="Blue mug"), True),
    (check("absent", value="Order 12"), True),
    (check("absent", value="Unseen"), True),
    (check("absent", value="unsaved"), False),
    (check("contains", "Order 123", "Order 12", "heading"), False),
    (check("contains", "Note", "BLUE MUG", "textbox"), True),
    (check("contains", "Empty", "Empty", "textbox"), False),
    (check("equals", "Note", "Blue mug", "textbox"), True),
    (check("equals", "Note", "Blue", "textbox"), False),
    (check("equals", "Size", "Large", "combobox"), True),
    (check("visible", "Pay", role="button"), True),
    (check("visible", "Unseen", role="button"), False),
    (check("absent", "Unseen", role="button"), True),
    (check("checked", "Gift", role="checkbox"), True),
    (check("checked", "News", role="checkbox"), False),
    (check("unchecked", "News", role="checkbox"), True),
    (check("unchecked", "Pay", role="button"), False),
    (check("enabled", "Undo", role="button"), False),
    (check("disabled", "Undo", role="button"), True),
    (check("url", value="orders/7"), True),
    (check("title", value="Invoices"), False),
    (check("matches", value=r"Order \d{3}\b"), True),
    (check("matches", "Note", "^blue", "textbox"), False),
    (check("greater", "Order 123", "99", "heading"), True),
    (check("less", "Order 123", "99", "heading"), False),
    (check("greater", "Note", "0", "textbox"), False),
    (check("count", None, "2", "checkbox"), True),
    (check("count", "Close account", "1", "button"), True),
    (check("count", "Unseen", "1", "button"), False),
    (check("count", "Unseen", "0", "button"), True),
    (about("1.234,50 €", "greater", "1,000"), True),
    (about("Pay", "contains", "Order"), False),
    (about("unsaved", "absent", "saved"), True),
    (about('["a", "b"]', "count", "2"), True),
    (about("{{today+1}}", "matches", r"^\d{4}-\d\d-\d\d$"), True),
    (about("{{today}}", "equals", "{{today-1}}"), False),
    (arrives("/orders/*"), True),
    (arrives("/shop/orders/*#/items/*"), True),
    (arrives("/orders/*#/cart"), False),
    (arrives("/orders"), False),
]
AUTHORIZATIONS = [
    (press("Pay"), None),
    (press("Close account"), "policy_denied"),
    (step("hover", "Close account", role="button"), None),
    (press("Refund"), "not_approved"),
    (press("Go"), "policy_denied"),
    (step("type", "Why", "No reason", "textbox"), None),
    (step("key", "Why", "Enter", "textbox"), "policy_denied"),
    (step("key", "Why", "a", "textbox"), None),
    (step("key", "Query", "Enter", "textbox"), None),
    (step("drag", "Pay", role="button", to={"element_name": "Close account"}), "policy_denied"),
    (step("navigate", value="file:///absent"), "policy_denied"),
    (step("tab", value="new:file:///absent"), "policy_denied"),
    (step("navigate", value="javascript:1"), "bad_url"),
    (step("upload", "Pay", "iris.toml", "button"), "policy_denied"),
    (step("screenshot", value="../../shot.png"), "policy_denied"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parity")
    (folder / "iris.toml").write_text(POLICY)
    with http(folder, "--no-browser") as running:
        yield running


@pytest.fixture
def opened(new_browser, site, tmp_path):
    (tmp_path / "iris.toml").write_text(POLICY)
    browser = new_browser(project_dir=tmp_path, untrusted=True)
    site.page(PAGE, PLACE.partition("#")[0])
    browser.page.goto(site.origin + PLACE)
    return browser


def lesson_of(case):
    return BrowserLesson(name="case", steps=[case])


def in_runtime(browser, case):
    try:
        browser.replay(lesson_of(case))
    except IrisError as error:
        return error.reason


def outline(agent, page):
    return page.evaluate(re.search(r"```javascript\n(.*)\n```", agent("iris_map"), re.DOTALL)[1])


def in_script(page, case):
    script = export_script(BrowserLesson(name="case", start_url=page.url, steps=[case]))
    exec(script.replace("TIMEOUT_MS = 5_000", "TIMEOUT_MS = 0"), names := {"__name__": "job"})
    try:
        names["run"](page, {})
    except LookupError:
        return False
    return True


def test_conditions_mean_the_same_everywhere(opened, agent):
    output = outline(agent, opened.page)
    agent("iris_map", result=output)

    def without_browser(case):
        agent.act(case)
        return json.loads(agent("iris_verify", result=output))["ok"]

    def verdicts(case, holds):
        # Only a case that must fail gets a short wait, so a slow machine cannot fail one that must hold.
        reason = in_runtime(opened, case if holds else case | {"timeout_ms": 1})
        return {"runtime": reason is None, "no browser": without_browser(case), "script": in_script(opened.page, case)}

    found = [(case, holds, verdicts(case, holds)) for case, holds in CONDITIONS]
    assert not "\n".join(f"{case}: {said}" for case, holds, said in found if set(said.values()) != {holds})


def test_the_policy_allows_the_same_with_and_without_a_browser(opened, agent):
    agent("iris_map", result=outline(agent, opened.page))

    def without_browser(case):
        result = agent.result("iris_act", steps=[case])
        return result.content[0].text.partition(":")[0] if result.is_error else None

    found = [(case, reason, in_runtime(opened, case), without_browser(case)) for case, reason in AUTHORIZATIONS]
    assert [row for row in found if len(set(row[1:])) > 1] == []


def test_a_closed_gate_denies_with_and_without_a_browser(opened, new_agent):
    opened.sentinel.postflight(know=1, uncertainty=0)
    assert in_runtime(opened, step("reload")) == "gate_denied"
    assert new_agent().refused("iris_act", steps=[step("reload")]).startswith("gate_denied:")
