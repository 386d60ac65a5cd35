"""Conditions, loops, calls and handlers. What the server received is the judge."""

import datetime
import json
import time
from pathlib import Path

import pyotp
import pytest

from iris import GateDenied, ReplayError, UsageError
from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.validation import check_lesson
from tests.support.docs import blocks

SEND = "<script>const send = (body) => fetch('/save', {method: 'POST', body})</script>"
FORM = f"""{SEND}<label>Name <input id=n></label><label>Email <input id=e value=old></label>
<button onclick="send(n.value + ' ' + e.value).then(() => o.value = n.value)">Save</button><output id=o></output>"""
SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"


def step(action, name=None, value=None, **more):
    return {"action_type": action, "element_name": name, "action_value": value, **more}


def lesson(url, *steps, name="job", **more):
    return BrowserLesson.model_validate({"name": name, "start_url": url, "steps": steps, **more})


def saved(site):
    return [body for _, path, body in site.writes if path == "/save"]


def failure(web, job, params=None):
    with pytest.raises(ReplayError) as raised:
        web.replay(job, params)
    return raised.value


SAVE = step("click", "Save")


@pytest.fixture
def web(new_browser):
    browser = new_browser(timeout_ms=2_000)
    browser._session.reports = False
    return browser


def test_a_loop_enters_each_item_and_gives_an_output_a_turn(web, site):
    body = [
        step("type", "Name", "{{person.name}}"),
        step(
            "if",
            when={"subject": "{{person.age}}", "condition": "greater", "action_value": 17},
            steps=[SAVE, step("extract", element_selector="#o", output="kept")],
        ),
    ]
    job = lesson(site.page(FORM), step("for_each", items="{{people}}", steps=body, **{"as": "person"}))
    people = [{"name": "Ann", "age": 30}, {"name": "Kid", "age": 9}, {"name": "{{person.age}}", "age": 18}]
    result = web.replay(job, {"people": people})
    assert saved(site) == ["Ann old", "{{person.age}} old"]
    assert result.outputs == {"kept": ["Ann", None, "{{person.age}}"]}
    assert [(s.step, s.path) for s in result.steps[:5]] == [
        (1, "1"),
        (1, "1[1].1"),
        (1, "1[1].2"),
        (1, "1[1].2.1"),
        (1, "1[1].2.2"),
    ]
    assert len(web._session.traces.get_spans(result.trace_id)) == len(result.steps) + 1


def test_a_value_that_no_step_has_set_is_refused_and_never_typed(web, site):
    job = lesson(site.page(FORM), step("for_each", items=[{"a": 1}], steps=[step("type", "Name", "{{item.b}}")]))
    error = failure(web, job)
    assert (error.reason, error.result.failed_step.path, web.page.input_value("#n")) == (
        "missing_parameter",
        "1[1].1",
        "",
    )


def test_resuming_a_loop_goes_on_in_its_turn_and_repeats_no_write(web, site):
    url = site.page(
        SEND + "".join(f"<button onclick=send(this.id) id=b{at}>{name}</button>" for at, name in enumerate("ABBC"))
    )
    error = failure(
        web, lesson(url, step("for_each", items=list("ABC"), steps=[step("click", "{{item}}", timeout_ms=200)]))
    )
    assert error.result.failed_step.path == "1[2].1" and "Step 1[2].1" in str(error)
    assert web.resume(error.result, error.candidates[1]).ok and saved(site) == ["b0", "b2", "b3"]


def test_repeat_runs_while_its_condition_holds_and_fails_at_its_limit(web, site):
    url = site.page(
        f'{SEND}<button onclick="send(++window.n); n == 3 && this.remove()">More</button><script>n = 0</script>'
    )
    more = {"when": {"element_name": "More"}, "steps": [step("click", "More")]}
    assert web.replay(lesson(url, step("repeat", **more))).steps[0].output == 3
    assert failure(web, lesson(url, step("repeat", max_times=2, **more))).reason == "too_many_turns"
    assert saved(site) == ["1", "2", "3", "1", "2"]


@pytest.mark.parametrize("search", ["find()", "setTimeout(find, 300)"])
def test_a_condition_after_a_slow_search_does_not_take_not_loaded_for_absent(web, site, search):
    site.routes["/find"] = lambda _: time.sleep(1.2) or (200, {}, "<a href=#>Ann</a>")
    find = "<script>const find = async () => hits.innerHTML = await (await fetch('/find')).text()</script>"
    url = site.page(f"{FORM}{find}<button onclick='{search}'>Search</button><p id=hits></p>")
    branch = step("if", when={"element_role": "link", "element_name": "Ann"}, steps=[], else_steps=[SAVE])
    assert web.replay(lesson(url, step("click", "Search"), branch)).ok and saved(site) == []


def test_an_ambiguous_condition_or_optional_target_is_a_refusal_and_an_absent_one_is_skipped(web, site):
    url = site.page(FORM + "<button>Close</button>" * 2)
    assert (
        failure(web, lesson(url, step("if", when={"element_name": "Close"}, else_steps=[SAVE]))).reason == "ambiguous"
    )
    assert failure(web, lesson(url, step("click", "Close", optional=True), SAVE)).reason == "ambiguous"
    result = web.replay(lesson(url, step("click", "Closed", optional=True), SAVE))
    assert [each.status for each in result.steps] == ["skipped", "done"] and saved(site) == [" old"]


def test_an_empty_value_leaves_its_field_alone_and_dates_are_filled_in(web, site):
    steps = step("type", "Name", "{{today+7|%d/%m/%Y}} {{today}}"), step("type", "Email", "{{email}}"), SAVE
    job = lesson(site.page(FORM), *steps, parameters={"email": {"skip_if_empty": True}})
    before = datetime.date.today()
    web.replay(job, {"email": ""}), web.replay(job, {"email": "new", "today": "given"})
    days = {before, datetime.date.today()}
    assert saved(site)[0] in {f"{day + datetime.timedelta(7):%d/%m/%Y} {day} old" for day in days}
    assert saved(site)[1].endswith(" given new")


@pytest.mark.parametrize(
    ("fields", "holds"),
    [
        ({"element_role": "listitem", "condition": "count", "action_value": 2}, True),
        ({"element_selector": "li", "condition": "count", "action_value": 3}, False),
        ({"element_selector": "b", "condition": "greater", "action_value": 1234}, True),
        ({"element_selector": "b", "condition": "less", "action_value": 1000}, False),
        ({"condition": "matches", "action_value": r"Total \d"}, True),
        ({"subject": "a" * 99 + "!", "condition": "matches", "action_value": "^(a+)+$"}, False),
    ],
)
def test_conditions_count_compare_and_match(web, site, fields, holds):
    url = site.page("<ul><li>One<li>Two</ul>Total <b>1,234.50 €</b>")
    assert web.replay(lesson(url, step("if", when=fields))).steps[0].output is holds


BANNER = "<dialog id=d aria-label=News><button onclick=d.close()>Close</button></dialog>"
CLOSE = {"when": {"element_role": "dialog", "element_name": "News"}, "steps": [step("click", "Close")]}


def test_a_handler_clears_a_banner_that_comes_midway_and_one_that_never_goes_ends_the_run(web, site):
    steps = step("type", "Name", "Ann"), SAVE
    result = web.replay(
        lesson(
            site.page(
                f"{FORM}{BANNER}<script>n.oninput = () => d.open || d.showModal()</script>".replace(
                    "oninput", "onkeyup"
                )
            ),
            *steps,
            handlers=[CLOSE],
        )
    )
    assert [each.path for each in result.steps] == ["1", "2.handler1[1].1", "2"] and saved(site) == ["Ann old"]
    stubborn = site.page(f"{FORM}{BANNER}<script>d.showModal(); d.close = () => {{}}</script>")
    assert failure(web, lesson(stubborn, *steps, handlers=[CLOSE])).reason == "too_many_turns"


def behind_codes(site, monkeypatch, page, *, period, window, visits):
    """Serve `page` at /form to a login that takes each code once, and lapses. Gives the codes that it took."""
    Path("iris.toml").write_text("[secrets.code]\ntotp = true\n")
    monkeypatch.setenv("IRIS_SECRET_CODE", f"otpauth://totp/x?secret={SEED}&period={period}")
    left, codes = [0], []

    def login(request):
        code = request.body.partition("=")[2]
        if not pyotp.TOTP(SEED, interval=period).verify(code, valid_window=window) or code in codes:
            return "<form method=post><label>Code <input name=code></label><button>Log in</button></form>"
        codes.append(code)
        left[0] = visits
        return 303, {"Location": site.page("Home", "/home")}, ""

    def form(_):
        left[0] -= 1
        return page if left[0] >= 0 else (303, {"Location": "/login"}, "")

    site.routes |= {"/login": login, "/form": form}
    return codes


def test_a_lapsed_login_is_renewed_in_a_loop_with_a_fresh_code_each_time(new_browser, site, monkeypatch):
    codes = behind_codes(site, monkeypatch, FORM, period=2, window=2, visits=2)
    web = new_browser()
    web.lessons.save(
        lesson(f"{site.origin}/login", step("type", "Code", "{{code}}"), step("click", "Log in"), name="log_in")
    )
    body = [step("navigate", value="/form"), step("type", "Name", "{{item}}"), SAVE]
    handler = {"when": {"element_name": "Log in"}, "steps": [step("call", lesson="log_in")]}
    result = web.replay(
        lesson(None, step("call", lesson="log_in"), step("for_each", items=list("ABC"), steps=body), handlers=[handler])
    )
    assert saved(site) == ["A old", "B old", "C old"] and len(codes) == 2
    assert not any(secret in result.model_dump_json() for secret in (SEED, *codes))


def test_a_secret_stays_masked_and_bound_through_a_call(new_browser, site, monkeypatch):
    Path("iris.toml").write_text(f'[secrets.key]\norigins = ["{site.origin}"]\n')
    monkeypatch.setenv("IRIS_SECRET_KEY", "hunter2-hunter2")
    web, url = new_browser(), site.page(FORM, "/form")
    read = step("extract", element_selector="#o", output="echo")
    web.lessons.save(lesson("{{site}}/form", step("type", "Name", "{{text}}"), SAVE, read, name="enter"))
    job = lesson(
        url,
        step("call", lesson="enter", params={"text": "{{key}}", "site": "{{site}}"}),
        step("assert", subject="{{echo}}", value="••••"),
    )
    assert "hunter2" not in web.replay(job, {"site": site.origin}).model_dump_json()
    assert failure(web, job, {"site": site.other_origin}).reason == "policy_denied"
    assert saved(site) == ["hunter2-hunter2 old"]


def test_each_step_inside_passes_the_gate_and_a_dry_run_stops_at_the_first_write(web, site):
    branch = step("if", when={"element_name": "Save"}, steps=[SAVE])
    job = lesson(site.page(FORM), step("for_each", items=[1, 2], steps=[branch]))
    assert [each.path for each in web.replay(job, dry_run=True).steps] == ["1", "1[1].1", "1[1].1.1"]
    with pytest.raises(GateDenied):
        web.replay(job, on_step=lambda done: done.path == "1[1].1.1" and web.sentinel.postflight(know=1, uncertainty=0))
    assert len(saved(site)) == 1


def test_a_recorded_dismissal_is_optional_and_a_confirmation_is_not(web, site):
    ask = "<button onclick=q.showModal()>Remove</button><dialog id=q><button onclick=q.close()>Yes</button></dialog>"
    web.navigate(site.page(f"{FORM}{ask}{BANNER}<script>d.showModal()</script>", "/form"))
    with web.record("job") as recording:
        for name in ("Close", "Remove", "Yes", "Save"):
            web.page.get_by_role("button", name=name).click()
    assert [each.optional for each in recording.lesson.steps] == [True, False, False, False]
    site.page(FORM + ask, "/form")
    assert web.replay("job").ok and len(saved(site)) == 2
    site.page(
        f"{FORM}{ask}{BANNER}<script>onpointerup = () => window.shown ||= !d.showModal()</script>".replace(
            "onpointerup", "q.onclose"
        ),
        "/form",
    )
    assert web.replay("job").ok and len(saved(site)) == 3


def test_checking_lists_every_problem_with_its_path_and_refuses_a_cycle(web, capsys):
    loop = step("for_each", items=[1], steps=[step("click"), step("if", else_steps=[step("key")])])
    Path("job.json").write_text(json.dumps({"name": "job", "steps": [loop]}))
    assert main(["lessons", "check", "job.json"]) == 1
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()[1:4]] == ["1.1", "1.2", "1.2.else.1"]
    for name, other in ("ab", "ba"):
        web.lessons.save(lesson(None, step("call", lesson=other), name=name))
    with pytest.raises(UsageError, match="a > b > a"):
        web.replay("a")
    deep = SAVE
    for _ in range(17):
        deep = step("if", when={"element_name": "x"}, steps=[deep])
    with pytest.raises(UsageError, match="16 deep"):
        web.replay(lesson(None, deep))


def test_the_lesson_in_the_docs_is_sound():
    check_lesson(BrowserLesson.model_validate_json(blocks("docs/flow.md", "json")[0]))
