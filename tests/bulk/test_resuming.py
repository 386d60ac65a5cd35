"""Which rows a resumed job runs. A stand-in for the workers pays each row that the store hands out."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from iris.bulk import answer_rows, jobs, run_rows
from iris.bulk.store import open_store
from iris.cli import main
from iris.errors import UsageError
from iris.lessons.storage import LessonStore
from iris.settings import load_settings
from tests.bulk.desk import lesson, results, statuses

PAY = lesson("https://bank.example/", ("type", "Customer", "{{customer}}"), ("type", "Amount", "{{amount}}"))
HEAD = "invoice,customer,amount,note"
JAN, FEB, MAR = (f"INV-{month},Acme,500," for month in ("JAN", "FEB", "MAR"))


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


@pytest.mark.parametrize(("before", "after"), [("", "paid"), ("to do", "")])
def test_filling_or_emptying_a_remark_never_runs_a_row_again(bank, before, after):
    run(JAN + before, FEB + before, limit=1)
    run(JAN + after, FEB + before, resume=True)
    run(f"{JAN}{after},yes", f"{FEB}{before},no", head=f"{HEAD},checked", resume=True)
    assert bank.paid == ["INV-JAN", "INV-FEB"]


def test_a_row_that_may_be_an_edit_or_new_stops_the_job_until_the_key_is_named(bank):
    run(JAN + "old")
    assert "differs in `invoice`" in refusal(FEB + "old", resume=True)
    run(JAN + "new 2", FEB, key=["Invoice"], resume=True)
    assert bank.paid == ["INV-JAN", "INV-FEB"]


def test_february_is_not_done_because_january_ran(bank):
    run("January,Acme,500", head="month,customer,amount")
    assert "differs in `month`" in refusal("February,Acme,500", head="month,customer,amount", resume=True)


@pytest.mark.parametrize("options", [{"resume": True}, {"only_new": True, "key": "customer"}])
def test_a_row_is_not_done_for_another_param_or_password_than_it_ran_with(bank, options):
    job = lesson(PAY.start_url, *(("type", name, f"{{{{{name}}}}}") for name in ("customer", "month", "password")))
    run("Acme,first", head="customer,password", job=job, params={"month": "January"})
    for password, month, aside in (("first", "February", (2,)), ("second", "January", (2,)), ("first", "January", ())):
        result = run(f"Acme,{password}", head="customer,password", job=job, params={"month": month}, **options)
        assert (result.set_aside, result.ok, bank.paid) == (aside, not aside, ["Acme"])


def test_only_new_rows_cannot_be_told_without_a_key(bank):
    with pytest.raises(UsageError, match="--only-new needs --key"):
        run(JAN, only_new=True)
    assert bank.paid == []


@pytest.mark.parametrize(
    ("line", "cause"), [(",Bo,7,", "it is empty"), ("INV-JAN,Bo,7,", "key of row 2"), (JAN, "key of row 2")]
)
def test_a_key_must_name_one_row(bank, line, cause):
    with pytest.raises(UsageError, match=f"row 3.*{cause}"):
        run(JAN, line, key="invoice")


@pytest.mark.parametrize("changed", ["007,Acme,500.00,", "007,Acne,500,", "7,Acme,500,"])
def test_a_changed_row_is_set_aside_and_the_others_go_on(bank, capsys, changed):
    LessonStore().save(PAY)
    run("007,Acme,500,", only_new=True, key="invoice")
    Path("rows.csv").write_text("\n".join([HEAD, changed, FEB]))
    words = ["run", "job", "--data", "rows.csv", "--out", "out.csv", "--only-new"]
    for _ in range(2):
        assert main(words) == 1 and "Set aside: row 2" in capsys.readouterr().out
        assert [(row["status"], row["reason"]) for row in results()] == [("skipped", "data_changed"), ("done", "")]
    assert main([*words, "--mark-done", "2"]) == 0
    assert bank.paid == ["007", "INV-FEB"]


def test_a_row_that_was_set_aside_runs_with_its_new_values_on_a_person_s_word(bank):
    run(JAN, key="invoice")
    run("INV-JAN,Acme,70,", only_new=True)
    answer_rows("out.csv", retry=[2])
    assert run("INV-JAN,Acme,70,", only_new=True).ok
    assert [params["amount"] for params in bank.params] == ["500", "70"]


def test_an_unconfirmed_row_has_its_own_status_and_is_not_run_again(bank, capsys):
    LessonStore().save(PAY)
    Path("rows.csv").write_text(f"{HEAD}\n{JAN}")
    words = ["run", "job", "--data", "rows.csv", "--out", "out.csv"]
    bank.state = "unconfirmed"
    assert (main(words), main([*words, "--resume"]), statuses()) == (3, 3, ["unconfirmed"])
    said = capsys.readouterr().out
    assert said.startswith("1 row: 1 unconfirmed.") and "--retry" not in said and "--resume" not in said
    assert main([*words, "--mark-done", "2"]) == 0
    assert [(row["invoice"], row["amount"], row["status"]) for row in results()] == [("INV-JAN", "500", "done")]
    assert bank.paid == ["INV-JAN"]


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


def test_rows_do_not_look_new_because_the_lesson_takes_another_column(bank):
    run(JAN + "a")
    more = lesson(PAY.start_url, *(("type", name, f"{{{{{name}}}}}") for name in ("customer", "amount", "note")))
    assert "every row would look new" in refusal(JAN + "b", job=more, resume=True)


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


def test_a_named_encoding_is_kept_only_for_the_file_that_it_was_named_for(bank):
    Path("rows.csv").write_bytes("customer,amount\nMichał,1".encode("cp1250"))
    for options in ({"encoding": "cp1250"}, {}):
        assert run_rows(PAY, "rows.csv", only_new=True, key="customer", **options).ok
    Path("rows.csv").write_bytes("customer,amount\nŁódź,1".encode())
    run_rows(PAY, "rows.csv", only_new=True)
    assert [params["customer"] for params in bank.params] == ["Michał", "Łódź"]
