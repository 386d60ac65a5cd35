"""Where each parameter's value comes from, and what is kept of each column."""

import os
from pathlib import Path

import pytest

from iris.bulk import run_rows
from iris.bulk.job_secrets import JobSecrets
from iris.bulk.records import Outcome
from iris.errors import UsageError
from iris.masking import Masker
from tests.bulk.desk import holders, lesson, results

RECORDED = {"evidence": {"tag": "input"}}
PAY = lesson(
    "https://bank.example/",
    ("type", "Payee", "{{payee}}", RECORDED),
    ("type", "Account", "{{account}}", RECORDED),
    ("form_input", "Speed", "{{speed}}", RECORDED),
    parameters={"payee": {"default": "Maria"}, "account": {"default": "Maria's"}, "speed": {"default": "Slow"}},
)
ADD = lesson("https://a.example/", ("type", "Nome", "{{nome}}"), ("type", "Senha", "{{senha}}"))


def run(text, job=PAY, **options):
    Path("rows.csv").write_text(text)
    return run_rows(job, "rows.csv", out="out.csv", **options)


def refusal(text, job=PAY, **options):
    with pytest.raises(UsageError) as caught:
        run(text, job, **options)
    assert caught.value.reason == "missing_parameter"
    return str(caught.value)


def test_what_was_typed_in_the_recording_never_fills_in_for_a_column(bank):
    assert "--param account=VALUE" in refusal("payee\nTom")
    assert "`account`" in refusal("payee,Konto\nTom,1", ignore_columns="Konto")
    assert run("payee,Konto\nTom,1", columns={"account": "konto"}).ok
    assert bank.params == [{"payee": "Tom", "account": "1"}]


@pytest.mark.parametrize(
    "answer",
    [{"columns": {"speed": "Tempo"}}, {"params": {"speed": "Fast"}}, {"ignore_columns": ["Tempo"]}, {"key": "Tempo"}],
)
def test_an_unused_column_beside_a_default_is_a_question(bank, answer):
    text = "payee,account,Tempo\nTom,1,Fast"
    said = refusal(text)
    assert all(way in said for way in ("--column speed=Tempo", "--param speed=", "--ignore-column Tempo"))
    assert run(text, **answer).ok and run(text, resume=True).ok
    assert ("Tempo" in results()[0]) == ("ignore_columns" not in answer)


def test_a_secret_from_the_environment_is_a_question_only_beside_a_column_for_its_field(bank, monkeypatch):
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "for-everyone")
    job = lesson(ADD.start_url, ("type", "Nome", "{{nome}}"), ("type", "Senha", "{{password}}"))
    assert "--column password=Senha" in refusal("nome,Senha\nAna,her-own", job)
    assert run("nome,remark\nAna,new", job).ok


def test_the_store_keeps_no_cell_but_the_key_and_the_results_repeat_the_rest(bank):
    run("id,nome,senha,remark\nN-17,Ana Lima,plain words,off sick", ADD, key="id")
    assert holders("N-17") == ["jobs.db", "out.csv"]
    assert holders("Ana Lima") == holders("off sick") == ["out.csv"]
    assert os.name != "posix" or {os.stat(name).st_mode & 0o077 for name in ("out.csv", ".empirica/iris/jobs.db")} == {
        0
    }


@pytest.mark.parametrize(
    "cell", ["MFRGGZDFMZTWQ2LKNNWG23TP", "mfrg gzdf mztw q2lk", "otpauth://totp/a?x=1", "Maple-Ferry-42"]
)
def test_a_cell_that_looks_secret_is_kept_nowhere_while_no_field_says_otherwise(bank, cell):
    bank.limit = 0
    run(f"nome,senha,extra\nAna,{cell},{cell}", ADD)
    assert holders(cell) == [] and results()[0]["nome"] == "Ana"


def test_the_field_decides_over_a_column_s_name_and_look(bank):
    bank.limit, bank.outcome = 1, {"secret_params": ["senha"], "entered": {"nome": "McCoy2000"}}
    run("nome,Wort,remark\nMcCoy2000,tulips,was tulips\nLeBlanc77,daisies,", ADD, columns={"senha": "Wort"})
    assert holders("tulips") == holders("daisies") == []
    assert [row["nome"] for row in results()] == ["McCoy2000", "LeBlanc77"]


def test_a_param_that_went_into_a_password_field_is_not_kept(bank):
    bank.outcome = {"secret_params": ["senha"]}
    run("nome\nAna", ADD, params={"senha": "tulips"})
    assert holders("tulips") == []


@pytest.mark.parametrize("shown", ['was a "b" c 0317.', "?p=a+%22b%22+c+0317", 'was a "b" c 0…'])
def test_any_of_many_rows_secrets_is_found_however_it_is_shown(shown):
    secrets = JobSecrets()
    secrets.begin_row({"pin": "\0".join(f'a "b" c {n:04}' for n in range(5_000))}, ["pin"], {}, Masker())
    kept = secrets.without(Outcome(message=shown, outputs={"list": [shown, "a b c"]}))
    assert "••••" in kept.message and "0" not in kept.message and kept.outputs == {"list": [kept.message, "a b c"]}
