"""What is decided without a browser: refusals before the first action, the results file, and merged policies."""

import json
from pathlib import Path

import openpyxl
import pytest

from iris.bulk import answer_rows, run_rows
from iris.bulk.input.checking import CheckedRows
from iris.bulk.input.table import Table
from iris.bulk.policies import settings_for
from iris.bulk.records import Exposure, Instructions, Job, NewRow, Outcome
from iris.bulk.results_file import write_results
from iris.bulk.store import open_store
from iris.cli import main
from iris.errors import UsageError
from iris.lessons.parameters import parameter_names
from iris.policy.rules import Rules
from iris.settings import Policy, load_settings
from tests.bulk.desk import arguments, lesson, orders, results

SIGN_UP = lesson("/", ("type", "Name", "{{name}}"), ("type", "Password", "{{password}}"))


def checked(text, job=SIGN_UP, given=None, **options):
    Path("rows.csv").write_text(text)
    return CheckedRows(Table("rows.csv", parameter_names(job)), job, given or {}, load_settings(), **options)


def test_every_fault_is_named_by_row_and_column_before_any_action(site):
    job = lesson("/", ("type", "Name", "{{name}}"), ("wait", None, "{{pause}}"), ("upload", "File", "{{file}}"))
    lines = ["Title", "", "Name,Pause,File", "Ann,1,rows.csv", ",1,rows.csv", "Cy,soon,rows.csv", "Di,1,no.pdf"]
    Path("rows.csv").write_text("\n".join([*lines, "#N/A,1,rows.csv", "4.11111E+15,1,rows.csv"]))
    with pytest.raises(UsageError) as caught:
        run_rows(job, "rows.csv", base_url=site.origin)
    places = [line.strip().partition(":")[0] for line in str(caught.value).splitlines()[1:]]
    columns = ("Name", "Pause", "File", "Name", "Name")
    assert places == [f'row {number}, column "{column}"' for number, column in enumerate(columns, 5)]
    assert not site.requests and not Path("rows.results.csv").exists()


def test_a_formula_with_no_result_is_a_fault():
    book = openpyxl.Workbook()
    book.active.append(["name", "password"])
    book.active.append(["=B2", "x"])
    book.save("rows.xlsx")
    with pytest.raises(UsageError, match='row 2, column "name": its formula has no saved result'):
        CheckedRows(Table("rows.xlsx", ["name", "password"]), SIGN_UP, {}, load_settings())


def test_a_recorded_default_never_stands_in_for_an_empty_cell_or_a_misspelt_column():
    job = lesson(
        "/", ("type", "A", "{{username}}"), ("type", "B", "{{age}}"), parameters={"username": {"default": "x"}}
    )
    with pytest.raises(UsageError, match='row 2, column "username": it is empty'):
        checked("username,age\n,3\n", job)
    with pytest.raises(UsageError, match=r"no column for `username`.*--column username=usernme"):
        checked("usernme,age\nann,3\n", job)
    assert [row.params for row in checked("username,age\n,3\n", job, {"username": ""}).rows("")] == [
        {"username": "", "age": "3"}
    ]


def test_duplicates_are_run_skipped_or_refused_as_asked():
    text = "name,password,note\nAnn,pw,1\nAnn,pw,2\nAnn,pw,1\n"
    assert len({row.key for row in checked(text).rows("")}) == 3
    assert "row 4 repeats row 2" in checked(text).notes[0]
    assert [row.duplicate_of for row in checked(text, duplicates="skip").rows("")] == [None, None, 2]
    with pytest.raises(UsageError, match="row 4: it repeats row 2"):
        checked(text, duplicates="refuse")


def test_a_row_keeps_its_identity_when_the_file_is_sorted():
    lines = ["Ann,first-secret", "Ann,second-secret", "Bo,third-secret"]
    keys = [
        {row.params["password"]: row.key for row in checked("\n".join(["name,password", *each])).rows("salt")}
        for each in (lines, lines[::-1])
    ]
    assert keys[0] == keys[1] and len(set(keys[0].values())) == 3


def test_secret_cells_are_masked_wherever_they_stand():
    (row,) = checked("name,password,API key,note\nAnn,hunter22,k-12345,was hunter22\n").rows("")
    assert row.shown == {"name": "Ann", "password": "••••", "API key": "••••", "note": "was ••••"}
    assert (row.cells, row.params) == ({}, {"name": "Ann", "password": "hunter22"})


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--out", "rows.csv"], "it is the data file"),
        (["--out", "rows.csv/out.csv"], "Results cannot go to"),
        (["--out", "out.pdf"], "must end in .csv"),
        (["--out", "mine.csv"], "mine.csv exists"),
        (["--out", "mine.csv", "--resume"], "mine.csv exists"),
        (["--workers", "0"], "from 1 to 64"),
        (["--rate", "fast"], "A rate is"),
        (["--resume", "--restart"], "Give one of them"),
        (["--save-state", "state.json"], "is for a single run"),
        (["--heal", "update"], "single run"),
        (["--param", "colour=red"], 'no parameter "colour"'),
        (["--column", "customer"], "PARAMETER=HEADER"),
        (["--column", "costumer=Customer"], 'Did you mean "customer"'),
        (["--column", "customer=Buyer"], "It has: Reference, Customer"),
        (["--ignore-column", "Buyer"], "which is no column"),
        (["--ignore-column", "Customer"], "no column for `customer`"),
        (["--engine", "temporal"], "need a store"),
        (["--retry", "2"], "There is no job"),
    ],
)
def test_bad_usage_exits_2_with_nothing_done(app, capsys, more, cause):
    before = Path(orders(1)).read_text()
    Path("mine.csv").write_text("kept")
    assert main(arguments(app, *more)) == 2
    assert cause in capsys.readouterr().err
    assert (app.logins, Path("rows.csv").read_text(), Path("mine.csv").read_text()) == (0, before, "kept")


def test_a_flag_for_rows_needs_data(capsys):
    assert main(["run", "lesson", "--resume"]) == 2
    assert "Add --data" in capsys.readouterr().err


def test_rows_left_by_a_crash_can_be_settled_all_or_none():
    job = Job(name="job", id="1", lesson="lesson", columns=("x",))
    with open_store(load_settings()) as store:
        store.begin(job, [NewRow(key=k, number=n, cells={"x": k}, params={}) for n, k in enumerate("abc", 2)])
        for key in "ab":
            assert store.claim(job, key, "w") and store.intend(job, key, "w")
    with pytest.raises(UsageError, match="Row 4 is pending"):
        answer_rows("out.csv", job="job", done=[3, 4])
    assert answer_rows("out.csv", job="job", done=[2]).to_settle == (3,)
    assert [row["status"] for row in results()] == ["done", "unknown", "skipped"]


def test_page_text_never_becomes_a_formula():
    texts = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "a;=1", "-12.5", "bell\x07"]
    job = Job(name="job", id="1", lesson="lesson", columns=("status",), outputs=("=title",))
    with open_store(load_settings()) as store:
        store.begin(job, [NewRow(key=t, number=n, cells={"status": t}, params={}) for n, t in enumerate(texts, 2)])
        for text in texts:
            store.claim(job, text, "w")
            store.finish(job, text, "w", "done", Exposure.WRITES, Outcome(outputs={"=title": text}))
        for name in ("out.csv", "out.xlsx", "out.jsonl"):
            assert write_results(store, job, Path(name)).done == len(texts)
    safe = ["'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd", "'\t'=1", "' =1", "a;'=1", "-12.5", "bell\ufffd"]
    assert [(row["input_status"], row["status"], row["'=title"]) for row in results()] == [(s, "done", s) for s in safe]
    cells = [row[2] for row in openpyxl.load_workbook("out.xlsx").active.iter_rows()]
    assert {cell.data_type for cell in cells} == {"s"} and cells[1].value == "=1+1"
    assert [json.loads(line)["=title"] for line in Path("out.jsonl").read_text().splitlines()] == texts


def test_a_worker_keeps_to_its_own_policy_and_the_job_s():
    Path("iris.toml").write_text(
        '[policy]\nallow_origins = ["https://*.shop.example", "https://own.example"]\ndeny_elements = ["Delete"]\n'
        '[secrets.key]\norigins = ["https://own.example"]'
    )
    policy = Policy(allow_origins=("https://eu.shop.example", "https://job.example"), read_only=True)
    job = Instructions(lesson=SIGN_UP, policy=policy, secret_origins={"key": ("https://job.example",)})
    rules = Rules(settings_for(load_settings(), job))
    hosts = ("eu.shop", "us.shop", "own", "job")
    assert [rules.allows_origin(f"https://{host}.example/") for host in hosts] == [True, False, False, False]
    assert rules.policy.read_only and rules.policy.deny_elements == ("Delete",)
    for host in ("own", "job"):
        with pytest.raises(Exception, match="is bound to"):
            rules.check_secret("key", f"https://{host}.example/", from_environment=True)
