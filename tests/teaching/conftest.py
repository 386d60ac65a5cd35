"""A headed Chromium on an X server of its own."""

import os
import shutil
import subprocess

import pytest

from iris.browser.drivers import SyncDriver
from iris.browser.opening import SharedChromium
from iris.runtime.session import Session
from iris.settings import load_settings
from iris.sync_api import Browser
from tests.teaching.desk import Desk


@pytest.fixture(scope="module")
def _headed_chromium(tmp_path_factory):
    if not shutil.which("Xvfb"):
        pytest.skip("a window needs Xvfb")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1730x880x24"], stdout=subprocess.PIPE) as server:
        driver, settings = SyncDriver(), load_settings(project_dir=tmp_path_factory.mktemp("headed"), headless=False)
        chromium, display = SharedChromium(driver, settings), f":{int(server.stdout.readline())}"
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setitem(os.environ, "DISPLAY", display)
                yield driver, chromium
        finally:
            driver.run(chromium.close())
            server.terminate()


@pytest.fixture
def headed(_headed_chromium):
    driver, chromium = _headed_chromium
    settings = load_settings(timeout_ms=1_000, min_coverage=0, min_confidence=0)
    with Browser(Session(driver.run(chromium.open()), settings), driver) as browser:
        browser.sentinel.preflight("Test", know=0.9, uncertainty=0.1)
        yield browser


@pytest.fixture
def desk(site):
    return Desk(site)
