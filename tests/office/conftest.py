import pytest

from tests.office.desk import Desk


@pytest.fixture
def desk(new_browser, site):
    return Desk(new_browser(timeout_ms=3_000), site)
