import json
import os
import socket
import threading

import pytest

from iris.dashboard.server import Dashboard
from iris.evaluation import Evaluator, fetch
from iris.settings import load_settings
from iris.traces.store import TraceStore
from tests.traces.loopback import serve


@pytest.fixture(autouse=True)
def _no_outside_services(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OTEL_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def evaluator_with(tmp_path):
    """An Evaluator for an iris.toml of this text."""
    made = []

    def make(toml="", **arguments):
        (tmp_path / "iris.toml").write_text(toml)
        made.append(Evaluator(load_settings(**arguments)))
        return made[-1]

    yield make
    for evaluator in made:
        evaluator.close()


@pytest.fixture
def evaluator(evaluator_with):
    return evaluator_with()


@pytest.fixture
def models(monkeypatch):
    """Both providers' APIs on loopback. `script` holds the next replies, and the last is repeated."""

    def answer(request):
        request.json = json.loads(request.body)
        reply = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, int):
            error = {"type": "error", "error": {"type": "error", "message": f"no: {request.headers}"}}
            return request.reply(json.dumps(error), reply, "application/json", Retry_After=0)
        refused, text = reply == "refuse", reply if isinstance(reply, str) else json.dumps(reply)
        if request.path == "/v1/messages":
            body = {
                "type": "message",
                "role": "assistant",
                "content": [] if refused else [{"type": "text", "text": text}],
                "stop_reason": "refusal" if refused else "end_turn",
                "usage": {"input_tokens": 1000, "output_tokens": 100},
            }
        else:
            assert request.path == "/v1/chat/completions"
            message = {"role": "assistant", "content": None if refused else text, "refusal": "No." if refused else None}
            body = {
                "object": "chat.completion",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
            }
        request.reply(json.dumps({"id": "reply-1", "model": request.json["model"], **body}), 200, "application/json")

    with serve(answer) as server:
        server.script = [{"score": 0.85, "rationale": "Sound.", "dimensions": {"factual_claims": 0.9}}]
        monkeypatch.setenv("IRIS_ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("IRIS_OPENAI_BASE_URL", server.url + "/v1")
        yield server


@pytest.fixture
def internet(monkeypatch):
    """A make-believe internet. Names resolve by `names`, and every connection lands on one loopback server."""

    def resolve(host, port):
        server.lookups.append(host)
        if found := server.names.get(host):
            return found() if callable(found) else found
        numeric = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        return [entry[4][0] for entry in numeric]

    def connect(address, port, timeout_s):
        server.connections.append((address, port))
        return socket.create_connection(server.lands_on, timeout_s)

    def answer(request):
        page = server.pages.get(request.path, lambda request: request.reply(status=404))
        return page(request) if callable(page) else request.reply(page, content_type="text/html; charset=utf-8")

    with serve(answer) as server:
        server.names = {name: ["93.184.215.14"] for name in ("site.example", "www.site.example", "notsite.example")}
        server.pages, server.lookups, server.connections, server.lands_on = {}, [], [], server.server_address
        monkeypatch.setattr(fetch, "_resolve", resolve)
        monkeypatch.setattr(fetch, "_connect", connect)
        yield server


@pytest.fixture
def page(web):
    return web.page


@pytest.fixture
def dashboard():
    with TraceStore.from_settings(load_settings()) as store, Dashboard(store, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
