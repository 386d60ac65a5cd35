"""The jobs of docs/jobs.md, on real Django behind one-time codes. Its database is the judge."""

import csv
import json
import shlex
from pathlib import Path

import pytest

from iris.cli import main
from tests.bulk.desk import results
from tests.flow.test_control_flow import SEED
from tests.support.django_site import PASSWORD, django_admin
from tests.support.docs import blocks

pytestmark = pytest.mark.slow

PAGE = "docs/jobs.md"
UPSERT, LIST, DOWNLOAD = (shlex.split(line)[1:] for line in blocks(PAGE, "sh")[1:])
USERS = (
    "SELECT username, last_name, email FROM auth_user WHERE username IN ('member005', 'member017', 'maria', 'member01')"
)


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    pytest.importorskip("django_otp")
    with django_admin(tmp_path_factory.mktemp("django"), users=229, CODE_PERIOD="1", SESSION_SEARCHES="3") as site:
        site.query("CREATE TABLE logins (at)")
        site.query("CREATE TRIGGER counted AFTER UPDATE OF last_login ON auth_user WHEN new.username = 'iris' "
                   "BEGIN INSERT INTO logins VALUES (1); END")  # fmt: skip
        yield site


@pytest.fixture
def admin(django, monkeypatch, _own_environment):
    secrets = {
        "PASSWORD": PASSWORD,
        "FIRST_PASSWORD": "change-me-now",
        "CODE": f"otpauth://totp/x?secret={SEED}&period=1",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(f"IRIS_SECRET_{name}", value)
    monkeypatch.setenv("IRIS_BASE_URL", django.origin)
    monkeypatch.setenv("IRIS_TIMEOUT_MS", "30000")
    (folder := Path(".empirica/iris-lessons")).mkdir(parents=True)
    for text in blocks(PAGE, "json"):
        (folder / f"{json.loads(text)['name']}.json").write_text(text)
    Path("iris.toml").write_text(blocks(PAGE, "toml")[0])
    Path("users.csv").write_text(blocks(PAGE, "csv")[0])
    django.query("DELETE FROM auth_user WHERE id > 230")
    django.query("UPDATE auth_user SET last_name = 'Old', email = 'old@example.com'")
    for table in ("logins", "django_admin_log"):
        django.query(f"DELETE FROM {table}")
    return django


@pytest.mark.parametrize("way", ["bulk", "loop"])
def test_each_row_is_created_or_updated_though_the_session_expires(admin, way):
    if way == "bulk":
        assert main(UPSERT) == 0
        assert [row["confirmed"] for row in results("results.csv")] == ["yes"] * 4
    else:
        exec(blocks(PAGE, "python")[0], names := {})
        assert names["result"].confirmed
    assert sorted(admin.query(USERS)) == [
        ("maria", "Lopez", "maria@example.com"),
        ("member005", "Smith", "old@example.com"),
        ("member01", "Short", ""),
        ("member017", "Old", "seventeen@example.com"),
    ]
    assert len(admin.query("SELECT * FROM logins")) == 2
    assert len(admin.query("SELECT * FROM django_admin_log")) == 6  # Two were added, and four saved.


def test_one_extract_reads_every_user_into_a_file(admin):
    assert main(LIST) == 0
    with open("all_users.csv", newline="") as file:
        names = [
            next(cell for column, cell in row.items() if column.lower() == "username") for row in csv.DictReader(file)
        ]
    assert len(names) == 230 and names == [name for (name,) in admin.query("SELECT username FROM auth_user ORDER BY 1")]


def test_the_file_of_each_card_is_downloaded_once_whether_or_not_a_banner_comes(admin):
    assert main(DOWNLOAD) == 0
    files = {file.name: file.read_text() for file in Path().rglob("Report *.csv")}
    assert files == {f"Report {n}.csv": f"report\n{n}\n" for n in range(1, 6)}
    assert admin.query("SELECT object_repr FROM django_admin_log ORDER BY id") == [
        (f"report-{n}",) for n in range(1, 6)
    ]
