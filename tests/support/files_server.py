"""A package index and file server on loopback, which can be told to misbehave."""

import base64
import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

import pytest


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # Clients give up, and are killed.
            super().handle()

    def do_GET(self):
        server, path = self.server, unquote(self.path).strip("/")
        server.requests.append((path, self.headers.get("Range")))
        server.open.wait()
        if (
            server.credentials
            and self.headers.get("Authorization") != f"Basic {base64.b64encode(server.credentials).decode()}"
        ):
            return self.reply(401)
        if (server.folder / path).is_file():
            return self.send_file((server.folder / path).read_bytes())
        index, _, name = path.rpartition("/")
        links = [
            f'<a href="../{quote(wheel.name)}#sha256={hashlib.sha256(wheel.read_bytes()).hexdigest()}">{wheel.name}</a>'
            for wheel in (server.folder / index).glob(f"{name.replace('-', '_')}-*.whl")
        ]
        return self.reply(200 if links else 404, "".join(links).encode(), {"Content-Type": "text/html"})

    do_HEAD = do_GET  # noqa: N815

    def send_file(self, content):
        server = self.server
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int | tuple):
            status, headers = fault if isinstance(fault, tuple) else (fault, {})
            return self.reply(status, headers=headers)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0] or 0)
        start = {"no ranges": 0, "earlier range": start // 2}.get(fault, start)
        if start >= len(content):
            return self.reply(416)
        body = content[start:][::-1] if fault == "damaged" else content[start:]
        headers = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"} if start else {}
        if fault in ("endless", "cut unannounced", "trickle"):
            headers["Content-Length"] = None
        sent = len(body) // 2 if fault in ("cut", "cut unannounced", "stall", "trickle") else None
        self.reply(206 if start else 200, body, headers, sent)
        while fault in ("endless", "trickle") and not server.closing.wait(0.05):
            self.wfile.write(body if fault == "endless" else b".")
        return fault == "stall" and server.closing.wait()

    def reply(self, status, body=b"", headers=None, sent=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:sent] if self.command == "GET" else b"")


@contextmanager
def serving(folder, credentials=None):
    """Serves the folder's files, and each sub-folder's wheels as a simple index.

    Each entry of `.faults` spoils one reply for a file: a status, a status with headers, "cut", "cut unannounced",
    "stall", "trickle", "endless", "damaged", "no ranges" or "earlier range".
    While `.open` is clear, nothing is answered.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.credentials, server.faults, server.requests = folder, credentials, [], []
        server.closing, server.address = threading.Event(), f"127.0.0.1:{server.server_port}"
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.open.set()
            server.shutdown()


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    with serving(tmp_path / "served") as running:
        yield running
