"""HTTP as registries need it: time-outs, retries, bounded replies, and redirects that carry no credentials."""

import re
import socket
from collections.abc import Iterator, Mapping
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
    connect_seconds: float
    read_seconds: float
    pauses: tuple[float, ...]
    """Seconds before each further try."""
    after_time_out: "Timeouts | None" = None
    """For one more try. A refusal says that nothing is there, whereas silence may be a slow network."""


DEFAULT_TIMEOUTS = Timeouts(10, 60, retry.PAUSES)
QUICK_TIMEOUTS = Timeouts(3, 5, (), after_time_out=Timeouts(10, 20, ()))


class NoTlsError(RegistryUnreachableError):
    """The server answers, in something other than TLS."""


class TruncatedResponseError(HostError, retry.TransientError):
    """A reply ended before its body did."""


def origin_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")


def require_safe_redirect(source: str, target: str) -> None:
    """A server may send us on over TLS; in the clear, only from this machine to this machine."""
    (source_scheme, source_host), (scheme, host) = origin_of(source), origin_of(target)
    if scheme != "https" and not (scheme == source_scheme == "http" and is_loopback(host)):
        raise HostError(
            f"The registry at {source_host} points to {scheme}://{host}, which has no TLS.",
            "Ask whoever runs the registry to serve that address over HTTPS.",
        )


class Http:
    """Safe to use from several threads."""

    def __init__(self, patience: Timeouts) -> None:
        self._patience = patience
        self._adapter = HTTPAdapter(pool_maxsize=MAX_PARALLEL_REQUESTS)
        self._settings: dict[tuple[str, str], tuple[str | bool, dict[str, str]]] = {}

    def close(self) -> None:
        self._adapter.close()

    def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> requests.Response:
        """The reply's body is still to be read, by `chunks_of` or `read_body`."""
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                send = partial(self._send_in_time, method, url, headers, body)
                reply = retry.send_with_retries(send, self._patience.pauses)
            except requests.RequestException as error:
                raise _unreachable(url, error) from None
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
                    raise HostError(f"{origin_of(url)[1]} redirects a login to another host.", BAD_CONTENT_HINT)
                headers = {name: value for name, value in headers.items() if name != "Authorization"}
            url = target
        raise HostError(f"{origin_of(url)[1]} redirects without end.", BAD_CONTENT_HINT)

    def _send_in_time(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> requests.Response:
        try:
            return self._send_once(method, url, headers, body, self._patience)
        except requests.RequestException as error:
            if not (self._patience.after_time_out and _timed_out(error)):
                raise
        return self._send_once(method, url, headers, body, self._patience.after_time_out)

    def _send_once(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, patience: Timeouts
    ) -> requests.Response:
        # A bare adapter, since a session would add cookies and replace our login with one from .netrc.
        origin = origin_of(url)
        if origin not in self._settings:
            proxies = {} if is_loopback(origin[1]) else get_environ_proxies(url)
            self._settings[origin] = registry_ca_bundle(origin[1]), proxies
        authorities, proxies = self._settings[origin]
        request = requests.Request(method, url, {"User-Agent": f"gpuenv/{__version__}", **headers}, data=body)
        limits = (patience.connect_seconds, patience.read_seconds)
        return self._adapter.send(request.prepare(), stream=True, timeout=limits, verify=authorities, proxies=proxies)


def chunks_of(reply: requests.Response) -> Iterator[bytes]:
    with closing(reply):
        try:
            yield from reply.iter_content(1 << 18)
        except requests.RequestException as error:
            raise TruncatedResponseError(
                f"The download from {origin_of(reply.url)[1]} broke off: {_root_cause(error)}.",
                "Run the same command again.",
            ) from None


def read_body(reply: requests.Response, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    body = bytearray()
    with closing(reply):
        for chunk in chunks_of(reply):
            body += chunk
            if len(body) > limit:
                host = origin_of(reply.url)[1]
                raise BadContentError(f"{host} sent a document of more than {limit >> 20} MB.", BAD_CONTENT_HINT)
    return bytes(body)


def _first_error(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _timed_out(error: requests.RequestException) -> bool:
    """requests has other names for it where a proxy or the name server is silent."""
    first = _first_error(error)
    no_name_server = isinstance(first, socket.gaierror) and first.errno == socket.EAI_AGAIN
    return isinstance(error, requests.Timeout) or isinstance(first, TimeoutError) or no_name_server


def _root_cause(error: BaseException) -> str:
    """requests' own text repeats the whole address, whose query may hold a signature."""
    error = _first_error(error)
    return str(getattr(error, "strerror", None) or error or type(error).__name__)


def _unreachable(url: str, error: requests.RequestException) -> HostError:
    host, cause = origin_of(url)[1], _root_cause(error)
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return RegistryUnreachableError(
            f"The TLS certificate of {host} is not trusted: {cause}.",
            f"If its authority is your own, save that as /etc/docker/certs.d/{host}/ca.crt, or set REQUESTS_CA_BUNDLE.",
        )
    if isinstance(error, requests.exceptions.SSLError):
        return NoTlsError(f"{host} does not speak TLS: {cause}.", "Only a registry on this machine may do without it.")
    return RegistryUnreachableError(
        f"No registry answers at {host}: {cause}.", "Check the address, the network and HTTPS_PROXY."
    )


keep_released_names(__name__)
