import pytest

from iris.errors import UsageError
from iris.lessons.devtools import import_recording
from iris.lessons.wording import describe_step

START = {"type": "navigate", "url": "https://shop.test/login"}
USER = [["aria/User name:"], ["#id_user"], ['xpath///*[@id="id_user"]'], ["pierce/#id_user"]]
PASSWORD = [["#pwd"], ["text/hunter2"]]


def at(kind, selectors, **fields):
    return {"type": kind, "target": "main", "selectors": selectors, **fields}


def keys(*names):
    return [{"type": "keyDown", "key": name} for name in names] + [{"type": "keyUp", "key": name} for name in names]


def leading_to(url):
    return {"assertedEvents": [{"type": "navigation", "url": url, "title": ""}]}


def lines(*steps):
    return [describe_step(step) for step in import_recording({"title": "t", "steps": [START, *steps]}).steps]


def test_login_becomes_a_clean_lesson_without_the_password():
    steps = [
        {"type": "setViewport", "width": 1400, "height": 900},
        {**START, **leading_to(START["url"])},
        at("click", USER),
        at("change", USER, value="marai"),
        *keys("Backspace"),
        at("change", USER, value="maria"),
        at("click", PASSWORD),
        *keys("Shift", "H"),
        at("change", PASSWORD, value="hunter2"),
        *keys("2"),
        at("click", PASSWORD),
        {"type": "keyDown", "key": "Enter", **leading_to("https://shop.test/u/41/maria?p=hunter2")},
        {"type": "keyUp", "key": "Enter"},
        at("click", [['aria/maria[role="link"]'], ["tr:nth-of-type(3) a"]]),
        {"type": "navigate", "url": "https://shop.test/out?p=hunter2"},
    ]
    lesson = import_recording({"title": "Log in!", "steps": steps})
    assert (lesson.name, lesson.start_url, lesson.domain) == ("log_in", "https://shop.test/login", "shop.test")
    assert [describe_step(step) for step in lesson.steps] == [
        'type "User name:" with "{{user_name}}"',
        'type at "#pwd" with "{{pwd}}"',
        'click at "#pwd"',
        'key "Enter"',
        'click link "{{user_name}}"',
        'navigate "/out?p={{pwd}}"',
    ]
    assert lesson.steps[3].expect.url == "/u/*/{{user_name}}"
    assert lesson.steps[4].element_selector is None
    assert (lesson.parameters["user_name"].default, lesson.parameters["pwd"].secret) == ("maria", True)
    assert "hunter" not in lesson.model_dump_json()


@pytest.mark.parametrize(
    ("selectors", "target"),
    [
        ([["aria/Search", 'aria/[role="image"]'], ["svg"]], '"Search"'),
        ([["aria/Blue mug", 'aria/Remove[role="button"]']], 'button "Remove" in "Blue mug"'),
        ([["my-app", "#go"]], 'at "my-app >> #go"'),
        (["pierce/#go"], 'at "#go"'),
        ([["div.x"], ["text/Sign up"]], '"Sign up"'),
        ([["div.x"], ["text/Sign up for the"]], 'at "div.x"'),
        ([["xpath//html/body/div[2]/a"]], 'at "html > body > div:nth-of-type(2) > a"'),
        ([["aria/{{x}}"]], '"{{{{x}}"'),
    ],
)
def test_each_kind_of_selector_describes_the_element(selectors, target):
    assert lines(at("click", selectors, frame=[0])) == [f"click {target}"]


def test_raw_input_is_merged_into_what_was_meant():
    row, box, file = [["aria/Row"]], [["aria/Gift"]], [["#photo"]]
    assert lines(
        at("click", row),
        at("doubleClick", row),
        at("click", row, button="secondary"),
        *keys("Control", "Enter"),
        at("click", box),
        at("change", box, value="on"),
        at("click", file),
        at("change", file, value="C:\\fakepath\\me.png"),
        {"type": "scroll", "y": 300},
        {"type": "scroll", "y": 200},
        at("waitForElement", row, visible=False),
        at("waitForElement", box, properties={"checked": True}),
    ) == [
        'double_click "Row"',
        'right_click "Row"',
        'key "Control+Enter"',
        'click "Gift"',
        'upload at "#photo" with "{{photo}}"',
        'scroll "300"',
        'scroll "-100"',
        'assert "Row" absent',
        'assert "Gift" checked',
    ]


def test_a_key_counts_as_held_for_the_clicks_before_its_release():
    (down, up), row = keys("Shift"), at("click", [["aria/Row"]])
    assert lines(down, row, up, row, down, row) == ['click "Row" holding Shift', 'click "Row"', 'click "Row"']


def test_a_shortcut_before_typing_is_kept_and_the_typing_s_own_keys_are_not():
    search = at("change", [["aria/Search"]], value="hi")
    assert lines(*keys("/"), *keys("h"), *keys("i"), search) == ['key "/"', 'type "Search" with "{{search}}"']
    assert lines(*keys("h"), *keys("Control", "a"), search) == ['type "Search" with "{{search}}"']


def test_the_recording_s_timeout_serves_the_steps_that_have_none():
    steps = [START, at("click", USER), at("hover", USER, timeout=900)]
    assert [step.timeout_ms for step in import_recording({"timeout": 9000, "steps": steps}).steps] == [9000, 900]


def test_steps_in_a_pop_up_switch_tabs():
    first, second = "https://pay.test/", "https://pay.test/done"
    assert lines(
        at("click", [["aria/Pay"]], target=first, **leading_to(second)),
        {"type": "close", "target": second},
        at("click", [["aria/Home"]]),
    ) == ['tab "latest"', 'click "Pay"', 'tab "close"', 'tab "1"', 'click "Home"']


def test_check_that_cannot_be_imported_is_reported():
    lesson = import_recording({"steps": [START, {"type": "waitForExpression", "expression": "1"}]}, "named")
    assert (lesson.name, lesson.metadata) == ("named", {"not_imported": ["step 2: waitForExpression"]})


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (None, "no list of `steps`"),
        ([], "nothing to replay"),
        ([START, {"type": "customStep"}], 'step 2: Iris has no action for "customStep"'),
        ([at("click", [])], "step 1: it has no ARIA, text or CSS selector"),
        ([at("change", USER, value=["hunter2"])], "step 1: `value`"),
        ([{"action_type": "click"}], "Iris lesson already"),
    ],
)
def test_bad_recording_is_refused_by_cause(steps, words):
    with pytest.raises(UsageError, match=words) as caught:
        import_recording({"steps": steps})
    assert caught.value.reason == "bad_recording"
    assert "hunter2" not in str(caught.value)
