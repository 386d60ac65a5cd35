"""`--no-browser`, with a Playwright page as the client's own browser."""

import json
import re

import psutil
import pytest

from iris.errors import UsageError
from iris.mapper.text import estimate_tokens
from iris.mcp.server import process_map_result
from iris.sentinel.scripts import only_reads
from tests.mcp_server.django_job import ref
from tests.mcp_server.talking import connect, fill, http, press, stdio, step
from tests.support import docs

FORM = """<title>Join</title><h1>Join us</h1><form method=post action=/joined>
<label for=n>Name:</label><input id=n name=name>
<label>Password <input type=password name=pw></label><label>Size <select name=size><option>S<option>M</select></label>
<label><input type=checkbox checked> News</label><input type=hidden name=h value=1><input type=submit value=Join></form>
<table><tr><td>Alice<td><button>Remove</button><tr><td>Bob<td><button>Remove</button></table>
<button>Close account</button><button hidden>Unseen</button><div id=host></div>
<script>host.attachShadow({mode: 'open'}).innerHTML = '<button>Inside</button>'</script>"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, lasting_site):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "iris.toml").write_text(
        f'[policy]\ndeny_elements = ["Close account"]\n[secrets.password]\norigins = ["{lasting_site.origin}"]'
    )
    lessons = folder / ".empirica" / "iris-lessons"
    lessons.mkdir(parents=True)
    steps = [fill("Name", "{{name}}"), fill("Password", "{{password}}"), press("Join"), step("assert", value="Welcome")]
    (lessons / "join.json").write_text(json.dumps({"name": "join", "steps": steps}))
    lasting_site.routes["/joined"] = "<p role=status>Welcome aboard</p>"
    with http(folder, "--no-browser", IRIS_SECRET_PASSWORD="the-operators-pw") as running:
        running.lessons = lessons
        yield running
        assert psutil.Process(running.pid).children() == []


@pytest.fixture
def tab(web, site):
    web.page.goto(site.page(FORM))
    return web.page


def script_of(agent, tool):
    return re.search(r"```javascript\n(.*)\n```", agent(tool), re.DOTALL)[1]


def both_phases(agent, tab, tool):
    return agent(tool, result=tab.evaluate(script_of(agent, tool)))


def test_a_step_whose_value_is_empty_and_may_be_skipped_is_not_handed_out(agent, tab, server):
    both_phases(agent, tab, "iris_map")
    job = {
        "name": "edit",
        "parameters": {"name": {"skip_if_empty": True}},
        "steps": [fill("Name", "{{name}}"), press("Join")],
    }
    (server.lessons / "edit.json").write_text(json.dumps(job))
    assert [action["step"] for action in json.loads(agent("iris_execute", lesson="edit"))["actions"]] == [2]


def test_scripts_are_short_and_pass_the_hook_as_noetic(new_agent):
    agent = new_agent()
    for tool in ("iris_map", "iris_stale", "iris_verify"):
        script = script_of(agent, tool)
        assert only_reads(script) and estimate_tokens(script) < 2_500


def test_map_shows_what_iris_own_browser_would_and_no_password(new_agent, tab, web):
    tab.fill("[name=pw]", "typed-by-a-person")
    output = tab.evaluate(script_of(new_agent(), "iris_map"))
    assert "typed-by-a-person" not in output
    [example] = docs.blocks("docs/mcp.md", "python")
    exec(example, names := {"output": output})

    def controls(page_map):
        return [(e.role, e.name, e.checked) for e in page_map.elements if e.interactive and e.role != "option"]

    assert controls(names["page_map"]) == controls(web.map())
    assert process_map_result(json.dumps(output)) == process_map_result(json.loads(output)) == names["page_map"]


@pytest.mark.parametrize("output", ["", "undefined", "[]", '{"iris": 1, "url": "x"', '{"iris": 1}', '{"iris": 2}'])
def test_output_that_is_not_the_scripts_is_refused(output):
    with pytest.raises(UsageError, match="Run the script again"):
        process_map_result(output)


def test_changed_element_makes_the_map_stale_and_loses_its_ref(agent, tab):
    before = both_phases(agent, tab, "iris_map")
    assert json.loads(both_phases(agent, tab, "iris_stale")) == {"stale": False}
    tab.evaluate("document.querySelector('td').textContent = 'Carol'")
    assert json.loads(both_phases(agent, tab, "iris_stale")) == {"stale": True}
    after = agent("process_map_result", result=tab.evaluate(script_of(agent, "iris_map")))
    assert ref(after, "button", "Remove", "Bob") == ref(before, "button", "Remove", "Bob")
    old = step("click", element_ref=ref(before, "button", "Remove", "Alice"))
    assert agent.refused("iris_act", steps=[old]).startswith("stale_ref:")


def test_execute_returns_gated_actions_that_do_the_job(new_agent, tab, site):
    agent = new_agent()
    both_phases(agent, tab, "iris_map")
    plan = json.loads(agent("iris_compile", lesson="join", params={"name": "Ann"}))["plan"]
    assert "rule 1" in agent.refused("iris_execute", plan=plan)
    reply = agent.open_gate()("iris_execute", plan=plan)
    assert "the-operators-pw" not in reply
    name, password, join, _ = json.loads(reply)["actions"]
    assert password["secret"]
    assert not json.loads(both_phases(agent, tab, "iris_verify"))["ok"]
    tab.fill(name["selector"], name["action_value"])
    with tab.expect_navigation():
        tab.mouse.click(*join["point"])
    assert site.writes[0][2].startswith("name=Ann&")
    assert json.loads(both_phases(agent, tab, "iris_verify")) == {"ok": True, "checked": 1, "problems": []}


def test_twins_and_the_policy_stop_actions_from_being_handed_out(agent, tab):
    both_phases(agent, tab, "iris_map")
    assert "Bob" in agent.refused("iris_act", steps=[press("Remove")])
    assert "deny_elements" in agent.refused("iris_act", steps=[press("Close account")])
    assert "not on the last map" in agent.refused("iris_act", steps=[press("Join"), press("Close account")])
    assert "allow_file_urls" in agent.refused("iris_act", steps=[step("navigate", value="file:///absent")])


def test_policy_that_cannot_be_kept_in_another_browser_refuses_every_action(tmp_path):
    (tmp_path / "iris.toml").write_text('[policy]\nconfirm_writes = ["*/delete/*"]')
    with connect(stdio(tmp_path, "--no-browser")) as agent:
        assert "cannot hold" in agent.open_gate().refused("iris_act", steps=[step("key", value="Enter")])
