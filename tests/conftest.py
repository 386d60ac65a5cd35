"""Fixtures for the whole suite. Each test has a project folder of its own; one Chromium serves them all."""

import contextlib
import os

import pytest

from iris.browser.drivers import SyncDriver
from iris.browser.opening import SharedChromium
from iris.runtime.session import Session
from iris.settings import load_settings
from iris.sync_api import Browser
from tests.support.site import Site

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No setting, ledger or CI marker of the caller's reaches a test, and no test writes into the checkout."""
    for name in list(os.environ):
        if name.startswith(("IRIS_", "EMPIRICA_")) and name != "IRIS_CHROMIUM" and not name.startswith("IRIS_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site():
    with Site().running() as running:
        yield running


@pytest.fixture(scope="module")
def _chromium(tmp_path_factory):
    driver = SyncDriver()
    chromium = SharedChromium(driver, load_settings(project_dir=tmp_path_factory.mktemp("chromium")))
    yield driver, chromium
    driver.run(chromium.close())


@pytest.fixture
def new_browser(_chromium):
    """Make a Browser in a fresh context, as `iris.launch(**settings)` would. Its gate is open unless told not."""
    driver, chromium = _chromium
    with contextlib.ExitStack() as stack:

        def make(*, gate_open=True, approve=None, untrusted=False, **settings):
            session = Session(
                driver.run(chromium.open()), load_settings(**settings), approve=approve, untrusted=untrusted
            )
            browser = stack.enter_context(Browser(session, driver))
            if gate_open:
                browser.sentinel.preflight("Test", know=0.9, uncertainty=0.1)
            return browser

        yield make


@pytest.fixture
def web(new_browser):
    """A Browser with default settings and an open gate."""
    return new_browser()
