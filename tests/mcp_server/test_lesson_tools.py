"""Saving a lesson in one call, and calling it as a tool of its own."""

import pytest
from mcp.types import ToolListChangedNotification

from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore
from iris.mcp.lesson_schema import lesson_tool
from iris.settings import load_settings
from tests.mcp_server.talking import connect, fill, http, press, step, until

FORM = """<form method=post action=/joined><label>Name <input name=name></label>
<label>Age <input name=age type=number></label><label><input name=paid type=checkbox> Paid</label>
<label>Team <select name=team><option>Office<option>Sales</select></label><button>Join</button></form>"""
HIDDEN_KEYS = """<label>Who <input id=q></label><table><thead><tr><th>Name<th></thead><tbody>
<tr><td>Ann<td><button>Archive</button><tr><td>Bob<td><button>Archive</button></table><script>
const rows = [...document.querySelectorAll('tbody tr')], keys = ['a@x.test', 'b@x.test'];
q.oninput = () => rows.forEach((row, at) => row.hidden = !keys[at].includes(q.value));
for (const row of rows) row.onclick = () => fetch('/do', {method: 'POST', body: row.cells[0].textContent});
</script>"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson_tools")
    (folder / "iris.toml").touch()
    with http(folder, "--lesson-tools", "club_*") as running:
        running.lessons = LessonStore(folder / ".empirica" / "iris-lessons")
        yield running


def test_a_saved_lesson_becomes_a_typed_tool_behind_the_gate(new_agent, server, site):
    changes = []

    async def listen(message):
        changes.extend([message] if isinstance(message, ToolListChangedNotification) else [])

    agent = new_agent(message_handler=listen).open_gate()
    assert "lesson_club_join" not in agent.tools()
    site.page("<h1>The chess club</h1><p role=status>Welcome aboard</p>", "/joined")
    agent.visit(site.page(FORM))
    choices = (step("form_input", name, value) for name, value in (("Paid", "true"), ("Team", "Sales")))
    agent.act(fill("Name", "Maria"), step("type", "Age", "31"), *choices, press("Join"))
    agent.act(step("extract", role="heading", output="club"))
    assert "Nothing was saved" in agent.refused("iris_record", name="club_join", params={"member": "Mary"})
    agent("iris_record", name="club_join", description="Join the club", params={"member": "Maria"})
    until(lambda: changes)

    tool = agent.tools()["lesson_club_join"]
    takes = tool.input_schema["properties"]
    assert (tool.description, tool.input_schema["required"]) == ("Join the club", ["member", "age"])
    assert [takes[name]["type"] for name in ("member", "age", "paid")] == ["string", "number", "boolean"]
    assert takes["team"]["anyOf"][0]["enum"] == ["Office", "Sales"] and tool.annotations.destructive_hint
    assert "Give member, age" in agent.refused("lesson_club_join")
    assert "gate_denied" in new_agent().refused("lesson_club_join", member="Eve", age=9)
    result = agent.result("lesson_club_join", member="Tom", age=40, paid=False, team="Office").structured_content
    assert (result["confirmed"], result["outputs"]) == (True, {"club": "The chess club"})
    assert [body for _, _, body in site.writes][1:] == ["name=Tom&age=40&team=Office"]

    server.lessons.delete("club_join")
    until(lambda: len(changes) > 1)
    with connect(server.url) as modern:
        assert "lesson_club_join" not in modern.tools()


def test_a_question_is_answered_while_saving_and_until_then_there_is_no_tool(agent, site):
    agent.visit(site.page(HIDDEN_KEYS))
    agent.act(fill("Who", "a@x.test"), press("Archive", element_context="Ann"))
    assert "exact matches?" in agent("iris_record", name="club_archive")
    assert "lesson_club_archive" not in agent.tools()
    assert "Run it" in agent("iris_record", name="club_archive", answers=["yes"], params={"key": "a@x.test"})
    agent("lesson_club_archive", key="b@x.test")
    assert [body for _, _, body in site.writes] == ["Ann", "Bob"]


def test_saving_the_last_steps_reaches_past_an_earlier_save_or_saves_nothing(agent, server, site):
    agent.visit(site.page(FORM))
    agent.act(fill("Name", "Maria"), step("type", "Age", "31"))
    agent("iris_record", name="twice")
    agent.act(press("Join"))
    assert "remembers 4" in agent.refused("iris_record", name="twice", last=7, overwrite=True)
    assert len(server.lessons.load("twice").steps) == 2
    replaced = agent("iris_record", name="twice", overwrite=True)
    assert "in place of a lesson of 2 steps" in replaced and "last=4" in replaced
    agent("iris_record", name="twice", last=4, overwrite=True)
    assert [each.element_name for each in server.lessons.load("twice").steps] == ["Name", "Age", "Join"]
    assert "lesson_twice" not in agent.tools()


@pytest.mark.parametrize(("action", "only_reads"), [("extract", True), ("click", False), ("download", False)])
def test_a_hand_written_press_is_never_called_read_only(action, only_reads):
    steps = [step(action, "Report", role="link", output="report" if action != "click" else None)]
    listing = lesson_tool(BrowserLesson(name="année 1", steps=steps), {}, load_settings()).listing
    assert listing["annotations"]["read_only_hint"] is only_reads
    assert listing["name"].startswith("lesson_ann_e_1_")


def test_a_dialog_does_not_bring_the_page_behind_it_and_tall_rows_are_cut(agent, site):
    row = "<tr><td><input type=checkbox aria-label='Pick {0}'><td><div>Item {0}</div><a href=/{0}>Open item {0}</a>"
    rows = "".join(map(row.format, range(80)))
    dialog = "<dialog id=d><label>Title <input></label><button onclick=d.close()>Cancel</button></dialog>"
    page = agent.visit(site.page(f"<button onclick=d.showModal()>New</button><table>{rows}</table>{dialog}"))
    assert "Pick 3" in page and "Pick 4" not in page and "Left out" in page
    opened, closed = agent.act(press("New")), agent.act(press("Cancel"))
    assert 'textbox "Title"' in opened and "now covered" in opened and "no longer covered" in closed
    assert "Pick" not in opened + closed
