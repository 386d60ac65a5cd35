"""How words become steps, what is refused before a session is needed, and the skill."""

import io
import re
import shlex
from pathlib import Path

import pytest

from iris import __version__, cli
from iris.cli import step_verbs
from iris.mapper.text import estimate_tokens
from iris.mcp.arguments import Act
from iris.shell import skill
from tests.support.docs import ROOT


def steps(line, monkeypatch):
    made = []
    monkeypatch.setattr(step_verbs, "run", lambda args: made.extend(step_verbs.steps_of(args)) or 0)
    assert cli.main(shlex.split(line)) == 0
    Act.parse("iris", {"steps": made})
    return [{key.removeprefix("element_").removeprefix("action_"): value for key, value in s.items()} for s in made]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("click @e5", {"type": "click", "ref": "e5"}),
        ("click Delete --in Maria --double", {"type": "double_click", "name": "Delete", "context": "Maria"}),
        ("type e3 --session b -- --json", {"type": "type", "ref": "e3", "value": "--json"}),
        ("type --selector '#q' e3", {"type": "type", "selector": "#q", "value": "e3"}),
        ("type e3 ''", {"type": "type", "ref": "e3", "value": ""}),
        ("set e4 Red Blue", {"type": "form_input", "ref": "e4", "value": "Red\nBlue"}),
        ("key Enter", {"type": "key", "value": "Enter"}),
        ("scroll -300", {"type": "scroll", "value": "-300"}),
        ("scroll e7", {"type": "scroll", "ref": "e7"}),
        ("drag e1 Done", {"type": "drag", "ref": "e1", "to": {"element_name": "Done"}}),
        ("goto shop.example", {"type": "navigate", "value": "https://shop.example"}),
        ("extract table", {"type": "extract", "value": "table", "output": "table"}),
        ("extract e2 @href", {"type": "extract", "ref": "e2", "value": "@href", "output": "href"}),
        ("expect Saved", {"type": "assert", "value": "Saved"}),
        ("expect Agree --is checked", {"type": "assert", "name": "Agree", "condition": "checked"}),
    ],
)
def test_a_verb_is_one_step(line, wanted, monkeypatch):
    assert steps(line, monkeypatch) == [wanted]


def test_piped_text_is_never_a_placeholder(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a{{b}}\n"))
    typed, key, dialog = steps("type e1 --stdin --enter --dialog accept", monkeypatch)
    assert (typed["value"], key["value"], dialog["value"]) == ("a{{{{b}}", "Enter", "accept")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("type e3 my secret", "Put quotes around"),
        ("click", "Write it as: iris click TARGET"),
        ("click e3", "Start with `iris open URL"),
        ("map --session b", "--session b`"),
        ("click e3 --session ../b", "A session's name"),
        ("open shop.example --know 0.9", "both --know and --uncertainty"),
        ("run job --session b --step", "Leave out --session"),
    ],
)
def test_bad_usage_names_the_way_out_and_starts_nothing(line, said, capsys, sockets):
    assert cli.main(shlex.split(line)) == 2
    printed = capsys.readouterr().err
    assert said in printed and "secret" not in printed
    assert not list(sockets.glob("*"))


def test_a_folder_that_others_can_read_holds_no_socket(sockets, capsys):
    sockets.mkdir()
    sockets.chmod(0o755)
    assert cli.main(["sessions"]) == 1
    assert "not a folder of yours alone" in capsys.readouterr().err
    sockets.chmod(0o700)


def test_the_skill_is_the_plugins_and_fits_this_version(tmp_path):
    assert cli.main(["install", "--skill"]) == cli.main(["install", "--skill", "agents"]) == 0
    text = (ROOT / "plugins/claude-code-integration/skills/iris/SKILL.md").read_text()
    assert Path(".claude/skills/iris/SKILL.md").read_text() == text
    assert estimate_tokens(text) < 1_200 and skill.outdated(tmp_path) == []
    Path(".agents/skills/iris/SKILL.md").write_text(text.replace(__version__, "0.0.1"))
    assert skill.outdated(tmp_path) == ["agents"]


def test_the_skill_and_the_docs_name_only_real_commands_and_flags(capsys):
    page = (ROOT / "docs/shell.md").read_text()
    assert all(f"`iris {verb}" in page for verb in cli._VERBS)
    for verb, rest in set(re.findall(r"(?:^|`|& |\| )iris ([a-z]+)([^`&#\n]*)", page + skill.text().decode(), re.M)):
        with pytest.raises(SystemExit) as stop:
            cli.main([verb, "--help"])
        flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
        assert stop.value.code == 0 and set(re.findall(r"--[a-z-]+", rest)) <= flags, (verb, rest)
