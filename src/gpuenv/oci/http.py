"""HTTP as registries need it: timeouts, retries, responses of limited size, and redirects that carry no credentials."""

import re
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies

from gpuenv import __version__
from gpuenv._compat import keep_released_names
from gpuenv.errors import HostError
from gpuenv.net import retry
from gpuenv.net.tls import registry_ca_bundle
from gpuenv.net.urls import is_loopback
from gpuenv.oci.errors import BadContentError, RegistryUnreachableError
from gpuenv.oci.manifests import BAD_CONTENT_HINT

MAX_PARALLEL_REQUESTS = 16
MAX_DOCUMENT_BYTES = 4 << 20

_MAX_REDIRECTS = 5
_REFERRERS = re.compile(r"/referrers/sha256:[0-9a-f]{64}$")


@dataclass(frozen=True)
class Timeouts:
    """How long to wait for a registry, and how often to retry."""

    connect_seconds: float
    read_seconds: float
    pauses: tuple[float, ...]
    """The seconds to wait before each retry."""
    after_time_out: "Timeouts | None" = None
    """For one more try after a timeout. A refused connection is final, whereas silence may be a slow network."""


DEFAULT_TIMEOUTS = Timeouts(10, 60, retry.REQUEST_PAUSES)
QUICK_TIMEOUTS = Timeouts(3, 5, (), after_time_out=Timeouts(10, 20, ()))
# A registry may pause while it moves a large upload to its storage. The caller knows where to resume.
UPLOAD_TIMEOUTS = Timeouts(120, 600, ())


@dataclass(frozen=True)
class StreamedBody:
    """A request's body that is never held in memory, and can be sent again."""

    size: int
    chunks: Callable[[], Iterator[bytes]]

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks()


Body = bytes | StreamedBody | None


class NoTlsError(RegistryUnreachableError):
    """The server answers, but not with TLS."""


class TruncatedResponseError(HostError, retry.TransientError):
    """The connection ended before the response's body did."""


def origin_of(url: str) -> tuple[str, str]:
    """Return a URL's scheme and host. The host has no port if that is the default one."""
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")


def require_safe_redirect(source: str, target: str) -> None:
    """Refuse a redirect to a URL without TLS, unless it leads from plain HTTP to this machine."""
    (source_scheme, source_host), (scheme, host) = origin_of(source), origin_of(target)
    if scheme != "https" and not (scheme == source_scheme == "http" and is_loopback(host)):
        raise HostError(
            f"The registry at {source_host} points to {scheme}://{host}, which has no TLS.",
            "Ask whoever runs the registry to serve that URL over HTTPS.",
        )


class Http:
    """A connection pool that retries and follows redirects safely. Safe to use from several threads."""

    def __init__(self, patience: Timeouts) -> None:
        self._timeouts = patience
        self._adapter = HTTPAdapter(pool_maxsize=MAX_PARALLEL_REQUESTS)
        self._settings_by_origin: dict[tuple[str, str], tuple[str | bool, dict[str, str]]] = {}

    def close(self) -> None:
        self._adapter.close()

    def send(
        self, method: str, url: str, headers: Mapping[str, str], body: Body = None, timeouts: Timeouts | None = None
    ) -> requests.Response:
        """Send a request and return the response, whose body is still to be read with `iter_body` or `read_body`."""
        timeouts = timeouts or self._timeouts
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                send = partial(self._send_with_timeouts, method, url, headers, body, timeouts)
                reply = retry.send_with_retries(send, timeouts.pauses)
            except requests.RequestException as error:
                raise _unreachable_error(url, error) from None
            if not reply.is_redirect:
                return reply
            target = urljoin(url, reply.headers["Location"])
            # GHCR has no referrers API, and sends that request to a web site, which answers 404 or limits the rate.
            is_for_a_browser = reply.status_code == requests.codes.see_other and origin_of(target) != origin_of(url)
            if is_for_a_browser and _REFERRERS.search(url):
                return reply
            reply.close()
            require_safe_redirect(url, target)
            if origin_of(target) != origin_of(url):
                if method == "POST" and body:
                    raise HostError(
                        f"{origin_of(url)[1]} redirects a request with credentials to another host.", BAD_CONTENT_HINT
                    )
                headers = {name: value for name, value in headers.items() if name != "Authorization"}
            url = target
        raise HostError(f"{origin_of(url)[1]} redirects too many times.", BAD_CONTENT_HINT)

    def _send_with_timeouts(
        self, method: str, url: str, headers: Mapping[str, str], body: Body, timeouts: Timeouts
    ) -> requests.Response:
        try:
            return self._send_once(method, url, headers, body, timeouts)
        except requests.RequestException as error:
            if not (timeouts.after_time_out and _timed_out(error)):
                raise
        return self._send_once(method, url, headers, body, timeouts.after_time_out)

    def _send_once(
        self, method: str, url: str, headers: Mapping[str, str], body: Body, timeouts: Timeouts
    ) -> requests.Response:
        # A bare adapter, since a session would add cookies and replace our credentials with those in .netrc.
        origin = origin_of(url)
        if origin not in self._settings_by_origin:
            proxies = {} if is_loopback(origin[1]) else get_environ_proxies(url)
            self._settings_by_origin[origin] = registry_ca_bundle(origin[1]), proxies
        ca_bundle, proxies = self._settings_by_origin[origin]
        request = requests.Request(method, url, {"User-Agent": f"gpuenv/{__version__}", **headers}, data=body)
        limits = (timeouts.connect_seconds, timeouts.read_seconds)
        return self._adapter.send(request.prepare(), stream=True, timeout=limits, verify=ca_bundle, proxies=proxies)


def iter_body(reply: requests.Response) -> Iterator[bytes]:
    """Yield a response's body in chunks, and close it."""
    with closing(reply):
        try:
            yield from reply.iter_content(1 << 18)
        except requests.RequestException as error:
            raise TruncatedResponseError(
                f"The download from {origin_of(reply.url)[1]} broke off: {_root_cause(error)}.",
                "Run the same command again.",
            ) from None


def read_body(reply: requests.Response, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Return a response's body, and close it. Raises BadContentError past `limit` bytes."""
    body = bytearray()
    with closing(reply):
        for chunk in iter_body(reply):
            body += chunk
            if len(body) > limit:
                host = origin_of(reply.url)[1]
                raise BadContentError(f"{host} sent a document of more than {limit >> 20} MB.", BAD_CONTENT_HINT)
    return bytes(body)


def _innermost_error(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _timed_out(error: requests.RequestException) -> bool:
    """Return whether it was a timeout. requests has other names for a silent proxy or name server."""
    innermost = _innermost_error(error)
    no_name_server = isinstance(innermost, socket.gaierror) and innermost.errno == socket.EAI_AGAIN
    return isinstance(error, requests.Timeout) or isinstance(innermost, TimeoutError) or no_name_server


def _root_cause(error: BaseException) -> str:
    """Describe the innermost error. requests' own text repeats the whole URL, whose query may hold a signature."""
    error = _innermost_error(error)
    return str(getattr(error, "strerror", None) or error or type(error).__name__)


def _unreachable_error(url: str, error: requests.RequestException) -> HostError:
    host, cause = origin_of(url)[1], _root_cause(error)
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return RegistryUnreachableError(
            f"The TLS certificate of {host} is not trusted: {cause}.",
            f"If you have your own CA, save it as /etc/docker/certs.d/{host}/ca.crt, or set REQUESTS_CA_BUNDLE.",
        )
    if isinstance(error, requests.exceptions.SSLError):
        return NoTlsError(f"{host} does not speak TLS: {cause}.", "Only a registry on this machine may do without it.")
    return RegistryUnreachableError(
        f"No registry answers at {host}: {cause}.", "Check the host name, the network and HTTPS_PROXY."
    )


keep_released_names(__name__)
