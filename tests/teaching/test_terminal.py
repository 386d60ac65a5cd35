"""`iris fix` with no display, `iris run --step` and `--pause`, and the remedies that lead to them."""

import os
import re
import shlex
import subprocess

import pytest

from iris import remedies
from iris.cli import main
from iris.lessons import editing
from iris.lessons.storage import LessonStore
from iris.panel.repair import Repair
from iris.runtime.options import replay_options
from tests.cli.command import IRIS, click, lesson
from tests.lessons import build
from tests.support.docs import blocks

ROWS = """<form method=post action=/remove><ul>
<li>Blue mug <button name=item value=mug>Remove</button><li>Tea towel <button name=item value=towel>Remove</button>"""
GONE = {"action_type": "assert", "action_value": "Removed"}


def typing(answers, *words):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [*IRIS, *words, "--timeout-ms", "700"]
    done = subprocess.run(command, input=answers, capture_output=True, encoding="utf-8", env=environment, timeout=120)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_fix_offers_the_candidates_and_saves_what_was_chosen(site):
    site.routes |= {"/add": ROWS, "/remove": "<p>Removed</p>"}
    start = site.page("<form method=post action=/add><input name=note><button>Add both</button>")
    note = {"action_type": "type", "element_name": "note", "action_value": "Fragile"}
    file = lesson(start, note, click("Add both"), click("Spin the wheel"), click("Remove"), GONE)
    done = typing("r\n7\n2\n", "fix", file)
    assert '  2  button "Remove" in "Tea towel"' in done.stderr and "Answer with one of: 1, 2, t, r, q." in done.stderr
    assert '- 3. click button "Spin the wheel"' in done.stdout
    assert done.stdout.endswith("Confirmed.\nSaved job.json.\n") and done.returncode == 0
    assert [write[1:] for write in site.writes] == [("/add", "note=Fragile"), ("/remove", "item=towel")]
    steps = LessonStore().resolve(file).steps
    assert [step.element_context for step in steps] == [None, None, "Tea towel", None]
    assert [write.url for write in steps[1].expect.writes] == ["/add"]


def test_a_run_that_is_not_confirmed_saves_nothing_unasked(site):
    file = lesson(site.page(ROWS + "<li><button name=item value=all>Clear the lot</button>"), click("Empty"))
    before = LessonStore().resolve(file)
    done = typing("/lot\n1\n", "fix", file)
    assert (done.returncode, site.writes[0][2], LessonStore().resolve(file)) == (1, "item=all", before)
    assert "Not confirmed" in done.stdout


def test_stepping_asks_before_each_action_and_the_refusal_names_a_command(site):
    site.routes["/add"] = ROWS
    file = lesson(
        site.page("<form method=post action=/add><button>Add both</button>"), click("Add both"), click("Remove")
    )
    done = typing("\nq\n", "run", file, "--step")
    assert 'Next: 1. click button "Add both"' in done.stderr and "  t  Try again\n  q  Quit" in done.stderr
    assert "step 2 did nothing. To choose the element, run `iris fix job.json`." in done.stderr
    assert (done.returncode, len(site.writes)) == (1, 1)


@pytest.mark.parametrize("table", [remedies.COMMAND_LINE, remedies.BULK])
def test_the_commands_and_flags_that_remedies_name_exist(table, capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    flags = {*re.findall(r"--[a-z-]+", capsys.readouterr().out), "--after"}
    assert table.keys() <= remedies.WORDING.keys()
    LessonStore().save(build.lesson(build.step("click", "Go"), name="my job"))
    for kind in remedies.WORDING:
        text = remedies.worded("", [remedies.Remedy(kind, "1")], table, "my job")
        assert not re.search(r"resume|Python|browser\.|iris_|element_context|`gaps`", text)
        assert set(re.findall(r"--[a-z-]+", text)) <= flags
        for command in re.findall(r"`iris (lessons edit [^`]*)`", text):
            assert main(shlex.split(command)) == 0


def test_the_edits_in_the_docs_run():
    invite = build.lesson(build.step("type", "Email", "{{email}}"), build.step("click", "Send"), name="invite")
    LessonStore().save(invite)
    exec(blocks("docs/teaching.md", "python")[0], {})
    assert len(LessonStore().load("invite").steps) == 3
    LessonStore().save(invite)
    commands = [line for block in blocks("docs/teaching.md", "sh") for line in block.splitlines() if " edit " in line]
    assert [main(shlex.split(line)[1:]) for line in commands] == [0] * 6
    assert LessonStore().load("invite").parameters["address"].secret


def test_a_twin_that_nothing_sets_apart_is_still_found_after_the_repair(web, site):
    url = site.page("<form method=post><button name=b value=1>Go</button><button name=b value=2>Go</button>")
    web.lessons.save(build.lesson(build.step("click", "Go", timeout_ms=300), start_url=url))
    repair = Repair(web, "job", {})
    repair.start(replay_options())
    repair.choose(repair.candidates[1])
    web.replay(editing.change_step(repair.lesson(), 1, timeout_ms=None))
    assert [body for _, _, body in site.writes] == ["b=2", "b=2"]
