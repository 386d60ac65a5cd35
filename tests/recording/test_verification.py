"""A replay that clicked everything and achieved nothing fails. One that only met other noise does not."""

import pytest

from iris import ReplayError, Target

FORM = "<form method=post><label>Name <input name=name></label><button>Save</button></form>"
FETCH = """<label>Name <input id=field></label><div role=status id=note></div>
<button onclick="fetch('/api/items', {method: 'POST', body: field.value})
    .then(r => r.text()).then(t => note.innerHTML = t)">Save</button>"""


def record(web, url):
    web.navigate(url)
    with web.record("save") as recording:
        web.page.fill("input", "maria")
        web.page.click("button")
        web.page.wait_for_load_state()
    return recording.lesson


def answering(good, bad):
    return lambda request: FORM if request.command == "GET" else bad if "taken" in request.body else good


CAME_BACK = {
    "no redirect": ((303, {"Location": "/done"}, ""), FORM, "led to"),
    "redirect to the form": ((303, {"Location": "/done"}, ""), (303, {"Location": "/form"}, ""), "led to"),
    "error status": ("<p>Item 7</p>", (422, {}, FORM), "answered 422"),
    "an alert": ("<p>Item 7</p>", f"<p role=alert>That name is not free</p>{FORM}", "That name is not free"),
    "plain error text": ("<p>Item 7</p>", f"<p class=error>Pick another</p>{FORM}", "Pick another"),
    "no thanks": ("<p>Thank you, Maria.</p>", FORM, "came back"),
}


@pytest.mark.parametrize("case", CAME_BACK)
def test_a_form_that_came_back_fails_the_run(web, site, case):
    good, bad, words = CAME_BACK[case]
    site.page("Done", "/done")
    lesson = record(web, site.page(answering(good, bad), "/form"))
    assert web.replay(lesson, {"name": "ines"}).verification.checked
    lesson.steps[-1].timeout_ms = 1_000
    with pytest.raises(ReplayError, match=words) as failure:
        web.replay(lesson, {"name": "taken"})
    assert (failure.value.reason, failure.value.result.failed_step.step) == ("verification_failed", 2)


def test_a_message_that_is_the_only_witness_may_have_other_data_but_not_other_words(web, site):
    site.routes["/api/items"] = lambda request: (200, {}, f"Saved {request.body} as #A{len(site.requests)}X")
    lesson = record(web, site.page(FETCH))
    assert lesson.steps[1].expect.message.startswith("Saved {{name}}")
    assert web.replay(lesson, {"name": "ines"}).ok
    site.routes["/api/items"] = (200, {}, "maria was not saved")
    lesson.steps[-1].timeout_ms = 1_000
    with pytest.raises(ReplayError, match="maria was not saved"):
        web.replay(lesson)


def test_background_writes_are_not_required(web, site):
    noise = """<script>const send = (path) => fetch(path, {method: 'POST'});
        field.oninput = () => send('/api/drafts/9'); setInterval(() => send('/api/updates'), 40);
        addEventListener('click', () => { send('/analytics/event');
        navigator.sendBeacon('/b'); send('/api/drafts/9') })</script>"""
    web.navigate(site.page(FETCH + noise, "/form"))
    with web.record("save") as recording:
        with web.page.expect_response("**/api/updates"):
            web.type(Target("textbox", "Name"), "maria")
        web.click(Target("button", "Save"))
    typing, saving = recording.lesson.steps
    assert typing.expect.writes == []
    assert [write.url for write in saving.expect.writes] == ["/api/items"]
    site.page(FETCH, "/form")
    assert web.replay("save").ok


def test_ids_and_typed_values_in_a_path_may_differ(web, site):
    def create(request):
        path = f"/v2/team/{request.body[5:].lower().replace('+', '-')}/{len(site.requests)}f3a"
        site.page("Made", path)
        return FORM if request.command == "GET" else (303, {"Location": path}, "")

    web.navigate(site.page(create, "/form"))
    with web.record("save") as recording:
        web.type(Target("textbox", "Name"), "Blue Sky")
        web.click(Target("button", "Save"))
    assert recording.lesson.steps[1].expect.url == "/v2/team/*/*"
    assert "/team/red/" in web.replay("save", {"name": "Red"}).url
