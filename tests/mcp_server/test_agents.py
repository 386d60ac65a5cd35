"""What an agent needs besides acting: looking before it is sure, debugging, repairing, and clients' quirks."""

import base64
import json
import struct

import pytest

from tests.mcp_server.django_job import ref
from tests.mcp_server.talking import connect, fill, http, press, stdio, step

FORM = "<form method=post action=/joined><label>Name <input name=name></label>%s</form>"


@pytest.fixture(scope="module")
def server(tmp_path_factory, lasting_site):
    folder = tmp_path_factory.mktemp("agents")
    (folder / "iris.toml").write_text(f'[policy]\nallow_origins = ["{lasting_site.origin}"]\n')
    with http(folder) as running:
        yield running


def test_record_break_repair_and_run_again_in_one_call_over_stdio(tmp_path, site):
    sure = {"know": 0.9, "uncertainty": 0.1}
    site.page("<p role=status>Welcome aboard</p>", "/joined")
    with connect(stdio(tmp_path, IRIS_TIMEOUT_MS="2000")) as agent:
        agent.open_gate().visit(site.page(FORM % "<button>Join</button>", "/club"))
        agent.act(fill("Name", "Maria"), press("Join"))
        agent("iris_assess", phase="postflight", **sure)
        assert "Saved 2 steps" in agent("iris_record", name="join")
        site.page(FORM % "<button type=button>Enrol</button><button>Become a member</button>", "/club")
        refusal = agent.refused("iris_execute", lesson="join", params={"name": "Ines"}, **sure)
        choice = ref(agent("iris_find", query="member"), "button", "Become a member")
        assert "step 2" in refusal.lower()
        assert "is updated" in agent("iris_execute", resume=True, choice=choice, heal="update")
        again = agent("iris_execute", lesson="join", params={"name": "Tom"}, **sure)
    assert "Confirmed" in again and "healed" not in again
    assert [body for _, _, body in site.writes] == ["name=Maria", "name=Ines", "name=Tom"]


def test_an_unsure_agent_may_preview_a_page_logged_out_and_nothing_is_written(agent, new_agent, site):
    site.routes["/in"] = (200, {"Set-Cookie": "me=1"}, "In")
    site.routes["/look"] = lambda request: (
        f"<button>Cookie {request.headers.get('Cookie')}</button><script>fetch('/seen', {{method: 'POST'}})</script>"
    )
    url = f"{site.origin}/look"
    assert "gate_denied" in new_agent().refused("iris_map", url=url)
    agent.visit(f"{site.origin}/in")
    agent("iris_assess", phase="postflight", know=0.9, uncertainty=0.1)
    agent("iris_assess", phase="preflight", know=0.3, uncertainty=0.7, intent="Look")
    assert "Cookie None" in agent("iris_map", url=url) and site.writes == []
    assert "gate_denied" in agent.refused("iris_act", steps=[step("navigate", value=url)])
    refusal = agent.refused("iris_map", url=f"{site.other_origin}/look")
    assert f'allow_origins = ["{site.origin}", "{site.other_origin}"]' in refusal and "restart" in refusal


def test_logs_cover_this_page_with_contents_sources_and_failed_answers(agent, site):
    site.routes["/api"] = (422, {"Content-Type": "application/json"}, '{"why": "too long", "password": "hunter22"}')
    agent.visit(site.page("<script>console.error('earlier'); fetch('/earlier')</script>"))
    script = "async function go() {\n await (await fetch('/api')).text(); console.error('No', {user: {id: 7}}) }"
    agent.visit(site.page(f"<button onclick=go()>Go</button><script>{script}</script>", "/app"))
    assert "1 new console error" in agent.act(press("Go"))
    logs = agent("iris_read", what="console") + agent("iris_read", what="network")
    assert all(text in logs for text in (r"{\"user\":{\"id\":7}}", "/app:2", "too long"))
    assert "earlier" not in logs and "hunter22" not in logs


def test_unchanged_navigation_is_not_sent_again_and_addresses_come_on_request(agent, site):
    menu = "<nav>" + "".join(f"<a href=/part{at}>Part {at}</a> " for at in range(12)) + "</nav>"
    assert "Part 7" in agent.visit(site.page(f"{menu}<h1>One</h1>"))
    second = agent.visit(site.page(f"{menu}<h1>Two</h1><a href=/more>More</a>"))
    assert "Part 7" not in second and "12 navigation links" in second and "More" in second
    assert '"/more"' in agent("iris_find", query="More", links=True) and "/more" not in agent("iris_map")


def filled_in(schema):
    """As a client in strict mode does with what it does not mean."""
    if schema["type"] == "object":
        return {name: filled_in(inner) for name, inner in schema["properties"].items()}
    empty = {"string": "", "array": [], "boolean": False}.get(schema["type"], 0)
    return schema.get("enum", [empty])[0]


def test_tools_work_from_a_client_that_fills_in_every_argument(agent, site):
    tools = agent.tools()

    def objects(schema):
        yield from [schema] * (schema.get("type") == "object")
        for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
            yield from objects(inner)

    def call(name, /, **meant):
        return agent(name, **filled_in(tools[name].input_schema) | meant)

    assert all(each["properties"] for tool in tools.values() for each in objects(tool.input_schema))
    blank = filled_in(tools["iris_act"].input_schema["properties"]["steps"]["items"])
    site.page("Done", "/joined")
    steps = [step("navigate", value=site.page(FORM % "<button>Join</button>")), fill("Name", "Maria"), press("Join")]
    call("iris_act", steps=[blank | each for each in steps])
    call("iris_record", name="strict")
    call("iris_execute", lesson="strict", params=json.dumps({"name": "Ines"}))
    edited = call("iris_record", action="edit", name="strict", step="1", change='{"action_value": "Dr {{name}}"}')
    assert "Dr {{name}}" in edited
    call("iris_execute", lesson="strict", params='{"name": "Tom"}')
    for name in ("iris_map", "iris_read", "iris_stale", "iris_verify", "iris_lessons"):
        call(name)
    assert [body for _, _, body in site.writes] == ["name=Maria", "name=Ines", "name=Dr+Tom"]


def test_a_long_screenshot_is_cut_to_what_a_model_takes_and_says_so(agent, site):
    agent.visit(site.page("<body style='margin: 0; height: 4500px'>Long"))
    shots = [agent.result("iris_read", what="screenshot", full_page=True, start=top).content for top in (0, 4000)]
    sizes = [struct.unpack(">II", base64.b64decode(picture.data)[16:24]) for _, picture in shots]
    assert sizes == [(1280, 2000), (1280, 500)]
    assert "start=2000" in shots[0][0].text and "Left out" not in shots[1][0].text
