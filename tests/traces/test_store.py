import json
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from iris.errors import IrisError
from iris.traces import schema
from iris.traces.records import Span, Trace, epoch, iso
from iris.traces.store import TraceStore
from tests.support.docs import blocks


def run(name="checkout", **fields):
    return Trace(agent_name=name, framework="iris", **fields)


def step(name="click", **fields):
    return Span(name=name, start_time=iso(time.time()), **fields)


def on_disk(store):
    return b"".join(file.read_bytes() for file in store.path.parent.glob("traces.db*") if file.is_file())


def reason(call):
    with pytest.raises(IrisError) as caught:
        call()
    return caught.value.reason


def test_a_run_reads_back_as_it_was_last_saved_with_its_steps_in_order(store):
    trace, steps = run(metadata={"status": "running"}), [step(f"step {n}") for n in range(5)]
    store.save_trace(trace)
    for span in steps:
        store.save_span(trace.trace_id, span)
    steps[0] = steps[0].model_copy(update={"status_code": "OK"})
    store.save_span(trace.trace_id, steps[0])
    store.save_verdict("click", False, 4, "no CHECK", trace_id=trace.trace_id, transaction_id="t1")
    store.attach(trace.trace_id, "scene", b"\x00png")
    store.finish(trace.model_copy(update={"metadata": {"status": "ok"}, "output": "Grüße"}))

    saved = store.get_trace(trace.trace_id)
    assert (saved.metadata, saved.output, saved.timestamp) == ({"status": "ok"}, "Grüße", trace.timestamp)
    assert store.get_spans(trace.trace_id) == steps
    assert [(v.call, v.allowed, v.rule) for v in store.get_verdicts(trace.trace_id)] == [("click", False, 4)]
    assert store.attachment(trace.trace_id, "scene") == b"\x00png"


def test_latest_run_ignores_other_agents(store):
    first, second = run("a", timestamp=iso(100)), run("b", timestamp=iso(200))
    for trace in (second, first, Trace(agent_name="a")):
        store.save_trace(trace)
    assert (store.latest_run().trace_id, store.latest_run("a").trace_id) == (second.trace_id, first.trace_id)
    assert store.latest_run("c") is None


def test_reading_an_unused_store_creates_nothing(store):
    assert (store.latest_run(), store.get_spans("x"), store.attachment("x", "y")) == (None, [], None)
    assert not store.path.parent.exists()


def test_half_a_surrogate_pair_is_stored(store):
    trace = run("cut \ud83d", output="cut \ud83d")
    store.finish(trace, [step("cut \ud83d")])
    store.save_verdict("click \ud83d", True, 3, "cut \ud83d")
    assert store.get_trace(trace.trace_id).output == "cut \ud83d"


def test_a_failed_batch_writes_nothing(store):
    trace = run()
    with pytest.raises(ZeroDivisionError), store.batch():
        store.save_trace(trace)
        raise ZeroDivisionError
    assert store.get_trace(trace.trace_id) is None


def test_a_tenant_can_neither_read_nor_change_anothers_data(store):
    trace = run(output="ours")
    store.finish(trace, [step()])
    store.attach(trace.trace_id, "scene", b"x")
    store.save_verdict("click", True, 3, "", trace.trace_id)
    with TraceStore(store.path, tenant="other") as other:
        assert not any([other.get_trace(trace.trace_id), other.get_spans(trace.trace_id), other.latest_run()])
        assert not any([other.attachment(trace.trace_id, "scene"), other.get_verdicts(trace.trace_id)])
        assert other.delete_trace(trace.trace_id) is False
        other.save_trace(trace.model_copy(update={"output": "theirs"}))
    assert store.get_trace(trace.trace_id).output == "ours"


def test_every_table_has_a_tenant_and_all_that_name_a_trace_are_erased_with_it(store):
    store.save_trace(run())
    with closing(sqlite3.connect(store.path)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = {table: [row[1] for row in db.execute(f"PRAGMA table_info({table})")] for table in tables}
    assert all("tenant" in names for names in columns.values())
    assert {table for table, names in columns.items() if "trace_id" in names} == {"traces", *schema.LINKED_TO_A_TRACE}


def test_a_deleted_trace_leaves_no_bytes_behind(store):
    trace = run(output="zebra-17 " * 2000, metadata={"heals": [{"step": 1, "before": "zebra-17", "after": "b"}]})
    store.save_trace(trace)
    store.finish(trace, [step("zebra-17")])
    store.attach(trace.trace_id, "scene", b"zebra-17")
    store.save_verdict("click", False, 1, "zebra-17", trace.trace_id)
    assert b"zebra-17" in on_disk(store)
    assert store.delete_trace(trace.trace_id) is True
    assert b"zebra-17" not in on_disk(store)


def test_retention_erases_only_this_tenants_old_traces(store):
    old, new = run(timestamp=iso(time.time() - 3 * 86400)), run()
    with TraceStore(store.path, tenant="other") as other:
        for target in (store, other):
            target.finish(old, [step()])
            target.finish(new)
        with TraceStore(store.path, retention_days=2) as keeping:
            assert keeping.get_trace(new.trace_id)
            assert (keeping.get_trace(old.trace_id), keeping.get_spans(old.trace_id)) == (None, [])
        assert other.get_trace(old.trace_id)


def test_masking_keeps_personal_data_off_the_disk_and_receipts_readable(store):
    receipt = json.dumps({"value": "line\nana@mail.example", "started_at": 1766654083.1234567})
    trace = run(output=json.dumps({"phone": "99 668472"}), metadata={"url": "https://a.example/?to=ana%40mail.example"})
    with TraceStore(store.path, mask_personal_data=True) as masking:
        masking.finish(trace, [step(attributes={"iris.receipt": receipt})])
        masking.save_verdict("type", False, None, "card 4111 1111 1111 1111", trace.trace_id)
        spooled = masking.rescue(trace).read_bytes()
        assert not any(text in on_disk(store) + spooled for text in (b"mail.example", b"668472", b"4111 1111"))
    saved = json.loads(store.get_spans(trace.trace_id)[0].attributes["iris.receipt"])
    assert saved == {"value": "line\n[email]", "started_at": 1766654083.1234567}


def test_threads_share_one_store(store):
    with ThreadPoolExecutor(4) as pool:
        traces = [run() for _ in range(80)]
        list(pool.map(lambda trace: store.finish(trace, [step()]), traces))
    assert all(len(store.get_spans(trace.trace_id)) == 1 for trace in traces)


WRITER = """
import sys
from iris.traces.records import Span, Trace
from iris.traces.store import TraceStore
print(flush=True)
for path in iter(sys.stdin.readline, ""):
    with TraceStore(path.strip(), timeout_ms=60_000) as store:
        for _ in range(25):
            trace = Trace(agent_name="a")
            store.save_span(trace.trace_id, Span(name="s", start_time=trace.timestamp))
            store.finish(trace)
    print(flush=True)
"""


def test_four_processes_that_create_one_store_at_once_lose_nothing(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], **pipes) for _ in range(4)]
    paths = [tmp_path / str(attempt) / "traces.db" for attempt in range(5)]
    for path in paths:
        assert [writer.stdout.readline() for writer in writers] == ["\n"] * 4
        for writer in writers:
            print(path, file=writer.stdin, flush=True)
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("\n", 0)] * 4
    for path in paths:
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("SELECT count(*) FROM traces JOIN spans USING (trace_id)").fetchone() == (100,)


@pytest.mark.parametrize("version", range(1, schema.VERSION))
def test_an_older_store_is_migrated_with_its_traces(store, monkeypatch, tmp_path, version):
    trace = run()
    with monkeypatch.context() as older:
        older.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:version])
        older.setattr(schema, "VERSION", version)
        row = (store.tenant, trace.trace_id, "checkout", "iris", 1, 1, None, None, "ok", trace.model_dump_json())
        store._write("INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        store.save_span(trace.trace_id, step())
        store.close()
    assert store.get_trace(trace.trace_id) and store.get_spans(trace.trace_id)
    with TraceStore(tmp_path / "fresh.db") as fresh:
        fresh.save_trace(trace)
        layout = "SELECT sql FROM sqlite_master ORDER BY name"
        assert store._read(layout, ()) == fresh._read(layout, ())


def test_a_migration_that_fails_changes_nothing(store, monkeypatch):
    store.save_trace(run())
    store.close()
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("DELETE FROM traces", "NOT SQL")))
        newer.setattr(schema, "VERSION", schema.VERSION + 1)
        assert reason(store.latest_run)
    assert store.latest_run()


@pytest.mark.parametrize(
    ("sql", "expected"), [("PRAGMA user_version = 99", "store_too_new"), ("CREATE TABLE theirs (x)", "store_corrupt")]
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, sql, expected):
    with closing(sqlite3.connect(tmp_path / "x.db")) as db:
        db.execute(sql)
    before = (tmp_path / "x.db").read_bytes()
    assert reason(lambda: TraceStore(tmp_path / "x.db").save_trace(run())) == expected
    assert (tmp_path / "x.db").read_bytes() == before


def test_a_damaged_store_is_named_and_the_trace_is_kept_for_its_successor(store):
    store.path.parent.mkdir()
    store.path.write_text("not a database" * 100)
    trace = run()
    assert reason(lambda: store.finish(trace)) == "store_corrupt"
    store.rescue(trace, [step()])
    store.path.unlink()
    assert store.latest_run().trace_id == trace.trace_id


@pytest.mark.parametrize("already_open", [True, False])
def test_a_locked_store_is_named_and_the_trace_is_kept(store, already_open):
    store.save_trace(run("earlier"))
    trace = run()
    with TraceStore(store.path, timeout_ms=50, tenant="t") as hasty, closing(sqlite3.connect(store.path)) as holder:
        if already_open:
            hasty.latest_run()
        holder.execute("BEGIN EXCLUSIVE")
        assert reason(lambda: hasty.finish(trace)) == "store_locked"
        file = hasty.rescue(trace, [step()])
        assert hasty.latest_run() is None
        holder.rollback()
        assert len(hasty.get_spans(trace.trace_id)) == 1
    assert not file.parent.exists()


def test_a_full_disk_is_named_and_earlier_traces_survive(store):
    earlier = run()
    store.save_trace(earlier)
    store._read("PRAGMA max_page_count = 1", ())
    assert reason(lambda: store.finish(run(output="x" * 100_000))) == "disk_full"
    assert store.latest_run().trace_id == earlier.trace_id


def test_with_no_room_beside_the_store_a_trace_is_kept_in_the_temp_folder(store, tmp_path):
    store.path.parent.write_text("a file where the folder should be")
    trace = run()
    assert reason(lambda: store.finish(trace)) == "store_unwritable"
    assert tmp_path / "temp" in store.rescue(trace).parents
    store.path.parent.unlink()
    assert store.get_trace(trace.trace_id)


@pytest.mark.parametrize(
    "text",
    ["2026-01-31T09:30:00Z", "2026-01-31 09:30", "2026-01-31T11:30:00.0+0200", "2026-01-31t09:30:00.000000000z"],
)
def test_times_are_read_in_the_usual_iso_spellings(text):
    assert iso(epoch(text)) == "2026-01-31T09:30:00.000Z"


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IRIS_PROJECT_DIR", str(tmp_path))
    examples = blocks("docs/traces.md", "python")
    assert examples
    for example in examples:
        exec(example, {})


def test_a_run_stops_being_running_when_its_process_is_killed(store):
    code = f"""
from iris.traces.records import Trace
from iris.traces.store import TraceStore
store = TraceStore({str(store.path)!r})
store.save_trace(Trace(agent_name="theirs", framework="iris", metadata={{"status": "running", "dry_run": False}}))
print(flush=True)
input()
"""
    store.save_trace(run("ours", metadata={"status": "running"}))

    def statuses():
        with TraceStore(store.path) as other:
            return [other.latest_run(name).metadata["status"] for name in ("ours", "theirs")]

    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert statuses() == ["running", "running"]
        process.kill()
    assert statuses() == ["running", "failed"]
    assert store.latest_run("theirs").metadata["reason"] == "killed"
