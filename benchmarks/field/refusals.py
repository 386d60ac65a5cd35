"""A proxy that passes everything on to one application, but turns the job's write down."""

import contextlib
import http.client
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus, urlsplit

from iris.lessons.conditions import path_matches

WAYS = ("error", "dropped", "signed_out", "no_credentials")
"""A 500; no answer; a redirect to a login page; and what the site itself says to the write without its cookies."""
LOGIN = "/login-again"
_FORM = b"<!doctype html><form method=post><input name=user><input name=p type=password><button>OK</button></form>"
_OWN_HEADERS = ("connection", "proxy-connection", "transfer-encoding", "content-length", "keep-alive")
_CREDENTIALS = ("cookie", "authorization", "x-csrf-token", "x-csrftoken", "x-requested-with")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=(("Content-Type", "text/html"),)):
        self.send_response_only(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        if self.path != self.server.host:
            return self.reply(502)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as site:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([site, self.connection], [], [])[0][0]).recv(65536):
                (self.connection if ready is site else site).sendall(data)

    def do_GET(self):
        address, proxy = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if address.netloc != proxy.host or address.path == LOGIN:
            return self.reply(200, _FORM) if address.path == LOGIN else self.reply(502)
        text = unquote_plus(f"{address.query} {body.decode(errors='replace')}")
        way = proxy.way if any(_is_it(write, self.command, self.path, text) for write in proxy.writes) else None
        proxy.turned_down += bool(way)
        if way == "error":
            return self.reply(500, b"Internal Server Error")
        if way == "signed_out":
            return self.reply(303, headers=[("Location", LOGIN)])
        if way == "dropped":
            return self.connection.shutdown(socket.SHUT_RDWR)
        left_out = _OWN_HEADERS + _CREDENTIALS * bool(way)
        headers = {name: value for name, value in self.headers.items() if name.lower() not in left_out}
        with contextlib.closing(http.client.HTTPConnection(proxy.host)) as site:
            site.request(self.command, self.path.partition(proxy.host)[2], body or None, headers)
            answer = site.getresponse()
            kept = [(name, value) for name, value in answer.getheaders() if name.lower() not in _OWN_HEADERS]
            self.reply(answer.status, answer.read(), kept)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


def _is_it(write, method, url, text):
    names = (write.operation or "").split()
    if method == "GET":
        names += [f"{place[1:]}=" for places in write.carries.values() for place in places if place[:1] == "?"]
    return method == write.method and path_matches(write.url, url) and all(name in text for name in names)


@contextlib.contextmanager
def turning_down(url, lesson, way):
    """Gives the proxy. Its `settings` are for a browser context, and `turned_down` counts the writes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy:
        required = ([w for w in step.expect.writes if not w.optional] for step in lesson.steps if step.expect)
        proxy.writes = [*filter(None, required), []][-2:][0]
        proxy.host, proxy.way, proxy.turned_down = urlsplit(url).netloc, way, 0
        proxy.settings = {"server": f"http://127.0.0.1:{proxy.server_port}", "bypass": "<-loopback>"}
        proxy.handle_error = lambda *_: None  # A browser may drop a connection at any time.
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
