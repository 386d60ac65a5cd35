"""Serve the dashboard on 127.0.0.1. It answers GET alone, and changes nothing."""

from __future__ import annotations

import re
import socketserver
import sys
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from iris.dashboard import assessments, denials, heals, home, jobs, lessons, overview, traces
from iris.dashboard.components import brief, document, link
from iris.dashboard.project import Project
from iris.dashboard.query import Query
from iris.errors import IrisError, UsageError
from iris.markup import el
from iris.settings import Settings, load_settings
from iris.traces.store import TraceStore

_PAGES: dict[str, tuple[str, Callable[[Project, Query], object]]] = {
    "/": ("Overview", home.home),
    "/jobs": ("Jobs", jobs.jobs),
    "/lessons": ("Lessons", lessons.lessons),
    "/runs": ("Browser runs", traces.runs),
    "/traces": ("Traces", traces.traces),
    "/denials": ("Denials", denials.denials),
    "/heals": ("Lessons that keep healing", heals.heals),
    "/assessments": ("Claimed against measured", assessments.assessments),
    "/evaluations": ("Evaluations", traces.evaluations),
    "/usage": ("Usage and cost", overview.overview),
    "/rules": ("Rules", overview.rules),
}
_DETAILS = {"/jobs": jobs.job, "/lessons": lessons.lesson}
_POLICY = "default-src 'none'; img-src data:; frame-ancestors 'none'; base-uri 'none'; "
_PAGE_POLICY = _POLICY + "style-src 'self'; form-action 'self'"
_REPORT_POLICY = _POLICY + "style-src 'unsafe-inline'"


class _Reply(NamedTuple):
    status: int
    body: str
    content_type: str = "text/html"
    policy: str = _PAGE_POLICY


class Dashboard(socketserver.ThreadingTCPServer):
    daemon_threads = True
    # On Windows this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(
        self, store: TraceStore, port: int, settings: Settings | None = None, job_store: str | None = None
    ) -> None:
        self.history = Project(store, settings or load_settings(), job_store)
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            message = f"The dashboard cannot listen on port {port} ({error}). Choose another with --port."
            raise UsageError(message, reason="port_unavailable") from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def reply(self, target: str) -> _Reply:
        path, _, query = target.partition("?")
        store = self.history.store
        if path == "/style.css":
            return _Reply(200, Path(__file__).with_name("style.css").read_text(encoding="utf-8"), "text/css")
        try:
            if path in _PAGES:
                title, page = _PAGES[path]
                return _Reply(200, document(title, path, store.tenant, page(self.history, Query(query))))
            section, _, name = path.rpartition("/")
            if section in _DETAILS and (found := _DETAILS[section](self.history, Query(query), unquote(name))):
                return _Reply(200, document(found.title, found.section, store.tenant, found.content))
            one = re.fullmatch(r"/traces/([^/]+)(/report)?", path)
            trace = store.get_trace(unquote(one[1])) if one else None
            if one and trace and not one[2]:
                section = "/runs" if trace.framework == "iris" else "/traces"
                content = traces.detail(self.history, trace)
                return _Reply(200, document(brief(trace.agent_name), section, store.tenant, content))
            if trace and trace.framework == "iris":
                from iris.report import render_trace

                return _Reply(200, render_trace(store, trace.trace_id, in_dashboard=True), policy=_REPORT_POLICY)
            status, title, message = (
                404,
                "Not found",
                "There is no such page. If it was a trace, it may have been erased.",
            )
        except IrisError as error:
            status, title, message = (400 if isinstance(error, UsageError) else 503), "That did not work", str(error)
        return _Reply(status, document(title, "", store.tenant, el("p", message), link("Back to the overview", "/")))


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 30

    def do_GET(self) -> None:
        # A web page can point its own name at 127.0.0.1 and read the answers, unless the name is checked.
        if re.fullmatch(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", self.headers.get("Host", "").lower()):
            reply = self.server.reply(self.path)
        else:
            reply = _Reply(403, f"Open the dashboard at {self.server.url}", "text/plain")
        body = reply.body.encode(errors="replace")
        self.send_response(reply.status)
        self.send_header("Content-Type", f"{reply.content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", reply.policy)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The reader moved on.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass
