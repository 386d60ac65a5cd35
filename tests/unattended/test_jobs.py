"""From an empty spreadsheet to a job that says when it needs a look."""

import json
import re
import shlex
import sys
from pathlib import Path

import openpyxl
import pytest

from iris import Target
from iris.bulk import read_rows, run_rows
from iris.bulk.databases import without_password
from iris.cli import main
from iris.dashboard.server import Dashboard
from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.bulk.desk import results, statuses
from tests.cli.command import iris as command
from tests.unattended.shop import ADD, step

DONE = step("assert", value="It was added")
RUN = ["run", "add", "--data", "rows.csv", "--out", "out.csv"]
_KEEPS = "import os, sys; open('told', 'w').write(sys.stdin.read() + os.getenv('IRIS_SECRET_PASSWORD', ''))"
KEEP = shlex.join([sys.executable, "-c", _KEEPS])


def test_a_template_has_a_column_for_each_rows_value_and_reads_back_when_filled(shop, capsys):
    declared = {"name": {"default": "007"}, "plan": {"options": ["Solo", "=Crew, large"]}, "again": {"same_as": "name"}}
    shop.lesson(parameters=declared | {"password": {"secret": True}, "pin": {"secret": True, "new": True}})
    assert main(["lessons", "template", "add"]) == main(["lessons", "template", "add", "-o", "rows.csv"]) == 0
    assert Path("rows.csv").read_text("utf-8-sig") == "name,plan,pin\n"
    book = openpyxl.load_workbook("add.xlsx")
    (listed,) = (rule for rule in book["Rows"].data_validations.dataValidation if rule.type == "list")
    assert (listed.formula1, "B9" in listed.sqref) == ("Options!$B$1:$B$2", True)
    assert [(cell.value, cell.data_type) for cell in book["Options"]["B"]] == [("Solo", "s"), ("=Crew, large", "s")]
    assert book["Rows"].column_dimensions["A"].number_format == "@"
    book["Rows"].append(["008", "Solo", "1234"])
    book.save("add.xlsx")
    assert list(read_rows("add.xlsx")) == [{"name": "008", "plan": "Solo", "pin": "1234"}]
    assert main(["lessons", "template", "add"]) == 2 and "--force" in capsys.readouterr().err


def test_a_dry_run_shows_each_write_that_is_due_and_leaves_the_job_as_it_was(shop, capsys):
    shop.lock()
    shop.lesson(step("assert", "{{field}}", timeout_ms=500), *ADD, DONE, setup="log_in")
    Path("rows.csv").write_text("name,field\nAnn,Search\nBob,Nowhere\nCy,Search\n")
    assert main([*RUN, "--dry-run", "--max-failures", "1"]) == 1
    said = capsys.readouterr().out
    assert re.findall(r"name=\w+", said) == ["name=Ann", "name=Cy"] and "2 would go through, 1 would fail" in said
    assert shop.stored == [] and not Path("out.csv").exists() and not Path(".empirica/iris/jobs.db").exists()
    assert main(RUN) == 1 and shop.stored == ["Ann", "Cy"]
    before = Path("out.csv").read_bytes()
    Path("rows.csv").write_text("name,field\nAnn,Search\nBob,Search\nCy,Search\n")
    result = run_rows("add", "rows.csv", out="out.csv", resume=True, dry_run=True)
    assert (result.ok, result.confirmed, list(result.rehearsed)) == (True, False, [3])
    assert (Path("out.csv").read_bytes(), shop.stored, set(shop.logins)) == (before, ["Ann", "Cy"], {"clerk"})


def test_the_command_on_failure_is_told_on_its_input_and_only_of_trouble(shop):
    shop.lesson(*ADD, DONE)
    Path("rows.csv").write_text("name\nAnn\n")
    assert main([*RUN, "--on-failure", KEEP]) == 0 and not Path("told").exists()
    assert main([*RUN, "--on-failure", KEEP]) == 2
    assert json.loads(Path("told").read_text())["reason"] == "job_exists"
    Path("rows.csv").write_text("name\nAnn\n$(touch ran)\n")
    shop.fates["$(touch ran)"] = "refused"
    assert main([*RUN, "--resume", "--timeout-ms", "500", "--on-failure", f"{KEEP}; exit 9"]) == 1
    told = json.loads(Path("told").read_text())
    assert (told["exit_code"], told["result"]["failed"], Path("ran").exists()) == (1, 1, False)
    assert "1 done, 1 failed" in told["text"]


def test_a_failed_rows_report_leads_to_a_repair_after_which_the_row_is_not_run_again(shop):
    shop.lesson(*ADD, DONE)
    shop.button = "Enrol"
    Path("rows.csv").write_text("name\nAnn\nBob\n")
    assert main([*RUN, "--timeout-ms", "500"]) == 1
    report = Path(results()[1]["report"]).read_text()
    assert "Row 3 of the job" in report and Path("out.csv").absolute().as_uri() in report
    assert "It sent nothing to the site" in report
    with TraceStore.from_settings(load_settings()) as store, Dashboard(store, 0) as dashboard:
        home, inside = (dashboard.reply(path).body for path in ("/", f"/traces/{results()[1]['trace_id']}/report"))
    assert "needs a look" in home and re.search('href="(/jobs/\\w+)"', inside)[1] in home
    pasted = shlex.split(re.search("<code>iris (fix .*?)</code>", report)[1])
    assert command(*pasted, "--no-panel", typed="q\n").returncode == 1 and statuses() == ["failed", "failed"]
    assert command(*pasted, "--no-panel", typed="/Enrol\n1\n").returncode == 0
    assert statuses() == ["failed", "done"] and command(*pasted, "--no-panel").returncode == 2
    assert main([*RUN, "--resume"]) == 0 and shop.stored == ["Bob", "Ann"]


@pytest.mark.parametrize(
    "url", ["postgresql://u:p%40ss@h/d", "postgresql://u@h/d?password=p%40ss", "host=h password='p ss' user=u"]
)
def test_a_jobs_commands_name_its_store_without_the_password(url):
    assert without_password(url) in ("postgresql://u@h/d", "host=h user=u")


def test_a_row_that_only_searched_and_found_nothing_has_not_written(web, shop):
    shop.stored = ["Maria", "Maria Lee"]
    listing = shop.site.routes["/find"]
    shop.site.routes["/find"] = lambda r: re.sub("<li>([^<]*) is listed", r"<li><a href='/?who=\1'>\1</a>", listing(r))
    web.navigate(shop.site.origin)
    with web.record("add"):
        web.type(Target("searchbox", "Search"), "Maria")
        web.key("Enter")
        web.click(Target("link", "Maria"))
    Path("rows.csv").write_text("search\nNobody\n")
    assert main([*RUN, "--timeout-ms", "500"]) == 1
    assert results()[0]["may_have_written"] == "no" and "Check the row's values" in results()[0]["message"]
