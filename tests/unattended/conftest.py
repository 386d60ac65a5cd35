import pytest

from tests.unattended.shop import PASSWORD, Shop


@pytest.fixture
def shop(site, monkeypatch, _own_environment):
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", PASSWORD)
    return Shop(site)
