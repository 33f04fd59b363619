"""Uploading a blob. A large one is streamed in one request, which every registry takes, and resumed if it can be."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import urlencode, urljoin, urlsplit

import requests

from gpuenv.errors import HostError
from gpuenv.net.retry import DOWNLOAD_PAUSES, Backoff, TransientError, wait_with_jitter
from gpuenv.oci.errors import AccessDeniedError, BusyRegistryError, NotFoundError, RegistryUnreachableError
from gpuenv.oci.http import UPLOAD_TIMEOUTS, StreamedBody, Timeouts, read_body
from gpuenv.oci.manifests import BAD_CONTENT_HINT, Descriptor
from gpuenv.oci.transport import Transport

_WHAT = "an upload"
_BYTES = {"Content-Type": "application/octet-stream"}


def start_upload(transport: Transport) -> str:
    """Start an upload, and return its URL."""
    return _location(transport.request("POST", "blobs/uploads/", _WHAT))


def finish_upload(
    transport: Transport, location: str, digest: str, content: bytes = b"", timeouts: Timeouts | None = None
) -> None:
    """Send the last bytes of an upload. The registry then checks all of it against the digest."""
    url = f"{location}{'&' if '?' in location else '?'}digest={digest}"
    read_body(transport.request("PUT", url, _WHAT, _BYTES, content, timeouts))


def mount_blob(transport: Transport, digest: str, repository_path: str) -> bool:
    """Ask the registry to take a blob from another of its repositories. Return whether it did."""
    with suppress(HostError, NotFoundError):
        reply = transport.request(
            "POST", f"blobs/uploads/?{urlencode({'mount': digest, 'from': repository_path})}", _WHAT
        )
        if reply.status_code == requests.codes.created:
            read_body(reply)
            return True
        # It has started an upload instead.
        read_body(transport.request("DELETE", _location(reply), _WHAT))
    return False


def upload_blob(
    transport: Transport, blob: Descriptor, read_from: Callable[[int], Iterator[bytes]], has_arrived: Callable[[], bool]
) -> None:
    """Upload what `read_from` yields from a given byte on. After a failure, go on from what the registry has kept."""
    backoff, location, offset, furthest = Backoff(DOWNLOAD_PAUSES), start_upload(transport), 0, 0
    while True:
        try:
            if offset < blob.size:
                headers = _BYTES | ({"Content-Range": f"{offset}-{blob.size - 1}"} if offset else {})
                body = StreamedBody(blob.size - offset, partial(read_from, offset))
                location = _location(transport.request("PATCH", location, _WHAT, headers, body, UPLOAD_TIMEOUTS))
            return finish_upload(transport, location, blob.digest, timeouts=UPLOAD_TIMEOUTS)
        except AccessDeniedError:
            raise
        except (HostError, NotFoundError) as error:
            is_transient = isinstance(error, BusyRegistryError | RegistryUnreachableError | TransientError)
            retry_after = error.retry_after if isinstance(error, BusyRegistryError) else 0
            # A registry may have lost the upload, or refuse to resume it. Any other refusal would only be repeated.
            is_worth_a_retry = is_transient or offset or isinstance(error, NotFoundError)
            if not is_worth_a_retry or (pause := backoff.next_pause(retry_after)) is None:
                raise
        wait_with_jitter(pause, retry_after)
        if has_arrived():  # Only the last reply was lost.
            return None
        location, offset = _progress_of(transport, location) if is_transient else (location, 0)
        if not 0 < offset <= blob.size:
            location, offset = start_upload(transport), 0
        elif offset > furthest:
            backoff, furthest = Backoff(DOWNLOAD_PAUSES), offset


def _progress_of(transport: Transport, location: str) -> tuple[str, int]:
    """Return an upload's present URL, and how many bytes the registry has kept of it."""
    with suppress(HostError, NotFoundError):
        reply = transport.request("GET", location, _WHAT)
        read_body(reply)
        # "0-0" stands for no bytes as well as for one.
        if kept := re.fullmatch(r"(?:bytes=)?0-([1-9]\d{0,15})", reply.headers.get("Range", "")):
            return urljoin(reply.url, reply.headers.get("Location", location)), int(kept[1]) + 1
    return location, 0


def _location(reply: requests.Response) -> str:
    read_body(reply)
    if "Location" not in reply.headers:
        raise HostError(f"{urlsplit(reply.url).netloc} gave no URL for an upload.", BAD_CONTENT_HINT)
    return urljoin(reply.url, reply.headers["Location"])
