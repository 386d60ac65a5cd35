"""Iris, Playwright and a person's keys and pointer all give the same clean lesson."""

import asyncio
import concurrent.futures
from urllib.parse import parse_qs

import pytest

import iris.async_api
from iris import Target, UsageError
from iris.recorder import History
from tests.recording.outline import defaults, outline

FORM = """<h1>Join</h1><form method=post action=/join>
<p><label>Full name <input name=name></label>
<p><label for=plan>Plan</label> <select id=plan name=plan><option>Free<option>Pro<option>Team</select>
<p><label>Start date <input type=date name=start></label>
<p><input type=checkbox id=terms name=terms><label for=terms>I agree</label>
<p><button>Join</button></form><p>Small print</p>"""
STEPS = [
    "type textbox Full name = {{full_name}}",
    "form_input combobox Plan = {{plan}}",
    "form_input textbox Start date = {{start_date}}",
    "form_input checkbox I agree = {{i_agree}}",
    "click button Join",
]


@pytest.fixture
def form(site):
    site.routes["/join"] = (303, {"Location": "/members/41"}, "")
    site.page("<p role=status>Your membership was created.</p>", "/members/41")
    return site.page(FORM, "/form")


def by_iris(web):
    web.type(Target("textbox", "Full name"), "Maria Lopez")
    web.form_input(Target("combobox", "Plan"), "Pro")
    web.form_input(Target(name="Start date"), "2030-01-31")
    web.form_input(Target("checkbox", "I agree"), True)
    web.click(web.map().find_by_role("button")[0])


def by_playwright(web):
    page = web.page
    page.fill("[name=name]", "Maria Lopez")
    page.select_option("#plan", "Pro")
    page.fill("[name=start]", "2030-01-31")
    page.check("#terms")
    page.click("button")


def by_keys_and_pointer(web):
    page = web.page
    page.click("text=Small print")
    page.click("[name=name]")
    page.keyboard.type("Marai")
    for key in ("Backspace", "Backspace", *"ia Lopez", "Tab", "ArrowDown", "ArrowDown", "ArrowUp", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("01312030")
    page.click("text=I agree")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def mixed(web):
    web.page.fill("[name=name]", "Maria Lopez")
    web.form_input(Target("combobox", "Plan"), "Pro")
    web.page.fill("[name=start]", "2030-01-31")
    web.form_input(Target("checkbox", "I agree"), True)
    web.page.click("button")


@pytest.mark.parametrize("do_the_job", [by_iris, by_playwright, by_keys_and_pointer, mixed])
def test_every_source_gives_the_same_lesson_and_it_replays_on_another_host(web, site, form, do_the_job):
    web.page.goto(form)
    with web.record("join") as recording:
        do_the_job(web)
    lesson = web.lessons.load("join")
    assert lesson == recording.lesson
    assert outline(lesson) == STEPS
    assert defaults(lesson) == {
        "full_name": "Maria Lopez",
        "plan": "Pro",
        "start_date": "2030-01-31",
        "i_agree": "true",
    }
    assert (lesson.start_url, lesson.domain) == (form, "127.0.0.1")
    assert [found.name for found in web.lessons.search_by_url("http://127.0.0.1:1/form")] == ["join"]
    assert all(step.on_start_page and step.evidence and step.element_bounds for step in lesson.steps)
    assert lesson.steps[-1].expect.model_dump(
        include={"url": True, "message": True, "writes": {0: {"method", "url", "status"}}}
    ) == {
        "url": "/members/*",
        "message": "Your membership was created.",
        "writes": [{"method": "POST", "url": "/join", "status": 303}],
    }

    result = web.replay(
        "join", {"full_name": "Ines", "plan": "Team", "start_date": "2030-01-31"}, base_url=site.other_origin
    )
    assert result.url == f"{site.other_origin}/members/41"
    assert parse_qs(site.writes[-1][2]) == {
        "name": ["Ines"],
        "plan": ["Team"],
        "start": ["2030-01-31"],
        "terms": ["on"],
    }


def test_async_playwright_code_is_recorded(form):
    async def record():
        async with iris.async_api.launch() as web, web.transaction("Record", know=0.9, uncertainty=0.1):
            async with web.record("join") as recording:
                await web.page.goto(form)
                await web.page.fill("[name=name]", "Maria Lopez")
                await web.form_input(Target("combobox", "Plan"), "Pro")
                await web.page.click("button")
            return recording.lesson

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        lesson = thread.submit(asyncio.run, record()).result()
    assert (lesson.start_url, outline(lesson)) == (form, [STEPS[0], STEPS[1], STEPS[4]])


def test_history_makes_the_same_lesson_after_the_fact(web, form):
    session = web._session
    history = History(session.workspace, session.masker)
    session.observers.append(history)
    with web.record("join") as recording:
        web.navigate(form)
        by_iris(web)
    assert web._do(history.lesson("join")) == recording.lesson
    tail = web._do(history.lesson("tail", last=2))
    assert (tail.start_url, outline(tail)) == (form, STEPS[-2:])
    history.clear()
    with pytest.raises(UsageError, match="nothing to save"):
        web._do(history.lesson("empty"))


def test_a_step_that_failed_is_left_out_and_recording_goes_on(new_browser, form):
    web = new_browser(timeout_ms=100)
    web.page.goto(form)
    with web.record("join") as recording:
        with pytest.raises(iris.ReplayError):
            web.form_input(Target("combobox", "Plan"), "Gold")
        web.page.check("#terms")
    assert outline(recording.lesson) == [STEPS[3]]


def test_a_block_that_raises_saves_nothing_and_leaves_no_listener(web, form):
    def listeners():
        tab = web._do(web._session.workspace.tab())
        window = web._do(tab.evaluate(web._do(tab.document()), "window"))["objectId"]
        found = web._do(tab.send("DOMDebugger.getEventListeners", {"objectId": window}))["listeners"]
        return sorted(listener["type"] for listener in found), len(tab.listeners)

    web.navigate(form)
    web.map()
    before = listeners()
    with pytest.raises(ZeroDivisionError), web.record("broken"):
        assert listeners() != before
        with pytest.raises(UsageError, match="recording already"), web.record("inner"):
            pass
        raise ZeroDivisionError
    assert listeners() == before
    web.reload()
    web.map()
    assert listeners() == before
    assert web.lessons.list_lessons() == []


def test_recording_on_a_borrowed_page_leaves_it_usable(web, site, form):
    page = web.page.context.new_page()
    page.goto(form)
    with iris.attach(page) as borrowed, borrowed.transaction("Record", know=0.9, uncertainty=0.1):  # noqa: SIM117
        with borrowed.record("join") as recording:
            by_playwright(borrowed)
    page.goto(form)
    page.click("button")
    assert (outline(recording.lesson), len(site.writes)) == (STEPS, 2)
