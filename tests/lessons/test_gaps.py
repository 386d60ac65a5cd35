"""A lesson with a gap does not run until someone has accepted it."""

import json

import pytest

import iris
from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson, Gap
from iris.lessons.storage import LessonStore


@pytest.fixture
def store(site):
    lesson = BrowserLesson(
        name="job",
        start_url=site.page("<button onclick=\"fetch('/did', {method: 'POST'})\">Save</button>"),
        steps=[{"action_type": "click", "element_name": "Save"}],
        gaps=[Gap(kind="wheel", description="the map was zoomed", after_step=1)],
    )
    LessonStore().save(lesson)
    return LessonStore()


def test_a_gap_stops_the_lesson_before_any_step_until_it_is_accepted(store, site, web):
    for replay in (iris.replay, web.replay):
        with pytest.raises(iris.IrisError, match="After step 1: the map was zoomed") as caught:
            replay("job")
        assert caught.value.reason == "lesson_has_gaps"
    assert site.requests == []
    store.save(store.load("job").accept_gaps())
    assert web.replay("job").ok
    assert len(site.writes) == 1


def test_the_command_line_shows_refuses_and_accepts_a_gap(store, capsys):
    assert [main(words.split()) for words in ("run job", "lessons export job", "lessons check")] == [2, 2, 1]
    assert 'iris lessons accept "job"' in capsys.readouterr().err
    assert [main(["lessons", action, "job"]) for action in ("accept", "check", "show")] == [0, 0, 0]
    assert "Gap (accepted). After step 1: the map was zoomed" in capsys.readouterr().out
    assert json.loads(store.path("job").read_text())["gaps"][0]["accepted"] is True
