"""A stockroom with a login, tokens that are good once, and three ways of saving. What it stored is the judge."""

import csv
import email
import html
import json
import secrets
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlsplit

from iris.bulk import run_rows
from iris.lessons.browser_schema import BrowserLesson
from tests.office.desk import SCRIPT, as_json, fields, table

LOG_IN = BrowserLesson(
    name="log_in",
    start_url="/login",
    steps=[
        {"action_type": "click", "element_role": "button", "element_name": "Log in"},
        {"action_type": "assert", "action_value": "Welcome"},
    ],
)
SHELVES = {"North": "7", "South": "12"}


def sent_fields(request):
    kind = request.headers.get("Content-Type", "")
    if kind.startswith("multipart/"):
        parts = email.message_from_string(f"Content-Type: {kind}\r\n\r\n{request.body}").get_payload()
        return {part.get_param("name", header="content-disposition"): part.get_payload() for part in parts}
    return json.loads(request.body) if "json" in kind else fields(request.body)


class Stockroom:
    def __init__(self, site):
        self.site, self.stored, self.sessions, self.tokens, self.flash = site, [], set(), set(), ""
        self.way, self.more, self.script, self.count = "form", "", "", ""
        """How it saves; more fields; more of the script that sends `data`; more attributes of the field Count."""
        self.before_storing = lambda data: None
        """May give an answer, and then nothing is stored."""
        self.items = {
            f"{colour} {thing}": {"count": "1", "shelf": "7" if len(colour) % 2 else "12", "note": "none"}
            for thing in ("pen", "pen case", "ink")
            for colour in ("Red", "Blue", "Green")
        }
        pages = {"/": self.form, "/save": self.save, "/list": self.listing, "/edit": self.edit}
        site.routes |= {path: self.guarded(page) for path, page in pages.items()} | {"/login": self.login}

    def login(self, request):
        if request.command == "GET":
            return "<form method=post><input type=password name=password><button>Log in</button></form>"
        self.sessions.add(session := secrets.token_hex(12))
        page = f"<script>localStorage.auth = JSON.stringify({{bearer: 'b{session}'}})</script>Welcome"
        return 200, {"Set-Cookie": f"session={session}; HttpOnly"}, page

    def guarded(self, page):
        def answer(request):
            session = getattr(SimpleCookie(request.headers.get("Cookie", "")).get("session"), "value", "")
            if "json" in request.headers.get("Content-Type", ""):
                known = session in self.sessions and request.headers["Authorization"] == f"Bearer b{session}"
                return page(request) if known else as_json({}, 401)
            return page(request) if session in self.sessions else (303, {"Location": "/login"}, "")

        return answer

    def _said(self):
        said, self.flash = self.flash, ""
        return said and f"<p class=success>{html.escape(said)}</p>"

    def _token(self):
        self.tokens.add(token := secrets.token_hex(16))
        return token

    def _shelves(self, chosen=""):
        options = (f"<option value={key} {'selected' * (key == chosen)}>{name}" for name, key in SHELVES.items())
        return f"<label>Shelf <select name=shelf>{''.join(options)}</select></label>"

    def form(self, _request):
        sends = f"""<meta name=csrf content={self._token()}><script>$('form').onsubmit = async (event) => {{
          event.preventDefault();
          const data = Object.fromEntries(new FormData(event.target));
          data.count = Number(data.count);
          {self.script}
          const answer = await fetch('/save', {{method: 'POST', body: JSON.stringify(data), headers: {{
            'Content-Type': 'application/json', 'X-Token': $('meta').content,
            Authorization: `Bearer ${{JSON.parse(localStorage.auth).bearer}}`}}}});
          say(answer.ok ? 'The item is stored' : 'It was refused');
        }}</script>"""
        token = f"<input type=hidden name=token value={self._token()}>"
        kind = "enctype=multipart/form-data" * (self.way == "multipart")
        return f"""{SCRIPT}{self._said()}<form method=post action=/save {kind}>{token * (self.way != "json")}
          <label>Name <input name=name></label><label>Count <input name=count {self.count}></label>
          {self._shelves()}{self.more}<button>Save</button></form>{sends * (self.way == "json")}"""

    def save(self, request):
        data = sent_fields(request)
        if (token := data.pop("token", request.headers.get("X-Token"))) not in self.tokens:
            return 403, {}, "The token is spent"
        self.tokens.remove(token)
        if answer := self.before_storing(data):
            return answer
        self.stored.append(data)
        if self.way == "json":
            return as_json({"id": 400 + len(self.stored)})
        self.flash = f"The item is stored as N-{400 + len(self.stored)}"
        return 303, {"Location": "/"}, ""

    def listing(self, request):
        sought = fields(urlsplit(request.path).query).get("q", "")
        rows = [
            (name, item["count"], f"<a href='/edit?id={at + 31}'>Edit</a>")
            for at, (name, item) in enumerate(self.items.items())
            if item and sought.casefold() in name.casefold()
        ]
        search = "<form role=search><input type=search name=q aria-label=Search></form>"
        return self._said() + search + table(["Name", "Count", ""], rows)

    def edit(self, request):
        item = list(self.items.values())[int(fields(urlsplit(request.path).query)["id"]) - 31]
        if request.command == "POST":
            data = sent_fields(request)
            self.tokens.remove(data.pop("token"))
            item.clear()
            item.update(data)
            self.flash = "The item is changed"
            return 303, {"Location": "/list"}, ""
        return f"""<form method=post><input type=hidden name=token value={self._token()}>
          <label>Count <input name=count value={item["count"]}></label>{self._shelves(item["shelf"])}
          <textarea name=note aria-label=Note>{item["note"]}</textarea>
          <input type=checkbox name=locked {"checked" * ("locked" in item)}><button>Save</button></form>"""

    def record(self, desk, start, do):
        desk.web.page.goto(f"{self.site.origin}/login")
        desk.press("Log in", until="Welcome")
        with desk.web.record("job") as recording:
            desk.web.page.goto(self.site.origin + start)
            do()
        self.lesson = recording.lesson
        self.stored.clear()

    def record_adding(self, desk):
        def add():
            desk.enter("Name", "Grey tape")
            desk.enter("Count", "14")
            desk.web.page.get_by_label("Shelf").select_option(label="South")
            desk.press("Save", until="The item is stored")

        self.record(desk, "/", add)

    def run(self, rows, **options):
        """The job's result, and each row's."""
        with open("rows.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        self.site.requests.clear()
        options = {"setup": LOG_IN, "base_url": self.site.origin, "direct": True, "timeout_ms": 2_000} | options
        result = run_rows(self.lesson, "rows.csv", **options)
        return result, list(csv.DictReader(Path("rows.results.csv").read_text(encoding="utf-8").splitlines(True)))

    def holds(self, rows):
        stored = [(each["name"], str(each["count"]), each["shelf"]) for each in self.stored]
        return stored == [(row["name"], row["count"], SHELVES[row["shelf"]]) for row in rows]


def items(count, **changes):
    """`changes` are by a row's index, as in `r7={"count": "900"}`."""
    return [
        {"name": f"Box & lid {101 + n}", "count": str(11 + n), "shelf": list(SHELVES)[n % 2]} | changes.get(f"r{n}", {})
        for n in range(count)
    ]


def ways(rows):
    return "".join(row["via"][:1] or "-" for row in rows)
