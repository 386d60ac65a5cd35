"""Rows share a worker's caches of files, and nothing else."""

import json
from pathlib import Path

import pytest

from iris.bulk import run_rows
from iris.lessons.browser_schema import BrowserLesson
from tests.office.desk import SCRIPT, as_json

pytestmark = pytest.mark.slow

PAGE = """<script src=/app.js></script><label>Name <input></label><button>Save</button><script>
const found = (async () => ({
  cookie: document.cookie, local: {...localStorage}, session: {...sessionStorage}, name: window.name,
  field: $('input').value, history: history.length, databases: await indexedDB.databases(), caches: await caches.keys(),
  workers: (await navigator.serviceWorker.getRegistrations()).length, stock: await (await fetch('%s/stock')).json(),
}))();
$('button').onclick = async () => {
  const seen = await found;
  document.cookie = 'login=changed'; document.cookie = 'row=1'; window.name = 'row'; history.pushState({}, '', '#row');
  localStorage.row = sessionStorage.row = localStorage.login = sessionStorage.login = 'changed';
  addEventListener('pagehide', () => { localStorage.left = 1; navigator.sendBeacon('/left'); });
  await new Promise((done) => { indexedDB.open('row').onsuccess = done; });
  await caches.open('row');
  await navigator.serviceWorker.register('/worker.js');
  await send(seen);
  say('Saved');
};</script>"""
STEPS = [
    {"action_type": "type", "element_name": "Name", "action_value": "{{name}}"},
    {"action_type": "click", "element_name": "Save"},
    {"action_type": "assert", "action_value": "Saved"},
]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_row_finds_the_login_and_nothing_of_the_row_before(site, elsewhere):
    kept = {"Cache-Control": "max-age=600", "Access-Control-Allow-Origin": "*"}
    site.routes |= {
        "/": SCRIPT + PAGE % (site.other_origin if elsewhere else ""),
        "/app.js": (200, {"Content-Type": "text/javascript", **kept}, ""),
        "/worker.js": (200, {"Content-Type": "text/javascript"}, ""),
        "/stock": lambda _: (200, kept, str(len(site.writes))),
        "/save": as_json({"id": 7}),
        "/left": (204, {"Set-Cookie": "late=1"}, ""),
    }
    state = {
        "cookies": [{"name": "login", "value": "kept", "url": site.origin}],
        "origins": [{"origin": site.origin, "localStorage": [{"name": "login", "value": "kept"}]}],
        "session_storage": {site.origin: {"login": "kept"}},
    }
    Path("rows.csv").write_text("name\nAnn\nBob\nCy\n")
    lesson = BrowserLesson(name="save", start_url=site.origin, steps=STEPS)
    assert run_rows(lesson, "rows.csv", storage_state=state).confirmed
    first, *later = (json.loads(body) for _, path, body in site.writes if path == "/save")
    assert (first["cookie"], first["local"], first["session"]) == ("login=kept", {"login": "kept"}, {"login": "kept"})
    assert [seen | {"stock": 0} for seen in later] == [first, first]
    assert 0 < later[0]["stock"] < later[1]["stock"]
    assert sum(path == "/app.js" for _, path, _ in site.requests) == (3 if elsewhere else 1)
