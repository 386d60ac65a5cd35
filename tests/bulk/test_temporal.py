"""The many-machine engine, on a real Temporal dev server and a real PostgreSQL."""

import asyncio
import contextlib
import json
import signal
from collections import Counter
from pathlib import Path

import pytest

from fixtures.counting_app.app import PROOF
from iris.bulk.store import open_store
from iris.cli import main
from iris.lessons.storage import LessonStore
from iris.settings import load_settings
from tests.bulk.desk import ORDER, PATIENCE_S, arguments, family, kill, orders, results, started, statuses, until
from tests.flow.test_control_flow import FORM, SAVE, SEED, lesson, saved, step
from tests.support import services

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(temporal, postgres, monkeypatch, request, _own_environment):
    monkeypatch.setenv("IRIS_TENANT", request.node.name)
    return ["--temporal", temporal, "--store", postgres.new_database()]


@pytest.fixture
def new_worker(cluster, tmp_path):
    """Each in a folder of its own, as on another machine."""
    with contextlib.ExitStack() as stack:

        def start(settings=""):
            folder = tmp_path / f"machine{len(list(tmp_path.glob('machine*')))}"
            folder.mkdir()
            (folder / "iris.toml").write_text(settings)
            return stack.enter_context(started(["worker", *cluster], cwd=folder))

        yield start


def histories(address):
    from temporalio.client import Client

    async def fetch():
        client = await Client.connect(address)
        found = [history async for history in client.list_workflows().map_histories()]
        return b"".join(event.SerializeToString() for history in found for event in history.events)

    return asyncio.run(fetch())


def test_killed_workers_write_no_row_twice_and_no_value_reaches_the_history(app, cluster, new_worker):
    order = json.loads(ORDER.read_text())
    Path("secret.json").write_text(json.dumps({**order, "parameters": {"customer": {"secret": True}}}))
    orders(4)
    workers = [new_worker()]
    respond, forms = app.respond, []

    def replace_the_worker():
        kill(family(workers[-1].pid))
        workers.append(new_worker())

    def respond_or_kill(method, url, form, session):
        forms.extend([url] * (url.path == "/orders/new"))
        if url.path == "/orders/new" and len(forms) == 2:  # The login saw the first; row 2 has not written.
            replace_the_worker()
        return respond(method, url, form, session)

    app.respond = respond_or_kill
    app.on_write = lambda reference: reference == "004" and replace_the_worker()
    words = arguments(app, "--engine", "temporal", "--lost-after", 5, *cluster)
    words[1] = "secret.json"
    with started(words) as driver:
        assert driver.wait(PATIENCE_S) == 1
    assert statuses() == ["done", "done", "unknown", "done"]
    assert app.writes == Counter(["002", "003", "004", "005"])
    assert app.orders["002"]["customer"] == "Customer 2" and results()[0]["Customer"] == "••••"
    history = until(lambda: histories(cluster[1]))
    assert b"iris_row" in history and b"Customer" not in history and b"open-sesame" not in history
    with open_store(load_settings(), cluster[3]) as store:
        assert "Customer 4" not in str(store._sql("SELECT * FROM iris_rows"))


def test_an_approval_outlasts_the_worker_and_the_driver(app, cluster, new_worker, capsys):
    orders(2)
    policy = '[policy]\nconfirm_writes = ["/orders"]'
    words = arguments(app, "--engine", "temporal", "--lost-after", 5, *cluster)
    worker = new_worker(policy)
    with started(words), open_store(load_settings(), cluster[3]) as store:
        job = until(lambda: store.job(str(Path("out.csv").resolve())))
        until(lambda: store.counts(job) == {"waiting": 2})
    kill(family(worker.pid))
    assert not app.writes
    assert main([*words, "--restart"]) == 2
    assert "still running on its workers" in capsys.readouterr().err
    assert main([*words, "--deny", "3"]) == 0
    assert "reference=002" in results()[0]["message"]
    worker = new_worker(policy)
    with started([*words, "--approve", "all", "--resume"]) as driver:
        assert driver.wait(PATIENCE_S) == 0
    assert (statuses(), app.writes) == (["done", "skipped"], {"002": 1})
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(PATIENCE_S) == 0


def test_workers_get_the_called_lessons_and_a_code_each(site, cluster, new_worker, monkeypatch):
    Path("iris.toml").write_text("[secrets.code]\ntotp = true\n")
    monkeypatch.setenv("IRIS_SECRET_CODE", f"otpauth://totp/x?secret={SEED}&period=2")
    codes = []
    site.routes["/enter"] = lambda request: codes.append(request.body.partition("=")[2]) or "Home"
    site.routes["/save"] = lambda _: until(lambda: len(codes) == 2) and "ok"  # So that each worker takes a row.
    login = site.page("<form method=post action=/enter><label>Code <input name=code></label><button>Log in</button>")
    store, skip = LessonStore(), {"email": {"skip_if_empty": True}}
    store.save(lesson(login, step("type", "Code", "{{code}}"), step("click", "Log in"), name="log_in"))
    entering = step("type", "Name", "{{name}}"), step("type", "Email", "{{email}}"), SAVE
    store.save(lesson(site.page(FORM), *entering, name="save", parameters=skip))
    call = step("call", lesson="save", params={"name": "{{name}}", "email": "{{email}}"})
    store.save(lesson(None, call, parameters=skip))
    Path("rows.csv").write_text("name,email\nAnn,\nBo,new\n")
    new_worker(), new_worker()
    words = ["run", "job", "--setup", "log_in", "--data", "rows.csv", "--timeout-ms", "60000", "--workers", "2"]
    with started([*words, "--engine", "temporal", *cluster]) as driver:
        assert driver.wait(PATIENCE_S) == 3
    assert statuses("rows.results.csv") == ["unconfirmed"] * 2
    assert sorted(saved(site)) == ["Ann old", "Bo new"]
    assert len(set(codes)) == 2 and all(len(code) == 6 and code.isdecimal() for code in codes)


def test_a_missing_server_is_explained(app, postgres, capsys):
    pytest.importorskip("temporalio")
    orders(1)
    nowhere = ["--temporal", f"127.0.0.1:{services.free_ports(1)[0]}", "--store", postgres.new_database()]
    assert main(arguments(app, "--engine", "temporal", *nowhere)) == 1
    assert "Temporal cannot be reached at 127.0.0.1" in capsys.readouterr().err


@pytest.mark.parametrize("engine", ["local", "temporal"])
def test_a_proof_settles_the_row_of_a_killed_worker(app, cluster, new_worker, engine):
    Path("proved.json").write_text(json.dumps({**json.loads(ORDER.read_text()), "proof": PROOF}))
    orders(2)
    workers = [new_worker()] if engine == "temporal" else []
    words = arguments(app, *(("--engine", "temporal", "--lost-after", 5, *cluster) if workers else ()))
    words[1] = "proved.json"

    def replace_the_worker(reference):
        if reference == "002":
            kill(family(workers[0].pid) if workers else family(driver.pid)[1:])
            workers.extend([new_worker()] if workers else [])

    app.on_write = replace_the_worker
    with started(words) as driver:
        assert driver.wait(PATIENCE_S) == 0
    assert (statuses(), app.writes) == (["done", "done"], {"002": 1, "003": 1}) and "proof" in results()[0]["message"]
