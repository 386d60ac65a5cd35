"""A small site and its lessons, for the projects that pytester runs."""

import json
import os
import shlex
import sys
from importlib.util import find_spec
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest

from iris.browser.chromium import find_chromium

CHROMIUM = find_chromium(os.environ.get("IRIS_CHROMIUM"))  # Before pytester moves HOME.
PASSWORD = "plum-tree-47"
FORM = """<form method=post action=/users><label>Username <input id={field} name=name></label>
{button}</form>"""


def step(action, role=None, name=None, value=None, **more):
    return {"action_type": action, "element_role": role, "element_name": name, "action_value": value, **more}


class Project:
    password = PASSWORD

    def __init__(self, pytester, site, monkeypatch):
        self.pytester, self.site, self.path, self.setenv = pytester, site, pytester.path, monkeypatch.setenv
        self.lessons = self.path / "lessons"
        self.redesigned = False
        site.routes.update(
            {
                "/users/new": lambda _: FORM.format(
                    field="user" if self.redesigned else "name",
                    button="<p><button>Save</button></p>" if self.redesigned else "<button>Save</button>",
                ),
                "/users": lambda request: f"<p role=status>Added {parse_qs(request.body)['name'][0]}</p>",
                "/list": "<ul><li>ann <button>Remove</button><li>bob <button>Remove</button></ul>",
                "/changed": "<button onclick=\"this.after('Exported')\">Export…</button>",
                "/login": self._login,
                "/account": lambda request: f"<h1>Hello {request.headers.get('Cookie', 'user=nobody')[5:]}</h1>",
            }
        )
        # A Chromium on PATH that logs its arguments and needs no display, and no download of Playwright's.
        tools = pytester.mkdir("tools")
        self.launches = tools / "launches"
        for name in ("chromium", "their-own"):
            log = f'echo {name} "$@" >> {shlex.quote(str(self.launches))}'
            (tools / name).write_text(f'#!/bin/sh\n{log}\nexec {shlex.quote(CHROMIUM)} --headless "$@"\n')
            (tools / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
        monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(pytester.mkdir("no-downloads")))
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setenv("IRIS_TIMEOUT_MS", "15000")
        monkeypatch.setenv("IRIS_SECRET_PASSWORD", PASSWORD)
        for name in ("IRIS_CHROMIUM", "JENKINS_URL", "TF_BUILD"):
            monkeypatch.delenv(name, raising=False)

    def _login(self, request):
        if request.command == "GET":
            fields = "<label>Username <input name=user></label><label>Password <input name=pw type=password></label>"
            return f"<form method=post>{fields}<button>Log in</button></form>"
        form = parse_qs(request.body)
        if form["pw"] != [PASSWORD]:
            return "Wrong password"
        return 303, {"Location": "/account", "Set-Cookie": f"user={form['user'][0]}"}, ""

    def lesson(self, name, kind=None, **fields):
        """Write one of the site's lessons under a name."""
        start_url, *steps = {
            "add_user": [
                "/users/new",
                step("type", "textbox", "Username", "{{username}}"),
                step("click", "button", "Save"),
                step("extract", "status", output="message"),
                step("assert", value="Added"),
            ],
            "log_in": [
                "/login",
                step("type", "textbox", "Username", "{{username}}"),
                step("type", "textbox", "Password", "{{password}}"),
                step("click", "button", "Log in"),
                step("assert", value="Hello", timeout_ms=1000),
            ],
            "account": ["/account", step("assert", value="Hello admin")],
            "remove_user": ["/list", step("click", "button", "Remove", timeout_ms=1000)],
            "export": ["/changed", step("click", "button", "Export")],
        }[kind or name]
        self.lessons.mkdir(parents=True, exist_ok=True)
        file = self.lessons / f"{name}.json"
        file.write_text(json.dumps({"name": name, "start_url": start_url, "steps": steps, **fields}))
        return file

    def run(self, *arguments, plugins=("empirica_iris", "playwright")):
        if find_spec("pytest_base_url"):  # Older versions of pytest-playwright leave --base-url to it.
            plugins = [*plugins, "base_url"]
        loaded = [word for plugin in plugins for word in ("-p", plugin)]
        site = [f"--base-url={self.site.origin}"] if "playwright" in plugins else []
        self.result = self.pytester.runpytest_subprocess(
            *loaded, *site, "--junitxml=junit.xml", *arguments, timeout=400
        )
        self.output = self.result.stdout.str() + self.result.stderr.str()
        if (junit := self.path / "junit.xml").exists():
            self.cases = {case.get("name"): case for case in ElementTree.parse(junit).iter("testcase")}
        return self.result

    def _case(self, name):
        return self.cases[name] if name in self.cases else self.cases[f"{name}[chromium]"]

    def problem(self, name):
        """The text of a test's failure, error or skip; None if it passed."""
        found = [child for child in self._case(name) if child.tag in ("failure", "error", "skipped")]
        return "\n".join(child.text or child.tag for child in found) or None

    def properties(self, name, key):
        return [found.get("value") for found in self._case(name).iter("property") if found.get("name") == key]

    def posts(self, path):
        return [body for _, where, body in self.site.writes if where == path]


@pytest.fixture
def project(pytester, site, monkeypatch, tmp_path_factory):
    if sys.dont_write_bytecode:  # Compiling everything anew would be much of each run's time.
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "")
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    return Project(pytester, site, monkeypatch)


@pytest.fixture(scope="module")
def _finished():
    return []


@pytest.fixture
def ran(request, _finished):
    """The project after the module's `scenario(project)`. A run takes seconds, so the module's tests share one."""
    if not _finished:
        project = request.getfixturevalue("project")
        request.module.scenario(project)
        _finished.append(project)
    return _finished[0]
