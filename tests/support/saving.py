"""One small application that saves a name in many ways, under a server condition that can be switched."""

import contextlib
import json
import re
import socket
import threading
import time
from urllib.parse import parse_qs, urlsplit

from websockets.sync.server import serve

import iris
from tests.support.site import Site

CONDITIONS = ("fine", "slow", "error", "refusal", "signed_out", "dropped")
LOGIN = "<form method=post><label>Benutzer <input name=u></label><label>Kennwort <input type=password></label></form>"
# The label, the button, and what is said of a success and of a refusal.
WORDS = {
    "en": ("Name", "Save", "Contact saved", "Quota exceeded"),
    "nl": ("Naam", "Opslaan", "Contact opgeslagen", "Contact niet opgeslagen"),
    "de": ("Name", "Sichern", "Der Kontakt wurde angelegt", "Das Kontingent ist erschöpft"),
    "ja": ("名前", "保存", "保存しました", "保存できませんでした"),
    "pl": ("Imię", "Zapisz", "Zapisano kontakt", "Odrzucono kontakt"),
    "ar": ("الاسم", "حفظ", "\u200fتم الحفظ", "\u200fلم يتم الحفظ"),
    "tr": ("Ad", "Kaydet", "Kişi kaydedildi", "Kişi kaydedilemedi"),
}
_COMMON = """const post = (url, body, method = 'POST') => fetch(url, {method, body: JSON.stringify(body)});
const read = (request) => request.then((answer) => answer.json()).catch(() => ({}));
const say = (good) => { note.textContent = good ? GOOD : BAD };"""
_NOISE = """(function poll() { post('/updates', {}).then(() => setTimeout(poll, 20), () => {}) })();
setInterval(() => fetch('/unread'), 300); addEventListener('click', () => post('/e', {event: 'click'}), true);"""
# Each way's language and script. One without a script is a plain form.
WAYS = {
    "form_to_record": ("en", None),
    "form_to_list": ("de", None),
    "form_in_place": ("ja", None),
    "form_to_silent_list": ("tr", None),
    "json": ("nl", "go.onclick = async () => say((await read(post('/save/json', {name: n.value}))).gelukt)"),
    "json_noisy": (
        "pl",
        _NOISE + "go.onclick = async () => say((await read(post('/save/json', {name: n.value}))).gelukt)",
    ),
    "says_saved_anyway": ("en", "go.onclick = () => post('/save/record', {name: n.value}).finally(() => say(true))"),
    "other_host": ("en", "go.onclick = () => read(post('OTHER/save/record', {contact: {name: n.value}}))"),
    "graphql": (
        "tr",
        """const list = () => read(post('/api', {query: 'query List { contacts { name } }'})); list();
        go.onclick = async () => {
          const query = 'mutation Add($name: String!) { add(name: $name) { id } }';
          await read(post('/api', {query, variables: {name: n.value}})); await list() }""",
    ),
    "websocket": (
        "ar",
        """const line = new WebSocket('SOCKET'); setInterval(() => line.send('{"type":"beat"}'), 250);
        line.onmessage = ({data}) => { const frame = JSON.parse(data); if (frame.type === 'ack') say(frame.stored) };
        go.onclick = () => line.send(JSON.stringify({type: 'add', name: n.value}))""",
    ),
    "autosave": (
        "nl",
        """let timer; go.remove(); n.oninput = () => { clearTimeout(timer);
          timer = setTimeout(async () =>
            say((await read(post('/save/json', {name: n.value}, 'PUT'))).gelukt), 500) }""",
    ),
    "optimistic": (
        "pl",
        """go.onclick = () => { const row = rows.appendChild(document.createElement('li')); row.textContent = n.value;
          setTimeout(async () => (await read(post('/save/record', {name: n.value}))).id || row.remove(), 500) }""",
    ),
    "background_job": (
        "de",
        """go.onclick = async () => { const {job} = await read(post('/save/job', {name: n.value}));
          if (!job) return say(false);
          const timer = setInterval(async () => { const {stand} = await read(fetch('/job?id=' + job));
            if (stand !== 'laeuft') clearInterval(timer), say(stand === 'fertig') }, 200) }""",
    ),
    "server_sent_event": (
        "pl",
        """go.onclick = async () => { const {job} = await read(post('/save/task', {name: n.value}));
          rows.textContent = 'W toku'; const events = new EventSource('/events?id=' + job);
          events.onmessage = ({data}) => { events.close(); rows.textContent = data === 'fertig' ? GOOD : BAD } }""",
    ),
    "html_fragment": (
        "tr",
        "go.onclick = async () => { rows.innerHTML = await (await post('/save/fragment', {name: n.value})).text() }",
    ),
    "rpc_batch": (
        "nl",
        """go.onclick = async () => { await read(post('/rpc', [{jsonrpc: '2.0', id: 1, method: 'touch'},
          {jsonrpc: '2.0', id: 2, method: 'contact.add', params: {name: n.value}}])); say(true) }""",
    ),
    "graphql_batch": (
        "pl",
        """go.onclick = () => read(post('/batch', [{query: 'query Me { me { id } }'},
          {query: 'mutation Add($name: String!) { add(name: $name) { id } }', variables: {name: n.value}}]))""",
    ),
    "multipart_answer": (
        "de",
        "go.onclick = () => post('/save/parts', {name: n.value}).then((got) => got.text()).finally(() => say(true))",
    ),
    "streamed_lines": ("ja", "go.onclick = () => post('/save/lines', {name: n.value}).then((got) => got.text())"),
    "large_answer": ("tr", "go.onclick = async () => { await read(post('/save/large', {name: n.value})); say(true) }"),
    "from_worker": (
        "ar",
        """const line = new Worker('/worker.js'); go.onclick = () => { line.postMessage(n.value); say(true) }""",
    ),
    "sounds_like_analytics": ("en", "go.onclick = () => read(post('/tracking/collect/record', {name: n.value}))"),
    "get_request": ("ja", "go.onclick = async () => say((await read(fetch('/save/json?name=' + n.value))).gelukt)"),
}
_WORKER = """onmessage = ({data}) =>
  fetch('/save/record', {method: 'POST', body: JSON.stringify({name: data})}).then((answer) => answer.text())"""
_ANSWERS = ("json", "record", "job", "task", "fragment", "parts", "lines", "large")


def _parts(status, body):
    part = f"Content-Type: application/http\r\n\r\nHTTP/1.1 {status}\r\n\r\n{json.dumps(body)}"
    return 200, {"Content-Type": "multipart/mixed; boundary=b1"}, f"--b1\r\n{part}\r\n--b1--\r\n"


def _json(value, status=200):
    return status, {"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"}, json.dumps(value)


class Saving:
    def __init__(self, site, socket_url, slow_s):
        self.site, self.socket_url, self.slow_s = site, socket_url, slow_s
        self.condition, self.stored, self.flash, self.jobs = "fine", [], "", []
        site.routes |= {f"/{way}": self._page for way in WAYS}
        site.routes |= {f"/save/{kind}": self._save for kind in (*_ANSWERS, *WAYS)}
        site.routes |= dict.fromkeys(("/rpc", "/batch", "/tracking/collect/record"), self._save)
        site.routes["/worker.js"] = lambda _: (200, {"Content-Type": "text/javascript"}, _WORKER)
        site.routes |= {"/api": self._graphql, "/job": self._job, "/events": self._events, "/contacts": self._list}
        site.routes |= {"/contacts/login": LOGIN, "/unread": _json({"count": 0})}
        site.routes["/updates"] = lambda _: site.closing.wait(2) or _json([])

    def _form(self, way, note=""):
        language, script = WAYS[way]
        label, button, good, bad = WORDS[language]
        fields = f"<label>{label} <input id=n name=name></label><button id=go>{button}</button>"
        if script is None:
            action = f"/{way}" if way == "form_in_place" else f"/save/{way}"
            return f"<h1>CRM</h1>{note}<form method=post action={action}>{fields}</form>"
        script = f"const [GOOD, BAD] = {json.dumps([good, bad])}; {_COMMON} {script}"
        script = script.replace("OTHER", self.site.other_origin).replace("SOCKET", self.socket_url)
        return f"<h2>{good}</h2>{fields}<p id=note role=status></p><ul id=rows></ul><script>{script}</script>"

    def _page(self, request):
        return self._form(urlsplit(request.path).path[1:]) if request.command == "GET" else self._save(request)

    def _list(self, _):
        flash, self.flash = self.flash, ""
        return f"<p class=flash>{flash}</p><ul>{''.join(f'<li>{name}' for name in self.stored)}</ul>"

    def _take(self, name):
        time.sleep(self.slow_s * (self.condition == "slow"))
        self.stored += [name] * (self.condition in ("fine", "slow"))
        return self.condition in ("fine", "slow")

    def _fault(self, request):
        if self.condition == "dropped":
            request.connection.shutdown(socket.SHUT_RDWR)
        if self.condition == "signed_out":
            return 303, {"Location": "/contacts/login", "Access-Control-Allow-Origin": "*"}, ""
        return _json({}, 500) if self.condition in ("error", "dropped") else None

    def _save(self, request):
        if fault := self._fault(request):
            return fault
        address = urlsplit(request.path)
        kind, body = address.path.rpartition("/")[2], request.body or address.query
        name = found[1] if (found := re.search(r'"name":"(.*?)"', body)) else parse_qs(body)["name"][0]
        if kind in ("job", "task"):
            self.jobs.append("laeuft")
            threading.Timer(
                0.5,
                lambda at: self.jobs.__setitem__(at, "fertig" if self._take(name) else "abgebrochen"),
                [len(self.jobs) - 1],
            ).start()
            return _json({"job": len(self.jobs)}, 202 if kind == "job" else 200)
        taken = self._take(name)
        said = WORDS[WAYS.get(kind, ("tr",))[0]][2 if taken else 3]
        if kind == "form_to_record" and taken:
            return 303, {"Location": self.site.page(f"<h1>{name}</h1>", f"/contacts/{len(self.site.requests)}")}, ""
        if kind.endswith("_list"):
            self.flash = said * (kind == "form_to_list")
            return 303, {"Location": "/contacts"}, ""
        if kind.startswith("form_"):
            return self._form(kind, f"<p>{said}</p>")
        record = {"id": len(self.stored), "name": name} if taken else {"grund": "Das geht gerade leider so"}
        lines = "".join(json.dumps(line) + "\n" for line in ({"stand": "laeuft"}, {"gelukt": taken}))
        return {
            "json": _json({"gelukt": taken}),
            "record": _json(record),
            "fragment": (200, {}, f"<p>{said}</p>"),
            "rpc": _json(
                [{"id": 1, "result": True}, {"id": 2, **({"result": 7} if taken else {"error": {"code": 3}})}]
            ),
            "batch": _json([{"data": {"me": {"id": 1}}}, {"data": {"add": {"id": 7} if taken else None}}]),
            "parts": _parts("201 Created" if taken else "409 Conflict", record),
            "lines": (200, {"Content-Type": "application/x-ndjson"}, lines),
            "large": _json({"gelukt": taken, "zustand": "x" * 400_000}),
        }[kind]

    def _job(self, request):
        return _json({"stand": self.jobs[int(request.path.rpartition("=")[2]) - 1]})

    def _events(self, request):
        at = int(request.path.rpartition("=")[2]) - 1
        while self.jobs[at] == "laeuft":
            time.sleep(0.05)
        return 200, {"Content-Type": "text/event-stream"}, f"data: {self.jobs[at]}\n\n"

    def _graphql(self, request):
        sent = json.loads(request.body)
        if "variables" not in sent:
            return _json({"data": {"contacts": [{"name": name} for name in self.stored]}})
        return self._fault(request) or _json(
            {"data": {"add": {"id": "c1"} if self._take(sent["variables"]["name"]) else None}}
        )

    def talk(self, line):
        with contextlib.suppress(Exception):
            for frame in map(json.loads, line):
                if frame["type"] == "beat":
                    line.send('{"type":"beat"}')
                elif self.condition == "dropped":
                    line.close()
                elif self.condition in ("error", "signed_out"):
                    line.send(json.dumps({"type": "fehler", "nummer": 500 if self.condition == "error" else 401}))
                else:
                    line.send(json.dumps({"type": "ack", "stored": self._take(frame["name"])}))

    def record(self, browser, way):
        """As a script would, which does not wait for the save."""
        self.condition, self.stored = "fine", []
        browser.navigate(f"{self.site.origin}/{way}")
        with browser.record(way) as recording:
            browser.page.fill("#n", "Maria")
            if way != "autosave":
                browser.page.click("#go")
            if way == "server_sent_event":  # Nothing but the page says that the work goes on.
                browser.page.get_by_role("list").get_by_text(WORDS["pl"][2]).wait_for()
        assert self.stored == ["Maria"], f"the recording of {way} stored {self.stored}"
        return recording.lesson

    def judge(self, browser, lesson, condition):
        """One of "right", "unconfirmed", "FALSE SUCCESS" and "FALSE ALARM", and the run's result."""
        self.condition, self.stored = condition, []
        try:
            result = browser.replay(lesson, dict.fromkeys(lesson.parameters, "Ines"))
        except iris.ReplayError as error:
            result = error.result
        if (stored := self.stored == ["Ines"]) != (condition in ("fine", "slow")) or stored != result.ok:
            return "FALSE SUCCESS" if result.ok else "FALSE ALARM", result
        return "unconfirmed" if result.ok and not result.confirmed else "right", result


@contextlib.contextmanager
def saving(slow_s=3.0):
    with Site().running() as site, serve(lambda line: app.talk(line), "127.0.0.1", 0) as sockets:
        threading.Thread(target=sockets.serve_forever, daemon=True).start()
        app = Saving(site, f"ws://127.0.0.1:{sockets.socket.getsockname()[1]}/live", slow_s)
        yield app
