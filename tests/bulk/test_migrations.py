"""A store of version 1, as Iris 0.1 left it, on both databases."""

import json
from pathlib import Path

import pytest

from iris.bulk import run_rows, schema
from iris.bulk.databases import Postgres
from iris.bulk.store import open_store
from iris.settings import load_settings
from tests.bulk.desk import holders, lesson, results
from tests.release import stored

PAY = lesson("/", *(("type", name, f"{{{{{name}}}}}") for name in ("customer", "senha", "month")), name="pay")
STATES = ["done", "unconfirmed", "failed", "pending"]


@pytest.fixture
def old():
    return stored.restore("nightly_jobs.sql").rename(".empirica/iris/jobs.db")


def test_every_row_keeps_its_outcome_and_loses_only_its_password(old):
    before = stored.rows(old, "SELECT * FROM iris_rows ORDER BY number")
    with open_store(load_settings()) as store:
        rows = list(store.rows(store.job("payments")))
    assert [row.state for row in rows] == STATES
    for was, row in zip(before, rows, strict=True):
        assert stored.lost(json.loads(was["outcome"] or "{}"), row.outcome.model_dump(mode="json")) == []
        assert (row.key, row.exposure) == (was["key"], was["exposure"])
        assert row.cells == json.loads(was["cells"]) | {"senha": "••••"}
    assert holders("-word") == []


@pytest.mark.parametrize("options", [{"resume": True}, {"only_new": True, "key": "invoice"}])
def test_its_job_goes_on_with_the_row_that_never_ran(old, bank, options):
    lines = ["invoice,customer,senha", "I-4,Di,fourth-word", "I-1,Ann,first-word", "I-2,Bo,second-word"]
    Path("rows.csv").write_text("\n".join([*lines, "I-3,Cy,third-word"]))
    run_rows(PAY, "rows.csv", out="out.csv", job="payments", **options)
    assert bank.paid == ["I-4"] and [row["status"] for row in results()] == ["done", *STATES[:3]]
    assert holders("-word") == []
    assert run_rows(PAY, "rows.csv", out="out.csv", job="payments", **options).done == 2 and bank.paid == ["I-4"]
    if "key" in options:
        assert run_rows(PAY, "rows.csv", out="out.csv", job="payments", params={"month": "June"}, **options).done == 0


def test_postgres_migrates_the_rows_of_every_tenant_and_still_keeps_them_apart(old, postgres):
    url = postgres.new_database()
    database = Postgres(url, "local")
    schema._create(database)
    for table in ("iris_jobs", "iris_rows"):
        for row in stored.rows(old, f"SELECT * FROM {table}"):
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))
    database.close()
    with open_store(load_settings(tenant="other"), url) as other, open_store(load_settings(), url) as own:
        assert other._sql("SELECT * FROM iris_rows") == []
        assert [row.state for row in own.rows(own.job("payments"))] == STATES
