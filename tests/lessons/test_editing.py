import json
import random

import pytest

from iris import Target, UsageError
from iris.cli import main
from iris.lessons import editing
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.files import to_data
from iris.lessons.storage import LessonStore
from iris.lessons.tree import walk
from tests.lessons.build import lesson, step


def names(edited):
    return " ".join(f"{path}:{each.element_name or each.action_type.value}" for path, each in walk(edited))


@pytest.fixture
def tree():
    branch = step("if", when={"element_name": "x"}, steps=[step("click", "B", id="b")], id="branch")
    handlers = [{"when": {"element_name": "y"}, "steps": [step("click", "H")]}]
    return lesson(step("click", "A"), branch, step("click", "C"), step("dialog", value="accept"), handlers=handlers)


@pytest.fixture
def recorded():
    write = {
        "method": "POST",
        "url": "/u/{{email}}",
        "carries": {"email": ["e"], "role": ["r"]},
        "answer": {"$": "none"},
    }
    expect = {"message": "Invited {{email}}", "writes": [write], "page": {"lists": ["email"]}}
    seen = {"evidence": {"tag": "a", "context": "ann@x.test admin"}, "on_start_page": True, "element_selector": "#old"}
    return lesson(
        step("type", "Email", "{{email}}", order=0),
        step("type", "Role", "{{role}} {{{{email}}", order=1),
        step("click", "Send", order=2, expect=expect, **seen),
        parameters={"email": {"default": "ann@x.test"}, "role": {"default": "admin"}},
        gaps=[{"kind": "wheel", "after_step": 2}],
    )


@pytest.mark.parametrize(
    ("edit", "outline"),
    [
        (lambda t: editing.remove_step(t, "b", 1), "1:if 2:C 3:dialog handler1.1:H"),
        (lambda t: editing.remove_step(t, 3, "4.handler1[2].1"), "1:A 2:if 2.1:B"),
        (lambda t: editing.move_step(t, 1, after=3), "1:if 1.1:B 2:C 3:dialog 4:A handler1.1:H"),
        (
            lambda t: editing.move_step(t, 3, into="branch.else"),
            "1:A 2:if 2.1:B 2.else.1:C 2.else.2:dialog handler1.1:H",
        ),
        (lambda t: editing.move_step(t, "2[7].1", before=1), "1:B 2:A 3:if 4:C 5:dialog handler1.1:H"),
        (lambda t: editing.move_step(t, 1, after=1), "1:A 2:if 2.1:B 3:C 4:dialog handler1.1:H"),
        (
            lambda t: editing.insert_step(t, {"action_type": "back"}, into="handler1"),
            "1:A 2:if 2.1:B 3:C 4:dialog handler1.1:H handler1.2:back",
        ),
        (lambda t: editing.change_step(t, "b", element_name="Z"), "1:A 2:if 2.1:Z 3:C 4:dialog handler1.1:H"),
    ],
)
def test_a_step_is_edited_anywhere_in_the_tree_and_the_original_stays(tree, edit, outline):
    before = tree.model_copy(deep=True)
    assert names(edit(tree)) == outline
    assert tree == before


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda t: editing.remove_step(t, 9), "It has: 1, 2, 2.1, 3"),
        (lambda t: editing.remove_step(t, "brnch"), "Did you mean `branch`?"),
        (lambda t: editing.move_step(t, 2, after="b"), "into itself"),
        (lambda t: editing.move_step(t, 3, into=1), "holds no `steps`"),
        (lambda t: editing.insert_step(t, {"action_type": "type", "element_name": "x"}), "`action_value` is missing"),
        (lambda t: editing.change_step(t, 1, elment_name=None), "Did you mean `element_name`?"),
        (lambda t: editing.change_step(t, 1, id="b"), "same `id`"),
        (lambda t: editing.rename_parameter(t, "a", "b"), "It takes: none"),
    ],
)
def test_a_bad_edit_names_its_cause(tree, edit, words):
    with pytest.raises(UsageError) as raised:
        edit(tree)
    assert words in str(raised.value)


def test_moves_survive_the_file_whatever_the_numbering():
    chance, store = random.Random(1), LessonStore()
    edited, expected = lesson(*(step("click", str(n), order=n) for n in range(6))), list("012345")
    for _ in range(40):
        one, other = chance.sample(range(6), 2)
        store.save(editing.move_step(edited, one + 1, before=other + 1))
        edited, anchor, moved = store.load("job"), expected[other], expected.pop(one)
        expected.insert(expected.index(anchor), moved)
        assert [each.element_name for each in edited.ordered_steps()] == expected


def test_an_output_cannot_silently_become_a_parameter():
    job = lesson(step("extract", "Code", output="code"), step("type", "Code", "{{code}}"))
    for edit in (lambda: editing.remove_step(job, 1), lambda: editing.move_step(job, 1, after=2)):
        with pytest.raises(UsageError, match='"code" before any step has set it'):
            edit()


def test_renaming_reaches_contracts_and_leaves_literal_braces(recorded):
    renamed = editing.rename_parameter(recorded, "email", "to")
    assert renamed.steps[1].action_value == "{{role}} {{{{email}}"
    assert json.dumps(to_data(renamed)).count("email") == 1
    assert editing.rename_parameter(renamed, "to", "email") == recorded
    with pytest.raises(UsageError, match="already"):
        editing.rename_parameter(recorded, "email", "role")


def test_a_renamed_secret_stays_one_and_keys_follow():
    job = lesson(step("navigate", value="/{{token}}/{{user.id}}"), parameters={"user": {}})
    job = editing.rename_parameter(editing.rename_parameter(job, "token", "t"), "user", "u")
    assert (job.steps[0].action_value, job.parameters["t"].secret) == ("/{{t}}/{{u.id}}", True)


def test_what_depends_on_a_step_is_kept_true(recorded):
    without = editing.remove_step(recorded, 1)
    expect = without.steps[-1].expect
    assert (list(without.parameters), without.gaps[0].after_step) == (["role"], 1)
    assert (expect.message, expect.page.lists, expect.writes[0].url) == (None, [], "/u/*")
    assert expect.writes[0].carries == {"role": ["r"]}
    assert editing.insert_step(recorded, step("click", "Open"), before=1).steps[-1].on_start_page is False
    retargeted = editing.change_step(recorded, 3, element_name="Delete").steps[2]
    assert (retargeted.evidence, retargeted.element_selector) == (None, None)
    assert editing.change_step(recorded, 3, optional=True).steps[2].evidence


def test_a_secret_leaves_the_file_and_a_fixed_value_is_escaped_for_its_place(recorded):
    assert "ann@" not in LessonStore().save(editing.make_secret(recorded, "email")).read_text()
    fixed = editing.make_fixed(recorded, "email", "a/{{b}}")
    assert (fixed.steps[0].action_value, fixed.steps[2].expect.writes[0].url) == ("a/{{{{b}}", "/u/a%2F%7B%7Bb%7D%7D")
    assert list(fixed.parameters) == ["role"]


def test_the_command_saves_and_shows_each_edit(recorded, capsys):
    store = LessonStore()
    store.save(recorded)
    store.save(lesson(step("call", lesson="job", params={"email": "x"}), name="outer"))

    def edit(*words):
        return main(["lessons", "edit", "job", *words]), capsys.readouterr().out.splitlines()

    inserted = edit("insert", "click", "role=button", "name=[1]", "optional=true", "--before", "1")
    assert inserted == (0, ['+ 1. click button "[1]" (optional)', f"Saved {store.path('job')}."])
    assert edit("change", "4", "timeout_ms=9000")[1][0] == '~ 4. click "Send"  (timeout_ms)'
    assert edit("rename", "email", "to")[0] == 0 and store.load("outer").steps[0].params == {"to": "x"}
    before = store.path("job").read_text()
    assert edit("remove", "1", "--dry-run")[1] == ['- 1. click button "[1]" (optional)', "Nothing was saved."]
    assert edit("change", "1", "when={")[0] == edit("remove", "7")[0] == edit("change", "1", "name")[0] == 2
    assert store.path("job").read_text() == before
    assert "hunter2" not in str(edit("insert", "type", "name=Password", "value=hunter2"))


def test_a_file_has_a_line_for_what_each_step_does_and_reads_back_whole(tree, recorded):
    store = LessonStore()
    for each in (tree, BrowserLesson(name="job", metadata={"steps": [1]}), recorded):
        text = store.save(each).read_text()
        assert json.loads(text) == to_data(each)
    does, follows, evidence = text.partition('"steps": [\n')[2].partition("\n  ]")[0].splitlines()[-3:]
    assert does == '    {"action_type": "click", "element_name": "Send",'
    assert follows.startswith('     "expect": ') and '"evidence": ' in evidence


def test_an_edited_recording_is_still_confirmed(web, site):
    def echo(request):
        return 200, {"Content-Type": "application/json"}, json.dumps({"id": 7, **json.loads(request.body)})

    site.routes["/invite"] = echo
    web.navigate(
        site.page("""<label>Email <input id=e></label><label>Team <input id=t></label><p role=status id=s></p>
        <button onclick="fetch('/invite', {method: 'POST', body: JSON.stringify({e: e.value, t: t.value})})
          .then(r => r.json()).then(a => s.textContent = `Invited ${a.e} to ${a.t}`)">Send</button>""")
    )
    with web.record("invite") as recording:
        web.type(Target("textbox", "Email"), "ann@example.com")
        web.type(Target("textbox", "Team"), "Sales")
        web.click(Target("button", "Send"))
    assert len(web.lessons.path("invite").read_text().splitlines()) <= 14 + 3 * 3
    edited = editing.make_fixed(editing.rename_parameter(recording.lesson, "email", "to"), "team")
    result = web.replay(edited, {"to": "bob@example.com"})
    assert (result.confirmed, result.heals) == (True, [])
    assert json.loads(site.writes[-1][2]) == {"e": "bob@example.com", "t": "Sales"}
