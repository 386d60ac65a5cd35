import json
import time

import pydantic
import pytest

import iris
from iris.lessons.browser_schema import BrowserLesson

LOGIN = """<form method=post action=/in><input aria-label=User name=u><input aria-label=Key type=password name=p>
<button>Enter</button></form>"""


def typing(name, value):
    return {"action_type": "type", "element_role": "textbox", "element_name": name, "action_value": value}


def clicking(name):
    return {"action_type": "click", "element_role": "button", "element_name": name}


LESSON = BrowserLesson(
    name="login", steps=[typing("User", "{{user}}"), typing("Key", "open-sesame"), clicking("Enter"), clicking("Next")]
)


def test_plan_is_frozen_serialisable_and_holds_no_password(web, site):
    site.page("<button>Next</button>", "/in")
    web.navigate(site.page(LOGIN))
    match = web.match(LESSON, params={"user": "ines"})
    assert [(m.deferred, m.element is not None) for m in match.matches] == [
        (False, True),
        (False, True),
        (True, True),
        (True, False),
    ]
    plan = web.compile(match)
    with pytest.raises(pydantic.ValidationError):
        plan.coverage = 0
    text = plan.model_dump_json()
    assert "open-sesame" not in text + repr(plan)
    with pytest.raises(iris.UsageError, match="secret_of_step_2"):
        web.execute(iris.BatchPlan.model_validate_json(text))
    result = web.execute(plan)
    assert site.writes == [("POST", "/in", "u=ines&p=open-sesame")]
    assert web.verify(result).ok
    assert "open-sesame" not in result.model_dump_json()


def test_lesson_that_does_not_fit_is_refused_before_any_step(new_browser, site):
    browser = new_browser(timeout_ms=200)
    browser.navigate(site.page("<input id=u aria-label=User>"))
    with pytest.raises(iris.IrisError, match="coverage 50%"):
        browser.compile(browser.match(LESSON))
    with pytest.raises(iris.ReplayError, match=r'Step 2 .* textbox "Key"'):
        browser.replay(LESSON, {"user": "ines"})
    assert browser.page.evaluate("u.value") == ""


def test_replay_waits_for_the_page_to_come_up(web, site):
    site.page("<button>Next</button>", "/in")
    web.navigate(
        site.page(f"<body><script>setTimeout(() => document.body.innerHTML = {json.dumps(LOGIN)}, 400)</script>")
    )
    assert web.replay(LESSON, {"user": "ines"}).ok


def test_twin_that_appears_in_mid_plan_stops_it(new_browser, site):
    browser = new_browser(timeout_ms=300)
    browser.navigate(
        site.page('<button onclick="this.after(pay.cloneNode(true))">More</button><button id=pay>Pay</button>')
    )
    with pytest.raises(iris.ReplayError) as refusal:
        browser.replay(BrowserLesson(name="pay", steps=[clicking("More"), clicking("Pay")]))
    assert (refusal.value.reason, len(refusal.value.candidates)) == ("ambiguous", 2)
    resumed = browser.resume(refusal.value.result, refusal.value.candidates[1])
    assert [step.status for step in resumed.steps] == ["done", "done"]
    assert browser.page.get_by_text("Pay").count() == 2  # "More" was not clicked again


def test_write_that_the_server_rejects_fails_the_run(web, site):
    site.routes["/in"] = (403, {}, "<button>Next</button>")
    web.navigate(site.page(LOGIN))
    with pytest.raises(iris.ReplayError, match="answered 403") as failure:
        web.replay(BrowserLesson(name="login", steps=[clicking("Enter")]))
    assert not failure.value.result.verification.ok


def test_run_is_a_trace_and_each_step_a_span_with_its_verdict(web, site):
    site.page("<button>Next</button>", "/in")
    web.navigate(site.page(LOGIN))
    result, store = web.replay(LESSON, {"user": "ines"}), web._session.traces
    assert store.get_trace(result.trace_id).metadata["status"] == "ok"
    assert [(span.name, span.status_code) for span in store.get_spans(result.trace_id)] == [("type", "OK")] * 2 + [
        ("click", "OK")
    ] * 2
    assert sorted(verdict.call for verdict in store.get_verdicts(result.trace_id)) == [
        "click",
        "click",
        "execute",
        "type",
        "type",
    ]


def test_step_waits_for_the_write_that_its_first_request_leads_to(web, site):
    site.page("token", "/token")
    site.routes["/save"] = lambda _: time.sleep(0.2) or "saved"
    web.navigate(
        site.page("<button onclick=\"fetch('/token').then(() => fetch('/save', {method: 'POST'}))\">Save</button>")
    )
    assert [(write.method, write.status) for write in web.click(iris.Target("button")).effects.writes] == [
        ("POST", 200)
    ]
