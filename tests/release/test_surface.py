"""A program written against the release keeps working: all that it documents is still there, and takes the same."""

import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import iris
from fixtures.counting_app.app import CountingApp
from iris.reasons import REASONS
from iris.settings import load_settings
from tests.release import stored, surface

RELEASED = stored.load("surface.json")


def each(section):
    return [(key, words.split()) for key, words in RELEASED[section].items()]


def test_every_documented_name_can_be_imported():
    missing = [
        f"{path} {name}"
        for path, names in (*each("imports"), *each("members"))
        for owner in [surface.resolve(path)]
        for name in names
        if not hasattr(owner, name) and name not in getattr(owner, "__annotations__", ())
    ]
    assert missing == []


def test_a_name_with_two_import_paths_is_one_thing():
    for module, names in each("imports"):
        for name in set(names) & set(RELEASED["imports"]["iris"].split()) if module != "iris.async_api" else ():
            assert surface.resolve(f"{module}:{name}") is getattr(iris, name)


def broken_calls(old, new):
    """The ways in which a call that fits the old parameters may not fit the new ones."""

    def parts(words):
        star = next((at for at, word in enumerate(words) if word[0] == "*"), len(words))
        named = dict(word.partition("=")[::2] for word in words if word[0] != "*")
        stars = {word.count("*") for word in words if word[0] == "*" and word != "*"}
        return [word.partition("=")[0] for word in words[:star]], named, stars

    (old_order, old_named, old_stars), (order, named, stars) = parts(old), parts(new)
    faults = [name for name, was in old_named.items() if name not in named or was not in ("", named[name])]
    faults += [name for name, default in named.items() if name not in old_named and not default]
    if (order if 1 in old_stars else order[: len(old_order)]) != old_order:
        faults.append("order")
    return faults + ["*" * count for count in old_stars - stars]


@pytest.mark.parametrize(
    ("new", "faults"),
    [
        ("a b=1 c=2 * d=3 e=4 **more", []),
        ("a=0 b=1 d=3 **rest", []),
        ("a * b=1 d=3 **more", ["order"]),
        ("a b=2 * d=3 **more", ["b"]),
        ("a b=1 * d=3 e **more", ["e"]),
        ("a b=1", ["d", "**"]),
        ("async a b=1 * d=3 **more", ["async", "order"]),
    ],
)
def test_only_a_compatible_signature_passes(new, faults):
    assert broken_calls(["a", "b=1", "*", "d=3", "**more"], new.split()) == faults


def test_every_documented_call_takes_its_arguments():
    faults = {
        path: broken_calls(words.split(", "), surface.parameters(surface.resolve(path)))
        for path, words in RELEASED["calls"].items()
    }
    assert {path: found for path, found in faults.items() if found} == {}


def test_models_keep_their_fields_and_require_no_new_one():
    faults = []
    for path, words in each("models"):
        models = surface.models_at(path)
        for name in (word.rstrip("!") for word in words):
            if not any(name in model.model_fields or hasattr(model, name) for model in models):
                faults.append(f"{path} lost {name}")
        for name, field in models[0].model_fields.items() if len(models) == 1 else ():
            if field.is_required() and f"{name}!" not in words:
                faults.append(f"{path} requires {name}")
    assert faults == []


def test_errors_are_caught_by_the_same_handlers():
    assert all(issubclass(kind, iris.IrisError) for kind in (iris.UsageError, iris.GateDenied, iris.ReplayError))


def test_every_documented_reason_is_still_given():
    assert set(RELEASED["words"]["reasons"].split()) - REASONS == set()
    assert set(RELEASED["words"]["citation_error_kinds"].split()) - REASONS == set()


def test_settings_keep_their_keys_and_defaults():
    assert stored.lost(RELEASED["settings"], load_settings().model_dump(mode="json")) == []


def test_commands_keep_their_flags():
    missing = [f"{name} {flag}" for name, flags in each("commands") for flag in set(flags) - set(surface.flags(name))]
    assert missing == []


def test_success_failure_and_bad_usage_keep_their_exit_codes():
    Path("broken.json").write_text("{")
    assert surface.command("lessons", "check", str(stored.restore("first_order.json")))[0] == 0
    assert surface.command("lessons", "check", "broken.json")[0] == 1
    assert surface.command("run", "--no-such-flag")[0] == 2
    code, output = surface.command("run", "no_such_lesson", "--json")
    failure = json.loads(output)
    assert (code, failure["ok"], failure["reason"]) == (2, False, "lesson_not_found")
    assert "no_such_lesson" in failure["message"]


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX pipe")
def test_a_reader_that_left_is_exit_code_141():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        assert subprocess.run([*surface.IRIS, "lessons", "schema"], stdout=output).returncode == 141


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_is_exit_code_130():
    asked = threading.Event()

    class BlankSite(CountingApp):
        def respond(self, *_):
            asked.set()
            return 200, {}, ""

    with BlankSite().running() as app:
        lesson = {"name": "idle", "start_url": app.origin, "steps": [{"action_type": "wait", "action_value": "60"}]}
        Path("idle.json").write_text(json.dumps(lesson))
        # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with subprocess.Popen([*surface.IRIS, "run", "idle.json"]) as run:
            signal.signal(signal.SIGINT, before)
            assert asked.wait(60)
            run.send_signal(signal.SIGINT)
            assert run.wait(50) == 130


def test_pytest_keeps_its_options_fixtures_and_marker(pytester):
    pytester.makeini("[pytest]\niris_lessons = .\niris_heal = update\niris_collect = false")
    pytester.makepyfile(
        "import pytest\n@pytest.mark.iris_record('a')\ndef test_all(iris_browser, replay_lesson, iris_login): ..."
    )
    options = ["--iris-lessons=.", "--iris-heal=off", "--iris-heal=update", "--iris-heal=report", "--iris-collect"]
    result = pytester.runpytest_subprocess("--setup-plan", "--strict-markers", "--strict-config", *options)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*test_all*fixtures used:*iris_browser*iris_login*replay_lesson*"])


def test_mcp_tools_keep_their_arguments_and_require_no_new_one():
    modes = {mode: RELEASED[mode] for mode in ("mcp", "mcp --no-browser", "mcp --tools eval")}
    with_session = {name: {**was, "arguments": f"{was['arguments']} session"} for name, was in RELEASED["mcp"].items()}
    modes["mcp --tools all --transport http --port 0"] = with_session | RELEASED["mcp --tools eval"]
    with ThreadPoolExecutor(2) as pool:
        listed = dict(zip(modes, pool.map(surface.mcp_tools, modes), strict=True))
    for mode, tools in listed.items():
        assert modes[mode].keys() - tools.keys() == set(), mode
        for name, was in modes[mode].items():
            arguments = set(was["arguments"].split())
            assert arguments - set(tools[name]["arguments"]) == set(), (mode, name)
            # What a new, optional argument requires inside itself binds no old caller.
            required = {path for path in tools[name]["required"] if path.rpartition(".")[0] in {"", *arguments}}
            assert required - set(was["required"].split()) == set(), (mode, name)


def test_the_dashboard_keeps_its_routes_and_shows_the_released_store():
    stored.restore("traces.sql")
    trace_id = stored.load("failed_result.json")["trace_id"]
    words = [*surface.IRIS, "dashboard", "--port", "0", "--no-open"]
    pages = {}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as dashboard:
        try:
            origin = surface.printed_origin(dashboard.stdout)
            for route in RELEASED["words"]["dashboard_routes"].split():
                with surface.fetch(origin + route.format(trace_id=trace_id)) as reply:
                    pages[route] = reply.read().decode()
        finally:
            dashboard.terminate()
    for route in ("/runs", "/traces", "/heals", "/traces/{trace_id}", "/traces/{trace_id}/report"):
        assert "changed_order" in pages[route], route
    assert "navigate" in pages["/denials"]
    assert stored.load("result.json")["trace_id"] in pages["/evaluations"]
    assert "Receipts are numbered" in pages["/rules"]
