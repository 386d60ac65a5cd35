import os

import pytest

from benchmarks.upgrade_jobs import django_admin as job
from benchmarks.upgrade_jobs.processes import App
from tests.support.django_site import PASSWORD, django_admin

pytestmark = pytest.mark.slow


def test_a_job_recorded_on_an_old_django_replays_on_a_new_one(new_browser, tmp_path_factory):
    if not (old_python := os.environ.get("IRIS_TEST_OLD_DJANGO")):
        pytest.skip("IRIS_TEST_OLD_DJANGO names no Python with Django 4.2; `make test-slow` makes one")
    web = new_browser()
    with django_admin(tmp_path_factory.mktemp("old"), old_python) as old, web.record("add_user") as recording:
        web.page.goto(f"{old.origin}/admin/")
        job.job(web.page, job.RECORDED)
    stored = web.lessons.path("add_user").read_text(encoding="utf-8")
    assert PASSWORD not in stored
    assert job.RECORDED["password"] not in stored

    with django_admin(tmp_path_factory.mktemp("new")) as new:
        result = new_browser().replay("add_user", job.params(recording.lesson), base_url=new.origin)
        assert job.achieved(App("", "", new), None, job.REPLAYED)
    assert [heal.before.partition(" in ")[0] for heal in result.heals][-1] == 'link "Choose"'
