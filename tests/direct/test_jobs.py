"""Direct rows, from a recording to what the server stored."""

import contextlib
import copy
import json
import time
from pathlib import Path

import pytest

from iris.cli import main
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.storage import LessonStore
from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.bulk.desk import holders, started
from tests.direct.stockroom import LOG_IN, items, ways
from tests.office.desk import as_json

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["form", "multipart", "json"])
def test_proven_rows_are_sent_with_no_page_and_one_in_fifty_is_checked(room, desk, way):
    room.way, rows = way, items(60)
    room.record_adding(desk)
    result, results = room.run(rows)
    assert result.confirmed and room.holds(rows)
    assert ways(results).startswith("bbb") and "d" * 51 not in ways(results) and result.direct >= 54
    assert not any(holders(token) for token in (*room.sessions, *room.tokens))
    with TraceStore.from_settings(load_settings()) as traces:
        trace_id = next(row["trace_id"] for row in results if row["via"] == "direct")
        assert [(each.call, each.allowed) for each in traces.get_verdicts(trace_id)] == [("request", True)]


def test_a_record_is_found_by_its_whole_name_and_keeps_its_other_fields(room, desk):
    def change():
        desk.enter("Search", "Green ink", then="Enter")
        desk.web.page.wait_for_url("**q=**")
        desk.press("Edit", "link")
        desk.enter("Count", "25")
        desk.press("Save", until="is changed")

    room.record(desk, "/list", change)
    room.items["Blue ink"] |= {"note": "two\r\nlines", "locked": "on"}
    room.items["Green pen"].clear()  # Its search finds only "Green pen case".
    names = [
        "Red pen",
        "Blue pen",
        "Red pen case",
        "Blue pen case",
        "Blue ink",
        "Green pen",
        "Green pen case",
        "Red ink",
    ]
    rows = [
        {"search": name, "count": count} for name, count in zip(names, ["20", "39", "31", *["24"] * 5], strict=True)
    ]
    wanted = copy.deepcopy(room.items)
    for row in rows:
        wanted[row["search"]] |= {"count": row["count"]} if wanted[row["search"]] else {}
    _, results = room.run(rows)
    assert room.items == wanted
    assert [row["status"] for row in results] == ["done"] * 5 + ["failed"] + ["done"] * 2
    assert ways(results)[4:] == "bbdd"


@pytest.mark.parametrize(
    ("script", "part"),
    [
        ("data.signature = btoa(data.name + data.count).split('').reverse().join('');", "signature"),
        ("data.total = data.count * 2.5;", "total"),
        ("data.at = new Date().toISOString().slice(0, 16);", "at"),
    ],
)
def test_a_part_that_the_page_works_out_keeps_every_row_in_the_browser(room, desk, script, part):
    room.way, room.script, rows = "json", script, items(5)
    room.record_adding(desk)
    result, results = room.run(rows)
    assert result.confirmed and room.holds(rows) and ways(results) == "bbbbb"
    assert f'in POST "/save", its JSON "{part}" is no constant, no parameter' in result.not_direct


def test_a_total_that_equals_a_parameter_in_the_first_rows_is_not_taken_for_it(room, desk):
    room.way, room.script = "json", "data.total = data.count > 20 ? data.count * 0.9 : data.count;"
    rows = items(9, r5={"count": "30"}, r7={"count": "40"})
    room.record_adding(desk)
    room.run(rows)
    assert room.holds(rows) and [each["total"] for each in room.stored] == [11, 12, 13, 14, 15, 27, 17, 36, 19]


@pytest.mark.parametrize(
    ("script", "attributes", "bad"),
    [("if (data.count > 50) return say('Too many');", "", "75"), ("", "pattern='(?!17)\\d+'", "17")],
)
def test_a_value_that_only_the_page_refuses_never_reaches_the_server(room, desk, script, attributes, bad):
    room.way, room.script, room.count = "json", script, attributes
    rows = items(14, r6={"count": bad})
    room.record_adding(desk)
    result, results = room.run(rows, timeout_ms=1_000)
    assert room.holds(rows[:6] + rows[7:])
    assert (results[6]["status"], results[6]["via"]) == ("failed", "browser") and result.direct >= 7


def test_a_form_that_changes_in_mid_job_ends_direct_rows_before_one_is_sent_wrongly(room, desk, capsys):
    def change(_data):
        room.more = "<input type=hidden name=unit value=boxes>" * (len(room.stored) >= 7)

    room.record_adding(desk)
    room.before_storing, rows = change, items(13)
    result, results = room.run(rows, progress=True)
    assert result.confirmed and room.holds(rows)
    assert [each.get("unit") for each in room.stored] == [None] * 8 + ["boxes"] * 5
    assert ways(results).endswith("dbbbbb")
    assert "changed the form of" in result.not_direct and "No more direct rows" in capsys.readouterr().err


@pytest.mark.parametrize("way", ["form", "json"])
def test_a_login_that_lapses_is_made_again_and_no_row_is_lost_or_repeated(room, desk, way):
    def form_then_lapse(request):
        page = room.form(request)
        if len(room.stored) in lapses:  # Between a row's form and its write.
            lapses.remove(len(room.stored))
            room.sessions.clear()
        return page

    room.way, rows, lapses = way, items(14), [7]
    room.record_adding(desk)
    room.site.routes["/"] = room.guarded(form_then_lapse)
    room.before_storing = lambda _: room.sessions.clear() if len(room.stored) == 10 and way == "json" else None
    result, results = room.run(rows)
    assert result.confirmed and room.holds(rows) and not lapses
    assert ways(results)[6:9] == "dbd" and ways(results)[-1] == "d"


def test_what_the_site_turns_down_is_never_done_and_never_sent_again(room, desk):
    def answer(data):
        tries.append(number := data["name"][-3:])
        if number == "111":
            raise ConnectionError
        refusals = {"107": as_json({"error": "No room"}), "109": as_json({}, 500)}
        return (429, {"Retry-After": "1"}, "") if number == "114" and tries.count(number) == 1 else refusals.get(number)

    room.way, rows, tries = "json", items(15), []
    room.record_adding(desk)
    room.before_storing = answer
    _, results = room.run(rows)
    short = {row["name"][-3:]: (row["status"], row["via"], row["may_have_written"]) for row in results}
    assert {number: said for number, said in short.items() if said[0] != "done"} == {
        "107": ("failed", "direct", "yes"),
        "109": ("failed", "direct", "yes"),
        "111": ("unknown", "direct", "yes"),
    }
    assert "No room" in results[6]["message"] and Path(results[6]["report"]).exists()
    room.run(rows, resume=True)
    assert sorted(tries) == sorted([*short, "114"])


def test_an_output_is_read_from_the_answer_and_the_rate_holds(room, desk):
    room.record_adding(desk)
    read = {"element_selector": ".success", "between": ("stored as ", ""), "output": "number"}
    room.lesson.steps.append(BrowserLessonStep(order=9, action_type="extract", **read))
    moments = []
    room.before_storing = lambda _: moments.append(time.monotonic())
    _, results = room.run(items(10), rate="5/s")
    assert [row["number"] for row in results] == [f"N-{401 + n}" for n in range(10)]
    assert ways(results).endswith("ddd") and moments[-1] - moments[-3] > 0.3


def test_a_write_that_needs_approval_is_asked_about_for_every_row(room, desk):
    room.record_adding(desk)
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*/save"]')
    asked, rows = [], items(5)
    result, results = room.run(rows, approve=lambda approval: not asked.append(approval.url))
    assert room.holds(rows) and ways(results) == "bbbbb" and len(asked) == 5
    assert "confirm_writes" in result.not_direct


def test_the_command_says_how_rows_went_on_either_engine(room, desk, temporal, postgres, capsys):
    room.record_adding(desk)
    LessonStore().save(LOG_IN)
    cluster = ["--temporal", temporal, "--store", postgres.new_database()]
    for name, engine in (("here", []), ("there", ["--engine", "temporal", *cluster])):
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows := items(12))))
        room.stored.clear()
        with started(["worker", *cluster]) if engine else contextlib.nullcontext():
            words = ["run", "job", "--setup", "log_in", "--data", f"{name}.jsonl", "--workers", "1", "--direct"]
            assert main([*words, "--base-url", room.site.origin, *engine]) == 0
        assert room.holds(rows) and " rows went direct." in capsys.readouterr().out
