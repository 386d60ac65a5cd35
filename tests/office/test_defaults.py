"""With no option set, Iris writes no wrong data, writes nothing twice, and leaks nothing."""

import base64
import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from websockets.sync.server import serve

import iris
from iris.cli import main
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.devtools import import_recording
from iris.lessons.files import to_data
from iris.lessons.storage import LessonStore
from tests.office.desk import SCRIPT, table

pytestmark = pytest.mark.slow

PAY = "<button onclick=\"send('{}').then(() => say('Done'))\">{}</button>"


def step(action, name=None, value=None, **more):
    return {"action_type": action, "element_name": name, "action_value": value, **more}


def lesson(url, *steps, **more):
    made = BrowserLesson.model_validate({"name": "job", "start_url": url, "steps": steps, **more})
    LessonStore().save(made)
    return made


def holders(text):
    return [path.name for path in Path(".empirica").rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def rows(file="out.csv"):
    return list(csv.DictReader(Path(file).read_text("utf-8-sig").splitlines()))


def test_a_run_for_a_new_person_does_not_take_the_recorded_ones_values(desk):
    fields = "<label>Name <input name=name></label><label>Street <input name=street></label>"
    desk.serve(f"<form method=post action=/save>{fields}<button>Add</button></form>", save="<p role=status>Added</p>")
    with desk.recording():
        desk.enter("Name", "Maria")
        desk.enter("Street", "Mill Lane")
        desk.press("Add")
    assert (desk.replay(name="Tom"), desk.site.requests) == ("missing_parameter", [])
    assert (desk.replay(), desk.sent()) == ("confirmed", ["name=Maria&street=Mill+Lane"])


def test_an_approval_of_one_total_lets_no_other_leave(site):
    form = "<form method=post action=/pay><label>Invoice <input name=i></label><input name=total value={}><button>Pay"
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*/pay"]\n')
    Path("rows.csv").write_text("invoice\nINV-1\n")
    site.routes["/pay"] = "<p role=status>Paid</p>"
    steps = step("type", "Invoice", "{{invoice}}"), step("click", "Pay"), step("assert", None, "Paid")
    lesson(site.page(form.format(10), "/"), *steps)
    command = ["run", "job", "--data", "rows.csv", "--out", "out.csv"]
    main(command)
    assert "total=10" in rows()[0]["message"]
    site.page(form.format(9000), "/")
    main([*command, "--approve", "2", "--resume"])
    assert site.writes == [] and "total=9000" in rows()[0]["message"]
    main([*command, "--approve", "2", "--resume"])
    assert [body for _, _, body in site.writes] == ["i=INV-1&total=9000"]


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "multipart/form-data"])
def test_an_approval_covers_what_its_question_is_too_short_to_show(site, kind):
    form = f"""<form method=post action=/pay enctype={kind}><label>Invoice <input name=i></label>
    <input name=terms value="{"net thirty " * 600}"><input name=total value=%d><button>Pay"""
    Path("iris.toml").write_text('[policy]\nconfirm_writes = ["*/pay"]\n')
    Path("rows.csv").write_text("invoice\nINV-1\n")
    lesson(site.page(form % 10, "/"), step("type", "Invoice", "{{invoice}}"), step("click", "Pay"))
    command = ["run", "job", "--data", "rows.csv", "--out", "out.csv"]
    main(command)
    assert "i=INV-1&terms=net+thirty" in rows()[0]["message"]
    site.page(form % 9000, "/")
    main([*command, "--approve", "2", "--resume"])
    assert site.writes == []
    main([*command, "--approve", "2", "--resume"])
    assert len(site.writes) == 1


@pytest.mark.parametrize(("typed", "becomes"), [("50", "-50"), ("2031-03-04", "2031-04-03")])
def test_a_field_that_turns_a_sign_or_a_date_round_does_not_hold_the_value(desk, typed, becomes):
    field = f"<label>Entry <input id=f oninput=\"if (value == '{typed}') value = '{becomes}'\"></label>"
    desk.serve(f'{field}<button onclick="send(f.value)">Book</button>')
    desk.lesson = lesson(desk.site.origin, step("type", "Entry", typed), step("click", "Book"))
    assert desk.replay() not in ("confirmed", "unconfirmed") and desk.sent() == []


def test_a_step_recorded_on_ann_lee_does_not_act_on_ann_smith(desk):
    def staff(surname):
        people = [(first, last, PAY.format(last, "Pay")) for first, last in (("Ann", surname), ("Bob", "Ray"))]
        desk.serve(table(["First name", "Surname", ""], people))

    staff("Lee")
    with desk.recording() as page:
        page.get_by_role("button").first.click()
    staff("Smith")
    assert (desk.replay(), desk.sent()) == ("not_found", [])


def test_the_save_of_one_section_is_not_that_of_another(desk):
    section = "<section><h2>{0}</h2>" + PAY.format("{0}", "Save") + "</section>"
    desk.serve(section.format("Profile"))
    with desk.recording():
        desk.press("Save")
    desk.serve("<section style=height:1400px><h2>Profile</h2>Read only.</section>" + section.format("Shipping"))
    assert desk.replay() not in ("confirmed", "unconfirmed") and desk.sent() == []


def test_a_switch_with_no_role_that_is_on_already_stays_on(desk):
    page = """<style>.switch { width: 40px; height: 20px; cursor: pointer }</style>
    <div>Alerts <div class="switch %s" id=s onclick="classList.toggle('on')"></div></div>
    <button onclick="send('on=' + s.classList.contains('on')).then(() => say('Saved'))">Save</button>"""
    desk.serve(page % "")
    with desk.recording() as recorded:
        recorded.click("#s")
        desk.press("Save")
    desk.serve(page % "on")
    assert (desk.replay(), desk.sent()) == ("confirmed", ["on=true"])


def test_a_lesson_of_format_1_for_item_42_does_not_archive_it_for_item_4(desk):
    items = [(number, name, PAY.format(number, "Archive")) for number, name in (("42", "Mug"), ("4", "Pen"))]
    desk.serve("<label>Search <input id=q></label>" + table(["Number", "Name", ""], items))
    row = {"element_role": "button", "element_context": "42 Mug", "evidence": {"tag": "button", "context": "42 | Mug"}}
    steps = step("type", "Search", "{{search}}", evidence={"tag": "input"}), step("click", "Archive", **row)
    old = {"format_version": 1, "start_url": desk.site.origin, "parameters": {"search": {"default": "42"}}}
    Path("old.json").write_text(json.dumps({"name": "old", "steps": steps, **old}))
    desk.lesson = "old.json"
    desk.replay(search="4")
    assert "42" not in desk.sent()


def test_an_if_waits_for_a_search_that_begins_after_a_pause(desk):
    look = "fetch('/find').then(r => r.text()).then(html => hits.innerHTML = html)"
    field = f'<label>Search <input oninput="clearTimeout(window.t); t = setTimeout(() => {look}, 1500)"></label>'
    desk.serve(f"{field}<div id=hits></div>{PAY.format('add', 'Add user')}", find=PAY.format("update", "ann"))
    branch = {"when": {"element_name": "ann", "element_role": "button"}, "else_steps": [step("click", "Add user")]}
    steps = step("type", "Search", "ann"), step("if", steps=[step("click", "ann", element_role="button")], **branch)
    desk.lesson = lesson(desk.site.origin, *steps, step("assert", None, "Done"))
    assert (desk.replay(), desk.sent()) == ("confirmed", ["update"])


def test_a_write_that_the_browser_sent_twice_is_unknown(web):
    stored = []

    class Restarting(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self, page=b"<link rel=icon href=data:,><form method=post><button name=pay>Pay</button></form>"):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(page))
            self.wfile.write(page)

        def do_POST(self):
            stored.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.close_connection = len(stored) == 1
            threading.Event().wait(0.1) if self.close_connection else self.do_GET(b"<p role=status>Paid</p>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Restarting) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        job = lesson(f"http://127.0.0.1:{server.server_port}", step("click", "Pay"), step("assert", None, "Paid"))
        with pytest.raises(iris.ReplayError) as failure:
            web.replay(job)
        server.shutdown()
    assert (len(stored), failure.value.reason, failure.value.result.failed_step.status) == (2, "sent_twice", "unknown")


def test_a_dry_run_holds_a_form_that_saves_by_get(desk):
    form = "<form action=/remove><label>Email <input name=email></label><button>Remove</button></form>"
    desk.serve(form, remove="<p role=status>The address was removed.</p>")
    with desk.recording():
        desk.enter("Email", "ann@x.test")
        desk.press("Remove")
    desk.web.replay("job", {"email": "bob@x.test"}, dry_run=True)
    assert [path for _, path, _ in desk.site.requests if path.startswith("/remove")] == []


@pytest.mark.parametrize(
    "connect",
    [
        "const w = new WebSocket(at); w.onopen = () => ready(text => w.send(text))",
        "new WebSocketStream(at).opened.then(({writable}) => ready(text => writable.getWriter().write(text)))",
    ],
)
def test_a_dry_run_holds_a_socket_message_that_has_ping_in_its_data(web, site, connect):
    got = []
    with serve(lambda line: got.extend(line), "127.0.0.1", 0) as sockets:
        threading.Thread(target=sockets.serve_forever, daemon=True).start()
        url = site.page(f"""<button id=b disabled>Remove</button><script>
        const at = 'ws://127.0.0.1:{sockets.socket.getsockname()[1]}';
        const ready = (send) => {{ b.disabled = false; b.onclick = () => send('42["remove",{{"name":"Ping Li"}}]') }};
        {connect}</script>""")
        held = web.replay(lesson(url, step("click", "Remove")), dry_run=True).writes
        web.page.wait_for_timeout(200)
    assert (got, len(held)) == ([], 1)


@pytest.mark.parametrize("secret", ["Zebra-Quartz-71", "731"])
def test_a_secret_in_base64_or_of_three_digits_is_in_no_dry_run_and_no_trace(site, monkeypatch, capsys, secret):
    send = "send({a: btoa(p.value), b: p.value})"
    url = site.page(f'{SCRIPT}<label>Code <input id=p type=password></label><button onclick="{send}">Go</button>')
    lesson(url, step("type", "Code", "{{password}}"), step("click", "Go"))
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", secret)
    assert main(["run", "job", "--dry-run"]) == 0
    said, encoded = capsys.readouterr().out.replace("\\", ""), base64.b64encode(secret.encode()).decode()
    assert "/save" in said and f'"{encoded}"' not in said and f'"{secret}"' not in said
    assert holders(f'{encoded}\\"') == holders(f'\\"{secret}\\"') == []


@pytest.mark.parametrize(("label", "output"), [("API key", "code"), ("Yours", "api_key")])
def test_a_key_that_is_read_goes_to_the_caller_and_into_no_store(web, site, label, output):
    key = "9fQ2xLm7Rt4Zb8Kp1Vw6Yc3N"
    url = site.page(f"<label>{label} <input readonly value={key}></label>")
    assert web.replay(lesson(url, step("extract", label, "value", output=output))).outputs == {output: key}
    assert main(["report"]) == 0 and holders(key) == []


def test_an_import_keeps_no_password_whatever_the_language_of_its_field():
    typed = [{"type": "change", "value": f"Zebra-{at}", "selectors": [[f"aria/{label}"]]}
             for at, label in enumerate(("Senha", "Wachtwoord"))]  # fmt: skip
    made = import_recording({"title": "login", "steps": [{"type": "navigate", "url": "http://desk.test/"}, *typed]})
    assert "Zebra" not in json.dumps(to_data(made)) and len(made.parameters) == 2
