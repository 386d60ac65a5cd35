"""A WebSocket message is a write like any other. What the socket's server received is the judge."""

import contextlib
import threading
from pathlib import Path

import pytest
from websockets.sync.server import serve

from iris import ReplayError, Target
from iris.lessons.browser_schema import BrowserLesson

PAGE = """<label>Name <input id=n></label><button id=go>Save</button><p id=news></p><script>
const line = new WebSocket('%s'); line.onmessage = ({data}) => news.textContent = data;
line.onopen = () => { line.send('subscribe 1'); setInterval(() => line.send('{"type":"ping"}'), 50) };
go.onclick = () => { line.send(%s); line.send('subscribe 2') }</script>"""
STEPS = [
    {"action_type": "wait", "element_name": "Subscribed"},
    {"action_type": "type", "element_name": "Name", "action_value": "Maria"},
    {"action_type": "click", "element_name": "Save"},
]


@pytest.fixture
def line():
    got = []

    def talk(socket):
        with contextlib.suppress(Exception):
            for message in socket:
                got.append(message if isinstance(message, str) else message.decode())
                if "ping" not in got[-1]:
                    socket.send("Subscribed" if got[-1].startswith("subscribe") else '{"ok": true}')

    with serve(talk, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.got, server.url = got, f"ws://127.0.0.1:{server.socket.getsockname()[1]}/live"
        yield server


def writes(web, line):
    """Once a later heartbeat has come, all that was let go before it has too."""
    seen = len(line.got)
    while not any("ping" in message for message in line.got[seen:]):
        web.page.wait_for_timeout(20)
    return [message for message in line.got if "ping" not in message and not message.startswith("subscribe")]


def job(site, line, data="'add ' + n.value"):
    return BrowserLesson(name="job", start_url=site.page(PAGE % (line.url, data), "/app"), steps=STEPS)


@pytest.mark.parametrize("data", ["'add ' + n.value", "new TextEncoder().encode('clear')", "new Blob([n.value])"])
def test_a_dry_run_holds_the_message_back_and_says_so(web, site, line, data):
    result = web.replay(job(site, line, data), dry_run=True)
    assert [(write.method, bool(write.blocked)) for write in result.writes] == [("WS", True)]
    assert writes(web, line) == [] and "subscribe 2" in line.got


def test_read_only_stops_it_and_names_the_lines_that_would_allow_it(new_browser, site, line):
    Path("iris.toml").write_text("[policy]\nread_only = true\n")
    web = new_browser()
    with pytest.raises(ReplayError) as raised:
        web.replay(job(site, line))
    assert (raised.value.reason, writes(web, line)) == ("policy_denied", [])
    Path("iris.toml").write_text(f"{raised.value.remedies[0].subject}\nread_only = true\n")
    web = new_browser()
    assert web.replay(job(site, line)).ok and writes(web, line) == ["add Maria"]


@pytest.mark.parametrize("yes", [True, False])
def test_confirm_writes_asks_about_the_message(new_browser, site, line, yes):
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*add*"]\n')
    asked = []
    web = new_browser(approve=lambda question: asked.append(question.body) or yes)
    with contextlib.nullcontext() if yes else pytest.raises(ReplayError, match="approval"):
        web.replay(job(site, line))
    assert (asked, writes(web, line)) == (["add Maria"], ["add Maria"] * yes)


def test_a_socket_in_a_worker_stops_the_step_that_could_use_it(web, site, line):
    code = f"""const line = new WebSocket('{line.url}'); line.onopen = () => postMessage(1);
        onmessage = () => line.send('add')"""
    site.routes["/worker.js"] = (200, {"Content-Type": "text/javascript"}, code)
    page = """<label>Name <input></label><button onclick=w.postMessage(1)>Save</button><p id=news></p>
        <script>const w = new Worker('/worker.js'); w.onmessage = () => news.textContent = 'Subscribed'</script>"""
    with pytest.raises(ReplayError, match="from a worker"):
        web.replay(BrowserLesson(name="job", start_url=site.page(page), steps=STEPS), dry_run=True)
    assert line.got == []


def test_a_message_with_the_recorded_value_is_held_back_and_the_page_is_left_as_it_was(web, site, line):
    web.navigate(job(site, line, "JSON.stringify({name: n.value})").start_url)
    with web.record("job"):
        web.wait(Target(name="Subscribed"))
        web.type(Target("textbox", "Name"), "Maria")
        web.click(Target("button", "Save"))
    job(site, line, "JSON.stringify({name: 'Maria'})")
    with pytest.raises(ReplayError) as raised:
        web.replay("job", {"name": "Ines"})
    assert (raised.value.reason, len(writes(web, line))) == ("wrong_data", 1)
    assert "native code" in web.page.evaluate("String(WebSocket.prototype.send)")
