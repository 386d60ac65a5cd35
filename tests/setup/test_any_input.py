"""Whatever a file holds, its reader gives a result or an IrisError."""

import contextlib
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from iris.bulk import read_rows
from iris.bulk.input.number_formats import shown_number, shown_text
from iris.errors import IrisError
from iris.evaluation.config import EvalConfig, read_config
from iris.lessons.browser_schema import BrowserActionType, BrowserLesson, BrowserLessonStep
from iris.lessons.devtools import import_recording
from iris.lessons.files import read_lesson, write_lesson
from iris.settings import Policy, Settings, load_settings

seeded = settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
READERS = {
    "lesson.json": lambda path: write_lesson(read_lesson(path), "copy.json"),
    "recording.json": import_recording,
    "rows.jsonl": read_rows,
    "rows.csv": read_rows,
    "iris.toml": lambda _: read_config(load_settings()),
}
WORDS = [
    "",
    "{{x}}",
    "{{",
    "http://[",
    "https://a.example/",
    "aria/Save",
    "new:",
    "(",
    "\0",
    "\ud800",
    "~none/x",
    "1e999",
]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS) | st.text(max_size=4)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=3,
)


def objects(keys, **required):
    others = st.dictionaries(st.sampled_from(sorted(keys)), VALUES, max_size=2)
    return st.tuples(st.fixed_dictionaries(required), others).map(lambda pair: pair[0] | pair[1])


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogatepass"))
    with contextlib.suppress(IrisError):
        READERS[name](name)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value or 0)


@pytest.mark.parametrize("depth", [150, 300, 600, 950, 20_000])
@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting(depth, opening):
    deep = opening * depth + "1" + ("]" if opening == "[" else "}") * depth
    read("rows.jsonl", f'{{"a": {deep}}}')
    for key in ("metadata", "steps", "parameters", "format_version"):
        read("lesson.json", f'{{"name": "a", "{key}": {{"a": {deep}}}}}')
    read("recording.json", f'{{"title": "a", "steps": [{{"type": "click", "selectors": {deep}}}]}}')
    read("iris.toml", f"[eval]\na = {deep.replace(':', '=')}")
    read("iris.toml", f"[eval{'.a' * min(depth, 2_000)}]")


@seeded
@given(st.sampled_from(sorted(READERS)), st.binary(max_size=24) | st.text('a,;"\n\r{}[]:=#\0\ufeffé', max_size=24))
def test_any_bytes(name, content):
    read(name, content)


ACTIONS = st.sampled_from([action.value for action in BrowserActionType])
STEPS = objects(BrowserLessonStep.model_fields, action_type=ACTIONS, action_value=SCALARS)


@seeded
@given(objects(BrowserLesson.model_fields, name=st.just("a"), steps=st.lists(STEPS, max_size=2)))
def test_any_lesson(data):
    read("lesson.json", json.dumps(data))


KINDS = "navigate click doubleClick change keyDown keyUp scroll hover setViewport waitForElement close"
FIELDS = (
    "url value key selectors frame target assertedEvents x y width height offsetX timeout count operator attributes"
)
SELECTORS = st.lists(st.lists(st.sampled_from(WORDS), max_size=2), max_size=2)
EVENTS = objects(FIELDS.split(), type=st.sampled_from(KINDS.split()), selectors=SELECTORS, url=st.sampled_from(WORDS))


@seeded
@given(objects(["title", "timeout"], title=st.just("a"), steps=st.lists(EVENTS, max_size=3)))
def test_any_recording(data):
    read("recording.json", json.dumps(data))


@seeded
@given(st.lists(VALUES | objects(WORDS), max_size=3))
def test_any_json_lines(values):
    read("rows.jsonl", "\n".join(map(json.dumps, values)))


@seeded
@given(objects(Settings.model_fields, policy=objects(Policy.model_fields), eval=objects(EvalConfig.model_fields)))
def test_any_settings(data):
    read("iris.toml", "\n".join(f"{key} = {toml(value)}" for key, value in data.items()))


@seeded
@given(st.floats() | st.integers(), st.text('0#?.,%;"\\_*@[]<=5E+/ $x', max_size=10))
def test_any_number_format_keeps_the_sign_and_the_text(value, pattern):
    assert shown_number(value, pattern).startswith("-") or not value < 0
    assert "abc" in shown_text("abc", pattern)


def test_a_workbook_cut_anywhere():
    openpyxl.Workbook().save("whole.xlsx")
    data = Path("whole.xlsx").read_bytes()
    for at in range(4, len(data), 400):
        read("rows.csv", data[:at] + data[at + 7 :])
