"""Requests to one repository: finding its scheme, staying authenticated, and reading a response to its end."""

import threading
from collections.abc import Iterator, Mapping
from urllib.parse import urljoin

import requests

from gpuenv.net.resume import Pieces, range_header, read_resuming, start_of, with_positions
from gpuenv.net.retry import send_with_retries
from gpuenv.net.urls import is_loopback
from gpuenv.oci import tokens
from gpuenv.oci.credentials import find_credentials
from gpuenv.oci.error_responses import error_from_response
from gpuenv.oci.http import (
    MAX_DOCUMENT_BYTES,
    Body,
    Http,
    NoTlsError,
    Timeouts,
    iter_body,
    origin_of,
    read_body,
    require_safe_redirect,
)
from gpuenv.oci.reference import Reference

# The statuses that lead to a first renewal, and to a second. ECR answers 403 to expired credentials. And a new token
# may last only 60 s, which one wait for a rate limit uses up.
_RENEWALS = ((401, 403), (401,))


class Transport:
    """An authenticated connection to one repository. Safe to use from several threads."""

    def __init__(self, reference: Reference, patience: Timeouts) -> None:
        self._reference = reference
        self._http = Http(patience)
        self._pauses = patience.pauses
        self._base = f"https://{reference.api_host}/v2/{reference.path}/"
        self._authorization: str | None = None
        self._logged_in = False
        self._actions = "pull"
        self._renewal_lock = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def request(
        self,
        method: str,
        path: str,
        what: str,
        headers: Mapping[str, str] | None = None,
        body: Body = None,
        timeouts: Timeouts | None = None,
    ) -> requests.Response:
        """Send a request and return its response, or raise if it failed.

        `path` is within the repository, or a URL that the registry gave. `what` names the thing in an error.
        """
        if method not in ("GET", "HEAD") and self._actions == "pull":
            # A token that is too narrow may get a 403, with no challenge for a wider one.
            self._actions, self._authorization = "pull,push", None
        authorization = self._authorization
        reply = self._send(method, path, headers or {}, body, authorization, timeouts)
        for statuses in _RENEWALS:
            if reply.status_code not in statuses or origin_of(reply.url) != origin_of(self._base):
                break
            if (renewed := self._renew(authorization, reply)) == authorization:
                break
            reply.close()
            authorization = renewed
            reply = self._send(method, path, headers or {}, body, authorization, timeouts)
        if not reply.ok:
            raise error_from_response(reply, what, self._reference, logged_in=self._logged_in)
        return reply

    def read(
        self, path: str, what: str, headers: Mapping[str, str] | None = None, limit: int = MAX_DOCUMENT_BYTES
    ) -> tuple[requests.Response, bytes]:
        """Return the response for a document, and its body. One that is cut off is read again from the start."""
        body = b""

        def get() -> requests.Response:
            nonlocal body
            reply = self.request("GET", path, what, headers)
            body = read_body(reply, limit)
            return reply

        reply = send_with_retries(get, self._pauses)
        return reply, body

    def stream(self, path: str, what: str) -> Iterator[bytes]:
        """Yield the chunks of a large file that never changes. One that is cut off is resumed."""

        def read_from(offset: int) -> Pieces:
            with self.request("GET", path, what, range_header(offset)) as reply:
                yield from with_positions(iter_body(reply), start_of(reply, offset))

        delivered = 0
        for position, chunk in read_resuming(read_from, self._pauses):
            # A registry that ignores the range sends again what has been delivered.
            if new_bytes := chunk[max(delivered - position, 0) :]:
                delivered += len(new_bytes)
                yield new_bytes

    def _send(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: Body,
        authorization: str | None,
        timeouts: Timeouts | None = None,
    ) -> requests.Response:
        base = self._base
        url = urljoin(base, path)
        require_safe_redirect(base, url)
        auth_header = {"Authorization": authorization} if authorization and origin_of(url) == origin_of(base) else {}
        try:
            return self._http.send(method, url, {**headers, **auth_header}, body, timeouts)
        except NoTlsError:
            if not (is_loopback(self._reference.registry) and base.startswith("https:")):
                raise
        self._base = base.replace("https:", "http:", 1)
        return self._send(method, path, headers, body, authorization, timeouts)

    def _renew(self, rejected: str | None, reply: requests.Response) -> str | None:
        with self._renewal_lock:
            # Another thread may have renewed it meanwhile.
            if self._authorization in (rejected, None):
                self._authorization = self._answer_challenge(
                    reply.headers.get("WWW-Authenticate") or self._root_challenge()
                )
            return self._authorization

    def _root_challenge(self) -> str:
        """Ask /v2/ for a challenge. Engines ask there first, so some registries send theirs nowhere else."""
        with self._send("GET", "/v2/", {}, None, None) as reply:
            return reply.headers.get("WWW-Authenticate", "")

    def _answer_challenge(self, header: str) -> str | None:
        """Return the Authorization header that answers a WWW-Authenticate header."""
        credentials = find_credentials(self._reference.registry, self._reference.path)
        self._logged_in = bool(credentials)
        challenge = tokens.bearer_challenge(header)
        if "realm" not in challenge:
            return tokens.basic_authorization(credentials)
        require_safe_redirect(self._base, challenge["realm"])
        reply = tokens.request_token(self._http, challenge, credentials, self._reference.path, self._actions)
        if not reply.ok:
            raise error_from_response(reply, "a token", self._reference, logged_in=self._logged_in)
        return f"Bearer {tokens.read_token(reply)}"
