"""The bundled site, on loopback. It keeps its orders in memory, so the demo can check what really arrived."""

from __future__ import annotations

import contextlib
import json
import socketserver
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

_FILES = {"/style.css": "text/css", "/desk.js": "text/javascript"}


def folder() -> Path:
    package = Path(__file__).parent.parent
    return package / "_demo" if (package / "_demo").is_dir() else package.parent / "fixtures" / "demo"


class Shop(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 32

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.redesigned = self.sold_out = False
        self.writes = 0
        self.orders = [{"number": "101", "customer": "Station Kiosk", "coffee": "Decaf", "bags": "2"}]

    def write(self, path: str, fields: dict[str, str]) -> str:
        self.writes += 1
        if path == "/cancellations":
            self.orders = [order for order in self.orders if order["number"] != fields.get("number")]
            return f"Order {fields.get('number')} was cancelled."
        if self.sold_out:
            return "Thank you. More beans arrive on Monday."
        number = str(101 + self.writes)
        self.orders.append({"number": number, **{key: fields.get(key, "") for key in ("customer", "coffee", "bags")}})
        return f"Order {number} was placed."

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser may drop a connection at any time."""


@contextlib.contextmanager
def open_shop() -> Iterator[Shop]:
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        if self.path == "/":
            page = "redesign.html" if self.server.redesigned else "index.html"
            self._answer("text/html", (folder() / page).read_bytes())
        elif self.path in _FILES:
            self._answer(_FILES[self.path], (folder() / self.path[1:]).read_bytes())
        elif self.path == "/orders":
            self._orders("")
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode(errors="replace")
        self._orders(self.server.write(self.path, dict(parse_qsl(body))))

    def _orders(self, message: str) -> None:
        self._answer("application/json", json.dumps({"orders": self.server.orders, "message": message}).encode())

    def _answer(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
