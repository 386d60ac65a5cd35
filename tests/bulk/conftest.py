import pytest

from fixtures.counting_app.app import PASSWORD, CountingApp
from iris.bulk import jobs
from tests.bulk.desk import Bank
from tests.support import services


@pytest.fixture
def app(monkeypatch, _own_environment):
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", PASSWORD)
    with CountingApp().running() as running:
        yield running


@pytest.fixture
def bank(monkeypatch):
    monkeypatch.setattr(jobs, "LocalEngine", bank := Bank())
    return bank


@pytest.fixture(scope="session")
def postgres():
    with services.postgres() as server:
        yield server


@pytest.fixture(scope="module")
def temporal():
    with services.temporal() as address:
        yield address
