import json
import os
import re
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris.errors import UsageError
from iris.lessons.files import MAX_FILE_BYTES, json_schema
from iris.lessons.storage import LessonStore, read_lesson
from iris.lessons.url_patterns import matches, pattern_problem, required_text
from iris.lessons.validation import check_step
from tests.lessons.build import lesson, step
from tests.support.docs import ROOT, blocks


@pytest.fixture
def store(tmp_path):
    return LessonStore(tmp_path)


def names(lessons):
    return [found.name for found in lessons]


def test_saved_file_is_short_and_loads_as_it_was(store):
    saved = lesson(step("click", "Später", order=2), step("type", "Note", ""))
    assert json.loads(store.save(saved).read_text(encoding="utf-8")) == {
        "format_version": 3,
        "name": "job",
        "steps": [
            {"order": 2, "action_type": "click", "element_name": "Später"},
            {"order": 0, "action_type": "type", "element_name": "Note", "action_value": ""},
        ],
    }
    assert store.load("job") == store.resolve(str(store.path("job"))) == store.resolve("job.json") == saved
    assert [s.element_name for s in saved.ordered_steps()] == ["Note", "Später"]
    store.delete("job")
    assert os.listdir(store.folder) == []


def test_secret_default_is_never_written_but_a_literal_password_is_kept(store):
    path = store.save(
        lesson(step("type", "Password", "mine"), parameters={"key": {"secret": True, "default": "hunter2"}})
    )
    assert "hunter2" not in path.read_text()
    assert store.load("job").steps[0].action_value == "mine"


def test_copied_file_is_a_lesson_of_its_own(store):
    store.path("copy").write_bytes(store.save(lesson()).read_bytes())
    assert store.save(store.load("copy")) == store.path("copy")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_hand_written_file_reads_like_a_clean_one(store, encoding):
    text = """{"$schema": "x", "name": "job", "parameters": {"price": 19.90},\r\n "steps": [
        {"order": 5, "action_type": "TYPE", "element_name": "Prix €", "action_value": 19.90},\r
        {"action_type": "Form-Input", "element_name": 42, "action_value": true},
        {"order": 1, "action_type": "doubleClick", "element_role": "Button"}]}"""
    store.path("job").write_bytes(text.encode(encoding))
    assert store.load("job") == lesson(
        step("type", "Prix €", "19.90", order=5),
        step("form_input", "42", "true", order=5),
        step("double_click", element_role="button", order=1),
        parameters={"price": {"default": "19.90"}},
    )


@pytest.mark.parametrize(
    ("content", "reason", "words"),
    [
        ("", "bad_lesson", "empty"),
        ('{"name": "job",\n "steps": [hunter2]}', "bad_lesson", "line 2, column 12"),
        ("[]", "bad_lesson", "must be a JSON object"),
        ("[" * 100_000, "bad_lesson", "nested too deeply"),
        ('{"name": "é"}'.encode("latin-1"), "bad_lesson", "Save it as UTF-8"),
        ('{"name": "a", "name": "b"}', "bad_lesson", "twice"),
        (" " * (MAX_FILE_BYTES + 1), "lesson_too_large", "5 MB"),
        ({"format_version": 4, "novelty": 1}, "newer_format", "Upgrade Iris"),
        ({"url_pattern": "(a"}, "bad_lesson", "`url_pattern`"),
        ({"parameters": {"key": {"secret": True, "default": "hunter2"}}}, "bad_lesson", "has a `default`"),
        ({"parameters": {"to": {"secrt": True}}}, "bad_lesson", "Did you mean `secret`?"),
        ({"steps": ["hunter2"]}, "bad_lesson", "step 1: it should be a JSON object"),
        ({"steps": [{"action": "click"}]}, "bad_lesson", 'step 1: unknown key "action". Did you mean `action_type`?'),
        ({"steps": [{"action_type": "type", "value": "hunter2"}]}, "bad_lesson", "Did you mean `action_value`?"),
        ({"steps": [{"action_type": "clik"}]}, "bad_lesson", "Did you mean `click`?"),
        ({"steps": [{"action_type": "type", "action_value": ["hunter2"]}]}, "bad_lesson", "step 1: `action_value`"),
        (
            {"steps": [{"action_type": "back"}, {"action_type": "wait", "action_value": "hunter2"}]},
            "bad_lesson",
            "step 2",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_file_is_refused_by_cause_and_hides_no_other(store, content, reason, words):
    content = json.dumps({"name": "bad", **content}) if isinstance(content, dict) else content
    store.path("bad").write_bytes(content.encode() if isinstance(content, str) else content)
    store.save(lesson(domain="shop.test"))
    with pytest.raises(UsageError) as caught:
        store.load("bad")
    message = str(caught.value)
    assert caught.value.reason == reason
    assert "bad.json" in message and words in message and "hunter2" not in message
    assert store.list_lessons() == names(store.search_by_url("https://shop.test/")) == ["job"]
    assert str(store.problems()["bad"]) == message


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (step("click"), "names no element"),
        (step("type", "Name"), "`action_value` is missing"),
        (step("navigate", value=" "), "a URL"),
        (step("wait"), "needs an element"),
        (step("wait", value="nan"), "seconds"),
        (step("scroll", value="down"), "pixels"),
        (step("resize", value="0x10"), "1280x800"),
        (step("dialog", value="ok"), "accept"),
        (step("tab", value="0"), "from 1"),
        (step("drag", "Card"), "either `to`"),
        (step("drag", "Card", to={}), "`to` names no element"),
        (step("extract", "Total"), "`output`"),
        (step("extract", value="@href", output="x"), "names no element"),
        (step("assert"), '"visible" needs an element'),
        (step("assert", condition="url"), "`action_value` is missing"),
        (step("click", "Go", condition="visible"), "assert steps only"),
    ],
)
def test_step_without_what_its_action_needs_is_refused(bad, words):
    with pytest.raises(UsageError, match=rf"^Step 3 .*{re.escape(words)}"):
        check_step(bad, 3)


@pytest.mark.parametrize("name", ["", "../up", "a/b", "a\\b", "C:x", "NUL", "com1.txt", ".hidden", "a\0", "x" * 300])
def test_name_that_is_no_plain_file_name_is_refused(store, name):
    for call in (store.load, store.delete, store.resolve, lambda name: store.save(lesson(name=name))):
        with pytest.raises(UsageError) as caught:
            call(name)
        assert caught.value.reason == "bad_lesson_name"
    assert os.listdir(store.folder) == []


def test_unknown_name_suggests_a_near_one(store):
    store.save(lesson(name="add_user"))
    with pytest.raises(UsageError, match='Did you mean "add_user"'):
        store.resolve("add-usr")


def test_searches_find_the_lessons_that_apply(store):
    store.save(lesson(name="site", domain="Shop.test", tags=["weekly"]))
    store.save(lesson(name="login", domain="shop.test", url_pattern=r"shop\.test/log(in|on)"))
    store.save(lesson(step("click", "Pay now"), name="pay", start_url="https://shop.test/cart/"))
    store.save(lesson(name="slow", url_pattern="(a+)+$"))
    assert names(store.search_by_url("https://www.shop.test/login?x")) == ["login", "site"]
    assert names(store.search_by_url("https://shop.test/cart?x")) == ["pay", "site"]
    assert store.search_by_url("https://notshop.test/" + "a" * 5000 + "!") == []
    assert names(store.search_by_domain("SHOP.test:8080")) == ["login", "pay", "site"]
    assert names(store.search("NOW pay")) == ["pay"]
    assert names(store.search("weekly")) == ["site"]


def test_search_sees_changes_by_others(store):
    for number in range(250):
        store.path(f"n{number}").write_text(json.dumps({"name": "n", "url_pattern": f"/{number}/"}))
    assert names(store.search_by_url("http://x/7/")) == ["n7"]
    store.path("new").write_text('{"name": "new", "url_pattern": "/7"}')
    store.path("n7").unlink()
    assert names(store.search_by_url("http://x/7/")) == ["new"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"ab/.?|", r"\.", "b*", "a{0,1}", "(a)", "(b|/)", "[ab]", "^"]), max_size=5),
    st.text("ab./", max_size=5),
)
def test_short_cuts_never_change_what_a_pattern_matches(parts, url):
    pattern = "".join(parts)
    try:
        expected = bool(re.search(pattern, url))
    except re.error:
        return
    assert pattern_problem(pattern) is None
    assert (required_text(pattern) in url and matches(pattern, url)) == expected


WRITER = """
import os, sys
from iris.lessons.storage import LessonStore
from iris.lessons.browser_schema import BrowserLesson
store, who = LessonStore(sys.argv[1]), sys.argv[2]
if who == "dies":
    os.fsync = lambda _: os._exit(9)
for _ in range(8):
    store.save(BrowserLesson(name="job", description=who * 50_000))
    assert len(set(store.load("job").description)) == 1
store.save(BrowserLesson(name=who))
"""


def test_death_during_a_save_loses_nothing(store):
    store.save(lesson(description="old"))
    assert subprocess.run([sys.executable, "-c", WRITER, store.folder, "dies"]).returncode == 9
    assert (store.load("job").description, store.list_lessons(), store.problems()) == ("old", ["job"], {})


def test_four_processes_share_a_store(store):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, store.folder, who]) for who in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert sorted(os.listdir(store.folder)) == [f"{name}.json" for name in (*"abcd", "job")]


def test_published_schema_is_current_and_accepts_the_documented_lesson(tmp_path):
    published = json.loads((ROOT / "docs/lesson.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "run: iris lessons schema > docs/lesson.schema.json"
    (example,) = blocks("docs/lessons.md", "json")
    jsonschema.validate(json.loads(example), published)
    (tmp_path / "a.json").write_text(example)
    assert len(read_lesson(tmp_path / "a.json").steps) == 4


def test_documented_examples_run(tmp_path, monkeypatch):
    monkeypatch.setenv("IRIS_PROJECT_DIR", str(tmp_path))
    for block in blocks("docs/lessons.md", "python"):
        exec(block, {})
    assert (tmp_path / ".empirica/iris-lessons/github_login.json").is_file()
