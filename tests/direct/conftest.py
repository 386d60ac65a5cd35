import pytest

from tests.bulk.conftest import postgres, temporal
from tests.direct.stockroom import Stockroom
from tests.office.conftest import desk

__all__ = ["desk", "postgres", "temporal"]


@pytest.fixture
def room(site):
    return Stockroom(site)
