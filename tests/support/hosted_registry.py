"""A loopback server that does what hosted registries do and docker-registry does not.

Tokens, the referrers API, paged lists, redirects, latency and faults. It keeps everything in memory.
"""

import base64
import json
import re
import secrets
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from gpuenv.oci.manifests import OCI_INDEX, digest_of_bytes

_ROUTE = re.compile(r"/v2/(.+?)/(blobs/uploads|blobs|manifests|tags|referrers)/(.*)")


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def uploads_a_layer(self):
        """Docker's containerd store sends it in one PUT, and other engines in a PATCH."""
        return self.method == "PATCH" or ("/blobs/uploads/" in self.path and self.body.startswith(b"\x1f\x8b"))


def refusal(status, code="UNKNOWN", message=None, **headers):
    body = json.dumps({"errors": [{"code": code, "message": message or code.lower()}]}).encode()
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


@dataclass
class HostedRegistry:
    credentials: tuple | None = None
    """With a user and a password, every request needs a token."""
    has_referrers_api: bool = True
    immutable_tags: bool = False
    page_size: int = 1000
    latency: float = 0
    intercept: object = None
    """Sees each call first, and may answer it with (status, headers, body)."""
    host: str = ""
    calls: list = field(default_factory=list)
    tokens: dict = field(default_factory=dict)
    blobs: dict = field(default_factory=dict)
    manifests: dict = field(default_factory=dict)
    """By (repository, tag or digest)."""
    _uploads: dict = field(default_factory=dict)
    _attached: dict = field(default_factory=dict)

    def answer(self, call):
        self.calls.append(call)
        time.sleep(self.latency)
        if self.intercept and (reply := self.intercept(call)):
            return reply
        if call.path == "/token":
            return self._grant(call)
        route = _ROUTE.fullmatch(call.path)
        if self.credentials and not self._allowed(call, route):
            challenge = f'Bearer realm="http://{self.host}/token",service="hosted"'
            return refusal(401, "UNAUTHORIZED", WWW_Authenticate=challenge)
        if not route:
            return 200, {}, b"{}"
        return getattr(self, "_" + route[2].replace("/", "_"))(call, route[1], route[3])

    def _grant(self, call):
        form = dict(parse_qsl(call.body.decode())) or call.query
        basic = "Basic " + base64.b64encode(":".join(self.credentials).encode()).decode()
        if call.headers.get("Authorization") != basic and form.get("refresh_token") != self.credentials[1]:
            return refusal(401, "UNAUTHORIZED")
        token = secrets.token_hex(8)
        self.tokens[f"Bearer {token}"] = form.get("scope", "")
        return 200, {}, json.dumps({"access_token" if call.method == "POST" else "token": token}).encode()

    def _allowed(self, call, route):
        scope = self.tokens.get(call.headers.get("Authorization"))
        action = "pull" if call.method in ("GET", "HEAD") else "push"
        return scope is not None and (not route or (scope.startswith(f"repository:{route[1]}:") and action in scope))

    def _blobs(self, call, name, digest):
        return (200, {}, self.blobs[digest]) if digest in self.blobs else refusal(404, "BLOB_UNKNOWN")

    def _blobs_uploads(self, call, name, upload):
        if upload and call.query.get("state") != "kept":
            return refusal(400, "BLOB_UPLOAD_INVALID")
        upload = upload or secrets.token_hex(8)
        content = self._uploads[upload] = self._uploads.get(upload, b"") + call.body
        if call.method != "PUT":
            location = f"/v2/{name}/blobs/uploads/{upload}?state=kept"
            return 202, {"Location": location, "Range": f"0-{max(len(content) - 1, 0)}"}, b""
        if digest_of_bytes(content) != call.query["digest"]:  # as when an engine gives up half-way
            return refusal(400, "DIGEST_INVALID")
        self.blobs[call.query["digest"]] = content
        return 201, {"Docker-Content-Digest": call.query["digest"]}, b""

    def _manifests(self, call, name, version):
        if call.method != "PUT":
            if (name, version) not in self.manifests:
                return refusal(404, "MANIFEST_UNKNOWN")
            media_type, raw = self.manifests[name, version]
            return 200, {"Content-Type": media_type, "Docker-Content-Digest": digest_of_bytes(raw)}, raw
        digest, media_type, document = digest_of_bytes(call.body), call.headers["Content-Type"], json.loads(call.body)
        if self.immutable_tags and ":" not in version and (name, version) in self.manifests:
            return refusal(400, "TAG_INVALID", "The tag exists and cannot be overwritten because it is immutable.")
        self.manifests[name, version] = self.manifests[name, digest] = media_type, call.body
        headers = {"Docker-Content-Digest": digest}
        if self.has_referrers_api and "subject" in document:
            subject = headers["OCI-Subject"] = document["subject"]["digest"]
            entry = {key: document[key] for key in ("mediaType", "artifactType", "annotations") if key in document}
            self._attached.setdefault((name, subject), {})[digest] = {"digest": digest, "size": len(call.body), **entry}
        return 201, headers, b""

    def _tags(self, call, name, _):
        tags = [version for repository, version in list(self.manifests) if repository == name and ":" not in version]
        return self._page(call, tags, lambda page: {"name": name, "tags": page or None})

    def _referrers(self, call, name, subject):
        if not self.has_referrers_api:
            return 404, {}, b"404 page not found"
        entries = list(self._attached.get((name, subject), {}).values())
        return self._page(call, entries, lambda page: {"schemaVersion": 2, "mediaType": OCI_INDEX, "manifests": page})

    def _page(self, call, items, document):
        end = (start := int(call.query.get("last", 0))) + self.page_size
        headers = {"Link": f'<{call.path}?last={end}>; rel="next"'} if end < len(items) else {}
        content = document(items[start:end])
        headers["Content-Type"] = content.get("mediaType", "application/json")
        return 200, headers, json.dumps(content).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Clients try TLS first. Like Go's servers, answer that at once instead of waiting for a line's end.
        if self.rfile.peek(1)[:1] == b"\x16":
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _serve(self):
        url = urlsplit(self.path)
        # Of a repeated parameter, such as `scope`, some services read only the first.
        call = Call(self.command, url.path, dict(reversed(parse_qsl(url.query))), dict(self.headers), self._body())
        status, headers, body = self.server.registry.answer(call)
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client that hangs up is no fault; any other shows as a failed request."""


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that gpuenv would have waited between tries."""
    taken = []
    monkeypatch.setattr("gpuenv.net.retry.time", SimpleNamespace(sleep=taken.append, time=time.time))
    return taken


@contextmanager
def hosted_registry(**settings):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.registry = HostedRegistry(host=f"127.0.0.1:{server.server_port}", **settings)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.registry
        finally:
            server.shutdown()
