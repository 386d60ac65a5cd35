"""A step that waits for a person."""

import pytest

from iris import IrisError, Target
from iris.lessons.browser_schema import BrowserLesson

PAGE = """<input type=checkbox aria-label="I am a person" onchange="order.disabled = false">
<button id=order disabled onclick="fetch('/order', {method: 'POST'})">Order</button>"""
STEPS = [
    {"action_type": "hand_over", "action_value": "Solve the captcha", "element_name": "Order", "timeout_ms": 200},
    {"order": 1, "action_type": "click", "element_name": "Order"},
]


def test_run_goes_on_once_a_person_has_done_the_task_and_nobody_is_asked_twice(new_browser, site):
    asked = []

    def person(question):
        asked.append(question)
        web.page.wait_for_timeout(300)  # Longer than the step may take.
        web.page.check("input")
        return True

    web = new_browser(approve=person)
    web.replay(BrowserLesson(name="order", start_url=site.page(PAGE), steps=STEPS))
    web.hand_over("Solve it again", Target("button", "Order"))
    assert len(site.writes) == 1 and [question.task for question in asked] == ["Solve the captcha"]


@pytest.mark.parametrize(
    ("approve", "reason", "said"),
    [
        (None, "needs_person", "nobody is there to ask"),
        (lambda _: False, "needs_person", "nobody said that it was done"),
        (lambda _: True, "disabled", "was done, but"),
    ],
)
def test_task_that_is_not_done_stops_the_run(new_browser, site, approve, reason, said):
    with pytest.raises(IrisError, match=said) as caught:
        new_browser(approve=approve).replay(BrowserLesson(name="order", start_url=site.page(PAGE), steps=STEPS))
    assert caught.value.reason == reason and "Solve the captcha" in str(caught.value) and site.writes == []
