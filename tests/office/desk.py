"""A person at a small office application. What the server stored is the judge."""

import contextlib
import json
from urllib.parse import parse_qsl

import iris

SCRIPT = """<script>const $ = (css) => document.querySelector(css);
const send = (body, to = '/save') => fetch(to, {method: 'POST',
  body: typeof body == 'string' ? body : JSON.stringify(body)});
const say = (text) => { $('[role=status]').textContent = text };</script><p role=status></p>"""


def fields(text):
    return dict(parse_qsl(text, keep_blank_values=True))


def as_json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value)


def table(headings, rows):
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    return f"<table><thead><tr>{''.join(f'<th>{each}' for each in headings)}</thead><tbody>{body}</tbody></table>"


class Desk:
    def __init__(self, web, site):
        self.web, self.site, self.lesson = web, site, None
        web._session.reports = False

    def serve(self, home, **routes):
        self.site.routes |= {"/": home if callable(home) else SCRIPT + home, "/save": as_json({"id": 7})}
        self.site.routes |= {f"/{path}": route for path, route in routes.items()}

    @contextlib.contextmanager
    def recording(self, **options):
        with self.web.record("job", **options) as recording:
            self.web.page.goto(self.site.origin)
            yield self.web.page
        self.lesson = recording.lesson
        self.site.requests.clear()

    def enter(self, label, text, *, then=None, within=None):
        field = label if not isinstance(label, str) else (within or self.web.page).get_by_label(label)
        field.click()
        field.page.keyboard.press("Control+a")
        field.page.keyboard.type(text)
        if then:
            field.page.keyboard.press(then)

    def press(self, name, role="button", *, until=None):
        self.web.page.get_by_role(role, name=name, exact=True).click()
        if until:
            self.web.page.get_by_text(until).first.wait_for()
        self.web.page.wait_for_load_state()

    def sent(self, path="/save"):
        bodies = [body for _, at, body in self.site.writes if at.partition("?")[0] == path]
        self.site.requests.clear()
        return bodies

    def replay(self, **params):
        """One of "confirmed" and "unconfirmed", or the reason of a failure."""
        try:
            self.result = self.web.replay(self.lesson, params)
        except iris.IrisError as error:
            print(error)
            self.error = error
            return error.reason
        return "confirmed" if self.result.confirmed else "unconfirmed"
