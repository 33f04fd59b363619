"""One download: resumed when cut, retried when that can help, and hashed as it arrives."""

import hashlib
import re
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from gpuenv import __version__
from gpuenv.download.blob_store import add_to_store, temporary_blob
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError
from gpuenv.net.read_ahead import read_ahead
from gpuenv.net.retry import MAX_RETRY_AFTER_SECONDS, RETRY_STATUSES, retry_after_seconds
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.disk_space import reporting_full_disk

STALL_SECONDS = 60.0
"""The longest wait for one chunk, so it also ends a trickle."""
RETRY_PAUSES = (0.5, 2.0, 5.0, 15.0)
"""They start afresh after each try that got further than any before."""
_CHUNK_BYTES = 128 << 10
_AGAIN = "run the same command again. It resumes where it stopped."
_Pieces = Generator[tuple[int, bytes], None, None]
"""Each with its place in the file. The first is empty, and says where the rest begins."""


class NotServedError(HostError):
    """This address does not have the file; another may."""


class _TransientError(Exception):
    def __init__(self, reason: str, pause: float = 0) -> None:
        super().__init__(reason)
        self.pause = pause


class Downloader:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._threads = threading.local()
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise HostError("The download was cancelled.", f"If you wish, {_AGAIN}")

    def download(
        self, url: str, target: Path, moved: Callable[[int], None] = lambda count: None, size: int | None = None
    ) -> str:
        """Completes `target`, keeping what it already holds, and returns its SHA-256. `size` is the lock's."""
        pauses, furthest = iter(RETRY_PAUSES), 0
        while True:
            try:
                with reporting_full_disk(target.parent):
                    return self._attempt(url, target, moved, size)
            except _TransientError as error:
                if (reached := target.stat().st_size) >= furthest + _CHUNK_BYTES:
                    pauses, furthest = iter(RETRY_PAUSES), reached
                failed = f"Cannot download {redact(url)}: {error}"
                if error.pause > MAX_RETRY_AFTER_SECONDS:
                    wait = f"{failed}, and asks for a pause of {error.pause:.0f} s."
                    raise HostError(wait, f"Wait that long, then {_AGAIN}") from error
                pause = next(pauses, None)
                if pause is None or self._cancelled.wait(max(error.pause, pause)):
                    raise HostError(f"{failed}.", f"Check the network, then {_AGAIN}") from error

    def adopt(self, url: str) -> tuple[str, int]:
        """Caches a file whose index gives no hash, and returns its SHA-256 and size."""
        with temporary_blob() as scratch:
            path = add_to_store(scratch, self.download(url, scratch))
        return path.name, path.stat().st_size

    def _attempt(self, url: str, target: Path, moved: Callable[[int], None], size: int | None) -> str:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("a+b") as file, closing(self._pieces(url, file.tell(), size)) as pieces:
            file.truncate(next(pieces)[0])
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256")
            for place, chunk in pieces:
                if size and place + len(chunk) > size:
                    break
                file.write(chunk)
                digest.update(chunk)
                moved(place + len(chunk))
            else:
                return digest.hexdigest()
        target.unlink()
        raise HostError(
            f"{redact(url)} is longer than the {size} bytes that the lock says.",
            "It was damaged on the way, or replaced. Try again; if it stays so, do not trust that server.",
        )

    def _pieces(self, url: str, offset: int, size: int | None) -> _Pieces:
        """The content from `offset` on or, where the server cannot resume, from the start."""
        if not hasattr(self._threads, "session"):
            self._threads.session = requests.Session()
        if url.startswith("file:"):
            pieces = _file_pieces(Path(url2pathname(urlsplit(url).path)))
        else:
            pieces = self._served_pieces(self._threads.session, url, offset, size)
        try:
            yield from read_ahead(pieces, STALL_SECONDS, self._cancelled)
        except InterruptedError as error:
            raise _TransientError("it was cancelled") from error
        except TimeoutError as error:
            raise _TransientError("the server stopped answering, or sends next to nothing") from error
        except requests.RequestException as error:
            raise _TransientError(_reason(error)) from error

    def _served_pieces(self, session: requests.Session, url: str, offset: int, size: int | None) -> _Pieces:
        response, place = self._open(session, url, offset)
        with response:
            yield place, b""
            for chunk in response.iter_content(_CHUNK_BYTES):
                yield place, chunk
                place += len(chunk)
        # A reply that does not state its length ends in the same way whether it is whole or cut.
        if (
            size
            and place < size
            and not {"Content-Length", "Transfer-Encoding"} & set(map(str.title, response.headers))
        ):
            raise _TransientError("the connection was cut")

    def _open(self, session: requests.Session, url: str, offset: int) -> tuple[requests.Response, int]:
        try:
            response = self._get(session, url, offset)
        except requests.exceptions.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error) and "match" not in str(error):
                raise  # A handshake can be cut, too.
            raise HostError(
                f"The certificate of {urlsplit(url).hostname} is not trusted.",
                "Behind a company's proxy, set SSL_CERT_FILE to its CA bundle.",
            ) from error
        if response.ok and (start := _start_of(response, offset)) <= offset:
            return response, start
        response.close()
        if offset and response.status_code in (206, 416):
            return self._open(session, url, 0)
        status = f"the server answers {response.status_code} {response.reason}"
        if response.status_code in RETRY_STATUSES:
            raise _TransientError(status, retry_after_seconds(response))
        raise NotServedError(f"Cannot download {redact(url)}: {status}.", "Check the index's address and its login.")

    def _get(self, session: requests.Session, url: str, offset: int) -> requests.Response:
        headers = {"User-Agent": f"gpuenv/{__version__}", "Accept-Encoding": "identity"}
        return session.get(
            without_credentials(url),
            headers=headers | ({"Range": f"bytes={offset}-"} if offset else {}),
            timeout=(10, STALL_SECONDS),
            stream=True,
            **self._sources.request_options(url),
        )


def _file_pieces(path: Path) -> _Pieces:
    if not path.is_file():
        raise NotServedError(f"{path} does not exist.", "Check the index's address.")
    with path.open("rb") as file:
        yield 0, b""
        while chunk := file.read(8 * _CHUNK_BYTES):
            yield file.tell() - len(chunk), chunk


def _start_of(response: requests.Response, offset: int) -> int:
    stated = re.match(r"bytes (\d{1,18})-", response.headers.get("Content-Range", ""))
    return 0 if response.status_code != 206 else int(stated[1]) if stated else offset


def _reason(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut"
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed"
    return "the server stopped answering" if "timed out" in str(error) else "the server cannot be reached"
