"""Which rows a resumed job runs. A stand-in for the workers pays each row that the store hands out."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from iris.bulk import jobs, run_rows
from iris.bulk.records import Exposure, Outcome
from iris.bulk.store import open_store
from iris.cli import main
from iris.errors import UsageError
from iris.lessons.storage import LessonStore
from iris.settings import load_settings
from tests.bulk.desk import lesson, results

PAY = lesson("https://bank.example/", ("type", "Customer", "{{customer}}"), ("type", "Amount", "{{amount}}"))
HEAD = "invoice,customer,amount,note"
JAN, FEB, MAR = (f"INV-{month},Acme,500," for month in ("JAN", "FEB", "MAR"))


class Bank:
    def __init__(self):
        self.paid, self.limit = [], 99

    def __call__(self, store, job, instructions, settings, **_):
        self.store, self.job, self.instructions, self.settings = store, job, instructions, settings
        return self

    def run(self, workers, _tick):
        self.workers, rows = workers, {row.key: row for row in self.store.rows(self.job)}
        for key in self.store.pending(self.job, max(self.limit - len(self.paid), 0)):
            assert self.store.claim(self.job, key, "w")
            self.paid.append(next(iter(rows[key].cells.values())))
            self.store.finish(self.job, key, "w", "done", Exposure.WRITES, Outcome(outputs={"for": self.paid[-1]}))


@pytest.fixture
def bank(monkeypatch):
    monkeypatch.setattr(jobs, "LocalEngine", bank := Bank())
    return bank


def run(*lines, head=HEAD, job=PAY, limit=99, **options):
    jobs.LocalEngine.limit = limit
    Path("rows.csv").write_text("\n".join([head, *lines]))
    return run_rows(job, "rows.csv", **{"out": "out.csv", **options})


def refusal(*lines, **options):
    with pytest.raises(UsageError) as caught:
        run(*lines, **options)
    assert caught.value.reason == "data_changed"
    return str(caught.value)


@pytest.mark.parametrize("lines", [[FEB], [FEB, JAN], [FEB + "urgent", JAN + "paid"]])
def test_rows_with_the_same_parameters_keep_their_own_receipts(bank, lines):
    run(JAN, FEB, limit=1)
    assert run(*lines, resume=True).ok
    assert bank.paid == ["INV-JAN", "INV-FEB"]
    assert all(row["for"] == row["invoice"] for row in results())


def test_a_row_that_was_removed_is_still_done_when_it_returns(bank):
    run(JAN, FEB, limit=1)
    assert run(FEB, resume=True).total == 1
    assert run(MAR, JAN, FEB, resume=True).done == 3
    assert bank.paid == ["INV-JAN", "INV-FEB", "INV-MAR"]


@pytest.mark.parametrize(("before", "after"), [("", "paid"), ("to do", ""), ("call first", "Called on Monday")])
def test_editing_a_remark_never_runs_a_row_again(bank, before, after):
    run(JAN + before, FEB + before, limit=1)
    run(JAN + after, FEB + before, resume=True)
    run(f"{JAN}{after},yes", f"{FEB}{before},no", head=f"{HEAD},checked", resume=True)
    assert bank.paid == ["INV-JAN", "INV-FEB"]


@pytest.mark.parametrize("mode", ["resume", "only_new"])
def test_a_row_that_may_be_an_edit_or_new_stops_the_job_until_the_key_is_named(bank, mode):
    run(JAN + "old")
    assert "differs in `invoice`" in refusal(FEB + "old", **{mode: True})
    run(JAN + "new 2", FEB, key=["Invoice"], **{mode: True})
    assert bank.paid == ["INV-JAN", "INV-FEB"]


def test_losing_the_column_that_told_rows_apart_is_refused(bank):
    run(JAN, FEB, limit=1)
    assert "--key" in refusal("Acme,500", head="customer,amount", resume=True)


def test_one_command_does_only_the_new_rows_of_each_night_s_file(bank, capsys):
    LessonStore().save(PAY)
    for lines in ([JAN], [JAN, FEB], [MAR, "INV-9,Bo,7,"], [MAR], [JAN + "again", "INV-10,Bo,7,"]):
        Path("rows.csv").write_text("\n".join([HEAD, *lines]))
        assert main(["run", "job", "--data", "rows.csv", "--out", "out.csv", "--only-new", "--key", "invoice"]) == 0
        assert [(row["status"], row["for"]) for row in results()] == [("done", line.split(",")[0]) for line in lines]
    assert bank.paid == ["INV-JAN", "INV-FEB", "INV-MAR", "INV-9", "INV-10"]
    assert "other values" in refusal("INV-FEB,Acme,501,", only_new=True)


def test_rows_do_not_look_new_because_the_lesson_takes_another_column(bank):
    run(JAN + "a")
    more = lesson(PAY.start_url, *(("type", name, f"{{{{{name}}}}}") for name in ("customer", "amount", "note")))
    assert "every row would look new" in refusal(JAN + "b", job=more, only_new=True)


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.lists(st.integers(1, 6), min_size=1, unique=True), st.integers(0, 6)), max_size=4))
def test_however_the_file_is_cut_and_sorted_no_invoice_is_paid_twice_or_confused(bank, nights):
    bank.paid, out = [], f"{len(list(Path().glob('*.csv')))}.csv"
    for at, (numbers, limit) in enumerate(nights):
        lines = [f"N{number},Acme,{number % 2},night {at}" for number in numbers]
        run(*lines, limit=limit, out=out, key="invoice", restart=at == 0, only_new=at > 0)
        assert len(set(bank.paid)) == len(bank.paid)
        for row in results(out):
            assert (row["status"] == "done") == (row["invoice"] in bank.paid) == (row.get("for") == row["invoice"])


def test_a_resumed_job_keeps_its_options_until_they_are_given_again(bank):
    job = lesson("/", ("type", "A", "{{amount}}"), ("type", "C", "{{currency}}"), ("type", "P", "{{password}}"))
    options = {"duplicates": "skip", "max_failures": 0, "rate": "2/s", "harmless": ["*/stats"], "heal": "off"}
    params = {"currency": "EUR", "password": "hunter22"}
    run(JAN, JAN, job=job, params=params, workers=3, base_url="https://bank.example", timeout_ms=77, **options)
    first = bank.instructions
    run(JAN, JAN, job=job, params={"password": "hunter22"}, resume=True)
    assert (bank.paid, bank.instructions, bank.workers, bank.job.max_failures) == (["INV-JAN"], first, 3, 0)
    assert not any(b"hunter22" in file.read_bytes() for file in Path(".empirica/iris").glob("jobs.db*"))
    run(JAN, JAN, job=job, params=params, resume=True, duplicates="run", max_failures=5)
    assert (bank.paid, bank.job.max_failures) == (["INV-JAN", "INV-JAN"], 5)


def test_a_job_stored_without_its_options_still_skips_duplicates(bank):
    run(JAN, JAN, duplicates="skip")
    with open_store(load_settings()) as store:
        store._sql("UPDATE iris_jobs SET record = ?", [bank.job.model_dump_json(exclude={"options", "parameters"})])
    assert run(JAN, JAN, resume=True).ok and bank.paid == ["INV-JAN"]


def test_a_named_encoding_is_kept_only_while_the_file_needs_it(bank):
    for at, (name, encoding) in enumerate([("Michał", "cp1250"), ("Wałęsa", "cp1250"), ("Łódź", "utf-8")]):
        Path("rows.csv").write_bytes(f"customer,amount\n{name},1".encode(encoding))
        run_rows(PAY, "rows.csv", out="out.csv", only_new=True, encoding=None if at else encoding)
    assert bank.paid == ["Michał", "Wałęsa", "Łódź"]


@pytest.mark.parametrize("column", ["Billing e-mail", "E-mail of the buyer", "contactEmail", "Email address"])
def test_a_recorded_default_is_refused_beside_an_unused_column_like_its_field(bank, column):
    steps = ("type", "Amount", "{{amount}}"), ("type", "E-mail", "{{email}}")
    job = lesson("https://bank.example/", *steps, parameters={"email": {"default": "recorded@shop.example"}})
    with pytest.raises(UsageError, match=f"Rename {json.dumps(column)}"):
        run("ann@shop.example,5", head=f"{column},amount", job=job)
    assert run("x,5", head="remark,amount", job=job).ok
