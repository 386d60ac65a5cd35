"""The operator's policy, as a client meets it."""

import json
import threading

import anyio.to_thread
import pytest
from mcp.types import ElicitResult, InputRequiredResult

from tests.mcp_server.talking import MODES, connect, fill, http, press, stdio, step, text_of, until

SECRET = "the-shop-pw-91"
PAGE = """<button onclick="fetch('/count', {method: 'POST'})">Count</button>
<form method=post action=/items/delete/7><input aria-label=Why name=why><button>Delete</button></form>
<button onclick="fetch('/items/delete/8', {method: 'POST'})">Tidy</button>"""
LOGIN = (
    "<form method=post action=/in><label>Password <input type=password name=pw></label><button>Log in</button></form>"
)
YES = ElicitResult(action="accept", content={"approve": True})


@pytest.fixture(scope="module")
def server(tmp_path_factory, lasting_site):
    folder = tmp_path_factory.mktemp("policy")
    (folder / "outbox").mkdir()
    (folder / "outbox" / "report.txt").write_text("fine to send")
    (folder / "private.txt").write_text("not to be sent")
    (folder / "iris.toml").write_text(
        f"""[policy]
        confirm_writes = ["*/delete/*"]
        upload_dirs = ["outbox"]
        [secrets.shop]
        origins = ["{lasting_site.origin}"]"""
    )
    lessons = folder / ".empirica" / "iris-lessons"
    lessons.mkdir(parents=True)
    steps = [fill("Password", "{{password}}"), press("Log in")]
    (lessons / "login.json").write_text(
        json.dumps({"name": "login", "start_url": lasting_site.page(LOGIN, "/login"), "steps": steps})
    )
    with http(folder, IRIS_SECRET_SHOP=SECRET, IRIS_SECRET_OTHER_PASSWORD="bound-nowhere") as running:
        running.folder = folder
        yield running


class Person:
    def __init__(self, site, *answers):
        self.site, self.answers, self.questions, self.sent_before = site, list(answers), [], []

    async def __call__(self, _context, params):
        self.questions.append(params.message)
        self.sent_before.append(paths(self.site))
        return self.answers.pop(0)


def paths(site):
    return [path for _, path, _ in site.writes]


@pytest.mark.parametrize("mode", MODES)
def test_write_is_held_until_a_person_approves_and_no_step_is_repeated(new_agent, site, mode):
    person, url = Person(site, YES, YES), site.page(PAGE)
    agent = new_agent(mode=mode, elicitation_callback=person).open_gate()
    agent.visit(url)
    agent.act(press("Count"), press("Tidy"), fill("Why", "old"), step("key", "Why", "Enter", "textbox"))
    assert person.sent_before == [["/count"], ["/count", "/items/delete/8"]]
    assert paths(site) == ["/count", "/items/delete/8", "/items/delete/7"]
    assert all(part in person.questions[0] for part in ('button "Tidy"', url, "POST", "/items/delete/8"))


@pytest.mark.parametrize("mode", MODES)
def test_person_is_handed_a_task_and_the_steps_go_on(new_agent, site, mode):
    person = Person(site, YES)
    agent = new_agent(mode=mode, elicitation_callback=person).open_gate()
    agent.visit(site.page(PAGE))
    agent.act({"action_type": "hand_over", "action_value": "Approve the push"}, press("Count"))
    assert (person.sent_before, paths(site)) == ([[]], ["/count"]) and "Approve the push" in person.questions[0]


@pytest.mark.parametrize("mode", MODES)
def test_anything_but_a_plain_yes_is_a_no(new_agent, site, mode):
    answers = [ElicitResult(action="decline"), ElicitResult(action="cancel")]
    answers += [ElicitResult(action="accept", content=content) for content in ({"approve": False}, {})]
    agent = new_agent(mode=mode, elicitation_callback=Person(site, *answers)).open_gate()
    agent.visit(site.page(PAGE))
    for _ in answers:
        assert agent.refused("iris_act", steps=[press("Delete")]).startswith("not_approved:")
    assert paths(site) == []


@pytest.mark.parametrize("mode", MODES)
def test_with_nobody_to_ask_the_answer_is_no_and_the_model_cannot_give_it(new_agent, site, mode):
    agent = new_agent(mode=mode).open_gate()
    agent.visit(site.page(PAGE))
    assert "offers no elicitation" in agent.refused("iris_act", steps=[press("Delete")])
    assert "no argument `approve`" in agent.refused("iris_act", steps=[press("Delete")], approve=True)
    assert agent.refused("iris_execute", resume=True, landed=False).startswith("not_approved:")
    agent.result("iris_act", script="document.forms[0].submit()")
    assert "was not sent" in agent.refused("iris_act", script="fetch('/items/delete/9', {method: 'POST'})")
    assert "approv" not in json.dumps([tool.input_schema for tool in agent.tools().values()])
    assert paths(site) == []


@pytest.mark.parametrize("mode", MODES)
def test_other_calls_are_told_that_a_question_is_open(new_agent, site, mode):
    asked, answered = threading.Event(), threading.Event()

    async def slow_person(_context, _params):
        asked.set()
        await anyio.to_thread.run_sync(answered.wait, 60)
        return YES

    agent = new_agent(mode=mode, elicitation_callback=slow_person).open_gate()
    agent.visit(site.page(PAGE))
    running = agent.begin("iris_act", steps=[press("Delete")])
    assert asked.wait(60)
    assert "waits for a person's approval" in agent.refused("iris_map")
    assert paths(site) == []
    answered.set()
    assert not running.result(60).is_error
    assert paths(site) == ["/items/delete/7"]


def test_answer_counts_only_for_the_question_that_was_put(new_agent, site):
    agent = new_agent(mode=MODES[0], elicitation_callback=Person(site)).open_gate()
    agent.visit(site.page(PAGE))

    def call(**more):
        steps = {"steps": [press("Count"), press("Tidy")]}
        return agent.portal.call(
            lambda: agent.client.session.call_tool("iris_act", steps, allow_input_required=True, **more)
        )

    question = call(input_responses={"approval": YES})
    assert isinstance(question, InputRequiredResult) and isinstance(call(), InputRequiredResult)
    assert paths(site) == ["/count"]
    answer = {"input_responses": {"approval": YES}, "request_state": question.request_state}
    assert not call(**answer).is_error
    assert text_of(call(**answer)).startswith("expired:")
    assert paths(site) == ["/count", "/items/delete/8"]


def test_write_that_a_page_sends_between_calls_is_asked_about_with_the_next(new_agent, site):
    release, person = threading.Event(), Person(site, YES)
    site.routes["/cue"] = lambda _: release.wait(60) and ""
    agent = new_agent(mode=MODES[0], elicitation_callback=person).open_gate()
    agent.visit(site.page("<script>fetch('/cue').then(() => fetch('/items/delete/1', {method: 'POST'}))</script>"))
    release.set()
    until(lambda: agent("iris_map") and paths(site))
    assert person.sent_before == [[]]


def test_unanswered_question_expires_as_a_no(tmp_path, site):
    (tmp_path / "iris.toml").write_text('[policy]\nconfirm_writes = ["*/delete/*"]')
    with connect(stdio(tmp_path, "--approval-timeout-s", "0.2"), elicitation_callback=Person(site)) as agent:
        agent.open_gate().visit(site.page(PAGE))
        steps = {"steps": [press("Delete")]}

        def call(**more):
            return agent.portal.call(
                lambda: agent.client.session.call_tool("iris_act", steps, allow_input_required=True, **more)
            )

        question = call()
        assert "Nobody answered" in until(lambda: not (seen := agent.result("iris_map")).is_error and text_of(seen))
        late = call(input_responses={"approval": YES}, request_state=question.request_state)
        assert text_of(late).startswith("not_approved:")
    assert paths(site) == []


def test_files_outside_the_policys_folders_are_refused(agent, site, server):
    private = server.folder / "private.txt"
    for way in (step("navigate", value=private.as_uri()), step("tab", value=f"new:{private.as_uri()}")):
        assert "allow_file_urls" in agent.refused("iris_act", steps=[way])
    agent.visit(site.page("<input type=file aria-label=File><a href=/a download>Get</a>"))
    for path in (str(private), "outbox/../private.txt"):
        assert "upload_dirs" in agent.refused("iris_act", steps=[step("upload", "File", path)])
    assert "report.txt" in agent.act(step("upload", "File", "report.txt"))
    for way in (step("screenshot", value=str(private)), step("download", "Get", "../../../private.txt")):
        assert "download_dir" in agent.refused("iris_act", steps=[way])
    assert private.read_text() == "not to be sent"


def test_secret_is_typed_by_name_on_its_origin_alone_and_never_shown(agent, site):
    assert "{{shop}}" in agent.client.instructions
    site.routes["/in"] = lambda request: f"You sent {request.body}"
    agent.visit(f"{site.other_origin}/login")
    assert "is bound to" in agent.refused("iris_act", steps=[fill("Password", "{{shop}}")])
    elsewhere = {"lesson": "login", "params": {"password": "{{shop}}"}, "base_url": site.other_origin}
    assert "is bound to" in agent.refused("iris_execute", **elsewhere)
    agent.visit(f"{site.origin}/login")
    assert "bound to no origin" in agent.refused("iris_act", steps=[fill("Password", "{{other_password}}")])
    replies = [
        agent.act(fill("Password", "{{shop}}")),
        agent("iris_read", script="document.querySelector('input').value"),
        agent.act(press("Log in")),
        agent("iris_read"),
        agent("iris_execute", lesson="login", params={"password": "{{shop}}"}),
    ]
    assert [body for _, _, body in site.writes] == [f"pw={SECRET}"] * 2
    assert SECRET not in "".join(replies)
