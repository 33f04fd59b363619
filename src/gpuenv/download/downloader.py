"""Downloading one file: it is resumed when cut off, retried when that can help, and hashed as it arrives."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from gpuenv import __version__
from gpuenv.download.blob_store import add_to_store, temporary_blob
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError
from gpuenv.net import retry
from gpuenv.net.read_ahead import read_ahead
from gpuenv.net.resume import Pieces, range_header, read_resuming, start_of, with_positions
from gpuenv.net.retry import TransientError
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.streams import chunks_of

STALL_SECONDS = 60.0
"""The longest wait for one chunk, so it also ends a download that only trickles."""
_CHUNK_BYTES = 128 << 10
_RUN_AGAIN = "run the same command again. It resumes where it stopped."


class NotServedError(HostError):
    """The file is not at this URL. Another mirror may have it."""


class Downloader:
    """A client for `http:`, `https:` and `file:` URLs, with the user's settings. Safe to use from several threads."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._thread_local = threading.local()
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Make every download, running or still to come, raise HostError at once."""
        self._cancelled.set()

    def raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise HostError("The download was cancelled.", f"If you wish, {_RUN_AGAIN}")

    def download(
        self, url: str, target: Path, moved: Callable[[int], None] = lambda count: None, size: int | None = None
    ) -> str:
        """Download to `target`, resuming after what it already holds, and return its SHA-256.

        `moved` is called with the number of bytes so far. A file that is longer than `size`, the lock's, is refused.
        """
        try:
            with reporting_full_disk(target.parent):
                return self._write(url, target, moved, size)
        except TransientError as error:
            failure = f"Cannot download {redact(url)}: {error}"
            if error.retry_after > retry.MAX_RETRY_AFTER_SECONDS:
                message = f"{failure}, and asks for a pause of {error.retry_after:.0f} s."
                raise HostError(message, f"Wait that long, then {_RUN_AGAIN}") from error
            raise HostError(f"{failure}.", f"Check the network, then {_RUN_AGAIN}") from error

    def adopt(self, url: str) -> tuple[str, int]:
        """Download a file whose index gives no hash into the cache, and return its SHA-256 and size."""
        with temporary_blob() as temporary:
            path = add_to_store(temporary, self.download(url, temporary))
        return path.name, path.stat().st_size

    def _write(self, url: str, target: Path, moved: Callable[[int], None], size: int | None) -> str:
        target.parent.mkdir(parents=True, exist_ok=True)
        read_from = partial(self._read, url, size)
        with (
            target.open("a+b") as file,
            closing(read_resuming(read_from, retry.DOWNLOAD_PAUSES, file.tell(), self._wait)) as pieces,
        ):
            for position, chunk in pieces:
                if not chunk:  # A response begins, perhaps before the end of what is written.
                    file.truncate(position)
                    file.seek(0)
                    digest = hashlib.file_digest(file, "sha256")
                elif size and position + len(chunk) > size:
                    break
                else:
                    file.write(chunk)
                    digest.update(chunk)
                    moved(position + len(chunk))
            else:
                return digest.hexdigest()
        target.unlink()
        raise HostError(
            f"{redact(url)} is longer than the {size} bytes that the lock says.",
            "It was damaged on the way, or replaced. Try again; if it happens again, do not trust that server.",
        )

    def _wait(self, pause: float, at_least: float) -> None:
        self._cancelled.wait(max(pause, at_least))
        self.raise_if_cancelled()

    def _read(self, url: str, size: int | None, offset: int) -> Pieces:
        """Yield the content from `offset` on or, where the server cannot resume, from the start."""
        if not hasattr(self._thread_local, "session"):
            self._thread_local.session = requests.Session()
        if url.startswith("file:"):
            pieces = _read_file(Path(url2pathname(urlsplit(url).path)))
        else:
            pieces = self._read_response(self._thread_local.session, url, offset, size)
        try:
            yield from read_ahead(pieces, STALL_SECONDS, self._cancelled)
        except InterruptedError as error:
            raise TransientError("it was cancelled") from error
        except TimeoutError as error:
            raise TransientError("the server stopped answering, or sends next to nothing") from error
        except requests.RequestException as error:
            raise TransientError(_describe(error)) from error

    def _read_response(self, session: requests.Session, url: str, offset: int, size: int | None) -> Pieces:
        response, end = self._open(session, url, offset)
        with response:
            for position, chunk in with_positions(response.iter_content(_CHUNK_BYTES), end):
                yield position, chunk
                end = position + len(chunk)
        # A response that does not state its length ends in the same way whether it is complete or cut off.
        states_length = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
        if size and end < size and not states_length:
            raise TransientError("the connection was cut")

    def _open(self, session: requests.Session, url: str, offset: int) -> tuple[requests.Response, int]:
        """Return a successful response, and where in the file it starts, which is not after `offset`."""
        try:
            response = self._get(session, url, offset)
        except requests.exceptions.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error) and "match" not in str(error):
                raise  # A handshake can be cut off too, and that is retried.
            raise HostError(
                f"The certificate of {urlsplit(url).hostname} is not trusted.",
                "Behind a company's proxy, set SSL_CERT_FILE to its CA bundle.",
            ) from error
        if response.ok and (start := start_of(response, offset)) <= offset:
            return response, start
        response.close()
        if offset and response.status_code in (206, 416):
            return self._open(session, url, 0)
        status = f"the server answers {response.status_code} {response.reason}"
        if response.status_code in retry.RETRY_STATUSES:
            raise TransientError(status, retry.retry_after_seconds(response))
        raise NotServedError(f"Cannot download {redact(url)}: {status}.", "Check the index's URL and credentials.")

    def _get(self, session: requests.Session, url: str, offset: int) -> requests.Response:
        return session.get(
            without_credentials(url),
            headers={"User-Agent": f"gpuenv/{__version__}", "Accept-Encoding": "identity", **range_header(offset)},
            timeout=(10, STALL_SECONDS),
            stream=True,
            **self._sources.request_options(url),
        )


def _read_file(path: Path) -> Pieces:
    if not path.is_file():
        raise NotServedError(f"{path} does not exist.", "Check the index's URL.")
    with path.open("rb") as file:
        yield from with_positions(chunks_of(file))


def _describe(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut"
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed"
    return "the server stopped answering" if "timed out" in str(error) else "the server cannot be reached"
