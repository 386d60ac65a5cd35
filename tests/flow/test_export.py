"""Exported scripts with control flow. What the server received is the judge."""

import datetime
import subprocess
import sys
import time

import pytest

from iris import UsageError
from iris.lessons.script import export_script
from tests.flow.test_control_flow import BANNER, CLOSE, FORM, SAVE, SEND, behind_codes, lesson, saved, step

SAVED = step("assert", value="{{name}}", element_selector="#o", condition="equals")


@pytest.fixture
def run(web):
    def run(job, **values):
        script = export_script(job).replace("TIMEOUT_MS = 5_000", "TIMEOUT_MS = 30_000")  # for a loaded machine
        linted = subprocess.run(
            [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", "-"], input=script, text=True
        )
        assert linted.returncode == 0
        exec(script, names := {"__name__": "job"})
        names["run"](web.page, values)
        return values

    return run


def test_a_script_loops_branches_calls_and_skips(web, site, run):
    entering = step("type", "Name", "{{name}}"), step("type", "Email", "{{email}}"), SAVE, SAVED
    read = step("extract", element_selector="#o", output="kept")
    skip = {"email": {"skip_if_empty": True}}
    web.lessons.save(lesson(site.page(FORM), *entering, read, name="save", parameters=skip))
    call = step("call", lesson="save", params={"name": "{{person.name}}", "email": "{{person.email}}"})
    adult = step("if", when={"subject": "{{person.age}}", "condition": "greater", "action_value": 17}, steps=[call])
    last = step("call", lesson="save", params={"name": "{{kept.0}} {{today|%Y}}"})
    loop = step("for_each", items="{{people}}", steps=[adult], **{"as": "person"})
    people = '[{"name": "Ann", "age": 30, "email": ""}, {"age": 9}, {"name": "{{x}}", "age": 18, "email": "new"}]'
    assert run(lesson(None, loop), people=people)["kept"] == ["Ann", None, "{{x}}"]
    run(lesson(None, last), **{"kept.0": "Bo"})
    assert saved(site) == ["Ann old", "{{x}} new", f"Bo {datetime.date.today().year} old"]
    with pytest.raises(UsageError, match="without its `name`"):
        export_script(lesson(None, step("call", lesson="save")))


def test_a_script_waits_out_a_slow_search_and_stops_at_a_tie_or_an_endless_loop(site, run):
    site.routes["/find"] = lambda _: time.sleep(0.8) or (200, {}, "<a href=#>Ann</a>")
    find = "<script>const find = async () => hits.innerHTML = await (await fetch('/find')).text()</script>"
    url = site.page(f"{FORM}{find}<button onclick=find()>Search</button><p id=hits></p>{'<button>Twin</button>' * 2}")
    absent = step("if", when={"element_role": "link", "element_name": "Ann"}, else_steps=[SAVE])
    with pytest.raises(LookupError, match="2 elements fit"):
        run(lesson(url, step("click", "Search"), absent, step("if", when={"element_name": "Twin"}, else_steps=[SAVE])))
    url = site.page(f'{SEND}<button onclick="send(++window.n)">More</button><script>n = 0</script>')
    more = step("repeat", when={"element_name": "More"}, max_times=2, steps=[step("click", "More")])
    with pytest.raises(LookupError, match="after 2 turns"):
        run(lesson(url, step("click", "Accept", optional=True), more))
    assert saved(site) == ["1", "2"]


def test_a_script_clears_a_banner_and_logs_in_again_with_a_fresh_code(web, site, run, monkeypatch):
    page = f"{FORM}{BANNER}<script>d.showModal()</script>"
    codes = behind_codes(site, monkeypatch, page, period=1, window=30, visits=1)
    logging_in = step("type", "Code", "{{code}}"), step("click", "Log in"), step("assert", value="Home")
    web.lessons.save(lesson(f"{site.origin}/login", *logging_in, name="log_in"))
    body = [step("navigate", value="/form"), step("type", "Name", "{{name}}"), SAVE, SAVED]
    handlers = [CLOSE, {"when": {"element_name": "Log in"}, "steps": [step("call", lesson="log_in")]}]
    loop = step("for_each", items=["A", "B"], steps=body, **{"as": "name"})
    run(lesson(None, step("call", lesson="log_in"), loop, handlers=handlers))
    assert saved(site) == ["A old", "B old"] and len(codes) == 2
