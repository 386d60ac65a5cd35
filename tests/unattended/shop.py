"""A site with a login, a form and a search, which can be made to lose an answer before or after it stores."""

import html
import socket
from urllib.parse import parse_qsl, urlsplit

from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore

PASSWORD = "Heron-Slate-52"
LOGIN = """<form method=post action=/login><label>Name <input name=user></label>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""
FORM = """<form method=post action=/add><label>Name <input name=name></label><button>{}</button></form>
<form action=/find><label>Search <input name=q type=search></label></form>"""


def step(action, name=None, value=None, **more):
    return {"action_type": action, "element_name": name, "action_value": value, **more}


ADD = [step("type", "Name", "{{name}}"), step("click", "Add")]
PROOF = [step("navigate", value="/find?q={{name}}"), step("assert", value="{{name}} is listed")]


class Shop:
    def __init__(self, site):
        self.site, self.stored, self.logins = site, [], []
        self.locked, self.button = False, "Add"
        self.fates = {}
        """By name: "lost" after storing, "twice" stored and lost, "dropped" before, or "refused"."""
        site.routes |= {"/": self._home, "/login": self._login, "/add": self._add, "/find": self._find}

    def lesson(self, *steps, name="add", **fields):
        data = {"format_version": 3, "name": name, "start_url": f"{self.site.origin}/", "steps": steps or ADD}
        LessonStore().save(lesson := BrowserLesson.model_validate(data | fields))
        return lesson

    def lock(self):
        self.locked = True
        steps = step("type", "Name", "{{name}}"), step("type", "Password", "{{password}}"), step("click", "Log in")
        start, who = f"{self.site.origin}/login", {"name": {"default": "clerk"}}
        self.lesson(*steps, name="log_in", start_url=start, parameters=who)

    def _is_shut_out(self, request):
        return self.locked and f"session={len(self.logins)}" not in request.headers.get("Cookie", "")

    def _home(self, request):
        return (303, {"Location": "/login"}, "") if self._is_shut_out(request) else FORM.format(self.button)

    def _login(self, request):
        given = dict(parse_qsl(request.body))
        if given.get("password") != PASSWORD:
            return 401 if given else 200, {}, LOGIN
        self.logins.append(given["user"])
        return 303, {"Location": "/", "Set-Cookie": f"session={len(self.logins)}"}, ""

    def _add(self, request):
        name = dict(parse_qsl(request.body))["name"]
        if (fate := self.fates.get(name)) == "refused":
            return 422, {}, "<p role=alert>That name is taken.</p>"
        # Chromium may send it again by itself.
        self.stored += [name] * {"dropped": 0, "lost": name not in self.stored, "twice": 2}.get(fate, 1)
        if fate:
            request.connection.shutdown(socket.SHUT_RDWR)
        return "<p role=status>It was added.</p>"

    def _find(self, request):
        if self._is_shut_out(request):
            return 303, {"Location": "/login"}, ""
        sought = dict(parse_qsl(urlsplit(request.path).query)).get("q", "")
        rows = "".join(f"<li>{html.escape(name)} is listed" for name in self.stored if sought in name)
        return f"<h1>Results for {html.escape(sought)}</h1><ul>{rows}</ul>"
