"""A package index on loopback that shows uv a package's files as pip would see them.

uv takes all the files of a version from one index, drops a file with no upload date when it solves as of a date, and
ignores the upper bound of Requires-Python. So it asks this index first. For a package where none of that matters, the
answer is 404, and uv goes on to the real index, with its cache. Files are always fetched from the real one.
"""

import json
import secrets
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_version
from packaging.version import InvalidVersion, Version
from requests.adapters import HTTPAdapter

from gpuenv.download.index_pages import JSON_PAGE, CredentialsRefusedError, IndexFile, PageRefusedError, read_page
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError
from gpuenv.lock.python.merged_page import (
    is_too_new,
    merge_pages,
    version_of,
    with_release_dates,
    without_other_platforms,
)

HOST = "localhost"
_LONG_AGO = "1990-01-01T00:00:00Z"
_PARALLEL_REQUESTS = 64
_RETRY_PAUSES = (0.5,)
"""One short retry, since uv is waiting."""


@dataclass
class MergedIndex:
    """Several package indexes served as one, with a record of what was left out or failed."""

    urls: Sequence[str]
    """The real indexes, in order of precedence."""
    sources: Sources
    python: str | None = None
    """The image's full Python version. Files that are not for it are left out."""
    first_only: bool = False
    """Whether a package comes only from the first index that has it, as is uv's default."""
    needs_dates: bool = False
    preferred_hashes: Collection[str] = ()

    undated: set[str] = field(default_factory=set, init=False)
    """The names of files whose release no index dates."""
    left_out: dict[str, list[IndexFile]] = field(default_factory=dict, init=False)
    """By package: the files for older Pythons."""
    failures: dict[str, HostError] = field(default_factory=dict, init=False)
    """By URL: the indexes that could not be read."""
    refusals: dict[str, HostError] = field(default_factory=dict, init=False)
    """By URL: the indexes that refused the credentials."""
    files: dict[str, list[IndexFile]] = field(default_factory=dict, init=False)
    """By package: the files that uv may choose from."""
    _pages: dict[str, bytes | None] = field(default_factory=dict, init=False)
    _session: requests.Session = field(default_factory=requests.Session, init=False)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Serve the index, and yield its URL, which other users of this host cannot guess."""
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=_PARALLEL_REQUESTS))
        with self._session, _Server(self) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield f"http://{HOST}:{server.server_address[1]}/{server.token}"
            finally:
                server.shutdown()

    def page(self, package: str) -> bytes | None:
        """Return the package's JSON page, or None where uv should ask the real indexes."""
        if package not in self._pages:
            files = self._merged_files(package)
            listing = {"meta": {"api-version": "1.0"}, "name": package, "files": [*map(_entry, files or ())]}
            self._pages[package] = None if files is None else json.dumps(listing).encode()
        return self._pages[package]

    def files_of_release(self, package: str, version: str) -> list[IndexFile]:
        """Return the files of one release, for any platform. Empty if uv found it elsewhere than in these indexes."""
        wanted = canonicalize_version(version)
        return [file for file in self.files.get(package, ()) if canonicalize_version(version_of(file)) == wanted]

    def newest_release(self, wanted: Requirement, before: date | None) -> IndexFile | None:
        """Return a file of the newest final release that a requirement allows, whichever Python it needs."""
        files = self.files.get(wanted.name, ())
        dated = (file for file in files if not (file.yanked or (before and (file.uploaded or "") >= str(before))))
        by_version = {version_of(file): file for file in dated}
        allowed = (text for text in by_version if _is_final(text) and wanted.specifier.contains(text))
        newest = max(allowed, key=Version, default=None)
        return by_version[newest] if newest else None

    def _merged_files(self, package: str) -> list[IndexFile] | None:
        pages, refused = [], False
        for url in self.urls:
            if url in self.failures:
                return None
            try:
                if page := self.sources.remembered((url, package), partial(self._read, url, package)):
                    pages.append(page)
            except PageRefusedError as refusal:
                refused = True
                if isinstance(refusal, CredentialsRefusedError):
                    self.refusals.setdefault(url, refusal)
            except HostError as failure:
                # uv meets the same failure and reports it, or has settings of its own that get past it.
                self.failures[url] = failure
                return None
            if self.first_only and (pages or refused):
                break
        if not pages:
            return None
        files = self._with_dates(self._for_this_python(package, merge_pages(pages, self.preferred_hashes)))
        self.files[package] = files
        # uv would stop at an index that refuses it, where pip goes on.
        return files if refused or pages[1:] or files != pages[0] else None

    def _read(self, url: str, package: str) -> list[IndexFile]:
        return without_other_platforms(read_page(url, package, self.sources, self._session, _RETRY_PAUSES))

    def _for_this_python(self, package: str, files: list[IndexFile]) -> list[IndexFile]:
        if not self.python:
            return files
        self.left_out[package] = [file for file in files if is_too_new(self.python, file.requires_python)]
        return [file for file in files if not is_too_new(self.python, file.requires_python)]

    def _with_dates(self, files: list[IndexFile]) -> list[IndexFile]:
        if not self.needs_dates or all(file.uploaded for file in files):
            return files
        files = with_release_dates(files)
        self.undated.update([file.name for file in files if not file.uploaded])
        return [file if file.uploaded else replace(file, uploaded=_LONG_AGO) for file in files]


def _is_final(version: str) -> bool:
    try:
        return not Version(version).is_prerelease
    except InvalidVersion:
        return False


def _entry(file: IndexFile) -> dict[str, object]:
    fields = {
        "filename": file.name,
        "url": file.url,
        "hashes": {"sha256": file.sha256} if file.sha256 else {},
        "size": file.size,
        "upload-time": file.uploaded,
        "requires-python": file.requires_python,
        "yanked": file.yanked,
        "core-metadata": file.has_metadata,
    }
    return {key: value for key, value in fields.items() if value is not None}


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = _PARALLEL_REQUESTS

    def __init__(self, index: MergedIndex) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.index, self.token = index, secrets.token_hex(16)


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):  # uv asks ahead, and ends without waiting.
            super().handle()

    def do_GET(self) -> None:
        token, _, package = self.path.strip("/").partition("/")
        page = self.server.index.page(package) if token == self.server.token else None
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", JSON_PAGE)
        self.send_header("Content-Length", str(len(page or b"")))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(page or b"")
