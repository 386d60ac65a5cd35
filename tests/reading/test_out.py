"""What is read goes to a file, and the examples in the docs read a real Django admin."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from iris import IrisError, Target
from iris.cli import main
from iris.cli.outputs_file import write_outputs
from tests.cli.command import iris, lesson
from tests.support.django_site import PASSWORD, USERNAME, django_admin
from tests.support.docs import blocks

ROWS = [{"Code": "007", "Note": "=1+1", "Paid": False}, {"Code": "8", "Note": None, "Paid": True}]


def test_docs_examples_read_all_230_users(web, tmp_path):
    with django_admin(tmp_path, users=229) as django:
        stored = [name for (name,) in django.query("select username from auth_user order by username")]
        web.navigate(f"{django.origin}/admin/login/?next=/admin/auth/user/")
        web.type(Target("textbox", "Username"), USERNAME)
        web.type(Target("textbox", "Password"), PASSWORD)
        web.click(Target("button", "Log in"))
        web.save_state("login.json")
        exec(blocks("docs/reading.md", "python")[0], names := {"browser": web})
        Path("list.json").write_text(blocks("docs/reading.md", "json")[0])
        done = iris("run", "list.json", "--state", "login.json", "--base-url", django.origin, "--out", "users.csv")
    assert (done.returncode, done.stderr) == (0, "230 rows written to users.csv.\n")
    assert [row["Username"] for row in csv.DictReader(Path("users.csv").read_text().splitlines())] == stored
    assert [user["name"] for user in names["users"]] == stored


def test_text_stays_text_and_a_box_a_boolean_in_each_kind_of_file():
    for name in ("a.csv", "a.xlsx", "a.jsonl"):
        assert write_outputs({"title": "Stock", "rows": ROWS}, Path(name), None) == 2
    assert Path("a.csv").read_text().splitlines() == ["Code,Note,Paid", "007,'=1+1,false", "8,,true"]
    assert [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()] == ROWS
    cells = openpyxl.load_workbook("a.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("007", "s"), ("=1+1", "s"), (False, "b")]


@pytest.mark.parametrize(
    ("outputs", "lines"),
    [
        ({"a": "1", "b": "2"}, ["a,b", "1,2"]),
        ({"rows": [{"a": "1"}, {"a": "2"}], "b": ["x", "y"]}, ["a,b", "1,x", "2,y"]),
        ({"turns": [[{"a": "1"}], [], [{"a": "2"}]]}, ["a", "1", "2"]),
    ],
)
def test_outputs_become_one_table(outputs, lines):
    write_outputs(outputs, Path("a.csv"), None)
    assert Path("a.csv").read_text().splitlines() == lines


def test_what_cannot_be_written_whole_is_refused(capsys):
    with pytest.raises(IrisError, match="at most 32,767"):
        write_outputs({"text": "x" * 40_000}, Path("a.xlsx"), None)
    tables = [{"action_type": "extract", "action_value": "table", "output": name} for name in "ab"]
    for steps, out, says in (
        (tables, "a.csv", "--output: a, b"),
        (tables[:1], "a.pdf", ".csv"),
        ([], "a.csv", "--data"),
    ):
        assert main(["run", lesson("about:blank", *steps), "--out", out]) == 2
        assert says in capsys.readouterr().err
    assert not list(Path().glob("a.*"))
