import gc
import subprocess
import sys

import pytest

from iris.actions.context import StepContext
from iris.lessons.storage import LessonStore
from iris.page.survey import Survey
from iris.page.tab import Document
from iris.traces.store import TraceStore
from tests.support.soak import lap, soak_lesson

pytestmark = pytest.mark.slow

WORKER = """import sys, iris
from iris.lessons.browser_schema import BrowserLesson
with iris.launch() as browser, browser.transaction("Share", know=0.9, uncertainty=0.1):
    for n in range(5):
        name = f"{sys.argv[1]}{n}"
        steps = [{"action_type": "click", "element_name": "Go"}]
        browser.lessons.save(BrowserLesson(name=name, start_url=sys.argv[2], steps=steps))
        browser.replay(name)
"""


def test_nothing_of_earlier_pages_and_runs_piles_up(web, site):
    def kept():
        gc.collect()
        return [sum(type(each) is kind for each in gc.get_objects()) for kind in (StepContext, Survey, Document)]

    lesson, counts = soak_lesson(site, web), []
    for number in range(16):
        lap(web, site, lesson, number)
        counts += [kept()] if number % 8 == 7 else []
    assert all(late <= early + 5 for early, late in zip(*counts, strict=True)), counts


def test_four_processes_share_the_lesson_and_trace_stores_without_loss(site):
    url = site.page("<button>Go</button>")
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, name, url]) for name in "abcd"]
    assert [worker.wait() for worker in workers] == [0] * 4
    names = [f"{name}{n}" for name in "abcd" for n in range(5)]
    assert LessonStore().list_lessons() == names
    with TraceStore(".empirica/iris/traces.db") as store:
        assert [len(store.get_spans(store.latest_run(name).trace_id)) for name in names] == [2] * 20
