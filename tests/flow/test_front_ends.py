"""A tree of steps in reports, plans, listings and bulk runs."""

import datetime
from pathlib import Path

import pytest

from iris import UsageError
from iris.bulk import run_rows
from iris.bulk.policies import settings_for
from iris.bulk.records import Instructions
from iris.bulk.store import open_store
from iris.cli.run import describe
from iris.lessons.storage import LessonStore
from iris.policy.rules import Rules
from iris.pytest_plugin.rows import rows_beside
from iris.report import render_trace
from iris.runtime.one_time_codes import OneTimeCodes
from iris.settings import load_settings
from tests.bulk.desk import PATIENCE_S, family, kill, started, statuses
from tests.flow.test_control_flow import FORM, SAVE, SEED, failure, lesson, saved, step

SKIP = {"email": {"skip_if_empty": True, "default": "recorded"}}
SAVED = step("assert", value="{{item}}", element_selector="#o", condition="equals")


def test_a_report_folds_a_long_loop_but_for_the_turns_that_differ(web, site):
    rare = step("if", when={"subject": "{{item}}", "condition": "equals", "action_value": 70}, steps=[SAVE])
    body = [rare, step("type", "Email", "{{email}}"), step("assert", subject="{{item}}", condition="less", value=200)]
    job = lesson(site.page(FORM), step("for_each", items=list(range(1, 300)), steps=body), SAVE, parameters=SKIP)
    result = failure(web, job, {"email": ""}).result
    web.page.set_content(render_trace(web._session.traces, result.trace_id))
    assert web.page.inner_text(".outcome h2") == "Step 1[200].3 failed"
    assert web.page.locator(".folded").all_text_contents() == [
        "1[2-69]68 more turns: 136 steps done (68 skipped), 0 writes",
        "1[71-199]129 more turns: 258 steps done (129 skipped), 0 writes",
    ]
    assert web.page.locator(".steps > li").count() == 15 and "Skipped" in web.page.inner_text('[id="step-1[1].2"]')
    assert describe(result.steps[2]) == '1[1].2  type       element "Email"  (skipped)'


def test_progress_gives_an_if_s_answer_only_when_it_has_one(web, site):
    branches = [step("if", when={"element_name": name}, steps=[SAVE]) for name in ("Fax", "Twin")]
    result = failure(web, lesson(site.page(FORM + "<button>Twin</button>" * 2), *branches)).result
    assert ": no  (" in describe(result.steps[0])
    assert result.failed_step.path == "2" and ":" not in describe(result.failed_step)


def test_a_plan_shows_the_steps_inside_and_keeps_its_list(web, site):
    loop = step("for_each", items="{{people}}", steps=[step("type", "Name", "{{item.name}}"), SAVE])
    job = lesson(None, step("type", "Fax", "{{email}}"), loop, parameters=SKIP)
    web.navigate(site.page(FORM))
    plan = web.compile(web.match(job, params={"people": [{"name": "Ann"}, {"name": "Bo"}], "email": ""}))
    assert [(m.path, bool(m.element), m.deferred) for m in plan.matches] == [
        ("1", False, True),
        ("2.1", True, True),
        ("2.2", True, True),
    ]
    assert web.execute(type(plan).model_validate_json(plan.model_dump_json())).ok
    assert saved(site) == ["Ann old", "Bo old"]


def test_empirica_gets_every_step_of_a_tree():
    pytest.importorskip("empirica")
    branch = step("if", when={"element_name": "Save"}, else_steps=[step("click", "Close", optional=True)])
    job = lesson(None, branch, handlers=[{"when": {"element_name": "News"}, "steps": [SAVE]}])
    assert [(each.action, each.critical) for each in job.to_empirica().steps] == [
        ('1. if "Save" visible', True),
        ('1.else.1. click "Close" (optional)', False),
        ('Whenever "News" visible: handler1.1. click "Save"', True),
    ]


def test_a_collected_lesson_takes_an_empty_cell_and_a_column_named_today():
    job = lesson(None, step("type", "Email", "{{email}} {{today}}"), parameters=SKIP)
    Path("job.csv").write_text("email,today\n,then\n")
    assert [*rows_beside(Path("job.json"), job, load_settings()).values()] == [{"email": "", "today": "then"}]


def test_rows_call_lessons_skip_empty_cells_and_a_killed_loop_writes_nothing_twice(site):
    entering = step("type", "Name", "{{item}}"), step("type", "Email", "{{email}}"), SAVE, SAVED
    store = LessonStore()
    store.save(
        lesson(site.page(FORM), *entering, name="save", parameters={"email": {"skip_if_empty": True, "secret": True}})
    )
    given = {"item": "{{item}} {{today}} {{today+0|%Y}}", "email": "{{email}}"}
    loop = step("for_each", items="{{names}}", steps=[step("call", lesson="save", params=given)])
    store.save(lesson(None, loop, parameters={"email": {"skip_if_empty": True}}))
    Path("rows.csv").write_text('Names,Email,Today\n"A\nB\nC",ann@home,Mon\n"[""D"", ""E""]",,Tue\n')
    words = ["run", "job", "--data", "rows.csv", "--out", "out.csv", "--timeout-ms", "60000"]
    with started(words) as driver:
        site.routes["/save"] = lambda request: (request.body[0] == "B" and kill(family(driver.pid))) or "ok"
        driver.wait(PATIENCE_S)
    run_rows("job", "rows.csv", out="out.csv", resume=True)
    year = datetime.date.today().year
    assert saved(site) == [f"A Mon {year} ann@home", f"B Mon {year} ann@home", f"D Tue {year} old", f"E Tue {year} old"]
    assert statuses() == ["unknown", "done"]
    kept = (file for file in Path().rglob("*") if file.is_file() and file.name != "rows.csv")
    assert not [file for file in kept if b"ann@home" in file.read_bytes()], "the called lesson takes it as a secret"


def test_a_secret_that_a_called_lesson_lacks_is_asked_for_before_any_row():
    LessonStore().save(lesson("https://shop.example/", step("type", "Password", "{{pin}}"), name="enter"))
    Path("rows.csv").write_text("who\nAnn\n")
    with pytest.raises(UsageError, match="IRIS_SECRET_PIN"):
        run_rows(lesson(None, step("call", lesson="enter"), step("type", "Name", "{{who}}")), "rows.csv")


def test_a_worker_is_told_which_secrets_are_seeds_and_loosens_no_binding():
    Path("iris.toml").write_text("[secrets.shut]\norigins = []\n")
    origins = {"code": None, "shut": ("https://a.example",)}
    settings = settings_for(load_settings(), Instructions(lesson=lesson(None), secret_origins=origins, seeds=["code"]))
    assert settings.secrets["code"].totp
    Rules(settings).check_secret("code", "https://a.example/", from_environment=True)
    with pytest.raises(Exception, match="is bound to no site"):
        Rules(settings).check_secret("shut", "https://a.example/", from_environment=True)


def test_two_machines_never_claim_the_same_code():
    with open_store(load_settings()) as store:
        machines = [OneTimeCodes("code", SEED, Path(name), store.claim_once) for name in "ab"]
        assert [each._claim(period) for period in (1, 2) for each in machines] == [True, False] * 2
