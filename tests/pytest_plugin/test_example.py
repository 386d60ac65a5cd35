import shutil

import pytest

from tests.support.docs import ROOT

pytestmark = pytest.mark.slow


def test_the_example_project_passes_on_django_admin(project, monkeypatch):
    for name in ("example_project", "django_admin"):
        shutil.copytree(ROOT / "fixtures" / name, project.path / name, ignore=shutil.ignore_patterns(".*", "__*"))
    monkeypatch.chdir(project.path / "example_project")
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.setenv("CI", "true")

    project.pytester.runpytest_subprocess("--iris-heal=report", timeout=400).assert_outcomes(passed=6)
